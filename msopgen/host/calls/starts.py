"""`out_values`: what the outputs hold before the kernel starts, as when a caller has cleared them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from msopgen.diagnostics import MsopgenError
from msopgen.host.calls.arrays import cann_dtype, named_dtype, numpy_dtype
from msopgen.host.calls.request import Array, Expected, Request
from msopgen.host.errors import HostCode, host_error
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator

_FORM = "give one item for each output: None, a number or an array, as in `out_values=[0, None]`"


def add_starts(request: Request, op: Operator | None, values: Any, ports: Sequence[int]) -> None:
    """`ports` has the port of each item, if they fit the outputs. An array also states its output's shape."""
    if not isinstance(values, list | tuple) or len(values) != len(ports) or (op and op.outputs and not values):
        raise _refusal(request, "does not fit the outputs", _FORM)
    arrays = [None if value is None else _numbers(request, value) for value in values]
    if not request.expected and any(array is not None and array.ndim for array in arrays):
        request.expected = [Expected(port, None, None) for port in ports]
    is_paired = [item.port for item in request.expected] == list(ports)
    for number, (port, array) in enumerate(zip(ports, arrays, strict=True)):
        if array is not None:
            if op and op.input(name := op.outputs[port].name):
                raise _refusal(request, f"has a value for `{name}`, which is changed in place", "give None for it")
            stated = request.expected[number].dtype if is_paired else None
            dtypes = [stated] if stated else _possible_dtypes(request, op, port)
            own = cann_dtype(array.dtype, dtypes) if array.ndim else None
            if len(dtypes) != 1 and own not in dtypes:
                raise _refusal(request, f"does not settle the dtype of output {port}", "pass `out_dtypes` too")
            dtype = own if own and own in dtypes else dtypes[0]
            if array.ndim:
                if not is_paired or request.expected[number].shape not in (None, array.shape):
                    raise _refusal(request, f"and `out_shapes` differ for output {port}", "leave out one of them")
                request.expected[number] = Expected(port, dtype, array.shape)
            array = _converted(request, array, dtype)
        request.starts.setdefault(port, []).append(array)


def fill(room: Array, request: Request, port: int, number: int) -> bool:
    """Gives the port's tensor of this number its starting contents, and says whether it has any."""
    items = request.starts.get(port, [None])
    if (start := items[min(number, len(items) - 1)]) is None:
        return False
    if start.ndim and start.shape != room.shape:
        problem = f"has the shape {list(start.shape)} for output {port}, which is allocated as {list(room.shape)}"
        raise _refusal(request, problem, "give an array of that shape, or one number")
    room[...] = start
    return True


def _possible_dtypes(request: Request, op: Operator | None, port: int) -> list[DType]:
    if op is None:
        return []
    group, tensor = op.group_of(index := len(op.inputs) + port), op.outputs[port]
    given = {item.port: item.dtype for item in request.inputs}
    given |= {len(op.inputs) + item.port: item.dtype for item in request.expected if item.dtype}
    rows = [row for row in group.rows if all(given.get(p, d) is d for p, d in zip(group.ports, row, strict=True))]
    dtypes = list(dict.fromkeys(row[group.ports.index(index)] for row in rows or group.rows[:1]))
    selector = op.selector(tensor)
    selected = selector and not selector.kind.is_list and request.values.get(selector.name, selector.default)
    return [chosen] if dtypes[1:] and selected and (chosen := named_dtype(selected)) else dtypes


def _numbers(request: Request, value: object) -> Array:
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        array = np.empty(0, object)
    if array.dtype.kind not in "biufcV":
        raise _refusal(request, f"holds {value!r:.40}, which is no number", _FORM)
    return array


def _converted(request: Request, array: Array, dtype: DType) -> Array:
    if dtype is DType.STRING:
        raise _refusal(request, "has a value for an output of strings", "give None for it")
    target = numpy_dtype(dtype)
    with np.errstate(all="ignore"):
        converted: Array = (array if target.kind == "c" else array.real).astype(target, order="C")
    if (target.kind in "biu" or array.dtype.kind == "c" != target.kind) and not np.array_equal(converted, array):
        raise _refusal(request, f"holds a number that does not fit {dtype.value}", None)
    return converted


def _refusal(request: Request, problem: str, remedy: str | None) -> MsopgenError:
    return host_error(HostCode.BAD_ARGUMENT, f"{request.op_type}: `out_values` {problem}", remedy)
