// It has no InferShape, as many a published operator has none.
#include <cstdio>

#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(SieveTilingData)
TILING_DATA_FIELD_DEF(uint32_t, tiles);
TILING_DATA_FIELD_DEF(uint32_t, mode);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Sieve, SieveTilingData)

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
  constexpr uint32_t kBlocks = 32;
  std::puts("tiling says something");
  SieveTilingData tiling;
  tiling.set_tiles(context->GetInputShape(0)->GetStorageShape().GetShapeSize() / 4096 / kBlocks);
  tiling.set_mode(*context->GetAttrs()->GetInt(0));
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim(kBlocks);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class Sieve : public OpDef {
 public:
  explicit Sieve(const char* name) : OpDef(name) {
    this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    this->Attr("mode").AttrType(OPTIONAL).Int(0);
    this->AICore().SetTiling(optiling::TilingFunc);
    this->AICore().AddConfig("ascend910b").AddConfig("ascend310p");
  }
};

OP_ADD(Sieve);

}  // namespace ops
