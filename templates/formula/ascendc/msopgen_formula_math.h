// The functions of formulas that are no single instruction, with NumPy's meaning. CANN's library has few of them on
// the 310B. A result must not share memory with an argument.
#ifndef MSOPGEN_FORMULA_MATH_H_
#define MSOPGEN_FORMULA_MATH_H_

#include "msopgen_formula_lanes.h"

namespace msopgen {
namespace formula {

constexpr float kHalfPi = 1.57079633f;

// The coefficients start with the highest power's.
template <typename... Rest>
__aicore__ inline void Polynomial(const Floats& y, const Floats& x, const Lanes& lanes, float first, float second,
                                  Rest... rest) {
  AscendC::Muls(y, x, first, lanes.n);
  AscendC::Adds(y, y, second, lanes.n);
  ((AscendC::Mul(y, y, x, lanes.n), AscendC::Adds(y, y, rest, lanes.n)), ...);
}

// x times a polynomial in x * x.
template <typename... Coefficients>
__aicore__ inline void OddPolynomial(const Floats& y, const Floats& x, const Lanes& lanes, Coefficients... each) {
  AscendC::Mul(lanes.Scratch(0), x, x, lanes.n);
  Polynomial(y, lanes.Scratch(0), lanes, each...);
  AscendC::Mul(y, y, x, lanes.n);
}

// Keeps y where |x| < limit, and takes the first scratch tensor elsewhere.
__aicore__ inline void KeepNear(const Floats& y, const Floats& x, float limit, const Lanes& lanes) {
  AscendC::Abs(lanes.Scratch(1), x, lanes.n);
  AscendC::CompareScalar(lanes.Scratch<uint8_t>(2), lanes.Scratch(1), limit, CMPMODE::LT, lanes.n);
  Where(y, lanes.Scratch<uint8_t>(2), y, lanes.Scratch(0), lanes);
}

// The chip's own Reciprocal and Rsqrt are only approximate.
__aicore__ inline void Over(const Floats& y, float numerator, const Floats& x, const Lanes& lanes) {
  AscendC::Duplicate(y, numerator, lanes.n);
  AscendC::Div(y, y, x, lanes.n);
}

__aicore__ inline void Rsqrt(const Floats& y, const Floats& x, const Lanes& lanes) {
  AscendC::Sqrt(lanes.Scratch(0), x, lanes.n);
  Over(y, 1.0f, lanes.Scratch(0), lanes);
}

__aicore__ inline void Sigmoid(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  AscendC::Muls(t, x, -1.0f, lanes.n);
  AscendC::Exp(t, t, lanes.n);
  AscendC::Adds(t, t, 1.0f, lanes.n);
  Over(y, 1.0f, t, lanes);
}

__aicore__ inline void Expm1(const Floats& y, const Floats& x, const Lanes& lanes) {
  Polynomial(y, x, lanes, 1.0f / 40320, 1.0f / 5040, 1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1.0f);
  AscendC::Mul(y, y, x, lanes.n);
  AscendC::Exp(lanes.Scratch(0), x, lanes.n);
  AscendC::Adds(lanes.Scratch(0), lanes.Scratch(0), -1.0f, lanes.n);
  KeepNear(y, x, 0.5f, lanes);
}

// Near zero it is 2 * arctanh(x / (2 + x)).
__aicore__ inline void Log1p(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  AscendC::Adds(t, x, 2.0f, lanes.n);
  AscendC::Div(t, x, t, lanes.n);
  OddPolynomial(y, t, lanes.After(1), 2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3, 2.0f);
  AscendC::Adds(t, x, 1.0f, lanes.n);
  AscendC::Ln(t, t, lanes.n);
  KeepNear(y, x, 0.25f, lanes);
}

__aicore__ inline void Tanh(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  AscendC::Abs(t, x, lanes.n);
  AscendC::Muls(t, t, 2.0f, lanes.n);
  AscendC::Exp(t, t, lanes.n);
  AscendC::Adds(y, t, 1.0f, lanes.n);
  Over(t, -2.0f, y, lanes);
  AscendC::Adds(t, t, 1.0f, lanes.n);
  TakeSign(t, x, lanes.After(1));
  OddPolynomial(y, x, lanes.After(1), 21844.0f / 6081075, -1382.0f / 155925, 62.0f / 2835, -17.0f / 315, 2.0f / 15,
                -1.0f / 3, 1.0f);
  KeepNear(y, x, 0.4f, lanes);
}

// (exp(|x|) + sign * exp(-|x|)) / 2, through exp(|x| / 2) so that it overflows no sooner than the result.
__aicore__ inline void Hyperbolic(const Floats& y, const Floats& x, float sign, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  AscendC::Abs(t, x, lanes.n);
  AscendC::Muls(t, t, 0.5f, lanes.n);
  AscendC::Exp(t, t, lanes.n);
  AscendC::Muls(y, t, 0.5f, lanes.n);
  AscendC::Mul(y, y, t, lanes.n);
  Over(t, 0.25f * sign, y, lanes);
  AscendC::Add(y, y, t, lanes.n);
}

__aicore__ inline void Cosh(const Floats& y, const Floats& x, const Lanes& lanes) { Hyperbolic(y, x, 1.0f, lanes); }

__aicore__ inline void Sinh(const Floats& y, const Floats& x, const Lanes& lanes) {
  Hyperbolic(lanes.Scratch(0), x, -1.0f, lanes.After(1));
  TakeSign(lanes.Scratch(0), x, lanes.After(1));
  OddPolynomial(y, x, lanes.After(1), 1.0f / 362880, 1.0f / 5040, 1.0f / 120, 1.0f / 6, 1.0f);
  KeepNear(y, x, 1.0f, lanes);
}

__aicore__ inline void Arcsinh(const Floats& y, const Floats& x, const Lanes& lanes) {
  // log1p(|x| + x * x / (1 + sqrt(1 + x * x))), until the square would overflow.
  const Floats t = lanes.Scratch(0);
  AscendC::Mul(y, x, x, lanes.n);
  AscendC::Adds(t, y, 1.0f, lanes.n);
  AscendC::Sqrt(t, t, lanes.n);
  AscendC::Adds(t, t, 1.0f, lanes.n);
  AscendC::Div(t, y, t, lanes.n);
  AscendC::Abs(y, x, lanes.n);
  AscendC::Add(t, t, y, lanes.n);
  Log1p(y, t, lanes.After(1));
  AscendC::Abs(t, x, lanes.n);
  AscendC::Ln(t, t, lanes.n);
  AscendC::Adds(t, t, 0.693147181f, lanes.n);
  KeepNear(y, x, 1e4f, lanes);
  TakeSign(y, x, lanes);
}

// Least-squares fits of erf(x) / x in x * x below 1, and of log(erfc(x)) in x - 1 from there to 4.
__aicore__ inline void Erf(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats far = lanes.Scratch(0);
  AscendC::Abs(y, x, lanes.n);
  AscendC::Mins(y, y, 4.0f, lanes.n);
  AscendC::Adds(y, y, -1.0f, lanes.n);
  Polynomial(far, y, lanes, 0.000131959343f, -0.00159620517f, 0.00955531094f, -0.0412958041f, -0.843169451f,
             -2.63896275f, -1.84960556f);
  AscendC::Exp(far, far, lanes.n);
  AscendC::Muls(far, far, -1.0f, lanes.n);
  AscendC::Adds(far, far, 1.0f, lanes.n);
  TakeSign(far, x, lanes.After(1));
  OddPolynomial(y, x, lanes.After(1), 7.88249672e-05f, -0.000801885501f, 0.00518931216f, -0.0268543288f, 0.112835974f,
                -0.37612626f, 1.12837911f);
  KeepNear(y, x, 1.0f, lanes);
}

// sign * sin(x - phase * pi), from x = (high + low) * pi + rest. Both counts and the parts of pi are short enough for
// their products to be exact, up to |x| = 10^7.
__aicore__ inline void Wave(const Floats& y, const Floats& x, float phase, float sign, const Lanes& lanes) {
  const Floats low = lanes.Scratch(0), rest = lanes.Scratch(1), high = lanes.Scratch(2);
  AscendC::Muls(low, x, 0.318309886f, lanes.n);
  AscendC::Muls(high, low, 1.0f / 4096, lanes.n);
  Nearest(high, high, lanes);
  AscendC::Muls(high, high, 4096.0f, lanes.n);
  AscendC::Sub(low, low, high, lanes.n);
  AscendC::Adds(low, low, -phase, lanes.n);
  Nearest(low, low, lanes);
  AscendC::Adds(low, low, phase, lanes.n);
  const float parts[] = {3.140625f, 9.675025939941406e-4f, 1.5099067240953445e-7f, 5.126688136514179e-12f};
  for (uint32_t i = 0; i < 8; ++i) {
    AscendC::Muls(y, i % 2 == 0 ? high : low, parts[i / 2], lanes.n);
    AscendC::Sub(rest, i == 0 ? x : rest, y, lanes.n);
  }
  AscendC::Mins(rest, rest, 3.0f, lanes.n);
  AscendC::Maxs(rest, rest, -3.0f, lanes.n);
  OddPolynomial(y, rest, lanes.After(2), 1.0f / 6227020800.0f, -1.0f / 39916800, 1.0f / 362880, -1.0f / 5040,
                1.0f / 120, -1.0f / 6, 1.0f);
  // Each half turn changes the sign.
  AscendC::Adds(low, low, -phase, lanes.n);
  AscendC::Muls(low, low, 0.5f, lanes.n);
  Nearest(high, low, lanes);
  AscendC::Sub(low, low, high, lanes.n);
  AscendC::Abs(low, low, lanes.n);
  AscendC::Muls(low, low, -4 * sign, lanes.n);
  AscendC::Adds(low, low, sign, lanes.n);
  AscendC::Mul(y, y, low, lanes.n);
}

__aicore__ inline void Sin(const Floats& y, const Floats& x, const Lanes& lanes) { Wave(y, x, 0.0f, 1.0f, lanes); }
__aicore__ inline void Cos(const Floats& y, const Floats& x, const Lanes& lanes) { Wave(y, x, 0.5f, -1.0f, lanes); }

__aicore__ inline void Tan(const Floats& y, const Floats& x, const Lanes& lanes) {
  Sin(y, x, lanes);
  Cos(lanes.Scratch(0), x, lanes.After(1));
  AscendC::Div(y, y, lanes.Scratch(0), lanes.n);
}

// A least-squares fit below 1, and pi / 2 - arctan(1 / x) above.
__aicore__ inline void Arctan(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  AscendC::Abs(y, x, lanes.n);
  Over(t, 1.0f, y, lanes);
  AscendC::Min(t, t, y, lanes.n);
  OddPolynomial(y, t, lanes.After(1), 0.00283406419f, -0.0160050299f, 0.0425876081f, -0.0749544576f, 0.106367543f,
                -0.142025709f, 0.199924842f, -0.333330661f, 1.0f);
  AscendC::Muls(t, y, -1.0f, lanes.n);
  AscendC::Adds(t, t, kHalfPi, lanes.n);
  KeepNear(y, x, 1.0f, lanes);
  TakeSign(y, x, lanes);
}

// arctan(x / sqrt((1 - x) * (1 + x)))
__aicore__ inline void Arcsin(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  Polynomial(t, x, lanes, -1.0f, 1.0f);
  AscendC::Adds(y, x, 1.0f, lanes.n);
  AscendC::Mul(t, t, y, lanes.n);
  AscendC::Sqrt(t, t, lanes.n);
  AscendC::Div(t, x, t, lanes.n);
  Arctan(y, t, lanes.After(1));
}

// 2 * arctan(sqrt((1 - x) / (1 + x)))
__aicore__ inline void Arccos(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  Polynomial(t, x, lanes, -1.0f, 1.0f);
  AscendC::Adds(y, x, 1.0f, lanes.n);
  AscendC::Div(t, t, y, lanes.n);
  AscendC::Sqrt(t, t, lanes.n);
  Arctan(y, t, lanes.After(1));
  AscendC::Muls(y, y, 2.0f, lanes.n);
}

// Scaled until even the least float is past 1.
__aicore__ inline void Sign(const Floats& y, const Floats& x, const Lanes& lanes) {
  AscendC::Muls(y, x, 1e30f, lanes.n);
  AscendC::Muls(y, y, 1e30f, lanes.n);
  AscendC::Mins(y, y, 1.0f, lanes.n);
  AscendC::Maxs(y, y, -1.0f, lanes.n);
}

__aicore__ inline void Sign(const Ints& y, const Ints& x, const Lanes& lanes) {
  AscendC::Mins(y, x, 1, lanes.n);
  AscendC::Maxs(y, y, -1, lanes.n);
}

__aicore__ inline void Abs(const Ints& y, const Ints& x, const Lanes& lanes) {
  AscendC::Muls(y, x, -1, lanes.n);
  AscendC::Max(y, y, x, lanes.n);
}

__aicore__ inline void Floor(const Floats& y, const Floats& x, const Lanes& lanes) {
  Round<RoundMode::CAST_FLOOR>(y, x, lanes);
}

__aicore__ inline void Ceil(const Floats& y, const Floats& x, const Lanes& lanes) {
  Round<RoundMode::CAST_CEIL>(y, x, lanes);
}

__aicore__ inline void Rint(const Floats& y, const Floats& x, const Lanes& lanes) {
  Round<RoundMode::CAST_RINT>(y, x, lanes);
}

__aicore__ inline void IsNan(const Mask& y, const Floats& x, const Lanes& lanes) {
  AscendC::Compare(y, x, x, CMPMODE::EQ, lanes.n);
  Not(y, y, lanes);
}

__aicore__ inline void IsInf(const Mask& y, const Floats& x, const Lanes& lanes) {
  AscendC::Abs(lanes.Scratch(0), x, lanes.n);
  AscendC::CompareScalar(y, lanes.Scratch(0), kInfinity, CMPMODE::EQ, lanes.n);
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_MATH_H_
