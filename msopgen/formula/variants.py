"""The combinations of the ports' dtypes that a formula has to compute apart."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product

from msopgen.expr.parser import ExprError
from msopgen.formula.dtypes import COMPUTED_IN, Variant
from msopgen.formula.narrow import HALVES, NARROW_INTEGERS, WITHIN_UINT32, narrowed_by, overflows
from msopgen.formula.nodes import Cast, Input, Result, Value, function_of, values_of
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator

MAX_VARIANTS = 64


def _used_ports(op: Operator, results: Sequence[Result]) -> dict[int, Value]:
    """Each port that the formula reads or writes, with a value that does."""
    values = values_of(result.value for result in results)
    cast: dict[int, Value] = {
        value.to: value for value in values if isinstance(value, Cast) and isinstance(value.to, int)
    }
    read = {value.port: value for value in values if isinstance(value, Input)}
    return dict(sorted((cast | dict(results) | read).items()))


def _apart(op: Operator, results: Sequence[Result], ports: Iterable[int]) -> dict[int, set[DType]]:
    apart: dict[int, set[DType]] = {port: set() for port in ports}
    for value in values_of(result.value for result in results):
        if isinstance(value, Cast) and isinstance(value.to, int):
            apart[value.to].update(COMPUTED_IN)
        sources = narrowed_by(value)
        read = [source for source in sources if isinstance(source, int)]
        if not overflows(value):
            for port in read:
                apart[port].update(NARROW_INTEGERS if function_of(value) in ("<<", "~") else HALVES)
        elif DType.UINT32 in sources or any(DType.UINT32 in op.ports[port].dtype_set for port in read):
            for port in read:
                apart[port].update([DType.UINT32] if len(read) == len(sources) and _alike(op, read) else WITHIN_UINT32)
            for port, _ in results:
                apart[port].add(DType.UINT32)
    return apart


def _alike(op: Operator, ports: Sequence[int]) -> bool:
    """Whether they always have one dtype."""
    return any(
        set(ports) <= set(group.ports)
        and all(len({row[group.ports.index(port)] for port in ports}) == 1 for row in group.rows)
        for group in op.groups
    )


def variants_of(op: Operator, results: Sequence[Result]) -> Iterator[Variant]:
    used = _used_ports(op, results)
    for port, value in used.items():
        for dtype in op.ports[port].dtype_set:
            if dtype not in COMPUTED_IN:
                name = op.ports[port].name
                help = f"remove it from the dtypes of `{name}`, or write the kernel by hand"
                raise ExprError(
                    f"`{name}` may be {dtype.value}, which a formula cannot compute with", value.offset, help
                )
    apart = _apart(op, results, used)
    tables = [
        dict.fromkeys(
            tuple(
                (port, dtype if dtype in apart[port] else COMPUTED_IN[dtype])
                for port, dtype in zip(group.ports, row, strict=True)
                if port in used
            )
            for row in group.rows
        )
        for group in op.groups
    ]
    choices = list(islice(product(*tables), MAX_VARIANTS + 1))
    if len(choices) > MAX_VARIANTS:
        message = f"its ports' dtypes combine into more than {MAX_VARIANTS} ways of computing it"
        raise ExprError(message, 0, "let the ports' dtypes vary together, or list fewer")
    return (Variant(op, results, dict(sorted(cell for row in rows for cell in row)), apart) for rows in choices)
