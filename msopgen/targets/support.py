"""The support headers that a project has only while something uses them, and how a use is recognised."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from msopgen.model.files import File
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Literal, Node, Sort, Symbol, walk


class Part(NamedTuple):
    folder: str  # of the sources that can use it; the headers are in its `msopgen`
    headers: tuple[str, ...]  # the first includes the others
    names: str = ""  # a pattern for what else shows a use, besides an `#include`
    within: str = ""  # the header that includes it where it exists, so that a source need not

    @property
    def paths(self) -> list[str]:
        return [f"{self.folder}/msopgen/{name}" for name in self.headers]

    @property
    def path(self) -> str:
        return self.paths[0]

    def is_used_in(self, code: str) -> bool:
        included = (f"msopgen/{name}" in code for name in self.headers)
        return any(included) or bool(self.names and re.search(self.names, code))


# What shape_rules.h and checks.h declare by themselves.
_BASIC = (
    "Allowed AtLeast AtMost Broadcast Concat DTypeChoice Dim FloorDiv List Max Min Numel Rank Reduce Shape Slice Text "
    "WithDim kEnd kUnknownDim kUnknownRank"
)
_RULES = ("rule_functions.h", "rule_operators.h", "rule_values.h")
_RULE_NAMES = rf"rules::(?!(?:{_BASIC.replace(' ', '|')})\b)|formula_rules\.h"
_ENGINE_NAMES = r"InputValues\b|GiveRanges\(|Flatten\(op, node|RequireBlocks\("
PARTS = (
    Part("cpukernel/impl", ("any_views.h",)),
    Part("cpukernel/impl", ("string_ports.h",)),
    Part("op_proto", ("engine.h",), _ENGINE_NAMES, "inference.h"),
    Part("op_proto", _RULES, rf"{_RULE_NAMES}|{_ENGINE_NAMES}|msopgen/engine\.h", "shape_rules.h"),
    Part("op_host", _RULES, _RULE_NAMES, "shape_rules.h"),
)


def parts_for(op: Operator, files: Collection[File]) -> Iterator[Part]:
    """Those that an operator's generated files use."""
    overloads = not all(_is_basic(node) for output in op.outputs for node in walk(op.rule_of(output).tree))
    for part in PARTS:
        texts = [file.text for file in files if file.path.startswith(f"{part.folder}/")]
        if texts and ((overloads and part.headers == _RULES) or any(map(part.is_used_in, texts))):
            yield part


def without(files: dict[str, File], unused: Iterable[Part]) -> dict[str, File]:
    """The shared files, less the parts that none of the others includes either."""
    files = dict(files)
    for part in unused:
        outer, line = f"{part.folder}/msopgen/{part.within}", f'#include "{part.headers[0]}"\n'
        beside = (path for path in files if path.startswith(f"{part.folder}/") and path not in (outer, *part.paths))
        if any(line in files[path].text for path in beside):
            continue
        for path in part.paths:
            files.pop(path, None)
        if outer in files:
            hint = f'// For more, include "msopgen/{part.headers[0]}" in your source, and run `msopgen update`.\n'
            files[outer] = files[outer]._replace(text=files[outer].text.replace(line, hint))
    return files


def _is_basic(node: Node) -> bool:
    """False where the C++ is an operator or an overload of the rule headers, which no name would show."""
    if not isinstance(node, Call):
        return True
    match node.function, node.args:
        case "*", _:
            return node.sort is Sort.INT
        case "min" | "max", operands:
            return len(operands) == 2 and node.sort is Sort.INT
        case "slice", [*_, step]:
            return step == Literal(None) and node.sort is Sort.INTS
        case "reduce", [*_, keep]:
            return isinstance(keep, Literal) or (not isinstance(keep, Call) and keep.symbol is Symbol.ATTRIBUTE)
    return node.sort in (Sort.INT, Sort.INTS)
