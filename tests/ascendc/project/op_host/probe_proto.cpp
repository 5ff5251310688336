#include "register/op_def_registry.h"

int64_t FirstValue(const gert::Tensor* tensor);

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  const int64_t size = FirstValue(context->GetRequiredInputTensor(2));
  context->GetOutputShape(0)->AppendDim(size);
  return size < 0 ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}

IMPL_OP_INFERSHAPE(Probe).InferShape(InferShape);
