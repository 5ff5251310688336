"""Kernels written straight against CANN's API see the device's quirks, in any project."""

import numpy as np
import pytest

import msopgen
from tests.support.kernels import attr, operator, port
from tests.support.projects import make_project

PROBE = """
#include <cstring>
#include "cpu_kernel.h"
#include "cust_cpu_utils.h"
namespace { const char* PROBE = "Probe"; }
namespace aicpu {
class ProbeCpuKernel : public CpuKernel {
  uint32_t Compute(CpuKernelContext& ctx) override {
    AttrValue* lists = ctx.GetAttr("lists");
    AttrValue* alpha = ctx.GetAttr("alpha");
    Tensor* second = ctx.Input(1);
    const int64_t seen[] = {
        ctx.GetInputsSize(), second->GetDataType(), second->NumElements(), int64_t(second->GetDataSize()),
        second->GetData() == nullptr, second->GetTensorShape()->GetUnknownRank(), ctx.Input(9) == nullptr,
        ctx.GetAttr("block_num") == nullptr, int64_t(lists->GetListListInt().size()),
        lists->GetListTensorShape()[0].GetDimSize(1), alpha->GetInt(), int64_t(alpha->GetFloat()), char(-1)};
    std::memcpy(ctx.Output(0)->GetData(), seen, sizeof seen);
    if (AttrValue* flags = ctx.GetAttr("flags")) {
      CUST_KERNEL_LOG_ERROR(ctx, "%d flags", flags->ListBoolSize());
      return 1;
    }
    if (AttrValue* shape = ctx.GetAttr("shape")) ctx.Output(1)->GetTensorShape()->SetDimSizes(shape->GetListInt());
    return 0;
  }
};
REGISTER_CPU_KERNEL(PROBE, ProbeCpuKernel);
}
"""
X, LAST = np.ones(2, np.float32), np.ones(3, np.int32)
ATTRS = {"lists": [[4, 5]], "alpha": 2.0}
ALWAYS = [1, 1, 1, 0, 5, 0, 2, 255]


@pytest.fixture(scope="module")
def vendor_project(tmp_path_factory):
    root = tmp_path_factory.mktemp("vendor")
    files = {
        "CMakeLists.txt": "",
        "build.sh": "",
        "op_proto/probe.h": "REG_OP(Probe).OP_END_FACTORY_REG(Probe)",
        "cpukernel/impl/probe_kernels.cc": PROBE,
        "cpukernel/op_info_cfg/aicpu_kernel/probe.ini": "[Probe]\r\noutput0.name=y\r\noutput0.type=DT_INT64\r\n",
    }
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return root


def test_an_absent_input_shifts_the_later_ones(vendor_project):
    seen = msopgen.load(vendor_project).probe(X, None, LAST, out_shapes=[(13,)], **ATTRS)
    assert seen.tolist() == [2, 3, 3, 12, 0, *ALWAYS]


def test_an_empty_tensor_has_no_data(vendor_project):
    seen = msopgen.load(vendor_project).probe(X, X[:0], out_shapes=[(13,)], **ATTRS)
    assert seen.tolist() == [2, 0, 0, 0, 1, *ALWAYS]


def test_a_shorter_shape_keeps_the_trailing_sizes(vendor_project):
    probe = msopgen.load(vendor_project).probe
    outputs = {"out_shapes": [(13,), (4, 3)], "out_dtypes": [np.int64, np.uint8]}
    second = probe(X, X, shape=[2], **outputs, **ATTRS)[1]
    assert (second.shape, second.dtype) == ((2, 3), np.uint8)
    with pytest.raises(RuntimeError, match=r"\[5, 3\], which does not fit into \[4, 3\]"):
        probe(X, X, shape=[5, 3], **outputs, **ATTRS)


def test_a_list_of_bools_arrives_empty_and_an_error_brings_its_log(vendor_project):
    probe = msopgen.load(vendor_project).probe
    with pytest.raises(RuntimeError, match=r"status 1\n.*probe_kernels.cc:\d+: 0 flags"):
        probe(X, X, flags=[True], out_shapes=[(13,)], **ATTRS)
    with pytest.raises(TypeError, match="out_shapes"):
        probe(X, X)


def test_in_place_of_a_generated_kernel_it_gets_shapes_defaults_and_placeholders(tmp_path):
    inputs = [port("x"), port("bias", param_type="optional"), port("last", "int32")]
    attrs = [attr("lists", "list_list_int", [[4, 5]]), attr("alpha", "float", 2.0)]
    root = make_project(tmp_path, operator("Probe", inputs, [port("y", "int64", infer_shape="[13]")], attrs))
    (root / "cpukernel/impl/probe_kernel.cc").write_text(PROBE)
    (root / "cpukernel/impl/probe_kernel.h").unlink()
    assert msopgen.load(root).probe(X, last=LAST).tolist() == [3, 0, 1, 0, 1, *ALWAYS]
