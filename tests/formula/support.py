"""Define operators by their formulas, and run them on AI CPU and on the emulated chips."""

import numpy as np

import msopgen
from tests.readers import helpers
from tests.support.kernels import operator, port
from tests.support.projects import make_project

CHIPS = ("ascend910b", "ascend310b", "ascend310p")
TARGETS = ("aicpu", *CHIPS)
# The 310B runs the 910B's code on one core, and each build takes seconds.
DISTINCT = ("aicpu", "ascend910b", "ascend310p")


def define(name, compute, inputs="x", outputs="y", dtypes="float32", attrs=(), **keys):
    """A port is `name`, `name?` if optional, `name*` if dynamic, or `name:dtype` if that is its only one."""

    def ports(text):
        for word in text.split():
            name, _, own = word.partition(":")
            presence = {"?": {"param_type": "optional"}, "*": {"param_type": "dynamic"}}.get(name[-1], {})
            yield port(name.rstrip("?*"), " ".join([own] * len(dtypes.split())) if own else dtypes, **presence)

    return operator(name, list(ports(inputs)), list(ports(outputs)), attrs, compute=compute, **keys)


def read(folder, definition):
    return helpers.only(helpers.read(folder, "op.json", definition))


def generate(folder, definitions, target, chips=CHIPS):
    flags = () if target == "aicpu" else ("-lan", "cpp", "-c", ",".join(f"ai_core-{chip}" for chip in chips))
    return make_project(folder, definitions, *flags)


class Loader:
    """Generates the definitions once for AI CPU and once for all the chips."""

    def __init__(self, folder, definitions, chips=CHIPS):
        self.folder, self.definitions, self.chips, self.roots, self.loaded = folder, definitions, chips, {}, {}

    def __call__(self, target):
        kind = "aicpu" if target == "aicpu" else "ascendc"
        if kind not in self.roots:
            self.roots[kind] = generate(self.folder / kind, self.definitions, target, self.chips)
            if kind == "ascendc":  # so that every barrier must be the kernel's own
                with (self.roots[kind] / "op_kernel/CMakeLists.txt").open("a") as build:
                    build.write("npu_op_kernel_options(ascendc_kernels ALL OPTIONS --cce-auto-sync=off)\n")
        if target not in self.loaded:
            self.loaded[target] = msopgen.load(self.roots[kind], **({} if target == "aicpu" else {"chip": target}))
        return self.loaded[target]


def within_reach(target, *arrays):
    """Where the target can hold all these as float32: the 310P has no infinity and no NaN."""
    with np.errstate(over="ignore"):
        return np.isfinite(np.array(arrays, np.float32)).all(0) | (target != "ascend310p")


def assert_close(got, want, rtol=2e-6, atol=0.0, label=""):
    want = np.asarray(want)
    assert got.shape == want.shape, label
    with np.errstate(all="ignore"):
        if got.dtype.kind in "biu":
            np.testing.assert_array_equal(got, want.astype(got.dtype), err_msg=label)
        else:
            np.testing.assert_allclose(got, want.astype(got.dtype), rtol=rtol, atol=atol, err_msg=label)
