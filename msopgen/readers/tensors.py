"""One input or output."""

from __future__ import annotations

from msopgen.expr.scope import Scope
from msopgen.model.dtypes import DEFAULT_FORMAT, DType
from msopgen.model.operator import Presence, Tensor
from msopgen.readers import limits, scalars
from msopgen.readers.codes import ReadCode
from msopgen.readers.fields import Fields, Keys
from msopgen.readers.names import identifier
from msopgen.readers.tree import Invalid, Node
from msopgen.readers.type_names import memory_format, port_types

TENSOR_KEYS = Keys(
    ("name", "type", "format", "param_type", "group", "count", "mixed", "mutable", "infer_shape", "doc"),
    {**dict.fromkeys(("dtype", "dtypes", "types", "data_type"), "type"), "formats": "format", "layout": "format"},
    rare=("shape_guessed",),
)
_PRESENCES = {presence.value: presence for presence in Presence}


def read_tensor(fields: Fields, is_input: bool, scope: Scope | None = None) -> Tensor | None:
    """After an error in its types it has none. Its rule is parsed in `scope`, unless that is None."""
    name = fields.need("name", identifier, "name: x")
    presence = fields.get("param_type", lambda node: scalars.choice(node, _PRESENCES, "`param_type`"))
    dtypes, formats = _combinations(fields)
    count, mixed = fields.get("count", identifier), bool(fields.get("mixed", scalars.flag))
    mutable = bool(fields.get("mutable", scalars.flag))
    if presence is not Presence.DYNAMIC and (count or mixed):
        key = "count" if count else "mixed"
        fields.error(ReadCode.UNUSED_KEY, key, f"`{key}` is only for dynamic ports", "set `param_type: dynamic`")
    if mutable and not is_input:
        help = "to overwrite an input, give the output that input's name"
        fields.error(ReadCode.UNUSED_KEY, "mutable", "`mutable` is only for inputs", help)
    if is_input and "infer_shape" in fields:
        fields.error(ReadCode.UNUSED_KEY, "infer_shape", "`infer_shape` is only for outputs", "move it to an output")
    rule = None
    if scope and "infer_shape" in fields:
        from msopgen.readers.expressions import read_rule

        rule = fields.get("infer_shape", lambda node: read_rule(node, scope, fields.report))
    group, doc = fields.get("group", _group) or "", fields.get("doc", scalars.prose) or ""
    if name is None:
        return None
    place = fields.at("name").place
    guessed = bool(fields.get("shape_guessed", scalars.flag)) and not is_input and "infer_shape" not in fields
    presence = presence or Presence.REQUIRED
    return Tensor(name, dtypes, formats, presence, group, count, mixed, mutable, rule, doc, place, guessed)


def _group(node: Node) -> str:
    return "" if node.value == "" else identifier(node)


def _bounded_words(node: Node) -> list[Node]:
    found = scalars.words(node)
    _check_length(len(found), node)
    return found


def _check_length(length: int, node: Node) -> None:
    if length > limits.COMBINATIONS:
        help = "put ports that vary independently in groups of their own, with `group`"
        raise Invalid(ReadCode.INPUT_LIMIT, f"more than {limits.COMBINATIONS:,} combinations", node.place, help)


def _combinations(fields: Fields) -> tuple[tuple[DType, ...], tuple[str, ...]]:
    types = fields.need("type", lambda node: _types(node, fields), "type: [float16, float32]")
    formats = fields.each(fields.get("format", _bounded_words) or (), memory_format)
    if types is None or formats is None:
        return (), ()
    if len(types) == 1 and formats:
        types *= len(formats)
    if len(formats) <= 1:
        formats = (formats or [DEFAULT_FORMAT]) * len(types)
    if len(formats) != len(types):
        help = "they pair up by position: give one format for all, or one for each type"
        fields.error(ReadCode.LIST_LENGTHS, "format", f"it has {len(types)} types but {len(formats)} formats", help)
        return (), ()
    pairs = [(dtype, own or listed) for (dtype, own), listed in zip(types, formats, strict=True)]
    if any(listed not in (DEFAULT_FORMAT, used) for (_, used), listed in zip(pairs, formats, strict=True)):
        fields.error(ReadCode.BAD_VALUE, "format", "`format` contradicts the formats in `type`", "remove `format`")
    return tuple(dtype for dtype, _ in pairs), tuple(used for _, used in pairs)


def _types(node: Node, fields: Fields) -> list[tuple[DType, str | None]] | None:
    found = fields.each(_bounded_words(node), port_types)
    if found is None:
        return None
    if not found:
        raise Invalid(ReadCode.MISSING_KEY, "`type` is empty", node.place, "list its dtypes, as in `float16, float32`")
    types = [(dtype, own_format) for dtypes, own_format in found for dtype in dtypes]
    _check_length(len(types), node)
    return types
