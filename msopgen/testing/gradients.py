"""Compare an operator's declared gradient with its reference's: PyTorch's autograd, or else finite differences."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from msopgen.diagnostics import MsopgenError
from msopgen.host.calls.arrays import numpy_dtype
from msopgen.host.calls.request import Array
from msopgen.host.errors import KernelUnwrittenError
from msopgen.model.dtypes import DType
from msopgen.spelling import host
from msopgen.testing import setups
from msopgen.testing.arguments import arrays_in, by_definition_name, each_array, for_reference
from msopgen.testing.case import Case, Reference, Refused
from msopgen.testing.compare import TOLERANCES, widened
from msopgen.testing.series import Series
from msopgen.testing.subject import Subject, fail
from msopgen.testing.torch_reference import Autograd, autograd_of
from msopgen.testing.traits import traits_of
from msopgen.testing.values import Draw, Kind, drawn, is_float

_ELEMENTS = 24  # of each tensor, in one call
_STEP, _COARSE_STEP = 2.0**-20, 2.0**-8  # the second is for a reference that computes in single precision
_LOOSER = 8  # than an output's tolerance: a gradient starts from rounded outputs, and has more steps
_NUDGES = (1, -1, 2, -2, 3, -3)  # 1 moves all inputs up a little, and the others are seeds; the sign turns the move
_FOLLOW = "after a change of the function, repeat `gen` with `-m 1`; or else correct the gradient's formula or kernel"

Nearby = Callable[[int], tuple[dict[str, Array], float]]


class GradientCase(Series):
    def _make_calls(self, reference: Reference | None) -> None:
        __tracebackhide__ = True
        assert self._op.gradient is not None
        name, kernels = self._op.gradient.op, self._subject.kernels
        if name not in kernels.backend.operators:
            self._give_up(f"against its gradient, since the project has no kernel `{name}`")
        if not autograd_of(reference):
            from msopgen.formula.gradient import is_marked

            if is_marked(self._op):
                self._give_up("against its gradient, since finite differences see no `detach` or `own_backward`")
        backward = Subject(kernels, kernels.signature(name))
        spread = self._setup._replace(draw=Draw(Kind.SPREAD, traits_of(self._op, reference).constants))
        for setup in (*self._setups, spread):
            case = self._case(setup)
            try:
                self._differentiate(case, backward, reference)
            except Refused as refusal:
                self._refuser = str(refusal)

    def _differentiate(self, case: Case, backward: Subject, reference: Reference | None) -> None:
        __tracebackhide__ = True
        op, arguments, rng = self._op, case._arguments(), np.random.default_rng(0)
        assert op.gradient is not None
        expected = case._expected(reference, arguments)
        copies = {name: each_array(np.copy, value) for name, value in arguments.items()}
        try:
            results = case._run(copies, case._shapes(expected) if case._needs_shapes() else None)
        except MsopgenError as error:
            case._refused(error, reference, arguments)
        outputs = {tensor.name: result for tensor, result in zip(op.outputs, results, strict=False)}
        arriving = {
            item.name: each_array(lambda array: drawn(Draw(), array.dtype, array.shape, rng), outputs[item.name])
            for item in op.gradient.inputs
            if item.is_gradient
        }
        inputs, attrs = by_definition_name(op, arguments)
        passed = [(arriving if item.is_gradient else outputs | inputs)[item.name] for item in op.gradient.inputs]
        gradients = self._call(backward, passed, attrs, [inputs[name] for name in op.gradient.outputs], case)

        def loss(changed: Mapping[str, Any]) -> tuple[Array, Array]:
            """The outputs that a gradient arrives for, and those gradients, each as one vector."""
            answers = dict(zip(outputs, case._answer(reference, changed, widened, wide=True), strict=False))
            return _joined([answers[name] for name in arriving]), _joined(list(arriving.values()))

        parameters = {tensor.name: name for name, tensor in host.parameters(op)[0].items()}
        wide = {name: each_array(widened, value) for name, value in arguments.items()}
        autograd = autograd_of(reference)
        nearby = autograd and self._nearby(autograd, arguments, arriving)
        is_finite = (
            bool(np.isfinite(_joined([item for item in expected if item is not None])).all()) if nearby else True
        )
        for name, tensor, gradient in zip(op.gradient.outputs, backward.op.outputs, gradients, strict=True):
            pairs = zip(arrays_in({name: wide[parameters[name]]}), arrays_in({name: gradient}), strict=False)
            for array, actual in (pair for pair in pairs if pair[0].dtype.kind == "f" and pair[0].size):
                if actual.shape != array.shape:
                    problem: str | None = f"`{tensor.name}` has shape {actual.shape}, but `{name}` has {array.shape}"
                elif not is_finite:
                    continue
                elif nearby:
                    problem = _against_autograd(tensor.name, name, actual, array, nearby)
                else:
                    problem = _disagreement(tensor.name, name, actual, array, lambda: loss(wide), rng)
                if problem:
                    remedy = "if it is meant to differ, as a straight-through one is, pass `gradient=False` to `cases`"
                    remedy = _FOLLOW if nearby else remedy
                    heading = f"{backward.op.name} is not the gradient of {op.name} in the call {case._setup_label()}"
                    fail(f"{heading}:\n  {problem}\n  help: {remedy}")
                self._taken = True

    def _nearby(self, autograd: Autograd, arguments: Mapping[str, Any], arriving: Mapping[str, Any]) -> Nearby:
        @cache
        def at(nudge: int) -> tuple[dict[str, Array], float]:
            rng = np.random.default_rng(abs(nudge))

            def moved(array: Array) -> Array:
                if (array := widened(array)).dtype.kind != "f" or not nudge:
                    return array
                signs = np.sign(nudge) * (1 if abs(nudge) == 1 else rng.uniform(-2, 2, array.shape))
                return np.asarray(array + signs * _STEP * np.maximum(np.abs(array), 1))

            try:
                return autograd(for_reference(self._op, arguments, moved), arriving)
            except ValueError as error:
                raise Refused(f"autograd ({str(error).splitlines()[0]})") from None

        return at

    def _call(
        self, backward: Subject, passed: Sequence[Any], attrs: Mapping[str, Any], like: Sequence[Any], case: Case
    ) -> list[Any]:
        """`like` are the inputs whose gradients it gives."""
        op = backward.op
        dtypes = [next((array.dtype for array in arrays_in({"": value})), None) for value in (*passed, *like)]
        ports = [*range(len(passed)), *range(len(op.inputs), len(op.ports))]
        rows = [
            row
            for row in setups.combinations(op)
            if all(dtype is None or numpy_dtype(row[port]) == dtype for port, dtype in zip(ports, dtypes, strict=True))
        ]
        if not rows:
            self._give_up(f"against its gradient with {self._dtype_label()}, which {op.name} does not take")
        inputs, own = host.parameters(op)
        given = dict(zip(inputs, passed, strict=False))
        given |= {name: attrs[attr.name] for name, attr in own.items() if attr.name in attrs}
        model = Case(backward, type(self._options)(), rows[0], case._setup)
        shapes = [array.shape for value in like for array in arrays_in({"": value})]
        extras = model._extras(shapes if model._needs_shapes() and len(shapes) >= len(like) else None)
        try:
            results = backward.function(**given, **extras)
        except KernelUnwrittenError:
            self._give_up(f"against its gradient, since {op.name} is not written")
        except MsopgenError as error:
            fail(f"{op.name} fails as the gradient of the call {case._setup_label()}:\n{error}")
        return [results] if len(op.outputs) == 1 else list(results)


def has_gradient(subject: Subject, dtypes: Sequence[DType]) -> bool:
    op = subject.op
    wanted = op.gradient.outputs if op.gradient else ()
    return any(t.name in wanted and is_float(numpy_dtype(dtype)) for t, dtype in zip(op.inputs, dtypes, strict=False))


def _joined(values: Sequence[Any]) -> Array:
    arrays = (item for value in values for item in (value if isinstance(value, list | tuple) else [value]))
    return np.concatenate([np.empty(0), *(np.asarray(array).astype(np.float64).reshape(-1) for array in arrays)])


def _tolerances(actual: Array, least: float = 0) -> tuple[float, float]:
    rtol, atol = (_LOOSER * max(limit, least, 1e-6) for limit in TOLERANCES.get(actual.dtype.name, (0.0, 0.0)))
    sizes = np.abs((got := widened(actual))[np.isfinite(got)])
    return rtol, atol * max(float(np.median(sizes)) if sizes.size else 1, 1)


def _against_autograd(name: str, source: str, actual: Array, array: Array, nearby: Nearby) -> str | None:
    """Each element, but those at a kink, where autograd gives something else for inputs that are all but the same."""
    gradients, eps = nearby(0)
    got, want, (rtol, atol) = widened(actual), gradients[source], _tolerances(actual, eps)
    with np.errstate(all="ignore"):
        error = np.where(got == widened(want.astype(actual.dtype)), 0, np.abs(got - want)) - rtol * np.abs(want)
        if (error <= atol).all():
            return None
        doubt = np.max([np.abs(nearby(nudge)[0][source] - want) for nudge in _NUDGES], axis=0)
        wrong = (doubt <= 0.05 * np.abs(want) + atol) & ~(error <= atol + 2 * doubt)
    if not wrong.any():
        return None
    at = np.unravel_index(np.argmax(wrong), array.shape)
    there = f"where {source} is {array[at]:.6g}"
    return f"{name}[{', '.join(map(str, at)) or '()'}] is {got[at]:.6g} {there}, but autograd gives {want[at]:.6g}"


def _disagreement(
    name: str, source: str, actual: Array, array: Array, loss: Any, rng: np.random.Generator
) -> str | None:
    """`loss` reads `array`, which is changed here for a moment. An element at a kink is not judged."""
    flat, got = array.reshape(-1), widened(actual).reshape(-1)
    rtol, atol = _tolerances(actual)

    def slopes(at: int, step: float) -> tuple[list[float], bool]:
        kept, found, is_single = flat[at], [], True
        for change in np.array([1, -1, 4, -4]) * step * max(abs(kept), 1):
            flat[at] = kept + change
            moved = loss()[0]
            flat[at] = kept
            if moved.shape != start.shape:
                return [np.nan], False
            changed = (moved != start) & (moved == moved)
            found.append(float((moved - start)[changed] @ weights[changed] / change))
            is_single &= bool((moved == moved.astype(np.float32))[changed].all())
        return found, is_single

    with np.errstate(all="ignore"):
        start, weights = loss()
        # The ends of the tensor and of its values are where bounds and offsets go wrong.
        ends = [0, flat.size - 1, *np.argsort(flat)[[0, -1]], np.abs(np.nan_to_num(got, nan=np.inf)).argmax()]
        for at in dict.fromkeys([*ends, *rng.permutation(flat.size)[:_ELEMENTS]]):
            found, is_single = slopes(at, _STEP)
            found = slopes(at, _COARSE_STEP)[0] if is_single else found
            want, doubt = float(np.mean(found[:2])), float(np.ptp(found))
            is_smooth = doubt <= 0.05 * abs(want) + atol and np.isfinite(start).all()
            if is_smooth and not abs(got[at] - want) <= atol + rtol * abs(want) + 2 * doubt:
                index = ", ".join(map(str, np.unravel_index(at, array.shape))) or "()"
                there = f"where {source} is {flat[at]:.6g}"
                return f"{name}[{index}] is {got[at]:.6g} {there}, but finite differences give {want:.6g}"
    return None
