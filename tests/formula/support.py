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


WHOLE = define(
    "Whole",
    "order = (a > b) + 2 * (a == b) + 4 * (b >= a) + 8 * (b != a) + 16 * (b < 9223372036854775808)\n"
    "hashed = (u * 0x9E3779B1 + small) >> 0b10000\nrest = (u - 5) % 7\nlong = -u\npacked = u * 2 ** 32 + 1\n"
    "total = a + u + 18446744073709551615",
    "a:uint64 b:int64 u:uint32 small:uint8",
    "order:uint8 hashed:uint32 rest:uint32 long:int64 packed:int64 total:uint64",
)


def check_whole(run):
    pairs = [(2**53 + 1, 2**53), (2**63, 2**63 - 1), (2**64 - 1, -1), (2**62 + 1, 2**62 + 1), (0, -(2**63)), (1, 2)]
    a, b = np.array([a for a, _ in pairs], "uint64"), np.array([b for _, b in pairs], "int64")
    u, small = np.uint32([0, 2, 123456789, 2**31, 2**32 - 1, 7]), np.uint8([0, 1, 255, 3, 200, 9])
    order = [(a > b) + 2 * (a == b) + 4 * (b >= a) + 8 * (b != a) + 16 for a, b in pairs]
    hashed, total = (u * np.uint32(0x9E3779B1) + small) >> 16, a + u - np.uint64(1)
    wanted = order, hashed, (u - 5) % 7, -u, u.astype("int64") * 2**32 + 1, total
    for got, want in zip(run(a, b, u, small), wanted, strict=True):
        assert_close(got, want)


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
