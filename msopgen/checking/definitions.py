"""Whether the edited prototype, `OpDef` and `.ini` of a generated operator still state what its definition does.

Each is compared with the text that was generated for it, which has the definition in that file's own terms.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msopgen.checking.codes import CheckCode
from msopgen.checking.declarations import Declaration, Part, slot_of
from msopgen.checking.files import Files
from msopgen.checking.ini import sections
from msopgen.checking.inventory import declared_in_text
from msopgen.diagnostics import Place, Report
from msopgen.readers.cann.declared import Declared, Port
from msopgen.syntax import ini

_REMEDY = "undo the edit, and change the definition in ops/ instead: `msopgen update` then changes every file"
# The keys of an AI CPU `.ini` that follow from the shape rules, the optional inputs and `parallel`.
_DERIVED_KEYS = ("subTypeOfInferShape", "optionalInputPlaceholder", "flagSupportBlockDim")


class _Difference(NamedTuple):
    message: str
    place: Place
    breaks_kernel: bool = True


def compare_with_definition(
    parts: Sequence[Declaration], bases: Mapping[str, str], files: Files, report: Report
) -> None:
    """An AI CPU kernel's arguments are generated from the definition, so there a difference is an error."""
    on_aicpu = any(part.slot.part is Part.KERNEL for part in parts)
    for path, base in bases.items():
        slot = slot_of(path)
        if slot is None or files.texts.get(path) == base:
            continue
        for part in (part for part in parts if part.slot == slot):
            for message, place, breaks_kernel in _differences(part, path, base, files):
                add = report.error if on_aicpu and breaks_kernel else report.warning
                add(CheckCode.DEFINITION_MISMATCH, message, place, _REMEDY)


def _differences(part: Declaration, path: str, base: str, files: Files) -> Iterator[_Difference]:
    if part.slot.part is Part.AICPU_INFO:
        generated = ini.sections(base).get(part.op_type, {})
        for section in (each for each in sections(files, part.path, Report()) if each.op_type == part.op_type):
            stated = [value.text for port in section.ports() if (value := port.values.get("name"))]
            for name in (name for key, name in generated.items() if key.endswith(".name") and name not in stated):
                if stated:  # an `.ini` need not name any port
                    yield _Difference(f"this section lacks the definition's port `{name}`", section.place)
            for key in (f"opInfo.{name}" for name in _DERIVED_KEYS):
                value, wanted = section.get(key), generated.get(key)
                if wanted and wanted != "1" and (value.text if value else "").lower() != wanted.lower():
                    message = f"the definition of `{part.op_type}` needs `{key}={wanted}`"
                    yield _Difference(message, (value or section).place, breaks_kernel=False)
    elif part.declared and not part.declared.gap:
        for wanted_declaration in declared_in_text(files, path, base):
            yield from _ports("input", part.declared.inputs, wanted_declaration.inputs, part.place)
            yield from _ports("output", part.declared.outputs, wanted_declaration.outputs, part.place)
            yield from _attributes(part.declared, wanted_declaration)
            for chip in wanted_declaration.chips.keys() - part.declared.chips.keys():
                yield _Difference(f"the definition is for `{chip}`, which has no `AddConfig` here", part.place)
            if part.declared.is_op_def:
                yield from _columns(part.declared, wanted_declaration)


def _ports(side: str, stated: list[Port], wanted: list[Port], place: Place) -> Iterator[_Difference]:
    names, wanted_names = (", ".join(port.name for port in ports) for ports in (stated, wanted))
    if names != wanted_names:
        yield _Difference(f"the {side}s are ({names}) here, and ({wanted_names}) in the definition", place)
        return
    for port, other in zip(stated, wanted, strict=True):
        if port.presence is not other.presence:
            message = (
                f"{side} `{port.name}` is {port.presence.value} here, and {other.presence.value} in the definition"
            )
            yield _Difference(message, port.place)
        elif port.dtypes and other.dtypes and set(port.dtypes) != set(other.dtypes):
            here, there = (", ".join(dict.fromkeys(each.value for each in p)) for p in (port.dtypes, other.dtypes))
            message = f"{side} `{port.name}` takes {here} here, and {there} in the definition"
            yield _Difference(message, port.dtypes_place)


def _columns(stated: Declared, wanted: Declared) -> Iterator[_Difference]:
    """The same dtypes for each port may still be paired differently."""
    here, there = ([port.dtypes or () for port in (*each.inputs, *each.outputs)] for each in (stated, wanted))
    comparable = [*map(set, here)] == [*map(set, there)] and len({*map(len, here)}) == 1
    if comparable and set(zip(*here, strict=True)) != set(zip(*there, strict=False)):
        yield _Difference("the ports' dtypes are paired otherwise here than in the definition", stated.place)


def _attributes(stated: Declared, wanted: Declared) -> Iterator[_Difference]:
    here, there = ({attr.name: attr for attr in each.attrs} for each in (stated, wanted))
    for name, attr in there.items():
        own = here.get(name)
        if own is None:
            yield _Difference(f"the definition's attribute `{name}` is missing here", stated.place)
        elif own.kind != attr.kind:
            yield _Difference(f"attribute `{name}` is {own.kind} here, and {attr.kind} in the definition", own.place)
        elif own.required != attr.required:
            yield _Difference(f"attribute `{name}` is required in only one of this file and the definition", own.place)
        elif not (own.gap or attr.gap) and own.default != attr.default and repr(own.default) != repr(attr.default):
            message = f"attribute `{name}` has the default {own.default!r} here, and {attr.default!r} in the definition"
            yield _Difference(message, own.place)
    for name in (name for name in here if name not in there):
        yield _Difference(f"the definition has no attribute `{name}`", here[name].place, breaks_kernel=False)
    if stated.is_op_def and here.keys() == there.keys() and list(here) != list(there):
        yield _Difference("the attributes are in another order here than in the definition", stated.place)
