"""A request as the runner takes it, and the arrays in its answer."""

from __future__ import annotations

from dataclasses import replace
from math import prod

import numpy as np

from msopgen.host.aicpu.messages import Attribute, Invocation, Operand, Produced, Start
from msopgen.host.aicpu.sources import KernelInfo
from msopgen.host.calls import strings
from msopgen.host.calls.arrays import numpy_dtype
from msopgen.host.calls.client import UNKNOWN
from msopgen.host.calls.request import DTYPES, Array, Input, Request, code_of
from msopgen.host.calls.wire import NO_BYTES
from msopgen.model.dtypes import DType

# Not a power of two and not the machine's own number, so that uneven shares are tested everywhere.
_BLOCKS = 3
_ELEMENT_SIZES = [(DTYPES[code].size or 0) if code in DTYPES else 0 for code in range(max(DTYPES) + 1)]


def invocation(request: Request, info: KernelInfo) -> Invocation:
    attrs = [Attribute(*attr) for attr in request.attrs]
    expected = [_operand(port, dtype, shape, NO_BYTES) for port, dtype, shape in request.expected]
    starts = [
        Start(port, number, NO_BYTES if start is None else start)
        for port, items in request.starts.items()
        for number, start in enumerate(items)
    ]
    how = info.placeholders, info.parallel, _BLOCKS, _ELEMENT_SIZES
    return Invocation(request.op_type, *how, attrs, expected, list(map(_input, request.inputs)), starts)


def size(call: Invocation) -> int:
    return sum(item.data.nbytes for item in call.inputs) + sum(item.data.nbytes for item in call.starts)


def detached(call: Invocation) -> Invocation:
    """With arrays of its own, for a later time."""
    inputs = [replace(item, data=item.data.copy()) for item in call.inputs]
    return replace(call, inputs=inputs, starts=[replace(item, data=item.data.copy()) for item in call.starts])


def dtype_of(output: Produced) -> DType:
    return DTYPES.get(output.dtype, DType.FLOAT32)


def used_bytes(output: Produced) -> Array:
    element = dtype_of(output).size
    return output.data[: prod(output.dims) * element] if element else output.data


def array_of(output: Produced) -> Array:
    if dtype_of(output) is DType.STRING:
        return strings.unpacked(lambda count: output.data[:count].tobytes(), output.dims)
    return used_bytes(output).view(numpy_dtype(dtype_of(output))).reshape(output.dims).copy()


def _input(item: Input) -> Operand:
    if item.array is None:
        return _operand(item.port, item.dtype, None, NO_BYTES)
    data = np.frombuffer(strings.packed(item.array), np.uint8) if item.dtype is DType.STRING else item.array
    return _operand(item.port, item.dtype, item.array.shape, data)


def _operand(port: int, dtype: DType | None, shape: tuple[int, ...] | None, data: Array) -> Operand:
    return Operand(port, code_of(dtype), UNKNOWN if shape is None else len(shape), list(shape or ()), data)
