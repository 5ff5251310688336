"""A formula's values a block at a time, so that the steps between its tensors stay in the cache and take no memory."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from msopgen.formula.dtypes import INTEGERS
from msopgen.formula.nodes import Branch, Cast, Gather, Input, Load, Map, Reduce, Value, values_of
from msopgen.formula.numpy_moves import Array, part_at
from msopgen.formula.numpy_rounding import Precise, widened
from msopgen.model.dtypes import DType

BLOCK = 1 << 15  # elements

Box = tuple[slice, ...]
_COMBINED = {"sum": np.add, "mean": np.add, "prod": np.multiply, "amax": np.maximum, "amin": np.minimum}


class InBlocks(Precise):
    """Only results, reductions and what moves elements are kept whole. The rest is computed wherever it is read."""

    def _values(self, roots: list[Value]) -> dict[Value, Array]:
        if not any(root.varies for root in roots):
            return super()._values(roots)
        self._args = self._taken(roots)
        self._kept: dict[Value, Array] = {}
        self._sizes: dict[Value, tuple[int, ...]] = {}
        for step, args in self._args.items():
            if step.varies and isinstance(step, Map | Cast | Branch):
                self._sizes[step] = np.broadcast_shapes(*(self._sizes[arg] for arg in args))
                if math.prod(self._sizes[step]) > BLOCK and step not in roots:
                    continue
                self._kept[step] = self._assembled(step)
            elif (
                isinstance(step, Reduce)
                and step.function.name in _COMBINED
                and math.prod(self._sizes[step.terms]) > BLOCK
            ):
                self._kept[step] = self._totals(step)
            else:
                whole = [self._kept[arg] if arg in self._kept else self._assembled(arg) for arg in args]
                # Until a block of it is read, an input stays in its own dtype.
                is_raw = isinstance(step, Input | Load | Gather) and self.variant.types[step] is not DType.STRING
                self._kept[step] = np.asarray(self._unconverted(step, whole)) if is_raw else self._step(step, whole)
            self._sizes[step] = self._kept[step].shape
        kept, self._kept = self._kept, {}
        return {root: self._as(kept[root], self.variant.types[root], root) for root in roots}

    def _assembled(self, root: Value) -> Array:
        shape, result = self._sizes[root], None
        for box, block in self._blocks(root):
            if block.shape == shape:
                return block
            result = np.empty(shape, block.dtype) if result is None else result
            result[box] = block
        assert result is not None
        return result

    def _totals(self, step: Reduce) -> Array:
        shape, name = self._sizes[step.terms], step.function.name
        axes, combine, totals = self._axes(step, shape), _COMBINED[name], None
        for box, block in self._blocks(step.terms):
            (terms,) = self._operands(step, [block])
            is_exact = name in ("amax", "amin") or self.variant.types[step] in INTEGERS
            part = combine.reduce(terms if is_exact else widened(terms), axes, keepdims=True)
            if totals is None:
                totals = np.empty([1 if axis in axes else size for axis, size in enumerate(shape)], part.dtype)
            place = tuple(slice(None) if axis in axes else span for axis, span in enumerate(box))
            totals[place] = combine(totals[place], part) if any(box[axis].start for axis in axes) else part
        assert totals is not None
        value = self._finished(name, step, totals, axes, math.prod(shape[axis] for axis in axes))
        return self._as(value, self.variant.types[step], step)

    def _blocks(self, root: Value) -> Iterator[tuple[Box, Array]]:
        steps = values_of([root], lambda step: () if step in self._kept else self._args[step])
        for box in _boxes(self._sizes[root]):
            values: dict[Value, Array] = {}
            for step in steps:
                if step in self._kept:
                    values[step] = self._as(_part(self._kept[step], box), self.variant.types[step], step)
                else:
                    values[step] = self._step(step, [values[arg] for arg in self._args[step]])
            yield box, values[root]


def _boxes(shape: Sequence[int]) -> Iterator[Box]:
    lengths, room = [], BLOCK if math.prod(shape) else math.prod(size + 1 for size in shape)
    for size in reversed(shape):
        lengths.append(max(min(size, room), 1))
        room //= max(size, 1)
    spans = (
        [slice(at, at + n) for at in range(0, max(size, 1), n)] for size, n in zip(shape, lengths[::-1], strict=True)
    )
    return product(*spans)


def _part(array: Array, box: Box) -> Array:
    spans = zip(box[len(box) - array.ndim :], array.shape, strict=True)
    return part_at(array, *(slice(None) if size == 1 else span for span, size in spans))
