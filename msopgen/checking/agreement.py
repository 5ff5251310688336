"""Whether each operator has all its parts, under one OpType.

CANN joins the parts by OpType alone, so files may be renamed, merged and split at will. A file's name serves only to
explain a gap: when `Add` has no kernel and `add_kernel.cc` registers `Ad`, that is one finding and not three.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from msopgen.checking import ascendc, signatures, tbe
from msopgen.checking.ascendc_build import check_chips
from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import AICPU_INFOS, KERNELS, OP_DEFS, PROTOTYPES, Declaration, Part, Slot, slot_of
from msopgen.checking.definitions import compare_with_definition
from msopgen.checking.files import SOURCES, Files
from msopgen.checking.inventory import take_inventory
from msopgen.diagnostics import Place, Report

Generated = Mapping[str, Mapping[str, str]]  # for each operator that has a definition, its generated texts by path

_RESTORE = "`msopgen update --restore` brings a deleted file back"
_SPELLINGS = {
    Part.PROTOTYPE: "`REG_OP({})`",
    Part.KERNEL: '`REGISTER_CPU_KERNEL` of "{}"',
    Part.AICPU_INFO: "`[{}]`",
    Part.TBE_INFO: "`[{}]`",
    Part.PLUGIN: '`REGISTER_CUSTOM_OP("{}")`',
    Part.OP_DEF: "`OP_ADD({})`",
}
# What an operator that has no definition must have, given one of its parts.
_NEEDS = {
    Part.KERNEL: (AICPU_INFOS, PROTOTYPES),
    Part.AICPU_INFO: (KERNELS, PROTOTYPES),
    Part.TBE_INFO: (PROTOTYPES,),
}
# A plugin that turns a node into a subgraph registers this, whatever the node's name.
_SUBGRAPH = "PartitionedCall"


def check_agreement(
    files: Files, generated: Generated, report: Report, *, adopted: bool, ignored: Collection[str] = ()
) -> list[Declaration]:
    """Returns all that the project declares."""
    inventory = take_inventory(files, report, adopted=adopted, ignored=ignored)
    _correct_op_types(inventory.declarations, generated, report)
    operators = _by_op_type(inventory.declarations)
    compiled = set(files.reached_from(*files.below(PROTOTYPES.folder, SOURCES)))
    if not files.unreadable.isdisjoint(compiled):
        compiled = set(files.texts)
    for op_type in sorted({*operators, *generated}):
        parts, paths = operators.get(op_type, []), generated.get(op_type)
        _check_repeats([part for part in parts if _is_always_built(part)], report)
        if paths is None and _is_canns_own(parts, compiled, files):
            for info in [part for part in parts if part.slot.part is Part.TBE_INFO][:1]:
                message = (
                    f"`{op_type}` has neither a TBE kernel nor a prototype that is built, so it must be CANN's own"
                )
                report.warning(CheckCode.MISSING_DELIVERABLE, message, info.place, "if it is not, add both")
            continue
        for slot, place in _gaps(parts, paths, files):
            if slot not in inventory.unclear:
                _report_gap(op_type, slot, place, report, generated=paths is not None)
            elif hiding_place := inventory.unclear[slot]:
                message = f"the {slot.part.value} of `{op_type}` was not found; a macro or an expression may name it"
                report.note(CheckCode.NOT_CHECKED, message, hiding_place, "a string constant can be followed")
        for part in parts:
            _check_companion(part, compiled, files, report, generated=paths is not None)
        if paths is None and not inventory.unclear:
            _check_implemented(parts, report)
        signatures.compare(parts, differences := Report(), generated=paths is not None)
        report.extend(differences.diagnostics)
        if paths and not differences.failed:  # an edit of one file alone has been reported
            compare_with_definition(parts, paths, files, report)
    if not inventory.unclear:
        ascendc.check_hosts({*operators, *generated}, files, report, ignored)
    if OP_DEFS not in inventory.unclear:
        check_chips([item for item in inventory.declarations if item.slot == OP_DEFS], files.build, report)
    return inventory.declarations


def _check_companion(
    part: Declaration, compiled: Collection[str], files: Files, report: Report, *, generated: bool
) -> None:
    """The file that a declaration relies on, and that has no OpType of its own."""
    if part.slot.part is Part.TBE_INFO:
        tbe.check_implementation(part, files, report, generated=generated)
    elif part.slot.part is Part.OP_DEF:
        ascendc.check_kernel(part, files, report, generated=generated)
    elif part.slot == PROTOTYPES and part.path not in compiled:
        message = f"no source in op_proto includes the prototype of `{part.op_type}`, so it is not built"
        remedy = _RESTORE if generated else "add a `.cc` file that includes it and registers its shape inference"
        report.error(CheckCode.MISSING_DELIVERABLE, message, part.place, remedy)


def _by_op_type(declarations: Iterable[Declaration]) -> dict[str, list[Declaration]]:
    operators = defaultdict(list)
    for declaration in declarations:
        operators[declaration.op_type].append(declaration)
    return dict(operators)


def _correct_op_types(declarations: list[Declaration], generated: Generated, report: Report) -> None:
    """Report each declaration that fills another operator's gap, and count it as that operator's from here on."""
    operators = _by_op_type(declarations)
    owners = {path: op_type for op_type, paths in generated.items() for path in paths}
    by_letters = defaultdict(list)
    for op_type in {*operators, *generated}:
        by_letters[_letters(op_type)].append(op_type)

    def support(op_type: str) -> tuple[bool, int, str]:
        return op_type in generated, len({item.slot.part for item in operators.get(op_type, ())}), op_type.swapcase()

    def count(op_type: str, slot: Slot) -> int:
        return sum(item.slot == slot for item in operators.get(op_type, ()))

    for item in declarations:
        named = [op_type for letters in _letters_in_name(item.path) for op_type in by_letters.get(letters, ())]
        owner = owners.get(item.path) or max(named, key=support, default=item.op_type)
        if item.op_type == _SUBGRAPH:
            item.op_type = owner
        if item.op_type == owner or count(owner, item.slot):
            continue
        stands_alone = item.op_type not in generated and support(item.op_type)[:2] <= support(owner)[:2]
        if stands_alone or count(item.op_type, item.slot) > 1:
            source = "its definition" if owner in generated else operators[owner][0].path
            message = f"this {item.slot.part.value} is for `{item.op_type}`, but the operator is `{owner}` in {source}"
            remedy = f"write `{owner}` here"
            if owner in generated:
                remedy += "; to rename the operator, change `op` in its definition and run `msopgen update`"
            # Such a plugin builds, and does nothing.
            is_spare = item.slot.part is Part.PLUGIN and owner not in generated
            (report.warning if is_spare else report.error)(CheckCode.OP_TYPE_MISMATCH, message, item.place, remedy)
            item.op_type = owner


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _letters_in_name(path: str) -> set[str]:
    """The OpTypes that a file may be named after, in any scheme."""
    stem = PurePosixPath(path).stem
    bare = re.sub(r"_plugin$", "", stem)
    stems = {stem, bare, re.sub(r"^(tensorflow|caffe|onnx)_", "", bare)}
    return {_letters(name) for each in stems for name in (each, re.sub(r"_kernels?$", "", each))}


def _gaps(parts: list[Declaration], paths: Collection[str] | None, files: Files) -> Iterator[tuple[Slot, Place]]:
    needed = {slot: part.place for part in reversed(parts) for slot in _NEEDS.get(part.slot.part, ())}
    # Of a header and its source, the prototype is in the first and everything else in the second.
    for path in sorted(paths or (), key=lambda path: path.endswith(".h") == path.startswith(PROTOTYPES.folder)):
        if slot := slot_of(path):
            needed[slot] = files.place(path)
    present = {part.slot for part in parts}
    return ((slot, place) for slot, place in needed.items() if slot not in present)


def _report_gap(op_type: str, slot: Slot, place: Place, report: Report, *, generated: bool) -> None:
    wanted = _SPELLINGS[slot.part].format(op_type)
    remedy = f"add it; {_RESTORE}" if generated else "add it, or delete the operator's other files"
    if generated and slot.part in (Part.PLUGIN, Part.TBE_INFO):
        remedy += (
            f"; to do without, shorten `{'frameworks' if slot.part is Part.PLUGIN else 'units'}` in the definition"
        )
    message = f"`{op_type}` has no {slot.part.value}: nothing in {slot.folder} has {wanted}"
    report.error(CheckCode.MISSING_DELIVERABLE, message, place, remedy)


def _is_canns_own(parts: list[Declaration], compiled: Collection[str], files: Files) -> bool:
    """Projects copy the headers of CANN's operators, map nodes to them, and retune them with a TBE `.ini` alone."""

    def implements(part: Declaration) -> bool:
        if part.slot.part is Part.TBE_INFO:
            return bool(part.kernel_file or tbe.find_module(part, files))
        return part.path in compiled if part.slot == PROTOTYPES else part.slot.part is not Part.PLUGIN

    return not any(map(implements, parts))


def _is_always_built(part: Declaration) -> bool:
    """A subfolder of op_host may hold another chip's version, which the build takes in place of the usual one."""
    return part.slot != OP_DEFS or part.path.count("/") == 1


def _check_repeats(parts: list[Declaration], report: Report) -> None:
    """Within one C++ file, two may stand in the branches of an `#if`. Plugins may map several origins to one OpType."""
    first: dict[Slot, Declaration] = {}
    for part in (part for part in parts if part.slot.part is not Part.PLUGIN):
        other = first.setdefault(part.slot, part)
        if other.path != part.path or (other is not part and part.path.endswith(".ini")):
            message = f"`{part.op_type}` has another {part.slot.part.value} in {other.path}:{other.place.line}"
            remedy = "the build takes every file in the folder: delete one, or give it another OpType"
            report.error(CheckCode.DECLARED_TWICE, message, part.place, remedy)


def _check_implemented(parts: list[Declaration], report: Report) -> None:
    kinds = {part.slot.part for part in parts}
    if kinds - {Part.PLUGIN} == {Part.PROTOTYPE}:
        prototype = next(part for part in parts if part.slot == PROTOTYPES)
        message = f"`{prototype.op_type}` has a prototype, but neither an AI CPU nor a TBE `.ini`"
        report.error(CheckCode.MISSING_DELIVERABLE, message, prototype.place, "add one, or delete the prototype")
