"""String tensors, in kernels and in CANN's memory."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import msopgen
from msopgen.host.backend import Conditions
from msopgen.host.build.compiler import Variant
from msopgen.host.calls import strings
from msopgen.host.errors import KernelUnwrittenError
from msopgen.running.kernels import Kernels
from tests.support.kernels import ADD, operator, port, replace, write_kernel
from tests.support.projects import make_project

pytestmark = pytest.mark.slow
BOTH = "float32 string"
RUN_STRINGS = (
    "template <typename Args> static msopgen::Status RunStrings(const Args& args) { return Run<std::string>(args); }"
)
DEFINITIONS = [
    operator(
        "Join", [port("x", BOTH), port("y", BOTH)], [port("z", BOTH, infer_shape="broadcast(x, y)")], parallel=True
    ),
    operator("Floats", [port("x", BOTH)], [port("y", BOTH)]),
    operator(
        "Words",
        [
            port("text", "string"),
            port("n", "int32 int64"),
            port("gap", "string int8", group="G", param_type="optional"),
        ],
        [port("text", "string"), port("words", "string", infer_shape="[at_most(4)]")],
    ),
]
WORDS = """
  const char gap = !args.gap ? ' ' : args.gap.dtype() == DT_STRING ? AsStrings(args.gap)[0][0] : '?';
  int64_t count = 1;
  for (char c : args.text[0]) c == gap ? (void)++count : args.words[count - 1].push_back(c);
  args.words.Resize({count});
  args.text[0] += std::to_string(args.n[0]);
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = make_project(tmp_path_factory.mktemp("strings"), DEFINITIONS)
    write_kernel(root, "join", ADD)
    replace(root / "cpukernel/impl/join_kernel.h", "};", f"  {RUN_STRINGS}\n}};")
    write_kernel(root, "floats", "args.y[0] = args.x[0] * 2;")
    write_kernel(root, "words", WORDS)
    return root


@pytest.fixture(scope="module", params=["runner", pytest.param("library", marks=pytest.mark.slow)])
def function(request, root):
    if request.param == "library":
        return msopgen.load(root).__getitem__
    kernels = Kernels(root, Conditions(Variant.for_tests(False, None), timeout=60))
    kernels.backend.prepare(["Floats", "Join", "Words"], None)
    return kernels.function


def test_the_layout_is_that_of_the_graph_engine():
    heads = struct.pack("4q", 32, 2, 35, 0)
    assert strings.packed(np.array([b"ab", b""], object)) == heads + b"ab\0\0"


@given(st.lists(st.binary(max_size=40), max_size=6))
def test_any_bytes_survive_packing(items):
    data = strings.packed(np.array(items, object))
    assert strings.unpacked(lambda size: data[:size], (len(items),)).tolist() == items


def test_every_kind_of_numpy_string(function):
    join, words = function("Join"), ["", "é\0a", "longer than a small string"]
    kinds = [str, object, *([np.dtypes.StringDType()] if hasattr(getattr(np, "dtypes", None), "StringDType") else [])]
    for kind in kinds:
        joined = join(np.array(words, kind)[:, None], np.array(["1", "算"], kind))
        assert (joined.dtype, joined.tolist()) == (object, [[word + "1", word + "算"] for word in words])
    assert join(np.array([b"\xff", b"a"]), b"!").tolist() == [b"\xff!", b"a!"]
    assert join(["a"], "b").tolist() == ["ab"]
    assert join(["a"], np.array([], str)).shape == (0,)
    assert join([1.0], 2).tolist() == [3]
    with pytest.raises(TypeError, match="`y` has dtype object"):
        join(["a"], np.array([1], object))


def test_in_place_resized_and_of_a_dtype_of_its_own(function):
    text, words = function("Words")(np.array(["a bc"]), np.int64([7]))
    assert (text.tolist(), words.tolist()) == (["a bc7"], ["a", "bc"])
    assert function("Words")(np.array(["a,,b"]), np.int32([0]), [","])[1].tolist() == ["a", "", "b"]


def test_a_kernel_without_strings_says_what_to_add(function):
    assert function("Floats")(np.float32([2])).tolist() == [4]
    with pytest.raises(KernelUnwrittenError) as caught:
        function("Floats")(["a"])
    assert RUN_STRINGS in str(caught.value) and "help: add RunStrings()" in str(caught.value)
