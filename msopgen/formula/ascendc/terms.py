"""What a kernel computes for each tile, once every view has been moved onto the tensors that it reads."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from msopgen.formula.functions import Function
from msopgen.formula.nodes import Constant, Gather, Join, Reduce, Scan, Scatter, Value, View, assert_never
from msopgen.model.dtypes import DType
from msopgen.model.rules import Literal


@dataclass(frozen=True)
class Like:
    """Broadcast to the shape of that value, or with `reshapes` given its shape."""

    value: Value
    reshapes: bool = False


@dataclass(frozen=True)
class Part:
    """What one part of a join covers."""

    join: Join
    number: int


@dataclass(frozen=True)
class Lookup:
    """The places that a gather reads, or that a scatter adds to."""

    by: Gather | Scatter
    ids: Place


@dataclass(frozen=True)
class Crop:
    """As many terms as a scatter has indices."""

    by: Scatter


@dataclass(frozen=True)
class Factor:
    """A side of a matrix product, with an axis for the other side."""

    is_left: bool


Step = View | Like | Part | Lookup | Crop | Factor


@dataclass(frozen=True)
class Output:
    port: int
    value: Value


@dataclass(frozen=True)
class Ranking:
    """Each term's position in its reduction, or each element's along the axis of its join."""

    of: Reduce | Join


CubeType = DType | int  # or the dtype of that port


class Cube(NamedTuple):
    """A Matmul object."""

    type: CubeType
    turned: tuple[bool, bool]  # whether each side is stored as its transpose


@dataclass(frozen=True)
class Staged:
    """A side of a matrix product in the workspace, as its Matmul object takes it."""

    side: Value
    type: CubeType
    is_turned: bool


@dataclass(frozen=True)
class Place:
    """Elements in global memory. A value that is no input or position waits in the workspace."""

    source: Value | Output | Ranking | Staged
    index: tuple[Step, ...] = ()

    def then(self, *steps: Step) -> Place:
        return Place(self.source, (*self.index, *steps))


@dataclass(eq=False)
class Read:
    place: Place
    type: DType
    name: str
    is_whole: bool = False  # it is a matrix product, and the terms of a reduction

    @property
    def per_row(self) -> bool:
        """It is a statistic, of which a tile may hold just one for each row."""
        return isinstance(self.place.source, Reduce) and not self.is_whole


@dataclass(eq=False)
class Call:
    """A function of elements; without one, a conversion to `type`, which with `stored` rounds as that dtype would."""

    function: Function | None
    args: tuple[Term, ...]
    type: DType
    origin: Value | None = None
    stored: DType | None = None
    name: str = field(default="", kw_only=True)  # with a remark, for a step that the formula does not spell
    remark: str = field(default="", kw_only=True)
    per_row: bool = field(init=False)

    def __post_init__(self) -> None:
        tensors = [arg for arg in self.args if not isinstance(arg, Single)]
        self.per_row = bool(tensors) and all(arg.per_row for arg in tensors)


@dataclass(frozen=True)
class Single:
    """One value for the whole call, which the tiling function works out."""

    value: Value

    @property
    def type(self) -> DType:
        return self.value.types[0]


Term = Read | Call | Single


@dataclass
class Side:
    place: Place | None  # where the cube reads it, if the dtype and the strides allow
    term: Term | None  # and otherwise what is staged
    staged: Place | None = None


class Product(NamedTuple):
    number: int  # of its object
    cube: Cube
    sides: list[Side]


@dataclass(eq=False)
class Job:
    """One result of the kernel. The tiling function decides which jobs share a pass."""

    name: str
    to: Place
    term: Term
    by: Reduce | Scan | None = None  # what is done with the terms, if they are not just stored
    overwrites: bool = False  # an input
    product: Product | None = None  # the cube may compute it instead
    rounds: bool = False  # its term is a float, of which the nearest byte is stored
    follows: Job | None = None  # the maximum, if it is sum(exp(x - amax(x))); the mean, if it is a variance
    counter: Job | None = None  # of a variance: where the cores that share a row leave their counts of terms

    @property
    def reads(self) -> list[Read]:
        return [term for term in terms_of(self.term) if isinstance(term, Read)]


def listing(jobs: list[Job]) -> str:
    """A line for each job, with the kinds of step in each index."""

    def indexed(name: str, place: Place) -> str:
        return name + (f"[{', '.join(type(step).__name__ for step in place.index)}]" if place.index else "")

    def text(term: Term) -> str:
        match term:
            case Read():
                return indexed(term.name, term.place)
            case Call():
                return f"{term.function.name if term.function else term.type.value}({', '.join(map(text, term.args))})"
            case Single():
                return str(term.value.value) if isinstance(term.value, Constant) else term.value.name or "single"
            case _:
                assert_never(term)

    def line(job: Job) -> str:
        return f"{indexed(job.name, job.to)} = {f'{job.by.function.name} of ' if job.by else ''}{text(job.term)}"

    return "\n".join(map(line, jobs))


def terms_of(root: Term) -> list[Term]:
    """What it is computed from, and itself, with arguments first."""
    found: dict[Term, None] = {}
    waiting = [(root, False)]
    while waiting:
        term, is_ready = waiting.pop()
        if is_ready or not isinstance(term, Call):
            found.setdefault(term)
        elif term not in found:
            # The deeper argument first, so that an operand is not loaded long before it is used.
            args = sorted(term.args, key=lambda arg: not isinstance(arg, Call))
            waiting += [(term, True), *((arg, False) for arg in reversed(args))]
    return list(found)


def is_pair(first: Job, second: Job) -> bool:
    """Whether they are amax(x) and sum(exp(x - amax(x))), or mean(x) and a sum or mean of (x - mean(x)) ** 2."""
    centre, total = first.by, second.by
    if not (isinstance(centre, Reduce) and isinstance(total, Reduce) and centre.keep_dims.typed == Literal(True)):
        return False
    if (total.axes.typed, total.empty_is_all) != (centre.axes.typed, centre.empty_is_all):
        return False
    match centre.function.name, total.function.name, second.term:
        case "amax", "sum", Call(Function(name="exp"), (Call(Function(name="-"), (terms, Read(place))),)):
            return terms is first.term and place == first.to
        case "mean", "sum" | "mean", Call(Function(name="square" | "*"), (gap, *others)) if set(others) <= {gap}:
            match gap:
                case Call(Function(name="-"), (terms, Read(place))):
                    return terms is first.term and place == first.to
    return False
