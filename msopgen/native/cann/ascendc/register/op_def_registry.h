// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_REGISTER_OP_DEF_REGISTRY_H_
#define MSOPGEN_STANDIN_REGISTER_OP_DEF_REGISTRY_H_

#include "register/op_def.h"

namespace ops {
namespace standin {

inline std::map<std::string, OpDef>& Definitions() {
  static std::map<std::string, OpDef> definitions;
  return definitions;
}

}  // namespace standin
}  // namespace ops

#define OP_ADD(type, ...) \
  static bool g_##type##_added = ::ops::standin::Definitions().emplace(#type, type(#type)).second

#endif  // MSOPGEN_STANDIN_REGISTER_OP_DEF_REGISTRY_H_
