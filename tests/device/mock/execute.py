"""The mock ACL's device: runs the call in MOCK_FOLDER on the host back end of the project in argv[1]."""

import os
import sys
from math import prod
from pathlib import Path

import numpy as np

from msopgen.host.calls.arrays import numpy_dtype
from msopgen.model.dtypes import DType
from msopgen.running.kernels import Kernels
from msopgen.spelling import host

FOLDER = Path(os.environ["MOCK_FOLDER"])
DTYPES = {dtype.code: dtype.value for dtype in DType}
T = []


class Tensor:
    def __init__(self, dtype, layout, dims, address):
        self.dtype, self.layout, self.dims, self.address, self.facts = dtype, layout, dims, address, {}

    def having(self, **facts):
        self.facts = facts
        return self

    def array(self, dims=None):
        if self.dtype < 0:
            assert self.layout == -1
            return None
        dims = self.dims if dims is None else dims
        dtype = numpy_dtype(DType(DTYPES[self.dtype]))
        return np.memmap(FOLDER / str(self.address), np.uint8)[: prod(dims) * dtype.itemsize].view(dtype).reshape(dims)

    def receive(self, result, bounded):
        room = self.facts.get("ranges", [])[1::2] or self.dims
        assert result.size <= prod(room) if bounded else list(result.shape) == room, (result.shape, room)
        self.dims = list(result.shape)
        np.copyto(self.array(), result, casting="no")


def arrays(argument):
    if isinstance(argument, list):
        return list(map(arrays, argument))
    return argument.array() if isinstance(argument, Tensor) else argument


class Call:
    def __init__(self, op_type):
        kernels = Kernels(sys.argv[1])
        self.op, self.function = kernels.signature(op_type), kernels.function(op_type)

    def aclnn(self, *arguments):
        op, rest = self.op, iter(arguments)
        inputs = {tensor.name: next(rest) for tensor in op.inputs}
        attrs = {attr.name: next(rest) for attr in op.attrs}
        # An array of values stands for a tensor of int64.
        inputs |= {tensor.name: np.array(inputs[tensor.name], np.int64) for tensor in op.value_inputs}
        self._run(inputs, attrs, [inputs.get(tensor.name) or next(rest) for tensor in op.outputs])
        assert not list(rest)

    def single_op(self, given, rooms, **attrs):
        op, inputs = self.op, {}
        assert attrs.keys() == {attr.name for attr in op.attrs}
        for tensor in op.inputs:
            listed = [each for each in given if each.facts.get("port") == tensor.name]
            taken, given = (listed, given[len(listed) :]) if tensor.dynamic else (given[0], given[1:])
            assert tensor.dynamic or taken.facts["name"] == tensor.name
            assert tensor.dynamic or ("constant" in taken.facts) == (tensor in op.value_inputs)
            assert not tensor.count or attrs[tensor.count] == len(listed)
            inputs[tensor.name] = taken
        by_port = [[each for each in rooms if each.facts["name"].rstrip("0123456789") == t.name] for t in op.outputs]
        self._run(
            inputs, attrs, [found if t.dynamic else found[0] for t, found in zip(op.outputs, by_port, strict=True)]
        )

    def _run(self, inputs, attrs, outputs):
        ports, stated = host.parameters(self.op)
        # A runner sets all bits of an output that its caller gave no contents.
        is_plain = len(outputs) == 1 and isinstance(outputs[0], Tensor) and not self.op.input(self.op.outputs[0].name)
        start = outputs[0].array() if is_plain and not self.op.rule_of(self.op.outputs[0]).bounded else None
        is_filled = start is not None and start.tobytes().strip(b"\xff")
        results = self.function(
            out_values=[start] if is_filled else None,
            **{name: arrays(inputs[tensor.name]) for name, tensor in ports.items()},
            **{name: attrs[attr.name] for name, attr in stated.items()},
        )
        results = [results] if len(outputs) == 1 else results or ()
        for tensor, room, result in zip(self.op.outputs, outputs, results, strict=True):
            for each, array in zip(room, result, strict=True) if tensor.dynamic else [(room, result)]:
                each.receive(array, self.op.rule_of(tensor).bounded)


if __name__ == "__main__":
    exec((FOLDER / "call").read_text())
    for described in T:
        print(len(described.dims), *described.dims)
