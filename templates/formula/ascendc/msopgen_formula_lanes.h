// The masks, casts and roundings of formulas, from the vector calls that the 910B, the 310B and the 310P all have.
// Unless a comment says otherwise, a result must not share memory with an argument.
#ifndef MSOPGEN_FORMULA_LANES_H_
#define MSOPGEN_FORMULA_LANES_H_

#include "msopgen_formula_vector.h"

namespace msopgen {
namespace formula {

constexpr float kInfinity = __builtin_inff();
constexpr float kLargest = 3.40282347e38f;
constexpr float kNan = __builtin_nanf("");
// Adding it to a float below 2^22 leaves the nearest whole number in the low bits.
constexpr float kRounder = 12582912.0f;
constexpr int32_t kRounderBits = 0x4b400000;

// For |x| < 2^22. It works in place too.
__aicore__ inline void Nearest(const Floats& y, const Floats& x, const Lanes& lanes) {
  Adds(y, x, kRounder, lanes);
  Adds(y, y, -kRounder, lanes);
}

// The same, as an integer in the memory of x.
__aicore__ inline Ints NearestInt(const Floats& x, const Lanes& lanes) {
  Adds(x, x, kRounder, lanes);
  Adds(As<int32_t>(x), As<int32_t>(x), -kRounderBits, lanes);
  return As<int32_t>(x);
}

template <typename T>
__aicore__ inline void KeepBits(const LocalTensor<T>& y, const LocalTensor<T>& x, int32_t bits, const Lanes& lanes) {
  Fill(As<int32_t>(y), bits, lanes);
  And(y, y, x, lanes);
}

// Makes y negative where x is.
__aicore__ inline void TakeSign(const Floats& y, const Floats& x, const Lanes& lanes) {
  KeepBits(lanes.Scratch(0), x, -2147483647 - 1, lanes);
  Or(y, y, lanes.Scratch(0), lanes);
}

__aicore__ inline void BitXor(const Ints& y, const Ints& a, const Ints& b, const Lanes& lanes) {
  And(lanes.Scratch<int32_t>(0), a, b, lanes);
  Or(y, a, b, lanes);
  Sub(y, y, lanes.Scratch<int32_t>(0), lanes);
}

__aicore__ inline void ToFloat(const Floats& y, const Ints& x, const Lanes& lanes) { Cast(y, x, lanes); }

// Positions as floats that are in the same order, so that the instructions which reduce floats take them.
__aicore__ inline void ToRank(const Floats& y, const Ints& x, const Lanes& lanes) {
  Adds(As<int32_t>(y), x, 1 << 23, lanes);
}

__aicore__ inline void FromRank(const Ints& y, const Floats& x, const Lanes& lanes) {
  Adds(y, As<int32_t>(x), -(1 << 23), lanes);
}

// 1 where the mask is set, and 0 elsewhere.
template <typename T>
__aicore__ inline void FromMask(const LocalTensor<T>& y, const Mask& mask, const Lanes& lanes) {
  Fill(y, 1, lanes);
  Where(As<float>(y), mask, As<float>(y), 0.0f, lanes);
}

// The chips order only floats. A difference that wraps around is still not zero, so this is exact.
__aicore__ inline void Compare(const Mask& y, const Ints& a, const Ints& b, CMPMODE mode, const Lanes& lanes) {
  const Ints difference = lanes.Scratch<int32_t>(0);
  const Floats distance = lanes.Scratch(1);
  if (mode == CMPMODE::EQ || mode == CMPMODE::NE) {
    Sub(difference, a, b, lanes);
  } else {
    Max(difference, a, b, lanes);
    Sub(difference, difference, mode == CMPMODE::LT || mode == CMPMODE::GE ? a : b, lanes);
  }
  Cast(distance, difference, lanes);
  const bool when_zero = mode == CMPMODE::EQ || mode == CMPMODE::GE || mode == CMPMODE::LE;
  Compare(y, distance, 0.0f, when_zero ? CMPMODE::EQ : CMPMODE::NE, lanes);
}

template <RoundMode kMode>
__aicore__ inline void Round(const Floats& y, const Floats& x, const Lanes& lanes) {
#ifdef MSOPGEN_310P
  // It has no cast from float to float. From 2^23 on, every float is whole.
  const Floats size = lanes.Scratch(0);
  const Mask mask = lanes.Scratch<uint8_t>(1);
  Abs(size, x, lanes);
  Adds(y, size, 8388608.0f, lanes);
  Adds(y, y, -8388608.0f, lanes);
  Compare(mask, size, 8388608.0f, CMPMODE::LT, lanes);
  Where(y, mask, y, size, lanes);
  if constexpr (kMode == RoundMode::CAST_TRUNC) Compare(mask, y, size, CMPMODE::GT, lanes);
  if constexpr (kMode != RoundMode::CAST_TRUNC) TakeSign(y, x, lanes);
  if constexpr (kMode == RoundMode::CAST_FLOOR) Compare(mask, y, x, CMPMODE::GT, lanes);
  if constexpr (kMode == RoundMode::CAST_CEIL) Compare(mask, y, x, CMPMODE::LT, lanes);
  if constexpr (kMode != RoundMode::CAST_RINT) {
    Adds(size, y, kMode == RoundMode::CAST_CEIL ? 1.0f : -1.0f, lanes);
    Where(y, mask, size, y, lanes);
    TakeSign(y, x, lanes);
  }
#else
  Cast(y, x, lanes, kMode);
#endif
}

// The 910B's cast gives +0 for -0.
template <RoundMode kMode>
__aicore__ inline void RoundWithSign(const Floats& y, const Floats& x, const Lanes& lanes) {
  Round<kMode>(y, x, lanes);
  TakeSign(y, x, lanes);
}

template <RoundMode kMode = RoundMode::CAST_TRUNC>
__aicore__ inline void ToInt(const Ints& y, const Floats& x, const Lanes& lanes) {
#ifdef MSOPGEN_310P
  // Its manual lists no cast from float to int32_t, so this goes by halves of 16 bits.
  const Floats low = As<float>(y);
  const Floats high = lanes.Scratch(0);
  const Floats part = lanes.Scratch(1);
  Round<kMode>(low, x, lanes);
  Muls(high, low, 1.0f / 65536, lanes);
  Nearest(high, high, lanes);
  Muls(part, high, 65536.0f, lanes);
  Sub(low, low, part, lanes);
  Muls(As<int32_t>(part), NearestInt(high, lanes), 65536, lanes);
  Add(y, NearestInt(low, lanes), As<int32_t>(part), lanes);
#else
  Cast(y, x, lanes, kMode);
#endif
}

// From the type of a tensor to the type that it is computed in. A bool becomes a float.
template <typename T, typename Stored>
__aicore__ inline void Widen(const LocalTensor<T>& y, const LocalTensor<Stored>& x, const Lanes& lanes) {
  if constexpr (sizeof(Stored) == 1) {
    const LocalTensor<half> halves = lanes.Scratch<half>(0);
    Cast(halves, x, lanes);
    Cast(y, halves, lanes, kSame<T, float> ? RoundMode::CAST_NONE : RoundMode::CAST_RINT);
  } else if constexpr (kSame<T, float>) {
    Cast(y, x, lanes);
  } else {
#ifdef MSOPGEN_310P
    // It casts int16_t only to half, which holds one byte of it exactly.
    const LocalTensor<int16_t> bits = lanes.Scratch<int16_t>(0);
    const LocalTensor<half> halves = lanes.Scratch<half>(0)[lanes.n];
    for (uint32_t byte = 0; byte < 2; ++byte) {
      Fill(bits, static_cast<int16_t>(byte == 0 ? 255 : -256), lanes);
      And(bits, bits, x, lanes);
      Cast(halves, bits, lanes);
      Cast(byte == 0 ? y : lanes.Scratch<T>(1), halves, lanes, RoundMode::CAST_RINT);
    }
    Add(y, y, lanes.Scratch<T>(1), lanes);
#else
    Cast(lanes.Scratch(0), x, lanes);
    Cast(y, lanes.Scratch(0), lanes, RoundMode::CAST_TRUNC);
#endif
  }
}

// Bytes take only the 0 and 1 of a bool.
template <typename Stored>
__aicore__ inline void Narrow(const LocalTensor<Stored>& y, const Floats& x, const Lanes& lanes) {
  if constexpr (sizeof(Stored) == 1) {
    Cast(lanes.Scratch<half>(0), x, lanes);
    Cast(y, lanes.Scratch<half>(0), lanes);
  } else if constexpr (kSame<Stored, half>) {
#ifdef MSOPGEN_310B
    // Its cast may stop at 65504, where rounding gives infinity from 65520 on.
    const Floats t = lanes.Scratch(0);
    Abs(t, x, lanes);
    Compare(lanes.Scratch<uint8_t>(1), t, 65520.0f, CMPMODE::LT, lanes);
    Muls(t, x, 1e38f, lanes);
    Where(t, lanes.Scratch<uint8_t>(1), x, t, lanes);
    Cast(y, t, lanes);
#else
    Cast(y, x, lanes);
#endif
  } else {
    Cast(y, x, lanes, RoundMode::CAST_RINT);
  }
}

// A cast saturates, so the integer is wrapped around first. The bits are the same for the signed type of that size.
template <typename Stored>
__aicore__ inline void Narrow(const LocalTensor<Stored>& y, const Ints& x, const Lanes& lanes) {
  const Ints wrapped = lanes.Scratch<int32_t>(0);
#ifdef MSOPGEN_310P
  constexpr int32_t kValues = 1 << 8 * sizeof(Stored);
  Adds(lanes.Scratch<int32_t>(1), x, kValues / 2, lanes);
  KeepBits(wrapped, lanes.Scratch<int32_t>(1), kValues - 1, lanes);
  Adds(wrapped, wrapped, -kValues / 2, lanes);
#else
  constexpr int32_t kDropped = 32 - 8 * sizeof(Stored);
  AscendC::ShiftLeft(As<uint32_t>(wrapped), As<uint32_t>(x), uint32_t{kDropped}, lanes.n);
  Barrier();
  AscendC::ShiftRight(wrapped, wrapped, kDropped, lanes.n);
  Barrier();
#endif
  if constexpr (sizeof(Stored) == 2) {
    Cast(As<int16_t>(y), wrapped, lanes);
  } else {
    Cast(As<int16_t>(wrapped), wrapped, lanes);
    Cast(As<half>(wrapped), As<int16_t>(wrapped), lanes);
    Cast(As<int8_t>(y), As<half>(wrapped), lanes);
  }
}

// The nearest whole numbers, as halves in the memory of y, which may be x. They are exact as far as a byte reaches.
__aicore__ inline void ToWholeHalves(const Floats& y, const Floats& x, const Lanes& lanes) {
#ifdef MSOPGEN_910B
  Cast(As<int16_t>(y), x, lanes, RoundMode::CAST_RINT);
  Cast(As<half>(y), As<int16_t>(y), lanes);
#else
  Nearest(y, x, lanes);
  Cast(As<half>(y), y, lanes);
#endif
}

// The value that a tensor of that type would hold.
template <typename Stored, typename T>
__aicore__ inline void Through(const LocalTensor<T>& y, const LocalTensor<T>& x, const Lanes& lanes) {
  if constexpr (sizeof(Stored) == sizeof(T) || !(kSame<T, float> ? sizeof(Stored) == 2 : sizeof(Stored) <= 2)) {
    Copy(y, x, lanes);
  } else {
    Narrow(lanes.Scratch<Stored>(0), x, lanes.After(1));
    Widen(y, lanes.Scratch<Stored>(0), lanes.After(1));
  }
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_LANES_H_
