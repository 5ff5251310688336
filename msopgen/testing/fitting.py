"""Change default shapes until they satisfy an operator's `requires` and shape rules."""

from __future__ import annotations

import random
from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np

from msopgen.expr.evaluate import Evaluation, RuleFault, Undecided
from msopgen.model.operator import Operator
from msopgen.model.rules import Call, Name, Node, Sort, walk
from msopgen.testing.arguments import tensor_specs
from msopgen.testing.setups import Setup, attribute_values

_STEPS, _STEPS_PER_TRY = 3000, 300
_MAX_RANK = 8
_MAX_ELEMENTS = 1 << 20
_SIZES = (2, 3, 4, 5, 6, 7, 8, 12, 16, 32)
# For timing: about a million elements at each rank.
_LARGE = ((1024, 1024), (1 << 20,), (16, 256, 256), (4, 16, 128, 128), (4, 4, 16, 64, 64))


def evaluation(op: Operator, setup: Setup) -> Evaluation:
    attrs = attribute_values(op, setup)
    specs = {tensor.name: tensor_specs(op, tensor, setup.inputs[tensor.name], attrs) for tensor in op.inputs}
    shapes = {name: [getattr(spec, "shape", spec) for spec in own] for name, own in specs.items()}
    arrays = {t.name: spec for t in op.value_inputs for spec in specs[t.name][:1] if isinstance(spec, np.ndarray)}
    stated = {attr.name: attrs[attr.name] for attr in op.attrs if not op.is_implied(attr)}
    return Evaluation(op, shapes, stated, {name: array.reshape(-1).tolist() for name, array in arrays.items()})


def fits(op: Operator, setup: Setup) -> bool:
    return _distance(op, setup)[0] == 0


def fitted(op: Operator, start: Setup) -> Setup | None:
    """A seeded local search, which keeps as much of `start` as it can. Arrays and absent inputs stay as they are."""
    rng = random.Random(0)
    free = [name for name, spec in start.inputs.items() if isinstance(spec, tuple)]
    if not _attrs_can_fit(op, start):
        return None
    for step in range(_STEPS if free else 1):
        if step % _STEPS_PER_TRY == 0:
            setup, (distance, hints) = start, _distance(op, start)
        if distance == 0:
            return setup
        if free and (changed := _changed(setup, free, hints, rng)):
            new_distance, new_hints = _distance(op, changed)
            # The first try only improves. Later ones also wander on level ground, where two changes are needed.
            if new_distance < distance or (new_distance == distance and step >= _STEPS_PER_TRY):
                setup, distance, hints = changed, new_distance, new_hints
    return None


def enlarged(op: Operator, setup: Setup) -> Setup:
    """Large enough to time. The inputs that have the first one's rank grow, and the others follow as they must."""
    ranks = [len(spec) for spec in setup.inputs.values() if isinstance(spec, tuple)]
    for shape in sorted(_LARGE, key=lambda shape: bool(op.requires) and [len(shape)] != ranks[:1]):
        inputs = {
            name: shape if isinstance(spec, tuple) and len(spec) == ranks[0] else spec
            for name, spec in setup.inputs.items()
        }
        if found := fitted(op, setup._replace(inputs=inputs)):
            return found
    return setup


def _attrs_can_fit(op: Operator, setup: Setup) -> bool:
    """No shape mends a requirement that speaks of attributes alone."""
    conditions = (part for requirement in op.requires for part in _conjuncts(requirement.tree))
    return not any(
        _miss(evaluation(op, setup), condition)
        for condition in conditions
        if all(op.attr(node.name) for node in walk(condition) if isinstance(node, Name))
    )


def _distance(op: Operator, setup: Setup) -> tuple[float, list[Any]]:
    """How far the setup is from fitting, and the numbers and shapes that its unmet conditions speak of."""
    evaluated, distance = evaluation(op, setup), 0.0
    hints: list[Any] = []
    for condition in (part for tree in _requirements(op) for part in _conjuncts(tree)):
        if miss := _miss(evaluated, condition):
            distance += miss
            hints += _hints(evaluated, condition)
    for output in op.outputs:
        try:
            evaluated.shape(output)
        except RuleFault:
            distance += 0.1  # a rule tends to fault because a requirement is unmet, so those weigh more
            hints += _hints(evaluated, op.rule_of(output).tree)
    return distance, hints


def _requirements(op: Operator) -> list[Node]:
    stated = [requirement.tree for requirement in op.requires]
    if not op.compute:
        return stated
    from msopgen.formula.conditions import shape_conditions

    return stated + shape_conditions(op)


def _conjuncts(node: Node) -> list[Node]:
    if isinstance(node, Call) and node.function == "and":
        return [part for argument in node.args for part in _conjuncts(argument)]
    return [node]


def _miss(evaluated: Evaluation, condition: Node) -> float:
    try:
        if evaluated.value(condition):
            return 0
        if isinstance(condition, Call) and condition.function in ("==", "<", "<=", ">", ">="):
            left, right = map(evaluated.value, condition.args)
            if isinstance(left, int) and isinstance(right, int):
                return 1 - 0.5 / (1 + abs(left - right))
    except Undecided:
        return 0
    except RuleFault:
        return 1.5
    return 1


def _hints(evaluated: Evaluation, tree: Node) -> Iterator[Any]:
    for node in walk(tree):
        if getattr(node, "sort", None) in (Sort.INT, Sort.INTS):
            try:
                yield evaluated.value(node)
            except (RuleFault, Undecided, KeyError):  # the last is a comprehension's variable, outside its loop
                continue


def _changed(setup: Setup, free: list[str], hints: list[Any], rng: random.Random) -> Setup | None:
    name = rng.choice(free)
    shape = list(setup.inputs[name])
    lists = [hint for hint in hints if isinstance(hint, list)] + [list(setup.inputs[other]) for other in free]
    numbers = [n for hint in hints for n in (hint if isinstance(hint, list) else [hint]) if (n or 0) > 0]
    size = rng.choice(numbers if numbers and rng.random() < 0.7 else _SIZES)
    axis, move = rng.randrange(len(shape) or 1), rng.random()
    if move < 0.15:
        shape = rng.choice(lists)
    elif move < 0.3 or not shape:
        shape.insert(axis, rng.choice(_SIZES[:6]))
    elif move < 0.5:
        del shape[axis]
    elif move < 0.6:
        shape[axis] = size * max(shape[axis] // size, rng.choice((1, 2, 3)))
    else:
        shape[axis] = size
    if len(shape) > _MAX_RANK or min(shape, default=0) < 0 or prod(shape) > _MAX_ELEMENTS:
        return None
    # Inputs that are alike often have to stay alike.
    alike = [other for other in free if setup.inputs[other] == setup.inputs[name]] if rng.random() < 0.3 else [name]
    return setup._replace(inputs={**setup.inputs, **dict.fromkeys(alike, tuple(map(int, shape)))})
