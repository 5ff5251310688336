// Sine, cosine and tangent, over the whole range of floats. A result must not share memory with an argument.
#ifndef MSOPGEN_FORMULA_WAVES_H_
#define MSOPGEN_FORMULA_WAVES_H_

#include "msopgen_formula_math.h"

namespace msopgen {
namespace formula {

// x / pi modulo 2, times 2^63, from the bits of an x of at least 2^23. Only 96 bits of 1 / pi matter to each exponent.
__aicore__ inline uint64_t HalfTurns(uint32_t bits) {
  const uint64_t inverse[] = {0, 0x517cc1b727220a94, 0xfe13abe8fa9a6ee0, 0x6db14acc9e21c820, 0};
  const uint64_t mantissa = (bits & 0x7fffff) | 0x800000;
  const uint32_t first = (bits >> 23 & 255) - 150 + 63, word = first / 64, shift = first % 64;
  const uint64_t upper = inverse[word] << shift | inverse[word + 1] >> 1 >> (63 - shift);
  const uint64_t lower = inverse[word + 1] << shift | inverse[word + 2] >> 1 >> (63 - shift);
  const uint64_t turns = mantissa * upper + (mantissa * (lower >> 32) >> 32);
  return bits >> 31 ? 0 - turns : turns;
}

// sign * sin(x - phase * pi), from x = (high + low) * pi + rest. Both counts and the parts of pi are short enough for
// their products to be exact, up to |x| = 10^7. The scalar unit takes the few that are larger.
__aicore__ inline void Wave(const Floats& y, const Floats& x, float phase, float sign, const Lanes& lanes) {
  const Floats low = lanes.Scratch(0), rest = lanes.Scratch(1), high = lanes.Scratch(2);
  const Mask far = lanes.Scratch<uint8_t>(3);
  Abs(y, x, lanes);
  Compare(far, y, 1e7f, CMPMODE::GT, lanes);
  Order<HardEvent::V_S>();
  Muls(low, x, 0.318309886f, lanes);
  Muls(high, low, 1.0f / 4096, lanes);
  Nearest(high, high, lanes);
  Muls(high, high, 4096.0f, lanes);
  Sub(low, low, high, lanes);
  Adds(low, low, -phase, lanes);
  Nearest(low, low, lanes);
  Adds(low, low, phase, lanes);
  const float parts[] = {3.140625f, 9.675025939941406e-4f, 1.5099067240953445e-7f, 5.126688136514179e-12f};
  for (uint32_t i = 0; i < 8; ++i) {
    Muls(y, i % 2 == 0 ? high : low, parts[i / 2], lanes);
    Sub(rest, i == 0 ? x : rest, y, lanes);
  }
  for (Chosen each(far, lanes); each.Next();) {
    const uint32_t bits = As<uint32_t>(x).GetValue(each.lane);
    // Padding holds anything, so the range of the table is not left to the mask.
    if ((bits >> 23 & 255) == 255 || (bits >> 23 & 255) < 150) continue;
    // From the nearest multiple of pi, or of pi after a quarter turn: 1 bit before the point, and 63 after it.
    const uint64_t turns = HalfTurns(bits) - (phase > 0 ? uint64_t{1} << 62 : 0);
    const int64_t part = static_cast<int64_t>(turns << 1);
    rest.SetValue(each.lane, static_cast<float>(part) * 1.70306079e-19f);
    low.SetValue(each.lane, (turns + (uint64_t{1} << 62)) >> 63 ? phase + 1 : phase);
  }
  Mins(rest, rest, 3.0f, lanes);
  Maxs(rest, rest, -3.0f, lanes);
  OddPolynomial(y, rest, lanes.After(2), 1.0f / 6227020800.0f, -1.0f / 39916800, 1.0f / 362880, -1.0f / 5040,
                1.0f / 120, -1.0f / 6, 1.0f);
  // Each half turn changes the sign.
  Adds(low, low, -phase, lanes);
  Muls(low, low, 0.5f, lanes);
  Nearest(high, low, lanes);
  Sub(low, low, high, lanes);
  Abs(low, low, lanes);
  Muls(low, low, -4 * sign, lanes);
  Adds(low, low, sign, lanes);
  Mul(y, y, low, lanes);
}

__aicore__ inline void Sin(const Floats& y, const Floats& x, const Lanes& lanes) { Wave(y, x, 0.0f, 1.0f, lanes); }
__aicore__ inline void Cos(const Floats& y, const Floats& x, const Lanes& lanes) { Wave(y, x, 0.5f, -1.0f, lanes); }

__aicore__ inline void Tan(const Floats& y, const Floats& x, const Lanes& lanes) {
  Sin(y, x, lanes);
  Cos(lanes.Scratch(0), x, lanes.After(1));
  Div(y, y, lanes.Scratch(0), lanes);
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_WAVES_H_
