"""From CANN's declarations to definitions."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Report
from msopgen.readers.cann.columns import FOLLOW_IT, Column, merged, op_def_columns, prototype_columns
from msopgen.readers.cann.declared import Attr, Declared, Function, Port
from msopgen.readers.cann.dtypes import MISSPELT, remedy
from msopgen.readers.cann.inference import translate
from msopgen.readers.cann.sources import declared_in, has_inference, may_declare, project_sources, shape_functions
from msopgen.readers.codes import ReadCode
from msopgen.readers.shapes.writing import Translation
from msopgen.readers.source import read_source
from msopgen.readers.tree import Draft, Invalid, Node, node_at
from msopgen.syntax.text import Source

# What a definition has no key for.
_LEFT_OUT = ("ValueDepend", "Scalar", "ScalarList", "AutoContiguous", "IgnoreContiguous", "InitValue", "VIRTUAL")
_ZEROS = {"Int": 0, "Float": 0.0, "Bool": False, "String": ""}


def file_drafts(source: Source, defines: Mapping[str, str]) -> list[Draft]:
    found = declared_in(source, defines)
    # A prototype's inference is mostly in another file.
    inferred = has_inference(source) or not all(item.is_op_def for item in found)
    return _drafts(found, shape_functions(source, defines) if found else {}, inferred)


def folder_drafts(folder: Path, defines: Mapping[str, str], report: Report) -> list[Draft]:
    found, inferred = [], False
    functions: dict[str, Function] = {}
    for path in project_sources(folder):
        own, source = Report(), Source("", "")
        try:
            source = read_source(path, own)
            declared = declared_in(source, defines)
            functions |= shape_functions(source, defines)
        except MsopgenError as error:
            if may_declare(source):
                for item in error.diagnostics:
                    report.warning(item.code, f"{item.message}, so the file is passed over", item.place, item.help)
            continue
        found += declared
        inferred |= has_inference(source)
        report.extend(own.diagnostics if declared else ())
    return _drafts(found, functions, inferred)


def _drafts(found: list[Declared], functions: Mapping[str, Function], inferred: bool) -> list[Draft]:
    """An `OpDef` says more than the prototype that goes with it."""
    defined = {item.op_type for item in found if item.is_op_def}
    drafts = []
    for item in (item for item in found if item.is_op_def or item.op_type not in defined):
        item.infer_shape = item.infer_shape or functions.get(item.op_type)
        has_function = bool(item.infer_shape) or inferred
        drafts.append(Draft(item.op_type, item.place, partial(_build, item), None, has_function, tuple(item.chips)))
    return drafts


def _build(declared: Declared, report: Report) -> Node | None:
    if declared.gap:
        help = "make the header that defines it lie beside this file, give a macro with `-D`, or write the calls out"
        raise Invalid(ReadCode.UNKNOWN_MACRO, *declared.gap, help)
    if declared.graphs:
        message = "the operator has a subgraph, which CANN cannot hand to a kernel"
        raise Invalid(ReadCode.NOT_IN_CANN, message, declared.graphs[0], "choose another operator with `-op`")
    inputs, outputs = _ports(declared, report)
    ports = [*inputs, *outputs]
    for name, place in dict.fromkeys(item for port in ports for item in port.unknown_dtypes):
        add = report.warning if name in MISSPELT else report.error
        add(ReadCode.UNKNOWN_DTYPE, f"CANN has no dtype `{name}`", place, remedy(name))
    if report.failed:
        return None
    columns = op_def_columns(inputs, outputs) if declared.is_op_def else prototype_columns(ports)
    _note_losses(declared, ports, columns, report)
    shapes = translate(declared, declared.infer_shape) if declared.infer_shape else Translation()
    translated = dict(zip((port.name for port in declared.outputs), shapes.rules, strict=False))
    rules = [*(None for _ in inputs), *(translated.get(port.name) or port.follows.get("SHAPE") for port in outputs)]
    nodes = list(map(_port, ports, columns, rules))
    definition = {
        "op": declared.op_type,
        "doc": declared.doc or None,
        "input_desc": nodes[: len(inputs)],
        "output_desc": nodes[len(inputs) :],
        "attr": [_attribute(attr) for attr in declared.attrs],
        "let": shapes.let,
        "requires": shapes.requires,
    }
    return node_at(declared.place, definition)


def _ports(declared: Declared, report: Report) -> tuple[list[Port], list[Port]]:
    """A definition has one table for all chips: the general one if some chip uses it, else the first chip's."""
    tables = {
        name: (merged(declared.inputs, chip.inputs), merged(declared.outputs, chip.outputs))
        for name, chip in declared.chips.items()
    }
    general = declared.inputs, declared.outputs
    chosen = next((table for table in tables.values() if _lists(table) == _lists(general)), None)
    chosen = chosen or next(iter(tables.values()), general)
    if others := [name for name, table in tables.items() if _lists(table) != _lists(chosen)]:
        used = next(name for name in tables if name not in others)
        message = f"`{declared.op_type}` gets the dtypes and formats of {used}; those of {', '.join(others)} differ"
        help = "for those chips, change the definition"
        report.warning(ReadCode.NOT_CARRIED, message, declared.chips[others[0]].place, help)
    return chosen


def _lists(table: tuple[list[Port], list[Port]]) -> list[object]:
    return [
        (port.name, port.presence, port.dtypes, [port.lists[call].names for call in port.lists if call[:6] == "Format"])
        for side in table
        for port in side
    ]


def _note_losses(declared: Declared, ports: list[Port], columns: list[Column], report: Report) -> None:
    if lost := {trait: port for port in ports for trait in port.traits if trait in _LEFT_OUT}:
        message = f"a definition cannot state {', '.join(f'`{trait}`' for trait in lost)}"
        help = "add what you need to the generated `OpDef`, where `update` keeps it"
        report.note(ReadCode.NOT_CARRIED, message, next(iter(lost.values())).place, help)
    varying = [column.group for column in columns if len(column.dtypes) > 1]
    if not declared.is_op_def and len(varying) > len(set(varying)) and not all(port.group for port in ports):
        message = "ports with the same dtypes are taken to have one dtype, which a prototype does not say"
        report.note(ReadCode.NOT_CARRIED, message, declared.place, "to let one vary alone, give it its own `group`")


def _port(port: Port, column: Column, rule: str | None) -> Node:
    fields = {
        "name": port.name,
        "param_type": port.presence.value,
        "type": node_at(port.dtypes_place, column.dtypes),
        "format": column.formats,
        "group": column.group or None,
        "infer_shape": rule,
        "doc": port.doc or None,
    }
    return node_at(port.place, fields)


def _attribute(attr: Attr) -> Node:
    if attr.gap and not attr.required:
        raise Invalid(ReadCode.UNKNOWN_MACRO, *attr.gap, FOLLOW_IT)
    default = attr.default
    if default is None and not attr.required and not attr.kind.endswith("Tensor"):
        default = _ZEROS.get(attr.kind, [])
    fields = {
        "name": attr.name,
        "type": attr.kind.replace("List", "list_").lower() or None,
        "param_type": "required" if attr.required else "optional",
        "default_value": default,
        "doc": attr.doc or None,
    }
    return node_at(attr.place, fields)
