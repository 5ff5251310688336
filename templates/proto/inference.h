// What the prototypes' verifiers and inference functions are made of.
#ifndef MSOPGEN_INFERENCE_H_
#define MSOPGEN_INFERENCE_H_

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "checks.h"
#include "graph/operator.h"
#include "shape_rules.h"

namespace msopgen {
namespace inference {

namespace rules = msopgen::rules;

struct Port {
  const char* name;
  bool input;
  bool optional;
  bool dynamic;
};

inline Port Input(const char* name) { return {name, true, false, false}; }
inline Port OptionalInput(const char* name) { return {name, true, true, false}; }
inline Port DynamicInput(const char* name) { return {name, true, false, true}; }
inline Port Output(const char* name) { return {name, false, false, false}; }
inline Port DynamicOutput(const char* name) { return {name, false, false, true}; }

// One tensor of a dynamic output.
struct Member {
  Port port;
  uint32_t index;
};

using DTypes = std::vector<ge::DataType>;

namespace detail {

inline std::string Plain(const ge::AscendString& text) { return text.GetString() == nullptr ? "" : text.GetString(); }

template <typename T>
bool Read(const ge::Operator& op, const char* name, T& value) {
  return op.GetAttr(name, value) == ge::GRAPH_SUCCESS;
}

inline bool Read(const ge::Operator& op, const char* name, std::string& value) {
  ge::AscendString text;
  if (!Read(op, name, text)) return false;
  value = Plain(text);
  return true;
}

inline bool Read(const ge::Operator& op, const char* name, std::vector<std::string>& values) {
  std::vector<ge::AscendString> texts;
  if (!Read(op, name, texts)) return false;
  for (const ge::AscendString& text : texts) values.push_back(Plain(text));
  return true;
}

// What a count attribute counts: a number itself, or the length of a list.
inline int64_t Measure(int64_t number) { return number; }

template <typename T>
int64_t Measure(const std::vector<T>& list) {
  return static_cast<int64_t>(list.size());
}

}  // namespace detail

// An operator in a graph. The first fault is kept for Status() to report, and nothing is written after it.
class GraphNode {
 public:
  explicit GraphNode(ge::Operator& op) : op_(op) {}

  ge::graphStatus Status() const {
    if (fault_.empty()) return ge::GRAPH_SUCCESS;
    ge::AscendString name, type;
    op_.GetName(name);
    op_.GetOpType(type);
    std::fprintf(stderr, "[ERROR] %s node \"%s\": %s\n", detail::Plain(type).c_str(), detail::Plain(name).c_str(),
                 fault_.c_str());
    return ge::GRAPH_FAILED;
  }

  void Fail(const std::string& fault) {
    if (fault_.empty()) fault_ = fault;
  }

  template <typename T>
  T Attr(const char* name) {
    T value = T();
    if (!detail::Read(op_, name, value)) Fail(std::string("attribute ") + name + " is missing or of another type");
    return value;
  }

  template <typename T>
  void AttrIsOneOf(const char* name, const std::vector<T>& all) { rules::Allowed(*this, name, Attr<T>(name), all); }
  template <typename T>
  void AttrItemsAreAmong(const char* name, const std::vector<T>& all) {
    rules::Allowed(*this, name, Attr<std::vector<T>>(name), all);
  }
  template <typename T, typename Number>
  void AttrIsAtLeast(const char* name, Number minimum) { rules::AtLeast(*this, name, Attr<T>(name), minimum); }

  // A caller need not state an attribute that only describes a dynamic input.
  void DeriveCount(const char* attr, const Port& port) { op_.SetAttr(attr, static_cast<int64_t>(Count(port))); }
  void DeriveDTypes(const char* attr, const Port& port) { op_.SetAttr(attr, DTypesOf(port)); }

  template <typename T>
  void CountedBy(const char* attr, const Port& port) {
    const int64_t wanted = detail::Measure(Attr<T>(attr));
    if (wanted == Count(port)) return;
    Fail(Label(port) + " has " + std::to_string(Count(port)) + " tensors, but attribute " + attr + " calls for " +
         std::to_string(wanted));
  }

  // The ports share one of these dtypes. `selector` names a type attribute that states it.
  void SameDType(const std::vector<Port>& ports, const DTypes& allowed, const char* selector = nullptr) {
    std::vector<DTypes> rows;
    for (ge::DataType dtype : allowed) rows.emplace_back(ports.size(), dtype);
    DTypeRows(ports, rows, selector);
  }

  // Each row is a supported combination, with one dtype per port. The outputs take the first row that fits.
  // `selector` names a type attribute that states the dtype of the first output here, or else of the first port.
  void DTypeRows(const std::vector<Port>& ports, const std::vector<DTypes>& rows, const char* selector = nullptr) {
    rules::DTypeChoice<ge::DataType> choice(rows);
    size_t first_output = 0;
    for (; first_output < ports.size() && ports[first_output].input; ++first_output) {
      const Port& port = ports[first_output];
      for (ge::DataType dtype : DTypesOf(port)) choice.Require(first_output, dtype, port.name);
    }
    if (selector != nullptr) choice.Require(first_output % ports.size(), Attr<ge::DataType>(selector), selector);
    for (size_t i = first_output; i < ports.size(); ++i) {
      if (Count(ports[i]) > 0) PreferDeclared(choice, i, Desc(ports[i], 0));
    }
    const DTypes* row = choice.Row();
    if (row == nullptr) return Fail(choice.Fault(ports));
    for (size_t i = first_output; i < ports.size(); ++i) chosen_[ports[i].name] = DTypes(Count(ports[i]), (*row)[i]);
  }

  // Each tensor of a dynamic port has a dtype of its own. `selector` names a list attribute that states them.
  void MixedDTypes(const Port& port, const DTypes& allowed, const char* selector = nullptr) {
    const DTypes stated = selector == nullptr ? DTypes() : Attr<DTypes>(selector);
    if (selector != nullptr) CountedBy<DTypes>(selector, port);
    ChooseEach(port, allowed, stated, selector);
  }

  // For an output that no attribute describes: tensor by tensor the input's dtypes, if the two are equally long.
  void MixedDTypes(const Port& port, const DTypes& allowed, const Port& input) {
    ChooseEach(port, allowed, Count(port) == Count(input) ? DTypesOf(input) : DTypes(), input.name);
  }

  // An absent optional input counts as a scalar, which is what broadcasting needs.
  rules::Shape ShapeOf(const Port& port, uint32_t index = 0) const {
    if (index >= Count(port)) return port.optional ? rules::Shape() : rules::Shape::Unknown();
    const ge::TensorDesc desc = Desc(port, index);
    std::vector<std::pair<int64_t, int64_t>> ranges;
    desc.GetShapeRange(ranges);
    return rules::Shape::Of(desc.GetShape().GetDims(), ranges);
  }

  // The tensor of a dynamic input that goes with a member: the same one if the ports are equally long, else the first.
  rules::Shape ShapeOf(const Port& input, const Member& member) const {
    return ShapeOf(input, Count(input) == Count(member.port) ? member.index : 0);
  }

  std::vector<rules::Shape> ShapesOf(const Port& input) const {
    std::vector<rules::Shape> shapes;
    for (uint32_t i = 0; i < Count(input); ++i) shapes.push_back(ShapeOf(input, i));
    return shapes;
  }

  // Sets the shape, and the dtype chosen above, of every tensor of an output.
  void SetOutput(const Port& port, const rules::Shape& shape) {
    for (uint32_t i = 0; i < Count(port); ++i) Write(port, i, shape);
  }

  void SetOutput(const Member& member, const rules::Shape& shape) { Write(member.port, member.index, shape); }

  std::vector<Member> Members(const Port& output) const {
    std::vector<Member> members;
    for (uint32_t i = 0; i < Count(output); ++i) members.push_back({output, i});
    return members;
  }

  void RecordCounts(const char* attr, const std::vector<Port>& ports) {
    std::vector<int64_t> counts;
    for (const Port& port : ports) counts.push_back(Count(port));
    op_.SetAttr(attr, counts);
  }

  uint32_t Count(const Port& port) const {
    if (port.dynamic) {
      return static_cast<uint32_t>(port.input ? op_.GetDynamicInputNum(port.name) : op_.GetDynamicOutputNum(port.name));
    }
    // Not TryGetInputDesc, which takes a connected scalar for an absent input.
    return port.optional && Desc(port, 0).GetDataType() == ge::DT_UNDEFINED ? 0 : 1;
  }

 private:
  static std::string Label(const Port& port) { return std::string(port.input ? "input " : "output ") + port.name; }

  // A dtype that the model declares decides what is still open. DT_FLOAT says nothing: every output starts so.
  static void PreferDeclared(rules::DTypeChoice<ge::DataType>& choice, size_t column, const ge::TensorDesc& output) {
    if (output.GetDataType() != ge::DT_FLOAT) choice.Prefer(column, output.GetDataType());
  }

  void ChooseEach(const Port& port, const DTypes& allowed, const DTypes& stated, const char* source) {
    std::vector<DTypes> rows;
    for (ge::DataType dtype : allowed) rows.emplace_back(1, dtype);
    for (uint32_t i = 0; i < Count(port); ++i) {
      rules::DTypeChoice<ge::DataType> choice(rows);
      port.input ? choice.Require(0, Desc(port, i).GetDataType(), port.name) : PreferDeclared(choice, 0, Desc(port, i));
      if (i < stated.size()) choice.Require(0, stated[i], source);
      if (choice.Row() == nullptr) return Fail(choice.Fault(std::vector<Port>{port}));
      if (!port.input) chosen_[port.name].push_back(choice.Row()->front());
    }
  }

  ge::TensorDesc Desc(const Port& port, uint32_t index) const {
    if (port.input) return port.dynamic ? op_.GetDynamicInputDesc(port.name, index) : op_.GetInputDescByName(port.name);
    return port.dynamic ? op_.GetDynamicOutputDesc(port.name, index) : op_.GetOutputDescByName(port.name);
  }

  DTypes DTypesOf(const Port& port) const {
    DTypes dtypes;
    for (uint32_t i = 0; i < Count(port); ++i) dtypes.push_back(Desc(port, i).GetDataType());
    return dtypes;
  }

  void Write(const Port& port, uint32_t index, const rules::Shape& shape) {
    if (shape.Error() != nullptr) Fail(Label(port) + " has no shape for these inputs: " + shape.Error());
    if (!fault_.empty()) return;
    ge::TensorDesc desc = Desc(port, index);
    const std::vector<int64_t> dims = shape.Dims();
    desc.SetShape(ge::Shape(dims));
    desc.SetOriginShape(ge::Shape(dims));
    // A static shape has no range, and must not keep one from an earlier pass.
    const bool varies = std::count(dims.begin(), dims.end(), rules::kUnknownDim) > 0;
    desc.SetShapeRange(varies ? shape.Ranges() : std::vector<std::pair<int64_t, int64_t>>());
    const DTypes& dtypes = chosen_[port.name];
    if (index < dtypes.size()) desc.SetDataType(dtypes[index]);
    const ge::graphStatus status =
        port.dynamic ? op_.UpdateDynamicOutputDesc(port.name, index, desc) : op_.UpdateOutputDesc(port.name, desc);
    if (status != ge::GRAPH_SUCCESS) Fail(Label(port) + " cannot be updated");
  }

  ge::Operator& op_;
  std::string fault_;
  std::map<std::string, DTypes> chosen_;  // by output
};

}  // namespace inference
}  // namespace msopgen

#include "engine.h"

#endif  // MSOPGEN_INFERENCE_H_
