"""A formula's values in NumPy, for one call of the operator."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from msopgen.expr.bodies import decimal
from msopgen.expr.evaluate import Evaluation
from msopgen.formula import formula_of
from msopgen.formula.dtypes import COMPUTED_IN, INTEGERS, holds_if_negative
from msopgen.formula.functions import Function
from msopgen.formula.narrow import overflows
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
    Shaped,
    Value,
    assert_never,
    function_of,
    values_of,
)
from msopgen.formula.numpy_moves import Array, axis_of, in_range, positions, scattered, viewed
from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind, Operator

Computed = Map | Reduce | Scan | Scatter | Contract  # the kinds that can round

_BODIES: dict[str, Callable[..., Any]] = {
    "erf": lambda x: np.fromiter(map(math.erf, x.ravel().tolist()), float, x.size).reshape(x.shape),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sign": lambda x: np.where(x == 0, x, x / abs(x)) if x.dtype.kind == "c" else np.sign(x),
}
_EXACT: dict[str, Callable[[int, int], float]] = {
    "*": lambda a, b: a * b,
    "**": lambda a, b: a ** (b if abs(a) < 2 else min(b, 64)) if b >= 0 else math.inf,
    "<<": lambda a, b: a << min(b, 64) if b >= 0 else math.inf,
}


class Plain:
    """Each step in the type that the kernel computes it in, as a person would type it."""

    _clips = False  # whether an index out of range is moved into it

    def __init__(
        self, op: Operator, dtypes: Sequence[DType], inputs: Mapping[str, Any], attrs: Mapping[str, Any]
    ) -> None:
        self._op, self._dtypes, self._formula = op, dtypes, formula_of(op)
        self._tensors = {
            tensor.name: list(map(np.asarray, given if tensor.dynamic else [given]))
            for tensor in op.inputs
            if (given := inputs.get(tensor.name)) is not None
        }
        self._attrs: dict[str, Any] = {attr.name: attr.default for attr in op.attrs} | dict(attrs)
        shapes = {name: [array.shape for array in arrays] for name, arrays in self._tensors.items()}
        read = [tensor.name for tensor in op.value_inputs if tensor.name in self._tensors]
        self._shapes = Evaluation(op, shapes, attrs, {name: self._tensors[name][0].ravel().tolist() for name in read})
        self._lacks_answer = False
        self.variant = next(
            variant for variant in self._formula.variants if all(variant.serves(p, dtypes[p]) for p in variant.ports)
        )

    def results(self) -> dict[int, Array]:
        """By port, and not yet converted to its dtype."""
        roots = [step for _, step in self._formula.results]
        with np.errstate(all="ignore"):
            values = self._values(roots)
        if self._lacks_answer and any(values[step].size for step in roots):
            raise ValueError("a reduction has no elements to choose from")
        return {port: values[step] for port, step in self._formula.results}

    def shaped(self, port: int, array: Array) -> Array:
        """As the output's rule has it."""
        tensor = self._op.ports[port]
        shape = self._shapes.shape(tensor) if port >= len(self._op.inputs) else self._tensors[tensor.name][0].shape
        if shape is None or math.prod(shape) == array.size:
            return array.reshape(array.shape if shape is None else shape)
        return np.broadcast_to(array, shape).copy()

    def _taken(self, roots: list[Value]) -> dict[Value, Sequence[Value]]:
        """The steps in order, each with the arguments that it needs in this call."""
        taken: dict[Value, Sequence[Value]] = {}

        def choose(step: Value) -> Sequence[Value]:
            taken[step] = step.args
            if isinstance(step, Branch) or (function_of(step) == "where" and not step.varies):
                taken[step] = [step.args[1 if self._values([step.args[0]])[step.args[0]] else 2]]
            return taken[step]

        return {step: taken[step] for step in values_of(roots, choose)}

    def _values(self, roots: list[Value]) -> dict[Value, Array]:
        taken = self._taken(roots)
        values: dict[Value, Array] = {}
        last_reader = {arg: step for step, args in taken.items() for arg in args if arg not in roots}
        for step, args in taken.items():
            values[step] = self._step(step, [values[arg] for arg in args])
            for spent in {arg for arg in args if last_reader.get(arg) is step}:
                del values[spent]
        return values

    def _step(self, step: Value, args: list[Array]) -> Array:
        value = self._unconverted(step, args) if len(args) == len(step.args) else args[0]
        return self._as(value, self.variant.types[step], step)

    def _known(self, part: Shaped) -> Any:
        return self._shapes.value(part.typed)

    def _unconverted(self, step: Value, args: list[Array]) -> Any:
        match step:
            case Constant(number):
                return float(number) if self.variant.types[step] is DType.FLOAT64 else number
            case Attribute():
                attr, given = self._op.attr(step.attribute), self._attrs[step.attribute]
                return decimal(float(np.float32(given))) if attr and attr.kind is AttrKind.FLOAT else given
            case Present():
                return self._op.inputs[step.port].name in self._tensors
            case Measure():
                return self._known(step.expression)
            case Input():
                absent = "" if self.variant.types[step] is DType.STRING else 0
                return (self._tensors.get(self._op.inputs[step.port].name) or [np.array(absent)])[0]
            case Position():
                return positions(self._known(step.dims), self._known(step.axis))
            case Branch() | Convert():
                return args[0]
            case Cast():
                return self._stored(args[0], self.variant.dtype_of(step.to), step)
            case Load():
                array = args[0]
                for view in step.index:
                    array = viewed(array, view, self._known)
                return array
            case Gather():
                axis = axis_of(args[0].shape, self._known(step.axis))
                ids = in_range(step, args[1], args[0].shape[axis], self._clips)
                return self._gathered(args[0], ids, axis, step.along)
            case Join():
                parts = (
                    part for value, array in zip(step.parts, args, strict=True) for part in self._each(value, array)
                )
                dtype = self.variant.types[step]
                return np.concatenate([self._as(part, dtype, step) for part in parts], self._known(step.axis))
            case Map() | Reduce() | Scan() | Scatter() | Contract():
                value, side = self._computed(step, self._operands(step, args)), self.variant.signed.get(step)
                if (function_of(step) in ("<<", "~") or overflows(step)) and (narrow := self.variant.narrowing(step)):
                    return value.astype(narrow.value)
                return value if side is None else np.where(args[side] < 0, holds_if_negative(step, side), value)
            case _:
                assert_never(step)

    @staticmethod
    def _gathered(source: Array, ids: Array, axis: int, along: bool) -> Any:
        try:
            return np.take_along_axis(source, ids, axis) if along else np.take(source, ids, axis)
        except IndexError as error:  # NumPy's word for shapes that do not broadcast
            raise ValueError(str(error)) from None

    def _each(self, value: Value, array: Array) -> list[Array]:
        tensor = self._op.inputs[value.port] if isinstance(value, Input) else None
        return self._tensors.get(tensor.name, []) if tensor and tensor.dynamic else [array]

    def _operands(self, step: Computed, args: list[Array]) -> list[Array]:
        wanted = self.variant.operands[step]
        for arg, value, kind in zip(step.args, args, wanted, strict=True):
            if not arg.varies and kind in INTEGERS and value.dtype.kind == "i" and value != value.astype(kind.value):
                raise ValueError(f"{value} does not fit {kind.value}")
        args = [self._as(value, kind, step) for value, kind in zip(args, wanted, strict=True)]
        if (narrow := self.variant.narrowing(step)) and self.variant.types[step] is DType.BOOL:
            pairs = zip(step.args, args, strict=True)
            return [
                value if arg.varies else self._as(self._stored(value, narrow, step), wanted[0], step)
                for arg, value in pairs
            ]
        return args

    def _computed(self, step: Computed, args: list[Array]) -> Array:
        match step:
            case Map(function):
                is_whole = not step.varies and args[0].dtype == np.int64 and function.name in _EXACT
                if is_whole and not -(2**63) <= _EXACT[function.name](*map(int, args)) < 2**63:
                    raise ValueError("a whole number overflows 64 bits, or has a negative exponent")
                return np.asarray(_apply(function, args))
            case Reduce():
                return self._reduced(step.function.name, step, args[0])
            case Scan():
                terms, axis = args[0], self._known(step.axis)
                return np.asarray(getattr(np, f"cum{step.function.name}")(terms, axis_of(terms.shape, axis)))
            case Scatter():
                axis = axis_of(args[0].shape, self._known(step.axis))
                return scattered(args[0], in_range(step, args[1], args[0].shape[axis], self._clips), args[2], axis)
            case Contract():
                return np.asarray(np.matmul(*args))
            case _:
                assert_never(step)

    def _stored(self, value: Array, dtype: DType, step: Value) -> Array:
        """As a tensor of that dtype would hold it."""
        if COMPUTED_IN[dtype] in INTEGERS and value.dtype.kind in "fc":
            value = wrapped(value.real)
        elif value.dtype.kind == "c" and dtype is not DType.BOOL and not dtype.value.startswith("complex"):
            value = value.real
        if dtype is DType.BFLOAT16:
            import ml_dtypes

            return value.astype(np.float32).astype(ml_dtypes.bfloat16)
        return value if dtype is DType.STRING else self._as(value, COMPUTED_IN[dtype], step).astype(dtype.value)

    def _as(self, value: Any, dtype: DType, step: Value) -> Array:
        array = np.asarray(value)
        if dtype is not DType.STRING:
            return array.astype(dtype.value, copy=False)
        texts = [
            item.decode("utf-8", "surrogateescape") if isinstance(item, bytes) else str(item) for item in array.flat
        ]
        return np.array(texts, dtype=object).reshape(array.shape)

    def _axes(self, step: Reduce, shape: tuple[int, ...]) -> tuple[int, ...]:
        axes, rank = self._known(step.axes), max(len(shape), 1)
        if any(not -rank <= axis < rank for axis in axes):
            raise ValueError(f"shape {shape} lacks an axis of {axes}")
        chosen = {axis % rank for axis in axes}
        return tuple(axis for axis in range(len(shape)) if axis in chosen or (step.empty_is_all and not axes))

    def _reduced(self, function: str, step: Reduce, terms: Array) -> Array:
        axes = self._axes(step, terms.shape)
        kept = [1 if axis in axes else size for axis, size in enumerate(terms.shape)]
        count = math.prod(terms.shape[axis] for axis in axes)
        if function.endswith(("max", "min")) and not count:
            function, self._lacks_answer = "sum", self._lacks_answer or step.needs_terms
        if function.startswith("arg"):
            rows = np.moveaxis(terms, axes, range(-len(axes), 0)).reshape(math.prod(kept), count)
            value = getattr(np, function)(rows, 1).reshape(kept)
        else:
            value = getattr(np, function.replace("mean", "sum"))(terms, axes, keepdims=True)
        return self._finished(function, step, np.asarray(value), axes, count)

    def _finished(self, function: str, step: Reduce, totals: Array, axes: tuple[int, ...], count: int) -> Array:
        totals = np.asarray(totals / count) if function == "mean" else totals
        return totals if self._known(step.keep_dims) else totals.squeeze(axes)


def wrapped(floats: Array) -> Array:
    """As int64, without their fractions. NaN, and what 64 bits cannot hold, give 0."""
    if not floats.size or (floats.min() >= -(2.0**63) and floats.max() < 2.0**63):
        return floats.astype(np.int64)
    floats = np.where((floats >= -(2.0**63)) & (floats < 2.0**64), floats, 0)
    return np.where(floats >= 2.0**63, floats - 2.0**64, floats).astype(np.int64)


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
    if args[-1].dtype.kind in "iu" and name in ("floor", "ceil", "rint", "trunc"):
        return args[0]
    return (_BODIES.get(name) or getattr(np, function.numpy))(*args)
