"""Python's values as the parameters of a kernel."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from numbers import Integral, Real
from typing import Any

import numpy as np

from msopgen.diagnostics import MsopgenError
from msopgen.host.ascendc.direct.messages import Passing, Signature, Slot
from msopgen.host.ascendc.messages import Parameter, Role, Tensor
from msopgen.host.calls.arrays import named_dtype, numpy_dtype
from msopgen.host.calls.request import Array
from msopgen.host.errors import HostCode, host_error
from msopgen.model.dtypes import DType

# By `emu::Type`, in numbers.h.
_NAMES = "int4 int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64 bool"
_TYPES = [DType(name) for name in _NAMES.split()]
_RECORDS = (bytes, bytearray, ctypes.Structure, np.void)


def members(name: str, value: object) -> Iterator[tuple[str, object]]:
    """What a dict gives each member of a struct, by its path."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from members(f"{name}.{key}", item)
    else:
        yield name, value


class Arguments:
    """`parameters` are what to send, and `writable` the arrays among them that the kernel may change."""

    def __init__(self, kernel: str, signature: Signature, values: Sequence[object]) -> None:
        self._kernel = kernel
        self._members = {member.name: member for member in signature.members}
        self._arrays: dict[tuple[int, int], tuple[str, Array]] = {}
        self.parameters = [self._parameter(*pair) for pair in zip(signature.parameters, values, strict=True)]
        for (name, array), (other_name, other) in combinations(self._arrays.values(), 2):
            if np.may_share_memory(array, other):
                raise self._refuse(f"`{name}` and `{other_name}` overlap in part", "pass the same array, or a copy")
        self.writable = [array for _, array in self._arrays.values() if array.flags.writeable]

    def _refuse(self, message: str, remedy: str, code: HostCode = HostCode.BAD_ARGUMENT) -> MsopgenError:
        return host_error(code, f"{self._kernel}: {message}", remedy)

    def _parameter(self, slot: Slot, value: object) -> Parameter:
        if slot.passing is not Passing.POINTER or isinstance(value, _RECORDS):
            data = np.frombuffer(self._bytes(slot, value), np.uint8)
            return Parameter(Role.TILING, [Tensor(slot.name, data, data.nbytes, 1, [data.nbytes])])
        is_list = isinstance(value, list | tuple)
        items = value if isinstance(value, list | tuple) else [] if value is None else [value]
        tensors = [
            self._tensor(slot, f"{slot.name}[{at}]" if is_list else slot.name, item) for at, item in enumerate(items)
        ]
        role = Role.IN_OUT if all(tensor.data.flags.writeable for tensor in tensors) else Role.INPUT
        return Parameter(role, tensors, is_list)

    def _tensor(self, slot: Slot, name: str, value: Any) -> Tensor:
        torch = sys.modules.get("torch")
        is_torch = torch is not None and isinstance(value, torch.Tensor)
        if not (is_torch and value.is_cpu) and not (isinstance(value, np.ndarray) and not value.dtype.hasobject):
            raise self._refuse(f"`{name}` is a pointer", "pass a NumPy array, a PyTorch tensor on the CPU, or None")
        if not (value.is_contiguous() if is_torch else value.flags.c_contiguous and value.dtype.isnative):
            raise self._refuse(f"`{name}` is not contiguous, and a kernel sees only memory", "pass a contiguous copy")
        dtype = named_dtype(str(value.dtype).removeprefix("torch."))
        # A pointer to bytes, such as GM_ADDR, takes anything.
        if slot.bytes > 1 and dtype is not _TYPES[slot.type]:
            message = f"`{name}` has dtype {value.dtype}, and the kernel takes {_TYPES[slot.type].value}"
            raise self._refuse(message, "convert it, or name another instance of the kernel", HostCode.BAD_DTYPE)
        flat = (
            value.detach().reshape(-1).view(torch.uint8).numpy()
            if torch and is_torch
            else np.asarray(value).reshape(-1)
        )
        data = self._arrays.setdefault((flat.ctypes.data, flat.nbytes), (name, flat))[1]
        return Tensor(name, data, data.nbytes, value.itemsize, list(value.shape))

    def _bytes(self, slot: Slot, value: Any) -> bytes:
        if slot.passing is Passing.NUMBER:
            return self._numbers(slot, value)
        if slot.passing is Passing.STRUCT and isinstance(value, Mapping):
            data = bytearray(slot.initial.tobytes())
            self._require_members(slot, [self._members[path] for path, _ in members(slot.name, value)])
            for path, item in members(slot.name, value):
                own = self._bytes(member := self._members[path], item)
                data[member.offset : member.offset + len(own)] = own
            return bytes(data)
        is_record = isinstance(value, _RECORDS) or (isinstance(value, np.ndarray) and value.dtype.names)
        if not is_record:
            remedy = "pass a dict of its members, a ctypes.Structure, a NumPy record or bytes"
            raise self._refuse(f"`{slot.name}` is a struct", remedy)
        given = value.tobytes() if isinstance(value, np.ndarray | np.void) else bytes(value)
        if slot.passing is Passing.STRUCT and len(given) != slot.bytes * slot.count:
            message = f"`{slot.name}` has {len(given)} bytes, and the kernel's struct has {slot.bytes * slot.count}"
            raise self._refuse(message, "pass a dict of its members, which needs no layout")
        return given

    def _require_members(self, slot: Slot, given: Sequence[Slot]) -> None:
        """The compiler tells where a struct's members lie, but not the names of those that nobody asks for."""
        missing = np.frombuffer(slot.needed.tobytes(), np.uint8).copy()
        for member in given:
            size = ctypes.sizeof(ctypes.c_void_p) if member.passing is Passing.POINTER else member.bytes
            missing[member.offset : member.offset + size * member.count] = 0
        if missing.any():
            at = int(np.flatnonzero(missing)[0])
            before = max((each for each in given if each.offset < at), key=lambda each: each.offset, default=None)
            where = f"at byte {at}" + (f", after `{before.name}`" if before else "")
            message = f"the dict for `{slot.name}` leaves out the member {where}"
            raise self._refuse(message, "give every member that has no default in the struct")

    def _numbers(self, slot: Slot, value: Any) -> bytes:
        dtype = numpy_dtype(_TYPES[slot.type])
        items = np.asarray(value.tolist() if hasattr(value, "tolist") else value, object).reshape(-1).tolist()
        is_whole = dtype.kind in "iub"
        least, most = (
            (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max) if is_whole else (0, 0)
        )
        fits = (
            isinstance(item, Integral) and least <= int(item) <= most if is_whole else isinstance(item, Real)
            for item in items
        )
        if not all(fits) or not 0 < len(items) <= slot.count:
            wanted = _TYPES[slot.type].value + (f"[{slot.count}]" if slot.count > 1 else "")
            raise self._refuse(
                f"`{slot.name}` is {wanted}, which {value!r:.60} is not", "pass a number that it can hold"
            )
        return np.array(items, dtype).tobytes()
