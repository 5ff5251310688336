"""What a kernel's preamble needs of an operator, from the text of its host code. Running that takes seconds."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from msopgen.host.ascendc.opdef import Column, Json, Slot
from msopgen.model.operator import Operator

_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
_STRUCT = re.compile(r"\bBEGIN_TILING_DATA_DEF\s*\(\s*(\w+)\s*\)([\s\S]*?)\bEND_TILING_DATA_DEF\b")
_FIELD = re.compile(r"\bTILING_DATA_FIELD_DEF(_ARR|_STRUCT)?\s*\(\s*(\w+)\s*,(?:\s*(\d+)\s*,)?\s*(\w+)\s*\)")
_REGISTRATION = re.compile(r"\bREGISTER_TILING_DATA_CLASS\s*\(\s*(\w+)\s*,\s*(?:\w*::)*(\w+)\s*\)")


class Sketch(NamedTuple):
    """The same members as an `OpDef`."""

    operator: Operator
    tiling_classes: dict[str, Json]

    @property
    def first_column(self) -> Column:
        return tuple(Slot(port.dtypes[0], port.formats[0], None) for port in self.operator.ports)


def tiling_classes(texts: Iterable[str]) -> dict[str, Json] | None:
    """By what each is registered for. None if one has more in it than plain fields, such as a macro or a constant."""
    text = _COMMENT.sub("", "\n".join(texts))
    structs: dict[str, Json] = {}
    for name, body in _STRUCT.findall(text):
        if name in structs or _FIELD.sub("", body).strip("; \t\n"):
            return None
        fields = [
            {"type": kind, "name": field, "count": int(count or 0), "struct": structs.get(kind)}
            for _, kind, count, field in _FIELD.findall(body)
        ]
        structs[name] = {"name": name, "fields": fields}
    registered = _REGISTRATION.findall(text)
    return {owner: structs[name] for owner, name in registered if name in structs}
