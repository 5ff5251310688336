"""A project's own files: `msopgen.yaml` and `ops/*.yaml`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum
from pathlib import Path
from typing import TypeVar

from msopgen import waivers
from msopgen.diagnostics import MsopgenError, Place, Report
from msopgen.model.chips import parse_units
from msopgen.model.naming import Naming
from msopgen.model.settings import FORMAT, VENDOR_NAME, Binding, Entry, Framework, Layout, Settings, Unit
from msopgen.readers import limits, scalars
from msopgen.readers.codes import ReadCode
from msopgen.readers.fields import Fields, Keys
from msopgen.readers.operators import name_of, operator_fields, read_operator
from msopgen.readers.source import Source, read_source
from msopgen.readers.tree import Invalid, Node

T = TypeVar("T")
E = TypeVar("E", bound=Enum)

SETTINGS_KEYS = Keys(
    (
        "format",
        "vendor",
        "naming",
        "layout",
        "frameworks",
        "units",
        "bindings",
        "templates",
        "adopted",
        "host_tiling",
        "opbuild",
        "allow",
    ),
    {"bind": "bindings", "framework": "frameworks", "compute_unit": "units"},
    strict=True,
)
# The values of `--layout` also say whether an Ascend C project has a toolkit's build files.
_LAYOUTS: dict[str, tuple[Layout, bool | None]] = {
    **{layout.value: (layout, None) for layout in Layout},
    "asc": (Layout.ASCENDC, False),
    "opbuild": (Layout.ASCENDC, True),
}


def read_entry(path: Path, settings: Settings, report: Report) -> Entry | None:
    """One `ops/*.yaml`. None after adding errors to `report`."""
    return _read(lambda own: read_source(path, own), lambda node, own: _entry(node, settings, own), report)


def entry_from_text(text: str, file_name: str, settings: Settings, report: Report) -> Entry | None:
    return _read(lambda _: Source(file_name, text), lambda node, own: _entry(node, settings, own), report)


def read_settings(path: Path, report: Report) -> Settings | None:
    """`msopgen.yaml`. None after adding errors to `report`."""
    return _read(lambda own: read_source(path, own), _settings, report)


def settings_from_text(text: str, file_name: str, report: Report) -> Settings | None:
    return _read(lambda _: Source(file_name, text), _settings, report)


def _read(load: Callable[[Report], Source], build: Callable[[Node, Report], T | None], report: Report) -> T | None:
    from msopgen.readers.yaml_text import parse_yaml

    own, result = limits.BoundedReport(), None
    try:
        source = load(own)
        nodes = [node for document in parse_yaml(source) for node in scalars.listed(document)]
        if len(nodes) == 1:
            result = build(nodes[0], own)
        elif nodes:
            own.error(ReadCode.BAD_VALUE, "a second definition starts here", nodes[1].place, "give it its own file")
        else:
            own.error(ReadCode.NO_DEFINITIONS, "the file is empty", Place(source.name), "restore its content")
    except Invalid as problem:
        problem.add_to(own)
    except MsopgenError as error:
        own.extend(error.diagnostics)
    report.extend(own.diagnostics)
    return None if own.failed else result


def _entry(node: Node, settings: Settings, report: Report) -> Entry | None:
    if name := name_of(node):
        report.operator = scalars.word(name)
    fields = operator_fields(node, report)
    frameworks, units = _frameworks(fields, settings), _units(fields, settings)
    op = read_operator(fields)
    return Entry(op, frameworks, units) if op else None


def _settings(node: Node, report: Report) -> Settings | None:
    # Checked first: the keys of a newer format would only give misleading errors.
    stated = node.value.get("format") if isinstance(node.value, dict) else None
    if stated and (version := scalars.integer(stated)) != FORMAT:
        if version < FORMAT:
            raise scalars.expected(f"format {FORMAT}", stated, f"write `format: {FORMAT}`")
        message = f"the project has format {version}, and this msopgen reads format {FORMAT}"
        raise Invalid(ReadCode.NEWER_PROJECT, message, stated.place, "upgrade msopgen")
    fields, usual = Fields(node, SETTINGS_KEYS, "settings", report), Settings()
    fields.need("format", scalars.integer, f"format: {FORMAT}")
    layout, opbuild = fields.get("layout", lambda v: scalars.choice(v, _LAYOUTS, "layout")) or (usual.layout, None)
    stated_opbuild = bool(fields.get("opbuild", scalars.flag))
    return Settings(
        vendor=fields.get("vendor", _vendor) or usual.vendor,
        naming=fields.get("naming", lambda value: _member(value, Naming)) or usual.naming,
        layout=layout,
        frameworks=_frameworks(fields, usual),
        units=_units(fields, usual),
        bindings=_members(fields, "bindings", Binding, {"pytorch": Binding.TORCH}),
        templates=fields.get("templates", scalars.string) or None,
        adopted=bool(fields.get("adopted", scalars.flag)),
        host_tiling=bool(fields.get("host_tiling", scalars.flag)),
        opbuild=stated_opbuild if opbuild is None else opbuild,
        allow=tuple(fields.each(fields.get("allow", _waiver_items) or (), _waiver) or ()),
    )


def _waiver_items(node: Node) -> list[Node]:
    """To YAML, `code: port` with a space is a mapping."""
    items: list[Node] = []
    for item in scalars.listed(node):
        if isinstance(item.value, dict):
            items += (port.holding(f"{code}:{scalars.word(port)}") for code, port in item.value.items())
        else:
            items += (item.holding(text) for text in scalars.word(item).split(",") if text.strip())
    return items


def _waiver(node: Node) -> waivers.Waiver:
    if (waiver := waivers.parse(scalars.word(node))) is None:
        raise scalars.expected("a finding's code", node, waivers.FORM)
    return waiver


def _vendor(node: Node) -> str:
    if not VENDOR_NAME.fullmatch(name := scalars.word(node)):
        help = "use ASCII letters, digits and `_`, starting with a letter"
        raise Invalid(ReadCode.BAD_NAME, f"{node.describe()} is not a valid vendor name", node.place, help)
    return name


def _member(node: Node, table: type[E], synonyms: Mapping[str, E] | None = None) -> E:
    return scalars.choice(node, {item.value: item for item in table} | dict(synonyms or {}), table.__name__.lower())


def _members(fields: Fields, key: str, table: type[E], synonyms: Mapping[str, E]) -> tuple[E, ...]:
    found = fields.each(fields.get(key, scalars.words) or (), lambda node: _member(node, table, synonyms))
    return tuple(dict.fromkeys(found or ()))


def _frameworks(fields: Fields, inherited: Settings) -> tuple[Framework, ...]:
    if "frameworks" not in fields:
        return inherited.frameworks
    return _members(fields, "frameworks", Framework, {"tensorflow": Framework.TF})


def _units(fields: Fields, inherited: Settings) -> tuple[Unit, ...]:
    items = fields.get("units", scalars.words)
    if items is None:
        return inherited.units
    if not items:
        fields.error(ReadCode.BAD_VALUE, "units", "`units` is empty", "name one, as in `units: [aicpu]`")
    found = (unit for item in items for unit in parse_units(scalars.word(item), fields.report, item.place))
    return tuple(dict.fromkeys(found))
