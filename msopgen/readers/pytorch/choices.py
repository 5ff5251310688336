"""One formula from several traces, which differ in whether an optional tensor is there or a flag is set."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from msopgen.expr.text import unparse
from msopgen.formula.script import Lines
from msopgen.model.rules import Call, Literal, Name, Node

Choice = frozenset[str]  # the optional tensors that are absent and the flags that are false
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "/": 1}


class Merger:
    """Puts each conditional around the least that differs. `names` are the user's for the lines, and follow them."""

    def __init__(self, lines: Lines, tensors: Collection[str], names: dict[Node, str]) -> None:
        self._lines, self._tensors, self._names = lines, tensors, names
        self._numbers: dict[object, int] = {}  # one for each distinct value, in a line of its own or not
        self._of_lines: dict[Node, int] = {}
        self._inside: list[frozenset[int]] = []
        self._data: list[frozenset[str]] = []  # the inputs whose elements each reads
        self._merged: dict[tuple[int, int, str], Node] = {}

    def value(self, nodes: Mapping[Choice, Node], among: Sequence[str], off: Choice = frozenset()) -> Node:
        if not among:
            return nodes[off]
        *others, name = among
        return self._either(self.value(nodes, others, off), self.value(nodes, others, off | {name}), name)

    def requirements(self, texts: Mapping[Choice, list[str]], among: Sequence[str]) -> list[str]:
        """Each holds only for the choices whose trace had it."""
        found = []
        for text in dict.fromkeys(text for own in texts.values() for text in own):
            having = [off for off, own in texts.items() if text in own]
            deciding = [name for name in among if any(off ^ {name} not in having for off in having)]
            for off in having:
                conditions = (("" if name in off else "not ") + unparse(self._condition(name)) for name in deciding)
                found.append(" or ".join([*conditions, f"({text})" if deciding and " and " in text else text]))
        return list(dict.fromkeys(found))

    def _condition(self, name: str) -> Node:
        return Call("present", (Name(name),)) if name in self._tensors else Name(name)

    def _number(self, node: Node) -> int:
        if isinstance(node, Name) and node in self._of_lines:
            return self._of_lines[node]
        tree = self._lines.tree(node)
        args = tuple(map(self._number, tree.args)) if isinstance(tree, Call) else ()
        key = (tree.function, args) if isinstance(tree, Call) else unparse(tree)
        if key not in self._numbers:
            self._numbers[key] = len(self._inside)
            self._inside.append(frozenset(args).union(*(self._inside[arg] for arg in args)))
            is_measure = isinstance(tree, Call) and tree.function in ("size", "shape", "present", "finfo")
            own = frozenset([tree.name] if isinstance(tree, Name) and tree.name in self._tensors else [])
            self._data.append(own if is_measure else own.union(*(self._data[arg] for arg in args)))
        if isinstance(node, Name):
            self._of_lines[node] = self._numbers[key]
        return self._numbers[key]

    def _either(self, on: Node, off: Node, name: str) -> Node:
        key = self._number(on), self._number(off), name
        if key[0] == key[1]:
            return on
        if key not in self._merged:
            tree = self._joined(on, off, name)
            self._merged[key] = self._lines.line(tree) if isinstance(on, Name) else tree
            if on in self._names:
                self._names.setdefault(self._merged[key], self._names.pop(on))
        return self._merged[key]

    def _joined(self, on: Node, off: Node, name: str) -> Node:
        first, second, condition = self._number(on), self._number(off), self._condition(name)
        a, b = self._lines.tree(on), self._lines.tree(off)
        if isinstance(a, Call) and a.function in _NEUTRAL and name in self._tensors:
            for side in (1, 0) if a.function in "+*" else (1,):
                if a.args[side] == Name(name) and self._number(a.args[1 - side]) == second:
                    term = Call("if", (condition, Name(name), Literal(_NEUTRAL[a.function])))
                    return replace(a, args=(a.args[0], term) if side else (term, a.args[1]))
        is_step = second in self._inside[first] or first in self._inside[second]
        if isinstance(a, Call) and isinstance(b, Call) and not is_step and self._are_alike(a, b):
            return replace(a, args=tuple(self._either(p, q, name) for p, q in zip(a.args, b.args, strict=True)))
        # Without a view in it, a conditional would broadcast one side's inputs with the other's.
        if self._data[first] - {name} != self._data[second]:
            on = self._lines.line(on)
            on = Call("broadcast_to", (on, Call("shape", (on,))))
        return Call("if", (condition, on, off))

    def _are_alike(self, a: Node, b: Node) -> bool:
        """Whether they are one call, and differ in tensors alone."""

        def may_differ(p: Node, q: Node) -> bool:
            if self._number(p) == self._number(q):
                return True
            if any(isinstance(side, Call) and side.function == "list" for side in (p, q)):
                return self._are_alike(p, q)
            return bool(self._data[self._number(p)] and self._data[self._number(q)])

        if not (isinstance(a, Call) and isinstance(b, Call) and self._data[self._number(a)]):
            return False
        return (a.function, len(a.args)) == (b.function, len(b.args)) and all(map(may_differ, a.args, b.args))
