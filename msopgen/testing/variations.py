"""Other values of an operator's attributes. A kernel that ignores one would pass without them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from math import isfinite
from typing import Any

from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Operator
from msopgen.model.rules import Name, walk
from msopgen.testing.setups import Setup, Standing, attribute_values, bounds_among, example

# A definition seldom states these ranges, since the name does.
_AXIS = re.compile(r"axis|axes|(^|_)dims?($|_)|perm", re.I)
_ENUMERATION = re.compile(r"mode|type|format|layout|reduction|approx|method", re.I)
_EPSILON = re.compile(r"eps", re.I)
# These are compared with the data or computed with it. Other integers may count axes, bits or steps.
_OPERAND = re.compile(
    r"(^|_)(limit|bound|min|max|lo|hi|low|high|lower|upper|cap|threshold|val|value|fill|const|constant|scalar|other"
    r"|addend|bias|alpha|beta|multiplier|divisor|modulus)$",
    re.I,
)
_MOST_INT = 2**31 - 1
_ITEMS_VARIED = 4
# Each is negative in every narrower integer, and the integers' own are not exact in a float of their width.
_PAST_16_BITS = 2**15 + 2**7 + 1
_WIDE = {
    DType.FLOAT32: _PAST_16_BITS,
    DType.FLOAT64: _PAST_16_BITS,
    DType.INT32: 2**24 + _PAST_16_BITS,
    DType.INT64: 2**53 + 2**31 + _PAST_16_BITS,
}


def other_attrs(op: Operator, setup: Setup, stated: Collection[str]) -> Iterator[Setup]:
    """Each attribute that is not `stated` at other values, one at a time and then together.

    Where nothing is stated, a flag and a value that is listed as `allowed` must be taken.
    """
    singles = list(_one_at_a_time(op, setup, stated))
    yield from singles
    # While one is 0 or 1, the order in which two are applied does not show. Integers often do not go together.
    firsts = {single.varied[0]: single for single in reversed(singles)}
    kinds = {attr.name: attr.kind.element for attr in op.attrs if attr.name in firsts}
    for names in dict.fromkeys((tuple(name for name in kinds if kinds[name] is not AttrKind.INT), tuple(kinds))):
        attrs = {**setup.attrs, **{name: firsts[name].attrs[name] for name in names}}
        for low, high in bounds_among([name for name in names if type(attrs[name]) in (int, float)]):
            attrs |= {high: round(attrs[low] + 1, 6)} if attrs[low] >= attrs[high] else {}
        if len(names) > 1:
            yield setup._replace(attrs=attrs, standing=Standing.GUESS, varied=names)


def _one_at_a_time(op: Operator, setup: Setup, stated: Collection[str]) -> Iterator[Setup]:
    selectors = {group.selector for group in op.groups}
    usual = {attr.name: example(op, attr) for attr in op.attrs} | dict(setup.attrs)
    for attr in op.attrs:
        if attr in selectors or op.is_implied(attr) or attr.name in stated:
            continue
        listed = () if attr.kind.is_list else attr.allowed or ((False, True) if attr.kind is AttrKind.BOOL else ())
        standing = setup.standing if listed and not stated else Standing.GUESS
        values: Sequence[Any] = listed or (_lists if attr.kind.is_list else _numbers)(attr, usual[attr.name])
        counts = any(tensor.count == attr.name for tensor in op.ports)
        for value in dict.fromkeys(value for value in values if value != usual[attr.name]):
            if not (counts and (len(value) != len(usual[attr.name]) if attr.kind.is_list else value < 1)):
                changed = {**setup.attrs, attr.name: value, **_other_bound(attr.name, value, usual)}
                yield setup._replace(attrs=changed, standing=standing, varied=(attr.name,))


def wide_attrs(op: Operator, dtypes: Sequence[DType], setup: Setup, stated: Collection[str]) -> Iterator[Setup]:
    """Each integer attribute that may be an operand, at a value that only the tensors' own width holds."""
    if not (wide := min((_WIDE.get(dtype, 0) for dtype in dtypes if dtype is not DType.BOOL), default=0)):
        return
    sizes = {node.name for output in op.outputs for node in walk(op.rule_of(output).tree) if isinstance(node, Name)}
    usual = attribute_values(op, setup)
    for attr in op.attrs:
        is_open = not (attr.allowed or attr.name in stated or attr.name in sizes or op.is_implied(attr))
        if attr.kind is AttrKind.INT and is_open and not is_axis(attr.name):
            changed = {**setup.attrs, attr.name: wide, **_other_bound(attr.name, wide, usual)}
            yield setup._replace(attrs=changed, standing=Standing.GUESS, varied=(attr.name,))


def is_named_as_operand(name: str) -> bool:
    return bool(_OPERAND.search(name))


def is_axis(name: str) -> bool:
    return bool(_AXIS.search(name))


def _other_bound(name: str, value: Any, usual: dict[str, Any]) -> dict[str, Any]:
    """A bound that passes its partner takes it along."""
    for low, high in bounds_among([other for other, own in usual.items() if type(own) in (int, float)]):
        if name == low and value >= usual[high]:
            return {high: round(value + 1, 6)}
        if name == high and value <= usual[low]:
            return {low: round(value - 1, 6)}
    return {}


def _numbers(attr: Attribute, usual: Any) -> list[Any]:
    if attr.kind not in (AttrKind.INT, AttrKind.FLOAT):
        return []
    guesses = _ints(attr.name, usual) if attr.kind is AttrKind.INT else _floats(attr.name, usual)
    return [value for value in guesses if attr.minimum is None or value >= attr.minimum]


def _ints(name: str, usual: int) -> tuple[int, ...]:
    above = usual + 1 if usual < _MOST_INT else usual - 1
    if is_axis(name):
        return above, 0, 1, -1, -2
    if _ENUMERATION.search(name):
        return (above,)
    return above, 1 if usual > 1 else 3, -(usual or 2)


def _floats(name: str, usual: float) -> tuple[float, ...]:
    """One nearby, one across 1, and one across 0. Few of them are exact in half precision."""
    if not isfinite(usual) or abs(usual) > 1e30:  # it stands for "none"
        return 0.7, 2.7, -1.3
    # This keeps a probability between 0 and 1, and makes an epsilon large enough to show.
    near = float(f"{usual * 0.75 + 0.125:.3g}")
    near = 0.7 if near == usual else near
    if _EPSILON.search(name):
        return (near,)
    across = [*([2.7] if min(usual, near) <= 1 else []), *([0.3] if not 0 < min(usual, near) < 1 else [])]
    return near, *across, *([-1.3] if usual >= 0 else [])


def _lists(attr: Attribute, usual: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Each item alone, which shows two that are swapped; all of them; another order; and other lengths."""
    kind, usual = attr.kind.element, tuple(usual)

    def others(item: Any) -> Sequence[Any]:
        if attr.allowed:
            return [value for value in attr.allowed if value != item]
        if kind is AttrKind.LIST_INT:
            return [tuple(number + 1 for number in item)]
        if kind in (AttrKind.INT, AttrKind.FLOAT):
            return _ints(attr.name, item) if kind is AttrKind.INT else _floats(attr.name, item)
        return [not item] if kind is AttrKind.BOOL else []

    if not usual:
        first = {AttrKind.INT: 1, AttrKind.FLOAT: 0.5, AttrKind.BOOL: True}.get(kind)
        usual = attr.allowed[:1] or (() if first is None else (first,))
    choices = list(map(others, usual))
    if not usual or not all(choices):
        return [usual[::-1]]
    found = [usual, usual[::-1]]
    found += [(*usual[:at], own[0], *usual[at + 1 :]) for at, own in enumerate(choices[:_ITEMS_VARIED])]
    found += zip(*choices, strict=False)
    if is_axis(attr.name) and kind is AttrKind.INT:
        found += [(*usual[1:], usual[0]), (0, -1), (1, 2)]
        found = [axes for axes in found if len(set(axes)) == len(axes)]
    return [items for items in found if len(items) >= (attr.minimum or 0)]
