// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_INFER_SHAPE_RANGE_CONTEXT_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_INFER_SHAPE_RANGE_CONTEXT_H_

#include <vector>

#include "exe_graph/runtime/extended_kernel_context.h"
#include "exe_graph/runtime/range.h"

namespace gert {

using TensorRange = Range<Tensor>;

// A tensor's origin shape stands for its least sizes, and its storage shape for its greatest.
class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  explicit InferShapeRangeContext(ComputeNodeInfo* node)
      : ExtendedKernelContext(node), inputs_(Ranges(node->inputs)), outputs_(Ranges(node->outputs)) {
    for (Tensor& tensor : node->inputs) tensors_.emplace_back(&tensor, &tensor);
  }

  const Range<Shape>* GetInputShapeRange(size_t index) const { return ComputeNodeInfo::At(inputs_, index); }
  const Range<Shape>* GetRequiredInputShapeRange(size_t port) const { return GetInputShapeRange(Position(port)); }
  const Range<Shape>* GetOptionalInputShapeRange(size_t port) const { return GetInputShapeRange(Position(port)); }
  const Range<Shape>* GetDynamicInputShapeRange(size_t port, size_t k) const {
    return GetInputShapeRange(Position(port, k));
  }
  const TensorRange* GetInputTensorRange(size_t index) const { return ComputeNodeInfo::At(tensors_, index); }
  const TensorRange* GetRequiredInputTensorRange(size_t port) const { return GetInputTensorRange(Position(port)); }
  const TensorRange* GetOptionalInputTensorRange(size_t port) const { return GetInputTensorRange(Position(port)); }
  const TensorRange* GetDynamicInputTensorRange(size_t port, size_t k) const {
    return GetInputTensorRange(Position(port, k));
  }
  Range<Shape>* GetOutputShapeRange(size_t index) { return ComputeNodeInfo::At(outputs_, index); }

 private:
  static std::vector<Range<Shape>> Ranges(std::vector<Tensor>& tensors) {
    std::vector<Range<Shape>> ranges;
    for (Tensor& tensor : tensors) ranges.emplace_back(&tensor.MutableOriginShape(), &tensor.MutableStorageShape());
    return ranges;
  }

  std::vector<Range<Shape>> inputs_;
  std::vector<Range<Shape>> outputs_;
  std::vector<TensorRange> tensors_;
};

}  // namespace gert

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_INFER_SHAPE_RANGE_CONTEXT_H_
