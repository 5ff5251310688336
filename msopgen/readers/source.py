"""From a path to text, however the file was saved."""

from __future__ import annotations

import re
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Place, Report, failure
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.typos import typo_help
from msopgen.syntax.text import SAVE_AS_UTF8, decode
from msopgen.syntax.text import Source as Source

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
    (b"{\\rtf", "a rich text document", SAVE_AS_UTF8),
    (b"version https://git-lfs", "a Git LFS pointer", "run `git lfs pull` to fetch the real file"),
)
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", re.IGNORECASE)


def unreadable(path: Path, error: OSError) -> MsopgenError:
    help = "check the path and its permissions"
    if isinstance(error, FileNotFoundError):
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
    text, style = decode(data)
    source, place = Source(str(path), text, report), Place(str(path))
    if "\0" in source.text:
        message = "the file has NUL bytes: it is binary data, or UTF-16 that is damaged or has no byte-order mark"
        raise failure(ReadCode.WRONG_FILE_KIND, message, place, SAVE_AS_UTF8)
    style.warn_if_guessed(place, report)
    return source
