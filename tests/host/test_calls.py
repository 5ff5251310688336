"""Generated kernels, called on NumPy arrays."""

import inspect
import logging
import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import msopgen
from msopgen.host.calls.arrays import cann_dtype, numpy_dtype
from msopgen.model.dtypes import DType
from tests.support.kernels import ADD, attr, operator, port, replace, write_kernel
from tests.support.projects import make_project

f32 = np.float32
OPTIONAL, DYNAMIC = {"param_type": "optional"}, {"param_type": "dynamic"}
TYPES = "bfloat16 float32 int32"
KERNELS = {
    "add": (
        operator("Add", [port("x", TYPES), port("y", TYPES)], [port("z", TYPES, infer_shape="broadcast(x, y)")]),
        ADD,
    ),
    "ports": (
        operator(
            "Ports",
            [port("a", **OPTIONAL), port("xs", **DYNAMIC, count="N"), port("b", **OPTIONAL), port("ys", **DYNAMIC)],
            [port("seen", "int64", infer_shape="[5]"), port("copies", **DYNAMIC, infer_shape="xs")],
            [attr("N", "int", minimum=1)],
        ),
        """
        args.seen[0] = args.a ? args.a.size() : -1;
        args.seen[1] = args.N;
        args.seen[2] = args.b ? args.b.size() : -1;
        args.seen[3] = args.ys.size();
        args.seen[4] = reinterpret_cast<int64_t>(args.xs[0].data());
        for (size_t k = 0; k < args.xs.size(); ++k) {
          std::copy(args.xs[k].begin(), args.xs[k].end(), args.copies[k].begin());
        }
        """,
    ),
    "attrs": (
        operator(
            "Attrs",
            [],
            [port("y", infer_shape="[]")],
            [
                attr("lambda", "int", allowed=[1, 2]),
                attr("f", "float", 0.5, minimum=0),
                attr("b", "bool", True),
                attr("s", "string", "é\n"),
                attr("t", "type", "int8"),
                attr("li", "list_int", [1, -2], minimum=1),
                attr("lf", "list_float", []),
                attr("ls", "list_string", ["a", "b"]),
                attr("lt", "list_type", ["bool"]),
                attr("ll", "list_list_int", [[1, -2], []]),
            ],
        ),
        'return Failed("<", args.lambda, args.f, args.b, args.s, args.t,'
        ' args.li, args.lf, args.ls, args.lt, args.ll, ">");',
    ),
    "gather": (
        operator(
            "Gather",
            [port("indices", "int32 int64 uint8", group="I"), port("x", "float32 float64 string", group="T")],
            [
                port("y", "float32 float64 string", group="T", infer_shape="indices + [x[1]]"),
                port("count", "int32 float16 complex64", group="out_type", infer_shape="[]"),
            ],
            [attr("out_type", "type", "int32")],
        ),
        """
        for (int64_t i = 0; i < args.indices.size(); ++i) {
          for (int64_t j = 0; j < args.x.dim(1); ++j) args.y(i, j) = args.x(args.indices[i], j);
        }
        args.count() = 1;
        args.count() += args.indices.size();
        """,
    ),
    "axpy": (
        operator("Axpy", [port("y"), port("x"), port("steps", "int32", mutable=True)], [port("y")]),
        "for (int64_t i = 0; i < args.y.size(); ++i) args.y[i] += args.x[i];\n ++args.steps[0];",
    ),
    "sized": (
        operator(
            "Sized",
            [port("x")],
            [port("y", infer_shape="[at_most(x[0]), 2]"), port("free", infer_shape="unknown()")],
            [attr("shape", "list_int")],
        ),
        """
        for (int64_t i = 0; i < args.y.size(); ++i) args.y[i] = i;
        CUST_KERNEL_LOG_INFO(args.context, "room for %d", static_cast<int>(args.y.size()));
        if (args.shape.size() == 3) throw std::bad_alloc();
        if (!args.shape.empty()) args.y.Resize(args.shape);
        """,
    ),
    "blocks": (
        operator("Blocks", [port("x")], [port("y", "int64")], parallel=True),
        "for (int64_t i : args.block.Share(args.x.size())) args.y[i] = args.block.id * 10 + args.block.count;",
    ),
    "unwritten": (operator("Unwritten", [port("x")], [port("y")]), None),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = make_project(tmp_path_factory.mktemp("calls 路径"), [definition for definition, _ in KERNELS.values()])
    for stem, (_, body) in KERNELS.items():
        if body:
            write_kernel(root, stem, body)
    return root


@pytest.fixture(scope="module")
def ops(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MSOPGEN_CXXFLAGS", "-O0 -Wall -Wextra -Werror -Wno-unused-parameter")
        yield msopgen.load(root)


def refused(error_type, text, function, *args, **kwargs):
    with pytest.raises(error_type) as caught:
        function(*args, **kwargs)
    assert isinstance(caught.value, msopgen.MsopgenError)
    assert text in str(caught.value)


@pytest.mark.parametrize("dtype", [f32, np.int32, ml_dtypes.bfloat16])
@pytest.mark.parametrize("shapes", [((2, 3), (3,)), ((3, 1, 2), (4, 1)), ((), ()), ((0, 3), (1, 3)), ((1,), (1, 1))])
def test_broadcasting(ops, dtype, shapes):
    x, y = (np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype) for shape in shapes)
    assert_array_equal(ops.add(x, y), np.asarray(x + y), strict=True)


def test_any_memory_layout(ops):
    x = np.arange(12, dtype=f32).reshape(3, 4)
    misaligned = np.frombuffer(b"\0" + x.tobytes(), f32, offset=1).reshape(3, 4)
    for view in (x.T, x[::-1, ::2], x.astype(">f4"), misaligned, np.broadcast_to(x[0], (5, 4))):
        assert_array_equal(ops.add(view, view), (view * 2).astype(f32), strict=True)


def test_python_numbers_take_the_dtype_beside_them(ops):
    assert_array_equal(ops.add(f32([1]), 2), f32([3]), strict=True)
    assert_array_equal(ops.add([1, 2], y=3), np.int32([4, 5]), strict=True)
    assert_array_equal(ops.add(0.5, 1.0), np.asarray(1.5, f32), strict=True)
    assert_array_equal(ops.add([], np.int32([1])), np.int32([]), strict=True)
    refused(TypeError, "`y` holds a number that does not fit int32", ops.add, np.int32([1]), [np.int64(2**32)])
    refused(TypeError, "y is float64", ops.add, np.int32([1]), 0.5)
    refused(TypeError, "`y` is not an array", ops.add, f32([1]), [[1], [1, 2]])


def test_wrong_calls_name_the_cause(ops):
    x = np.ones(3, f32)
    refused(TypeError, "x is float32, y is int32, but (x, y, z) must be one of (bfloat16,", ops.add, x, np.int32(x))
    refused(TypeError, "x is string", ops.add, np.array(["a"]), x)
    refused(TypeError, "`x` has dtype object", ops.add, np.array([None]), x)
    refused(ValueError, "cannot be broadcast together: x is [3], y is [2]", ops.add, x, x[:2])
    refused(TypeError, "missing a required argument: 'y'", ops.add, x)
    refused(TypeError, "input y is missing", ops.add, x, None)
    refused(TypeError, "unexpected keyword argument 'alpha'", ops.add, x, x, alpha=1)
    refused(ValueError, "it gives [3], not [4]", ops.add, x, x, out_shapes=[(4,)])
    refused(TypeError, "one item for each output", ops.add, x, x, out_shapes=(3,))
    refused(AttributeError, "did you mean `add`?", getattr, ops, "addd")
    refused(RuntimeError, "Unwritten: the kernel is not implemented", ops.unwritten, x)


def test_functions_describe_themselves(ops):
    assert dir(ops) == sorted(KERNELS)
    assert ops["Add"] is ops.add
    names = ["a", "xs", "b", "ys", "out_shapes", "out_dtypes", "out_values", "allow"]
    assert list(inspect.signature(ops.ports).parameters) == names


@pytest.mark.slow
@pytest.mark.parametrize("placeholders", [True, False])
def test_optional_and_dynamic_ports_however_the_device_sends_them(root, ops, placeholders):
    ini = root / "cpukernel/op_info_cfg/aicpu_kernel/ports.ini"
    original = ini.read_text()
    replace(ini, "Placeholder=True", f"Placeholder={placeholders}")
    ports = msopgen.load(root).ports
    ini.write_text(original)
    xs, empty = [np.arange(3, dtype=f32), np.ones((2, 2), f32)], np.ones(0, f32)
    for a, b, ys in [(None, None, []), (xs[0], None, xs), (None, xs[1], xs[:1]), (empty, f32(1), [empty])]:
        seen, copies = ports(a, xs, b, ys)
        sizes = [-1 if item is None else item.size for item in (a, b)]
        # The last is the address that the kernel read: contiguous data is not copied.
        assert seen.tolist() == [sizes[0], 2, sizes[1], len(ys), xs[0].ctypes.data]
        assert [copy.tolist() for copy in copies] == [x.tolist() for x in xs]
    refused(TypeError, "`xs` takes a list of arrays", ports, None, xs[0])
    refused(RuntimeError, "attribute N must be at least 1, not 0", ports, xs=[])


def test_attributes_and_their_defaults(ops):
    refused(RuntimeError, "<10.51é", ops.attrs, 1)
    refused(RuntimeError, "int8[1, -2][][a, b][bool][[1, -2], []]>", ops.attrs, lambda_=np.int64(1))
    given = {"f": 2, "b": False, "s": "", "t": np.float16, "li": np.arange(2), "lf": (1.5, 2), "ls": ["", "ü"]}
    given |= {"lt": ["bfloat16", f32], "ll": [[], [3]]}
    refused(RuntimeError, "<220float16[0, 1][1.5, 2][, ü][bfloat16, float32][[], [3]]>", ops.attrs, 2, **given)


@pytest.mark.parametrize(
    ("given", "error", "text"),
    [
        ({"lambda_": 3}, RuntimeError, "attribute lambda must be one of [1, 2], not 3"),
        ({"f": float("nan")}, RuntimeError, "attribute f must be at least 0"),
        ({"li": []}, RuntimeError, "attribute li must have at least 1 items, not 0"),
        ({"lambda_": None}, TypeError, "attribute lambda is missing"),
        ({"lambda_": 1.0}, TypeError, "must be of kind int"),
        ({"lambda_": 2**63}, TypeError, "must be of kind int"),
        ({"f": 1e39}, TypeError, "must be of kind float"),
        ({"b": "no"}, TypeError, "must be of kind bool"),
        ({"ls": "ab"}, TypeError, "must be of kind list_string"),
        ({"t": "flaot"}, TypeError, "must be of kind type"),
    ],
)
def test_bad_attributes(ops, given, error, text):
    refused(error, text, ops.attrs, **{"lambda_": 1} | given)


@pytest.mark.slow
@pytest.mark.parametrize("index", [np.int32, np.int64, np.uint8])
@pytest.mark.parametrize("out_type", [None, np.float16, np.complex64])
def test_independent_dtypes(ops, index, out_type):
    x = np.arange(6.0).reshape(3, 2)
    y, count = ops.gather(index([2, 0]), x, out_type=out_type)
    assert_array_equal(y, x[[2, 0]], strict=True)
    assert_array_equal(count, np.asarray(3, out_type or np.int32), strict=True)


@pytest.mark.parametrize(
    ("marked", "among", "expected"),
    [(False, "qint8", "qint8"), (False, "qint8 int8", "int8"), (True, "int8 qint8", "qint8"), (True, "int8", "int8")],
)
def test_quantized_dtypes_are_told_from_plain_ones(marked, among, expected):
    dtype = numpy_dtype(DType.QINT8 if marked else DType.INT8)
    assert cann_dtype(np.arange(2).astype(dtype).dtype, list(map(DType, among.split()))) is DType(expected)


def test_indexing_with_the_wrong_rank_is_an_error(ops):
    refused(RuntimeError, "index [0, 0] does not fit y, of shape [1, 1, 2]", ops.gather, [[0]], np.ones((3, 2)))
    refused(TypeError, "out_type is int8", ops.gather, [0], np.ones((3, 2)), out_type="int8")


def test_in_place(ops):
    y, steps = np.zeros(4, f32), np.zeros(1, np.int32)
    strided = y[::2]
    assert ops.axpy(y, f32([1, 2, 3, 4]), steps) is y
    assert ops.axpy(strided, f32([10, 10]), steps) is strided
    assert (y.tolist(), steps.tolist()) == ([11, 2, 13, 4], [2])
    y.flags.writeable = False
    refused(TypeError, "`y` is changed in place", ops.axpy, y, y, steps)


@pytest.mark.parametrize("step", [1, 2])
def test_an_input_keeps_its_values_while_an_overlapping_one_changes(ops, step):
    a, steps = np.ones(5 * step, f32)[::step], np.zeros(1, np.int32)
    ops.axpy(a[1:], a[:-1], steps)
    assert a.tolist() == [1, 2, 2, 2, 2]
    refused(TypeError, "`steps` is changed in place, but shares memory with `y`", ops.axpy, a, a, a[:1].view(np.int32))
    window = np.lib.stride_tricks.as_strided(a, (2, 2), (4, 4))
    refused(TypeError, "shares memory with itself", ops.axpy, window, np.ones(4, f32), steps)


def test_an_input_too_large_to_copy_is_refused(ops):
    refused(ValueError, "`x` cannot be copied", ops.add, np.broadcast_to(f32(1), (2**30, 2**30)), f32(1))


def test_a_repeated_call_is_told_from_one_that_only_looks_alike(ops):
    x, y = np.arange(4, dtype=f32).reshape(2, 2), np.ones((2, 2), f32)
    for _ in range(2):
        for left, right in [(x, x), (x, y), (y * 3, x), (x.T, y), (x.astype(">f4"), y), (x, y[0]), (x[:0], y[0])]:
            assert_array_equal(ops.add(left, right), left + right)
            assert_array_equal(ops.add(y=right, x=left), left + right)
        assert ops.add(x, y) is not ops.add(x, y)
        indices, table = np.int32([1]), np.arange(4.0).reshape(2, 2)
        for out_type in ("int32", "float16"):
            picked, count = ops.gather(x=table, indices=indices, out_type=out_type)
            assert (picked.tolist(), count.dtype) == ([[2, 3]], out_type)


def test_data_dependent_sizes(ops, caplog):
    x, shapes = np.ones(3, f32), {"out_shapes": [None, (4,)]}
    with caplog.at_level(logging.INFO, "msopgen.kernel"):
        y, free = ops.sized(x, [2, 2], **shapes)
    assert (y.tolist(), free.shape) == ([[0, 1], [2, 3]], (4,))
    assert "room for 6" in caplog.text
    assert ops.sized(x, [0, 2], **shapes)[0].shape == (0, 2)
    refused(RuntimeError, "call args.y.Resize", ops.sized, x, [], **shapes)
    refused(RuntimeError, "it has rank 2 and room for 6", ops.sized, x, [4, 2], **shapes)
    refused(RuntimeError, "it has rank 2 and room for 6", ops.sized, x, [2], **shapes)
    refused(RuntimeError, "exception: std::bad_alloc", ops.sized, x, [1, 1, 1], **shapes)
    refused(ValueError, "pass its shape in `out_shapes`", ops.sized, x, [2, 2])


def test_blocks_share_the_work(ops, monkeypatch):
    monkeypatch.setenv("MSOPGEN_THREADS", "3")
    assert ops.blocks(np.ones(7, f32)).tolist() == [3, 3, 3, 13, 13, 23, 23]
    assert ops.blocks(np.ones(2, f32)).tolist() == [2, 12]
    assert ops.blocks(np.ones(1, f32)).tolist() == [1]
    assert ops.blocks(np.ones(0, f32)).tolist() == []


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_blocks_from_many_threads_and_after_a_fork(ops, monkeypatch):
    monkeypatch.setenv("MSOPGEN_THREADS", "3")

    def is_right(size):
        return ops.blocks(np.ones(3 * size, f32)).tolist() == [3] * size + [13] * size + [23] * size

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(is_right, range(1, 400)))
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(not is_right(5)), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_calls_from_many_threads(ops):
    with ThreadPoolExecutor(8) as pool:
        sums = list(pool.map(lambda n: int(ops.add(np.full(1000, n, np.int32), 1).sum()), range(200)))
    assert sums == [1000 * (n + 1) for n in range(200)]
