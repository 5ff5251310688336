"""What CANN's graph compiler makes of a call, given the `.ini`. Tests fail where it would; a plain call need not."""

from __future__ import annotations

from collections.abc import Iterator

from msopgen.host.aicpu.sources import KernelInfo
from msopgen.host.calls.request import Request
from msopgen.host.errors import DeviceLimitError, HostCode, host_error
from msopgen.model.dtypes import DEFAULT_FORMAT
from msopgen.model.operator import Operator

_FROM_RANGES = 3  # `subTypeOfInferShape`


def check_as_graph(request: Request, op: Operator | None, info: KernelInfo) -> None:
    if op and (fault := next(_faults(request, op, info), None)):
        remedy = "run `msopgen update`, or correct the operator's `.ini`"
        raise host_error(HostCode.FAILS_ON_DEVICE, f"{request.op_type}: {fault}", remedy)
    first = request.inputs[0].array if request.inputs else None
    if info.parallel and (first is None or first.ndim == 0 or first.size == 0):
        message = (
            f"{request.op_type}: CANN divides by zero when the first input of a parallel operator is a scalar or empty"
        )
        remedy = "put another input first, or remove `parallel`"
        raise host_error(HostCode.BAD_SHAPE, message, remedy, exception=DeviceLimitError)


def _faults(request: Request, op: Operator, info: KernelInfo) -> Iterator[str]:
    # Dtypes go by the name in a tensor's place, and an absent input keeps its name but takes no place.
    names: list[str] = []
    for port, tensor in enumerate(op.inputs):
        count = sum(item.port == port for item in request.inputs)
        names += [f"{tensor.name}{k}" for k in range(count)] if tensor.dynamic else [tensor.name]
    for position, (name, item) in enumerate(zip(names, request.inputs, strict=False)):
        own, given = op.inputs[item.port], info.input_formats.get(position, DEFAULT_FORMAT)
        if item.dtype not in info.input_dtypes.get(name, own.dtypes) and item.dtype in own.dtypes:
            checked = f"check `{own.name}` as `{name}`" if name != own.name else f"check `{name}`"
            yield f"CANN would {checked}, and find no kernel for {item.dtype.value}"
        if given != DEFAULT_FORMAT and position != item.port and given not in own.formats:
            yield f"CANN would convert `{own.name}` to {given}, since it looks formats up by position"
    for output in op.outputs:
        if op.rule_of(output).bounded and info.shape_type < _FROM_RANGES:
            yield f"CANN would not take the shape of `{output.name}` from the kernel without `subTypeOfInferShape=3`"
