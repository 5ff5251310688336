import shutil

import pytest

import msopgen
from msopgen.checking import matrix
from msopgen.diagnostics import Report
from msopgen.locations import TEMPLATES
from msopgen.model.operator import AttrKind, Presence
from msopgen.targets import TARGETS
from msopgen.targets.overrides import template_names
from tests.checking import template_table
from tests.checking.helpers import ADD, append, both, checked, line_of, needs_compiler, sub, write
from tests.support.projects import make_project, run_cli

NO_BACK_END = {AttrKind.TENSOR, AttrKind.LIST_TENSOR}


@pytest.fixture(scope="module")
def rendered():
    recorder, report = matrix.Recorder(None), Report()
    renderings = list(matrix.render_matrix(recorder, report))
    assert report.diagnostics == []
    return recorder, renderings


@pytest.fixture
def few(monkeypatch):
    """Cut the matrix down to some of its operators."""

    def keep(*names):
        kept = tuple(op for op in matrix.operators() if op.name in names)
        monkeypatch.setattr(matrix, "operators", lambda: kept)

    return keep


@pytest.fixture
def overrides(tmp_path):
    def make(name, *edits):
        folder = tmp_path / "overrides"
        both(write(name, (TEMPLATES / name).read_bytes()), *edits)(folder)
        return folder

    return make


def test_the_matrix_reaches_every_template(rendered):
    assert sorted({part for name in rendered[0].variables for part in rendered[0].parts(name)}) == template_names(
        TEMPLATES
    )


def test_every_target_takes_most_of_the_matrix(rendered):
    for name in TARGETS:
        taken = {op_type for rendering in rendered[1] for op_type in rendering.targets.get(name, ())}
        offered = [op for op in matrix.operators() if op.compute or not name.startswith("formula.")]
        assert len(taken) >= 0.6 * len(offered), name


def test_every_kind_of_port_and_attribute_is_rendered(rendered):
    taken = {op_type for rendering in rendered[1] for op_type in rendering.generated}
    operators = [op for op in matrix.operators() if op.name in taken]
    assert taken == {op.name for op in matrix.operators()}
    assert {attr.kind for op in operators for attr in op.attrs} == set(AttrKind) - NO_BACK_END
    assert {tensor.presence for op in operators for tensor in op.inputs} == set(Presence)
    assert {tensor.presence for op in operators for tensor in op.outputs} == set(Presence)


def test_the_manual_lists_the_variables_that_are_really_passed():
    listed = template_table.PAGE.read_text("utf-8")
    assert listed.endswith(template_table.section()), "run `python -m tests.checking.template_table`"


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")


@pytest.mark.parametrize(
    ("name", "addition", "code"),
    [
        ("aicpu/kernel.cc.j2", "// {{ nothing }}", "bad-template"),
        ("proto/op.h.j2", "{% frob %}", "bad-template"),
        ("aicpu/info.ini.j2", "opInfo.noTiling=yes", "bad-ini-value"),
        ("tbe/op.ini.j2", "no key", "bad-ini-line"),
        ("kernel_tests/test.py.j2", "def broken(a, a): pass", "does-not-parse"),
        ("ascendc/CMakePresets.json.j2", "} trailing", "does-not-parse"),
        pytest.param("package/build.sh.j2", "fi # stray", "does-not-parse", marks=needs("bash")),
        pytest.param("package/root.cmake", "set(a) set(b)", "does-not-parse", marks=needs("cmake")),
        pytest.param("caffe_plugin/custom.proto.j2", "message {", "does-not-parse", marks=needs("protoc")),
        pytest.param("tf_plugin/plugin.cc.j2", "int broken = nowhere;", "does-not-compile", marks=needs_compiler),
    ],
)
def test_a_broken_override_is_reported_once_at_its_own_line(overrides, few, name, addition, code):
    few("Add", "NoPorts")
    folder = overrides(name, append(name, f"{addition}\n"))
    (found,) = checked(folder, templates=True)
    assert (found.severity.value, found.code.slug, found.place.file) == ("error", code, str(folder / name))
    assert line_of(found) == addition


@pytest.mark.slow
@needs_compiler
def test_a_compiler_warning_is_shown_and_hides_no_error(overrides, few):
    few("Add")
    name = "tf_plugin/plugin.cc.j2"
    folder = overrides(name, append(name, "void f() { int unused; } int broken = nowhere;\n"))
    assert sorted(item.severity.value for item in checked(folder, templates=True)) == ["error", "warning"]


@pytest.mark.slow
def test_an_override_that_only_an_awkward_operator_breaks_is_found(overrides):
    name = "kernel_tests/test.py.j2"
    folder = overrides(name, append(name, 'DOC = "{{ op.doc }}"\n'))
    (found,) = checked(folder, templates=True)
    assert "tests/test_hostile_text.py" in found.message


def test_an_override_that_drops_the_registration_is_found(overrides, few, monkeypatch):
    few("Add")
    monkeypatch.setenv("CXX", "true")
    name = "aicpu/kernel.cc.j2"
    (found,) = checked(overrides(name, sub(name, "REGISTER_CPU", "// REGISTER_CPU")), templates=True)
    assert (found.code.slug, found.place.file.endswith(name)) == ("missing-deliverable", True)


def test_an_override_that_matches_no_template_is_an_error(overrides, few):
    few("Add")
    name = "tbe/impl.py.j2"
    helpers = both(
        append(name, '{% include "ours/banner.j2" %}'), write("ours/banner.j2", "# Ours\n"), write("README.md", "")
    )
    folder = overrides(name, helpers)
    run = run_cli("check", f"--templates={folder}")
    assert (run.code, "rendered 1 override for" in run.err) == (0, True)
    both(write("aicpu/kernel.cpp.j2", ""), write("flags.cmake", ""))(folder)
    found = [(item.code.slug, item.help.partition(" If")[0]) for item in msopgen.check(templates=folder) if item.help]
    assert found == [
        ("unknown-override", "did you mean `aicpu/kernel.cc.j2`?"),
        ("unknown-override", "did you mean `package/flags.cmake`?"),
    ]


@pytest.mark.parametrize(
    ("name", "status", "label"), [("", 0, "warning[not-checked]"), ("absent", 1, "error[no-templates]")]
)
def test_an_empty_or_missing_folder_is_not_taken_for_the_built_in_templates(tmp_path, few, name, status, label):
    few("Add")
    run = run_cli("check", "--templates", tmp_path / name)
    assert (run.code, label in run.err, "built-in templates for" in run.err) == (status, True, False)


def test_a_project_is_checked_with_its_own_overrides(overrides, few, tmp_path):
    few("Add")
    folder = overrides("tbe/op.ini.j2", append("tbe/op.ini.j2", "no key\n"))
    root = make_project(tmp_path, ADD, "--templates", folder)
    assert checked(root) == []
    assert [item.place.file for item in checked(root, templates=True)] == [str(folder / "tbe/op.ini.j2")]


def test_a_missing_tool_is_named(overrides, few, monkeypatch):
    few("Add")
    monkeypatch.setenv("PATH", "")
    run = run_cli("check", "--templates", overrides("package/root.cmake"))
    assert (run.code, "Check incomplete: files for `cmake` were not parsed" in run.out) == (1, True)


@pytest.mark.slow
@needs_compiler
@pytest.mark.parametrize("name", ["aicpu/support/status.h", "ascendc/tiling.h.j2", "host_binding/signature.cc.j2"])
def test_a_broken_header_is_blamed_through_the_sources_that_include_it(overrides, few, name):
    few("Add")
    folder = overrides(name, append(name, "int broken = nowhere;\n"))
    assert {(item.place.file, line_of(item)) for item in checked(folder, templates=True)} == {
        (str(folder / name), "int broken = nowhere;")
    }
