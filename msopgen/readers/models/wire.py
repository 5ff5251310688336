"""Parse a model without its weights.

Protobuf alone holds the whole file in memory twice. Here the file is mapped, and large tensors lose their data before
protobuf sees them, so their pages are never read.
"""

from __future__ import annotations

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError

from msopgen.diagnostics import MsopgenError, Place, failure
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.source import refuse_other_kinds, unreadable

_SMALL = 1024  # bytes; inference reads small constants, such as the shape given to Reshape
_VARINT, _LENGTH_DELIMITED = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}


@contextmanager
def mapped(path: Path, kind: str) -> Iterator[mmap.mmap]:
    """`kind` is what the file should be, as in "an ONNX model"."""
    try:
        if (size := path.stat().st_size) > limits.MODEL_BYTES:
            message = f"the model is larger than {limits.MODEL_BYTES // limits.MIB:,} MiB"
            raise limits.exceeded(message, Place(str(path)), "save its weights apart, where msopgen never reads them")
        if not size:
            raise damaged(path, kind)
        with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
            refuse_other_kinds(data[:100], path)
            yield data
    except OSError as error:
        raise unreadable(path, error) from None
    except DecodeError:
        raise damaged(path, kind) from None


def damaged(path: Path, kind: str) -> MsopgenError:
    message = f"this is not {kind}, or it is damaged"
    return failure(ReadCode.WRONG_FILE_KIND, message, Place(str(path)), "export or copy it again")


def parse_into(message: Any, data: mmap.mmap, path: Path) -> None:
    message.ParseFromString(_Filter(data, Place(str(path))).message(0, len(data), message.DESCRIPTOR, 0))


class _Filter:
    def __init__(self, data: mmap.mmap, place: Place) -> None:
        self.data, self.place = data, place
        self.kept = self.fields = 0

    def varint(self, position: int, end: int) -> tuple[int, int]:
        value = 0
        for index, byte in enumerate(self.data[position : min(position + 10, end)]):
            value |= (byte & 0x7F) << (7 * index)
            if byte < 0x80:
                return value, position + index + 1
        raise DecodeError

    def message(self, position: int, end: int, descriptor: Any, depth: int) -> bytes:
        if depth > limits.NESTING:
            raise limits.exceeded(f"the model nests deeper than {limits.NESTING} levels", self.place, "flatten it")
        result = bytearray()
        while position < end:
            start = position
            tag, after_tag = self.varint(position, end)
            if tag & 7 in (_VARINT, _LENGTH_DELIMITED):
                size, body = self.varint(after_tag, end)
                size = size if tag & 7 == _LENGTH_DELIMITED else 0
            else:
                size, body = _FIXED_WIDTHS.get(tag & 7, end), after_tag
            position, self.fields = body + size, self.fields + 1
            if position > end:
                raise DecodeError
            if self.fields > limits.VALUES:
                raise limits.too_many("nodes and fields", self.place)
            field = descriptor.fields_by_number.get(tag >> 3)
            if field and field.message_type and size > _SMALL:
                kind = field.message_type
                inner = self.message(body, position, kind, depth + 1) if kind.fields else b""
                result += self.data[start:after_tag] + _encoded(len(inner)) + inner
            elif field and not (descriptor.name == "TensorProto" and field.name.endswith("_data")):
                self.kept += position - start
                if self.kept > limits.GRAPH_BYTES:
                    message = f"without its weights the model is larger than {limits.GRAPH_BYTES // limits.MIB} MiB"
                    raise limits.exceeded(message, self.place, "export a part of it")
                result += self.data[start:position]
        return bytes(result)


def _encoded(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _encoded(value >> 7)
