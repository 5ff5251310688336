"""The AI CPU kernel: the file that the user fills in, its typed arguments, and its `.ini`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from msopgen.diagnostics import Code, Diagnostic, Report, Severity
from msopgen.model.dtypes import DEFAULT_FORMAT, DType
from msopgen.model.files import File
from msopgen.model.naming import Naming
from msopgen.model.operator import Attribute, AttrKind, Operator, Presence, Tensor
from msopgen.model.settings import Entry, Settings
from msopgen.spelling import aicpu, cpp, ge
from msopgen.targets import aicpu_info
from msopgen.targets.aicpu_args import Args, Member, match, requirements
from msopgen.targets.base import Context, Target
from msopgen.targets.rule_headers import rule_headers

_SUPPORT = (
    *("any_views", "attrs", "broadcast", "call", "convert", "dispatch", "half", "kernel", "loops", "ports", "status"),
    *("string_ports", "tensor", "views", "walk"),
)
_SUPPORT_FOLDER = "cpukernel/impl/msopgen"
_REQUIRES = "requires"
_EMPTY_KINDS = {
    AttrKind.TENSOR: ("only its dtype and shape, without the data", "make it an input"),
    AttrKind.LIST_TENSOR: ("an empty list", "make it a dynamic input"),
    AttrKind.LIST_BOOL: ("an empty list", "declare it as `list_int` and use 0 and 1"),
}
_COMPILER_ATTRS = {"kernelSo", "funcName", "workspaceSize", "opKernelLib", ge.PORT_COUNTS}
_OWN_ATTRS = ("msopgen_signature", "msopgen_flat_")
_BLOCK_ATTRS = {"block_id", "block_num"}
# A kernel's own header would hide CANN's, and its class would clash with CANN's.
_CANN_HEADERS = {"cpu_kernel", "async_cpu_kernel", "device_cpu_kernel"}
_CANN_NAMES = {"AsyncCpuKernel", "RegistCpuKernel"}


class AicpuCode(Code):
    ATTR_CANNOT_REACH_KERNEL = "CANN does not hand the value of this kind of attribute to an AI CPU kernel."
    DTYPE_CANNOT_REACH_KERNEL = "The AI CPU kernel API has no such dtype."
    RESERVED_KERNEL_ATTR = "CANN sets an attribute of this name itself."
    FORMAT_NOT_ENFORCED = "An AI CPU `.ini` can ask for one format per port, and only NCHW or NHWC."
    UNBOUNDED_OUTPUT = "The rule does not give the output's size, and an AI CPU kernel cannot allocate it."
    PARALLEL_DYNAMIC_SIZE = "An operator whose size depends on the data runs as a single block."
    PARALLEL_FIRST_INPUT = "CANN counts the blocks of a parallel operator by the size of its first input."
    FORMAT_BY_POSITION = "CANN finds a format by a tensor's position, which optional and dynamic ports shift."
    STRINGS_CANNOT_LEAVE_KERNEL = "CANN gives a custom AI CPU kernel no memory for the characters of a string output."


def _check(entry: Entry, context: Context, report: Report) -> None:
    op = entry.op
    for attr in op.attrs:
        _check_attr(op, attr, report)
    for tensor in op.ports:
        _check_dtypes(tensor.name, tensor.dtype_set, tensor, report)
    if loose := [t for t in op.ports if set(t.formats) != {DEFAULT_FORMAT} and not aicpu_info.wanted_format(t)]:
        names = ", ".join(f"`{name}`" for name in dict.fromkeys(tensor.name for tensor in loose))
        report.note(
            AicpuCode.FORMAT_NOT_ENFORCED,
            f"the `.ini` of `{op.name}` cannot state the formats of {names}, so the kernel gets what the graph has",
            loose[0].place,
            "give the port the one format NCHW or NHWC, or read the format in the kernel through `tensor()`",
        )
    for output in op.outputs:
        rule = op.rule_of(output)
        if rule.unknown and not output.guessed:  # of which its reader warns
            subject = f"`{op.name}.{output.name}`"
            message = f"CANN cannot allocate an output while its shape is unknown: {subject}"
            remedy = "give it an `infer_shape` rule; `[at_most(n)]` serves a size that depends on the data"
            code, place = AicpuCode.UNBOUNDED_OUTPUT, output.place
            report.extend([Diagnostic(Severity.WARNING, code, message, place, remedy, op.name, subject=subject)])
        if rule.bounded and op.parallel:
            message = f"`{op.name}` runs as a single block, since the size of `{output.name}` depends on the data"
            report.warning(AicpuCode.PARALLEL_DYNAMIC_SIZE, message, output.place, "remove `parallel`")
    _check_places(op, report)
    _check_blocks(op, report)
    _check_strings(op, report)


def _check_places(op: Operator, report: Report) -> None:
    for tensor in (op.ports[index] for index in aicpu_info.loose_formats(op)):
        message = (
            f"CANN cannot convert `{tensor.name}` of `{op.name}` to {tensor.formats[0]}, since its position among the "
            "tensors varies; the kernel fails if it gets another format"
        )
        remedy = "put the port before those that are optional or dynamic"
        report.warning(AicpuCode.FORMAT_BY_POSITION, message, tensor.place, remedy)


def _check_blocks(op: Operator, report: Report) -> None:
    if op.parallel and (not op.inputs or op.inputs[0].optional):
        message = f"`{op.name}` runs as a single block, since it may have no first input to count the blocks by"
        report.warning(AicpuCode.PARALLEL_FIRST_INPUT, message, op.place, "put a required input first")
    elif aicpu.runs_in_blocks(op):
        first = op.inputs[0]
        message = f"on a device, `{first.name}` of the parallel `{op.name}` cannot be a scalar or empty"
        report.note(AicpuCode.PARALLEL_FIRST_INPUT, message, first.place, "if it can be, remove `parallel`")


def _check_strings(op: Operator, report: Report) -> None:
    for tensor in op.ports:
        is_output = any(tensor is output for output in op.outputs)
        if DType.STRING in tensor.dtypes and (is_output or (tensor.mutable and not op.output(tensor.name))):
            where = "they work on this machine, and fail on a device" if is_output else "the kernel's changes are lost"
            message = f"CANN gives `{op.name}` no memory for new strings in `{tensor.name}`: {where}"
            remedy = "on a device, give the characters as uint8 and the lengths as a second output"
            report.warning(AicpuCode.STRINGS_CANNOT_LEAVE_KERNEL, message, tensor.place, remedy)


def _check_attr(op: Operator, attr: Attribute, report: Report) -> None:
    if attr.kind in _EMPTY_KINDS:
        arrives, remedy = _EMPTY_KINDS[attr.kind]
        message = f"attribute `{attr.name}` is a {attr.kind.value}, of which CANN hands an AI CPU kernel {arrives}"
        report.error(AicpuCode.ATTR_CANNOT_REACH_KERNEL, message, attr.place, remedy)
    if attr.name in _COMPILER_ATTRS or attr.name.startswith(_OWN_ATTRS) or (op.parallel and attr.name in _BLOCK_ATTRS):
        message = f"attribute `{attr.name}` would be overwritten before it reaches the kernel"
        report.error(AicpuCode.RESERVED_KERNEL_ATTR, message, attr.place, "rename the attribute")
    values = (*attr.allowed, *(attr.default if isinstance(attr.default, tuple) else (attr.default,)))
    _check_dtypes(attr.name, tuple(value for value in values if isinstance(value, DType)), attr, report)


def _check_dtypes(name: str, dtypes: tuple[DType, ...], item: Tensor | Attribute, report: Report) -> None:
    for dtype in dict.fromkeys(dtypes):
        if dtype not in aicpu.CODES:
            message = f"`{name}` has dtype {dtype.value}, which CANN cannot hand to an AI CPU kernel"
            report.error(AicpuCode.DTYPE_CANNOT_REACH_KERNEL, message, item.place, "remove that dtype")


def kernel_path(op: Operator, settings: Settings) -> str:
    """Without the extension."""
    name = f"{settings.stem(op)}_kernel"
    plural = settings.naming is Naming.TOOLKIT or name in _CANN_HEADERS
    return f"cpukernel/impl/{name}s" if plural else f"cpukernel/impl/{name}"


def _files(entry: Entry, context: Context) -> Iterator[File]:
    op = entry.op
    stem = context.settings.stem(op)
    path = kernel_path(op, context.settings)
    names = {
        "op": op,
        "stem": stem,
        "header": path.rpartition("/")[2] + ".h",
        "guard": f"AICPU_{stem.upper()}",
        "kernel": cpp.identifiers([f"{op.name}CpuKernel"], _CANN_NAMES)[0],
    }
    yield context.file(f"{path}.h", "aicpu/kernel.h.j2", executable=False, **names)
    yield context.file(f"{path}.cc", "aicpu/kernel.cc.j2", executable=False, **names)
    yield context.file(f"cpukernel/impl/{stem}_args.h", "aicpu/args.h.j2", executable=False, **names, **_args(op))
    yield context.file(
        f"cpukernel/op_info_cfg/aicpu_kernel/{stem}.ini",
        "aicpu/info.ini.j2",
        executable=False,
        op=op,
        library=context.kernel_library,
        **aicpu_info.variables(op),
    )


def _args(op: Operator) -> dict[str, object]:
    args = Args(op)
    ports, attrs = args.members()
    members = ports + [member for _, member in attrs]
    cases = args.cases
    formats = [
        f"msopgen::RequireFormat(call, {index}, FORMAT_{op.ports[index].formats[0]});"
        for index in aicpu_info.loose_formats(op)
    ]
    types = " ".join([*(member.type for member in ports), *(name for case in cases for name in case.types)])
    return {
        "args": args,
        "members": members,
        "leader": None if args.leader is None else op.ports[args.leader].name,
        "attr_checks": [check for attr, member in attrs for check in _attr_checks(attr, member)],
        "inputs": [_port(tensor, "") for tensor in op.inputs],
        "outputs": [_port(tensor, _sizing(op, tensor)) for tensor in op.outputs],
        "checks": [_dtype_check(op, group.ports[0]) for group in op.groups if group is not args.group] + formats,
        "signature": cpp.string(aicpu.signature(op)),
        "in_place": aicpu.literal(tuple(args.in_place.items())),
        "match": args.group and match(args.group, 2),
        "requirements": requirements(op),
        "cases": cases,
        "converts": "::Any" in types or "std::complex" in types,
    }


def _attr_checks(attr: Attribute, member: Member) -> Iterator[str]:
    name = cpp.string(attr.name)
    if attr.allowed:
        allowed = f"std::vector<{aicpu.attr_type(attr.kind.element)}>{aicpu.literal(attr.allowed)}"
        yield f"msopgen::CheckAllowed({name}, {member.name}, {allowed});"
    if attr.minimum is not None:
        yield f"msopgen::CheckMinimum({name}, {member.name}, {aicpu.literal(attr.minimum)});"


def _dtype_check(op: Operator, index: int) -> str:
    tensor = op.ports[index]
    if tensor.mixed:
        return f"call.MatchEach({index}, {aicpu.literal(tensor.dtype_set)});"
    return f"call.Match({match(op.group_of(index), 2)});"


def _sizing(op: Operator, output: Tensor) -> str:
    rule = op.rule_of(output)
    return "msopgen::kMustResize" if rule.bounded else "msopgen::kMayResize" if rule.unknown else ""


def _port(tensor: Tensor, sizing: str) -> str:
    plain = tensor.presence is Presence.REQUIRED and not sizing
    presence = "" if plain else f"msopgen::k{tensor.presence.value.title()}"
    return "{" + ", ".join(filter(None, (cpp.string(tensor.name), presence, sizing))) + "}"


def _summary(entry: Entry, context: Context) -> str:
    return _REQUIRES if entry.op.requires else ""


def _shared(summaries: Mapping[str, str], context: Context) -> Iterator[File]:
    for name in _SUPPORT:
        yield context.file(f"{_SUPPORT_FOLDER}/{name}.h", f"aicpu/support/{name}.h")
    if _REQUIRES in summaries.values():
        yield context.file(f"{_SUPPORT_FOLDER}/requirements.h", "aicpu/support/requirements.h")
        yield from rule_headers(_SUPPORT_FOLDER, context)
    else:
        for name in ("checks", "dtype_names"):
            yield context.file(f"{_SUPPORT_FOLDER}/{name}.h", f"common/{name}.h")


TARGET = Target(check=_check, files=_files, summary=_summary, shared=_shared)
