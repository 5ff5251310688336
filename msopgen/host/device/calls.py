"""One call on the device: what the runner is told, and what its answer means."""

from __future__ import annotations

import sys
from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msopgen.diagnostics import MsopgenError
from msopgen.host.calls.arrays import numpy_dtype
from msopgen.host.calls.attributes import add_attribute
from msopgen.host.calls.client import KINDS, Attr
from msopgen.host.calls.request import Array, Expected, Output, Request, trimmed
from msopgen.host.calls.starts import fill
from msopgen.host.calls.wire import exchange
from msopgen.host.device.codes import DeviceCode
from msopgen.host.device.messages import Attribute, Completion, Invocation, Operand
from msopgen.host.device.programs import Programs, failed_step
from msopgen.host.errors import HostCode, KernelRefusedError, host_error
from msopgen.model.dtypes import DEFAULT_FORMAT, FORMATS, DType
from msopgen.model.operator import AttrKind, Operator

_TILING_FAILED = 561002
_NOT_FOUND = (100024, 561003, 561107, 561112)  # the operator, its kernel, the toolkit's `opp`, the kernels' package
_LINES_SHOWN = 25
_LOG_HELP = "CANN's log is under ~/ascend/log"


class _Operand(NamedTuple):
    """An `Operand` in the making."""

    port: int
    dtype: DType | None = None  # of an absent input
    array: Array = np.empty(0)
    name: str = ""
    list: str = ""
    format: str = DEFAULT_FORMAT
    written: bool = False
    constant: bool = False
    bounded: bool = False
    overwrites: int = -1
    filled: bool = False

    def sent(self) -> Operand:
        dtype, layout = self.dtype.code if self.dtype else -1, FORMATS.index(self.format)
        use = self.written, self.constant, self.bounded, self.overwrites, self.filled
        dims = [*self.array.shape] if self.dtype else []
        return Operand(self.name, self.list, self.port, dtype, layout, *use, dims, self.array)


class Caller:
    """An `Executor`. `op` is None for a kernel with no definition, and `outputs` says what a call must allocate."""

    def __init__(
        self, programs: Programs, program: Path, op: Operator | None, outputs: Callable[[Request], list[Expected]]
    ) -> None:
        self._programs = programs
        self._program = program
        self._op = op
        self._outputs = outputs

    def __call__(self, request: Request) -> list[Output]:
        if any(item.dtype is DType.STRING for item in request.inputs):
            problem = f"{request.op_type}: strings cannot be passed to a device"
            raise host_error(HostCode.BAD_DTYPE, problem, "choose the other dtypes with `cases(dtypes=…)`")
        inputs = [_Operand(port) if array is None else _Operand(port, dtype, array, written=writable)
                  for port, dtype, array, writable in request.inputs]  # fmt: skip
        outputs: list[_Operand] = []
        for room in map(_room, self._outputs(request)):
            number = sum(other.port == room.port for other in outputs)
            outputs.append(room._replace(filled=fill(room.array, request, room.port, number)))
        attrs = request.attrs
        if self._op:
            attrs = _all_attrs(self._op, request, inputs, outputs)
            inputs, outputs = _described(self._op, inputs, outputs)
        with exchange() as message:
            given, rooms = ([each.sent() for each in side] for side in (inputs, outputs))
            message.send(Invocation(request.op_type, given, rooms, list(map(_attribute, attrs))))
            reply, ending = self._programs.run(self._program, message)
            if reply is None:
                raise ending.error(f"{request.op_type}: the call on the device", None, _LOG_HELP)
            if reply.step:
                raise _failure(request.op_type, reply, ending.printed)
            sys.stdout.write(ending.printed)
            for operand in (*inputs, *outputs):
                if operand.written:
                    message.refresh(operand.array)
        return [_result(request.op_type, *pair) for pair in zip(outputs, reply.shapes, strict=True)]


def _room(expected: Expected) -> _Operand:
    assert expected.dtype is not None and expected.shape is not None
    return _Operand(expected.port, expected.dtype, np.zeros(expected.shape, numpy_dtype(expected.dtype)), written=True)


def _described(op: Operator, given: list[_Operand], rooms: list[_Operand]) -> tuple[list[_Operand], list[_Operand]]:
    """With names and formats, a placeholder for each absent input, and the outputs that overwrite an input."""
    formats, inputs, outputs = _formats(op, given, rooms), [], []
    for port, tensor in enumerate(op.inputs):
        tensors = [operand for operand in given if operand.port == port]
        if tensor.dynamic:
            tensors = [each._replace(name=f"{tensor.name}{k}", list=tensor.name) for k, each in enumerate(tensors)]
        else:
            tensors = [(tensors[0] if tensors else _Operand(port))._replace(name=tensor.name)]
        inputs += [each._replace(format=formats[port], constant=tensor in op.value_inputs) for each in tensors]
    for port, tensor in enumerate(op.outputs):
        for number, room in enumerate(operand for operand in rooms if operand.port == port):
            name = f"{tensor.name}{number}" if tensor.dynamic else tensor.name
            room = room._replace(name=name, format=formats[len(op.inputs) + port], bounded=op.rule_of(tensor).bounded)
            twins = (k for k, each in enumerate(inputs) if each.name == name and each.dtype and op.input(tensor.name))
            if (twin := next(twins, None)) is not None:
                room = room._replace(array=inputs[twin].array, overwrites=twin, written=False)
            outputs.append(room)
    return inputs, outputs


def _formats(op: Operator, inputs: list[_Operand], outputs: list[_Operand]) -> dict[int, str]:
    """Those of the first combination that has these dtypes, unless a later one has more in plain order."""
    dtypes = {each.port: each.dtype for each in inputs} | {len(op.inputs) + each.port: each.dtype for each in outputs}
    chosen: dict[int, str] = {}
    for group in op.groups:
        tensors = {index: op.ports[index] for index in group.ports}
        positions = range(len(tensors[group.ports[0]].dtypes))
        fitting = [k for k in positions if all(dtypes.get(i, t.dtypes[k]) == t.dtypes[k] for i, t in tensors.items())]
        best = max(fitting or [0], key=lambda k: sum(t.formats[k] == DEFAULT_FORMAT for t in tensors.values()))
        chosen |= {index: tensor.formats[best] for index, tensor in tensors.items()}
    return chosen


def _all_attrs(op: Operator, request: Request, inputs: list[_Operand], outputs: list[_Operand]) -> list[Attr]:
    """In the definition's order, with those that the tensors imply and the defaults: aclnn takes them all."""
    ports = [
        (tensor, [each.dtype for each in side if each.port == port and each.dtype])
        for side, tensors in ((inputs, op.inputs), (outputs, op.outputs))
        for port, tensor in enumerate(tensors)
    ]
    implied: dict[str, object] = {}
    for tensor, dtypes in reversed(ports):
        if (selector := op.selector(tensor)) and dtypes:
            implied[selector.name] = dtypes if selector.kind.is_list else dtypes[0]
        if (count := op.attr(tensor.count)) and count.kind in (AttrKind.INT, AttrKind.LIST_TYPE):
            implied[count.name] = dtypes if count.kind.is_list else len(dtypes)
    values, complete = implied | request.values, Request(op.name)
    for attr in op.attrs:
        if (value := values.get(attr.name, attr.default)) is not None:
            add_attribute(complete, attr.name, attr.kind, value)
    return complete.attrs


def _attribute(attr: Attr) -> Attribute:
    name, kind, count, values, lengths = attr
    sizes = np.frombuffer(lengths, np.int64)
    if KINDS[kind].endswith("string"):
        values = b"".join(values[end - size : end] + b"\0" for size, end in zip(sizes, sizes.cumsum(), strict=True))
        sizes = sizes + 1
    return Attribute(name, KINDS[kind], count, np.frombuffer(values, np.uint8), sizes.tolist())


def _result(op_type: str, room: _Operand, shape: list[int]) -> Output:
    if min(shape, default=0) < 0 or prod(shape) > room.array.size:
        message = f"{op_type}: the device gives `{room.name}` the shape {shape}, but it has room for {room.array.shape}"
        raise host_error(HostCode.KERNEL_FAILED, message, "check the shape that the kernel reports")
    return Output(room.port, trimmed(room.array, tuple(shape)))


def _failure(op_type: str, reply: Completion, printed: str) -> MsopgenError:
    # A tiling function gives its reason only by printing it.
    message = "\n  ".join([f"{op_type}: {failed_step(reply)}", *printed.strip().splitlines()[-_LINES_SHOWN:]])
    if reply.code == _TILING_FAILED:
        return host_error(HostCode.KERNEL_FAILED, message, "tiling refused the call", exception=KernelRefusedError)
    if reply.code in _NOT_FOUND:
        remedy = "CANN finds no kernel for these dtypes on this chip: compile the project and install it again"
        return host_error(DeviceCode.NOT_INSTALLED, message, remedy)
    return host_error(DeviceCode.DEVICE_FAILED, message, _LOG_HELP)
