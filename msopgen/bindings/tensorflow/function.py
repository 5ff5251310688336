"""An operator as a function of TensorFlow's tensors, with its gradient."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from threading import Lock
from typing import Any

import numpy as np
import tensorflow as tf

from msopgen.bindings.tensorflow.outputs import output_dtypes, static_shapes
from msopgen.host.calls.arrays import named_dtype, numpy_dtype
from msopgen.host.calls.functions import DefinedFunction
from msopgen.host.errors import HostCode, host_error
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator, Tensor
from msopgen.spelling import host

ByName = dict[str, list[Any]]  # the tensors of each port

# TensorFlow runs independent nodes on several threads, and the emulator takes one call at a time.
_TURN = Lock()


class Function:
    """Takes what the NumPy function takes. `others` gives another operator of the project, by its OpType."""

    def __init__(self, op: Operator, kernel: DefinedFunction, others: Callable[[str], Function]) -> None:
        self.op, self.kernel, self.others = op, kernel, others
        self.inputs, self.attrs = host.parameters(op)
        self.__doc__, self.__name__, self.__signature__ = op.doc or None, op.name, kernel.__signature__

    def __repr__(self) -> str:
        return f"<TensorFlow operator {self.op.name}>"

    @tf.autograph.experimental.do_not_convert  # type: ignore[untyped-decorator]
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            given = self.__signature__.bind(*args, **kwargs).arguments
        except TypeError as error:
            message, remedy = f"{self.op.name}: {error}", f"call it as {self.__signature__}"
            raise host_error(HostCode.BAD_ARGUMENT, message, remedy) from None
        outputs = _Call(self, given).outputs()
        results = [_packed(port, outputs[port.name]) for port in self.op.outputs]
        return None if not results else results[0] if len(results) == 1 else tuple(results)


class _Call:
    """Where no rule gives the outputs' shapes, they are those of the tensors in `like`."""

    def __init__(self, function: Function, given: Mapping[str, Any], like: Sequence[Any] = ()) -> None:
        self.function, self.op, self.like = function, function.op, like
        inputs = {name: port for name, port in function.inputs.items() if given.get(name) is not None}
        given = {**given, **{name: _stacked(given[name]) for name, port in inputs.items() if not port.dynamic}}
        self.options = {k: tf.nest.map_structure(_plain, v) for k, v in given.items() if k not in function.inputs}
        # The NumPy function checks the arguments, and gives Python's numbers their dtypes. It needs no data for that.
        blanks = {name: tf.nest.map_structure(_blank, given[name]) for name in inputs}
        self.request = function.kernel.request(**blanks, **self.options)
        self.originals = [
            item for name, port in inputs.items() for item in (given[name] if port.dynamic else [given[name]])
        ]
        self.ports = [self.op.inputs[item.port] for item in self.request.inputs]
        self.changed = [k for k, port in enumerate(self.ports) if self.op.writes(port)]
        self.dtypes = [output_dtypes(self.op, self.request, port) for port in range(len(self.op.outputs))]

    def outputs(self) -> ByName:
        @tf.custom_gradient  # type: ignore[untyped-decorator]
        def differentiated(*tensors: Any) -> Any:
            found = self._forward(tensors)
            return found, lambda *arriving: self._backward(tensors, found, arriving)

        tensors = list(map(self._tensor, range(len(self.ports))))
        found = differentiated(*tensors) if tensors and self.op.outputs else self._forward(tensors)
        for k, value in zip(reversed(self.changed), reversed(found), strict=False):
            if hasattr(self.originals[k], "assign"):
                self.originals[k].assign(value)
        return self._by_output(found)

    def _tensor(self, k: int) -> Any:
        op, port, given = self.op, self.ports[k], self.originals[k]
        if op.writes(port) and not op.output(port.name) and not hasattr(given, "assign"):
            message = f"{op.name}: `{port.name}` is changed in place, and a tensor cannot change"
            raise host_error(HostCode.BAD_ARGUMENT, message, "pass a `tf.Variable`")
        tensor = tf.convert_to_tensor(given, _tf_dtype(self.request.inputs[k].dtype))
        if not _is_differentiable(tensor) or (op.gradient and port.name in op.gradient.outputs):
            return tensor
        # This raises only if a gradient is asked for through this input. To return None would count as zero.
        message = f"{op.name} has no `gradient` for `{port.name}`: define one, or use tf.stop_gradient"
        return tf.raw_ops.PreventGradient(input=tensor, message=message)

    def _forward(self, tensors: Sequence[Any]) -> list[Any]:
        """Every output tensor, and then the new value of each input that the kernel changes."""
        dtypes = [
            *(dtype for own in self.dtypes for dtype in own),
            *(self.request.inputs[k].dtype for k in self.changed),
        ]
        arguments = [*tensors, *map(tf.shape, self.like)]
        found = tf.numpy_function(self._run, arguments, list(map(_tf_dtype, dtypes)), name=self.op.name)
        found = tf.nest.flatten(found) if dtypes else []
        if tf.executing_eagerly():
            return list(found)
        shapes = [*self._shapes(self._by_input(tensors)), *(tensors[k].shape for k in self.changed)]
        return [tf.ensure_shape(tensor, shape) for tensor, shape in zip(found, shapes, strict=True)]

    def _run(self, *given: Any) -> list[Any]:
        arrays = [_array(array, item.dtype) for array, item in zip(given, self.request.inputs, strict=False)]
        for k in self.changed:
            arrays[k] = arrays[k].copy()  # the tensor's own memory must stay as it is
        by_name = self._by_input(arrays)
        inputs = {name: _packed(port, by_name[port.name]) for name, port in self.function.inputs.items()}
        stated = {"out_shapes": given[len(arrays) :]} if self.like else {}
        with _TURN:
            results = self.function.kernel(**inputs, **self.options, **stated)
        return [*(tf.nest.flatten(results) if self.op.outputs else ()), *(arrays[k] for k in self.changed)]

    def _shapes(self, inputs: ByName) -> list[Any]:
        shapes = {
            name: [None if t.shape.rank is None else t.shape.as_list() for t in own] for name, own in inputs.items()
        }
        constants = {port.name: tf.get_static_value(t) for port in self.op.value_inputs for t in inputs[port.name][:1]}
        values = {name: np.ravel(value).tolist() for name, value in constants.items() if value is not None}
        known = static_shapes(self.op, shapes, self.request.values, values, list(map(len, self.dtypes)))
        return [tensor.shape for tensor in self.like] or known

    def _backward(self, tensors: Sequence[Any], found: Sequence[Any], arriving: Sequence[Any]) -> list[Any]:
        link, inputs, given = self.op.gradient, self._by_input(tensors), dict[str, list[Any]]()
        if link:
            backward = self.function.others(link.op)
            dense = (
                tf.zeros_like(y) if g is None else tf.convert_to_tensor(g) for y, g in zip(found, arriving, strict=True)
            )
            sources = {False: self._by_output(found) | inputs, True: self._by_output(dense)}
            arguments = {
                name: _packed(port, sources[source.is_gradient][source.name])
                for (name, port), source in zip(backward.inputs.items(), link.inputs, strict=False)
            }
            attrs = {attr.name: attr.default for attr in self.op.attrs if not attr.required} | self.request.values
            for port, counter in ((port, self.op.attr(port.count)) for port in self.op.inputs):
                if counter and self.op.is_implied(counter):
                    dtypes = [tensor.dtype for tensor in inputs[port.name]]
                    attrs[counter.name] = dtypes if counter.kind.is_list else len(dtypes)
            arguments |= {name: attrs[attr.name] for name, attr in backward.attrs.items() if attr.name in attrs}
            needs_shapes = any(backward.op.rule_of(output).unknown for output in backward.op.outputs)
            like = [tensor for name in link.outputs for tensor in inputs[name]] if needs_shapes else []
            given = dict(zip(link.outputs, _Call(backward, arguments, like).outputs().values(), strict=True))
        own = {name: iter(gradients) for name, gradients in given.items()}
        gradients = (
            next(own[p.name]) if p.name in own else tf.zeros_like(t) for p, t in zip(self.ports, tensors, strict=True)
        )
        return [tf.cast(g, t.dtype) if _is_differentiable(t) else None for g, t in zip(gradients, tensors, strict=True)]

    def _by_input(self, flat: Sequence[Any]) -> ByName:
        pairs = list(zip(self.ports, flat, strict=True))
        return {port.name: [item for own, item in pairs if own is port] for port in self.op.inputs}

    def _by_output(self, flat: Iterable[Any]) -> ByName:
        items = iter(flat)
        return {
            port.name: list(islice(items, len(own))) for port, own in zip(self.op.outputs, self.dtypes, strict=True)
        }


def _packed(port: Tensor, items: list[Any]) -> Any:
    return items if port.dynamic else next(iter(items), None)


def _stacked(value: Any) -> Any:
    """A list that holds tensors is one tensor, as it is for TensorFlow's own functions."""
    has_tensors = isinstance(value, list | tuple) and any(map(tf.is_tensor, tf.nest.flatten(value)))
    return tf.convert_to_tensor(value) if has_tensors else value


def _is_differentiable(tensor: Any) -> bool:
    return bool(tensor.dtype.is_floating or tensor.dtype.is_complex)


def _tf_dtype(dtype: DType) -> Any:
    try:
        return tf.as_dtype(dtype.value)
    except TypeError:
        raise host_error(HostCode.BAD_DTYPE, f"TensorFlow lacks the dtype {dtype.value}") from None


def _plain(value: Any) -> Any:
    """Of an attribute."""
    if isinstance(value, tf.DType):
        return value.name
    constant = tf.get_static_value(value) if tf.is_tensor(value) else None
    return value if constant is None else constant


def _blank(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return np.empty(0, value.dtype)
    if not tf.is_tensor(value) and not hasattr(value, "__tf_tensor__"):  # the second is for Keras's variables
        return value
    name = tf.as_dtype(value.dtype).base_dtype.name
    return np.empty(0, numpy_dtype(dtype) if (dtype := named_dtype(name)) else "V1")


def _array(value: Any, dtype: DType) -> Any:
    """A scalar string arrives as `bytes`, and quantized numbers as records."""
    return np.asarray(value, object) if dtype is DType.STRING else np.asarray(value).view(numpy_dtype(dtype))
