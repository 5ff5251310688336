"""`msopgen.kernel`, and `check --compile` on kernels that belong to no operator."""

import ctypes

import numpy as np
import pytest

import msopgen
from tests.direct.conftest import PROGRAMS, marked
from tests.support.frameworks import need
from tests.support.projects import run_cli

FILE = PROGRAMS / "called.cpp"


def kernel(name, **options):
    return msopgen.kernel(FILE, name, defines={"FACTOR": 2}, **options)


@pytest.fixture(scope="module")
def stepped():
    return kernel("stepped<float, 3>")


def test_an_instance_changes_arrays_in_place(stepped):
    x, y = np.arange(64, dtype=np.float32).reshape(4, 16), np.zeros(64, np.float32)
    assert stepped[4](x, y, 64, add=0.5) is None
    assert np.array_equal(y, 6 * x.ravel() + 0.5)
    stepped[1](x, x, np.int64(16), 1)
    assert np.array_equal(x.ravel(), [*(6 * np.arange(16) + 1), *range(16, 64)])


@pytest.mark.slow
def test_pytorch_tensors_of_a_dtype_that_numpy_lacks():
    need("torch")
    import torch

    x, y = torch.arange(32, dtype=torch.bfloat16), torch.zeros(2, 32, dtype=torch.bfloat16)
    kernel("stepped<bfloat16_t, 1>")[1](x, y[1], 32, 4)
    assert torch.equal(y, torch.stack([0 * x, 2 * x + 4]))


def test_a_struct_by_value():
    class Plan(ctypes.Structure):
        _fields_ = (
            *(("flag", ctypes.c_uint8), ("scale", ctypes.c_float)),
            *(("offsets", ctypes.c_int64 * 3), ("range", ctypes.c_int16 * 2)),
        )

    planned, y = kernel("planned"), np.zeros(5, np.float32)
    planned[1](y, {"scale": 0.25, "offsets": [1, 2, -3], "range": {"low": 0, "high": 9}}, None)
    assert y.tolist() == [1, 0.25, -3, 9, 1]
    with pytest.raises(TypeError, match=r"leaves out the member at byte 32, after `plan\.offsets`"):
        planned[1](y, {"scale": 0.25, "offsets": [1, 2, -3], "range": {"high": 9}}, None)
    with pytest.raises(TypeError, match=r"`plan\.scal` names no member\s+help: did you mean `scale`"):
        planned[1](y, {"scal": 0.25}, None)
    planned[1](y, Plan(5, 1.5, (0, 0, 7), (1, 2)), np.zeros(1))
    assert y.tolist() == [5, 1.5, 7, 2, 0]
    with pytest.raises(TypeError, match="`plan` has 3 bytes, and the kernel's struct has 40"):
        planned[1](y, b"abc", None)


def test_findings_are_raised_at_their_line(stepped):
    x = np.zeros(16, np.float32)
    with pytest.raises(RuntimeError, match="global-overrun") as raised:
        stepped[1](x, x.copy(), 64, 0)
    assert raised.value.diagnostics[0].place.line == marked(FILE, "overrun")
    x.flags.writeable = False
    with pytest.raises(RuntimeError, match="input-written"):
        stepped[1](x.copy(), x, 16, 0)


X = np.zeros(32, np.float32)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((X, X, 1), "missing a required argument: 'add'"),
        ((X.astype(np.float16), X, 1, 0), "`x` has dtype float16, and the kernel takes float32"),
        ((X[::2], X.copy(), 1, 0), "`x` is not contiguous"),
        ((X[:20], X[10:], 1, 0), "`x` and `y` overlap in part"),
        ((3, X, 1, 0), "`x` is a pointer"),
        ((X, X, -1, 0), "`count` is uint32, which -1 is not"),
        ((X, X, 1.5, 0), "`count` is uint32, which 1.5 is not"),
        ((X, X, 1, "a"), "`add` is float32"),
    ],
)
def test_bad_arguments(stepped, arguments, expected):
    with pytest.raises(TypeError, match=expected):
        stepped[1](*arguments)


def test_bad_names_and_blocks(stepped):
    for attempt, expected in [
        (lambda: stepped[0], "1 to 65535 blocks"),
        (lambda: stepped(X, X, 1, 0), "needs its blocks"),
        (lambda: kernel("planed"), "did you mean `planned`"),
        (lambda: kernel("stepped"), "is a template"),
    ]:
        with pytest.raises(msopgen.MsopgenError, match=expected):
            attempt()


def test_check_compiles_them_with_the_macros_of_their_build(tmp_path):
    source = tmp_path / "kernels/called.cpp"
    source.parent.mkdir()
    source.write_text(FILE.read_text())
    failed = run_cli("check", "--compile", source)
    assert failed.code == 1 and f"called.cpp:{marked(FILE, 'overrun')}:" in failed.err and "FACTOR" in failed.err
    build = "ascendc_library(own SHARED called.cpp)\nascendc_compile_definitions(own PRIVATE FACTOR=1)\n"
    source.with_name("CMakeLists.txt").write_text(build)
    unused = run_cli("check", "--compile", source.parent)
    assert unused.code == 1 and "Check incomplete: nothing instantiates the template `stepped`" in unused.out
    source.write_text(FILE.read_text() + "void Use(float* x) { stepped<float, 1><<<1>>>(x, x, 1, 0); }\n")
    assert run_cli("check", "--compile", source.parent)[:2] == (0, "Check passed.\n")
    assert "Check incomplete" in run_cli("check", source).out


def test_a_kernel_that_the_preprocessor_drops_is_not_checked(tmp_path):
    (tmp_path / "off.asc").write_text("#ifdef ON\n__global__ __vector__ void k() { wrong }\n#endif\n")
    done = run_cli("check", "--compile", tmp_path / "off.asc")
    assert done.code == 1 and "Check incomplete: the preprocessor leaves out" in done.out
