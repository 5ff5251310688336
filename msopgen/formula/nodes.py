"""The graph of a formula: a class for each kind of value, and a class for each way of viewing one.

Ranks are known only when the operator is called. So axes and sizes are expressions in the language of shapes, and a
view is a step that the generated code applies to an offset and strides.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import count
from typing import Any, NamedTuple, NoReturn, TypeVar

from msopgen.formula.functions import Function
from msopgen.model.dtypes import DType
from msopgen.model.rules import Node


def assert_never(value: NoReturn) -> NoReturn:
    """Ends a `match`, so that mypy lists each place that a new kind must reach. Python 3.10 lacks its own."""
    raise AssertionError(f"unhandled: {value!r}")


class Shaped(NamedTuple):
    """An expression in the language of shapes, as it was written and with its sorts."""

    written: Node
    typed: Node


@dataclass(frozen=True)
class Span:
    """`start:stop:step` along one axis, with Python's meaning."""

    axis: Shaped
    start: Shaped | None = None
    stop: Shaped | None = None
    step: Shaped | None = None


@dataclass(frozen=True)
class Pick:
    """One position along an axis, which is dropped."""

    axis: Shaped
    at: Shaped


@dataclass(frozen=True)
class NewAxis:
    """Of size 1. `axis` counts in the result."""

    axis: Shaped


@dataclass(frozen=True)
class Transpose:
    permutation: Shaped


@dataclass(frozen=True)
class Reshape:
    dims: Shaped


@dataclass(frozen=True)
class BroadcastTo:
    dims: Shaped


View = Span | Pick | NewAxis | Transpose | Reshape | BroadcastTo

_ORDER = count()


@dataclass(eq=False, kw_only=True, repr=False)
class _Value:
    """The positional fields of a kind say what the value is. These only describe it."""

    offset: int = 0  # into the formula's text
    name: str = ""  # the first that the formula gives it
    types: tuple[DType, ...] = ()  # once it is lowered: one for each variant that is compiled with it
    order: int = field(init=False)  # above that of its arguments
    args: tuple[Value, ...] = field(init=False)  # the values among its fields
    varies: bool = field(init=False)  # it is a tensor, and not one number for the whole call

    def __post_init__(self) -> None:
        self.order = next(_ORDER)
        self.args = tuple(part for part in parts_of(self) if isinstance(part, Value))
        self.varies = not isinstance(self, _ELEMENTWISE) or any(arg.varies for arg in self.args)


@dataclass(eq=False, repr=False)
class Constant(_Value):
    value: bool | int | float | str


@dataclass(eq=False, repr=False)
class Attribute(_Value):
    attribute: str


@dataclass(eq=False, repr=False)
class Present(_Value):
    port: int


@dataclass(eq=False, repr=False)
class Measure(_Value):
    """One value from the language of shapes, such as `numel(x)` or `scales[0]`."""

    expression: Shaped


@dataclass(eq=False, repr=False)
class Input(_Value):
    """A dynamic port can only be a part of a `Join`, where it stands for all its tensors."""

    port: int


@dataclass(eq=False, repr=False)
class Position(_Value):
    """A tensor of that shape, of each element's position along the axis: `index` and `arange`."""

    dims: Shaped
    axis: Shaped


@dataclass(eq=False, repr=False)
class Map(_Value):
    """A function of elements, with broadcasting."""

    function: Function
    operands: tuple[Value, ...]


@dataclass(eq=False, repr=False)
class Branch(_Value):
    """A conditional of which only one side is computed, and gives the shape. Lowering makes each side a path."""

    condition: Value
    chosen: Value
    otherwise: Value


@dataclass(eq=False, repr=False)
class Cast(_Value):
    """`astype`: the value that a tensor of that dtype would hold, or of the dtype of that port."""

    source: Value
    to: DType | int
    stored: tuple[DType, ...] = ()  # once it is lowered: that dtype in each variant


@dataclass(eq=False, repr=False)
class Convert(_Value):
    """To its `types`. Only lowering makes these. With `exact`, an integer that does not fit fails the call."""

    source: Value
    exact: bool = False


@dataclass(eq=False, repr=False)
class Load(_Value):
    """A value read through an index: the views in turn. It has no storage of its own, and its source may be single."""

    source: Value
    index: tuple[View, ...]


@dataclass(eq=False, repr=False)
class Gather(_Value):
    """A load whose index along one axis is data: `take`, or with `along`, `take_along_axis`."""

    source: Value
    ids: Value
    axis: Shaped
    along: bool


@dataclass(eq=False, repr=False)
class Scatter(_Value):
    """`base`, with a term added for each of `ids`, which says where along the axis.

    As in PyTorch, `terms` may be larger than `ids`, and so may `base`. `terms` also broadcast.
    """

    base: Value
    ids: Value
    terms: Value
    axis: Shaped


@dataclass(eq=False, repr=False)
class Join(_Value):
    """`concatenate`. To stack, each part gets a new axis first."""

    parts: tuple[Value, ...]
    axis: Shaped


@dataclass(eq=False, repr=False)
class Reduce(_Value):
    function: Function
    terms: Value
    axes: Shaped
    keep_dims: Shaped
    empty_is_all: bool = True  # and otherwise no axes reduce nothing
    is_shift: bool = False  # it only keeps `exp` in range, so any result will do for no terms
    within: str = field(default="", kw_only=True)  # the function that the formula calls, if this is a step of it

    @property
    def needs_terms(self) -> bool:
        return self.function.name in ("amax", "amin", "argmax", "argmin") and not self.is_shift


@dataclass(eq=False, repr=False)
class Scan(_Value):
    """The running results of a reduction along one axis."""

    function: Function
    terms: Value
    axis: Shaped


@dataclass(eq=False, repr=False)
class Contract(_Value):
    """`left @ right`"""

    left: Value
    right: Value


Single = Constant | Attribute | Present | Measure  # one value for the whole call
Moved = Load | Gather | Scatter | Join  # elements change their places
Value = Single | Input | Position | Map | Branch | Cast | Convert | Moved | Reduce | Scan | Contract

_ELEMENTWISE = Single | Map | Branch | Cast | Convert
_V = TypeVar("_V", bound=Value)


class Result(NamedTuple):
    port: int  # in `Operator.ports`: an output, or an input that changes
    value: Value


class Graph:
    """Keeps each distinct value once."""

    def __init__(self) -> None:
        self._values: dict[tuple[object, ...], Any] = {}

    def __len__(self) -> int:
        return len(self._values)

    def add(self, value: _V) -> _V:
        # 1, 1.0 and true are equal in Python, and so are the two zeros.
        what = [repr(value.value)] if isinstance(value, Constant) else _meaning(value).values()
        known: _V = self._values.setdefault((type(value), value.types, *what), value)
        return known


def function_of(value: Value) -> str:
    """The name of the function that a map applies, and nothing for other kinds."""
    return value.function.name if isinstance(value, Map) else ""


def with_args(value: _V, args: Iterable[Value], **changes: Any) -> _V:
    """A copy that is computed from other arguments."""
    others = iter(args)

    def swapped(part: object) -> object:
        if isinstance(part, Value):
            return next(others)
        return tuple(map(swapped, part)) if type(part) is tuple else part

    own: dict[str, Any] = {name: swapped(part) for name, part in _meaning(value).items()}
    return replace(value, **own | changes)


def values_of(roots: Iterable[Value], inner: Callable[[Value], Iterable[Value]] | None = None) -> list[Value]:
    """What the roots are computed from, and themselves, with arguments first."""
    found, waiting = set(), list(roots)
    while waiting:
        if (value := waiting.pop()) not in found:
            found.add(value)
            waiting += inner(value) if inner else value.args
    return sorted(found, key=lambda value: value.order)


def expressions_of(value: Value) -> list[Shaped]:
    """Its own parts in the language of shapes."""
    views: Sequence[View] = value.index if isinstance(value, Load) else ()
    return [part for owner in (value, *views) for part in parts_of(owner) if isinstance(part, Shaped)]


def _meaning(owner: _Value | View) -> dict[str, object]:
    return {each.name: getattr(owner, each.name) for each in fields(owner) if each.kw_only is not True}


def parts_of(owner: _Value | View) -> Iterator[Any]:
    for part in _meaning(owner).values():
        yield from part if type(part) is tuple else (part,)
