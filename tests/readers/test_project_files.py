from pathlib import Path

import pytest

from msopgen.diagnostics import Report
from msopgen.model.naming import Naming
from msopgen.model.settings import Binding, Core, Entry, Framework, Layout, Settings, Unit
from msopgen.readers import entry_from_text, read_definitions, read_entry, read_settings, settings_from_text
from msopgen.writers import entry_yaml, settings_yaml
from tests.readers.helpers import only, operator, read, tensor

UNUSUAL = Settings(
    "no", Naming.TOOLKIT, Layout.ASCENDC, (Framework.ONNX, Framework.CAFFE), (Unit(Core.AI_CORE, "ascend910b"),),
    (Binding.TORCH,), "../我的 templates #1", True, True,
)  # fmt: skip


@pytest.mark.parametrize("settings", [Settings(), UNUSUAL])
def test_settings_survive(tmp_path, settings):
    (tmp_path / "msopgen.yaml").write_text(settings_yaml(settings), encoding="utf-8")
    report = Report()
    assert (read_settings(tmp_path / "msopgen.yaml", report), report.diagnostics) == (settings, [])


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("format: 2\nsomething_new: 1", "newer-project"),
        ("vendor: a", "missing-key"),
        ("format: 1\nvendr: a", "unknown-key"),
        ("format: 1\nvendor: a/b", "bad-name"),
        ("format: 1\nframeworks: [tf, keras]", "bad-value"),
        ("format: 1\nunits: []", "bad-value"),
        ("format: 1\n<<<<<<< yours\nvendor: a", "bad-syntax"),
        ("# nothing", "no-definitions"),
    ],
)
def test_bad_settings(text, code):
    report = Report()
    assert settings_from_text(text, "msopgen.yaml", report) is None
    assert [item.code.slug for item in report.diagnostics] == [code]


def test_an_entry_names_frameworks_and_units_only_where_they_differ(tmp_path):
    op = only(read_definitions(Path(__file__).with_name("rich.yaml")))
    entry = Entry(op, UNUSUAL.frameworks, UNUSUAL.units)
    assert "frameworks" not in entry_yaml(entry, UNUSUAL)
    for settings in (UNUSUAL, Settings()):
        (tmp_path / "pool.yaml").write_text(entry_yaml(entry, settings), encoding="utf-8")
        assert read_entry(tmp_path / "pool.yaml", settings, Report()) == entry


def test_the_place_for_a_missing_rule_can_be_uncommented(tmp_path):
    op, settings = only(read(tmp_path, "op.json", operator(output_desc=[tensor("y")]))), Settings()
    text = entry_yaml(Entry(op, settings.frameworks, settings.units), settings)
    entry = entry_from_text(text.replace("# infer_shape", "infer_shape"), "op.yaml", settings, Report())
    assert (op.outputs[0].rule, entry.op.outputs[0].rule.text) == (None, "x")


def test_an_earlier_error_in_the_report_does_not_spoil_a_good_file(tmp_path):
    report = Report()
    assert read_entry(tmp_path / "absent.yaml", Settings(), report) is None
    assert settings_from_text("format: 1", "msopgen.yaml", report) == Settings()
