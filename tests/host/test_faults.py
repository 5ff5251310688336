"""Kernels that go wrong under test: where it happened, state between calls, and what is left running."""

import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace as changed
from pathlib import Path

import numpy as np
import pytest

import msopgen
from msopgen.host.backend import Conditions
from msopgen.host.build.compiler import Variant
from msopgen.running.kernels import Kernels
from tests.support.kernels import attr, operator, port, write_kernel
from tests.support.projects import make_project

CONDITIONS = Conditions(Variant.for_tests(False, None), timeout=60)
FAULTS = {
    "null": "*static_cast<volatile int*>(nullptr) = 1;",
    "index": "args.y[args.x.size()] = 0;",
    "vector": "args.y[0] = std::vector<int>(2)[args.x.size() + 5];",
    "deep": "struct F { static int R(volatile int n) { return n ? R(n + 1) * R(n) : 0; } }; args.y[0] = F::R(1);",
    "hang": 'std::fclose(std::fopen(args.mark.c_str(), "w")); for (volatile int i = 1; i;) {}',
    "once": "static bool done = false; if (done) return Ok(); done = true;",
    "first": "static const float first = args.x[0]; args.y[0] = first; return Ok();",
    "part": "static float calls = 0; args.y[0] = ++calls; return Ok();",
    "stuck": "static volatile bool held = false; while (held) {} held = true;",
    "later": "static int calls = 0; if (calls++) std::abort();",
}
LINES = {name: f'if (args.fault == "{name}") {{ {code} }}' for name, code in FAULTS.items()}
X = np.float32([3])


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    attrs = [attr("fault", "string", ""), attr("mark", "string", os.devnull)]
    root = make_project(tmp_path_factory.mktemp("faults"), operator("Faulty", [port("x")], [port("y")], attrs))
    write_kernel(root, "faulty", "\n".join([*LINES.values(), 'std::puts("ran"); args.y[0] = args.x[0];']))
    return root


@pytest.fixture(scope="module")
def faulty(root):
    return Kernels(root, CONDITIONS).function("Faulty")


def line_of(error):
    place = error.value.diagnostics[0].place
    return Path(place.file).read_text().splitlines()[place.line - 1].strip()


@pytest.mark.parametrize("fault", ["null", "index", "vector", "deep", "later"])
def test_a_fault_names_the_users_line(faulty, fault):
    with pytest.raises(RuntimeError) as caught:
        faulty(X, fault)
    assert line_of(caught) == LINES[fault]


@pytest.mark.parametrize("fault", ["hang", pytest.param("stuck", marks=pytest.mark.slow)])
def test_a_hang_names_the_users_line(root, fault):
    with pytest.raises(RuntimeError, match="did not finish in") as caught:
        Kernels(root, changed(CONDITIONS, timeout=0.7)).function("Faulty")(X, fault)
    assert line_of(caught) == LINES[fault]


def test_a_kernel_that_is_right_only_at_first_fails(root, faulty, capsys):
    assert (faulty(X), capsys.readouterr().out) == (3, "ran\n")
    with pytest.raises(RuntimeError, match=r"kernel-keeps-state.*gives another `y`"):
        faulty(X, "once")
    assert faulty(X, "first") == 3
    with pytest.raises(RuntimeError, match="kernel-keeps-state"):
        faulty(X + 1, "first")
    assert Kernels(root, changed(CONDITIONS, repeat=False)).function("Faulty")(X, "once") == 3


def test_an_unwritten_part_is_not_put_down_to_state(faulty):
    with pytest.raises(RuntimeError, match=r"output-unwritten.*never writes 5 of the 6 elements of `y`, from \[0, 1\]"):
        faulty(np.ones((2, 3), np.float32), "part")


@pytest.mark.parametrize("number", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.slow)])
def test_the_runner_ends_with_its_parent(root, faulty, tmp_path, number):
    faulty(X)
    mark = tmp_path / "hanging"
    # A process that was started in the background inherits an ignored SIGINT.
    script = "import msopgen, signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
    script += f"msopgen.load({str(root)!r}).faulty(1.0, 'hang', {str(mark)!r})"
    environment = os.environ | {"MSOPGEN_ISOLATE": "1"}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, stderr=subprocess.DEVNULL) as parent:
        while not mark.exists() and parent.poll() is None:
            time.sleep(0.02)
        states = [path for path in Path("/proc").glob("[0-9]*/stat") if state(path)[1:2] == [str(parent.pid)]]
        parent.send_signal(number)
    assert len(states) == 1
    deadline = time.monotonic() + 20
    while state(states[0])[:1] not in ([], ["Z"]):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def state(path):
    """A process's state and parent, or nothing once it is gone."""
    try:
        return path.read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_gdb_stops_at_the_first_line_and_shows_the_arguments(root):
    script = f"""
from msopgen.host.backend import Conditions
from msopgen.host.build.compiler import Variant
from msopgen.running.kernels import Kernels
faulty = Kernels({str(root)!r}, Conditions(Variant.for_tests(False, None), debug=True)).function("Faulty")
print("result", faulty([1.5, 2], "none")[0])
"""
    shown = subprocess.run([sys.executable, "-c", script], input="continue\nquit\n", capture_output=True, text=True)
    for text in (LINES["null"], "x = DT_FLOAT [2] = {1.5, 2}", 'fault = "none"', "result 1.5"):
        assert text in shown.stdout, shown.stdout + shown.stderr


def test_an_unreadable_source_is_named(root, monkeypatch):
    def read_bytes(path, original=Path.read_bytes):
        if path.name == "faulty_kernel.cc":
            raise PermissionError(13, "Permission denied")
        return original(path)

    monkeypatch.setattr(Path, "read_bytes", read_bytes)
    with pytest.raises(msopgen.MsopgenError, match=r"faulty_kernel.cc: error\[unreadable-kernel\].*Permission denied"):
        msopgen.load(root).faulty(X)
