// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_INFERSHAPE_REDUCE_UTIL_H_
#define MSOPGEN_STANDIN_INFERSHAPE_REDUCE_UTIL_H_

#include "op_common/op_host/util/const_util.h"
#include "op_common/op_host/util/shape_util.h"

namespace Ops::Base {

namespace standin {

template <typename T>
ge::graphStatus Reduce(const gert::Shape shape, const T* axes, int64_t count, bool keeps, gert::Shape* result) {
  const int64_t rank = std::max<int64_t>(shape.GetDimNum(), 1);
  std::vector<bool> reduced(rank);
  for (int64_t i = 0; i < count; ++i) {
    OP_CHECK_IF(!CheckAxisBounds(rank, axes[i]), OP_LOGE("", "an axis is out of range"), return ge::GRAPH_FAILED);
    reduced[(axes[i] + rank) % rank] = true;
  }
  result->SetScalar();
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
    if (keeps || !reduced[axis]) result->AppendDim(reduced[axis] ? 1 : shape[axis]);
  }
  return ge::GRAPH_SUCCESS;
}

}  // namespace standin

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result) {
  return standin::Reduce(*shape, axes, count, true, result);
}

template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result) {
  return standin::Reduce(*shape, axes, count, false, result);
}

template <typename T>
ge::graphStatus ReduceDims(const gert::Shape* shape, const gert::Tensor* axes, int32_t count, bool keeps,
                           gert::Shape* result) {
  return standin::Reduce(*shape, axes->GetData<T>(), count, keeps, result);
}

inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
  const bool* keeps = context->GetAttrs()->GetBool(0);
  gert::Shape axes;
  if (keeps == nullptr || context->GetInputTensor(1) == nullptr) return ge::GRAPH_FAILED;
  if (context->GetInputShape(1)->GetShapeSize() != 0 && !GetConstIntToShape(context, 1, axes)) return ge::GRAPH_FAILED;
  return standin::Reduce(*context->GetInputShape(0), &axes[0], axes.GetDimNum(), *keeps, context->GetOutputShape(0));
}

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_INFERSHAPE_REDUCE_UTIL_H_
