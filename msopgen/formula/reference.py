"""A formula in NumPy, as the reference of generated tests, and how far a sound kernel may stray from it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from msopgen.formula import formula_of
from msopgen.formula.dtypes import REALS
from msopgen.formula.nodes import Gather, Input, Scatter, Value, function_of, values_of
from msopgen.formula.numpy_blocks import InBlocks
from msopgen.formula.numpy_moves import Array, OutOfRange
from msopgen.formula.numpy_rounding import Straying
from msopgen.formula.numpy_values import Plain
from msopgen.model.dtypes import COMPLEX, DType
from msopgen.model.operator import Operator

_TRIALS = 4  # each is run twice, with opposite errors
_MARGIN = 2
# The functions that have no value for some ordinary numbers.
_LIMITED = ("log", "log1p", "log2", "sqrt", "rsqrt", "arcsin", "arccos", "**", "/", "quotient", "//", "%")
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
    call = InBlocks(op, dtypes, inputs, attrs)
    exact = call.stored()
    slacks = {port: np.where(lost, np.inf, np.zeros(value.shape)) for port, (value, lost) in exact.items() if slack}
    if slack and not {*REALS, *COMPLEX}.isdisjoint(call.variant.types.values()):
        chip = Straying(op, dtypes, inputs, attrs)
        for seed, sign in [(None, 0), *product(range(_TRIALS), (1, -1))]:
            chip.rng, chip.sign = None if seed is None else np.random.default_rng(seed), sign
            for port, (other, undefined) in chip.stored().items():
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


def into_range(
    op: Operator, dtypes: Sequence[DType], inputs: Mapping[str, Any], attrs: Mapping[str, Any], free: Collection[str]
) -> dict[str, Any]:
    """The inputs, with those named in `free` drawn again where they hold an index that is out of range."""
    moved, steps = dict(inputs), [value for value in formula_of(op).values if isinstance(value, Gather | Scatter)]
    if op.origin.torch:  # most of PyTorch's calls refuse a negative index
        signed = _free_below(op, (step.ids for step in steps), moved, free, "i")
        moved |= {name: np.where(ids < 0, ~ids, ids) for name, ids in signed.items()}
    for _ in steps:
        try:
            InBlocks(op, dtypes, moved, attrs).results()
            break
        except OutOfRange as fault:
            below = _free_below(op, [fault.step.ids], moved, free, "iu")
            moved |= {name: _as_indices(ids, fault.size) for name, ids in below.items()}
    return moved


def into_domain(
    op: Operator, dtypes: Sequence[DType], inputs: Mapping[str, Any], attrs: Mapping[str, Any], free: Collection[str]
) -> dict[str, Any]:
    """The inputs, with as few of those named in `free` as will do moved to where the formula gives numbers."""

    def faults(candidate: Mapping[str, Any]) -> float:
        try:
            results = InBlocks(op, dtypes, candidate, attrs).stored().values()
        except OutOfRange:
            return 1.0
        return max((float(np.mean((value != value) | lost)) for value, lost in results if value.size), default=0.0)

    limited = [value for value in formula_of(op).values if value.varies and function_of(value) in _LIMITED]
    try:
        best = inputs = into_range(op, dtypes, inputs, attrs, free)
        ids = (value.ids for value in formula_of(op).values if isinstance(value, Gather | Scatter))
        indices = _free_below(op, ids, inputs, free, "iu")
        movable = _free_below(op, limited, inputs, set(free).difference(indices), "fiuV")
        least = faults(inputs) if movable else 0.0
    except ValueError:
        return dict(inputs)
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


def _free_below(
    op: Operator, roots: Iterable[Value], inputs: Mapping[str, Any], free: Collection[str], kinds: str
) -> dict[str, Array]:
    """The free inputs, of those kinds of NumPy's, that the roots are computed from."""
    read = (op.inputs[value.port] for value in values_of(roots) if isinstance(value, Input))
    names = (tensor.name for tensor in read if tensor.name in free and not tensor.dynamic)
    arrays = {name: np.asarray(inputs[name]) for name in names if inputs.get(name) is not None}
    return {name: array for name, array in arrays.items() if array.dtype.kind in kinds}


def _as_indices(ids: Array, size: int) -> Array:
    """Over the whole axis, whatever the range of the numbers that they replace."""
    top = min(max(size, 1), np.iinfo(ids.dtype).max)
    return np.asarray(np.random.default_rng(ids.size).integers(0, top, ids.shape), ids.dtype)


def _moved(array: Array, move: Callable[[Array], Array]) -> Array:
    moved = move(array.astype(np.float64))
    return np.asarray(np.ceil(moved) if array.dtype.kind in "iu" else moved).astype(array.dtype)


def _distance(a: Array, b: Array) -> Array:
    with np.errstate(all="ignore"):
        if a.dtype.kind in "OSU":
            return np.where(a == b, 0.0, np.inf)
        gap = np.maximum(abs(a.astype(np.result_type(a, float)) - b), 1 if a.dtype.kind in "biu" else 0)
        return np.where((a == b) | ((a != a) & (b != b)), 0.0, np.nan_to_num(gap, nan=np.inf, posinf=np.inf))
