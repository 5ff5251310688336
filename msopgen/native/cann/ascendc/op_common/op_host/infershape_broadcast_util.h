// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_INFERSHAPE_BROADCAST_UTIL_H_
#define MSOPGEN_STANDIN_INFERSHAPE_BROADCAST_UTIL_H_

#include "exe_graph/runtime/infer_shape_context.h"
#include "op_common/log/log.h"

namespace Ops::Base {

// Sizes are always known here.
inline bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
  if (shapes.empty() || std::count(shapes.begin(), shapes.end(), nullptr) > 0) return false;
  gert::Shape common;
  for (const gert::Shape* shape : shapes) {
    while (common.GetDimNum() < shape->GetDimNum()) common.AppendDim(1);
  }
  for (const gert::Shape* shape : shapes) {
    int64_t* sizes = &common[common.GetDimNum() - shape->GetDimNum()];
    for (size_t axis = 0; axis < shape->GetDimNum(); ++axis) {
      if (sizes[axis] == 1) sizes[axis] = (*shape)[axis];
      OP_CHECK_IF((*shape)[axis] != 1 && (*shape)[axis] != sizes[axis],
                  OP_LOGE("", "the shapes %s do not broadcast", ToString(shapes).c_str()), return false);
    }
  }
  *result = common;
  return true;
}

inline bool BroadcastShape(const gert::Shape* one, const gert::Shape* other, gert::Shape* result) {
  return BroadcastShape({one, other}, result);
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t count) {
  std::vector<const gert::Shape*> shapes;
  for (size_t i = 0; i < count; ++i) shapes.push_back(context->GetInputShape(i));
  return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) {
  return InferShape4Broadcast(context, 2);
}

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_INFERSHAPE_BROADCAST_UTIL_H_
