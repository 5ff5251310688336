"""Every declaration of an OpType in a project. What is wrong within one file is reported on the way."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from msopgen.checking import aicpu_info, graph, ini, tbe
from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import OP_DEFS, Declaration, Part, Slot, slot_of
from msopgen.checking.files import Files
from msopgen.diagnostics import MsopgenError, Place, Report
from msopgen.readers.cann.declared import Declared
from msopgen.readers.cann.sources import declared_in
from msopgen.syntax.cpp_file import Call, string_of
from msopgen.syntax.text import Source

_MACROS = {
    Part.PROTOTYPE: ("REG_OP",),
    Part.KERNEL: ("REGISTER_CPU_KERNEL", "RegistCpuKernel"),
    Part.PLUGIN: ("REGISTER_CUSTOM_OP",),
    Part.OP_DEF: ("OP_ADD",),
}


@dataclass
class Inventory:
    declarations: list[Declaration] = field(default_factory=list)
    # Where a declaration may hide: behind a macro, a computed name, or a fault that has been reported already.
    unclear: dict[Slot, Place | None] = field(default_factory=dict)


def take_inventory(files: Files, report: Report, *, adopted: bool, ignored: Collection[str] = ()) -> Inventory:
    inventory = Inventory()
    for path, text in files.texts.items():
        slot = slot_of(path)
        if slot is None or path in ignored:
            continue
        if slot.part not in _MACROS:
            inventory.declarations += _sections(files, slot, path, report)
            if adopted:
                ini.check_for_vendor_converter(files, path, report, blank_lines=slot.part is Part.TBE_INFO)
        else:
            declared = _followed(files, slot, path, report)
            inventory.declarations += declared
            if any(macro in text for macro in _MACROS[slot.part]):
                _add_registrations(inventory, files, slot, path, {item.place.line for item in declared}, report)
        if path in files.unreadable:
            inventory.unclear[slot] = None
    return inventory


def _sections(files: Files, slot: Slot, path: str, report: Report) -> list[Declaration]:
    return [
        Declaration(
            slot,
            path,
            section.op_type,
            section.place,
            tbe.read(section, report) if slot.part is Part.TBE_INFO else aicpu_info.read(section, files, report),
            section.text("opFile.value"),
            section.text("opInterface.value"),
        )
        for section in ini.sections(files, path, report)
    ]


def declared_in_text(files: Files, path: str, text: str) -> list[Declared]:
    """The prototypes and `OpDef` classes, as if the file held this text. One that cannot be preprocessed has none."""
    with suppress(MsopgenError):
        return declared_in(Source(files.place(path).file, text))
    return []


def _followed(files: Files, slot: Slot, path: str, report: Report) -> list[Declaration]:
    """The declarations that a build without special macros sees, with their signatures."""
    if slot.part not in (Part.PROTOTYPE, Part.OP_DEF) or path in files.unreadable:
        return []
    if slot == OP_DEFS and files.is_as_generated(path, path.replace("op_host", "op_kernel", 1)):
        return []  # there is nothing to compare, and reading it is most of a large project's check
    found = [each for each in declared_in_text(files, path, files.texts[path]) if each.is_op_def == (slot == OP_DEFS)]
    for declared in found:
        if declared.is_op_def:
            tbe.check_columns(list(declared.lists()), report)
            graph.check_dtype_names(declared, report)
        else:
            graph.check_prototype(declared, report)
    return [Declaration.of(declared, slot, path) for declared in found]


def _add_registrations(
    inventory: Inventory, files: Files, slot: Slot, path: str, done: Collection[int | None], report: Report
) -> None:
    """Those in any branch of an `#if`, except on the lines that are `done`."""
    if files.cpp(path).hides(*_MACROS[slot.part]) and not done:
        inventory.unclear.setdefault(slot, files.place(path))
    for call in (call for call in files.cpp(path).calls(*_MACROS[slot.part]) if call.place.line not in done):
        if declaration := _registration(files, slot, path, call, report):
            inventory.declarations.append(declaration)
        else:
            inventory.unclear.setdefault(slot, call.place)


def _registration(files: Files, slot: Slot, path: str, call: Call, report: Report) -> Declaration | None:
    file = files.cpp(path)
    if slot.part in (Part.PROTOTYPE, Part.OP_DEF):
        chips = (string_of(each, [file]) for each in file.calls("AddConfig") if files.is_as_generated(path))
        return Declaration(slot, path, call.word(), call.place, chips=frozenset(filter(None, chips)))
    if slot.part is Part.PLUGIN:
        graph.check_plugin(call, file, slot.folder, report)
    elif call.name == "REGISTER_CPU_KERNEL" and call.word().endswith('"'):
        message = "`REGISTER_CPU_KERNEL` makes identifiers from its first argument, so a literal does not compile"
        remedy = f"define `const char* const kOpType = {call.word()};` under a name of its own, and pass that"
        report.error(CheckCode.DOES_NOT_COMPILE, message, call.place, remedy)
    op_type = string_of(call, [file])
    if op_type is None:
        op_type = string_of(call, [files.cpp(each) for each in files.reached_from(path)])
    return None if op_type is None else Declaration(slot, path, op_type, call.place)
