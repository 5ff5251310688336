"""One attribute: its kind, its default and its constraints."""

from __future__ import annotations

import math
from dataclasses import replace

from msopgen.diagnostics import Report, did_you_mean
from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Scalar, Value
from msopgen.readers import scalars, values
from msopgen.readers.codes import ReadCode
from msopgen.readers.fields import Fields, Keys
from msopgen.readers.names import identifier
from msopgen.readers.tree import Invalid, Node, quoted
from msopgen.readers.type_names import kind_named, port_types

ATTRIBUTE_KEYS = Keys(
    ("name", "type", "param_type", "default_value", "allowed", "minimum", "doc"),
    {"value": "default_value", "default": "default_value", "dtype": "type", "enum": "allowed", "min": "minimum"},
)
_ZEROS: dict[AttrKind, Value] = {
    AttrKind.INT: 0,
    AttrKind.FLOAT: 0.0,
    AttrKind.BOOL: False,
    AttrKind.STRING: "",
    AttrKind.TYPE: DType.FLOAT32,
}


def read_attribute(node: Node, subject: str, report: Report, required: bool | None = None) -> Attribute | None:
    """`required` is what the list that holds the attribute implies. Raises `Invalid` if it is no mapping."""
    fields = Fields(node, ATTRIBUTE_KEYS, subject, report)
    name = fields.need("name", identifier, "name: axis")
    kind = fields.need("type", lambda value: _kind(value, fields), "type: int")
    stated = fields.get("param_type", _is_required)
    doc = fields.get("doc", scalars.prose) or ""
    if name is None or kind is None:
        return None
    has_default = "default_value" in fields and not _says_nothing(fields.at("default_value"), kind)
    if stated is None and (stated := required) is None:
        stated = not has_default
        if "param_type" not in fields:
            presence = "required" if stated else "optional"
            message = f"it has no `param_type` and {'no' if stated else 'a'} default, so it is {presence}"
            fields.warning(ReadCode.REPAIRED, "name", message, f"add `param_type: {presence}`")
    attr = Attribute(
        name,
        kind,
        stated,
        fields.get("default_value", lambda value: _default(value, kind, fields)) if has_default else None,
        fields.get("allowed", lambda value: _allowed(value, kind)) or (),
        fields.get("minimum", lambda value: _minimum(value, kind)),
        doc,
        fields.at("name").place,
    )
    if attr.default is not None:
        if reason := _violation(attr, attr.default):
            fields.error(ReadCode.BAD_DEFAULT, "default_value", f"the default {reason}", "change one of the two")
    elif not (attr.required or has_default or _is_tensor(kind)):
        return _with_zero_default(attr, fields)
    return attr


def _is_tensor(kind: AttrKind) -> bool:
    return kind.element is AttrKind.TENSOR


def _is_required(node: Node) -> bool:
    return scalars.choice(node, {"required": True, "optional": False}, "`param_type`")


def _says_nothing(default: Node, kind: AttrKind) -> bool:
    """For a string, `None` and the empty text are values like any other."""
    text = default.value
    return kind is not AttrKind.STRING and isinstance(text, str) and text.strip().lower() in ("", "none", "null")


def _kind(node: Node, fields: Fields) -> AttrKind:
    written = scalars.listed(node)
    if len(written) != 1:
        help = "write one type, such as `string`, and list the possible values under `allowed`"
        raise Invalid(ReadCode.UNKNOWN_ATTR_TYPE, f"`type` lists {len(written)} things", node.place, help)
    text = scalars.word(written[0])
    if not (kind := kind_named(text)):
        help = did_you_mean(text, [kind.value for kind in AttrKind], shown=len(AttrKind))
        raise Invalid(ReadCode.UNKNOWN_ATTR_TYPE, f"unknown attribute type {quoted(text)}", node.place, help)
    if written[0] is node and scalars.squashed(text) == scalars.squashed(kind.value):
        return kind
    shown = quoted(text if written[0] is node else f"[{text}]")
    fields.warning(ReadCode.REPAIRED, "type", f"the type {shown} is read as `{kind.value}`", f"write `{kind.value}`")
    return kind


def _default(node: Node, kind: AttrKind, fields: Fields) -> Value:
    if _is_tensor(kind):
        message = "a tensor attribute's default cannot be passed on: CANN gives a kernel only its dtype and shape"
        raise Invalid(ReadCode.NOT_IN_CANN, message, node.place, "make it an input, or a list of numbers")
    try:
        default = values.value(node, kind)
    except Invalid as problem:
        message = f"bad default for type `{kind.value}`: {problem.message}"
        raise Invalid(ReadCode.BAD_DEFAULT, message, problem.place, problem.help) from None
    if isinstance(default, str) and default[:1] == '"' and values.unquoted(default) != default:
        message = f"{fields.subject}: the quotes in {quoted(default)} are part of the default"
        fields.report.note(ReadCode.BAD_DEFAULT, message, node.place, "remove them unless that is meant")
    if isinstance(default, tuple):
        irregular = node.value == {} or (len(default) == 1 and not _has_brackets(node))
    else:
        irregular = kind is AttrKind.INT and "." in str(node.value)
    if irregular:
        written = "`{}`" if node.value == {} else node.describe()
        message = f"the default {written} is read as {show(default)}"
        fields.warning(ReadCode.REPAIRED, "default_value", message, f"write {show(default)}")
    return default


def _has_brackets(node: Node) -> bool:
    return isinstance(node.value, list) or scalars.tidy(str(node.value)).startswith(("[", "{", "("))


def _allowed(node: Node, kind: AttrKind) -> tuple[Scalar, ...]:
    if _is_tensor(kind) or kind is AttrKind.LIST_LIST_INT:
        raise Invalid(ReadCode.BAD_VALUE, f"`allowed` does not apply to `{kind.value}`", node.place, "remove it")
    if kind.element is AttrKind.TYPE:
        return tuple(dict.fromkeys(dtype for item in scalars.words(node) for dtype in port_types(item)[0]))
    return tuple(dict.fromkeys(values.scalar_list(node, kind.element)))


def _minimum(node: Node, kind: AttrKind) -> int | float:
    if kind is AttrKind.FLOAT:
        if not math.isfinite(bound := scalars.real(node)):
            raise scalars.expected("a finite number", node, "remove `minimum` to allow every value")
        return bound
    if kind is not AttrKind.INT and not kind.is_list:
        help = "it bounds a number, or the length of a list; remove it"
        raise Invalid(ReadCode.BAD_VALUE, f"`minimum` does not apply to `{kind.value}`", node.place, help)
    if (bound := scalars.integer(node)) < 0 and kind.is_list:
        raise scalars.expected("a length", node, "a list's `minimum` bounds its length, not its items")
    return bound


def _violation(attr: Attribute, value: Value) -> str | None:
    if attr.minimum is not None:
        if isinstance(value, tuple) and len(value) < attr.minimum:
            return f"{show(value)} has fewer than the minimum of {attr.minimum} items"
        if isinstance(value, (int, float)) and not value >= attr.minimum:
            return f"{show(value)} is below the minimum of {attr.minimum}"
    if attr.allowed and not set(value if isinstance(value, tuple) else (value,)) <= set(attr.allowed):
        return f"{show(value)} is not among the allowed values {show(attr.allowed)}"
    return None


def _with_zero_default(attr: Attribute, fields: Fields) -> Attribute:
    zero = _ZEROS.get(attr.kind, ())
    help = "give it a default, or make it required"
    if reason := _violation(attr, zero):
        fields.error(ReadCode.NO_DEFAULT, "name", f"it is optional but has no default, and {reason}", help)
    else:
        fields.warning(ReadCode.NO_DEFAULT, "name", f"it is optional but has no default, so it gets {show(zero)}", help)
    return replace(attr, default=zero)


def show(value: Value) -> str:
    def plain(item: Value) -> str:
        if isinstance(item, tuple):
            return f"[{', '.join(map(plain, item))}]"
        if isinstance(item, DType):
            return item.value
        return f'"{item}"' if isinstance(item, str) else str(item).lower()

    return quoted(plain(value))
