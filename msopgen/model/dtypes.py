"""Element types and memory formats that CANN knows."""

from __future__ import annotations

from enum import Enum


class DType(Enum):
    """The value is the spelling that definitions are normalised to."""

    FLOAT16 = "float16"
    BFLOAT16 = "bfloat16"
    FLOAT32 = "float32"
    FLOAT64 = "float64"
    INT8 = "int8"
    INT16 = "int16"
    INT32 = "int32"
    INT64 = "int64"
    UINT8 = "uint8"
    UINT16 = "uint16"
    UINT32 = "uint32"
    UINT64 = "uint64"
    BOOL = "bool"
    COMPLEX32 = "complex32"
    COMPLEX64 = "complex64"
    COMPLEX128 = "complex128"
    QINT8 = "qint8"
    QINT16 = "qint16"
    QINT32 = "qint32"
    QUINT8 = "quint8"
    QUINT16 = "quint16"
    STRING = "string"
    STRING_REF = "string_ref"
    RESOURCE = "resource"
    VARIANT = "variant"
    DUAL = "dual"
    DUAL_SUB_INT8 = "dual_sub_int8"
    DUAL_SUB_UINT8 = "dual_sub_uint8"
    INT2 = "int2"
    INT4 = "int4"
    UINT1 = "uint1"
    UINT2 = "uint2"
    HIFLOAT8 = "hifloat8"
    FLOAT8_E5M2 = "float8_e5m2"
    FLOAT8_E4M3FN = "float8_e4m3fn"
    FLOAT8_E8M0 = "float8_e8m0"
    FLOAT6_E3M2 = "float6_e3m2"
    FLOAT6_E2M3 = "float6_e2m3"
    FLOAT4_E2M1 = "float4_e2m1"
    FLOAT4_E1M2 = "float4_e1m2"
    HIFLOAT4 = "hifloat4"

    @property
    def size(self) -> int | None:
        """Bytes per element, or None where elements are packed or have no fixed size."""
        return _SIZES.get(self.value)

    @property
    def code(self) -> int:
        """CANN's number for it, in `ge::DataType` and `aicpu::DataType` alike."""
        return _CODES[self.value]


_ENUMERATION = """
float32 float16 int8 int32 uint8 - int16 uint16 uint32 int64 uint64 float64 bool string dual_sub_int8 dual_sub_uint8
complex64 complex128 qint8 qint16 qint32 quint8 quint16 resource string_ref dual variant bfloat16 - int4 uint1 int2
uint2 complex32 hifloat8 float8_e5m2 float8_e4m3fn float8_e8m0 float6_e3m2 float6_e2m3 float4_e2m1 float4_e1m2 hifloat4
"""
_CODES = {name: code for code, name in enumerate(_ENUMERATION.split())}
_SIZES = {
    name: size
    for size, names in {
        1: "int8 uint8 bool qint8 quint8 dual_sub_int8 dual_sub_uint8 hifloat8 float8_e5m2 float8_e4m3fn float8_e8m0",
        2: "float16 bfloat16 int16 uint16 qint16 quint16",
        4: "float32 int32 uint32 qint32 complex32",
        8: "float64 int64 uint64 complex64",
        16: "complex128",
    }.items()
    for name in names.split()
}

FLOATS = (DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32, DType.FLOAT64)
SIGNED = (DType.INT8, DType.INT16, DType.INT32, DType.INT64)
UNSIGNED = (DType.UINT8, DType.UINT16, DType.UINT32, DType.UINT64)
COMPLEX = (DType.COMPLEX64, DType.COMPLEX128)
QUANTIZED = (DType.QINT8, DType.QINT16, DType.QINT32, DType.QUINT8, DType.QUINT16)

DEFAULT_FORMAT = "ND"

# A format's position is its value in CANN's enumeration.
FORMATS = (
    "NCHW", "NHWC", "ND", "NC1HWC0", "FRACTAL_Z", "NC1C0HWPAD", "NHWC1C0", "FSR_NCHW", "FRACTAL_DECONV", "C1HWNC0",
    "FRACTAL_DECONV_TRANSPOSE", "FRACTAL_DECONV_SP_STRIDE_TRANS", "NC1HWC0_C04", "FRACTAL_Z_C04", "CHWN",
    "FRACTAL_DECONV_SP_STRIDE8_TRANS", "HWCN", "NC1KHKWHWC0", "BN_WEIGHT", "FILTER_HWCK",
    "HASHTABLE_LOOKUP_LOOKUPS", "HASHTABLE_LOOKUP_KEYS", "HASHTABLE_LOOKUP_VALUE", "HASHTABLE_LOOKUP_OUTPUT",
    "HASHTABLE_LOOKUP_HITS", "C1HWNCoC0", "MD", "NDHWC", "FRACTAL_ZZ", "FRACTAL_NZ",
    "NCDHW", "DHWCN", "NDC1HWC0", "FRACTAL_Z_3D", "CN", "NC", "DHWNC", "FRACTAL_Z_3D_TRANSPOSE", "FRACTAL_ZN_LSTM",
    "FRACTAL_Z_G", "RESERVED", "ALL", "NULL", "ND_RNN_BIAS", "FRACTAL_ZN_RNN",
    "NYUV", "NYUV_A", "NCL", "FRACTAL_Z_WINO", "C1HWC0",
    "FRACTAL_NZ_C0_16", "FRACTAL_NZ_C0_32", "FRACTAL_NZ_C0_2", "FRACTAL_NZ_C0_4", "FRACTAL_NZ_C0_8",
)  # fmt: skip
