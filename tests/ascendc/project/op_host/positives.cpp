// The positive numbers among the first elements of a list of tensors. The kernel reports how many there are.
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(PositivesData)
  TILING_DATA_FIELD_DEF(uint32_t, tensors);
  TILING_DATA_FIELD_DEF(int64_t, rank_word);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Positives, PositivesData)

static ge::graphStatus Tiling(gert::TilingContext* context) {
  PositivesData tiling(context->GetRawTilingData()->GetData());
  tiling.set_tensors(context->GetIrInputInstanceInfo(0)->GetInstanceNum());
  tiling.set_rank_word(*context->GetAttrs()->GetInt(0));
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  return context->SetBlockDim(1);
}

}  // namespace optiling

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = {-1};
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus InferRange(gert::InferShapeRangeContext* context) {
  *context->GetOutputShapeRange(0)->GetMin() = {0};
  *context->GetOutputShapeRange(0)->GetMax() = {int64_t(context->GetComputeNodeInputNum())};
  return ge::GRAPH_SUCCESS;
}

namespace ops {

class Positives : public OpDef {
 public:
  explicit Positives(const char* name) : OpDef(name) {
    Input("xs").ParamType(DYNAMIC).DataType({ge::DT_INT32, ge::DT_INT32});
    Output("y").DataType({ge::DT_INT32, ge::DT_FLOAT}).OutputShapeDependOnCompute();
    Attr("rank_word").AttrType(OPTIONAL).Int(0x80000001);
    SetInferShape(InferShape).SetInferShapeRange(InferRange);
    AICore().SetTiling(optiling::Tiling).AddConfig("ascend910b");
  }
};

OP_ADD(Positives);

}  // namespace ops
