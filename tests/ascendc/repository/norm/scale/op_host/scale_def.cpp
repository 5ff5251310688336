#include "infershape_broadcast_util.h"
#include "register/op_def_registry.h"

namespace ops {
struct Scale : OpDef {
  explicit Scale(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT});
    Input("like").DataType({ge::DT_FLOAT});
    Output("y").DataType({ge::DT_FLOAT});
    AICore().AddConfig("ascend950").AddConfig("ascend910b");
  }
};
OP_ADD(Scale);
IMPL_OP_INFERSHAPE(Scale).InferShape(Ops::Base::InferShape4Broadcast);
}  // namespace ops
