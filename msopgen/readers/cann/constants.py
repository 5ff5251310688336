"""C++ in which CANN's constants are known by their names."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msopgen.diagnostics import Place
from msopgen.readers.cann.declared import Attr, Gap
from msopgen.readers.cann.dtypes import DTYPES
from msopgen.readers.cpp.grammar import Tree
from msopgen.readers.cpp.index import Index
from msopgen.readers.cpp.interpreter import Interpreter
from msopgen.readers.cpp.memory import OPAQUE, Scope, Unsure
from msopgen.readers.cpp.standard import is_vector
from msopgen.syntax.text import Source

_STEPS = 200_000
_NUMBERS = {
    **{f"{name}_MAX": 2 ** (bits - 1) - 1 for name, bits in (("INT", 32), ("INT32", 32), ("INT64", 64))},
    **{f"{name}_MIN": -(2 ** (bits - 1)) for name, bits in (("INT", 32), ("INT32", 32), ("INT64", 64))},
    **{"FLT_MAX": (2 - 2**-23) * 2**127, "FLT_MIN": 2**-126, "FLT_EPSILON": 2**-23, "INFINITY": math.inf},
    **{"UNKNOWN_SHAPE": (-1,), "UNKNOWN_RANK": (-2,), "UNKNOWN_DIM": -1},
}
_LOGGING = ("printf", "OP_LOG", "OPS_LOG", "GELOG", "assert", "static_assert")


@dataclass(frozen=True)
class Symbol:
    """A name that the sources do not define, without its namespace."""

    name: str


class Constants(Interpreter):
    def __init__(self, source: Source, index: Index) -> None:
        super().__init__(index, _STEPS)
        self.source = source

    @property
    def place(self) -> Place:
        return self.source.place(self.offset)

    def trusts(self, is_constant: bool) -> bool:
        return True

    def outer_name(self, name: Tree) -> Any:
        word = name.text.rpartition("::")[2]
        return _NUMBERS.get(word, Symbol(word))

    def outer_call(self, name: Tree, arguments: Sequence[Tree], scope: Scope) -> Any:
        return OPAQUE if name.text.removeprefix("std::").startswith(_LOGGING) else self.unknown_call(arguments, scope)

    def unknown_call(self, arguments: Sequence[Tree], scope: Scope) -> Any:
        """It may be a macro from a missing header, which can add any port."""
        raise Unsure

    def truth(self, value: Any) -> Any:
        return OPAQUE if isinstance(value, Symbol) else super().truth(value)

    def binary(self, sign: str, left: Any, right: Any) -> Any:
        if all(isinstance(side, Symbol) and side.name.startswith(("DT_", "FORMAT_")) for side in (left, right)):
            return super().binary(sign, left.name, right.name) if sign in ("==", "!=") else OPAQUE
        return super().binary(sign, left, right)

    def set_default(self, attr: Attr, tree: Tree, scope: Scope) -> None:
        try:
            attr.default, attr.gap = _plain(self.value(tree, scope), attr.kind), None
        except Unsure:
            attr.gap = Gap(f"the default of `{attr.name}` cannot be worked out", self.source.place(tree.offset))


def _plain(value: Any, kind: str) -> object:
    """As a definition states a value of that kind."""
    if kind.startswith("List"):
        if not is_vector(value):
            raise Unsure
        return [_plain(item, kind.removeprefix("List")) for item in value]
    if is_vector(value) and len(value) <= 1:
        value = value[0] if value else {"String": ""}.get(kind, 0)
    if isinstance(value, Symbol) and value.name in DTYPES and kind in ("Type", "Int"):
        return DTYPES[value.name].value if kind == "Type" else DTYPES[value.name].code
    if isinstance(value, str) and kind == "String":
        return value
    if isinstance(value, (int, float)) and kind in ("Int", "Float", "Bool") and (kind != "Int" or math.isfinite(value)):
        return {"Int": int, "Float": float, "Bool": bool}[kind](value)
    raise Unsure
