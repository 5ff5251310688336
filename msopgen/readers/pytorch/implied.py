"""PyTorch checks one fact about sizes in many ways. Trying small sizes shows which of its checks add nothing."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from msopgen.expr.text import unparse
from msopgen.model.rules import Call, Literal, Name, Node, walk

_SAMPLES, _ENOUGH = 30_000, 30
_FUNCTIONS: dict[str, Any] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "neg": np.negative, "max": np.maximum, "min": np.minimum},
    **{"//": lambda a, b: np.floor(a / b), "%": lambda a, b: a - b * np.floor(a / b), "**": np.power},
    **{"==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal},
    **{"and": np.logical_and, "or": np.logical_or, "not": np.logical_not},
    **{"list": lambda *items: items, "in": lambda a, items: (a == items[0]) | (a == items[1])},
}


def fewest(stated: Sequence[Node], checked: Sequence[Node]) -> list[Node]:
    """All that the user's code `stated`, and as few as will do of what PyTorch `checked`, or of plainer ones."""
    if not checked:
        return list(stated)
    parts = [node for tree in (*stated, *checked) for node in walk(tree)]
    numbers = {abs(node.value) for node in parts if isinstance(node, Literal) and isinstance(node.value, int)}
    pool = {*range(2, 13), *(n * times + more for n in numbers if n > 4 for times in (1, 2, 3) for more in (-1, 0, 1))}
    rng, samples, truths = np.random.default_rng(0), dict[str, Any](), dict[Node, Any]()

    def value(node: Node) -> Any:
        if isinstance(node, Literal):
            return node.value
        if isinstance(node, Call) and node.function != "index":
            return _FUNCTIONS[node.function](*map(value, node.args))
        if (name := unparse(node)) not in samples:
            small = range(-2, 2) if isinstance(node, Name) else ()  # a trace takes no size below 2
            samples[name] = rng.choice([*small, *sorted(pool)], _SAMPLES).astype(float)
        return samples[name]

    def follows(tree: Node, others: Sequence[Node]) -> bool:
        holds = np.logical_and.reduce([np.ones(_SAMPLES, bool), *(truths[each] for each in others if each in truths)])
        return tree in truths and holds.sum() >= _ENOUGH and bool(truths[tree][holds].all())

    quotients = (node.args for node in parts if isinstance(node, Call) and node.function == "//")
    divisible = [Call("==", (Call("%", args), Literal(0))) for args in quotients]
    for tree in dict.fromkeys([*stated, *checked, *divisible]):
        with suppress(KeyError), np.errstate(all="ignore"):  # a function that is not listed keeps its check
            truths[tree] = np.broadcast_to(value(tree), _SAMPLES)
    kept = list(dict.fromkeys([*checked, *(tree for tree in divisible if follows(tree, [*stated, *checked]))]))
    for tree in sorted(kept, key=lambda tree: -len(unparse(tree))):
        if follows(tree, [*stated, *(other for other in kept if other != tree)]):
            kept.remove(tree)
    return [*stated, *kept]
