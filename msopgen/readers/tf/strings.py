"""The value of a string expression: literals, constants and known calls, joined by `+` or `StrCat`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from msopgen.diagnostics import Code
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.tree import Invalid, Node, quoted
from msopgen.syntax.codes import SyntaxCode
from msopgen.syntax.cpp import PARENTHESES, Token, is_string, string_value
from msopgen.syntax.text import Source

# TensorFlow defines these in other files.
_SPEC_FUNCTIONS = {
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
_JOINERS = ("StrCat", "string", "string_view")
_CONSTANT = re.compile(r"\bconst(expr)?\b[^;(){}]*$")
_QUOTE_IT = "put the text in double quotes"
DEFINE_IT = "copy its definition into this file, or give a macro with `-D`"


@dataclass
class _Constant:
    text: str
    start: int
    end: int  # of the block that declares it


class Strings:
    """Positions are indices into the preprocessed tokens."""

    def __init__(self, source: Source, tokens: list[Token]) -> None:
        self.source, self.tokens = source, tokens
        self.constants = _constants(tokens)
        self.copied = 0

    def invalid(self, code: Code, message: str, index: int, help: str) -> Invalid:
        return Invalid(code, message, self.source.place(self.tokens[index].offset), help)

    def text(self, start: int, end: int) -> Node:
        parts, depth = [], 0
        for index in range(start, end):
            token, following = self.tokens[index], self.tokens[index + 1].text
            depth += PARENTHESES.get(token.text, 0)
            if is_string(token):
                parts.append(string_value(token))
            elif token.kind == "name":
                if following != "::" and not (token.text in _JOINERS and following == "("):
                    parts.append(self.named(index))
            elif token.text == "," and depth == 0:
                raise self.invalid(SyntaxCode.BAD_SYNTAX, "a call takes one string", index, "write a call for each")
            elif token.text not in ("::", "+", ",", "(", ")"):
                message = f"expected a string, found {quoted(token.text)}"
                raise self.invalid(SyntaxCode.BAD_SYNTAX, message, index, _QUOTE_IT)
        if not parts:
            raise self.invalid(SyntaxCode.BAD_SYNTAX, "expected a string", start, _QUOTE_IT)
        return Node("".join(parts), self.source.place, self.tokens[start].offset)

    def named(self, index: int) -> str:
        name = self.tokens[index].text
        earlier = [constant for constant in self.constants.get(name, ()) if constant.start < index]
        around = [constant for constant in earlier if index < constant.end and self.tokens[index - 1].text != "::"]
        texts = {constant.text for constant in around[-1:] or earlier}
        if len(texts) > 1:
            message = f"the file has several constants called {quoted(name)}"
            raise self.invalid(ReadCode.UNKNOWN_MACRO, message, index, "write the text in quotes, or rename one")
        if (text := texts.pop() if texts else _SPEC_FUNCTIONS.get(name)) is None:
            message = f"{quoted(name)} is not a macro or string constant that this file defines"
            raise self.invalid(ReadCode.UNKNOWN_MACRO, message, index, f"write the text in quotes, or {DEFINE_IT}")
        self.copied += len(text) + len(earlier)
        if self.copied > limits.FILE_BYTES:
            raise limits.exceeded("the constants expand to too much text", self.source.place(self.tokens[index].offset))
        return text


def _constants(tokens: list[Token]) -> dict[str, list[_Constant]]:
    """Each `const … name = "…";`. Namespaces and functions may reuse a name."""
    constants: dict[str, list[_Constant]] = {}
    blocks: list[list[_Constant]] = [[]]
    for index, token in enumerate(tokens):
        if token.text in ("=", "{", "(") and (found := _initialised(tokens, index)):
            name, text = found
            blocks[-1].append(_Constant(text, index, len(tokens)))
            constants.setdefault(name, []).append(blocks[-1][-1])
        if token.text == "{":
            blocks.append([])
        elif token.text == "}" and len(blocks) > 1:
            for constant in blocks.pop():
                constant.end = index
    return constants


def _initialised(tokens: list[Token], index: int) -> tuple[str, str] | None:
    """The name and value of a constant, if only literals stand between `index` and the end of its declaration."""
    end = index + 1
    while end < len(tokens) and is_string(tokens[end]):
        end += 1
    ending = "".join(token.text for token in tokens[end : end + 2])
    if end == index + 1 or not ending.startswith((";", ");", "};")):
        return None
    before = [token.text for token in tokens[max(0, index - 12) : index] if token.text not in ("[", "]")]
    if not _CONSTANT.search(" ".join(before)):
        return None
    return before[-1], "".join(map(string_value, tokens[index + 1 : end]))
