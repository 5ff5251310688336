// 64-bit integers, exactly. Copies, sums, comparisons and bit operations take vector calls on the two words, and work
// in place. The scalar unit computes the rest, one element at a time.
#ifndef MSOPGEN_FORMULA_WIDE_H_
#define MSOPGEN_FORMULA_WIDE_H_

#include "msopgen_formula_lanes.h"

namespace msopgen {
namespace formula {

constexpr int32_t kSignBit = -2147483647 - 1;

template <typename T>
__aicore__ inline void Fill(const Wide<T>& y, typename Given<T>::Type value, const Lanes& lanes) {
  Fill(y.low, static_cast<int32_t>(value), lanes);
  Fill(y.high, static_cast<int32_t>(value >> 32), lanes);
}

// Also between the signed and the unsigned type.
template <typename T, typename From>
__aicore__ inline void Copy(const Wide<T>& y, const Wide<From>& x, const Lanes& lanes) {
  Copy(y.low, x.low, lanes);
  Copy(y.high, x.high, lanes);
}

// -1 where x is negative, and 0 elsewhere.
__aicore__ inline void SignWord(const Ints& y, const Ints& x, const Lanes& lanes) {
  Mins(y, x, 0, lanes);
  Maxs(y, y, -1, lanes);
}

template <typename T>
__aicore__ inline void Extend(const Wide<T>& y, const Ints& x, const Lanes& lanes) {
  Copy(y.low, x, lanes);
  SignWord(y.high, x, lanes);
}

template <typename T>
__aicore__ inline void LowWord(const Ints& y, const Wide<T>& x, const Lanes& lanes) { Copy(y, x.low, lanes); }

// The value that a tensor of that type would hold.
template <typename Stored, typename T>
__aicore__ inline void Through(const Wide<T>& y, const Wide<T>& x, const Lanes& lanes) {
  if constexpr (sizeof(Stored) == 8) {
    Copy(y, x, lanes);
  } else {
    KeepBits(y.low, x.low, sizeof(Stored) == 2 ? 0xffff : -1, lanes);
    Fill(y.high, 0, lanes);
  }
}

template <typename T>
__aicore__ inline void Where(const Wide<T>& y, const Mask& mask, const Wide<T>& a, const Wide<T>& b,
                             const Lanes& lanes) {
  Where(y.low, mask, a.low, b.low, lanes);
  Where(y.high, mask, a.high, b.high, lanes);
}

template <typename T>
__aicore__ inline void And(const Wide<T>& y, const Wide<T>& a, const Wide<T>& b, const Lanes& lanes) {
  And(y.low, a.low, b.low, lanes);
  And(y.high, a.high, b.high, lanes);
}

template <typename T>
__aicore__ inline void Or(const Wide<T>& y, const Wide<T>& a, const Wide<T>& b, const Lanes& lanes) {
  Or(y.low, a.low, b.low, lanes);
  Or(y.high, a.high, b.high, lanes);
}

template <typename T>
__aicore__ inline void BitXor(const Wide<T>& y, const Wide<T>& a, const Wide<T>& b, const Lanes& lanes) {
  BitXor(y.low, a.low, b.low, lanes);
  BitXor(y.high, a.high, b.high, lanes);
}

template <typename T>
__aicore__ inline void Not(const Wide<T>& y, const Wide<T>& x, const Lanes& lanes) {
  Not(y.low, x.low, lanes);
  Not(y.high, x.high, lanes);
}

// -1 where a + b carried into the word above, given their sum: the top bit of (a & b) | ((a | b) & ~sum).
__aicore__ inline void Carry(const Ints& y, const Ints& a, const Ints& b, const Ints& sum, const Lanes& lanes) {
  const Ints t = lanes.Scratch<int32_t>(0);
  Not(y, sum, lanes);
  Or(t, a, b, lanes);
  And(y, y, t, lanes);
  And(t, a, b, lanes);
  Or(y, y, t, lanes);
  SignWord(y, y, lanes);
}

template <typename T>
__aicore__ inline void Add(const Wide<T>& y, const Wide<T>& a, const Wide<T>& b, const Lanes& lanes) {
  const Ints low = lanes.Scratch<int32_t>(0), carry = lanes.Scratch<int32_t>(1);
  Add(low, a.low, b.low, lanes);
  Carry(carry, a.low, b.low, low, lanes.After(2));
  Add(y.high, a.high, b.high, lanes);
  Sub(y.high, y.high, carry, lanes);
  Copy(y.low, low, lanes);
}

// It borrows where adding b back carries.
template <typename T>
__aicore__ inline void Sub(const Wide<T>& y, const Wide<T>& a, const Wide<T>& b, const Lanes& lanes) {
  const Ints low = lanes.Scratch<int32_t>(0), borrow = lanes.Scratch<int32_t>(1);
  Sub(low, a.low, b.low, lanes);
  Carry(borrow, low, b.low, a.low, lanes.After(2));
  Sub(y.high, a.high, b.high, lanes);
  Add(y.high, y.high, borrow, lanes);
  Copy(y.low, low, lanes);
}

// Turning the top bit over puts unsigned words in the order of signed ones.
__aicore__ inline void CompareUnsigned(const Mask& y, const Ints& a, const Ints& b, CMPMODE mode, const Lanes& lanes) {
  Adds(lanes.Scratch<int32_t>(0), a, kSignBit, lanes);
  Adds(lanes.Scratch<int32_t>(1), b, kSignBit, lanes);
  Compare(y, lanes.Scratch<int32_t>(0), lanes.Scratch<int32_t>(1), mode, lanes.After(2));
}

// The low words decide where the high ones are equal.
template <typename T>
__aicore__ inline void Compare(const Mask& y, const Wide<T>& a, const Wide<T>& b, CMPMODE mode, const Lanes& lanes) {
  const Ints left = lanes.Scratch<int32_t>(0), right = lanes.Scratch<int32_t>(1);
  const int32_t turn = kSame<T, int64_t> ? kSignBit : 0;
  Compare(y, a.high, b.high, CMPMODE::EQ, lanes);
  Adds(left, a.high, turn, lanes);
  Adds(right, b.high, turn, lanes);
  Where(left, y, a.low, left, lanes);
  Where(right, y, b.low, right, lanes);
  CompareUnsigned(y, left, right, mode, lanes);
}

template <typename T>
__aicore__ inline void Max(const Wide<T>& y, const Wide<T>& a, const Wide<T>& b, const Lanes& lanes) {
  Compare(lanes.Scratch<uint8_t>(0), a, b, CMPMODE::GT, lanes.After(1));
  Where(y, lanes.Scratch<uint8_t>(0), a, b, lanes);
}

template <typename T>
__aicore__ inline void Min(const Wide<T>& y, const Wide<T>& a, const Wide<T>& b, const Lanes& lanes) {
  Compare(lanes.Scratch<uint8_t>(0), a, b, CMPMODE::LT, lanes.After(1));
  Where(y, lanes.Scratch<uint8_t>(0), a, b, lanes);
}

namespace detail {

template <typename T>
__aicore__ inline T Get(const Wide<T>& x, uint32_t lane) {
  const uint64_t high = static_cast<uint32_t>(x.high.GetValue(lane));
  return static_cast<T>(high << 32 | static_cast<uint32_t>(x.low.GetValue(lane)));
}

template <typename T>
__aicore__ inline void Set(const Wide<T>& y, uint32_t lane, uint64_t value) {
  y.low.SetValue(lane, static_cast<int32_t>(value));
  y.high.SetValue(lane, static_cast<int32_t>(value >> 32));
}

template <typename T>
__aicore__ inline bool IsNegative(T value) { return kSame<T, int64_t> && static_cast<int64_t>(value) < 0; }

// Dividing by zero gives 0. With `floors`, the rest has the sign of b.
template <typename T>
__aicore__ inline uint64_t Divided(T a, T b, bool floors) {
  if (b == 0) return 0;
  if (IsNegative(b) && b == static_cast<T>(-1)) return 0 - static_cast<uint64_t>(a);
  return static_cast<uint64_t>(a / b) - (floors && a % b != 0 && IsNegative(a) != IsNegative(b) ? 1 : 0);
}

// A negative power loses its fraction.
template <typename T>
__aicore__ inline uint64_t Raised(T base, T exponent) {
  if (IsNegative(exponent) && base != 1 && base != static_cast<T>(-1)) return 0;
  uint64_t result = 1, power = static_cast<uint64_t>(base);
  for (uint64_t bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1, power *= power) {
    if (bits & 1) result *= power;
  }
  return result;
}

}  // namespace detail

// In the expression, a and b have the type T, and x and z are the same bits without a sign.
#define MSOPGEN_BY_ELEMENT(Name, expression)                                                                  \
  template <typename T>                                                                                       \
  __aicore__ inline void Name(const Wide<T>& y, const Wide<T>& left, const Wide<T>& right, const Lanes& lanes) { \
    Order<HardEvent::V_S>();                                                                                  \
    for (uint32_t lane = 0; lane < lanes.n; ++lane) {                                                         \
      const T a = detail::Get(left, lane), b = detail::Get(right, lane);                                      \
      [[maybe_unused]] const uint64_t x = static_cast<uint64_t>(a), z = static_cast<uint64_t>(b);             \
      detail::Set(y, lane, expression);                                                                       \
    }                                                                                                         \
    Order<HardEvent::S_V>();                                                                                  \
  }
MSOPGEN_BY_ELEMENT(Mul, x * z)
MSOPGEN_BY_ELEMENT(Quotient, detail::Divided(a, b, false))
MSOPGEN_BY_ELEMENT(FloorDiv, detail::Divided(a, b, true))
MSOPGEN_BY_ELEMENT(Mod, b == 0 ? 0 : x - detail::Divided(a, b, true) * z)
MSOPGEN_BY_ELEMENT(Pow, detail::Raised(a, b))
MSOPGEN_BY_ELEMENT(ShiftLeft, z < 64 ? x << z : 0)
MSOPGEN_BY_ELEMENT(ShiftRight, z < 64 ? static_cast<uint64_t>(a >> z) : static_cast<uint64_t>(a >> 63 >> 1))
#undef MSOPGEN_BY_ELEMENT

// The scalar unit converts only signed integers. Halving keeps the last bit, which still decides a tie.
template <typename T>
__aicore__ inline void ToFloat(const Floats& y, const Wide<T>& x, const Lanes& lanes) {
  Order<HardEvent::V_S>();
  for (uint32_t lane = 0; lane < lanes.n; ++lane) {
    const T value = detail::Get(x, lane);
    const bool is_large = kSame<T, uint64_t> && static_cast<int64_t>(value) < 0;
    const float rounded = static_cast<float>(static_cast<int64_t>(is_large ? value >> 1 | (value & 1) : value));
    y.SetValue(lane, is_large ? 2 * rounded : rounded);
  }
  Order<HardEvent::S_V>();
}

template <typename T>
__aicore__ inline void ToWide(const Wide<T>& y, const Floats& x, const Lanes& lanes) {
  Order<HardEvent::V_S>();
  for (uint32_t lane = 0; lane < lanes.n; ++lane) {
    const float limit = 9223372036854775808.0f, given = x.GetValue(lane);
    const float value = given >= limit ? given - 2 * limit : given;
    detail::Set(y, lane, value >= -limit && value < limit ? static_cast<uint64_t>(static_cast<int64_t>(value)) : 0);
  }
  Order<HardEvent::S_V>();
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_WIDE_H_
