// z = x + y, for tensors of one shape.
#include <algorithm>

#include "add_custom_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  if (shape != context->GetInputShape(1)->GetStorageShape()) return ge::GRAPH_FAILED;
  if (shape.GetShapeSize() > INT32_MAX) return ge::GRAPH_FAILED;  // the lengths and offsets have 32 bits
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  uint64_t buffer_bytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, buffer_bytes);
  // Copies move whole blocks of 32 bytes, so the tail is rounded up. CANN allocates tensors the same way.
  const uint32_t per_block = 32 / ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
  const uint32_t blocks = std::max<uint32_t>((shape.GetShapeSize() + per_block - 1) / per_block, 1);
  const uint32_t core_blocks = (blocks + platform.GetCoreNumAiv() - 1) / platform.GetCoreNumAiv();
  const uint32_t tile_blocks = buffer_bytes / 32 / 6;  // three queues of two buffers

  AddCustomTilingData tiling;
  tiling.set_length(blocks * per_block);
  tiling.set_core_length(core_blocks * per_block);
  tiling.set_tile_length(std::min(tile_blocks, core_blocks) * per_block);
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim((blocks + core_blocks - 1) / core_blocks);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class AddCustom : public OpDef {
 public:
  explicit AddCustom(const char* name) : OpDef(name) {
    this->Input("x")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT16, ge::DT_FLOAT, ge::DT_INT32})
        .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
    this->Input("y").ParamType(REQUIRED).Follow("x");
    this->Output("z").ParamType(REQUIRED).Follow("x");
    this->AICore().SetTiling(optiling::TilingFunc);
    this->AICore().AddConfig("ascend910b").AddConfig("ascend310b").AddConfig("ascend310p");
  }
};

OP_ADD(AddCustom);

}  // namespace ops
