// Element-wise vector calls, each in its count form and its repeat form, and the state that they depend on.
#ifndef MSOPGEN_EMULATED_ELEMENTWISE_H_
#define MSOPGEN_EMULATED_ELEMENTWISE_H_

#include "tensors.h"

namespace AscendC {

inline void SetMaskCount() { emu::UseMaskMode(MaskMode::COUNTER); }
inline void SetMaskNorm() { emu::UseMaskMode(MaskMode::NORMAL); }
template <typename T, MaskMode mode = MaskMode::NORMAL>
MSOPGEN_API void SetVectorMask(const uint64_t high, const uint64_t low) {
  const uint64_t bits[] = {low, high};
  emu::UseMask(MSOPGEN_OP(SetVectorMask), bits);
}
template <typename T, MaskMode mode = MaskMode::NORMAL>
MSOPGEN_API void SetVectorMask(int32_t count) {
  const uint64_t total[] = {static_cast<uint64_t>(count), 0};
  emu::UseMask(MSOPGEN_OP(SetVectorMask), mode == MaskMode::COUNTER ? emu::Mask(total) : emu::Mask(count));
}
inline void ResetMask() { SetVectorMask<half>(FULL_MASK, FULL_MASK); }

// Not in the manual, but Huawei's own operators call it.
struct AscendCUtils {
  template <typename T, bool isSetMask = true>
  static void SetMask(uint64_t high, uint64_t low) {
    if (isSetMask) SetVectorMask<T>(high, low);
  }
  template <typename T, bool isSetMask = true>
  static void SetMask(int32_t count) {
    if (isSetMask) SetVectorMask<T>(count);
  }
  template <typename T, bool isSetMask = true>
  static void SetMaskCount() {
    if (isSetMask) AscendC::SetMaskCount();
  }
  template <typename T, bool isSetMask = true>
  static void SetMaskNorm() {
    if (isSetMask) AscendC::SetMaskNorm();
  }
  static void SetOverflow(uint64_t keeps) { emu::UseSaturation(SaturationMode::FLOAT, keeps != 1); }
  static int64_t GetRsvdCnt() { return emu::last_kept; }
  static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }
  static constexpr int32_t GetDefaultBlockNum() { return DEFAULT_BLK_NUM; }
  static constexpr int32_t GetC0Size() { return ONE_BLK_SIZE; }
  static constexpr int32_t GetC0Count(int32_t elementBytes) { return ONE_BLK_SIZE / elementBytes; }
  static void ResetMask() { AscendC::ResetMask(); }
};

template <SaturationMode mode>
void SetSaturationFlag(bool on) {
  emu::UseSaturation(mode, on);
}
template <SaturationMode mode>
bool GetSaturationFlag() {
  return emu::Saturates(mode);
}

#define MSOPGEN_UNARY_STRIDES MSOPGEN_STRIDED(dst, 16), MSOPGEN_STRIDED(src, 16)
#define MSOPGEN_BINARY_STRIDES MSOPGEN_STRIDED(dst, 8), MSOPGEN_STRIDED(src0, 8), MSOPGEN_STRIDED(src1, 8)

// Kernels pass these calls as template arguments, so each has one overload with the device's exact signature. The other
// takes any mask and number of repeats as they are.
#define MSOPGEN_EXACT_HEAD
#define MSOPGEN_EXACT_LANES uint64_t mask, const uint8_t repeats
#define MSOPGEN_ANY_HEAD , typename M, typename R
#define MSOPGEN_ANY_LANES M mask, const R repeats

#define MSOPGEN_UNARY_REPEATS(name, form)                                                                  \
  template <typename T, bool isSetMask = true MSOPGEN_##form##_HEAD>                                       \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, MSOPGEN_##form##_LANES,      \
                        const UnaryRepeatParams& p) {                                                      \
    emu::Elementwise(MSOPGEN_OP(name), MSOPGEN_UNARY_STRIDES, {}, emu::Repeats(mask, repeats, isSetMask)); \
  }
#define MSOPGEN_UNARY(name)                                                                           \
  template <typename T>                                                                               \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) { \
    emu::Elementwise(MSOPGEN_OP(name), dst.Use(), src.Use(), {}, emu::First(count));                  \
  }                                                                                                   \
  MSOPGEN_UNARY_REPEATS(name, EXACT)                                                                  \
  MSOPGEN_UNARY_REPEATS(name, ANY)
MSOPGEN_UNARY(Exp)
MSOPGEN_UNARY(Ln)
MSOPGEN_UNARY(Abs)
MSOPGEN_UNARY(Reciprocal)
MSOPGEN_UNARY(Sqrt)
MSOPGEN_UNARY(Rsqrt)
MSOPGEN_UNARY(Relu)
MSOPGEN_UNARY(Not)
#undef MSOPGEN_UNARY
#undef MSOPGEN_UNARY_REPEATS

// The sources have the type `Source`, and the variable arguments are the template's type parameters.
#define MSOPGEN_BINARY_REPEATS(name, call, Source, form, ...)                                                        \
  template <__VA_ARGS__, bool isSetMask = true MSOPGEN_##form##_HEAD>                                                \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1, \
                        MSOPGEN_##form##_LANES, const BinaryRepeatParams& p) {                                       \
    emu::Elementwise(MSOPGEN_OP(call), MSOPGEN_BINARY_STRIDES, emu::Repeats(mask, repeats, isSetMask));              \
  }
#define MSOPGEN_BINARY_AS(name, call, Source, Count, ...)                                                            \
  template <__VA_ARGS__>                                                                                             \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<Source>& src0, const LocalTensor<Source>& src1, \
                        Count count) {                                                                               \
    emu::Elementwise(MSOPGEN_OP(call), dst.Use(), src0.Use(), src1.Use(), emu::First(count));                        \
  }                                                                                                                  \
  MSOPGEN_BINARY_REPEATS(name, call, Source, EXACT, __VA_ARGS__)                                                     \
  MSOPGEN_BINARY_REPEATS(name, call, Source, ANY, __VA_ARGS__)
#define MSOPGEN_BINARY(name) MSOPGEN_BINARY_AS(name, name, T, const int32_t&, typename T)
#define MSOPGEN_MIXED(name, Count) MSOPGEN_BINARY_AS(name, name, U, Count, typename T, typename U)
MSOPGEN_BINARY(Add)
MSOPGEN_BINARY(Sub)
MSOPGEN_BINARY(Mul)
MSOPGEN_BINARY(Div)
MSOPGEN_BINARY(Max)
MSOPGEN_BINARY(Min)
MSOPGEN_BINARY(And)
MSOPGEN_BINARY(Or)
MSOPGEN_BINARY(AddRelu)
MSOPGEN_BINARY(SubRelu)
MSOPGEN_BINARY(FusedMulAdd)
MSOPGEN_BINARY(FusedMulAddRelu)
MSOPGEN_BINARY_AS(MulAddRelu, FusedMulAddRelu, T, const int32_t&, typename T)
MSOPGEN_MIXED(MulAddDst, const int32_t&)
MSOPGEN_MIXED(AddDeqRelu, const int32_t&)
MSOPGEN_MIXED(AddReluCast, const uint32_t)
MSOPGEN_MIXED(SubReluCast, const uint32_t)
MSOPGEN_MIXED(MulCast, const uint32_t)
template <bool isSetMask>
MSOPGEN_API void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0,
                            const LocalTensor<int32_t>& src1, emu::Mask mask, emu::WideArgument repeats,
                            const BinaryRepeatParams& p) {
  emu::Elementwise(MSOPGEN_OP(AddDeqRelu), MSOPGEN_BINARY_STRIDES, emu::Repeats(mask, repeats, isSetMask));
}
#undef MSOPGEN_MIXED
#undef MSOPGEN_BINARY
#undef MSOPGEN_BINARY_AS
#undef MSOPGEN_BINARY_REPEATS

#define MSOPGEN_SCALAR_REPEATS(name, Source, form, ...)                                                  \
  template <__VA_ARGS__, bool isSetMask = true MSOPGEN_##form##_HEAD>                                    \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, const Source& scalar, \
                        MSOPGEN_##form##_LANES, const UnaryRepeatParams& p) {                            \
    emu::Elementwise(MSOPGEN_OP(name), MSOPGEN_UNARY_STRIDES, emu::Scalar(scalar),                       \
                     emu::Repeats(mask, repeats, isSetMask));                                            \
  }
#define MSOPGEN_WITH_SCALAR_AS(name, Source, ...)                                                                \
  template <__VA_ARGS__, bool isSetMask = true>                                                                  \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<Source>& src, const Source& scalar,         \
                        const int32_t& count) {                                                                  \
    emu::Elementwise(MSOPGEN_OP(name), dst.Use(), src.Use(), emu::Scalar(scalar), emu::First(count, isSetMask)); \
  }                                                                                                              \
  MSOPGEN_SCALAR_REPEATS(name, Source, EXACT, __VA_ARGS__)                                                       \
  MSOPGEN_SCALAR_REPEATS(name, Source, ANY, __VA_ARGS__)
// Newer toolkits let a call name the scalar's type too, as in `Adds<half, half>`.
#define MSOPGEN_WITH_SCALAR(name)                                                                     \
  MSOPGEN_WITH_SCALAR_AS(name, T, typename T) MSOPGEN_WITH_SCALAR_AS(name, T, typename T, typename U)
MSOPGEN_WITH_SCALAR(Adds)
MSOPGEN_WITH_SCALAR(Muls)
MSOPGEN_WITH_SCALAR(Maxs)
MSOPGEN_WITH_SCALAR(Mins)
MSOPGEN_WITH_SCALAR(LeakyRelu)
MSOPGEN_WITH_SCALAR(ShiftLeft)
MSOPGEN_WITH_SCALAR(ShiftRight)
MSOPGEN_WITH_SCALAR_AS(Axpy, U, typename T, typename U)
#undef MSOPGEN_WITH_SCALAR
#undef MSOPGEN_WITH_SCALAR_AS
#undef MSOPGEN_SCALAR_REPEATS
#undef MSOPGEN_ANY_LANES
#undef MSOPGEN_ANY_HEAD
#undef MSOPGEN_EXACT_LANES
#undef MSOPGEN_EXACT_HEAD

template <typename T, bool isSetMask = true>
MSOPGEN_API void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, emu::Mask mask,
                            emu::WideArgument repeats, const UnaryRepeatParams& p, bool rounds) {
  emu::Elementwise(MSOPGEN_OP(ShiftRight), MSOPGEN_UNARY_STRIDES, emu::Scalar(scalar),
                   emu::Repeats(mask, repeats, isSetMask), rounds && std::is_signed_v<T> ? 1 : 0);
}

template <typename T, bool isSetMask = true>
MSOPGEN_API void Duplicate(const LocalTensor<T>& dst, const T& scalar, const int32_t& count) {
  emu::Elementwise(MSOPGEN_OP(Duplicate), dst.Use(), emu::Scalar(scalar), {}, emu::First(count, isSetMask));
}
template <typename T, bool isSetMask = true>
MSOPGEN_API void Duplicate(const LocalTensor<T>& dst, const T& scalar, emu::Mask mask, emu::WideArgument repeats,
                           emu::WideArgument dstBlkStride, emu::WideArgument dstRepStride) {
  emu::Elementwise(MSOPGEN_OP(Duplicate), dst.Use(MSOPGEN_FIT(dstBlkStride, 16), MSOPGEN_FIT(dstRepStride, 8, repeats)),
                   emu::Scalar(scalar), {}, emu::Repeats(mask, repeats, isSetMask));
}

// Not in the manual, but Huawei's own operators call it.
template <typename T>
MSOPGEN_API void DuplicateImpl(T* dst, const T& scalar, const int32_t& count) {
  emu::Elementwise(MSOPGEN_OP(Duplicate), emu::AtPointer(MSOPGEN_OP(Duplicate), dst), emu::Scalar(scalar), {},
                   emu::First(count));
}

template <typename T, typename U>
MSOPGEN_API void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode,
                      const uint32_t count) {
  emu::Convert(MSOPGEN_OP(Cast), dst.Use(), src.Use(), mode, emu::First(count));
}
template <typename T, typename U, bool isSetMask = true>
MSOPGEN_API void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode, emu::Mask mask,
                      emu::WideArgument repeats, const UnaryRepeatParams& p) {
  emu::Convert(MSOPGEN_OP(Cast), MSOPGEN_UNARY_STRIDES, mode, emu::Repeats(mask, repeats, isSetMask));
}

namespace emu {
inline VdeqInfo Uniform(float scale, int16_t offset, bool is_signed) {
  VdeqInfo info;
  for (int i = 0; i < VDEQ_TENSOR_SIZE; ++i)
    info.vdeqScale[i] = scale, info.vdeqOffset[i] = offset, info.vdeqSignMode[i] = is_signed;
  return info;
}
}  // namespace emu

inline MSOPGEN_API void SetDeqScale(half scale) {
  emu::UseDeqScale(MSOPGEN_OP(SetDeqScale), emu::Uniform(scale, 0, true));
}
inline MSOPGEN_API void SetDeqScale(float scale, int16_t offset, bool signMode) {
  emu::UseDeqScale(MSOPGEN_OP(SetDeqScale), emu::Uniform(scale, offset, signMode));
}
template <typename T>
MSOPGEN_API void SetDeqScale(const LocalTensor<T>&, const VdeqInfo& info) {
  emu::UseDeqScale(MSOPGEN_OP(SetDeqScale), info);
}

#define MSOPGEN_CAST_DEQ(name)                                                                                      \
  template <typename T, typename U, bool isVecDeq = true, bool halfBlock = true>                                    \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, const uint32_t count) {               \
    emu::Dequantize(MSOPGEN_OP(CastDeq), dst.Use(), src.Use(), halfBlock, emu::First(count));                       \
  }                                                                                                                 \
  template <typename T, typename U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true>             \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<U>& src, emu::Mask mask,                       \
                        emu::WideArgument repeats, const UnaryRepeatParams& p) {                                    \
    emu::Dequantize(MSOPGEN_OP(CastDeq), MSOPGEN_UNARY_STRIDES, halfBlock, emu::Repeats(mask, repeats, isSetMask)); \
  }
MSOPGEN_CAST_DEQ(CastDeq)
MSOPGEN_CAST_DEQ(CastDequant)
#undef MSOPGEN_CAST_DEQ
#undef MSOPGEN_BINARY_STRIDES
#undef MSOPGEN_UNARY_STRIDES

}  // namespace AscendC

#endif
