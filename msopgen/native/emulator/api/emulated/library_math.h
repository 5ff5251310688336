// The library's element-wise functions. Each takes a scratch tensor or not, and a count or not.
#ifndef MSOPGEN_EMULATED_LIBRARY_MATH_H_
#define MSOPGEN_EMULATED_LIBRARY_MATH_H_

#include "tensors.h"

namespace AscendC {

namespace emu {
inline Scratch Room(const LocalTensor<uint8_t>& tensor) { return {tensor.Use(), tensor.GetSize()}; }
}  // namespace emu

// `head` and `inputs` are parenthesised lists. Without a count, a call covers the tensor `sized`.
#define MSOPGEN_LIST(...) __VA_ARGS__
#define MSOPGEN_LIBRARY(name, head, inputs, a, b, sized, extra)                                                 \
  template <MSOPGEN_LIST head>                                                                                  \
  MSOPGEN_API void name(const LocalTensor<T>& dst, MSOPGEN_LIST inputs, const LocalTensor<uint8_t>& scratch,    \
                        const uint32_t count) {                                                                 \
    emu::Library(MSOPGEN_OP(name), emu::Room(scratch), dst.Use(), a, b, count, isReuseSource, extra);           \
  }                                                                                                             \
  template <MSOPGEN_LIST head>                                                                                  \
  MSOPGEN_API void name(const LocalTensor<T>& dst, MSOPGEN_LIST inputs, const LocalTensor<uint8_t>& scratch) {  \
    emu::Library(MSOPGEN_OP(name), emu::Room(scratch), dst.Use(), a, b, sized.GetSize(), isReuseSource, extra); \
  }                                                                                                             \
  template <MSOPGEN_LIST head>                                                                                  \
  MSOPGEN_API void name(const LocalTensor<T>& dst, MSOPGEN_LIST inputs, const uint32_t count) {                 \
    emu::Library(MSOPGEN_OP(name), {}, dst.Use(), a, b, count, isReuseSource, extra);                           \
  }                                                                                                             \
  template <MSOPGEN_LIST head>                                                                                  \
  MSOPGEN_API void name(const LocalTensor<T>& dst, MSOPGEN_LIST inputs) {                                       \
    emu::Library(MSOPGEN_OP(name), {}, dst.Use(), a, b, sized.GetSize(), isReuseSource, extra);                 \
  }
#define MSOPGEN_REUSE (typename T, bool isReuseSource = false)
#define MSOPGEN_PRECISION                                                                            \
  (typename T, bool highPrecision = false, bool highPerformance = false, bool isReuseSource = false)
#define MSOPGEN_OF_ONE_WITH(name, head) MSOPGEN_LIBRARY(name, head, (const LocalTensor<T>& src), src.Use(), {}, src, 0)
#define MSOPGEN_OF_ONE(name) MSOPGEN_OF_ONE_WITH(name, MSOPGEN_REUSE)
#define MSOPGEN_OF_TWO(name)                                                                                       \
  MSOPGEN_LIBRARY(name, MSOPGEN_REUSE, (const LocalTensor<T>& a, const LocalTensor<T>& b), a.Use(), b.Use(), a, 0)

MSOPGEN_OF_ONE(Sin)
MSOPGEN_OF_ONE(Cos)
MSOPGEN_OF_ONE(Tan)
MSOPGEN_OF_ONE(Asin)
MSOPGEN_OF_ONE(Acos)
MSOPGEN_OF_ONE(Atan)
MSOPGEN_OF_ONE(Sinh)
MSOPGEN_OF_ONE(Cosh)
MSOPGEN_OF_ONE(Tanh)
MSOPGEN_OF_ONE(Asinh)
MSOPGEN_OF_ONE(Acosh)
MSOPGEN_OF_ONE(Atanh)
MSOPGEN_OF_ONE(Erf)
MSOPGEN_OF_ONE(Erfc)
MSOPGEN_OF_ONE(Lgamma)
MSOPGEN_OF_ONE(Digamma)
MSOPGEN_OF_ONE(Log)
MSOPGEN_OF_ONE(Log2)
MSOPGEN_OF_ONE(Log10)
MSOPGEN_OF_ONE(Floor)
MSOPGEN_OF_ONE(Ceil)
MSOPGEN_OF_ONE(Round)
MSOPGEN_OF_ONE(Trunc)
MSOPGEN_OF_ONE(Frac)
MSOPGEN_OF_ONE(Sign)
MSOPGEN_OF_ONE(Sigmoid)
MSOPGEN_OF_ONE(Silu)
MSOPGEN_OF_ONE_WITH(Gelu, MSOPGEN_PRECISION)
MSOPGEN_OF_ONE_WITH(FasterGelu, MSOPGEN_PRECISION)
MSOPGEN_OF_ONE_WITH(FasterGeluV2, MSOPGEN_PRECISION)
MSOPGEN_OF_ONE_WITH(Exp, (typename T, uint8_t taylorExpandLevel, bool isReuseSource = false))
MSOPGEN_OF_TWO(Power)
MSOPGEN_OF_TWO(Fmod)
MSOPGEN_OF_TWO(Xor)
MSOPGEN_OF_TWO(GeGLU)
MSOPGEN_OF_TWO(ReGlu)
MSOPGEN_LIBRARY(Power, MSOPGEN_REUSE, (const LocalTensor<T>& a, const T& b), a.Use(), emu::Scalar(b), a, 0)
MSOPGEN_LIBRARY(Power, MSOPGEN_REUSE, (const T& a, const LocalTensor<T>& b), emu::Scalar(a), b.Use(), b, 0)
MSOPGEN_LIBRARY(SwiGLU, MSOPGEN_REUSE, (const LocalTensor<T>& a, const LocalTensor<T>& b, const float& beta), a.Use(),
                b.Use(), a, beta)

#undef MSOPGEN_OF_TWO
#undef MSOPGEN_OF_ONE
#undef MSOPGEN_OF_ONE_WITH
#undef MSOPGEN_PRECISION
#undef MSOPGEN_REUSE
#undef MSOPGEN_LIBRARY
#undef MSOPGEN_LIST

#define MSOPGEN_CLAMP(name)                                                                                          \
  template <typename T, bool isReuseSource = false>                                                                  \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,   \
                        const T limit, const uint32_t count) {                                                       \
    emu::Library(MSOPGEN_OP(name), emu::Room(scratch), dst.Use(), src.Use(), emu::Scalar(limit), count);             \
  }                                                                                                                  \
  template <typename T, bool isReuseSource = false>                                                                  \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T limit, const uint32_t count) { \
    emu::Library(MSOPGEN_OP(name), {}, dst.Use(), src.Use(), emu::Scalar(limit), count);                             \
  }
MSOPGEN_CLAMP(ClampMax)
MSOPGEN_CLAMP(ClampMin)
#undef MSOPGEN_CLAMP

template <typename T, bool isReuseSource = false>
MSOPGEN_API void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, const T beta) {
  emu::Elementwise(MSOPGEN_OP(Swish), dst.Use(), src.Use(), emu::Scalar(beta), emu::First(count));
}

template <typename T, typename U, bool isReuseSource = false>
MSOPGEN_API void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U scalar,
                      const LocalTensor<uint8_t>& scratch, const uint32_t count) {
  emu::Library(MSOPGEN_OP(Axpy), emu::Room(scratch), dst.Use(), src.Use(), emu::Scalar(scalar), count);
}

#define MSOPGEN_PROGRESSION(name)                                                                                      \
  template <typename T>                                                                                                \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const T first, const T step, const int32_t count) {                 \
    emu::CountFrom(MSOPGEN_OP(ArithProgression), dst.Use(), emu::Scalar(first), emu::Scalar(step), emu::First(count)); \
  }
MSOPGEN_PROGRESSION(ArithProgression)
MSOPGEN_PROGRESSION(Arange)
#undef MSOPGEN_PROGRESSION

}  // namespace AscendC

#endif
