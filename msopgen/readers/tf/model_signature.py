"""A registration for a node type: the one that the model carries, or else the one that its nodes show."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from msopgen.diagnostics import Report, Severity
from msopgen.model.dtypes import DType
from msopgen.readers import limits
from msopgen.readers.codes import ReadCode
from msopgen.readers.cpp.index import Index
from msopgen.readers.models.gaps import Shape, gap, note_derived, observed_rule, warn_of_assumed
from msopgen.readers.tf.graph import Scope, Tensor, attributes, output_shapes
from msopgen.readers.tf.messages import dtype_word, new
from msopgen.readers.tf.signature import Registration, Seen, definition
from msopgen.readers.tf.specs import DTYPE_WORDS, Arg, Attr, dtype_named
from msopgen.readers.tree import Invalid, Node, quoted
from msopgen.spelling import tensorflow

Uses = Sequence[tuple[Scope, Any]]

_BASES = {"s": "string", "i": "int", "f": "float", "b": "bool", **{k: k for k in ("type", "shape", "tensor", "func")}}
_FROM_SOURCE = "give `gen` the source with its REGISTER_OP, or a SavedModel, which carries that"
_ZEROS = {"string": "", "int": 0, "float": 0.0, "bool": False, "type": "float", "shape": []}


def model_definition(name: Node, op_name: str, uses: Uses, declared: Any, report: Report) -> Node | None:
    found = Registration(Index([]))
    values = [{k: v for k, v in attributes(node).items() if not k.startswith("_")} for _, node in uses]
    inputs = [scope.inputs(node) for scope, node in uses]
    if declared is not None:
        found.inputs, found.outputs = (
            [_arg(a, name) for a in side] for side in (declared.input_arg, declared.output_arg)
        )
        found.attrs = [_declared_attr(attr, values, name, report) for attr in declared.attr]
    else:
        found.attrs = _observed_attrs(values, name)
        if ports := tensorflow.ports(op_name):
            _add_standard_ports(found, *ports, name)
        else:
            _add_observed_ports(found, uses, inputs, values, name, report)
        note_derived(name, report)
    if max(len(found.inputs), len(found.outputs), len(found.attrs)) > limits.MEMBERS:
        message = f"it has more than {limits.MEMBERS:,} inputs, outputs or attributes"
        raise Invalid(ReadCode.INPUT_LIMIT, message, name.place, "write its definition by hand, with a dynamic port")

    def seen(key: str) -> Seen | None:
        words = [word for own in values if key in own for word in _items(own[key])]
        words += [attr.default for attr in found.attrs if attr.name == key and isinstance(attr.default, str)]
        dtypes = _dtypes([word for word in words if isinstance(word, str)], name, report)
        return Seen(dtypes, "the model's nodes") if dtypes else None

    found.seen = seen
    # With no shapes to go by, a standard operator's shape function counts as lost.
    has_shapes = any(shape is not None for _, node in uses for shape in output_shapes(node))
    if has_shapes or not tensorflow.is_standard(op_name):
        _add_rules(found, uses, inputs, name, report)
    return definition(name, op_name, found, report)


def _dtypes(words: Iterable[str], name: Node, report: Report) -> list[DType]:
    return [dtype_named(word, name, report) for word in dict.fromkeys(words)]


def _arg(arg: Any, name: Node) -> Arg:
    kind = arg.type_attr or arg.type_list_attr or dtype_word(arg.type) or ""
    return Arg(arg.name, kind, arg.number_attr or None, arg.is_ref, name)


def _attr(key: str, base: str, is_list: bool, name: Node) -> Attr:
    if base not in _ZEROS:
        message = f"attribute {quoted(key)} of `{name.value}` is a {quoted(base)}, which CANN cannot hand to a kernel"
        raise Invalid(ReadCode.NOT_IN_CANN, message, name.place, "pass it as an input, or as numbers")
    return Attr(key, base, is_list, (), None, None, name)


def _declared_attr(declared: Any, values: list[dict[str, Any]], name: Node, report: Report) -> Attr:
    listed = re.fullmatch(r"list\((.*)\)", declared.type)
    attr = _attr(declared.name, listed[1] if listed else declared.type, bool(listed), name)
    allowed: list[Any] = _items(declared.allowed_values)
    if attr.base == "type":  # TensorFlow has a few dtypes that CANN lacks
        allowed = _dtypes([word for word in allowed if _is_in_cann(word, name)] or allowed, name, report)
    return replace(
        attr,
        allowed=tuple(allowed),
        minimum=declared.minimum if declared.has_minimum else None,
        default=_value(declared.default_value) if declared.HasField("default_value") else None,
        example=next((_value(own[attr.name]) for own in values if attr.name in own), None),
    )


def _is_in_cann(word: str, name: Node) -> bool:
    try:
        return bool(dtype_named(word, name, Report()))
    except Invalid:
        return False


def _observed_attrs(values: list[dict[str, Any]], name: Node) -> list[Attr]:
    """One that some node leaves out has a default, which the graph does not tell."""
    attrs = []
    for key in sorted({key for own in values for key in own}):
        given = [own[key] for own in values if key in own and own[key].WhichOneof("value") != "placeholder"]
        kinds = {(_base(value), value.WhichOneof("value") == "list") for value in given}
        kinds = {kind for kind in kinds if kind[0]} or {("int", True)}  # an empty list has no type
        if len(kinds) > 1:
            message = f"attribute {quoted(key)} of `{name.value}` has different types in different nodes"
            raise Invalid(ReadCode.CONFLICTING_TYPES, message, name.place, "export every node with one type for it")
        attr = _attr(key, *kinds.pop(), name)
        if len(given) == len(values):
            attrs.append(replace(attr, example=_value(given[0])))
        else:
            attrs.append(replace(attr, default=[] if attr.is_list else _ZEROS[attr.base]))
    return attrs


def _base(value: Any) -> str:
    kind = value.WhichOneof("value")
    return _BASES.get(next((key for key in _BASES if getattr(value.list, key)), "") if kind == "list" else kind, "")


def _value(value: Any) -> object:
    return _items(value) if value.WhichOneof("value") == "list" else next(iter(_items(value)), None)


def _items(value: Any) -> list[Any]:
    if (kind := value.WhichOneof("value")) == "list":
        return [_plain(key, item) for key in _BASES for item in getattr(value.list, key)]
    return [_plain(kind, getattr(value, kind))] if kind in _BASES else []


def _plain(kind: str, item: Any) -> object:
    if kind == "f":  # the shortest decimal, so 1e-05 and not 9.99999974e-06
        decimals = (float(f"{item:.{digits}g}") for digits in range(1, 10))
        return next((d for d in decimals if abs(d) < 3.4e38 and struct.pack("f", d) == struct.pack("f", item)), item)
    if kind == "shape":
        return [-2] if item.unknown_rank else [dim.size for dim in item.dim]
    if kind in ("tensor", "func"):
        return None
    return dtype_word(item) if kind == "type" else item.decode("utf-8", "replace") if kind == "s" else item


def _add_standard_ports(
    found: Registration, inputs: list[tensorflow.Port], outputs: list[tensorflow.Port], name: Node
) -> None:
    found.inputs, found.outputs = (
        [Arg(p.name, p.type, p.counter, p.ref, name) for p in side] for side in (inputs, outputs)
    )
    attrs = {attr.name: attr for attr in found.attrs}
    for port in (port for port in inputs + outputs if port.default):
        attrs[port.type] = replace(_attr(port.type, "type", False, name), default=port.default)
    found.attrs = list(attrs.values())


def _add_observed_ports(
    found: Registration,
    uses: Uses,
    inputs: list[list[Tensor]],
    values: list[dict[str, Any]],
    name: Node,
    report: Report,
) -> None:
    assumed: dict[str, str] = {}

    def port(port_name: str, column: Sequence[Tensor | None], count: str | None = None) -> Arg:
        """Its type is the attribute that has its dtype in every node, or else that dtype."""
        known = {k: tensor.dtype for k, tensor in enumerate(column) if tensor and tensor.dtype}
        typed = sorted((a.name for a in found.attrs if a.base == "type" and not a.is_list), key=lambda key: key != "T")
        fitting = (key for key in typed if all(_value(values[k].get(key, none)) == dtype for k, dtype in known.items()))
        words = list(dict.fromkeys(known.values())) or ["float"]
        kind = next(fitting, None) or words[0]
        if kind in DTYPE_WORDS and words[1:]:
            message = f"`{port_name}` of `{name.value}` is {' or '.join(words)}, and no attribute says which"
            raise Invalid(ReadCode.CONFLICTING_TYPES, message, name.place, _FROM_SOURCE)
        if all(not tensor or tensor.assumed or not tensor.dtype for tensor in column):
            assumed[port_name] = " or ".join(dtype.value for dtype in _dtypes(words, name, report)) if known else kind
        return Arg(port_name, kind, count, False, name)

    none = new("AttrValue")
    columns = _input_columns(inputs, values, name)
    found.inputs = [port(f"x{k}" if columns[1:] else "x", *column) for k, column in enumerate(columns, 1)]
    outputs = [scope.outputs(node) for scope, node in uses]
    width = max(map(len, outputs))
    labels = [label for label, _ in max(outputs, key=len)]
    if width > 1 and any(labels):
        statement = "a function's body does not tell the order of a node's outputs, so it is assumed for"
        gap(Severity.WARNING, statement, f"`{name.value}`", _FROM_SOURCE, name, report)
    for k, label in enumerate(labels):
        named = label if label and labels.count(label) == 1 else ""
        column = [
            dict(own).get(named) if named and own[0][0] else own[k][1] if k < len(own) else None for own in outputs
        ]
        found.outputs.append(port(named or (f"y{k + 1}" if width > 1 else "y"), column))
    warn_of_assumed(assumed, name, report)


def _input_columns(
    inputs: list[list[Tensor]], values: list[dict[str, Any]], name: Node
) -> list[tuple[Sequence[Tensor | None], str | None]]:
    """For each port: its first tensor in each node, and its count. By TensorFlow's custom, `N` counts a list."""
    counts = [own["N"].i if "N" in own else 0 for own in values]
    others = {len(own) - count for own, count in zip(inputs, counts, strict=True)}
    if min(counts) > 0 and len(others) == 1 and min(others) >= 0:
        for start in range(min(others) + 1):
            pairs = list(zip(inputs, counts, strict=True))
            if all(len({tensor.dtype for tensor in own[start : start + count]}) == 1 for own, count in pairs):
                rows = [[*own[: start + 1], *own[start + count :]] for own, count in pairs]
                return [(column, "N" if k == start else None) for k, column in enumerate(zip(*rows, strict=True))]
    if len(set(map(len, inputs))) > 1:
        message = f"the nodes of `{name.value}` have different numbers of inputs, and no attribute `N` counts them"
        raise Invalid(ReadCode.CONFLICTING_TYPES, message, name.place, _FROM_SOURCE)
    return [(column, None) for column in zip(*inputs, strict=True)]


def _add_rules(found: Registration, uses: Uses, inputs: list[list[Tensor]], name: Node, report: Report) -> None:
    """From the shapes that the model records, for the ports that stand before any list."""
    lists = {attr.name for attr in found.attrs if attr.is_list}

    def columns(args: list[Arg], rows: Sequence[Sequence[Shape | None]]) -> dict[str, list[Shape | None]]:
        plain = takewhile(lambda arg: not arg.count and arg.type not in lists, args)
        return {arg.name: [row[k] if k < len(row) else None for row in rows] for k, arg in enumerate(plain)}

    given = columns(found.inputs, [[tensor.shape for tensor in own] for own in inputs])
    outputs = columns(found.outputs, [output_shapes(node) for _, node in uses])
    found.rules = [observed_rule(port, seen, given, name, report) for port, seen in outputs.items()]
