"""YAML for people to edit and for merging: one fact a line, in a fixed order.

PyYAML's emitter cannot write comments, and importing it would slow every `gen`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator

from msopgen.model.chips import unit_text
from msopgen.model.operator import Operator
from msopgen.model.settings import FORMAT, Entry, Settings
from msopgen.writers.document import Document, operator_document, with_one_format

_PLAIN_ITEM = re.compile(r"[^\W\d][\w.()>/+*-]*")
_PLAIN_VALUE = re.compile(r"[^\W\d].*(?<![ :])")
_KEYWORDS = frozenset(("true", "false", "yes", "no", "on", "off", "null"))
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def entry_yaml(entry: Entry, settings: Settings) -> str:
    """The text of `ops/<name>.yaml`."""
    own: Document = {}
    if entry.frameworks != settings.frameworks:
        own["frameworks"] = [framework.value for framework in entry.frameworks]
    if entry.units != settings.units:
        own["units"] = [unit_text(unit) for unit in entry.units]
    return _text(["# After a change here, run `msopgen update`.", *_operator(entry.op, own)])


def settings_yaml(settings: Settings) -> str:
    """The text of `msopgen.yaml`."""
    lines = [
        "# After a change here, run `msopgen update`.",
        *_mapping({"format": FORMAT, "vendor": settings.vendor}),
        *_mapping({"naming": settings.naming.value, "layout": settings.layout.value}),
        "# For every operator whose own file names no others:",
        *_mapping({"frameworks": [framework.value for framework in settings.frameworks]}),
        *_mapping({"units": [unit_text(unit) for unit in settings.units]}),
        "# Any of torch, onnxruntime and jittor:",
        *_mapping({"bindings": [binding.value for binding in settings.bindings]}),
    ]
    rare = {"templates": settings.templates, "adopted": settings.adopted, "host_tiling": settings.host_tiling}
    rare["opbuild"] = settings.opbuild
    return _text([*lines, *_mapping({key: value for key, value in rare.items() if value})])


def definitions_yaml(operators: Iterable[Operator]) -> str:
    """One operator as a mapping, and several as a list."""
    blocks = [list(_operator(op, {})) for op in operators]
    return _text(blocks[0]) if len(blocks) == 1 else "\n".join(_text(_item(block)) for block in blocks)


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _operator(op: Operator, own: Document) -> Iterator[str]:
    head: Document = {"op": op.name}
    for key, value in (head | own | operator_document(op)).items():
        if key not in ("input_desc", "output_desc", "attr") or not value:
            yield from _mapping({key: value})
            continue
        yield f"{key}:"
        for index, member in enumerate(value):
            lines = list(_mapping(member if key == "attr" else with_one_format(member)))
            if key == "output_desc" and op.outputs[index].guessed:
                lines.append("# infer_shape:  # its shape function could not be translated; write the rule here")
            elif key == "output_desc" and op.outputs[index].rule is None:
                assumed = _scalar(op.rule_of(op.outputs[index]).text)
                lines.append(f"# infer_shape: {assumed}  # assumed; uncomment it to set the rule")
            yield from _indented(_item(lines))


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" if line else "" for line in lines)


def _item(lines: list[str]) -> list[str]:
    return [f"- {lines[0]}", *_indented(lines[1:])]


def _mapping(mapping: Document) -> Iterator[str]:
    for key, value in mapping.items():
        if isinstance(value, dict):
            yield f"{key}:"
            yield from _indented(_mapping(value))
        elif key == "requires" and isinstance(value, list):
            yield f"{key}:"
            yield from _indented(f"- {_scalar(item)}" for item in value)
        elif key in ("doc", "compute") and "\n" in value and value.replace("\n", "").isprintable():
            yield f"{key}: |-"
            yield from _indented(value.split("\n"))
        else:
            yield f"{key}: {_scalar(value)}"


def _scalar(value: object, plain: re.Pattern[str] = _PLAIN_VALUE) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_scalar(item, _PLAIN_ITEM) for item in value)}]"
    if isinstance(value, float):
        return _float(value)
    if not isinstance(value, str):
        return str(value).lower()
    has_syntax = ": " in value or " #" in value
    if plain.fullmatch(value) and value.isprintable() and not has_syntax and value.lower() not in _KEYWORDS:
        return value
    escaped = (_ESCAPES.get(char) or (char if char.isprintable() else ascii(char)[1:-1]) for char in value)
    return f'"{"".join(escaped)}"'


def _float(value: float) -> str:
    if not math.isfinite(value):
        return str(value).replace("inf", ".inf").replace("nan", ".nan")
    # YAML 1.1 takes an exponent for a number only after a point.
    return repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")
