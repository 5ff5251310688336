"""Run the case files of msopst and of the community tasks, with their expected-value functions and thresholds."""

from __future__ import annotations

import copy
import inspect
import os
import random
import runpy
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from msopgen.diagnostics import MsopgenError, Report
from msopgen.host import run_log
from msopgen.host.calls.arrays import numpy_dtype
from msopgen.host.calls.request import Array
from msopgen.host.errors import HostCode, KernelRefusedError, has_code
from msopgen.model.dtypes import DType
from msopgen.model.operator import Tensor
from msopgen.readers.msopst import Dialect, Function, Port, Run, StatedCase, read_cases, runs_of
from msopgen.readers.tree import Invalid
from msopgen.testing import untested
from msopgen.testing.case import Case, Options, Reference
from msopgen.testing.data_files import read_bin
from msopgen.testing.setups import Setup
from msopgen.testing.subject import Subject, fail, subject_of
from msopgen.testing.thresholds import threshold_mismatch

_REFUSALS = (HostCode.BAD_ARGUMENT, HostCode.BAD_DTYPE, HostCode.BAD_SHAPE)
# Each gives numbers between 0 and 1, which are then stretched over the stated range.
_DISTRIBUTIONS: dict[str, Callable[[np.random.Generator, tuple[int, ...]], Any]] = {
    "uniform": lambda rng, shape: rng.random(shape),
    "normal": lambda rng, shape: rng.normal(0.5, 1 / 6, shape),
    "beta": lambda rng, shape: rng.beta(2, 2, shape),
    "laplace": lambda rng, shape: rng.laplace(0.5, 0.1, shape),
    "triangular": lambda rng, shape: rng.triangular(0, 0.5, 1, shape),
    "relu": lambda rng, shape: np.maximum(rng.uniform(-1, 1, shape), 0),
    "sigmoid": lambda rng, shape: 1 / (1 + np.exp(-rng.normal(size=shape))),
    "softmax": lambda rng, shape: np.exp(rng.uniform(-5, 0, shape)),
    "tanh": lambda rng, shape: (1 + np.tanh(rng.normal(size=shape))) / 2,
}


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        with _as_failure():
            for case in read_cases(self.path, report := Report()):
                count = case.fuzz_count if case.fuzz else len(runs_of(case))
                for number in range(count):
                    name = f"{case.name}[{number + 1}]" if count > 1 else case.name
                    check = partial(_check, self.config.rootpath, self.path, case, number)
                    item = StatedItem.from_parent(self, name=name, callobj=check)
                    item.op_type = case.op_type
                    yield item
        for found in report.diagnostics:
            run_log.note("finding", f"{found.message} {self.path}", str(found))


class StatedItem(pytest.Function):
    op_type: str

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name


@contextmanager
def _as_failure() -> Iterator[None]:
    try:
        yield
    except Invalid as problem:
        problem.add_to(report := Report())
        fail(str(report.diagnostics[0]))
    except MsopgenError as error:
        fail(str(error))


def _check(root: Path, path: Path, case: StatedCase, number: int) -> None:
    __tracebackhide__ = True
    subject = subject_of(root / "tests", case.op_type)
    seed = zlib.crc32(f"{case.name} {number}".encode())
    # Such scripts write and read `./input` and `./output`, which must not land in the project.
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch, _as_failure():
        patch.chdir(scratch)
        patch.syspath_prepend(path.parent)
        random.seed(seed)
        np.random.seed(seed)
        runs = runs_of(case, _function(case.fuzz, path)()) if case.fuzz else [runs_of(case)[number]]
        for run in runs:
            subject.check_every_chip(partial(_check_run, path, case, run, seed))


def _check_run(path: Path, case: StatedCase, run: Run, seed: int, subject: Subject) -> None:
    __tracebackhide__ = True
    _StatedRun(subject, path, case, run, np.random.default_rng(seed)).check()


def _found(file: str, case_file: Path) -> Path | None:
    """Cases often name a path on their author's machine, with the file lying beside them."""
    paths = (case_file.parent / file, case_file.parent / Path(file.replace("\\", "/")).name)
    return next((path for path in paths if os.path.isfile(path)), None)  # noqa: PTH113 - never raises


def _function(function: Function, case_file: Path) -> Callable[..., Any]:
    if (path := _found(function.file, case_file)) is None:
        fail(f"{function.place}: there is no file {function.file}: give its path from {case_file.parent}")
    try:
        found = runpy.run_path(str(path), run_name=path.stem).get(function.name)
    except ImportError as error:
        fail(f"{function.place}: {path.name} needs a package that is not installed here: {error}")
    if not callable(found):
        fail(f"{function.place}: {path.name} has no function `{function.name}`: name it as in `{path.name}:function`")
    return found  # type: ignore[no-any-return]


class _StatedRun(Case):
    def __init__(self, subject: Subject, path: Path, case: StatedCase, run: Run, rng: np.random.Generator) -> None:
        op = subject.op
        self._path, self._case, self._stated = path, case, run
        self._arrays = [_array(port, path, rng) for port in run.inputs]
        inputs, outputs = _positions(op.inputs, run.inputs, case), _positions(op.outputs, run.outputs, case)
        self._outputs = outputs
        given = {t.name: _of_port(t, [self._arrays[k] for k in inputs[t.name]]) for t in op.inputs}
        stated = [[run.inputs[k].dtype for k in inputs[t.name]] for t in op.inputs]
        stated += [[run.outputs[k].dtype for k in outputs[t.name]] for t in op.outputs]
        dtypes = tuple(next(filter(None, own), t.dtypes[0]) for t, own in zip(op.ports, stated, strict=True))
        subject.check_names("attribute", run.attrs)
        super().__init__(subject, Options(), dtypes, Setup(given, run.attrs))

    def check(self, reference: Reference | None = None) -> None:
        __tracebackhide__ = True
        case, arguments = self._case, self._arguments()
        untested.RECORD.ran(self._op, self._dtypes)
        wanted: Callable[[], Sequence[Any]]
        wanted = partial(self._wanted, [array if array is None else array.copy() for array in self._arrays])
        if not self._states_results() and self._op.compute:
            wanted = partial(self._flat_formula, copy.deepcopy(arguments))
        try:
            actual = self._run(arguments, self._output_shapes())
        except MsopgenError as error:
            refused = isinstance(error, KernelRefusedError) or any(has_code(error, code) for code in _REFUSALS)
            if case.must_fail and refused:
                return
            fail(f"{self}: {error}")
        is_comparable = self._states_results() or bool(self._op.compute)
        problems = self._problems(actual, wanted()) if is_comparable else []
        if case.must_fail and not problems:
            fail(f'{self}: the case has `"expect": "failed"`, but the operator took it')
        if problems and not case.must_fail:
            fail("\n".join([f"{self}:", *problems]))
        if not is_comparable:
            key = "calc_expect_func_file" if case.dialect is Dialect.MSOPST else "expect_func"
            untested.RECORD.gap(f"the values of {case.name}, which has no `{key}`")
            pytest.skip(f"{case.name} ran, but has no `{key}` to compare it with")

    def _states_results(self) -> bool:
        return bool(self._case.expected) or any(port.golden_path for port in self._stated.outputs)

    def _flat(self, results: Sequence[Any]) -> list[Any]:
        """One array for each output that the case lists."""
        ports = ((t, result) for t, result in zip(self._op.outputs, results, strict=False) if self._outputs[t.name])
        return [array for tensor, result in ports for array in (result if tensor.dynamic else [result])]

    def _flat_formula(self, arguments: Mapping[str, Any]) -> list[Any]:
        return self._flat(self._expected(None, arguments))

    def _output_shapes(self) -> list[tuple[int, ...] | None]:
        """One for each output tensor. The operator's own inference sizes those that the case leaves out."""
        shapes: list[tuple[int, ...] | None] = [port.shape for port in self._stated.outputs]
        for number, port in enumerate(self._stated.outputs):
            if port.shape_from:
                found = self._call(port.shape_from, self._arrays)
                shapes[number] = tuple(found[number if len(found) == len(shapes) else 0])
        if unlisted := [t.name for t in self._op.outputs if not self._outputs[t.name] and not t.optional]:
            fail(f"{self._case.node.place}: {self._case.name} does not list the output `{unlisted[0]}`")
        return [shape for t in self._op.outputs for shape in [shapes[k] for k in self._outputs[t.name]] or [None]]

    def _problems(self, actual: Sequence[Any], wanted: Sequence[Any]) -> list[str]:
        case, found = self._case, []
        origins = self._origins(self._arguments(), self._output_shapes())
        outputs = zip(self._op.outputs, actual, strict=False)
        names = [[f"{t.name}[{k}]" for k in range(len(got))] if t.dynamic else t.name for t, got in outputs]
        for port, name, got, want in zip(self._stated.outputs, *map(self._flat, (names, actual)), wanted, strict=True):
            threshold, origin = port.threshold or case.threshold, partial(origins.line, name, got)
            found.append(threshold_mismatch(port.name or name, got, want, threshold, case.dialect, origin))
        return list(filter(None, found))

    def _wanted(self, arrays: Sequence[Array | None]) -> Sequence[Any]:
        __tracebackhide__ = True
        function, outputs = self._case.expected, self._stated.outputs
        if function is None:
            return list(map(self._golden, outputs))
        results = self._call(function, arrays)
        if len(results) != len(outputs):
            fail(f"{function.place}: `{function.name}` gives {len(results)} arrays for {len(outputs)} outputs")
        return results

    def _golden(self, port: Port) -> Array:
        for given in self._stated.inputs:
            if given.value is None and not (given.data_path and _found(given.data_path, self._path)):
                fail(f"{given.place}: the results are read from `golden_path`, so this input needs its `data_path`")
        if not (port.dtype and port.golden_path and (path := _found(port.golden_path, self._path))):
            fail(f"{port.place}: there is no `golden_path` file for this output: give its path, or an `expect_func`")
        return read_bin(path, port.dtype, None)

    def _call(self, function: Function, arrays: Sequence[Array | None]) -> list[Any]:
        """By the names of the tensors and attributes. A function of plain arrays may also go by position."""
        __tracebackhide__ = True
        run, compute = self._stated, _function(function, self._path)
        given = [(port, array.copy()) for port, array in zip(run.inputs, arrays, strict=True) if array is not None]
        attrs = {name: value.value if isinstance(value, DType) else value for name, value in run.attrs.items()}
        keywords: dict[str, Any] = {port.name: array for port, array in given if port.name}
        if not function.takes_arrays:
            keywords = {port.name: _description(port) for port in run.outputs if port.name}
            keywords |= {port.name: _description(port) | {"value": array} for port, array in given if port.name}
        keywords, positional = attrs | keywords, []
        parameters = inspect.signature(compute).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            if function.takes_arrays and any(port.name not in parameters for port, _ in given):
                keywords, positional = {}, [*(array for _, array in given), *attrs.values()]
            keywords = {name: value for name, value in keywords.items() if name in parameters}
        try:
            inspect.signature(compute).bind(*positional, **keywords)
        except TypeError as error:
            fail(f"{function.place}: `{function.name}` does not fit the case ({error}): give each tensor its `name`")
        answer = compute(*positional, **keywords)
        return list(answer) if isinstance(answer, list | tuple) else [answer]


def _description(port: Port) -> dict[str, Any]:
    dtype = port.dtype and numpy_dtype(port.dtype).name
    return {"dtype": dtype, "shape": list(port.shape), "format": port.format}


def _positions(tensors: Sequence[Tensor], ports: Sequence[Port], case: StatedCase) -> dict[str, range]:
    """The file lists tensors in order. A dynamic port's are `x0`, `x1`, …, or else all that the others leave.

    An optional port may be left out, which the names then show.
    """
    found, start = {}, 0
    for index, tensor in enumerate(tensors):
        count = 1 if start < len(ports) else 0
        if count and tensor.optional and ports[start].name in [later.name for later in tensors[index + 1 :]]:
            count = int(len(ports) - start >= len(tensors) - index)
        if tensor.dynamic:
            numbered = [f"{tensor.name}{k}" for k in range(len(ports))]
            count = sum(port.name in numbered for port in ports) or len(ports) - start - len(tensors[index + 1 :])
        found[tensor.name], start = range(start, start + max(count, 0)), start + max(count, 0)
    if start != len(ports):
        names = ", ".join(tensor.name for tensor in tensors)
        fail(f"{case.node.place}: {case.name} lists {len(ports)} tensors where {case.op_type} has {names}")
    return found


def _of_port(tensor: Tensor, arrays: list[Array | None]) -> Any:
    return [array for array in arrays if array is not None] if tensor.dynamic else next(iter(arrays), None)


def _array(port: Port, case_file: Path, rng: np.random.Generator) -> Array | None:
    if port.dtype is None:
        return None
    dtype = numpy_dtype(port.dtype)
    if isinstance(port.value, str) and port.value:
        path = Path(port.value)  # a fuzz script may just have written it
        return read_bin(path if path.is_file() else case_file.parent / path, port.dtype, port.shape)
    if port.data_path and (stored := _found(port.data_path, case_file)):
        return read_bin(stored, port.dtype, port.shape)
    try:
        if port.value not in (None, ""):
            return np.asarray(port.value, dtype).reshape(port.shape)
        low, high = port.bounds
        share = np.clip(_DISTRIBUTIONS[port.distribution](rng, port.shape), 0, 1)
        return np.asarray(share > 0.5 if dtype.kind == "b" else low + (high - low) * share).astype(dtype)
    except (ValueError, TypeError, OverflowError, MemoryError) as error:
        fail(f"{port.place}: this is no {port.dtype.value} tensor of shape {list(port.shape)}: {error}")
