"""How one case is run against the reference."""

from __future__ import annotations

import traceback
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.host.errors import HostCode, KernelRefusedError, has_code
from msopgen.model.dtypes import DType
from msopgen.model.operator import Operator, Tensor
from msopgen.running.kernels import Kernels
from msopgen.spelling import host
from msopgen.testing.arguments import for_reference, make_arguments
from msopgen.testing.compare import mismatch
from msopgen.testing.setups import Setup, Standing

Reference = Callable[[Any], Any]

REFUSES = " refuses "  # in the reason for a skip, between who refuses and what
# How NumPy, or a check at the head of a reference, says that there is no answer.
_NO_ANSWER = (ValueError, IndexError, ArithmeticError, TypeError, AssertionError)
_CHOOSE = "if these arguments do not suit the operator, give `shapes=`, `attrs=` or `values=` to `cases`"


def fail(message: str) -> NoReturn:
    raise pytest.fail.Exception(message, pytrace=False) from None


@dataclass
class Suite:
    """What the cases from one call of `cases` share."""

    kernels: Kernels
    op: Operator
    values: Mapping[str, Any]
    rtol: float | None
    atol: float | None

    @cached_property
    def function(self) -> Callable[..., Any]:
        return self.kernels.function(self.op.name)


class Case:
    """One call with seeded inputs. `str(case)` names it."""

    def __init__(self, suite: Suite, dtypes: tuple[DType, ...], setup: Setup) -> None:
        self._suite, self._op, self._dtypes, self._setup = suite, suite.op, dtypes, setup

    def __str__(self) -> str:
        varying = [dtype for port, dtype in zip(self._op.ports, self._dtypes, strict=True) if len(port.dtype_set) > 1]
        dtypes = _joined([dtype.value for dtype in varying or self._dtypes[:1]])
        return "-".join(filter(None, (dtypes, self._setup_label())))

    def check(self, reference: Reference) -> None:
        """Run the kernel, and fail unless it agrees with `reference(args)`."""
        __tracebackhide__ = True
        arguments = self._arguments()
        given = for_reference(self._op, arguments)
        expected = self._expected(reference, given) if self._needs_shapes() else None
        try:
            actual = self._run(arguments, expected)
        except MsopgenError as error:
            if self._setup.standing is not Standing.FIRM and has_code(error, HostCode.BAD_SHAPE):
                self._skip("the shape rule")
            if self._setup.standing is Standing.GUESS and isinstance(error, KernelRefusedError):
                self._skip("the kernel")
            if self._setup.standing is Standing.EDGE and isinstance(error, KernelRefusedError) and expected is None:
                self._expected(reference, given)  # skips the case, if the reference refuses it too
            fail(f"{error}{self._advice(error)}")
        self._compare(actual, self._expected(reference, given) if expected is None else expected)

    def _setup_label(self) -> str:
        shapes = _joined([_shape_label(value) for value in self._setup.inputs.values()])
        return "-".join(filter(None, [shapes, *(f"{name}={value}" for name, value in self._setup.attrs.items())]))

    def _skip(self, who: str) -> NoReturn:
        raise pytest.skip.Exception(f"{self._op.name}: {who}{REFUSES}{self._setup_label()}") from None

    def _arguments(self) -> dict[str, Any]:
        rng = np.random.default_rng(zlib.crc32(f"{self._op.name} {self}".encode()))
        return make_arguments(self._op, self._dtypes, self._setup, self._suite.values, rng)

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
        outputs = self._suite.function(**arguments, **extras)
        names = {tensor.name: name for name, tensor in host.parameters(op)[0].items()}
        changed = [arguments[names[tensor.name]] for tensor in self._results()[len(op.outputs) :]]
        return [*([outputs] if len(op.outputs) == 1 else outputs or ()), *changed]

    def _expected(self, reference: Reference, given: object) -> list[Any]:
        __tracebackhide__ = True
        tensors = self._results()
        names = ", ".join(tensor.name for tensor in tensors)
        try:
            with np.errstate(all="ignore"):
                answer = reference(given)
        except NotImplementedError as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{frame.filename}:{frame.lineno}"
            fail(f"{place}: the reference of {self._op.name} is not written: make it return {names}")
        except _NO_ANSWER:
            if self._setup.standing is Standing.FIRM:
                raise
            self._skip("the reference")
        results = [answer] if len(tensors) == 1 else [] if answer is None else answer
        if not isinstance(results, tuple | list) or len(results) != len(tensors):
            fail(f"the reference must return a tuple of {len(tensors)}: {names}")
        for tensor, result in zip(tensors, results, strict=True):
            if tensor.dynamic and not (isinstance(result, tuple | list) or np.ndim(result)):
                fail(f"`{tensor.name}` is dynamic, so the reference must give a list of arrays for it")
        return list(results)

    def _compare(self, actual: Sequence[Any], expected: Sequence[Any]) -> None:
        pairs: dict[str, tuple[Any, Any]] = {}
        for tensor, got, want in zip(self._results(), actual, expected, strict=True):
            if tensor.dynamic:
                if len(got) != len(want):
                    fail(f"`{tensor.name}` has {len(got)} tensors, but the reference's has {len(want)}")
                pairs |= {f"{tensor.name}[{k}]": pair for k, pair in enumerate(zip(got, want, strict=True))}
            elif got is not None:  # an optional mutable input may be absent
                pairs[tensor.name] = got, want
        problems = [mismatch(name, *pair, self._suite.rtol, self._suite.atol) for name, pair in pairs.items()]
        if any(problems):
            fail("\n".join(filter(None, problems)))

    def _advice(self, error: MsopgenError) -> str:
        if isinstance(error, KernelRefusedError) and self._setup.standing is Standing.EDGE:
            return "\n  help: if the operator does not take this shape, raise ValueError for it in the reference too"
        return (
            f"\n  help: {_CHOOSE}"
            if isinstance(error, KernelRefusedError) or has_code(error, HostCode.BAD_SHAPE)
            else ""
        )


def operators_of(values: Iterable[object]) -> dict[Kernels, set[str]]:
    """The operators that the cases among these values run, by project."""
    found: dict[Kernels, set[str]] = {}
    for value in values:
        if isinstance(value, Case):
            found.setdefault(value._suite.kernels, set()).add(value._op.name)
    return found


def _joined(labels: list[str]) -> str:
    return ",".join(labels[:1] if len(set(labels)) == 1 else labels)


def _shape_label(value: Any) -> str:
    if isinstance(value, list):
        return "+".join(map(_shape_label, value)) or "none"
    shape = getattr(value, "shape", value)
    return "absent" if shape is None else "x".join(map(str, shape)) or "scalar"
