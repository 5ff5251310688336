"""Time an AI CPU kernel beside its reference, or estimate an Ascend C kernel's time, on the cases of its test file."""

from __future__ import annotations

import inspect
import runpy
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pytest

from msopgen import testing
from msopgen.diagnostics import Code, MsopgenError, Place, failure
from msopgen.running.kernels import Kernels
from msopgen.testing.arguments import by_definition_name, for_reference
from msopgen.testing.case import Case, Options, Reference
from msopgen.testing.choices import chosen_dtypes, stated_setup
from msopgen.testing.fitting import enlarged
from msopgen.testing.series import Series
from msopgen.testing.setups import elements
from msopgen.testing.subject import Subject
from msopgen.testing.suite import cases, cases_of
from msopgen.testing.work import Shapes, Work, work_of

_ROUND_SECONDS, _ROUNDS = 0.02, 7


class BenchCode(Code):
    NO_CASE = "`bench` cannot make a call from its options and the operator's test file."
    NO_TIME = "An option of `bench` needs a time, and no kernel has one."
    SLOWER = "A kernel takes longer than `--max-ratio` allows, against its other version."


class Request(NamedTuple):
    shapes: Sequence[Any]  # as `cases` takes them
    attrs: Mapping[str, Any]
    dtypes: Sequence[str]


class Timing(NamedTuple):
    operator: str
    case: str
    kernel_seconds: float
    reference_seconds: float | None

    @property
    def microseconds(self) -> float:
        return self.kernel_seconds * 1e6


Row = Timing | Work


def measure(
    kernels: Kernels, op_type: str, request: Request, other: Kernels | None = None
) -> Iterator[tuple[Row, Row | None]]:
    """Each case, and the same call of the `other` project's operator, if that has one."""
    subject = Subject(kernels, kernels.signature(op_type))
    rival = Subject(other, other.signature(op_type)) if other and op_type in other.op_types.values() else None
    try:
        found, reference = _from_test_file(subject, request)
        for case, outputs in _chosen(subject, found, request):
            twin = Case(_allowing(rival, case), case._options, case._dtypes, case._setup) if rival else None
            yield _measured(case, reference, outputs), _measured(twin, reference, outputs) if twin else None
    except pytest.fail.Exception as error:
        raise failure(BenchCode.NO_CASE, str(error)) from None
    except MemoryError:
        message = f"the tensors of {op_type} do not fit this machine's memory"
        raise failure(BenchCode.NO_CASE, message, None, "choose a smaller `--shape`") from None


def _allowing(subject: Subject, case: Case) -> Subject:
    """It also accepts the findings that the case accepts."""
    own = subject.kernels.conditions.allow
    more = [waiver for waiver in case._subject.kernels.conditions.allow if waiver not in own]
    return subject.under(allow=(*own, *more)) if more else subject


def _measured(case: Case, reference: Reference | None, outputs: Shapes | None) -> Row:
    if case._subject.kernels.is_ascendc:
        asks_reference = outputs is None and reference is not None and case._needs_shapes()
        return work_of(
            case, lambda arguments, shapes: _call(case, arguments, reference, shapes)(), outputs, asks_reference
        )
    return _time(case, reference, outputs)


def _from_test_file(subject: Subject, request: Request) -> tuple[list[Case], Reference | None]:
    """The test knows which attributes and values suit the operator."""
    project, name = subject.kernels.project, subject.op.name
    path = project.root.absolute() / "tests" / f"test_{project.settings.naming.stem(name)}.py"
    module: dict[str, Any] = {}
    made: list[Case] = []  # also those that no variable holds, as in a decorator

    def recording(*arguments: Any, **keywords: Any) -> list[Case]:
        made.extend(found := cases(*arguments, **keywords))
        return found

    if path.is_file():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "dont_write_bytecode", True)
            patch.setattr(testing, "cases", recording)
            patch.syspath_prepend(path.parent)
            if subject.emulator and not subject.kernels.conditions.chip:
                patch.setenv("MSOPGEN_CHIP", subject.emulator.chip.series)  # the cases of the others would go unused
            try:
                module = runpy.run_path(str(path))
            except MsopgenError:
                raise
            except Exception as error:
                message = f"this file fails with {type(error).__name__}: {error}"
                raise failure(BenchCode.NO_CASE, message, Place(str(path)), "`msopgen test` shows where") from None
    marks = [
        mark for value in module.values() if inspect.isfunction(value) for mark in getattr(value, "pytestmark", ())
    ]
    lists = [*module.values(), *(argument for mark in marks for argument in mark.args)]
    values = (item for value in lists for item in (value if isinstance(value, list) else [value]))
    found = [item for item in values if isinstance(item, Case) and item._op.name == name]
    found = found or [case for case in made if case._op.name == name]
    found = [case for case in found if not isinstance(case, Series)]
    shapes = [_inputs_and_outputs(subject, item)[0] for item in request.shapes]
    own = found or cases_of(subject, Options(), shapes or None, request.attrs or None, None)
    return own, module.get("reference")


def _chosen(subject: Subject, found: Sequence[Case], request: Request) -> Iterator[tuple[Case, Shapes | None]]:
    """For each dtype combination, the largest case with the first attributes. Default shapes are too small to time.

    Each comes with its outputs' shapes, if the request names any.
    """
    subject.check_names("attribute", request.attrs)
    stated = chosen_dtypes(subject, request.dtypes) if request.dtypes else None
    for dtypes in stated or dict.fromkeys(case._dtypes for case in found):
        fitting = [case for case in found if case._dtypes == dtypes] or found
        model = fitting[0]
        if model._options.states_shapes:
            alike = (case for case in fitting if case._setup.attrs == model._setup.attrs)
            model = max(alike, key=lambda case: elements(case._setup))
        setup = model._setup._replace(attrs={**model._setup.attrs, **request.attrs})
        if not request.shapes:
            setup = setup if model._options.states_shapes else enlarged(subject.op, setup)
            yield Case(_allowing(subject, model), model._options, dtypes, setup), None
        for item in request.shapes:
            inputs, outputs = _inputs_and_outputs(subject, item)
            given = {**setup.inputs, **inputs} if isinstance(inputs, Mapping) else inputs
            shaped = stated_setup(subject, given, model._options.values)._replace(attrs=setup.attrs)
            yield Case(_allowing(subject, model), model._options, dtypes, shaped), outputs


def _inputs_and_outputs(subject: Subject, item: Any) -> tuple[Any, Shapes | None]:
    op = subject.op
    names = {tensor.name for tensor in op.outputs if not op.input(tensor.name)}
    if not isinstance(item, Mapping) or not names.intersection(item):
        return item, None
    return {name: shape for name, shape in item.items() if name not in names}, [item.get(t.name) for t in op.outputs]


def _call(
    case: Case, arguments: Mapping[str, Any], reference: Reference | None, shapes: Shapes | None
) -> Callable[[], object]:
    if shapes is None and case._needs_shapes() and reference is not None:
        shapes = case._shapes(case._expected(reference, arguments))
    keywords = {**arguments, **case._extras(shapes)}
    function = case._subject.function
    return lambda: function(**keywords)


def _time(case: Case, reference: Reference | None, outputs: Shapes | None) -> Timing:
    """The reference gets the kernel's own dtypes here, not float64, and the two take turns."""
    arguments = case._arguments()
    calls = [_call(case, arguments, reference, outputs)]
    given = for_reference(case._op, arguments, np.copy)
    with np.errstate(all="ignore"):
        if other := _reference_call(case, reference, given):
            calls.append(other)
        numbers = [max(1, round(_ROUND_SECONDS / min(_seconds(call, 1), _seconds(call, 1)))) for call in calls]
        rounds = [list(map(_seconds, calls, numbers)) for _ in range(_ROUNDS)]
    kernel, *rest = map(statistics.median, zip(*rounds, strict=True))
    return Timing(case._op.name, str(case), kernel, rest[0] if rest else None)


def _reference_call(case: Case, reference: Reference | None, given: Any) -> Callable[[], object] | None:
    if reference is not None:
        try:
            reference(given)
            return lambda: reference(given)
        except NotImplementedError:
            pass
        except Exception:  # it was written for float64, and need not take every dtype
            return None
    if not case._op.compute:
        return None
    from msopgen.formula.reference import plain

    return plain(case._op, case._dtypes, *by_definition_name(case._op, vars(given)))


def _seconds(call: Callable[[], object], number: int) -> float:
    start = time.perf_counter()
    for _ in range(number):
        call()
    return (time.perf_counter() - start) / number
