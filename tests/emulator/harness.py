"""Build the kernels of one source file with the emulator's core, and launch them."""

import os
import subprocess
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msopgen.host.ascendc import chips, messages
from msopgen.host.ascendc.findings import placed
from msopgen.host.ascendc.kinds import needs_cube_unit
from msopgen.host.ascendc.launches import device
from msopgen.host.ascendc.messages import OperatorCall, Parameter, Role, Settings, Tensor
from msopgen.host.ascendc.programs import (
    EMULATOR_FLAGS,
    KERNEL_MAIN,
    POISONING,
    cube_source,
    emulator_sources,
    with_hooks,
)
from msopgen.host.build.builder import Builder, Source
from msopgen.host.build.compiler import find_compiler
from msopgen.host.calls.wire import exchange
from msopgen.locations import KERNEL_INCLUDES

HERE = Path(__file__).parent
CHIPS = {"910b": 220, "310b": 300, "310p": 200}
HOOKED = ("order.cc",)  # the rest show what is found without the hooks, as under the sanitizers
SYSTEM_WORKSPACE = 1 << 20
_SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
SANITIZED = (_SANITIZERS, ("-O0", *_SANITIZERS))  # the core too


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
    counters: list[messages.CoreCounts]

    @property
    def alarms(self):
        return [finding for finding in self.findings if finding.severity != "note"]

    @property
    def errors(self):
        return [finding for finding in self.findings if finding.severity == "error"]


@cache
def program(source, chip="910b", flags=(), core_flags=("-O2",), main=KERNEL_MAIN):
    builder = Builder(find_compiler())
    own = (
        *EMULATOR_FLAGS,
        *(f"-I{folder}" for folder in KERNEL_INCLUDES),
        "-g1",
        "-fno-strict-aliasing",
        f"-D__CCE_AICORE__={CHIPS[chip]}",
        *flags,
    )
    if source in HOOKED:
        own = with_hooks([*own, *POISONING])
    mains = [Source(path, EMULATOR_FLAGS) for path in (main, HERE / "harness.cc") if path]
    objects = builder.compile([*emulator_sources(core_flags), Source(HERE / "kernels" / source, own), *mains])
    if any(map(needs_cube_unit, objects)):
        objects += builder.compile([cube_source(core_flags)])
    return builder.link("kernels", objects, ["-rdynamic", "-pthread", "-ldl", *flags])


def _parameter(name, role, value, size=None):
    arrays = [] if value is None else value if isinstance(value, list) else [value]
    tensors = [Tensor(name, a.copy(), size or a.nbytes, a.itemsize, list(a.shape)) for a in arrays]
    return Parameter(role, tensors, isinstance(value, list))


def request(x, y=None, *, out, p=(), chip="910b", cores=8, workspace=0, fresh=True, **settings):
    """For `kernel(x, y, out, workspace, p)`. Unless `fresh`, the output starts with the contents of `out`."""
    parameters = [
        _parameter("x", Role.INPUT, x),
        _parameter("y", Role.INPUT, y),
        _parameter("out", Role.OUTPUT if fresh else Role.IN_OUT, out),
        _parameter("workspace", Role.WORKSPACE, np.empty(0), SYSTEM_WORKSPACE + workspace),
        _parameter("p", Role.TILING, np.array([int(value) % 2**64 for value in p] + [0] * 16, np.uint64)),
    ]
    emulated = replace(device(chips.named(chip, cores)), system_workspace=SYSTEM_WORKSPACE)
    return OperatorCall(Settings(emulated, **settings), parameters)


def launch(source, kernel, x, y=None, *, chip="910b", build=(), **options):
    message = request(x, y, chip=chip, **options)
    out = message.parameters[2].tensors[0].data
    with exchange() as call:
        call.send(message)
        command = call.command(program(source, chip, *build))
        subprocess.run(command, env=os.environ | {"KERNEL": f"test_{kernel}"}, check=True)
        call.refresh(out)
        outcome = call.receive(messages.Outcome)
    findings = [
        Finding(f.grade.name.lower(), f.code, f.message, f.remedy, place and place.file, place and place.line, f.core)
        for f, place in placed(outcome.findings)
    ]
    return Outcome(out.reshape(-1), findings, outcome.completed, outcome.log, outcome.cores)
