// y = 2 * x, for sizes that are multiples of 128. `mode` chooses a variant, or a planted fault.
#include "../op_kernel/twice_tiling.h"
#include "register/op_def_registry.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
  const int64_t size = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  const int64_t mode = *context->GetAttrs()->GetInt(0);
  if (size % 128 != 0) {
    return ge::GRAPH_FAILED;  // refused
  }
  *context->GetTilingData<TwiceTiling>() = {size, mode};
  context->SetBlockDim(4);
  context->SetTilingKey(mode == 1 ? 20 : 10);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Infer(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  if (*context->GetAttrs()->GetInt(0) == 2) context->GetOutputShape(0)->AppendDim(2);
  return ge::GRAPH_SUCCESS;
}

namespace ops {
struct Twice : OpDef {
  explicit Twice(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Attr("mode").AttrType(OPTIONAL).Int(0);
    SetInferShape(Infer);
    AICore().SetTiling(Tile).AddConfig("ascend910b");
  }
};
OP_ADD(Twice);
}  // namespace ops
