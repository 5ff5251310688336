"""How generated code tells which variant of a formula the ports' dtypes call for."""

from __future__ import annotations

from collections.abc import Sequence

from msopgen.formula.dtypes import Variant
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator


def deciding_ports(op: Operator, variants: Sequence[Variant]) -> list[int]:
    """Few ports that tell the variants apart, and for choice those that are always there."""
    chosen: list[int] = []

    def distinct(ports: list[int]) -> int:
        return len({tuple(variant.stored[port] for port in ports) for variant in variants})

    for port in sorted(variants[0].ports, key=lambda port: op.ports[port].optional):
        if distinct([*chosen, port]) > distinct(chosen):
            chosen.append(port)
    return chosen


def dtypes_for(op: Operator, variant: Variant, port: int) -> list[DType]:
    return [dtype for dtype in op.ports[port].dtype_set if variant.serves(port, dtype)]
