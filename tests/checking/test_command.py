"""Paths, definition files, output formats and the commit hook."""

import json
import re
import runpy

import pytest
import yaml

import msopgen
from msopgen.checking.files import is_project_file
from msopgen.diagnostics import UsageError
from msopgen.locations import TEMPLATES
from tests.checking.helpers import ADD, INI, KERNEL, PROTO, SUB, append, checked, sub, write
from tests.support.projects import run_cli, snapshot, write_definition

UNTIDY = [
    {**ADD, "attr": [{"name": "mask", "type": "list_bool"}, {"name": "lambda", "type": "int"}]},
    {**SUB, "input_desc": [{"name": "x", "type": ["flaot16"]}]},
    {**ADD, "op": "NoRule", "output_desc": [{"name": "z", "type": ["float"]}]},
    {**ADD, "op": "No_Rule"},
]
BROKEN = sub(INI, "flagAsync=False", "flagAsync=50%")


@pytest.mark.parametrize(
    "flags",
    [
        ("-c", "aicpu"),
        ("-c", "aicpu", "-f", "caffe", "--bind", "torch", "--naming", "toolkit"),
        ("-c", "ai_core-ascend910b"),
        ("-c", "ai_core-ascend910b4", "-lan", "cpp", "-f", "onnx"),
        ("-c", "aicpu", "-op", "NoRule"),
    ],
)
def test_a_definition_gets_the_diagnostics_of_gen(tmp_path, flags):
    definition = write_definition(tmp_path, UNTIDY)
    run = run_cli("check", definition, *flags)
    assert list(tmp_path.iterdir()) == [definition]
    gen = run_cli("gen", "-i", definition, "-out", tmp_path / "out", *flags, *([] if "-op" in flags else ["--all"]))
    assert gen.err
    # A diagnostic that gen gives without a place is put in the file.
    assert (run.code, run.err.replace(f"{definition}: ", "")) == (gen.code, gen.err.replace(f"{definition}: ", ""))


def test_macros_reach_the_reader(tmp_path):
    write("ops.cc", 'REGISTER_OP("Foo").Input("x: " TYPE).Output("y: float");')(tmp_path)
    assert run_cli("check", tmp_path / "ops.cc", "-D", 'TYPE="float"').code == 0
    assert "`flaot`" in run_cli("check", tmp_path / "ops.cc", "-D", 'TYPE="flaot"').err


def test_the_default_is_the_current_folder(project, monkeypatch):
    monkeypatch.chdir(project("small"))
    assert run_cli("check") == (0, "Check passed.\n", "")
    BROKEN(project("small", name="other"))
    monkeypatch.chdir("../other")
    run = run_cli("check")
    assert (run.code, run.out) == (1, "Check failed, with 1 error.\n")
    assert run.err.startswith(f"{INI}:5: error[bad-ini-value]")


def test_files_stand_for_their_project_which_is_checked_once(project, tmp_path):
    first, second, third = project("small", BROKEN), project("vendor", name="second"), project("small", name="third")
    definition = write_definition(
        third, {**ADD, "input_desc": [*ADD["input_desc"], {"name": "w", "type": ["flaot16"]}]}
    )
    paths = [first / KERNEL, first / "ops/add.yaml", first / "msopgen.yaml", first, second / "op_proto/clip_cust.cc"]
    found = msopgen.check(*paths, definition)
    assert [(item.code.slug, item.place.file) for item in found] == [
        ("unknown-dtype", str(definition)),
        ("bad-ini-value", str(first / INI)),
        ("not-checked", str(second)),
    ]
    assert [item.code.slug for item in msopgen.check(first / PROTO)] == ["bad-ini-value"]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("notes", "not-a-project"),
        ("absent", "not-a-project"),
        ("absent.json", "unreadable-input"),
        ("a.md", "unknown-extension"),
    ],
)
def test_a_path_that_is_nothing_to_check_fails_and_the_others_go_on(project, tmp_path, name, code):
    write("a.md", "text")(tmp_path)
    write("notes/a.md", "text")(tmp_path)
    found = msopgen.check(tmp_path / name, project("small", BROKEN))
    assert sorted(item.code.slug for item in found) == ["bad-ini-value", code]


def test_a_bad_option_is_a_usage_error(project):
    assert run_cli("check", project("small"), "-f", "keras").code == 2
    assert run_cli("check", "--format", "xml").code == 2
    with pytest.raises(UsageError):
        msopgen.check(compute_unit="gpu")


def test_options_of_gen_on_a_project_are_said_to_do_nothing(project):
    run = run_cli("check", project("small"), "-c", "aicpu")
    assert (run.code, run.out, "warning[no-effect]" in run.err) == (0, "Check passed, with 1 warning.\n", True)


def test_json_is_all_that_is_printed(project):
    assert run_cli("check", project("small", name="good"), "--format", "json") == (0, "[]\n", "")
    root = project("small", BROKEN)
    run = run_cli("check", root, "--format", "JSON")
    (found,) = msopgen.check(root)
    assert (run.code, run.err) == (1, "")
    assert json.loads(run.out) == [
        {
            **{"severity": "error", "code": "bad-ini-value", "message": found.message, "help": found.help},
            **{"file": str(root / INI), "line": 5, "column": None, "sheet": None, "cell": None, "operator": None},
        }
    ]


def test_github_commands_are_escaped_and_start_at_the_repository(project, tmp_path, monkeypatch):
    monkeypatch.chdir(project("small", BROKEN, name="a,b:c"))
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    run = run_cli("check", "--format", "github")
    (line,) = run.out.splitlines()
    assert run.code == 1
    assert line.startswith(f"::error file=a%2Cb%3Ac/{INI},line=5,title=bad-ini-value::`opInfo.flagAsync` is `50%25`")
    assert line.endswith("%0Ahelp: write `True` or `False`")


def test_a_cell_of_a_workbook_is_in_both_formats(tmp_path, pytestconfig):
    openpyxl = pytest.importorskip("openpyxl")
    book = openpyxl.load_workbook(pytestconfig.rootpath / "examples/add.xlsx")
    cell = next(cell for row in book["Op"] for cell in row if "int32" in str(cell.value))
    cell.value = "flaot16"
    book.save(path := tmp_path / "ops.xlsx")
    errors = [
        item for item in json.loads(run_cli("check", path, "--format", "json").out) if item["severity"] == "error"
    ]
    assert (errors[0]["sheet"], errors[0]["cell"]) == ("Op", cell.coordinate)
    assert f"::Op!{cell.coordinate}: " in run_cli("check", path, "--format", "github").out


@pytest.mark.parametrize("kind", ["aicpu", "tbe", "ascendc", "vendor"])
def test_the_hook_selects_only_files_that_stand_for_their_project(project, pytestconfig, monkeypatch, kind):
    hook = yaml.safe_load((pytestconfig.rootpath / ".pre-commit-hooks.yaml").read_text())[0]
    root = project(kind)
    monkeypatch.chdir(root.parent)
    paths = [path for path, data in snapshot(root).items() if data and re.search(hook["files"], f"project/{path}")]
    assert all(map(is_project_file, paths)) and len(paths) > 5
    command = [*hook["entry"].split()[1:], *(f"project/{path}" for path in paths)]
    assert run_cli(*command).code == 0
    append(paths[-1], "\n<<<<<<< HEAD\n")(root)
    assert run_cli(*command).err.count("error[conflict-marker]") == 1


def test_whatever_value_stops_the_package_build_is_a_finding(project):
    """The generated build has its own table of values, since it must run without msopgen."""
    converter = runpy.run_path(str(TEMPLATES / "package/op_info.py"))
    root = project("small")
    lines = (root / INI).read_text().splitlines()
    for key in converter["_AICPU_VALUES"]:
        setting = f"{'input0' if key == 'format' else 'opInfo'}.{key}="
        write(INI, "\n".join([*(line for line in lines if not line.startswith(setting)), f"{setting}wrong"]))(root)
        with pytest.raises(converter["BuildError"]):
            converter["aicpu_table"]((root / INI).parent, converter["DEFAULT_KERNEL_SO"])
        assert [item.code.slug for item in checked(root)] == ["bad-ini-value"], key


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [("-c", "aicpu,ai_core-ascend310p", "-f", "tf,onnx", "-lan", "py"), ("-c", "ai_core-ascend910b4", "-lan", "cpp")],
)
def test_whatever_gen_makes_from_the_corpus_passes(corpus, tmp_path, flags):
    made = 0
    for number, definition in enumerate(sorted(corpus.glob("ir/**/*.json"))):
        if run_cli("gen", "-i", definition, "--all", "-out", tmp_path / str(number), *flags).code == 0:
            run = run_cli("check", tmp_path / str(number))
            assert run.code == 0, run.err
            made += 1
    assert made > 100
