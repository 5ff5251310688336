"""Ascend C: the names and types of `OpDef`, of the kernel, and of the code that its build generates."""

from __future__ import annotations

import math
from collections.abc import Iterable

from msopgen.model.dtypes import DType
from msopgen.model.operator import Attribute, AttrKind, Operator, Value
from msopgen.spelling import cpp, ge, python

# `OpDef` also has lists of lists, but the aclnn API does not.
ATTR_KINDS = (
    AttrKind.INT, AttrKind.FLOAT, AttrKind.BOOL, AttrKind.STRING,
    AttrKind.LIST_INT, AttrKind.LIST_FLOAT, AttrKind.LIST_BOOL,
)  # fmt: skip

# What the build puts in `DTYPE_<PORT>`. It has nothing for the other dtypes.
KERNEL_TYPES = {
    DType.FLOAT16: "half",
    DType.BFLOAT16: "bfloat16_t",
    DType.FLOAT32: "float",
    DType.FLOAT64: "double",
    DType.INT8: "int8_t",
    DType.INT16: "int16_t",
    DType.INT32: "int32_t",
    DType.INT64: "int64_t",
    DType.UINT8: "uint8_t",
    DType.UINT16: "uint16_t",
    DType.UINT32: "uint32_t",
    DType.UINT64: "uint64_t",
    DType.BOOL: "bool",
    DType.COMPLEX32: "complex32",
    DType.COMPLEX64: "complex64",
    DType.INT2: "int2b_t",
    DType.INT4: "int4b_t",
    DType.UINT1: "uint1b_t",
    DType.HIFLOAT8: "hifloat8_t",
    DType.FLOAT8_E5M2: "fp8_e5m2_t",
    DType.FLOAT8_E4M3FN: "fp8_e4m3fn_t",
    DType.FLOAT8_E8M0: "fp8_e8m0_t",
    DType.FLOAT4_E2M1: "fp4x2_e2m1_t",
    DType.FLOAT4_E1M2: "fp4x2_e1m2_t",
}

# Types that the headers define only for later architectures, and the series that are known to lack them.
_BEFORE_950 = ("ascend310b", "ascend310p", "ascend610", "ascend610lite", "ascend910", "ascend910b", "ascend910_93")
_LACKING_TYPE = {
    **dict.fromkeys((DType.COMPLEX32, DType.COMPLEX64), _BEFORE_950),
    **dict.fromkeys((DType.INT2, DType.UINT1), (*_BEFORE_950, "ascend910_95", "ascend950")),
}
# `ListTensorDesc`, by which a kernel reaches the tensors of a dynamic port, has no implementation for these.
WITHOUT_TENSOR_LISTS = ("ascend310b", "ascend610lite")

# The build wraps each operator in a Python function whose parameters are the attributes, and refuses these names.
_WRAPPER_LOCALS = """
__attrs__ __inputs__ __outputs__ _build_args arg ascendc_src_dir ascendc_src_dir_ex ascendc_src_file attr bisheng
bisheng_path code_channel compile_op custom_all_compile_options custom_all_compile_options_soc custom_compile_options
custom_compile_options_soc get_code_channel get_current_build_config get_dtype_fmt_options get_kernel_source impl_mode
isinstance kernel_name op_info op_type options origin_func_name os result shutil soc_short soc_version src tikcpp_path
"""
# That function is named like the kernel's entry, and must not replace one of these.
_WRAPPER_GLOBALS = "compile_op ctypes isinstance json len list locals os para_check re shutil str sys tuple"
# A class of one of these names hides something that its own constructor, or OP_ADD, needs.
_OP_DEF_NAMES = """
AICore Attr AttrDataType DYNAMIC IGNORE Input OPTIONAL OpAICoreConfig OpAICoreDef OpAttrDef OpDef OpDefFactory
OpParamDef Option Output REQUIRED ScalarType SetInferDataType SetInferShape SetInferShapeRange VIRTUAL
ge gert impl op ops optiling
"""
# Types, macros and built-in variables of the kernel language, and the namespaces that generated code mentions.
_LANGUAGE_NAMES = frozenset({
    *KERNEL_TYPES.values(), "AscendC", "GM_ADDR", "block_idx", "block_num", "g_coreType", "size_t",
    "ge", "gert", "host", "msopgen", "rules", "std",
})  # fmt: skip
_MACRO_PREFIXES = ("DTYPE_", "ORIG_DTYPE_", "FORMAT_", "DT_")


def identifiers(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """As `cpp.identifiers`, for names that host and kernel code can both declare."""
    wanted = (name.lower() if name.startswith(_MACRO_PREFIXES) else name for name in names)
    return cpp.identifiers(wanted, _LANGUAGE_NAMES.union(taken))


def has_kernel_type(value: DType, series: str) -> bool:
    return value in KERNEL_TYPES and series not in _LACKING_TYPE.get(value, ())


def entry_name(stem: str) -> str:
    """The kernel's entry function, which must be a valid name in C++ and in Python."""
    clashes = stem in _LANGUAGE_NAMES or stem in _WRAPPER_GLOBALS.split() or stem == "main"
    return f"{stem}_kernel" if clashes or cpp.is_reserved(stem) or python.is_keyword(stem) else stem


def breaks_op_def(op_type: str) -> bool:
    return op_type in _OP_DEF_NAMES.split()


def is_banned_attr(name: str) -> bool:
    return python.is_keyword(name) or name in _WRAPPER_LOCALS.split()


def survives_wrapper(value: Value | None) -> bool:
    """The build passes a default through an .ini file and pastes it into Python, without escaping it."""
    if isinstance(value, tuple):
        return all(map(survives_wrapper, value))
    if isinstance(value, str):
        return value.isprintable() and set(value).isdisjoint('"\\=')
    return not isinstance(value, float) or math.isfinite(value)


def dtype(value: DType) -> str:
    return f"ge::{ge.dtype(value)}"


def dtype_macros(op: Operator) -> list[str]:
    """The macro that the build defines as each port's C++ type."""
    inputs = [f"DTYPE_{tensor.name.upper()}" for tensor in op.inputs]
    outputs = (f"DTYPE_{tensor.name.upper()}" for tensor in op.outputs)
    return inputs + [f"{macro}_REF" if macro in inputs else macro for macro in outputs]


def attr_definition(attr: Attribute) -> str:
    """The calls that follow `Attr(name)`."""
    method = ge.attr_kind(attr.kind)
    if attr.required or attr.default is None:
        return f".AttrType(REQUIRED).{method}()"
    return f".AttrType(OPTIONAL).{method}({ge.literal(attr.default)})"


def call(function: str, *arguments: str) -> str:
    """A statement in a function's body, on one line if it fits."""
    line = f"{function}({', '.join(arguments)});"
    if len(line) <= 118 and "\n" not in line:
        return line
    return f"{function}(" + (",\n" + " " * (len(function) + 3)).join(arguments) + ");"
