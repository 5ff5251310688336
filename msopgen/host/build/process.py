"""Run a kernel's program in a process of its own, or under gdb. The program calls `Watch()` of `crash.h`."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from msopgen.diagnostics import MsopgenError, Place
from msopgen.host.build.frames import look_up, places_in
from msopgen.host.errors import HostCode, host_error

SANITIZED_STATUS = 86  # their own is 1, which any program may return
_SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": f"detect_leaks=0:handle_abort=1:print_legend=0:exitcode={SANITIZED_STATUS}",
    "UBSAN_OPTIONS": f"print_stacktrace=1:exitcode={SANITIZED_STATUS}",
}
_FRAME = re.compile(r"\x01frame (.*)\n")
_REPORT_LINES = 25
KEPT_BYTES = 2**20  # of what a kernel prints in a loop that never ends


class Ending(NamedTuple):
    status: int  # a signal's number is negative
    printed: str
    frames: list[str]  # where it was stopped, innermost first
    timeout: float | None = None  # the time that it ran out of

    @property
    def sanitized(self) -> bool:
        return "Sanitizer" in self.printed or "runtime error:" in self.printed

    def describe(self) -> str:
        """To follow "the kernel"."""
        if self.timeout is not None:
            return f"did not finish in {self.timeout:g} s"
        if self.sanitized:
            return "was stopped by the sanitizer"
        if self.status == -signal.SIGFPE:
            return "crashed: it divided an integer by zero, perhaps by the size of an empty tensor"
        if self.status < 0:
            return f"crashed: {signal.strsignal(-self.status)}"
        return f"ended the process with status {self.status}"

    def error(self, subject: str, place: Place | None, remedy: str | None) -> MsopgenError:
        """`subject` is as in "Add: the kernel". What the program printed last is shown below."""
        lines = self.printed.strip().partition("\nShadow bytes")[0].splitlines()
        shown = (f"  {line[:240]}" for line in (lines if self.sanitized else lines[-_REPORT_LINES:]))
        if self.timeout is not None:
            remedy = "look for a loop that never ends, or raise `--timeout`"
        return host_error(HostCode.KERNEL_CRASHED, "\n".join([f"{subject} {self.describe()}", *shown]), remedy, place)

    def place(self, is_own: Callable[[str], bool]) -> Place | None:
        """The innermost line in a file that `is_own`."""
        lines = look_up(self.frames)
        reported = places_in(self.printed) if self.sanitized else []
        found = (*reported, *(place for frame in self.frames for place in lines[frame]))
        return next((place for place in found if is_own(place.file)), None)


def run(
    command: Sequence[str],
    timeout: float | None,
    variables: Mapping[str, str] | None = None,
) -> Ending:
    """Neither the program nor a child of it outlives this call, however that ends."""
    with start(command, variables) as child:
        output, expired = _watch(child, timeout)
    return ending(child.returncode, output, timeout if expired else None)


def start(
    command: Sequence[str], variables: Mapping[str, str] | None = None, stdin: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    environment = _environment({"MSOPGEN_PARENT": str(os.getpid()), **(variables or {})})
    try:
        return subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            start_new_session=True,
        )
    except OSError as error:
        remedy = "set MSOPGEN_CACHE to another folder, on a file system that allows programs"
        raise host_error(HostCode.CACHE_UNUSABLE, f"the kernels cannot be run: {error}", remedy) from None


def ending(status: int, output: bytes | bytearray, expired: float | None) -> Ending:
    printed = output.decode(errors="replace")
    return Ending(status, _FRAME.sub("", printed), _FRAME.findall(printed), expired)


def _watch(child: subprocess.Popen[bytes], timeout: float | None) -> tuple[bytes, bool]:
    """The end of what it printed, and whether its time ran out."""
    output, ended, expired = bytearray(), threading.Event(), threading.Event()

    def send(number: int) -> None:
        with suppress(OSError):
            os.killpg(child.pid, number)

    def read() -> None:
        while child.stdout and (data := os.read(child.stdout.fileno(), 2**16)):
            output.extend(data)
            del output[:-KEPT_BYTES]

    def time() -> None:
        if not ended.wait(timeout):
            expired.set()
            send(signal.SIGTERM)  # it answers with its stack
            if not ended.wait(2):
                send(signal.SIGKILL)

    threads = [threading.Thread(target=job, daemon=True) for job in (read, time)]
    try:
        for thread in threads:
            thread.start()
        # Until it is reaped, no other process can get the number of its group.
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    finally:
        ended.set()
        send(signal.SIGKILL)
    for thread in threads:
        thread.join(2)
    return bytes(output), expired.is_set()


def debugger(breakpoints: Sequence[str], setup: Sequence[str], shown: Sequence[str]) -> list[str]:
    """gdb's command, for a program's to follow. gdb runs the commands `setup` first, and `shown` when it stops."""
    gdb = shutil.which("gdb")
    if gdb is None:
        raise host_error(HostCode.MISSING_TOOL, "`gdb` was not found", "install it (Debian: `apt-get install gdb`)")
    script = ["set print thread-events off", *setup, *(f"break {place}" for place in breakpoints), "run", *shown]
    return [gdb, "-q", *(word for line in script for word in ("-ex", line)), "--args"]


def debug(command: Sequence[str], breakpoints: Sequence[str], setup: Sequence[str], shown: Sequence[str]) -> None:
    """Start the program in gdb."""
    on_terminal([*debugger(breakpoints, setup, shown), *command])


def on_terminal(command: Sequence[str], variables: Mapping[str, str] | None = None) -> int:
    """Run it with this process's input and output, and return its status."""
    # Ctrl-C is for the program: gdb stops a kernel with it. Only the main thread can have a handler.
    on_main = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGINT, lambda *_: None) if on_main else None
    try:
        return subprocess.run(command, env=_environment(variables or {}), check=False).returncode
    finally:
        if previous is not None:
            signal.signal(signal.SIGINT, previous)


def _environment(variables: Mapping[str, str]) -> dict[str, str]:
    options = {name: f"{ours}:{os.getenv(name, '')}" for name, ours in _SANITIZER_OPTIONS.items()}
    return {**os.environ, **options, **variables}
