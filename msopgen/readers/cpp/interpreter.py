"""Runs C++ statements on plain values. A subclass supplies the library that the code calls."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Sequence
from typing import Any

from msopgen.readers.cpp.evaluator import Evaluator
from msopgen.readers.cpp.grammar import Tree
from msopgen.readers.cpp.index import Code
from msopgen.readers.cpp.memory import OPAQUE, Closure, Overloads, Scope, Slot, Unsure
from msopgen.readers.cpp.standard import is_vector

_CALL_DEPTH = 16


class Return(Exception):
    def __init__(self, value: Any) -> None:
        self.value = value


class Break(Exception):
    pass


class Continue(Exception):
    pass


class Interpreter(Evaluator):
    depth = 0

    def run(self, tree: Tree, scope: Scope) -> None:
        self.step(tree)
        parts = tree.parts
        match tree.kind:
            case "block":
                scope = scope.new_child()
                for part in parts:
                    self.run(part, scope)
            case "declare":
                for variable in parts:
                    scope[variable.text] = self.declare(
                        variable, variable.parts[1] if variable.parts[1:] else None, scope
                    )
            case "if":
                self.run(parts[1 if self.decide(self.value(parts[0], scope)) else 2], scope.new_child())
            case "for":
                self.run(parts[0], scope := scope.new_child())
                self.loop(tree, scope)
            case "each":
                self.each(parts[0], self.value(parts[1], scope), parts[2], scope)
            case "switch":
                self.switch(self.value(parts[0], scope), parts[1:], scope.new_child())
            case "return":
                raise Return(self.value(parts[0], scope) if parts else None)
            case "break":
                raise Break
            case "continue":
                raise Continue
            case "unparsed" | "name":  # a name on its own is a macro from a header that was not read
                raise Unsure
            case "assign":
                self.value(tree, scope)
            case _ if tree.kind != "case":
                self.discard(self.value(tree, scope))

    def discard(self, value: Any) -> None:
        """Gets the value of an expression that stands as a statement."""

    def iteration(self, body: Tree, scope: Scope) -> bool:
        """False if the loop is to end."""
        try:
            self.run(body, scope.new_child())
        except Continue:
            pass
        except Break:
            return False
        return True

    def loop(self, tree: Tree, scope: Scope) -> None:
        _, condition, step, body = tree.parts
        skip_test = tree.text == "do"
        while (skip_test or self.continues(self.value(condition, scope))) and self.iteration(body, scope):
            self.run(step, scope)
            skip_test = False

    def continues(self, condition: Any) -> bool:
        return self.decide(condition)

    def each(self, variable: Tree, items: Any, body: Tree, scope: Scope) -> None:
        if not is_vector(items):
            raise Unsure
        for item in items:
            cell = self.memory.new(item, name=variable.text)
            goes_on = self.iteration(body, scope.new_child({variable.text: Slot(cell)}))
            if variable.parts[0].kind == "reference" and cell.value is not item:
                raise Unsure
            if not goes_on:
                break

    def switch(self, value: Any, body: Sequence[Tree], scope: Scope) -> None:
        labels = [(index, part.parts) for index, part in enumerate(body) if part.kind == "case"]
        default = next((index for index, label in labels if not label), len(body))
        tests = ((index, self.binary("==", value, self.value(label[0], scope))) for index, label in labels if label)
        try:
            for statement in body[next((index for index, test in tests if self.decide(test)), default) :]:
                self.run(statement, scope)
        except Break:
            pass

    def invoke(self, function: Any, arguments: Sequence[Tree], scope: Scope) -> Any:
        if isinstance(function, Overloads):
            function = self.choose(function, len(arguments))
        if not isinstance(function, Closure):
            return self.unknown_call(arguments, scope)
        code, inner = function.code, function.scope.new_child()
        if self.depth == _CALL_DEPTH or not _takes(code, len(arguments)):
            raise Unsure
        for index, parameter in enumerate(code.parameters):
            given = arguments[index] if index < len(arguments) else parameter.parts[1]
            inner[parameter.text] = self.declare(parameter, given, scope)
        self.depth += 1
        try:
            for initialiser in code.initialisers:
                self.value(initialiser, inner)
            self.run(code.body, inner)
        except Return as returned:
            return returned.value
        finally:
            self.depth -= 1
        return OPAQUE

    def apply(self, function: Any, *values: Any) -> Any:
        scope = ChainMap({str(index): Slot(self.memory.new(value)) for index, value in enumerate(values)})
        return self.invoke(function, [Tree("name", name) for name in scope], scope)

    def choose(self, overloads: Overloads, count: int) -> Closure | None:
        """None unless exactly one fits. Types are unknown, so only the number of arguments tells overloads apart."""
        given = overloads.template_arguments
        fitting = [(item, item.code) for item in overloads.definitions if item.code and _takes(item.code, count)]
        specialised = [
            (item, code, tuple(self.value(part, ChainMap()) for part in code.specialised))
            for item, code in fitting
            if code.specialised
        ]
        if specialised and not (given and all(isinstance(value, int) for value in given)):
            return None
        exact = [(item, code) for item, code, values in specialised if values == given]
        found = exact or [(item, code) for item, code in fitting if not code.specialised]
        if len(found) != 1:
            return None
        item, code = found[0]
        bound = {name: Slot(self.memory.new(value)) for name, value in zip(item.template, given, strict=False)}
        return Closure(code, ChainMap(bound))


def _takes(code: Code, count: int) -> bool:
    return sum(len(item.parts) == 1 for item in code.parameters) <= count <= len(code.parameters)
