// Powers, whole quotients and remainders, with NumPy's meaning. A result must not share memory with an argument.
#ifndef MSOPGEN_FORMULA_DIVISION_H_
#define MSOPGEN_FORMULA_DIVISION_H_

#include "msopgen_formula_math.h"

namespace msopgen {
namespace formula {

// Sets y to `value` where x equals `wanted`.
__aicore__ inline void Replace(const Floats& y, const Floats& x, float wanted, float value, const Lanes& lanes) {
  const Mask other = lanes.Scratch<uint8_t>(0);
  AscendC::CompareScalar(other, x, wanted, CMPMODE::EQ, lanes.n);
  Not(other, other, lanes);
  Where(y, other, y, value, lanes);
}

__aicore__ inline void Pow(const Floats& y, const Floats& base, const Floats& exponent, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0), whole = lanes.Scratch(1);
  const Mask is_whole = lanes.Scratch<uint8_t>(2), mask = lanes.Scratch<uint8_t>(3);
  AscendC::Abs(t, base, lanes.n);
  AscendC::Ln(y, t, lanes.n);
  AscendC::Mul(y, y, exponent, lanes.n);
  AscendC::Exp(y, y, lanes.n);
  Replace(y, t, 1.0f, 1.0f, lanes.After(1));

  // An odd power keeps the sign.
  AscendC::Muls(t, exponent, 0.5f, lanes.n);
  Rint(whole, t, lanes.After(2));
  AscendC::Sub(whole, whole, t, lanes.n);
  AscendC::Abs(whole, whole, lanes.n);
  AscendC::CompareScalar(mask, whole, 0.5f, CMPMODE::EQ, lanes.n);
  Where(t, mask, base, 1.0f, lanes);
  TakeSign(y, t, lanes.After(1));

  // A finite negative number has whole powers only.
  Rint(whole, exponent, lanes.After(2));
  AscendC::Compare(is_whole, whole, exponent, CMPMODE::EQ, lanes.n);
  AscendC::CompareScalar(mask, base, 0.0f, CMPMODE::GE, lanes.n);
  Or(is_whole, is_whole, mask, lanes);
  AscendC::CompareScalar(mask, base, -kInfinity, CMPMODE::EQ, lanes.n);
  Or(is_whole, is_whole, mask, lanes);
  Where(y, is_whole, y, kNan, lanes);
  Replace(y, exponent, 0.0f, 1.0f, lanes);
}

// By squaring. A negative power loses its fraction.
__aicore__ inline void Pow(const Ints& y, const Ints& base, const Ints& exponent, const Lanes& lanes) {
  const Ints power = lanes.Scratch<int32_t>(0), bit = lanes.Scratch<int32_t>(1), factor = lanes.Scratch<int32_t>(2);
  // Start from 0 where the exponent is negative and the base is not 1 or -1.
  AscendC::Mins(bit, base, 2, lanes.n);
  AscendC::Maxs(bit, bit, -2, lanes.n);
  Abs(factor, bit, lanes);
  AscendC::Adds(factor, factor, -1, lanes.n);
  AscendC::Mul(factor, factor, factor, lanes.n);
  Sign(y, exponent, lanes);
  AscendC::Mins(y, y, 0, lanes.n);
  AscendC::Mul(y, y, factor, lanes.n);
  AscendC::Adds(y, y, 1, lanes.n);
  Copy(power, base, lanes);
  for (int32_t place = 0; place < 31; ++place) {
    KeepBits(bit, exponent, 1 << place, lanes);
    AscendC::Mins(bit, bit, 1, lanes.n);
    AscendC::Adds(factor, power, -1, lanes.n);
    AscendC::Mul(factor, factor, bit, lanes.n);
    AscendC::Adds(factor, factor, 1, lanes.n);
    AscendC::Mul(y, y, factor, lanes.n);
    AscendC::Mul(power, power, power, lanes.n);
  }
}

// Each round takes an exact multiple of b off y, and gains about 22 bits of the quotient.
__aicore__ inline void Mod(const Floats& y, const Floats& a, const Floats& b, const Lanes& lanes) {
  const int32_t upper_half = -4096;  // of the 24 significant bits: products of halves are exact
  const Floats b_high = lanes.Scratch(0), b_low = lanes.Scratch(1), times = lanes.Scratch(2), part = lanes.Scratch(3);
  const Floats high = lanes.Scratch(4), error = lanes.Scratch(5);
  const Mask mask = As<uint8_t>(times);
  AscendC::Abs(part, b, lanes.n);
  AscendC::CompareScalar(mask, part, kInfinity, CMPMODE::LT, lanes.n);
  Where(b_low, mask, b, 0.0f, lanes);
  KeepBits(b_high, b_low, upper_half, lanes);
  AscendC::Sub(b_low, b_low, b_high, lanes.n);
  Copy(y, a, lanes);
  for (int32_t round = 0; round < 4; ++round) {
    AscendC::Div(part, y, b, lanes.n);
    Rint(times, part, lanes.After(4));
    AscendC::Add(part, b_high, b_low, lanes.n);
    AscendC::Mul(part, part, times, lanes.n);
    AscendC::Sub(y, y, part, lanes.n);
    KeepBits(high, times, upper_half, lanes);
    AscendC::Sub(times, times, high, lanes.n);
    AscendC::Mul(error, high, b_high, lanes.n);
    AscendC::Sub(error, error, part, lanes.n);
    for (int32_t term = 1; term < 4; ++term) {
      AscendC::Mul(part, term < 2 ? high : times, term == 2 ? b_high : b_low, lanes.n);
      AscendC::Add(error, error, part, lanes.n);
    }
    AscendC::Sub(y, y, error, lanes.n);
  }
  // A remainder has the divisor's sign.
  Sign(part, b, lanes);
  AscendC::Mul(part, part, y, lanes.n);
  AscendC::CompareScalar(mask, part, 0.0f, CMPMODE::LT, lanes.n);
  AscendC::Add(part, y, b, lanes.n);
  Where(y, mask, part, y, lanes);
  AscendC::Abs(y, y, lanes.n);
  TakeSign(y, b, lanes);
}

__aicore__ inline void FloorDiv(const Floats& y, const Floats& a, const Floats& b, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0), size = lanes.Scratch(1);
  const Mask by_zero = lanes.Scratch<uint8_t>(2);
  Mod(y, a, b, lanes);
  AscendC::Abs(size, y, lanes.n);
  AscendC::Sub(t, a, y, lanes.n);
  AscendC::Div(t, t, b, lanes.n);
  Rint(y, t, lanes.After(2));
  Replace(y, size, kInfinity, -1.0f, lanes.After(2));
  AscendC::Div(t, a, b, lanes.n);
  AscendC::CompareScalar(by_zero, b, 0.0f, CMPMODE::EQ, lanes.n);
  Where(y, by_zero, t, y, lanes);
}

// a = quotient * b + rest exactly, where the rest has the sign of `like`. Both are 0 where b is.
// The chips divide only floats, and a second division corrects the rounding of the first.
__aicore__ inline void Divide(const Ints& quotient, const Ints& rest, const Ints& a, const Ints& b, const Ints& like,
                              const Lanes& lanes) {
  const Floats divisor = lanes.Scratch(0), ratio = lanes.Scratch(1);
  const Ints step = lanes.Scratch<int32_t>(2);
  AscendC::Cast(divisor, b, RoundMode::CAST_NONE, lanes.n);
  AscendC::Duplicate(quotient, 0, lanes.n);
  for (int32_t round = 0; round < 2; ++round) {
    AscendC::Cast(ratio, round == 0 ? a : rest, RoundMode::CAST_NONE, lanes.n);
    AscendC::Div(ratio, ratio, divisor, lanes.n);
    ToInt<RoundMode::CAST_RINT>(step, ratio, lanes.After(3));
    AscendC::Add(quotient, quotient, step, lanes.n);
    AscendC::Mul(step, quotient, b, lanes.n);
    AscendC::Sub(rest, a, step, lanes.n);
  }
  // One more step where the rest has the other sign.
  const Ints wanted = As<int32_t>(divisor), b_sign = As<int32_t>(ratio);
  Sign(wanted, like, lanes);
  Sign(b_sign, b, lanes);
  Sign(step, rest, lanes);
  AscendC::Mul(step, step, wanted, lanes.n);
  AscendC::Mins(step, step, 0, lanes.n);
  AscendC::Mul(step, step, wanted, lanes.n);
  AscendC::Mul(step, step, b_sign, lanes.n);
  AscendC::Add(quotient, quotient, step, lanes.n);
  AscendC::Mul(step, quotient, b, lanes.n);
  AscendC::Sub(rest, a, step, lanes.n);
  AscendC::Mul(b_sign, b_sign, b_sign, lanes.n);
  AscendC::Mul(quotient, quotient, b_sign, lanes.n);
  AscendC::Mul(rest, rest, b_sign, lanes.n);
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

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_DIVISION_H_
