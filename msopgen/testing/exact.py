"""A case that is given exactly, with its expected outputs and no variations."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from msopgen.host.calls.arrays import cann_dtype, numpy_dtype
from msopgen.model.dtypes import DType
from msopgen.model.operator import Tensor
from msopgen.testing import data_files, setups
from msopgen.testing.case import Case, Options, Reference
from msopgen.testing.choices import chosen_dtypes
from msopgen.testing.compare import Difference
from msopgen.testing.setups import Setup
from msopgen.testing.subject import Subject, fail, subject_of

Shape = Sequence[int]


def exact_case(
    test_file: str | os.PathLike[str],
    op_type: str,
    *,
    inputs: Mapping[str, Any] | None = None,
    attrs: Mapping[str, Any] | None = None,
    expected: Any = None,
    folder: str | os.PathLike[str] | None = None,
    dtypes: Any = None,
    shapes: Shape | Mapping[str, Shape] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    out_values: Sequence[Any] | None = None,
    allow: Iterable[str] | None = None,
) -> Case:
    """One case from arrays or files. Pass `__file__` first: paths are relative to it.

    `inputs` and `expected` map a port to an array, a `.npy` or `.bin` path, or a list of these for a dynamic port.
    `folder` has the `input/` and `output/` of a contest's `gen_data.py`, and supplies the ports that those leave out.
    A `.bin` file does not say what it holds: `dtypes` and `shapes` do, for all ports at once or as a dict by port.
    """
    subject = subject_of(test_file, op_type, allow=allow)
    op, base = subject.op, Path(test_file).absolute().parent
    given = dict(inputs or {})
    wanted = _by_output(subject, expected)
    subject.check_names("input", given)
    subject.check_names("attribute", attrs or {})
    subject.check_names("port", shapes if isinstance(shapes, Mapping) else ())
    if folder is not None:
        given, wanted = _with_folder(subject, base / folder, given, wanted)
    if missing := [tensor.name for tensor in op.inputs if not tensor.optional and given.get(tensor.name) is None]:
        fail(f'{op_type} needs the input `{missing[0]}`: add `inputs={{"{missing[0]}": ...}}` with an array or a path')

    given = {t.name: _each(t, given.get(t.name), lambda item: _loaded(item, base)) for t in op.inputs}
    wanted = {
        t.name: _each(t, wanted[t.name], lambda item: _loaded(item, base)) for t in subject.results if t.name in wanted
    }
    combination = _combination(subject, given, wanted, attrs or {}, dtypes)

    def filled(tensor: Tensor, value: Any, shape: Shape | None) -> Any:
        dtype = combination[op.ports.index(tensor)]
        return _each(tensor, value, lambda item: _array(tensor, item, dtype, shape))

    stated = shapes if isinstance(shapes, Mapping) else dict.fromkeys(given, shapes)
    arrays = {t.name: filled(t, given[t.name], stated.get(t.name)) for t in op.inputs}
    results, flat = {}, set()
    for tensor in (tensor for tensor in subject.results if tensor.name in wanted):
        value, shape = wanted[tensor.name], stated.get(tensor.name)
        is_raw = any(isinstance(item, Path) for item in (value if tensor.dynamic else [value]))
        results[tensor.name] = filled(tensor, value, shape) if is_raw else value
        if is_raw and shape is None:
            flat.add(tensor.name)
    options = Options({}, rtol, atol, out_values=out_values)
    return ExactCase(subject, options, combination, Setup(arrays, attrs or {}), results, flat)


class ExactCase(Case):
    """`flat` names the expected outputs that came from raw files, and so take the shape of what is computed."""

    def __init__(
        self,
        subject: Subject,
        options: Options,
        dtypes: tuple[DType, ...],
        setup: Setup,
        expected: Mapping[str, Any],
        flat: set[str],
    ) -> None:
        super().__init__(subject, options, dtypes, setup)
        self._given, self._flat = expected, flat

    def check(self, reference: Reference | None = None) -> None:
        __tracebackhide__ = True

        def check_on(subject: Subject) -> None:
            __tracebackhide__ = True
            if all(dtype in port.dtype_set for port, dtype in zip(subject.op.ports, self._dtypes, strict=False)):
                case = ExactCase(subject, self._options, self._dtypes, self._setup, self._given, self._flat)
                Case.check(case, reference)

        self._subject.check_every_chip(check_on)

    def _expected(self, reference: Reference | None, arguments: Mapping[str, Any]) -> list[Any]:
        __tracebackhide__ = True
        if reference is not None or not self._given:
            self._flat = set()
            return super()._expected(reference, arguments)
        if missing := [tensor.name for tensor in self._subject.results if tensor.name not in self._given]:
            fail(f'nothing is expected of `{missing[0]}`: add `expected={{"{missing[0]}": ...}}`')
        return [self._given[tensor.name] for tensor in self._subject.results]

    def _shapes(self, expected: Sequence[Any] | None) -> Sequence[tuple[int, ...] | None] | None:
        shapes = super()._shapes(expected)
        if shapes is None or any(tensor.dynamic for tensor in self._op.outputs):
            return shapes
        return [None if t.name in self._flat else shape for t, shape in zip(self._op.outputs, shapes, strict=True)]

    def _mismatch(self, name: str, actual: Any, expected: Any) -> Difference | str | None:
        if name.partition("[")[0] in self._flat:
            if actual.size != expected.size:
                problem = f"`{name}` has shape {actual.shape}, but its file has {expected.size:,} elements"
                return f"{problem}\n  help: state the shapes of the inputs, and of `{name}` too, in `shapes=`"
            expected = expected.reshape(actual.shape)
        return super()._mismatch(name, actual, expected)

    def _unexcused(self, found: Difference, reference: Reference | None, arguments: Mapping[str, Any]) -> Difference:
        is_given = reference is None and self._given
        return found if is_given else super()._unexcused(found, reference, arguments)

    def _advice(self, error: Exception) -> str:
        return ""


def _by_output(subject: Subject, expected: Any) -> dict[str, Any]:
    names = [tensor.name for tensor in subject.results]
    if expected is None or isinstance(expected, Mapping):
        subject.check_names("output", expected or {})
        return dict(expected or {})
    if len(names) == 1:
        return {names[0]: expected}
    if not isinstance(expected, tuple | list) or len(expected) != len(names):
        fail(f"`expected` must be a dict, or a tuple of {len(names)}: {', '.join(names)}")
    return dict(zip(names, expected, strict=True))


def _with_folder(
    subject: Subject, folder: Path, given: dict[str, Any], wanted: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    inputs = [tensor for tensor in subject.op.inputs if not tensor.dynamic]
    found = data_files.inputs_in(folder, [t.name for t in inputs], [t.name for t in inputs if not t.optional])
    golden = data_files.expected_in(folder, [tensor.name for tensor in subject.results if not tensor.dynamic])
    return found | given, golden | wanted


def _each(tensor: Tensor, value: Any, convert: Any) -> Any:
    if value is None:
        return None
    if not tensor.dynamic:
        return convert(value)
    if not isinstance(value, list | tuple):
        fail(f"`{tensor.name}` is dynamic, so it takes a list of arrays or paths")
    return [convert(item) for item in value]


def _loaded(item: Any, base: Path) -> Any:
    """A raw file stays a path until its dtype is known."""
    if not isinstance(item, str | os.PathLike):
        return item
    path = base / item
    return data_files.read_npy(path) if path.suffix == ".npy" else path


def _combination(
    subject: Subject, given: Mapping[str, Any], wanted: Mapping[str, Any], attrs: Mapping[str, Any], stated: Any
) -> tuple[DType, ...]:
    """The one dtype combination that fits the arrays and what is stated."""
    op = subject.op
    fitting = [row for row in chosen_dtypes(subject, stated) if setups.is_selected(op, row, attrs)]
    raw = []
    for port, tensor in enumerate(op.ports):
        value = (given if port < len(op.inputs) else wanted).get(tensor.name)
        item = next(iter(value), None) if tensor.dynamic and value is not None else value
        if isinstance(item, Path):
            raw.append((port, item))
        elif isinstance(item, np.ndarray | np.generic):
            narrowed = [row for row in fitting if row[port] is cann_dtype(item.dtype, tensor.dtype_set)]
            if not narrowed and port < len(op.inputs):
                choices = " or ".join(dict.fromkeys(row[port].value for row in fitting))
                fail(f"`{tensor.name}` has dtype {item.dtype}, and here {op.name} takes {choices} for it")
            fitting = narrowed or fitting  # expected values may well be more precise than the output
    if not fitting:
        fail(f"{op.name} has no dtype combination for the attributes {dict(attrs)}")
    for port, path in raw:
        if len(possible := list(dict.fromkeys(row[port].value for row in fitting))) > 1:
            example = f'`dtypes={{"{op.ports[port].name}": "{possible[0]}"}}`'
            fail(f"{path} does not say whether it holds {' or '.join(possible)}: state that, as in {example}")
    return fitting[0]


def _array(tensor: Tensor, item: Any, dtype: DType, shape: Shape | None) -> Any:
    if isinstance(item, Path):
        return data_files.read_bin(item, dtype, shape)
    try:
        return np.asarray(item, numpy_dtype(dtype))
    except (TypeError, ValueError, OverflowError) as error:
        fail(f"`{tensor.name}` is not an array of {dtype.value}: {error}")
