"""Which cores a kernel runs on, where a chip has separate ones for the cube and for vectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Kind(NamedTuple):
    """The cores of one block, as C++ expressions."""

    cubes: str
    vectors: str


VECTOR, CUBE = Kind("0", "1"), Kind("1", "0")
_TASK_TYPES = {
    "KERNEL_TYPE_AIC_ONLY": CUBE,
    "KERNEL_TYPE_MIX_AIC_1_0": CUBE,
    "KERNEL_TYPE_MIX_AIC_1_1": Kind("1", "1"),
    "KERNEL_TYPE_MIX_AIC_1_2": Kind("1", "2"),
}


def unmarked(task_types: Sequence[str]) -> Kind:
    """Of a kernel with no mark before its name. `task_types` are what KERNEL_TASK_TYPE_DEFAULT is given."""
    return _TASK_TYPES.get(task_types[0], VECTOR) if task_types else VECTOR
