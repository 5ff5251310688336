"""A formula in NumPy, as the reference of generated tests, and how far a sound kernel may stray from it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from msopgen.formula import formula_of
from msopgen.formula.dtypes import REALS
from msopgen.formula.nodes import Input
from msopgen.formula.numpy_values import Array, Plain, Precise
from msopgen.model.dtypes import COMPLEX, DType
from msopgen.model.operator import Operator

_TRIALS = 4  # each is run twice, with opposite errors
_MARGIN = 2
# From any number to one where more functions have a value: positive, within (-1, 1), within (0, 1), and above 1.
_MOVES: tuple[Callable[[Array], Array], ...] = (
    lambda x: abs(x) + 0.125,
    lambda x: 0.9 * np.tanh(x),
    lambda x: 0.05 + 0.9 * abs(np.tanh(x)),
    lambda x: abs(x) + 1.125,
)


class Expected(NamedTuple):
    """`slack` is what rounding in the formula's steps can do to each element, on top of the usual tolerance.

    It is large where values cancel, near a pole, or where `floor` or `<` meets a tie. Infinity allows anything.
    """

    value: Array
    slack: Array


def evaluate(
    op: Operator, dtypes: Sequence[DType], inputs: Mapping[str, Any], attrs: Mapping[str, Any], slack: bool = True
) -> list[Expected | None]:
    """The outputs, then the mutable inputs that are not outputs. Raises ValueError where the formula has no answer.

    `dtypes` has one for each port. An absent input is None or missing, and an attribute may be left at its default.
    The `slack` takes nine more passes. Without it, that is one 0 for all elements.
    """
    call = Precise(op, dtypes, inputs, attrs)
    exact = call.stored()
    slacks = {port: np.where(undefined, np.inf, 0.0) for port, (_, undefined) in exact.items() if slack}
    rounds = slack and not {*REALS, *COMPLEX}.isdisjoint(call.variant.types.values())
    for seed, sign in [(None, 0), *product(range(_TRIALS), (1, -1))] if rounds else ():
        call.stray(None if seed is None else np.random.default_rng(seed), sign)
        for port, (other, undefined) in call.stored().items():
            distance = np.where(undefined, np.inf, _MARGIN * _distance(exact[port][0], other))
            slacks[port] = np.maximum(slacks[port], distance)
    changed = [port for port, tensor in enumerate(op.inputs) if tensor.mutable and not op.output(tensor.name)]
    found: list[Expected | None] = []
    for port in [*range(len(op.inputs), len(op.ports)), *changed]:
        if port in exact:
            own = call.shaped(port, slacks[port]) if slack else np.zeros(())
            found.append(Expected(call.shaped(port, exact[port][0]), own))
        else:
            kept = inputs.get(op.ports[port].name)
            found.append(None if kept is None else Expected(np.asarray(kept), np.zeros(np.shape(kept))))
    return found


def plain(
    op: Operator, dtypes: Sequence[DType], inputs: Mapping[str, Any], attrs: Mapping[str, Any]
) -> Callable[[], list[Array]]:
    """A function that works the formula out step by step in the kernel's own types, to be timed beside it."""
    call = Plain(op, dtypes, inputs, attrs)
    wanted = {
        port: np.dtype(object if dtypes[port] is DType.STRING else dtypes[port].value) for port in call.variant.ports
    }
    return lambda: [value.astype(wanted[port], copy=False) for port, value in call.results().items()]


def into_domain(
    op: Operator, dtypes: Sequence[DType], inputs: Mapping[str, Any], attrs: Mapping[str, Any], free: Collection[str]
) -> dict[str, Any]:
    """The inputs, with as few of those named in `free` as will do moved to where the formula gives numbers."""

    def faults(candidate: Mapping[str, Any]) -> float:
        shares = [(value != value) | lost for value, lost in Precise(op, dtypes, candidate, attrs).stored().values()]
        return max((float(np.mean(share)) for share in shares if np.size(share)), default=0.0)

    read = {op.inputs[value.port].name for value in formula_of(op).values if isinstance(value, Input)}
    movable = {name: np.asarray(inputs[name]) for name in free if name in read and inputs.get(name) is not None}
    movable = {name: array for name, array in movable.items() if array.dtype.kind in "fiuV"}
    best = dict(inputs)
    try:
        least = faults(best)
    except ValueError:
        return best
    for move in _MOVES:
        if least <= 0.02:
            break
        moved = {name: _moved(array, move) for name, array in movable.items()}
        if (share := faults({**inputs, **moved})) < least:
            for name in list(moved):
                if faults({**inputs, **moved, name: inputs[name]}) <= share:
                    del moved[name]
            best, least = {**inputs, **moved}, share
    return best


def _moved(array: Array, move: Callable[[Array], Array]) -> Array:
    moved = move(array.astype(np.float64))
    return np.asarray(np.ceil(moved) if array.dtype.kind in "iu" else moved).astype(array.dtype)


def _distance(a: Array, b: Array) -> Array:
    with np.errstate(all="ignore"):
        if a.dtype.kind in "OSU":
            return np.where(a == b, 0.0, np.inf)
        gap = np.maximum(abs(a.astype(np.complex128) - b), 1 if a.dtype.kind in "biu" else 0)
        return np.where((a == b) | ((a != a) & (b != b)), 0.0, np.nan_to_num(gap, nan=np.inf, posinf=np.inf))
