"""A file's text apart from the way an editor or a checkout saved it."""

from __future__ import annotations

import codecs
from typing import NamedTuple

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Style(NamedTuple):
    mark: bytes = b""
    newline: str = "\n"

    def encode(self, text: str) -> bytes:
        return self.mark + text.replace("\n", self.newline).encode(_MARKS.get(self.mark, "utf-8"), "surrogateescape")


def normalise(text: str) -> str:
    """With `\\n` after every line, the last one too."""
    text = text.replace("\r\n", "\n")
    return text + "\n" if text and not text.endswith("\n") else text


def decode(data: bytes) -> tuple[str, Style]:
    """Bytes that are not UTF-8, such as comments in GBK, come back unchanged from `Style.encode`."""
    mark = next(filter(data.startswith, _MARKS), b"")
    try:
        text = data[len(mark) :].decode(_MARKS.get(mark, "utf-8"), "strict" if len(mark) == 2 else "surrogateescape")
    except UnicodeDecodeError:
        mark, text = b"", data.decode("utf-8", "surrogateescape")
    mostly_crlf = 2 * text.count("\r\n") > text.count("\n")
    return normalise(text), Style(mark, "\r\n" if mostly_crlf else "\n")


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this does not break at form feeds and Unicode separators."""
    return [line + "\n" for line in text.split("\n")[:-1]]
