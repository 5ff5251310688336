// What an operator's `requires` reads. A graph does not infer again while the outputs' shapes are known, so a
// requirement that the prototype could not decide is left to the kernel.
#ifndef MSOPGEN_REQUIREMENTS_H_
#define MSOPGEN_REQUIREMENTS_H_

#include "call.h"
#include "shape_rules.h"

namespace msopgen {

class Inputs {
 public:
  explicit Inputs(Call& call) : call_(call) {}

  bool Has(size_t port) const { return call_.Count(port) > 0 && call_.One(port)->tensor != nullptr; }

  rules::Shape ShapeOf(size_t port) const {
    return call_.Count(port) > 0 ? rules::Shape::Of(call_.One(port)->shape) : rules::Shape::Unknown();
  }

  std::vector<rules::Shape> ShapesOf(size_t port) const {
    std::vector<rules::Shape> shapes;
    for (int64_t k = 0; k < call_.Count(port); ++k) {
      if (Has(port)) shapes.push_back(rules::Shape::Of(call_.One(port)[k].shape));
    }
    return shapes;
  }

  rules::Contents ContentsOf(size_t port) const {
    if (!Has(port)) return {-1, nullptr, rules::Shape::Unknown()};
    return {call_.One(port)->dtype, call_.One(port)->data, ShapeOf(port)};
  }

  void Fail(const std::string& fault) const { detail::Raise(Invalid(fault)); }

 private:
  Call& call_;
};

}  // namespace msopgen

#endif  // MSOPGEN_REQUIREMENTS_H_
