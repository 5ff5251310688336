"""A fault at every file-system step of a write, real kills, and runs at the same time."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from unittest import mock

import pytest

from msopgen.project import open_project
from tests.projects.samples import ALPHA, BODY, KERNEL, append, edit, operator, refused, update
from tests.support.projects import make_project, run_cli, snapshot, write_definition

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

PROTO = "op_proto/add.h"
WRITING_EVENTS = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.chmod", "os.chown", "os.utime"}
NOT_REACHED, TRACEBACK = 100, 101


def disk_full():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def run_with_fault(arguments, fault, due):
    """Run a command in a child, where `fault` strikes before the first writing step for which `due` is true."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    status, struck = TRACEBACK, []

    def step(*details):
        if not struck and due(*details):
            struck.append(True)
            fault()

    def audit(event, details):
        if event in WRITING_EVENTS or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
            step(event, *details)

    def stepping(function):
        return lambda *details: (step(function.__name__, *details), function(*details))[1]

    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.write, os.fsync = stepping(os.write), stepping(os.fsync)
        sys.addaudithook(audit)
        code = run_cli(*arguments).code
        status = code if struck else NOT_REACHED
    finally:
        os._exit(status)


def at_step(number):
    steps = itertools.count()
    return lambda *details: next(steps) == number


def at_rename_of(name):
    return lambda event, *details: event == "os.rename" and str(details[1]).endswith(name)


def visible(root):
    found = snapshot(root) if root.exists() else {}
    return {path: data for path, data in found.items() if not path.startswith(".msopgen")}


def prepare(scenario, project):
    """Returns the command. Each one but the first merges into an edited file or deletes beside one."""
    edit(project / PROTO, "#include", "// mine\n#include")
    source = write_definition(project.parent, operator("Mul"))
    if scenario == "create":
        shutil.rmtree(project)
        return ["gen", "-i", source, "-c", "aicpu", "-out", project]
    if scenario == "append":
        write_definition(project.parent, [operator(attr=[ALPHA]), operator("Mul")])
        return ["gen", "-i", source, "--all", "-m", "1", "-f", "onnx", "-out", project]
    if scenario == "remove":
        append(project, operator("Mul"))
        return ["remove", "Add", "-out", project]
    edit(project / "ops/add.yaml", "output_desc:", "attr: [{name: alpha, type: float}]\noutput_desc:")
    return ["update", project]


@pytest.mark.parametrize("fault", [disk_full, kill, ctrl_c])
@pytest.mark.parametrize(
    ("scenario", "stride"),
    [
        ("update", 7),
        *(pytest.param(name, 1, marks=pytest.mark.slow) for name in ("create", "append", "update", "remove")),
    ],
)
def test_a_fault_at_any_step_loses_nothing(project, tmp_path, scenario, stride, fault):
    command, saved = prepare(scenario, project), tmp_path / "saved"
    if project.exists():
        project.rename(saved)

    def reset():
        shutil.rmtree(project, ignore_errors=True)
        if saved.exists():
            shutil.copytree(saved, project)

    reset()
    begin = visible(project)
    assert run_cli(*command).code == 0
    expected, end = snapshot(project), visible(project)
    for number in itertools.count(step=stride):
        reset()
        status = run_with_fault(command, fault, at_step(number))
        if status == NOT_REACHED:
            break
        assert status in {disk_full: (0, 1), kill: (-signal.SIGKILL,), ctrl_c: (130,)}[fault], number
        unfinished, now = (project / ".msopgen/pending").exists(), visible(project)
        assert all(now.get(path) in (begin.get(path), end.get(path)) for path in {*now, *begin}), number
        assert now in (begin, end) or (unfinished and fault is not ctrl_c), number
        # Only a command that had finished can find nothing left to do.
        assert run_cli(*command).code == 0 or (now == end and not unfinished), number
        assert snapshot(project) == expected, number
    print(f"{number} steps")
    assert number > 20


@pytest.fixture
def interrupted(project):
    """An update, committed and killed before it reached the prototype."""
    assert run_with_fault(prepare("update", project), kill, at_rename_of(PROTO)) == -signal.SIGKILL
    return project


def test_recovery_is_told_even_if_the_command_fails(interrupted):
    run = run_cli("remove", "Other", "-out", interrupted)
    assert run.code == 1 and "note[interrupted]" in run.err and "alpha" in (interrupted / PROTO).read_text()


def test_an_unfinished_write_is_not_read(interrupted):
    refused(interrupted, "interrupted", lambda: run_cli("update", interrupted, "--dry-run"))


@pytest.mark.parametrize("scenario", ["create", "remove"])
def test_repeating_an_interrupted_command_succeeds(project, scenario):
    command = prepare(scenario, project)
    run_with_fault(command, kill, at_rename_of(".msopgen/staging"))
    run = run_cli(*command)
    assert run.code == 0 and "note[interrupted]" in run.err


def test_an_edit_made_after_the_crash_is_merged_once(interrupted, tmp_path):
    edit(interrupted / PROTO, "// mine\n", "// mine\n// later\n")
    shutil.copytree(interrupted, tmp_path / "saved")
    assert "warning[edited-meanwhile]" in update(interrupted).err
    expected = snapshot(interrupted)
    assert expected[PROTO].count(b"// later") == expected[PROTO].count(b"alpha") == 1
    for number in range(12):
        shutil.rmtree(interrupted)
        shutil.copytree(tmp_path / "saved", interrupted)
        assert run_with_fault(["update", interrupted], kill, at_step(number)) == -signal.SIGKILL
        update(interrupted)
        assert snapshot(interrupted) == expected, number


def test_a_file_edited_after_the_crash_is_not_deleted(project):
    run_with_fault(
        prepare("remove", project),
        kill,
        lambda event, *_: event == "os.remove" and (project / ".msopgen/pending").exists(),
    )
    edit(project / "op_proto/add.cc", "#include", "// later\n#include")
    update(project)
    assert "// later" in (project / "op_proto/add.cc").read_text()


def test_a_subfolder_on_another_mount(project, tmp_path):
    def rename(source, destination):
        if "/.msopgen/" in str(source) and "/framework/" in str(destination):
            raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))
        os.rename(source, destination)  # noqa: PTH104 - this replaces `Path.rename`

    shutil.copytree(project, tmp_path / "plain")
    append(tmp_path / "plain", operator("Mul"), "-f", "tf,onnx")
    with mock.patch.object(Path, "rename", rename):
        append(project, operator("Mul"), "-f", "tf,onnx")
    assert snapshot(project) == snapshot(tmp_path / "plain")


@pytest.mark.parametrize("path", [PROTO, "op_proto", ".msopgen"])
def test_a_read_only_file_stops_the_whole_write(project, path):
    command = prepare("update", project)
    (project / path).chmod(0o555)
    assert f"{path}: error" in refused(project, "read-only", lambda: run_cli(*command)).err
    (project / path).chmod(0o755)
    assert run_cli(*command).code == 0


def start(*arguments):
    command = [sys.executable, "-m", "msopgen", *map(str, arguments)]
    # A test run that a shell put in the background ignores SIGINT, and its children would inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=heed)


def finish(processes):
    return [(process.communicate()[1], process.returncode)[::-1] for process in processes]


def test_eight_appends_at_once_all_arrive(project):
    sources = [write_definition(project.parent, operator(f"Op{n}"), f"{n}.json") for n in range(8)]
    runs = finish([start("gen", "-i", source, "-m", "1", "-f", "caffe", "-out", project) for source in sources])
    assert [code for code, _ in runs] == [0] * 8, runs
    assert len(open_project(project).entries()) == 9 and BODY in (project / KERNEL).read_text()
    assert (project / "custom.proto").read_text().count("message Op") == 8
    assert "up to date" in update(project).out


def test_of_two_creations_at_once_one_wins(root, tmp_path):
    sources = [write_definition(tmp_path, operator(name), f"{name}.json") for name in ("Add", "Mul")]
    won, lost = sorted(finish([start("gen", "-i", source, "-c", "aicpu", "-out", root) for source in sources]))
    assert (won[0], lost[0]) == (0, 1) and "project-exists" in lost[1]
    assert len(open_project(root).entries()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_signal_from_outside_while_it_writes(project, tmp_path, number):
    shutil.copytree(project, tmp_path / "calm/project")
    source = write_definition(tmp_path, [operator(f"Op{n}") for n in range(150)])
    make_project(tmp_path / "calm", source, "-m", "1")
    process = start("gen", "-i", source, "--all", "-m", "1", "-out", project)
    while process.poll() is None and not (project / ".msopgen/staging").exists():
        time.sleep(0.001)
    process.send_signal(number)
    ((code, errors),) = finish([process])
    assert code in (130, -number) and "Traceback" not in errors
    append(project, source, "--all")
    assert snapshot(project) == snapshot(tmp_path / "calm/project")
