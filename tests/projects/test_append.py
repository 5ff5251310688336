import json
from unittest import mock

import pytest
import yaml

from msopgen.model.settings import Binding, Framework
from msopgen.project import open_project, reading
from msopgen.workspace.tree import Tree
from tests.projects.samples import ALPHA, BODY, KERNEL, append, edit, gen, operator, refused, tensor, update
from tests.support.projects import make_project, snapshot

CHIP = "ai_core-ascend910b4"
RULE = "    # infer_shape: x  # assumed; uncomment it to set the rule\n"
WIDER = ("float", "int32", "int64")


def test_an_append_only_adds_files(project):
    before = snapshot(project)
    append(project, operator("Mul"), "-f", "onnx")
    assert before.items() <= snapshot(project).items()
    assert [entry.frameworks for entry in open_project(project).entries()] == [(Framework.TF,), (Framework.ONNX,)]
    assert "up to date" in update(project).out


def test_options_left_out_come_from_the_project(tmp_path):
    root = make_project(tmp_path, operator(), "-c", CHIP, "-lan", "cpp", "-f", "onnx")
    assert "follows this project" in append(root, operator("Conv2D", language="py")).err
    assert (root / "op_kernel/conv2_d.cpp").exists() and (root / "framework/onnx_plugin/conv2_d_plugin.cc").exists()


def test_the_same_definition_again_changes_nothing(project):
    before = snapshot(project)
    assert "no file changed" in append(project, operator()).out
    assert snapshot(project) == before


def test_another_framework_extends_an_operator(project):
    append(project, operator(), "-f", "onnx")
    append(project, operator(attr=[ALPHA]))
    assert open_project(project).entry("Add").frameworks == (Framework.TF, Framework.ONNX)


@pytest.mark.parametrize("name", ["Add", "Mul"])
def test_another_chip_extends_the_list(tmp_path, name):
    root = make_project(tmp_path, operator(), "-c", CHIP, "-lan", "cpp")
    append(root, operator(name), "-c", "ai_core-Ascend310P3")
    variables = json.loads((root / "CMakePresets.json").read_text())["configurePresets"][0]["cacheVariables"]
    assert set(variables["ASCEND_COMPUTE_UNIT"]["value"].split(";")) == {"ascend910b", "ascend310p"}


def test_tbe_joins_ai_cpu_with_a_note(project):
    assert "CANN prefers the TBE one" in append(project, operator(), "-c", CHIP).err
    assert (project / "tbe/impl/add.py").exists() and BODY in (project / KERNEL).read_text()
    assert len(list(project.glob("framework/tf_plugin/*.cc"))) == len(list(project.glob("op_proto/*.h"))) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["-c", "aicpu"], ["-c", CHIP, "-lan", "cpp"]),
        (["-c", CHIP, "-lan", "cpp"], ["-c", "aicpu"]),
        (["-c", CHIP, "-lan", "cpp"], ["-lan", "py"]),
        (["-c", CHIP, "-lan", "cpp"], ["-f", "caffe"]),
    ],
)
def test_layouts_do_not_mix(tmp_path, first, second):
    root = make_project(tmp_path, operator(), *first)
    refused(root, "not-offered", lambda: gen(root, operator("Mul"), "-m", "1", *second))


@pytest.mark.parametrize("flags", [["--naming", "toolkit"], ["--vendor", "acme"]])
def test_an_append_does_not_rename_the_project(project, flags):
    refused(project, "settings-differ", lambda: gen(project, operator("Mul"), "-m", "1", *flags))


def test_a_file_name_of_another_operator_is_refused(project):
    assert "`Add`" in refused(project, "shared-file-name", lambda: gen(project, operator("ADD"), "-m", "1")).err
    # Its TBE plugin would be `add_kernel_plugin.cc`, which is Add's.
    clashing = ["-m", "1", "-c", CHIP, "--on-conflict", "keep"]
    assert "`Add`" in refused(project, "shared-file-name", lambda: gen(project, operator("AddKernel"), *clashing)).err


def test_caffe_operators_accumulate_in_an_edited_proto(tmp_path):
    root = make_project(tmp_path, operator(attr=[ALPHA]), "-f", "caffe")
    edit(root / "custom.proto", "syntax", "// mine\nsyntax")
    append(root, operator("Mul", attr=[ALPHA]))
    assert all(part in (root / "custom.proto").read_text() for part in ("// mine", "message AddP", "message MulP"))


def test_bind_reaches_the_earlier_operators_and_keeps_comments(project, tmp_path):
    edit(project / "msopgen.yaml", "bindings: []", "bindings: []  # later")
    append(project, operator("Mul"), "--bind", "torch")
    assert open_project(project).settings.bindings == (Binding.TORCH,)
    assert "# later" in (project / "msopgen.yaml").read_text()
    at_once = make_project(tmp_path / "other", [operator(), operator("Mul")], "--bind", "torch")
    assert snapshot(project / ".msopgen") == snapshot(at_once / ".msopgen")


def test_edited_settings_apply_to_all_operators_and_not_to_half(project):
    edit(project / "msopgen.yaml", "naming: manual", "naming: toolkit")
    append(project, operator("Mul"))
    assert sorted(path.name for path in project.glob("cpukernel/impl/*.cc")) == ["add_kernels.cc", "mul_kernels.cc"]
    assert "up to date" in update(project).out


def test_an_append_reads_no_more_in_a_larger_project(tmp_path):
    def files_read(count):
        root = make_project(tmp_path / str(count), [operator(f"Op{n}") for n in range(count)])
        with (
            mock.patch.object(Tree, "read", autospec=True, side_effect=Tree.read) as read,
            mock.patch.object(reading, "read_entry", side_effect=reading.read_entry) as read_entry,
        ):
            append(root, operator("Mul"))
        return read.call_count, read_entry.call_count

    small = files_read(1)
    assert small[0] > 0 and files_read(12) == (small[0], 0)


def test_an_unfinished_definition_does_not_block_an_append(project):
    (project / "ops/draft.yaml").write_text("op: [")
    assert "draft.yaml: warning[not-generated]" in append(project, operator("Mul")).err


def test_a_new_definition_keeps_the_users_rule_and_comments(project):
    path = project / "ops/add.yaml"
    edit(path, RULE, "    # as in NumPy\n    infer_shape: broadcast(x, y)  # checked\n")
    edit(path, "type: [float32, int32]", "type: [fp32, int32]  # 输入")
    edit(path, "op: Add\n", "op: Add\nparallel: true\n")
    run = append(project, operator(types=WIDER, attr=[ALPHA]))
    op = open_project(project).entry("Add").op
    assert (op.parallel, op.outputs[0].rule.text, len(op.inputs[0].dtypes)) == (True, "broadcast(x, y)", 3)
    assert op.attr("alpha") and "no-shape-rule" not in run.err and RULE not in path.read_text()
    assert "    # as in NumPy\n    infer_shape: broadcast(x, y)  # checked\n" in path.read_text()
    assert "int64]  # 输入\n" in path.read_text()
    assert BODY in (project / KERNEL).read_text() and "up to date" in update(project).out
    append(project, operator())
    op = open_project(project).entry("Add").op
    assert (op.attrs, op.outputs[0].rule.text) == ((), "broadcast(x, y)")


def test_a_new_definition_keeps_the_users_layout_where_it_can(project):
    edit(project / "ops/add.yaml", "op: Add\n", "\nop:   'Add'\n\n")
    append(project, operator(attr=[ALPHA]))
    assert "\nop:   'Add'\n\n" in (project / "ops/add.yaml").read_text()


def test_a_definition_rewritten_in_another_style_still_merges(project):
    path = project / "ops/add.yaml"
    document = yaml.safe_load(path.read_text()) | {"attr": [{"name": "mine", "type": "int"}]}
    path.write_bytes(("# 我的\r\n" + yaml.safe_dump([document], default_flow_style=True)).encode("gbk"))
    append(project, operator(attr=[ALPHA]))
    assert [attr.name for attr in open_project(project).entry("Add").op.attrs] == ["mine", "alpha"]
    assert "# 我的".encode("gbk") in path.read_bytes()


def test_the_projects_own_file_as_the_source_does_not_disown_the_edits(project):
    edit(project / "ops/add.yaml", RULE, "    infer_shape: y\n")
    append(project, project / "ops/add.yaml")
    append(project, operator())
    assert open_project(project).entry("Add").op.outputs[0].rule.text == "y"


@pytest.mark.parametrize(("choice", "default", "backups"), [("keep", 2.0, 0), ("take", 3.0, 1)])
def test_two_values_for_one_key_need_a_choice(project, choice, default, backups):
    append(project, operator(attr=[ALPHA]))
    edit(project / "ops/add.yaml", "1.5", "2.0")
    changed = operator(types=WIDER, attr=[ALPHA | {"default_value": 3.0}])
    run = refused(project, "definition-conflict", lambda: gen(project, changed, "-m", "1"))
    assert "`attr.alpha.default_value` you have 2.0" in run.err
    append(project, changed, "--on-conflict", choice)
    op = open_project(project).entry("Add").op
    assert (op.attrs[0].default, len(op.inputs[0].dtypes)) == (default, 3)
    assert ["2.0" in path.read_text() for path in project.glob("ops/*.orig")] == [True] * backups


def test_a_rule_that_the_new_definition_breaks_is_reported(project):
    edit(project / "ops/add.yaml", RULE, "    infer_shape: y\n")
    changed = operator(input_desc=[tensor("x")])
    assert "do not fit" in refused(project, "definition-conflict", lambda: gen(project, changed, "-m", "1")).err
