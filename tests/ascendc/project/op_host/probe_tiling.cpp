#include <cstdio>

#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"

int64_t FirstValue(const gert::Tensor* tensor);

namespace optiling {

BEGIN_TILING_DATA_DEF(ChipData)
  TILING_DATA_FIELD_DEF(uint8_t, is_310b);
  TILING_DATA_FIELD_DEF(uint64_t, buffer);
  TILING_DATA_FIELD_DEF(uint16_t, cores);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(ProbeData)
  TILING_DATA_FIELD_DEF(bool, flag);
  TILING_DATA_FIELD_DEF_STRUCT(ChipData, chip);
  TILING_DATA_FIELD_DEF(int8_t, last_pad);
  TILING_DATA_FIELD_DEF_ARR(int32_t, 2, axes);
  TILING_DATA_FIELD_DEF(float, scale);
  TILING_DATA_FIELD_DEF(size_t, size);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Probe, ProbeData)
REGISTER_TILING_DATA_CLASS(Probe_2, ChipData)

struct CompileInfo {
  uint32_t cores;
};

static ge::graphStatus Parse(gert::TilingParseContext* context) {
  context->GetCompiledInfo<CompileInfo>()->cores =
      platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tiling(gert::TilingContext* context) {
  const gert::RuntimeAttrs& attrs = *context->GetAttrs();
  const std::string mode = attrs.GetStr(0);
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  if (mode == "refuse") return std::puts("the reason"), ge::GRAPH_FAILED;
  if (mode == "peek") std::printf("%f", *context->GetInputTensor(0)->GetData<float>());  // peeks
  for (volatile bool spins = mode == "spin"; spins;) continue;  // spins

  gert::TilingData& raw = *context->GetRawTilingData();
  ProbeData tiling;
  if (mode == "direct") tiling.SetDataPtr(raw.GetData());
  uint64_t buffer = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, buffer);
  tiling.chip.set_is_310b(platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND310B);
  tiling.chip.set_buffer(buffer);
  tiling.chip.set_cores(context->GetCompileInfo<CompileInfo>()->cores);
  tiling.set_scale(*attrs.GetFloat(1));
  tiling.set_flag(*attrs.GetBool(2));
  std::copy_n(attrs.GetListInt(3)->GetData(), 2, tiling.get_axes());
  if (const size_t lists = attrs.GetListListInt(4)->GetSize()) {
    tiling.set_last_pad(*static_cast<const int64_t*>(attrs.GetListListInt(4)->Get(lists - 1)->GetData()));
  }
  tiling.set_size(FirstValue(context->GetRequiredInputTensor(2)));

  TilingDef& saved = mode == "chip" ? static_cast<TilingDef&>(tiling.chip) : tiling;
  if (mode != "direct") saved.SaveToBuffer(raw.GetData(), raw.GetCapacity());
  if (mode != "unsaved") raw.SetDataSize(saved.GetDataSize());
  if (mode != "no blocks") context->SetBlockDim(1);
  context->SetTilingKey(mode == "chip" ? 2 : mode == "stray key" ? 7 : 1);
  return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Probe).Tiling(Tiling).TilingParse<CompileInfo>(Parse);

}  // namespace optiling
