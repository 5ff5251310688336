// y = x where x > 0, and slope * x elsewhere.
#include <algorithm>

#include "../op_kernel/leaky_custom_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const uint32_t length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  const uint32_t blocks = std::max<uint32_t>((length + 7) / 8, 1);
  const uint32_t core_blocks = (blocks + platform.GetCoreNumAiv() - 1) / platform.GetCoreNumAiv();
  *context->GetTilingData<LeakyCustomTilingData>() = {length, core_blocks * 8, *context->GetAttrs()->GetFloat(0)};
  context->SetBlockDim((blocks + core_blocks - 1) / core_blocks);
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class LeakyCustom : public OpDef {
 public:
  explicit LeakyCustom(const char* name) : OpDef(name) {
    this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    this->Output("y").ParamType(REQUIRED).Follow("x");
    this->Attr("slope").AttrType(OPTIONAL).Float(0.1f);
    this->AICore().SetTiling(optiling::TilingFunc);
    this->AICore().AddConfig("ascend910b");
  }
};

OP_ADD(LeakyCustom);

}  // namespace ops
