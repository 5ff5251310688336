"""A project that a release generated opens whole, and keeps its edits."""

import numpy as np
import pytest

import msopgen
from tests.release.releases import KINDS, fill
from tests.support.kernels import attr, msopgen_test, operator, port, replace
from tests.support.projects import make_project, run_cli, snapshot, write_definition

COMMENTS = {".cc": "//", ".cpp": "//", ".h": "//", ".py": "#", ".yaml": "#", ".txt": "#", ".sh": "#"}
EDIT = "A line of the user's."
VENDOR_MADE = {
    "classic": ("CLASSIC", ("-c", "aicpu", "-f", "tf,onnx")),
    "ascendc": ("ASCENDC", ("-c", "ai_core-ascend910b1")),
}


def edit_own_files(root, stem):
    """The settings, and the files named after the operator. A binding's end in lines that follow the signature."""
    paths = [root / "msopgen.yaml", *root.rglob(f"*{stem}*")]
    edited = [path for path in paths if path.suffix in COMMENTS and not {".msopgen", "bindings"} & set(path.parts)]
    for path in edited:
        path.write_text(f"{path.read_text()}\n{COMMENTS[path.suffix]} {EDIT}\n")
    assert len(edited) >= 4
    return edited


def assert_updates_cleanly(root, edited):
    result = msopgen.update(root)
    assert result.ok, result.diagnostics
    assert [path for path in edited if EDIT not in path.read_text()] == []
    assert [change.path for change in msopgen.update(root).changes if change.writes] == []


def errors(root):
    return [str(found) for found in msopgen.check(root) if found.severity is msopgen.Severity.ERROR]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_project_updates_and_takes_more(release, tmp_path, kind):
    root = release.gen(release.root / "examples/operators.yaml", tmp_path / "project", "--all", *KINDS[kind])
    edited = edit_own_files(root, "group_norm")
    assert_updates_cleanly(root, edited)
    assert errors(root) == []

    replace(root / "ops/group_norm.yaml", "attr:\n", "attr:\n  - {name: extra, type: int, param_type: required}\n")
    assert_updates_cleanly(root, edited)
    another = write_definition(tmp_path, operator("Another", [port("x")], [port("y")]))
    assert msopgen.generate(another, root, append=True).ok
    assert msopgen.remove("MinMax", root).ok
    assert errors(root) == []


@pytest.mark.parametrize("kind", KINDS)
def test_an_append_before_any_update_leaves_a_sound_project(release, tmp_path, kind):
    root = release.gen(release.root / "examples/add.json", tmp_path / "project", *KINDS[kind])
    another = write_definition(tmp_path, operator("Another", [port("x")], [port("y")]))
    assert msopgen.generate(another, root, append=True).ok
    assert [text for text in errors(root) if "out-of-date" not in text] == []


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["aicpu", "ascendc"])
def test_an_append_before_any_update_still_compiles(release, tmp_path, kind):
    """The shared headers are then today's, and the first operator's files the release's."""
    flags = KINDS[kind][:4] if kind == "aicpu" else KINDS[kind]
    root = release.gen(release.root / "examples/operators.yaml", tmp_path / "project", "-op", "MinMax", *flags)
    if kind == "ascendc":
        fill(root / "op_kernel/min_max.cpp", "")
    another = write_definition(tmp_path, operator("Another", [port("x")], [port("y")]))
    assert msopgen.generate(another, root, append=True).ok
    found = msopgen.check(root, compile=True)
    assert [str(item) for item in found if "compile" in item.code.slug and item.severity.value == "error"] == []


def test_an_ascend_c_kernel_that_was_filled_in(release, tmp_path):
    root = release.gen(release.root / "examples/add.json", tmp_path / "project", *KINDS["ascendc"])
    kernel = root / "op_kernel/add.cpp"
    body = f"    AscendC::Add(out.z, in.x, in.y, tile.count);  // {EDIT}\n"
    fill(kernel, body)
    assert_updates_cleanly(root, [kernel])
    assert "NOT_IMPLEMENTED" not in kernel.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("updated", [False, True], ids=["as it is", "updated"])
def test_its_ascend_c_kernel_runs_on_the_emulator(release, tmp_path, updated):
    root = release.gen(release.root / "examples/add.json", tmp_path / "project", *KINDS["ascendc"])
    kernel = root / "op_kernel/add.cpp"
    body = "    AscendC::Add(out.z, in.x, in.y, tile.count);\n"
    fill(kernel, body)
    if updated:
        assert msopgen.update(root).ok
    x = np.arange(1001, dtype=np.float32)
    assert msopgen.load(root).add(x, x).tolist() == (2 * x).tolist()


@pytest.mark.parametrize("layout", VENDOR_MADE)
def test_a_vendor_made_project_that_the_release_appended_to(release, tmp_path, layout):
    name, flags = VENDOR_MADE[layout]
    root = release.vendor_made(tmp_path / "project", name)
    theirs = {path: data for path, data in snapshot(root).items() if "old" in path}
    release.gen(release.root / "examples/operators.yaml", root, "-m", "1", "-op", "MinMax", *flags)
    assert_updates_cleanly(root, edit_own_files(root, "min_max"))
    assert theirs.items() <= snapshot(root).items()


@pytest.mark.slow
def test_its_kernels_are_tested_and_loaded(released_examples):
    root = released_examples(["Add"], *KINDS["aicpu"])
    run = msopgen_test(root)
    assert run.returncode == 0, run.stdout
    assert msopgen.load(root).add(np.float32([[1], [2]]), np.float32([10, 20])).tolist() == [[11, 21], [12, 22]]


@pytest.mark.slow
def test_all_its_examples_pass_after_an_update(released_examples):
    names = ["GroupNorm", "MinMax", "SplitBySign", "MaxPoolGrad", "MaxPool", "Knn"]
    root = released_examples(names, "-c", "aicpu")
    assert msopgen.update(root).ok
    run = msopgen_test(root)
    assert run.returncode == 0, run.stdout


def test_a_kernel_that_does_not_check_its_signature_asks_for_an_update(first_release, tmp_path):
    root = first_release.gen(first_release.root / "examples/add.json", tmp_path / "project", "-c", "aicpu")
    header = root / "cpukernel/impl/add_args.h"
    stored = header.read_bytes()
    with pytest.raises(msopgen.MsopgenError, match=r"add_args.h: error\[stale-project\](?s:.*)run `msopgen update`"):
        msopgen.load(root).add(np.float32([1]), np.float32([2]))
    assert msopgen.update(root).ok
    header.write_bytes(stored)  # as `git checkout` would
    assert "--on-conflict take" in run_cli("update", root).err


FORMULAS = [
    operator("Swish", [port("x")], [port("y")], compute="y = x * sigmoid(x)"),
    operator("Centre", [port("x")], [port("y")], compute="y = x - mean(x, [-1], true)"),
]
FORMULA_KINDS = {"aicpu": ("-c", "aicpu"), "ascendc": KINDS["ascendc"][:4]}


@pytest.mark.parametrize("kind", FORMULA_KINDS)
def test_formulas_update_to_what_is_generated_today(later_release, tmp_path, kind):
    root = later_release.gen(write_definition(tmp_path, FORMULAS), tmp_path / "project", "--all", *FORMULA_KINDS[kind])
    assert_updates_cleanly(root, edit_own_files(root, "swish"))
    assert errors(root) == []
    fresh = make_project(tmp_path / "fresh", FORMULAS, *FORMULA_KINDS[kind])
    assert snapshot(root).keys() >= snapshot(fresh).keys()
    assert {path: data for path, data in snapshot(fresh).items() if "centre" in path}.items() <= snapshot(root).items()


@pytest.mark.slow
@pytest.mark.parametrize("kind", FORMULA_KINDS)
@pytest.mark.parametrize("appended", [False, True], ids=["as it is", "after an append"])
def test_its_formulas_run_without_an_update(later_release, tmp_path, kind, appended):
    """An append writes today's shared headers beside the release's own files."""
    root = later_release.gen(write_definition(tmp_path, FORMULAS), tmp_path / "project", "--all", *FORMULA_KINDS[kind])
    if appended:
        another = write_definition(tmp_path, operator("Twice", [port("x")], [port("y")], compute="y = 2 * x"))
        assert msopgen.generate(another, root, append=True).ok
    x = np.float32([[1, 2, 6], [0, 0, 3]])
    assert msopgen.load(root).centre(x) == pytest.approx(x - x.mean(-1, keepdims=True))


GAPS = [port("x"), port("bias", param_type="optional"), port("mask", "int32", param_type="optional")]
LAYOUTS = [port("xs", param_type="dynamic"), port("image", format="NHWC")]
FOLDED = port("y", infer_shape="reduce(x, axes, keep)")
PADS = [attr("pads", "list_list_int", [[0, -1]])]
# What CANN cannot run as it is stated, and the first release generated without a word.
DOUBTFUL = {
    "aicpu": [
        operator("Gaps", GAPS, [port("y")]),
        operator("Layouts", LAYOUTS, [port("y")]),
        operator("Crop", [port("x")], [port("y")], PADS),
        operator("Keep", [port("x")], [port("y", infer_shape="[at_most(numel(x))]")], parallel=True),
        operator("Poke", [port("x", mutable=True)], [port("n", infer_shape="[]")]),
        operator("Fold", [port("x"), port("axes", "int32")], [FOLDED], [attr("keep", "bool", False)]),
    ],
    "ascendc": [
        operator("Crop", [port("x")], [port("y")], PADS),
        operator("Maybe", [port("x"), port("y", param_type="optional")], [port("y")]),
        operator("Named", [port("executor"), port("out")], [port("y")]),
        operator("Empty", [port("x")], [port("y")], [attr("axes", "list_int", [])]),
    ],
}


@pytest.mark.parametrize("kind", DOUBTFUL)
def test_a_definition_that_is_now_refused_is_no_error_there(first_release, tmp_path, kind):
    flags = ("-c", "aicpu") if kind == "aicpu" else ("-c", "ai_core-ascend910b1", "-lan", "cpp", "-f", "aclnn")
    root = first_release.gen(write_definition(tmp_path, DOUBTFUL[kind]), tmp_path / "project", "--all", *flags)
    for _ in range(2):
        run = run_cli("update", root)
        assert run.code == 0, run.err
    assert errors(root) == []
    kernels = root.glob("cpukernel/impl/*_kernel.cc" if kind == "aicpu" else "op_kernel/*.cpp")
    assert len(list(kernels)) == len(DOUBTFUL[kind])
