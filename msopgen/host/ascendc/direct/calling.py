"""One kernel of a source file, as a function of arrays."""

from __future__ import annotations

import inspect
import keyword
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from numbers import Integral
from pathlib import Path

from msopgen.diagnostics import Diagnostic, KernelWarning, MsopgenError, Place, Report, Severity, did_you_mean
from msopgen.host.ascendc import chips
from msopgen.host.ascendc.codes import KernelCode
from msopgen.host.ascendc.direct.arguments import Arguments, members
from msopgen.host.ascendc.direct.compiling import Compiler
from msopgen.host.ascendc.direct.files import options_of
from msopgen.host.ascendc.direct.messages import Passing, Signature
from msopgen.host.ascendc.direct.toolkit import RUNTIME_FLAGS, linking_flags, runtime_library
from msopgen.host.ascendc.findings import is_the_users, placed
from msopgen.host.ascendc.launches import device
from msopgen.host.ascendc.messages import OperatorCall, Outcome, Settings
from msopgen.host.ascendc.programs import EMULATOR_FLAGS, KERNEL_MAIN
from msopgen.host.ascendc.verdicts import settled
from msopgen.host.backend import Conditions
from msopgen.host.build import process
from msopgen.host.build.builder import Source, progress_on_a_terminal
from msopgen.host.calls.wire import Exchange, Message, exchange
from msopgen.host.errors import HostCode, HostError, host_error
from msopgen.locations import ACL

_MOST_BLOCKS = 65535
_NAME = re.compile(r"\s*(?:\w*::)*(\w+)\s*(<[^;{}\n#]*>)?\s*")
_NO_MEMBER = re.compile(r"(?:no member named|request for member) '(\w+)'(?:; did you mean '(\w+)')?")
_UNIT = """\
#include "kernel_operator.h"
#define main msopgen_main
#include "{file}"
#undef main
#include "chosen_kernel.h"
const void* msopgen::acl::ChosenFunction() {{ return reinterpret_cast<const void*>(+&::{name}); }}
void msopgen::acl::DescribeMembers() {{
{members}}}
"""


class Kernel:
    """`kernel[blocks](arguments)` launches it. It is built from the file as that was when it was first needed."""

    def __init__(self, file: Path, name: str, flags: Sequence[str], conditions: Conditions) -> None:
        self._conditions, self._name = conditions, name.strip().removeprefix("::")
        self._chip = chips.named(conditions.chip or chips.DEFAULT, conditions.cores)
        self._compiler = Compiler(conditions.built_as, conditions.chip, progress_on_a_terminal)
        options = options_of(self._compiler, file, flags)
        self._file = file.resolve()
        self._options = replace(options, flags=[*options.flags, f"-iquote{self._file.parent}"])
        self._place = self._found(name)
        self._built = cache(self._build)
        self._signature = self._built(())[1]
        names = (slot.name + "_" * keyword.iskeyword(slot.name) for slot in self._signature.parameters)
        self._parameters = inspect.Signature(
            [inspect.Parameter(each, inspect.Parameter.POSITIONAL_OR_KEYWORD) for each in names]
        )

    def __repr__(self) -> str:
        return f"<kernel {self._name}{self._parameters} of {self._file}>"

    def __getitem__(self, blocks: int) -> Callable[..., None]:
        if not isinstance(blocks, Integral) or not 1 <= blocks <= _MOST_BLOCKS:
            message = f"{self._name}: a launch has 1 to {_MOST_BLOCKS} blocks, and not {blocks!r}"
            raise host_error(HostCode.BAD_ARGUMENT, message, "write it as `kernel[8](…)`")
        return partial(self._launch, int(blocks))

    def __call__(self, *args: object, **kwargs: object) -> None:
        raise host_error(
            HostCode.BAD_ARGUMENT, f"{self._name}: a launch needs its blocks", "write it as `kernel[8](…)`"
        )

    def _found(self, name: str) -> Place:
        kernels = {kernel.name: kernel for kernel in self._compiler.kernels(self._file, self._options)}
        parts = _NAME.fullmatch(name)
        if not parts or parts[1] not in kernels:
            message = f"the file defines no kernel `{name}`"
            raise host_error(HostCode.NO_KERNEL, message, did_you_mean(name, kernels), Place(str(self._file)))
        if (kernel := kernels[parts[1]]).is_template and not parts[2]:
            remedy = f"name an instance, as in `{name}<float>`"
            raise host_error(HostCode.BAD_ARGUMENT, f"`{name}` is a template", remedy, kernel.place)
        return kernel.place

    def _build(self, paths: tuple[tuple[int, str], ...]) -> tuple[Path, Signature]:
        """With the layout of these members of the parameters."""
        lines = []
        for index in dict.fromkeys(index for index, _ in paths):
            lines.append(f"  static const auto value_{index} = ParameterAt<{index}>(&::{self._name});\n")
            lines.append(f"  AddDefault({index}, &value_{index});\n")
        lines += (
            f'  MSOPGEN_MEMBER(value_{index}, "{path}", {path.partition(".")[2]});\n'
            for index, path in paths
            if "." in path
        )
        builder, variant = self._compiler.builder, self._compiler.variant
        unit = _UNIT.format(file=self._file.name, name=self._name, members="".join(lines))
        try:
            compiled = self._compiler.compile(builder.text(f"{self._file.stem}.call.cc", unit), self._options)
        except MsopgenError as error:
            # The file has already compiled without them.
            if paths and error.diagnostics[0].code is HostCode.COMPILE_FAILED:
                raise self._unknown_member([path for _, path in paths], str(error)) from None
            raise
        Report(settled(compiled.refusals, self._conditions.allow)).raise_if_failed()
        sources = [
            Source(ACL / "programs/chosen_kernel.cc", RUNTIME_FLAGS),
            Source(KERNEL_MAIN, (*EMULATOR_FLAGS, *variant.flags)),
        ]
        chosen, main = builder.compile(sources)
        # The file's host code may need other files, so it goes. Its lines stay at address 0, where a PIE has code.
        flags = [
            *linking_flags(runtime_library(builder)),
            *variant.flags,
            "-no-pie",
            "-Wl,--gc-sections",
        ]
        with exchange() as call:
            signature = self._run(call, builder.link("describe", [compiled.path, chosen], flags), Signature)
        return builder.link("kernel", [compiled.path, chosen, main], flags), signature

    def _unknown_member(self, paths: Sequence[str], complaint: str) -> MsopgenError:
        if found := _NO_MEMBER.search(complaint):
            path = next((path for path in paths if found[1] in path.split(".")[1:]), found[1])
            remedy = f"did you mean `{found[2]}`?" if found[2] else "correct the dict's key"
            return host_error(HostCode.BAD_ARGUMENT, f"{self._name}: `{path}` names no member", remedy)
        cause = next((line.partition("error: ")[2] for line in complaint.splitlines() if "error: " in line), complaint)
        message = f"{self._name}: a dict cannot fill this struct: {cause}"
        return host_error(HostCode.BAD_ARGUMENT, message, "pass a ctypes.Structure, a NumPy record or bytes")

    def _run(self, call: Exchange, program: Path, kind: type[Message]) -> Message:
        if self._conditions.debug and kind is Outcome:
            setup = ["set breakpoint pending on", "tbreak msopgen_kernel_entered"]
            ending = process.Ending(0, "", [])
            process.debug(call.command(program), ["msopgen_kernel_fault"], setup, ["finish", "list"])
        else:
            ending = process.run(call.command(program), self._conditions.timeout)
        if ending.status != 0 or (reply := call.receive(kind)) is None:
            place = ending.place(is_the_users)
            raise ending.error(f"{self._name}: the kernel", place or self._place, None)
        print(ending.printed, end="")
        return reply

    def _launch(self, blocks: int, /, *args: object, **kwargs: object) -> None:
        try:
            values = self._parameters.bind(*args, **kwargs).args
        except TypeError as error:
            raise host_error(HostCode.BAD_ARGUMENT, f"{self._name}: {error}", f"it takes {self._parameters}") from None
        program, signature = self._built(self._member_paths(values))
        arguments = Arguments(self._name, signature, values)
        settings = Settings(
            device(self._chip), blocks, signature.cubes, signature.vectors, auto_sync=signature.auto_sync
        )
        with exchange() as call:
            call.send(OperatorCall(settings, arguments.parameters))
            outcome = self._run(call, program, Outcome)
            for array in arguments.writable:
                call.refresh(array)
        print(outcome.log, end="")
        found = (
            item.diagnostic(self._name, self._chip.series, self._place, outcome.completed)
            for item in placed(outcome.findings)
        )
        findings = settled(map(_with_waiver, found), self._conditions.allow)
        doubts = [item for item in findings if item.severity is Severity.WARNING]
        if errors := [item for item in findings if item.severity is Severity.ERROR]:
            raise HostError(errors + doubts)
        if doubts:
            warnings.warn(KernelWarning(doubts), stacklevel=2)

    def _member_paths(self, values: Sequence[object]) -> tuple[tuple[int, str], ...]:
        paths = []
        for index, (slot, value) in enumerate(zip(self._signature.parameters, values, strict=True)):
            if slot.passing is Passing.STRUCT and isinstance(value, Mapping):
                paths += [(index, slot.name), *((index, path) for path, _ in members(slot.name, value))]
        if wrong := next((path for _, path in paths if not all(map(str.isidentifier, path.split(".")))), None):
            raise host_error(
                HostCode.BAD_ARGUMENT, f"{self._name}: `{wrong}` names no member", "correct the dict's key"
            )
        return tuple(sorted(paths))


def _with_waiver(finding: Diagnostic) -> Diagnostic:
    """Nothing says which arrays are scratch, so each counts as a result."""
    if finding.code not in (KernelCode["UNINITIALISED"], KernelCode["NEVER_WRITTEN"]) or not finding.port:
        return finding
    waiver = f'allow=["{finding.code.slug}:{finding.port}"]'
    return replace(finding, help=f"{finding.help}; if `{finding.port}` is only scratch, pass `{waiver}`")
