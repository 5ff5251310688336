// The masks, casts and roundings of formulas, from the vector calls that the 910B, the 310B and the 310P all have.
// Values are float or int32_t. Unless a comment says otherwise, a result must not share memory with an argument.
#ifndef MSOPGEN_FORMULA_LANES_H_
#define MSOPGEN_FORMULA_LANES_H_

#include "kernel_operator.h"

#if defined(__CCE_AICORE__) && __CCE_AICORE__ == 200
#define MSOPGEN_310P 1
#endif

namespace msopgen {
namespace formula {

using AscendC::CMPMODE;
using AscendC::LocalTensor;
using AscendC::RoundMode;
using Floats = LocalTensor<float>;
using Ints = LocalTensor<int32_t>;
using Mask = LocalTensor<uint8_t>;  // one bit for each element

constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kLanes = 64;  // in one repeat of a vector instruction
constexpr float kInfinity = __builtin_inff();
constexpr float kNan = __builtin_nanf("");
// Adding it to a float below 2^22 leaves the nearest whole number in the low bits.
constexpr float kRounder = 12582912.0f;
constexpr int32_t kRounderBits = 0x4b400000;

template <typename A, typename B>
constexpr bool kSame = false;
template <typename A>
constexpr bool kSame<A, A> = true;

template <typename T>
__aicore__ inline T RoundUp(T value, T unit) { return (value + unit - 1) / unit * unit; }

template <typename To, typename From>
__aicore__ inline LocalTensor<To> As(const LocalTensor<From>& tensor) { return tensor.template ReinterpretCast<To>(); }

// The number of elements to compute, in whole repeats, and tensors that a function may overwrite.
struct Lanes {
  template <typename T = float>
  __aicore__ inline LocalTensor<T> Scratch(uint32_t index) const { return As<T>(scratch[index * capacity]); }

  // For a function that is called while the first `kept` scratch tensors are in use.
  __aicore__ inline Lanes After(uint32_t kept) const { return Lanes{n, capacity, scratch[kept * capacity]}; }

  uint32_t n;
  uint32_t capacity;
  Floats scratch;
};

// The 310B has no DataCopy within the Unified Buffer.
template <typename T>
__aicore__ inline void Copy(const LocalTensor<T>& y, const LocalTensor<T>& x, const Lanes& lanes) {
  if constexpr (kSame<T, uint8_t>) {
    AscendC::Or(As<uint16_t>(y), As<uint16_t>(x), As<uint16_t>(x), lanes.n / 16);
  } else {
    AscendC::Adds(As<int32_t>(y), As<int32_t>(x), 0, lanes.n);
  }
}

// These work in place too.

__aicore__ inline void And(const Mask& y, const Mask& a, const Mask& b, const Lanes& lanes) {
  AscendC::And(As<uint16_t>(y), As<uint16_t>(a), As<uint16_t>(b), lanes.n / 16);
}

__aicore__ inline void Or(const Mask& y, const Mask& a, const Mask& b, const Lanes& lanes) {
  AscendC::Or(As<uint16_t>(y), As<uint16_t>(a), As<uint16_t>(b), lanes.n / 16);
}

__aicore__ inline void Not(const Mask& y, const Mask& x, const Lanes& lanes) {
  AscendC::Not(As<uint16_t>(y), As<uint16_t>(x), lanes.n / 16);
}

__aicore__ inline void Fill(const Mask& y, bool value, const Lanes& lanes) {
  AscendC::Duplicate(As<uint16_t>(y), static_cast<uint16_t>(value ? 0xffff : 0), lanes.n / 16);
}

// Select has no integer form, but only moves bits.
template <typename T>
__aicore__ inline void Where(const LocalTensor<T>& y, const Mask& mask, const LocalTensor<T>& a,
                             const LocalTensor<T>& b, const Lanes& lanes) {
  AscendC::Select(As<float>(y), mask, As<float>(a), As<float>(b), AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, lanes.n);
}

__aicore__ inline void Where(const Floats& y, const Mask& mask, const Floats& a, float b, const Lanes& lanes) {
  AscendC::Select(y, mask, a, b, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, lanes.n);
}

// For |x| < 2^22.
__aicore__ inline void Nearest(const Floats& y, const Floats& x, const Lanes& lanes) {
  AscendC::Adds(y, x, kRounder, lanes.n);
  AscendC::Adds(y, y, -kRounder, lanes.n);
}

// The same, as an integer in the memory of x.
__aicore__ inline Ints NearestInt(const Floats& x, const Lanes& lanes) {
  AscendC::Adds(x, x, kRounder, lanes.n);
  AscendC::Adds(As<int32_t>(x), As<int32_t>(x), -kRounderBits, lanes.n);
  return As<int32_t>(x);
}

// From here on they do not.

template <typename T>
__aicore__ inline void KeepBits(const LocalTensor<T>& y, const LocalTensor<T>& x, int32_t bits, const Lanes& lanes) {
  AscendC::Duplicate(As<int32_t>(y), bits, lanes.n);
  AscendC::And(As<uint16_t>(y), As<uint16_t>(y), As<uint16_t>(x), lanes.n * 2);
}

// Gives y, which is not negative, the sign of x.
__aicore__ inline void TakeSign(const Floats& y, const Floats& x, const Lanes& lanes) {
  KeepBits(lanes.Scratch(0), x, -2147483647 - 1, lanes);
  AscendC::Or(As<uint16_t>(y), As<uint16_t>(y), lanes.Scratch<uint16_t>(0), lanes.n * 2);
}

// 1 where the mask is set, and 0 elsewhere.
template <typename T>
__aicore__ inline void FromMask(const LocalTensor<T>& y, const Mask& mask, const Lanes& lanes) {
  AscendC::Duplicate(y, static_cast<T>(1), lanes.n);
  Where(As<float>(y), mask, As<float>(y), 0.0f, lanes);
}

// The chips order only floats. A difference that wraps around is still not zero, so this is exact.
__aicore__ inline void Compare(const Mask& y, const Ints& a, const Ints& b, CMPMODE mode, const Lanes& lanes) {
  const Ints difference = lanes.Scratch<int32_t>(0);
  const Floats distance = lanes.Scratch(1);
  if (mode == CMPMODE::EQ || mode == CMPMODE::NE) {
    AscendC::Sub(difference, a, b, lanes.n);
  } else {
    AscendC::Max(difference, a, b, lanes.n);
    AscendC::Sub(difference, difference, mode == CMPMODE::LT || mode == CMPMODE::GE ? a : b, lanes.n);
  }
  AscendC::Cast(distance, difference, RoundMode::CAST_NONE, lanes.n);
  const bool when_zero = mode == CMPMODE::EQ || mode == CMPMODE::GE || mode == CMPMODE::LE;
  AscendC::CompareScalar(y, distance, 0.0f, when_zero ? CMPMODE::EQ : CMPMODE::NE, lanes.n);
}

template <RoundMode kMode>
__aicore__ inline void Round(const Floats& y, const Floats& x, const Lanes& lanes) {
#ifdef MSOPGEN_310P
  // It has no cast from float to float. From 2^23 on, every float is whole.
  const Floats size = lanes.Scratch(0);
  const Mask mask = lanes.Scratch<uint8_t>(1);
  AscendC::Abs(size, x, lanes.n);
  AscendC::Adds(y, size, 8388608.0f, lanes.n);
  AscendC::Adds(y, y, -8388608.0f, lanes.n);
  AscendC::CompareScalar(mask, size, 8388608.0f, CMPMODE::LT, lanes.n);
  Where(y, mask, y, size, lanes);
  if constexpr (kMode == RoundMode::CAST_TRUNC) AscendC::Compare(mask, y, size, CMPMODE::GT, lanes.n);
  if constexpr (kMode != RoundMode::CAST_TRUNC) TakeSign(y, x, lanes);
  if constexpr (kMode == RoundMode::CAST_FLOOR) AscendC::Compare(mask, y, x, CMPMODE::GT, lanes.n);
  if constexpr (kMode == RoundMode::CAST_CEIL) AscendC::Compare(mask, y, x, CMPMODE::LT, lanes.n);
  if constexpr (kMode != RoundMode::CAST_RINT) {
    AscendC::Adds(size, y, kMode == RoundMode::CAST_CEIL ? 1.0f : -1.0f, lanes.n);
    Where(y, mask, size, y, lanes);
    TakeSign(y, x, lanes);
  }
#else
  AscendC::Cast(y, x, kMode, lanes.n);
#endif
}

template <RoundMode kMode = RoundMode::CAST_TRUNC>
__aicore__ inline void ToInt(const Ints& y, const Floats& x, const Lanes& lanes) {
#ifdef MSOPGEN_310P
  // Its manual lists no cast from float to int32_t, so this goes by halves of 16 bits.
  const Floats low = As<float>(y);
  const Floats high = lanes.Scratch(0);
  const Floats part = lanes.Scratch(1);
  Round<kMode>(low, x, lanes);
  AscendC::Muls(high, low, 1.0f / 65536, lanes.n);
  Nearest(high, high, lanes);
  AscendC::Muls(part, high, 65536.0f, lanes.n);
  AscendC::Sub(low, low, part, lanes.n);
  AscendC::Muls(As<int32_t>(part), NearestInt(high, lanes), 65536, lanes.n);
  AscendC::Add(y, NearestInt(low, lanes), As<int32_t>(part), lanes.n);
#else
  AscendC::Cast(y, x, kMode, lanes.n);
#endif
}

// From the type of a tensor to the type that it is computed in. A bool becomes a float.
template <typename T, typename Stored>
__aicore__ inline void Widen(const LocalTensor<T>& y, const LocalTensor<Stored>& x, const Lanes& lanes) {
  if constexpr (sizeof(Stored) == 1) {
    const LocalTensor<half> halves = lanes.Scratch<half>(0);
    AscendC::Cast(halves, x, RoundMode::CAST_NONE, lanes.n);
    AscendC::Cast(y, halves, kSame<T, float> ? RoundMode::CAST_NONE : RoundMode::CAST_RINT, lanes.n);
  } else if constexpr (kSame<T, float>) {
    AscendC::Cast(y, x, RoundMode::CAST_NONE, lanes.n);
  } else {
#ifdef MSOPGEN_310P
    // It casts int16_t only to half, which holds one byte of it exactly.
    const LocalTensor<int16_t> bits = lanes.Scratch<int16_t>(0);
    const LocalTensor<half> halves = lanes.Scratch<half>(0)[lanes.n];
    for (uint32_t byte = 0; byte < 2; ++byte) {
      AscendC::Duplicate(bits, static_cast<int16_t>(byte == 0 ? 255 : -256), lanes.n);
      AscendC::And(bits, bits, x, lanes.n);
      AscendC::Cast(halves, bits, RoundMode::CAST_NONE, lanes.n);
      AscendC::Cast(byte == 0 ? y : lanes.Scratch<T>(1), halves, RoundMode::CAST_RINT, lanes.n);
    }
    AscendC::Add(y, y, lanes.Scratch<T>(1), lanes.n);
#else
    AscendC::Cast(lanes.Scratch(0), x, RoundMode::CAST_NONE, lanes.n);
    ToInt(y, lanes.Scratch(0), lanes);
#endif
  }
}

template <typename Stored>
__aicore__ inline void Narrow(const LocalTensor<Stored>& y, const Floats& x, const Lanes& lanes) {
  if constexpr (kSame<Stored, half>) {
    // The cast would cap a finite value at 65504. Scaling by 2^112 and back makes it infinite, and changes no other.
    AscendC::Muls(lanes.Scratch(0), x, 5.192296858534828e33f, lanes.n);
    AscendC::Muls(lanes.Scratch(0), lanes.Scratch(0), 1.925929944387236e-34f, lanes.n);
    AscendC::Cast(y, lanes.Scratch(0), RoundMode::CAST_NONE, lanes.n);
  } else {
    AscendC::Cast(y, x, RoundMode::CAST_RINT, lanes.n);
  }
}

// A cast saturates, so the integer is wrapped around first.
template <typename Stored>
__aicore__ inline void Narrow(const LocalTensor<Stored>& y, const Ints& x, const Lanes& lanes) {
  constexpr int32_t kValues = 1 << (8 * sizeof(Stored));
  constexpr int32_t kLowest = kSame<Stored, uint8_t> ? 0 : -kValues / 2;
  const Ints shifted = lanes.Scratch<int32_t>(0);
  const Ints wrapped = lanes.Scratch<int32_t>(1);
  AscendC::Adds(shifted, x, -kLowest, lanes.n);
  KeepBits(wrapped, shifted, kValues - 1, lanes);
  AscendC::Adds(wrapped, wrapped, kLowest, lanes.n);
  if constexpr (sizeof(Stored) == 2) {
    AscendC::Cast(y, wrapped, RoundMode::CAST_NONE, lanes.n);
  } else {
    AscendC::Cast(As<float>(shifted), wrapped, RoundMode::CAST_NONE, lanes.n);
    AscendC::Cast(As<half>(wrapped), As<float>(shifted), RoundMode::CAST_NONE, lanes.n);
    AscendC::Cast(y, As<half>(wrapped), RoundMode::CAST_NONE, lanes.n);
  }
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_LANES_H_
