// The functions of formulas that are no single instruction, with NumPy's meaning. CANN's library has few of them on
// the 310B. A result must not share memory with an argument.
#ifndef MSOPGEN_FORMULA_MATH_H_
#define MSOPGEN_FORMULA_MATH_H_

#include "msopgen_formula_lanes.h"

namespace msopgen {
namespace formula {

constexpr float kHalfPi = 1.57079633f;

// Goes through the lanes whose bit is set, for the scalar unit to mend what the vector unit cannot compute. The mask
// must be finished. The two units wait for each other only if there is such a lane.
class Chosen {
 public:
  __aicore__ inline Chosen(const Mask& mask, const Lanes& lanes) : words_(As<uint64_t>(mask)), n_(lanes.n) {}

  __aicore__ inline bool Next() {
    while (++lane < n_) {
      bits_ = lane % kLanes == 0 ? words_.GetValue(lane / kLanes) : bits_ >> 1;
      if (bits_ == 0) lane |= kLanes - 1;
      if ((bits_ & 1) == 0) continue;
      if (!waited_) Order<HardEvent::V_S>();
      return waited_ = true;
    }
    Order<HardEvent::S_V>();
    return false;
  }

  uint32_t lane = ~0u;

 private:
  const LocalTensor<uint64_t> words_;
  const uint32_t n_;
  uint64_t bits_ = 0;
  bool waited_ = false;
};

// The coefficients start with the highest power's.
template <typename... Rest>
__aicore__ inline void Polynomial(const Floats& y, const Floats& x, const Lanes& lanes, float first, float second,
                                  Rest... rest) {
  Muls(y, x, first, lanes);
  Adds(y, y, second, lanes);
  ((Mul(y, y, x, lanes), Adds(y, y, rest, lanes)), ...);
}

// x times a polynomial in x * x.
template <typename... Coefficients>
__aicore__ inline void OddPolynomial(const Floats& y, const Floats& x, const Lanes& lanes, Coefficients... each) {
  Mul(lanes.Scratch(0), x, x, lanes);
  Polynomial(y, lanes.Scratch(0), lanes, each...);
  Mul(y, y, x, lanes);
}

// Keeps y where |x| < limit, and takes the first scratch tensor elsewhere.
__aicore__ inline void KeepNear(const Floats& y, const Floats& x, float limit, const Lanes& lanes) {
  Abs(lanes.Scratch(1), x, lanes);
  Compare(lanes.Scratch<uint8_t>(2), lanes.Scratch(1), limit, CMPMODE::LT, lanes);
  Where(y, lanes.Scratch<uint8_t>(2), y, lanes.Scratch(0), lanes);
}

// The chip's own Reciprocal and Rsqrt are only approximate.
__aicore__ inline void Over(const Floats& y, float numerator, const Floats& x, const Lanes& lanes) {
  Fill(y, numerator, lanes);
  Div(y, y, x, lanes);
}

__aicore__ inline void Rsqrt(const Floats& y, const Floats& x, const Lanes& lanes) {
  Sqrt(lanes.Scratch(0), x, lanes);
  Over(y, 1.0f, lanes.Scratch(0), lanes);
}

__aicore__ inline void Sigmoid(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  Muls(t, x, -1.0f, lanes);
  Exp(t, t, lanes);
  Adds(t, t, 1.0f, lanes);
  Over(y, 1.0f, t, lanes);
}

// a * sigmoid(x)
__aicore__ inline void Gated(const Floats& y, const Floats& a, const Floats& x, const Lanes& lanes) {
  Muls(y, x, -1.0f, lanes);
  Exp(y, y, lanes);
  Adds(y, y, 1.0f, lanes);
  Div(y, a, y, lanes);
}

__aicore__ inline void Expm1(const Floats& y, const Floats& x, const Lanes& lanes) {
  Polynomial(y, x, lanes, 1.0f / 40320, 1.0f / 5040, 1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1.0f);
  Mul(y, y, x, lanes);
  Exp(lanes.Scratch(0), x, lanes);
  Adds(lanes.Scratch(0), lanes.Scratch(0), -1.0f, lanes);
  KeepNear(y, x, 0.5f, lanes);
}

// Near zero it is 2 * arctanh(x / (2 + x)).
__aicore__ inline void Log1p(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  Adds(t, x, 2.0f, lanes);
  Div(t, x, t, lanes);
  OddPolynomial(y, t, lanes.After(1), 2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3, 2.0f);
  Adds(t, x, 1.0f, lanes);
  Log(t, t, lanes);
  KeepNear(y, x, 0.25f, lanes);
}

// Exact where the mantissa is 1.
__aicore__ inline void Log2(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  KeepBits(y, x, 0x7fffff, lanes);
  Cast(t, As<int32_t>(y), lanes);
  Compare(lanes.Scratch<uint8_t>(1), t, 0.0f, CMPMODE::EQ, lanes);
  Log(y, x, lanes);
  Muls(y, y, 1.44269504f, lanes);
  Nearest(t, y, lanes);
  Where(y, lanes.Scratch<uint8_t>(1), t, y, lanes);
}

__aicore__ inline void Tanh(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  Abs(t, x, lanes);
  Muls(t, t, 2.0f, lanes);
  Exp(t, t, lanes);
  Adds(y, t, 1.0f, lanes);
  Over(t, -2.0f, y, lanes);
  Adds(t, t, 1.0f, lanes);
  TakeSign(t, x, lanes.After(1));
  OddPolynomial(y, x, lanes.After(1), 21844.0f / 6081075, -1382.0f / 155925, 62.0f / 2835, -17.0f / 315, 2.0f / 15,
                -1.0f / 3, 1.0f);
  KeepNear(y, x, 0.4f, lanes);
}

// (exp(|x|) + sign * exp(-|x|)) / 2, through exp(|x| / 2) so that it overflows no sooner than the result.
__aicore__ inline void Hyperbolic(const Floats& y, const Floats& x, float sign, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  Abs(t, x, lanes);
  Muls(t, t, 0.5f, lanes);
  Exp(t, t, lanes);
  Muls(y, t, 0.5f, lanes);
  Mul(y, y, t, lanes);
  Over(t, 0.25f * sign, y, lanes);
  Add(y, y, t, lanes);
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
  Mul(y, x, x, lanes);
  Adds(t, y, 1.0f, lanes);
  Sqrt(t, t, lanes);
  Adds(t, t, 1.0f, lanes);
  Div(t, y, t, lanes);
  Abs(y, x, lanes);
  Add(t, t, y, lanes);
  Log1p(y, t, lanes.After(1));
  Abs(t, x, lanes);
  Log(t, t, lanes);
  Adds(t, t, 0.693147181f, lanes);
  KeepNear(y, x, 1e4f, lanes);
  TakeSign(y, x, lanes);
}

// Least-squares fits of erf(x) / x in x * x below 1, and of log(erfc(x)) in x - 1 from there to 4.
__aicore__ inline void Erf(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats far = lanes.Scratch(0);
  Abs(y, x, lanes);
  Mins(y, y, 4.0f, lanes);
  Adds(y, y, -1.0f, lanes);
  Polynomial(far, y, lanes, 0.000131959343f, -0.00159620517f, 0.00955531094f, -0.0412958041f, -0.843169451f,
             -2.63896275f, -1.84960556f);
  Exp(far, far, lanes);
  Muls(far, far, -1.0f, lanes);
  Adds(far, far, 1.0f, lanes);
  TakeSign(far, x, lanes.After(1));
  OddPolynomial(y, x, lanes.After(1), 7.88249672e-05f, -0.000801885501f, 0.00518931216f, -0.0268543288f, 0.112835974f,
                -0.37612626f, 1.12837911f);
  KeepNear(y, x, 1.0f, lanes);
}

// Scaled until even the least float is past 1.
__aicore__ inline void Sign(const Floats& y, const Floats& x, const Lanes& lanes) {
  Muls(y, x, 1e30f, lanes);
  Muls(y, y, 1e30f, lanes);
  Mins(y, y, 1.0f, lanes);
  Maxs(y, y, -1.0f, lanes);
}

// A least-squares fit below 1, and pi / 2 - arctan(1 / x) above.
__aicore__ inline void Arctan(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  Abs(y, x, lanes);
  Over(t, 1.0f, y, lanes);
  Min(t, t, y, lanes);
  OddPolynomial(y, t, lanes.After(1), 0.00283406419f, -0.0160050299f, 0.0425876081f, -0.0749544576f, 0.106367543f,
                -0.142025709f, 0.199924842f, -0.333330661f, 1.0f);
  Muls(t, y, -1.0f, lanes);
  Adds(t, t, kHalfPi, lanes);
  KeepNear(y, x, 1.0f, lanes);
  TakeSign(y, x, lanes);
}

// arctan(x / sqrt((1 - x) * (1 + x)))
__aicore__ inline void Arcsin(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  Polynomial(t, x, lanes, -1.0f, 1.0f);
  Adds(y, x, 1.0f, lanes);
  Mul(t, t, y, lanes);
  Sqrt(t, t, lanes);
  Div(t, x, t, lanes);
  Arctan(y, t, lanes.After(1));
}

// 2 * arctan(sqrt((1 - x) / (1 + x)))
__aicore__ inline void Arccos(const Floats& y, const Floats& x, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0);
  Polynomial(t, x, lanes, -1.0f, 1.0f);
  Adds(y, x, 1.0f, lanes);
  Div(t, t, y, lanes);
  Sqrt(t, t, lanes);
  Arctan(y, t, lanes.After(1));
  Muls(y, y, 2.0f, lanes);
}

__aicore__ inline void Sign(const Ints& y, const Ints& x, const Lanes& lanes) {
  Mins(y, x, 1, lanes);
  Maxs(y, y, -1, lanes);
}

__aicore__ inline void Abs(const Ints& y, const Ints& x, const Lanes& lanes) {
  Muls(y, x, -1, lanes);
  Max(y, y, x, lanes);
}

__aicore__ inline void Floor(const Floats& y, const Floats& x, const Lanes& lanes) {
  RoundWithSign<RoundMode::CAST_FLOOR>(y, x, lanes);
}

__aicore__ inline void Ceil(const Floats& y, const Floats& x, const Lanes& lanes) {
  RoundWithSign<RoundMode::CAST_CEIL>(y, x, lanes);
}

__aicore__ inline void Rint(const Floats& y, const Floats& x, const Lanes& lanes) {
  RoundWithSign<RoundMode::CAST_RINT>(y, x, lanes);
}

__aicore__ inline void Trunc(const Floats& y, const Floats& x, const Lanes& lanes) {
  RoundWithSign<RoundMode::CAST_TRUNC>(y, x, lanes);
}

__aicore__ inline void Copysign(const Floats& y, const Floats& a, const Floats& b, const Lanes& lanes) {
  Abs(y, a, lanes);
  TakeSign(y, b, lanes);
}

// The larger size times sqrt(1 + ratio^2), which cannot overflow early. An infinity wins over NaN.
__aicore__ inline void Hypot(const Floats& y, const Floats& a, const Floats& b, const Lanes& lanes) {
  const Floats larger = lanes.Scratch(0), t = lanes.Scratch(1);
  const Mask mask = lanes.Scratch<uint8_t>(2);
  Abs(y, a, lanes);
  Abs(t, b, lanes);
  Max(larger, y, t, lanes);
  Min(y, y, t, lanes);
  Div(y, y, larger, lanes);
  Mul(y, y, y, lanes);
  Adds(y, y, 1.0f, lanes);
  Sqrt(y, y, lanes);
  Mul(y, y, larger, lanes);
  Compare(mask, larger, 0.0f, CMPMODE::GT, lanes);
  Where(y, mask, y, larger, lanes);
  for (uint32_t side = 0; side < 2; ++side) {
    Abs(t, side == 0 ? a : b, lanes);
    Compare(mask, t, kLargest, CMPMODE::GT, lanes);
    Where(y, mask, t, y, lanes);
  }
}

__aicore__ inline void Arctan2(const Floats& y, const Floats& a, const Floats& b, const Lanes& lanes) {
  const Floats t = lanes.Scratch(0), rise = lanes.Scratch(1), run = lanes.Scratch(2);
  const Mask mask = lanes.Scratch<uint8_t>(3);
  // Two zeros have the ratio 0, and two infinities the ratio 1.
  Abs(rise, a, lanes);
  Abs(run, b, lanes);
  Div(t, rise, run, lanes);
  Compare(mask, rise, run, CMPMODE::EQ, lanes);
  Sign(rise, run, lanes);
  Where(t, mask, rise, t, lanes);
  Arctan(y, t, lanes.After(1));
  Fill(t, 1.0f, lanes);
  TakeSign(t, b, lanes.After(1));
  Compare(mask, t, 0.0f, CMPMODE::GT, lanes);
  Polynomial(t, y, lanes, -1.0f, 2 * kHalfPi);
  Where(y, mask, y, t, lanes);
  TakeSign(y, a, lanes);
}

__aicore__ inline void IsNan(const Mask& y, const Floats& x, const Lanes& lanes) {
  Compare(y, x, x, CMPMODE::EQ, lanes);
  Not(y, y, lanes);
}

__aicore__ inline void IsInf(const Mask& y, const Floats& x, const Lanes& lanes) {
  Abs(lanes.Scratch(0), x, lanes);
  Compare(y, lanes.Scratch(0), kInfinity, CMPMODE::EQ, lanes);
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_MATH_H_
