"""The user's function on real arrays, as a test's reference. Nothing here knows the formula."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from unittest.mock import patch

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map

from msopgen.readers.pytorch.backwards import hooks_of
from msopgen.readers.pytorch.subject import OnDevice, Subject

_FINFO = torch.finfo
_T = TypeVar("_T")


class _Corrections(TorchFunctionMode):
    """Where float64 in place of the ports' dtype would change what the function means."""

    def __init__(self, floats: torch.dtype) -> None:
        super().__init__()
        self._floats = floats
        self.eps = 0.0  # of the coarsest float that the function has made

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(func, "__name__", ""), dict(kwargs or {})
        first = args[0] if args else None
        if name == "rms_norm" and len(args) < 4 and kwargs.get("eps") is None:
            kwargs["eps"] = torch.finfo(torch.float32).eps
        widens = name == "float" or any(item is torch.float32 for item in (*args, *kwargs.values()))
        if widens and isinstance(first, torch.Tensor) and first.dtype == torch.float64 != self._floats:
            # Here `.float()` would lose digits, which finite differences need. It copies what is not float32.
            wide = tree_map(lambda item: torch.float64 if item is torch.float32 else item, (args, kwargs))
            result = first if name == "float" else func(*wide[0], **wide[1])
            return first.clone() if result is first and self._floats != torch.float32 else result
        result = func(*args, **kwargs)
        if isinstance(result, torch.Tensor) and result.is_floating_point():
            self.eps = max(self.eps, _FINFO(result.dtype).eps)
        return result


def results_of(
    subject: Subject, arrays: Mapping[str, Any], numbers: Mapping[str, Any], changed: Sequence[str], floats: str
) -> list[Any]:
    """Its results, and then the `changed` inputs. Raises ValueError where PyTorch refuses the call.

    Floats may be wider than the ports' dtype, `floats`, whose limits the function still gets when it asks.
    """
    with torch.no_grad():
        return _called(subject, arrays, numbers, changed, floats, lambda results, *_: list(map(_array, results)))


def gradients_of(
    subject: Subject,
    arrays: Mapping[str, Any],
    numbers: Mapping[str, Any],
    changed: Sequence[str],
    floats: str,
    arriving: Sequence[Any],
) -> tuple[dict[str, Any], float]:
    """Autograd's, for each input of floats, and the precision that they have. `arriving` is by result, or None."""

    def backward(results: list[Any], leaves: dict[str, Any], eps: float) -> tuple[dict[str, Any], float]:
        pairs = [(y, g) for y, g in zip(results, arriving, strict=True) if g is not None and y.requires_grad]
        if pairs:
            torch.autograd.backward([(y * torch.from_numpy(np.array(g, np.float64))).sum() for y, g in pairs])
        return {k: _array(torch.zeros_like(v) if v.grad is None else v.grad) for k, v in leaves.items()}, eps

    with torch.enable_grad():
        return _called(subject, arrays, numbers, changed, floats, backward)


def _called(
    subject: Subject,
    arrays: Mapping[str, Any],
    numbers: Mapping[str, Any],
    changed: Sequence[str],
    floats: str,
    finish: Callable[[list[Any], dict[str, Any], float], _T],
) -> _T:
    port, examples = getattr(torch, floats), {slot.name: slot.example for slot in subject.slots}

    def run(widest: type) -> _T:
        tensors: dict[str, Any] = dict.fromkeys(arrays)
        leaves, corrections = {}, _Corrections(port)
        for name, array in arrays.items():
            if array is None:
                continue
            is_float = array.dtype.kind in "fV"
            own = widest if array.dtype == np.float64 else np.float32 if is_float else array.dtype
            tensors[name] = torch.from_numpy(np.array(array, own, order="C"))
            if not is_float and (dtype := getattr(examples.get(name), "dtype", None)) in (torch.int32, torch.int64):
                tensors[name] = tensors[name].to(dtype)
            if is_float and torch.is_grad_enabled():
                leaves[name] = tensors[name].requires_grad_()
                tensors[name] = leaves[name].clone()  # a leaf may not be written to
                for hook in hooks_of(examples.get(name)):
                    leaves[name].register_hook(hook)
        limits = patch.object(torch, "finfo", lambda dtype=port: _FINFO(port if dtype == torch.float64 else dtype))
        with limits, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with OnDevice("cpu"), corrections:
                results = subject.call({**numbers, **tensors})
            written = [tensors[name] for name in changed]
            results = [item for item in results if not any(item is tensor for tensor in written)] + written
            return finish(results, leaves, corrections.eps)

    try:
        return run(np.float64)
    except RuntimeError:  # some calls refuse a float64 beside the function's own float32
        try:
            return run(np.float32)
        except RuntimeError as error:
            raise ValueError(str(error)) from error


def _array(tensor: Any) -> Any:
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().numpy()
