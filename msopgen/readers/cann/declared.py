"""What an `OpDef` or a `REG_OP` says, as far as it could be followed. Nothing here has been checked."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msopgen.diagnostics import Place
from msopgen.model.dtypes import DType
from msopgen.model.operator import Presence
from msopgen.readers.cpp.grammar import Tree
from msopgen.readers.cpp.index import Index


class Gap(NamedTuple):
    """Code that could not be followed."""

    message: str
    place: Place


class Function(NamedTuple):
    name: Tree
    file: Index


class Listing(NamedTuple):
    """The argument of a call such as `DataType`, without namespaces. `names` is None if it was not understood."""

    names: tuple[str, ...] | None
    place: Place


@dataclass
class Port:
    name: str
    place: Place
    presence: Presence = Presence.REQUIRED
    dtypes: tuple[DType, ...] | None = None  # None unless all are understood
    unknown_dtypes: list[tuple[str, Place]] = field(default_factory=list)  # the `DT_` names that CANN lacks
    lists: dict[str, Listing] = field(default_factory=dict)  # by the call that gives each
    group: str = ""  # the name that `DATATYPE` gives its dtypes
    follows: dict[str, str] = field(default_factory=dict)  # the input that gives its `DTYPE`, `FORMAT` or `SHAPE`
    traits: list[str] = field(default_factory=list)  # its other calls, such as `ValueDepend`
    doc: str = ""

    @property
    def dtypes_place(self) -> Place:
        listing = self.lists.get("DataType") or self.lists.get("DataTypeList")
        return listing.place if listing else self.place


@dataclass
class Attr:
    name: str
    place: Place
    kind: str = ""  # as `.ATTR` spells it
    required: bool = True
    default: object = None  # a number, text or list
    gap: Gap | None = None  # why its default is unknown
    doc: str = ""


@dataclass
class Ports:
    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)  # from `ExtendCfgInfo`


@dataclass(kw_only=True)
class Chip(Ports):
    """One `AddConfig`. Its ports are those that it states anew."""

    place: Place


@dataclass(kw_only=True)
class Declared(Ports):
    op_type: str
    place: Place
    is_op_def: bool
    gap: Gap | None = None  # if set, ports and attributes may be missing
    attrs: list[Attr] = field(default_factory=list)
    chips: dict[str, Chip] = field(default_factory=dict)
    end_name: str | None = None  # in `OP_END_FACTORY_REG`
    end_place: Place | None = None
    graphs: list[Place] = field(default_factory=list)  # its subgraphs
    infer_shape: Function | None = None
    doc: str = ""

    @property
    def returns_shapes(self) -> bool:
        return any("OutputShapeDependOnCompute" in port.traits for port in self.outputs)

    def lists(self) -> Iterator[tuple[str, int, Place]]:
        """The description, length and place of each list that pairs up with the others by position."""
        for port in (*self.inputs, *self.outputs) if self.is_op_def else ():
            for call in ("DataType", "Format", "UnknownShapeFormat"):
                if (listing := port.lists.get(call)) and listing.names is not None:
                    yield f"the {call} of `{port.name}`", len(listing.names), listing.place
