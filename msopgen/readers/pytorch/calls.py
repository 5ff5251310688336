"""What only the user's own call shows: its name, its symbolic arguments, and whether autograd records it."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from msopgen.readers.pytorch import backwards
from msopgen.readers.pytorch.symbols import SYMBOLIC, Unstatable, hint
from msopgen.readers.pytorch.table import ROWS
from msopgen.readers.pytorch.tracer import DATA, READS_DATA, Tracer, symbols_in

# PyTorch takes no symbol for these parameters, so it gets the example, and the row gets the symbol.
_HELD = ("dim", "dims", "eps", "beta", "delta", "scale", "num_groups", "diagonal")
_DETACHING = ("detach", "detach_copy", "tensor", "new_tensor", "data")


class Calls(TorchFunctionMode):
    """Sees each call as the user wrote it, before PyTorch takes it apart."""

    def __init__(self, tracer: Tracer) -> None:
        super().__init__()
        self._tracer = tracer

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        tracer, name = self._tracer, getattr(func, "__name__", "")
        tracer.call = torch.overrides.resolve_name(func) or name
        if name in READS_DATA:
            raise Unstatable(*DATA)
        args, kwargs, tracer.held = list(args), dict(kwargs or {}), {}
        if name in ("tensor", "as_tensor") and isinstance(args[0], SYMBOLIC):
            kind = torch.float32 if isinstance(args[0], torch.SymFloat) else torch.int64
            return torch.full((), args[0], dtype=kwargs.get("dtype") or kind)
        member = tracer.call.split(".")[-2] if name in ("__get__", "__set__") and "." in tracer.call else name
        tracer.detaches = member in _DETACHING or not (torch.is_grad_enabled() or tracer.in_forward)
        if member == "data":
            return args[0].detach() if name == "__get__" else args[0].copy_(args[1])
        if member == "requires_grad" and name == "__get__" and backwards.is_users_call():  # it may guard a hook
            return args[0].is_floating_point()
        if name == "detach_":
            tracer.detach(args[0])
            return args[0]
        if name == "register_hook":
            tracer.own_backwards.append(backwards.running("the hook"))
            return torch.utils.hooks.RemovableHandle(OrderedDict())
        if name in ROWS:
            for home, key, parameter in (*((kwargs, k, k) for k in kwargs), *_positions(name, args)):
                if parameter in _HELD and symbols_in(home[key]):
                    tracer.held[parameter], home[key] = home[key], hint(home[key])
        with tracer.symbols.inside(keeps_bounds=name in ("__getitem__", "__setitem__", "narrow", "roll")):
            result = func(*args, **kwargs)
        for unused in tree_leaves(tracer.held):
            bool(unused == hint(unused))  # the example is now part of the trace
        tracer.call = ""
        return result


def _positions(name: str, args: list[Any]) -> list[tuple[Any, Any, str]]:
    packet = getattr(torch.ops.aten, name, None)
    schemas = [getattr(packet, overload)._schema for overload in packet.overloads()] if packet else []
    found = {k: p.name for schema in schemas for k, p in enumerate(schema.arguments[: len(args)]) if p.name in _HELD}
    return [(args, position, parameter) for position, parameter in found.items()]
