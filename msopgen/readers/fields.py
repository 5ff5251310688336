"""The keys of one mapping: known, misspelt or foreign."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from msopgen.diagnostics import Report
from msopgen.readers.codes import ReadCode
from msopgen.readers.scalars import expected, squashed
from msopgen.readers.tree import Invalid, Node, quoted
from msopgen.readers.typos import choices_help, typo_help

T = TypeVar("T")


# Keys that people add for themselves or for other tools, and that hold no part of a signature.
_REMARKS = r"(//|#|comment|note|remark).*|(ori)?shape(range)?"
_DOC_SYNONYMS = dict.fromkeys(("description", "desc"), "doc")


class Keys:
    """`synonyms` are other names whose intent is plain, and `rare` keys are known but never recommended.

    With `strict`, every unknown key is an error.
    """

    def __init__(
        self,
        known: Iterable[str],
        synonyms: Mapping[str, str] | None = None,
        *,
        rare: Iterable[str] = (),
        strict: bool = False,
    ) -> None:
        self.shown = tuple(known)
        self.known = (*self.shown, *rare)
        self.respelt = {squashed(key): key for key in self.known}
        self.others = {**(synonyms or {}), **(_DOC_SYNONYMS if "doc" in self.known else {})}
        self.synonyms = {squashed(other): key for other, key in self.others.items()}
        self.strict = strict

    def meaning(self, key: str) -> str | None:
        if key in self.known:
            return key
        return self.respelt.get(squashed(key)) or self.synonyms.get(squashed(key))


class Fields:
    """Reads a mapping's values one at a time, so that a bad one does not hide the next. Null counts as absent."""

    def __init__(self, node: Node, keys: Keys, subject: str, report: Report) -> None:
        if not isinstance(node.value, dict):
            raise expected("keys and values", node, f"write the keys {', '.join(map(quoted, keys.known[:3]))}")
        self.node, self.subject, self.report = node, subject, report
        self.values: dict[str, Node] = {}
        for written, value in node.value.items():
            key = keys.meaning(written)
            if key is None:
                self._unknown(written, value, keys)
            elif key != written and squashed(written) in keys.synonyms:
                self._synonym(written, key, value, keys, is_spare=key in node.value)
            else:
                self._take(written, key, value)

    def _take(self, written: str, key: str, value: Node) -> bool:
        if key in self.values:
            message = f"{self.subject}: {quoted(written)} gives `{key}` a second time"
            self.report.error(ReadCode.DUPLICATE_KEY, message, value.key_place, f"keep one `{key}`")
        elif value.value is not None:
            self.values[key] = value
        return self.values.get(key) is value

    def _synonym(self, written: str, key: str, value: Node, keys: Keys, is_spare: bool) -> None:
        # Beside `op`, a `name` is something else; beside `type`, a `dtype` is a rival.
        if is_spare and key in ("op", "doc"):
            self._unknown(written, value, keys)
        elif self._take(written, key, value):
            message = f"{self.subject}: {quoted(written)} is read as `{key}`"
            self.report.warning(ReadCode.REPAIRED, message, value.key_place, f"rename it to `{key}`")

    def _unknown(self, key: str, value: Node, keys: Keys) -> None:
        message = f"{self.subject}: unknown key {quoted(key)}"
        if not keys.strict and (keys.meaning(key) or re.fullmatch(_REMARKS, squashed(key))):
            self.report.warning(ReadCode.UNKNOWN_KEY, f"{message} is not used", value.key_place, "remove it")
            return
        typo = typo_help(key, [*keys.known, *keys.others])
        help = typo or choices_help(keys.shown)
        # A misspelt key, or one with structure under it, probably holds part of the signature.
        if keys.strict or typo or isinstance(value.value, (dict, list)):
            self.report.error(ReadCode.UNKNOWN_KEY, message, value.key_place, help)
        else:
            self.report.warning(ReadCode.UNKNOWN_KEY, f"{message} is not used", value.key_place, help)

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def at(self, key: str) -> Node:
        """The key's value, or else the mapping, to point at."""
        return self.values.get(key, self.node)

    def get(self, key: str, parse: Callable[[Node], T]) -> T | None:
        """None if the key is absent, or after reporting its value."""
        if key not in self.values:
            return None
        try:
            return parse(self.values[key])
        except Invalid as problem:
            problem.add_to(self.report, self.subject)
            return None

    def need(self, key: str, parse: Callable[[Node], T], example: str) -> T | None:
        if key not in self.values:
            self.error(ReadCode.MISSING_KEY, key, f"`{key}` is missing", f"add it, as in `{example}`")
        return self.get(key, parse)

    def each(self, nodes: Iterable[Node], parse: Callable[[Node], T]) -> list[T] | None:
        """Reports every bad item, and then gives None."""
        items, failed = [], False
        for node in nodes:
            try:
                items.append(parse(node))
            except Invalid as problem:
                problem.add_to(self.report, self.subject)
                failed = True
        return None if failed else items

    def error(self, code: ReadCode, key: str, message: str, help: str) -> None:
        self.report.error(code, f"{self.subject}: {message}", self.at(key).place, help)

    def warning(self, code: ReadCode, key: str, message: str, help: str) -> None:
        self.report.warning(code, f"{self.subject}: {message}", self.at(key).place, help)
