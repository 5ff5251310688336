// The vector calls of formulas. Each is followed by a barrier, so that they are right with --cce-auto-sync=off too.
#ifndef MSOPGEN_FORMULA_VECTOR_H_
#define MSOPGEN_FORMULA_VECTOR_H_

#include "kernel_operator.h"

// Older toolkits name the chip in __CCE_AICORE__, and newer ones in __NPU_ARCH__.
#if defined(__NPU_ARCH__) ? __NPU_ARCH__ == 2002 : __CCE_AICORE__ == 200
#define MSOPGEN_310P 1
#elif defined(__NPU_ARCH__) ? __NPU_ARCH__ == 3002 : __CCE_AICORE__ == 300
#define MSOPGEN_310B 1
#else
#define MSOPGEN_910B 1
#endif

namespace msopgen {
namespace formula {

using AscendC::CMPMODE;
using AscendC::HardEvent;
using AscendC::LocalTensor;
using AscendC::RoundMode;
using Bytes = LocalTensor<uint8_t>;
using Floats = LocalTensor<float>;
using Ints = LocalTensor<int32_t>;
using Mask = LocalTensor<uint8_t>;  // one bit for each element

constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kBlockLanes = 8;
constexpr uint32_t kLanes = 64;  // in one repeat of a vector instruction

template <typename A, typename B>
constexpr bool kSame = false;
template <typename A>
constexpr bool kSame<A, A> = true;

// An argument that takes no part in deducing T.
template <typename T>
struct Given {
  using Type = T;
};

template <typename T>
__aicore__ inline T RoundUp(T value, T unit) { return (value + unit - 1) / unit * unit; }

template <typename T>
__aicore__ inline T Least(T a, T b) { return a < b ? a : b; }

template <typename To, typename From>
__aicore__ inline LocalTensor<To> As(const LocalTensor<From>& tensor) { return tensor.template ReinterpretCast<To>(); }

// The chips have no 64-bit vector arithmetic, so such integers are held as two tensors of words.
template <typename T>
struct Wide {
  __aicore__ inline Wide operator[](uint32_t offset) const { return {low[offset], high[offset]}; }

  Ints low, high;
};

template <typename T>
struct Held {
  using Type = LocalTensor<T>;
  static constexpr uint32_t kSlots = 1;
  __aicore__ static inline Type In(const Floats& memory, uint32_t) { return As<T>(memory); }
};

template <typename T>
struct HeldWide {
  using Type = Wide<T>;
  static constexpr uint32_t kSlots = 2;
  __aicore__ static inline Type In(const Floats& memory, uint32_t length) {
    return {As<int32_t>(memory), As<int32_t>(memory[length])};
  }
};

template <>
struct Held<int64_t> : HeldWide<int64_t> {};
template <>
struct Held<uint64_t> : HeldWide<uint64_t> {};

template <typename T>
using TensorOf = typename Held<T>::Type;

// The number of elements to compute, and tensors that a function may overwrite. msopgen finds how many of those a
// function needs from the numbers that its body gives to Scratch and After.
struct Lanes {
  template <typename T = float>
  __aicore__ inline TensorOf<T> Scratch(uint32_t index) const { return Held<T>::In(scratch[index * length], length); }

  // For a function that is called while the first `kept` scratch tensors are in use.
  __aicore__ inline Lanes After(uint32_t kept) const { return Lanes{n, length, scratch[kept * length]}; }

  __aicore__ inline Lanes Of(uint32_t count) const { return Lanes{count, length, scratch}; }

  uint32_t n;
  uint32_t length;  // from one scratch tensor to the next
  Floats scratch;
};

__aicore__ inline void Barrier() { AscendC::PipeBarrier<PIPE_V>(); }

// The second pipe waits for all that the first has been given.
template <HardEvent kEvent>
__aicore__ inline void Order() {
  const auto id = static_cast<event_t>(GetTPipePtr()->FetchEventID(kEvent));
  AscendC::SetFlag<kEvent>(id);
  AscendC::WaitFlag<kEvent>(id);
}

// All of these work in place.

#define MSOPGEN_UNARY(Name, Call)                                                           \
  __aicore__ inline void Name(const Floats& y, const Floats& x, const Lanes& lanes) {       \
    AscendC::Call(y, x, lanes.n);                                                           \
    Barrier();                                                                              \
  }
#define MSOPGEN_BINARY(Name)                                                                             \
  template <typename T>                                                                                  \
  __aicore__ inline void Name(const LocalTensor<T>& y, const LocalTensor<T>& a, const LocalTensor<T>& b, \
                              const Lanes& lanes) {                                                      \
    AscendC::Name(y, a, b, lanes.n);                                                                     \
    Barrier();                                                                                           \
  }
#define MSOPGEN_WITH_NUMBER(Name)                                                                           \
  template <typename T>                                                                                     \
  __aicore__ inline void Name(const LocalTensor<T>& y, const LocalTensor<T>& a, typename Given<T>::Type b,  \
                              const Lanes& lanes) {                                                         \
    AscendC::Name(y, a, b, lanes.n);                                                                        \
    Barrier();                                                                                              \
  }
MSOPGEN_UNARY(Abs, Abs)
MSOPGEN_UNARY(Exp, Exp)
MSOPGEN_UNARY(Log, Ln)
MSOPGEN_UNARY(Sqrt, Sqrt)
MSOPGEN_BINARY(Add)
MSOPGEN_BINARY(Sub)
MSOPGEN_BINARY(Mul)
MSOPGEN_BINARY(Div)
MSOPGEN_BINARY(Max)
MSOPGEN_BINARY(Min)
MSOPGEN_WITH_NUMBER(Adds)
MSOPGEN_WITH_NUMBER(Muls)
MSOPGEN_WITH_NUMBER(Maxs)
MSOPGEN_WITH_NUMBER(Mins)
MSOPGEN_WITH_NUMBER(Axpy)
#undef MSOPGEN_UNARY
#undef MSOPGEN_BINARY
#undef MSOPGEN_WITH_NUMBER

template <typename T>
__aicore__ inline void Fill(const LocalTensor<T>& y, typename Given<T>::Type value, const Lanes& lanes) {
  if constexpr (kSame<T, uint8_t>) {
    AscendC::Duplicate(As<uint16_t>(y), static_cast<uint16_t>(value ? 0xffff : 0), (lanes.n + 15) / 16);
  } else {
    AscendC::Duplicate(y, value, lanes.n);
  }
  Barrier();
}

// The instructions on bits take only 16-bit words.
template <typename T>
__aicore__ inline uint32_t WordsIn(const Lanes& lanes) {
  return kSame<T, uint8_t> ? (lanes.n + 15) / 16 : lanes.n * static_cast<uint32_t>(sizeof(T) / 2);
}

template <typename T>
__aicore__ inline void And(const LocalTensor<T>& y, const LocalTensor<T>& a, const LocalTensor<T>& b,
                           const Lanes& lanes) {
  AscendC::And(As<uint16_t>(y), As<uint16_t>(a), As<uint16_t>(b), WordsIn<T>(lanes));
  Barrier();
}

template <typename T>
__aicore__ inline void Or(const LocalTensor<T>& y, const LocalTensor<T>& a, const LocalTensor<T>& b,
                          const Lanes& lanes) {
  AscendC::Or(As<uint16_t>(y), As<uint16_t>(a), As<uint16_t>(b), WordsIn<T>(lanes));
  Barrier();
}

template <typename T>
__aicore__ inline void Not(const LocalTensor<T>& y, const LocalTensor<T>& x, const Lanes& lanes) {
  AscendC::Not(As<uint16_t>(y), As<uint16_t>(x), WordsIn<T>(lanes));
  Barrier();
}

// The 310B has no DataCopy within the Unified Buffer.
template <typename T>
__aicore__ inline void Copy(const LocalTensor<T>& y, const LocalTensor<T>& x, const Lanes& lanes) {
  if constexpr (kSame<T, uint8_t>) {
    Or(y, x, x, lanes);
  } else {
    Adds(As<int32_t>(y), As<int32_t>(x), 0, lanes);
  }
}

// Select has no integer form, but only moves bits.
template <typename T>
__aicore__ inline void Where(const LocalTensor<T>& y, const Mask& mask, const LocalTensor<T>& a,
                             const LocalTensor<T>& b, const Lanes& lanes) {
  AscendC::Select(As<float>(y), mask, As<float>(a), As<float>(b), AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE, lanes.n);
  Barrier();
}

__aicore__ inline void Where(const Floats& y, const Mask& mask, const Floats& a, float b, const Lanes& lanes) {
  AscendC::Select(y, mask, a, b, AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, lanes.n);
  Barrier();
}

// From here on, a result must not share memory with an argument, except that of a cast to a type that is no wider.

// Comparisons take whole repeats. NE is false for NaN, so formulas negate EQ.
__aicore__ inline void Compare(const Mask& y, const Floats& a, const Floats& b, CMPMODE mode, const Lanes& lanes) {
  AscendC::Compare(y, a, b, mode, RoundUp(lanes.n, kLanes));
  Barrier();
}

__aicore__ inline void Compare(const Mask& y, const Floats& a, float b, CMPMODE mode, const Lanes& lanes) {
  AscendC::CompareScalar(y, a, b, mode, RoundUp(lanes.n, kLanes));
  Barrier();
}

template <typename To, typename From>
__aicore__ inline void Cast(const LocalTensor<To>& y, const LocalTensor<From>& x, const Lanes& lanes,
                            RoundMode mode = RoundMode::CAST_NONE) {
  AscendC::Cast(y, x, mode, lanes.n);
  Barrier();
}

template <typename T>
__aicore__ inline void CountFrom(const LocalTensor<T>& y, typename Given<T>::Type first, const Lanes& lanes) {
  AscendC::CreateVecIndex(y, first, lanes.n);
  Barrier();
}

// The offsets are in bytes, from `base`. Gather keeps its number of repeats in 8 bits.
template <typename T>
__aicore__ inline void Gather(const LocalTensor<T>& y, const LocalTensor<T>& x, const Ints& offsets, uint32_t base,
                              const Lanes& lanes) {
  for (uint32_t done = 0; done < lanes.n; done += 255 * kLanes) {
    AscendC::Gather(y[done], x, As<uint32_t>(offsets[done]), base, Least(lanes.n - done, 255 * kLanes));
  }
  Barrier();
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_VECTOR_H_
