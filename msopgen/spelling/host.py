"""The host runtime's interface (`msopgen_host.h`), and the parameters of an operator's Python function."""

from __future__ import annotations

from msopgen.model.operator import Attribute, AttrKind, Operator, Tensor
from msopgen.spelling import python

# A kind's position is its value in `MsopgenKind`.
KINDS = (
    *(AttrKind.INT, AttrKind.FLOAT, AttrKind.BOOL, AttrKind.STRING, AttrKind.TYPE),
    *(AttrKind.LIST_INT, AttrKind.LIST_FLOAT, AttrKind.LIST_BOOL, AttrKind.LIST_STRING, AttrKind.LIST_TYPE),
    AttrKind.LIST_LIST_INT,
)
# Keywords through which a caller states what the definition leaves open.
EXTRAS = ("out_shapes", "out_dtypes")


def kind(value: AttrKind) -> str:
    return f"MSOPGEN_{value.name}"


def function_name(stem: str) -> str:
    return python.identifiers([stem])[0]


def parameters(op: Operator) -> tuple[dict[str, Tensor], dict[str, Attribute]]:
    """The inputs, and the attributes that a caller gives, by their names in Python."""
    attrs = [attr for attr in op.attrs if not op.is_implied(attr)]
    names = python.identifiers([*(tensor.name for tensor in op.inputs), *(attr.name for attr in attrs)], EXTRAS)
    split = len(op.inputs)
    return dict(zip(names[:split], op.inputs, strict=True)), dict(zip(names[split:], attrs, strict=True))
