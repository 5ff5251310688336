"""An operator's expressions and limits as C++ over `templates/common`, for any API that can hand out shapes.

The code needs `rules` to name the namespace `msopgen::rules`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from msopgen.expr.functions import FUNCTIONS
from msopgen.model.operator import Attribute, AttrKind, Operator, Tensor, Value
from msopgen.model.rules import Call, Literal, Name, Node, Sort, Symbol, walk
from msopgen.spelling import cpp, ge

Naming = Callable[[Iterable[str]], list[str]]  # from the names wanted to those that can be declared

_TYPES = {Sort.INT: "Dim", Sort.BOOL: "Dim", Sort.FLOAT: "Real", Sort.STRING: "Word", Sort.INTS: "Shape"}
_LEVELS = {"||": 1, "&&": 2, **dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), 3), "+": 4, "-": 4, "*": 5, "/": 5}
_NAMES = {Symbol.VALUES: "{}_values", Symbol.PRESENT: "has_{}"}
_WIDTH = 118


class Access(Protocol):
    """How one API reads what a name stands for."""

    def input(self, tensor: Tensor, symbol: Symbol | None, paired: bool) -> str:
        """By symbol: a `rules::Shape` (a scalar if absent), a vector of them, `rules::Contents` or a bool.

        A paired input is the tensor that goes with a dynamic output's `member`.
        """

    def attribute(self, attr: Attribute) -> str:
        """Of `ge.value_type`."""


class Variables:
    """Binds the names of some trees, in one C++ function.

    Parts of `let` and contents of inputs get variables, as do the symbols in `declared`. The rest is read in place.
    """

    def __init__(
        self,
        op: Operator,
        access: Access,
        trees: Iterable[Node],
        declared: Container[Symbol | None] = (),
        identifiers: Naming = cpp.identifiers,
    ) -> None:
        self._op, self._access = op, access
        names = dict.fromkeys(node for tree in trees for node in walk(tree) if isinstance(node, Name))
        always = (Symbol.PART, Symbol.VALUES, Symbol.LOCAL)
        named = [name for name in names if name.symbol in always or name.symbol in declared]
        wanted = [_NAMES.get(name.symbol or Symbol.INPUT, "{}").format(name.name) for name in named]
        self._names, self._variables = list(names), dict(zip(named, identifiers(wanted), strict=True))

    def declarations(self, uses: Iterable[tuple[Node, Collection[Name]]] | None = None) -> list[str]:
        """Of all the variables, or of those that these trees read apart from their paired inputs."""
        needed = set(self._names)
        if uses is not None:
            needed = {name for tree, paired in uses for name in _names(tree) if not _follows(name, paired)}
        read = [name for name in self._variables if name in needed and name.symbol not in (Symbol.PART, Symbol.LOCAL)]
        return [f"const auto {self._variables[name]} = {self._read(name)};" for name in read] + self._parts(needed, ())

    def paired_declarations(self, tree: Node, paired: Collection[Name]) -> list[str]:
        """Of the parts that differ from one `member` to the next."""
        return self._parts({name for name in _names(tree) if _follows(name, paired)}, paired)

    def spell(self, tree: Node, paired: Collection[Name] = ()) -> str:
        own = {name: self._read(name, True) for name in paired}
        return expression(tree, {name: self._variables.get(name) or self._read(name) for name in _names(tree)} | own)

    def requirements(self, node: str = "node") -> Iterator[str]:
        """Statements that make `node` fail. The trees must include those of `op.requires`."""
        for rule in self._op.requires:
            shown = [f"{cpp.string(name.label)}, {self._shown(name)}" for name in rule.shown]
            yield call("rules::Require", f"{node}, {self.spell(rule.tree)}", cpp.string(rule.text), *shown)

    def _shown(self, name: Name) -> str:
        code = self.spell(name)
        return f"rules::Flag{{{code}}}" if name.sort is Sort.BOOL else code

    def _parts(self, needed: Container[Name], paired: Collection[Name]) -> list[str]:
        lines = []
        for part in (part for part in self._op.lets if part.reference in needed):
            start = f"const {_type(part.tree.sort)} {self._variables[part.reference]} ="
            code = self.spell(part.tree, paired)
            lines.append(f"{start} {code};" if len(start + code) < _WIDTH - 2 else f"{start}\n      {code};")
        return lines

    def _read(self, name: Name, paired: bool = False) -> str:
        attr, tensor = self._op.attr(name.name), self._op.input(name.name)
        if attr and name.symbol is Symbol.ATTRIBUTE:
            return self._access.attribute(attr)
        assert tensor is not None
        code = self._access.input(tensor, name.symbol, paired)
        if name.symbol is Symbol.VALUES:
            return f"rules::ValuesOf<{_type(name.sort and name.sort.item)}>({code})"
        return code


class Output(NamedTuple):
    tensor: Tensor
    expression: str
    paired: bool  # it is evaluated for each `member` of a dynamic output
    declarations: list[str]  # for each `member`
    assumed: str  # what stands in for a missing rule, or empty

    def statement(self, whole: str, members: str, each: str) -> str:
        """`whole` sets the output. If it is paired, `each` does so in a loop over `members`."""
        if not self.paired:
            return whole
        return "\n    ".join([f"for ({members}) {{", *self.declarations, each]) + "\n  }"


def outputs(
    op: Operator,
    access: Access,
    declared: Container[Symbol | None] = (),
    identifiers: Naming = cpp.identifiers,
    check: bool = False,
) -> tuple[list[str], list[Output]]:
    """The statements that come first, which `check` the requirements too, and then each output's shape."""
    uses = [(op.rule_of(output).tree, op.paired_inputs(output)) for output in op.outputs]
    uses += [(rule.tree, []) for rule in op.requires if check]
    variables = Variables(op, access, (tree for tree, _ in uses), declared, identifiers)
    found = []
    for output, (tree, paired) in zip(op.outputs, uses, strict=False):
        rule = op.rule_of(output)
        assumed = "its rank is unknown" if rule.unknown else f"it takes the shape of `{rule.text}`"
        assumed = "" if output.rule or rule.text == output.name else assumed
        own = variables.paired_declarations(tree, paired)
        found.append(Output(output, variables.spell(tree, paired), bool(paired), own, assumed))
    return [*variables.declarations(uses), *(variables.requirements() if check else ())], found


def requirements(
    op: Operator,
    access: Access,
    declared: Container[Symbol | None] = (),
    identifiers: Naming = cpp.identifiers,
    node: str = "node",
) -> list[str]:
    """Statements that make `node` fail unless `requires` holds, with the variables that they need."""
    variables = Variables(op, access, (rule.tree for rule in op.requires), declared, identifiers)
    return [*variables.declarations(), *variables.requirements(node)]


def limits(
    attr: Attribute, value: str, literal: Callable[[Value], str] = ge.literal, node: str = "node"
) -> Iterator[str]:
    """Statements that make `node` fail where `allowed` or `minimum` is broken."""
    arguments = f"{node}, {cpp.string(attr.name)}, {value}, "
    if attr.allowed:
        start = f"rules::Allowed({arguments}"
        yield start + cpp.braced(map(literal, attr.allowed), len(start) + 2) + ");"
    if attr.minimum is not None:
        minimum = float(attr.minimum) if attr.kind is AttrKind.FLOAT else attr.minimum
        yield f"rules::AtLeast({arguments}{literal(minimum)});"


def call(function: str, *arguments: str) -> str:
    """A statement in a function's body, with its arguments filled into lines."""
    return f"{function}({cpp.braced(arguments, len(function) + 2)[1:-1]});"


def _names(tree: Node) -> list[Name]:
    return [node for node in walk(tree) if isinstance(node, Name)]


def _follows(name: Name, paired: Collection[Name]) -> bool:
    return bool(paired) and any(other in paired for other in _names(name))


def _type(sort: Sort | None) -> str:
    assert sort is not None
    sort = Sort.INTS if sort is Sort.BOOLS else sort
    return f"rules::{_TYPES[sort]}" if sort in _TYPES else f"rules::Items<{_type(sort.item)}>"


def expression(node: Node, variables: Mapping[Name, str]) -> str:
    """`variables` has the C++ for each name, as `Access` gives it."""
    if isinstance(node, Literal):
        if isinstance(node.value, (float, str)):
            return f"{_type(node.sort)}({cpp.string(node.value) if isinstance(node.value, str) else repr(node.value)})"
        return "rules::Open()" if node.value is None else ge.literal(node.value)
    if isinstance(node, Name):
        if node.symbol is Symbol.ATTRIBUTE and node.sort is Sort.INTS:
            return f"rules::Shape::Values({variables[node]})"
        is_raw = node.symbol is Symbol.TENSORS or (node.symbol is Symbol.ATTRIBUTE and not _is_plain(node))
        return f"rules::Of({variables[node]})" if is_raw else variables[node]
    if node.function == "for":
        return _comprehension(node, variables)
    body, args = FUNCTIONS[node.function].cpp, [expression(arg, variables) for arg in node.args]
    if body in _LEVELS:
        left, right = (_operand(node, position, code) for position, code in enumerate(args))
        # The built-in arithmetic could overflow.
        plain = all(map(_is_plain, node.args)) and body not in ("&&", "||")
        return f"{f'rules::Dim({args[0]})' if plain else left} {body} {right}"
    if body in ("!", "[]"):
        operand = f"({args[0]})" if _level(node.args[0]) else args[0]
        return f"!{operand}" if body == "!" else f"{operand}[{args[1]}]"
    if node.function == "list" and _type(node.sort) != "rules::Shape":
        return f"rules::ItemsOf<{_type(node.sort and node.sort.item)}>({{{', '.join(args)}}})"
    if node.function == "slice" and node.args[3] == Literal(None):
        begin = "0" if node.args[1] == Literal(None) else args[1]
        end = "rules::kEnd" if node.args[2] == Literal(None) else args[2]
        args = [args[0], begin, end, *([] if node.sort is Sort.INTS else ["1"])]
    elif node.function == "concat":
        args = ["{" + ", ".join(variables[arg] for arg in node.args[:-1] if isinstance(arg, Name)) + "}", args[-1]]
    elif node.function == "given" and isinstance(fault := node.args[2], Literal):
        args[2] = cpp.string(str(fault.value))
    return f"rules::{body}({', '.join(args)})"


def _comprehension(node: Call, variables: Mapping[Name, str]) -> str:
    item, condition, bound, *sources = node.args
    names = _names(bound)

    def function(body: Node) -> str:
        # An unused parameter has no name, so that it raises no warning. Of two with one name, the later counts.
        used = _free_locals(body)
        parameters = (
            f"const {_type(name.sort)}&" + (f" {variables[name]}" if name in used and name not in names[after:] else "")
            for after, name in enumerate(names, 1)
        )
        return f"[&]({', '.join(parameters)}) -> {_type(body.sort)} {{ return {expression(body, variables)}; }}"

    lists = ", ".join(expression(source, variables) for source in sources)
    if condition == Literal(True):
        return f"rules::For({function(item)}, {lists})"
    return f"rules::ForIf({function(item)}, {function(condition)}, {lists})"


def _free_locals(node: Node) -> set[Name]:
    if not isinstance(node, Call):
        return {node} if isinstance(node, Name) and node.symbol is Symbol.LOCAL else set()
    found = [_free_locals(arg) for arg in node.args]
    if node.function == "for":
        found[:3] = [(found[0] | found[1]) - found[2]]
    return set().union(*found)


def _is_plain(node: Node) -> bool:
    """Whether its C++ is a built-in integer or bool."""
    is_raw = isinstance(node, Literal) or (isinstance(node, Name) and node.symbol in (Symbol.ATTRIBUTE, Symbol.PRESENT))
    return is_raw and node.sort in (Sort.INT, Sort.BOOL)


def _level(node: Node) -> int:
    return _LEVELS.get(FUNCTIONS[node.function].cpp, 0) if isinstance(node, Call) and node.function != "for" else 0


def _operand(parent: Call, position: int, code: str) -> str:
    """In parentheses where C++ needs them, and where a compiler would suggest them."""
    outer, inner = _level(parent), _level(parent.args[position])
    doubtful = (outer, inner) in ((1, 2), (3, 3)) or (outer == 3 and code.startswith("!"))
    return f"({code})" if doubtful or 0 < inner < outer + position else code
