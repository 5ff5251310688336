// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_GRAPH_OPERATOR_REG_H_
#define MSOPGEN_STANDIN_GRAPH_OPERATOR_REG_H_

#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "graph/graph.h"
#include "graph/operator.h"
#include "graph/operator_factory.h"

namespace ge {

using std::string;
using std::vector;

namespace standin {

// Each entry of a REG_OP chain declares members of the class, between the `.` before it and the one after. So it
// finishes the data member that the previous entry began, and begins another, whose initialiser does its work.
struct Step {
  template <typename... Effects>
  explicit Step(const Effects&...) {}
  bool Done() const { return true; }
};

inline bool Declare(std::vector<Port>& ports, const char* name, bool dynamic, const TensorDesc& desc = TensorDesc()) {
  ports.push_back(Port{name, dynamic, std::vector<TensorDesc>(dynamic ? 0 : 1, desc)});
  return true;
}

inline bool Require(Node& node, const char* attr) {
  node.required_attrs.push_back(attr);
  return true;
}

// With NumPy's rule, in which an unknown size yields to any but 1.
inline graphStatus Broadcast(Operator& op, const char* first, const char* second, const char* output) {
  std::vector<int64_t> a = op.GetInputDesc(first).GetShape().GetDims();
  std::vector<int64_t> b = op.GetInputDesc(second).GetShape().GetDims();
  if (b == UNKNOWN_RANK || (a != UNKNOWN_RANK && a.size() < b.size())) a.swap(b);
  for (size_t i = 1; a != UNKNOWN_RANK && i <= b.size(); ++i) {
    int64_t &mine = a[a.size() - i], theirs = b[b.size() - i];
    if (mine > 1 && theirs > 1 && mine != theirs) return GRAPH_FAILED;
    if (mine == 1 || (mine == UNKNOWN_DIM && theirs != 1)) mine = theirs;
  }
  TensorDesc desc = op.GetOutputDesc(output);
  desc.SetShape(Shape(a));
  return op.UpdateOutputDesc(output, desc);
}

inline graphStatus Follow(Operator& op, const char* input, const char* output) {
  const TensorDesc source = op.GetInputDesc(input);
  TensorDesc desc = op.GetOutputDesc(output);
  std::vector<std::pair<int64_t, int64_t>> ranges;
  source.GetShapeRange(ranges);
  if (!ranges.empty()) desc.SetShapeRange(ranges);
  desc.SetShape(source.GetShape());
  desc.SetOriginShape(source.GetShape());
  desc.SetDataType(source.GetDataType());
  return op.UpdateOutputDesc(output, desc);
}

}  // namespace standin
}  // namespace ge

#define REG_OP(Type)                                       \
  namespace op {                                           \
  class Type : public Operator {                           \
    using Self_ = Type;                                    \
                                                           \
   public:                                                 \
    Type() : Operator(#Type, #Type) {}                     \
    explicit Type(const char* name) : Operator(name, #Type) {} \
    bool begun_ = standin::Step()

// As in CANN, the list of dtypes is never compiled.
#define MSOPGEN_STANDIN_INPUT(name, member, getter, updater, ...)                                \
  Done();                                                                                        \
  TensorDesc getter() const { return Operator::GetInputDescByName(name); }                       \
  graphStatus updater(const TensorDesc& desc) { return Operator::UpdateInputDesc(name, desc); }  \
  bool member = standin::Step(standin::Declare(StandinNode().inputs, name, false, __VA_ARGS__))

#define INPUT(x, dtypes) MSOPGEN_STANDIN_INPUT(#x, input_##x, get_input_desc_##x, update_input_desc_##x, TensorDesc())

#define OPTIONAL_INPUT(x, dtypes)                                                 \
  MSOPGEN_STANDIN_INPUT(#x, input_##x, get_input_desc_##x, update_input_desc_##x, \
                        TensorDesc(ge::Shape(), FORMAT_RESERVED, DT_UNDEFINED))

#define OUTPUT(x, dtypes)                                                                                     \
  Done();                                                                                                     \
  TensorDesc get_output_desc_##x() const { return Operator::GetOutputDescByName(#x); }                        \
  graphStatus update_output_desc_##x(const TensorDesc& desc) { return Operator::UpdateOutputDesc(#x, desc); } \
  bool output_##x = standin::Step(standin::Declare(StandinNode().outputs, #x, false))

#define MSOPGEN_STANDIN_DYNAMIC(name, Side, ports, member, creator, getter, updater)                   \
  Done();                                                                                              \
  Self_& creator(uint32_t count) {                                                                     \
    standin::Find(StandinNode().ports, name)->tensors.resize(count);                                   \
    return *this;                                                                                      \
  }                                                                                                    \
  TensorDesc getter(uint32_t index) const { return Operator::GetDynamic##Side##Desc(name, index); }    \
  graphStatus updater(uint32_t index, const TensorDesc& desc) {                                        \
    return Operator::UpdateDynamic##Side##Desc(name, index, desc);                                     \
  }                                                                                                    \
  bool member = standin::Step(standin::Declare(StandinNode().ports, name, true))

#define DYNAMIC_INPUT(x, dtypes)                                                                              \
  MSOPGEN_STANDIN_DYNAMIC(#x, Input, inputs, input_##x, create_dynamic_input_##x, get_dynamic_input_desc_##x, \
                          update_dynamic_input_desc_##x)

#define DYNAMIC_OUTPUT(x, dtypes)                                                                                  \
  MSOPGEN_STANDIN_DYNAMIC(#x, Output, outputs, output_##x, create_dynamic_output_##x, get_dynamic_output_desc_##x, \
                          update_dynamic_output_desc_##x)

#define DATATYPE(x, dtypes) \
  Done();                   \
  bool datatype_##x = standin::Step()

#define MSOPGEN_STANDIN_ACCESSORS(name, Value, getter, setter)                       \
  Done();                                                                            \
  Value getter() const {                                                             \
    Value value = Value();                                                           \
    Operator::GetAttr(name, value);                                                  \
    return value;                                                                    \
  }                                                                                  \
  template <typename Text>                                                           \
  graphStatus getter(Text& text) const { return Operator::GetAttr(name, text); }     \
  Self_& setter(const Value& value) {                                                \
    Operator::SetAttr(name, value);                                                  \
    return *this;                                                                    \
  }

// CANN both copy-initialises and constructs from the default, so it has to suit either.
#define ATTR(x, Kind, ...)                                            \
  MSOPGEN_STANDIN_ACCESSORS(#x, Op##Kind, get_attr_##x, set_attr_##x) \
  static Op##Kind default_##x() {                                     \
    Op##Kind value = __VA_ARGS__;                                     \
    return value;                                                     \
  }                                                                   \
  bool attr_##x = standin::Step(Operator::SetAttr(#x, Op##Kind(__VA_ARGS__)))

#define REQUIRED_ATTR(x, Kind)                                        \
  MSOPGEN_STANDIN_ACCESSORS(#x, Op##Kind, get_attr_##x, set_attr_##x) \
  bool attr_##x = standin::Step(standin::Require(StandinNode(), #x))

#define MSOPGEN_STANDIN_REGISTER(Type, field, ...) \
  static const standin::Step field##_##Type##_(standin::Prototypes()[#Type].field = __VA_ARGS__)

#define OP_END_FACTORY_REG(Type)                                                                  \
  Done();                                                                                         \
  static_assert(std::is_same<Type, Self_>::value, "REG_OP and its end name different operators"); \
  };                                                                                              \
  MSOPGEN_STANDIN_REGISTER(Type, create, [](const char* name) -> Operator { return Type(name); }); \
  }

#define IMPLEMT_COMMON_INFERFUNC(function) static graphStatus function(Operator& op)
#define IMPLEMT_INFERFUNC(Type, function) static graphStatus function(op::Type& op)
#define IMPLEMT_VERIFIER(Type, function) static graphStatus function(op::Type op)

// Calls the function with the operator's own class, made to share the given node.
#define MSOPGEN_STANDIN_TYPED(Type, function) \
  [](Operator& node) -> graphStatus {         \
    op::Type typed;                           \
    static_cast<Operator&>(typed) = node;     \
    return function(typed);                   \
  }

#define COMMON_INFER_FUNC_REG(Type, function) MSOPGEN_STANDIN_REGISTER(Type, infer, function)
#define INFER_FUNC_REG(Type, function) MSOPGEN_STANDIN_REGISTER(Type, infer, MSOPGEN_STANDIN_TYPED(Type, function))
#define VERIFY_FUNC_REG(Type, function) MSOPGEN_STANDIN_REGISTER(Type, verify, MSOPGEN_STANDIN_TYPED(Type, function))

#define ELMTWISE_INFER_SHAPEANDTYPE(input, output) [](Operator node) { return standin::Follow(node, input, output); }
#define BROADCAST_INFER(a, b, output) [](Operator node) { return standin::Broadcast(node, a, b, output); }

// These are compiled, and never run.
#define IMPLEMT_INFERFORMAT_FUNC(Type, function) static graphStatus function(op::Type& op)
#define IMPL_INFER_VALUE_RANGE_FUNC(Type, function) static graphStatus function(op::Type& op)
#define INFER_FORMAT_FUNC_REG(Type, function) static const standin::Step format_##Type##_(&function)
#define INFER_VALUE_RANGE_DEFAULT_REG(Type) static const standin::Step value_range_##Type##_
#define INFER_VALUE_RANGE_CUSTOM_FUNC_REG(Type, when, function) \
  static const standin::Step value_range_##Type##_(&function)

#endif  // MSOPGEN_STANDIN_GRAPH_OPERATOR_REG_H_
