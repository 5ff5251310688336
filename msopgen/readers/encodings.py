"""The values that a guessed encoding may have garbled. Descriptions only get the file's warning."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msopgen.diagnostics import Diagnostic, Place, Report, Severity
from msopgen.model.operator import Operator
from msopgen.readers.source import read_source
from msopgen.readers.tree import quoted
from msopgen.syntax.codes import SyntaxCode
from msopgen.syntax.text import SAVE_AS_UTF8

_STRING = re.compile(r"""#.*|(["'])(.*?)\1""")  # or a comment, which has no second group


def refuse_guesses(op: Operator, found: Iterable[Diagnostic], report: Report, known: Operator | None = None) -> None:
    """`found` has the warnings about the files that `op` came from. The values of `known` are certain."""
    certain = {text for _, text, _ in _texts(known)} if known else set()
    doubtful = [item for item in _texts(op) if item[1] not in certain]
    for warning in found if doubtful else ():
        if warning.code is SyntaxCode.GUESSED_ENCODING and warning.place and warning.severity is Severity.WARNING:
            # A character that is written as an escape is not among these.
            guessed = {char for char in read_source(Path(warning.place.file), Report()).text if not char.isascii()}
            for what, text, place in (item for item in doubtful if guessed.intersection(item[1])):
                message = f"{what} may have been misread as {quoted(text)}: {warning.message}"
                here = place if place and place.file == warning.place.file else warning.place
                report.error(SyntaxCode.GUESSED_ENCODING, message, here, SAVE_AS_UTF8)


def _texts(op: Operator) -> Iterator[tuple[str, str, Place | None]]:
    """Those that are not ASCII, and decide what the operator does or which one it is."""
    values: list[tuple[str, object, Place | None]] = []
    for attr in op.attrs:
        defaults = attr.default if isinstance(attr.default, tuple) else (attr.default,)
        values += ((f"the default of `{attr.name}`", value, attr.place) for value in defaults)
        values += ((f"an allowed value of `{attr.name}`", value, attr.place) for value in attr.allowed)
    rules = (*op.requires, *(output.rule for output in op.outputs if output.rule))
    strings = _STRING.finditer(
        "\n".join([*(rule.text for rule in rules), *(part.text for part in op.lets), op.compute])
    )
    values += (("a string in an expression", string[2], op.place) for string in strings)
    origin = op.origin
    names = (origin.tf, origin.caffe, origin.torch, origin.onnx.domain, origin.onnx.name)
    values += (("a name in `origin`", name, op.place) for name in names)
    return ((what, text, place) for what, text, place in values if isinstance(text, str) and not text.isascii())
