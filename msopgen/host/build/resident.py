"""Programs that stay loaded, for many short runs. Each is a child that `Reside()` of kernel_main.cc forks."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from msopgen.host.build import process

_DONE = b"\x01done\n"
_MOST = 16  # in a thread


class _Resident:
    def __init__(self, program: str) -> None:
        self.owner, self.child = os.getpid(), process.start([program], stdin=subprocess.PIPE)

    def __del__(self) -> None:
        if getattr(self, "owner", None) == os.getpid():
            self.send(signal.SIGKILL)
            with suppress(OSError), self.child:
                pass

    def send(self, number: int) -> None:
        if self.child.returncode is None:  # until it is reaped, no other process can get the number of its group
            with suppress(OSError):
                os.killpg(self.child.pid, number)

    def run(self, arguments: Sequence[str], timeout: float | None) -> process.Ending:
        assert self.child.stdin and self.child.stdout
        with suppress(BrokenPipeError):
            os.write(self.child.stdin.fileno(), b"".join(os.fsencode(word) + b"\0" for word in arguments))
        output, pipe, signals = bytearray(), select.poll(), [signal.SIGKILL, signal.SIGTERM]
        pipe.register(self.child.stdout, select.POLLIN)
        deadline = None if timeout is None else time.monotonic() + timeout
        while not output.endswith(_DONE):
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                self.send(signals.pop())  # it answers the first with its stack
                deadline = time.monotonic() + 2 if signals else None
            elif pipe.poll(left and left * 1000):
                if not (data := os.read(self.child.stdout.fileno(), 2**16)):
                    return process.ending(self.child.wait(), output, timeout if len(signals) < 2 else None)
                output += data
                del output[: -process.KEPT_BYTES]
        return process.ending(0, output[: -len(_DONE)], None)


class _Residents(threading.local):
    """A program ends with the thread that started it."""

    def __init__(self) -> None:
        self.by_path: dict[str, _Resident] = {}


_RESIDENTS = _Residents()


def run(command: Sequence[str], timeout: float | None) -> process.Ending:
    """As `process.run`. A failure or an interrupt ends the program, and the next run starts it again."""
    residents = _RESIDENTS.by_path
    resident = residents.pop(command[0], None)
    if resident is None or resident.owner != os.getpid() or resident.child.poll() is not None:
        resident = _Resident(command[0])
    try:
        ending = resident.run(command[1:], timeout)
    except BaseException:
        resident.send(signal.SIGKILL)
        raise
    if ending.status == 0:
        residents[command[0]] = resident
        if len(residents) > _MOST:
            del residents[next(iter(residents))]
    return ending
