"""Gives a variant's matrix products their Matmul objects on the 910B, each of which has one dtype and orientation."""

from __future__ import annotations

from msopgen.formula.ascendc.terms import Call, Cube, CubeType, Like, Lookup, Place, Product, Read, Side, Step, Term
from msopgen.formula.dtypes import Variant
from msopgen.formula.nodes import Input, Position, Reshape, Transpose
from msopgen.model import rules
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator

_MOST_CUBES = 4  # in one kernel
_HALVES = {DType.FLOAT16, DType.BFLOAT16}
GENERAL = Cube(DType.FLOAT32, (False, False))  # any product can be staged for it


class Cubes:
    def __init__(self, op: Operator, variant: Variant) -> None:
        self.used: list[Cube] = []
        self._op, self._variant = op, variant

    def product(self, factors: list[Term], terms: list[Term]) -> Product:
        """`factors` are the sides as the vector unit multiplies them, and `terms` compute each side by itself."""
        left, right = map(self._type_of, terms)
        dtype = left if left == right or self._vary_together(left, right) else DType.FLOAT32
        places = [_in_memory(factor) for factor in factors]
        # What is rounded for the cube is written as the cube likes it.
        places = [None if dtype in _HALVES and isinstance(t, Call) else p for p, t in zip(places, terms, strict=True)]
        cube = Cube(dtype, (_is_turned(places[0]), _is_turned(places[1])))
        if cube not in self.used and len({*self.used, cube, GENERAL}) > _MOST_CUBES:
            cube = GENERAL
        if cube not in self.used:
            self.used.append(cube)
        sides = []
        for place, term in zip(places, terms, strict=True):
            own = self._port_type(place.source.port) if place and isinstance(place.source, Input) else DType.FLOAT32
            fits = (
                place
                and all(map(_keeps_order, place.index))
                and (own == cube.type or self._vary_together(own, cube.type))
            )
            if cube.type in _HALVES and isinstance(term, Call):
                term = term.args[0]  # which the store rounds
            sides.append(Side(place, None if fits else term))
        return Product(self.used.index(cube), cube, sides)

    def _type_of(self, term: Term) -> CubeType:
        """The narrowest that holds a side exactly."""
        if isinstance(term, Read) and isinstance(term.place.source, Input):
            own = self._port_type(term.place.source.port)
            return DType.FLOAT32 if isinstance(own, int) and self._op.ports[own].optional else own
        if isinstance(term, Call) and term.stored in _HALVES and term.args[0].type is DType.FLOAT32:
            return term.stored or DType.FLOAT32
        return DType.FLOAT32

    def _port_type(self, port: int) -> CubeType:
        dtypes = set(self._column(port))
        return dtypes.pop() if len(dtypes) == 1 else port

    def _column(self, port: int) -> list[DType]:
        """Its dtype in each combination that the variant serves."""
        group, ports = self._op.group_of(port), self._op.ports
        deciding = [each for each in group.ports if each in self._variant.ports and not ports[each].optional]
        rows = (dict(zip(group.ports, row, strict=True)) for row in group.rows)
        return [row[port] for row in rows if all(self._variant.serves(each, row[each]) for each in deciding)]

    def _vary_together(self, one: CubeType, other: CubeType) -> bool:
        if not isinstance(one, int) or not isinstance(other, int):
            return False
        return other in self._op.group_of(one).ports and self._column(one) == self._column(other)


def _in_memory(factor: Term) -> Place | None:
    """Without its last step, which gives it an axis for the other side."""
    if not isinstance(factor, Read) or isinstance(factor.place.source, Position):
        return None
    index = factor.place.index[:-1]
    return None if any(isinstance(step, Lookup) for step in index) else Place(factor.place.source, index)


def _keeps_order(step: Step) -> bool:
    return isinstance(step, Reshape) or (isinstance(step, Like) and step.reshapes)


def _is_turned(place: Place | None) -> bool:
    """A guess, since ranks are known only in a call. If the strides then disagree, the side is staged."""

    def moves_last(order: rules.Node) -> bool:
        if isinstance(order, rules.Call) and order.function == "list" and order.args:
            return order.args[-1] not in (rules.Literal(-1), rules.Literal(len(order.args) - 1))
        return True

    return bool(place and any(isinstance(s, Transpose) and moves_last(s.permutation.typed) for s in place.index))
