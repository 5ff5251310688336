"""Files as people save them, files that are something else, and files past the limits."""

import codecs
import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from msopgen.readers import limits, read_definitions
from msopgen.writers import WRITERS
from tests.readers.helpers import codes, errors, only, operator, read, tensor, warnings
from tests.support.projects import make_project, snapshot

EXAMPLES = Path(__file__).parents[2] / "examples"
TEXTS = {
    "json": '{"op": "Foo", "doc": "加法，逐元素",\n"input_desc": [], "output_desc": [{"name": "y", "type": "half"}]}',
    "yaml": "op: Foo\ndoc: 加法，逐元素\ninput_desc: []\noutput_desc: [{name: y, type: half}]\n",
    "txt": '// 注释\nREGISTER_OP("Foo")\n.Output("y: half").Doc("加法，逐元素");\n',
}


def test_the_three_add_examples_generate_the_same_code(tmp_path):
    trees = [snapshot(make_project(tmp_path / kind, EXAMPLES / f"add.{kind}")) for kind in ("json", "txt", "xlsx")]
    # TensorFlow has an Add, which only REGISTER_OP says that this one is.
    assert trees[1].pop("tests/test_add.py").endswith(trees[0]["tests/test_add.py"].partition(b"\n")[2])
    trees[1]["tests/test_add.py"] = trees[0]["tests/test_add.py"]
    code = [{path: data for path, data in tree.items() if not path.startswith(("ops", ".msopgen"))} for tree in trees]
    assert b"DT_FLOAT16, DT_FLOAT, DT_INT32" in code[0]["op_proto/add.h"]
    assert code[0] == code[1] == code[2]


@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "gbk"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, kind, encoding, line_end):
    reading = read(tmp_path, f"算子 (1).{kind.upper()}", TEXTS[kind].replace("\n", line_end).encode(encoding))
    op = only(reading)
    assert (op, op.doc) == (only(read(tmp_path, f"op.{kind}", TEXTS[kind])), "加法，逐元素")
    assert warnings(reading) == (["guessed-encoding"] if encoding == "gbk" else [])


@pytest.mark.parametrize(("encoding", "doc"), [("big5", "逐元素相加"), ("euc_kr", "원소별 덧셈")])
def test_an_encoding_that_is_not_read_gets_a_warning_that_names_the_one_used(tmp_path, encoding, doc):
    reading = read(tmp_path, "op.yaml", TEXTS["yaml"].replace("加法，逐元素", doc).encode(encoding))
    assert re.search("is read as (GB18030|Windows-1252)", str(reading.diagnostics[0]))


def test_western_accents_that_are_no_gbk(tmp_path):
    reading = read(tmp_path, "op.json", TEXTS["json"].replace("加法，逐元素", "café crème").encode("cp1252"))
    assert (only(reading).doc, warnings(reading)) == ("café crème", ["guessed-encoding"])


def test_untidy_json(tmp_path):
    untidy = """// a comment
    [{“op”： " Foo "， /* another */ 'Doc': "http://a，b", "input_desc": 【】,
      "output_desc": [{name: "y", "type": ["half"、],},], "parallel": False},]"""
    clean = {"op": "Foo", "doc": "http://a，b", "input_desc": [], "output_desc": [tensor("y", "half")]}
    assert only(read(tmp_path, "a.json", untidy)) == only(read(tmp_path, "b.json", clean))


def test_untidy_yaml(tmp_path):
    clean = "op: Foo\ninput_desc: []\noutput_desc:\n  - name: y\n    type: [half, int8]\nattr:\n"
    clean += '  - {name: a, type: list_int, default_value: [1, 2]}\n  - {name: b, type: string, default_value: "SAME"}'
    untidy = clean.replace("op: ", "op：").replace("    type: [half, ", "\xa0\xa0\xa0\xa0type:\xa0[half、")
    untidy = untidy.replace("1, 2", "1，2").replace('"SAME"', "“SAME”")
    for text in (untidy, clean.replace("    type", "\xa0\xa0\xa0\xa0type")):
        assert only(read(tmp_path, "a.yaml", text)) == only(read(tmp_path, "b.yaml", clean))


@pytest.mark.parametrize(
    ("kind", "written", "value"),
    [("list_int", "{1, 1}", (1, 1)), ("list_string", "{'a', b}", ("a", "b")),
     ("list_string", "[a，“b”、c]", ("a", "b", "c")), ("list_string", '["a，b", “c，d”]', ("a，b", "c，d"))],
)  # fmt: skip
def test_lists_that_yaml_would_take_for_something_else(tmp_path, kind, written, value):
    text = f"{TEXTS['yaml']}attr: [{{name: a, type: {kind}, default_value: {written}}}]"
    assert only(read(tmp_path, "a.yaml", text)).attrs[0].default == value


@pytest.mark.parametrize("kind", TEXTS)
def test_a_markdown_fence_is_skipped(tmp_path, kind):
    fenced, clean = (
        only(read(tmp_path, f"a.{kind}", text)) for text in (f"```{kind}\n{TEXTS[kind]}\n```\n", TEXTS[kind])
    )
    assert (fenced, fenced.place.line) == (clean, clean.place.line + 1)


@pytest.mark.parametrize("ending", ["]", ",]", ", 5]", "] x", ', {"op": "A", "op": "A"}]'])
def test_asking_for_one_operator_gives_what_reading_all_gives_of_it(tmp_path, ending):
    text = json.dumps([operator(op="B"), operator(op="A", note="unused")], indent=1)[:-1] + ending
    one, every = read(tmp_path, "a.json", text, wanted="A"), read(tmp_path, "a.json", text)
    assert one.operators == every.operators[1:]
    assert (one.names, errors(one)) == (every.names, errors(every))


def test_yaml_anchors_merges_documents_and_words_that_stay_text(tmp_path):
    text = """\
op: A
input_desc: [&x {name: no, type: [half, float]}]
output_desc: [{<<: *x, name: on}]
attr: [{name: s, type: string, default_value: 010}, {name: k, type: int, default_value: 010}]
---
{op: B, input_desc: [], output_desc: []}
"""
    first, second = read(tmp_path, "op.yml", text).operators
    assert [(port.name, len(port.dtypes)) for port in first.ports] == [("no", 2), ("on", 2)]
    assert ([attr.default for attr in first.attrs], second.name) == (["010", 10], "B")


def archive(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as target:
        for name, content in members.items():
            target.writestr(name, content)
    return data.getvalue()


def workbook(old=b"", new=b""):
    with zipfile.ZipFile(EXAMPLES / "add.xlsx") as source:
        members = {name: source.read(name) for name in source.namelist()}
    assert old in members["xl/worksheets/sheet1.xml"]
    members["xl/worksheets/sheet1.xml"] = members["xl/worksheets/sheet1.xml"].replace(old, new, 1)
    return archive(**members)


OLD_EXCEL = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100)
SINGLE_OP = [operator(input_desc=[tensor("x", shape=[8])], output_desc=[tensor("y", shape=[8])])]
BAD_FILES = [
    ("a.json", '[{\n"op": "Foo,\n"attr": []}]', "bad-syntax", "a.json:2:7"),
    ("a.json", '{"op": "Foo"\n "attr": []}', "bad-syntax", "missing comma"),
    ("a.json", '[{"op": "Foo"', "bad-syntax", "the file ends"),
    ("a.json", '{"op": "A"} {"op": "B"}', "bad-syntax", "one list"),
    ("a.json", '[{"op": "A"}];', "bad-syntax", "remove it"),
    ("a.json", '{"default_value": {1, 1}}', "bad-syntax", "a list in `[]`"),
    ("a.json", {"op_name": "A", "imply_type": "TBE"}, "wrong-file-kind", "MindSpore"),
    ("a.yaml", "", "no-definitions", "new op.yaml"),
    ("a.json", '{"doc": "C:\\dir"}', "bad-syntax", "backslash"),
    ("a.json", '{"op": "A",\n"op": "B"}', "duplicate-key", "first on line 1"),
    ("a.yaml", "op: A\nop: B", "duplicate-key", "a.yaml:2:1"),
    ("a.yaml", "op: A\ninfer_shape: [x[0], k]", "bad-syntax", "in quotes"),
    ("a.yaml", "op: A\nattr:\n\t- name: k", "bad-syntax", "tabs"),
    ("a.yaml", "op: !!python/name:os.getcwd", "bad-syntax", "tag"),
    ("a.yaml", "op: &a [*a]", "bad-syntax", "anchor"),
    ("a.yaml", "op:A\nattr: []", "bad-syntax", "a space after the colon"),
    ("a.yaml", "op: A\ndoc: Note: this", "bad-syntax", "has `: ` in quotes"),
    ("a.yaml", "op: A\x07\ninput_desc: []\noutput_desc: []", "bad-syntax", "a.yaml:1:6"),
    ("a.json", "", "no-definitions", "no operator"),
    ("a.json", SINGLE_OP, "wrong-file-kind", "atc --singleop"),
    ("a.json", {"soc": "x", "project_json": [operator()]}, "wrong-file-kind", "under `project_json`"),
    ("a.json", {"Foo": {"opInfo": {}}}, "wrong-file-kind", "information library"),
    ("a.json", {"name": "left-pad", "version": "1"}, "wrong-file-kind", "not an operator definition"),
    ("a.json", 'REGISTER_OP("A")', "wrong-file-kind", "`.txt`"),
    ("a.json", "<!DOCTYPE html><html>", "wrong-file-kind", "web page"),
    ("a.json", b"\x7fELF\2\1\1\0\0\0\0\0\0\0\0\0\3", "wrong-file-kind", "binary"),
    ("a.json", TEXTS["json"].encode("utf-16-le"), "wrong-file-kind", "no byte-order mark"),
    ("a.json", codecs.BOM_UTF16_LE + b"[\0]", "wrong-file-kind", "damaged"),
    ("a.json", workbook(), "wrong-file-kind", "`.xlsx`"),
    ("a.txt", [operator()], "wrong-file-kind", "`.json`"),
    ("a.h", "class Add : public OpDef {};", "wrong-file-kind", "OP_ADD(Name)"),
    ("a.cc", "int main() {}", "no-definitions", "no REGISTER_OP"),
    ("a.xls", OLD_EXCEL, "wrong-file-kind", "97-2003"),
    ("a.xlsx", OLD_EXCEL, "wrong-file-kind", "97-2003"),
    ("a.xlsx", workbook()[:900], "wrong-file-kind", "damaged"),
    ("a.xlsx", workbook(b"</sheetData>", b""), "wrong-file-kind", "damaged"),
    ("a.xlsx", workbook(b"<worksheet", b'<!DOCTYPE a [<!ENTITY b "c">]><worksheet'), "wrong-file-kind", "entities"),
    ("a.xlsx", archive(**{"word/document.xml": ""}), "wrong-file-kind", "Word"),
    ("a.xlsx", "Op,Classify\n", "wrong-file-kind", "CSV"),
    ("a.xlsx", "version https://git-lfs.github.com/spec/v1\n", "wrong-file-kind", "git lfs pull"),
    ("a.csv", "Op,Classify\n", "unknown-extension", ".xlsx"),
]


@pytest.mark.parametrize(("name", "content", "code", "text"), BAD_FILES, ids=[case[3] for case in BAD_FILES])
def test_a_bad_file_is_named_for_what_it_is(tmp_path, name, content, code, text):
    (error,) = errors(read(tmp_path, name, content))
    assert (error.code.slug, error.operator) == (code, None)
    assert text in str(error)


def test_paths(tmp_path):
    (tmp_path / "link.json").symlink_to(EXAMPLES / "add.json")
    assert only(read_definitions(tmp_path / "link.json")).name == "Add"
    assert errors(read_definitions(tmp_path / "lnk.json"))[0].help == "did you mean `link.json`?"
    assert codes(read_definitions(tmp_path)) == ["no-definitions"]


def doubling(first, step):
    return "\n".join([first, *(step.format(n=n, m=n - 1) for n in range(1, 41))])


PAST_THE_LIMITS = {
    "size.json": lambda: b" " * (limits.FILE_BYTES + 1),
    "values.json": lambda: "[" + "0," * (limits.VALUES + 1) + "]",
    "problems.json": lambda: json.dumps([0] * (limits.PROBLEMS + 1)),
    "depth.json": lambda: "[" * 100_000,
    "depth.yaml": lambda: "[" * 100_000,
    "aliases.yaml": lambda: doubling("a0: &a0 [x]", "a{n}: &a{n} [*a{m}, *a{m}]"),
    "operators.json": lambda: json.dumps([{"op": "A"}] * (limits.OPERATORS + 1)),
    "ports.json": lambda: json.dumps(operator(input_desc=[tensor("x")] * (limits.MEMBERS + 1))),
    "combinations.json": lambda: json.dumps(operator(input_desc=[tensor("x", ["ALL"] * 1000)])),
    "name.json": lambda: json.dumps(operator(op="A" * 101)),
    "pasting.cc": lambda: "#define P(x) x##x\n#define Q(x) P(x)\nREGISTER_OP(" + "Q(" * 30 + "a" + ")" * 31,
    "nesting.cc": lambda: "#define F(x) x\nREGISTER_OP(" + "F(" * 100 + ")" * 101,
    "condition.cc": lambda: "#if " + "(" * 1000 + "\nREGISTER_OP()",
    "unpacked.xlsx": lambda: workbook(b"<sheetData>", b"<sheetData>" + b" " * limits.UNPACKED_BYTES),
    "elements.xlsx": lambda: workbook(b"<sheetData>", b"<sheetData>" + b"<a/>" * limits.XML_ELEMENTS),
    "rows.xlsx": lambda: workbook(b"</sheetData>", b'<row r="9999999999"/></sheetData>'),
}
SLOW_TO_REACH = {
    "classes.yaml": lambda: "".join(
        f"- {{op: A{n}, input_desc: [{{name: x, type: '{'ALL ' * 180}'}}]}}\n" for n in range(600)
    ),
    "values.yaml": lambda: "- 0\n" * (limits.VALUES + 1),
    "tokens.cc": lambda: "REGISTER_OP" + ";" * limits.VALUES,
    "macros.cc": lambda: doubling("#define A0 x", "#define A{n} A{m} A{m}") + "\nREGISTER_OP(A40)",
}
UNDER_A_CAP = """
import resource, sys
from msopgen.readers import read_definitions
resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
for path in sys.argv[1:]:
    print(read_definitions(path).diagnostics[-1].code.slug)
"""


@pytest.mark.parametrize("cases", [PAST_THE_LIMITS, pytest.param(SLOW_TO_REACH, marks=pytest.mark.slow)])
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, monkeypatch, cases):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # openpyxl imports NumPy, which reserves memory for each thread
    for name, make in cases.items():
        content = make()
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    command = [sys.executable, "-c", UNDER_A_CAP, *(tmp_path / name for name in cases)]
    run = subprocess.run(command, cwd=EXAMPLES.parent, capture_output=True, text=True)
    assert dict(zip(cases, run.stdout.splitlines(), strict=False)) == dict.fromkeys(cases, "input-limit"), run.stderr


def test_a_merge_over_the_whole_sheet_costs_nothing(tmp_path):
    assert only(read(tmp_path, "a.xlsx", workbook(b'ref="A4:A6"', b'ref="A4:XFD1048576"'))).name == "Add"


def test_many_operators_in_one_file(tmp_path):
    add = only(read_definitions(EXAMPLES / "add.json"))
    many = [type(add)(f"Add{number}", add.inputs, add.outputs) for number in range(50)]
    for extension, writer in WRITERS.items():
        assert list(read(tmp_path, f"many{extension}", writer(many)).operators) == many
