"""Runs the constructor of an `OpDef` class, and records the calls that it makes."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from msopgen.diagnostics import Place
from msopgen.model.operator import Presence
from msopgen.readers.cann.constants import Constants, Symbol
from msopgen.readers.cann.declared import Attr, Chip, Declared, Function, Gap, Listing, Port, Ports
from msopgen.readers.cann.dtypes import set_dtypes
from msopgen.readers.cpp.grammar import Tree
from msopgen.readers.cpp.index import Index
from msopgen.readers.cpp.memory import OPAQUE, Overloads, Scope, Slot, Unsure
from msopgen.readers.cpp.standard import is_vector
from msopgen.syntax.text import Source

_LISTS = ("DataType", "DataTypeList", "Format", "FormatList", "UnknownShapeFormat")
_KINDS = ("Int", "Float", "Bool", "String", "ListInt", "ListFloat", "ListBool", "ListListInt")
_OWN_CALLS = ("Input", "Output", "Attr", "AICore", "AICPU", "HostCPU", "MC2", "Comment", "EnableFallBack")
_FOLLOWED = ("DTYPE", "FORMAT", "SHAPE")


class _Engine:
    """What `AICore()` and its like return."""


def read_op_def(op_type: str, place: Place, source: Source, index: Index) -> Declared:
    declared = Declared(op_type=op_type, place=place, is_op_def=True)
    machine = _OpDef(source, index, declared)
    constructors = tuple(item for item in index.find(f"{op_type}::{op_type}") if item.is_function)
    if not (constructor := machine.choose(Overloads(constructors), 1)):
        declared.gap = Gap(f"the constructor of `{op_type}` is in none of the files that were found", place)
        return declared
    try:
        machine.apply(constructor, op_type)
    except (Unsure, RecursionError):
        declared.gap = Gap("this code cannot be followed", machine.place)
    for chip in declared.chips.values():
        declared.settings |= chip.settings
    if machine.is_for_aicpu and not declared.chips:
        _as_sets(declared)
    return declared


def _as_sets(declared: Declared) -> None:
    """For AI CPU, lists of unequal length are each port's own choices. Ports with the same ones have one dtype."""
    listed = [(port, port.dtypes or ()) for port in (*declared.inputs, *declared.outputs) if "DataType" in port.lists]
    varying = [(port, dtypes) for port, dtypes in listed if dtypes[1:]]
    if len({len(dtypes) for _, dtypes in varying}) > 1:
        for port, dtypes in varying:
            first = next(other for other, theirs in varying if set(theirs) == set(dtypes))
            port.lists["DataTypeList"] = port.lists.pop("DataType")
            if first is not port and first in declared.inputs:
                port.follows = {"DTYPE": first.name, **port.follows}


class _OpDef(Constants):
    def __init__(self, source: Source, index: Index, declared: Declared) -> None:
        super().__init__(source, index)
        self.declared = declared
        self.is_for_aicpu = False

    def outer_name(self, name: Tree) -> Any:
        return self.declared if name.text == "this" else super().outer_name(name)

    def outer_call(self, name: Tree, arguments: Sequence[Tree], scope: Scope) -> Any:
        word = name.text.rpartition("::")[2]
        if word == "OpAICoreConfig":
            return Ports()
        if word in _OWN_CALLS or word.startswith(("SetInfer", "FormatMatch")):
            return self.method(self.declared, None, name._replace(text=word), arguments, scope)
        return OPAQUE if word == "OpDef" else super().outer_call(name, arguments, scope)

    def construct(self, kind: str, values: list[Any]) -> Any:
        if kind == "OpAICoreConfig":
            return deepcopy(values[0]) if values and type(values[0]) is Ports else Ports()
        return super().construct(kind, values)

    def converted(self, kind: str, value: Any) -> Any:
        if kind in ("OpAICoreConfig", "auto") and type(value) is Ports:
            return deepcopy(value)
        return Ports() if kind == "OpAICoreConfig" and value == () else super().converted(kind, value)

    def method(self, receiver: Any, slot: Slot | None, name: Tree, arguments: Sequence[Tree], scope: Scope) -> Any:
        place = self.source.place(name.offset)
        if receiver is self.declared and self.index.find(name.text) and name.text not in _OWN_CALLS:
            return self.invoke(self.named(Tree("name", name.text), scope), arguments, scope)
        if isinstance(receiver, Attr) and name.text in _KINDS:
            receiver.kind = name.text
            for argument in arguments[:1]:
                self.set_default(receiver, argument, scope)
            return receiver
        if not isinstance(receiver, (Port, Attr, Ports, _Engine)):
            return super().method(receiver, slot, name, arguments, scope)
        values = [self.value(argument, scope) for argument in arguments]
        self.offset = name.offset
        if isinstance(receiver, Port):
            return _port_call(receiver, name.text, values, place)
        match receiver, name.text, values:
            case Attr(), "AttrType", [Symbol("OPTIONAL")]:
                receiver.required = False
            case Attr() | Declared(), "Comment", [*_, str(text)]:
                receiver.doc = f"{receiver.doc}\n{text}".strip()
            case Ports(), "Input" | "Output", [str(port)]:
                return _member(receiver.inputs if name.text == "Input" else receiver.outputs, Port(port, place))
            case Ports(), "ExtendCfgInfo", [str(key), str(value)]:
                receiver.settings[key] = value
            case Declared(), "Attr", [str(attr)]:
                return _member(receiver.attrs, Attr(attr, place))
            case Declared(), "AICore" | "AICPU" | "HostCPU" | "MC2", []:
                self.is_for_aicpu |= name.text == "AICPU"
                return _Engine()
            case Declared(), "SetInferShape", [_]:
                receiver.infer_shape = Function(arguments[0], self.index)
            case _Engine(), "AddConfig", [str(chip), *config] if all(isinstance(item, Ports) for item in config):
                own = deepcopy(config[0]) if config else Ports()
                self.declared.chips[chip] = Chip(own.inputs, own.outputs, own.settings, place=place)
            case _, "Input" | "Output" | "Attr" | "AddConfig", _:
                raise Unsure
        return receiver


def _member(members: list[Any], new: Port | Attr) -> Any:
    """A second call with one name gives the first one's member."""
    found = next((member for member in members if member.name == new.name), new)
    if found is new:
        members.append(new)
    return found


def _port_call(port: Port, call: str, values: list[Any], place: Place) -> Port:
    match call, values:
        case "ParamType", [Symbol(word)] if word in Presence.__members__:
            port.presence = Presence[word]
        case "ParamType", [Symbol("VIRTUAL")]:  # aclnn supplies it, and to the kernel it is like any other
            port.traits.append("VIRTUAL")
        case "ParamType", _:
            raise Unsure
        case _, [items] if call in _LISTS:
            understood = is_vector(items) and all(_is_constant(item) for item in items)
            port.lists[call] = Listing(tuple(item.name for item in items) if understood else None, place)
            if call.startswith("DataType"):
                set_dtypes(port, port.lists[call])
        case "Follow", [str(source)] | [str(source), Symbol("ALL")]:
            port.follows = dict.fromkeys(_FOLLOWED, source)
        case "Follow", [str(source), Symbol(what)]:
            port.follows = {what: source}
        case "To", [str(source)]:
            port.follows = {"DTYPE": source}
        case "To", [Symbol(dtype)]:
            port.lists.pop("DataType", None)
            return _port_call(port, "DataTypeList", [(Symbol(dtype),)], place)
        case "Comment", [str(text)]:
            port.doc = text
        case _:
            port.traits.append(call)
    return port


def _is_constant(value: Any) -> bool:
    """Any other name may be a macro for several."""
    return isinstance(value, Symbol) and value.name.startswith(("DT_", "FORMAT_"))
