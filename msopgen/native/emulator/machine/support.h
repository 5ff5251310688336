// Which calls, dtypes and conversions each chip has, as tables indexed by Series.
#ifndef MSOPGEN_EMULATOR_SUPPORT_H_
#define MSOPGEN_EMULATOR_SUPPORT_H_

#include "../api/emulated/core.h"

namespace AscendC::emu::support {

inline constexpr const char* kTypeNames[] = {"int4",     "int8",   "uint8",  "int16",  "uint16",
                                             "int32",    "uint32", "int64",  "uint64", "half",
                                             "bfloat16", "float",  "double", "bool",   "this type"};
inline constexpr const char* kModeNames[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};

template <typename Enum>
constexpr uint32_t Bit(Enum value) {
  return 1u << static_cast<int>(value);
}

constexpr uint32_t NO = 0, ANY = Bit(Type::kOther) * 2 - 1, EMPTY = 1u << 30, UNLISTED = 1u << 31;
constexpr uint32_t I8 = Bit(Type::kInt8), U8 = Bit(Type::kUint8), I16 = Bit(Type::kInt16), U16 = Bit(Type::kUint16),
                   I32 = Bit(Type::kInt32), U32 = Bit(Type::kUint32), I64 = Bit(Type::kInt64), F16 = Bit(Type::kHalf),
                   BF16 = Bit(Type::kBfloat16), F32 = Bit(Type::kFloat);
constexpr uint32_t I4 = Bit(Type::kInt4), FLOATS = F16 | F32, SIGNED = FLOATS | I16 | I32, WORDS = SIGNED | U16 | U32;
constexpr uint32_t NONE = Bit(RoundMode::CAST_NONE), RINT = Bit(RoundMode::CAST_RINT), ODD = Bit(RoundMode::CAST_ODD),
                   ROUNDED = ODD - RINT;

struct CallRow {
  const char* name;
  const char* family;
  uint32_t types[3];
};
inline constexpr CallRow kCalls[] = {
#define CALL(name, family, ...) {#name, #family, {__VA_ARGS__}},
#include "../api/emulated/calls.inc"
#undef CALL
};

struct CastRow {
  Type from, to;
  uint32_t modes[3];
};
inline constexpr CastRow kCasts[] = {
#define CAST(from, to, ...) {Type::k##from, Type::k##to, {__VA_ARGS__}},
#include "../casts.inc"
#undef CAST
};

}  // namespace AscendC::emu::support

#endif
