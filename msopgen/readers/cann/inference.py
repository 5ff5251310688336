"""The rules that an Ascend C operator's own `InferShape` function amounts to, where that is certain."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from msopgen.expr.typer import scope_of
from msopgen.model.dtypes import SIGNED, UNSIGNED
from msopgen.model.operator import Attribute, AttrKind, Presence, Tensor
from msopgen.readers.cann.declared import Declared, Function, Port
from msopgen.readers.cpp.grammar import Tree
from msopgen.readers.cpp.memory import OPAQUE, Scope, Slot, Unsure
from msopgen.readers.shapes import paths
from msopgen.readers.shapes.facts import Facts
from msopgen.readers.shapes.loops import Loops
from msopgen.readers.shapes.symbolic import FAILED, OK, Context
from msopgen.readers.shapes.terms import Term, make
from msopgen.readers.shapes.writing import Translation, output_rule, written

_KINDS = {
    "Int": (AttrKind.INT, "int"),
    "Bool": (AttrKind.BOOL, "bool"),
    "String": (AttrKind.STRING, "string"),
    "ListInt": (AttrKind.LIST_INT, "list"),
}
_CONSTANTS = {"GRAPH_SUCCESS": OK, "SUCCESS": OK, "GRAPH_FAILED": FAILED, "FAILED": FAILED, "UNKNOWN_DIM": -1}
_HARMLESS = re.compile(r"(std::)?printf|(OPS?_|GE)LOG_?[DIWE]|\w*CHECK_NULL_WITH_CONTEXT|OPS_LOG_E_IF_NULL")
# An output starts with no dimensions. One that stays so has not been set, rather than made a scalar.
_FRESH = Term("unset", sort="list")


@dataclass(frozen=True)
class _Tensor:
    port: Port


class _Attributes:
    """What `GetAttrs()` returns."""


def translate(declared: Declared, function: Function) -> Translation:
    if any(port.presence is Presence.DYNAMIC for port in declared.outputs):
        return Translation()
    machine = _InferShape(declared, function)
    try:
        found = machine.all_paths(function.name)
    except (Unsure, RecursionError):
        return Translation()
    shapes = [paths.joined(found, partial(output_rule, number)) for number in range(len(declared.outputs))]
    inputs = [Tensor(port.name, (), (), port.presence) for port in declared.inputs]
    attrs = [Attribute(attr.name, _KINDS.get(attr.kind, [AttrKind.TYPE])[0]) for attr in declared.attrs]
    return written(shapes, paths.requirements(found), machine.names, scope_of(inputs, attrs))


class _InferShape(Loops):
    def __init__(self, declared: Declared, function: Function) -> None:
        super().__init__(function.file, Facts())
        self.declared = declared
        self.outputs = [self.memory.new(_FRESH) for _ in declared.outputs]

    def outer_name(self, name: Tree) -> Any:
        return _CONSTANTS.get(name.text.removeprefix("ge::"), OPAQUE)

    def outer_call(self, name: Tree, arguments: Sequence[Tree], scope: Scope) -> Any:
        if _HARMLESS.fullmatch(name.text):
            return OPAQUE
        if name.text in ("gert::Shape", "Shape"):
            return self.construct("Shape", [self.value(argument, scope) for argument in arguments])
        return super().outer_call(name, arguments, scope)

    def construct(self, kind: str, values: list[Any]) -> Any:
        if kind == "Shape":
            return () if not values else self.converted("auto", values[0]) if len(values) == 1 else OPAQUE
        return super().construct(kind, values)

    def joined(self, first: Any, second: Any) -> Any:
        return super().joined(() if first == _FRESH else first, second)

    def pointer(self, value: Any) -> Slot:
        return Slot(self.memory.new(value))

    def method(self, receiver: Any, slot: Slot | None, name: Tree, arguments: Sequence[Tree], scope: Scope) -> Any:
        is_shape = self.is_list(receiver) and name.text[0].isupper()  # a vector's methods are in lower case
        if not is_shape and not isinstance(receiver, (Context, _Attributes, _Tensor)):
            return super().method(receiver, slot, name, arguments, scope)
        values = [self.value(argument, scope) for argument in arguments]
        match receiver, name.text, values:
            case Context(), "GetOutputShape", [int(number)] if 0 <= number < len(self.declared.outputs):
                return Slot(self.outputs[number])
            case Context(), "GetAttrs", []:
                return _Attributes()
            case Context(), "GetNodeName" | "GetNodeType" | "GetInputDesc" | "GetOptionalInputDesc", _:
                return OPAQUE
            case Context(), _, [int(number)] if re.fullmatch("Get(Required|Optional)?Input(Shape|Tensor)", name.text):
                return self.input(name.text, number)
            case Context(), _, _:
                raise Unsure
            case _Attributes(), _, [int(number)] if 0 <= number < len(self.declared.attrs):
                attr = self.declared.attrs[number]
                if attr.kind not in _KINDS or name.text not in ("GetAttrPointer", f"Get{attr.kind}"):
                    return self.pointer(OPAQUE)
                value = Term("attribute", (), _KINDS[attr.kind][1], attr.name)
                return value if attr.kind == "String" else self.pointer(value)
            case _Tensor(port), "GetData", [] if set(port.dtypes or [None]) <= {*SIGNED, *UNSIGNED}:
                # The code names the element type, which is right for one dtype only.
                return make("values", _shape(port)) if len(set(port.dtypes or ())) == 1 else OPAQUE
            case _Tensor(port), "GetShapeSize", []:
                return make("numel", _shape(port))
            case _Tensor() | _Attributes(), _, _:
                return OPAQUE
        return self.shape_method(receiver, slot, name.text, values)

    def input(self, call: str, number: int) -> Any:
        """`GetInputShape` counts the tensors that a node has, and the others count its ports."""
        ports = self.declared.inputs
        before = ports[:number] if call.startswith("GetInput") else []
        if not 0 <= number < len(ports) or any(port.presence is not Presence.REQUIRED for port in before):
            return OPAQUE
        port = ports[number]
        if port.presence is Presence.DYNAMIC or (port.presence is Presence.OPTIONAL and "Optional" not in call):
            return OPAQUE
        if port.presence is Presence.OPTIONAL and not self.decide(Term("present", (_shape(port),), "bool")):
            return None
        return self.pointer(_shape(port)) if call.endswith("Shape") else _Tensor(port)

    def shape_method(self, shape: Any, slot: Slot | None, name: str, values: list[Any]) -> Any:
        shape = () if shape == _FRESH else shape
        match name, values:
            case "GetDimNum" | "GetSize", []:
                return self.length(shape)
            case "GetDim", [axis]:
                return self.item(shape, axis)
            case "GetShapeSize", []:
                return make("numel", shape)
            case "GetData", []:
                return shape
            case "IsScalar", []:
                return make("==", self.length(shape), 0)
            case "SetScalar", []:
                changed = ()
            case "SetDimNum", [rank] if shape == () or rank == 0:
                changed = self.repeated(rank, OPAQUE)
            case "SetDimNum", [rank] if self.facts.resolve(make("<=", rank, self.length(shape))) is True:
                changed = self.part(shape, 0, rank)
            case "SetDim", [axis, size]:
                changed = self.with_item(shape, axis, size)
            case "AppendDim", [size]:
                changed = self.joined(shape, (size,))
            case _:
                changed = OPAQUE
        if slot:
            self.store(slot, changed)
        return slot


def _shape(port: Port) -> Term:
    return Term("input", (), "list", port.name)
