"""The cases of one operator, and how each is run against the reference."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np
import pytest

from msopgen.diagnostics import MsopgenError, did_you_mean
from msopgen.host.arrays import has_numpy_dtype, numpy_dtype
from msopgen.host.errors import HostCode, has_code
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator, Tensor
from msopgen.project.folder import SETTINGS_FILE
from msopgen.project.isolation import Isolation, chosen_isolation
from msopgen.project.kernels import Kernels
from msopgen.spelling import host
from msopgen.testing import plans
from msopgen.testing.arguments import Values, make_arguments
from msopgen.testing.compare import mismatch, widened

Reference = Callable[[Any], Any]


def cases(
    test_file: str | os.PathLike[str],
    op_type: str,
    *,
    shapes: Iterable[Any] | None = None,
    attrs: Iterable[Mapping[str, Any]] | None = None,
    values: Mapping[str, Values] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
) -> list[Case]:
    """One case for each dtype combination, item of `shapes` and item of `attrs`. Pass `__file__` first.

    An item of `shapes` is one shape for all inputs, or a dict that gives each input a shape, an array, or None.
    `values` maps an input to a function of a random generator and a shape, in place of the usual random numbers.
    """
    try:
        kernels = project_kernels(_project_of(Path(test_file)), chosen_isolation())
        op = kernels.definition(op_type) or kernels.project.entry(op_type).op
    except MsopgenError as error:
        _fail(str(error))
    suite = _Suite(kernels, op, values or {}, rtol, atol)
    suite.check_names("input", suite.values)
    attrs = [dict(attrs)] if isinstance(attrs, Mapping) else attrs
    by_shape = list(plans.default_shapes(op)) if shapes is None else [suite.plan(item) for item in shapes]
    by_attrs = list(attrs or ()) or [{}]
    suite.check_names("attribute", (name for item in by_attrs for name in item))
    chosen = [plan._replace(attrs=item) for plan in by_shape for item in by_attrs]
    if attrs is None:
        chosen += [plan._replace(attrs=item) for plan in by_shape[:1] for item in plans.other_attrs(op)]
    found = [Case(suite, dtypes, plan) for dtypes in plans.combinations(op) for plan in chosen]
    if not chosen:
        _fail(f"{op_type} has no case, since `shapes` is empty")
    if not found:
        _fail(f"{op_type} cannot run on this machine, since NumPy cannot hold its dtypes: delete {test_file}")
    return found


def operators_of(values: Iterable[object]) -> dict[Kernels, set[str]]:
    """The operators that the cases among these values run, by project."""
    found: dict[Kernels, set[str]] = {}
    for value in values:
        if isinstance(value, Case):
            found.setdefault(value._suite.kernels, set()).add(value._op.name)
    return found


@cache
def project_kernels(root: Path, isolation: Isolation) -> Kernels:
    return Kernels(root, isolation)


def _project_of(test_file: Path) -> Path:
    path = test_file.absolute()
    return next((folder for folder in path.parents if (folder / SETTINGS_FILE).is_file()), path.parent)


def _fail(message: str) -> NoReturn:
    raise pytest.fail.Exception(message, pytrace=False) from None


@dataclass
class _Suite:
    kernels: Kernels
    op: Operator
    values: Mapping[str, Values]
    rtol: float | None
    atol: float | None

    @cached_property
    def function(self) -> Callable[..., Any]:
        return self.kernels.function(self.op.name)

    def plan(self, item: Any) -> plans.Plan:
        """A required input that a dict leaves out gets its first shape, so a new input breaks no test."""
        if not isinstance(item, Mapping):
            return plans.Plan({tensor.name: tuple(item) for tensor in self.op.inputs}, {})
        self.check_names("input", item)
        first = next((value for value in item.values() if isinstance(value, tuple)), ())
        return plans.Plan({t.name: item.get(t.name, None if t.optional else first) for t in self.op.inputs}, {})

    def check_names(self, kind: str, names: Iterable[str]) -> None:
        known = [item.name for item in (self.op.inputs if kind == "input" else self.op.attrs)]
        for name in names:
            if name not in known:
                _fail(f"{self.op.name} has no {kind} `{name}`: {did_you_mean(name, known)}")


class Case:
    """One call with seeded inputs. `str(case)` names it."""

    def __init__(self, suite: _Suite, dtypes: tuple[DType, ...], plan: plans.Plan) -> None:
        self._suite, self._op, self._dtypes, self._plan = suite, suite.op, dtypes, plan

    def __str__(self) -> str:
        varying = [dtype for port, dtype in zip(self._op.ports, self._dtypes, strict=True) if len(port.dtype_set) > 1]
        dtypes = [dtype.value for dtype in varying or self._dtypes[:1]]
        shapes = [_shape_label(value) for value in self._plan.inputs.values()]
        labels = (",".join(items[:1] if len(set(items)) == 1 else items) for items in (dtypes, shapes))
        return "-".join(filter(None, [*labels, *(f"{name}={value}" for name, value in self._plan.attrs.items())]))

    def check(self, reference: Reference) -> None:
        """Run the kernel, and fail unless it agrees with `reference(args)`."""
        __tracebackhide__ = True
        arguments = self._arguments()
        given = SimpleNamespace(**{name: _for_reference(value) for name, value in arguments.items()})
        expected = self._expected(reference, given) if self._needs_shapes() else None
        actual = self._run(arguments, expected)
        expected = self._expected(reference, given) if expected is None else expected
        problems = []
        for tensor, got, want in zip(self._results(), actual, expected, strict=True):
            pairs = {tensor.name: (got, want)}
            if tensor.dynamic:
                if len(got) != len(want):
                    _fail(f"`{tensor.name}` has {len(got)} tensors, but the reference's has {len(want)}")
                pairs = {f"{tensor.name}[{k}]": pair for k, pair in enumerate(zip(got, want, strict=True))}
            problems += [mismatch(name, *pair, self._suite.rtol, self._suite.atol) for name, pair in pairs.items()]
        if any(problems):
            _fail("\n".join(filter(None, problems)))

    def _arguments(self) -> dict[str, Any]:
        rng = np.random.default_rng(zlib.crc32(f"{self._op.name} {self}".encode()))
        return make_arguments(self._op, self._dtypes, self._plan, self._suite.values, rng)

    def _results(self) -> list[Tensor]:
        """The outputs, then the inputs that change without being outputs."""
        return [*self._op.outputs, *(t for t in self._op.inputs if t.mutable and not self._op.output(t.name))]

    def _needs_shapes(self) -> bool:
        op = self._op
        counted = any(tensor.dynamic for tensor in op.inputs)
        return any(op.rule_of(t).unknown or (t.dynamic and not t.count and not counted) for t in op.outputs)

    def _run(self, arguments: Mapping[str, Any], expected: Sequence[Any] | None) -> list[Any]:
        op = self._op
        extras: dict[str, Any] = {}
        if expected is not None:
            tensors = (want if tensor.dynamic else [want] for tensor, want in zip(op.outputs, expected, strict=False))
            extras["out_shapes"] = [np.shape(array) for arrays in tensors for array in arrays]
        if not any(tensor.dynamic for tensor in op.outputs):
            extras["out_dtypes"] = self._dtypes[len(op.inputs) :]
        try:
            outputs = self._suite.function(**arguments, **extras)
        except MsopgenError as error:
            if self._plan.may_skip and has_code(error, HostCode.BAD_SHAPE):
                pytest.skip("the shape rule refuses these shapes")
            _fail(f"{error}{_advice(error)}")
        names = {tensor.name: name for name, tensor in host.parameters(op)[0].items()}
        changed = [arguments[names[tensor.name]] for tensor in self._results()[len(op.outputs) :]]
        return [*([outputs] if len(op.outputs) == 1 else outputs or ()), *changed]

    def _expected(self, reference: Reference, given: SimpleNamespace) -> list[Any]:
        __tracebackhide__ = True
        names = [tensor.name for tensor in self._results()]
        try:
            answer = reference(given)
        except NotImplementedError:
            _fail(f"the reference of {self._op.name} is not written: make it return {', '.join(names)}")
        results = [answer] if len(names) == 1 else [] if answer is None else answer
        if not isinstance(results, tuple | list) or len(results) != len(names):
            _fail(f"the reference must return a tuple of {len(names)}: {', '.join(names)}")
        return list(results)


def _for_reference(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_for_reference(item) for item in value]
    if isinstance(value, DType):
        return numpy_dtype(value) if has_numpy_dtype(value) else value.value
    return widened(value) if isinstance(value, np.ndarray) else value


def _shape_label(value: Any) -> str:
    if isinstance(value, list) and not all(isinstance(item, int) for item in value):
        return "+".join(map(_shape_label, value))
    shape = getattr(value, "shape", value)
    return "absent" if shape is None else "x".join(map(str, shape)) or "scalar"


def _advice(error: MsopgenError) -> str:
    if "is not implemented" in str(error):
        return "\n  help: write the arithmetic in the kernel's Run()"
    if has_code(error, HostCode.BAD_SHAPE) or "returned status 1" in str(error):
        return "\n  help: if these arguments do not suit the operator, give `shapes=` or `attrs=` to `cases`"
    return ""
