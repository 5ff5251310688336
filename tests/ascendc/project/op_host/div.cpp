// In place, with a kernel that is a template and has the name of a function in libc.
#include "../op_kernel/div_tiling.h"
#include "register/op_def_registry.h"

static ge::graphStatus Tiling(gert::TilingContext* context) {
  const int64_t by = *context->GetAttrs()->GetInt(0);
  context->GetTilingData<plain::DivData>()->count = context->GetInputTensor(0)->GetShapeSize();
  ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), std::abs(by), by < 0);
  return context->SetBlockDim(1);
}

namespace ops {

class Div : public OpDef {
 public:
  explicit Div(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_INT32, ge::DT_FLOAT});
    Output("x").DataType({ge::DT_INT32, ge::DT_FLOAT});
    Attr("by").Int();
    AICore().SetTiling(Tiling).AddConfig("ascend910b");
  }
};

OP_ADD(Div);

}  // namespace ops
