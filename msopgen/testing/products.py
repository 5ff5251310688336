"""The case for kernels whose tiling comes from Matmul's library."""

from __future__ import annotations

from msopgen.diagnostics import MsopgenError
from msopgen.testing import untested
from msopgen.testing.case import Reference
from msopgen.testing.series import Series
from msopgen.testing.subject import Subject

_WHY = "a Matmul tiling that is legal but awkward: uneven shares, idle cores, tails, and another order of tiles"


def tiles_products(subject: Subject) -> bool:
    try:
        return subject.emulator is not None and subject.emulator.tiles_products
    except MsopgenError:
        return False  # the other cases report it


class AwkwardCase(Series):
    """The emulator's usual tiling is kinder than CANN's, and a kernel has to serve any."""

    def _make_calls(self, reference: Reference | None) -> None:
        __tracebackhide__ = True
        untested.RECORD.gap(f"{self._op.name} with CANN's own Matmul tiling, which differs from the two tried here")
        awkward = self._subject.under(tiles_awkwardly=True)
        for setup in self._setups:
            self._takes(self._case(setup, awkward), reference, _WHY)
