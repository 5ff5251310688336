// The sum of all elements. Each core adds up its share, and the first then adds up the cores' sums.
#include <algorithm>

#include "../op_kernel/total_sum_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const uint64_t length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  const uint64_t tiles = std::max<uint64_t>((length + kTileLength - 1) / kTileLength, 1);
  const uint64_t core_tiles = (tiles + platform.GetCoreNumAiv() - 1) / platform.GetCoreNumAiv();
  const uint64_t cores = (tiles + core_tiles - 1) / core_tiles;

  *context->GetTilingData<TotalSumTilingData>() = {length, core_tiles * kTileLength};
  context->SetBlockDim(cores);
  context->SetScheduleMode(1);  // the cores meet at SyncAll, so they have to start together
  context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + cores * kSlotLength * sizeof(float);
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ge {

static graphStatus InferShape(gert::InferShapeContext* context) {
  context->GetOutputShape(0)->SetScalar();
  return GRAPH_SUCCESS;
}

}  // namespace ge

namespace ops {

class TotalSum : public OpDef {
 public:
  explicit TotalSum(const char* name) : OpDef(name) {
    this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    this->SetInferShape(ge::InferShape);
    this->AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend910b");
  }
};

OP_ADD(TotalSum);

}  // namespace ops
