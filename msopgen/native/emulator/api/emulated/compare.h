// Comparisons, which give packed bits, and the calls that choose elements by such bits.
#ifndef MSOPGEN_EMULATED_COMPARE_H_
#define MSOPGEN_EMULATED_COMPARE_H_

#include "tensors.h"

namespace AscendC {

#define MSOPGEN_SOURCE(n) MSOPGEN_STRIDED(src##n, 8)
#define MSOPGEN_DESTINATION MSOPGEN_STRIDED(dst, 8)

template <typename T, typename U>
MSOPGEN_API void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                         CMPMODE mode, uint32_t count) {
  emu::CompareInto(MSOPGEN_OP(Compare), dst.Use(), src0.Use(), src1.Use(), mode, emu::First(count));
}
template <typename T, typename U, bool isSetMask = true>
MSOPGEN_API void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                         CMPMODE mode, emu::Mask mask, emu::WideArgument repeats, const BinaryRepeatParams& p) {
  emu::CompareInto(MSOPGEN_OP(Compare), dst.Use(), MSOPGEN_SOURCE(0), MSOPGEN_SOURCE(1), mode,
                   emu::Repeats(mask, repeats, isSetMask));
}
// Into the compare register.
template <typename T, bool isSetMask = true>
MSOPGEN_API void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, emu::Mask mask,
                         const BinaryRepeatParams& p) {
  const int repeats = 1;
  emu::CompareInto(MSOPGEN_OP(Compare), {}, MSOPGEN_SOURCE(0), MSOPGEN_SOURCE(1), mode,
                   emu::Repeats(mask, repeats, isSetMask));
}

#define MSOPGEN_COMPARE_SCALAR(name)                                                                                 \
  template <typename T, typename U>                                                                                  \
  MSOPGEN_API void name(const LocalTensor<U>& dst, const LocalTensor<T>& src, const T scalar, CMPMODE mode,          \
                        uint32_t count) {                                                                            \
    emu::CompareInto(MSOPGEN_OP(CompareScalar), dst.Use(), src.Use(), emu::Scalar(scalar), mode, emu::First(count)); \
  }                                                                                                                  \
  template <typename T, typename U, bool isSetMask = true>                                                           \
  MSOPGEN_API void name(const LocalTensor<U>& dst, const LocalTensor<T>& src, const T scalar, CMPMODE mode,          \
                        emu::Mask mask, emu::WideArgument repeats, const UnaryRepeatParams& p) {                     \
    emu::CompareInto(MSOPGEN_OP(CompareScalar), dst.Use(), MSOPGEN_STRIDED(src, 16),                                 \
                     emu::Scalar(scalar), mode, emu::Repeats(mask, repeats, isSetMask));                             \
  }
MSOPGEN_COMPARE_SCALAR(CompareScalar)
MSOPGEN_COMPARE_SCALAR(Compares)
#undef MSOPGEN_COMPARE_SCALAR

template <typename T>
MSOPGEN_API void GetCmpMask(const LocalTensor<T>& dst) {
  emu::MoveCompareMask(MSOPGEN_OP(GetCmpMask), dst.Use());
}
template <typename T>
MSOPGEN_API void SetCmpMask(const LocalTensor<T>& src) {
  emu::MoveCompareMask(MSOPGEN_OP(SetCmpMask), src.Use());
}

template <typename T, typename U>
MSOPGEN_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
                        const LocalTensor<T>& src1, SELMODE mode, uint32_t count) {
  emu::SelectInto(MSOPGEN_OP(Select), dst.Use(), bits.Use(), src0.Use(), src1.Use(), mode, emu::First(count));
}
template <typename T, typename U>
MSOPGEN_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, T scalar,
                        SELMODE mode, uint32_t count) {
  emu::SelectInto(MSOPGEN_OP(Select), dst.Use(), bits.Use(), src0.Use(), emu::Scalar(scalar), mode, emu::First(count));
}
template <typename T, typename U, bool isSetMask = true>
MSOPGEN_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
                        const LocalTensor<T>& src1, SELMODE mode, emu::Mask mask, emu::WideArgument repeats,
                        const BinaryRepeatParams& p) {
  emu::SelectInto(MSOPGEN_OP(Select), MSOPGEN_DESTINATION, bits.Use(), MSOPGEN_SOURCE(0), MSOPGEN_SOURCE(1), mode,
                  emu::Repeats(mask, repeats, isSetMask));
}
template <typename T, typename U, bool isSetMask = true>
MSOPGEN_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, T scalar,
                        SELMODE mode, emu::Mask mask, emu::WideArgument repeats, const BinaryRepeatParams& p) {
  emu::SelectInto(MSOPGEN_OP(Select), MSOPGEN_DESTINATION, bits.Use(), MSOPGEN_SOURCE(0), emu::Scalar(scalar), mode,
                  emu::Repeats(mask, repeats, isSetMask));
}
// These two take the operand that they lack from the compare register.
template <typename T, typename U>
MSOPGEN_API void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
                        emu::WideArgument repeats, const BinaryRepeatParams& p) {
  emu::SelectInto(MSOPGEN_OP(Select), MSOPGEN_DESTINATION, bits.Use(), MSOPGEN_SOURCE(0), {},
                  SELMODE::VSEL_TENSOR_SCALAR_MODE, emu::Repeats(0, repeats, false));
}
template <typename T, SELMODE mode>
MSOPGEN_API void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
                        emu::WideArgument repeats, const BinaryRepeatParams& p) {
  emu::SelectInto(MSOPGEN_OP(Select), MSOPGEN_DESTINATION, {}, MSOPGEN_SOURCE(0), MSOPGEN_SOURCE(1), mode,
                  emu::Repeats(0, repeats, false));
}

#undef MSOPGEN_DESTINATION
#undef MSOPGEN_SOURCE

#define MSOPGEN_GATHERED src.Use(MSOPGEN_FIT(p.src0BlockStride, 8), MSOPGEN_FIT(p.src0RepeatStride, 16, p.repeatTimes))
template <typename T, typename U, GatherMaskMode mode = GatherMaskMode::VERSION_V2>
MSOPGEN_API void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                            const bool counted, const uint32_t count, const GatherMaskParams& p, uint64_t& kept) {
  emu::last_kept = kept = emu::Compress(MSOPGEN_OP(GatherMask), dst.Use(), MSOPGEN_GATHERED,
                                        pattern.Use(1, MSOPGEN_FIT(p.src1RepeatStride, 8, p.repeatTimes)), counted,
                                        count, MSOPGEN_FIT(p.repeatTimes, 16));
}
template <typename T, GatherMaskMode mode = GatherMaskMode::VERSION_V2>
MSOPGEN_API void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint8_t pattern,
                            const bool counted, const uint32_t count, const GatherMaskParams& p, uint64_t& kept) {
  emu::last_kept = kept = emu::Compress(MSOPGEN_OP(GatherMask), dst.Use(), MSOPGEN_GATHERED, emu::Scalar(pattern),
                                        counted, count, MSOPGEN_FIT(p.repeatTimes, 16));
}
#undef MSOPGEN_GATHERED

}  // namespace AscendC

#endif
