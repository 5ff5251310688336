"""Build the kernels of one source file with the emulator's core, and launch them."""

import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msopgen.host.build.builder import Builder, Source
from msopgen.host.build.compiler import find_compiler
from msopgen.locations import EMULATOR

HERE = Path(__file__).parent
CHIPS = {"910b": 220, "310b": 300, "310p": 200}
SYSTEM_WORKSPACE = 1 << 20
INPUT, OUTPUT, IN_OUT, WORKSPACE = range(4)
COUNTERS = [
    "unified_buffer",
    "copies",
    "bytes_in",
    "bytes_out",
    "vector_calls",
    "vector_elements",
    "scalar_reads",
    "scalar_writes",
]
_SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
SANITIZED = (_SANITIZERS, ("-O0", *_SANITIZERS))  # the core too
# The back end's own flags, so that a run of the whole suite compiles the core once.
_CORE_FLAGS = ("-std=c++17", "-pthread", f"-I{EMULATOR}", f"-I{EMULATOR / 'api'}")


class Finding(NamedTuple):
    severity: str
    code: str
    message: str
    remedy: str
    file: str
    line: int
    core: int


@dataclass
class Outcome:
    out: np.ndarray
    findings: list[Finding]
    completed: bool
    log: str
    counters: list[dict[str, int]]

    @property
    def alarms(self):
        return [finding for finding in self.findings if finding.severity != "note"]

    @property
    def errors(self):
        return [finding for finding in self.findings if finding.severity == "error"]


@cache
def program(source, chip="910b", flags=(), core_flags=("-O2",)):
    builder = Builder(find_compiler())
    core = [Source(path, (*_CORE_FLAGS, *core_flags)) for path in sorted(EMULATOR.glob("*.cc"))]
    own = (*_CORE_FLAGS, "-g1", "-fno-strict-aliasing", f"-D__CCE_AICORE__={CHIPS[chip]}", *flags)
    objects = builder.compile([*core, Source(HERE / "kernels" / source, own), Source(HERE / "harness.cc", _CORE_FLAGS)])
    return builder.link("kernels", objects, ["-rdynamic", "-pthread", "-ldl", *flags])


def _numbers(*values):
    return np.array(values, np.int64).tobytes()


def _argument(role, value):
    arrays = [] if value is None else value if isinstance(value, list) else [value]
    tensors = (_numbers(array.itemsize, array.ndim, *array.shape, array.nbytes) + array.tobytes() for array in arrays)
    return _numbers(role, isinstance(value, list), len(arrays)) + b"".join(tensors)


def request(x, y=None, *, out, p=(), chip="910b", blocks=1, cores=8, workspace=0, fresh=True, auto_sync=True):
    """For `kernel(x, y, out, workspace, p)`. Unless `fresh`, the output starts with the contents of `out`."""
    parts = [
        _numbers(list(CHIPS).index(chip), cores, blocks, auto_sync),
        _argument(INPUT, x),
        _argument(INPUT, y),
        _argument(OUTPUT if fresh else IN_OUT, out),
        _numbers(WORKSPACE, False, 1, 1, 0, SYSTEM_WORKSPACE + workspace),
        _argument(INPUT, np.array([int(value) % 2**64 for value in p] + [0] * 16, np.uint64)),
    ]
    return b"".join(parts)


def launch(source, kernel, x, y=None, *, out, chip="910b", blocks=1, build=(), **options):
    message = request(x, y, out=out, chip=chip, blocks=blocks, **options)
    command = [program(source, chip, *build), f"test_{kernel}"]
    reply = subprocess.run(command, input=message, stdout=subprocess.PIPE, check=True).stdout
    counts = np.frombuffer(reply, np.uint64, blocks * len(COUNTERS), out.nbytes).reshape(blocks, -1)
    completed, log, *records = reply[out.nbytes + counts.nbytes :].decode().split("\0")
    findings = []
    for record in records:
        severity, *texts, line, core = record.split("\n")
        findings.append(Finding(("note", "warning", "error")[int(severity)], *texts, int(line), int(core)))
    counters = [dict(zip(COUNTERS, map(int, row), strict=True)) for row in counts]
    return Outcome(np.frombuffer(reply, out.dtype, out.size), findings, completed == "1", log, counters)
