"""An operator's expressions and limits as C++ over `templates/common`, for any API that can hand out shapes.

The code needs `rules` to name the namespace `msopgen::rules`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterable, Iterator
from typing import NamedTuple, Protocol

from msopgen.model.operator import Attribute, AttrKind, Operator, Tensor, Value
from msopgen.model.rules import Name, Node, Sort, Symbol, walk
from msopgen.spelling import cpp, ge
from msopgen.spelling.cpp_expressions import expression as expression
from msopgen.spelling.cpp_expressions import type_of, wrapped

Naming = Callable[[Iterable[str]], list[str]]  # from the names wanted to those that can be declared

_NAMES = {Symbol.VALUES: "{}_values", Symbol.PRESENT: "has_{}"}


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
        return [
            *(wrapped(f"const auto {self._variables[n]} = {self._read(n)};") for n in read),
            *self._parts(needed, ()),
        ]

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
        parts = [part for part in self._op.lets if part.reference in needed]
        starts = (f"const {type_of(part.tree.sort)} {self._variables[part.reference]}" for part in parts)
        return [
            wrapped(f"{start} = {self.spell(part.tree, paired)};") for start, part in zip(starts, parts, strict=True)
        ]

    def _read(self, name: Name, paired: bool = False) -> str:
        attr, tensor = self._op.attr(name.name), self._op.input(name.name)
        if attr and name.symbol is Symbol.ATTRIBUTE:
            return self._access.attribute(attr)
        assert tensor is not None
        code = self._access.input(tensor, name.symbol, paired)
        if name.symbol is Symbol.VALUES:
            return f"rules::ValuesOf<{type_of(name.sort and name.sort.item)}>({code})"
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
    return wrapped(f"{function}({', '.join(arguments)});")


def _names(tree: Node) -> list[Name]:
    return [node for node in walk(tree) if isinstance(node, Name)]


def _follows(name: Name, paired: Collection[Name]) -> bool:
    return bool(paired) and any(other in paired for other in _names(name))
