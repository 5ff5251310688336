// Half and BFloat16, for which CANN's public headers have no types.
// They act as floats in arithmetic, and round to nearest, ties to even, when they are assigned to.
#ifndef MSOPGEN_HALF_H_
#define MSOPGEN_HALF_H_

#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <type_traits>

namespace msopgen {

template <int kExponentBits>
class Float16 {
  // What a number is rounded from. Floats have a way of their own, which loops can vectorise.
  template <typename Number>
  using Exact = typename std::conditional<std::is_same<Number, float>::value, float, double>::type;

 public:
  static const int kFractionBits = 15 - kExponentBits;
  static const int kBias = (1 << (kExponentBits - 1)) - 1;
  static const int kInfinity = ((1 << kExponentBits) - 1) << kFractionBits;
  static const int kQuietNaN = kInfinity | 1 << (kFractionBits - 1);

  Float16() = default;

  template <typename Number, typename = typename std::enable_if<std::is_convertible<Number, double>::value>::type>
  Float16(const Number& value) : bits_(Round(static_cast<Exact<Number>>(value))) {}

  static constexpr Float16 FromBits(int bits) { return Float16(bits, FromBitsTag()); }

  constexpr uint16_t bits() const { return bits_; }

  operator float() const {
    const uint32_t bits = bits_;
    if (kExponentBits == 8) return Bits<float>(bits << 16);
    const int32_t magnitude = static_cast<int32_t>(bits & 0x7fff);
    const uint32_t normal = ((bits & 0x7fff) << 13) + Select(magnitude >= kInfinity, 224u << 23, 112u << 23);
    // A subnormal half is a normal float.
    const uint32_t subnormal = Bits<uint32_t>(static_cast<float>(magnitude) * (1.0f / 16777216.0f));
    return Bits<float>(Select(magnitude < 0x400, subnormal, normal) | (bits & 0x8000) << 16);
  }

  // Exact, so it can keep the type, as `x < 0 ? -x : x` needs.
  constexpr Float16 operator-() const { return FromBits(bits_ ^ 0x8000); }

  Float16& operator+=(double other) { return *this = static_cast<double>(*this) + other; }
  Float16& operator-=(double other) { return *this = static_cast<double>(*this) - other; }
  Float16& operator*=(double other) { return *this = static_cast<double>(*this) * other; }
  Float16& operator/=(double other) { return *this = static_cast<double>(*this) / other; }
  Float16& operator++() { return *this += 1; }
  Float16& operator--() { return *this -= 1; }

  Float16 operator++(int) {
    const Float16 before = *this;
    ++*this;
    return before;
  }

  Float16 operator--(int) {
    const Float16 before = *this;
    --*this;
    return before;
  }

 private:
  struct FromBitsTag {};

  constexpr Float16(int bits, FromBitsTag) : bits_(static_cast<uint16_t>(bits)) {}

  template <typename To, typename From>
  static To Bits(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
  }

  // Without a branch.
  static uint32_t Select(bool condition, uint32_t chosen, uint32_t otherwise) {
    return otherwise ^ ((otherwise ^ chosen) & -static_cast<uint32_t>(condition));
  }

  static uint16_t Round(float value) {
    const uint32_t wide = Bits<uint32_t>(value), magnitude = wide & 0x7fffffff;
    const int32_t ordered = static_cast<int32_t>(magnitude);  // vector units compare signed numbers
    const int shift = 23 - kFractionBits;
    // A carry out of the fraction adds itself to the exponent.
    uint32_t bits = (magnitude - ((127u - kBias) << 23) + (1u << (shift - 1)) - 1 + (magnitude >> shift & 1)) >> shift;
    if (kExponentBits == 5) {
      // The last bit of 0.5 is worth the smallest half, so the addition does the rounding.
      const uint32_t subnormal = Bits<uint32_t>(Bits<float>(magnitude) + 0.5f) - Bits<uint32_t>(0.5f);
      bits = Select(ordered < 113 << 23, subnormal, Select(ordered >= 143 << 23, kInfinity, bits));
    }
    return static_cast<uint16_t>(Select(ordered > 0x7f800000, kQuietNaN, bits) | (wide >> 16 & 0x8000));
  }

  // Straight from a double: going through a float would round twice.
  static uint16_t Round(double value) {
    const uint64_t wide = Bits<uint64_t>(value);
    const uint64_t one = 1;
    const uint64_t fraction = wide & ((one << 52) - 1);
    const int exponent = static_cast<int>(wide >> 52 & 0x7ff) - 1023 + kBias;
    uint64_t bits = 0;
    if (exponent > 2 * kBias) {
      bits = static_cast<uint64_t>(exponent == 1024 + kBias && fraction != 0 ? +kQuietNaN : +kInfinity);
    } else if (exponent >= -kFractionBits) {
      const int shift = 52 - kFractionBits + (exponent > 0 ? 0 : 1 - exponent);
      const uint64_t whole = fraction | one << 52;
      bits = (whole + (one << (shift - 1)) - 1 + (whole >> shift & 1)) >> shift;
      // The leading one, and a carry out of the fraction, add themselves to the exponent.
      if (exponent > 0) bits += static_cast<uint64_t>(exponent - 1) << kFractionBits;
    }
    return static_cast<uint16_t>(bits | (wide >> 48 & 0x8000));
  }

  uint16_t bits_;
};

using Half = Float16<5>;
using BFloat16 = Float16<8>;

}  // namespace msopgen

namespace std {

template <int kExponentBits>
class numeric_limits<msopgen::Float16<kExponentBits>> : public numeric_limits<float> {
  using Self = msopgen::Float16<kExponentBits>;

  static constexpr Self PowerOfTwo(int power) { return Self::FromBits((Self::kBias + power) << Self::kFractionBits); }

 public:
  static constexpr bool is_iec559 = kExponentBits == 5;
  static constexpr int digits = Self::kFractionBits + 1;
  static constexpr int digits10 = Self::kFractionBits * 3 / 10;
  static constexpr int max_digits10 = digits10 + 2;
  static constexpr int min_exponent = 2 - Self::kBias;
  static constexpr int max_exponent = Self::kBias + 1;
  static constexpr int min_exponent10 = -((Self::kBias - 1) * 3 / 10);
  static constexpr int max_exponent10 = max_exponent * 3 / 10;

  static constexpr Self min() { return Self::FromBits(1 << Self::kFractionBits); }
  static constexpr Self max() { return Self::FromBits(Self::kInfinity - 1); }
  static constexpr Self lowest() { return Self::FromBits(0x8000 | (Self::kInfinity - 1)); }
  static constexpr Self epsilon() { return PowerOfTwo(-Self::kFractionBits); }
  static constexpr Self round_error() { return PowerOfTwo(-1); }
  static constexpr Self infinity() { return Self::FromBits(Self::kInfinity); }
  static constexpr Self quiet_NaN() { return Self::FromBits(Self::kQuietNaN); }
  static constexpr Self signaling_NaN() { return Self::FromBits(Self::kInfinity | 1); }
  static constexpr Self denorm_min() { return Self::FromBits(1); }
};

template <int kExponentBits>
struct hash<msopgen::Float16<kExponentBits>> : hash<float> {};

// Beside a double, the usual overloads are equally good, and the call would not compile.
template <int kExponentBits, typename Number, typename = typename enable_if<is_same<Number, double>::value>::type>
double pow(msopgen::Float16<kExponentBits> base, Number exponent) {
  return pow(static_cast<double>(base), exponent);
}

template <int kExponentBits, typename Number, typename = typename enable_if<is_same<Number, double>::value>::type>
double pow(Number base, msopgen::Float16<kExponentBits> exponent) {
  return pow(base, static_cast<double>(exponent));
}

}  // namespace std

#endif  // MSOPGEN_HALF_H_
