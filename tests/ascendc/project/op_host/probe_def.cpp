// Split over several files, as in cann-ops. The kernel writes down what the host told it.
#include "register/op_def_registry.h"

namespace ops {

class Probe : public OpDef {
 public:
  explicit Probe(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
    Input("bias").ParamType(OPTIONAL).Follow("x");
    Input("size").DataTypeList({ge::DT_INT64, ge::DT_INT32}).FormatList({ge::FORMAT_ND}).ValueDepend(OPTIONAL);
    Output("y").DataType({ge::DT_INT64, ge::DT_INT64}).Format({ge::FORMAT_ND, ge::FORMAT_ND}).InitValue(0);
    Attr("mode").AttrType(OPTIONAL).String("report");
    Attr("scale").AttrType(OPTIONAL).Float(0.1);
    Attr("flag").AttrType(OPTIONAL).Bool(true);
    Attr("axes").AttrType(OPTIONAL).ListInt({4, -5});
    Attr("pads").AttrType(OPTIONAL).ListListInt();
    OpAICoreConfig narrow;
    narrow.Input("x").DataType({ge::DT_INT8, ge::DT_FLOAT16});
    AICore().AddConfig("ascend910").AddConfig("ascend310b").AddConfig("ascend910b").AddConfig("ascend310p", narrow);
  }
};

OP_ADD(Probe);

}  // namespace ops
