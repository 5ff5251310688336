"""Run each call in a process of its own (`runtime/runner.cc`), so that a crash is an error like any other.

A message is a sequence of 64-bit integers and blobs; a blob is its length and its bytes.
"""

from __future__ import annotations

import io
import os
import signal
import subprocess
import sys
import tempfile
from math import prod
from pathlib import Path

import numpy as np

from msopgen.diagnostics import MsopgenError
from msopgen.host.aicpu.client import CallError, int64s, rank_and_dims
from msopgen.host.aicpu.explain import own_place
from msopgen.host.arrays import numpy_dtype
from msopgen.host.compiler import Variant, find_emulator
from msopgen.host.errors import HostCode, host_error
from msopgen.host.request import DTYPES, Output, Request, code_of, refusal

UNWRITTEN = 0xCD  # the byte that outputs are filled with before the kernel runs
# Not a power of two and not the machine's own number, so that uneven shares are tested everywhere.
_BLOCKS = 3
_ELEMENT_SIZES = int64s([(DTYPES[code].size or 0) if code in DTYPES else 0 for code in range(max(DTYPES) + 1)])
_SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=0:handle_abort=1:print_legend=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}
_REPORT_LINES = 25
_FIND_THE_LINE = "`msopgen test --sanitize` points at the line"


class Program:
    """An `Executor`. `impl` is the folder of the user's sources, where the place of a crash is looked for."""

    def __init__(self, path: Path, variant: Variant, impl: Path, timeout: float) -> None:
        self._command = [*(find_emulator(variant.arch) if variant.arch else ()), str(path)]
        self._remedy = None if variant.sanitize else _FIND_THE_LINE
        self._impl = impl
        self._timeout = timeout

    def __call__(self, request: Request) -> list[Output]:
        reply = _Reply(self._run(request))
        intact, status, cause, message, log = reply.int(), reply.int(), reply.int(), reply.text(), reply.text()
        if not intact:
            raise self._crash(request, "wrote outside the memory of a tensor", self._remedy)
        if status != 0:
            raise refusal(CallError(status, cause, message, log))
        print(log, end="", file=sys.stderr)
        for number, (_, _, array, writable) in enumerate(request.inputs):
            after = reply.blob()
            if array is not None and writable:
                array[...] = np.frombuffer(after, array.dtype).reshape(array.shape)
            elif array is not None and after != array.tobytes():
                remedy = "write only to outputs, or mark the input `mutable: true`"
                raise self._crash(request, f"changed input tensor {number}", remedy)
        return [self._output(reply, request) for _ in range(reply.int())]

    def _output(self, reply: _Reply, request: Request) -> Output:
        port, dtype, source, _rank = reply.int(), DTYPES[reply.int()], reply.int(), reply.int()
        shape, data = np.frombuffer(reply.blob(), np.int64).tolist(), reply.blob()
        overwritten = request.inputs[source].array if source >= 0 else None
        if overwritten is not None:
            return Output(port, overwritten)
        return Output(port, np.frombuffer(data, numpy_dtype(dtype))[: prod(shape)].reshape(shape).copy())

    def _run(self, request: Request) -> bytes:
        options = {name: f"{ours}:{os.environ.get(name, '')}" for name, ours in _SANITIZER_OPTIONS.items()}
        with tempfile.TemporaryFile() as reply:
            try:
                done = subprocess.run(
                    [*self._command, str(reply.fileno())],
                    input=_encode(request),
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    pass_fds=[reply.fileno()],
                    env=os.environ | options,
                    timeout=self._timeout,
                    check=False,
                )
            except subprocess.TimeoutExpired as expired:
                printed = (expired.stdout or b"").decode(errors="replace")
                remedy = "look for a loop that never ends, or raise `--timeout`"
                raise self._crash(request, f"did not finish in {self._timeout:g} s", remedy, printed) from None
            except OSError as error:
                remedy = "set MSOPGEN_CACHE to another folder, on a file system that allows programs"
                raise host_error(HostCode.CACHE_UNUSABLE, f"the kernels cannot be run: {error}", remedy) from None
            reply.seek(0)
            answer, printed = reply.read(), done.stdout.decode(errors="replace")
        if done.returncode != 0 or not answer:
            raise self._crash(request, _ending(done.returncode, printed), self._remedy, printed)
        print(printed, end="")
        return answer

    def _crash(self, request: Request, what: str, remedy: str | None, printed: str = "") -> MsopgenError:
        lines = printed.strip().partition("\nShadow bytes")[0].splitlines()
        if "Sanitizer" not in printed:
            lines = lines[-_REPORT_LINES:]
        message = "\n".join([f"{request.op_type}: the kernel {what}", *(f"  {line[:240]}" for line in lines)])
        return host_error(HostCode.KERNEL_CRASHED, message, remedy, own_place(printed, self._impl))


def _ending(status: int, printed: str) -> str:
    if "Sanitizer" in printed or "runtime error:" in printed:
        return "was stopped by the sanitizer"
    if status == -signal.SIGFPE:
        return "crashed: it divided an integer by zero, perhaps by the size of an empty tensor"
    return f"crashed: {signal.strsignal(-status)}" if status < 0 else f"ended the process with status {status}"


def _encode(request: Request) -> bytes:
    parts: list[int | bytes] = [request.op_type.encode(), request.placeholders, request.parallel, _BLOCKS]
    parts += [_ELEMENT_SIZES, len(request.attrs), *(part for attr in request.attrs for part in attr)]
    parts.append(len(request.expected))
    for expected in request.expected:
        parts += [expected.port, code_of(expected.dtype), *rank_and_dims(expected.shape)]
    parts.append(len(request.inputs))
    for port, dtype, array, _ in request.inputs:
        shape, data = (None, b"") if array is None else (array.shape, array.tobytes())
        parts += [port, code_of(dtype), *rank_and_dims(shape), data]
    return b"".join(int64s([len(part)]) + part if isinstance(part, bytes) else int64s([part]) for part in parts)


class _Reply:
    def __init__(self, data: bytes) -> None:
        self._stream = io.BytesIO(data)

    def blob(self) -> bytes:
        return self._stream.read(self.int())

    def text(self) -> str:
        return self.blob().decode(errors="replace")

    def int(self) -> int:
        return int.from_bytes(self._stream.read(8), sys.byteorder, signed=True)
