"""`check --strict`, and accepting a warning."""

import json

import pytest

from tests.checking.helpers import ADD, SUB, append
from tests.support.projects import make_project, run_cli, write_definition


@pytest.fixture(autouse=True)
def few_built_in_operators(monkeypatch):
    monkeypatch.setattr("msopgen.project.built_in.built_in_op_types", lambda: {"Add", "Sub"})


def test_a_warning_fails_until_each_name_is_accepted(tmp_path):
    root = make_project(tmp_path, [ADD, SUB])
    assert run_cli("check", root).code == 0
    append("msopgen.yaml", "allow: [built-in-name:Add]\n")(root)
    run = run_cli("check", root, "--strict")
    assert (run.code, run.out) == (1, "Check failed, with 1 error; 1 finding accepted.\n")
    assert "error[built-in-name]: CANN also has `Sub`" in run.err and "add `built-in-name:Sub` to `allow`" in run.err
    run = run_cli("check", root, "--strict", "--allow", "built-in-name:Sub")
    assert (run.code, run.out) == (0, "Check passed; 2 findings accepted.\n")
    assert "warning[" not in run_cli("gen", "-i", write_definition(tmp_path, ADD), "-m", "1", "-out", root).err


@pytest.mark.parametrize(
    ("allow", "status"), [([], 1), (["built-in-name:Add"], 1), (["built-in-name:Add,built-in-name:Sub"], 0)]
)
def test_a_definition_file_takes_its_waivers_from_the_command_line(tmp_path, allow, status):
    flags = [word for text in allow for word in ("--allow", text)]
    run = run_cli("check", write_definition(tmp_path, [ADD, SUB]), "--strict", "--format", "json", *flags)
    assert (run.code, any(item["severity"] == "error" for item in json.loads(run.out))) == (status, bool(status))


def test_an_error_cannot_be_accepted_and_a_misspelt_code_is_refused(tmp_path):
    source = write_definition(tmp_path, {**ADD, "input_desc": [{"name": "x", "type": "flaot"}]})
    assert run_cli("check", source, "--allow", "unknown-dtype").code == 1
    run = run_cli("check", source, "--allow", "builtin-name")
    assert (run.code, "did you mean `built-in-name`" in run.err) == (2, True)
