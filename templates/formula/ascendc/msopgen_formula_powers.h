// Powers, with NumPy's meaning. A result must not share memory with an argument.
#ifndef MSOPGEN_FORMULA_POWERS_H_
#define MSOPGEN_FORMULA_POWERS_H_

#include "msopgen_formula_division.h"

namespace msopgen {
namespace formula {

constexpr float kLn2High = 0.693359375f, kLn2Low = -2.12194440e-4f;

// log|x| to about 32 bits, as the sum of one float that has 12 bits and another. For finite x other than 0.
__aicore__ inline void LongLog(const Floats& high, const Floats& low, const Floats& x, const Lanes& lanes) {
  const Floats e = lanes.Scratch(0), f = lanes.Scratch(1), s = lanes.Scratch(2), t = lanes.Scratch(3);
  const Mask is_normal = As<uint8_t>(s);
  // |x| = 2^e * (1 + f), with 1 + f between sqrt(0.5) and sqrt(2).
  Abs(f, x, lanes);
  Compare(is_normal, f, 1.17549435e-38f, CMPMODE::GE, lanes);
  Muls(t, f, 16777216.0f, lanes);
  Where(f, is_normal, f, t, lanes);
  Adds(As<int32_t>(t), As<int32_t>(f), -0x3f3504f3, lanes);
  KeepBits(high, t, -0x800000, lanes);
  Sub(As<int32_t>(f), As<int32_t>(f), As<int32_t>(high), lanes);
  Adds(f, f, -1.0f, lanes);
  Cast(e, As<int32_t>(high), lanes);
  Muls(e, e, 1.0f / 8388608, lanes);
  Adds(t, e, -24.0f, lanes);
  Where(e, is_normal, e, t, lanes);

  // log(1 + f) = 2 * arctanh(f / (2 + f)). That quotient is s, of 12 bits, plus what remains of f over 2 + f.
  Adds(t, f, 2.0f, lanes);
  Div(t, f, t, lanes);
  KeepBits(s, t, kUpperHalf, lanes);
  KeepBits(high, f, kUpperHalf, lanes);
  Muls(low, s, -2.0f, lanes);
  Add(low, low, f, lanes);
  Mul(t, s, high, lanes);
  Sub(low, low, t, lanes);
  Sub(high, f, high, lanes);
  Mul(t, s, high, lanes);
  Sub(low, low, t, lanes);
  Adds(f, f, 2.0f, lanes);
  Div(low, low, f, lanes);
  Add(f, s, low, lanes);
  Mul(t, f, f, lanes);
  Polynomial(high, t, lanes, 2.0f / 11, 2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3);
  Mul(high, high, t, lanes);
  Mul(high, high, f, lanes);
  Axpy(high, low, 2.0f, lanes);
  Axpy(high, e, kLn2Low, lanes);

  // The two large terms are exact, and so is taking the leading bits off them.
  Muls(low, e, kLn2High, lanes);
  Add(t, low, high, lanes);
  Axpy(t, s, 2.0f, lanes);
  Copy(f, high, lanes);
  KeepBits(high, t, kUpperHalf, lanes);
  Sub(low, low, high, lanes);
  Axpy(low, s, 2.0f, lanes);
  Add(low, low, f, lanes);
}

// |base| ** exponent. exp turns the absolute error of its argument into a relative one, so that is worked out in two
// floats, and brought near 0 before it is rounded.
__aicore__ inline void PowOfSize(const Floats& y, const Floats& base, const Floats& exponent, const Lanes& lanes) {
  const Floats high = lanes.Scratch(0), low = lanes.Scratch(1), n = lanes.Scratch(2), t = lanes.Scratch(3);
  LongLog(y, low, base, lanes.After(2));
  Mul(low, low, exponent, lanes);
  KeepBits(high, exponent, kUpperHalf, lanes);
  Sub(t, exponent, high, lanes);
  Mul(t, t, y, lanes);
  Add(low, low, t, lanes);
  Mul(high, high, y, lanes);
  Add(n, high, low, lanes);
  Muls(n, n, 1.44269504f, lanes);
  Nearest(n, n, lanes);
  Axpy(high, n, -kLn2High, lanes);
  Axpy(low, n, -kLn2Low, lanes);
  Add(y, high, low, lanes);
  Exp(y, y, lanes);
  // 2^n may be no float, but each half of it is.
  Muls(t, n, 0.5f, lanes);
  Nearest(t, t, lanes);
  Sub(n, n, t, lanes);
  for (uint32_t i = 0; i < 2; ++i) {
    const Ints bits = NearestInt(i == 0 ? t : n, lanes);
    Adds(bits, bits, 127, lanes);
    Muls(bits, bits, 1 << 23, lanes);
    Mul(y, y, As<float>(bits), lanes);
  }
  // Beyond the floats, and for zeros, infinities and NaN, the plain way is right.
  Abs(t, base, lanes);
  Log(t, t, lanes);
  Mul(t, t, exponent, lanes);
  Abs(n, t, lanes);
  Compare(As<uint8_t>(high), n, 110.0f, CMPMODE::LT, lanes);
  Exp(t, t, lanes);
  Where(y, As<uint8_t>(high), y, t, lanes);
}

__aicore__ inline void Pow(const Floats& y, const Floats& base, const Floats& exponent, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0), whole = lanes.Scratch(1);
  const Mask is_whole = lanes.Scratch<uint8_t>(2), mask = lanes.Scratch<uint8_t>(3);
  PowOfSize(y, base, exponent, lanes);
  Abs(t, base, lanes);
  Replace(y, t, 1.0f, 1.0f, lanes.After(1));

  // A whole number's powers are whole.
  Round<RoundMode::CAST_RINT>(whole, t, lanes.After(2));
  Compare(is_whole, whole, t, CMPMODE::EQ, lanes);
  Round<RoundMode::CAST_RINT>(whole, exponent, lanes.After(4));
  Abs(whole, whole, lanes);
  Compare(mask, whole, exponent, CMPMODE::EQ, lanes);
  And(is_whole, is_whole, mask, lanes);
  Round<RoundMode::CAST_RINT>(whole, y, lanes.After(4));
  Where(y, is_whole, whole, y, lanes);

  // An odd power keeps the sign.
  Muls(t, exponent, 0.5f, lanes);
  Rint(whole, t, lanes.After(2));
  Sub(whole, whole, t, lanes);
  Abs(whole, whole, lanes);
  Compare(mask, whole, 0.5f, CMPMODE::EQ, lanes);
  Where(t, mask, base, 1.0f, lanes);
  TakeSign(y, t, lanes.After(1));

  // A finite negative number has whole powers only.
  Rint(whole, exponent, lanes.After(2));
  Compare(is_whole, whole, exponent, CMPMODE::EQ, lanes);
  Compare(mask, base, 0.0f, CMPMODE::GE, lanes);
  Or(is_whole, is_whole, mask, lanes);
  Compare(mask, base, -kInfinity, CMPMODE::EQ, lanes);
  Or(is_whole, is_whole, mask, lanes);
  Where(y, is_whole, y, kNan, lanes);
  Replace(y, exponent, 0.0f, 1.0f, lanes);
}

// By squaring. A negative power loses its fraction.
__aicore__ inline void Pow(const Ints& y, const Ints& base, const Ints& exponent, const Lanes& lanes) {
  const Ints power = lanes.Scratch<int32_t>(0), bit = lanes.Scratch<int32_t>(1), factor = lanes.Scratch<int32_t>(2);
  // Start from 0 where the exponent is negative and the base is not 1 or -1.
  Mins(bit, base, 2, lanes);
  Maxs(bit, bit, -2, lanes);
  Abs(factor, bit, lanes);
  Adds(factor, factor, -1, lanes);
  Mul(factor, factor, factor, lanes);
  Sign(y, exponent, lanes);
  Mins(y, y, 0, lanes);
  Mul(y, y, factor, lanes);
  Adds(y, y, 1, lanes);
  Copy(power, base, lanes);
  for (int32_t place = 0; place < 31; ++place) {
    KeepBits(bit, exponent, 1 << place, lanes);
    Mins(bit, bit, 1, lanes);
    Adds(factor, power, -1, lanes);
    Mul(factor, factor, bit, lanes);
    Adds(factor, factor, 1, lanes);
    Mul(y, y, factor, lanes);
    Mul(power, power, power, lanes);
  }
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_POWERS_H_
