"""Finds the matrix product that the 910B's cube can take: the only one, of two inputs that have one float dtype."""

from __future__ import annotations

from typing import NamedTuple

from msopgen.formula.ascendc.schedule import Schedule
from msopgen.formula.ascendc.terms import Call, Factor, Job, Lookup, Place, Read
from msopgen.formula.nodes import Input, Transpose
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator

_FLOATS = {DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32}


class Side(NamedTuple):
    port: int
    place: Place

    @property
    def is_transposed(self) -> str:
        """The tiling function checks it against the strides."""
        return "true" if any(isinstance(step, Transpose) for step in self.place.index) else "false"


class Product(NamedTuple):
    job: Job  # which computes it where the cube does not
    left: Side
    right: Side


def product_in(op: Operator, schedule: Schedule) -> Product | None:
    jobs = [job for job in schedule.jobs if job.by in schedule.products]
    if len(jobs) != 1 or schedule.members or not isinstance(jobs[0].term, Call):
        return None
    sides = []
    for term in jobs[0].term.args:
        if not isinstance(term, Read) or not isinstance(term.place.source, Input):
            return None
        *index, last = term.place.index
        tensor = op.ports[term.place.source.port]
        if tensor.optional or not isinstance(last, Factor) or any(isinstance(step, Lookup) for step in index):
            return None
        sides.append(Side(term.place.source.port, Place(term.place.source, tuple(index))))
    left, right = (op.ports[side.port].dtypes for side in sides)
    together = len(set(left)) == 1 or any({side.port for side in sides} <= set(group.ports) for group in op.groups)
    return Product(jobs[0], *sides) if together and left == right and _FLOATS.issuperset(left) else None
