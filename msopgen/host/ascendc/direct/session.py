"""The other end of the ACL stand-in, for as long as a command runs. It names the chip and takes the findings."""

from __future__ import annotations

import os
import re
import signal
import socket
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, replace
from pathlib import Path

from msopgen.diagnostics import Diagnostic, MsopgenError, Severity
from msopgen.host.ascendc import chips
from msopgen.host.ascendc.codes import KernelCode
from msopgen.host.ascendc.direct.messages import Event, Greeting, Launched, Machine, Moment, OperatorAnswer, OperatorUse
from msopgen.host.ascendc.findings import is_the_users, placed
from msopgen.host.ascendc.host import platform
from msopgen.host.ascendc.launches import device
from msopgen.host.ascendc.verdicts import settled
from msopgen.host.backend import Conditions
from msopgen.host.build import process
from msopgen.host.calls.wire import Exchange, exchange
from msopgen.locations import EMULATOR

Report = Callable[[Iterable[Diagnostic]], None]
Operators = Callable[[OperatorUse, Report], OperatorAnswer]
_FIGURES = re.compile(r"-?\d+|\([^()]*\)$")
_FAULTS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGABRT)


class Session:
    """`show` gets each finding once, as it happens."""

    def __init__(self, conditions: Conditions, show: Callable[[Diagnostic], None], operators: Operators) -> None:
        self._conditions, self._show, self._operators = conditions, show, operators
        self._turn = threading.Lock()
        self._found: dict[object, Diagnostic] = {}
        self.launches = 0
        self.on_recorded: Callable[[Launched, chips.Chip], None] = lambda *_: None

    @property
    def findings(self) -> list[Diagnostic]:
        return list(self._found.values())

    def report(self, diagnostics: Iterable[Diagnostic]) -> None:
        for item in diagnostics:
            # One line can hold two faults. One that comes again differs only in its figures.
            words = _FIGURES.sub("", item.message) if item.place else item.message
            key = (item.place, words, item.code, item.severity)
            if key not in self._found and (item.severity is not Severity.NOTE or item.accepted):
                self._found[key] = item
                self._show(item)

    def report_death(self, status: int, *, through_shell: bool) -> None:
        """Unless an error explains it. A shell adds 128 to the number of the signal that its last command died of."""
        number = status - 128 if through_shell and status > 128 else -status
        if any(item.severity is Severity.ERROR for item in self.findings):
            return
        if status == process.SANITIZED_STATUS and self._conditions.variant.sanitize:
            message, remedy = "a sanitizer stopped the program", "its report above names the line"
            self.report([Diagnostic(Severity.ERROR, KernelCode["CRASH"], message, help=remedy)])
        elif number in _FAULTS:
            cause = (
                "died of a signal" if status < 0 else f"ended with status {status}, which a shell gives for a signal"
            )
            message = f"the program {cause}: {signal.strsignal(number)}"
            remedy = "run it with `--sanitize`, which also checks the host's own memory, or with `--debug`"
            self.report([Diagnostic(Severity.ERROR, KernelCode["CRASH"], message, help=remedy)])

    @contextmanager
    def serving(self) -> Iterator[dict[str, str]]:
        """Yields the variables by which programs find it."""
        # A socket's path must be short, which one below TMPDIR may not be.
        short = None if len(tempfile.gettempdir()) < 60 else "/tmp"
        with tempfile.TemporaryDirectory(prefix="msopgen-", dir=short) as folder, socket.socket(socket.AF_UNIX) as door:
            door.bind(f"{folder}/session")
            door.listen()
            served: list[tuple[socket.socket, threading.Thread]] = []
            usher = threading.Thread(target=self._admit, args=(door, served), daemon=True)
            usher.start()
            try:
                debugs = {"MSOPGEN_SESSION_DEBUGS": "1"} if self._conditions.debug else {}
                yield {"MSOPGEN_SESSION": f"{folder}/session", **debugs}
            finally:
                door.shutdown(socket.SHUT_RDWR)
                usher.join()
                for connection, thread in served:
                    with suppress(OSError):
                        connection.shutdown(socket.SHUT_RDWR)
                    thread.join()

    def _admit(self, door: socket.socket, served: list[tuple[socket.socket, threading.Thread]]) -> None:
        with suppress(OSError):
            while connection := door.accept()[0]:
                served.append((connection, threading.Thread(target=self._serve, args=(connection,), daemon=True)))
                served[-1][1].start()

    def _serve(self, connection: socket.socket) -> None:
        """Each line that the program gets names the files for its next question, and says that the last is answered."""
        program = _Program()
        with connection, connection.makefile("rwb") as lines, ExitStack() as stack, suppress(OSError):
            while True:
                answered, call = stack.pop_all(), stack.enter_context(exchange())
                with answered:
                    lines.write("\0".join([*call.command(Path())[1:], "\n"]).encode())
                    lines.flush()
                    kind = os.fsdecode(lines.readline()).strip()
                if not kind:
                    break
                with self._turn:
                    try:
                        self._answer(kind, call, program)
                    except MsopgenError as error:
                        self.report(error.diagnostics)
                        break
                call.command(Path())
        if program.running:
            message = f"{program.running}: the program ended while this kernel was running"
            with self._turn:
                self.report([Diagnostic(Severity.ERROR, KernelCode["CRASH"], message)])

    def _answer(self, kind: str, call: Exchange, program: _Program) -> None:
        if kind.startswith("Overdue\0"):
            ending = process.Ending(1, "", kind.split("\0")[1:], self._conditions.timeout)
            subject, program.running = f"{program.running}: the kernel", None
            raise ending.error(subject, ending.place(is_the_users), None)
        if kind == "Greeting" and (greeting := call.receive(Greeting)):
            program.chip = self._chip_name(greeting.chip)
            call.send(self._machine(program.chip))
        elif kind == "Event" and (event := call.receive(Event)):
            self.launches += event.moment is Moment.STARTED
            program.running = event.kernel if event.moment is Moment.STARTED else None
            series = chips.named(program.chip).series
            found = (item.diagnostic(event.kernel, series, None, event.completed) for item in placed(event.findings))
            self.report(
                settled((item if event.kernel else _of_the_host(item) for item in found), self._conditions.allow)
            )
        elif kind == "Launched" and (launched := call.receive(Launched)):
            self.on_recorded(launched, chips.named(program.chip, self._conditions.cores))
        elif use := call.receive(OperatorUse):
            self.launches += use.runs
            call.send(self._operators(use, self.report))

    def _chip_name(self, built: str) -> str:
        """A program runs as what it was built for, though as another model of that, if one is asked for."""
        asked = self._conditions.chip
        if asked and built and chips.named(asked).architecture != chips.named(built).architecture:
            message = f"the program was built for the {chips.named(built).series}, and cannot run as the {asked}"
            remedy = "build it again, under `msopgen run` with the same `--chip`"
            raise MsopgenError([Diagnostic(Severity.ERROR, KernelCode["ACL_MISUSE"], message, help=remedy)])
        return asked or built or chips.DEFAULT

    def _machine(self, name: str) -> Machine:
        chip = chips.named(name, self._conditions.cores)
        series, *numbers = astuple(platform(chip))
        setup = [f"source {EMULATOR / 'addresses.gdb'}", "set breakpoint pending on", "tbreak msopgen_kernel_entered"]
        stops = ["msopgen_kernel_fault"]
        debugger = process.debugger(stops, setup, ["finish", "list"]) if self._conditions.debug else []
        return Machine(
            device(chip),
            chips.model(name),
            series,
            numbers,
            chip.l2,
            chip.shares_memory,
            debugger,
            0.0 if self._conditions.debug else self._conditions.timeout or 0.0,
            *astuple(self._conditions.manner),
        )


class _Program:
    chip = chips.DEFAULT
    running: str | None = None  # a kernel


def _of_the_host(item: Diagnostic) -> Diagnostic:
    """It has no kernel's name to begin with."""
    return replace(item, message=item.message.removeprefix(": "))
