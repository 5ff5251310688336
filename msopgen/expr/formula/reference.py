"""A formula in NumPy, as the reference of generated tests, and how far a sound kernel may stray from it."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msopgen.expr.evaluate import Evaluation
from msopgen.expr.formula import formula_of
from msopgen.expr.formula.dtypes import COMPUTED_IN, INTEGERS, REALS
from msopgen.expr.formula.functions import FUNCTIONS
from msopgen.expr.formula.graph import Over, Shaped, Step, steps_of
from msopgen.model.dtypes import COMPLEX, DType
from msopgen.model.operator import AttrKind, Operator

Array = NDArray[Any]

# Each is run twice, with opposite errors. Those are several times what rounding does, so that few trials are enough.
_TRIALS, _SPREAD, _MARGIN = 4, 4, 2
_DOUBLE = (DType.FLOAT64, DType.COMPLEX128)
_BODIES: dict[str, Callable[..., Any]] = {
    "erf": np.vectorize(math.erf, otypes=[np.float64]),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sign": lambda x: np.where(x == 0, x, x / abs(x)) if x.dtype.kind == "c" else np.sign(x),
}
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
    op: Operator, dtypes: Sequence[DType], inputs: Mapping[str, Any], attrs: Mapping[str, Any]
) -> list[Expected | None]:
    """The outputs, then the mutable inputs that are not outputs. Raises ValueError where the formula has no answer.

    `dtypes` has one for each port. An absent input is None or missing, and an attribute may be left at its default.
    """
    call = _Call(op, dtypes, inputs, attrs)
    exact = call.run()
    slacks = {port: np.where(call.undefined[port], np.inf, 0.0) for port in exact}
    trials = [(None, 0)] + [(seed, sign) for seed in range(_TRIALS) for sign in (1, -1)]
    for seed, sign in trials if call.rounds else ():
        for port, other in call.run(None if seed is None else np.random.default_rng(seed), sign, trial=True).items():
            slacks[port] = np.maximum(slacks[port], _MARGIN * _distance(exact[port], other))
    found: list[Expected | None] = []
    for port in [
        *range(len(op.inputs), len(op.ports)),
        *(i for i, t in enumerate(op.inputs) if t.mutable and not op.output(t.name)),
    ]:
        if port in exact:
            found.append(Expected(call.shaped(port, exact[port]), call.shaped(port, slacks[port])))
        else:
            kept = inputs.get(op.ports[port].name)
            found.append(None if kept is None else Expected(np.asarray(kept), np.zeros(np.shape(kept))))
    return found


def into_domain(
    op: Operator, dtypes: Sequence[DType], inputs: Mapping[str, Any], attrs: Mapping[str, Any], free: Collection[str]
) -> dict[str, Any]:
    """The inputs, with as few of those named in `free` as will do moved to where the formula gives numbers."""

    def faults(candidate: Mapping[str, Any]) -> float:
        call = _Call(op, dtypes, candidate, attrs)
        shares = [(value != value) | call.undefined[port] for port, value in call.run().items()]
        return max((float(np.mean(share)) for share in shares if np.size(share)), default=0.0)

    read = {step.detail for step in formula_of(op).steps if step.function == "input"}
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


class _Call:
    """Each step is worked out in double precision, and rounded to the type that the formula computes it in."""

    def __init__(
        self, op: Operator, dtypes: Sequence[DType], inputs: Mapping[str, Any], attrs: Mapping[str, Any]
    ) -> None:
        self._op, self._dtypes, self._formula = op, dtypes, formula_of(op)
        self._inputs = {name: np.asarray(array) for name, array in inputs.items() if array is not None}
        self._attrs: dict[str, Any] = {attr.name: attr.default for attr in op.attrs} | dict(attrs)
        shapes = {name: [array.shape] for name, array in self._inputs.items()}
        values = {name: self._inputs[name].reshape(-1).tolist() for name in _value_names(op) if name in self._inputs}
        self._shapes = Evaluation(op, shapes, attrs, values)
        self._variant = next(
            variant
            for variant in self._formula.variants
            if all(COMPUTED_IN[dtypes[port]] is dtype for port, dtype in variant.ports.items())
        )
        self.rounds = any(dtype in (*REALS, *COMPLEX) for dtype in self._variant.types.values())
        # Without a port of 64 bits, a chip computes everything in 32.
        self._may_narrow = {*_DOUBLE, DType.INT64, DType.UINT64}.isdisjoint(self._variant.ports.values())
        self.undefined: dict[int, Array] = {}  # where a float is stored that no integer stands for

    def run(self, rng: np.random.Generator | None = None, sign: int = 0, trial: bool = False) -> dict[int, Array]:
        self._rng, self._sign, self._narrows = rng, sign, trial and self._may_narrow
        values: dict[Step, Array] = {}

        def taken(step: Step) -> Sequence[Step]:
            if step.function != "branch":
                return step.args
            compute(step.args[0])
            return [step.args[1 if values[step.args[0]] else 2]]

        def compute(*roots: Step) -> None:
            for step in steps_of(roots, taken):
                if step not in values:
                    values[step] = self._step(step, [values[arg] for arg in taken(step)])

        with np.errstate(all="ignore"):
            compute(*(step for _, step in self._formula.results))
            return {port: self._stored(port, values[step], trial) for port, step in self._formula.results}

    def shaped(self, port: int, array: Array) -> Array:
        """As the output's rule has it."""
        tensor = self._op.ports[port]
        shape = self._shapes.shape(tensor) if port >= len(self._op.inputs) else self._inputs[tensor.name].shape
        if shape is None or math.prod(shape) == array.size:
            return array.reshape(array.shape if shape is None else shape)
        return np.broadcast_to(array, shape).copy()

    def _step(self, step: Step, args: list[Array]) -> Array:
        dtype = self._variant.types[step]
        if not args:
            return self._as(self._leaf(step), dtype, step)
        if step.function == "branch":
            return self._as(args[0], dtype, step)
        wanted = self._variant.operands[step]
        for arg, value, kind in zip(step.args, args, wanted, strict=True):
            if not arg.varies and kind in INTEGERS and value.dtype.kind == "i" and value != value.astype(kind.value):
                raise ValueError(f"{value} does not fit {kind.value}")
        args = [self._as(value, kind, step) for value, kind in zip(args, wanted, strict=True)]
        if isinstance(step.detail, Over):
            value, scale = self._reduced(step, step.detail, args[0])
        else:
            value = np.asarray(_apply(step.function, args))
            scale = abs(value) if dtype in (*REALS, *COMPLEX) else value
        return self._as(self._disturbed(step, args, value, scale), dtype, step)

    def _leaf(self, step: Step) -> Any:
        name = str(step.detail)
        if isinstance(step.detail, Shaped):
            return self._shapes.value(step.detail.typed)
        if step.function == "input":
            return self._inputs.get(name, "" if self._variant.types[step] is DType.STRING else 0)
        if step.function == "attribute" and (attr := self._op.attr(name)):
            return np.float32(self._attrs[name]) if attr.kind is AttrKind.FLOAT else self._attrs[name]
        return name in self._inputs if step.function == "present" else step.detail

    def _as(self, value: Any, dtype: DType, step: Step) -> Array:
        array = np.asarray(value)
        if dtype is DType.STRING:
            texts = [
                item.decode("utf-8", "surrogateescape") if isinstance(item, bytes) else str(item) for item in array.flat
            ]
            return np.array(texts, dtype=object).reshape(array.shape)
        if dtype not in (*REALS, *COMPLEX):
            return array.astype(dtype.value)
        if self._is_single(dtype, step):
            array = array.astype(np.complex64 if dtype in COMPLEX else np.float32)
        return array.astype(np.complex128 if dtype in COMPLEX else np.float64)

    def _is_single(self, dtype: DType, step: Step) -> bool:
        return dtype not in _DOUBLE or (self._narrows and step.varies)

    def _reduced(self, step: Step, over: Over, terms: Array) -> tuple[Array, Array]:
        """Also the size that its rounding errors go by."""
        axes, keep_dims = (self._shapes.value(part.typed) for part in over)
        rank = max(terms.ndim, 1)
        if any(not -rank <= axis < rank for axis in axes):
            raise ValueError(f"shape {terms.shape} lacks an axis of {axes}")
        chosen = tuple({axis % rank for axis in axes}) if axes and terms.ndim else None
        name = "sum" if step.function == "mean" else step.function
        value = np.asarray(getattr(np, name)(terms, chosen, keepdims=bool(keep_dims)))
        count = math.prod(terms.shape[axis] for axis in chosen or range(terms.ndim))
        if name == "prod" or terms.dtype.kind not in "fc":
            return value, abs(value) * math.sqrt(count)
        sizes = np.asarray(np.sum(abs(terms), chosen, keepdims=bool(keep_dims)))
        is_exact = count <= 1 or (np.all(terms == np.rint(terms)) and np.all(sizes < 2**24))
        # The errors of a pairwise sum grow with its partial sums, and mostly cancel.
        scale = abs(value) + (0 if is_exact else np.sqrt(np.sum(abs(terms) ** 2, chosen, keepdims=bool(keep_dims))))
        self._inexact_sum = not is_exact
        return (value / np.float64(count), scale / np.float64(count)) if step.function == "mean" else (value, scale)

    def _disturbed(self, step: Step, args: list[Array], value: Array, scale: Array) -> Array:
        dtype, error = self._variant.types[step], FUNCTIONS[step.function].error
        is_complex = args[0].dtype.kind == "c"
        if self._rng is None or not error or dtype not in (*REALS, *COMPLEX):
            return value
        if step.function in ("abs", "sign") and not is_complex:
            return value
        single = self._is_single(dtype, step)
        if step.function == "**":  # as exp(b * log(a))
            scale = scale * (1 + abs(np.log(value + 0j)))
        elif step.function == "log1p" and is_complex:
            scale = scale + 1
        elif error == 1 and not is_complex and not (step.function in ("sum", "mean") and self._inexact_sum):
            scale = np.where(value == value.astype(np.float32), 0, scale)  # nothing is rounded
        noise = self._rng.normal(size=value.shape) + (
            1j * self._rng.normal(size=value.shape) if dtype in COMPLEX else 0
        )
        offset = (
            noise * scale * (self._sign * _SPREAD * error * float(np.finfo(np.float32 if single else np.float64).eps))
        )
        if step.function in ("//", "floor"):
            offset = np.trunc(offset)
        return np.where(np.isfinite(offset), value + offset, value)

    def _stored(self, port: int, value: Array, trial: bool) -> Array:
        """Floats stay in double precision."""
        dtype, undefined = self._dtypes[port], np.zeros(value.shape, bool)
        kind = COMPUTED_IN[dtype]
        if kind in (*INTEGERS, *REALS) and value.dtype.kind == "c":
            value = value.real
        if kind in INTEGERS and value.dtype.kind == "f":
            lowest, past = {DType.INT32: (-(2.0**31), 2.0**31), DType.INT64: (-(2.0**63), 2.0**63)}.get(
                kind, (-(2.0**63), 2.0**64)
            )
            undefined = ~((value >= lowest) & (value < past))
            value = np.where(undefined, 0, value)
            value = np.where(value >= 2.0**63, value - 2.0**64, value).astype(np.int64)
        if not trial:
            self.undefined[port] = undefined
        if kind is DType.STRING:
            return value
        return value.astype(np.complex128 if kind in COMPLEX else np.float64 if kind in REALS else dtype.value)


def _apply(name: str, args: list[Array]) -> Any:
    if args[-1].dtype.kind == "O" and name == "+":
        return np.asarray(np.add(*args), dtype=object)
    if args[-1].dtype.kind in "iu" and name == "quotient":
        floor = np.floor_divide(*args)
        return floor + ((np.remainder(*args) != 0) & ((args[0] < 0) != (args[1] < 0))).astype(floor.dtype)
    if args[-1].dtype.kind in "iu" and name == "**":
        base, exponent = args
        return np.where(
            (exponent < 0) & (abs(base) != 1), 0, np.power(base, np.where(exponent < 0, exponent & 1, exponent))
        )
    if args[-1].dtype.kind in "iu" and name in ("floor", "ceil", "rint"):
        return args[0]
    return (_BODIES.get(name) or getattr(np, FUNCTIONS[name].numpy))(*args)


def _value_names(op: Operator) -> list[str]:
    return [tensor.name for tensor in op.value_inputs]
