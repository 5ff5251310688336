"""What is known of the terms on one path through the code."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from msopgen.readers.shapes.terms import OPPOSITES, Term, is_op, linear, make, sort_of

Bounds = tuple[float, float]
_ANY: Bounds = (-math.inf, math.inf)


def _range_of(sign: str) -> Bounds:
    """Of `a - b`, where `a sign b`."""
    ranges = {"==": (0, 0), "<": (-math.inf, -1), "<=": (-math.inf, 0), ">": (1, math.inf), ">=": (0, math.inf)}
    return ranges.get(sign, _ANY)


def _is_shape(items: Any) -> bool:
    return is_op(items, "input", "member") or (is_op(items, "slice") and _is_shape(items.args[0]))


@dataclass(frozen=True, eq=False)
class Facts:
    truths: frozenset[Term] = frozenset()
    ranges: Mapping[frozenset[tuple[Term, int]], Bounds] = field(default_factory=dict)  # of sums without a constant
    choices: Mapping[Term, tuple[str, ...]] = field(default_factory=dict)  # what a string may still be

    def assuming(self, condition: Any) -> Facts:
        if not isinstance(condition, Term):
            return self
        facts = replace(self, truths=self.truths | {condition})
        if condition.op == "and":
            return facts.assuming(condition.args[0]).assuming(condition.args[1])
        if condition.op not in OPPOSITES:
            return facts
        left, right = condition.args
        if isinstance(right, str):
            rest = tuple(item for item in self.choices.get(left, ()) if item != right)
            return replace(facts, choices={**self.choices, left: (right,) if condition.op == "==" else rest})
        if sort_of(left) != "int":
            return facts
        difference = make("-", left, right)
        (low, high), (least, most) = self.bounds(difference), _range_of(condition.op)
        if condition.op == "!=":
            least, most = 1 if low == 0 else least, -1 if high == 0 else most
        parts = linear(difference)
        constant = parts.pop(None, 0)
        narrowed = max(low, least) - constant, min(high, most) - constant
        return replace(facts, ranges={**self.ranges, frozenset(parts.items()): narrowed})

    def bounds(self, value: Any) -> Bounds:
        parts = linear(value)
        constant = parts.pop(None, 0)
        low = high = 0.0
        for part, factor in parts.items():
            ends = [factor * end for end in self._narrowed({part: 1}, self._own_bounds(part))]
            low, high = low + min(ends), high + max(ends)
        low, high = self._narrowed(parts, (low, high))
        return low + constant, high + constant

    def _narrowed(self, parts: Mapping[Term, int], bounds: Bounds) -> Bounds:
        low, high = self.ranges.get(frozenset(parts.items()), _ANY)
        least, most = self.ranges.get(frozenset((part, -factor) for part, factor in parts.items()), _ANY)
        return max(bounds[0], low, -most), min(bounds[1], high, -least)

    def _own_bounds(self, part: Any) -> Bounds:
        if is_op(part, "len", "abs") or (is_op(part, "index", "numel", "prod", "sum") and _is_shape(part.args[0])):
            return 0, math.inf
        if not is_op(part, "if", "min", "max", "*", "//", "%"):
            return _ANY
        (low, high), (least, most) = map(self.bounds, part.args[-2:])
        if part.op in ("if", "min", "max"):
            return (max if part.op == "max" else min)(low, least), (min if part.op == "min" else max)(high, most)
        if min(low, least) < 0:
            return _ANY
        if part.op == "//" and least == most > 0:
            return low // least, math.inf
        return low * least if part.op == "*" else 0, math.inf

    def least(self, value: Any) -> float:
        return self.bounds(value)[0]

    def settled(self, value: Any) -> Any:
        """A constant, if the value can only be one."""
        if isinstance(value, Term) and value.sort == "int":
            low, high = self.bounds(value)
            return int(low) if low == high else value
        return value

    def resolve(self, condition: Any) -> Any:
        """Without the parts that are known."""
        if not isinstance(condition, Term):
            return condition
        if condition in self.truths or make("not", condition) in self.truths:
            return condition in self.truths
        if condition.op in ("and", "or", "not"):
            return make(condition.op, *map(self.resolve, condition.args))
        if condition.op not in OPPOSITES:
            return condition
        left, right = condition.args
        if isinstance(right, str) and (choices := self.choices.get(left)):
            outcomes = {(item == right) == (condition.op == "==") for item in choices}
            return outcomes.pop() if len(outcomes) == 1 else condition
        if sort_of(left) == "int":
            low, high = self.bounds(make("-", left, right))
            for sign, holds in ((condition.op, True), (OPPOSITES[condition.op], False)):
                least, most = _range_of(sign)
                if (low > 0 or high < 0) if sign == "!=" else (least <= low and high <= most):
                    return holds
        return condition
