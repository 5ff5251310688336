"""How one case is run against the reference."""

from __future__ import annotations

import copy
import traceback
import warnings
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
from msopgen.testing.compare import Difference, mismatch, widened
from msopgen.testing.fairness import Convert, Judge
from msopgen.testing.fitting import evaluation
from msopgen.testing.origins import Origins
from msopgen.testing.prototype import known_shapes
from msopgen.testing.setups import Setup, Standing
from msopgen.testing.subject import Subject, fail
from msopgen.testing.tf_reference import of_origin
from msopgen.testing.values import Kind
from msopgen.testing.weights import advice_on_weights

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
    states_attrs: bool = False
    states_dtypes: bool = False
    out_values: Sequence[Any] | None = None


class Refused(Exception):
    """The arguments do not suit the operator. Its own argument says who found that."""


class Case:
    """One call with seeded inputs. `str(case)` names it."""

    def __init__(self, subject: Subject, options: Options, dtypes: tuple[DType, ...], setup: Setup) -> None:
        self._subject, self._op, self._options, self._dtypes, self._setup = subject, subject.op, options, dtypes, setup
        self._is_by_formula = False
        self._ignored = ""  # the varied attribute, if the reference does not read it
        self._fails_every_call = False  # there is no kernel or no reference
        self._error: MsopgenError | None = None  # with which the call ended
        untested.RECORD.planned(self._op, dtypes)

    def __str__(self) -> str:
        return "-".join(filter(None, (self._dtype_label(), self._setup_label(), self._subject.label)))

    def check(self, reference: Reference | None = None) -> None:
        """Run the kernel, and fail unless it agrees with `reference(args)`, or else with the operator's formula."""
        __tracebackhide__ = True
        try:
            self.attempt(reference)
        except Refused as refusal:
            untested.RECORD.refused(self._op, str(refusal), self._setup_label())
            raise pytest.skip.Exception(f"{self._op.name}: {refusal} refuses {self._setup_label()}") from None
        except pytest.fail.Exception as failure:
            if self._setup.standing is not Standing.FIRM or self._options.states_shapes or self._fails_every_call:
                raise
            if advice := advice_on_weights(self._setup, lambda setup: self._passes(setup, reference)):
                fail(str(failure).removesuffix(f"\n  help: {_CHOOSE}") + advice)
            raise

    def _passes(self, setup: Setup, reference: Reference | None) -> bool:
        if self._subject.kernels.conditions.device or self._subject.kernels.conditions.debug:
            return False
        case = Case(self._subject, self._options, self._dtypes, setup._replace(standing=Standing.GUESS))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                case.attempt(reference)
        except (Refused, ValueError, pytest.fail.Exception):
            return False
        return True

    def attempt(self, reference: Reference | None) -> None:
        """As `check`, but it raises `Refused` where that skips."""
        __tracebackhide__ = True
        self._ignored, self._is_by_formula = "", False
        try:
            self._call_and_compare(reference)
        except MemoryError:
            remedy = "choose smaller shapes: a case takes about 30 bytes for each element, and the reference its own"
            fail(f"{self._op.name} {self} does not fit this machine's memory\n  help: {remedy}")
        except pytest.fail.Exception as failure:
            if self._fails_every_call:
                raise
            if self._ignored and (self._options.states_shapes or self._options.states_attrs):
                raise Refused(f"the reference, which does not read `{self._ignored}`,") from None
            fail(f"{failure}{self._advice_on_attribute()}")

    def _call_and_compare(self, reference: Reference | None) -> None:
        __tracebackhide__ = True
        arguments = self._arguments()
        before = copy.deepcopy(arguments) if any(map(self._op.writes, self._op.inputs)) else arguments
        # A kernel need not survive a guess that makes no sense. Otherwise it runs first, which takes less memory.
        is_needed = self._needs_shapes() or self._setup.standing is Standing.GUESS
        expected = self._expected(reference, before) if is_needed else None
        try:
            shapes = self._shapes(expected) if self._needs_shapes() else None
            if shapes is not None and self._subject.graph and not self._subject.graph.problem:
                # With no rule, a graph has only the prototype's answer, which its author may have written by hand.
                shapes = known_shapes(self._op, self._inferred(arguments, expected or ())) or shapes
            actual = self._run(arguments, shapes)
        except MsopgenError as error:
            self._refused(error, reference, before)
        expected = self._expected(reference, before) if expected is None else expected
        untested.RECORD.ran(self._op, self._dtypes)
        self._compare(actual, expected, reference, before)
        self._check_prototype(before, actual)

    def _refused(self, error: MsopgenError, reference: Reference | None, arguments: Mapping[str, Any]) -> NoReturn:
        __tracebackhide__ = True
        standing, self._error = self._setup.standing, error
        if isinstance(error, KernelUnwrittenError) and self._may_lack_code():
            untested.RECORD.gap(f"{self._op.name} with strings: {error}")
            raise pytest.skip.Exception(f"{self._op.name} has no code for strings") from None
        if isinstance(error, DeviceLimitError):
            raise Refused("CANN") from None
        if standing is not Standing.FIRM and has_code(error, HostCode.BAD_SHAPE):
            raise Refused("the shape rule") from None
        if standing is Standing.GUESS and isinstance(error, KernelRefusedError):
            raise Refused("the kernel") from None
        traps = any(item.code.slug == "assertion" for item in error.diagnostics)  # a chip's only way to refuse data
        if standing is Standing.EDGE and (traps or isinstance(error, KernelRefusedError)):
            self._expected(reference, arguments)  # skips the case, if the reference refuses it too
        untested.RECORD.ran(self._op, self._dtypes)
        self._fails_every_call = isinstance(error, KernelUnwrittenError) or has_code(error, HostCode.COMPILE_FAILED)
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

    def _may_lack_code(self) -> bool:
        """Strings have a function of their own. If the other dtypes lack code too, their cases fail."""
        ports = zip(self._op.ports, self._dtypes, strict=True)
        has_others = any(dtype is DType.STRING and len(tensor.dtype_set) > 1 for tensor, dtype in ports)
        return has_others and not self._options.states_dtypes

    def _dtype_label(self) -> str:
        varying = [dtype for port, dtype in zip(self._op.ports, self._dtypes, strict=True) if len(port.dtype_set) > 1]
        return _joined([dtype.value for dtype in varying or self._dtypes[:1]])

    def _setup_label(self) -> str:
        inputs = self._setup.inputs
        read = {t.name: array for t in self._op.value_inputs if isinstance(array := inputs[t.name], np.ndarray)}
        shown = {name: array.tolist() for name, array in read.items() if array.size <= _VALUES_SHOWN}
        shapes = _joined([_shape_label(value) for name, value in inputs.items() if name not in shown])
        settings = (f"{name}={value}" for name, value in (*shown.items(), *self._setup.attrs.items()))
        return "-".join(filter(None, [shapes, *settings]))

    def _arguments(self) -> dict[str, Any]:
        kind = self._setup.draw.kind
        seed = f"{self._op.name} {self._dtype_label()}-{self._setup_label()} {kind.name}"
        rng = np.random.default_rng(zlib.crc32(seed.encode()))
        arguments = make_arguments(self._op, self._dtypes, self._setup, self._options.values, rng)
        if not self._op.compute:
            return arguments
        drawn = [name for name, spec in self._setup.inputs.items() if isinstance(spec, tuple)]
        move = formula.within_domain if kind in (Kind.ORDINARY, Kind.POSITIVE, Kind.SPREAD) else formula.within_range
        return move(self._op, self._dtypes, arguments, set(drawn).difference(self._options.values))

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

    def _expected(self, reference: Reference | None, arguments: Mapping[str, Any]) -> list[Any]:
        __tracebackhide__ = True
        try:
            with np.errstate(all="ignore"):
                return self._answer(reference, arguments, widened)
        except Exception as error:
            standing = self._setup.standing
            if standing is Standing.GUESS or (standing is Standing.EDGE and isinstance(error, _NO_ANSWER)):
                raise Refused("the reference") from None
            raise

    def _answer(
        self, reference: Reference | None, arguments: Mapping[str, Any], convert: Convert, wide: bool = False
    ) -> list[Any]:
        """A value for each of the subject's results."""
        __tracebackhide__ = True
        op, tensors = self._op, self._subject.results
        names = ", ".join(tensor.name for tensor in tensors)
        problem = f"{op.name} has no `compute` formula, so `check` needs a reference that returns {names}"
        if reference is not None:
            try:
                return self._ask(reference, for_reference(op, arguments, convert), names)
            except NotImplementedError as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                place = f"{frame.filename}:{frame.lineno}"
                problem = f"{place}: the reference of {op.name} is not written: make it return {names}"
        if in_tensorflow := of_origin(op):
            return self._ask(in_tensorflow, for_reference(op, arguments, convert), names)
        if not op.compute:
            self._fails_every_call = True
            fail(problem)
        self._is_by_formula = True
        return formula.expected(op, self._dtypes, arguments, wide)

    def _ask(self, reference: Reference, given: Arguments, names: str) -> list[Any]:
        __tracebackhide__ = True
        tensors, answer = self._subject.results, reference(given)
        if self._setup.standing is Standing.GUESS and "__dict__" not in given._read:
            varied = (name for name, attr in host.parameters(self._op)[1].items() if attr.name in self._setup.varied)
            self._ignored = next((name for name in varied if name not in given._read), "")
        results = [answer] if len(tensors) == 1 else [] if answer is None else answer
        if not isinstance(results, tuple | list) or len(results) != len(tensors):
            fail(f"the reference must return a tuple of {len(tensors)}: {names}")
        for tensor, result in zip(tensors, results, strict=True):
            if tensor.dynamic and not (isinstance(result, tuple | list) or np.ndim(result)):
                fail(f"`{tensor.name}` is dynamic, so the reference must give a list of arrays for it")
        return list(results)

    def _by_name(self, results: Sequence[Any]) -> dict[str, Any]:
        named: dict[str, Any] = {}
        for tensor, result in zip(self._subject.results, results, strict=True):
            items = enumerate(result) if tensor.dynamic else ()
            named |= {f"{tensor.name}[{k}]": item for k, item in items} if tensor.dynamic else {tensor.name: result}
        return named

    def _compare(
        self, actual: Sequence[Any], expected: Sequence[Any], reference: Reference | None, arguments: Mapping[str, Any]
    ) -> None:
        for tensor, got, want in zip(self._subject.results, actual, expected, strict=True):
            if tensor.dynamic and len(got) != len(want):
                fail(f"`{tensor.name}` has {len(got)} tensors, but the reference's has {len(want)}")
        wanted, problems = self._by_name(expected), []
        origins = self._origins(arguments, self._shapes(expected) if self._needs_shapes() else None)
        for name, got in self._by_name(actual).items():
            found = None if got is None else self._mismatch(name, got, wanted[name])  # a mutable input may be absent
            if isinstance(found, Difference):
                found = self._unexcused(found, reference, arguments)
            if found:
                origin = origins.line(name, got, found.at) if isinstance(found, Difference) else ""
                problems.append(f"{found}{self._inputs_there(found, arguments)}{origin}")
        if problems:
            fail("\n".join(problems))

    def _origins(self, arguments: Mapping[str, Any], shapes: Sequence[tuple[int, ...] | None] | None) -> Origins:
        is_changed = any(map(self._op.writes, self._op.inputs))
        return Origins(self._subject, lambda: self._run(copy.deepcopy(arguments) if is_changed else arguments, shapes))

    def _mismatch(self, name: str, actual: Any, expected: Any) -> Difference | str | None:
        return mismatch(name, actual, expected, self._options.rtol, self._options.atol)

    def _unexcused(self, found: Difference, reference: Reference | None, arguments: Mapping[str, Any]) -> Difference:
        if self._is_by_formula:
            slacks = self._by_name(formula.slacks(self._op, self._dtypes, arguments))
            found = found.within(slacks[found.name].flat[found.at])

        def oracle(changed: Mapping[str, Any], wide: bool) -> dict[str, Any]:
            return self._by_name(self._answer(reference, changed, np.asarray, wide))

        setup, options = self._setup, self._options
        judge = Judge(oracle, arguments, setup.draw.kind, setup.standing is not Standing.GUESS, self._subject.saturates)
        return judge.unexcused(found, states_tolerance=(options.rtol, options.atol) != (None, None))

    def _inputs_there(self, found: Difference | str, arguments: Mapping[str, Any]) -> str:
        if not isinstance(found, Difference) or self._setup.draw.kind is Kind.ORDINARY:
            return ""
        alike = {name: array for name, array in arguments.items() if getattr(array, "shape", 0) == found.actual.shape}
        shown = ", ".join(f"{name} is {array.flat[found.worst]!s}" for name, array in alike.items())
        return shown and f"\n  there, {shown}"

    def _advice(self, error: MsopgenError) -> str:
        refused = isinstance(error, KernelRefusedError)
        if refused and self._setup.standing is Standing.EDGE:
            return "\n  help: if the operator does not take this shape, raise ValueError for it in the reference too"
        return f"\n  help: {_CHOOSE}" if refused or has_code(error, HostCode.BAD_SHAPE) else ""

    def _advice_on_attribute(self) -> str:
        name = "` with this `".join(self._setup.varied)
        if self._ignored:
            return f"\n  help: the reference does not read `{self._ignored}`"
        if not name or self._setup.standing is not Standing.GUESS:
            return ""
        remedy = "raise ValueError for it in the reference, or choose its values with `attrs=`"
        return f"\n  help: if the operator does not take this `{name}`, {remedy}"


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
