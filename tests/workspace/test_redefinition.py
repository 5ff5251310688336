"""`gen -m 1` on a definition that the user has saved their own way."""

import pytest

from msopgen import generate
from msopgen.project import open_project
from tests.support.projects import make_project

SOURCE = "op: Sub\ninput_desc: [{name: x, type: [float32]}]\noutput_desc: [{name: y, type: [float32]}]\n"


def redefined(tmp_path, mine):
    source = tmp_path / "sub.yaml"
    source.write_text(SOURCE)
    project = make_project(tmp_path / "p", source)
    (project / "ops/sub.yaml").write_bytes(mine)
    source.write_text(SOURCE.replace("float32", "float32, int32"))
    generate(source, project, append=True)
    op = open_project(project).entry("Sub").op
    assert len(op.inputs[0].dtypes) == 2
    return op, (project / "ops/sub.yaml").read_bytes()


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_the_encoding_stays(tmp_path, encoding):
    op, data = redefined(tmp_path, f"# 中文\ndoc: 中文算子\n{SOURCE}".encode(encoding))
    assert op.doc == "中文算子" and data.decode(encoding).startswith("# 中文\ndoc: 中文算子\n")


def test_remarks_stay(tmp_path):
    _, data = redefined(tmp_path, f"comment: ticket 4711\n{SOURCE.replace('x,', 'x, shape: [8, 128],')}".encode())
    assert b"comment: ticket 4711" in data and b"shape: [8, 128]" in data


def test_a_full_width_colon_is_read_as_update_reads_it(tmp_path):
    mine = SOURCE.replace(" [{name: x, type: [float32]}]", "\n  - name: x  # left\n    type：[float32]")
    assert b"# left" in redefined(tmp_path, mine.encode())[1]


def test_a_file_that_cannot_be_rewritten_is_saved_first(tmp_path):
    mine = f"remark: 2020-13-45\n{SOURCE}".encode()
    redefined(tmp_path, mine)
    assert next(tmp_path.rglob("sub.yaml.orig")).read_bytes() == mine
