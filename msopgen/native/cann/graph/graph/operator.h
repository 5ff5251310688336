// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_GRAPH_OPERATOR_H_
#define MSOPGEN_STANDIN_GRAPH_OPERATOR_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

#include "graph/tensor.h"

namespace ge {

using std::function;
using std::shared_ptr;
using std::string;

// Not part of CANN: what an Operator holds, open to the other stand-ins and to tests.
namespace standin {

struct Port {
  std::string name;
  bool dynamic;
  std::vector<TensorDesc> tensors;
};

struct Attr {
  template <typename T>
  const T* As() const {
    return type != nullptr && *type == typeid(T) ? static_cast<const T*>(value.get()) : nullptr;
  }

  const std::type_info* type;
  std::shared_ptr<void> value;
};

struct Node {
  std::string name, type;
  std::vector<Port> inputs, outputs;
  std::map<std::string, Attr> attrs;
  std::vector<std::string> required_attrs;
  std::map<std::string, Tensor> constants;  // by input tensor
};

inline Port* Find(std::vector<Port>& ports, const std::string& name) {
  for (Port& port : ports) {
    if (port.name == name) return &port;
  }
  return nullptr;
}

// The tensors of a dynamic port `x` go by `x0`, `x1` and so on.
inline TensorDesc* FindTensor(std::vector<Port>& ports, const std::string& name) {
  for (Port& port : ports) {
    for (size_t i = 0; i < port.tensors.size(); ++i) {
      if (name == (port.dynamic ? port.name + std::to_string(i) : port.name)) return &port.tensors[i];
    }
  }
  return nullptr;
}

inline std::vector<TensorDesc> Flat(const std::vector<Port>& ports) {
  std::vector<TensorDesc> tensors;
  for (const Port& port : ports) tensors.insert(tensors.end(), port.tensors.begin(), port.tensors.end());
  return tensors;
}

}  // namespace standin

// A handle: copies share one node. Descriptors go in and out by value.
class Operator {
 public:
  using OpInt = int64_t;
  using OpFloat = float;
  using OpBool = bool;
  using OpString = std::string;
  using OpAscendString = AscendString;
  using OpType = DataType;
  using OpTensor = Tensor;
  using OpBytes = std::vector<uint8_t>;
  using OpListInt = std::vector<int64_t>;
  using OpListFloat = std::vector<float>;
  using OpListBool = std::vector<bool>;
  using OpListString = std::vector<std::string>;
  using OpListAscendString = std::vector<AscendString>;
  using OpListType = std::vector<DataType>;
  using OpListTensor = std::vector<Tensor>;
  using OpListListInt = std::vector<std::vector<int64_t>>;

  Operator() : Operator("", "") {}
  Operator(const AscendString& name, const AscendString& type) : node_(std::make_shared<standin::Node>()) {
    node_->name = name.GetString();
    node_->type = type.GetString();
  }
  virtual ~Operator() = default;

  standin::Node& StandinNode() const { return *node_; }

  bool IsEmpty() const { return node_->type.empty(); }
  std::string GetName() const { return node_->name; }
  std::string GetOpType() const { return node_->type; }
  graphStatus GetName(AscendString& name) const { return Assign(name, node_->name.c_str()); }
  graphStatus GetOpType(AscendString& type) const { return Assign(type, node_->type.c_str()); }

  size_t GetInputsSize() const { return standin::Flat(node_->inputs).size(); }
  size_t GetOutputsSize() const { return standin::Flat(node_->outputs).size(); }
  TensorDesc GetInputDesc(uint32_t index) const { return At(node_->inputs, index); }
  TensorDesc GetOutputDesc(uint32_t index) const { return At(node_->outputs, index); }
  TensorDesc GetInputDesc(const std::string& name) const { return Get(node_->inputs, name); }
  TensorDesc GetOutputDesc(const std::string& name) const { return Get(node_->outputs, name); }
  TensorDesc GetInputDescByName(const char* name) const { return Get(node_->inputs, name); }
  TensorDesc GetOutputDescByName(const char* name) const { return Get(node_->outputs, name); }
  graphStatus UpdateInputDesc(const std::string& name, const TensorDesc& desc) {
    return Put(node_->inputs, name, desc);
  }
  graphStatus UpdateOutputDesc(const std::string& name, const TensorDesc& desc) {
    return Put(node_->outputs, name, desc);
  }
  graphStatus UpdateInputDesc(uint32_t index, const TensorDesc& desc) { return PutAt(node_->inputs, index, desc); }
  graphStatus UpdateOutputDesc(uint32_t index, const TensorDesc& desc) { return PutAt(node_->outputs, index, desc); }

  // Like CANN's, this fails for a connected scalar too.
  graphStatus TryGetInputDesc(const std::string& name, TensorDesc& desc) const {
    const TensorDesc found = Get(node_->inputs, name);
    return found.GetShape().GetDims().empty() ? GRAPH_FAILED : Assign(desc, found);
  }

  graphStatus GetInputConstData(const std::string& name, Tensor& data) const {
    const auto found = node_->constants.find(name);
    return found == node_->constants.end() ? GRAPH_FAILED : Assign(data, found->second);
  }

  int32_t GetDynamicInputNum(const std::string& name) const { return Count(node_->inputs, name); }
  int32_t GetDynamicOutputNum(const std::string& name) const { return Count(node_->outputs, name); }
  TensorDesc GetDynamicInputDesc(const std::string& name, uint32_t index) const {
    return Get(node_->inputs, name + std::to_string(index));
  }
  TensorDesc GetDynamicOutputDesc(const std::string& name, uint32_t index) const {
    return Get(node_->outputs, name + std::to_string(index));
  }
  graphStatus UpdateDynamicInputDesc(const std::string& name, uint32_t index, const TensorDesc& desc) {
    return Put(node_->inputs, name + std::to_string(index), desc);
  }
  graphStatus UpdateDynamicOutputDesc(const std::string& name, uint32_t index, const TensorDesc& desc) {
    return Put(node_->outputs, name + std::to_string(index), desc);
  }

  // A getter fails, and leaves its argument alone, when the attribute is absent or of another kind.
#define MSOPGEN_STANDIN_ATTR(Type)                                                           \
  Operator& SetAttr(const std::string& name, const Type& value) { return Store(name, value); } \
  graphStatus GetAttr(const std::string& name, Type& value) const { return Load(name, value); }
  MSOPGEN_STANDIN_ATTR(OpInt)
  MSOPGEN_STANDIN_ATTR(OpFloat)
  MSOPGEN_STANDIN_ATTR(OpBool)
  MSOPGEN_STANDIN_ATTR(OpString)
  MSOPGEN_STANDIN_ATTR(OpType)
  MSOPGEN_STANDIN_ATTR(OpTensor)
  MSOPGEN_STANDIN_ATTR(OpBytes)
  MSOPGEN_STANDIN_ATTR(OpListInt)
  MSOPGEN_STANDIN_ATTR(OpListFloat)
  MSOPGEN_STANDIN_ATTR(OpListBool)
  MSOPGEN_STANDIN_ATTR(OpListString)
  MSOPGEN_STANDIN_ATTR(OpListType)
  MSOPGEN_STANDIN_ATTR(OpListTensor)
  MSOPGEN_STANDIN_ATTR(OpListListInt)
#undef MSOPGEN_STANDIN_ATTR

  // Other spellings of those kinds.
  Operator& SetAttr(const std::string& name, std::initializer_list<int64_t> values) {
    return Store(name, OpListInt(values));
  }
  Operator& SetAttr(const std::string& name, int32_t value) { return Store<OpInt>(name, value); }
  Operator& SetAttr(const std::string& name, uint32_t value) { return Store<OpInt>(name, value); }
  Operator& SetAttr(const std::string& name, const char* value) { return Store<OpString>(name, value); }
  Operator& SetAttr(const std::string& name, const AscendString& value) { return SetAttr(name, value.GetString()); }
  Operator& SetAttr(const std::string& name, const std::vector<int32_t>& values) {
    return Store(name, OpListInt(values.begin(), values.end()));
  }
  Operator& SetAttr(const std::string& name, const std::vector<AscendString>& values) {
    OpListString texts;
    for (const AscendString& value : values) texts.push_back(value.GetString());
    return Store(name, texts);
  }

  graphStatus GetAttr(const std::string& name, int32_t& value) const {
    const OpInt* found = Peek<OpInt>(name);
    return found == nullptr ? GRAPH_FAILED : Assign(value, static_cast<int32_t>(*found));
  }
  graphStatus GetAttr(const std::string& name, uint32_t& value) const {
    const OpInt* found = Peek<OpInt>(name);
    return found == nullptr ? GRAPH_FAILED : Assign(value, static_cast<uint32_t>(*found));
  }
  graphStatus GetAttr(const std::string& name, AscendString& value) const {
    const OpString* found = Peek<OpString>(name);
    return found == nullptr ? GRAPH_FAILED : Assign(value, found->c_str());
  }
  graphStatus GetAttr(const std::string& name, std::vector<int32_t>& values) const {
    const OpListInt* found = Peek<OpListInt>(name);
    return found == nullptr ? GRAPH_FAILED : Assign(values, std::vector<int32_t>(found->begin(), found->end()));
  }
  graphStatus GetAttr(const std::string& name, std::vector<AscendString>& values) const {
    const OpListString* found = Peek<OpListString>(name);
    if (found == nullptr) return GRAPH_FAILED;
    values.clear();
    for (const std::string& text : *found) values.emplace_back(text.c_str());
    return GRAPH_SUCCESS;
  }

 private:
  using Ports = std::vector<standin::Port>;

  template <typename To, typename From>
  static graphStatus Assign(To& to, const From& from) {
    to = from;
    return GRAPH_SUCCESS;
  }

  static TensorDesc At(const Ports& ports, uint32_t index) {
    const std::vector<TensorDesc> tensors = standin::Flat(ports);
    return index < tensors.size() ? tensors[index] : TensorDesc();
  }

  static TensorDesc Get(Ports& ports, const std::string& name) {
    const TensorDesc* found = standin::FindTensor(ports, name);
    return found == nullptr ? TensorDesc() : *found;
  }

  static graphStatus Put(Ports& ports, const std::string& name, const TensorDesc& desc) {
    TensorDesc* found = standin::FindTensor(ports, name);
    return found == nullptr ? GRAPH_FAILED : Assign(*found, desc);
  }

  static graphStatus PutAt(Ports& ports, size_t index, const TensorDesc& desc) {
    for (standin::Port& port : ports) {
      if (index < port.tensors.size()) return Assign(port.tensors[index], desc);
      index -= port.tensors.size();
    }
    return GRAPH_FAILED;
  }

  static int32_t Count(Ports& ports, const std::string& name) {
    const standin::Port* port = standin::Find(ports, name);
    return port != nullptr && port->dynamic ? static_cast<int32_t>(port->tensors.size()) : 0;
  }

  // An attribute keeps the kind that it was first given.
  template <typename T>
  Operator& Store(const std::string& name, const T& value) {
    if (node_->attrs.count(name) == 0 || Peek<T>(name) != nullptr) {
      node_->attrs[name] = standin::Attr{&typeid(T), std::make_shared<T>(value)};
    }
    return *this;
  }

  template <typename T>
  const T* Peek(const std::string& name) const {
    const auto found = node_->attrs.find(name);
    return found == node_->attrs.end() ? nullptr : found->second.As<T>();
  }

  template <typename T>
  graphStatus Load(const std::string& name, T& value) const {
    const T* found = Peek<T>(name);
    return found == nullptr ? GRAPH_FAILED : Assign(value, *found);
  }

  std::shared_ptr<standin::Node> node_;
};

}  // namespace ge

#endif  // MSOPGEN_STANDIN_GRAPH_OPERATOR_H_
