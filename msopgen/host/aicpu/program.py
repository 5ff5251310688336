"""Run each call in a process of its own (`runtime/runner.cc`), so that a crash is an error like any other."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from msopgen.diagnostics import MsopgenError, Place
from msopgen.host.aicpu import invocations
from msopgen.host.aicpu.explain import is_own
from msopgen.host.aicpu.graph_checks import check_as_graph
from msopgen.host.aicpu.messages import Completion, Invocation
from msopgen.host.aicpu.sources import KernelFolder
from msopgen.host.backend import Conditions
from msopgen.host.build import process
from msopgen.host.build.compiler import find_emulator
from msopgen.host.calls.client import CallError, Cause
from msopgen.host.calls.request import Output, Request, refusal
from msopgen.host.calls.wire import exchange
from msopgen.host.errors import HostCode, host_error
from msopgen.locations import NATIVE
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator

UNWRITTEN = 0xCD  # the byte that outputs are filled with before the kernel runs
_UNWRITTEN_RUN = 4
_REPLAYED_BYTES = 2**20
_GDB_VIEWS = NATIVE / "aicpu" / "views.gdb"
_FIND_THE_LINE = "`msopgen test --sanitize` points at the line"
_OWN_PARTS = "check the offsets and their types: each element must be written, and by one block only"
_NO_STATE = (
    "keep nothing in static or global variables, read no memory that was not written, and let no two blocks write one "
    "element; "
    "for a kernel that is random by design, pass `repeatable=False` to `cases`"
)


class Program:
    """An `Executor`."""

    def __init__(self, path: Path, op: Operator | None, folder: KernelFolder, conditions: Conditions) -> None:
        self._path, self._op, self._folder, self._conditions = path, op, folder, conditions
        arch = conditions.variant.arch
        self._launcher = find_emulator(arch) if arch else ()
        self._earlier: dict[
            tuple[DType, ...], tuple[Invocation, Completion]
        ] = {}  # the last call for each set of dtypes

    def __call__(self, request: Request) -> list[Output]:
        info = self._folder.operators[request.op_type]
        check_as_graph(request, self._op, info)
        message = invocations.invocation(request, info)
        reply = self._debug(request, message) if self._conditions.debug else self._run(request, message)
        print(reply.log, end="", file=sys.stderr)
        for number, (item, after) in enumerate(zip(request.inputs, reply.changed, strict=True)):
            if after.size and item.array is not None and item.writable and item.dtype is not DType.STRING:
                item.array[...] = after.view(item.array.dtype).reshape(item.array.shape)
            elif after.size:
                remedy = "write only to outputs, or mark the input `mutable: true`"
                raise _fault(request, f"changed input tensor {number}", remedy)
        outputs = []
        for result in reply.outputs:
            in_place = result.source >= 0 and invocations.dtype_of(result) is not DType.STRING
            array = request.inputs[result.source].array if in_place else None
            outputs.append(Output(result.port, invocations.array_of(result) if array is None else array))
        return outputs

    def _run(self, request: Request, message: Invocation) -> Completion:
        """After this call, the process makes an earlier one and then this one again. Neither result may change."""
        dtypes = tuple(item.dtype for item in request.inputs)
        earlier = [self._earlier[dtypes]] if dtypes in self._earlier else []
        later = [*(sent for sent, _ in earlier), message] if self._conditions.repeat else []
        sent, timeout = [message, *later], self._conditions.timeout
        replies, ending = self._exchange(sent, partial(process.run, timeout=timeout))
        if replies and ending.timeout is not None:  # the limit is for one call
            replies, ending = self._exchange(sent, partial(process.run, timeout=ending.timeout * len(sent)))
        if not replies:
            raise self._crash(request, ending, "the kernel")
        first = self._checked(request, replies[0], ending)
        if ending.status != 0:
            raise self._crash(request, ending, "after a first call that went well, the kernel")
        for expected, again in zip([*(reply for _, reply in earlier), first], replies[1:], strict=False):
            if difference := self._difference(expected, again):
                self._require_written(request, expected)
                text = f"{request.op_type}: the kernel {difference} when it has run before in the same process"
                raise host_error(HostCode.KERNEL_KEEPS_STATE, text, _NO_STATE)
        print(ending.printed, end="")
        if invocations.size(message) <= _REPLAYED_BYTES:
            self._earlier[dtypes] = invocations.detached(message), first
        return first

    def _require_written(self, request: Request, reply: Completion) -> None:
        """Blocks that miss their part of an output mostly race for another. To call that state would hide it."""
        for output in reply.outputs:
            data, size = invocations.used_bytes(output), invocations.dtype_of(output).size
            if size and output.source < 0:
                # So many bytes in a row are no result.
                unwritten = (data.reshape(-1, size) == UNWRITTEN).all(axis=1)
                if (start := unwritten.tobytes().find(b"\1" * max(_UNWRITTEN_RUN // size, 1))) >= 0:
                    name = f"`{self._op.outputs[output.port].name}`" if self._op else f"output {output.port}"
                    at = ", ".join(map(str, np.unravel_index(start, output.dims)))
                    what = f"never writes {unwritten.sum()} of the {unwritten.size} elements of {name}, from [{at}]"
                    text = f"{request.op_type}: the kernel {what}, and the others differ from call to call"
                    raise host_error(HostCode.OUTPUT_UNWRITTEN, text, _OWN_PARTS)

    def _debug(self, request: Request, message: Invocation) -> Completion:
        def debug(command: Sequence[str]) -> process.Ending:
            process.debug(command, self._folder.entries(request.op_type), [f"source {_GDB_VIEWS}"], ["show-arguments"])
            return process.Ending(0, "", [])

        replies, ending = self._exchange([message], debug)
        if not replies:
            raise _fault(request, "did not finish under the debugger", None)
        return self._checked(request, replies[0], ending)

    def _exchange(
        self, sent: Sequence[Invocation], run: Callable[[Sequence[str]], process.Ending]
    ) -> tuple[list[Completion], process.Ending]:
        with exchange() as call:
            for message in sent:
                call.send(message)
            ending = run([*self._launcher, *call.command(self._path)])
            return call.receive_all(Completion), ending

    def _checked(self, request: Request, reply: Completion, ending: process.Ending) -> Completion:
        if not reply.intact:
            raise _fault(request, "wrote outside the memory of a tensor", self._remedy)
        if error := _error(reply):
            # Cases that the kernel refuses are common, and their line is of no interest.
            raise refusal(error, self._place(ending) if error.cause is Cause.OTHER else None)
        return reply

    def _difference(self, expected: Completion, again: Completion) -> str | None:
        if (error := _error(again)) or not again.intact:
            return f"fails ({error or 'it writes outside a tensor'})"
        for before, after in zip(expected.outputs, again.outputs, strict=True):
            is_same = np.array_equal(invocations.used_bytes(before), invocations.used_bytes(after))
            if before.dims != after.dims or not is_same:
                return f"gives another `{self._op.outputs[before.port].name}`" if self._op else "gives other outputs"
        is_same = all(map(np.array_equal, expected.changed, again.changed))
        return None if is_same else "leaves other values in its inputs"

    @property
    def _remedy(self) -> str | None:
        return None if self._conditions.variant.sanitize else _FIND_THE_LINE

    def _crash(self, request: Request, ending: process.Ending, subject: str) -> MsopgenError:
        place = self._place(ending)
        return ending.error(f"{request.op_type}: {subject}", place, None if place else self._remedy)

    def _place(self, ending: process.Ending) -> Place | None:
        return ending.place(lambda path: is_own(path, self._folder.impl))


def _error(reply: Completion) -> CallError | None:
    return CallError(reply.status, reply.cause, reply.error, reply.log) if reply.status else None


def _fault(request: Request, what: str, remedy: str | None) -> MsopgenError:
    return host_error(HostCode.KERNEL_CRASHED, f"{request.op_type}: the kernel {what}", remedy)
