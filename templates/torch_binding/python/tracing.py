"""What PyTorch runs in Python: the fake function, and the operators that call a flat one."""

import torch
from torch._subclasses.fake_tensor import DynamicOutputShapeException

from .definition import as_result, tensors_of
from .native import Described


def fake(op, library, /, *args, **kwargs):
    """The results without their data. The runtime checks the arguments and gives the dtypes; sizes may be symbolic."""
    given = op.bind(args, kwargs)
    inputs = [tensor for port in op.inputs for tensor in tensors_of(given[port.name])]
    device = inputs[0].device if inputs else "cpu"
    results = []
    for output, tensors in zip(op.outputs, _described(op, library, given), strict=True):
        for index, tensor in enumerate(tensors):
            scope = _Scope(op, given, index, len(tensors))
            shape = output.shape(scope) if output.shape else _without_values(op, output, tensor.shape)
            results.append(torch.empty(shape, dtype=tensor.dtype, device=device))
    results += [
        tensor.new_empty(tensor.shape) for port in op.reported_inputs for tensor in tensors_of(given[port.name])
    ]
    return op.pack(results)


def _described(op, library, given):
    """A rank often follows from the length of an input such as `shape`, which then cannot stay symbolic."""
    outputs = library.infer(op, given)
    pairs = zip(op.outputs, outputs, strict=True)
    if all(tensor.shape is not None for output, tensors in pairs if output.shape is None for tensor in tensors):
        return outputs
    fixed = {
        port.name: [Described(tensor.dtype, list(map(int, tensor.shape))) for tensor in tensors_of(given[port.name])]
        for port in op.inputs
        if port.by_value
    }
    return library.infer(op, given | fixed)


def _without_values(op, output, shape):
    """A traced tensor has no values, so a size that depends on them is a new symbol."""
    if shape is None:
        # torch.compile then runs the operator eagerly, between two graphs.
        raise DynamicOutputShapeException(f"{op.op_type}, whose `{output.name}` has a rank that depends on values")
    return [torch.library.get_ctx().new_dynamic_size() if size is None else size for size in shape]


class _Shape(list):
    """An input in a rule. `every` has the shapes of all its tensors."""


class _Scope:
    """What a rule reads, for tensor `index` of the `count` that an output has."""

    def __init__(self, op, given, index, count):
        self.__parts = getattr(op, "let", {})
        vars(self).update({attr.name: len(given[attr.counts]) for attr in op.attrs if attr.counts} | given)
        for port in op.inputs:
            shapes = [list(tensor.shape) for tensor in tensors_of(given[port.name])]
            # A dynamic input stands for its matching tensor, or else its first; an absent input for a scalar.
            shape = vars(self)[port.name] = _Shape(shapes[index if len(shapes) == count else 0] if shapes else [])
            shape.every, shape.present = shapes, bool(shapes)

    def __getattr__(self, name):
        """A part is worked out when it is first used."""
        return vars(self).setdefault(name, self.__parts[name](self))


def call_flat(op, library, flat, /, *args, **kwargs):
    """Call the flat operator, write the new values to the inputs, and hand out the outputs."""
    given = op.bind(args, kwargs)
    passed = dict(given)
    if op.gradient and torch.is_grad_enabled():
        # The backward pass may need the old value.
        for port in op.inputs:
            if port.written and ("input", port.name) in op.gradient.inputs:
                copies = [tensor.clone() for tensor in tensors_of(given[port.name])]
                passed[port.name] = copies if port.dynamic else as_result(copies)
    tensors = flat(*passed.values())
    counts = library.output_counts(op, given)
    results = op.by_output(tensors, counts)
    reported = [tensor for port in op.reported_inputs for tensor in tensors_of(given[port.name])]
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in reported):
        raise RuntimeError(f"{op.op_type} changes a tensor that requires a gradient: call it under torch.no_grad()")
    changes = [(tensor, value.detach()) for tensor, value in zip(reported, tensors[sum(counts) :], strict=True)]
    for position, output in enumerate(op.outputs):
        if output.overwrites:
            changes += zip(tensors_of(given[output.overwrites]), tensors_of(results[position]), strict=True)
            results[position] = given[output.overwrites]
    for tensor, value in changes:
        tensor.copy_(value)
    return as_result(results)
