"""`msopgen convert` and `msopgen new`."""

import errno
import os
from pathlib import Path

import pytest
from openpyxl import load_workbook

from msopgen.readers import read_definitions
from tests.readers.helpers import attribute, only, operator, tensor
from tests.support.projects import make_project, run_cli, snapshot, write_definition

RICH = Path(__file__).with_name("rich.yaml")


def test_a_chain_of_conversions_keeps_the_definition(tmp_path):
    source = RICH
    for name in ("a.XLSX", "sub/b.json", "c.yml"):
        run = run_cli("convert", "-i", source, "-out", tmp_path / name)
        assert (run.code, run.out, run.err) == (0, f"Wrote Pool to {tmp_path / name}.\n", "")
        source = tmp_path / name
    assert only(read_definitions(source)) == only(read_definitions(RICH))


@pytest.mark.parametrize("command", [("new",), ("convert", "-i", RICH, "-out")])
def test_a_file_is_replaced_only_on_request(tmp_path, command):
    target = tmp_path / "op.xlsx"
    target.write_text("mine")
    target.chmod(0o600)
    before = snapshot(tmp_path)
    run = run_cli(*command, target)
    assert (run.code, "--force" in run.err) == (1, True)
    assert run_cli(*command, target, "--force", "--dry-run").code == 0
    assert snapshot(tmp_path) == before
    assert "replacing it" in run_cli(*command, target, "--force").out
    assert "nothing changed" in run_cli(*command, target).out
    assert (list(snapshot(tmp_path)), target.stat().st_mode & 0o777) == (["op.xlsx"], 0o600)


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "op.json").write_text("mine")
    monkeypatch.setattr(os, "fsync", full)
    run = run_cli("new", tmp_path / "op.json", "--force")
    assert (run.code, "no space left" in run.err, snapshot(tmp_path)) == (1, True, {"op.json": b"mine"})


def test_a_dry_run_shows_the_text(tmp_path):
    assert "op: Pool\n" in run_cli("convert", "-i", RICH, "-out", tmp_path / "sub" / "op.yaml", "--dry-run").out
    assert not snapshot(tmp_path)


def test_a_bad_operator_stops_the_conversion_unless_it_is_set_aside(tmp_path):
    source = write_definition(tmp_path, [operator(), operator(op="Bad", input_desc=[tensor("x", "flaot")])])
    target = tmp_path / "ops.yaml"
    assert (run_cli("convert", "-i", source, "-out", target).code, target.exists()) == (1, False)
    assert "did you mean `Foo`" in run_cli("convert", "-i", source, "-out", target, "-op", "Fo").err
    run = run_cli("convert", "-i", source, "-out", target, "--keep-going")
    assert (run.code, "Skipped 1 of 2 operators: Bad" in run.out, read_definitions(target).names) == (1, True, ("Foo",))
    assert run_cli("convert", "-i", source, "-out", target, "-op", "foo").code == 0


def test_bad_usage(tmp_path):
    assert run_cli("convert", "-i", RICH, "-out", tmp_path / "op.txt").code == 2
    assert run_cli("new", tmp_path / "op.xls").code == 2
    assert run_cli("new", tmp_path / "op.json", "-op", "My-Op").code == 2
    assert not snapshot(tmp_path)


def test_every_starter_generates_the_same_prototype(tmp_path):
    prototypes = set()
    for extension in ("json", "yaml", "xlsx", "txt"):
        path = tmp_path / f"my_op.{extension}"
        assert run_cli("new", path).code == 0
        assert not read_definitions(path).diagnostics
        prototypes.add((make_project(tmp_path / extension, path) / "op_proto" / "my_op.h").read_text())
    (prototype,) = prototypes
    assert "REG_OP(MyOp)" in prototype


@pytest.mark.parametrize(("name", "flags", "op_type"), [("算子", (), "ScaleAdd"), ("a", ("-op", "Conv2D"), "Conv2D")])
def test_the_starters_name(tmp_path, name, flags, op_type):
    run_cli("new", tmp_path / f"{name}.json", *flags)
    assert read_definitions(tmp_path / f"{name}.json").names == (op_type,)


def test_the_starter_sheet_has_drop_down_lists(tmp_path):
    run_cli("new", tmp_path / "op.xlsx")
    rules = load_workbook(tmp_path / "op.xlsx")["Op"].data_validations.dataValidation
    lists = {str(rule.sqref)[0]: rule.formula1 for rule in rules if rule.type == "list"}
    assert "DYNAMIC_INPUT" in lists["B"] and "list_int" in lists["D"] and "bfloat16" in lists["E"]
    assert all(len(choices) <= 255 for choices in lists.values())  # Excel rejects the file otherwise


def test_text_never_becomes_a_formula(tmp_path):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "#REF!"]
    attrs = [attribute("string", text, name=f"a{number}", doc=text) for number, text in enumerate(texts)]
    run_cli("convert", "-i", write_definition(tmp_path, operator(attr=attrs)), "-out", tmp_path / "op.xlsx")
    cells = [cell for row in load_workbook(tmp_path / "op.xlsx")["Op"] for cell in row if cell.value in texts]
    assert [(cell.data_type, cell.number_format) for cell in cells] == [("s", "@")] * 10


def test_text_too_long_for_a_cell_is_refused_not_cut(tmp_path):
    run = run_cli("convert", "-i", write_definition(tmp_path, operator(doc="a" * 40_000)), "-out", tmp_path / "op.xlsx")
    assert (run.code, "cell-too-long" in run.err, (tmp_path / "op.xlsx").exists()) == (1, True, False)
