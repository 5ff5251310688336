"""Find each `REGISTER_OP(…)` chain among other code, and read its calls."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from msopgen.diagnostics import Report, did_you_mean, failure
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.names import op_type_for
from msopgen.readers.source import Source, read_source
from msopgen.readers.tf.macros import REGISTRATIONS
from msopgen.readers.tf.preprocessor import preprocess
from msopgen.readers.tf.signature import Registration, definition
from msopgen.readers.tf.specs import parse_arg, parse_attr
from msopgen.readers.tf.tokens import Token, closing, is_string, string_value
from msopgen.readers.tree import Draft, Invalid, Node, quoted

# TensorFlow defines these in other files.
SPEC_FUNCTIONS = {
    "GetPaddingAttrString": "padding: {'SAME', 'VALID'}",
    "GetPaddingAttrStringWithExplicit": "padding: {'SAME', 'VALID', 'EXPLICIT'}",
    "GetExplicitPaddingsAttrString": "explicit_paddings: list(int) = []",
    "GetMirrorPadModeAttrString": "mode: {'REFLECT', 'SYMMETRIC'}",
    "GetConvnetDataFormatAttrString": "data_format: {'NHWC', 'NCHW'} = 'NHWC'",
    "GetConvnet3dDataFormatAttrString": "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'",
    "GetConvnetDataFormat2D3DAttrString": "data_format: {'NHWC', 'NCHW', 'NDHWC', 'NCDHW'} = 'NHWC'",
    "GetConvnetFilterFormatAttrString": "filter_format: {'HWIO', 'OIHW'} = 'HWIO'",
    "GetConvnet3dFilterFormatAttrString": "filter_format: {'DHWIO', 'OIDHW'} = 'DHWIO'",
}
_READ_CALLS = ("Input", "Output", "Attr", "Doc", "SetShapeFn")
# These say nothing about the signature.
_SKIPPED_CALLS = (
    "SetIsStateful", "SetIsCommutative", "SetIsAggregate", "SetAllowsUninitializedInput", "SetDoNotOptimize",
    "SetIsDistributedCommunication", "SetTypeConstructor", "SetForwardTypeFn", "SetReverseTypeFn", "Deprecated",
    "AllowAttrTypeAny",
)  # fmt: skip
_JOINERS = ("StrCat", "string", "string_view")
_DEFINE_IT = "copy its definition into this file, or give a macro with `-D`"
_LOOK_ALIKES = (
    (r'\s*[\[{][\s\[{]*"', "this is JSON", "rename it to `.json`"),
    (r"(?s).*\bREG_OP\s*\(", "this is a CANN prototype (`REG_OP`)", "describe the operator in JSON or YAML instead"),
    (r"(?s).*\bREGISTER_KERNEL_BUILDER\b", "this file has TensorFlow kernels", "name the file with their REGISTER_OP"),
)


def tf_drafts(path: Path, defines: Mapping[str, str], report: Report) -> list[Draft]:
    source = read_source(path, report)
    if not any(name in source.text for name in REGISTRATIONS):
        _refuse_look_alike(source)
    tokens = preprocess(source, defines, report)
    starts = [i for i, token in enumerate(tokens[:-1]) if token.text in REGISTRATIONS and tokens[i + 1].text == "("]
    if len(starts) > limits.OPERATORS:
        raise limits.too_many_operators(source.place(0))
    if not starts:
        help = 'write one as in `REGISTER_OP("Name").Input("x: float").Output("y: float");`'
        raise failure(ReadCode.NO_DEFINITIONS, "the file has no REGISTER_OP block", source.place(0), help)
    code = _Code(source, tokens)
    return [code.draft(start, end) for start, end in zip(starts, [*starts[1:], len(tokens)], strict=True)]


def _refuse_look_alike(source: Source) -> None:
    for pattern, kind, help in _LOOK_ALIKES:
        if re.match(pattern, source.text):
            raise failure(ReadCode.WRONG_FILE_KIND, f"{kind}, with no REGISTER_OP block", source.place(0), help)


def _string_constants(tokens: list[Token]) -> dict[str, list[tuple[int, str]]]:
    """Each `const … name = "…";`, with where it stands, since namespaces may reuse a name."""
    constants: dict[str, list[tuple[int, str]]] = {}
    for index in (i for i, token in enumerate(tokens) if token.text in ("=", "{", "(")):
        end = index + 1
        while end < len(tokens) and is_string(tokens[end]):
            end += 1
        if end == index + 1 or ";" not in (token.text for token in tokens[end : end + 2]):
            continue
        before = [token.text for token in tokens[max(0, index - 12) : index] if token.text not in ("[", "]")]
        if re.search(r"\bconst(expr)?\b[^;(){}]*$", " ".join(before)):
            constants.setdefault(before[-1], []).append((index, "".join(map(string_value, tokens[index + 1 : end]))))
    return constants


class _Code:
    """Ranges are indices into the preprocessed tokens, with `end` excluded."""

    def __init__(self, source: Source, tokens: list[Token]) -> None:
        self.source, self.tokens = source, tokens
        self.constants = _string_constants(tokens)
        self.copied = 0

    def invalid(self, code: ReadCode, message: str, index: int, help: str) -> Invalid:
        return Invalid(code, message, self.source.place(self.tokens[index].offset), help)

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
        return Draft(op_type, name.place, partial(self.build, name.holding(op_type), alias, close + 1, end), alias)

    def close(self, opening: int, end: int) -> int:
        found = closing(self.tokens, opening, end)
        for index in range(opening, found or end):
            if self.tokens[index].kind == "unclosed":
                raise self.invalid(ReadCode.BAD_SYNTAX, "this string is not closed on its line", index, "add the quote")
        if found is None:
            raise self.invalid(ReadCode.BAD_SYNTAX, "this parenthesis is never closed", opening, "add `)`")
        return found

    def build(self, name: Node, alias: str | None, index: int, end: int, report: Report) -> Node | None:
        found, tokens = Registration(), self.tokens
        while index < end and tokens[index].text not in (";", "}"):
            if tokens[index].text != ".":
                help = f"end the block with `;`, or start a call with `.`; if it is a macro, {_DEFINE_IT}"
                message = f"{quoted(tokens[index].text)} is not a call or a known macro"
                raise self.invalid(ReadCode.UNKNOWN_MACRO, message, index, help)
            if index + 2 >= end or tokens[index + 2].text != "(":
                help = f'write it as in `.Input("x: float")`; if it is a macro, {_DEFINE_IT}'
                raise self.invalid(ReadCode.UNKNOWN_MACRO, "expected a call after `.`", index, help)
            close = self.close(index + 2, end)
            try:
                self.call(found, index + 1, close, report)
            except Invalid as problem:
                problem.add_to(report)
            index = close + 1
        if max(len(found.inputs), len(found.outputs), len(found.attrs)) > limits.MEMBERS:
            message = f"it has more than {limits.MEMBERS:,} inputs, outputs or attributes"
            raise Invalid(ReadCode.INPUT_LIMIT, message, name.place, "use a dynamic port")
        # With a spec missing, good ones that refer to it would be blamed.
        return None if report.failed else definition(name, alias, found, report)

    def call(self, found: Registration, index: int, close: int, report: Report) -> None:
        method = self.tokens[index].text
        if method in ("Input", "Output"):
            (found.inputs if method == "Input" else found.outputs).append(
                parse_arg(self.text(index + 2, close), report)
            )
        elif method == "Attr":
            found.attrs.append(parse_attr(self.text(index + 2, close), report))
        elif method == "Doc":
            found.doc = str(self.text(index + 2, close).value)
        elif method == "SetShapeFn":
            found.shape_function = self.tokens[index + 2 : close]
        elif method not in _SKIPPED_CALLS:
            help = did_you_mean(method, _READ_CALLS + _SKIPPED_CALLS)
            message = f"{quoted(method)} is not a call of REGISTER_OP, or a macro that this file defines"
            raise self.invalid(ReadCode.UNKNOWN_MACRO, message, index, help if help[:3] == "did" else _DEFINE_IT)

    def text(self, start: int, end: int) -> Node:
        """The value of a string expression: literals, constants and known calls, joined by `+` or `StrCat`."""
        parts = []
        for index in range(start, end):
            token, following = self.tokens[index], self.tokens[index + 1].text
            if is_string(token):
                parts.append(string_value(token))
            elif token.kind == "name" and following != "::" and not (token.text in _JOINERS and following == "("):
                parts.append(self.named_text(index))
            elif token.kind != "name" and token.text not in ("::", "+", ",", "(", ")"):
                message = f"expected a string, found {quoted(token.text)}"
                raise self.invalid(ReadCode.BAD_SYNTAX, message, index, "put the text in double quotes")
        if not parts:
            raise self.invalid(ReadCode.BAD_SYNTAX, "expected a string", start, "put the text in double quotes")
        return Node("".join(parts), self.source.place, self.tokens[start].offset)

    def named_text(self, index: int) -> str:
        name = self.tokens[index].text
        earlier = (text for position, text in reversed(self.constants.get(name, ())) if position < index)
        if (text := next(earlier, SPEC_FUNCTIONS.get(name))) is None:
            message = f"{quoted(name)} is not a macro or string constant that this file defines"
            raise self.invalid(ReadCode.UNKNOWN_MACRO, message, index, f"write the text in quotes, or {_DEFINE_IT}")
        self.copied += len(text)
        if self.copied > limits.FILE_BYTES:
            raise self.invalid(ReadCode.INPUT_LIMIT, "the constants expand to too much text", index, "split the file")
        return text
