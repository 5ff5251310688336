// Copies between global memory and the Unified Buffer, and the atomic modes that change them.
#ifndef MSOPGEN_EMULATED_COPIES_H_
#define MSOPGEN_EMULATED_COPIES_H_

#include "tensors.h"

namespace AscendC {

namespace emu {
template <typename T>
Bursts Counted(uint32_t count) {
  return {Bursts::kCount, 1, uint64_t{count} * kBitsOf<T> / 8, 0, 0};
}
inline Bursts Strided(Site site, Bursts::Form form, const DataCopyParams& p) {
  return {form, Fit(site, "blockCount", p.blockCount, 16), Fit(site, "blockLen", p.blockLen, 16),
          Fit(site, "srcStride", p.srcStride, 16, p.blockCount), Fit(site, "dstStride", p.dstStride, 16, p.blockCount)};
}
inline Bursts Strided(Site site, Bursts::Form form, const DataCopyExtParams& p) {
  return {form, Fit(site, "blockCount", p.blockCount, 16), p.blockLen, p.srcStride, p.dstStride};
}
template <typename T>
Padding PaddingOf(Site site, const DataCopyPadExtParams<T>& p) {
  return {p.isPad, Fit(site, "leftPadding", p.leftPadding, 8), Fit(site, "rightPadding", p.rightPadding, 8),
          Scalar(p.paddingValue).value};
}
}  // namespace emu

// The enhanced parameters act only on the cube's buffers.
#define MSOPGEN_DATA_COPY(Destination, Source, function, dst_part, src_part)                               \
  template <typename T>                                                                                    \
  MSOPGEN_API void DataCopy(const Destination<T>& dst, const Source<T>& src, const uint32_t count) {       \
    emu::function(MSOPGEN_OP(DataCopy), dst.dst_part, src.src_part, emu::Counted<T>(count));               \
  }                                                                                                        \
  template <typename T>                                                                                    \
  MSOPGEN_API void DataCopy(const Destination<T>& dst, const Source<T>& src, const DataCopyParams& params, \
                            const DataCopyEnhancedParams& = {}) {                                          \
    emu::function(MSOPGEN_OP(DataCopy), dst.dst_part, src.src_part,                                        \
                  emu::Strided(MSOPGEN_HERE, emu::Bursts::kBlocks, params));                               \
  }
MSOPGEN_DATA_COPY(LocalTensor, GlobalTensor, CopyIn, Use(), global_)
MSOPGEN_DATA_COPY(GlobalTensor, LocalTensor, CopyOut, global_, Use())
MSOPGEN_DATA_COPY(LocalTensor, LocalTensor, CopyWithin, Use(), Use())
#undef MSOPGEN_DATA_COPY

template <typename T>
MSOPGEN_API void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo dstSlices[],
                          const SliceInfo srcSlices[], const uint32_t rank = 1) {
  emu::CopySlices(MSOPGEN_OP(DataCopy), true, dst.Use(), src.global_, {dstSlices, dst.shape_}, {srcSlices, src.shape_},
                  rank);
}
template <typename T>
MSOPGEN_API void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo dstSlices[],
                          const SliceInfo srcSlices[], const uint32_t rank = 1) {
  emu::CopySlices(MSOPGEN_OP(DataCopy), false, src.Use(), dst.global_, {srcSlices, src.shape_}, {dstSlices, dst.shape_},
                  rank);
}
template <typename T>
MSOPGEN_API void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params) {
  emu::CopyIn(MSOPGEN_OP(DataCopy), dst.Use(), src.global_, params);
}
template <typename T>
MSOPGEN_API void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params) {
  emu::CopyOut(MSOPGEN_OP(DataCopy), dst.global_, src.Use(), params);
}

#define MSOPGEN_DATA_COPY_PAD(Params, PadParams)                                                              \
  template <typename T>                                                                                       \
  MSOPGEN_API void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params,   \
                               const PadParams& padding) {                                                    \
    emu::CopyIn(MSOPGEN_OP(DataCopyPad), dst.Use(), src.global_,                                              \
                emu::Strided(MSOPGEN_HERE, emu::Bursts::kBytes, params),                                      \
                emu::PaddingOf(MSOPGEN_HERE, padding));                                                       \
  }                                                                                                           \
  template <typename T>                                                                                       \
  MSOPGEN_API void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params) { \
    emu::CopyOut(MSOPGEN_OP(DataCopyPad), dst.global_, src.Use(),                                             \
                 emu::Strided(MSOPGEN_HERE, emu::Bursts::kBytes, params));                                    \
  }
MSOPGEN_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
MSOPGEN_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
#undef MSOPGEN_DATA_COPY_PAD

// Not in the manual, but Huawei's own operators call these.
template <typename T>
MSOPGEN_API void DataCopyPadGm2UBImpl(T* dst, T* src, const DataCopyExtParams& params,
                                      const DataCopyPadExtParams<T>& padding) {
  emu::CopyIn(MSOPGEN_OP(DataCopyPad), emu::AtPointer(MSOPGEN_OP(DataCopyPad), dst), emu::Locate(src),
              emu::Strided(MSOPGEN_HERE, emu::Bursts::kBytes, params), emu::PaddingOf(MSOPGEN_HERE, padding));
}
template <typename T>
MSOPGEN_API void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& params) {
  emu::CopyOut(MSOPGEN_OP(DataCopy), emu::Locate(dst), emu::AtPointer(MSOPGEN_OP(DataCopy), src),
               emu::Strided(MSOPGEN_HERE, emu::Bursts::kBlocks, params));
}

template <typename T, TPosition pos = TPosition::MAX>
MSOPGEN_API void SetPadValue(T value) {
  emu::UsePadValue(MSOPGEN_OP(SetPadValue), emu::Scalar(value));
}

template <typename T, bool isSetMask = true>
MSOPGEN_API void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, emu::Mask mask, emu::WideArgument repeats,
                      const CopyRepeatParams& p) {
  emu::Elementwise(MSOPGEN_OP(Copy), dst.Use(MSOPGEN_FIT(p.dstStride, 16), MSOPGEN_FIT(p.dstRepeatSize, 16, repeats)),
                   src.Use(MSOPGEN_FIT(p.srcStride, 16), MSOPGEN_FIT(p.srcRepeatSize, 16, repeats)), {},
                   emu::Repeats(mask, repeats, isSetMask));
}

template <typename T>
MSOPGEN_API void InitOutput(GlobalTensor<T> dst, uint32_t count, T value = 0) {
  emu::FillGlobal(MSOPGEN_OP(InitOutput), dst.global_, count, emu::Scalar(value));
}
template <typename T>
MSOPGEN_API void InitGlobalMemory(const GlobalTensor<T>& dst, const uint64_t count, const T value) {
  emu::FillGlobal(MSOPGEN_OP(InitGlobalMemory), dst.global_, count, emu::Scalar(value));
}
template <typename T>
MSOPGEN_API void Fill(const GlobalTensor<T>& dst, const uint64_t count, const T value) {
  emu::FillGlobal(MSOPGEN_OP(InitGlobalMemory), dst.global_, count, emu::Scalar(value));
}

template <typename T>
MSOPGEN_API void SetAtomicAdd() {
  emu::UseAtomic(MSOPGEN_OP(SetAtomicAdd), emu::kTypeOf<T>);
}
template <typename T>
MSOPGEN_API void SetAtomicMax() {
  emu::UseAtomic(MSOPGEN_OP(SetAtomicMax), emu::kTypeOf<T>);
}
template <typename T>
MSOPGEN_API void SetAtomicMin() {
  emu::UseAtomic(MSOPGEN_OP(SetAtomicMin), emu::kTypeOf<T>);
}
template <typename T>
MSOPGEN_API void SetAtomicType() {
  emu::UseAtomic(MSOPGEN_OP(SetAtomicType), emu::kTypeOf<T>);
}
inline void SetAtomicNone() { emu::StopAtomic(); }
inline void DisableDmaAtomic() { emu::StopAtomic(); }

}  // namespace AscendC

#endif
