"""The calls of a kernel for one tile, and the tensors between them."""

from __future__ import annotations

from dataclasses import dataclass, field

from msopgen.formula.ascendc.library import Body
from msopgen.formula.ascendc.terms import Job, Read, Term
from msopgen.model.dtypes import DType

WIDE = (DType.INT64, DType.UINT64)


@dataclass(eq=False)
class Tensor:
    type: DType
    per_row: bool
    name: str = ""  # the formula's, if it has one
    read: Read | None = None  # what is loaded into it
    stored_by: Job | None = None  # it may be computed in that result's image
    slot: int = -1
    same_as: Tensor | None = None

    @property
    def home(self) -> Tensor:
        return self.same_as.home if self.same_as else self

    @property
    def slots(self) -> range:
        return range(self.slot, self.slot + (2 if self.type in WIDE else 1))


@dataclass
class Statement:
    """In `line`, {0} is the result and the arguments follow."""

    line: str
    result: Tensor | None
    args: list[Tensor | Job | Read | str]
    jobs: frozenset[Job]  # it is needed only for these
    conditions: frozenset[str] = frozenset()  # and only if these single values hold
    in_place: bool = False  # the result may be an argument's memory
    is_guarded: bool = True  # and otherwise the call itself asks whether its job is in the pass
    body: Body | None = None  # of a function of elements
    headers: set[str] = field(default_factory=set)
    finishes: Term | None = None  # the term of which it is the last statement

    @property
    def read(self) -> list[Tensor]:
        return [arg.home for arg in self.args if isinstance(arg, Tensor)]
