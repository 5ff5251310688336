"""The call of an AI CPU operator, through the compiled library: adapter.cc, and the host runtime (msopgen_host.h)."""

from ctypes import c_char_p, c_int32, c_void_p

import torch

from . import dtypes, operators
from .calls import Calls, Described
from .client import KINDS, UNKNOWN, Call, CallError, encode_attr, open_library
from .definition import tensors_of

_FIRST_SYMBOL = -3
_READ, _OVERWRITTEN, _REPORTED = range(3)


class Library(Calls):
    def __init__(self, path):
        register = (c_void_p, *[c_char_p] * 3, c_int32, c_void_p, c_int32, c_void_p, c_void_p, c_int32)
        self._c = open_library(path, torch_register=register, torch_release=(None, c_void_p))
        _refuse_other_signatures(self._c)

    def register(self, namespace, op):
        reported, attrs = op.reported_inputs, op.stated_attrs
        accesses = [_REPORTED if port in reported else _OVERWRITTEN if port.written else _READ for port in op.inputs]
        handle = self._c.msopgen_torch_register(
            *(text.encode() for text in (namespace, op.kernel_name, op.op_type)),
            len(accesses),
            _array(c_int32, accesses),
            len(attrs),
            _array(c_char_p, [attr.key.encode() for attr in attrs]),
            _array(c_int32, [KINDS.index(attr.kind) for attr in attrs]),
            op.returns_list,
        )
        if not handle:
            raise RuntimeError(f"PyTorch refuses the kernel of {namespace}::{op.name}")
        return lambda: self._c.msopgen_torch_release(handle)

    def infer(self, op, given):
        symbols = []
        with Call(self._c, op.op_type) as call:
            for number, port in enumerate(op.inputs):
                for tensor in tensors_of(given[port.name]):
                    dtype = UNKNOWN if tensor.dtype is None else dtypes.find(tensor.dtype).cann
                    sizes = [_size(size, symbols) for size in tensor.shape or ()]
                    call.add_input(number, dtype, None if tensor.shape is None else sizes)
            for attr in op.stated_attrs:
                if given[attr.name] is not None:
                    call.set_attr(encode_attr(attr.key, attr.kind, _numbered(attr.kind, given[attr.name])))
            try:
                found = call.infer()
            except CallError as error:
                raise error.built_in() from None
            return [
                [_describe(item, symbols) for item in found if item.port == port] for port in range(len(op.outputs))
            ]


def _refuse_other_signatures(library):
    """A module from before a change to the definition would pass the arguments in the wrong order."""
    for module in (module for module in vars(operators).values() if hasattr(module, "SIGNATURE")):
        with Call(library, module.OPERATOR.op_type) as call:
            call.expect_signature(module.SIGNATURE)
            try:
                call.check(library.msopgen_status(call.handle))
            except CallError as error:
                raise RuntimeError(f"{module.__file__}: {error}") from None


def _array(element, items):
    return (element * len(items))(*items)


def _numbered(kind, value):
    if kind == "list_type":
        return [dtypes.find(item).cann for item in value]
    return dtypes.find(value).cann if kind == "type" else value


def _size(size, symbols):
    """A symbolic one goes by a number below -2, which an output that takes that very size has too."""
    if not isinstance(size, torch.SymInt):
        return size if isinstance(size, int) else UNKNOWN
    symbols.append(size)
    return _FIRST_SYMBOL - list(map(str, symbols)).index(str(size))


def _describe(output, symbols):
    sizes = [symbols[_FIRST_SYMBOL - size] if size <= _FIRST_SYMBOL else size for size in output.shape]
    sizes = [
        None if output.resizable or own == UNKNOWN else size for own, size in zip(output.shape, sizes, strict=True)
    ]
    return Described(dtypes.find(output.dtype, "cann").torch, None if output.rank < 0 else sizes)
