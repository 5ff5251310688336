// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTIL_FP16_H_
#define MSOPGEN_STANDIN_UTIL_FP16_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace Ops::Base {

struct tagFp16 {
  tagFp16() = default;
  tagFp16(uint16_t bits) : val(bits) {}
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  tagFp16(T number) : val(Bits(static_cast<double>(number))) {}

  operator float() const {
    const int exponent = val >> 10 & 31, fraction = val & 1023;
    const float finite = std::ldexp(exponent == 0 ? fraction * 2.0f : fraction + 1024.0f, exponent - 25);
    return std::copysign(exponent < 31 ? finite : fraction == 0 ? INFINITY : NAN, val >> 15 ? -1.0f : 1.0f);
  }
  float toFloat() const { return *this; }
  double toDouble() const { return toFloat(); }

  uint16_t val = 0;

 private:
  // Rounds to even. A fraction that rounds up to 2048 carries into the exponent.
  static uint16_t Bits(double number) {
    const int sign = std::signbit(number) ? 0x8000 : 0;
    if (!(std::abs(number) < 65520)) return sign | (std::isnan(number) ? 0x7E00 : 0x7C00);
    const int exponent = std::abs(number) < 0x1p-14 ? -14 : std::ilogb(number);
    return sign |
           (((exponent + 14) << 10) + static_cast<int>(std::nearbyint(std::ldexp(std::abs(number), 10 - exponent))));
  }
};
using fp16_t = tagFp16;

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_UTIL_FP16_H_
