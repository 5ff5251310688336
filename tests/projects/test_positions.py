"""Changes that pair things anew by position are stopped, and so are files that git left in conflict."""

import pytest

from tests.projects.samples import BODY, KERNEL, append, edit, gen, operator, refused, tensor, update
from tests.support.projects import make_project, run_cli

ASCENDC = ("-c", "ai_core-ascend910b4", "-lan", "cpp")
FORWARD = operator("Blend", gradient={"op": "BlendGrad", "inputs": ["x", "y", "grad(z)"], "outputs": ["x", "y"]})


def backward(inputs=("x", "y", "dz"), outputs=("dx", "dy")):
    return {"op": "BlendGrad", "input_desc": [*map(tensor, inputs)], "output_desc": [*map(tensor, outputs)]}


def swap(path, one, other):
    path.write_text(path.read_text().replace(one, "\0").replace(other, one).replace("\0", other))


@pytest.mark.parametrize(
    ("one", "other", "old", "new"),
    [
        ("x", "y", "inputs: [x, y, grad(z)]", "inputs: [y, x, grad(z)]"),
        ("y", "dz", "inputs: [x, y, grad(z)]", "inputs: [x, grad(z), y]"),
        ("dx", "dy", "outputs: [x, y]", "outputs: [y, x]"),
    ],
)
def test_moving_the_ports_of_a_gradient_stops_until_its_list_follows(tmp_path, one, other, old, new):
    root = make_project(tmp_path, [FORWARD, backward()])
    swap(root / "ops/blend_grad.yaml", f"name: {one}\n", f"name: {other}\n")
    assert f"write `{new}`" in refused(root, "positions-changed", lambda: run_cli("update", root)).err
    edit(root / "ops/blend.yaml", old, new)
    assert "positions-changed" not in update(root).err


@pytest.mark.parametrize("others", [[], [FORWARD]])
def test_a_source_cannot_move_them_either(tmp_path, others):
    root, moved = make_project(tmp_path, [FORWARD, backward()]), [*others, backward(("y", "x", "dz"))]
    refused(root, "positions-changed", lambda: gen(root, moved, "-m", "1", "--all", "--keep-going"))
    assert "warning[positions-changed]" in append(root, moved, "--all", "--on-conflict", "keep").err


def test_renaming_the_ports_of_a_gradient_moves_nothing(tmp_path):
    root = make_project(tmp_path, [FORWARD, backward()])
    assert "positions-changed" not in append(root, backward(("a", "b", "dz"))).err


@pytest.mark.parametrize(
    ("line", "stops"),
    [
        ("auto* shape = context->GetInputShape(1);", True),
        ("auto* shape = context->GetInputShape(SECOND_INPUT);", True),
        ("auto* k = context->GetAttrs()->GetAttrPointer<int64_t>(0);", True),
        ("auto* shape = context->GetOutputShape(0);", False),
        ("// context->GetInputShape(1)", False),
    ],
)
def test_lines_of_the_user_that_count_positions(tmp_path, line, stops):
    attrs = [{"name": name, "type": "int"} for name in ("k", "n")]
    root = make_project(tmp_path, operator(attr=attrs), *ASCENDC)
    with (root / "op_host/add.cpp").open("a") as host:
        host.write(line + "\n")
    swap(root / "ops/add.yaml", "name: x\n", "name: y\n")
    swap(root / "ops/add.yaml", "name: k\n", "name: n\n")
    if stops:
        refused(root, "positions-changed", lambda: run_cli("update", root))
    update(root, *(["--on-conflict", "keep"] if stops else []))


def in_conflict(path):
    first, rest = path.read_text().split("\n", 1)
    path.write_text(f"<<<<<<< HEAD\n{first}\n=======\n// theirs\n>>>>>>> other\n{rest}")
    return path.read_text()


@pytest.mark.parametrize("path", ["op_proto/add.h", "CMakeLists.txt"])
@pytest.mark.parametrize("changed", [False, True])
def test_markers_of_git_stop_an_update_or_are_replaced(project, path, changed):
    marked = in_conflict(project / path)
    if changed:
        edit(project / "ops/add.yaml", "output_desc:", "attr: [{name: alpha, type: float}]\noutput_desc:")
    for choice in ("stop", "keep", "markers"):
        run = refused(project, "conflict", lambda choice=choice: run_cli("update", project, "--on-conflict", choice))
        assert f"{path}:1: error" in run.err
    update(project, "--on-conflict", "take")
    assert "<<<<<<<" not in (project / path).read_text() and (project / f"{path}.orig").read_text() == marked
    assert "up to date" in update(project).out and BODY in (project / KERNEL).read_text()


@pytest.mark.parametrize("users_port", [True, False])
def test_reordered_dtypes_do_not_pair_a_port_of_the_other_side_anew(tmp_path, users_port):
    root, turned = make_project(tmp_path, operator()), ("int32", "float")
    source = operator(types=turned) if users_port else operator(input_desc=[*map(tensor, ("x", "y", "bias"))])
    if users_port:
        edit(root / "ops/add.yaml", "output_desc:", "  - name: bias\n    type: [float32, int32]\noutput_desc:")
    else:
        swap(root / "ops/add.yaml", "float32", "int32")
    update(root)
    assert "`bias`" in refused(root, "definition-conflict", lambda: gen(root, source, "-m", "1")).err


def test_arguments_from_before_the_ports_moved_are_no_edit(project):
    header = project / "cpukernel/impl/add_args.h"
    old = header.read_text()
    swap(project / "ops/add.yaml", "name: x\n", "name: y\n")
    update(project)
    new = header.read_text()
    header.write_text(old + "// mine\n")
    assert "other ports" in refused(project, "conflict", lambda: run_cli("update", project)).err
    assert run_cli("check", project).code == 1
    update(project, "--on-conflict", "take")
    assert header.read_text() == new
