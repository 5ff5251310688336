"""How an operator's ports and attributes become the `args` of its kernel, and which dtypes it is compiled for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Group, Operator, Tensor
from msopgen.model.rules import Symbol, same_as
from msopgen.spelling import aicpu, cpp, cpp_rules

_TAKEN = frozenset(
    "block call context DataType int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t "  # noqa: SIM905
    "AICPU_VISIBILITY VISIBILITY".split()
)
# Template parameters, enumerators and include guards.
_TAKEN_FAMILIES = re.compile(r"T\d*|DT_\w+|\w+_H_?|MSOPGEN_\w+")
_NUMBERLESS = {aicpu.RAW, aicpu.STRING}


class Member(NamedTuple):
    """A field of the arguments."""

    name: str
    type: str
    value: str
    comment: str


class Case(NamedTuple):
    """One instantiation of the kernel, and the rows of the dispatching group that lead to it."""

    rows: list[int]
    element: str
    types: tuple[str, ...]
    is_raw: bool


class Args:
    """Only one group of ports is compiled per dtype. The others convert at run time, so the cost is a sum."""

    def __init__(self, op: Operator) -> None:
        self.op = op
        self.name = f"{op.name}Args"
        self._ports = op.ports
        self._groups = {index: group for group in op.groups for index in group.ports}
        self.in_place = {
            index: len(op.inputs) + position
            for position, output in enumerate(op.outputs)
            for index, tensor in enumerate(op.inputs)
            if tensor.name == output.name and self._is_same(index, len(op.inputs) + position)
        }
        self.leader = self._find_leader()
        self.group = None if self.leader is None else self._groups[self.leader]
        self._parameters = self._find_parameters()
        self.has_strings = any(DType.STRING in tensor.dtypes for tensor in op.ports)

    @property
    def parameters(self) -> list[str]:
        return list(self._parameters.values())

    @property
    def cases(self) -> list[Case]:
        if self.leader is None or self.group is None:
            return [Case([0], aicpu.RAW, (), False)]
        cases: dict[tuple[str, ...], Case] = {}
        for row, element in enumerate(self._elements(self.leader)):
            types = tuple(column[row] for column in self._parameters)
            cases.setdefault(types, Case([], element, types, not _NUMBERLESS.isdisjoint(types))).rows.append(row)
        return list(cases.values())

    def entry(self, case: Case) -> str:
        """The function that a case's arguments go to."""
        if aicpu.RAW in case.types:
            return "Kernel::RunRaw"
        if case.is_raw and not self.op.compute:
            return "msopgen::RunStrings<Kernel>"
        return f"msopgen::RunKernel<Kernel, {case.element}>"

    def members(self) -> tuple[list[Member], list[tuple[Attribute, Member]]]:
        """Those of the ports, and those of the attributes."""
        op = self.op
        shown = [index for index in range(len(self._ports)) if index not in self.in_place]
        wanted = [self._ports[index].name for index in shown] + [attr.name for attr in op.attrs]
        names = iter(_identifiers(wanted, {self.name}))
        ports = [self._port_member(index, next(names)) for index in shown]
        return ports, [(attr, self._attr_member(attr, next(names))) for attr in op.attrs]

    def _is_same(self, input_index: int, output_index: int) -> bool:
        """Whether one view can stand for both an input and the output that overwrites it."""
        source, output = self._ports[input_index], self._ports[output_index]
        return (
            self._same_dtypes(input_index, output_index)
            and source.presence is output.presence
            and self.op.rule_of(output) == same_as(source.name)
        )

    def _same_dtypes(self, first: int, second: int) -> bool:
        a, b = self._ports[first], self._ports[second]
        if len(a.dtype_set) == 1 or a.mixed or b.mixed:
            return a.dtype_set == b.dtype_set and a.mixed == b.mixed
        return self._groups[first] is self._groups[second] and a.dtypes == b.dtypes

    def _elements(self, index: int) -> tuple[str, ...]:
        """A port's element type in each row of its group."""
        group = self._groups[index]
        column = group.ports.index(index)
        return tuple(aicpu.element(row[column]) for row in group.rows)

    def _find_leader(self) -> int | None:
        """The port whose element type is `T`: one that varies, and for choice an input typed like the first output."""
        first_output = len(self.op.inputs)

        def merit(index: int) -> tuple[bool, ...]:
            elements = set(self._elements(index))
            is_input = index < first_output
            like_output = is_input and bool(self.op.outputs) and self._same_dtypes(index, first_output)
            return len(elements) > 1, not elements <= _NUMBERLESS, like_output, is_input

        return max((index for index, tensor in enumerate(self._ports) if not tensor.mixed), key=merit, default=None)

    def _find_parameters(self) -> dict[tuple[str, ...], str]:
        """A template parameter for each distinct column of element types that varies with `T`."""
        if self.leader is None or self.group is None:
            return {}
        columns = dict.fromkeys(self._elements(index) for index in (self.leader, *self.group.ports))
        varying = [column for column in columns if len(set(column)) > 1]
        return {column: f"T{number or ''}" for number, column in enumerate(varying)}

    def _view(self, index: int, writable: bool) -> str:
        tensor = self._ports[index]
        kind = "Out" if writable else "In"
        elements = self._elements(index)
        if len(set(elements)) == 1:
            return f"msopgen::{kind}<{elements[0]}>"
        if self._groups[index] is self.group:
            return f"msopgen::{kind}<{self._parameters[elements]}>"
        return f"msopgen::Any{kind}<{aicpu.wide_element(tensor.dtype_set)}>"

    def _port_member(self, index: int, name: str) -> Member:
        tensor = self._ports[index]
        is_output = index >= len(self.op.inputs)
        view = self._view(index, is_output or tensor.mutable)
        notes = [
            "in place" if tensor.mutable or index in self.in_place.values() else "",
            f"optional: test it with `if (args.{name})`" if tensor.optional else "",
            "one of " + ", ".join(dtype.value for dtype in tensor.dtype_set) if "::Any" in view else "",
            f"shape {tensor.rule.text}" if tensor.rule else "",
            "call Resize() with the final shape" if tensor.rule and tensor.rule.bounded else "",
        ]
        comment = _comment(tensor, notes)
        if tensor.dynamic:
            return Member(name, f"std::vector<{view}>", f"call.All<decltype({name})>({index})", comment)
        return Member(name, view, f"call.One({index})", comment)

    def _attr_member(self, attr: Attribute, name: str) -> Member:
        return Member(name, aicpu.attr_type(attr.kind), _read(self.op, attr, "context"), _comment(attr, []))


class _Inputs(NamedTuple):
    """An `Access`, through `msopgen::Inputs`."""

    op: Operator

    def input(self, tensor: Tensor, symbol: Symbol | None, paired: bool) -> str:
        methods = {Symbol.TENSORS: "ShapesOf", Symbol.VALUES: "ContentsOf", Symbol.PRESENT: "Has"}
        return f"inputs.{methods.get(symbol or Symbol.INPUT, 'ShapeOf')}({self.op.inputs.index(tensor)})"

    def attribute(self, attr: Attribute) -> str:
        return _read(self.op, attr, "call.context")


def requirements(op: Operator) -> list[str]:
    """The statements that check `requires`."""

    def identifiers(names: Iterable[str]) -> list[str]:
        return _identifiers(list(names), {"inputs", "rules"})

    return cpp_rules.requirements(op, _Inputs(op), set(Symbol), identifiers, "inputs")


def _identifiers(wanted: list[str], taken: set[str]) -> list[str]:
    return cpp.identifiers(wanted, _TAKEN | taken | {name for name in wanted if _TAKEN_FAMILIES.fullmatch(name)})


def _read(op: Operator, attr: Attribute, context: str) -> str:
    """The expression for an attribute's value."""
    counted = next((index for index, tensor in enumerate(op.inputs) if tensor.count == attr.name), None)
    if counted is not None and attr.kind in (AttrKind.INT, AttrKind.LIST_TYPE):
        return f"call.{'Count' if attr.kind is AttrKind.INT else 'DTypes'}({counted})"
    if attr.kind is AttrKind.LIST_LIST_INT:
        return f"msopgen::IntLists({context}, {cpp.string(attr.name)})"
    fallback = "" if attr.required or attr.default is None else f", {aicpu.literal(attr.default)}"
    return f"msopgen::Attr<{aicpu.attr_type(attr.kind)}>({context}, {cpp.string(attr.name)}{fallback})"


def _comment(item: Tensor | Attribute, notes: list[str]) -> str:
    summary = "; ".join(filter(None, notes))
    return "\n".join(filter(None, (item.doc.strip(), f"{summary[0].upper()}{summary[1:]}." if summary else "")))


def match(group: Group, indent: int) -> str:
    """The arguments of `Call::Match` for a group, wrapped to follow an indented line."""
    ports = "{" + ", ".join(map(str, group.ports)) + "}"
    rows = [aicpu.literal(row) for row in group.rows]
    single = f"{ports}, {{{', '.join(rows)}}}"
    if len(single) + indent < 90:
        return single
    margin = "\n" + " " * indent
    return f"{ports}, {{" + "".join(f"{margin}    {row}," for row in rows) + margin + "}"
