"""The graph engine's API (`namespace ge`)."""

from __future__ import annotations

import re

from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Operator, Presence, Tensor, Value
from msopgen.spelling import cpp

# A list_int attribute that inference leaves for the kernel: how many tensors each input, then each output, has.
PORT_COUNTS = "msopgen_port_counts"

_IRREGULAR = {DType.FLOAT32: "FLOAT", DType.FLOAT64: "DOUBLE", DType.BFLOAT16: "BF16"}
_VALUE_TYPES = {
    AttrKind.INT: "int64_t",
    AttrKind.FLOAT: "float",
    AttrKind.BOOL: "bool",
    AttrKind.STRING: "std::string",
    AttrKind.TYPE: "ge::DataType",
    AttrKind.TENSOR: "ge::Tensor",
}
# REG_OP declares a class named after the OpType. These are the names that its expansion needs for something else,
# and those that become a macro of the C library once it has put `__` in front.
_TAKEN_BY_REG_OP = re.compile(
    r"N|(REQUIRED_)?ATTR|(OPTIONAL_|DYNAMIC_)?(INPUT|OUTPUT|GRAPH)|DATATYPE|PASTE|REG_OP|FORCE_INLINE|(DT|GRAPH)_[A-Z0-9_]+"
    r"|Operator|OperatorCreatorRegister|OpReg|Op(List)*(Int|Float|Bool|String|Type|Tensor)|Tensor|TensorDesc"
    r"|AscendString|ConvertTo(List)?AscendString|graphStatus|std|function|vector|name|size_t|uint32_t"
    r"|P|PMT|CONCAT|STRING|THROW|THROWNL|NTH|NTHNL|LEAF|ASMNAME|REDIRECT|WORDSIZE|TIMESIZE|FDELT|NFDBITS"
    r"|DEPRECATED|EXCEPTIONS|WALL|OP_END_FACTORY_REG|is_same|always_inline|alloca|offsetof|isascii|toascii"
)


def dtype(value: DType) -> str:
    return "DT_" + _IRREGULAR.get(value, value.name)


def literal(value: Value) -> str:
    return cpp.literal(value, dtype)


def attr_kind(kind: AttrKind) -> str:
    """As `.ATTR` spells it."""
    return kind.value.title().replace("_", "")


def attr_default(attr: Attribute) -> str:
    if attr.default is None:
        return "{}" if attr.kind.is_list else "Tensor()"
    return literal(attr.default)


def value_type(kind: AttrKind) -> str:
    """The C++ type that holds an attribute's value."""
    return f"std::vector<{value_type(kind.element)}>" if kind.is_list else _VALUE_TYPES[kind]


def port_macro(tensor: Tensor, is_input: bool) -> str:
    """There is no OPTIONAL_OUTPUT: a graph simply leaves such an output unconnected."""
    side = "INPUT" if is_input else "OUTPUT"
    plain = tensor.presence is Presence.REQUIRED or (tensor.optional and not is_input)
    return side if plain else f"{tensor.presence.name}_{side}"


def breaks_reg_op(op_type: str) -> bool:
    return cpp.is_reserved(op_type) or _TAKEN_BY_REG_OP.fullmatch(op_type) is not None


def needs_port_counts(op: Operator) -> bool:
    """A kernel sees only flat lists of tensors, which are ambiguous once two ports of a side can vary in number."""
    inputs = sum(tensor.optional or tensor.dynamic for tensor in op.inputs)
    return max(inputs, sum(tensor.dynamic for tensor in op.outputs)) > 1
