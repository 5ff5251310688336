"""A function of PyTorch, TensorFlow, NumPy or SciPy as the reference, as a contest's task names one."""

from __future__ import annotations

import inspect
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache, reduce
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from msopgen.diagnostics import correction
from msopgen.model.task import MODULES, reference_named
from msopgen.spelling import host
from msopgen.testing.arguments import Arguments, each_array
from msopgen.testing.case import Reference
from msopgen.testing.subject import fail

_TORCH_NAMES = {"axis": "dim", "axes": "dim", "keep_dims": "keepdim", "keepdims": "keepdim", "epsilon": "eps"}
_OTHER_NAMES = {"dim": "axis", "axes": "axis", "keep_dims": "keepdims", "keepdim": "keepdims"}
_OWN = "or write `def reference(args)` in its place"


def library_reference(name: str, *, without: Collection[str] = (), result: int | None = None) -> Reference:
    """`name` is as in `torch.copysign`. It gets the inputs in order, and the attributes by name.

    `without` names the attributes that it does not have, and `result` chooses one of several that it gives.
    A class of `torch.nn` is made from the attributes, and then called.
    """

    def reference(args: Arguments) -> Any:
        library, function = _found(name)
        op = args._operator
        ports, attrs = host.parameters(op)
        inputs = {port.name: value for key, port in ports.items() if (value := getattr(args, key)) is not None}
        given = {attr.name: getattr(args, key) for key, attr in attrs.items() if attr.name not in without}
        # A definition may come from anyone, so none of its text may be a path or code.
        if any(isinstance(value, str) and not re.fullmatch(r"[\w-]*", value) for value in given.values()):
            fail(f"`{name}` gets only single words as strings\n  help: pass `without=` to `library_reference`, {_OWN}")
        results = _called(name, library, function, inputs, given)
        results = list(results) if isinstance(results, tuple | list) else [results]
        if len(op.outputs) == 1 and op.outputs[0].dynamic and result is None:
            return list(map(np.asarray, results))
        results = results if result is None else results[result:][:1]
        if len(results) != len(op.outputs):
            problem = f"`{name}` gives {len(results)} results, and {op.name} has {len(op.outputs)}"
            fail(f"{problem}\n  help: pass `result=` to `library_reference`, {_OWN}")
        return tuple(map(np.asarray, results)) if results[1:] else np.asarray(results[0])

    return reference


@cache
def _found(name: str) -> tuple[ModuleType, Any]:
    """The library, and the function."""
    module, _, last = (reference_named(name) or "").rpartition(".")
    if not module:
        fail(f"`{name}` is not a function that computes in {', '.join(MODULES)}\n  help: correct it, {_OWN}")
    try:
        library = import_module(MODULES[module])
    except ImportError as error:
        package = MODULES[module].partition(".")[0]
        fail(f"the reference is `{name}`, and cannot be imported: {error}\n  help: `pip install {package}`, {_OWN}")
    holder = reduce(getattr, module.split(".")[MODULES[module].count(".") + 1 :], library)
    if not callable(function := getattr(holder, last, None)):
        fail(f"`{module}` has no function `{last}`\n  help: {correction(last, dir(holder)) or f'correct it, {_OWN}'}")
    return library, function


def _called(name: str, library: Any, function: Any, inputs: Mapping[str, Any], attrs: Mapping[str, Any]) -> Any:
    """Raises ValueError where the library refuses the values."""
    is_torch, refusal = library.__name__ == "torch", ""
    # PyTorch wants its indices as int64, and operators have int32.
    is_index = (key for key in list(inputs)[1:] if re.search("ind(ex|ice)", key) and is_torch)
    inputs = {**inputs, **{key: each_array(lambda array: array.astype(np.int64), inputs[key]) for key in is_index}}
    if name.startswith("tf.raw_ops."):  # these take only keywords
        keys = inspect.signature(function).parameters
        inputs = {**dict(zip(keys, inputs.values(), strict=False)), **dict(list(inputs.items())[len(keys) :])}
    for positional, named in _spellings(inputs, attrs, _TORCH_NAMES if is_torch else _OTHER_NAMES):
        try:
            if not is_torch:
                return function(*positional, **named)
            return _in_torch(library, function, positional, named)
        except TypeError as error:
            refusal = refusal or str(error).strip()
        except Exception as error:  # each library has its own kinds
            raise ValueError(f"{name}: {error}") from error
    remedy = f"pass `library_reference` the attributes that it lacks, as `without=[...]`, {_OWN}"
    fail(f"`{name}` does not take {', '.join([*inputs, *attrs])}: {refusal}\n  help: {remedy}")


def _in_torch(torch: Any, function: Any, positional: list[Any], named: Mapping[str, Any]) -> Any:
    def tensors(value: Any) -> Any:
        return each_array(lambda array: torch.from_numpy(array.copy()), value)

    positional, named = list(map(tensors, positional)), {key: tensors(value) for key, value in named.items()}
    with torch.no_grad():
        if isinstance(function, type) and issubclass(function, torch.nn.Module):
            return function(**named).double()(*positional)
        return function(*positional, **named)


def _spellings(
    inputs: Mapping[str, Any], attrs: Mapping[str, Any], others: Mapping[str, str]
) -> Iterator[tuple[list[Any], dict[str, Any]]]:
    """The ways to pass the arguments, plainest first. Each passes all of them."""
    arrays, later = list(inputs.values()), dict(list(inputs.items())[1:])
    renamed = {others.get(key, key): value for key, value in attrs.items()}
    # An operator may have as a tensor what the library takes as numbers, such as a shape.
    numbers = [a.tolist() if isinstance(a, np.ndarray) and a.dtype.kind in "iu" and a.ndim < 2 else a for a in arrays]
    for named in (dict(attrs), renamed) if len(renamed) == len(attrs) else (dict(attrs),):
        yield arrays, named
        yield arrays[:1], later | named
        yield [*arrays[:1], *numbers[1:]], named
        yield [], {**inputs, **named}
    if len(attrs) == 1:
        yield [*arrays, *attrs.values()], {}
