#include "norm/tools/op_kernel/plan.h"
#include "op_common/log/log.h"
#include "op_host/tiling_base_util.h"
#include "platform/platform_ascendc.h"
#include "rounding.h"
#include "shared/blocks.h"
#include "util/fp16.h"

float FromRegisters();

struct Info {
  uint32_t cores = 0;
};

inline ge::graphStatus Parse(gert::TilingParseContext* context) {
  context->GetCompiledInfo<Info>()->cores = platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
  return ge::GRAPH_SUCCESS;
}

template <int kSign>
ge::graphStatus Tile(gert::TilingContext* context) {
  OP_LOGD("tiling");
  const gert::Shape& shape = Ops::Base::EnsureNotScalar(context->GetInputShape(0)->GetStorageShape());
  if (shape.GetDimNum() > 2) {
    std::ostringstream rank;
    rank << shape.GetDimNum();
    OP_LOGE_FOR_INVALID_SHAPEDIM(context->GetNodeName(), "x", rank.str(), "1 or 2");
    return ge::GRAPH_FAILED;
  }
  const float step = Ops::Base::fp16_t(*context->GetAttrs()->GetFloat(0));
  const float factor = shape[0] == 0 ? FromRegisters() : kSign * step * context->GetCompileInfo<Info>()->cores;
  *context->GetTilingData<Plan>() = {static_cast<int>(Rounding::Up(shape.GetShapeSize())), factor};
  context->GetWorkspaceSizes(1)[0] = 0;
  return context->SetBlockDim(shared::Blocks());
}
