"""Every accepted spelling of a dtype, a class of dtypes, a format and an attribute's type."""

from __future__ import annotations

import re

from msopgen.diagnostics import did_you_mean
from msopgen.model.dtypes import COMPLEX, FLOATS, FORMATS, QUANTIZED, SIGNED, UNSIGNED, DType
from msopgen.model.operator import AttrKind
from msopgen.readers.codes import ReadCode
from msopgen.readers.scalars import squashed, word
from msopgen.readers.tree import Invalid, Node

ALIASES = {
    **dict.fromkeys(("fp16", "half", "f16"), DType.FLOAT16),
    **dict.fromkeys(("bf16", "bfp16"), DType.BFLOAT16),
    **dict.fromkeys(("float", "fp32", "f32"), DType.FLOAT32),
    **dict.fromkeys(("double", "fp64", "f64"), DType.FLOAT64),
    **{dtype.value.replace("int", "i"): dtype for dtype in SIGNED},
    **{dtype.value.replace("uint", "u"): dtype for dtype in UNSIGNED},
    **{f"{dtype.value}_t": dtype for dtype in SIGNED + UNSIGNED},
    "c64": DType.COMPLEX64,
    "c128": DType.COMPLEX128,
    "boolean": DType.BOOL,
}
_DTYPES = {dtype.value: dtype for dtype in DType} | ALIASES
WIDTHLESS = ("int", "long", "uint")
SAY_THE_WIDTH = "say how wide it is, as in `int32` or `int64`"

_REAL = FLOATS + SIGNED + UNSIGNED
# CANN's `TensorType` classes, without complex32, which older toolkits lack.
CLASSES = {
    "SignedDataType": SIGNED,
    "UnsignedDataType": UNSIGNED,
    "IntegerDataType": SIGNED + UNSIGNED,
    "IndexNumberType": (DType.INT32, DType.INT64),
    "FloatingDataType": (DType.FLOAT16, DType.FLOAT32, DType.FLOAT64),
    "ComplexDataType": COMPLEX,
    "QuantifiedType": QUANTIZED,
    "QuantizedType": QUANTIZED,
    "RealNumberType": _REAL,
    "UnaryDataType": FLOATS + COMPLEX,
    "NumberType": (*_REAL, *COMPLEX, DType.QINT8, DType.QINT32, DType.QUINT8),
    "BasicType": _REAL + COMPLEX + QUANTIZED,
    "OrdinaryType": (*_REAL, *COMPLEX, DType.BOOL),
    "ALL": (*_REAL, *COMPLEX, *QUANTIZED, DType.BOOL, DType.STRING, DType.RESOURCE),
}
_CLASSES = {name.lower(): members for name, members in CLASSES.items()}
_PREFIX = re.compile(r"^(?:(?:ge::)?dt_|acl_|(?:torch|tf|np|numpy|datatype|tensortype)(?:\.|::))")

_FORMATS = {name.upper(): name for name in FORMATS} | {"NZ": "FRACTAL_NZ", "5HD": "NC1HWC0", "DEFAULTFORMAT": "ND"}
# MindSpore writes a dtype and a format as one word, such as `I8_NHWC` or `F16_Default`.
_MINDSPORE_FORMATS = _FORMATS | {
    "DEFAULT": "ND",
    "NONE": "ND",
    "FRACZ": "FRACTAL_Z",
    "FRACNZ": "FRACTAL_NZ",
    "FRACZNLSTM": "FRACTAL_ZN_LSTM",
}

_KINDS = {squashed(kind.value): kind for kind in AttrKind}
_ELEMENTS = {
    **{dtype.value + suffix: "int" for dtype in SIGNED + UNSIGNED for suffix in ("", "t")},
    **dict.fromkeys(("integer", "long", "sizet"), "int"),
    **dict.fromkeys(("fp", "fp16", "fp32", "fp64", "float16", "float32", "float64", "double"), "float"),
    **dict.fromkeys(("dtype", "datatype"), "type"),
    **dict.fromkeys(("shape", "ints"), "listint"),
    "boolean": "bool",
    "str": "string",
    "floats": "listfloat",
    "strings": "liststring",
}


def port_types(node: Node) -> tuple[tuple[DType, ...], str | None]:
    """The dtypes that one word stands for, and the format if it names one too."""
    text = word(node).lower()
    if text not in _DTYPES:
        text = _PREFIX.sub("", text).removesuffix("()").removesuffix("_t")
    if text in _DTYPES:
        return (_DTYPES[text],), None
    if text in _CLASSES:
        return _CLASSES[text], None
    head, _, tail = text.partition("_")
    if head in _DTYPES and tail.upper() in _MINDSPORE_FORMATS:
        return (_DTYPES[head],), _MINDSPORE_FORMATS[tail.upper()]
    if text in WIDTHLESS:
        help = SAY_THE_WIDTH
    elif not text.replace("_", "").isalnum() or not text.isascii():
        help = "list only dtypes here, as in `float16, float32`, and move remarks to the doc"
    else:
        help = did_you_mean(text, [*_DTYPES, *CLASSES])
    raise Invalid(ReadCode.UNKNOWN_DTYPE, f"unknown dtype {node.describe()}", node.place, help)


def dtype(node: Node) -> DType:
    found, format_name = port_types(node)
    if len(found) > 1 or format_name:
        raise Invalid(ReadCode.UNKNOWN_DTYPE, f"{node.describe()} is not one dtype", node.place, "write as `float32`")
    return found[0]


def memory_format(node: Node) -> str:
    text = word(node).upper().removeprefix("GE::").removeprefix("FORMAT_")
    if text not in _FORMATS:
        help = did_you_mean(text, FORMATS)
        raise Invalid(ReadCode.UNKNOWN_FORMAT, f"unknown format {node.describe()}", node.place, help)
    return _FORMATS[text]


def kind_named(text: str) -> AttrKind | None:
    """Takes `list_int`, `listInt`, `list(int)`, `int[]`, `vector<int64_t>` and their like."""
    name = re.sub(r"\[\]|vector|array|tuple", "list", squashed(text))
    element = re.sub(r"list|std::|[()<>\[\]]", "", name)
    return _KINDS.get("list" * name.count("list") + _ELEMENTS.get(element, element))
