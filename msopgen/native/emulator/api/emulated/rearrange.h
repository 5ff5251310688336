// Calls that move elements within the Unified Buffer without changing them, and the one that counts.
#ifndef MSOPGEN_EMULATED_REARRANGE_H_
#define MSOPGEN_EMULATED_REARRANGE_H_

#include "tensors.h"

namespace AscendC {

template <typename T>
MSOPGEN_API void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, emu::WideArgument repeats,
                      const BrcbRepeatParams& p) {
  emu::SpreadToBlocks(MSOPGEN_OP(Brcb),
                      dst.Use(MSOPGEN_FIT(p.dstBlkStride, 16), MSOPGEN_FIT(p.dstRepStride, 16, repeats)),
                      src.Use(), MSOPGEN_FIT(repeats, 8));
}

template <typename T>
MSOPGEN_API void CreateVecIndex(LocalTensor<T> dst, const T& first, uint32_t count) {
  emu::CountFrom(MSOPGEN_OP(CreateVecIndex), dst.Use(), emu::Scalar(first), emu::Scalar(1), emu::First(count));
}
template <typename T>
MSOPGEN_API void CreateVecIndex(LocalTensor<T> dst, const T& first, emu::Mask mask, emu::WideArgument repeats,
                                emu::WideArgument dstBlkStride, emu::WideArgument dstRepStride) {
  emu::CountFrom(MSOPGEN_OP(CreateVecIndex),
                 dst.Use(MSOPGEN_FIT(dstBlkStride, 16), MSOPGEN_FIT(dstRepStride, 8, repeats)),
                 emu::Scalar(first), emu::Scalar(1), emu::Repeats(mask, repeats));
}

// The stride is that of whichever tensor the offsets do not address.
#define MSOPGEN_BY_OFFSETS(name)                                                                                       \
  template <typename T>                                                                                                \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,    \
                        const uint32_t base, const uint32_t count) {                                                   \
    emu::MoveByOffsets(MSOPGEN_OP(name), dst.Use(), src.Use(), offsets.Use(), base, emu::First(count));                \
  }                                                                                                                    \
  template <typename T>                                                                                                \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,    \
                        const uint32_t base, emu::Mask mask, emu::WideArgument repeats, emu::WideArgument repStride) { \
    const uint32_t stride = MSOPGEN_FIT(repStride, 16, repeats);                                                       \
    emu::MoveByOffsets(MSOPGEN_OP(name), dst.Use(1, stride), src.Use(1, stride), offsets.Use(), base,                  \
                       emu::Repeats(mask, repeats));                                                                   \
  }
MSOPGEN_BY_OFFSETS(Gather)
MSOPGEN_BY_OFFSETS(Scatter)
#undef MSOPGEN_BY_OFFSETS

template <typename T>
MSOPGEN_API void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                         emu::WideArgument repeats, const GatherRepeatParams& p) {
  const uint32_t stride = MSOPGEN_FIT(p.dstBlkStride, 8);
  emu::GatherBlocks(MSOPGEN_OP(Gatherb), dst.Use(stride ? stride : 1, MSOPGEN_FIT(p.dstRepStride, 16, repeats)),
                    src.Use(), offsets.Use(), MSOPGEN_FIT(repeats, 8));
}

template <typename T>
MSOPGEN_API void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
  emu::TransposeMatrices(MSOPGEN_OP(Transpose), dst.Use(), src.Use(), {});
}
template <typename T>
MSOPGEN_API void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>&,
                           const TransposeParamsExt& params) {
  emu::TransposeMatrices(MSOPGEN_OP(Transpose), dst.Use(), src.Use(), params);
}

template <typename T>
MSOPGEN_API void TransDataTo5HD(const LocalTensor<T> (&dst)[16], const LocalTensor<T> (&src)[16],
                                const TransDataTo5HDParams& params) {
  emu::Operand to[16], from[16];
  for (int i = 0; i < 16; ++i) to[i] = dst[i].Use(), from[i] = src[i].Use();
  emu::TransposeBlocks(MSOPGEN_OP(TransDataTo5HD), to, from, params);
}

namespace emu {
template <typename T>
void TransposeAddresses(Op op, const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params) {
  Operand to[16], from[16];
  for (int i = 0; i < 16; ++i) {
    to[i] = AtAddress(op, dst[i], kTypeOf<T>, kBitsOf<T>);
    from[i] = AtAddress(op, src[i], kTypeOf<T>, kBitsOf<T>);
  }
  TransposeBlocks(op, to, from, params);
}
}  // namespace emu

template <typename T>
MSOPGEN_API void TransDataTo5HD(uint64_t dst[16], uint64_t src[16], const TransDataTo5HDParams& params) {
  emu::TransposeAddresses<T>(MSOPGEN_OP(TransDataTo5HD), dst, src, params);
}
template <typename T>
MSOPGEN_API void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                                const TransDataTo5HDParams& params) {
  uint64_t to[16], from[16];
  emu::ReadScalar(MSOPGEN_HERE, dst.local_, 0, sizeof to, emu::Type::kOther, to);
  emu::ReadScalar(MSOPGEN_HERE, src.local_, 0, sizeof from, emu::Type::kOther, from);
  emu::TransposeAddresses<T>(MSOPGEN_OP(TransDataTo5HD), to, from, params);
}

// Not in the manual, but Huawei's own operators call it.
template <typename T>
MSOPGEN_API void TransDataTo5HDImpl(T* dst[16], T* src[16], const TransDataTo5HDParams& params) {
  uint64_t to[16], from[16];
  for (int i = 0; i < 16; ++i)
    to[i] = reinterpret_cast<uintptr_t>(dst[i]), from[i] = reinterpret_cast<uintptr_t>(src[i]);
  emu::TransposeAddresses<T>(MSOPGEN_OP(TransDataTo5HD), to, from, params);
}

}  // namespace AscendC

#endif
