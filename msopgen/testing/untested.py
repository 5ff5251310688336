"""What a run of the tests left untried. A pass means little unless that is said beside it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msopgen.host import run_log
from msopgen.host.calls.arrays import has_numpy_dtype
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator

_KEYS_SHOWN, _SIZES_SHOWN = 12, 3


class Record:
    """Facts about a run, by kind, in the order in which they first occurred. New ones go to the run's log too."""

    def __init__(self, facts: Iterable[run_log.Fact] = ()) -> None:
        self._facts: dict[str, dict[str, Sequence[Any]]] = {}
        self._planned: set[tuple[str, tuple[DType, ...]]] = set()
        for fact in facts:
            self._keep(fact.kind, fact.values)

    def clear(self) -> None:
        self._facts.clear()
        self._planned.clear()

    def planned(self, op: Operator, dtypes: Sequence[DType]) -> None:
        if (op.name, tuple(dtypes)) not in self._planned:
            self._planned.add((op.name, tuple(dtypes)))
            open_ended = [tensor.name for tensor in op.outputs if tensor.rule and tensor.rule.unknown]
            self._add("operator", op.name, [_names(tensor.dtype_set) for tensor in op.ports], open_ended)
            self._add("planned", op.name, _names(dtypes))

    def ran(self, op: Operator, dtypes: Sequence[DType]) -> None:
        self._add("ran", op.name, _names(dtypes))

    def refused(self, op: Operator, who: str, case: str) -> None:
        self._add("refused", op.name, who, case)

    def refused_size(self, op: Operator, case: str) -> None:
        self._add("refused size", op.name, case)

    def gap(self, sentence: str) -> None:
        self._add("gap", sentence)

    def unemulated(self, op: Operator, chips: Sequence[str], is_built: bool) -> None:
        """A chip that only an `AddConfig` names is in no package, so nobody has asked for it."""
        self.gap(f"{op.name} on {', '.join(chips)}, which the emulator does not model")
        if is_built:
            self._add("unemulated", op.name, ", ".join(chips))

    def of(self, kind: str, *first: object) -> list[Sequence[Any]]:
        """The other values of each fact of this kind that begins with these."""
        facts = self._facts.get(kind, {}).values()
        return [values[len(first) :] for values in facts if tuple(values[: len(first)]) == first]

    def lines(self, whole_run: bool) -> Iterator[str]:
        """Where only some cases were chosen, the others count as tried."""
        for name, who in dict.fromkeys((name, who) for name, who, _ in self.of("refused")):
            yield f"{name}: {who} refuses {'; '.join(case for (case,) in self.of('refused', name, who))}"
        for name, ports, open_ended in self.of("operator"):
            if self.of("ran", name):
                yield from _dtype_lines(name, ports, self.of("ran" if whole_run else "planned", name))
                for output in open_ended:
                    yield f"Not tested: the shape of `{output}` in {name}, which has no rule; write its `infer_shape`"
        for name in dict.fromkeys(name for name, _ in self.of("refused size")):
            sizes = "; ".join(case for (case,) in self.of("refused size", name)[:_SIZES_SHOWN])
            yield f"Not tested: {name} at grown sizes that its tiling or kernel refuses, such as {sizes}"
        if whole_run:
            yield from self._key_lines()
        yield from (f"Not tested: {sentence}" for (sentence,) in self.of("gap"))

    def _key_lines(self) -> Iterator[str]:
        for name, noun in dict.fromkeys((name, noun) for name, noun, _ in self.of("keys")):
            chosen = {key for (key,) in self.of("key", name)}
            built = dict.fromkeys(key for (keys,) in self.of("keys", name, noun) for key in keys)
            if missing := [key for key in built if key not in chosen]:
                more = f" and {len(missing) - _KEYS_SHOWN} more" if missing[_KEYS_SHOWN:] else ""
                listed = f"{noun}{'s' if missing[1:] else ''} {', '.join(missing[:_KEYS_SHOWN])}{more}"
                yield f"Not tested: {name} with the {listed}, which no case chose"

    def _add(self, kind: str, *values: object) -> None:
        self._keep(kind, values)
        run_log.note(kind, *values)

    def _keep(self, kind: str, values: Sequence[Any]) -> None:
        self._facts.setdefault(kind, {})[repr(values)] = values


RECORD = Record()


def _names(dtypes: Iterable[DType]) -> list[str]:
    return [dtype.value for dtype in dtypes]


def _dtype_lines(name: str, ports: Sequence[Sequence[str]], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    tried = {pair for (row,) in rows for pair in enumerate(row)}
    listed = ((port, dtype) for port, dtypes in enumerate(ports) for dtype in dtypes)
    missing = list(dict.fromkeys(dtype for port, dtype in listed if (port, dtype) not in tried))
    if uncovered := [dtype for dtype in missing if has_numpy_dtype(DType(dtype))]:
        yield f"Not tested: {name} with {', '.join(uncovered)}, for which no case ran"
    if impossible := [dtype for dtype in missing if not has_numpy_dtype(DType(dtype))]:
        yield f"Not tested: {name} with {', '.join(impossible)}, which NumPy cannot hold"
