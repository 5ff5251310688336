"""A setup with one size that grows, and what the project's tiling makes of it."""

from __future__ import annotations

import time
import tracemalloc
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import log2, prod
from typing import TYPE_CHECKING, Any

import numpy as np

from msopgen.diagnostics import MsopgenError
from msopgen.host.calls.arrays import numpy_dtype
from msopgen.host.errors import HostCode, KernelRefusedError, has_code
from msopgen.testing.arguments import each_array, make_arguments
from msopgen.testing.case import Case, Reference, Refused
from msopgen.testing.fitting import fits
from msopgen.testing.setups import Setup, elements, regrown
from msopgen.testing.subject import fail

if TYPE_CHECKING:
    from msopgen.host.ascendc.host import Tiling

_SAMPLE = 1024  # elements, in the first of two calls of the reference
_REFERENCE_SECONDS = 4
_NOTABLE_BYTES, _MOST_BYTES = 1 << 18, 1 << 24  # of a reference's intermediates that outgrow the ports
_USUAL_BYTES = 512  # for each element of the ports
_SPREAD = 8
_MOST = 1 << 27


def plan_of(case: Case, out_shapes: Sequence[tuple[int, ...] | None] | None) -> Tiling | None:
    """None if it is refused."""
    function, emulator = case._subject.function, case._subject.emulator
    if emulator is None or not fits(case._op, case._setup):
        return None
    arguments = make_arguments(case._op, case._dtypes, case._setup, case._options.values, None)
    extras = case._extras(out_shapes if case._needs_shapes() else None)
    try:
        return emulator.plan(function.request(**arguments, **extras))  # type: ignore[attr-defined]
    except MsopgenError as error:
        if isinstance(error, KernelRefusedError) or has_code(error, HostCode.BAD_SHAPE):
            return None
        fail(f"In the call {case._setup_label()}:\n{error}")


class Family:
    """The setups that have `n`, a multiple of `unit`, in place of `size`.

    Making one raises `Refused` if the reference lets it not grow.
    """

    def __init__(
        self, make: Callable[[Setup], Case], setup: Setup, size: int, unit: int, reference: Reference | None
    ) -> None:
        self._make, self._setup, self._size, self._unit = make, setup, size, unit
        self._model = make(setup)
        self._plans: dict[int, Tiling | None] = {}
        self._is_by_formula = False
        self._first = size * max(_SAMPLE // max(elements(setup), 1), 1)
        (self._outputs, once), (self._doubled, twice) = (self._sample(self._first * k, reference) for k in (1, 2))
        # A reference with loops, or one that pairs every element with every other, cannot follow far.
        power = 2 if twice > max(3 * once, 0.005) else 1
        self.affordable = min(int(2 * self._first * (_REFERENCE_SECONDS / max(twice, 1e-6)) ** (1 / power)), _MOST)
        if self._is_by_formula or twice < _REFERENCE_SECONDS / 20:  # tracing slows a loop down
            self.affordable = min(self.affordable, self._within_memory(reference))

    @property
    def size(self) -> int:
        return self._size

    @property
    def is_reduced(self) -> bool:
        """Whether the outputs stay as they are while the size grows."""
        return self._outputs == self._doubled

    def is_elementwise(self, reference: Reference | None) -> bool:
        """Whether half of the results stay as they are when the other half of the inputs change places."""
        case = self.case(self._first)
        if len(shapes := set(self._outputs)) != 1 or elements(case._setup) != prod(shape := shapes.pop()):
            return False
        kept = np.random.default_rng(0).random(shape) < 0.5
        arguments = case._arguments()
        changed = {
            name: each_array(
                lambda array: np.where(kept, array, np.roll(array, 1)) if array.shape == shape else array, value
            )
            for name, value in arguments.items()
        }
        try:
            before, after = (case._by_name(case._expected(reference, own)).values() for own in (arguments, changed))
        except Refused:
            return False
        pairs = ((np.asarray(one), np.asarray(two)) for one, two in zip(before, after, strict=False))
        return all(a.shape == b.shape == shape and ((a == b) | (a != a))[kept].all() for a, b in pairs)

    def with_sizes(self, sizes: Mapping[int, int], reference: Reference | None) -> Family:
        """Others in place of some that do not grow."""
        others = {old: new for old, new in sizes.items() if old != self._size}
        size = self._size + (self._size in others.values()) * self._unit
        return Family(self._make, regrown(self._setup, others | {self._size: size}), size, self._unit, reference)

    def case(self, n: int, **changes: Any) -> Case:
        return self._make(self.at(n)._replace(**changes))

    def at(self, n: int) -> Setup:
        return regrown(self._setup, {self._size: n})

    def with_elements(self, count: int) -> int:
        """In an input. An output, such as a lookup's, may grow faster, and then sets the limit."""

        def is_enough(n: int) -> bool:
            return elements(self.at(n)) >= count or any(prod(shape) >= _SPREAD * count for shape in self._out_shapes(n))

        return self._least(is_enough)

    def with_bytes(self, count: float) -> int:
        """Of all inputs and outputs together."""
        model = self._model
        sizes = [numpy_dtype(dtype).itemsize for dtype in model._dtypes]
        output_size = max(sizes[len(model._op.inputs) :], default=0)

        def is_enough(n: int) -> bool:
            specs = zip(self.at(n).inputs.values(), sizes, strict=False)
            inputs = sum(elements(Setup({"": spec}, {})) * size for spec, size in specs)
            return inputs + sum(map(prod, self._out_shapes(n))) * output_size >= count

        return self._least(is_enough)

    def accepted(self, n: int) -> int | None:
        """Near `n`, and as ragged as the rules and the tiling allow."""
        return next(filter(self.takes, self._near(n)), None)

    def largest_accepted(self, n: int) -> int | None:
        """Near `n`, or else the last before the rules or the tiling begin to refuse."""
        if found := self.accepted(n):
            return found
        for step in dict.fromkeys((self._unit, self._size)):
            if self.takes(self._size + step):
                steps = range(self._size + step, n, step)
                return steps[bisect_left(steps, True, key=lambda n: not self.takes(n)) - 1] if steps else None
        return None

    def refused_after(self, found: int | None, wanted: int) -> Case | None:
        """The next size, if `found` is far short of `wanted` although the rules would allow more."""
        last = found or self._size
        if 2 * last > wanted or not self.takes(last) or not fits(self._model._op, self.at(next(self._near(wanted)))):
            return None
        larger = (last + self._unit, last + self._size, next(self._near(wanted)))
        return next((self.case(n) for n in larger if fits(self._model._op, self.at(n)) and not self.takes(n)), None)

    def takes(self, n: int) -> bool:
        model = self._model
        if model._subject.emulator:
            return self.plan(n) is not None
        return n % self._unit == 0 and fits(model._op, self.at(n))

    def plan(self, n: int) -> Tiling | None:
        if n not in self._plans:
            self._plans[n] = None if n % self._unit else plan_of(self.case(n), self._out_shapes(n))
        return self._plans[n]

    def is_flat(self, n: int) -> bool:
        """Whether the tiling sees only the number of elements, so that a vector of as many is the same to it."""
        setup, plan = self.at(n), self.plan(n)
        shapes = {spec for spec in setup.inputs.values() if isinstance(spec, tuple)}
        if len(shapes) != 1 or shapes != set(outputs := self._out_shapes(n)) or setup.varied or plan is None:
            return False
        flat = (elements(setup),)
        inputs = {name: flat if isinstance(spec, tuple) else spec for name, spec in setup.inputs.items()}
        other = plan_of(self._make(setup._replace(inputs=inputs)), [flat] * len(outputs))
        return other is not None and (other.key, other.data) == (plan.key, plan.data)

    def _near(self, n: int) -> Iterator[int]:
        """Sizes with no factor in common with a number of cores; then multiples of the first size, and of a block."""
        count = n // self._unit
        ragged = self._unit * next(m for m in range(count, count + 30) if m % 2 and m % 3 and m % 5)
        units = (self._size, 64, 1024)
        return iter(dict.fromkeys([ragged, *((n // unit | 1) * unit for unit in units if unit <= n)]))

    def _least(self, is_enough: Callable[[int], bool]) -> int:
        return max(bisect_left(range(_MOST), True, key=is_enough), 2)

    def _sample(self, n: int, reference: Reference | None) -> tuple[list[tuple[int, ...]], float]:
        case = self.case(n)
        arguments = case._arguments()
        started = time.thread_time()
        expected = case._expected(reference, arguments)
        seconds, self._is_by_formula = time.thread_time() - started, case._is_by_formula
        return [shape or () for shape in case._shapes(expected) or ()], seconds

    def _within_memory(self, reference: Reference | None) -> int:
        """Intermediates that outgrow the ports are work for the kernel too. Small samples' times hide them."""
        n = 2 * self._first
        if (peak := self._peak(n, reference)) < _NOTABLE_BYTES:
            return _MOST
        ports = [elements(self.at(m)) + sum(map(prod, self._out_shapes(m))) for m in (self._first, n)]
        growth = peak / max(self._peak(self._first, reference), 1)
        if growth < 1.3 * max(ports[1] / ports[0], 2) and peak < _USUAL_BYTES * ports[1]:
            return _MOST
        return max(int(n * (_MOST_BYTES / peak) ** (1 / max(round(log2(growth)), 1))), self._size)

    def _peak(self, n: int, reference: Reference | None) -> int:
        """The bytes that the reference needs."""
        case = self.case(n)
        arguments, was_tracing = case._arguments(), tracemalloc.is_tracing()
        tracemalloc.start()
        try:
            tracemalloc.reset_peak()
            held = tracemalloc.get_traced_memory()[0]
            case._expected(reference, arguments)
            return tracemalloc.get_traced_memory()[1] - held
        finally:
            if not was_tracing:
                tracemalloc.stop()

    def _out_shapes(self, n: int) -> list[tuple[int, ...]]:
        """Carried on in a straight line from the two samples, which is enough to choose sizes by."""
        return [
            tuple(max(a + (b - a) * (n - self._first) // self._first, 0) for a, b in zip(one, two, strict=False))
            for one, two in zip(self._outputs, self._doubled, strict=False)
        ]
