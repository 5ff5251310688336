"""Run msopst case files, with their expected-value functions and thresholds."""

from __future__ import annotations

import inspect
import random
import runpy
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from msopgen.diagnostics import MsopgenError, Report
from msopgen.host.calls.arrays import numpy_dtype
from msopgen.host.calls.request import Array
from msopgen.host.errors import HostCode, KernelRefusedError, has_code
from msopgen.model.dtypes import DType
from msopgen.model.operator import Tensor
from msopgen.readers.msopst import Function, Port, Run, StatedCase, read_cases, runs_of
from msopgen.readers.tree import Invalid
from msopgen.testing import untested
from msopgen.testing.case import Case, Options, Reference
from msopgen.testing.compare import threshold_mismatch
from msopgen.testing.data_files import read_bin
from msopgen.testing.setups import Setup
from msopgen.testing.subject import Subject, fail, subject_of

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
            for case in read_cases(self.path):
                count = case.fuzz_count if case.fuzz else len(runs_of(case))
                for number in range(count):
                    name = f"{case.name}[{number + 1}]" if count > 1 else case.name
                    check = partial(_check, self.config.rootpath, self.path, case, number)
                    yield pytest.Function.from_parent(self, name=name, callobj=check)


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
            _StatedRun(subject, path, case, run, np.random.default_rng(seed)).check()


def _function(function: Function, case_file: Path) -> Callable[..., Any]:
    """Files often name a path on their author's machine, with the script lying beside the cases."""
    paths = (case_file.parent / function.file, case_file.with_name(Path(function.file).name))
    path = next((path for path in paths if path.is_file()), None)
    if path is None:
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
        self._arrays = [_array(port, path.parent, rng) for port in run.inputs]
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
        case, outputs = self._case, self._stated.outputs
        untested.RECORD.ran(self._op, self._dtypes)
        try:
            actual = self._run(self._arguments(), [port.shape for port in outputs])
        except MsopgenError as error:
            refused = isinstance(error, KernelRefusedError) or any(has_code(error, code) for code in _REFUSALS)
            if case.must_fail and refused:
                return
            fail(f"{self}: {error}")
        if case.expected is None:
            untested.RECORD.gap(f"the values of {case.name}, which has no `calc_expect_func_file`")
            problems = []
        else:
            arrays = [
                a for t, got in zip(self._op.outputs, actual, strict=False) for a in (got if t.dynamic else [got])
            ]
            wanted = self._wanted(case.expected)
            names = [port.name or f"output {k}" for k, port in enumerate(outputs)]
            found = (threshold_mismatch(*items, *case.threshold) for items in zip(names, arrays, wanted, strict=True))
            problems = list(filter(None, found))
        if case.must_fail and not problems:
            fail(f'{self}: the case has `"expect": "failed"`, but the operator took it')
        if problems and not case.must_fail:
            fail("\n".join([f"{self}:", *problems]))

    def _wanted(self, function: Function) -> Sequence[Any]:
        __tracebackhide__ = True
        run, compute = self._stated, _function(function, self._path)
        keywords: dict[str, Any] = {name: v.value if isinstance(v, DType) else v for name, v in run.attrs.items()}
        keywords |= {port.name: _description(port) for port in run.outputs if port.name}
        for port, array in zip(run.inputs, self._arrays, strict=True):
            if port.name and array is not None:
                keywords[port.name] = _description(port) | {"value": array.copy()}
        parameters = inspect.signature(compute).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            keywords = {name: value for name, value in keywords.items() if name in parameters}
        try:
            inspect.signature(compute).bind(**keywords)
        except TypeError as error:
            fail(f"{function.place}: `{function.name}` does not fit the case ({error}): give each tensor its `name`")
        answer = compute(**keywords)
        results = list(answer) if isinstance(answer, list | tuple) else [answer]
        if len(results) != len(run.outputs):
            fail(f"{function.place}: `{function.name}` gives {len(results)} arrays for {len(run.outputs)} outputs")
        return results


def _description(port: Port) -> dict[str, Any]:
    dtype = port.dtype and numpy_dtype(port.dtype).name
    return {"dtype": dtype, "shape": list(port.shape), "format": port.format}


def _positions(tensors: Sequence[Tensor], ports: Sequence[Port], case: StatedCase) -> dict[str, range]:
    """The file lists tensors in order. A dynamic port's are `x0`, `x1`, …, or else all that the others leave."""
    found, start = {}, 0
    for index, tensor in enumerate(tensors):
        count = 1 if start < len(ports) else 0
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


def _array(port: Port, folder: Path, rng: np.random.Generator) -> Array | None:
    if port.dtype is None:
        return None
    dtype = numpy_dtype(port.dtype)
    if isinstance(port.value, str) and port.value:
        path = Path(port.value)  # a fuzz script may just have written it
        return read_bin(path if path.is_file() else folder / path, port.dtype, port.shape)
    try:
        if port.value not in (None, ""):
            return np.asarray(port.value, dtype).reshape(port.shape)
        low, high = port.bounds
        share = np.clip(_DISTRIBUTIONS[port.distribution](rng, port.shape), 0, 1)
        return np.asarray(share > 0.5 if dtype.kind == "b" else low + (high - low) * share).astype(dtype)
    except (ValueError, TypeError, OverflowError, MemoryError) as error:
        fail(f"{port.place}: this is no {port.dtype.value} tensor of shape {list(port.shape)}: {error}")
