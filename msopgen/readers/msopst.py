"""The case files of the vendor's system test tool, msopst, and their kin that the community tasks hand out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msopgen.diagnostics import Place, Report
from msopgen.model.dtypes import DType
from msopgen.readers import scalars, type_names
from msopgen.readers.codes import ReadCode
from msopgen.readers.json_text import parse_json
from msopgen.readers.source import read_source
from msopgen.readers.tree import Invalid, Node, quoted
from msopgen.readers.typos import choices_help, typo_help
from msopgen.syntax.codes import SyntaxCode
from msopgen.syntax.text import SAVE_AS_UTF8

T = TypeVar("T")

DISTRIBUTIONS = ("uniform", "normal", "beta", "laplace", "triangular", "relu", "sigmoid", "softmax", "tanh")
MAX_RUNS = 2000  # of one case
_RANGE = (0.1, 1.0)
_SECTIONS = ("input_desc", "output_desc", "attr")
_CASE_KEYS = (
    *("case_name", "op", *_SECTIONS, "calc_expect_func_file", "expect_func", "error_threshold", "expect"),
    *("fuzz_impl", "fuzz_case_num", "case_path", "st_mode", "run_torch_api", "compile_flag"),
)
_TENSOR_KEYS = (
    *("name", "type", "shape", "format", "value", "value_range", "data_distribute", "typical_shape", "shape_range"),
    *("data_path", "golden_path", "err_threshold", "shape_depend", "param_type", "ori_format", "ori_shape", "is_const"),
)
_ATTRIBUTE_KEYS = ("name", "type", "value", "param_type")
_COMMUNITY_NAMES = {"op_name": "op", "attr_desc": "attr", "data_type": "type"}


class Dialect(Enum):
    MSOPST = auto()
    COMMUNITY = auto()  # of AscendOpTest: `op_name`, `data_type`, `expect_func`


class Threshold(NamedTuple):
    allowed: float  # the error of an element
    share: float  # of the elements, that may exceed it


class Function(NamedTuple):
    """`file.py:function`."""

    file: str
    name: str
    place: Place
    takes_arrays: bool = False  # and not a description of each tensor


class Port(NamedTuple):
    name: str | None
    dtype: DType | None  # None for an absent input
    format: str
    shape: tuple[int, ...]
    distribution: str
    bounds: tuple[float, float]
    value: Any  # nested lists of numbers, the path of a raw file, or None
    place: Place
    data_path: str | None = None  # a raw file that an input comes from, if it exists
    golden_path: str | None = None  # a raw file with the expected output
    threshold: Threshold | None = None
    shape_from: Function | None = None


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
    threshold: Threshold | None
    must_fail: bool
    dialect: Dialect
    node: Node


def read_cases(path: Path, report: Report | None = None) -> list[StatedCase]:
    """Raises `Invalid`, as `runs_of` does. Keys that mean nothing here are warned of."""
    source = read_source(path, guessed := Report())
    root = parse_json(source)
    for warning in (item for item in guessed.diagnostics if item.code is SyntaxCode.GUESSED_ENCODING):
        doubtful = {char for char in source.text if not char.isascii()}
        if text := next((node for node in _values(root) if doubtful & set(str(node.value))), None):
            message = f"a value may have been misread as {quoted(str(text.value))}: {warning.message}"
            raise Invalid(warning.code, message, text.place, SAVE_AS_UTF8)
        (report or Report()).extend([warning])
    if not (nodes := scalars.listed(root)):
        raise scalars.expected("at least one case", root, "add a case, or delete the file")
    return [_case(node, report or Report()) for node in nodes]


def runs_of(case: StatedCase, fuzzed: Any = None) -> list[Run]:
    """Within a tensor the lists multiply out, and run k takes combination k of each tensor.

    `fuzzed` is what the case's fuzz function returned: new values by section, name and key.
    """
    keys, changes = _members(case.node), _members(case.node.holding(fuzzed or {}))
    _check_keys(case.node.holding(fuzzed or {}), _SECTIONS, Report())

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


def _values(node: Node, is_value: bool = False) -> Iterator[Node]:
    """The strings that reach a kernel."""
    if isinstance(node.value, dict):
        for key, item in node.value.items():
            yield from _values(item, key == "value")
    elif isinstance(node.value, list):
        for item in node.value:
            yield from _values(item, is_value)
    elif is_value and isinstance(node.value, str):
        yield node


def _case(node: Node, report: Report) -> StatedCase:
    keys = _members(node)
    _check_keys(node, _CASE_KEYS, report)
    for section in (section for section in _SECTIONS if section in keys):
        for item in scalars.listed(keys[section]):
            _check_keys(item, _ATTRIBUTE_KEYS if section == "attr" else _TENSOR_KEYS, report)
    plain = _optional(keys, "expect_func", lambda item: _function(item, takes_arrays=True), None)
    count = _optional(keys, "fuzz_case_num", scalars.integer, 1)
    if not 1 <= count <= MAX_RUNS:
        raise scalars.expected(f"1 to {MAX_RUNS}", keys["fuzz_case_num"], "split the case")
    outcomes = {"success": False, "failed": True}
    return StatedCase(
        scalars.string(_required(node, keys, "case_name")),
        scalars.word(_required(node, keys, "op")),
        _optional(keys, "calc_expect_func_file", _function, plain),
        _optional(keys, "fuzz_impl", lambda item: _function(item, "fuzz_branch"), None),
        count,
        _optional(keys, "error_threshold", _threshold, None),
        _optional(keys, "expect", lambda item: scalars.choice(item, outcomes, "outcome"), False),
        Dialect.COMMUNITY if isinstance(node.value, dict) and "op_name" in node.value else Dialect.MSOPST,
        node,
    )


def _check_keys(node: Node, known: Sequence[str], report: Report) -> None:
    """A misspelt key would leave a case with less to check, and still passing."""
    for key, item in node.value.items() if isinstance(node.value, dict) else ():
        if _COMMUNITY_NAMES.get(key, key) in known:
            continue
        names = [*known, *(name for name, usual in _COMMUNITY_NAMES.items() if usual in known)]
        if remedy := typo_help(key, names):
            raise Invalid(ReadCode.UNKNOWN_KEY, f"unknown key {quoted(key)}", item.key_place, remedy)
        if key in (*_CASE_KEYS, *_TENSOR_KEYS) and key not in ("name", "type"):
            raise Invalid(ReadCode.UNKNOWN_KEY, f"`{key}` does not belong here", item.key_place, choices_help(known))
        report.warning(ReadCode.UNKNOWN_KEY, f"unknown key {quoted(key)} is not used", item.key_place, "remove it")


def _function(node: Node, usual_name: str | None = None, takes_arrays: bool = False) -> Function:
    """With no name, the function is called like its file."""
    file, _, name = (part.strip() for part in scalars.string(node).partition(".py"))
    return Function(f"{file}.py", name.lstrip(": ") or usual_name or Path(file).name, node.place, takes_arrays)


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
    rest = (
        _optional(keys, "data_path", scalars.string, None),
        _optional(keys, "golden_path", scalars.string, None),
        _optional(keys, "err_threshold", _threshold, None),
        _optional(keys, "shape_depend", lambda item: _function(item, takes_arrays=True), None),
    )
    return [
        Port(name, dtype, form, shape, how, bounds, value, node.place, *rest)
        for form, dtype, shape, how, bounds in rows
    ]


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


def _threshold(node: Node) -> Threshold | None:
    if node.value == []:
        return None
    allowed, share = _pair(node)
    if not (0 <= allowed < float("inf") and 0 <= share < 1):
        remedy = "give the error allowed, and the share of elements that may exceed it, as in `[0.01, 0.05]`"
        raise Invalid(ReadCode.BAD_VALUE, "this threshold cannot tell right from wrong", node.place, remedy)
    return Threshold(allowed, share)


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
        raise scalars.expected("a mapping", node, "a case file is a list of cases with `case_name` and `op`")
    stated = {key: item for key, item in node.value.items() if item.value not in (None, "") or key == "value"}
    for key, usual in _COMMUNITY_NAMES.items():
        if key in stated and usual in stated:
            raise Invalid(ReadCode.DUPLICATE_KEY, f"`{key}` gives `{usual}` again", stated[key].key_place, "keep one")
    return {_COMMUNITY_NAMES.get(key, key): item for key, item in stated.items()}


def _required(node: Node, keys: dict[str, Node], key: str) -> Node:
    if key not in keys:
        raise Invalid(ReadCode.MISSING_KEY, f"`{key}` is missing", node.place, "add it")
    return keys[key]


def _optional(keys: dict[str, Node], key: str, read: Callable[[Node], T], default: T) -> T:
    return read(keys[key]) if key in keys else default
