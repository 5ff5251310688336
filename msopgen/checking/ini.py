"""What AI CPU and TBE information files share: `[OpType]`, then `group.key=value` lines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msopgen.checking.codes import CheckCode
from msopgen.checking.files import Files
from msopgen.diagnostics import Place, Report
from msopgen.syntax import ini

_KEY = re.compile(r"(\w+)\.(\w+)")
_PORT = re.compile(r"(dynamic_)?(input|output)([0-9]{1,9})")


class Value(NamedTuple):
    key: str  # with its group
    text: str
    place: Place

    @property
    def items(self) -> list[str]:
        return [item.strip() for item in self.text.split(",")]


class PortGroup(NamedTuple):
    side: str
    position: int
    dynamic: bool
    group: str
    values: dict[str, Value]

    @property
    def place(self) -> Place:
        return next(iter(self.values.values())).place


@dataclass
class Section:
    op_type: str
    place: Place
    groups: dict[str, dict[str, Value]] = field(default_factory=dict)

    def get(self, key: str) -> Value | None:
        group, _, name = key.partition(".")
        return self.groups.get(group, {}).get(name)

    def text(self, key: str) -> str | None:
        return value.text if (value := self.get(key)) else None

    def ports(self) -> list[PortGroup]:
        matches = filter(None, map(_PORT.fullmatch, self.groups))
        return sorted(PortGroup(m[2], int(m[3]), bool(m[1]), m[0], self.groups[m[0]]) for m in matches)


def sections(files: Files, path: str, report: Report) -> list[Section]:
    found: list[Section] = []
    for line, place in _lines(files, path):
        if line.kind == "section" and line.section.isidentifier():
            found.append(Section(line.section, place))
        elif found and line.kind == "setting" and (key := _KEY.fullmatch(line.key)):
            value = Value(line.key, line.value, place)
            if (first := found[-1].groups.setdefault(key[1], {}).setdefault(key[2], value)) is not value:
                message = f"`{value.key}` is also set on line {first.place.line}"
                report.error(CheckCode.BAD_INI_LINE, message, place, "delete one of the two")
        elif line.kind not in ("blank", "comment"):
            wanted = "`group.key=value`, with one dot in the key" if found else "`[OpType]` first"
            report.error(CheckCode.BAD_INI_LINE, "this line cannot be read", place, f"write {wanted}")
            if not found:
                files.unreadable.add(path)
                break
    return found


def check_for_vendor_converter(files: Files, path: str, report: Report, *, blank_lines: bool) -> None:
    """The converters that the vendor's projects carry accept less than msopgen's."""
    for line, place in _lines(files, path):
        if line.kind == "comment" or re.match(r"\s+\S|[\w.]+(\s+=|=\s+\S)", line.text):
            fault = "comments, indentation and spaces around `=`"
        elif line.kind == "blank" and not blank_lines:
            fault = "blank lines"
        else:
            continue
        message = f"the vendor's converter, which builds this project, may fail on {fault}"
        report.warning(CheckCode.BAD_INI_LINE, message, place, "take them out of this file")
        return


def reject(value: Value, wanted: str, report: Report, effect: str) -> None:
    message = f"`{value.key}` is {f'`{value.text}`' if value.text else 'empty'}, {effect}"
    report.error(CheckCode.BAD_INI_VALUE, message, value.place, f"write {wanted}")


def require(section: Section, key: str, example: str, report: Report, place: Place | None = None) -> Value | None:
    value = section.get(key)
    if value is None:
        message = f"`[{section.op_type}]` lacks `{key}`"
        report.error(CheckCode.BAD_INI_VALUE, message, place or section.place, f"add it, as in `{key}={example}`")
    return value


def _lines(files: Files, path: str) -> Iterator[tuple[ini.Line, Place]]:
    name, text = files.place(path).file, "" if path in files.unreadable else files.texts[path]
    return ((line, Place(name, line.number)) for line in ini.lines(text))
