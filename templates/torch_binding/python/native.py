"""The compiled library: adapter.cc, and the host runtime's inference (msopgen_host.h)."""

import ctypes
from ctypes import POINTER, c_char_p, c_float, c_int32, c_int64, c_void_p
from typing import NamedTuple

import torch

from . import dtypes
from .definition import tensors_of

_SCALARS = ("int", "float", "bool", "string", "type")
_KINDS = (*_SCALARS, *(f"list_{kind}" for kind in _SCALARS), "list_list_int")  # in the order of MsopgenKind
_UNKNOWN = -1
_BAD_SHAPE = 3
_READ, _OVERWRITTEN, _REPORTED = range(3)


class _Output(ctypes.Structure):
    _fields_ = (
        *((name, c_int32) for name in ("port", "dtype", "rank", "resizable", "input")),
        ("dims", POINTER(c_int64)),
        ("data", c_void_p),
    )


# The result, and then the parameters.
_FUNCTIONS = {
    "torch_register": (c_void_p, *[c_char_p] * 3, c_int32, c_void_p, c_int32, c_void_p, c_void_p, c_int32),
    "torch_release": (None, c_void_p),
    "new": (c_void_p, c_char_p),
    "delete": (None, c_void_p),
    "add_input": (None, c_void_p, c_int32, c_int32, c_int32, c_void_p, c_void_p),
    "set_attr": (None, c_void_p, c_char_p, c_int32, c_int64, c_void_p, c_void_p),
    "infer": (c_int32, c_void_p),
    "output_count": (c_int32, c_void_p),
    "output": (POINTER(_Output), c_void_p, c_int32),
    "error": (c_char_p, c_void_p),
}


class Described(NamedTuple):
    """A tensor without data. None stands for a dtype, a shape or a size that is not known."""

    dtype: torch.dtype | None
    shape: list | None


class Library:
    def __init__(self, path):
        self._c = ctypes.CDLL(str(path))
        for name, (result, *parameters) in _FUNCTIONS.items():
            function = getattr(self._c, f"msopgen_{name}")
            function.restype, function.argtypes = result, parameters

    def register(self, namespace, op):
        """Give the operator its kernel. Returns the function that takes it away again."""
        reported, attrs = op.reported_inputs, op.stated_attrs
        accesses = [_REPORTED if port in reported else _OVERWRITTEN if port.written else _READ for port in op.inputs]
        handle = self._c.msopgen_torch_register(
            *(text.encode() for text in (namespace, op.kernel_name, op.op_type)),
            len(accesses),
            _array(c_int32, accesses),
            len(attrs),
            _array(c_char_p, [attr.key.encode() for attr in attrs]),
            _array(c_int32, [_KINDS.index(attr.kind) for attr in attrs]),
            op.returns_list,
        )
        if not handle:
            raise RuntimeError(f"PyTorch refuses the kernel of {namespace}::{op.name}")
        return lambda: self._c.msopgen_torch_release(handle)

    def infer(self, op, given):
        """Check the arguments as a real call would, and describe the tensors of each output."""
        c = self._c
        call = c.msopgen_new(op.op_type.encode())
        try:
            for number, port in enumerate(op.inputs):
                for tensor in tensors_of(given[port.name]):
                    dtype = _UNKNOWN if tensor.dtype is None else dtypes.find(tensor.dtype).cann
                    sizes = [size if isinstance(size, int) else _UNKNOWN for size in tensor.shape or ()]
                    rank = _UNKNOWN if tensor.shape is None else len(sizes)
                    c.msopgen_add_input(call, number, dtype, rank, _array(c_int64, sizes), None)
            for attr in op.stated_attrs:
                if given[attr.name] is not None:
                    encoded = _encode(attr.kind, given[attr.name])
                    c.msopgen_set_attr(call, attr.key.encode(), _KINDS.index(attr.kind), *encoded)
            if status := c.msopgen_infer(call):
                raise (ValueError if status == _BAD_SHAPE else TypeError)(c.msopgen_error(call).decode())
            found = [c.msopgen_output(call, index).contents for index in range(c.msopgen_output_count(call))]
            return [[_describe(item) for item in found if item.port == port] for port in range(len(op.outputs))]
        finally:
            c.msopgen_delete(call)

    def output_counts(self, op, given):
        if any(output.dynamic for output in op.outputs):
            return [len(tensors) for tensors in self.infer(op, given)]
        return [1] * len(op.outputs)


def _array(element, items):
    return (element * len(items))(*items)


def _encode(kind, value):
    """The count, values and lengths of msopgen_set_attr."""
    items, element = value if kind.startswith("list_") else [value], kind.removeprefix("list_")
    if element == "string":
        parts = [item.encode() for item in items]
        return len(items), b"".join(parts), _array(c_int64, [len(part) for part in parts])
    if element == "list_int":
        numbers = [number for item in items for number in item]
        return len(items), _array(c_int64, numbers), _array(c_int64, [len(item) for item in items])
    if element == "type":
        items = [dtypes.find(item).cann for item in items]
    return len(items), _array(c_float if element == "float" else c_int64, items), None


def _describe(output):
    sizes = [None if output.resizable or output.dims[axis] < 0 else output.dims[axis] for axis in range(output.rank)]
    return Described(dtypes.find(output.dtype, "cann").torch, None if output.rank < 0 else sizes)
