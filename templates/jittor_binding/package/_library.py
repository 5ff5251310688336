"""The kernels' C interface (`msopgen_host.h`), and the `jt.code` operator that calls it."""

from __future__ import annotations

import ctypes
import math
from contextlib import contextmanager
from ctypes import POINTER, c_char_p, c_int32, c_void_p
from pathlib import Path
from typing import NamedTuple

import jittor as jt
import numpy as np

from . import _client
from ._dtypes import CODES, JITTOR, NAMES
from ._values import can_hold

_HEADER = Path(__file__).with_name("run_kernel.h").read_text(encoding="utf-8")
_SOURCE = 'msopgen::RunKernel(data["job"], _inputs, _outputs);'


class Call(NamedTuple):
    op_type: str
    output_names: list
    inputs: list  # of Tensor, in port order
    written: list  # the positions of those that the kernel changes
    attrs: dict  # by name: the kind, and the value
    expected: list  # for each output tensor that the caller describes: its port, dtype or None, and shape or None
    by_value: tuple = ()  # the input ports whose elements inference reads


class Output(NamedTuple):
    port: int | None  # None for the new value of an input that no output overwrites
    dtype: str
    shape: tuple  # if it is resizable, the most that it can need
    resizable: bool = False
    input: int = -1  # the position of the input whose new value it is


class _Input(ctypes.Structure):
    _fields_ = (*((name, c_int32) for name in ("port", "dtype", "rank", "copy")), ("dims", c_char_p))


class _Job(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("add_input", "infer", "output", "run", "call")),
        ("inputs", POINTER(_Input)),
        ("status", c_int32),
    )


class Library:
    def __init__(self, path):
        c = self._c = _client.open_library(path)
        linked = (c.msopgen_add_input, c.msopgen_infer, c.msopgen_output, c.msopgen_run)
        self._addresses = [ctypes.cast(function, c_void_p).value for function in linked]

    def infer(self, call):
        """Checks the arguments. Gives the kernel's outputs, and after them the other inputs that it changes."""
        with self._open(call) as opened:
            arrays = {tensor.port: _elements(tensor) for tensor in call.inputs if tensor.port in call.by_value}
            for tensor in call.inputs:
                address = arrays[tensor.port].ctypes.data if tensor.port in arrays else None
                opened.add_input(tensor.port, CODES[tensor.dtype], tensor.shape, address)
            outputs = [_output(call, output) for output in opened.infer()]
        overwritten = {output.input for output in outputs}
        changed = ((index, call.inputs[index]) for index in call.written if index not in overwritten)
        return outputs + [Output(None, tensor.dtype, tensor.shape, input=index) for index, tensor in changed]

    def run(self, call, outputs):
        """A Var for each of `outputs`. It runs at once, so that an error is raised by the call that caused it."""
        copies = {output.input: index for index, output in enumerate(outputs)}
        inputs = (_Input * len(call.inputs))()
        for index, tensor in enumerate(call.inputs):
            rank, dims = _client.rank_and_dims(tensor.shape)
            inputs[index] = _Input(tensor.port, CODES[tensor.dtype], rank, copies.get(index, -1), dims)
        with self._open(call) as opened:
            job = _Job(*self._addresses, opened.handle, inputs)
            # Jittor compiles anew for each mix of ranks, so it sees everything flat. It needs at least one output.
            results = code_now(
                [[math.prod(output.shape)] for output in outputs] or [[1]],
                [output.dtype for output in outputs] or ["int32"],
                [tensor.var.reshape(-1) for tensor in call.inputs],
                cpu_header=_HEADER,
                cpu_src=_SOURCE,
                data={"job": float(ctypes.addressof(job))},
            )
            opened.check(job.status)
            return results[: len(outputs)]

    @contextmanager
    def _open(self, call):
        with _client.Call(self._c, call.op_type) as opened:
            for name, (kind, value) in call.attrs.items():
                opened.set_attr(_client.encode_attr(name, kind, _numbered(kind, value)))
            for port, dtype, shape in call.expected:
                opened.expect_output(port, CODES.get(dtype, _client.UNKNOWN), shape)
            try:
                yield opened
            except _client.CallError as error:
                raise error.built_in() from None


def code_now(*args, **kwargs):
    """`jt.code`, run at once, along with only those operators that it needs."""
    results = jt.code(*args, **kwargs)
    try:
        results[0].sync(False, False)
    except BaseException:
        # While a traceback held the results, Jittor would run the operator again, long after its call had ended.
        del results
        raise
    return results


def _elements(tensor):
    """Jittor computes the Var now, since the shapes of the outputs wait for it."""
    if tensor.dtype != "bfloat16":
        return np.ascontiguousarray(tensor.var.numpy())
    return (tensor.var.float32().numpy().view(np.uint32) >> 16).astype(np.uint16)


def _output(call, output):
    op_type, name = call.op_type, call.output_names[output.port]
    dtype, shape = NAMES[output.dtype], output.shape
    if dtype not in JITTOR:
        raise TypeError(f"{op_type}: `{name}` has dtype {dtype}, which Jittor lacks")
    if output.rank < 0 or min(shape, default=0) < 0:
        remedy = "give it an `infer_shape` rule, or pass its shape in `out_shapes`"
        raise ValueError(f"{op_type}: the shape of `{name}` is not known: {remedy}")
    if not can_hold(shape):
        raise ValueError(f"{op_type}: `{name}` has the shape {list(shape)}, which Jittor cannot hold")
    return Output(output.port, dtype, shape, bool(output.resizable), output.input)


def _numbered(kind, value):
    return [CODES[item] for item in value] if kind == "list_type" else CODES[value] if kind == "type" else value
