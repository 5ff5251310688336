"""The user's function on real arrays, as a test's reference. Nothing here knows the formula."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from msopgen.readers.pytorch.subject import OnDevice, Subject


class _Corrections(TorchFunctionMode):
    """Where float64, or an empty tensor, would change what PyTorch means."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if getattr(func, "__name__", "") == "rms_norm" and len(args) < 4 and kwargs.get("eps") is None:
            kwargs["eps"] = torch.finfo(torch.float32).eps
        result = func(*args, **kwargs)
        if getattr(func, "__name__", "") == "index_select" and args and result.numel() and not args[0].numel():
            raise ValueError("an index is out of range")  # PyTorch checks none, and leaves the result unwritten
        return result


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
        with torch.no_grad(), OnDevice("cpu"), _Corrections(), limits, warnings.catch_warnings():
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
