"""The kernels' C interface (`msopgen_host.h`), and the `jt.code` operator that calls it."""

from __future__ import annotations

import ctypes
import logging
import math
import struct
from contextlib import contextmanager
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_void_p
from pathlib import Path
from typing import NamedTuple

import jittor as jt

from ._dtypes import CODES, JITTOR, KINDS, NAMES
from ._values import can_hold

_HEADER = Path(__file__).with_name("run_kernel.h").read_text(encoding="utf-8")
_SOURCE = 'msopgen::RunKernel(data["job"], _inputs, _outputs);'
_EXCEPTIONS = {1: TypeError, 2: TypeError, 3: ValueError, 4: RuntimeError}
_UNKNOWN = -1
_LOG = logging.getLogger("msopgen.kernel")


class Call(NamedTuple):
    op_type: str
    output_names: list
    inputs: list  # of Tensor, in port order
    written: list  # the positions of those that the kernel changes
    attrs: dict  # by name: the kind, and the value
    expected: list  # for each output tensor that the caller describes: its port, dtype or None, and shape or None


class Output(NamedTuple):
    port: int | None  # None for the new value of an input that no output overwrites
    dtype: str
    shape: tuple  # if it is resizable, the most that it can need
    resizable: bool = False
    input: int = -1  # the position of the input whose new value it is


class _Output(ctypes.Structure):
    _fields_ = (
        *((name, c_int32) for name in ("port", "dtype", "rank", "resizable", "input")),
        ("dims", POINTER(c_int64)),
        ("data", c_void_p),
    )


class _Input(ctypes.Structure):
    _fields_ = (*((name, c_int32) for name in ("port", "dtype", "rank", "copy")), ("dims", c_char_p))


class _Job(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("add_input", "infer", "output", "run", "call")),
        ("inputs", POINTER(_Input)),
        ("status", c_int32),
    )


_FUNCTIONS = {
    "new": (c_void_p, c_char_p),
    "delete": (None, c_void_p),
    "add_input": (None, c_void_p, c_int32, c_int32, c_int32, c_char_p, c_void_p),
    "set_attr": (None, c_void_p, c_char_p, c_int32, c_int64, c_char_p, c_char_p),
    "expect_output": (None, c_void_p, c_int32, c_int32, c_int32, c_char_p),
    "infer": (c_int32, c_void_p),
    "output_count": (c_int32, c_void_p),
    "output": (POINTER(_Output), c_void_p, c_int32),
    "error": (c_char_p, c_void_p),
    "log": (c_char_p, c_void_p),
}


class Library:
    def __init__(self, path):
        c = self._c = ctypes.CDLL(str(path))
        for name, (result, *parameters) in _FUNCTIONS.items():
            function = getattr(c, f"msopgen_{name}")
            function.restype, function.argtypes = result, parameters
        linked = (c.msopgen_add_input, c.msopgen_infer, c.msopgen_output, c.msopgen_run)
        self._addresses = [ctypes.cast(function, c_void_p).value for function in linked]

    def infer(self, call):
        """Checks the arguments. Gives the kernel's outputs, and after them the other inputs that it changes."""
        c = self._c
        with self._open(call) as handle:
            for tensor in call.inputs:
                c.msopgen_add_input(handle, tensor.port, CODES[tensor.dtype], *_rank_and_dims(tensor.shape), None)
            self._check(handle, c.msopgen_infer(handle))
            found = (c.msopgen_output(handle, index).contents for index in range(c.msopgen_output_count(handle)))
            outputs = [_output(call, output) for output in found]
        overwritten = {output.input for output in outputs}
        changed = ((index, call.inputs[index]) for index in call.written if index not in overwritten)
        return outputs + [Output(None, tensor.dtype, tensor.shape, input=index) for index, tensor in changed]

    def run(self, call, outputs):
        """A Var for each of `outputs`. It runs at once, so that an error is raised by the call that caused it."""
        copies = {output.input: index for index, output in enumerate(outputs)}
        inputs = (_Input * len(call.inputs))()
        for index, tensor in enumerate(call.inputs):
            rank, dims = _rank_and_dims(tensor.shape)
            inputs[index] = _Input(tensor.port, CODES[tensor.dtype], rank, copies.get(index, -1), dims)
        with self._open(call) as handle:
            job = _Job(*self._addresses, handle, inputs)
            # Jittor compiles anew for each mix of ranks, so it sees everything flat. It needs at least one output.
            results = code_now(
                [[math.prod(output.shape)] for output in outputs] or [[1]],
                [output.dtype for output in outputs] or ["int32"],
                [tensor.var.reshape(-1) for tensor in call.inputs],
                cpu_header=_HEADER,
                cpu_src=_SOURCE,
                data={"job": float(ctypes.addressof(job))},
            )
            self._check(handle, job.status)
            return results[: len(outputs)]

    @contextmanager
    def _open(self, call):
        c = self._c
        handle = c.msopgen_new(call.op_type.encode())
        try:
            for name, (kind, value) in call.attrs.items():
                c.msopgen_set_attr(handle, name.encode(), KINDS.index(kind), *_encoded(kind, value))
            for port, dtype, shape in call.expected:
                c.msopgen_expect_output(handle, port, CODES.get(dtype, _UNKNOWN), *_rank_and_dims(shape))
            yield handle
        finally:
            c.msopgen_delete(handle)

    def _check(self, handle, status):
        log = self._c.msopgen_log(handle).decode(errors="replace").rstrip()
        if status != 0:
            message = self._c.msopgen_error(handle).decode(errors="replace")
            raise _EXCEPTIONS[status]("\n  ".join([message, *log.splitlines()]))
        if log:
            _LOG.info("%s", log)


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


def _output(call, output):
    op_type, name = call.op_type, call.output_names[output.port]
    dtype, shape = NAMES[output.dtype], tuple(output.dims[: output.rank]) if output.rank > 0 else ()
    if dtype not in JITTOR:
        raise TypeError(f"{op_type}: `{name}` has dtype {dtype}, which Jittor lacks")
    if output.rank < 0 or min(shape, default=0) < 0:
        remedy = "give it an `infer_shape` rule, or pass its shape in `out_shapes`"
        raise ValueError(f"{op_type}: the shape of `{name}` is not known: {remedy}")
    if not can_hold(shape):
        raise ValueError(f"{op_type}: `{name}` has the shape {list(shape)}, which Jittor cannot hold")
    return Output(output.port, dtype, shape, bool(output.resizable), output.input)


def _int64s(values):
    return struct.pack(f"{len(values)}q", *values)


def _float32(value):
    if abs(value) < 2.0**-126:  # Jittor's operators leave the processor flushing these to zero
        return struct.pack("I", round(abs(value) * 2.0**149) | (math.copysign(1, value) < 0) << 31)
    return bytes(ctypes.c_float(value))


def _rank_and_dims(shape):
    return (_UNKNOWN, b"") if shape is None else (len(shape), _int64s(shape))


def _encoded(kind, value):
    """The count, values and lengths that `msopgen_set_attr` takes."""
    items = value if kind.startswith("list_") else [value]
    if kind.endswith("float"):
        return len(items), b"".join(map(_float32, items)), None
    if kind.endswith("string"):
        texts = [item.encode("utf-8", "surrogateescape") for item in items]
        return len(items), b"".join(texts), _int64s([len(text) for text in texts])
    if kind == "list_list_int":
        return len(items), b"".join(map(_int64s, items)), _int64s([len(item) for item in items])
    return len(items), _int64s([CODES[item] for item in items] if kind.endswith("type") else items), None
