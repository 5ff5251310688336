// Dtypes as definitions spell them, by CANN's number, since older toolkits lack some of the enumerators.
// Generated from msopgen's table of dtypes.
#ifndef MSOPGEN_DTYPE_NAMES_H_
#define MSOPGEN_DTYPE_NAMES_H_

#include <cstdint>
#include <string>

namespace msopgen {

const int kDTypeCount = 43;

inline std::string DTypeName(int64_t number) {
  static const char* const kNames[kDTypeCount] = {
      "float32", "float16", "int8", "int32", "uint8", nullptr, "int16", "uint16", "uint32", "int64", "uint64",
      "float64", "bool", "string", "dual_sub_int8", "dual_sub_uint8", "complex64", "complex128", "qint8", "qint16",
      "qint32", "quint8", "quint16", "resource", "string_ref", "dual", "variant", "bfloat16", nullptr, "int4",
      "uint1", "int2", "uint2", "complex32", "hifloat8", "float8_e5m2", "float8_e4m3fn", "float8_e8m0", "float6_e3m2",
      "float6_e2m3", "float4_e2m1", "float4_e1m2", "hifloat4"};
  const bool named = number >= 0 && number < kDTypeCount && kNames[number] != nullptr;
  return named ? kNames[number] : "dtype " + std::to_string(number);
}

// -1 if there is no dtype of that name.
inline int DTypeNumber(const std::string& name) {
  for (int number = 0; number < kDTypeCount; ++number) {
    if (name.find(' ') == std::string::npos && DTypeName(number) == name) return number;
  }
  return -1;
}

}  // namespace msopgen

#endif  // MSOPGEN_DTYPE_NAMES_H_
