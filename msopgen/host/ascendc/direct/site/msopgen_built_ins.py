"""CANN's built-in operators are not here, so for `npu` tensors PyTorch's own CPU kernels take their place.

Allocation, views, copies, streams and the queue stay torch_npu's. A result reaches its tensor by a copy in that queue,
so it is as late as a built-in operator's would be.
"""

from __future__ import annotations

import ctypes
import warnings
from functools import cache, partial
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map

_DEVICE, _AUTOGRAD, _COMPOSITE = "PrivateUse1", "AutogradPrivateUse1", "CompositeImplicitAutograd"
# These compute nothing. Nor do views.
_KEPT = """
_copy_from _copy_from_and_resize _has_compatible_shallow_copy_type _local_scalar_dense _pin_memory clone copy_ empty
empty_like empty_strided is_pinned is_set_to new_empty new_empty_strided record_stream resize_ resize_as_ set_ to
"""
_LIBRARIES: list[Any] = []  # PyTorch undoes what one has registered once it is collected


def serve() -> None:
    _LIBRARIES.append(library := torch.library.Library("aten", "IMPL"))
    has, kept = torch._C._dispatch_has_kernel_for_dispatch_key, set(_KEPT.split())
    copy = torch.library.get_kernel("aten::copy_", _DEVICE)
    on_cpu = torch._disable_dynamo(_on_cpu)  # between two graphs, torch.compile would trace it too
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of each kernel that is replaced
        library.impl("copy_", partial(torch._disable_dynamo(_copy), copy), _DEVICE, with_keyset=True)
        for full_name in torch._C._dispatch_get_all_op_names():
            space, _, rest = full_name.partition("::")
            name, _, overload = rest.partition(".")
            if space != "aten" or name in kept or not (has(full_name, _DEVICE) or has(full_name, "CPU")):
                continue
            op = getattr(getattr(torch.ops.aten, name, None), overload or "default", None)
            if op is None or op.is_view or torch.Tag.inplace_view in op.tags:
                continue
            if has(full_name, _COMPOSITE):
                # torch_npu has fused some of these, with gradients of its own.
                in_parts = partial(op._op_dk, getattr(torch._C.DispatchKey, _COMPOSITE))
                for key in (_DEVICE, _AUTOGRAD):
                    library.impl(op, op.decompose if name == "lstm" else in_parts, key)  # that has a fused cell
            else:
                library.impl(op, partial(on_cpu, op), _DEVICE)


def _copy(original: Any, keys: Any, target: Any, source: Any, non_blocking: bool = False) -> Any:
    if source.dtype != target.dtype:
        source = _fetched(source).to(target.dtype)
    return original.call_boxed(keys, target, source, non_blocking)


def _on_cpu(op: Any, /, *args: Any, **kwargs: Any) -> Any:
    schema, tensors = op._schema, [item for item in tree_leaves((args, kwargs)) if _is_on_device(item)]
    device = kwargs.get("device") or tensors[0].device
    _refuse_mixed_devices(op, args)
    twins = {id(tensor): _fetched(tensor) for tensor in tensors}

    def twin(item: Any) -> Any:
        if isinstance(item, torch.Generator) and item.device.type == "npu":
            return _generator(item)
        return torch.device("cpu") if isinstance(item, torch.device) else twins.get(id(item), item)

    results = op(*tree_map(twin, args), **tree_map(twin, kwargs))
    given = dict(zip((argument.name for argument in schema.arguments), args, strict=False)) | kwargs
    # Batch norm changes its running statistics, though its schema does not say so.
    written = [each.name for each in schema.arguments if each.is_write or each.name.startswith("running_")]
    changed = {}
    for tensor in filter(_is_on_device, tree_leaves([given.get(name) for name in written])):
        own = twins[id(tensor)]
        changed[id(own)] = (tensor if tensor.shape == own.shape else tensor.resize_(own.shape)).copy_(_sent(own))

    def placed(item: Any) -> Any:
        if not isinstance(item, torch.Tensor) or torch.device(device).type == "cpu":
            return item
        if id(item) in changed:
            return changed[id(item)]
        return torch.empty_strided(item.shape, item.stride(), dtype=item.dtype, device=device).copy_(_sent(item))

    return tree_map(placed, results)


def _is_on_device(item: object) -> bool:
    return isinstance(item, torch.Tensor) and item.device.type == "npu"


def _refuse_mixed_devices(op: Any, args: Any) -> None:
    """As a device would. Numbers and indices may be on the CPU."""
    for item in tree_leaves(args) if any(map(_is_on_device, tree_leaves(args))) else ():
        if isinstance(item, torch.Tensor) and item.is_cpu and item.is_floating_point() and item.numel() > 1:
            raise RuntimeError(
                f"{op} expects all tensors on the same device, but some are on the npu and some on the cpu"
            )


def _fetched(tensor: Any) -> Any:
    """With the same strides, which decide those of many results."""
    if tensor.is_cpu:
        return tensor
    twin = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="cpu")
    if size := twin.untyped_storage().nbytes():
        torch.npu.current_stream().npu_stream  # noqa: B018 - reading it empties the queue
        _runtime().msopgen_read_device(*map(ctypes.c_void_p, (twin.data_ptr(), tensor.data_ptr(), size)))
    return twin.conj() if tensor.is_conj() else twin._neg_view() if tensor.is_neg() else twin


def _sent(tensor: Any) -> Any:
    return torch.empty(tensor.shape, dtype=tensor.dtype, device="npu").copy_(tensor)


def _generator(theirs: Any) -> Any:
    """One of the CPU's, which follows from the state of the device's and moves that on."""
    offset = theirs.get_offset()
    theirs.set_offset(offset + 4)
    return torch.Generator().manual_seed(hash((theirs.initial_seed(), offset)))


@cache
def _runtime() -> ctypes.CDLL:
    return ctypes.CDLL("libascendcl.so")
