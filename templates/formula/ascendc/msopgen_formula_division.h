// Whole quotients, remainders and shifts, with NumPy's meaning. A result must not share memory with an argument.
#ifndef MSOPGEN_FORMULA_DIVISION_H_
#define MSOPGEN_FORMULA_DIVISION_H_

#include "msopgen_formula_math.h"

namespace msopgen {
namespace formula {

// Sets y to `value` where x equals `wanted`.
__aicore__ inline void Replace(const Floats& y, const Floats& x, float wanted, float value, const Lanes& lanes) {
  const Mask other = lanes.Scratch<uint8_t>(0);
  Compare(other, x, wanted, CMPMODE::EQ, lanes);
  Not(other, other, lanes);
  Where(y, other, y, value, lanes);
}

constexpr int32_t kUpperHalf = -4096;  // of the 24 significant bits: products of halves are exact

// The remainder of two finite floats, by long division of their bits. It has the sign of a.
__aicore__ inline float Remainder(uint32_t a, uint32_t b) {
  const int32_t a_exponent = a >> 23 & 255, b_exponent = b >> 23 & 255;
  const uint64_t divisor = (b & 0x7fffff) | (b_exponent > 0 ? 0x800000 : 0);
  uint64_t rest = ((a & 0x7fffff) | 0x800000) % divisor;
  const int32_t scale = b_exponent > 0 ? b_exponent : 1;
  for (int32_t left = a_exponent - scale; left > 0; left -= 32) rest = (rest << Least(left, 32)) % divisor;
  uint32_t unit = static_cast<uint32_t>(scale) << 23 | (a & 0x80000000);
  return static_cast<float>(static_cast<int32_t>(rest)) * 1.1920929e-7f * *reinterpret_cast<float*>(&unit);
}

// Each round takes an exact multiple of b off y, and gains about 22 bits of the quotient. The scalar unit takes the
// few whose quotient is too long for that, or whose products could overflow.
__aicore__ inline void Mod(const Floats& y, const Floats& a, const Floats& b, const Lanes& lanes) {
  const Floats b_high = lanes.Scratch(0), b_low = lanes.Scratch(1), times = lanes.Scratch(2), part = lanes.Scratch(3);
  const Floats high = lanes.Scratch(4), error = lanes.Scratch(5);
  const Mask mask = As<uint8_t>(times);
  Abs(part, b, lanes);
  Compare(mask, part, kInfinity, CMPMODE::LT, lanes);
  Where(b_low, mask, b, 0.0f, lanes);
  KeepBits(b_high, b_low, kUpperHalf, lanes);
  Sub(b_low, b_low, b_high, lanes);
  Copy(y, a, lanes);
  Abs(high, a, lanes);
  Mins(part, part, 1e18f, lanes);
  Muls(part, part, 1e20f, lanes);
  Compare(mask, high, part, CMPMODE::GT, lanes);
  Order<HardEvent::V_S>();
  for (Chosen each(mask, lanes); each.Next();) {
    const uint32_t top = As<uint32_t>(a).GetValue(each.lane), bottom = As<uint32_t>(b).GetValue(each.lane);
    if (bottom << 1 != 0 && bottom << 1 <= top << 1 && top << 1 < 0xff000000) {
      y.SetValue(each.lane, Remainder(top, bottom));
    }
  }
  for (int32_t round = 0; round < 4; ++round) {
    Div(part, y, b, lanes);
    Rint(times, part, lanes.After(4));
    Add(part, b_high, b_low, lanes);
    Mul(part, part, times, lanes);
    Sub(y, y, part, lanes);
    KeepBits(high, times, kUpperHalf, lanes);
    Sub(times, times, high, lanes);
    Mul(error, high, b_high, lanes);
    Sub(error, error, part, lanes);
    for (int32_t term = 1; term < 4; ++term) {
      Mul(part, term < 2 ? high : times, term == 2 ? b_high : b_low, lanes);
      Add(error, error, part, lanes);
    }
    Sub(y, y, error, lanes);
  }
  // A remainder has the divisor's sign.
  Sign(part, b, lanes);
  Mul(part, part, y, lanes);
  Compare(mask, part, 0.0f, CMPMODE::LT, lanes);
  Add(part, y, b, lanes);
  Where(y, mask, part, y, lanes);
  Abs(y, y, lanes);
  TakeSign(y, b, lanes);
}

__aicore__ inline void FloorDiv(const Floats& y, const Floats& a, const Floats& b, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0), size = lanes.Scratch(1);
  const Mask by_zero = lanes.Scratch<uint8_t>(2);
  Mod(y, a, b, lanes);
  Abs(size, y, lanes);
  Sub(t, a, y, lanes);
  Div(t, t, b, lanes);
  Rint(y, t, lanes.After(2));
  Replace(y, size, kInfinity, -1.0f, lanes.After(2));
  Div(t, a, b, lanes);
  Compare(by_zero, b, 0.0f, CMPMODE::EQ, lanes);
  Where(y, by_zero, t, y, lanes);
}

// a = quotient * b + rest exactly, where the rest has the sign of `like`. Both are 0 where b is.
// The chips divide only floats, and a second division corrects the rounding of the first.
__aicore__ inline void Divide(const Ints& quotient, const Ints& rest, const Ints& a, const Ints& b, const Ints& like,
                              const Lanes& lanes) {
  const Floats divisor = lanes.Scratch(0), ratio = lanes.Scratch(1);
  const Ints step = lanes.Scratch<int32_t>(2);
  Cast(divisor, b, lanes);
  Fill(quotient, 0, lanes);
  for (int32_t round = 0; round < 2; ++round) {
    Cast(ratio, round == 0 ? a : rest, lanes);
    Div(ratio, ratio, divisor, lanes);
    ToInt<RoundMode::CAST_RINT>(step, ratio, lanes.After(3));
    Add(quotient, quotient, step, lanes);
    Mul(step, quotient, b, lanes);
    Sub(rest, a, step, lanes);
  }
  // One more step where the rest has the other sign.
  const Ints wanted = As<int32_t>(divisor), b_sign = As<int32_t>(ratio);
  Sign(wanted, like, lanes);
  Sign(b_sign, b, lanes);
  Sign(step, rest, lanes);
  Mul(step, step, wanted, lanes);
  Mins(step, step, 0, lanes);
  Mul(step, step, wanted, lanes);
  Mul(step, step, b_sign, lanes);
  Add(quotient, quotient, step, lanes);
  Mul(step, quotient, b, lanes);
  Sub(rest, a, step, lanes);
  Mul(b_sign, b_sign, b_sign, lanes);
  Mul(quotient, quotient, b_sign, lanes);
  Mul(rest, rest, b_sign, lanes);
}

__aicore__ inline void FloorDiv(const Ints& y, const Ints& a, const Ints& b, const Lanes& lanes) {
  Divide(y, lanes.Scratch<int32_t>(0), a, b, b, lanes.After(1));
}

__aicore__ inline void Mod(const Ints& y, const Ints& a, const Ints& b, const Lanes& lanes) {
  Divide(lanes.Scratch<int32_t>(0), y, a, b, b, lanes.After(1));
}

// What an integer output keeps of a / b.
__aicore__ inline void Quotient(const Ints& y, const Ints& a, const Ints& b, const Lanes& lanes) {
  Divide(y, lanes.Scratch<int32_t>(0), a, b, a, lanes.After(1));
}

// 2^min(count, 16) in the first round, and the rest up to 2^32 in the second. A negative count moves all bits out.
__aicore__ inline void ShiftFactor(const Ints& y, const Ints& count, int32_t round, const Lanes& lanes) {
  const Ints t = lanes.Scratch<int32_t>(0);
  Mins(t, count, 0, lanes);
  Maxs(t, t, -1, lanes);
  Muls(t, t, -32, lanes);
  Max(t, t, count, lanes);
  Adds(t, t, -16 * round, lanes);
  Maxs(t, t, 0, lanes);
  Mins(t, t, 16, lanes);
  Adds(t, t, 127, lanes);
  Muls(y, t, 1 << 23, lanes);
  NearestInt(As<float>(y), lanes);
}

// The chips shift all lanes by one count, if at all.
__aicore__ inline void ShiftLeft(const Ints& y, const Ints& a, const Ints& count, const Lanes& lanes) {
  for (int32_t round = 0; round < 2; ++round) {
    ShiftFactor(lanes.Scratch<int32_t>(0), count, round, lanes.After(1));
    Mul(y, round == 0 ? a : y, lanes.Scratch<int32_t>(0), lanes);
  }
}

__aicore__ inline void ShiftRight(const Ints& y, const Ints& a, const Ints& count, const Lanes& lanes) {
  const Ints factor = lanes.Scratch<int32_t>(0), halfway = lanes.Scratch<int32_t>(1);
  for (int32_t round = 0; round < 2; ++round) {
    ShiftFactor(factor, count, round, lanes.After(2));
    FloorDiv(round == 0 ? halfway : y, round == 0 ? a : halfway, factor, lanes.After(2));
  }
}

// For a count from 0 to 31.
__aicore__ inline void ShiftRight(const Ints& y, const Ints& a, int32_t count, const Lanes& lanes) {
#ifdef MSOPGEN_310P
  Fill(lanes.Scratch<int32_t>(0), count, lanes);
  ShiftRight(y, a, lanes.Scratch<int32_t>(0), lanes.After(1));
#else
  AscendC::ShiftRight(y, a, count, lanes.n);
  Barrier();
#endif
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_DIVISION_H_
