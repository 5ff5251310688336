"""A dtype for each tensor that the graph leaves untyped. ONNX's own inference stops at the first custom node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import onnx

from msopgen.readers.onnx.graph import Use, Value, dtype_name


class _Tensors:
    """Sets of tensors that have one dtype."""

    def __init__(self) -> None:
        self._parents: dict[object, object] = {}
        self._dtypes: dict[object, tuple[str, bool]] = {}  # with whether it is assumed

    def _root(self, key: object) -> object:
        while (parent := self._parents.get(key, key)) != key:
            self._parents[key] = self._parents.get(parent, parent)
            key = parent
        return key

    def join(self, first: Value, second: Value) -> None:
        self._parents[self._root(first.key)] = self._root(second.key)

    def give(self, value: Value, dtype: str | None, assumed: bool = False) -> None:
        if dtype:
            self._dtypes.setdefault(self._root(value.key), (dtype, assumed))

    def typed(self, value: Value | None) -> Value | None:
        if value is None or value.dtype:
            return value
        dtype, assumed = self._dtypes.get(self._root(value.key), (None, False))
        return value._replace(dtype=dtype, assumed=assumed)

    def of(self, use: Use) -> list[str | None]:
        return [typed.dtype if (typed := self.typed(value)) else None for value in use.values]


def completed(uses: list[Use]) -> list[Use]:
    """The same nodes, in which a tensor has the same dtype wherever it appears."""
    tensors = _Tensors()
    standard = [(use, schema) for use in uses if not all(v.dtype for v in use.values if v) and (schema := use.schema)]
    for use, schema in standard:
        firsts: dict[str, Value] = {}
        for value, formal in _with_formals(use, schema):
            tensors.join(value, firsts.setdefault(formal.type_str, value))
    for value in (value for use in uses for value in use.values if value):
        tensors.give(value, value.dtype)
    for use, schema in standard:
        for value, formal in _with_formals(use, schema):
            if len(formal.types) == 1:
                tensors.give(value, next(iter(formal.types)).removeprefix("tensor(").removesuffix(")"))
        if use.op_type == "Cast" and use.outputs and use.outputs[0]:
            tensors.give(use.outputs[0], next((dtype_name(a.i) for a in use.attributes if a.name == "to"), None))
    # A port that is seen to differ from its node's first dtype is taken to do so everywhere.
    own: dict[tuple[object, ...], str] = {}
    for use in uses:
        dtypes = tensors.of(use)
        for port, dtype in zip(_ports(use), dtypes, strict=True):
            if dtype and dtype != next(filter(None, dtypes)):
                own.setdefault(port, dtype)
    for use in uses:
        for port, given in zip(_ports(use), use.values, strict=True):
            if given:
                tensors.give(given, own.get(port), assumed=True)
    for use in uses:
        for value in filter(None, use.values):
            tensors.give(value, next(filter(None, tensors.of(use)), "float"), assumed=True)
    return [
        use._replace(inputs=tuple(map(tensors.typed, use.inputs)), outputs=tuple(map(tensors.typed, use.outputs)))
        for use in uses
    ]


def _ports(use: Use) -> list[tuple[object, ...]]:
    sides = ("input", use.inputs), ("output", use.outputs)
    return [(use.domain, use.op_type, side, index) for side, values in sides for index in range(len(values))]


def _with_formals(use: Use, schema: onnx.defs.OpSchema) -> Iterator[tuple[Value, Any]]:
    sides: Sequence[tuple[Sequence[Value | None], Any]] = (use.inputs, schema.inputs), (use.outputs, schema.outputs)
    for values, formals in sides:
        for index, value in enumerate(values if formals else ()):
            if value and (formal := formals[min(index, len(formals) - 1)]).is_homogeneous:
                yield value, formal
