"""Every declaration of an OpType in a project. What is wrong within one file is reported on the way."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from msopgen.checking import aicpu_info, ascendc, graph, ini, tbe
from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import Declaration, Part, Slot, slot_of
from msopgen.checking.files import Files
from msopgen.diagnostics import Place, Report
from msopgen.syntax.cpp_file import Call, string_of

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
        elif any(macro in text for macro in _MACROS[slot.part]):
            if files.cpp(path).hides(*_MACROS[slot.part]):
                inventory.unclear.setdefault(slot, files.place(path))
            for call in files.cpp(path).calls(*_MACROS[slot.part]):
                if declaration := _registration(files, slot, path, call, report):
                    inventory.declarations.append(declaration)
                else:
                    inventory.unclear.setdefault(slot, call.place)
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
            tbe.read(section, report)
            if slot.part is Part.TBE_INFO
            else aicpu_info.read(section, files.build_text, report),
            section.text("opFile.value"),
            section.text("opInterface.value"),
        )
        for section in ini.sections(files, path, report)
    ]


def _registration(files: Files, slot: Slot, path: str, call: Call, report: Report) -> Declaration | None:
    file = files.cpp(path)
    if slot.part is Part.PROTOTYPE:
        return Declaration(slot, path, call.word(), call.place, graph.read_prototype(call, file, report))
    if slot.part is Part.OP_DEF:
        declaration = Declaration(slot, path, call.word(), call.place)
        ascendc.read(declaration, [files.cpp(each) for each in files.reached_from(path)], report)
        return declaration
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
