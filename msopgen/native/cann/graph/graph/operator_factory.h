// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_GRAPH_OPERATOR_FACTORY_H_
#define MSOPGEN_STANDIN_GRAPH_OPERATOR_FACTORY_H_

#include <functional>
#include <map>
#include <string>

#include "graph/operator.h"

namespace ge {

// Not part of CANN: what the registration macros have collected, by OpType.
namespace standin {

struct Prototype {
  std::function<Operator(const char* name)> create;
  std::function<graphStatus(Operator&)> verify, infer;
};

inline std::map<std::string, Prototype>& Prototypes() {
  static std::map<std::string, Prototype> prototypes;
  return prototypes;
}

}  // namespace standin

class OperatorFactory {
 public:
  static bool IsExistOp(const char* type) {
    const auto found = standin::Prototypes().find(type);
    return found != standin::Prototypes().end() && found->second.create;
  }

  static Operator CreateOperator(const char* name, const char* type) {
    return IsExistOp(type) ? standin::Prototypes()[type].create(name) : Operator();
  }
};

}  // namespace ge

#endif  // MSOPGEN_STANDIN_GRAPH_OPERATOR_FACTORY_H_
