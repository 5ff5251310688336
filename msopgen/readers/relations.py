"""What must hold between the ports and attributes of an operator, once each is valid alone."""

from __future__ import annotations

from dataclasses import replace

from msopgen.diagnostics import Report, did_you_mean
from msopgen.model.operator import AttrKind, Operator, Tensor
from msopgen.readers.attributes import show
from msopgen.readers.codes import ReadCode


def aligned_with_inputs(outputs: tuple[Tensor, ...], inputs: tuple[Tensor, ...], report: Report) -> tuple[Tensor, ...]:
    """An output that overwrites an input has its dtype, so the same dtypes in another order can only be a slip."""
    sources = {tensor.name: tensor for tensor in inputs}
    aligned = []
    for output in outputs:
        source = sources.get(output.name, output)
        if output.dtypes != source.dtypes and set(output.dtypes) == set(source.dtypes) and len(source.dtype_set) > 1:
            message = f"output `{output.name}` overwrites the input of that name, so it takes that input's `type` list"
            report.warning(ReadCode.REPAIRED, message, output.place, "write the same list for both")
            output = replace(output, dtypes=source.dtypes, formats=source.formats, group=source.group)
        aligned.append(output)
    return tuple(aligned)


def check_relations(op: Operator, report: Report) -> None:
    leaders: dict[str, Tensor] = {}
    for tensor in op.ports:
        if tensor.count:
            _check_count(op, tensor, report)
        if op.selector(tensor):
            _check_selector(op, tensor, leaders.setdefault(tensor.group, tensor), report)
        elif len(tensor.dtypes) > 1 and not tensor.mixed:
            _check_length(tensor, leaders.setdefault(tensor.group, tensor), report)
    inputs = {tensor.name: tensor for tensor in op.inputs}
    for output in op.outputs:
        if output.name in inputs:
            _check_in_place(output, inputs[output.name], report)


def _check_count(op: Operator, tensor: Tensor, report: Report) -> None:
    counters = [attr.name for attr in op.attrs if attr.kind is AttrKind.INT or attr.kind.is_list]
    if tensor.count not in counters:
        message = f"`{tensor.name}` is counted by `{tensor.count}`, which is not an int or list attribute"
        help = did_you_mean(tensor.count or "", counters) if counters else "declare that attribute, with type `int`"
        report.error(ReadCode.UNKNOWN_REFERENCE, message, tensor.place, help)


def _check_length(tensor: Tensor, leader: Tensor, report: Report) -> None:
    if len(tensor.dtypes) != len(leader.dtypes):
        message = f"`{tensor.name}` lists {len(tensor.dtypes)} types, but `{leader.name}` lists {len(leader.dtypes)}"
        help = "position k of every list is one combination: repeat types to match, or give one port its own `group`"
        report.error(ReadCode.LIST_LENGTHS, message, tensor.place, help)


def _check_selector(op: Operator, tensor: Tensor, leader: Tensor, report: Report) -> None:
    attr = op.selector(tensor)
    assert attr is not None
    takes = f"`{tensor.name}` takes its dtype from attribute `{attr.name}`"
    defaults = attr.default if isinstance(attr.default, tuple) else (attr.default,)
    if attr.kind.is_list != tensor.mixed:
        help = "a `list_type` attribute goes with `mixed: true`, and a `type` attribute without it"
        report.error(ReadCode.CONFLICTING_TYPES, f"{takes}, of type `{attr.kind.value}`", tensor.place, help)
    elif tensor.dtypes != leader.dtypes:
        message = f"{takes}, as `{leader.name}` does, but their lists differ"
        report.error(ReadCode.CONFLICTING_TYPES, message, tensor.place, "give both the same `type` list")
    elif attr.default is not None and not set(defaults) <= set(tensor.dtypes):
        message = f"{takes}, but does not list its default {show(attr.default)}"
        report.error(ReadCode.BAD_DEFAULT, message, tensor.place, "add that dtype, or change the default")


def _check_in_place(output: Tensor, source: Tensor, report: Report) -> None:
    overwrites = f"output `{output.name}` overwrites the input of that name"
    if output.dynamic != source.dynamic:
        help = "make both dynamic, or rename the output"
        report.error(ReadCode.CONFLICTING_TYPES, f"{overwrites}, but only one is dynamic", output.place, help)
        return
    fixed = len(output.dtype_set) == 1 and output.dtype_set == source.dtype_set
    if not fixed and (output.dtypes, output.group) != (source.dtypes, source.group):
        help = "give both the same `type` and `group`, or rename the output"
        report.error(ReadCode.CONFLICTING_TYPES, f"{overwrites}, but their dtypes differ", output.place, help)
