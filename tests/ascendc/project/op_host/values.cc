// Registers nothing, so only the link shows that it is needed.
#include "exe_graph/runtime/tensor.h"

int64_t FirstValue(const gert::Tensor* tensor) {
  return tensor->GetDataType() == ge::DT_INT64 ? *tensor->GetData<int64_t>() : *tensor->GetData<int32_t>();
}
