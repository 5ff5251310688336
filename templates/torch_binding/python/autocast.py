"""Under `torch.autocast`, floating inputs are cast only as far as the operator's dtypes make it necessary."""

from itertools import chain, islice, product

import torch

from .calls import Described, device_of
from .definition import tensors_of

_CAST = (torch.float16, torch.bfloat16, torch.float32)  # as in PyTorch, float64 is left alone
_MOST_TRIES = 256


class Autocast:
    def __init__(self, op, library, function):
        self._op, self._library, self._function = op, library, function
        self._chosen = {}

    def __call__(self, /, *args, **kwargs):
        given = self._op.bind(args, kwargs)
        dtypes = {port.name: tuple(tensor.dtype for tensor in tensors_of(given[port.name])) for port in self._op.inputs}
        stated = tuple(str(given[attr.name]) for attr in self._op.stated_attrs if attr.kind.endswith("type"))
        device = device_of(self._op, given).type
        key = (*dtypes.values(), stated, lower := torch.get_autocast_dtype(device))
        if key not in self._chosen:
            casts = next((casts for casts in self._candidates(dtypes, lower) if self._takes(given, casts)), None)
            if casts is not None:  # a missing attribute, say, must not be remembered
                self._chosen[key] = casts
        with torch.autocast("cpu", enabled=False), torch.autocast(device, enabled=False):
            return self._function(*_cast(given, self._chosen.get(key, {}), torch.Tensor.to).values())

    def _candidates(self, dtypes, lower):
        """For some ports, a dtype. First none, then one for all with the least loss, then one for each."""
        names = [port.name for port in self._op.inputs if not port.written and set(dtypes[port.name]) & set(_CAST)]
        written = [dtype for port in self._op.inputs if port.written for dtype in dtypes[port.name] if dtype in _CAST]
        targets = list(dict.fromkeys([*written, torch.float32, lower, *_CAST]))
        each = (dict(zip(names, choice, strict=True)) for choice in product(targets, repeat=len(names)))
        return chain([{}], (dict.fromkeys(names, target) for target in targets), islice(each, _MOST_TRIES))

    def _takes(self, given, casts):
        described = {
            port.name: [Described(tensor.dtype, None) for tensor in tensors_of(given[port.name])]
            for port in self._op.inputs
        }
        try:
            self._library.infer(self._op, given | _cast(described, casts, lambda _, dtype: Described(dtype, None)))
        except TypeError:
            return False
        except (ValueError, RuntimeError):  # about something other than dtypes, which the call itself will report
            return True
        return True


def _cast(arguments, casts, convert):
    def cast(value, dtype):
        if isinstance(value, list):
            return [cast(item, dtype) for item in value]
        return convert(value, dtype) if value.dtype in _CAST else value

    return arguments | {name: cast(arguments[name], dtype) for name, dtype in casts.items()}
