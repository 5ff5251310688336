"""Terms as the text of a definition, with names for the long parts."""

from __future__ import annotations

import keyword
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from msopgen.expr.functions import FUNCTIONS, READERS
from msopgen.expr.parser import FLAGS, LEVELS, ExprError
from msopgen.expr.typer import Scope, parse_requirement, parse_rule
from msopgen.readers.cpp.standard import is_vector
from msopgen.readers.shapes.terms import (
    OPPOSITES,
    UNKNOWN,
    Term,
    is_op,
    is_open,
    make,
    replaced,
    size_of,
    sort_of,
    walk,
)

_ATOM = max(LEVELS.values()) + 1
_WORTH_A_NAME, _WORTH_A_NAME_ALONE = 6, 14  # parts
_LONGEST = 8000  # characters of one expression, without names
_LONGEST_CHECK = 60  # parts; nobody could read a longer requirement
_SAYS_NOTHING = re.compile(r".{1,2}|dims?|(out|output|result|tmp|temp|unused)(_shape)?")
_UNSTATABLE = ("member", "carried", "unset")


class Translation(NamedTuple):
    rules: Sequence[str | None] = ()  # one for each output
    let: Mapping[str, str] | None = None
    requires: Sequence[str] | None = None


def output_rule(number: int, shapes: Sequence[Any]) -> Any:
    """A rule cannot leave one size open, so that makes the whole shape unknown."""
    return UNKNOWN if is_open(shape := shapes[number]) and shape != -1 else shape


def is_statable(value: Any) -> bool:
    return bool(sort_of(value)) and not any(is_op(part, *_UNSTATABLE) for part in walk(value))


def written(shapes: Sequence[Any], conditions: Sequence[Any], names: Mapping[Any, str], scope: Scope) -> Translation:
    """What the language cannot say is left out."""
    plain = _Writer({}, scope)
    rules = [shape if sort_of(shape) == "list" and plain.accepts(shape) else None for shape in shapes]
    if rules and all(rule is None for rule in rules):
        return Translation()
    # To read an input's values ties a node to them, which a check alone is not worth.
    read = _read_by_value(tuple(rule for rule in rules if rule is not None))
    kept = [item for item in conditions if _read_by_value(item) <= read and size_of(item) <= _LONGEST_CHECK]
    kept = list(filter(plain.accepts, kept))
    roots = [*kept, *(rule for rule in rules if rule is not None)]
    writer = _Writer(_chosen_names(roots, names, [*scope.names, *scope.unusable]), scope)
    let = {name: writer.spelled(term)[0] for term, name in writer.names.items()}
    texts = [None if rule is None else writer.text(rule) for rule in rules]
    return Translation(texts, let or None, [writer.text(item) for item in kept] or None)


def _read_by_value(value: Any) -> set[Term]:
    return {part.args[0] for part in walk(value) if is_op(part, "value", "values")}


def _chosen_names(roots: Sequence[Any], hints: Mapping[Any, str], taken: Collection[str]) -> dict[Any, str]:
    """Inner parts come first, as `let` needs."""
    uses: Counter[Any] = Counter()

    def count(value: Any) -> None:
        if value not in uses:
            for part in value.args if isinstance(value, Term) else value if is_vector(value) else ():
                count(part)
        uses[value] += 1

    for root in roots:
        count(root)
    chosen: dict[Any, str] = {}
    for value, times in uses.items():
        enough = _WORTH_A_NAME if times > 1 else _WORTH_A_NAME_ALONE
        if size_of(value) < enough or (times == 1 and value in roots) or not (hint := hints.get(value)):
            continue
        if any(is_op(part, "variable", "unknown") for part in walk(value)):
            continue
        name = re.sub(r"(?<=\w\w)_(dim|handle|value|val)$", "", hint)
        is_free = name not in (*taken, *chosen.values(), *FLAGS, *FUNCTIONS, *READERS) and not keyword.iskeyword(name)
        if is_free and name.isascii() and not _SAYS_NOTHING.fullmatch(name):
            chosen[value] = name
    return chosen


def _enumerated(item: Any, variable: Term, source: Any) -> Any:
    """The list whose positions a comprehension goes through, if it takes their items too."""
    if is_op(source, "range") and source.args[::2] == (0, 1) and is_op(source.args[1], "len"):
        listed = source.args[1].args[0]
        if make("index", listed, variable) in walk(item) and not any(is_op(part, "for") for part in walk(item)):
            return listed
    return None


class _Writer:
    def __init__(self, names: Mapping[Any, str], scope: Scope) -> None:
        self.names, self.scope = names, scope

    def accepts(self, value: Any) -> bool:
        if not is_statable(value) or len(text := self.text(value)) > _LONGEST:
            return False
        try:
            (parse_rule if sort_of(value) == "list" else parse_requirement)(text, self.scope)
        except ExprError:
            return False
        return True

    def text(self, value: Any, level: int = 0) -> str:
        """In parentheses if it binds less tightly than `level`."""
        text, own = (self.names[value], _ATOM) if value in self.names else self.spelled(value)
        return text if own >= level else f"({text})"

    def spelled(self, value: Any) -> tuple[str, int]:
        if is_vector(value):
            return f"[{', '.join(map(self.text, value))}]", _ATOM
        if isinstance(value, str):
            # Single quotes need no escapes in JSON or YAML. Text that cannot be quoted makes the rule unacceptable.
            return f"'{value}'" if "'" not in value else "?", _ATOM
        if not isinstance(value, Term):
            return str(value).lower(), _ATOM if value >= 0 else LEVELS["neg"]
        op, args, text = value.op, value.args, self.text
        match op, args:
            case "variable", _:
                return value.name + "_" if value.name in self.scope.names else value.name, _ATOM
            case "input" | "attribute", _:
                return value.name, _ATOM
            case "if", [condition, first, second]:
                return f"{text(first, 1)} if {text(condition, 1)} else {text(second)}", 0
            case "-", [0, operand]:
                return f"-{text(operand, _ATOM)}", LEVELS["neg"]
            case "not", [operand]:
                return f"not {text(operand, _ATOM)}", LEVELS["not"]
            case "index", [items, position]:
                return f"{text(items, _ATOM)}[{text(position)}]", _ATOM
            case "slice", [items, *bounds]:
                return f"{text(items, _ATOM)}[{':'.join('' if at is None else text(at, 1) for at in bounds)}]", _ATOM
            case "for", [item, variable, source, condition]:
                target, items = text(variable), text(source, 1)
                if listed := _enumerated(item, variable, source):
                    element = Term("variable", name=f"d{variable.name}" if variable.name != "i" else "d")
                    item, condition = replaced((item, condition), {make("index", listed, variable): element}.get)
                    target, items = f"{target}, {text(element)}", f"enumerate({text(listed)})"
                test = "" if condition is True else f" if {text(condition, 1)}"
                return f"[{text(item)} for {target} in {items}{test}]", _ATOM
            case "all" | "sum" | "prod", [Term("for") as items]:
                return f"{op}({text(items)[1:-1]})", _ATOM
            case "len", [items] if not is_op(items, "attribute"):
                op = "rank"
            case "numel", [items] if not is_op(items, "input"):
                op = "prod"
            case "range", [begin, end, 1]:
                args = (begin, end) if begin else (end,)
            case _, [left, right] if (sign := "+" if op == "join" else op) in LEVELS:
                level = LEVELS[sign]
                left_level = level + 1 if sign in OPPOSITES else level
                right_level = level if sign in ("and", "or") else level + 1
                if sign == "or":  # `and` binds more tightly, but few readers count on it
                    left_level, right_level = (LEVELS["not"] if is_op(side, "and") else level for side in args)
                return f"{text(left, left_level)} {sign} {text(right, right_level)}", level
        return f"{op}({', '.join(map(text, args))})", _ATOM
