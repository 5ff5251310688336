"""The tiling keys that a kernel is built for and the one that a call chose, for the report of `msopgen test`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, islice, product

from msopgen.host import run_log
from msopgen.host.ascendc.glue import OF_INPUT
from msopgen.host.ascendc.host import Tiling
from msopgen.host.ascendc.opdef import Json, OpDef
from msopgen.host.ascendc.sources import KernelSource
from msopgen.host.calls.request import DTYPES

_MOST_INSTANCES = 1000


def note_built(op_def: OpDef, kernel: KernelSource) -> None:
    if kernel.is_template and (instances := op_def.instances):
        rows = chain.from_iterable(product(*instance["choices"]) for instance in instances)
        labels = [_label(row, instances) for row in islice(rows, _MOST_INSTANCES)]
        run_log.note("keys", op_def.operator.name, "template instance", labels)
    elif kernel.keys:
        run_log.note("keys", op_def.operator.name, "tiling key", list(map(str, sorted(kernel.keys))))


def note_chosen(op_def: OpDef, tiling: Tiling) -> None:
    label = _label(tiling.instance["arguments"], op_def.instances) if tiling.instance and op_def.instances else None
    run_log.note("key", op_def.operator.name, label or str(tiling.key))


def _label(arguments: Sequence[int], instances: Sequence[Json]) -> str:
    """An argument that follows a port's dtype or format is no choice of the tiling's."""
    words = []
    for position, value in enumerate(arguments):
        follows = any(instance["choices"][position][0] >= OF_INPUT for instance in instances)
        dtype = DTYPES.get(value) if instances[0]["are_types"][position] else None
        words.append("*" if follows else dtype.value if dtype else str(value))
    return f"<{', '.join(words)}>"
