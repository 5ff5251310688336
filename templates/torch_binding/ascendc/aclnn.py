"""Call an installed operator on `npu` tensors, through `aclnn<OpType>` of the vendor's libcust_opapi.so."""

import ctypes
import math
import os
import re
from contextlib import ExitStack, suppress
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_float, c_int32, c_int64, c_uint64, c_void_p
from functools import cache
from pathlib import Path

import torch

from . import dtypes
from .vendor import FORMATS, VENDOR

_ARRAYS = {"aclIntArray": c_int64, "aclFloatArray": c_float, "aclBoolArray": c_bool}
_NUMBERS = {"int64_t": c_int64, "double": c_double, "bool": c_bool}
_ATTRIBUTES = {"int": "int64_t", "float": "double", "bool": "bool", "string": "char"}
_ATTRIBUTES |= {"list_int": "aclIntArray", "list_float": "aclFloatArray", "list_bool": "aclBoolArray"}


def call(op, device, inputs, attrs, rooms):
    """Returns the tensors of each output, and none for one that has a `source`. It does not wait for the device."""
    # The stream is the current one of the tensors' device, which need not be the current device.
    with torch.npu.device(device.index), ExitStack() as cleanup:
        plan, launch, types = _functions(op.op_type, _parameter_types(op))
        wrap, types = _Wrapper(op, cleanup), iter(types)
        arguments = [wrap.port(port, tensors, next(types)) for port, tensors in zip(op.inputs, inputs, strict=True)]
        arguments += [wrap.value(value, next(types)) for value in attrs.values()]
        made = [
            [] if output.source else [torch.empty(room.shape, dtype=room.dtype, device=device) for room in own]
            for output, own in zip(op.outputs, rooms, strict=True)
        ]
        handles = {
            number: wrap.port(output, made[number], next(types))
            for number, output in enumerate(op.outputs)
            if not output.source
        }
        if hasattr(_runtime(), "msopgen_is_fresh"):  # its stand-in then sees an element that the kernel leaves out
            for tensor in (tensor for tensors in made for tensor in tensors):
                _runtime().msopgen_is_fresh(c_void_p(tensor.data_ptr()))
        size, executor = c_uint64(), c_void_p()
        _check(plan, plan(*arguments, *handles.values(), byref(size), byref(executor)))
        workspace = torch.empty(size.value, dtype=torch.uint8, device=device)
        # Reading `npu_stream` empties torch_npu's queue on the host. It comes last, so that all before is in order.
        stream = torch.npu.current_stream(device.index)
        _check(launch, launch(c_void_p(workspace.data_ptr() or None), size, executor, c_void_p(stream.npu_stream)))
        for number in (number for number in handles if any(room.bounded for room in rooms[number])):
            stream.synchronize()
            made[number] = [_trimmed(op, made[number][0], handles[number])]
        return made


class _Wrapper:
    """Makes aclnn's objects. They, and the copies that they point to, last until `cleanup` ends."""

    def __init__(self, op, cleanup):
        self._op, self._cleanup, self._copies = op, cleanup, []

    def port(self, port, tensors, declared):
        if not tensors and not port.dynamic:
            return c_void_p()
        if declared in _ARRAYS:  # an input with ValueDepend
            return self.value(tensors[0].cpu().reshape(-1).tolist(), declared)
        dense = [self._dense(port, tensor) for tensor in tensors]
        handles = [_new_tensor(tensor, FORMATS[port.format]) for tensor in dense]
        if not port.dynamic:
            return self._kept("aclTensor", handles[0])
        return self._kept("aclTensorList", _runtime().aclCreateTensorList(_array(c_void_p, handles), len(handles)))

    def value(self, value, declared):
        if declared in _ARRAYS:
            create = getattr(_runtime(), f"aclCreate{declared[3:]}")
            return self._kept(declared, create(_array(_ARRAYS[declared], value), len(value)))
        return c_char_p(value.encode()) if declared == "char" else _NUMBERS[declared](value)

    def _kept(self, kind, handle):
        """A list takes its tensors with it."""
        self._cleanup.callback(getattr(_runtime(), f"aclDestroy{kind[3:]}"), c_void_p(handle))
        return c_void_p(handle)

    def _dense(self, port, tensor):
        import torch_npu

        subject = f"{self._op.op_type}: `{port.name}`"
        if port.format not in FORMATS:
            raise RuntimeError(f"{subject} needs the format {port.format}, and only base formats can be passed")
        tensor = tensor.npu() if tensor.is_cpu else tensor
        if int(found := torch_npu.get_npu_format(tensor)) not in FORMATS.values():
            remedy = "convert it with `torch_npu.npu_format_cast(tensor, 2)`"
            raise RuntimeError(f"{subject} has the format {found}, which is no base format: {remedy}")
        self._copies.append(tensor.contiguous())
        return self._copies[-1]


def _array(element, items):
    """An empty one has an address too: null would select the attribute's default."""
    return (element * max(len(items), 1))(*items)


def _new_tensor(tensor, layout):
    sizes, rank, dtype = _array(c_int64, tensor.shape), tensor.dim(), dtypes.find(tensor.dtype).cann
    strides = _array(c_int64, [math.prod(tensor.shape[axis + 1 :]) for axis in range(rank)])
    return _runtime().aclCreateTensor(sizes, rank, dtype, strides, 0, layout, sizes, rank, tensor.data_ptr())


def _trimmed(op, room, handle):
    """At the shape that the kernel has reported."""
    sizes, rank, function = POINTER(c_int64)(), c_uint64(), _runtime().aclGetViewShape
    _check(function, function(handle, byref(sizes), byref(rank)))
    shape = sizes[: rank.value] if rank.value else []
    ctypes.CDLL("libstdc++.so.6")._ZdaPv(sizes)  # delete[]
    if min(shape, default=0) < 0 or math.prod(shape) > room.numel():
        raise RuntimeError(f"{op.op_type}: the kernel reports the shape {shape}, and has room for {list(room.shape)}")
    return room.view(-1)[: math.prod(shape)].view(shape).clone()


def _check(function, status):
    if status != 0:
        recent = ctypes.CDLL("libascendcl.so").aclGetRecentErrMsg
        recent.restype = c_char_p
        reason = (recent() or b"see CANN's log, under ~/ascend/log").decode(errors="replace").strip()
        raise RuntimeError(f"{function.__name__} fails with status {status}: {reason}")


@cache
def _runtime():
    library = ctypes.CDLL("libnnopbase.so")
    sized = (c_void_p, c_uint64)
    parameters = dict.fromkeys(("TensorList", "IntArray", "FloatArray", "BoolArray"), sized)
    for name, types in {
        **parameters,
        "Tensor": (*sized, c_int32, c_void_p, c_int64, c_int32, *sized, c_void_p),
    }.items():
        function = getattr(library, f"aclCreate{name}")
        function.restype, function.argtypes = c_void_p, types
    return library


def _parameter_types(op):
    def of_port(port):
        return "aclTensorList" if port.dynamic else "aclTensor"

    outputs = (output for output in op.outputs if not output.source)
    return (*map(of_port, op.inputs), *(_ATTRIBUTES.get(attr.kind) for attr in op.attrs), *map(of_port, outputs))


@cache
def _functions(op_type, expected):
    """The two steps of a call, and the types of the first one's parameters, as the package's header declares them."""
    name, folders = f"aclnn{op_type}GetWorkspaceSize", _vendor_folders()
    for folder in folders:
        headers = (path.read_text("utf-8", "replace") for path in sorted(folder.glob("op_api/include/**/aclnn_*.h")))
        found = (re.search(rf"aclnnStatus\s+{name}\s*\(([^)]*)\)", text) for text in headers)
        if declaration := next(filter(None, found), None):
            types = [re.search(r"(?!const\b)\b\w+", part)[0] for part in declaration[1].split(",")[:-2]]
            if len(types) != len(expected) or not all(map(_serves, types, expected)):
                problem = f"{name} in {folder} takes ({', '.join(types)}), and not ({', '.join(map(str, expected))})"
                raise RuntimeError(f"{problem}: build the project's package, and install it again")
            library = ctypes.CDLL(str(folder / "op_api/lib/libcust_opapi.so"))
            return getattr(library, name), getattr(library, f"aclnn{op_type}"), types
    raise RuntimeError(
        f"no installed package has {op_type} (searched: {', '.join(map(str, folders)) or 'nothing'}). Install the "
        "project's, and source its bin/set_env.bash; without an NPU, use `msopgen run --project DIR -- python ...`"
    )


def _serves(declared, expected):
    return declared == expected or (expected == "aclTensor" and declared in _ARRAYS)


def _vendor_folders():
    """In CANN's order, but this project's vendor first."""
    folders = [Path(folder) for folder in os.environ.get("ASCEND_CUSTOM_OPP_PATH", "").split(":") if folder]
    vendors = Path(os.environ.get("ASCEND_OPP_PATH", os.devnull), "vendors")
    with suppress(OSError):
        line = re.search(r"(?m)^\s*load_priority\s*=(.*)", (vendors / "config.ini").read_text("utf-8", "replace"))
        folders += [vendors / name.strip() for name in (line[1].split(",") if line else ()) if name.strip()]
    return sorted(folders, key=lambda folder: folder.name != VENDOR)
