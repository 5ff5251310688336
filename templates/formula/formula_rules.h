// The values that a formula takes from the language of shapes. Include shape_rules.h first.
#ifndef MSOPGEN_FORMULA_RULES_H_
#define MSOPGEN_FORMULA_RULES_H_

#include "formula_layout.h"

namespace msopgen {
namespace formula {

// A Dim, a Real or a Word. Without a value, it makes `owner` fail.
template <typename Owner, typename Scalar>
auto Known(Owner& owner, const Scalar& scalar) -> decltype(scalar.value) {
  if (!scalar.known) owner.Fail(scalar.error != nullptr ? scalar.error : "a value in the formula is not known");
  return scalar.value;
}

template <typename Owner>
int64_t Known(Owner&, int64_t number) { return number; }

template <typename Owner>
Dims Known(Owner& owner, const rules::Shape& list) {
  if (!list.ranked) owner.Fail(list.Fault() != nullptr ? list.Fault() : "the axes of a reduction are not known");
  Dims items;
  for (const rules::Dim& item : list.dims) items.push_back(Known(owner, item));
  return items;
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_RULES_H_
