"""What CANN's graph compiler does to a kernel. Each case works as generated today, and fails as first released."""

import numpy as np
import pytest

import msopgen
from msopgen.expr.evaluate import Evaluation
from msopgen.host.backend import Conditions
from msopgen.host.build.compiler import Variant
from msopgen.host.errors import DeviceLimitError
from msopgen.locations import TEMPLATES
from msopgen.model.dtypes import DType
from msopgen.running.kernels import Kernels
from msopgen.testing.prototype import GraphTrial
from tests.aicpu.test_target import ini
from tests.release.releases import RELEASES, check_out
from tests.support.kernels import attr, operator, port, replace, write_kernel
from tests.support.projects import make_project, run_cli, write_definition

pytestmark = pytest.mark.slow
f32, i32 = np.float32, np.int32
OPTIONAL, DYNAMIC = {"param_type": "optional"}, {"param_type": "dynamic"}
AT_MOST = "[at_most(numel(x))]"
KERNELS = {
    "crop": (
        operator("Crop", [], [port("y", "int64", infer_shape="[2]")], [attr("pads", "list_list_int", [[0, 0]])]),
        "args.y[0] = args.pads[0][1]; args.y[1] = args.pads.size();",
    ),
    "gap": (
        operator("Gap", [port("x"), port("bias", **OPTIONAL), port("mask", "int32", **OPTIONAL)], [port("y")]),
        "args.y[0] = args.mask ? args.mask[0] : -1;",
    ),
    "fmt": (
        operator("Fmt", [port("xs", **DYNAMIC), port("img", format=["NHWC"])], [port("y", infer_shape="[1]")]),
        "args.y[0] = args.xs.size();",
    ),
    "keep": (
        operator("Keep", [port("x", "int32")], [port("y", "int32", infer_shape=AT_MOST)], parallel=True),
        "int64_t n = 0; for (int64_t i : args.block.Share(args.x.size())) args.y[n++] = args.x[i]; args.y.Resize({n});",
    ),
    "split": (
        operator("Split", [port("x")], [port("y")], parallel=True),
        "for (int64_t i : args.block.Share(args.x.size())) args.y[i] = args.x[i];",
    ),
}
DEFINITIONS = [definition for definition, _ in KERNELS.values()]
CALLS = {
    "Crop": (([[1, -1], [], [3]],), [-1, 3]),
    "Gap": ((f32([0]), None, i32([7])), [7]),
    "Fmt": (([f32([0]), f32([0])], f32([0])), [2]),
    "Keep": ((i32([1, 2, 3, 4]),), [1, 2, 3, 4]),
}


def as_device(root, repeat=True):
    kernels = Kernels(root, Conditions(Variant.for_tests(False, None), timeout=60, repeat=repeat))
    kernels.backend.prepare([definition["op"] for definition in DEFINITIONS], None)
    return kernels


def filled(root):
    for stem, (_, body) in KERNELS.items():
        write_kernel(root, stem, body)
    return root


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return filled(make_project(tmp_path_factory.mktemp("graph"), DEFINITIONS))


@pytest.fixture(scope="module")
def kernels(root):
    return as_device(root)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return check_out(RELEASES[0], tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def released(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    return filled(release.gen(write_definition(folder, DEFINITIONS), folder / "project", "-c", "aicpu", "--all"))


@pytest.mark.parametrize("name", CALLS)
def test_it_is_right_where_a_device_differs(kernels, name):
    arguments, expected = CALLS[name]
    assert kernels.function(name)(*arguments).tolist() == expected


def test_the_first_release_was_not_until_it_is_updated(released):
    for header in released.glob("cpukernel/impl/*_args.h"):  # or it would be refused before it could go wrong
        header.write_text(f'{header.read_text()}// RequireSignature(ctx, "")\n')
    old = as_device(released, repeat=False)  # the blocks of Keep race there, so two calls may differ
    for name, fault in [
        ("Crop", "CANN would drop attribute pads"),
        ("Gap", "CANN would check `mask` as `bias`"),
        ("Fmt", "CANN would convert `xs` to NHWC"),
    ]:
        with pytest.raises(msopgen.MsopgenError, match=fault):
            old.function(name)(*CALLS[name][0])
    assert old.function("Keep")(*CALLS["Keep"][0]).size == 2
    with pytest.raises(DeviceLimitError, match="divides by zero"):
        old.function("Split")(f32(1))

    assert run_cli("update", released, "--on-conflict", "take").code == 0
    updated = as_device(released)
    for name, (arguments, expected) in CALLS.items():
        assert updated.function(name)(*arguments).tolist() == expected


@pytest.mark.parametrize(
    ("definition", "fault"),
    [
        (
            operator("Foo", [port("x")], [port("y", infer_shape=AT_MOST), port("idx", infer_shape="x")]),
            "allocate [] for `idx`, but its rule needs [3]",
        ),
        (operator("Foo", [port("x", mutable=True)], [port("y")]), "does not set `_input_mutable`"),
    ],
)
def test_nor_were_its_prototypes(release, tmp_path, definition, fault):
    root = release.gen(write_definition(tmp_path, definition), tmp_path / "project", "-c", "aicpu")
    op, x = Kernels(root).definition("Foo"), f32([1, 2, 3])
    trial = GraphTrial(op, root / "op_proto/foo.cc")
    answers = trial.infer({"x": x}, {}, [DType.FLOAT32] * len(op.ports), {})
    assert fault in trial.disagreement(answers, [x] * len(op.outputs), Evaluation(op, {"x": [x.shape]}))


@pytest.mark.parametrize("shape", [(), (0,), (2, 0)])
def test_blocks_cannot_be_counted_without_elements(kernels, shape):
    with pytest.raises(DeviceLimitError, match="divides by zero"):
        kernels.function("Split")(np.zeros(shape, f32))
    assert kernels.function("Split")(f32([1])).tolist() == [1]


def test_a_bounded_output_needs_its_kind_of_inference(root):
    path = root / "cpukernel/op_info_cfg/aicpu_kernel/keep.ini"
    replace(path, "subTypeOfInferShape=3", "subTypeOfInferShape=1")
    keep = as_device(root).function("Keep")
    replace(path, "subTypeOfInferShape=1", "subTypeOfInferShape=3")
    with pytest.raises(msopgen.MsopgenError, match="would not take the shape of `y`"):
        keep(i32([1]))


@pytest.mark.parametrize(
    ("inputs", "named", "formatted"),
    [
        # One absent input moves a tensor down one name, and no further.
        ([port("a", **OPTIONAL), port("b"), port("c", "int32")], "a c", ""),
        ([port("a", **OPTIONAL), port("b", **OPTIONAL), port("c", "int32")], "c", ""),
        ([port("a", "int8"), port("b", "float32 int32", **OPTIONAL), port("c", "int32")], "a b c", ""),
        ([port("a", format=["NHWC"]), port("b", format=["NCHW"], **OPTIONAL)], "a b", "0 1"),
        ([port("a", format=["NHWC"], **OPTIONAL), port("b", format=["NHWC"])], "a b", ""),
        ([port("a", format=["NHWC"]), port("b", format=["NHWC"], **DYNAMIC)], "a b", "0"),
    ],
)
def test_the_ini_says_nothing_that_could_meet_another_tensor(tmp_path, inputs, named, formatted):
    keys = ini(make_project(tmp_path, operator("Foo", inputs, [port("y", infer_shape="[1]")])), "foo")
    assert [value for key, value in keys.items() if "input" in key and key.endswith(".name")] == named.split()
    assert [key for key in keys if key.endswith(".format")] == [f"input{k}.format" for k in formatted.split()]


@pytest.mark.parametrize(
    ("rule", "keys", "kind"),
    [
        ("x", {"requires": ["value(n) > 0"]}, "1"),
        ("[value(n)]", {}, "2"),
        ("[at_most(value(n))]", {}, "3"),
    ],
)
def test_a_rule_that_reads_values_has_its_kind_of_inference(tmp_path, rule, keys, kind):
    root = make_project(
        tmp_path, operator("Foo", [port("x"), port("n", "int32")], [port("y", infer_shape=rule)], **keys)
    )
    assert ini(root, "foo")["opInfo.subTypeOfInferShape"] == kind


def test_the_kernel_checks_what_a_graph_leaves_open(tmp_path):
    inputs = [port("xs", **DYNAMIC), port("n", "int32", format=["NHWC"])]
    requires = ["value(n) <= xs[0] * k"]
    root = make_project(tmp_path, operator("Late", inputs, [], [attr("k", "int", 1)], requires=requires))
    write_kernel(root, "late", "(void)args;")
    # This stands for the graph: it labels a tensor with a format, and changes a value after inference.
    graph = """
      ctx.Input(1)->GetTensorShape()->SetFormat(ctx.GetAttr("k")->GetInt() == 2 ? FORMAT_NCHW : FORMAT_NHWC);
      *static_cast<int32_t*>(ctx.Input(1)->GetData()) *= 2;"""
    replace(root / "cpukernel/impl/late_kernel.cc", "  return Invoke(", f"{graph}\n  return Invoke(")
    late = Kernels(root, Conditions(Variant.for_tests(False, None), timeout=60)).function("Late")
    assert late([f32([1, 2])], i32(0)) is None
    with pytest.raises(RuntimeError, match=r"status 1\n.*requires value\(n\) <= xs\[0\] \* k, but .*4"):
        late([f32([1, 2])], i32(2))
    with pytest.raises(RuntimeError, match="n must be in the format NHWC"):
        late([f32([1, 2])], i32(0), 2)


def test_the_manual_says_how_to_read_the_log_on_a_device():
    manual = (TEMPLATES.parent / "docs/kernels.md").read_text(encoding="utf-8")
    assert "workspaceSize" in manual and "dump" in manual
