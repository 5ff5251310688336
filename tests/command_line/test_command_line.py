import io
import os
import pty
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

import msopgen
from msopgen.cli.app import COMMANDS
from msopgen.cli.output import progress_bar
from tests.projects.samples import KERNEL, operator
from tests.support.projects import run_cli, write_definition

HOME = Path(msopgen.__file__).parent.parent


@pytest.fixture
def gen(tmp_path):
    """The arguments of a working command."""
    return ["gen", "-i", write_definition(tmp_path, operator()), "-c", "aicpu", "-out", tmp_path / "project"]


def run(*arguments, python=("-m", "msopgen"), env=(), **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL, **options}
    return subprocess.run([sys.executable, *python, *arguments], text=True, env=os.environ | dict(env), **options)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_an_example(command):
    shown = run_cli(command, "-h")
    assert shown.code == 0 and f"\n    msopgen {command} " in shown.out


def test_the_overview_lists_the_commands():
    shown = run_cli("--help").out
    assert all(f"\n  {command}" in shown for command in COMMANDS) and "sim" not in shown.split()
    assert run_cli("nonsense").code == run_cli("gen").code == 2


def test_the_version_tells_this_tool_from_the_vendors():
    shown = run_cli("--version")
    assert shown.code == 0 and shown.out.startswith(f"msopgen {msopgen.__version__} ") and "not Huawei's" in shown.out


def test_sim_is_not_offered():
    shown = run_cli("sim", "-c", "core0", "-d", "dump", "-out", "trace", "-h")
    assert shown.code == 1 and "`msopgen sim` is not offered" in shown.err


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("-outdir", "-out or --output"),
        ("-output", "-out or --output"),
        ("-o", "-op or --operator, or -out or --output"),
        ("-framework", "-f or --framework"),
        ("-mode", "-m or --mode"),
        ("-input", "-i or --input"),
        ("-compute_unit", "-c or --compute_unit"),
        ("-lang", "-lan or --language"),
        ("-all", "--all"),
    ],
)
def test_a_mistyped_flag_gets_a_suggestion(gen, typed, meant):
    shown = run_cli(*gen, typed, "x")
    assert shown.code == 2 and f"No such option: {typed}. Did you mean {meant}" in shown.err


@pytest.mark.parametrize(
    ("typed", "example"),
    [
        ("gen add.json", "gen -i add.json"),
        ("update -out x", "update my_ops"),
        ("remove Add x", "remove Add -out my_ops"),
        ("check -i x", "check my_ops"),
        ("convert x", "convert -i tasks.xlsx"),
        ("new", "new scale_add.yaml"),
        ("compile x", "compile -i my_ops"),
        ("test -i x", "test my_ops"),
    ],
)
def test_a_usage_error_shows_an_example(typed, example):
    shown = run_cli(*typed.split())
    line = shown.err.splitlines()[1]
    assert shown.code == 2 and line.startswith("Example: ") and example in line


def test_no_summary_of_a_command_is_cut_short(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert "..." not in run_cli("-h").out.partition("Commands:")[2]


@pytest.mark.parametrize(
    "flags", [["-fonnx", "-m0"], ["-f=onnx", "-m=0", "-op=Add"], ["--framework=ONNX", "-lan", "py"]]
)
def test_values_may_be_attached(gen, flags):
    assert "onnx_plugin" in run_cli(*gen, *flags, "-v").out


def test_a_value_may_look_like_a_flag(gen, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "`msopgen test ./-outdir`" in run_cli(*gen[:-1], "-outdir").out


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("msopgen up", "update"),
        ("msopgen gen --kee", "--keep-going"),
        ("msopgen gen -f tf,on", "tf,onnx"),
        ("msopgen gen -c ai_core-ascend310p", "ai_core-ascend310p"),
    ],
)
def test_completion(monkeypatch, line, offered):
    monkeypatch.setenv("_MSOPGEN_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", line)
    monkeypatch.setenv("COMP_CWORD", str(line.count(" ")))
    assert run_cli().out.split() == [offered]


def test_colour_appears_only_on_a_terminal(tmp_path):
    def on_terminal(**variables):
        ours, theirs = pty.openpty()
        run("update", tmp_path, stderr=theirs, env={"TERM": "xterm", "NO_COLOR": "", **variables})
        shown = os.read(ours, 4096)
        os.close(ours), os.close(theirs)
        return shown

    assert b"\x1b[31merror[not-a-project]" in on_terminal()
    assert b"\x1b" not in on_terminal(NO_COLOR="1")
    assert "\x1b" not in run_cli("update", tmp_path).err


@pytest.mark.parametrize(("terminal", "seconds", "shown"), [(True, 2, True), (True, 0, False), (False, 2, False)])
def test_only_long_runs_on_a_terminal_show_progress(monkeypatch, terminal, seconds, shown):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", stream)
    with mock.patch("time.monotonic", return_value=0) as clock, progress_bar("Generating") as progress:
        clock.return_value = seconds
        progress(3, 10)
    assert "3/10" in stream.getvalue() if shown else not stream.getvalue()


def test_a_closed_pipe_gives_no_traceback(gen):
    reader, writer = os.pipe()
    os.close(reader)
    done = run(*gen, stdout=writer)
    os.close(writer)
    assert "Error" not in done.stderr and "Exception" not in done.stderr and (gen[-1] / KERNEL).exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_under_the_output_gives_no_traceback(gen):
    with Path("/dev/full").open("w") as full:
        done = run(*gen, stdout=full)
    assert done.returncode == 1 and done.stderr.endswith("No space left on device\n") and "Traceback" not in done.stderr


def test_names_need_not_fit_the_locale(gen):
    done = run(*gen[:-1], gen[-1] / "算子", env={"PYTHONIOENCODING": "ascii"})
    assert done.stdout.endswith("Generation completed.\n")


HEAVY = "numpy openpyxl rich onnx torch ruamel ctypes msopgen.testing msopgen.host.build.builder"
UNUSED = f"{HEAVY} yaml msopgen.checking msopgen.syntax.cpp msopgen.workspace.merge msopgen.project.vendor"


@pytest.mark.parametrize(
    ("keys", "flags", "unused", "most"),
    [
        ({}, ["-c", "aicpu"], f"{UNUSED} msopgen.expr.parser msopgen.formula msopgen.host msopgen.targets.ascendc", 99),
        ({}, ["-c", "ai_core-ascend910b4", "-lan", "cpp"], f"{UNUSED} msopgen.formula msopgen.targets.aicpu", 115),
        ({"compute": "z = x + y"}, ["-c", "aicpu"], f"{UNUSED} msopgen.formula.ascendc msopgen.formula.reference", 135),
    ],
    ids=["AI CPU", "Ascend C", "formula"],
)
def test_gen_loads_only_what_it_needs(tmp_path, keys, flags, unused, most):
    source = write_definition(tmp_path, operator(**keys))
    modules = loaded_by("gen", "-i", source, "-out", tmp_path / "project", *flags)
    assert "jinja2" in modules and not modules.intersection(unused.split())
    assert sum(name.startswith("msopgen.") for name in modules) <= most


def test_help_loads_no_machinery():
    assert not loaded_by("--help").intersection([*HEAVY.split(), "jinja2", "msopgen.readers", "msopgen.project"])


def loaded_by(*arguments):
    script = "import sys; from msopgen.cli import main\ntry: main()\nfinally: print(*sys.modules, file=sys.stderr)"
    done = run(*arguments, python=("-c", script))
    assert done.returncode == 0, done.stderr
    return set(done.stderr.splitlines()[-1].split())


def test_the_second_name_is_used_in_advice(gen, monkeypatch):
    monkeypatch.setattr("sys.argv", ["/venv/bin/opgen"])
    assert "`opgen test " in run_cli(*gen).out and run_cli("-h").out.startswith("Usage: opgen ")


def test_it_starts_under_a_toolkits_pythonpath(gen, tmp_path):
    (tmp_path / "toolkit/msopgen").mkdir(parents=True)
    (tmp_path / "toolkit/msopgen/__init__.py").write_text("raise SystemExit('the vendor package')")
    toolkit = {"env": {"PYTHONPATH": f"{tmp_path / 'toolkit'}:{HOME}"}, "cwd": tmp_path}
    assert "the vendor package" in run("--version", **toolkit).stderr
    script = ("-c", "from msopgen_launcher import main; main()")  # what `msopgen` and `opgen` run
    assert run(*gen, python=script, **toolkit).stdout.endswith("Generation completed.\n")
