// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_INFER_SHAPE_CONTEXT_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_INFER_SHAPE_CONTEXT_H_

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

class InferShapeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const Shape* GetInputShape(size_t index) const { return ShapeOf(InputAt(index)); }
  const Shape* GetRequiredInputShape(size_t port) const { return GetInputShape(Position(port)); }
  const Shape* GetOptionalInputShape(size_t port) const { return GetInputShape(Position(port)); }
  const Shape* GetDynamicInputShape(size_t port, size_t k) const { return GetInputShape(Position(port, k)); }
  Shape* GetOutputShape(size_t index) { return ShapeOf(OutputAt(index)); }

  const Tensor* GetInputTensor(size_t index) const { return InputAt(index); }
  const Tensor* GetRequiredInputTensor(size_t port) const { return InputAt(Position(port)); }
  const Tensor* GetOptionalInputTensor(size_t port) const { return InputAt(Position(port)); }
  const Tensor* GetDynamicInputTensor(size_t port, size_t k) const { return InputAt(Position(port, k)); }

 private:
  static Shape* ShapeOf(Tensor* tensor) { return tensor == nullptr ? nullptr : &tensor->MutableOriginShape(); }
};

}  // namespace gert

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_INFER_SHAPE_CONTEXT_H_
