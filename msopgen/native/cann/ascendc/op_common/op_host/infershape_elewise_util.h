// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_INFERSHAPE_ELEWISE_UTIL_H_
#define MSOPGEN_STANDIN_INFERSHAPE_ELEWISE_UTIL_H_

#include "exe_graph/runtime/infer_shape_context.h"
#include "op_common/log/log.h"

namespace Ops::Base {

inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
  if (context->GetInputShape(0) == nullptr || context->GetOutputShape(0) == nullptr) return ge::GRAPH_FAILED;
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_INFERSHAPE_ELEWISE_UTIL_H_
