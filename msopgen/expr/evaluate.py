"""An operator's expressions on known inputs. `templates/common/rule_*.h` give the same answers in C++."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from msopgen.expr import bodies
from msopgen.model.operator import Operator, Tensor
from msopgen.model.rules import MAX_ITEMS, MAX_NESTED_ITEMS, Call, Literal, Name, Node, Rule, Sort, Symbol


class RuleFault(ValueError):
    """The expression has no value for these inputs."""


class Undecided(Exception):
    """The expression calls `unknown()`, or reads values that were not given."""


class Bound(int):
    """A size given by `at_most`: the kernel sets the real one."""


class Evaluation:
    """`shapes` has a list of tensors' shapes for each input, which is empty or missing for an absent one.

    `attrs` lacks those that keep their defaults, and `values` has the flat contents of `op.value_inputs`.
    """

    def __init__(
        self,
        op: Operator,
        shapes: Mapping[str, Sequence[Sequence[int]]],
        attrs: Mapping[str, Any] | None = None,
        values: Mapping[str, Iterable[Any]] | None = None,
    ) -> None:
        self._op = op
        self._shapes = {port.name: [list(map(int, shape)) for shape in shapes.get(port.name, ())] for port in op.inputs}
        counts = {port.count: len(self._shapes[port.name]) for port in op.inputs if port.count}
        defaults = {attr.name: counts[attr.name] if op.is_implied(attr) else attr.default for attr in op.attrs}
        self._attrs = defaults | dict(attrs or {})
        self._values = {name: list(items) for name, items in (values or {}).items()}
        self._parts: dict[tuple[str, int, int], Any] = {}

    def unmet(self) -> str | None:
        """Why the first requirement that fails does. One that cannot be decided passes."""
        for requirement in self._op.requires:
            try:
                if not self.value(requirement.tree):
                    return f"requires {requirement.text}{self._shown(requirement, ', but ')}"
            except RuleFault as fault:
                return f"requires {requirement.text}, but {fault}{self._shown(requirement, ': ')}"
            except Undecided:
                continue
        return None

    def shape(self, output: Tensor, index: int = 0, count: int = 1) -> list[int] | None:
        """Of tensor `index` of the `count` that the output has. None if it is undecided. Raises RuleFault."""
        try:
            sizes = self.value(self._op.rule_of(output).tree, index, count)
        except Undecided:
            return None
        if any(size < 0 for size in sizes):
            raise RuleFault("a size is negative")
        return [size if isinstance(size, Bound) else int(size) for size in sizes]

    def value(self, node: Node, index: int = 0, count: int = 1) -> Any:
        """Of any typed node. Raises RuleFault and Undecided."""
        try:
            return self._value(node, {}, (index, count), 1)
        except ZeroDivisionError:
            raise RuleFault("division by zero") from None
        except IndexError:
            raise RuleFault("an axis is out of range") from None
        except (ValueError, OverflowError) as error:
            raise RuleFault(str(error)) from None

    def _shown(self, requirement: Rule, start: str) -> str:
        parts = []
        for name in requirement.shown:
            try:
                parts.append(f"{name.label} is {_text(self.value(name))}")
            except (RuleFault, Undecided):
                parts.append(f"{name.label} is ?")
        return start + ", ".join(parts) if parts else ""

    def _value(self, node: Node, local: dict[str, Any], member: tuple[int, int], repeats: int) -> Any:
        """`repeats` is how often the comprehensions around the node evaluate it."""
        if isinstance(node, Literal):
            return node.value
        if isinstance(node, Name):
            return local[node.name] if node.symbol is Symbol.LOCAL else self._named(node, member)
        name, args = node.function, node.args
        if name == "if":
            return self._value(args[1 if self._value(args[0], local, member, repeats) else 2], local, member, repeats)
        if name in ("and", "or"):
            left = self._value(args[0], local, member, repeats)
            return self._value(args[1], local, member, repeats) if bool(left) == (name == "and") else left
        if name == "for":
            return self._comprehension(node, local, member, repeats)
        values = [self._value(arg, local, member, repeats) for arg in args]
        if node.sort and node.sort.item and name in _LENGTHS:
            _afford(_LENGTHS[name](*values), 1 if name == "+" else repeats, MAX_ITEMS)
        if repeats > 1 and name not in ("index", "len", "rank"):
            # C++ has no such limit, since it gets through the longest lists allowed in a moment.
            _afford(max((len(value) for value in values if isinstance(value, list)), default=0) // 16, repeats, 2**63)
        result = (_OPERATORS.get(name) or getattr(bodies, name))(*values)
        return float(result) if node.sort is Sort.FLOAT else bodies.checked(result)

    def _comprehension(self, node: Call, local: dict[str, Any], member: tuple[int, int], repeats: int) -> list[Any]:
        item, condition, variables, *sources = node.args
        assert isinstance(variables, Call)
        names = [variable.name for variable in variables.args if isinstance(variable, Name)]
        rows = list(zip(*(self._value(source, local, member, repeats) for source in sources), strict=False))
        _afford(len(rows), repeats, len(rows))
        scopes = ((local | dict(zip(names, row, strict=True)), member, repeats * len(rows)) for row in rows)
        return [self._value(item, *scope) for scope in scopes if self._value(condition, *scope)]

    def _named(self, name: Name, member: tuple[int, int]) -> Any:
        if name.symbol is Symbol.PART:
            return self._part(name.name, member)
        if name.symbol is Symbol.ATTRIBUTE:
            if self._attrs[name.name] is None:
                raise RuleFault(f"attribute {name.name} is missing")
            return _listed(self._attrs[name.name])
        shapes = self._shapes[name.name]
        if name.symbol in (Symbol.PRESENT, Symbol.TENSORS):
            return shapes if name.symbol is Symbol.TENSORS else bool(shapes)
        if name.symbol is Symbol.VALUES:
            if shapes and name.name not in self._values:
                raise Undecided
            convert: Callable[[Any], Any] = float if name.sort is Sort.FLOATS else int
            return [bodies.checked(convert(item)) for item in self._values.get(name.name, ())]
        if not shapes and name.symbol is Symbol.INPUT:
            raise RuleFault("a dynamic input has no tensors")
        return shapes[member[0] if len(shapes) == member[1] else 0] if shapes else []

    def _part(self, name: str, member: tuple[int, int]) -> Any:
        """All are evaluated once and in order, so that a long chain of them needs no deep recursion."""
        for part in self._op.lets:
            if (key := (part.name, *member)) not in self._parts:
                try:
                    self._parts[key] = self.value(part.tree, *member)
                except (RuleFault, Undecided) as problem:
                    self._parts[key] = problem
            if part.name == name:
                break
        if isinstance(value := self._parts[name, member[0], member[1]], Exception):
            raise value
        return value


def _afford(length: int, repeats: int, most: int) -> None:
    if length > most or (repeats > 1 and length * repeats > MAX_NESTED_ITEMS):
        raise RuleFault("a list is too long")


def _listed(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return [_listed(item) for item in value] if isinstance(value, (list, tuple)) else value


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ", ".join([*map(_text, value[:16]), *(["..."] if value[16:] else [])]) + "]"
    return f'"{value}"' if isinstance(value, str) else f"{value:g}" if isinstance(value, float) else str(value).lower()


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise RuleFault("an exponent is negative")
    return int(base ** (exponent if abs(base) < 2 else min(exponent, 64)))


def _unknown() -> None:
    raise Undecided


def _times(a: Any, b: Any) -> Any:
    return [] if a == [] or b == [] else a * b


_LENGTHS: dict[str, Callable[..., int]] = {
    "range": bodies.range_length,
    "+": lambda a, b: len(a) + len(b),
    "*": lambda a, b: len(a) * max(b, 0) if isinstance(a, list) else len(b) * max(a, 0),
}
_OPERATORS: dict[str, Callable[..., Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": _times, "/": operator.truediv, "//": operator.floordiv},
    **{"%": operator.mod, "**": _power, "==": operator.eq, "!=": operator.ne, "not": operator.not_},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "index": operator.getitem},
    "in": lambda item, items: any(item == other for other in items),
    "list": lambda *items: list(items),
    "slice": lambda items, *bounds: items[slice(*bounds)],
    "unknown": _unknown,
    "at_most": Bound,
}
