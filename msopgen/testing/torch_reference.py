"""A PyTorch function or module as the reference."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from msopgen.diagnostics import MsopgenError
from msopgen.host.errors import require
from msopgen.model.dtypes import FLOATS
from msopgen.spelling import host
from msopgen.testing.arguments import Arguments, by_definition_name
from msopgen.testing.case import Reference
from msopgen.testing.fitting import evaluation
from msopgen.testing.setups import Setup
from msopgen.testing.subject import fail

# From the gradients of the outputs to those of the inputs, by name, and their precision.
Autograd = Callable[[Arguments, Mapping[str, Any]], tuple[dict[str, Any], float]]
_AUTOGRAD: WeakKeyDictionary[Reference, Autograd] = WeakKeyDictionary()


def autograd_of(reference: Reference | None) -> Autograd | None:
    return next((autograd for known, autograd in _AUTOGRAD.items() if known is reference), None)


def torch_reference(test_file: str | os.PathLike[str], source: str) -> Reference:
    """`source` is `FILE.py:NAME`, from the test file's folder. The file is run when the first case needs it.

    Each input, attribute and `let` takes the place of the parameter, weight or module's number of its name.
    """
    file, _, name = source.rpartition(":")
    path = Path(os.path.normpath(Path(test_file).resolve().parent / file))

    @cache
    def subject() -> Any:
        if not path.is_file():
            fail(f"{path} is the reference, and is missing\n  help: correct `origin.torch`, and run `msopgen update`")
        try:
            require("torch", "torch")
            from msopgen.readers.pytorch.drafts import users_errors
            from msopgen.readers.pytorch.subject import Subject

            with users_errors(path, "correct the file, which is the reference"):
                return Subject(path, name)
        except MsopgenError as error:
            fail(str(error))

    def call_of(args: Arguments) -> tuple[Any, ...]:
        function, op = subject(), args._operator
        names = (key for side in host.parameters(op) for key in side)
        arrays, attrs = by_definition_name(op, {key: getattr(args, key) for key in names})
        rules = evaluation(op, Setup(arrays, attrs))
        # As in a formula, a float attribute counts as its shortest decimal.
        numbers = {key: float(str(np.float32(v))) if isinstance(v, float) else v for key, v in attrs.items()}
        numbers |= {part.name: rules.value(part.tree) for part in op.lets}
        floats, stored = "float32", by_definition_name(op, args._stored)[0]
        if port := next((port for port in op.inputs if port.dtypes[-1] in FLOATS and not port.optional), None):
            listed = [dtype.value for dtype in port.dtypes]
            floats = given if (given := stored[port.name].dtype.name) in listed else listed[-1]
        changed = [port.name for port in op.outputs if op.input(port.name)]
        return function, arrays, numbers, changed, floats

    def reference(args: Arguments) -> Any:
        call = call_of(args)
        from msopgen.readers.pytorch.running import results_of

        results = results_of(*call)
        return results[0] if len(results) == 1 else tuple(results)

    def autograd(args: Arguments, arriving: Mapping[str, Any]) -> tuple[dict[str, Any], float]:
        function, arrays, numbers, changed, floats = call_of(args)
        from msopgen.readers.pytorch.running import gradients_of

        by_result = [arriving.get(port.name) for port in args._operator.outputs]
        return gradients_of(function, arrays, numbers, changed, floats, by_result)

    _AUTOGRAD[reference] = autograd
    return reference
