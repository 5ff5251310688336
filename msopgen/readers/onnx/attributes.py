"""The attributes that the nodes of one type show."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import onnx
from onnx.defs import OpSchema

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


def attributes(uses: list[Use], schema: OpSchema | None, name: Node) -> list[dict[str, object]]:
    seen: dict[str, list[onnx.AttributeProto]] = {}
    for use in uses:
        for attribute in use.attributes:
            seen.setdefault(text(attribute.name), []).append(attribute)
    seen.pop(ge.PORT_COUNTS, None)  # this tool's own exporter adds it
    declared = schema.attributes if schema else {}
    members = []
    for key in dict.fromkeys([*seen, *sorted(declared)]):
        found, formal = seen.get(key, []), declared.get(key)
        default = formal.default_value if formal and formal.default_value.type else None
        if not found and not default:
            continue
        kind = _kind(key, found or [default], name)
        required = not default and len(found) >= len(uses)
        # A required attribute keeps a value from the model as its example.
        example = next((item for item in found if not item.ref_attr_name), None) if required else default
        value = _plain(onnx.helper.get_attribute_value(example)) if example and "tensor" not in kind else None
        presence = "required" if required else "optional"
        members.append({"name": key, "type": kind, "param_type": presence, "default_value": value})
    return members


def _kind(key: str, found: Sequence[Any], name: Node) -> str:
    kinds = {attribute.type for attribute in found}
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
