"""TBE: the operator information file and the `para_check` markers."""

from __future__ import annotations

from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Presence, Tensor, Value

# The kinds that CANN's loader knows. It skips any other, which shifts the function's later arguments.
INI_TYPES = {
    AttrKind.INT: "int",
    AttrKind.FLOAT: "float",
    AttrKind.BOOL: "bool",
    AttrKind.STRING: "str",
    AttrKind.LIST_INT: "listInt",
    AttrKind.LIST_FLOAT: "listFloat",
    AttrKind.LIST_BOOL: "listBool",
    AttrKind.LIST_STRING: "listStr",
    AttrKind.LIST_LIST_INT: "listListInt",
}

# The loader takes `bfloat16`, and not the enumeration's `bf16`.
_IRREGULAR = {DType.FLOAT32: "float", DType.FLOAT64: "double"}
_PRESENCE = {Presence.REQUIRED: "REQUIRED", Presence.OPTIONAL: "OPTION", Presence.DYNAMIC: "DYNAMIC"}


def dtype(value: DType) -> str:
    return _IRREGULAR.get(value, value.value)


def ini_value(value: Value | None) -> str | None:
    """None for text that one line cannot hold: the format has no quotes or escapes."""
    if isinstance(value, tuple):
        items = [text for item in value if (text := ini_value(item)) is not None]
        return f"[{','.join(items)}]" if len(items) == len(value) else None
    if isinstance(value, str):
        return value if value.isprintable() and value == value.strip() else None
    return None if value is None else repr(value).lower()


def is_misread(value: Value | None) -> bool:
    """Whether the loader would split the value at a character that is part of a string."""
    if isinstance(value, tuple):
        return any(isinstance(item, str) and (not item or not set(item).isdisjoint(",;[]")) for item in value)
    return isinstance(value, str) and "," in value


def port_marker(tensor: Tensor, is_input: bool) -> str:
    return f"{_PRESENCE[tensor.presence]}_{'INPUT' if is_input else 'OUTPUT'}"


def attr_marker(attr: Attribute) -> str | None:
    """None for a list of strings, for which `para_check` has no marker."""
    if attr.kind is AttrKind.LIST_STRING:
        return None
    kind = "STR" if attr.kind is AttrKind.STRING else attr.kind.name
    return f"{'REQUIRED' if attr.required else 'OPTION'}_ATTR_{kind}"
