"""From a path to text, however the file was saved."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_right
from functools import cached_property
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Place, Report, failure
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.typos import typo_help

_SAVE_AS_TEXT = "save it as plain text in UTF-8"
_UNPACK = "unpack it and name the definition inside"
_SIGNATURES = (
    (b"PK\x03\x04", "a zip archive or an Office document", "save a workbook as `.xlsx`, or unpack an archive"),
    (
        b"\xd0\xcf\x11\xe0",
        "an Excel 97-2003 workbook (.xls), or an Office file with a password",
        "open it and save it as an Excel Workbook (.xlsx) with no password",
    ),
    (b"\x1f\x8b", "a gzip archive", _UNPACK),
    (b"%PDF-", "a PDF document", "copy the definition into a text file"),
    (b"{\\rtf", "a rich text document", _SAVE_AS_TEXT),
    (b"version https://git-lfs", "a Git LFS pointer", "run `git lfs pull` to fetch the real file"),
)
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", re.IGNORECASE)
_FENCED = re.compile(r"(\s*```[\w+]* *\n)(.*\n)```", re.DOTALL)
# UTF-32's marks come first, since one of them starts like UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


class Source:
    """A file's text, with every line end made `\\n`."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text.lstrip("\ufeff").rstrip("\x1a\0").replace("\r\n", "\n").replace("\r", "\n")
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
        return failure(ReadCode.BAD_SYNTAX, message, self.place(offset), help)


def unreadable(path: Path, error: OSError) -> MsopgenError:
    help = "check the path and its permissions"
    if isinstance(error, IsADirectoryError):
        help = "name the definition file inside it"
    elif isinstance(error, FileNotFoundError):
        try:
            neighbours = sorted(item.name for item in path.parent.iterdir())
        except OSError:
            neighbours = []
        help = typo_help(path.name, neighbours) or "check the path"
    reason = (error.strerror or str(error)).lower()
    return failure(ReadCode.UNREADABLE_INPUT, f"cannot read the file: {reason}", Place(str(path)), help)


def read_bytes(path: Path) -> bytes:
    data = bytearray()
    try:
        with path.open("rb") as stream:
            # In pieces: a size from `stat` would miss pipes, and one large read allocates the whole limit.
            while len(data) <= limits.FILE_BYTES and (piece := stream.read(1 << 16)):
                data += piece
    except OSError as error:
        raise unreadable(path, error) from None
    if len(data) > limits.FILE_BYTES:
        raise limits.exceeded(f"the file is larger than {limits.FILE_BYTES // limits.MIB} MiB", Place(str(path)))
    return bytes(data)


def refuse_other_kinds(data: bytes, path: Path) -> None:
    """Raises if the first bytes show what else the file is."""
    for signature, kind, help in _SIGNATURES:
        if data.startswith(signature):
            raise failure(ReadCode.WRONG_FILE_KIND, f"this is {kind}", Place(str(path)), help)
    if _WEB_PAGE.match(data):
        raise failure(ReadCode.WRONG_FILE_KIND, "this is a web page", Place(str(path)), "download the raw file")


def read_source(path: Path, report: Report) -> Source:
    data = read_bytes(path)
    refuse_other_kinds(data, path)
    source = Source(str(path), _decode(data, Place(str(path)), report))
    if "\0" in source.text:
        raise failure(ReadCode.WRONG_FILE_KIND, "this is binary data, not text", Place(str(path)), _SAVE_AS_TEXT)
    return source


def _decode(data: bytes, place: Place, report: Report) -> str:
    if stated := _stated_encoding(data):
        try:
            return data.decode(stated)
        except UnicodeDecodeError as error:
            message = f"the file starts as {stated.upper()} but is damaged at byte {error.start}"
            raise failure(ReadCode.WRONG_FILE_KIND, message, place, _SAVE_AS_TEXT) from None
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        pass
    if (text := _as_chinese(data)) is not None:
        return text
    if b"\0" not in data:
        message = "the file is not UTF-8, UTF-16 or GBK; it is read as Windows-1252"
        report.warning(ReadCode.GUESSED_ENCODING, message, place, _SAVE_AS_TEXT)
    return data.decode("cp1252", "replace")


def _stated_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero beside each ASCII character.
    head = data[:400]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) // 4, 8 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _as_chinese(data: bytes) -> str | None:
    """Western accents also decode as GBK, but to rare characters outside its GB2312 core."""
    try:
        text = data.decode("gb18030")
    except UnicodeDecodeError:
        return None
    plain = len(text.encode("ascii", "ignore"))
    common = (len(text.encode("gb2312", "ignore")) - plain) // 2
    return text if 2 * common >= len(text) - plain else None
