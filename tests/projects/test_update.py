import os
import shutil

import pytest

from msopgen.host.aicpu.sources import KernelFolder
from msopgen.locations import TEMPLATES
from msopgen.model.dtypes import DType
from msopgen.project import open_project
from msopgen.project.codes import ProjectCode
from msopgen.project.updating import pending
from msopgen.running.discovery import find_tests
from msopgen.running.kernels import Kernels
from msopgen.targets import aicpu
from msopgen.workspace.changes import Action
from tests.projects.samples import ALPHA, BODY, KERNEL, append, edit, gen, operator, refused, tensor, update
from tests.support.projects import make_project, run_cli, snapshot

ATTR = "attr:\n  - {name: alpha, type: float, param_type: optional, default_value: 1.5}\noutput_desc:"
PROTO = "op_proto/add.h"


def add_attribute(project):
    edit(project / "ops/add.yaml", "output_desc:", ATTR)


@pytest.fixture
def conflicted(project):
    add_attribute(project)
    edit(project / PROTO, "    .OP_END", "    .ATTR(mine, Int, 0)\n    .OP_END")
    return project


def test_only_changed_files_are_touched(project):
    add_attribute(project)
    before = snapshot(project)
    for path in project.rglob("*"):
        os.utime(path, (0, 0))
    assert not open_project(project).is_current("Add")
    run = update(project)
    changed = {path for path, data in snapshot(project).items() if data != before[path]}
    assert {path for path in before if before[path] is not None and (project / path).stat().st_mtime} == changed
    assert {line.split()[1] for line in run.out.splitlines()[1:-1]} == {p for p in changed if p[0] != "."}
    assert PROTO in changed and KERNEL not in changed and open_project(project).is_current("Add")


def test_a_dry_run_and_the_pending_plan_write_nothing(project):
    add_attribute(project)
    before = snapshot(project)
    assert "+    .ATTR(alpha, Float, 1.5" in update(project, "--dry-run").out
    assert PROTO in [change.path for change in pending(open_project(project))[0].changes if change.writes]
    assert snapshot(project) == before


def test_a_conflict_shows_the_hunk_and_writes_nothing(conflicted):
    run = refused(conflicted, "conflict", lambda: run_cli("update", conflicted))
    assert all(part in run.err for part in ("add.h:", ".ATTR(mine", ".ATTR(alpha", "--on-conflict"))
    assert [c.path for c in pending(open_project(conflicted))[0].changes if c.action is Action.CONFLICT] == [PROTO]


@pytest.mark.parametrize(
    ("choice", "status", "words"),
    [("keep", 0, {"mine"}), ("take", 0, {"alpha"}), ("markers", 1, {"mine", "alpha", "<<<<<<<"})],
)
def test_a_choice_settles_a_conflict_for_good(conflicted, choice, status, words):
    mine = (conflicted / PROTO).read_bytes()
    assert run_cli("update", conflicted, "--on-conflict", choice).code == status
    assert {word for word in ("mine", "alpha", "<<<<<<<") if word in (conflicted / PROTO).read_text()} == words
    assert snapshot(conflicted).get(f"{PROTO}.orig") == (mine if choice == "take" else None)
    assert "up to date" in update(conflicted).out


def test_newer_templates_merge_into_a_written_kernel(project, tmp_path):
    (tmp_path / "new/aicpu").mkdir(parents=True)
    (tmp_path / "new/aicpu/kernel.cc.j2").write_text("// newer\n" + (TEMPLATES / "aicpu/kernel.cc.j2").read_text())
    edit(project / "msopgen.yaml", "vendor:", "templates: ../new\nvendor:")
    assert f"merged   {KERNEL}" in update(project).out
    assert (project / KERNEL).read_text().startswith("// newer\n") and BODY in (project / KERNEL).read_text()


def test_a_deleted_file_stays_deleted_until_restored(project):
    (project / PROTO).unlink()
    add_attribute(project)
    assert f"absent   {PROTO}  (you deleted it" in update(project).out
    assert not (project / PROTO).exists()
    update(project, "--restore")
    assert "alpha" in (project / PROTO).read_text()


def test_a_handwritten_definition_may_have_any_name(project):
    shutil.copy(project / "ops/add.yaml", project / "ops/mine.yml")
    refused(project, "defined-twice", lambda: run_cli("update", project))
    edit(project / "ops/mine.yml", "op: Add", "op: Mul")
    update(project)
    append(project, operator("Mul", attr=[ALPHA]))
    assert "alpha" in (project / "op_proto/mul.h").read_text() and "alpha" in (project / "ops/mine.yml").read_text()
    assert run_cli("remove", "Mul", "-out", project).code == 0
    assert open_project(project).op_types() == ["Add"]


def test_a_broken_definition_is_not_taken_for_a_deleted_one(project):
    (project / "ops/add.yaml").write_text("op: [")
    refused(project, "bad-syntax", lambda: run_cli("update", project))


def test_a_deleted_definition_removes_the_operator(project):
    append(project, operator("Mul"))
    (project / "ops/mul.yaml").unlink()
    assert "defines `Mul` any more" in update(project).err
    assert not [path for path in snapshot(project) if "mul" in path.lower()]


@pytest.mark.parametrize(
    ("file", "old", "new", "kernel", "line"),
    [
        ("msopgen.yaml", "naming: manual", "naming: toolkit", "add_kernels.cc", '#include "add_kernels.h"'),
        ("ops/add.yaml", "op: Add", "op: Plus", "plus_kernel.cc", "Status PlusCpuKernel::Run"),
    ],
)
def test_edits_follow_a_renamed_file(project, file, old, new, kernel, line):
    edit(project / file, old, new)
    update(project)
    assert [path.name for path in project.glob("cpukernel/impl/*.cc")] == [kernel]
    assert all(part in (project / "cpukernel/impl" / kernel).read_text() for part in (BODY, line))
    assert "up to date" in update(project).out


def test_an_old_name_in_the_users_own_lines_needs_the_user(project):
    edit(project / KERNEL, BODY, f"  AddCpuKernel helper;\n{BODY}")
    edit(project / "ops/add.yaml", "op: Add", "op: Plus")
    assert "left-behind" not in refused(project, "conflict", lambda: run_cli("update", project)).err
    assert run_cli("update", project, "--on-conflict", "markers").code == 1
    assert BODY in (project / "cpukernel/impl/plus_kernel.cc").read_text() and not (project / KERNEL).exists()
    run = refused(project, "shared-file-name", lambda: gen(project, operator(), "-m", "1"))
    assert "rename the file to ops/plus.yaml" in run.err


def test_an_edit_survives_its_framework_being_switched_off_and_on(project):
    plugin = next(project.glob("framework/tf_plugin/*.cc"))
    edit(plugin, "#include", "// mine\n#include")
    edit(project / "msopgen.yaml", "[tf]", "[onnx]")
    assert "warning[left-behind]" in update(project).err
    edit(project / "msopgen.yaml", "[onnx]", "[tf]")
    update(project)
    assert "// mine" in plugin.read_text() and not (project / "framework/onnx_plugin").exists()


@pytest.mark.parametrize("command", [["update"], ["remove", "Add", "-out"], ["gen", "-m", "1", "-i", "ADD", "-out"]])
def test_a_newer_format_is_refused(project, command):
    edit(project / "msopgen.yaml", "format: 1", "format: 2\nnovelty: true")
    command = [project.parent / "definition.json" if word == "ADD" else word for word in command]
    assert "upgrade" in refused(project, "newer-project", lambda: run_cli(*command, project)).err


def test_a_subfolder_points_at_its_project(project):
    assert f"`{project}`?" in refused(project, "not-a-project", lambda: run_cli("update", project / "ops")).err


def test_lost_settings_are_not_mistaken_for_a_vendors_project(project):
    (project / "msopgen.yaml").unlink()
    refused(project, "not-a-project", lambda: gen(project, operator("Mul"), "-m", "1"))


def test_remove_undoes_an_append(project):
    before = snapshot(project)
    append(project, operator("Mul"), "-f", "onnx,caffe", "-c", "aicpu,ai_core-ascend310")
    with_both = snapshot(project)
    assert "-REG_OP(Mul)" in run_cli("remove", "Mul", "-out", project, "--dry-run").out
    assert snapshot(project) == with_both
    assert run_cli("remove", "mul", "-out", project).out.endswith("Removed Mul.\n")
    assert snapshot(project) == before


def test_remove_keeps_edits_and_says_so(project):
    append(project, operator("Mul"))
    edit(project / "ops/add.yaml", "op: Add", "op: Add  # mine")
    run = run_cli("remove", "Add", "-out", project)
    assert f"kept     {KERNEL}" in run.out and "ops/add.yaml.orig" in run.out
    assert "# mine" in (project / "ops/add.yaml.orig").read_text() and not (project / PROTO).exists()
    assert "up to date" in update(project).out
    append(project, operator(attr=[ALPHA]))
    assert BODY in (project / KERNEL).read_text()


def test_the_tests_pass_over_what_remove_has_kept(project):
    append(project, operator("Mul"))
    for path in ("tests/test_mul.py", "cpukernel/impl/mul_kernel.cc", "cpukernel/op_info_cfg/aicpu_kernel/mul.ini"):
        (project / path).write_text((project / path).read_text() + "\n\n")
    assert run_cli("remove", "Mul", "-out", project).code == 0
    assert find_tests(Kernels(project), ()) == [project / "tests/test_add.py"]
    folder = KernelFolder(project, open_project(project).left_behind)
    assert (folder.all_sources, list(folder.operators)) == ([project / KERNEL], ["Add"])


def test_remove_works_on_a_broken_definition_and_on_the_last_operator(tmp_path):
    root = make_project(tmp_path, operator())
    (root / "ops/add.yaml").write_text("op: [")
    assert run_cli("remove", "Add", "-out", root).code == 0
    append(root, operator("Mul"))
    assert (root / "CMakeLists.txt").exists() and open_project(root).op_types() == ["Mul"]


def test_remove_takes_the_name_of_the_files(project):
    append(project, operator("ScaleAdd"))
    assert run_cli("remove", "scale_add", "-out", project).out.endswith("Removed ScaleAdd.\n")


@pytest.mark.parametrize("command", ["remove", "gen"])
def test_a_copy_of_a_definition_does_not_pass_for_the_original(project, command):
    shutil.copy(project / "ops/add.yaml", project / "ops/add copy.yaml")
    commands = {
        "remove": lambda: run_cli("remove", "Add", "-out", project),
        "gen": lambda: gen(project, operator(attr=[ALPHA]), "-m", "1"),
    }
    refused(project, "defined-twice", commands[command])


def test_an_operator_deleted_by_hand_can_be_added_again(project):
    before = snapshot(project)
    for path in project.glob("[!.]*/**/*add*"):
        if path != project / KERNEL:
            path.unlink()
    append(project, operator())
    assert snapshot(project) == before


@pytest.mark.parametrize("flags", [["-c", "aicpu"], ["-c", "ai_core-ascend910b4", "-lan", "cpp"]])
@pytest.mark.parametrize("name", ["Add", "Mul"])
def test_a_folder_emptied_but_for_hidden_files_takes_a_new_project(project, tmp_path, name, flags):
    for path in project.glob("[!.]*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    make_project(tmp_path, operator(name), *flags)
    assert snapshot(project) == snapshot(make_project(tmp_path / "fresh", operator(name), *flags))


def test_a_kernel_survives_a_renaming_that_keeps_its_file(project):
    edit(project / "ops/add.yaml", "op: Add", "op: ADD")
    update(project)
    kernel = (project / KERNEL).read_text()
    assert BODY in kernel and "ADDCpuKernel::Run" in kernel and "Add" not in kernel


def test_update_does_not_pass_over_forgotten_markers(project):
    edit(project / PROTO, "#include", "<<<<<<< yours\n#include")
    assert "add.h:4: warning[conflict]" in update(project).err


def test_remove_of_an_unknown_operator_suggests_one(project):
    assert "`Add`?" in refused(project, "no-such-operator", lambda: run_cli("remove", "Ad", "-out", project)).err


def test_remove_warns_of_an_orphaned_gradient(tmp_path):
    forward = operator(gradient={"op": "Back", "inputs": ["grad(z)"], "outputs": ["x"]})
    root = make_project(tmp_path, [forward, operator("Back", input_desc=[tensor("dz")])])
    assert "warning[missing-gradient]" in run_cli("remove", "Back", "-out", root).err


def test_what_an_earlier_release_generated_is_only_warned_of(project, monkeypatch):
    def refuse_int32(entry, context, report):
        for port in (port for port in entry.op.inputs if DType.INT32 in port.dtypes):
            report.error(ProjectCode.NOT_OFFERED, f"`{port.name}` is int32")

    monkeypatch.setattr(aicpu, "TARGET", aicpu.TARGET._replace(check=refuse_int32))
    edit(project / "ops/add.yaml", "op: Add", "op: Plus\nattr: [{name: alpha, type: float}]")
    assert "warning[not-offered]: `x` is int32" in update(project).err
    assert "alpha" in (project / "op_proto/plus.h").read_text()
    refused(project, "not-offered", lambda: gen(project, operator("Mul"), "-m", "1"))
    edit(project / "ops/add.yaml", "name: y", "name: w")
    assert "error[not-offered]: `w`" in refused(project, "not-offered", lambda: run_cli("update", project)).err


@pytest.mark.parametrize(
    ("flags", "kernel", "stub"),
    [
        (("-c", "aicpu"), KERNEL, "return NotImplemented("),
        (("-c", "ai_core-ascend910b4", "-lan", "cpp"), "op_kernel/add.cpp", "MSOPGEN_NOT_IMPLEMENTED("),
    ],
)
def test_a_formula_becomes_the_reference_of_a_written_kernel(tmp_path, flags, kernel, stub):
    root = make_project(tmp_path, operator(), *flags)
    edit(root / kernel, stub, "Mine(")
    assert "note[own-kernel]" in append(root, operator(compute="z = x + y")).err
    append(root, operator(compute="z = x - y", attr=[ALPHA]))
    assert "Mine(" in (root / kernel).read_text() and "_formula.h" not in (root / kernel).read_text()
    assert "up to date" in update(root).out
    (root / kernel).unlink()
    update(root, "--restore")
    assert "_formula.h" in (root / kernel).read_text()


@pytest.mark.parametrize("flags", [("-c", "aicpu"), ("-c", "ai_core-ascend910b4", "-lan", "cpp")])
@pytest.mark.parametrize("keys", [{}, {"compute": "z = x + y"}])
def test_the_next_step_fits_the_operator(root, flags, keys):
    shown = gen(root, operator(**keys), *flags).out
    assert ("fill in the kernel" in shown, "the reference and" in shown) == (not keys, not keys)
    assert f"run `msopgen test {root}`" in shown and f"msopgen editor {root}" in shown


@pytest.mark.parametrize("path", ["msopgen.yaml", "ops/add.yaml"])
def test_a_pipe_in_place_of_a_file_is_not_waited_on(project, path):
    (project / path).unlink()
    os.mkfifo(project / path)
    assert "error[in-the-way]" in run_cli("update", project).err
