"""The values of C++ expressions: numbers, strings, vectors, pointers and calls."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Sequence
from typing import Any

from msopgen.readers.cpp import standard
from msopgen.readers.cpp.grammar import Tree
from msopgen.readers.cpp.index import Code, Index
from msopgen.readers.cpp.memory import OPAQUE, Braces, Closure, Memory, Overloads, Scope, Slot, Unsure

_CONSTANTS = {"true": True, "false": False, "nullptr": None, "NULL": None}


class Evaluator(ABC):
    def __init__(self, index: Index, steps: int) -> None:
        self.index, self.memory = index, Memory()
        self.steps_left = steps
        self.offset = 0  # of the code that is running

    @abstractmethod
    def invoke(self, function: Any, arguments: Sequence[Tree], scope: Scope) -> Any: ...

    @abstractmethod
    def apply(self, function: Any, *values: Any) -> Any: ...

    @abstractmethod
    def outer_name(self, name: Tree) -> Any:
        """The value of a name that the file does not define."""

    @abstractmethod
    def outer_call(self, name: Tree, arguments: Sequence[Tree], scope: Scope) -> Any:
        """Calls a function that the file does not define."""

    @abstractmethod
    def unknown_call(self, arguments: Sequence[Tree], scope: Scope) -> Any:
        """Accounts for all that a function which cannot be followed might do."""

    def step(self, tree: Tree) -> None:
        self.offset = tree.offset or self.offset
        self.steps_left -= 1
        if self.steps_left < 0:
            raise Unsure

    def decide(self, condition: Any) -> bool:
        if not isinstance(truth := self.truth(condition), bool):
            raise Unsure
        return truth

    def value(self, tree: Tree, scope: Scope) -> Any:
        self.step(tree)
        kind, text, parts, _ = tree
        match kind:
            case "number" | "char":
                return standard.literal(text)
            case "string":
                return text
            case "name":
                return self.load(scope[text]) if text in scope else self.named(tree, scope)
            case "braces":
                return Braces(self.value(part, scope) for part in parts)
            case "construct":
                return self.construct(text, [self.value(part, scope) for part in parts])
            case "lambda":
                copies = {name: Slot(self.memory.new(self.load(slot))) for name, slot in scope.items()}
                shared = {name: slot for name, slot in scope.items() if {"&", f"&{name}"} & set(text.split(","))}
                return Closure(Code(parts[0].parts, parts[1]), ChainMap(copies | shared))
            case "index":
                return self.item(self.value(parts[0], scope), self.value(parts[1], scope))
            case "choice":
                return self.choice(self.truth(self.value(parts[0], scope)), parts[1], parts[2], scope)
            case "binary" if text in ("&&", "||"):
                return self.logical(text, self.truth(self.value(parts[0], scope)), parts[1], scope)
            case "binary":
                return self.binary(text, self.value(parts[0], scope), self.value(parts[1], scope))
            case "unary":
                return self.unary(text, parts[0], scope)
            case "assign" | "postfix":
                new = self.value(parts[1], scope) if kind == "assign" else 1
                old = self.value(parts[0], scope) if text else None
                self.assign(parts[0], new := self.binary(text, old, new) if text else new, scope)
                return new if kind == "assign" else old
            case "call":
                return self.call(parts[0], parts[1:], scope)
            case "member":
                return self.field(self.value(parts[0], scope), text)
        return OPAQUE

    def named(self, name: Tree, scope: Scope) -> Any:
        if name.text in _CONSTANTS:
            return _CONSTANTS[name.text]
        found = self.index.find(name.text)
        if not found:
            return self.outer_name(name)
        if all(item.is_function for item in found):
            return Overloads(tuple(found), tuple(self.value(part, scope) for part in name.parts))
        variable = found[0].variable if len(found) == 1 and self.trusts(found[0].is_constant) else None
        return (
            self.load(self.declare(variable, variable.parts[1], ChainMap()))
            if variable and variable.parts[1:]
            else OPAQUE
        )

    def trusts(self, is_constant: bool) -> bool:
        """Whether a global variable is taken to have its first value."""
        return is_constant

    def choice(self, condition: Any, first: Tree, second: Tree, scope: Scope) -> Any:
        return self.value(first if self.decide(condition) else second, scope)

    def logical(self, sign: str, left: Any, right: Tree, scope: Scope) -> Any:
        return self.truth(self.value(right, scope)) if self.decide(left) == (sign == "&&") else sign == "||"

    def unary(self, sign: str, operand: Tree, scope: Scope) -> Any:
        if sign == "&":
            return self.slot(operand, scope) or self.value(operand, scope)
        value = self.value(operand, scope)
        if sign == "!":
            return self.binary("==", self.truth(value), False)
        if sign == "*":
            return self.load(value) if isinstance(value, Slot) else value
        return OPAQUE if sign == "~" else self.binary(sign, 0, value)

    def slot(self, tree: Tree, scope: Scope) -> Slot | None:
        """Where an expression's value is stored, if it is."""
        if tree.kind == "name":
            return scope.get(tree.text)
        if (tree.kind, tree.text) == ("unary", "*"):
            return pointer if isinstance(pointer := self.value(tree.parts[0], scope), Slot) else None
        if tree.kind == "index" and (whole := self.slot(tree.parts[0], scope)):
            return Slot(whole.cell, (*whole.path, self.value(tree.parts[1], scope)))
        return None

    def load(self, slot: Slot) -> Any:
        value = slot.cell.value
        for position in slot.path:
            value = self.item(value, position)
        return value

    def store(self, slot: Slot, value: Any) -> None:
        if slot.path:
            whole = Slot(slot.cell, slot.path[:-1])
            self.store(whole, self.with_item(self.load(whole), slot.path[-1], value))
        else:
            self.memory.write(slot.cell, self.converted(slot.cell.type, value))

    def assign(self, target: Tree, value: Any, scope: Scope) -> None:
        if not (slot := self.slot(target, scope)):
            raise Unsure
        self.store(slot, value)

    def declare(self, variable: Tree, initial: Tree | None, scope: Scope) -> Slot:
        kind = variable.parts[0]
        if kind.kind == "reference" and initial and (slot := self.slot(initial, scope)):
            return slot
        slot = Slot(self.memory.new(OPAQUE, kind.text if kind.kind == "type" else kind.kind, variable.text))
        sizes = [self.value(part, scope) for part in kind.parts]
        self.store(slot, self.value(initial, scope) if initial else self.construct(slot.cell.type, sizes))
        if sizes and initial and isinstance(items := self.load(slot), tuple) and isinstance(sizes[0], int):
            self.store(slot, items + standard.repeated(sizes[0] - len(items), 0))
        return slot

    def call(self, callee: Tree, arguments: Sequence[Tree], scope: Scope) -> Any:
        if callee.kind == "member":
            slot = self.slot(callee.parts[0], scope)
            receiver = self.load(slot) if slot else self.value(callee.parts[0], scope)
            if isinstance(receiver, Slot):
                slot, receiver = receiver, self.load(receiver)
            return self.method(receiver, slot, callee, arguments, scope)
        if callee.kind == "name" and callee.text not in scope and not self.index.find(callee.text):
            if standard.has_function(callee):
                return standard.call(self, callee, [self.value(argument, scope) for argument in arguments])
            return self.outer_call(callee, arguments, scope)
        return self.invoke(self.value(callee, scope), arguments, scope)

    def method(self, receiver: Any, slot: Slot | None, name: Tree, arguments: Sequence[Tree], scope: Scope) -> Any:
        if self.is_list(receiver) or isinstance(receiver, str):
            return standard.method(self, receiver, slot, name.text, [self.value(item, scope) for item in arguments])
        result = self.unknown_call(arguments, scope)
        if slot:
            self.store(slot, OPAQUE)
        return result

    # The operations on values, which a subclass extends to values of its own.

    def truth(self, value: Any) -> Any:
        return value if value is OPAQUE else value not in (None, 0)

    def binary(self, sign: str, left: Any, right: Any) -> Any:
        return standard.binary(sign, left, right)

    def converted(self, kind: str, value: Any) -> Any:
        if kind in standard.NUMBER_TYPES and isinstance(value, Braces):
            value = value[0] if value else 0
        return self.truth(value) if kind == "bool" else standard.converted(kind, value)

    def construct(self, kind: str, values: list[Any]) -> Any:
        return standard.construct(self, kind, values)

    def field(self, value: Any, name: str) -> Any:
        is_pair = standard.is_vector(value) and len(value) == 2 and name in ("first", "second")
        return value[("first", "second").index(name)] if is_pair else OPAQUE

    def is_list(self, value: Any) -> bool:
        return standard.is_vector(value)

    def length(self, items: Any) -> Any:
        return len(items)

    def repeated(self, count: Any, item: Any) -> Any:
        return standard.repeated(count, item) if isinstance(count, int) else OPAQUE

    def joined(self, first: Any, second: Any) -> Any:
        return standard.bounded((*first, *second)) if self.is_list(first) and self.is_list(second) else OPAQUE

    def part(self, items: Any, begin: Any, end: Any) -> Any:
        return items[begin:end] if isinstance(begin, int) and isinstance(end, int) else OPAQUE

    def item(self, items: Any, position: Any) -> Any:
        return items[position] if standard.has_item(items, position) else OPAQUE

    def with_item(self, items: Any, position: Any, item: Any) -> Any:
        return (*items[:position], item, *items[position + 1 :]) if standard.has_item(items, position) else OPAQUE
