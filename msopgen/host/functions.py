"""Operators as Python functions on NumPy arrays."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import index
from typing import Any

import numpy as np

from msopgen.diagnostics import MsopgenError
from msopgen.host.aicpu.sources import KernelInfo
from msopgen.host.arrays import cann_dtype, has_numpy_dtype, named_dtype, numpy_dtype
from msopgen.host.attributes import attribute
from msopgen.host.errors import HostCode, host_error
from msopgen.host.request import Array, Executor, Expected, Input, Output, Request
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator, Tensor
from msopgen.spelling import host

_KIND_ORDER = {"b": 0, "i": 1, "u": 1, "f": 2, "V": 2, "c": 3}  # ml_dtypes' floats are of kind V


class _Function:
    """The kernel is built on the first call."""

    def __init__(self, op_type: str, info: KernelInfo, build: Callable[[], Executor]) -> None:
        self._op_type = op_type
        self._info = info
        self._build = build

    @cached_property
    def _built(self) -> Executor | MsopgenError:
        """A failure is kept too, or every case of a test would compile the same broken source."""
        try:
            return self._build()
        except MsopgenError as error:
            return error

    def _execute(self, request: Request) -> list[Output]:
        if isinstance(self._built, MsopgenError):
            raise self._built.with_traceback(None)
        return self._built(request)

    def __repr__(self) -> str:
        return f"<operator {self._op_type}>"

    def _request(self) -> Request:
        return Request(self._op_type, self._info.placeholders, self._info.parallel)

    def _refuse(self, message: str, help: str | None = None, code: HostCode = HostCode.BAD_ARGUMENT) -> MsopgenError:
        return host_error(code, f"{self._op_type}: {message}", help)

    def _array(self, name: str, value: object, dtype: DType | None = None) -> Array:
        try:
            array = np.asarray(value)
            converted = array if dtype is None else array.astype(numpy_dtype(dtype))
        except (ValueError, OverflowError, TypeError, RuntimeError) as error:
            raise self._refuse(f"`{name}` is not an array: {error}") from None
        if converted is not array and converted.dtype.kind in "iu" and not np.array_equal(converted, array):
            raise self._refuse(f"`{name}` holds a number that does not fit {converted.dtype}")
        return converted

    def _input(self, port: int, name: str, array: Array, among: Sequence[DType] = (), writable: bool = False) -> Input:
        dtype = cann_dtype(array.dtype, among)
        if dtype is None:
            remedy = f"convert it to {' or '.join(choice.value for choice in among)}" if among else None
            raise self._refuse(f"`{name}` has dtype {array.dtype}, which CANN lacks", remedy, HostCode.BAD_DTYPE)
        if not (array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative):
            array = array.astype(numpy_dtype(dtype), order="C")
        return Input(port, dtype, array, writable)

    def _expected(self, shapes: Any, dtypes: Any) -> list[tuple[DType | None, tuple[int, ...] | None]]:
        """What the caller states about each output tensor."""
        try:
            shapes = [None if shape is None else tuple(map(index, shape)) for shape in shapes or ()]
            named = [None if dtype is None else named_dtype(dtype) or DType(dtype) for dtype in dtypes or ()]
            if any(not 0 <= size < 2**63 for shape in shapes for size in shape or ()):
                raise ValueError
            return list(zip(named or [None] * len(shapes), shapes or [None] * len(named), strict=True))
        except (TypeError, ValueError):
            remedy = "write them as in `out_shapes=[(2, 3), ()], out_dtypes=[np.float32, np.int32]`"
            raise self._refuse("`out_shapes` and `out_dtypes` need one item for each output tensor", remedy) from None


class DefinedFunction(_Function):
    """Takes the inputs and then the attributes, by position or by name."""

    def __init__(self, op: Operator, info: KernelInfo, build: Callable[[], Executor]) -> None:
        super().__init__(op.name, info, build)
        self._op = op
        self._inputs, self._attrs = host.parameters(op)
        self.__doc__ = op.doc or None
        self.__signature__ = self._signature()

    def _signature(self) -> inspect.Signature:
        empty = inspect.Parameter.empty
        defaults: dict[str, object] = {
            name: None if tensor.optional else empty for name, tensor in self._inputs.items()
        }
        for name, attr in self._attrs.items():
            shown = attr.default.value if isinstance(attr.default, DType) else attr.default
            defaults[name] = empty if attr.required else shown
        parameters: list[inspect.Parameter] = []
        for name, default in defaults.items():
            # Python allows no required parameter after an optional one. The runtime reports a missing one.
            if default is empty and any(parameter.default is not empty for parameter in parameters):
                default = None
            parameters.append(inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default))
        extras = (inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in host.EXTRAS)
        return inspect.Signature([*parameters, *extras])

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        try:
            given = self.__signature__.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise self._refuse(str(error), f"call it as {self.__signature__}") from None
        request = self._request()
        originals = list(self._arrays(given))
        for port, array in originals:
            tensor = self._op.inputs[port]
            request.inputs.append(self._input(port, tensor.name, array, tensor.dtype_set, self._op.writes(tensor)))
        for name, attr in self._attrs.items():
            if given.get(name) is not None:
                request.attrs.append(attribute(self._op_type, attr.name, attr.kind, given[name]))
        request.expected = self._by_port(self._expected(given.get("out_shapes"), given.get("out_dtypes")))

        outputs = self._execute(request)
        # The kernel wrote to a dense copy of a strided array.
        copies = {}
        for (_, original), passed in zip(originals, request.inputs, strict=True):
            if passed.writable and passed.array is not original:
                original[...] = passed.array
                copies[id(passed.array)] = original
        results: list[Any] = []
        for port, tensor in enumerate(self._op.outputs):
            arrays = [copies.get(id(output.array), output.array) for output in outputs if output.port == port]
            results.append(arrays if tensor.dynamic else arrays[0])
        return _unpacked(results)

    def _arrays(self, given: Mapping[str, object]) -> Iterator[tuple[int, Array]]:
        values = [self._items(tensor, given.get(name)) for name, tensor in self._inputs.items()]
        for port, tensor in enumerate(self._op.inputs):
            for value in values[port]:
                if self._op.writes(tensor) and not (isinstance(value, np.ndarray) and value.flags.writeable):
                    raise self._refuse(f"`{tensor.name}` is changed in place, so it must be a writable NumPy array")
                dtype = None if hasattr(value, "dtype") else self._fitting_dtype(port, value, values)
                yield port, self._array(tensor.name, value, dtype)

    def _items(self, tensor: Tensor, value: object) -> Sequence[object]:
        if value is None:
            return ()
        if not tensor.dynamic:
            return (value,)
        if not isinstance(value, list | tuple):
            raise self._refuse(f"`{tensor.name}` takes a list of arrays", "put a single one in brackets")
        return value

    def _fitting_dtype(self, port: int, value: object, values: Sequence[Sequence[object]]) -> DType | None:
        """A Python number or list takes the dtype that goes with the arrays beside it, as it does in NumPy."""
        natural = self._array(self._op.inputs[port].name, value)
        group = self._op.group_of(port)
        rows = [row for row in group.rows if all(map(has_numpy_dtype, row))]
        for column, other in enumerate(group.ports):
            for array in values[other] if other < len(values) and not self._op.inputs[port].mixed else ():
                if isinstance(array, np.ndarray | np.generic):
                    rows = [row for row in rows if numpy_dtype(row[column]) == array.dtype]
        rank = _KIND_ORDER.get(natural.dtype.kind, len(_KIND_ORDER)) if natural.size else 0
        choices = {numpy_dtype(dtype): dtype for dtype in (row[group.ports.index(port)] for row in rows)}
        fitting = [dtype for dtype in choices if _KIND_ORDER[dtype.kind] >= rank]
        best = min(fitting, key=lambda dtype: (_KIND_ORDER[dtype.kind], -dtype.itemsize, dtype.kind), default=None)
        return None if best is None else choices[best]

    def _by_port(self, stated: list[tuple[DType | None, tuple[int, ...] | None]]) -> list[Expected]:
        """The tensors beyond one for each plain output are shared equally by the dynamic ones."""
        outputs = self._op.outputs
        dynamic = sum(tensor.dynamic for tensor in outputs)
        each = (len(stated) - len(outputs) + dynamic) // (dynamic or 1)
        ports = [port for port, tensor in enumerate(outputs) for _ in range(each if tensor.dynamic else 1)]
        if stated and len(ports) != len(stated):
            raise self._refuse(f"{len(stated)} shapes or dtypes do not fit the {len(outputs)} outputs")
        return [Expected(port, *item) for port, item in zip(ports, stated, strict=False)]


class PlainFunction(_Function):
    """A kernel that has no definition: the caller gives the shapes of the outputs."""

    def __call__(self, /, *inputs: object, out_shapes: Any = None, out_dtypes: Any = None, **attrs: object) -> Any:
        if out_shapes is None:
            remedy = "pass them, as in `out_shapes=[(2, 3)]`, with `out_dtypes` if they differ from the first input's"
            raise self._refuse("there is no definition to give the shapes of the outputs", remedy)
        request = self._request()
        for port, value in enumerate(inputs):
            if value is None:
                request.inputs.append(Input(port, DType.FLOAT32, None))
            else:
                array = self._array(f"input {port}", value)
                request.inputs.append(self._input(port, f"input {port}", array, writable=array.flags.writeable))
        request.attrs = [attribute(self._op_type, name, None, value) for name, value in attrs.items()]
        first = next((item.dtype for item in request.inputs if item.array is not None), DType.FLOAT32)
        for port, (dtype, shape) in enumerate(self._expected(out_shapes, out_dtypes)):
            request.expected.append(Expected(port, dtype or self._info.output_dtypes.get(port, first), shape))
        return _unpacked([output.array for output in self._execute(request)])


def _unpacked(results: list[Any]) -> Any:
    return None if not results else results[0] if len(results) == 1 else tuple(results)
