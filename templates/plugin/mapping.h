// What the plugins of all frameworks share: faults, attributes and the creation of dynamic ports.
#ifndef MSOPGEN_MAPPING_H_
#define MSOPGEN_MAPPING_H_

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "register/register.h"

namespace msopgen {

// From a framework's node to an operator. The first fault is kept for Status() to report.
class Mapping {
 public:
  Mapping(const ge::Operator& source, ge::Operator& target) : source_(source), target_(target) {}

  domi::Status Status() const {
    if (fault_.empty()) return domi::SUCCESS;
    Log("ERROR", fault_);
    return domi::FAILED;
  }

  void Fail(const std::string& fault) {
    if (fault_.empty()) fault_ = fault;
  }

 protected:
  using Counts = std::vector<std::pair<const char*, int64_t>>;

  void Log(const char* level, const std::string& text) const {
    ge::AscendString name, type;
    target_.GetName(name);
    target_.GetOpType(type);
    std::fprintf(stderr, "[%s] %s node \"%s\": %s\n", level, Plain(type).c_str(), Plain(name).c_str(), text.c_str());
  }

  // CANN creates dynamic ports only from attributes, so the counts travel on an operator made for that.
  // One side at a time, since it tells ports apart by name alone.
  void CreatePorts(domi::DynamicType side, const Counts& counts) {
    if (!fault_.empty() || counts.empty()) return;
    ge::AscendString name, type;
    target_.GetName(name);
    target_.GetOpType(type);
    ge::Operator carrier(name, type);
    std::vector<std::string> attrs;
    attrs.reserve(counts.size());  // `ports` points into these
    std::vector<domi::DynamicInputOutputInfo> ports;
    for (const auto& count : counts) {
      attrs.push_back(std::string(side == domi::kInput ? "msopgen_inputs_" : "msopgen_outputs_") + count.first);
      carrier.SetAttr(attrs.back().c_str(), count.second);
      ports.emplace_back(side, count.first, std::strlen(count.first), attrs.back().c_str(), attrs.back().size());
    }
    if (domi::AutoMappingByOpFnDynamic(carrier, target_, ports) != domi::SUCCESS) Fail("its ports cannot be created");
  }

  static std::string Plain(const ge::AscendString& text) { return text.GetString() == nullptr ? "" : text.GetString(); }

  template <typename T>
  static bool Get(const ge::Operator& op, const char* name, T& value) {
    return op.GetAttr(name, value) == ge::GRAPH_SUCCESS;
  }

  static bool Get(const ge::Operator& op, const char* name, std::string& value) {
    ge::AscendString text;
    if (!Get(op, name, text)) return false;
    value = Plain(text);
    return true;
  }

  static bool Get(const ge::Operator& op, const char* name, std::vector<std::string>& values) {
    std::vector<ge::AscendString> texts;
    if (!Get(op, name, texts)) return false;
    for (const ge::AscendString& text : texts) values.push_back(Plain(text));
    return true;
  }

  template <typename T>
  void Set(const char* name, const T& value) {
    target_.SetAttr(name, value);
  }

  void Set(const char* name, const std::string& value) { Set(name, ge::AscendString(value.c_str())); }

  void Set(const char* name, const std::vector<std::string>& values) {
    std::vector<ge::AscendString> texts;
    for (const std::string& value : values) texts.emplace_back(value.c_str());
    Set(name, texts);
  }

  const ge::Operator& source_;
  ge::Operator& target_;

 private:
  std::string fault_;
};

}  // namespace msopgen

#endif  // MSOPGEN_MAPPING_H_
