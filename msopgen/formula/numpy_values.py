"""A formula's values in NumPy, for one call of the operator."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msopgen.expr.evaluate import Evaluation
from msopgen.formula import formula_of
from msopgen.formula.dtypes import COMPUTED_IN, INTEGERS, REALS
from msopgen.formula.functions import Function
from msopgen.formula.nodes import (
    Attribute,
    Branch,
    Cast,
    Constant,
    Contract,
    Convert,
    Gather,
    Input,
    Join,
    Load,
    Map,
    Measure,
    Position,
    Present,
    Reduce,
    Scan,
    Scatter,
    Value,
    assert_never,
    values_of,
)
from msopgen.model.dtypes import COMPLEX, DType
from msopgen.model.operator import AttrKind, Operator

Array = NDArray[Any]

_SPREAD = 4  # times what rounding does, so that a few trials with random errors are enough
_INEXACT = (*REALS, *COMPLEX)
_DOUBLE = (DType.FLOAT64, DType.COMPLEX128)
_RANGES = {DType.INT32: (-(2.0**31), 2.0**31), DType.INT64: (-(2.0**63), 2.0**63), DType.UINT64: (-(2.0**63), 2.0**64)}
_BODIES: dict[str, Callable[..., Any]] = {
    "erf": np.vectorize(math.erf, otypes=[np.float64]),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sign": lambda x: np.where(x == 0, x, x / abs(x)) if x.dtype.kind == "c" else np.sign(x),
}


class Plain:
    """Each step in the type that the kernel computes it in, as a person would type it."""

    def __init__(
        self, op: Operator, dtypes: Sequence[DType], inputs: Mapping[str, Any], attrs: Mapping[str, Any]
    ) -> None:
        self._op, self._dtypes, self._formula = op, dtypes, formula_of(op)
        self._inputs = {name: np.asarray(array) for name, array in inputs.items() if array is not None}
        self._attrs: dict[str, Any] = {attr.name: attr.default for attr in op.attrs} | dict(attrs)
        shapes = {name: [array.shape] for name, array in self._inputs.items()}
        read = [tensor.name for tensor in op.value_inputs if tensor.name in self._inputs]
        self._shapes = Evaluation(op, shapes, attrs, {name: self._inputs[name].reshape(-1).tolist() for name in read})
        self._lacks_answer = False
        self.variant = next(
            variant
            for variant in self._formula.variants
            if all(COMPUTED_IN[dtypes[port]] is dtype for port, dtype in variant.ports.items())
        )

    def results(self) -> dict[int, Array]:
        """By port, and not yet converted to its dtype."""
        roots = [step for _, step in self._formula.results]
        with np.errstate(all="ignore"):
            values = self._values(roots)
        if self._lacks_answer and any(values[step].size for step in roots):
            raise ValueError("amax or amin has no elements to choose from")
        return {port: values[step] for port, step in self._formula.results}

    def shaped(self, port: int, array: Array) -> Array:
        """As the output's rule has it."""
        tensor = self._op.ports[port]
        shape = self._shapes.shape(tensor) if port >= len(self._op.inputs) else self._inputs[tensor.name].shape
        if shape is None or math.prod(shape) == array.size:
            return array.reshape(array.shape if shape is None else shape)
        return np.broadcast_to(array, shape).copy()

    def _values(self, roots: list[Value]) -> dict[Value, Array]:
        taken: dict[Value, Sequence[Value]] = {}

        def choose(step: Value) -> Sequence[Value]:
            taken[step] = step.args
            if isinstance(step, Branch):
                taken[step] = [step.args[1 if self._values([step.args[0]])[step.args[0]] else 2]]
            return taken[step]

        steps = values_of(roots, choose)
        values: dict[Value, Array] = {}
        last_reader = {arg: step for step in steps for arg in taken[step] if arg not in roots}
        for step in steps:
            values[step] = self._step(step, [values[arg] for arg in taken[step]])
            for spent in {arg for arg in taken[step] if last_reader.get(arg) is step}:
                del values[spent]
        return values

    def _step(self, step: Value, args: list[Array]) -> Array:
        return self._as(self._unconverted(step, args), self.variant.types[step], step)

    def _unconverted(self, step: Value, args: list[Array]) -> Any:
        match step:
            case Constant():
                return step.value
            case Attribute():
                attr, given = self._op.attr(step.attribute), self._attrs[step.attribute]
                return np.float32(given) if attr and attr.kind is AttrKind.FLOAT else given
            case Present():
                return self._op.inputs[step.port].name in self._inputs
            case Measure():
                return self._shapes.value(step.expression.typed)
            case Input():
                absent = "" if self.variant.types[step] is DType.STRING else 0
                return self._inputs.get(self._op.inputs[step.port].name, absent)
            case Branch() | Convert():
                return args[0]
            case Map() | Reduce():
                return self._call(step, args)
            case Position() | Cast() | Load() | Gather() | Scatter() | Join() | Scan() | Contract():
                raise NotImplementedError(type(step).__name__)
            case _:
                assert_never(step)

    def _call(self, step: Map | Reduce, args: list[Array]) -> Array:
        wanted = self.variant.operands[step]
        for arg, value, kind in zip(step.args, args, wanted, strict=True):
            if not arg.varies and kind in INTEGERS and value.dtype.kind == "i" and value != value.astype(kind.value):
                raise ValueError(f"{value} does not fit {kind.value}")
        args = [self._as(value, kind, step) for value, kind in zip(args, wanted, strict=True)]
        if isinstance(step, Reduce):
            return self._computed(step, args, self._reduced(step.function.name, step, args[0]))
        return self._computed(step, args, np.asarray(_apply(step.function, args)))

    def _computed(self, step: Map | Reduce, args: list[Array], value: Array) -> Array:
        return value

    def _as(self, value: Any, dtype: DType, step: Value) -> Array:
        array = np.asarray(value)
        if dtype is not DType.STRING:
            return array.astype(dtype.value, copy=False)
        texts = [
            item.decode("utf-8", "surrogateescape") if isinstance(item, bytes) else str(item) for item in array.flat
        ]
        return np.array(texts, dtype=object).reshape(array.shape)

    def _reduced(self, function: str, step: Reduce, terms: Array) -> Array:
        axes, keep_dims = (self._shapes.value(part.typed) for part in (step.axes, step.keep_dims))
        rank = max(terms.ndim, 1)
        if any(not -rank <= axis < rank for axis in axes):
            raise ValueError(f"shape {terms.shape} lacks an axis of {axes}")
        chosen = tuple({axis % rank for axis in axes}) if axes and terms.ndim else None
        if function in ("amax", "amin") and 0 in (terms.shape[axis] for axis in chosen or range(terms.ndim)):
            function, self._lacks_answer = "sum", True
        value = np.asarray(getattr(np, function.replace("mean", "sum"))(terms, chosen, keepdims=bool(keep_dims)))
        return np.asarray(value / _terms_each(terms, value)) if function == "mean" else value


class Precise(Plain):
    """Each step in double precision, and then rounded to the type that the kernel computes it in."""

    _rng: np.random.Generator | None = None
    _sign = 0
    _narrows = False

    def stray(self, rng: np.random.Generator | None, sign: int) -> None:
        """From now on, compute as a chip might. With `rng`, each step that rounds errs at random, times `sign`."""
        self._rng, self._sign = rng, sign
        # Without a port of 64 bits, a chip computes everything in 32.
        self._narrows = {*_DOUBLE, DType.INT64, DType.UINT64}.isdisjoint(self.variant.ports.values())

    def stored(self) -> dict[int, tuple[Array, Array]]:
        """Each result, with floats in double precision, and where it is a float that no integer stands for."""
        found = {}
        for port, value in self.results().items():
            kind, undefined = COMPUTED_IN[self._dtypes[port]], np.zeros(value.shape, bool)
            if kind in (*INTEGERS, *REALS) and value.dtype.kind == "c":
                value = value.real
            if kind in INTEGERS and value.dtype.kind == "f":
                undefined = ~((value >= _RANGES[kind][0]) & (value < _RANGES[kind][1]))
                value = np.where(undefined, 0, np.where(value >= 2.0**63, value - 2.0**64, value)).astype(np.int64)
            wanted = {DType.STRING: object, **dict.fromkeys(REALS, float), **dict.fromkeys(COMPLEX, complex)}
            found[port] = value.astype(wanted.get(kind, self._dtypes[port].value)), undefined
        return found

    def _is_single(self, dtype: DType, step: Value) -> bool:
        return dtype not in _DOUBLE or (self._narrows and step.varies)

    def _as(self, value: Any, dtype: DType, step: Value) -> Array:
        if dtype not in _INEXACT:
            return super()._as(value, dtype, step)
        single, double = (np.complex64, np.complex128) if dtype in COMPLEX else (np.float32, np.float64)
        return np.asarray(value).astype(single if self._is_single(dtype, step) else double).astype(double)

    def _computed(self, step: Map | Reduce, args: list[Array], value: Array) -> Array:
        dtype, error = self.variant.types[step], step.function.error
        if self._rng is None or not error or dtype not in _INEXACT:
            return value
        real, imaginary = self._rng.normal(size=(2, *value.shape))
        unit = float(np.finfo(np.float32 if self._is_single(dtype, step) else np.float64).eps)
        offset = (real + 1j * imaginary if dtype in COMPLEX else real) * self._scale(step, args[0], value)
        offset = offset * (self._sign * _SPREAD * error * unit)
        return np.where(
            np.isfinite(offset), value + (np.trunc(offset) if step.function.name == "//" else offset), value
        )

    def _scale(self, step: Map | Reduce, first: Array, value: Array) -> Any:
        """The size that the step's rounding errors go by."""
        name, is_complex = step.function.name, first.dtype.kind == "c"
        if name == "**":  # as exp(b * log(a))
            return abs(value) * (1 + abs(np.log(value + 0j)))
        if name == "prod":
            return abs(value) * math.sqrt(_terms_each(first, value))
        if isinstance(step, Reduce) and _terms_each(first, value) > 1 and not _are_few_and_whole(first):
            # The errors of a pairwise sum grow with its partial sums, and mostly cancel.
            spread = np.sqrt(self._reduced("sum", step, abs(first) ** 2))
            return abs(value) + spread / (_terms_each(first, value) if name == "mean" else 1)
        if is_complex:
            return abs(value) + 1 if name == "log1p" else abs(value)
        if step.function.error > 1:
            return abs(value)
        return 0 if name in ("abs", "sign") else np.where(value == value.astype(np.float32), 0, abs(value))


def _terms_each(terms: Array, reduced: Array) -> int:
    return terms.size // max(reduced.size, 1)


def _are_few_and_whole(terms: Array) -> bool:
    return bool(np.all(terms == np.rint(terms)) and np.sum(abs(terms)) < 2**24)


def _apply(function: Function, args: list[Array]) -> Any:
    name = function.name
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
    return (_BODIES.get(name) or getattr(np, function.numpy))(*args)
