"""The attributes of a node type: as ONNX's schema has them, or else as the nodes show them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import onnx
from onnx.defs import OpSchema

from msopgen.diagnostics import Report
from msopgen.readers.codes import ReadCode
from msopgen.readers.onnx.graph import Use, text
from msopgen.readers.tree import Invalid, Node, quoted
from msopgen.spelling import ge

_KINDS = {
    onnx.AttributeProto.INT: "int",
    onnx.AttributeProto.FLOAT: "float",
    onnx.AttributeProto.STRING: "string",
    onnx.AttributeProto.TENSOR: "tensor",
    onnx.AttributeProto.INTS: "list_int",
    onnx.AttributeProto.FLOATS: "list_float",
    onnx.AttributeProto.STRINGS: "list_string",
    onnx.AttributeProto.TENSORS: "list_tensor",
}


def _seen(uses: list[Use]) -> dict[str, list[onnx.AttributeProto]]:
    seen: dict[str, list[onnx.AttributeProto]] = {}
    for use in uses:
        for attribute in use.attributes:
            seen.setdefault(text(attribute.name), []).append(attribute)
    seen.pop(ge.PORT_COUNTS, None)  # this tool's own exporter adds it
    return seen


def observed_attributes(uses: list[Use], name: Node) -> list[dict[str, object]]:
    return [
        _member(key, _kind(key, {item.type for item in found}, name), len(found) >= len(uses), found)
        for key, found in _seen(uses).items()
    ]


def schema_attributes(uses: list[Use], schema: OpSchema, name: Node, report: Report) -> list[dict[str, object]]:
    seen, members = _seen(uses), []
    for key, formal in sorted(schema.attributes.items()):
        number = cast(Any, formal.type).value
        is_plain = number in _KINDS and "tensor" not in _KINDS[number]
        if not is_plain and key not in seen and not formal.required:
            message = f"`{name.value}` is defined without attribute `{key}`, which CANN cannot hand to a kernel"
            report.warning(ReadCode.MODEL_GAP, message, name.place, "use the operator only for nodes that lack it")
            continue
        member = _member(key, kind := _kind(key, {number}, name), formal.required, seen.get(key, []))
        if formal.default_value.type and is_plain:
            member["default_value"] = _plain(onnx.helper.get_attribute_value(formal.default_value))
        elif not formal.required and kind.startswith("list") and is_plain:
            member["default_value"] = []
            member["doc"] = "Empty where the node leaves it out; ONNX's page on the operator says what that means."
        members.append(member)
    # A runtime may give a standard node more than the schema has.
    return members + [item for item in observed_attributes(uses, name) if item["name"] not in schema.attributes]


def _member(key: str, kind: str, required: bool, found: Sequence[onnx.AttributeProto]) -> dict[str, object]:
    """A required attribute keeps a value from the model as its example."""
    example = next((item for item in found if required and not item.ref_attr_name and "tensor" not in kind), None)
    value = _plain(onnx.helper.get_attribute_value(example)) if example else None
    return {"name": key, "type": kind, "param_type": "required" if required else "optional", "default_value": value}


def _kind(key: str, kinds: set[Any], name: Node) -> str:
    subject = f"attribute {quoted(key)} of `{name.value}`"
    if not (key.isascii() and key.isidentifier()):
        help = "export the model with a name of ASCII letters, digits and `_`"
        raise Invalid(ReadCode.BAD_NAME, f"{subject} has a name that CANN cannot take", name.place, help)
    if kinds == {onnx.AttributeProto.INT, onnx.AttributeProto.FLOAT}:  # from `scale=2` and `scale=0.5`
        return "float"
    words = " and ".join(sorted(onnx.AttributeProto.AttributeType.Name(kind).lower() for kind in kinds))
    if len(kinds) > 1:
        message = f"{subject} is {words} in different nodes"
        raise Invalid(ReadCode.CONFLICTING_TYPES, message, name.place, "export every node with one type for it")
    if (kind := kinds.pop()) not in _KINDS:
        message = f"{subject} is of type {words}, which CANN cannot hand to a kernel"
        raise Invalid(ReadCode.NOT_IN_CANN, message, name.place, "pass it as an input, or as numbers")
    return _KINDS[kind]


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        import numpy  # comes with onnx

        return float(str(numpy.float32(value)))  # the shortest decimal, so 1e-05 and not 9.99999974e-06
    return text(value) if isinstance(value, bytes) else value
