"""Any valid operator survives each writable format, and any input gives a result or a diagnostic."""

import io
import json
import re
import zipfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from msopgen.diagnostics import Report
from msopgen.model.settings import AICPU, Core, Entry, Framework, Settings, Unit
from msopgen.readers import entry_from_text, read_definitions
from msopgen.writers import WRITERS, entry_yaml
from msopgen.writers.document import operator_document
from tests.readers.helpers import HEADER, errors, only, read, read_rows, warnings
from tests.readers.strategies import TRAPS, operators

RICH = Path(__file__).with_name("rich.yaml")
SOURCE = Path(__file__).with_name("rich.cc")
SPLINTERS = [
    *"{}[]()<>:,.;\"'\\#*&!|%=-\n\t\0", "/*", "//", 'R"(', "##", "...", "#if ", "#endif", "#define ", "<<: ",
    "1e999", "9" * 30, "\\ud800", "\\x", "null", "，", "²", "\ufeff", "REGISTER_OP(", "list(", "defined",
]  # fmt: skip
JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from([*TRAPS, *SPLINTERS, "\ud800", "x", "int"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "op", "type"]), inner),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@pytest.fixture(scope="module")
def rich():
    return only(read_definitions(RICH))


def assert_answered(reading):
    """Every operator is returned or has an error, and what is returned is sound enough to write and read again."""
    failed = {item.operator for item in errors(reading)}
    assert reading.names or None in failed
    assert {op.name for op in reading.operators} | failed >= set(reading.names)
    assert all(item.place and item.help for item in errors(reading))
    "".join(map(str, reading.diagnostics)).encode()
    for op in reading.operators:
        entry = Entry(op, (), (AICPU,))
        assert entry_from_text(entry_yaml(entry, Settings()), "op.yaml", Settings(), Report()) == entry


@given(operators())
def test_an_operator_survives_every_format(folder, op):
    for extension in (".json", ".yaml", ".xlsx"):
        reading = read(folder, f"op{extension}", WRITERS[extension]([op]))
        assert only(reading) == op, extension
        assert not warnings(reading), extension


@given(operators())
def test_an_entry_survives_and_other_yaml_parsers_read_the_same(op):
    entry, report = Entry(op, (Framework.ONNX,), (AICPU, Unit(Core.AI_CORE, "ascend910b"))), Report()
    text = entry_yaml(entry, Settings())
    assert entry_from_text(text, "op.yaml", Settings(), report) == entry
    assert not report.diagnostics
    written, document = yaml.safe_load(text), operator_document(op)
    for key in ("op", "doc", "attr", "origin", "gradient"):
        assert json.dumps(written.get(key)) == json.dumps(document.get(key))


@st.composite
def mutations(draw, data):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        patch = draw(st.sampled_from(SPLINTERS).map(str.encode) | st.binary(max_size=2))
        data = data[:start] + patch + data[start + draw(st.sampled_from([0, 1, 5, 40])) :]
    return data


@pytest.mark.parametrize("extension", [".json", ".yaml", ".cc", ".xlsx"])
@given(data=st.data())
def test_mutated_bytes_are_answered(folder, rich, extension, data):
    clean = SOURCE.read_bytes() if extension == ".cc" else WRITERS[extension]([rich])
    assert_answered(read(folder, f"op{extension}", data.draw(mutations(clean))))


@given(data=st.data())
def test_a_mutated_sheet_inside_a_sound_archive_is_answered(folder, rich, data):
    damaged = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(WRITERS[".xlsx"]([rich]))) as source, zipfile.ZipFile(damaged, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, data.draw(mutations(content)) if name.endswith("sheet1.xml") else content)
    assert_answered(read(folder, "op.xlsx", damaged.getvalue()))


def slots(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from slots(value[key])


@given(data=st.data())
def test_any_value_under_any_key_is_answered(folder, rich, data):
    document = [operator_document(rich)]
    for holder, key in data.draw(st.lists(st.sampled_from(list(slots(document))), min_size=1, max_size=4)):
        holder[key] = data.draw(JUNK)
    assert_answered(read(folder, "op.json", document))


@given(data=st.data())
def test_any_value_in_any_cell_is_answered(folder, data):
    header = [*HEADER, "Infer_Shape", "Allowed", "Minimum", "Type_Group", "Count"]
    rows = [
        ["Foo", "INPUT", "x", "tensor", "fp16,fp32", True, None, None, "ND,NCHW,NHWC", None, None, None, None, None],
        [None, "OUTPUT", "y", "tensor", "fp16,fp32", True, "doc", None, "ND", "[k]", None, None, None, None],
        [None, "ATTR", "k", "int", None, False, None, 1, None, None, "1,2", 1, None, None],
        [None, "OPTION", "origin.onnx.opsets", None, None, None, None, "[1, 2]", None, None, None, None, None, None],
    ]
    words = [word for word in (*TRAPS, *SPLINTERS, "list_int", "OUTPUT", "ALL") if not re.search("[\0\r]", word)]
    cells = st.none() | st.booleans() | st.integers() | st.dates() | st.sampled_from(words)
    for row, column in data.draw(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 13)), min_size=1, max_size=4)):
        rows[row][column] = data.draw(cells)
    assert_answered(read_rows(folder, rows, header))
