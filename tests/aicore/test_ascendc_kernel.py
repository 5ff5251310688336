"""The kernel skeleton on a CPU stand-in, fed by the generated tiling function."""

import re

import numpy as np
import pytest

from tests.aicore.machine import STUB, Kernel, kernel_flags, tensor
from tests.support.cpp import compile_cpp

ADD = """
    for (uint32_t i = 0; i < tile.count; ++i) {
      const auto sum = (in.x.GetValue(i) + in.y.GetValue(i) + (tiling_.has_bias ? in.bias.GetValue(i) : 0));
      out.z.SetValue(i, sum * tiling_.scale);
      out.positive.SetValue(i, sum > 0);
    }
"""
SMALL_BUFFER = 8 * 1024


@pytest.fixture(
    scope="module", params=[("float32", "float", 220), ("int8", "int8_t", 200), ("int64", "int64_t", 220)], ids=str
)
def add(request, project, host, tmp_path_factory):
    dtype, kind, core = request.param
    types = dict.fromkeys(("X", "BIAS", "Y", "Z"), kind)
    kernel = Kernel(
        project / "op_kernel/add_custom.cpp", ADD, tmp_path_factory.mktemp("add"), core, POSITIVE="bool", **types
    )

    def check(*shapes, **chip):
        random = np.random.default_rng(0)
        x, bias, y = (None if dims is None else np.array(random.integers(-9, 9, dims), dtype) for dims in shapes)
        ports = [None if dims is None else tensor(*dims, dtype=dtype) for dims in shapes]
        result = host.run("AddCustom", ports, 2, scale=3, **chip)
        z, positive = (np.zeros(*output) for output in result.outputs)
        chip.pop("cores", None)
        *read, z_writes, positive_writes = kernel.launch(result, x, bias, y, z, positive, **chip)
        total = x + y + (0 if bias is None else bias)
        np.testing.assert_array_equal(z, total * 3)
        np.testing.assert_array_equal(positive, total > 0)
        assert (z_writes == 1).all()
        assert (positive_writes == 1).all()
        assert not any(writes.any() for writes in read if writes is not None)

    return check


@pytest.mark.parametrize("size", [0, 1, 31, 32, 256, 257, 7919, 104729])
def test_each_element_is_written_exactly_once(add, size):
    add((size,), None, (size,))
    add((size,), (size,), (size,), cores=3, buffer_bytes=SMALL_BUFFER)


@pytest.mark.parametrize(
    "shapes",
    [
        ((), None, ()),
        ((7, 1, 13), (), (11, 1)),
        ((13,), (5, 1, 1), (1, 11, 13)),
        ((0, 3), (1,), (3,)),
        ((1, 1), None, (9,)),
    ],
    ids=str,
)
def test_inputs_are_broadcast(add, shapes):
    add(*shapes, cores=2, buffer_bytes=SMALL_BUFFER)


def test_an_operator_without_outputs_writes_its_input(project, host, tmp_path):
    body = "for (uint32_t i = 0; i < tile.count; ++i) out.x.SetValue(i, in.x.GetValue(i) + tile.offset + i);\n"
    kernel = Kernel(project / "op_kernel/increment.cpp", body, tmp_path, X="float")
    x = np.ones(7919, np.float32)
    kernel.launch(host.run("Increment", [tensor(7919)], 0), x)
    np.testing.assert_array_equal(x, np.arange(7919) + 1)


def test_an_unwritten_kernel_builds_and_fails_loudly(project, host, tmp_path):
    source, x = project / "op_kernel/increment.cpp", np.ones(7, np.float32)
    stub = STUB.search(source.read_text())[0]
    for core in (220, 300):
        (tmp_path / str(core)).mkdir()
    with pytest.raises(AssertionError, match="trap"):
        Kernel(source, stub, tmp_path / "220", 220, X="float").launch(host.run("Increment", [tensor(7)], 0), x)
    Kernel(source, stub, tmp_path / "300", 300, X="float").launch(host.run("Increment", [tensor(7)], 0), x)
    assert np.isnan(x).all()


def test_a_graph_and_aclnn_read_the_same_shapes(project, host, tmp_path):
    body = "if (tile.offset == 0) msopgen::ReportShape(shape_out_gm_, 0, 4, 1);\n"
    kernel = Kernel(project / "op_kernel/keep.cpp", body, tmp_path, X="float", MASK="float", KEPT="float")
    result, words = host.run("Keep", [tensor(2, 3)], 2), np.zeros((2, 9), np.uint64)
    kernel.launch(result, *(np.zeros(6, np.float32) for _ in range(3)), words)
    # aclnn has a slot for each marked output. A graph has one for each output, of 32-bit words unless bit 31 is set.
    assert [port[-1] for port in result.output_defs] == [1, 1]
    assert int(words[0, 0]) >> 31 == 1
    assert [row[1 : 1 + (row[0] & 0x7F)] for row in words.tolist()] == [[2, 3], [4, 1]]


def test_every_skeleton_compiles(project, tmp_path):
    sources = sorted(project.glob("op_kernel/*.cpp"))
    joined = "".join(source.read_text() for source in sources)
    (tmp_path / "joined.cpp").write_text(joined)
    # As in the real build, an absent input has no macro.
    types = {name: "float" for name in re.findall(r"\bDTYPE_(\w+)", joined) if name != "BIAS"}
    assert "DATA_REF" in types
    compile_cpp(tmp_path / "joined.cpp", "-fsyntax-only", *kernel_flags(sources[0], **types))


@pytest.mark.parametrize(
    ("stem", "entry", "parameters"),
    [("add_custom", "add_custom", "x bias y z positive"), ("where", "where", "x found shape_out")],
)
def test_the_entry_has_the_parameters_that_cann_passes(project, stem, entry, parameters):
    signature = re.search(rf"void {entry}\((.*?)\)", (project / f"op_kernel/{stem}.cpp").read_text(), re.DOTALL)[1]
    assert re.findall(r"GM_ADDR (\w+)", signature) == [*parameters.split(), "workspace", "tiling"]
