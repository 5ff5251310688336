"""The case files of the vendor's system test tool, msopst."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msopgen.diagnostics import Place, Report
from msopgen.model.dtypes import DType
from msopgen.readers import scalars, type_names
from msopgen.readers.codes import ReadCode
from msopgen.readers.json_text import parse_json
from msopgen.readers.source import read_source
from msopgen.readers.tree import Invalid, Node

T = TypeVar("T")

DISTRIBUTIONS = ("uniform", "normal", "beta", "laplace", "triangular", "relu", "sigmoid", "softmax", "tanh")
MAX_RUNS = 2000  # of one case
_THRESHOLD = (0.01, 0.05)
_RANGE = (0.1, 1.0)


class Function(NamedTuple):
    """`file.py:function`."""

    file: str
    name: str
    place: Place


class Port(NamedTuple):
    name: str | None
    dtype: DType | None  # None for an absent input
    format: str
    shape: tuple[int, ...]
    distribution: str
    bounds: tuple[float, float]
    value: Any  # nested lists of numbers, the path of a raw file, or None
    place: Place


class Run(NamedTuple):
    inputs: list[Port]
    outputs: list[Port]
    attrs: dict[str, Any]


class StatedCase(NamedTuple):
    name: str
    op_type: str
    expected: Function | None
    fuzz: Function | None
    fuzz_count: int
    threshold: tuple[float, float]  # the error allowed to an element, and the share of elements that may pass it
    must_fail: bool
    node: Node


def read_cases(path: Path) -> list[StatedCase]:
    """Raises `Invalid`, as `runs_of` does."""
    return [_case(node) for node in scalars.listed(parse_json(read_source(path, Report())))]


def runs_of(case: StatedCase, fuzzed: Any = None) -> list[Run]:
    """Within a tensor the lists multiply out, and run k takes combination k of each tensor.

    `fuzzed` is what the case's fuzz function returned: new values by section, name and key.
    """
    keys, changes = _members(case.node), _members(case.node.holding(fuzzed or {}))

    def section(key: str) -> Iterator[tuple[Node, dict[str, Node]]]:
        new = _members(changes[key]) if key in changes else {}
        for node in scalars.listed(keys[key]) if key in keys else ():
            members = _members(node)
            name = scalars.word(members["name"]) if "name" in members else ""
            yield node, members | (_members(new[name]) if name in new else {})

    inputs = [_ports(*item) for item in section("input_desc")]
    outputs = [_ports(*item) for item in section("output_desc")]
    attrs = {scalars.word(_required(node, a, "name")): _attribute(node, a) for node, a in section("attr")}
    count = max(map(len, inputs + outputs), default=1)
    for ports in inputs + outputs:
        if len(ports) not in (1, count):
            message = f"this tensor's lists give {len(ports)} combinations, and another's give {count}"
            raise Invalid(ReadCode.LIST_LENGTHS, message, ports[0].place, "give every tensor the same number, or one")
    return [
        Run([ports[k % len(ports)] for ports in inputs], [ports[k % len(ports)] for ports in outputs], attrs)
        for k in range(count)
    ]


def _case(node: Node) -> StatedCase:
    keys = _members(node)
    threshold = _optional(keys, "error_threshold", _pair, _THRESHOLD)
    count = _optional(keys, "fuzz_case_num", scalars.integer, 1)
    if not 1 <= count <= MAX_RUNS:
        raise scalars.expected(f"1 to {MAX_RUNS}", keys["fuzz_case_num"], "split the case")
    outcomes = {"success": False, "failed": True}
    return StatedCase(
        scalars.string(_required(node, keys, "case_name")),
        scalars.word(_required(node, keys, "op")),
        _optional(keys, "calc_expect_func_file", _function, None),
        _optional(keys, "fuzz_impl", lambda item: _function(item, "fuzz_branch"), None),
        count,
        threshold,
        _optional(keys, "expect", lambda item: scalars.choice(item, outcomes, "outcome"), False),
        node,
    )


def _function(node: Node, usual_name: str | None = None) -> Function:
    """With no name, the function is called like its file."""
    file, _, name = (part.strip() for part in scalars.string(node).partition(".py"))
    return Function(f"{file}.py", name.lstrip(": ") or usual_name or Path(file).name, node.place)


def _ports(node: Node, keys: dict[str, Node]) -> list[Port]:
    if stale := next((item for item in keys.values() if item.value == "fuzz"), None):
        remedy = "name a function in `fuzz_impl`, and make it return this value"
        raise Invalid(ReadCode.BAD_VALUE, "nothing gives this `fuzz` a value", stale.place, remedy)
    dtypes = [_dtype(item) for item in scalars.listed(_required(node, keys, "type"))]
    formats = _optional(keys, "format", lambda item: list(map(scalars.word, scalars.listed(item))), ["ND"])
    stated = keys.get("typical_shape") or (_required(node, keys, "shape") if any(dtypes) else node.holding([]))
    shapes = [_shape(item) for item in _one_or_many(stated)]
    choices = dict(zip(DISTRIBUTIONS, DISTRIBUTIONS, strict=True))
    named = _optional(keys, "data_distribute", scalars.listed, [node.holding("uniform")])
    distributions = [scalars.choice(item, choices, "distribution") for item in named]
    ranges = _optional(keys, "value_range", lambda item: list(map(_pair, _one_or_many(item))), [_RANGE])
    name, value = _optional(keys, "name", scalars.word, None), _optional(keys, "value", _plain, None)
    rows = list(islice(product(formats, dtypes, shapes, distributions, ranges), MAX_RUNS + 1))
    if not 0 < len(rows) <= MAX_RUNS:
        message = f"a tensor's lists must give 1 to {MAX_RUNS} combinations"
        raise Invalid(ReadCode.INPUT_LIMIT, message, node.place, "list at least one type, or split the case")
    return [Port(name, dtype, form, shape, how, bounds, value, node.place) for form, dtype, shape, how, bounds in rows]


def _dtype(node: Node) -> DType | None:
    return None if scalars.word(node).upper() == "UNDEFINED" else type_names.dtype(node)


def _shape(node: Node) -> tuple[int, ...]:
    sizes = tuple(map(scalars.integer, scalars.listed(node)))
    if any(size < 0 for size in sizes):
        raise Invalid(ReadCode.BAD_VALUE, "this shape has an unknown size", node.place, "add a `typical_shape`")
    return sizes


def _pair(node: Node) -> tuple[float, float]:
    items = scalars.listed(node)
    if isinstance(node.value, str):
        items = scalars.words(node.holding(node.value.strip("[] ")))
    if len(items) != 2:
        raise scalars.expected("two numbers", node, "write them as in `[0.01, 0.05]`")
    return scalars.real(items[0]), scalars.real(items[1])


def _attribute(node: Node, keys: dict[str, Node]) -> Any:
    value = _required(node, keys, "value")
    kind = _optional(keys, "type", scalars.word, "")
    convert: dict[str, Callable[[Node], Any]] = {
        "data_type": type_names.dtype,
        "float": scalars.real,
        "int": scalars.integer,
        "bool": scalars.flag,
    }
    return convert.get(kind, _plain)(value)


def _one_or_many(node: Node) -> list[Node]:
    items = scalars.listed(node)
    return items if items and all(isinstance(item.value, list) for item in items) else [node]


def _plain(node: Node) -> Any:
    return [_plain(item) for item in node.value] if isinstance(node.value, list) else node.value


def _members(node: Node) -> dict[str, Node]:
    """Editors leave empty values for the keys that are not used."""
    if not isinstance(node.value, dict):
        raise scalars.expected("a mapping", node, "an msopst file is a list of cases with `case_name` and `op`")
    return {key: item for key, item in node.value.items() if item.value not in (None, "") or key == "value"}


def _required(node: Node, keys: dict[str, Node], key: str) -> Node:
    if key not in keys:
        raise Invalid(ReadCode.MISSING_KEY, f"`{key}` is missing", node.place, "add it")
    return keys[key]


def _optional(keys: dict[str, Node], key: str, read: Callable[[Node], T], default: T) -> T:
    return read(keys[key]) if key in keys else default
