"""PyTorch's symbolic sizes and numbers as trees, and what a trace assumed of them as requirements."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import takewhile
from typing import Any

import sympy
import torch
from torch._dynamo.source import ConstantSource
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv

from msopgen.expr.text import unparse
from msopgen.model.rules import Call, Literal, Name, Node
from msopgen.readers.pytorch.implied import fewest

SYMBOLIC = (torch.SymInt, torch.SymFloat)
_FUNCTIONS = {
    **{"Mul": "*", "And": "and", "Or": "or", "Not": "not", "Max": "max", "Min": "min", "Abs": "abs"},
    **dict.fromkeys(("FloorDiv", "CleanDiv"), "//"),
    **dict.fromkeys(("Mod", "PythonMod"), "%"),
    **dict.fromkeys(("IntTrueDiv", "FloatTrueDiv"), "/"),
    **dict.fromkeys(("Pow", "FloatPow", "PowByNatural"), "**"),
    **{"FloorToInt": "floor", "CeilToInt": "ceil", "OpaqueUnaryFn_sqrt": "sqrt", "OpaqueUnaryFn_log2": "log2"},
}
_HUGE = 1 << 30  # only the bounds of slices and of index types are compared with such numbers


class Unstatable(Exception):
    """The arguments are what is wrong, and a remedy."""


def hint(value: Any) -> Any:
    """The example's value, without assuming that it is always that."""
    if isinstance(value, list | tuple):
        return [hint(item) for item in value]
    return value.node.hint if isinstance(value, SYMBOLIC) else value


class Symbols:
    def __init__(self, from_end: bool, leading: Collection[str]) -> None:
        self.env: Any = ShapeEnv(duck_shape=False)
        self.from_end = from_end  # axes count from the last, so that the text may serve every rank
        self.numbers: dict[Any, str] = {}
        self.shapes: dict[str, list[Any]] = {}
        self.used: set[Any] = set()
        self._leading = leading  # the inputs whose first sizes are written as a part of their shape
        self._sizes: dict[Any, tuple[str, int]] = {}
        self._ignored: set[int] = set()
        self._checked: set[Any] = set()  # the guards that PyTorch's own code made
        self._broadcast: list[tuple[Any, Any]] = []

    def shape(self, name: str, example: Collection[int]) -> list[Any]:
        sizes = []
        for axis, size in enumerate(example):
            if size > 1:
                symbol = self.env.create_symbol(size, ConstantSource(f"{name}_{axis}"), DimDynamic.DYNAMIC)
                self._sizes[symbol] = name, axis - len(example) * self.from_end
                size = self.env.create_symintnode(symbol, hint=size)
            sizes.append(size)
        self.shapes[name] = [_expr(size) for size in sizes]
        return sizes

    def number(self, name: str, example: float) -> Any:
        symbol = self.env.create_unspecified_symbol(example, ConstantSource(name), DimDynamic.DYNAMIC)
        self.numbers[symbol] = name
        return (self.env.create_symfloatnode if isinstance(example, float) else self.env.create_symintnode)(
            symbol, hint=example
        )

    @contextmanager
    def inside(self, keeps_bounds: bool) -> Iterator[None]:
        """Within PyTorch, most comparisons of sizes are about strides, which a formula does not have."""
        start = len(self.env.guards)
        yield
        for number, guard in enumerate(self.env.guards[start:], start):
            self._checked.add(expr := guard.expr)
            is_bound = keeps_bounds and isinstance(expr, sympy.Rel) and not isinstance(expr, sympy.Ne)
            if not (isinstance(expr, sympy.Eq) or is_bound or expr.free_symbols <= self.numbers.keys()):
                self._ignored.add(number)

    def broadcasts(self, operand: Any, result: Any) -> None:
        pairs = zip(reversed(operand.shape), reversed(result.shape), strict=False)
        self._broadcast += [(_expr(a), _expr(b)) for a, b in pairs if _expr(a) not in (1, _expr(b))]

    def in_formula(self, value: Any) -> Node:
        self.used |= (expr := _expr(value)).free_symbols
        return self._tree(expr, in_formula=True)

    def as_shape(self, items: Sequence[Any]) -> tuple[Node, int] | None:
        """The input's shape, or its first part, that a list starts with, and how many items that is."""
        sizes = [self.env.replace(_expr(item)) for item in takewhile(lambda item: isinstance(item, SYMBOLIC), items)]
        for name, own in self.shapes.items():
            count, shape = _common(sizes, list(map(self.env.replace, own))), Call("shape", (Name(name),))
            if count and (count == len(own) == len(items) or name in self._leading):
                self.used.update(*(_expr(item).free_symbols for item in items[:count]))
                return _first(shape, len(own) - count), count
        return None

    @property
    def reads_sizes(self) -> bool:
        others = (guard.free_symbols for guard in self._guards() if not isinstance(guard, sympy.Eq))
        return not self.used.union(*others).isdisjoint(self._sizes)

    def fixed(self) -> set[str]:
        """The numbers whose example has become part of the trace."""
        stated = {symbol for guard in self._guards() if _is_plain(guard) for symbol in guard.free_symbols}
        return {name for symbol, name in self.numbers.items() if symbol in stated and not self._owner(symbol)}

    def fixed_sizes(self) -> list[str]:
        known = {size: same for size in self._sizes if (same := self.env.replace(size)).is_number}
        return [f"`{unparse(self._tree(size))}` is {value}" for size, value in known.items()]

    def branches(self) -> list[str]:
        """How the user's own comparisons came out, unless they fix a value."""
        own = (guard for guard in self._guards() if guard not in self._checked)
        return [f"`{unparse(self._tree(guard))}`" for guard in own if not _is_plain(guard)]

    def lets(self) -> dict[str, str]:
        """The numbers that can only be a size, such as a module's `num_features`."""
        owners = {name: self._owner(symbol) for symbol, name in self.numbers.items()}
        return {name: unparse(self._tree(owner)) for name, owner in owners.items() if owner is not None}

    def requirements(self, any_rank: Collection[str], not_one: Collection[Any]) -> list[str]:
        found, earlier = [], dict[str, list[Any]]()
        for name, own in self.shapes.items():
            sizes = [self.env.replace(size) for size in own]
            whole = next((other for other, theirs in earlier.items() if sizes and theirs[-len(sizes) :] == sizes), None)
            leads = {other: _common(sizes, earlier[other]) for other in earlier if {name, other} <= set(any_rank)}
            if whole and len(sizes) == len(earlier[whole]) and (name in any_rank) == (whole in any_rank):
                found.append(f"{name} == {whole}")
            elif whole and name not in any_rank and self.from_end:
                found.append(f"{name} == {whole}[-{len(sizes)}:]")
            elif any(leads.values()):
                other, count = max(leads.items(), key=lambda item: item[1])
                sides = _first(Name(name), len(own) - count), _first(Name(other), len(earlier[other]) - count)
                known = {axis: size for axis, size in self._known(name, own) if axis >= count - len(own)}
                rest = (f"{name}[{axis}] == {size}" for axis, size in known.items())
                found.append(" and ".join([" == ".join(map(unparse, sides)), *rest]))
            else:
                known = dict(self._known(name, own))
                if name not in any_rank and len(known) == len(own):
                    found.append(f"{name} == [{', '.join(known.values())}]")
                else:
                    rank = [] if name in any_rank else [f"rank({name}) == {len(own)}"]
                    found.append(" and ".join(rank + [f"{name}[{axis}] == {size}" for axis, size in known.items()]))
            earlier[name] = sizes
        guards, stated, checked = self._guards(), list[Node](), list[Node]()
        for guard in guards:
            if not _is_plain(guard):
                is_whole = all(symbol.is_integer for symbol in guard.free_symbols)
                (checked if guard in self._checked and is_whole else stated).append(self._tree(guard))
        read = self.used.union(*(guard.free_symbols for guard in guards))
        for size, whole in self._broadcast:
            if whole.free_symbols & read:
                checked.append(Call("in", (self._tree(size), Call("list", (Literal(1), self._tree(whole))))))
        found += map(unparse, fewest(stated, checked))
        found += [f"{unparse(self._tree(_expr(size)))} != 1" for size in not_one]
        return list(dict.fromkeys(filter(None, found)))

    def _known(self, name: str, sizes: list[Any]) -> Iterator[tuple[int, str]]:
        for axis, size in enumerate(sizes, -len(sizes) * self.from_end):
            same = self.env.replace(size)
            if (same := same if same.is_number else self._owner(size)) != size or size.is_number:
                yield axis, unparse(self._tree(same))

    def _guards(self) -> list[Any]:
        kept = (guard.expr for number, guard in enumerate(self.env.guards) if number not in self._ignored)
        return [guard for guard in kept if all(abs(number) < _HUGE for number in guard.atoms(sympy.Integer))]

    def _owner(self, symbol: Any) -> Any:
        """The first size that is always equal to it."""
        same = self.env.replace(symbol)
        return None if same.is_number else next((size for size in self._sizes if self.env.replace(size) == same), None)

    def _tree(self, expr: Any, in_formula: bool = False) -> Node:
        if expr in self.numbers:
            return Name(self.numbers[expr])
        if expr in self._sizes:
            name, axis = self._sizes[self._owner(expr) or expr]
            return Call("size" if in_formula else "index", (Name(name), Literal(axis)))
        if expr.is_number and expr.is_real:
            return Literal(int(expr) if expr.is_Integer else float(expr))
        kind = type(expr).__name__
        if kind == "Add":
            first, *terms = sorted(expr.args, key=lambda term: (term.could_extract_minus_sign(), term.is_number))
            tree = self._tree(first, in_formula)
            for term in terms:
                sign, term = ("-", -term) if term.could_extract_minus_sign() else ("+", term)
                tree = Call(sign, (tree, self._tree(term, in_formula)))
            return tree
        args = [self._tree(arg, in_formula) for arg in expr.args]
        if kind in ("ToFloat", "Identity"):
            return args[0]
        if kind == "Mul" and args[0] in (Literal(1), Literal(-1)):
            rest = reduce(lambda a, b: Call("*", (a, b)), args[1:])
            return rest if args[0] == Literal(1) else Call("neg", (rest,))
        if not (name := expr.rel_op if isinstance(expr, sympy.Rel) else _FUNCTIONS.get(kind, "")):
            raise Unstatable(f"it works a number out with `{kind}`", "use arithmetic, `min` and `max`")
        name = f"{name}imum" if in_formula and name in ("min", "max") else name
        return Call(name, (args[0],)) if len(args) == 1 else reduce(lambda a, b: Call(name, (a, b)), args)


def _expr(value: Any) -> Any:
    return value.node.expr if isinstance(value, SYMBOLIC) else sympy.Integer(value)


def _is_plain(guard: Any) -> bool:
    return isinstance(guard, sympy.Eq) and all(side.is_Atom for side in guard.args)


def _common(sizes: Sequence[Any], others: Sequence[Any]) -> int:
    """How many symbols both start with."""
    return sum(takewhile(bool, (a == b and not a.is_number for a, b in zip(sizes, others, strict=False))))


def _first(shape: Node, but: int) -> Node:
    return Call("slice", (shape, Literal(None), Literal(-but), Literal(None))) if but else shape
