"""What registration asks of a way to call kernels. The project's own is `Library`, in native.py."""

from typing import NamedTuple

import torch

from .definition import tensors_of


class Described(NamedTuple):
    """A tensor without data. None stands for a dtype, a shape or a size that is not known."""

    dtype: torch.dtype | None
    shape: list | None


class Calls:
    def register(self, namespace, op):
        """Give the operator its kernel. Returns the function that takes it away again."""
        raise NotImplementedError

    def infer(self, op, given):
        """Check the arguments, which may be `Described`, and describe the tensors of each output."""
        raise NotImplementedError

    def output_counts(self, op, given):
        if any(output.dynamic for output in op.outputs):
            return [len(tensors) for tensors in self.infer(op, given)]
        return [1] * len(op.outputs)


def device_of(op, given):
    """Of the results: that of the first input that is not on the CPU."""
    devices = (tensor.device for port in op.inputs for tensor in tensors_of(given[port.name]))
    return next((device for device in devices if device.type != "cpu"), torch.device("cpu"))
