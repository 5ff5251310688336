"""Projects laid out as the vendor's tool does it, and written as its users do."""

AICPU_INI = "cpukernel/op_info_cfg/aicpu_kernel/clip_cust.ini"
KERNEL = "cpukernel/impl/clip_cust_kernels.cc"
PROTO = "op_proto/clip_cust.h"
PLUGIN = "framework/tf_plugin/tensorflow_clip_cust_plugin.cc"
TBE_INI = "tbe/op_info_cfg/ai_core/ascend310/conv2_d_tik.ini"
TBE = "tbe/impl/conv2d_tik.py"
HOST, CORE = "op_host/scale_custom.cpp", "op_kernel/scale_custom.cpp"


def plain_kernel(op_type, header=""):
    return f"""{header or '#include "cpu_kernel.h"'}
namespace {{
const char *OP_TYPE = "{op_type}";
}}
namespace aicpu
{{
class PlainKernel : public CpuKernel {{
public:
    uint32_t Compute(CpuKernelContext &ctx) override {{ return ctx.Input(0) == nullptr; }}
}};
REGISTER_CPU_KERNEL(OP_TYPE, PlainKernel);
}} // namespace aicpu
"""


def plain_ini(op_type):
    keys = "engine=DNN_VM_AICPU flagPartial=False computeCost=100 flagAsync=False opKernelLib=CUSTAICPUKernel"
    keys += " kernelSo=libcust_aicpu_kernels.so functionName=RunCpuKernel workspaceSize=1024"
    return "\n".join([f"[{op_type}]", *(f"opInfo.{key}" for key in keys.split())])


def _plugin(op_type):
    return f"""#include "register/register.h"
namespace domi {{
REGISTER_CUSTOM_OP("{op_type}")
    .FrameworkType(TENSORFLOW)   // or CAFFE
    .OriginOpType("{op_type}")
    .ParseParamsByOperatorFn(AutoMappingByOpFn);
}}
"""


CLASSIC = {
    "CMakeLists.txt": "".join(f"add_subdirectory({name})\n" for name in ("op_proto", "cpukernel", "tbe", "framework")),
    "build.sh": "cmake ..\n",
    "cpukernel/impl/clip_cust_kernels.h": '#include "cpu_kernel.h"\n',
    KERNEL: plain_kernel("ClipCust", '#include "clip_cust_kernels.h"'),
    AICPU_INI: plain_ini("ClipCust"),
    PROTO: """#include "graph/operator_reg.h"
namespace ge {
/** Replaces REG_OP(OldClip). */
REG_OP(ClipCust)
    .INPUT(x,
           TensorType({DT_FLOAT, \\
                       DT_INT32}))
    .OUTPUT(y, TensorType::RealNumberType())
    .OP_END_FACTORY_REG(ClipCust)
}
""",
    "op_proto/clip_cust.cc": '#include "./clip_cust.h"\n',
    PLUGIN: _plugin("ClipCust"),
    "framework/tf_plugin/relu_plugin.cc": _plugin("Relu"),  # one of CANN's own operators
    "op_proto/conv2_d_tik.h": """#include "graph/operator_reg.h"
namespace ge {
REG_OP(Conv2DTik)
    .INPUT(x, "T")
    .OPTIONAL_INPUT(bias, TensorType::FLOAT())
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8}))
    .DATATYPE(T, TensorType::FloatingDataType())
    .REQUIRED_ATTR(strides, ListInt)
    .ATTR(groups, Int, 1)
    .OP_END_FACTORY_REG(Conv2DTik)
}
""",
    "op_proto/conv2_d_tik.cc": '#include "conv2_d_tik.h"\n',
    TBE_INI: """[Conv2DTik]
heavyOp.flag=true
input0.name=x
input0.dtype=float16,float
input0.format=NC1HWC0,NC1HWC0
input0.paramType=required
input0.needCompile=false

attr.list=strides
attr_strides.type=listInt
output0.name=y
output0.dtype=float16,float32
output0.format=NC1HWC0,NC1HWC0
output0.paramType=required
""",
    TBE: 'def conv2d_tik(inputs, outputs, strides, kernel_name="conv"):\n    pass\n',
}

ASCENDC = {
    "CMakeLists.txt": "add_subdirectory(op_host)\nadd_subdirectory(op_kernel)\n",
    "CMakePresets.json": '{"ASCEND_COMPUTE_UNIT": {"value": "ascend910b"}}',
    "op_host/scale_custom_tiling.h": '#include "register/tilingdata_base.h"\n',
    HOST: """#include "scale_custom_tiling.h"
#include "register/op_def_registry.h"
namespace ops {
class ScaleCustom : public OpDef {
public:
    explicit ScaleCustom(const char* name) : OpDef(name)
    {
        this->Input("x")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_FLOAT,})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND})
            .UnknownShapeFormat({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).Follow("x");
        OpAICoreConfig config;
        config.Input("x").DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        this->AICore().AddConfig("ascend910b", config);
    }
};
OP_ADD(ScaleCustom);
}
""",
    CORE: """#include "kernel_operator.h"
extern "C" __global__ __aicore__ void scale_custom(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {}
""",
}
