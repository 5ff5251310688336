import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from msopgen.diagnostics import MsopgenError
from msopgen.syntax import cpp, ini
from msopgen.syntax.text import Style, decode
from tests.readers.helpers import operator
from tests.support.projects import make_project, run_cli

TEXT = "op: Add\ndoc: 逐元素相加\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "gb18030"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_file_is_written_back_as_it_was_saved(encoding, mark):
    mark = "\ufeff" if encoding.endswith(("le", "be")) else mark
    data = (mark + TEXT.replace("\n", "\r\n")).encode(encoding)
    text, style = decode(data)
    assert (text, style.encode(text)) == (TEXT, data)


@given(st.binary(max_size=40), st.sampled_from([b"", b"\xef\xbb\xbf"]), st.sampled_from([b"\n", b"\r\n"]))
def test_any_bytes_in_a_comment_survive(line, mark, newline):
    data = mark + b"int main() {}  // " + line.translate(None, b"\0\r\n") + newline + b"int another;" + newline
    text, style = decode(data * 3)
    assert "\r" not in text and style.encode(text) == data * 3


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")))
@example("3×3 kernel")
@example("N×C×H×W, 1/√d")
@example("/* ---------------")
def test_valid_utf8_is_always_read_as_that(text):
    assert decode(f"{text}\n".encode()) == (f"{text}\n", Style())


def test_a_character_that_the_encoding_lacks_is_refused():
    _, style = decode("op: Add\ndoc: café crème\n".encode("cp1252"))
    with pytest.raises(MsopgenError, match="Windows-1252"):
        style.encode(TEXT)


def test_ini_lines():
    text = "early=1\n [ Add ]\n; a=1\n\nx.name = a=b\nwhat\n[Sub]\n"
    kinds = ["setting", "section", "comment", "blank", "setting", "other", "section"]
    assert [line.kind for line in ini.lines(text)] == kinds
    assert ini.sections(text) == {"Add": {"x.name": "a=b"}, "Sub": {}}


@given(st.text("a1 \n/*\"'R()#.<", max_size=20))
def test_scanning_leaves_out_only_spaces(text):
    assert "".join("".join(token.text for token in cpp.scan(text)).split()) == "".join(text.split())


def test_an_ini_in_utf16_gets_one_verdict(tmp_path):
    project = make_project(tmp_path, operator())
    (ini,) = project.glob("cpukernel/**/*.ini")
    ini.write_text(ini.read_text(), "utf-16")
    for command in ("check", "test"):
        run = run_cli(command, project)
        assert run.code == 1 and "UTF-16" in run.out + run.err
