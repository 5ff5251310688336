"""A folder with one operator, `Bare`: float32 `x` and `z` to `y`, on two cores, with the attribute `mode`."""

TILING = "#include <cstdint>\nstruct BareTiling { int64_t size, mode; };\n"
HOST = """
#include "../op_kernel/bare_tiling.h"
#include "register/op_def_registry.h"
static ge::graphStatus Tile(gert::TilingContext* context) {
  const int64_t mode = *context->GetAttrs()->GetInt(0);
  *context->GetTilingData<BareTiling>() = {context->GetInputShape(0)->GetStorageShape().GetShapeSize(), mode};
  context->SetBlockDim(2);
  if (mode < 0) context->SetScheduleMode(1);
  context->GetWorkspaceSizes(1)[0] = 16 << 20;
  return ge::GRAPH_SUCCESS;
}
namespace ops {
struct Bare : OpDef {
  explicit Bare(const char* name) : OpDef(name) {
    for (const char* port : {"x", "z"}) Input(port).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Output("y").Follow("x");
    Attr("mode").AttrType(OPTIONAL).Int(0);
    AICore().SetTiling(Tile).AddConfig("ascend910b");
  }
};
OP_ADD(Bare);
}
"""
KERNEL = """#include "kernel_operator.h"
#include "bare_tiling.h"
using namespace AscendC;
%s
extern "C" __global__ __aicore__ void bare(GM_ADDR x_at, GM_ADDR z_at, GM_ADDR y_at, GM_ADDR, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(BareTiling);
  GET_TILING_DATA(data, tiling);
  GlobalTensor<float> x, z, y;
  x.SetGlobalBuffer((__gm__ float*)x_at), z.SetGlobalBuffer((__gm__ float*)z_at);
  y.SetGlobalBuffer((__gm__ float*)y_at);
%s
}
"""


def bare_project(root, body, head=""):
    files = {"op_host/bare.cpp": HOST, "op_kernel/bare_tiling.h": TILING, "op_kernel/bare.cpp": KERNEL % (head, body)}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root
