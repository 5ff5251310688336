"""An operator as a function of Vars."""

from __future__ import annotations

import inspect
import operator
from functools import cached_property, partial

import jittor as jt

from . import _client, _values
from ._autograd import differentiable
from ._cuda import CudaKernel
from ._library import Call, Library


class Operator:
    """A subclass states the definition, and its `bind` is the function's signature."""

    op_type = ""
    function = ""
    inputs = ()
    outputs = ()
    attrs = ()
    gradient = None
    by_value = ()  # the input ports whose elements inference reads
    signature = None  # as the library must have it

    def __init__(self, siblings, library, cuda):
        self.siblings = siblings
        self._library_path = library
        self._cuda = CudaKernel(self.op_type, cuda)
        self.__name__ = self.function
        self.__signature__ = inspect.signature(self.bind)

    def __repr__(self):
        return f"<operator {self.op_type}>"

    def __deepcopy__(self, memo):
        """Like a function, so that a model that holds it can be copied."""
        return self

    def __call__(self, /, *args, **kwargs):
        call = self._call(args, kwargs)
        outputs, results = self.apply(call)
        for index, output in enumerate(outputs):
            if output.input >= 0:
                results[index] = _assign(call.inputs[output.input].var, results[index])
        values = []
        for number, port in enumerate(self.outputs):
            found = [results[index] for index, output in enumerate(outputs) if output.port == number]
            values.append(found if port.dynamic else found[0])
        return None if not values else values[0] if len(values) == 1 else tuple(values)

    def check_cuda(self, /, *args, **kwargs):
        """Compile `CUDA_SRC` for the dtypes and ranks of these arguments. It needs nvcc, but no GPU."""
        call = self._call(args, kwargs)
        self._cuda.check(call, self._library.infer(call))

    def apply(self, call):
        """The description and the Var of each output. No input is changed."""
        outputs = self._library.infer(call)
        run = self._library.run
        if self._cuda.is_chosen():
            run = partial(self._cuda.run, self.attr_values(call, outputs))
        return outputs, differentiable(self, call, outputs, run)

    def call_of(self, tensors, attrs, expected):
        written = [index for index, tensor in enumerate(tensors) if self.inputs[tensor.port].written]
        given = (attr for attr in self.attrs if attrs.get(attr.name) is not None)
        values = {attr.name: self._attr(attr, attrs[attr.name]) for attr in given}
        call = Call(self.op_type, [port.name for port in self.outputs], tensors, written, values, expected)
        return call._replace(by_value=self.by_value) if self.by_value else call

    def attr_values(self, call, outputs):
        """Every attribute as the kernel sees it, with its kind: given, implied by tensors, or the default."""
        kinds = {attr.name: attr.kind for attr in self.attrs}
        values = {attr.name: attr.default for attr in self.attrs}
        for ports, tensors in ((self.outputs, outputs), (self.inputs, call.inputs)):
            for number, port in enumerate(ports):
                dtypes = [tensor.dtype for tensor in tensors if tensor.port == number]
                for name in filter(None, (port.count, port.selector)):
                    implied = {"int": len(dtypes), "list_type": dtypes, "type": dtypes[0] if dtypes else values[name]}
                    values[name] = implied.get(kinds[name], values[name])
        return {attr.name: call.attrs.get(attr.name) or self._attr(attr, values[attr.name]) for attr in self.attrs}

    @cached_property
    def _library(self):
        path = self._library_path(self.op_type)
        # A file from before a change to the definition would pass the arguments in the wrong order.
        if self.signature:
            library = _client.open_library(path)
            with _client.Call(library, self.op_type) as call:
                call.expect_signature(self.signature)
                try:
                    call.check(library.msopgen_status(call.handle))
                except _client.CallError as error:
                    raise RuntimeError(str(error)) from None
        return Library(path)

    def _call(self, args, kwargs):
        try:
            inputs, attrs, shapes, dtypes = self.bind(*args, **kwargs)
        except TypeError as error:
            problem = str(error).partition("bind() ")[2]
            raise self._refuse(f"{problem}; call it as {self.function}{self.__signature__}") from None
        return self.call_of(list(self._tensors(inputs)), attrs, self._expected(shapes, dtypes))

    def _refuse(self, message):
        return TypeError(f"{self.op_type}: {message}")

    def _attr(self, attr, value):
        try:
            return attr.kind, _values.attribute(attr.kind, value)
        except (TypeError, ValueError, OverflowError):
            raise self._refuse(f"attribute `{attr.name}` must be of kind {attr.kind}, not {value!r:.80}") from None

    def _tensors(self, inputs):
        values = [self._items(port, inputs[number]) for number, port in enumerate(self.inputs)]
        for number, port in enumerate(self.inputs):
            for value in values[number]:
                if port.written and not isinstance(value, (jt.Var, _values.Scalar)):
                    raise self._refuse(f"`{port.name}` is changed in place, so it must be a Var")
                try:
                    yield _values.tensor(number, value, () if hasattr(value, "dtype") else self._choices(port, values))
                except TypeError as error:
                    raise self._refuse(f"`{port.name}` {error}") from None
                except (ValueError, RuntimeError) as error:
                    raise self._refuse(f"`{port.name}` is not an array: {error}") from None

    def _items(self, port, value):
        if value is None:
            return ()
        if port.dynamic and not isinstance(value, (list, tuple)):
            raise self._refuse(f"`{port.name}` takes a list of Vars: put a single one in brackets")
        return value if port.dynamic else (value,)

    def _choices(self, port, values):
        """The port's dtypes that go with those of the Vars and arrays beside it."""
        rows = range(len(port.dtypes))
        for number, other in enumerate(self.inputs):
            for value in values[number] if port.group is not None and other.group == port.group else ():
                if hasattr(value, "dtype"):
                    rows = [row for row in rows if other.dtypes[row] == str(value.dtype)]
        return [port.dtypes[row] for row in rows]

    def _expected(self, shapes, dtypes):
        """The tensors beyond one for each plain output are shared equally by the dynamic ones."""
        if shapes is None and dtypes is None:
            return []
        try:
            shapes = [None if shape is None else tuple(map(operator.index, shape)) for shape in shapes or ()]
            dtypes = [None if dtype is None else _values.dtype_name(dtype) for dtype in dtypes or ()]
            count, dynamic = len(shapes or dtypes), sum(port.dynamic for port in self.outputs)
            each = (count - len(self.outputs) + dynamic) // (dynamic or 1)
            ports = [number for number, port in enumerate(self.outputs) for _ in range(each if port.dynamic else 1)]
            shapes, dtypes = shapes or [None] * count, dtypes or [None] * count
            sizes = [size for shape in shapes for size in shape or ()]
            if count in (0, len(ports)) and len(dtypes) == count and all(0 <= size < 2**63 for size in sizes):
                return [(ports[index], dtypes[index], shapes[index]) for index in range(count)]
        except (TypeError, ValueError):
            pass
        example = 'out_shapes=[(2, 3), ()], out_dtypes=["float32", "int32"]'
        raise self._refuse(f"`out_shapes` and `out_dtypes` need one item for each output tensor, as in `{example}`")


def _assign(var, value):
    """Jittor's way of working in place. A parameter stays one, even under `jt.no_grad`."""
    trainable = not var.is_stop_grad()
    var.assign(value.reshape(var.shape))
    if trainable and var.is_stop_grad():
        var.start_grad()
    return var
