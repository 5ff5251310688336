"""A value is never taken from a guessed encoding."""

import pytest

from tests.readers.helpers import codes, errors, only, read, warnings
from tests.readers.test_cann import PLAIN, op_def
from tests.support.projects import make_project, run_cli, snapshot

PORTS = "op: Unit\ninput_desc: [{name: x, type: float32}]\noutput_desc: [{name: y, type: float32, infer_shape: x}]\n"
REGISTER = 'REGISTER_OP("Unit").Input("x: float").Output("y: float").Attr(%s);\n'


def with_attr(keys, more=""):
    return f"{PORTS}attr: [{{name: unit, param_type: optional, {keys}}}]\n{more}"


@pytest.mark.parametrize("encoding", ["cp1252", "gbk"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("op.yaml", with_attr('type: string, default_value: "°C"')),
        ("op.yaml", with_attr('type: list_string, default_value: [K, "°C"]')),
        ("op.yaml", with_attr('type: string, default_value: K, allowed: [K, "°C"]')),
        ("op.yaml", with_attr("type: string, default_value: K", "requires: ['unit != \"°C\"']")),
        ("op.yaml", with_attr("type: string, default_value: K", "compute: y = x + 273 if unit == '°C' else x")),
        ("op.yaml", f"{PORTS}origin: {{caffe: To°C}}"),
        ("op.cc", REGISTER % "\"unit: string = '°C'\""),
    ],
)
def test_a_value_that_depends_on_the_guess_is_refused(tmp_path, name, text, encoding):
    assert only(read(tmp_path, name, text))
    reading = read(tmp_path, name, text.encode(encoding))
    assert (reading.operators, codes(reading)) == ((), ["guessed-encoding"])
    assert "is not Unicode" in errors(reading)[0].message and "UTF-8" in errors(reading)[0].help


def test_so_is_one_from_a_header(tmp_path):
    (tmp_path / "unit.h").write_bytes('#define UNIT "µm"\n'.encode("cp1252"))
    source = op_def(PLAIN + 'this->Attr("unit").AttrType(OPTIONAL).String(UNIT);', '#include "unit.h"')
    (error,) = errors(read(tmp_path, "op.cpp", source))
    assert error.code.slug == "guessed-encoding" and error.place.file.endswith("unit.h")


def test_an_escape_and_a_description_are_not_in_doubt(tmp_path):
    reading = read(tmp_path, "op.yaml", with_attr(r'type: string, default_value: "\u00b5m", doc: 单位').encode("gbk"))
    assert (only(reading).attrs[0].default, warnings(reading)) == ("µm", ["guessed-encoding"])


def test_in_a_project_only_a_new_value_is_in_doubt(tmp_path):
    (tmp_path / "op.yaml").write_text(with_attr("type: string, default_value: 米"), encoding="utf-8")
    root = make_project(tmp_path, tmp_path / "op.yaml")
    text = (root / "ops/unit.yaml").read_text("utf-8")
    (root / "ops/unit.yaml").write_bytes(text.encode("gbk"))
    assert run_cli("update", root).code == 0
    (root / "ops/unit.yaml").write_bytes(text.replace("米", "µm").encode("cp1252"))
    before, run = snapshot(root), run_cli("update", root)
    assert (run.code, "error[guessed-encoding]" in run.err, snapshot(root)) == (1, True, before)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_a_template_override_is_read_like_any_text(tmp_path, encoding):
    (tmp_path / "ours/aicpu").mkdir(parents=True)
    (tmp_path / "ours/owner.j2").write_bytes("版权所有".encode(encoding))
    (tmp_path / "ours/aicpu/kernel.h.j2").write_bytes('// 算子 {% include "owner.j2" %}.\r\n'.encode(encoding))
    (tmp_path / "op.yaml").write_text(PORTS)
    root = make_project(tmp_path, tmp_path / "op.yaml", "--templates", tmp_path / "ours")
    assert (root / "cpukernel/impl/unit_kernel.h").read_text("utf-8") == "// 算子 版权所有.\n"
