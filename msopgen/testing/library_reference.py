"""A function of PyTorch, TensorFlow, NumPy or SciPy as the reference, as a contest's task names one."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, reduce
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from msopgen.diagnostics import correction
from msopgen.model.task import MODULES, LibraryCall, library_call, reference_named
from msopgen.spelling import host
from msopgen.testing.arguments import Arguments, each_array
from msopgen.testing.case import Reference
from msopgen.testing.subject import fail

_TORCH_NAMES = {"axis": "dim", "axes": "dim", "keep_dims": "keepdim", "keepdims": "keepdim", "epsilon": "eps"}
_OTHER_NAMES = {"dim": "axis", "axes": "axis", "keep_dims": "keepdims", "keepdim": "keepdims"}
_OWN = "or write `def reference(args)` in its place"


def library_reference(name: str, *, without: Collection[str] = (), result: int | None = None) -> Reference:
    """`name` is as in `torch.copysign`. It gets the inputs in order, and the attributes by name.

    A call, as in `torch.sub(b, a, alpha=scale)`, places those that it names. It is parsed, and never run as code.
    `without` names the attributes that it does not have, and `result` chooses one of several that it gives.
    A class of `torch.nn` is made from the attributes, and then called.
    """

    def reference(args: Arguments) -> Any:
        call = library_call(name) or LibraryCall(name)
        library, function = _found(call.function)
        op = args._operator
        ports, attrs = host.parameters(op)
        inputs = {port.name: getattr(args, key) for key, port in ports.items()}
        given = {attr.name: getattr(args, key) for key, attr in attrs.items() if attr.name not in without}
        if misfit := call.misfit(inputs, given):
            fail(f"`{name}` does not fit {op.name}: {misfit}\n  help: correct it, {_OWN}")
        # A definition may come from anyone, so none of its text may be a path or code.
        if any(isinstance(value, str) and not re.fullmatch(r"[\w-]*", value) for value in given.values()):
            fail(f"`{name}` gets only single words as strings\n  help: pass `without=` to `library_reference`, {_OWN}")
        results = _called(call, library, function, inputs, given)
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


def _called(call: LibraryCall, library: Any, function: Any, inputs: Mapping[str, Any], attrs: Mapping[str, Any]) -> Any:
    """Raises ValueError where the library refuses the values."""
    name, is_torch, refusal = str(call), library.__name__ == "torch", ""
    # PyTorch wants its indices as int64, and operators have int32.
    is_index = (key for key in list(inputs)[1:] if re.search("ind(ex|ice)", key) and is_torch)
    inputs = {**inputs, **{key: each_array(lambda array: array.astype(np.int64), inputs[key]) for key in is_index}}
    if name.startswith("tf.raw_ops."):
        function = _by_keywords(function)
    for positional, named in _spellings(call, inputs, attrs, _TORCH_NAMES if is_torch else _OTHER_NAMES):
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


def _by_keywords(function: Any) -> Callable[..., Any]:
    """For one that takes nothing by position."""
    keys = list(inspect.signature(function).parameters)

    def called(*positional: Any, **named: Any) -> Any:
        if len(positional) > len(keys):
            raise TypeError(f"it has only {', '.join(keys)}")
        return function(**dict(zip(keys, positional, strict=False)), **named)

    return called


def _in_torch(torch: Any, function: Any, positional: list[Any], named: Mapping[str, Any]) -> Any:
    def tensors(value: Any) -> Any:
        return each_array(lambda array: torch.from_numpy(array.copy()), value)

    positional, named = list(map(tensors, positional)), {key: tensors(value) for key, value in named.items()}
    with torch.no_grad():
        if isinstance(function, type) and issubclass(function, torch.nn.Module):
            return function(**named).double()(*positional)
        return function(*positional, **named)


def _spellings(
    call: LibraryCall, inputs: Mapping[str, Any], attrs: Mapping[str, Any], others: Mapping[str, str]
) -> Iterator[tuple[list[Any], dict[str, Any]]]:
    """The ways to pass the arguments, plainest first. Each passes all of them."""
    values, order = {**inputs, **attrs}, list(call.positional if call.names else inputs)
    while order and values[order[-1]] is None:  # an absent input before another keeps its place
        order.pop()
    arrays, keywords = [values[name] for name in order], {key: values[name] for key, name in call.keywords}
    rest = {key: value for key, value in attrs.items() if key not in call.names}
    present = {key: value for key, value in inputs.items() if value is not None}
    for named in (rest | keywords, {others.get(key, key): value for key, value in rest.items()} | keywords):
        if len(named) < len(rest) + len(keywords):
            continue
        yield arrays, named
        if not call.names:
            yield arrays[:1], {key: present[key] for key in order[1:] if key in present} | named
        yield [*arrays[:1], *map(_as_numbers, arrays[1:])], {key: _as_numbers(value) for key, value in named.items()}
        if not call.names:
            yield [], present | named
    if len(attrs) == 1 and len(order) == len(inputs) and not call.names:
        yield [*arrays, *attrs.values()], {}


def _as_numbers(value: Any) -> Any:
    """An operator may have as a tensor what the library takes as numbers, such as a shape."""
    return value.tolist() if isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.ndim < 2 else value
