"""The tiling data, which is all that a kernel learns of shapes and attributes, and the host code that fills it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from msopgen.model.operator import Attribute, AttrKind, Operator
from msopgen.spelling import ascendc, cpp
from msopgen.targets.ascendc.definition import members
from msopgen.targets.ascendc.ports import Port, leading_port, ports_of, tiled_ports

MAX_RANK = 8
# The least room for the items of a list or the bytes of a string.
MIN_CAPACITY = 32

_SPLIT_FIELDS = ("size", "core_length", "tile_length")
# The macros of the older style add `_` to a field's name, which must not give a member of their base class.
_MACRO_NAMES = ("class_name", "data_ptr", "data_size", "err_t", "field_info", "offset", "struct_size")
# Both styles can carry these types.
_TYPES = {AttrKind.INT: "int64_t", AttrKind.FLOAT: "float", AttrKind.BOOL: "uint8_t", AttrKind.STRING: "uint8_t"}


class Field(NamedTuple):
    type: str
    name: str
    capacity: int = 0  # of an array


@dataclass(frozen=True)
class Section:
    """The fields for one port or attribute, and the statements that fill them."""

    comment: str
    fields: list[Field]
    statements: list[str]


class Tiling:
    """`in_host` selects the older style: macros in `op_host`, with setters, from which the build derives a struct.

    Without `describes` it has no field for a shape or an attribute, as a formula's own kernel reads none.
    """

    def __init__(self, op: Operator, in_host: bool, describes: bool = True) -> None:
        self.struct = f"{op.name}TilingData"
        self.in_host = in_host
        self.ports = ports_of(op)
        self.lead = leading_port(self.ports)
        self.loaded, self.stored = tiled_ports(op, self.ports, self.lead)
        self.checked = [port for port in self.loaded + self.stored if port != self.lead]
        self.sized = [port for port in self.ports if not port.bounded]
        self.bounded = [port for port in self.ports if port.bounded]
        self._taken = {*(("plan",) if op.compute else _SPLIT_FIELDS), self.struct, *(_MACRO_NAMES if in_host else ())}
        self._extents: dict[str, str] = {}
        self.sections = [self._port(port) for port in self.sized if describes]
        attrs = zip(op.attrs, members(op).values(), strict=True)
        self.sections += [self._attribute(attr, f"attrs.{name}") for attr, name in attrs if describes]

    @property
    def element_bytes(self) -> int:
        """What one element of every tile takes in the Unified Buffer, at the widest dtypes."""
        return sum(max(dtype.size or 1 for dtype in port.tensor.dtypes) for port in self.loaded + self.stored)

    @property
    def has_arrays(self) -> bool:
        return any(field.capacity for section in self.sections for field in section.fields)

    @property
    def outputs(self) -> list[Port]:
        return [port for port in self.ports if not port.is_input]

    def extent(self, port: Port) -> str:
        """The initialiser of a port's `msopgen::Extent` in the kernel."""
        return self._extents[port.variable]

    def assign(self, field: str, value: str) -> str:
        return f"tiling.set_{field}({value});" if self.in_host else f"tiling.{field} = {value};"

    def _field(self, type_name: str, wanted: str, capacity: int = 0) -> Field:
        (name,) = ascendc.identifiers([wanted], self._taken)
        self._taken |= {name, f"{name}_offset", f"{name}_reserve_buf"} if self.in_host else {name}
        return Field(type_name, name, capacity)

    def _copy(self, label: str, source: str, array: Field) -> str:
        """An expression that fills the array and gives the number of items."""
        target = f"tiling.get_{array.name}(), {array.capacity}" if self.in_host else f"tiling.{array.name}"
        return f"node.Copy({cpp.string(label)}, {source}, {target})"

    def _port(self, port: Port) -> Section:
        stem, shape = port.variable.rstrip("_"), f"shapes.{port.variable}"
        size, rank = self._field("uint64_t", f"{stem}_size"), self._field("uint32_t", f"{stem}_rank")
        dims = self._field("int64_t", f"{stem}_dims", MAX_RANK)
        self._extents[port.variable] = f"{{tiling_.{size.name}, tiling_.{rank.name}, tiling_.{dims.name}}}"
        fields = [size, rank, dims]
        statements = [
            self.assign(size.name, f"{shape}.size"),
            self.assign(rank.name, self._copy(f"the shape of `{port.name}`", f"{shape}.dims", dims)),
        ]
        comment = f"{port.label[0].upper()}{port.label[1:]}."
        if port.tensor.optional or port.tensor.dynamic:
            count = self._field("uint32_t", f"has_{stem}" if port.tensor.optional else f"{stem}_count")
            fields.insert(0, count)
            statements.insert(0, self.assign(count.name, f"{shape}.tensors"))
        if port.tensor.dynamic:
            comment += " The size is that of all its tensors, and the shape that of the first."
        return Section(comment, fields, statements)

    def _attribute(self, attr: Attribute, value: str) -> Section:
        label = f"attribute `{attr.name}`"
        comment = f"Attribute `{attr.name}`"
        if attr.kind is AttrKind.STRING and attr.allowed:
            # A kernel can compare numbers far more easily than text.
            choices = [cpp.string(str(choice)) for choice in attr.allowed]
            field = self._field("uint32_t", attr.name)
            legend = ", ".join(f"{index} for {choice}" for index, choice in enumerate(choices))
            statement = self.assign(field.name, f"host::IndexOf({value}, {{{', '.join(choices)}}})")
            return Section(f"{comment}: {legend}.", [field], [statement])
        if attr.kind in (AttrKind.INT, AttrKind.FLOAT, AttrKind.BOOL):
            field = self._field(_TYPES[attr.kind], attr.name)
            return Section(f"{comment}.", [field], [self.assign(field.name, value)])
        default = attr.default if isinstance(attr.default, (str, tuple)) else ()
        room = max(MIN_CAPACITY, len(default.encode() if isinstance(default, str) else default), int(attr.minimum or 0))
        if attr.kind is not AttrKind.LIST_LIST_INT:
            items = self._field(_TYPES[attr.kind.element], attr.name, room)
            count = self._field("uint32_t", f"{attr.name}_count")
            return Section(f"{comment}.", [count, items], [self.assign(count.name, self._copy(label, value, items))])
        total = sum(len(row) for row in default if isinstance(row, tuple))
        items = self._field("int64_t", attr.name, max(room, total))
        count = self._field("uint32_t", f"{attr.name}_count")
        lengths = self._field("uint32_t", f"{attr.name}_lengths", room)
        statements = [
            self.assign(count.name, self._copy(label, f"host::Lengths({value})", lengths)),
            self._copy(label, f"host::Joined({value})", items) + ";",
        ]
        return Section(
            f"{comment}: how many lists, their lengths, and their items joined.", [count, lengths, items], statements
        )
