"""The signature of a repository's AI CPU operator, from its `OpDef` or else its prototype."""

from __future__ import annotations

from dataclasses import replace

from msopgen.diagnostics import MsopgenError, Severity
from msopgen.host.aicpu.sources import KernelFolder
from msopgen.model.dtypes import DEFAULT_FORMAT
from msopgen.model.operator import Operator, Tensor
from msopgen.readers import read_definitions


def declared_signature(folder: KernelFolder, op_type: str) -> Operator | None:
    """It has no shape rules, so a test's reference gives the outputs' shapes."""
    for path in folder.declarations:
        reading = read_definitions(path, wanted=op_type)
        if op_type not in reading.names:
            continue
        if not reading.operators:
            raise MsopgenError(item for item in reading.diagnostics if item.severity is Severity.ERROR)
        op = _narrowed(reading.operators[0], folder)
        outputs = tuple(replace(tensor, rule=None, guessed=True) for tensor in op.outputs)
        return replace(op, outputs=outputs, requires=(), lets=())
    return None


def _narrowed(op: Operator, folder: KernelFolder) -> Operator:
    """A prototype lists the dtypes of all engines, and the kernel's JSON file its own."""
    stated = folder.operators[op.name].input_dtypes
    leaders = {frozenset(tensor.dtypes): tensor.name for tensor in reversed(op.inputs) if stated.get(tensor.name)}

    def narrowed(tensor: Tensor) -> Tensor:
        if not (leader := leaders.get(frozenset(tensor.dtypes))):
            return tensor
        dtypes = tuple(stated[leader])
        return replace(tensor, dtypes=dtypes, formats=(DEFAULT_FORMAT,) * len(dtypes), group=f"{leader}_dtype")

    return replace(op, inputs=tuple(map(narrowed, op.inputs)), outputs=tuple(map(narrowed, op.outputs)))
