// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_INFER_DATATYPE_CONTEXT_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_INFER_DATATYPE_CONTEXT_H_

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  ge::DataType GetInputDataType(size_t index) const { return TypeOf(InputAt(index)); }
  ge::DataType GetRequiredInputDataType(size_t port) const { return GetInputDataType(Position(port)); }
  ge::DataType GetOptionalInputDataType(size_t port) const { return GetInputDataType(Position(port)); }
  ge::DataType GetDynamicInputDataType(size_t port, size_t k) const { return GetInputDataType(Position(port, k)); }
  ge::DataType GetOutputDataType(size_t index) const { return TypeOf(OutputAt(index)); }

  ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype) {
    if (OutputAt(index) == nullptr) return ge::GRAPH_FAILED;
    OutputAt(index)->SetDataType(dtype);
    return ge::GRAPH_SUCCESS;
  }

 private:
  static ge::DataType TypeOf(const Tensor* tensor) {
    return tensor == nullptr ? ge::DT_UNDEFINED : tensor->GetDataType();
  }
};

}  // namespace gert

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_INFER_DATATYPE_CONTEXT_H_
