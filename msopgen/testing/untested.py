"""What a run of the tests left untried. A pass means little unless that is said beside it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from msopgen.host.calls.arrays import has_numpy_dtype
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator

PortDtypes = set[tuple[int, DType]]


@dataclass
class Record:
    """What the cases of this process did, by OpType."""

    operators: dict[str, Operator] = field(default_factory=dict)
    _planned: dict[str, PortDtypes] = field(default_factory=dict)
    _ran: dict[str, PortDtypes] = field(default_factory=dict)
    _refusals: dict[tuple[str, str], dict[str, None]] = field(default_factory=dict)
    _gaps: dict[str, None] = field(default_factory=dict)

    def clear(self) -> None:
        for table in vars(self).values():
            table.clear()

    def planned(self, op: Operator, dtypes: Sequence[DType]) -> None:
        self.operators[op.name] = op
        self._planned.setdefault(op.name, set()).update(enumerate(dtypes))

    def ran(self, op: Operator, dtypes: Sequence[DType]) -> None:
        self._ran.setdefault(op.name, set()).update(enumerate(dtypes))

    def refused(self, op: Operator, who: str, case: str) -> None:
        self._refusals.setdefault((op.name, who), {})[case] = None

    def gap(self, sentence: str) -> None:
        self._gaps[sentence] = None

    def lines(self, whole_run: bool) -> Iterator[str]:
        """Where only some cases were chosen, the others count as tried."""
        for (name, who), cases in self._refusals.items():
            yield f"{name}: {who} refuses {'; '.join(cases)}"
        for name, op in self.operators.items():
            if name in self._ran:
                yield from _dtype_lines(op, (self._ran if whole_run else self._planned)[name])
                yield from _shape_lines(op)
        yield from (f"Not tested: {sentence}" for sentence in self._gaps)


RECORD = Record()


def _dtype_lines(op: Operator, tried: Collection[tuple[int, DType]]) -> Iterator[str]:
    listed = ((port, dtype) for port, tensor in enumerate(op.ports) for dtype in tensor.dtype_set)
    missing = list(dict.fromkeys(dtype for port, dtype in listed if (port, dtype) not in tried))
    if uncovered := [dtype.value for dtype in missing if has_numpy_dtype(dtype)]:
        yield f"Not tested: {op.name} with {', '.join(uncovered)}, for which no case ran"
    if impossible := [dtype.value for dtype in missing if not has_numpy_dtype(dtype)]:
        yield f"Not tested: {op.name} with {', '.join(impossible)}, which NumPy cannot hold"


def _shape_lines(op: Operator) -> Iterator[str]:
    for tensor in op.outputs:
        if tensor.guessed:
            yield f"Not tested: the shape of `{tensor.name}` in {op.name} is a guess; write its `infer_shape`"
        elif tensor.rule and tensor.rule.unknown:
            yield f"Not tested: the shape of `{tensor.name}` in {op.name}, which has no rule; write its `infer_shape`"
