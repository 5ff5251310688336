"""The kernel side of CANN (`namespace aicpu`), and the C++ types that generated kernels use there."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

from msopgen.model.dtypes import COMPLEX, FLOATS, DType
from msopgen.model.operator import AttrKind, Operator, Presence, Tensor, Value
from msopgen.spelling import cpp, ge

# The two that are left out cannot reach a kernel.
CODES: dict[DType, int] = {dtype: dtype.code for dtype in DType if dtype not in (DType.VARIANT, DType.HIFLOAT4)}

RAW = "msopgen::Raw"
STRING = "std::string"
_ELEMENTS = {
    DType.FLOAT16: "msopgen::Half",
    DType.BFLOAT16: "msopgen::BFloat16",
    DType.FLOAT32: "float",
    DType.FLOAT64: "double",
    DType.STRING: STRING,
    DType.BOOL: "bool",
    DType.COMPLEX64: "std::complex<float>",
    DType.COMPLEX128: "std::complex<double>",
    **{DType(f"{sign}int{bits}"): f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **{DType(f"q{name}"): f"{name}_t" for name in ("int8", "int16", "int32", "uint8", "uint16")},
}
_ATTR_TYPES = {
    AttrKind.INT: "int64_t",
    AttrKind.FLOAT: "float",
    AttrKind.BOOL: "bool",
    AttrKind.STRING: "std::string",
    AttrKind.TYPE: "DataType",
}
ATTR_KINDS = (*_ATTR_TYPES, *(AttrKind(f"list_{kind.value}") for kind in _ATTR_TYPES), AttrKind.LIST_LIST_INT)
_MARKS = {Presence.REQUIRED: "", Presence.OPTIONAL: "?", Presence.DYNAMIC: "*"}


def dtype(value: DType) -> str:
    return "DT_BFLOAT16" if value is DType.BFLOAT16 else ge.dtype(value)


def literal(value: Value) -> str:
    """A string that holds a NUL would end there, unless its length goes with it."""
    if isinstance(value, tuple):
        return "{" + ", ".join(map(literal, value)) + "}"
    if isinstance(value, str) and "\0" in value:
        return f"std::string({cpp.string(value)}, {len(value.encode('utf-8', 'surrogateescape'))})"
    return cpp.literal(value, dtype)


def attr_type(kind: AttrKind) -> str:
    return f"std::vector<{attr_type(kind.element)}>" if kind.is_list else _ATTR_TYPES[kind]


def element(value: DType) -> str:
    return _ELEMENTS.get(value, RAW)


def wide_element(dtypes: Collection[DType]) -> str:
    """A type that holds every value of these dtypes exactly. `long double` has 64 bits of precision or more."""
    elements = {element(value) for value in dtypes} - {RAW, STRING}
    is_complex = any(value in COMPLEX for value in dtypes)
    if is_complex or any(value in FLOATS for value in dtypes):
        real = "long double" if elements & {"int64_t", "uint64_t"} else "double"
        return f"std::complex<{real}>" if is_complex else real
    if "uint64_t" not in elements:
        return "int64_t"
    return "long double" if any(name.startswith("int") for name in elements) else "uint64_t"


def signature(op: Operator) -> str:
    """What a kernel takes on trust from its caller. Dtypes are not part of it, since the kernel checks those."""

    def ports(tensors: Iterable[Tensor]) -> str:
        return ", ".join(tensor.name + _MARKS[tensor.presence] for tensor in tensors)

    kinds = ", ".join(f"{attr.name}: {attr.kind.value}" for attr in op.attrs if not op.is_implied(attr))
    text = f"({ports(op.inputs)}{'; ' if kinds else ''}{kinds}) -> ({ports(op.outputs)})"
    return f"parallel {text}" if op.parallel else text


def signature_in(header: str) -> str | None:
    """The signature that an `<operator>_args.h` has its kernel check on each call."""
    stated = re.search(r'RequireSignature\(\s*ctx,\s*((?:"[^"]*"\s*)+)\)', header)
    return "".join(re.findall(r'"([^"]*)"', stated[1])) if stated else None


def runs_in_blocks(op: Operator) -> bool:
    """CANN counts blocks by the size of the first input, and takes the shapes of the outputs from any one of them."""
    bounded = any(op.rule_of(output).bounded for output in op.outputs)
    return op.parallel and not bounded and bool(op.inputs) and not op.inputs[0].optional
