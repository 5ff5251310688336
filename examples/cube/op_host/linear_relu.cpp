// y = relu(x @ w + bias). Each vector core takes one share of y, and has the cube multiply it tile by tile.
#include "../op_kernel/linear_relu_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"

namespace optiling {

static ge::graphStatus TilingFunc(gert::TilingContext* context) {
  using matmul_tiling::CubeFormat;
  using matmul_tiling::DataType;
  using matmul_tiling::TPosition;
  const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
  const gert::Shape& w = context->GetInputShape(1)->GetStorageShape();
  if (x.GetDimNum() != 2 || w.GetDimNum() != 2 || x.GetDim(1) != w.GetDim(0)) return ge::GRAPH_FAILED;
  if (context->GetInputShape(2)->GetStorageShape().GetShapeSize() != w.GetDim(1)) return ge::GRAPH_FAILED;

  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  matmul_tiling::MultiCoreMatmulTiling planner(platform);
  planner.SetDim(platform.GetCoreNumAiv());
  planner.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
  planner.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
  planner.SetCType(TPosition::VECIN, CubeFormat::ND_ALIGN, DataType::DT_FLOAT);
  planner.SetBiasType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
  planner.EnableBias(true);
  planner.SetOrgShape(x.GetDim(0), w.GetDim(1), x.GetDim(1));
  planner.SetShape(x.GetDim(0), w.GetDim(1), x.GetDim(1));
  AscendC::tiling::TCubeTiling& product = context->GetTilingData<LinearReluTilingData>()->product;
  if (planner.GetTiling(product) == -1) return ge::GRAPH_FAILED;

  context->SetBlockDim((product.usedCoreNum + 1) / 2);  // a block has two vector cores
  context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize();
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ge {

static graphStatus InferShape(gert::InferShapeContext* context) {
  const gert::Shape &x = *context->GetInputShape(0), &w = *context->GetInputShape(1);
  if (x.GetDimNum() != 2 || w.GetDimNum() != 2) return GRAPH_FAILED;
  *context->GetOutputShape(0) = {x.GetDim(0), w.GetDim(1)};
  return GRAPH_SUCCESS;
}

}  // namespace ge

namespace ops {

class LinearRelu : public OpDef {
 public:
  explicit LinearRelu(const char* name) : OpDef(name) {
    this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    this->Input("w").ParamType(REQUIRED).DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
    this->Input("bias").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    this->SetInferShape(ge::InferShape);
    this->AICore().SetTiling(optiling::TilingFunc).AddConfig("ascend910b");
  }
};

OP_ADD(LinearRelu);

}  // namespace ops
