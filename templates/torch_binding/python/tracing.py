"""What PyTorch runs in Python: the fake function, and the operators that call a flat one."""

import torch
from torch._subclasses.fake_tensor import DynamicOutputShapeException

from . import shapes
from .calls import Described, device_of
from .definition import as_result, tensors_of


def fake(op, library, /, *args, **kwargs):
    """The results without their data. The library checks the arguments and gives the dtypes; sizes may be symbolic."""
    given = op.bind(args, kwargs)
    device = device_of(op, given)
    results = []
    for output, tensors in zip(op.outputs, _described(op, library, given), strict=True):
        for index, tensor in enumerate(tensors):
            shape = shapes.traced(op, output, given, index, len(tensors)) if output.shape else tensor.shape
            results.append(torch.empty(_without_values(op, output, shape), dtype=tensor.dtype, device=device))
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


def call_flat(op, library, flat, /, *args, **kwargs):
    """Call the flat operator, write the new values to the inputs, and hand out the outputs."""
    given = op.bind(args, kwargs)
    passed = dict(given)
    is_direct = hasattr(library, "spares_copies") and library.spares_copies(op, given)
    if op.gradient and torch.is_grad_enabled() and not is_direct:
        # The backward pass may need the old value.
        for port in op.inputs:
            if port.written and ("input", port.name) in op.gradient.inputs:
                copies = [tensor.clone() for tensor in tensors_of(given[port.name])]
                passed[port.name] = copies if port.dynamic else as_result(copies)
    tensors = library.run(op, given, copies=False) if is_direct else flat(*passed.values())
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
        if is_direct:
            torch.autograd.graph.increment_version(tensor)
        else:
            tensor.copy_(value)
    return as_result(results)
