"""An operator as its OpDef declares it when run, for one chip. `runtime/describe.h` writes what is read here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from msopgen.diagnostics import MsopgenError, Place
from msopgen.host.ascendc.codes import EmulatorCode
from msopgen.host.calls.request import DTYPES
from msopgen.host.errors import HostCode, host_error
from msopgen.model.chips import series_of
from msopgen.model.dtypes import DEFAULT_FORMAT, FORMATS, DType
from msopgen.model.naming import Naming
from msopgen.model.operator import Attribute, AttrKind, Operator, Presence, Tensor, Value

Json = dict[str, Any]
_PRESENCE = {1: Presence.OPTIONAL, 3: Presence.DYNAMIC}
_IN_STEP = "columns"  # the group of the ports whose DataType lists go together
_ROWS_SHOWN = 12
_ZEROS: dict[AttrKind, Value] = {AttrKind.INT: 0, AttrKind.FLOAT: 0.0, AttrKind.BOOL: False, AttrKind.STRING: ""}


@dataclass(frozen=True)
class PortFacts:
    """What an OpDef says of a port beyond its signature."""

    shape_leader: str
    initial: tuple[float, ...]  # InitValue: one, or one for each dtype
    read_by_tiling: bool
    read_by_inference: bool
    shaped_by_kernel: bool


class Slot(NamedTuple):
    """A port in one build of the kernel."""

    dtype: DType
    format: str
    initial: float | None


Column = tuple[Slot, ...]


class OpDef:
    def __init__(self, op_type: str, described: Json, series: str, place: Place) -> None:
        self._op_type, self._place = op_type, place
        configs = {series_of(config["chip"]): config for config in described["configs"]}
        config = configs.get(series, {})
        self.series, self.has_chip = series, bool(config)
        self.stem: str = config.get("file") or Naming.TOOLKIT.stem(op_type)
        self.entry: str = config.get("entry") or Naming.TOOLKIT.stem(op_type)
        self.launches_empty: bool = described["launches_empty"]
        self.functions: list[str] = [name for name, defined in described["functions"].items() if defined]
        self.tiling_classes: dict[str, Json] = {item["for"]: item["struct"] for item in described["tiling_classes"]}
        self.instances: list[Json] | None = described["instances"]

        inputs, outputs = (_merged(described[side], config.get(side, [])) for side in ("inputs", "outputs"))
        self._inputs = {port["name"]: port for port in inputs}
        self.facts = tuple(map(_facts, inputs + outputs))
        # With no output, an operator can only work in place, and by custom on its first input.
        given = tuple(self._tensor(port, mutable=not outputs and port is inputs[0]) for port in inputs)
        made = tuple(map(self._tensor, outputs))
        attrs = tuple(map(self._attribute, described["attrs"]))
        self.operator = Operator(op_type, given, made, attrs, language="cpp", place=place)
        in_step = [port for port in self.operator.ports if port.group == _IN_STEP and len(port.dtypes) > 1]
        if len({len(port.dtypes) for port in in_step}) > 1:
            counts = ", ".join(f"`{port.name}` has {len(port.dtypes)}" for port in in_step)
            raise self._unusable(f"the DataType lists differ in length: {counts}", "repeat dtypes until they match")

    def columns(self, known: Mapping[int, DType]) -> Iterator[Column]:
        """The builds in which the ports at these positions have these dtypes. Plain formats come first."""
        ports = self.operator.ports
        choices = []
        for group in self.operator.groups:
            positions = range(len(ports[group.ports[0]].dtypes))
            fitting = [k for k in positions if all(known.get(i) in (None, ports[i].dtypes[k]) for i in group.ports)]
            choices.append(
                sorted(fitting, key=lambda k: any(ports[i].formats[k] != DEFAULT_FORMAT for i in group.ports))
            )
        for choice in product(*choices):
            chosen = {i: k for group, k in zip(self.operator.groups, choice, strict=True) for i in group.ports}
            yield tuple(self._slot(index, chosen[index]) for index in range(len(ports)))

    def unsupported(self, known: Mapping[int, DType]) -> MsopgenError:
        ports = self.operator.ports
        given = ", ".join(f"`{ports[index].name}` {dtype.value}" for index, dtype in known.items())
        rows = list(dict.fromkeys(", ".join(column[i].dtype.value for i in known) for column in self.columns({})))
        shown = [f"({row})" for row in rows[:_ROWS_SHOWN]] + (["…"] if rows[_ROWS_SHOWN:] else [])
        message = f"{self._op_type}: the OpDef has no combination with {given}"
        return host_error(HostCode.BAD_DTYPE, message, f"it has {', '.join(shown)}")

    def _slot(self, index: int, position: int) -> Slot:
        tensor, initial = self.operator.ports[index], self.facts[index].initial
        return Slot(
            tensor.dtypes[position], tensor.formats[position], initial[position % len(initial)] if initial else None
        )

    def _tensor(self, port: Json, mutable: bool = False) -> Tensor:
        typed, formatted = self._followed(port, "dtype_leader"), self._followed(port, "format_leader")
        codes = typed["free_dtypes"] or typed["dtypes"]
        if not codes or not DTYPES.keys() >= set(codes):
            raise self._unusable(f"`{port['name']}` has no DataType that a kernel can take", "add `.DataType({…})`")
        formats = [FORMATS[code] for code in formatted["free_formats"] or formatted["formats"]]
        if formatted["free_formats"] or typed["free_dtypes"] or len(formats) != len(codes):
            formats = [DEFAULT_FORMAT if DEFAULT_FORMAT in formats or not formats else formats[0]] * len(codes)
        group = f"{typed['name']} list" if typed["free_dtypes"] else _IN_STEP
        presence = _PRESENCE.get(port["presence"], Presence.REQUIRED)
        dtypes = tuple(DTYPES[code] for code in codes)
        return Tensor(port["name"], dtypes, tuple(formats), presence, group, mutable=mutable, place=self._place)

    def _followed(self, port: Json, relation: str) -> Json:
        for _ in self._inputs:
            port = self._inputs.get(port[relation], port)
        return port

    def _attribute(self, attr: Json) -> Attribute:
        if not attr["kind"]:
            raise self._unusable(f"attribute `{attr['name']}` has no type", "add one, such as `.Int()`")
        kind = AttrKind(attr["kind"])
        default = None if attr["default"] is None else _value(kind, attr["default"])
        if default is None and not attr["required"]:
            default = _ZEROS.get(kind, ())
        return Attribute(attr["name"], kind, attr["required"], default, place=self._place)

    def _unusable(self, message: str, remedy: str) -> MsopgenError:
        return host_error(EmulatorCode.UNUSABLE_OP_DEF, f"{self._op_type}: {message}", remedy, self._place)


def _merged(ports: list[Json], overrides: list[Json]) -> list[Json]:
    """A chip's config replaces what it states of a port."""
    stated = {port["name"]: {key: value for key, value in port.items() if value} for port in overrides}
    merged = [port | stated.pop(port["name"], {}) for port in ports]
    return merged + [port for port in overrides if port["name"] in stated]


def _facts(port: Json) -> PortFacts:
    flags = (port[key] for key in ("read_by_tiling", "read_by_inference", "shaped_by_kernel"))
    return PortFacts(port["shape_leader"], tuple(map(float, port["initial"])), *flags)


def _value(kind: AttrKind, given: Any) -> Value:
    if kind.is_list:
        items: tuple[Any, ...] = tuple(_value(kind.element, item) for item in given)
        return items
    # The shortest digits that give the same 32 bits are most likely those of the source.
    value: Value = float(str(np.float32(given))) if kind is AttrKind.FLOAT else given
    return value
