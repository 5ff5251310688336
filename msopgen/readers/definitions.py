"""The table of input formats, and the reading of files and project folders."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msopgen.diagnostics import Diagnostic, MsopgenError, Place, Report, failure
from msopgen.model.operator import Operator
from msopgen.readers import limits, models
from msopgen.readers.codes import ReadCode
from msopgen.readers.documents import json_drafts, yaml_drafts
from msopgen.readers.encodings import refuse_guesses
from msopgen.readers.links import FUNCTION
from msopgen.readers.operators import PROJECT_KEYS, note_missing_rules, operator_fields, read_operator, with_guesses
from msopgen.readers.source import read_bytes, read_source, refuse_other_kinds
from msopgen.readers.tree import Draft, Invalid, printable, quoted

Location = str | os.PathLike[str]

_SHOWN_BEFORE_GIVING_UP = 100


class Reading(NamedTuple):
    """`names` has every operator of the file, refused ones too. An error that names no operator spoils the file."""

    operators: tuple[Operator, ...] = ()
    names: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    aliases: Mapping[str, str] = {}  # from a framework's name to the OpType that it got
    chips: Mapping[str, tuple[str, ...]] = {}  # the series in each `OpDef`'s `AddConfig`

    def find(self, text: str) -> str | None:
        """The OpType that a user means: by that name, by its framework's, or by either in another case."""
        names = {**self.aliases, **{name: name for name in self.names}}
        similar = {op_type for name, op_type in names.items() if name.lower() == text.strip().lower()}
        return names.get(text) or (similar.pop() if len(similar) == 1 else None)


class _Request(NamedTuple):
    path: Path
    defines: Mapping[str, str]
    wanted: Sequence[str]
    has_company: bool  # other files are read too
    report: limits.BoundedReport


def _json(request: _Request) -> list[Draft]:
    return json_drafts(request.path, request.report, lazily=bool(request.wanted))


def _yaml(request: _Request) -> list[Draft]:
    return yaml_drafts(request.path, request.report)


def _cpp(request: _Request) -> list[Draft]:
    source = read_source(request.path, request.report)
    if not re.search(r"\bREGISTER_(SYSTEM_)?OP\b", source.text):
        from msopgen.readers.cann.drafts import file_drafts

        if drafts := file_drafts(source, request.defines):
            return drafts
    from msopgen.readers.tf.registrations import tf_drafts

    return tf_drafts(source, request.defines, request.report)


def _folder(request: _Request) -> list[Draft]:
    """A project of msopgen's has definitions, which say more than the sources made from them."""
    from msopgen.readers.cann.drafts import folder_drafts
    from msopgen.readers.tf.registrations import registered_in

    paths = sorted(request.path.glob("ops/[!.]*.y*ml")) if (request.path / "msopgen.yaml").exists() else []
    own = [draft for path in paths for draft in yaml_drafts(path, request.report)]
    defined = {draft.name for draft in own}
    found = folder_drafts(request.path, request.defines, Report() if own else request.report)
    names = {draft.name for draft in found}  # CANN's own declaration wins over the framework's
    registered = [] if own else registered_in(request.path, request.defines, request.report)
    if not (own or found or registered or request.report.failed):
        help = "name a project that has `OP_ADD`, `REG_OP` or `REGISTER_OP` in its sources, or one definition file"
        raise failure(
            ReadCode.NO_DEFINITIONS, "no source in this folder declares an operator", Place(str(request.path)), help
        )
    return (
        own + [draft for draft in found if draft.name not in defined] + [d for d in registered if d.name not in names]
    )


def _sheet(request: _Request) -> list[Draft]:
    from msopgen.readers.sheet.table import sheet_drafts

    return sheet_drafts(request.path, request.report)


def _model(request: _Request) -> list[Draft]:
    from msopgen.readers.models.reading import Wanted, reader_of

    framework, wanted = models.framework_of(request.path), Wanted(request.wanted, request.has_company)
    assert framework is not None
    return reader_of(framework, request.path).model_drafts(request.path, wanted, request.report)


def _function(path: Path, name: str) -> list[Draft]:
    read_bytes(path)  # says why a file cannot be read, before the long import
    try:
        from msopgen.readers.pytorch.drafts import function_drafts
    except ImportError as error:
        message = f"reading a function needs the `torch` package: {error}"
        help = "install it with `pip install torch`, or install msopgen with its `torch` extra"
        raise failure(ReadCode.MISSING_READER, message, Place(str(path)), help) from None
    return function_drafts(path, name)


_FORMATS: dict[str, Callable[[_Request], list[Draft]]] = {
    ".json": _json,
    **dict.fromkeys((".yaml", ".yml"), _yaml),
    **dict.fromkeys((".txt", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".cu", ".cuh"), _cpp),
    **dict.fromkeys((".xlsx", ".xlsm"), _sheet),
    **dict.fromkeys(models.EXTENSIONS, _model),
}
EXTENSIONS = tuple(_FORMATS)


def read_definitions(
    path: Location | Sequence[Location],
    defines: Mapping[str, str] | None = None,
    wanted: str | Sequence[str] | None = None,
    runs_python: bool = False,
) -> Reading:
    """A file, a project's folder, or several. Every problem becomes a diagnostic. `defines` are macros for C++ sources.

    If `wanted` names only operators that are there, just those are checked and returned.
    Only with `runs_python` may a path be `FILE.py:NAME`.
    """
    report, drafts = limits.BoundedReport(), []
    words = [wanted] if isinstance(wanted, str) else list(wanted or ())
    paths = dict.fromkeys(map(Path, [path] if isinstance(path, (str, os.PathLike)) else path))
    for each in paths:
        try:
            if runs_python and (function := FUNCTION.fullmatch(str(each))):
                drafts += _function(Path(function[1]), function[2])
            else:
                drafts += _drafts(_Request(each, defines or {}, words, len(paths) > 1, report))
        except MsopgenError as error:
            report.diagnostics[_SHOWN_BEFORE_GIVING_UP:] = error.diagnostics
    try:
        return _read(_latest(drafts, report), words, report)
    except MsopgenError as error:
        return Reading(diagnostics=(*report.diagnostics[:_SHOWN_BEFORE_GIVING_UP], *error.diagnostics))


def _read(drafts: dict[str, Draft], wanted: Sequence[str], report: limits.BoundedReport) -> Reading:
    aliases = {alias: name for name, draft in drafts.items() for alias in (draft.alias, draft.node) if alias}
    found = set(map(Reading(names=tuple(drafts), aliases=aliases).find, wanted))
    chosen = set() if None in found else found
    operators, combinations = [], 0
    for name, draft in drafts.items():
        if (not chosen or name in chosen) and (op := _build(draft, report)):
            operators.append(op)
            combinations += sum(len(tensor.dtypes) for tensor in op.ports)
            if combinations > limits.ALL_COMBINATIONS:
                raise limits.exceeded(f"the file lists more than {limits.ALL_COMBINATIONS:,} dtypes", draft.place)
    diagnostics = (item for item in report.diagnostics if not chosen or item.operator in (None, *chosen))
    chips = {name: draft.chips for name, draft in drafts.items() if draft.chips}
    return Reading(tuple(operators), tuple(drafts), tuple(dict.fromkeys(diagnostics)), aliases, chips)


def parse_defines(options: Iterable[str]) -> dict[str, str]:
    """The macros of `-D NAME[=VALUE]` options. Raises MsopgenError."""
    defines = {}
    for option in options:
        if not (match := re.fullmatch(r"([A-Za-z_]\w*(?:\([\w\s,.]*\))?)(?:=(.*))?", option.strip(), re.ASCII)):
            raise failure(ReadCode.BAD_NAME, f"{quoted(option)} is not a macro", help="write `-D NAME` or `-D NAME=1`")
        defines[match[1]] = "1" if match[2] is None else match[2]
    return defines


def _drafts(request: _Request) -> list[Draft]:
    path, place = request.path, Place(str(request.path))
    reader = _folder if os.path.lexists(f"{path}/.") else _FORMATS.get(path.suffix.lower())
    if reader is _folder and models.framework_of(path):
        reader = _model
    if reader is None and re.search(r"\.py(:.*)?$", path.name, re.IGNORECASE):
        message = "a Python file is read only by `gen` and `convert`, which run it, and need the function's name"
        raise failure(ReadCode.UNKNOWN_EXTENSION, message, place, "give them `-i FILE.py:NAME`")
    if reader is None:
        refuse_other_kinds(read_bytes(path), path)
        message = f"msopgen reads no {quoted(path.suffix)} files" if path.suffix else "the file has no extension"
        raise failure(ReadCode.UNKNOWN_EXTENSION, message, place, f"use one of {', '.join(EXTENSIONS)}")
    drafts = reader(request)
    if len(drafts) > limits.OPERATORS:
        raise limits.too_many_operators(place)
    if not drafts and not request.report.failed and reader is not _model:
        help = f"`msopgen new op{path.suffix.lower().replace('xlsm', 'xlsx')}` writes an example to start from"
        raise failure(ReadCode.NO_DEFINITIONS, "the file defines no operator", place, help)
    return [draft._replace(name=printable(draft.name, limits.NAME_LENGTH)) for draft in drafts]


def _latest(drafts: list[Draft], report: Report) -> dict[str, Draft]:
    latest: dict[str, Draft] = {}
    for draft in drafts:
        if earlier := latest.get(draft.name):
            own = Report(report.diagnostics, draft.name)
            if earlier.alias == draft.alias:
                message = f"operator {quoted(draft.name)} is also defined at {earlier.place}; the later one wins"
                own.warning(ReadCode.DUPLICATE_NAME, message, draft.place, "rename or remove one of the two")
            else:
                both = " and ".join(quoted(item.alias or item.name) for item in (earlier, draft))
                message = f"{both} would both get the OpType `{draft.name}`"
                own.error(ReadCode.DUPLICATE_NAME, message, draft.place, "put them in separate files")
                draft = draft._replace(build=lambda _: None)
        latest[draft.name] = draft
    return latest


def _build(draft: Draft, report: limits.BoundedReport) -> Operator | None:
    own, op = report.about(draft.name), None
    try:
        if node := draft.build(own):
            fields = operator_fields(node, own)
            op = read_operator(fields)
            for key in (key for key in PROJECT_KEYS if key in fields):
                message = f"`{key}` counts only in a project's `ops` folder"
                own.note(ReadCode.UNUSED_KEY, message, fields.at(key).key_place, "`-f` and `-c` choose them here")
    except Invalid as problem:
        problem.add_to(own)
    if op and report.diagnostics:
        refuse_guesses(op, report.diagnostics, own)
        op = None if own.failed else op
    if op:
        if draft.alias:
            message = f"{quoted(draft.alias)} gets the OpType `{op.name}`, and keeps its own name in the plugin"
            own.note(ReadCode.RENAMED_OPERATOR, message, draft.place)
        op = with_guesses(op) if draft.has_shape_function else op
        if draft.node:
            from msopgen.readers.models import gaps

            gaps.note_missing_rules(op, own)
        else:
            note_missing_rules(op, own)
    report.extend(own.diagnostics)
    return op
