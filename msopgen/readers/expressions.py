"""The keys that hold expressions: `infer_shape`, `let`, `requires` and `compute`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TypeVar

from msopgen.diagnostics import Code, Place, Report
from msopgen.expr.doubts import certain_faults, impossible_words, shapes_for_values
from msopgen.expr.parser import ExprError, one_line
from msopgen.expr.typer import Scope, parse_part, parse_requirement, parse_rule
from msopgen.model.operator import Operator
from msopgen.model.rules import Part, Rule, Sort
from msopgen.readers import limits, scalars
from msopgen.readers.codes import ReadCode
from msopgen.readers.fields import Fields
from msopgen.readers.names import identifier
from msopgen.readers.tree import Invalid, Node
from msopgen.syntax.text import Source

T = TypeVar("T")

# For each way of quoting a text: what opens it, and what then stands for one character that is not a space.
_SPELLINGS = {
    '"': (r'"', r"\\[ntr\n]|\s|(\\u\w{4}|\\.|\S)"),
    "'": (r"'", r"(''|\S)"),
    "|": (r".*", r"(\S)"),
    ">": (r".*", r"(\S)"),
}
_LINE_PARTS = re.compile(r""""[^"\n]*"|'[^'\n]*'|#.*|\s\b(?:and|or)\b\s*|\n +(?:and|or)\b\s*|[][()\n]""")
_WHOLE = slice(0, None)


class ExpressionCode(Code):
    BAD_FORMULA = "A `compute` formula cannot be parsed, or does not suit the operator."
    SHAPE_FOR_VALUES = "An input's shape stands where its values were probably meant."
    DOUBTFUL_RULE = "Part of an expression fails for every input, or names a string that `allowed` leaves out."


def read_rule(node: Node, scope: Scope, report: Report) -> Rule:
    return _parsed(node, "shape rule", partial(parse_rule, scope=scope), scope, report)


def read_lets(fields: Fields, scope: Scope) -> tuple[tuple[Part, ...], Scope | None]:
    """Also the scope with them, or None after an error, since later expressions would be blamed for it."""
    parts = []
    try:
        for name, node in _named_parts(fields.at("let")):
            if name in scope.names or name in scope.unusable:
                message = f"`let` defines `{name}`, which is already an input, an attribute or a part"
                raise Invalid(ReadCode.DUPLICATE_NAME, message, node.key_place, "rename it")
            parts.append(_parsed(node, f"`{name}`", partial(parse_part, name, scope=scope), scope, fields.report))
            scope = scope.adding([parts[-1].reference])
    except Invalid as problem:
        problem.add_to(fields.report, fields.subject)
        return (), None
    return tuple(parts), scope


def _named_parts(node: Node) -> Iterator[tuple[str, Node]]:
    """From a mapping, or from a list of them."""
    for mapping in _few(scalars.listed(node), node):
        if not isinstance(mapping.value, dict):
            raise scalars.expected("names and expressions", mapping, "write `let: {m: a[0]}` as a mapping")
        _few(list(mapping.value.values()), node)
        for name, value in mapping.value.items():
            yield identifier(Node(name, value.locate, value.key_offset)), value


def read_requirements(fields: Fields, scope: Scope) -> tuple[Rule, ...]:
    nodes = fields.get("requires", lambda node: _few(scalars.listed(node), node)) or ()
    parse = partial(parse_requirement, scope=scope)

    def read(node: Node) -> list[Rule]:
        lines = _lines(scalars.tidy(_text(node)))
        return [_parsed(node, "requirement", parse, scope, fields.report, line) for line in lines]

    return tuple(rule for rules in fields.each(nodes, read) or () for rule in rules)


def _lines(text: str) -> list[slice]:
    """One for each requirement of a text. A bracket continues a line, and so does `and` or `or` at either end."""
    starts, depth = [0], 0
    for match in _LINE_PARTS.finditer(text):
        depth += {"(": 1, "[": 1, ")": -1, "]": -1}.get(match[0], 0)
        starts += [match.start()] if match[0] == "\n" and depth == 0 and len(starts) <= limits.MEMBERS else []
    spans = map(slice, starts, [*starts[1:], None])
    return [span for span in spans if one_line(text[span])] or [_WHOLE]


def _few(nodes: list[Node], whole: Node) -> list[Node]:
    if len(nodes) > limits.MEMBERS:
        raise Invalid(ReadCode.INPUT_LIMIT, f"more than {limits.MEMBERS:,} expressions", whole.place, "use fewer")
    return nodes


def with_formula(op: Operator, node: Node) -> Operator:
    """`node` is the formula's text, or a list of its lines. Raises `Invalid`."""
    from msopgen.formula import output_rules, shape_nodes

    items = scalars.listed(node)
    texts = ["\n".join(line.strip() for line in scalars.tidy(scalars.string(item)).splitlines()) for item in items]
    op = replace(op, compute="\n".join(texts).strip())
    try:
        if not op.compute:
            return op
        rules = output_rules(op)
        reads = tuple(shape_nodes(op))
    except ExprError as error:
        offset = error.offset + len("\n".join(texts)) - len("\n".join(texts).lstrip())
        while len(items) > 1 and offset > len(texts[0]):
            offset, items, texts = offset - len(texts[0]) - 1, items[1:], texts[1:]
        raise _invalid(ExpressionCode.BAD_FORMULA, error, "formula", items[0], texts[0], offset) from None
    derived = {name: replace(rule, derived=True) for name, rule in rules.items()}
    outputs = (
        replace(port, rule=derived[port.name], guessed=False) if port.name in derived else port for port in op.outputs
    )
    return replace(op, outputs=tuple(outputs), formula_reads=reads)


def _text(node: Node) -> str:
    """Without quotes, `[]` and `[n, 3]` arrive as lists."""
    return f"[{', '.join(map(_text, node.value))}]" if isinstance(node.value, list) else scalars.string(node)


def _parsed(node: Node, what: str, parse: Callable[[str], T], scope: Scope, report: Report, span: slice = _WHOLE) -> T:
    text = scalars.tidy(_text(node))
    try:
        result = parse(text[span])
    except ExprError as error:
        raise _invalid(ReadCode.BAD_SHAPE_RULE, error, what, node, text, span.start + error.offset) from None
    assert isinstance(result, (Rule, Part))
    faults = certain_faults(result.tree, result.tree.sort is Sort.INTS) if isinstance(result, Rule) else ()
    for code, doubts in (
        (ExpressionCode.SHAPE_FOR_VALUES, shapes_for_values(result.tree, scope)),
        (ExpressionCode.DOUBTFUL_RULE, (*impossible_words(result.tree, scope), *faults)),
    ):
        for offset, message, remedy in doubts:
            report.warning(code, message, _place(node, text, span.start + offset) or node.place, remedy)
    return result


def _invalid(code: Code, error: ExprError, what: str, node: Node, text: str, offset: int) -> Invalid:
    place = _place(node, text, offset)
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    where = "in" if place else f"at line {line}, character {column} of" if "\n" in text else f"at character {column} of"
    subject = what if what.startswith("`") else f"its {what}"
    return Invalid(code, f"{where} {subject}: {error.message}", place or node.place, error.help)


def _place(node: Node, text: str, offset: int) -> Place | None:
    """Where a character of a value stands in its file. None for a cell, and for text that the file does not spell."""
    source = getattr(node.locate, "__self__", None)
    if not isinstance(source, Source):
        return None
    opening, character = _SPELLINGS.get(source.text[node.offset : node.offset + 1], ("", r"(\S)"))
    opened = re.compile(opening).match(source.text, node.offset)
    written = (
        match for match in re.compile(character).finditer(source.text, opened.end() if opened else 0) if match[1]
    )
    wanted = "".join(text[: offset + 1].split())
    found = list(islice(written, len(wanted)))
    if not found or any(
        len(match[1]) == 1 and scalars.tidy(match[1]) != char for match, char in zip(found, wanted, strict=False)
    ):
        return None
    return source.place(found[-1].start() if text[offset : offset + 1].strip() else found[-1].end())
