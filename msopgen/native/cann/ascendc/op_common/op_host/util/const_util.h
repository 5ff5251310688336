// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTIL_CONST_UTIL_H_
#define MSOPGEN_STANDIN_UTIL_CONST_UTIL_H_

#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "op_common/log/log.h"

namespace Ops::Base {

using namespace ge;

template <typename Stored, typename T>
bool GetValueToInteger(const gert::Tensor* tensor, T& value) {
  if (tensor->GetData<Stored>() == nullptr || tensor->GetShapeSize() <= 0) return false;
  value = static_cast<T>(*tensor->GetData<Stored>());
  return true;
}

template <typename Stored>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape) {
  const Stored* values = tensor->GetData<Stored>();
  if (values == nullptr) return false;
  shape.SetScalar();
  for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) shape.AppendDim(values[i]);
  return true;
}

template <typename Context>
bool GetConstIntToShape(const Context* context, int64_t input, gert::Shape& shape) {
  const gert::Tensor* tensor = context->GetInputTensor(input);
  switch (tensor == nullptr ? DT_UNDEFINED : tensor->GetDataType()) {
    case DT_INT32: return GetValueToShape<int32_t>(tensor, shape);
    case DT_UINT32: return GetValueToShape<uint32_t>(tensor, shape);
    case DT_INT64: case DT_UINT64: return GetValueToShape<int64_t>(tensor, shape);
    default: return false;
  }
}

template <typename Context, typename T>
bool GetConstInt(const Context* context, int64_t input, T& value) {
  gert::Shape values;
  if (!GetConstIntToShape(context, input, values) || values.IsScalar()) return false;
  value = static_cast<T>(values[0]);
  return true;
}

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_UTIL_CONST_UTIL_H_
