// What the C interface collects for one call.
#ifndef MSOPGEN_HOST_CALL_STATE_H_
#define MSOPGEN_HOST_CALL_STATE_H_

#include <memory>

#include "signature.h"

namespace msopgen {
namespace host {

// Thrown inside the runtime, and turned into a status at the C interface.
struct Failure {
  Failure(MsopgenStatus what, std::string text, MsopgenCause why = MSOPGEN_OTHER)
      : status(what), message(std::move(text)), cause(why) {}

  MsopgenStatus status;
  std::string message;
  MsopgenCause cause;
};

struct Argument {
  int32_t port;
  int32_t dtype;
  bool ranked;
  std::vector<int64_t> dims;
  void* data;

  rules::Shape shape() const { return ranked ? rules::Shape::Of(dims) : rules::Shape::Unknown(); }
};

struct Result {
  MsopgenOutput view;
  std::vector<int64_t> dims;  // what `view.dims` points to
};

inline std::vector<const Argument*> OfPort(const std::vector<Argument>& arguments, size_t port) {
  std::vector<const Argument*> found;
  for (const Argument& argument : arguments) {
    if (static_cast<size_t>(argument.port) == port) found.push_back(&argument);
  }
  return found;
}

}  // namespace host
}  // namespace msopgen

struct MsopgenCall {
  const msopgen::host::Value* Find(const char* name) const {
    for (const auto& attr : attrs) {
      if (name != nullptr && attr.first == name) return &attr.second;
    }
    return nullptr;
  }

  void Set(const char* name, msopgen::host::Value value) {
    for (auto& attr : attrs) {
      if (attr.first != name) continue;
      attr.second = std::move(value);
      return;
    }
    attrs.emplace_back(name, std::move(value));
  }

  std::string op_type;
  const msopgen::host::Signature* signature;  // null for a kernel that has no definition
  std::string signature_text;
  bool placeholders;
  bool parallel;
  bool as_device;
  bool inferred;
  int32_t status;
  int32_t cause;
  std::vector<msopgen::host::Argument> inputs;
  std::vector<msopgen::host::Argument> expected;
  std::vector<std::pair<std::string, msopgen::host::Value>> attrs;
  std::vector<msopgen::host::Result> outputs;
  std::vector<std::shared_ptr<std::vector<char>>> strings;  // the memory of string outputs
  std::string error;
  std::string log;
};

#endif  // MSOPGEN_HOST_CALL_STATE_H_
