// softmax(x * scale) along the last axis, with the library's SoftMax. A row must fit in the Unified Buffer.
#include <algorithm>

#include "register/op_def_registry.h"
#include "row_softmax_tiling.h"

namespace optiling {

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  if (shape.IsScalar() || shape.GetShapeSize() == 0) return ge::GRAPH_FAILED;
  const uint32_t size = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
  const uint32_t columns = shape.GetDim(shape.GetDimNum() - 1);
  const uint32_t rows = shape.GetShapeSize() / columns;
  const uint32_t padded_columns = (columns * size + 31) / 32 * 32 / size;

  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const ge::Shape row({1, padded_columns});
  const uint32_t scratch_bytes = AscendC::GetSoftMaxMaxTmpSize(row, size, false);
  uint64_t buffer_bytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, buffer_bytes);
  if (4ULL * padded_columns * size + scratch_bytes > buffer_bytes) return ge::GRAPH_FAILED;

  RowSoftmaxTilingData tiling;
  tiling.set_rows(rows);
  tiling.set_columns(columns);
  tiling.set_padded_columns(padded_columns);
  tiling.set_scratch_bytes(scratch_bytes);
  tiling.set_scale(*context->GetAttrs()->GetFloat(0));
  AscendC::SoftMaxTilingFunc(row, size, scratch_bytes, tiling.softmax);
  tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
  context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim(std::min(rows, platform.GetCoreNumAiv()));
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class RowSoftmax : public OpDef {
 public:
  explicit RowSoftmax(const char* name) : OpDef(name) {
    this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    this->Output("y").ParamType(REQUIRED).Follow("x");
    this->Attr("scale").AttrType(OPTIONAL).Float(1.0);
    this->AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend910b");
  }
};

OP_ADD(RowSoftmax);

}  // namespace ops
