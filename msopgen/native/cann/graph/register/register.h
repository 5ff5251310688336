// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_REGISTER_REGISTER_H_
#define MSOPGEN_STANDIN_REGISTER_REGISTER_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "graph/operator.h"

using std::map;
using std::string;
using std::vector;

namespace google {
namespace protobuf {
class Message;
}  // namespace protobuf
}  // namespace google

namespace domi {

using google::protobuf::Message;

using Status = uint32_t;
const Status SUCCESS = 0;
const Status FAILED = 0xFFFFFFFF;
const Status PARAM_INVALID = 50331649;

enum FrameworkType { CAFFE = 0, MINDSPORE = 1, TENSORFLOW = 3, ANDROID_NN, ONNX };
enum class ImplyType { BUILDIN, TVM, CUSTOM, AI_CPU, CCE, GELOCAL, HCCL };
enum DynamicType : int16_t { kInvalid, kInput, kOutput };

struct DynamicInputOutputInfo {
  DynamicInputOutputInfo(DynamicType side, const char* port, int64_t port_length, const char* attr, int64_t attr_length)
      : type(side), port_name(port), port_name_len(port_length), attr_name(attr), attr_name_len(attr_length) {}

  DynamicType type;
  const char* port_name;
  int64_t port_name_len;
  const char* attr_name;
  int64_t attr_name_len;
};

// Copies the name and every attribute, except over one of another kind. Formats are not modelled.
inline Status AutoMappingByOpFn(const ge::Operator& source, ge::Operator& target) {
  ge::standin::Node& node = target.StandinNode();
  node.name = source.GetName();
  for (const auto& attr : source.StandinNode().attrs) {
    const auto found = node.attrs.find(attr.first);
    if (found == node.attrs.end() || *found->second.type == *attr.second.type) node.attrs[attr.first] = attr.second;
  }
  return SUCCESS;
}

// As in CANN: only an int or a list of types counts, a missing count is no error, and ports are keyed by name alone.
inline Status AutoMappingByOpFnDynamic(const ge::Operator& source, ge::Operator& target,
                                       const std::vector<DynamicInputOutputInfo>& ports) {
  AutoMappingByOpFn(source, target);
  std::map<std::string, const DynamicInputOutputInfo*> by_name;
  for (const DynamicInputOutputInfo& info : ports) {
    const auto length = [](const char* text) { return static_cast<int64_t>(std::string(text).size()); };
    if (length(info.port_name) != info.port_name_len || length(info.attr_name) != info.attr_name_len) return FAILED;
    by_name[info.port_name] = &info;
  }
  for (const auto& named : by_name) {
    int64_t count = 0;
    std::vector<ge::DataType> dtypes;
    target.GetAttr(named.second->attr_name, count);
    target.GetAttr(named.second->attr_name, dtypes);
    ge::standin::Node& node = target.StandinNode();
    ge::standin::Port* port = ge::standin::Find(named.second->type == kInput ? node.inputs : node.outputs, named.first);
    if (port != nullptr) port->tensors.resize(static_cast<size_t>(count) + dtypes.size());
  }
  return SUCCESS;
}

// Protobuf messages are not modelled: plugins that take one compile, but cannot be run.
inline Status AutoMappingFn(const Message*, ge::Operator&) { return FAILED; }

// Not part of CANN: what REGISTER_CUSTOM_OP has collected.
namespace standin {

struct Plugin {
  std::string type;
  FrameworkType framework;
  std::vector<std::string> origins;
  std::function<Status(const ge::Operator&, ge::Operator&)> parse;
  ImplyType imply_type;
};

inline std::vector<Plugin>& Plugins() {
  static std::vector<Plugin> plugins;
  return plugins;
}

}  // namespace standin

class OpRegistrationData {
 public:
  explicit OpRegistrationData(const char* type) : plugin_{type, CAFFE, {}, nullptr, domi::ImplyType::BUILDIN} {}

  OpRegistrationData& FrameworkType(domi::FrameworkType framework) {
    plugin_.framework = framework;
    return *this;
  }

  OpRegistrationData& OriginOpType(const std::string& origin) {
    plugin_.origins.push_back(origin);
    return *this;
  }

  OpRegistrationData& OriginOpType(const std::initializer_list<std::string>& origins) {
    plugin_.origins.insert(plugin_.origins.end(), origins);
    return *this;
  }

  OpRegistrationData& OriginOpType(const std::vector<ge::AscendString>& origins) {
    for (const ge::AscendString& origin : origins) plugin_.origins.push_back(origin.GetString());
    return *this;
  }

  OpRegistrationData& ParseParamsByOperatorFn(const std::function<Status(const ge::Operator&, ge::Operator&)>& parse) {
    plugin_.parse = parse;
    return *this;
  }

  OpRegistrationData& ParseParamsFn(const std::function<Status(const Message*, ge::Operator&)>&) { return *this; }

  OpRegistrationData& ImplyType(domi::ImplyType imply_type) {
    plugin_.imply_type = imply_type;
    return *this;
  }

 private:
  friend struct OpReceiver;
  standin::Plugin plugin_;
};

struct OpReceiver {
  OpReceiver(OpRegistrationData& data) { standin::Plugins().push_back(data.plugin_); }
};

}  // namespace domi

#define MSOPGEN_STANDIN_JOIN(a, b) a##b
#define MSOPGEN_STANDIN_RECEIVER(number) MSOPGEN_STANDIN_JOIN(plugin_, number)
#define REGISTER_CUSTOM_OP(type) \
  static OpReceiver MSOPGEN_STANDIN_RECEIVER(__COUNTER__) __attribute__((unused)) = OpRegistrationData(type)

#endif  // MSOPGEN_STANDIN_REGISTER_REGISTER_H_
