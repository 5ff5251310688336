"""Hand the emulator each local variable that may be used before it is set, so that a trial can give it other values.

g++ folds a branch on its own fill pattern, and fills a `bool` with false, so no hook of a launch sees those. A kernel
whose listing shows such a variable is compiled once more, with a call after the declaration.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from msopgen.diagnostics import MsopgenError
from msopgen.host.ascendc.unset import Variable, maybe_unset
from msopgen.host.build.builder import Builder
from msopgen.host.build.compiler import COVERAGE

_MARKER = re.compile(r'^(# (\d+) "(.*)".*\n)', re.MULTILINE)
_NO_TYPE = "return|else|do|goto|throw|case|delete|new|using|typedef|static|extern"
# Only a declaration begins with two words. One in the parentheses of `for` or `if` does not match.
_DECLARATION = re.compile(
    rf"(?:\A|(?<=[;{{}}:])|^(?=[ \t]*\w))\s*(?!(?:{_NO_TYPE})\b)"
    r"(?:(?:::)?\w+(?:<[^;{}()=]*>)?(?:\s+|(?=::)|(?<=>)))+(?=[a-zA-Z_])([^;{}]*);",
    re.MULTILINE,
)
_ALONE = re.compile(r"(?:^|,)\s*(\w+)\s*(?=,|$)")


def varied(
    builder: Builder, built: Path, text: Callable[[], str], flags: Sequence[str], owns: Callable[[str], bool]
) -> Path:
    """The object to link in place of `built`, which is listed. `text` gives its source, preprocessed."""
    variables = {each for each in maybe_unset(builder.listing(built)) if owns(each.file)}
    if not variables or COVERAGE in flags:  # gcov's notes are those of the first object
        return built
    plain = text()
    if (changed := with_calls(plain, variables)) != plain:
        # The declaration may stand where no statement can follow it.
        with suppress(MsopgenError):
            source = builder.text("varied.ii", changed)
            return builder.make("object.o", [*flags, "-fpch-preprocess", "-c", str(source)], "it does not compile")
    return built


def with_calls(text: str, variables: Collection[Variable]) -> str:
    """Every line keeps its number."""
    files = {each.file for each in variables}
    parts = _MARKER.split(text)
    pieces = parts[:1]
    for marker, line, quoted, part in zip(*(parts[at::4] for at in range(1, 5)), strict=True):
        file = os.path.normpath(re.sub(r"\\(.)", r"\1", quoted))
        pieces += marker, _in_part(part, file, int(line), variables) if file in files else part
    return "".join(pieces)


def _in_part(text: str, file: str, first_line: int, variables: Collection[Variable]) -> str:
    def followed(declaration: re.Match[str]) -> str:
        calls, listed = "", declaration[1]
        for found in _ALONE.finditer(listed):
            name, line = found[1], first_line + text.count("\n", 0, declaration.start(1) + found.start(1))
            # In `int a, b = Fill(a);` the call would come too late.
            if Variable(file, line, name) in variables and len(re.findall(rf"\b{name}\b", listed)) == 1:
                calls += f' ::AscendC::emu::Vary({name}, "{name}");'
        return declaration[0] + calls

    return _DECLARATION.sub(followed, text)
