"""Run an operator's own prototype on a case, as the graph engine would, and hold its answers against the kernel's."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msopgen.diagnostics import MsopgenError, Place
from msopgen.expr.evaluate import Bound, Evaluation
from msopgen.host.calls.arrays import cann_dtype, named_dtype
from msopgen.host.calls.request import Array
from msopgen.host.errors import HostCode, has_code
from msopgen.host.graph.prototypes import Answers, Given, Prototype, allocated
from msopgen.host.graph.script import Desc, Node
from msopgen.host.repository.headers import is_foreign_header
from msopgen.model.dtypes import DType
from msopgen.model.operator import AttrKind, Operator, Tensor
from msopgen.testing import untested

_UNKNOWN_RANK = (-2,)
_WHEN = ("with the real shapes", "with unknown sizes", "at run time, after unknown sizes")
_FIRST_ERROR = re.compile(r"error: (.*)")


class GraphTrial:
    """The prototype of one operator, built once. `problem` says why it cannot be, if that is the project's fault."""

    def __init__(self, op: Operator, source: Path) -> None:
        self._op, self._place = op, Place(str(source))
        self._prototype: Prototype | None = None
        self._untried = self.problem = ""
        if not source.is_file():
            self._untried = f"{source} is missing"
            return
        try:
            self._prototype = Prototype([source], [source.parent])
        except MsopgenError as error:
            if name := _lacking_in_stand_ins(error):
                self._untried = f"the stand-in headers have no `{name}`"
            else:
                self.problem = str(error)

    def infer(
        self, inputs: Mapping[str, Any], attrs: Mapping[str, Any], dtypes: Sequence[DType], counts: Mapping[str, int]
    ) -> Answers | None:
        """`inputs` and `attrs` go by the definition's names, and `counts` has the length of each dynamic output."""
        op = self._op
        if self._prototype is None:
            untested.RECORD.gap(f"the prototype of {op.name}, since {self._untried}")
            return None
        given = {t.name: [_given(t, array) for array in _tensors(t, inputs[t.name])] for t in op.inputs}
        stated = {a.name: _attribute(a.kind, attrs[a.name]) for a in op.attrs if attrs.get(a.name) is not None}
        outputs = zip(op.outputs, dtypes[len(op.inputs) :], strict=True)
        declared = {t.name: [None if t.mixed else dtype] * counts.get(t.name, 1) for t, dtype in outputs}
        return self._prototype.infer(op, given, stated, declared)

    def disagreement(self, answers: Answers, results: Sequence[Any], rules: Evaluation) -> str | None:
        """The first way in which a graph would fail, or give the kernel other outputs than these results."""
        for when, node in zip(_WHEN, answers, strict=True):
            if problem := next(self._problems(node, node is answers.unknown, results, rules), None):
                remedy = "correct it, or the definition; `msopgen update` brings a generated one up to date"
                return f"{self._place}: {when}, the prototype of {self._op.name} {problem}\n  help: {remedy}"
        return None

    def _problems(self, node: Node, may_be_unknown: bool, results: Sequence[Any], rules: Evaluation) -> Iterator[str]:
        op = self._op
        if not node.ok:
            yield "\n  ".join(["fails, though the kernel ran", *node.log.splitlines()])
        for tensor in op.inputs:
            if tensor.mutable and not op.output(tensor.name) and not node.attrs.get("_input_mutable"):
                yield f"does not set `_input_mutable`, so other nodes would see the changes to `{tensor.name}`"
        for tensor, result in zip(op.outputs, results, strict=False):
            arrays, descs = _tensors(tensor, result), _tensors(tensor, node.outputs.get(tensor.name))
            if len(arrays) != len(descs):
                yield f"has {len(descs)} tensors for `{tensor.name}`, and the kernel {len(arrays)}"
            for index, (array, desc) in enumerate(zip(arrays, descs, strict=False)):
                label = f"`{tensor.name}[{index}]`" if tensor.dynamic else f"`{tensor.name}`"
                if desc.dtype is not (written := cann_dtype(array.dtype, tensor.dtype_set)):
                    stated = desc.dtype.value if desc.dtype else "undefined"
                    yield f"makes {label} {stated}, but the kernel writes {written and written.value}"
                if not _admits(desc, array.shape):
                    yield f"gives {label} the shape {_text(desc)}, but the kernel's is {list(array.shape)}"
                needed = None if may_be_unknown else rules.shape(tensor, index, len(arrays))
                if needed is not None and not _has_room(room := allocated(op, desc), needed):
                    yield f"makes the engine allocate {list(room)} for {label}, but its rule needs {needed}"


def known_shapes(op: Operator, answers: Answers | None) -> list[tuple[int, ...]] | None:
    """Of each output tensor, if the prototype knows them all."""
    if answers is None or not answers.static.ok:
        return None
    descs = [desc for tensor in op.outputs for desc in _tensors(tensor, answers.static.outputs.get(tensor.name))]
    return [desc.dims for desc in descs] if all(size >= 0 for desc in descs for size in desc.dims) else None


def _lacking_in_stand_ins(error: MsopgenError) -> str | None:
    from msopgen.checking.foreign_names import lacking_name, missing_header

    first = _FIRST_ERROR.search(error.diagnostics[0].message) if has_code(error, HostCode.COMPILE_FAILED) else None
    if first and (header := missing_header(first[1])):
        return header if is_foreign_header(header) else None
    return lacking_name(first[1], (), unqualified=False) if first else None


def _tensors(tensor: Tensor, value: Any) -> list[Any]:
    return [] if value is None else list(value) if tensor.dynamic else [value]


def _given(tensor: Tensor, array: Array) -> Given:
    dtype = cann_dtype(array.dtype, tensor.dtype_set) or tensor.dtypes[0]
    return Given(array.shape, dtype, None if array.dtype.hasobject else array.tobytes())


def _attribute(kind: AttrKind, value: Any) -> Any:
    if kind.is_list:
        return [_attribute(kind.element, item) for item in value]
    return named_dtype(value) if kind is AttrKind.TYPE else value


def _admits(desc: Desc, shape: tuple[int, ...]) -> bool:
    if desc.dims == _UNKNOWN_RANK:
        return True
    ranges = desc.ranges if len(desc.ranges) == len(desc.dims) else ((0, -1),) * len(desc.dims)
    return len(desc.dims) == len(shape) and all(
        size == stated if stated >= 0 else least <= size and (greatest < 0 or size <= greatest)
        for size, stated, (least, greatest) in zip(shape, desc.dims, ranges, strict=True)
    )


def _has_room(room: Sequence[int], needed: Sequence[int]) -> bool:
    return len(room) == len(needed) and all(
        have >= want if isinstance(want, Bound) else have == want for have, want in zip(room, needed, strict=True)
    )


def _text(desc: Desc) -> str:
    return f"{list(desc.dims)}, within {list(map(list, desc.ranges))}" if desc.ranges else str(list(desc.dims))
