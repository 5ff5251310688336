"""FRACTAL_NZ, in which a port's tensor lies on the device while its callers give and get plain arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msopgen.host.ascendc.opdef import Slot
from msopgen.host.calls.arrays import numpy_dtype
from msopgen.host.calls.request import Array

_ROWS = 16


class Fractals(NamedTuple):
    """The last two axes are cut into strips of `width` columns, and padded with zeros to whole fractals."""

    width: int

    def shape(self, plain: Sequence[int]) -> tuple[int, ...]:
        *batch, rows, columns = _as_matrix(plain)
        return (*batch, -(-columns // self.width), -(-rows // _ROWS), _ROWS, self.width)

    def packed(self, plain: Array) -> Array:
        *batch, strips, height, _, _ = shape = self.shape(plain.shape)
        *_, rows, columns = matrix = _as_matrix(plain.shape)
        padded = np.zeros((*batch, height * _ROWS, strips * self.width), plain.dtype)
        padded[..., :rows, :columns] = plain.reshape(matrix)
        return padded.reshape(*batch, height * _ROWS, strips, self.width).swapaxes(-2, -3).copy().reshape(shape)

    def unpack(self, packed: Array, plain: Array) -> None:
        *batch, strips, height, _, _ = packed.shape
        *_, rows, columns = _as_matrix(plain.shape)
        padded = np.moveaxis(packed, -4, -2).reshape(*batch, height * _ROWS, strips * self.width)
        plain[...] = padded[..., :rows, :columns].reshape(plain.shape)


def fractals_of(slot: Slot, *, is_output: bool) -> Fractals | None:
    """A factor's strips have 32 bytes. Those of sums have at least 16 columns."""
    if slot.format != "FRACTAL_NZ":
        return None
    width = 32 // numpy_dtype(slot.dtype).itemsize
    return Fractals(max(width, _ROWS) if is_output else width)


def _as_matrix(shape: Sequence[int]) -> tuple[int, ...]:
    return (1,) * (2 - len(shape)) + tuple(shape)
