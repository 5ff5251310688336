// The element types, and their names at run time.
#ifndef MSOPGEN_EMULATED_NUMBERS_H_
#define MSOPGEN_EMULATED_NUMBERS_H_

#include <cstdint>
#include <type_traits>

namespace AscendC::emu {

template <typename To, typename From>
inline To BitCast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

// Both formats round to nearest, ties to even, and keep a NaN's payload: it marks uninitialised data.
struct HalfFormat {
  static float Widen(uint16_t bits) {
    const uint32_t sign = uint32_t{bits & 0x8000u} << 16, rest = bits & 0x7FFFu;
    if (rest >= 0x7C00) return BitCast<float>(sign | 0x7F800000u | rest << 13);
    return BitCast<float>(sign | BitCast<uint32_t>(BitCast<float>(rest << 13) * 0x1p112f));
  }
  static uint16_t Narrow(float value) {
    const uint32_t bits = BitCast<uint32_t>(value), sign = bits >> 16 & 0x8000u, rest = bits & 0x7FFFFFFFu;
    if (rest > 0x7F800000u) return sign | 0x7E00u | (rest >> 13 & 0x3FFu);
    if (rest >= 0x47800000u) return sign | 0x7C00u;
    // Adding a half leaves a subnormal's rounded digits in the lowest bits.
    if (rest < 0x38800000u) return sign | (BitCast<uint32_t>(BitCast<float>(rest) + 0.5f) & 0x7FFu);
    return sign | (rest - 0x38000000u + 0xFFFu + (rest >> 13 & 1)) >> 13;
  }
};

struct BrainFormat {
  static float Widen(uint16_t bits) { return BitCast<float>(uint32_t{bits} << 16); }
  static uint16_t Narrow(float value) {
    const uint32_t bits = BitCast<uint32_t>(value);
    return value != value ? bits >> 16 | 0x40u : (bits + 0x7FFFu + (bits >> 16 & 1)) >> 16;
  }
};

template <typename Format>
class Float16 {
 public:
  Float16() = default;
  template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, float>>>
  Float16(T value) : bits_(Format::Narrow(static_cast<float>(value))) {}
  operator float() const { return Format::Widen(bits_); }
  Float16 operator-() const { return -float(*this); }
  Float16& operator+=(float other) { return *this = float(*this) + other; }
  Float16& operator-=(float other) { return *this = float(*this) - other; }
  Float16& operator*=(float other) { return *this = float(*this) * other; }
  Float16& operator/=(float other) { return *this = float(*this) / other; }

 private:
  uint16_t bits_;
};

// Templates, so that an operand of any other type goes to the built-in operator.
template <typename F> Float16<F> operator+(Float16<F> a, Float16<F> b) { return a += b; }
template <typename F> Float16<F> operator-(Float16<F> a, Float16<F> b) { return a -= b; }
template <typename F> Float16<F> operator*(Float16<F> a, Float16<F> b) { return a *= b; }
template <typename F> Float16<F> operator/(Float16<F> a, Float16<F> b) { return a /= b; }

}  // namespace AscendC::emu

// A built-in type, as on the device, also takes `constexpr` and `c ? h : 0`. Before version 13, g++ has it on x86 only.
#if defined(__FLT16_MAX__) && (defined(__x86_64__) || defined(__clang__) || __GNUC__ >= 13)
using half = _Float16;
#elif defined(__ARM_FP16_FORMAT_IEEE)
using half = __fp16;
#else
using half = AscendC::emu::Float16<AscendC::emu::HalfFormat>;
#endif
using float16_t = half;
using float32_t = float;
using bfloat16_t = AscendC::emu::Float16<AscendC::emu::BrainFormat>;

namespace AscendC {

using ::bfloat16_t;
using ::half;

struct int4b_t {
  int8_t storage;
};

namespace emu {

enum class Type : uint8_t {
  kInt4, kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt64, kUint64,
  kHalf, kBfloat16, kFloat, kDouble, kBool, kOther,
};

template <typename T>
constexpr Type FindType() {
  if constexpr (std::is_same_v<T, bool>) return Type::kBool;
  if constexpr (std::is_same_v<T, half>) return Type::kHalf;
  if constexpr (std::is_same_v<T, bfloat16_t>) return Type::kBfloat16;
  if constexpr (std::is_same_v<T, float>) return Type::kFloat;
  if constexpr (std::is_same_v<T, double>) return Type::kDouble;
  if constexpr (std::is_same_v<T, int4b_t>) return Type::kInt4;
  if constexpr (std::is_integral_v<T>) return Type(1 + 2 * __builtin_ctz(sizeof(T)) + (std::is_signed_v<T> ? 0 : 1));
  return Type::kOther;
}

template <typename T>
constexpr Type kTypeOf = FindType<std::remove_cv_t<T>>();
template <typename T>
constexpr uint16_t kBitsOf = kTypeOf<T> == Type::kInt4 ? 4 : sizeof(T) * 8;

}  // namespace emu
}  // namespace AscendC

using AscendC::int4b_t;

#endif
