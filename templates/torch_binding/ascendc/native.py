"""The call of an Ascend C operator: through aclnn for `npu` tensors, and on msopgen's emulator for the CPU's."""

from functools import partial

import torch
from torch.autograd import forward_ad

from . import aclnn, shapes
from .calls import Calls, Described, device_of
from .definition import Room, tensors_of


class Library(Calls):
    """`emulator` is None without msopgen. Otherwise it has `run` and `rooms`, which asks the operator's InferShape."""

    def __init__(self, emulator):
        self._emulator = emulator

    def register(self, namespace, op):
        library = torch.library.Library(namespace, "FRAGMENT")
        function = getattr(getattr(torch.ops, namespace), op.kernel_name).default
        # Not the key of a device, which a call without tensors would miss.
        library.impl(op.kernel_name, partial(self._call, op), "CompositeExplicitAutograd")
        for key in ("AutogradCPU", "AutogradPrivateUse1"):
            library.impl(op.kernel_name, partial(_refuse_tangents, function), key)
        return library._destroy

    def infer(self, op, given):
        inputs, attrs = _arguments(op, given)
        dtypes = _output_dtypes(op, inputs)
        if _has_rules(op) or any(isinstance(tensor, Described) for tensors in inputs for tensor in tensors):
            counts = _output_counts(op, inputs, attrs)
            return [[Described(dtype, None)] * count for dtype, count in zip(dtypes, counts, strict=True)]
        return [
            [Described(room.dtype, [None] * len(room.shape) if room.bounded else room.shape) for room in rooms]
            for rooms in self._asked_rooms(op, inputs, attrs)
        ]

    def output_counts(self, op, given):
        return _output_counts(op, *_arguments(op, given))

    @torch._disable_dynamo  # between two graphs, torch.compile would trace this too
    def _call(self, op, /, *args, **kwargs):
        return self.run(op, op.bind(args, kwargs))

    def spares_copies(self, op, given):
        """Whether the kernel may change the caller's `npu` tensors: nothing traces, differentiates or shares them."""
        pairs = [(port, tensor) for port in op.inputs for tensor in tensors_of(given[port.name])]
        written = [tensor for port, tensor in pairs if port.written]
        return (
            not _is_watched()
            and all(type(tensor) in (torch.Tensor, torch.nn.Parameter) for _, tensor in pairs)
            and not any(torch._is_functional_tensor(tensor) for _, tensor in pairs)
            and not (torch.is_grad_enabled() and any(tensor.requires_grad for _, tensor in pairs))
            and all(tensor.device.type == "npu" and tensor.is_contiguous() for tensor in written)
            and all(sum(torch._C._is_alias_of(tensor, other) for _, other in pairs) == 1 for tensor in written)
        )

    @torch._disable_dynamo
    def run(self, op, given, copies=True):
        inputs, attrs = _arguments(op, given)
        _require_device(op, inputs, device := device_of(op, given))
        dtypes = _output_dtypes(op, inputs)
        rooms = _rooms(op, given, dtypes, _output_counts(op, inputs, attrs)) if _has_rules(op) else None
        # The kernel changes a copy, so the other inputs keep their values whatever they share with this one.
        written = [index for index, port in enumerate(op.inputs) if port.written]
        _refuse_overlap(op, [tensor for index in written for tensor in inputs[index]])
        for index in written if copies else ():
            inputs[index] = [tensor.clone(memory_format=torch.contiguous_format) for tensor in inputs[index]]
        if device.type == "npu":
            made = aclnn.call(op, device, inputs, attrs, rooms or self._asked_rooms(op, inputs, attrs))
        else:
            made = self._msopgen(op, "CPU tensors run on the emulator").run(op.op_type, inputs, attrs, rooms)
        by_name = {port.name: tensors for port, tensors in zip(op.inputs, inputs, strict=True)}
        results = []
        for output, tensors in zip(op.outputs, made, strict=True):
            if output.source:
                tensors = [tensor if output.overwrites else tensor.clone() for tensor in by_name[output.source]]
            results += tensors
        return op.pack(results + [tensor for port in op.reported_inputs for tensor in by_name[port.name]])

    def _asked_rooms(self, op, inputs, attrs):
        reason = "an output has no `infer_shape` rule, so its shape comes from InferShape"
        return self._msopgen(op, reason).rooms(op.op_type, inputs, attrs) if op.outputs else []

    def _msopgen(self, op, reason):
        if self._emulator is None:
            raise RuntimeError(f'{op.op_type}: {reason}, which needs `msopgen.load(project, "torch")`')
        return self._emulator


def _is_watched():
    modes = torch._C._len_torch_dispatch_stack() or torch._C._are_functorch_transforms_active()
    return modes or torch.compiler.is_compiling() or torch.jit.is_tracing() or forward_ad._current_level >= 0


def _has_rules(op):
    return all(output.shape for output in op.outputs)


def _arguments(op, given):
    """The tensors of each input, and every attribute by its name in CANN."""
    inputs = [tensors_of(given[port.name]) for port in op.inputs]
    attrs = {attr.key: len(given[attr.counts]) if attr.counts else given[attr.name] for attr in op.attrs}
    missing = [
        f"input {port.name}" for port, own in zip(op.inputs, inputs, strict=True) if not own and not port.optional
    ]
    missing += [f"attribute {name}" for name, value in attrs.items() if value is None]
    if missing:
        raise TypeError(f"{op.op_type}: {missing[0]} is missing")
    return inputs, attrs


def _require_device(op, inputs, device):
    """An input that is read by value may stay on the CPU, which saves waiting for the device."""
    pairs = [(port, tensor) for port, tensors in zip(op.inputs, inputs, strict=True) for tensor in tensors]
    for port, tensor in pairs:
        if tensor.layout != torch.strided or tensor.is_nested or device.type not in ("cpu", "npu"):
            kind = f"a {tensor.layout} one on {device}"
            raise RuntimeError(f"{op.op_type}: the kernel takes dense tensors on the CPU or an NPU, not {kind}")
        if tensor.device != device and not (port.by_value and tensor.is_cpu):
            raise RuntimeError(f"{op.op_type}: `{port.name}` is on {tensor.device}, and another input on {device}")


def _output_dtypes(op, inputs):
    """Those of the first combination that fits the inputs."""
    ports, chosen = [*op.inputs, *op.outputs], {}
    for numbers, rows in op.dtypes.items():
        given = [(n, tensor.dtype) for n in numbers if n < len(inputs) for tensor in inputs[n] if tensor.dtype]
        row = next((row for row in rows if all(row[numbers.index(n)] == dtype for n, dtype in given)), None)
        if row is None:
            got = ", ".join(dict.fromkeys(f"{ports[n].name} is {_name(dtype)}" for n, dtype in given))
            names = ", ".join(ports[n].name for n in numbers)
            listed = ", ".join(f"({', '.join(map(_name, row))})" for row in rows)
            raise TypeError(f"{op.op_type}: {got}, but ({names}) must be one of {listed}")
        chosen.update(zip(numbers, row, strict=True))
    return [chosen[number] for number in range(len(inputs), len(ports))]


def _name(dtype):
    return str(dtype).removeprefix("torch.")


def _output_counts(op, inputs, attrs):
    lists = {port.name: len(tensors) for port, tensors in zip(op.inputs, inputs, strict=True) if port.dynamic}
    counts = []
    for output in op.outputs:
        count = 1
        if output.dynamic:
            count = attrs[output.count] if output.count else lists[output.source or next(iter(lists))]
            count = len(count) if isinstance(count, list | tuple) else count
        if not 0 <= count <= 1 << 20:
            raise TypeError(f"{op.op_type}: output {output.name} cannot have {count} tensors")
        counts.append(count)
    return counts


def _rooms(op, given, dtypes, counts):
    return [
        [Room(dtype, shapes.allocated(op, output, given, index, count), output.bounded) for index in range(count)]
        for output, dtype, count in zip(op.outputs, dtypes, counts, strict=True)
    ]


def _refuse_overlap(op, tensors):
    def elements(tensor, marks):
        return marks.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())

    for number, a in enumerate(tensors):
        for b in (b for b in tensors[:number] if torch._C._is_alias_of(a, b) and a.numel() and b.numel()):
            marks = torch.zeros(a.untyped_storage().nbytes() // a.itemsize, dtype=torch.bool, device="cpu")
            elements(a, marks).fill_(True)
            if a.itemsize != b.itemsize or elements(b, marks).any():
                raise TypeError(f"{op.op_type}: two tensors that it changes share memory")


@torch._disable_dynamo
def _refuse_tangents(function, /, *args, **kwargs):
    """PyTorch would drop them without a word."""
    if forward_ad._current_level >= 0:
        tensors = (item for value in args for item in tensors_of(value) if isinstance(item, torch.Tensor))
        if any(forward_ad.unpack_dual(tensor).tangent is not None for tensor in tensors):
            raise NotImplementedError(f"{function.name()} has no forward-mode derivative")
    return function._op_dk(torch._C.DispatchKey.Autograd, *args, **kwargs)
