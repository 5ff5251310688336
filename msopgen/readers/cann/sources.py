"""The `OpDef` classes and `REG_OP` prototypes of a file, and the files of a project that may have some."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msopgen.diagnostics import Report
from msopgen.readers.cann.declared import Declared, Function
from msopgen.readers.cann.op_def import read_op_def
from msopgen.readers.cann.reg_op import read_reg_op
from msopgen.readers.cpp.grammar import Tree
from msopgen.readers.cpp.includes import Unit
from msopgen.readers.cpp.index import Index
from msopgen.readers.cpp.preprocessor import preprocess
from msopgen.readers.source import read_source
from msopgen.syntax.cpp import closing
from msopgen.syntax.text import Source

# A macro that makes an `OpDef` has it in its name, or stands in the namespace that `OP_ADD` needs.
_SIGNS = re.compile(r"\bREG_OP\b|\bOP_ADD\b|OP_?DEF\w*\s*\(|\bnamespace\s+ops\b")
SUFFIXES = (".cc", ".cpp", ".cxx", ".h", ".hpp")
# What builds write, and what only calls or tests the operators.
_OTHER_FOLDERS = re.compile(r"\..*|build(_.*)?|autogen|third_?party|tests?|testcases|op_kernel|msopgen")
_REGISTERS_INFERENCE = re.compile(r"INFER_FUNC_REG|IMPL_OP_INFERSHAPE|\.InferShape\(")


def may_declare(source: Source) -> bool:
    return bool(_SIGNS.search(source.text))


def declarations(
    path: Path, report: Report, defines: Mapping[str, str] | None = None, text: str | None = None
) -> list[Declared]:
    """`text` stands in for the file's own. Raises MsopgenError for a file that cannot be read or preprocessed."""
    return declared_in(read_source(path, report) if text is None else Source(str(path), text), defines)


def declared_in(source: Source, defines: Mapping[str, str] | None = None) -> list[Declared]:
    """Its headers are looked for from the source's name. What they declare themselves is left out."""
    if not may_declare(source):
        return []
    unit = Unit(source)
    tokens, _ = preprocess(unit, defines or {})
    starts = [
        position
        for position, token in enumerate(tokens[:-3])
        if token.text in ("OP_ADD", "REG_OP") and tokens[position + 1].text == "(" and token.offset < len(unit.text)
    ]
    index, found = Index(tokens), []
    for start in starts:
        if tokens[start].text == "REG_OP":
            found.append(read_reg_op(start, unit, index))
            continue
        arguments = [token.text for token in tokens[start + 2 : closing(tokens, start + 1, len(tokens)) or start + 3]]
        found.append(read_op_def([*arguments, ""][0], unit.place(tokens[start].offset), unit, index))
    return found


def has_inference(source: Source) -> bool:
    return bool(_REGISTERS_INFERENCE.search(source.text))


def shape_functions(source: Source, defines: Mapping[str, str]) -> dict[str, Function]:
    """Those that the file registers apart from an `OpDef`, as in `IMPL_OP_INFERSHAPE(Add).InferShape(f)`."""
    if "IMPL_OP" not in source.text or "InferShape" not in source.text:
        return {}
    tokens, _ = preprocess(Unit(source), defines)
    index, found, op_type = Index(tokens), {}, ""
    for position, token in enumerate(tokens[:-3]):
        if token.text in ("IMPL_OP", "IMPL_OP_INFERSHAPE", ";"):
            op_type = "" if token.text == ";" else tokens[position + 2].text
        elif op_type and token.text == "InferShape" and (end := closing(tokens, position + 1, len(tokens))):
            found[op_type] = Function(Tree("name", "".join(item.text for item in tokens[position + 2 : end])), index)
    return found


def project_sources(folder: Path, suffixes: tuple[str, ...] = SUFFIXES) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _OTHER_FOLDERS.fullmatch(name))
        paths = (Path(parent, name) for name in sorted(names) if name.endswith(suffixes) and name[0] != ".")
        yield from (path for path in paths if path.is_file())
