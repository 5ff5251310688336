// What CANN's graph engine needs from a node besides its shapes, and the values of its inputs.
#ifndef MSOPGEN_ENGINE_H_
#define MSOPGEN_ENGINE_H_

#include <memory>

#include "inference.h"

namespace msopgen {
namespace inference {

// When one output has a bound, the engine allocates every output by its range, and takes one with none for a scalar.
inline void GiveRanges(ge::Operator& op, const GraphNode& node, const std::vector<Port>& outputs) {
  for (const Port& port : outputs) {
    for (uint32_t i = 0; i < node.Count(port); ++i) {
      ge::TensorDesc desc = port.dynamic ? op.GetDynamicOutputDesc(port.name, i) : op.GetOutputDescByName(port.name);
      const std::vector<int64_t> dims = desc.GetShape().GetDims();
      if (std::any_of(dims.begin(), dims.end(), [](int64_t size) { return size < 0; })) continue;
      desc.SetShapeRange(rules::Shape::Of(dims).Ranges());
      port.dynamic ? op.UpdateDynamicOutputDesc(port.name, i, desc) : op.UpdateOutputDesc(port.name, desc);
    }
  }
}

// The engine drops a list of lists that holds a negative number. The kernel reads this copy, in which each
// list is its length and then its items.
inline void Flatten(ge::Operator& op, GraphNode& node, const char* attr, const char* copy) {
  std::vector<int64_t> flat;
  for (const std::vector<int64_t>& list : node.Attr<std::vector<std::vector<int64_t>>>(attr)) {
    flat.push_back(static_cast<int64_t>(list.size()));
    flat.insert(flat.end(), list.begin(), list.end());
  }
  op.SetAttr(copy, flat);
}

// The engine divides by the size of this input, which it takes for 0 if it is a scalar.
inline void RequireBlocks(GraphNode& node, const Port& first) {
  const rules::Shape shape = node.ShapeOf(first);
  const rules::Dim size = rules::Numel(shape);
  if ((shape.ranked && shape.dims.empty()) || (size.known && size.value == 0)) {
    node.Fail("a parallel operator needs a first input with at least one axis and one element");
  }
}

// The values of a node's inputs: those of constants, and at run time those of the inputs that are named here.
class InputValues {
 public:
  // The engine copies these inputs to the host, and infers again, if that leaves an output unknown.
  InputValues(ge::Operator& op, const GraphNode& node, const std::vector<ge::AscendString>& inputs)
      : op_(op), node_(node) {
    op.SetAttr("_op_infer_depends", inputs);
  }

  // `before` are the inputs before this one, and are needed only if one of them is optional.
  rules::Contents Of(const Port& input, const std::vector<Port>& before = {}) {
    const ge::DataType dtype = op_.GetInputDescByName(input.name).GetDataType();
    const rules::Contents unknown = {dtype, nullptr, node_.ShapeOf(input)};
    const std::shared_ptr<ge::Tensor> tensor = std::make_shared<ge::Tensor>();
    const auto read = [&](const char* name) {
      return name != nullptr && op_.GetInputConstData(name, *tensor) == ge::GRAPH_SUCCESS;
    };
    if (node_.Count(input) == 0 || !(read(NameAtRunTime(before)) || read(input.name))) return unknown;

    const rules::Shape shape = rules::Shape::Of(tensor->GetTensorDesc().GetShape().GetDims());
    const rules::Dim count = rules::Numel(shape), bytes = count * ge::GetSizeByDataType(dtype);
    const rules::Dim fits = count == rules::Numel(unknown.shape);
    const bool is_own = tensor->GetTensorDesc().GetDataType() == dtype && (!fits.known || fits.value != 0);
    if (!is_own || !bytes.known || tensor->GetSize() < static_cast<size_t>(bytes.value)) return unknown;
    held_.push_back(tensor);
    return {dtype, tensor->GetData(), shape};
  }

 private:
  // At run time the engine counts absent inputs to find a name's position, but not to fetch the tensor there.
  // So a tensor is found under the name of an earlier input. If that one is absent, it can mean nothing else.
  const char* NameAtRunTime(const std::vector<Port>& before) const {
    uint32_t position = 0, slot = 0;
    for (const Port& port : before) position += node_.Count(port);
    for (const Port& port : before) {
      if (slot == position && port.optional && node_.Count(port) == 0) return port.name;
      slot += port.optional ? 1 : node_.Count(port);
    }
    return nullptr;
  }

  ge::Operator& op_;
  const GraphNode& node_;
  std::vector<std::shared_ptr<ge::Tensor>> held_;  // what the Contents point into
};

}  // namespace inference
}  // namespace msopgen

#endif  // MSOPGEN_ENGINE_H_
