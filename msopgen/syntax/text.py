"""A file's text apart from the way an editor or a checkout saved it."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from msopgen.diagnostics import MsopgenError, Place, Report, failure
from msopgen.syntax.codes import SyntaxCode

SAVE_AS_UTF8 = "save it as plain text in UTF-8"
_UNICODE = ("utf_8", "utf_16", "utf_32")
_LEGACY = {"gb18030": "GB18030 (GBK)", "cp1252": "Windows-1252", "latin_1": "Latin-1"}
_FENCED = re.compile(r"(\s*```[\w+]* *\n)(.*\n)```", re.DOTALL)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\xad"))
_LOOK_ALIKES = _INVISIBLE | str.maketrans("“”‘’、−–【】", "\"\"'',--[]")


class Style(NamedTuple):
    encoding: str = "utf_8"
    mark: str = ""
    newline: str = "\n"

    def encode(self, text: str, place: Place | None = None) -> bytes:
        try:
            return (self.mark + text.replace("\n", self.newline)).encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            name = _LEGACY.get(self.encoding, self.encoding)
            message = f"the file is read as {name}, which cannot hold the new {error.object[error.start]!r}"
            raise failure(SyntaxCode.NARROW_ENCODING, message, place, SAVE_AS_UTF8) from None

    def warn_if_guessed(self, place: Place, report: Report) -> None:
        if name := _LEGACY.get(self.encoding):
            message = f"the file is not Unicode, and is read as {name}"
            report.warning(SyntaxCode.GUESSED_ENCODING, message, place, SAVE_AS_UTF8)


def decode(data: bytes) -> tuple[str, Style]:
    """The normalised text, and how to write it back. Latin-1 takes any bytes, so there is always an answer."""
    from charset_normalizer import from_bytes

    # With nothing to sample, a mark decides, then valid UTF-8, then valid GBK. The library's scores are for prose, and
    # take a short file with `3×3` for GBK. Without them, UTF-16 cannot be told without its mark.
    match = from_bytes(data, cp_isolation=[*_UNICODE, *_LEGACY], preemptive_behaviour=False, steps=1, chunk_size=0)[0]
    text, encoding = str(match), match.encoding
    if encoding in ("utf_16", "utf_32"):  # these two would write in this machine's byte order
        encoding += "_le" if data[0] == 0xFF else "_be"
    mostly_crlf = 2 * text.count("\r\n") > text.count("\n")
    return normalise(text), Style(encoding, "\ufeff" if match.bom else "", "\r\n" if mostly_crlf else "\n")


def normalise(text: str) -> str:
    """With `\\n` after every line, the last one too."""
    text = text.replace("\r\n", "\n")
    return text + "\n" if text and not text.endswith("\n") else text


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this does not break at form feeds and Unicode separators."""
    return [line + "\n" for line in text.split("\n")[:-1]]


def tidy(text: str) -> str:
    """Without outer spaces and invisible characters, and with full-width forms made ASCII."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_LOOK_ALIKES)
    return text.strip()


class Source:
    """Text to be parsed, with every line end made `\\n`."""

    def __init__(self, name: str, text: str, report: Report | None = None) -> None:
        self.name = name
        self.report = report or Report()  # for the files that it includes
        self.text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if (body := self.text.removesuffix("\n")).endswith(("\x1a", "\0")):  # the padding of old editors
            self.text = body.rstrip("\x1a\0")
        # Text copied from a chat or a web page may still be in its Markdown fence.
        if fenced := _FENCED.fullmatch(self.text.rstrip()):
            self.text = "\n" * fenced[1].count("\n") + fenced[2]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def place(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        return Place(self.name, line, offset - self._line_starts[line - 1] + 1)

    def syntax_error(self, message: str, offset: int, help: str) -> MsopgenError:
        return failure(SyntaxCode.BAD_SYNTAX, message, self.place(offset), help)
