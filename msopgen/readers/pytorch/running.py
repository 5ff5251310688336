"""The user's function on real arrays, as a test's reference. Nothing here knows the formula."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map

from msopgen.readers.pytorch.subject import OnDevice, Subject


class _Corrections(TorchFunctionMode):
    """Where float64 in place of the ports' dtype would change what the function means."""

    def __init__(self, floats: torch.dtype) -> None:
        super().__init__()
        self._floats = floats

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
        return func(*args, **kwargs)


def results_of(
    subject: Subject, arrays: Mapping[str, Any], numbers: Mapping[str, Any], changed: Sequence[str], floats: str
) -> list[Any]:
    """Its results, and then the `changed` inputs. Raises ValueError where PyTorch refuses the call.

    Floats may be wider than the ports' dtype, `floats`, whose limits the function still gets when it asks.
    """
    finfo, port = torch.finfo, getattr(torch, floats)
    dtypes = {slot.name: getattr(slot.example, "dtype", None) for slot in subject.slots}

    def run(widest: type) -> list[Any]:
        tensors: dict[str, Any] = dict.fromkeys(arrays)
        for name, array in arrays.items():
            if array is None:
                continue
            is_float = array.dtype.kind in "fV"
            own = widest if array.dtype == np.float64 else np.float32 if is_float else array.dtype
            tensors[name] = torch.from_numpy(np.array(array, own, order="C"))
            if not is_float and dtypes.get(name) in (torch.int32, torch.int64):
                tensors[name] = tensors[name].to(dtypes[name])
        limits = patch.object(torch, "finfo", lambda dtype=port: finfo(port if dtype == torch.float64 else dtype))
        with torch.no_grad(), OnDevice("cpu"), _Corrections(port), limits, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            results = subject.call({**numbers, **tensors})
        written = [tensors[name] for name in changed]
        results = [item for item in results if not any(item is tensor for tensor in written)] + written
        return [(item.float() if item.dtype == torch.bfloat16 else item).detach().numpy() for item in results]

    try:
        return run(np.float64)
    except RuntimeError:  # some calls refuse a float64 beside the function's own float32
        try:
            return run(np.float32)
        except RuntimeError as error:
            raise ValueError(str(error)) from error
