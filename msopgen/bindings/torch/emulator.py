"""Ascend C operators on PyTorch's tensors, as `templates/torch_binding/ascendc/native.py` asks for them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch._subclasses.fake_tensor import DynamicOutputShapeException, is_fake

from msopgen.bindings.torch.spelling import DTYPES
from msopgen.diagnostics import MsopgenError
from msopgen.host.ascendc.backend import Emulator
from msopgen.host.ascendc.codes import EmulatorCode
from msopgen.host.calls.arrays import cann_dtype, numpy_dtype
from msopgen.host.calls.functions import DefinedFunction
from msopgen.host.calls.request import Array
from msopgen.host.errors import HostCode, has_code, host_error
from msopgen.model.operator import Operator
from msopgen.running.kernels import Kernels
from msopgen.spelling import host

Tensors = Sequence[Sequence[Any]]  # those of each port
_TORCH = {dtype: found for dtype, name in DTYPES.items() if (found := getattr(torch, name[len("torch.") :], None))}
_CANN = {theirs: ours for ours, theirs in _TORCH.items()}
# NumPy and PyTorch exchange bfloat16 and the like as integers of the same size.
_CARRIERS = {1: "int8", 2: "int16", 4: "int32", 8: "int64", 16: "complex128"}


class Room(NamedTuple):
    dtype: Any
    shape: Sequence[int]
    bounded: bool


class Emulated:
    def __init__(self, kernels: Kernels) -> None:
        self.use(kernels)

    def use(self, kernels: Kernels) -> None:
        """From now on, the sources as they are today."""
        self._kernels, self._function = kernels, cache(kernels.function)

    def run(
        self, op_type: str, inputs: Tensors, attrs: Mapping[str, Any], rooms: Sequence[Sequence[Room]] | None
    ) -> Tensors:
        """It changes the written inputs. `rooms` are what a device would be given, and must be what InferShape says."""
        op = self._kernels.signature(op_type)
        arguments = _arguments(op, [list(map(_array, tensors)) for tensors in inputs], attrs)
        if rooms:
            arguments["out_dtypes"] = [_CANN[room.dtype] for own in rooms for room in own]
        with _remedies():
            results = self._function(op_type)(**arguments)
        results = [results] if len(op.outputs) == 1 else results or ()
        made = [result if port.dynamic else [result] for port, result in zip(op.outputs, results, strict=True)]
        for port, arrays, own in zip(op.outputs, made, rooms or (), strict=False):
            for array, room in zip(arrays, own, strict=True):
                if not room.bounded and not op.input(port.name) and array.shape != tuple(room.shape):
                    message = f"{op_type}: InferShape gives `{port.name}` the shape {list(array.shape)}, "
                    message += f"but the binding would allocate {list(room.shape)}"
                    remedy = "state the shape in `infer_shape`, and run `msopgen update`"
                    raise host_error(HostCode.BAD_SHAPE, message, remedy, port.place)
        return [
            [] if op.input(port.name) else list(map(_tensor, own)) for port, own in zip(op.outputs, made, strict=True)
        ]

    def rooms(self, op_type: str, inputs: Tensors, attrs: Mapping[str, Any]) -> list[list[Room]]:
        """From the operator's own InferShape. That takes numbers, so it fixes the sizes of traced tensors."""
        op, backend = self._kernels.signature(op_type), cast(Emulator, self._kernels.backend)
        facts = backend.facts(op_type)
        arrays = [
            [_values(op_type, tensor) if own.read_by_inference else _blank(tensor) for tensor in tensors]
            for tensors, own in zip(inputs, facts, strict=False)
        ]
        request = cast(DefinedFunction, self._function(op_type)).request(**_arguments(op, arrays, attrs))
        with _remedies():
            found = backend.outputs(op_type, self._kernels.definition(op_type), request)
        rooms: list[list[Room]] = [[] for _ in op.outputs]
        for port, dtype, shape in found:
            assert dtype is not None and shape is not None
            rooms[port].append(Room(_TORCH[dtype], list(shape), facts[len(inputs) + port].shaped_by_kernel))
        return rooms


@contextmanager
def _remedies() -> Iterator[None]:
    """PyTorch's call has no `out_shapes`."""
    try:
        yield
    except MsopgenError as error:
        if not has_code(error, EmulatorCode.NO_OUTPUT_SHAPE):
            raise
        remedy = "PyTorch must know it: set it in InferShape, or in the definition's `infer_shape`"
        raise type(error)(replace(item, help=remedy) for item in error.diagnostics) from None


def _arguments(op: Operator, inputs: Sequence[list[Array]], attrs: Mapping[str, Any]) -> dict[str, Any]:
    ports, stated = host.parameters(op)
    pairs = zip(ports.items(), inputs, strict=True)
    given = {name: arrays if port.dynamic else next(iter(arrays), None) for (name, port), arrays in pairs}
    return given | {name: attrs[attr.name] for name, attr in stated.items()}


def _array(tensor: Any) -> Array:
    """It shares the memory. `tensor.numpy()` would also forbid resizing that for ever."""
    carried = tensor.detach().view(getattr(torch, _CARRIERS[tensor.itemsize]))
    return np.from_dlpack(carried).view(numpy_dtype(_CANN[tensor.dtype]))


def _tensor(array: Array) -> Any:
    dtype = cann_dtype(array.dtype)
    assert dtype is not None
    carried = torch.from_numpy(array.view(_CARRIERS[array.itemsize]))
    return carried.view(_TORCH[dtype]).clone(memory_format=torch.contiguous_format)


def _values(op_type: str, tensor: Any) -> Array:
    if is_fake(tensor) or tensor.is_meta:
        # torch.compile then runs the operator eagerly, between two graphs.
        raise DynamicOutputShapeException(f"{op_type}, whose InferShape reads values")
    return _array(tensor.cpu())


def _blank(tensor: Any) -> Array:
    """Pages that are never touched take no memory."""
    return np.empty(list(map(int, tensor.shape)), numpy_dtype(_CANN[tensor.dtype]))
