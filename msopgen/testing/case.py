"""How one case is run against the reference."""

from __future__ import annotations

import copy
import traceback
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
import pytest

from msopgen.diagnostics import MsopgenError
from msopgen.host.errors import DeviceLimitError, HostCode, KernelRefusedError, KernelUnwrittenError, has_code
from msopgen.host.graph.prototypes import Answers
from msopgen.model.dtypes import DType
from msopgen.spelling import host
from msopgen.testing import formula, untested
from msopgen.testing.arguments import Arguments, by_definition_name, for_reference, make_arguments
from msopgen.testing.compare import mismatch
from msopgen.testing.fitting import evaluation
from msopgen.testing.prototype import known_shapes
from msopgen.testing.setups import Setup, Standing
from msopgen.testing.subject import Subject, fail

Reference = Callable[[Any], Any]

# How NumPy, or a check at the head of a reference, says that there is no answer.
_NO_ANSWER = (ValueError, IndexError, ArithmeticError, TypeError, AssertionError)
_VALUES_SHOWN = 8
_CHOOSE = "if these arguments do not suit the operator, give `shapes=`, `attrs=` or `values=` to `cases`"


@dataclass(frozen=True)
class Options:
    """What a test file states for all the cases of one call of `cases`."""

    values: Mapping[str, Any] = field(default_factory=dict)
    rtol: float | None = None
    atol: float | None = None
    states_shapes: bool = False
    out_values: Sequence[Any] | None = None


class Case:
    """One call with seeded inputs. `str(case)` names it."""

    def __init__(self, subject: Subject, options: Options, dtypes: tuple[DType, ...], setup: Setup) -> None:
        self._subject, self._op, self._options, self._dtypes, self._setup = subject, subject.op, options, dtypes, setup
        self._slack: dict[str, Any] = {}  # by output: what the formula's own rounding can do to each element
        untested.RECORD.planned(self._op, dtypes)

    def __str__(self) -> str:
        varying = [dtype for port, dtype in zip(self._op.ports, self._dtypes, strict=True) if len(port.dtype_set) > 1]
        dtypes = _joined([dtype.value for dtype in varying or self._dtypes[:1]])
        return "-".join(filter(None, (dtypes, self._setup_label())))

    def check(self, reference: Reference | None = None) -> None:
        """Run the kernel, and fail unless it agrees with `reference(args)`, or else with the operator's formula."""
        __tracebackhide__ = True
        self._slack = {}
        arguments = self._arguments()
        given = for_reference(self._op, arguments)
        before = copy.deepcopy(arguments) if any(map(self._op.writes, self._op.inputs)) else arguments
        expected = self._expected(reference, given) if self._needs_shapes() else None
        try:
            shapes = self._shapes(expected)
            if shapes is not None and self._subject.graph and not self._subject.graph.problem:
                # With no rule, a graph has only the prototype's answer, which its author may have written by hand.
                shapes = known_shapes(self._op, self._inferred(arguments, expected or ())) or shapes
            actual = self._run(arguments, shapes)
        except MsopgenError as error:
            self._refused(error, reference, given)
        expected = self._expected(reference, given) if expected is None else expected
        untested.RECORD.ran(self._op, self._dtypes)
        self._compare(actual, expected)
        self._check_prototype(before, actual)

    def _refused(self, error: MsopgenError, reference: Reference | None, given: Arguments) -> NoReturn:
        __tracebackhide__ = True
        standing = self._setup.standing
        if isinstance(error, KernelUnwrittenError) and self._is_only_strings_that_lack_code():
            untested.RECORD.gap(f"{self._op.name} with strings: {error}")
            raise pytest.skip.Exception(f"{self._op.name} has no code for strings") from None
        if isinstance(error, DeviceLimitError):
            self._skip("CANN")
        if standing is not Standing.FIRM and has_code(error, HostCode.BAD_SHAPE):
            self._skip("the shape rule")
        if standing is Standing.GUESS and isinstance(error, KernelRefusedError):
            self._skip("the kernel")
        if standing is Standing.EDGE and isinstance(error, KernelRefusedError):
            self._expected(reference, given)  # skips the case, if the reference refuses it too
        untested.RECORD.ran(self._op, self._dtypes)
        fail(f"{error}{self._advice(error)}")

    def _inferred(self, arguments: Mapping[str, Any], results: Sequence[Any]) -> Answers | None:
        assert self._subject.graph is not None
        counts = {t.name: len(result) for t, result in zip(self._op.outputs, results, strict=False) if t.dynamic}
        return self._subject.graph.infer(*by_definition_name(self._op, arguments), self._dtypes, counts)

    def _check_prototype(self, arguments: Mapping[str, Any], actual: Sequence[Any]) -> None:
        if (graph := self._subject.graph) is None:
            return
        try:
            answers = None if graph.problem else self._inferred(arguments, actual)
        except MsopgenError as error:
            fail(str(error))
        rules = evaluation(self._op, Setup(*by_definition_name(self._op, arguments)))
        if problem := graph.problem or (answers and graph.disagreement(answers, actual, rules)):
            fail(problem)

    def _is_only_strings_that_lack_code(self) -> bool:
        """Strings have a function of their own. If the other dtypes lack code too, their cases fail."""
        ports = zip(self._op.ports, self._dtypes, strict=True)
        return any(dtype is DType.STRING and len(tensor.dtype_set) > 1 for tensor, dtype in ports)

    def _setup_label(self) -> str:
        inputs = self._setup.inputs
        read = {t.name: array for t in self._op.value_inputs if isinstance(array := inputs[t.name], np.ndarray)}
        shown = {name: array.tolist() for name, array in read.items() if array.size <= _VALUES_SHOWN}
        shapes = _joined([_shape_label(value) for name, value in inputs.items() if name not in shown])
        settings = (f"{name}={value}" for name, value in (*shown.items(), *self._setup.attrs.items()))
        return "-".join(filter(None, [shapes, *settings]))

    def _skip(self, who: str) -> NoReturn:
        untested.RECORD.refused(self._op, who, self._setup_label())
        raise pytest.skip.Exception(f"{self._op.name}: {who} refuses {self._setup_label()}") from None

    def _arguments(self) -> dict[str, Any]:
        rng = np.random.default_rng(zlib.crc32(f"{self._op.name} {self}".encode()))
        try:
            arguments = make_arguments(self._op, self._dtypes, self._setup, self._options.values, rng)
        except MemoryError:
            fail(f"the inputs of {self._op.name} {self} do not fit this machine's memory: choose smaller shapes")
        if not self._op.compute:
            return arguments
        drawn = [name for name, spec in self._setup.inputs.items() if isinstance(spec, tuple)]
        return formula.within_domain(self._op, self._dtypes, arguments, set(drawn).difference(self._options.values))

    def _needs_shapes(self) -> bool:
        """Whether the reference must say how large the outputs are, as the caller of such an operator does."""
        op = self._op
        counted = any(tensor.dynamic for tensor in op.inputs)
        open_ended = any(op.rule_of(t).unknown or (t.dynamic and not t.count and not counted) for t in op.outputs)
        return open_ended or not self._subject.has_definition

    def _shapes(self, expected: Sequence[Any] | None) -> Sequence[tuple[int, ...] | None] | None:
        if expected is None:
            return None
        tensors = (want if t.dynamic else [want] for t, want in zip(self._op.outputs, expected, strict=False))
        return [np.shape(array) for arrays in tensors for array in arrays]

    def _extras(self, out_shapes: Sequence[tuple[int, ...] | None] | None) -> dict[str, Any]:
        extras: dict[str, Any] = {} if out_shapes is None else {"out_shapes": out_shapes}
        if not any(tensor.dynamic for tensor in self._op.outputs):
            extras["out_dtypes"] = self._dtypes[len(self._op.inputs) :]
        if self._options.out_values is not None:
            extras["out_values"] = self._options.out_values
        return extras

    def _run(self, arguments: Mapping[str, Any], out_shapes: Sequence[tuple[int, ...] | None] | None) -> list[Any]:
        """A value for each of the subject's results."""
        op = self._op
        outputs = self._subject.function(**arguments, **self._extras(out_shapes))
        names = {tensor.name: name for name, tensor in host.parameters(op)[0].items()}
        changed = [arguments[names[tensor.name]] for tensor in self._subject.results[len(op.outputs) :]]
        return [*([outputs] if len(op.outputs) == 1 else outputs or ()), *changed]

    def _expected(self, reference: Reference | None, given: Arguments) -> list[Any]:
        __tracebackhide__ = True
        tensors = self._subject.results
        names = ", ".join(tensor.name for tensor in tensors)
        try:
            with np.errstate(all="ignore"):
                answer = self._answer(reference, given, names)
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

    def _answer(self, reference: Reference | None, given: Arguments, names: str) -> Any:
        __tracebackhide__ = True
        problem = f"{self._op.name} has no `compute` formula, so `check` needs a reference that returns {names}"
        if reference is not None:
            try:
                return reference(given)
            except NotImplementedError as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                place = f"{frame.filename}:{frame.lineno}"
                problem = f"{place}: the reference of {self._op.name} is not written: make it return {names}"
        if not self._op.compute:
            fail(problem)
        found = formula.expected(self._op, self._dtypes, given)
        self._slack = {t.name: item.slack for t, item in zip(self._subject.results, found, strict=True) if item}
        values = [item and item.value for item in found]
        return values[0] if len(values) == 1 else values

    def _compare(self, actual: Sequence[Any], expected: Sequence[Any]) -> None:
        pairs: dict[str, tuple[Any, Any]] = {}
        for tensor, got, want in zip(self._subject.results, actual, expected, strict=True):
            if tensor.dynamic:
                if len(got) != len(want):
                    fail(f"`{tensor.name}` has {len(got)} tensors, but the reference's has {len(want)}")
                pairs |= {f"{tensor.name}[{k}]": pair for k, pair in enumerate(zip(got, want, strict=True))}
            elif got is not None:  # an optional mutable input may be absent
                pairs[tensor.name] = got, want
        problems = [self._mismatch(name, *pair) for name, pair in pairs.items()]
        if any(problems):
            fail("\n".join(filter(None, problems)))

    def _mismatch(self, name: str, actual: Any, expected: Any) -> str | None:
        return mismatch(name, actual, expected, self._options.rtol, self._options.atol, self._slack.get(name))

    def _advice(self, error: MsopgenError) -> str:
        refused = isinstance(error, KernelRefusedError)
        if refused and self._setup.standing is Standing.EDGE:
            return "\n  help: if the operator does not take this shape, raise ValueError for it in the reference too"
        return f"\n  help: {_CHOOSE}" if refused or has_code(error, HostCode.BAD_SHAPE) else ""


def subjects_of(values: Iterable[object]) -> list[Subject]:
    """The operators that the cases among these values run."""
    return list(dict.fromkeys(value._subject for value in values if isinstance(value, Case)))


def _joined(labels: list[str]) -> str:
    return ",".join(labels[:1] if len(set(labels)) == 1 else labels)


def _shape_label(value: Any) -> str:
    if isinstance(value, list):
        return "+".join(map(_shape_label, value)) or "none"
    shape = getattr(value, "shape", value)
    return "absent" if shape is None else "x".join(map(str, shape)) or "scalar"
