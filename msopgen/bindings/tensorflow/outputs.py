"""What a graph must know of a call's outputs before it runs: their number, dtypes and static shapes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from msopgen.expr.evaluate import Bound, Evaluation, RuleFault
from msopgen.host.calls.request import Request
from msopgen.host.errors import HostCode, host_error
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator, Tensor

Shape = Sequence[int | None] | None  # None is an unknown size, or an unknown rank

_DIVISIBLE = 720_720  # by every number up to 16


def output_dtypes(op: Operator, request: Request, port: int) -> list[DType]:
    """One for each tensor of that output. Where the call leaves a choice, it is the definition's first."""
    output, group = op.outputs[port], op.group_of(len(op.inputs) + port)
    given = [[item.dtype for item in request.inputs if item.port == k] for k in range(len(op.inputs))]
    stated = [item.dtype for item in request.expected if item.port == port]
    selector = op.selector(output)
    selected = selector and request.values.get(selector.name, selector.default)
    if stated and all(stated):
        return list(filter(None, stated))
    if source := op.dtype_source(group):
        return given[op.inputs.index(source)]
    if isinstance(selected, list | tuple):
        return list(selected)
    rows = [dict(zip(group.ports, row, strict=True)) for row in group.rows]
    fitting = (row for row in rows if all(row[k] is dtype for k in row if k < len(given) for dtype in given[k]))
    dtype = next((row[len(given) + port] for row in fitting if selected in (None, row[len(given) + port])), None)
    if dtype is None:
        found = ", ".join(
            f"{op.inputs[k].name} is {given[k][0].value}" for k in group.ports if given[k : k + 1] and given[k]
        )
        message = f"{op.name}: no combination of its dtypes fits this call, where {found or 'an attribute chooses one'}"
        raise host_error(HostCode.BAD_DTYPE, message, "convert an input with `tf.cast`")
    return [dtype] * (len(stated) or _count(op, request, output))


def _count(op: Operator, request: Request, output: Tensor) -> int:
    if not output.dynamic:
        return 1
    counter = op.attr(output.count)
    if counter and not op.is_implied(counter):
        value = request.values.get(counter.name, counter.default)
        if isinstance(value, int | list | tuple):
            return value if isinstance(value, int) else len(value)
    alike = [k for k, tensor in enumerate(op.inputs) if tensor.dynamic and output.count in (None, tensor.count)]
    if not alike:
        message = f"{op.name}: nothing counts the tensors of `{output.name}`"
        raise host_error(
            HostCode.BAD_ARGUMENT, message, "pass one shape for each in `out_shapes`, or give it a `count`"
        )
    return sum(item.port == alike[0] for item in request.inputs)


def static_shapes(
    op: Operator,
    shapes: Mapping[str, Sequence[Shape]],
    attrs: Mapping[str, Any],
    values: Mapping[str, Sequence[Any]],
    counts: Sequence[int],
) -> list[Shape]:
    """For each output tensor. `values` has those of `op.value_inputs` that are constants.

    Rules work on numbers. So an unknown size is tried as several, and a size that is the same for all is known.
    """
    tensors = [
        (output, index, count) for output, count in zip(op.outputs, counts, strict=True) for index in range(count)
    ]
    ranked = {name: [shape for shape in own if shape is not None] for name, own in shapes.items()}
    if any(len(ranked[name]) < len(own) for name, own in shapes.items()):
        return [None] * len(tensors)
    sizes = {size for own in ranked.values() for shape in own for size in shape}
    answers = []
    for trial in _trials(ranked, sizes) if None in sizes else [_filled(ranked, 0, 0)]:
        rules = Evaluation(op, trial, attrs, values)
        with suppress(RuleFault):  # the kernel's own check says why, when the graph runs
            answers.append([rules.shape(*tensor) for tensor in tensors])
    needed = 2 if None in sizes else 1
    return [_common(own, needed) for own in zip(*answers, strict=True)] or [None] * len(tensors)


Ranked = Mapping[str, Sequence[Sequence[int | None]]]


def _trials(shapes: Ranked, sizes: set[int | None]) -> Iterator[dict[str, list[list[int]]]]:
    for size in {1, 2, 3, _DIVISIBLE, 2 * _DIVISIBLE, *filter(None, sizes)}:
        yield _filled(shapes, size, 0)
    yield _filled(shapes, _DIVISIBLE, _DIVISIBLE)
    yield _filled(shapes, 2, 1)


def _filled(shapes: Ranked, first: int, step: int) -> dict[str, list[list[int]]]:
    stand_ins = itertools.count(first, step)
    return {
        name: [[next(stand_ins) if size is None else size for size in shape] for shape in own]
        for name, own in shapes.items()
    }


def _common(answers: Sequence[list[int] | None], needed: int) -> Shape:
    known = [answer for answer in answers if answer is not None]
    if len(known) < len(answers) or len(set(map(len, known))) > 1:
        return None
    columns = zip(*known, strict=True)
    return [
        own[0] if len(own) >= needed and len(set(own)) == 1 and not any(isinstance(s, Bound) for s in own) else None
        for own in columns
    ]
