"""Where a formula could give a wrong number or touch the wrong memory: in the reference, and on AI CPU."""

import ml_dtypes
import numpy as np
import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.formula.reference import evaluate
from msopgen.model.dtypes import DType
from tests.formula.support import WHOLE, Loader, assert_close, check_whole, define, generate, read
from tests.support.kernels import attr, port
from tests.support.projects import run_cli

AXIS = [attr("axis", "int", 0)]
DEFINITIONS = {
    definition["op"]: definition
    for definition in [
        define(
            "Numbers",
            "a = x + 10 ** -2\nb = x * 2 ** -n + x * 10 ** (10 * n)\nc = floor(i * scale)\nd = i * 2 ** n\n"
            "e = where(x == fill, 0, x) + (x[::-1] <= 0.1)\nf = sum(x, range(1, rank(x)))\n"
            "g = astype(astype(w, x), 'float32')\nh = astype(w, 'int32')",
            "x i:int32 w:float32",
            "a:float32 b:float32 c:int32 d:int32 e f g:float32 h:int32",
            "float16 bfloat16 float32",
            [attr("n", "int", 3), attr("scale", "float", 0.7), attr("fill", "float", -9999)],
        ),
        define("Bits", "l = a << b >> 4\nr = a >> b\nn = ~a // 2", "a b", "l r n", "int8 uint8 int32 uint32 uint64"),
        WHOLE,
        define("Swapped", "y = a @ swapaxes(b, -1, -2)", "a b"),
        define("Rounded", "q = x * 10\nr = x * 10 - astype(q, q)", "x", "q:int8 r"),
        define("Hash", "y = (a * a + 3) // 2\nz = a * a + a", "a", "y z", "uint8 uint32 int64 float32"),
        define("Sums", "y = (a @ a) >> 1\nz = scatter_add(a, 0 * index(a, 0), a, 0) // 3", "a", "y z", "uint32"),
        define("Order", "y = a <= b", "b a:uint64", "y:bool", "int8 int64 uint64 float32"),
        define("Spelled", "y = maximum(x, float('-inf'))\ns = torch.sign(x)\nl = logsumexp(x, 0)", "x", "y s l"),
        define(
            "Indexed",
            "t = take(x, ids, axis)\nx = scatter_add(x, along, src, axis)",
            "x ids:int64 along:int32 src",
            "t x",
            attrs=AXIS,
        ),
        define(
            "Running",
            "s = cumsum(x, axis)\nhigh = argmax(x, axis)\nlow = argmin(x)\nx = x[::-1] + x",
            "x",
            "s high:int64 low:int32 x",
            attrs=AXIS,
            parallel=True,
        ),
        define(
            "Product",
            "y = a @ b + (bias[..., None] if present(bias) else 0)",
            "a b bias?",
            "y",
            "float16 int8 complex64",
            parallel=True,
        ),
        define("Joined", "y = concatenate(xs, axis)", "", "y", "float16 string", AXIS)
        | {"input_desc": [port("xs", "float16 string", param_type="dynamic")]},
    ]
}


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    return Loader(tmp_path_factory.mktemp("edges"), list(DEFINITIONS.values()))


@pytest.fixture(params=["reference", pytest.param("aicpu", marks=pytest.mark.slow)])
def call(request, tmp_path):
    """The outputs of an operator, as a list."""

    def on_aicpu(name, inputs, **attrs):
        found = request.getfixturevalue("kernels")("aicpu")[name](*inputs, **attrs)
        return list(found) if isinstance(found, tuple) else [found]

    def in_numpy(name, inputs, **attrs):
        op = known.get(name) or known.setdefault(name, read(tmp_path, DEFINITIONS[name]))
        first = inputs[0][0] if op.inputs[0].dynamic else inputs[0]
        column = op.inputs[0].dtypes.index(DType.STRING if first.dtype.kind == "U" else DType(first.dtype.name))
        dtypes = [tensor.dtypes[column] for tensor in op.ports]
        found = evaluate(
            op, dtypes, dict(zip((tensor.name for tensor in op.inputs), inputs, strict=False)), attrs, False
        )
        kinds = (str if dtype is DType.STRING else dtype.value for dtype in dtypes[len(op.inputs) :])
        with np.errstate(all="ignore"):
            return [item.value.astype(kind) for item, kind in zip(found, kinds, strict=True)]

    known = {}
    return on_aicpu if request.param == "aicpu" else in_numpy


def refusal(words):
    return pytest.raises((MsopgenError, ValueError), match=words)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_numbers_mean_what_they_do_in_python(call, dtype):
    x, i = np.array([-9999, 1, 0.1], dtype), np.int32([10, 100, 640])
    spread = np.random.default_rng(0).integers(0, 2**32, 20000, np.uint32).view(np.float32)
    w = np.concatenate([np.float32([65519.9, 65520, 2**-25, 2049, 2051, 257, -0.0, 2**31, -(2**31), 3e9]), spread])
    a, b, c, d, e, f, g, h = call("Numbers", [x, i, w])
    wide = x.astype(float)
    assert_close(a, wide + 0.01)
    assert_close(b, wide / 8 + wide * 1e30)
    assert (list(c), list(d), list(f)) == ([7, 70, 448], [80, 800, 5120], list(x))
    assert_close(e.astype(float), np.array([1, 1, wide[2] + 1]).astype(dtype), rtol=0)
    with np.errstate(all="ignore"):
        assert_close(g, w.astype(dtype).astype(np.float32), rtol=0)
    assert h.tolist() == [(int(n) + 2**31) % 2**32 - 2**31 if np.isfinite(n) else 0 for n in w]


@pytest.mark.parametrize(("n", "words"), [(-1, "negative exponent"), (64, "overflows"), (31, "range|does not fit")])
def test_a_whole_number_never_wraps_around(call, n, words):
    with refusal(words):
        call("Numbers", [np.float32([1]), np.int32([1]), np.float32([1])], n=n)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32", "uint64"])
def test_bits_keep_to_their_dtype(call, dtype):
    a = np.random.default_rng(0).integers(-(2**63), 2**63, (40, 1)).astype(dtype)
    b = np.arange(-2, 67).astype(dtype)
    assert [each.tolist() for each in call("Bits", [a, b])] == [
        each.tolist() for each in (a << b >> 4, a >> b, ~a // 2)
    ]


def test_uint32_wraps_around_and_64_bits_compare_exactly(call):
    check_whole(lambda *inputs: call("Whole", list(inputs)))
    for dtype, computed in [("uint8", "int32"), ("uint32", "uint32"), ("int64", "int64")]:
        a = np.array([3, 200, 2**31 + 12345]).astype(dtype)
        y, z = call("Hash", [a])
        assert_close(y, (a.astype(computed) ** 2 + 3) // 2)
        assert_close(z, a * a + a)


def test_a_sign_is_heeded_only_in_the_dtypes_that_have_one(call):
    for dtype in ("int8", "int64", "uint64", "float32"):
        a, b = np.uint64([5, 5, 5]), np.array([-1, 4, 5]).astype(dtype)
        assert call("Order", [b, a])[0].tolist() == [dtype == "uint64", False, True]


def test_astype_gives_what_an_output_stores(call):
    assert [each.tolist() for each in call("Rounded", [np.float32([0.25, -1.25])])] == [[2, -12], [0.5, -0.5]]


def test_pytorch_s_spellings(call):
    y, s, _ = call("Spelled", [np.float32([np.nan, -3, -np.inf])])
    assert_close(y, [np.nan, -3, -np.inf])
    assert list(s) == [0, -1, -1]
    assert call("Spelled", [np.zeros((0, 2), "f")])[2].tolist() == [-np.inf] * 2


def test_sums_of_uint32_wrap_around_before_the_next_step(call):
    a = np.uint32([[2**31, 2**31 + 5], [3, 2**32 - 1]])
    added = a.copy()
    np.add.at(added, 0, a[0] + a[1])
    for got, want in zip(call("Sums", [a]), [(a @ a) >> 1, added // 3], strict=True):
        assert_close(got, want)


def test_gathers_and_scatters_on_any_shapes(call):
    torch, rng = pytest.importorskip("torch"), np.random.default_rng(0)
    for shape in [(5,), (3, 2500), (2500, 3), (4, 0, 3), (6, 7, 8)]:
        for axis in (axis for axis in range(-len(shape), len(shape)) if shape[axis]):
            x, size = np.float32(rng.integers(-9, 9, shape)), shape[axis]
            ids = np.asarray(rng.integers(-size, size, [(), (0,), (2, 3)][rng.integers(3)]))
            along = rng.integers(0, size, [rng.choice([min(own, 1), own]) for own in shape])
            src = np.float32(rng.integers(-9, 9, shape))
            want = torch.scatter_add(torch.tensor(x), axis, torch.tensor(along), torch.tensor(src))
            taken, added = call("Indexed", [x.copy(), ids, np.int32(along), src], axis=axis)
            assert_close(taken, np.take(x, ids, axis))
            assert_close(added, want.numpy())


@pytest.mark.parametrize(("ids", "along"), [(3, 0), (-4, 0), (2**40, 0), (0, 3), (0, -1), (0, -(2**31))])
def test_an_index_out_of_range_fails_the_call(call, ids, along):
    x = np.float32([1, 2, 3])
    with refusal("out of range for an axis of size 3"):
        call("Indexed", [x, np.int64([0, ids]), np.int32([0] * 5000 + [along]), np.ones(5001, "f")])
    assert list(x) == [1, 2, 3]


def test_scans_searches_and_a_view_of_what_changes_in_place(call):
    rng = np.random.default_rng(0)
    for shape in [(1,), (40000,), (9, 5000), (5000, 9), (3, 40, 70)]:
        for axis in range(len(shape)):
            x = np.float32(rng.integers(-50, 50, shape))
            x.flat[rng.integers(0, x.size, axis * 3)] = [np.nan, np.inf, -np.nan] * axis
            wanted = np.cumsum(x, axis), np.argmax(x, axis), np.argmin(x), x[::-1] + x
            for got, want in zip(call("Running", [x], axis=axis), wanted, strict=True):
                assert_close(got, want, label=f"{shape} {axis}")
    with refusal("no elements"):
        call("Running", [np.zeros((0, 3), "f")])


@pytest.mark.parametrize("dtype", ["float16", "int8", "complex64"])
def test_products_of_any_shapes(call, dtype):
    rng = np.random.default_rng(0)
    for shapes in [
        *(((5,), (5,)), ((5,), (2, 5, 3)), ((2, 3, 5), (5,)), ((3, 0), (0, 4)), ((0, 3), (3, 4)), ((1, 1), (1, 1))),
        *(((103, 300), (300, 37)), ((7, 3), (3, 1100)), ((2, 1, 7, 5), (3, 5, 33)), ((4, 13, 5), (1, 1, 5, 64))),
        *(((9001, 3), (3, 11)), ((3, 1500, 2), (3, 2, 9)), ((2500, 1, 4), (2500, 4, 5)), ((2, 1, 4), (3, 1, 4, 1))),
    ]:
        a, b = (
            (rng.integers(-3, 4, shape) * (1 + 2j if dtype == "complex64" else 1)).astype(dtype) for shape in shapes
        )
        assert_close(call("Product", [a, b])[0], a @ b, label=str(shapes))
    assert_close(call("Product", [a, b, a[..., 0]])[0], a @ b + a[..., :1])
    with refusal("inner sizes|mismatch"):
        call("Product", [a, a])


@pytest.mark.slow
def test_a_derived_rule_is_not_quoted_at_length(kernels):
    with refusal("that of its formula, but the inner sizes"):
        kernels("aicpu")["Swapped"](np.ones((3, 4), "f"), np.ones((3, 1), "f"))


def test_a_dynamic_port_is_joined(call):
    parts = [np.float16(np.arange(6 * size).reshape(2, size, 3)) for size in (2, 0, 700, 1)]
    for count in (1, 4):
        assert_close(call("Joined", [parts[:count]], axis=-2)[0], np.concatenate(parts[:count], -2))
    assert call("Joined", [[np.array(["a", "bc"]), np.array(["d"])]])[0].astype(str).tolist() == ["a", "bc", "d"]
    with refusal("sizes differ|must match"):
        call("Joined", [parts], axis=0)


@pytest.mark.slow
def test_a_chips_trap_counts_as_refusing_a_shape_that_has_no_answer(tmp_path):
    root = generate(
        tmp_path,
        define("Op", "y = take(x, ids, 1)", "x ids:int32", requires=["rank(x) >= 2", "rank(ids) == 1"]),
        "chip",
        ["ascend910b"],
    )
    run = run_cli("test", root, "-k", "2x0x3 or 5x7")
    assert run.code == 0 and "refuses 2x0x3" in run.out
