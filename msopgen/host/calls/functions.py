"""Operators as Python functions on NumPy arrays."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import index, length_hint
from typing import Any

import numpy as np

from msopgen.diagnostics import MsopgenError
from msopgen.host import run_log
from msopgen.host.calls import strings
from msopgen.host.calls.arrays import cann_dtype, has_numpy_dtype, named_dtype, numpy_dtype, overlaps_itself
from msopgen.host.calls.attributes import add_attribute
from msopgen.host.calls.repeats import Preparing, Repeat, call_key
from msopgen.host.calls.request import Array, Executor, Expected, Input, Output, Request
from msopgen.host.calls.starts import add_starts
from msopgen.host.errors import HostCode, host_error
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator, Tensor
from msopgen.spelling import host

_KIND_ORDER = {"b": 0, "i": 1, "u": 1, "f": 2, "V": 2, "c": 3, "O": 4}  # ml_dtypes' floats are of kind V
_KEPT_CALLS = 64
_STARTS = "out_values"  # an input or an attribute of this name keeps it
_ALLOW = "allow"


class _Function:
    """The kernel is built on the first call."""

    def __init__(self, op_type: str, build: Callable[[], Executor]) -> None:
        self._op_type = op_type
        self._build = build

    @cached_property
    def _built(self) -> Executor | MsopgenError:
        """A failure is kept too, or every case of a test would compile the same broken source."""
        try:
            return self._build()
        except MsopgenError as error:
            return error

    @property
    def executor(self) -> Executor:
        if isinstance(self._built, MsopgenError):
            raise self._built.with_traceback(None)
        return self._built

    def _execute(self, request: Request, originals: Iterable[Array]) -> list[Output]:
        """Strings come back as `str`, unless those of the caller's arrays were `bytes`."""
        run_log.note("called", self._op_type)
        try:
            outputs = self.executor(request)
        except MemoryError:
            raise self._refuse("its tensors do not fit in memory", code=HostCode.BAD_SHAPE) from None
        if any(output.array.dtype.hasobject for output in outputs) and not any(map(strings.holds_bytes, originals)):
            return [Output(port, strings.decoded(array) if array.dtype.hasobject else array) for port, array in outputs]
        return outputs

    def __repr__(self) -> str:
        return f"<operator {self._op_type}>"

    def _refuse(self, message: str, help: str | None = None, code: HostCode = HostCode.BAD_ARGUMENT) -> MsopgenError:
        return host_error(code, f"{self._op_type}: {message}", help)

    def _array(self, name: str, value: object, dtype: DType | None = None) -> Array:
        try:
            array = np.asarray(value)
            converted = array if dtype is None else array.astype(numpy_dtype(dtype))
        except (ValueError, OverflowError, TypeError, RuntimeError, MemoryError) as error:
            raise self._refuse(f"`{name}` is not an array: {error}") from None
        if converted is not array and converted.dtype.kind in "iu" and not np.array_equal(converted, array):
            raise self._refuse(f"`{name}` holds a number that does not fit {converted.dtype}")
        return converted

    def _input(self, port: int, name: str, array: Array, among: Sequence[DType] = (), writable: bool = False) -> Input:
        dtype = cann_dtype(array.dtype, among)
        if dtype is None or (dtype is DType.STRING and not strings.holds_text(array)):
            remedy = f"convert it to {' or '.join(choice.value for choice in among)}" if among else None
            raise self._refuse(f"`{name}` has dtype {array.dtype}, which CANN lacks", remedy, HostCode.BAD_DTYPE)
        try:
            if dtype is DType.STRING:
                array = strings.encoded(array)
            elif not (array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative):
                array = array.astype(numpy_dtype(dtype), order="C")
        except (MemoryError, ValueError) as error:
            raise self._refuse(f"`{name}` cannot be copied for the kernel: {error}", code=HostCode.BAD_SHAPE) from None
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

    def __init__(self, op: Operator, build: Callable[[], Executor]) -> None:
        super().__init__(op.name, build)
        self._repeats: dict[object, tuple[Repeat, list[int]]] = {}  # with where its inputs are among the arguments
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
        names = (name for name in (*host.EXTRAS, _STARTS, _ALLOW) if name not in defaults)
        extras = (inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in names)
        return inspect.Signature([*parameters, *extras])

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        values: tuple[Any, ...] = (*args, *kwargs.values())
        key = call_key(values, kwargs)
        # While it is out of the table, no other thread has it.
        if known := self._repeats.pop(key, None):
            outputs = known[0]([values[position] for position in known[1]])
            self._repeats[key] = known
            return _unpacked(outputs)
        try:
            given = self.__signature__.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise self._refuse(str(error), f"call it as {self.__signature__}") from None
        originals = list(self._arrays(given))
        request = self._request(given, originals)
        outputs = self._execute(request, (array for _, array in originals))
        if key is not None:
            self._remember(key, request, [*list(self.__signature__.parameters)[: len(args)], *kwargs], given)
        return _unpacked(self._results(request, originals, outputs))

    def request(self, /, **given: object) -> Request:
        """What a call with these arguments would hand to the executor."""
        return self._request(given, list(self._arrays(given)))

    def _request(self, given: Mapping[str, object], originals: Sequence[tuple[int, Array]]) -> Request:
        request = Request(self._op_type)
        written = [(port, array) for port, array in originals if self._op.writes(self._op.inputs[port])]
        self._refuse_shared(written)
        for port, array in originals:
            tensor = self._op.inputs[port]
            passed = self._input(port, tensor.name, array, tensor.dtype_set, self._op.writes(tensor))
            # As in NumPy, an input keeps its values while an array that overlaps it is changed.
            if passed.array is array and not passed.writable and any(np.may_share_memory(array, w) for _, w in written):
                passed = passed._replace(array=array.copy())
            request.inputs.append(passed)
        for name, attr in self._attrs.items():
            if given.get(name) is not None:
                add_attribute(request, attr.name, attr.kind, given[name])
        request.expected = self._by_port(self._expected(given.get("out_shapes"), given.get("out_dtypes")))
        if (starts := given.get(_STARTS)) is not None and _STARTS not in (*self._inputs, *self._attrs):
            add_starts(request, self._op, starts, self._ports(length_hint(starts)))
        if _ALLOW not in (*self._inputs, *self._attrs):
            request.allow = given.get(_ALLOW)
        return request

    def _refuse_shared(self, written: Sequence[tuple[int, Array]]) -> None:
        """Which of two writes to one element lasts would depend on whether the kernel was given a copy."""
        for number, (port, array) in enumerate(written):
            sharers = [other for other, earlier in written[:number] if np.shares_memory(array, earlier)]
            if sharers or overlaps_itself(array):
                name = self._op.inputs[port].name
                other = f"`{self._op.inputs[sharers[0]].name}`" if sharers else "itself"
                raise self._refuse(f"`{name}` is changed in place, but shares memory with {other}", "pass a copy")

    def _results(self, request: Request, originals: Sequence[tuple[int, Array]], outputs: list[Output]) -> list[Any]:
        # The kernel wrote to a dense copy of a strided array.
        copies = {}
        for (_, original), passed in zip(originals, request.inputs, strict=True):
            if passed.writable and passed.array is not original and passed.dtype is not DType.STRING:
                original[...] = passed.array
                copies[id(passed.array)] = original
        results: list[Any] = []
        for port, tensor in enumerate(self._op.outputs):
            arrays = [copies.get(id(output.array), output.array) for output in outputs if output.port == port]
            results.append(arrays if tensor.dynamic else arrays[0])
        return results

    def _remember(self, key: object, request: Request, names: list[str], given: Mapping[str, object]) -> None:
        """Keep the checked call, if the next one with this key differs from it only in the memory of its arrays."""
        op, passed = self._op, [name for name in self._inputs if given.get(name) is not None]
        if (
            request.starts
            or op.value_inputs
            or any(map(op.writes, op.inputs))
            or any(tensor.dynamic for tensor in op.ports)
        ):
            return
        # Every array among the arguments must have gone to the kernel as it is.
        arrays = {name: id(value) for name, value in given.items() if isinstance(value, np.ndarray)}
        if arrays != {name: id(item.array) for name, item in zip(passed, request.inputs, strict=True)}:
            return
        if isinstance(self.executor, Preparing) and (repeat := self.executor.prepare(request)):
            if len(self._repeats) >= _KEPT_CALLS:
                self._repeats.clear()
            self._repeats[key] = repeat, [names.index(name) for name in passed]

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
        if natural.dtype.kind not in "biufVc":
            return None
        if natural.size:
            rows = [row for row in rows if row[group.ports.index(port)] is not DType.STRING]
        rank = _KIND_ORDER[natural.dtype.kind] if natural.size else 0
        choices = {numpy_dtype(dtype): dtype for dtype in (row[group.ports.index(port)] for row in rows)}
        fitting = [dtype for dtype in choices if _KIND_ORDER[dtype.kind] >= rank]
        best = min(fitting, key=lambda dtype: (_KIND_ORDER[dtype.kind], -dtype.itemsize, dtype.kind), default=None)
        return None if best is None else choices[best]

    def _by_port(self, stated: list[tuple[DType | None, tuple[int, ...] | None]]) -> list[Expected]:
        ports = self._ports(len(stated))
        if stated and len(ports) != len(stated):
            raise self._refuse(f"{len(stated)} shapes or dtypes do not fit the {len(self._op.outputs)} outputs")
        return [Expected(port, *item) for port, item in zip(ports, stated, strict=False)]

    def _ports(self, count: int) -> list[int]:
        """Of so many output tensors. Those beyond one for each plain output are shared equally by the dynamic ones."""
        outputs = self._op.outputs
        dynamic = sum(tensor.dynamic for tensor in outputs)
        each = (count - len(outputs) + dynamic) // (dynamic or 1)
        return [port for port, tensor in enumerate(outputs) for _ in range(each if tensor.dynamic else 1)]


class PlainFunction(_Function):
    """A kernel that has no definition: the caller gives the shapes of the outputs."""

    def __init__(self, op_type: str, output_dtypes: Mapping[int, DType], build: Callable[[], Executor]) -> None:
        super().__init__(op_type, build)
        self._output_dtypes = output_dtypes  # of the outputs that have only one

    def __call__(
        self,
        /,
        *inputs: object,
        out_shapes: Any = None,
        out_dtypes: Any = None,
        out_values: Any = None,
        **attrs: object,
    ) -> Any:
        if out_shapes is None:
            remedy = "pass them, as in `out_shapes=[(2, 3)]`, with `out_dtypes` if they differ from the first input's"
            raise self._refuse("there is no definition to give the shapes of the outputs", remedy)
        request, arrays = Request(self._op_type), []
        for port, value in enumerate(inputs):
            if value is None:
                request.inputs.append(Input(port, DType.FLOAT32, None))
            else:
                array = self._array(f"input {port}", value)
                arrays.append(array)
                request.inputs.append(self._input(port, f"input {port}", array, writable=array.flags.writeable))
        for name, value in attrs.items():
            add_attribute(request, name, None, value)
        first = next((item.dtype for item in request.inputs if item.array is not None), DType.FLOAT32)
        for port, (dtype, shape) in enumerate(self._expected(out_shapes, out_dtypes)):
            request.expected.append(Expected(port, dtype or self._output_dtypes.get(port, first), shape))
        if out_values is not None:
            add_starts(request, None, out_values, range(len(request.expected)))
        return _unpacked([output.array for output in self._execute(request, arrays)])


def _unpacked(results: list[Any]) -> Any:
    return None if not results else results[0] if len(results) == 1 else tuple(results)
