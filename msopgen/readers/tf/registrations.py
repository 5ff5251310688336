"""Find each `REGISTER_OP(…)` chain among other code, and read its calls."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

from msopgen.diagnostics import MsopgenError, Report, Severity, failure
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.cpp.includes import neighbours
from msopgen.readers.cpp.index import Definition, Index
from msopgen.readers.cpp.macros import REGISTRATIONS
from msopgen.readers.cpp.preprocessor import LeftOut, preprocess
from msopgen.readers.names import op_type_for
from msopgen.readers.source import read_source
from msopgen.readers.tf.kernels import KernelTypes
from msopgen.readers.tf.signature import Registration, definition
from msopgen.readers.tf.specs import parse_arg, parse_attr
from msopgen.readers.tf.strings import DEFINE_IT, Strings
from msopgen.readers.tree import Draft, Invalid, Node, quoted
from msopgen.readers.typos import typo_help
from msopgen.spelling import tensorflow
from msopgen.syntax.codes import SyntaxCode
from msopgen.syntax.cpp import Token, closing
from msopgen.syntax.text import Source

_REGISTERS = re.compile(r"\bREGISTER_(SYSTEM_)?OP\s*\(")
_READ_CALLS = ("Input", "Output", "Attr", "Doc", "SetShapeFn")
# These say nothing about the signature.
_SKIPPED_CALLS = (
    "SetIsStateful", "SetIsCommutative", "SetIsAggregate", "SetAllowsUninitializedInput", "SetDoNotOptimize",
    "SetIsDistributedCommunication", "SetTypeConstructor", "SetForwardTypeFn", "SetReverseTypeFn", "Deprecated",
    "AllowAttrTypeAny",
)  # fmt: skip
# Those of TensorFlow's macros that a shape function cannot be parsed without.
_MACROS = {
    "TF_ASSIGN_OR_RETURN(target, call)": "auto result_ = call; TF_RETURN_IF_ERROR(StatusOf(result_)); target = result_",
    **dict.fromkeys(("TF_ATTRIBUTE_UNUSED", "TF_FALLTHROUGH_INTENDED", "TF_MUST_USE_RESULT"), ""),
}
_LOOK_ALIKES = (
    (r'\s*[\[{][\s\[{]*"', "this is JSON", "rename it to `.json`"),
    (r"(?s).*\b__aicore__\b", "this is an Ascend C kernel", "name the project's folder, or the file with its `OpDef`"),
    (r"(?s).*\bpublic\s+(ops::)?OpDef\b", "this `OpDef` is not registered", "add `OP_ADD(Name);` after the class"),
    (
        r"(?s).*\bREGISTER_KERNEL_BUILDER\b",
        "this file has only TensorFlow kernels",
        "name the file with their REGISTER_OP",
    ),
)


def tf_drafts(source: Source, defines: Mapping[str, str], report: Report) -> list[Draft]:
    if not any(name in source.text for name in REGISTRATIONS):
        _refuse_look_alike(source)
    tokens, left_out = preprocess(source, {**_MACROS, **defines})
    starts = [i for i, token in enumerate(tokens[:-1]) if token.text in REGISTRATIONS and tokens[i + 1].text == "("]
    if len(starts) > limits.OPERATORS:
        raise limits.too_many_operators(source.place(0))
    registrations = [item for item in left_out if item.word in REGISTRATIONS]
    if registrations:
        count = len(registrations)
        what = f"{count} registrations, starting here" if count > 1 else "this registration"
        add = report.note if starts else report.error
        add(
            ReadCode.COMPILED_OUT,
            f"`#if` leaves out {what}",
            source.place(registrations[0].offset),
            registrations[0].help,
        )
    elif not starts:
        help = 'write one as in `REGISTER_OP("Name").Input("x: float").Output("y: float");`'
        raise failure(ReadCode.NO_DEFINITIONS, "the file has no REGISTER_OP, REG_OP or OP_ADD", source.place(0), help)
    code = _Code(source, tokens, [item for item in left_out if item.word not in REGISTRATIONS], defines)
    return [code.draft(start, end) for start, end in pairwise([*starts, len(tokens)])]


def registered_in(folder: Path, defines: Mapping[str, str], report: Report) -> list[Draft]:
    """Those of all its sources. A file that only speaks of the macro, or cannot be read, does not spoil the others."""
    from msopgen.readers.cann.sources import SUFFIXES, project_sources

    drafts = []
    for path in project_sources(folder, (*SUFFIXES, ".cu", ".cuh")):
        own, registers = Report(), False
        try:
            source = read_source(path, own)
            if registers := bool(_REGISTERS.search(source.text)):
                drafts += tf_drafts(source, defines, own)
        except MsopgenError as error:
            own.extend(item for item in error.diagnostics if item.code is not ReadCode.NO_DEFINITIONS)
        for item in own.diagnostics if registers else ():
            if item.severity is Severity.ERROR:
                report.warning(item.code, f"{item.message}, so the file is passed over", item.place, item.help)
            else:
                report.extend([item])
    return drafts


def _defined_beside(source: Source, name: str) -> list[Definition]:
    """A function that the file only declares is often in another of its folder."""
    found: list[Definition] = []
    for neighbour in neighbours(source, name):
        with suppress(MsopgenError):
            index = Index(preprocess(neighbour, _MACROS)[0])
            found += (item for item in index.find(name) if item.is_function and item.code and not item.is_private)
    return found


def _refuse_look_alike(source: Source) -> None:
    for pattern, kind, help in _LOOK_ALIKES:
        if re.match(pattern, source.text):
            raise failure(ReadCode.WRONG_FILE_KIND, kind, source.place(0), help)


class _Code:
    """Ranges are indices into the preprocessed tokens, with `end` excluded."""

    def __init__(
        self, source: Source, tokens: list[Token], left_out: list[LeftOut], defines: Mapping[str, str]
    ) -> None:
        self.kernels = KernelTypes(source, defines)
        self.source, self.tokens, self.left_out = source, tokens, left_out
        strings = Strings(source, tokens)
        self.text, self.invalid = strings.text, strings.invalid
        self.index = Index(tokens, partial(_defined_beside, source))

    def draft(self, start: int, end: int) -> Draft:
        try:
            close = self.close(start + 1, end)
            name = self.text(start + 2, close)
        except Invalid as problem:
            last = closing(self.tokens, start + 1, min(end, start + 20)) or min(end, start + 3)
            label = "".join(token.text for token in self.tokens[start + 2 : last]) or "REGISTER_OP"
            return Draft(label, problem.place, problem.add_to)
        written = str(name.value).strip()
        op_type = op_type_for(written) if written and written.isascii() else written
        alias = written if written != op_type else None
        build = partial(self.build, name.holding(op_type), alias, close + 1, end)
        shaped = any(token.text == "SetShapeFn" for token in self.tokens[close:end])
        return Draft(op_type, name.place, build, alias, has_shape_function=shaped)

    def close(self, opening: int, end: int) -> int:
        found = closing(self.tokens, opening, end)
        for index in range(opening, found or end):
            if self.tokens[index].kind == "unclosed":
                raise self.invalid(SyntaxCode.BAD_SYNTAX, "this line ends inside a string", index, "add the quote")
        if found is None:
            raise self.invalid(SyntaxCode.BAD_SYNTAX, "this parenthesis is never closed", opening, "add `)`")
        return found

    def build(self, name: Node, alias: str | None, index: int, end: int, report: Report) -> Node | None:
        found, tokens, start = Registration(self.index), self.tokens, index
        while index < end and tokens[index].text != "}":
            if tokens[index].text == ";":
                if index + 1 == end or tokens[index + 1].text != ".":
                    break
                message = "this `;` ends the block early; the calls after it are read too"
                report.warning(ReadCode.REPAIRED, message, self.source.place(tokens[index].offset), "remove it")
                index += 1
            if tokens[index].text != ".":
                help = f"end the block with `;`, or start a call with `.`; if it is a macro, {DEFINE_IT}"
                message = f"{quoted(tokens[index].text)} is not a call or a known macro"
                raise self.invalid(ReadCode.UNKNOWN_MACRO, message, index, help)
            if index + 2 >= end or tokens[index + 2].text != "(":
                help = f'write it as in `.Input("x: float")`; if it is a macro, {DEFINE_IT}'
                raise self.invalid(ReadCode.UNKNOWN_MACRO, "expected a call after `.`", index, help)
            close = self.close(index + 2, end)
            try:
                self.call(found, index + 1, close, report)
            except Invalid as problem:
                problem.add_to(report)
            index = close + 1
        first = bisect_left(self.left_out, start, key=lambda item: item.position)
        if first < len(self.left_out) and (call := self.left_out[first]).position <= index:
            message = f"`#if` leaves this `{call.word}` out of `{name.value}`"
            report.note(ReadCode.COMPILED_OUT, message, self.source.place(call.offset), call.help)
        if max(len(found.inputs), len(found.outputs), len(found.attrs)) > limits.MEMBERS:
            message = f"it has more than {limits.MEMBERS:,} inputs, outputs or attributes"
            raise Invalid(ReadCode.INPUT_LIMIT, message, name.place, "use a dynamic port")
        # With a spec missing, good ones that refer to it would be blamed.
        if report.failed:
            return None
        written = alias or str(name.value)
        found.seen = partial(self.kernels.seen, written)
        # Where TensorFlow has a kernel, a stated origin lets the tests use it.
        has_kernel = tensorflow.is_standard(written) or self.kernels.has(written)
        return definition(name, written if has_kernel else alias, found, report)

    def call(self, found: Registration, index: int, close: int, report: Report) -> None:
        method = self.tokens[index].text
        if method in ("Input", "Output"):
            side = found.inputs if method == "Input" else found.outputs
            side.append(parse_arg(self.text(index + 2, close), report))
        elif method == "Attr":
            found.attrs.append(parse_attr(self.text(index + 2, close), report))
        elif method == "Doc":
            found.doc = str(self.text(index + 2, close).value)
        elif method == "SetShapeFn":
            found.shape_function = self.tokens[index + 2 : close]
        elif method not in _SKIPPED_CALLS:
            help = typo_help(method, _READ_CALLS + _SKIPPED_CALLS) or DEFINE_IT
            message = f"{quoted(method)} is not a call of REGISTER_OP, or a macro that this file defines"
            raise self.invalid(ReadCode.UNKNOWN_MACRO, message, index, help)
