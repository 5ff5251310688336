"""Run what a program asks of an installed operator, through the function that `msopgen.load` would give."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from msopgen.diagnostics import Diagnostic, KernelWarning, MsopgenError
from msopgen.host.ascendc.calls import Caller
from msopgen.host.ascendc.direct.messages import OperatorAnswer, OperatorUse, TensorValue, Value, Written
from msopgen.host.ascendc.findings import users_line
from msopgen.host.build.frames import look_up
from msopgen.host.calls.arrays import numpy_dtype
from msopgen.host.calls.functions import DefinedFunction
from msopgen.host.calls.request import DTYPES, Array
from msopgen.host.errors import HostCode, has_code, host_error
from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Operator, Tensor
from msopgen.spelling import aclnn, host

_REFUSED, _NOT_FOUND, _FAILED = 161002, 100024, 507015
Lookup = Callable[[str], tuple[Operator, Any]]


def nothing_installed(op_type: str) -> tuple[Operator, Any]:
    remedy = "name the project that has it, with `--project DIR`"
    raise host_error(HostCode.NO_KERNEL, f"the operator `{op_type}` is not installed", remedy)


class Installed:
    """`lookup` gives an operator's signature and its function."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = cache(lookup)

    def __call__(self, use: OperatorUse, report: Callable[[Iterable[Diagnostic]], None]) -> OperatorAnswer:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", KernelWarning)
                op, function = self._lookup(use.op_type)
                call = _Call(op, use)
                if not use.runs:
                    return OperatorAnswer(0, "", _workspace(function, call), [])
                written = call.written(function(**call.arguments))
            report(getattr(function.executor, "findings", ()))
            return OperatorAnswer(0, "", 0, written)
        except MsopgenError as error:
            caller = users_line(place for places in look_up(use.frames).values() for place in places)
            report(replace(item, place=item.place or caller) for item in error.diagnostics)
            status = _NOT_FOUND if has_code(error, HostCode.NO_KERNEL) else _FAILED if use.runs else _REFUSED
            return OperatorAnswer(status, error.diagnostics[0].message, 0, [])
        finally:
            sys.stdout.flush()


def _workspace(function: DefinedFunction, call: _Call) -> int:
    """This is also where tiling refuses a call."""
    request = function.request(**call.arguments)
    return function.executor.plan(request).workspace if isinstance(function.executor, Caller) else 0


class _Call:
    def __init__(self, op: Operator, use: OperatorUse) -> None:
        self._op = op
        everything = (tensor for value in use.arguments for tensor in value.tensors)
        self._numbers = {id(tensor): number for number, tensor in enumerate(everything)}
        given = dict(_of_aclnn(op, use.arguments) if use.through_aclnn else _of_single_op(op, use.arguments))
        ports, attrs = host.parameters(op)
        self.arguments: dict[str, Any] = {name: _port(tensor, given[tensor]) for name, tensor in ports.items()}
        self.arguments |= {name: _attribute(attr, given[attr]) for name, attr in attrs.items() if attr in given}
        self._outputs = [given[op.input(tensor.name) or tensor].tensors for tensor in op.outputs]
        rooms = [(tensor, room) for tensor, rooms in zip(op.outputs, self._outputs, strict=True) for room in rooms]
        if missing := [
            port.name for port, own in zip(op.outputs, self._outputs, strict=True) if not own and not port.dynamic
        ]:
            raise host_error(
                HostCode.BAD_ARGUMENT, f"{op.name}: the output `{missing[0]}` is null", "pass a tensor for it"
            )
        is_free = [not op.input(tensor.name) and not op.rule_of(tensor).bounded for tensor, _ in rooms]
        pairs = [(room, free) for (_, room), free in zip(rooms, is_free, strict=True)]
        self.arguments["out_shapes"] = [room.shape if free else None for room, free in pairs]
        self.arguments["out_dtypes"] = [DTYPES.get(room.dtype) for room, _ in pairs]
        if any(starts := [free and room.is_written for room, free in pairs]):
            self.arguments["out_values"] = [
                _array(room) if has else None for (room, _), has in zip(pairs, starts, strict=True)
            ]

    def written(self, results: Any) -> list[Written]:
        results = [results] if len(self._outputs) == 1 else results or ()
        found = []
        for tensor, rooms, result in zip(self._op.outputs, self._outputs, results, strict=True):
            for room, array in zip(rooms, result if tensor.dynamic else [result], strict=True):
                if array.nbytes > room.data.nbytes:
                    message = (
                        f"{self._op.name}: `{tensor.name}` has the shape {list(array.shape)}, and room for {room.shape}"
                    )
                    raise host_error(HostCode.BAD_SHAPE, message, "give the output's tensor that shape")
                found.append(Written(self._numbers[id(room)], list(array.shape), np.ascontiguousarray(array)))
        return found


def _of_aclnn(op: Operator, values: Sequence[Value]) -> Iterator[tuple[Tensor | Attribute, Value]]:
    return zip((parameter.source for parameter in aclnn.parameters(op)), values, strict=True)


def _of_single_op(op: Operator, values: Sequence[Value]) -> Iterator[tuple[Tensor | Attribute, Value]]:
    """Tensors go by position. A dynamic port has those that name it, or else all that the others leave."""
    for ports, side in zip((op.inputs, op.outputs), values, strict=False):
        left = list(side.tensors)
        for index, port in enumerate(ports):
            named = sum(port.name in (each.port, each.name.rstrip("0123456789")) for each in left)
            count = named or max(len(left) - len(ports) + index + 1, 0) if port.dynamic else 1
            taken, left = left[:count], left[count:]
            if ports is op.inputs or not op.input(port.name):
                present = [each for each in taken if each.dtype >= 0]
                yield port, replace(side, given=bool(present), tensors=present)
        if left:
            message = f"{op.name}: {len(side.tensors)} tensors do not fit {', '.join(port.name for port in ports)}"
            raise host_error(HostCode.BAD_ARGUMENT, message, "pass one for each port, in their order")
    attrs: Mapping[str, Attribute] = {attr.name: attr for attr in op.attrs}
    yield from ((attrs[value.name], value) for value in values[2:] if value.name in attrs)


def _array(tensor: TensorValue) -> Array:
    if tensor.dtype not in DTYPES or min(tensor.shape, default=0) < 0:
        message = f"a tensor has the dtype {tensor.dtype} and the shape {tensor.shape}"
        raise host_error(HostCode.BAD_ARGUMENT, message, "give it a dtype of `aclDataType`, and sizes from 0 up")
    return tensor.data.view(numpy_dtype(DTYPES[tensor.dtype])).reshape(tensor.shape).copy()


def _port(port: Tensor, value: Value) -> Any:
    if port.dynamic:
        return list(map(_array, value.tensors))
    if value.tensors:
        return _array(value.tensors[0])
    # An input with ValueDepend comes as an array of values, which may be empty.
    dtype = DType.INT64 if DType.INT64 in port.dtypes else port.dtypes[0]
    return np.array(value.wholes or value.reals, numpy_dtype(dtype)) if value.given else None


def _attribute(attr: Attribute, value: Value) -> Any:
    items: list[Any] = value.wholes or value.reals or value.texts
    if not value.given:
        return None
    if attr.kind is AttrKind.LIST_LIST_INT:
        return [items[start:end] for start, end in pairwise(accumulate(value.lengths, initial=0))]
    if attr.kind in (AttrKind.BOOL, AttrKind.LIST_BOOL):
        items = list(map(bool, items))
    if attr.kind in (AttrKind.TYPE, AttrKind.LIST_TYPE):
        items = [DTYPES.get(code, code) for code in items]
    return items if attr.kind.is_list or len(items) != 1 else items[0]
