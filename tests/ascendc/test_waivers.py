"""Each way to accept a finding, and what the reports then say."""

import json
import shutil

import numpy as np
import pytest

import msopgen
from msopgen.diagnostics import Diagnostic, Place, Severity
from msopgen.host.ascendc.codes import KernelCode
from msopgen.host.ascendc.verdicts import allowed, settled
from tests.ascendc.bare import bare_project
from tests.support.kernels import msopgen_test, operator, port
from tests.support.projects import make_project, run_cli

BODY = """
  if (GetBlockIdx() != 0) return;
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 256);
  LocalTensor<float> a = buffer.Get<float>();
  DataCopy(a, x, 8);
  PipeBarrier<PIPE_ALL>();
  DataCopy(y, a, 8);
  if (data.mode == 1) Adds(a[16], a[1], 1.0f, 1);
  if (data.mode == 2) Adds(a[16], a[1], 1.0f, 1);  // msopgen: allow(misaligned)
  if (data.mode == 3) Trap();  // msopgen: allow(assertion)
  if (data.mode == 4) DataCopy(z, a, 8);
"""
TEST = """
import pytest
from msopgen.testing import cases

@pytest.mark.parametrize("case", cases(__file__, "Bare", shapes=[(7,)], attrs=[{"mode": 1}]), ids=str)
def test_bare(case):
    case.check(lambda args: args.x)
"""
X = np.ones(8, np.float32)


def finding(place=None, **more):
    return Diagnostic(Severity.ERROR, KernelCode["INPUT_WRITTEN"], "it writes", place, "do not", **more)


@pytest.mark.parametrize(
    ("allow", "is_accepted"),
    [
        ("input-written", True),
        (["leak", " input-written : x "], True),
        ("leak,input-written:x", True),
        (["input-written:y"], False),
        (["leak"], False),
        (None, False),
    ],
)
def test_a_waiver_names_a_code_and_perhaps_a_port(allow, is_accepted):
    (result,) = settled([finding(port="x")], allowed(allow))
    assert (result.severity is Severity.NOTE, "accepted: it writes" in str(result)) == (is_accepted, is_accepted)


@pytest.mark.parametrize("allow", ["input-writen", ["input-written:"], "input-written:x:y", 7, ["all"]])
def test_a_waiver_that_could_accept_nothing_is_refused(allow):
    with pytest.raises(msopgen.MsopgenError, match=r"bad-waiver(?s:.*)input-written"):
        allowed(allow)


@pytest.mark.parametrize(
    ("text", "is_accepted"),
    [
        ("A();\nHERE(x);  // 中文 msopgen: allow(leak, input-written:x)\n", True),
        ("A();\n// msopgen: allow(input-written)\n// as the caller expects\nHERE(x);\n", True),
        ("Call(a,  /* msopgen:allow (input-written) */\n     HERE(x));\n", True),
        ("HERE(a,\n     b);  // msopgen: allow(input-written)\n", True),
        ("A();  // msopgen: allow(input-written)\nHERE(x);\nB();  // msopgen: allow(input-written)\n", False),
        ("// msopgen: allow(input-written)\n\nHERE(x);", False),
        ("HERE(x);  // msopgen: allow(input-written:y)", False),
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\n"), ("gb18030", "\r\n")])
def test_a_comment_serves_its_own_statement(tmp_path, text, is_accepted, encoding, newline):
    (tmp_path / "k.cpp").write_bytes(text.replace("\n", newline).encode(encoding))
    place = Place(str(tmp_path / "k.cpp"), text.partition("HERE")[0].count("\n") + 1)
    assert settled([finding(place, port="x")], ())[0].accepted == is_accepted


def test_the_settings_accept_warnings_of_check_and_no_error(tmp_path):
    root = make_project(tmp_path, operator("Add", [port("x")], [port("y", infer_shape="x")]))
    settings = (root / "msopgen.yaml").read_text()
    (root / "msopgen.yaml").write_text(f"{settings}allow: [built-in-name, out-of-date, input-written: x]\n")
    run = run_cli("check", root)
    assert (run.out, "note[built-in-name]: accepted: " in run.err) == ("Check passed; 1 finding accepted.\n", True)
    assert [change.path for change in msopgen.update(root).changes if change.writes] == []
    (root / "ops/add.yaml").write_text((root / "ops/add.yaml").read_text().replace("name: y", "name: z"))
    assert "error[out-of-date]" in run_cli("check", root).err
    (root / "msopgen.yaml").write_text(f"{settings}allow: builtin-name\n")
    assert "did you mean `built-in-name`?" in run_cli("check", root).err


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = bare_project(tmp_path_factory.mktemp("waivers"), BODY)
    (root / "tests").mkdir()
    (root / "tests/test_bare.py").write_text(TEST)
    return root


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_load_a_call_and_a_comment(root):
    bare = msopgen.load(root).bare
    assert bare(X, X, 1, allow=["misaligned"]).tolist() == bare(X, X, 2).tolist() == X.tolist()
    assert [item.code.slug for item in bare.executor.findings if item.accepted] == ["misaligned"]
    with pytest.raises(msopgen.MsopgenError, match="misaligned"):
        bare(X, X, 1)
    assert msopgen.load(root, allow=["misaligned"]).bare(X, X, 1).tolist() == X.tolist()
    assert bare(X, X.copy(), 4, allow=["input-written:z"]).tolist() == X.tolist()
    with pytest.raises(msopgen.MsopgenError, match="input-written"):
        bare(X, X.copy(), 4, allow=["input-written:x"])
    with pytest.raises(msopgen.MsopgenError, match=r"error\[assertion"):
        bare(X, X, 3)


@pytest.mark.slow
def test_the_report_lists_what_was_accepted_and_with_v_the_notes(root):
    assert msopgen_test(root).returncode == 1
    run = msopgen_test(root, "--allow", "misaligned")
    assert (run.returncode, run.stdout.count("note[misaligned]: accepted: ")) == (0, 1), run.stdout
    assert "note[global-overrun]" not in run.stdout
    assert "note[global-overrun]" in msopgen_test(root, "--allow", "misaligned", "-v").stdout


@pytest.mark.slow
def test_bench_gives_its_counts_beside_an_error(root, tmp_path):
    bench = ("bench", root, "--shape", "8", "--attr", "mode=1")
    run = run_cli(*bench, "--format", "json")
    assert (run.code, "error[misaligned]" in run.err, json.loads(run.out)[0]["cores"][0]["copies"]) == (1, True, 2)
    run = run_cli(*bench, "--allow", "misaligned")
    assert (run.code, "accepted" in run.err, "Unified Buffer" in run.out) == (0, True, True)
    (test,) = (shutil.copytree(root, tmp_path / "project") / "tests").glob("test_*.py")
    test.write_text(test.read_text().replace("shapes=", 'allow=["misaligned"], shapes='))
    run = run_cli("bench", tmp_path / "project", *bench[2:])
    assert (run.code, "accepted" in run.err) == (0, True), run.err
