// A signature as text, by which a kernel and its caller find out whether they were made for the same one.
#ifndef MSOPGEN_HOST_PROOF_H_
#define MSOPGEN_HOST_PROOF_H_

#include "call_state.h"

namespace msopgen {
namespace host {

template <typename Port>
std::string PortsText(const std::vector<Port>& ports) {
  std::string text;
  for (const Port& port : ports) {
    text += (text.empty() ? "" : ", ") + std::string(port.name);
    text += port.presence == kOptional ? "?" : port.presence == kDynamic ? "*" : "";
  }
  return text;
}

// As `signature` in msopgen/spelling/aicpu.py writes it.
inline std::string SignatureText(const Signature& op) {
  static const char* const kKinds[] = {"int", "float", "bool", "string", "type"};
  std::string attrs;
  for (const AttrSpec& attr : op.attrs) {
    const int32_t kind = attr.value.kind;
    bool is_implied = false;
    for (const InputSpec& input : op.inputs) {
      if (input.count != nullptr && std::string(input.count) == attr.name) is_implied = true;
    }
    if (is_implied && (kind == MSOPGEN_INT || kind == MSOPGEN_LIST_TYPE)) continue;
    attrs += (attrs.empty() ? "; " : ", ") + std::string(attr.name) + ": ";
    for (int32_t depth = 0; depth < kind / MSOPGEN_LIST; ++depth) attrs += "list_";
    attrs += kKinds[kind % MSOPGEN_LIST];
  }
  return (op.parallel ? "parallel (" : "(") + PortsText(op.inputs) + attrs + ") -> (" + PortsText(op.outputs) + ")";
}

inline void RequireSignature(const MsopgenCall& call, const char* who, const std::string& made_for) {
  if (call.signature == nullptr || made_for == call.signature_text) return;
  const std::string fault = " was built for " + made_for + ", but is called as " + call.signature_text;
  throw Failure{MSOPGEN_KERNEL_FAILED, who + fault, MSOPGEN_STALE};
}

}  // namespace host
}  // namespace msopgen

#endif  // MSOPGEN_HOST_PROOF_H_
