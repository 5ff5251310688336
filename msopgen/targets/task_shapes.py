"""From a task's ranges of sizes to a few shapes for its test. All sizes at their greatest would fit no machine."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import prod

from msopgen.model.operator import Operator
from msopgen.model.task import ANY_MORE, Form

Shapes = dict[str, tuple[int, ...]]  # by input

_MOST_ELEMENTS = 1 << 21
_UNALIGNED = (37, 7, 5, 3, 2, 2, 2, 2)  # from the last axis on


def task_shapes(op: Operator) -> list[Shapes]:
    """The smallest, each form with odd sizes, and each size once at its greatest. Empty if the task says too little."""
    ranges = {name: (least, most) for name, least, most in op.task.sizes}
    found: list[Shapes] = []
    stretched: set[str] = set()
    for forms in _variants(op):
        axes = {size: at for form in forms.values() for at, size in enumerate(reversed(form)) if not size.isdigit()}
        bounds = {size: ranges.get(size, (1, _MOST_ELEMENTS)) for size in axes}
        least = {size: low for size, (low, _) in bounds.items()}
        odd = {size: min(max(_UNALIGNED[axes[size]], low | 1), top) for size, (low, top) in bounds.items()}
        wanted = [[odd, least]] if found else [[least], [odd]]
        for size in (size for size in axes if size in ranges and size not in stretched):
            wanted.append([others | {size: bounds[size][1]} for others in (odd, least)])
        for choices in wanted:
            if (sizes := next((each for each in choices if _fits(_filled(forms, each))), None)) is not None:
                stretched.update(size for size, value in sizes.items() if value == bounds[size][1])
                found += [] if _filled(forms, sizes) in found else [_filled(forms, sizes)]
    return found


def takes_any_shape(op: Operator) -> bool:
    """Whether the default cases suit too, in which all inputs have one shape, of any rank."""
    forms = {own for _, own in op.task.shapes}
    return len(forms) == 1 and len({len(form) for form in _closed(*forms)}) > 1


def _closed(forms: tuple[Form, ...]) -> list[Form]:
    """An open form stands for each of its endings."""
    endings = ([form[-n:] for n in range(1, len(form))] if form[:1] == (ANY_MORE,) else [form] for form in forms)
    return list(dict.fromkeys(form for each in endings for form in each))


def _variants(op: Operator) -> Iterator[dict[str, Form]]:
    """The inputs' first forms go together, and so on. One that has fewer keeps its last."""
    stated = {name: _closed(forms) for name, forms in op.task.shapes}
    if op.task.sizes and all(tensor.name in stated for tensor in op.inputs):
        for number in range(max(map(len, stated.values()), default=0)):
            yield {name: forms[min(number, len(forms) - 1)] for name, forms in stated.items()}


def _filled(forms: Mapping[str, Form], sizes: Mapping[str, int]) -> Shapes:
    return {name: tuple(int(size) if size.isdigit() else sizes[size] for size in form) for name, form in forms.items()}


def _fits(shapes: Shapes) -> bool:
    return max(map(prod, shapes.values())) <= _MOST_ELEMENTS
