// Sorting works on records: a score and an index in 8 bytes, or on the 310P a region proposal of 8 elements.
#ifndef MSOPGEN_EMULATED_SORTING_H_
#define MSOPGEN_EMULATED_SORTING_H_

#include "tensors.h"

namespace AscendC {

template <typename T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c, const LocalTensor<T>& d)
      : src1(a), src2(b), src3(c), src4(d) {}
  LocalTensor<T> src1, src2, src3, src4;
};

namespace emu {
template <typename T>
void Merge(Op op, const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& info) {
  const Operand lists[] = {src.src1.Use(), src.src2.Use(), src.src3.Use(), src.src4.Use()};
  MergeLists(op, dst.Use(), lists, info);
}
}  // namespace emu

template <typename T>
constexpr uint32_t GetSortLen(const uint32_t records) {
  return __CCE_AICORE__ == 200 ? records * 8 : records * 8 / sizeof(T);
}
template <typename T>
constexpr uint32_t GetSortOffset(const uint32_t records) {
  return GetSortLen<T>(records);
}

template <typename T>
MSOPGEN_API void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
                        const int32_t repeats) {
  emu::SortGroups(MSOPGEN_OP(Sort32), dst.Use(), scores.Use(), indices.Use(), repeats, false);
}
template <typename T>
MSOPGEN_API void RpSort16(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t repeats) {
  emu::SortGroups(MSOPGEN_OP(RpSort16), dst.Use(), src.Use(), {}, repeats, false);
}
template <typename T, bool isFullSort>
MSOPGEN_API void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
                      const LocalTensor<T>&, const int32_t repeats) {
  emu::SortGroups(MSOPGEN_OP(Sort), dst.Use(), scores.Use(), indices.Use(), repeats, isFullSort);
}

template <typename T>
MSOPGEN_API void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& info) {
  emu::Merge(MSOPGEN_OP(MrgSort), dst, src, info);
}
template <typename T>
MSOPGEN_API void MrgSort4(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& info) {
  emu::Merge(MSOPGEN_OP(MrgSort4), dst, src, info);
}
template <typename T, bool isExhaustedSuspension = false>
MSOPGEN_API void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[4],
                         uint32_t merged[4], uint16_t validBit, const int32_t repeats) {
  emu::Merge(MSOPGEN_OP(MrgSort), dst, src, MrgSort4Info(lengths, isExhaustedSuspension, validBit, repeats));
  for (int i = 0; isExhaustedSuspension && i < 4; ++i) merged[i] = emu::MergedCounts()[i];
}
inline void GetMrgSortResult(uint16_t& a, uint16_t& b, uint16_t& c, uint16_t& d) {
  const uint16_t* counts = emu::MergedCounts();
  a = counts[0], b = counts[1], c = counts[2], d = counts[3];
}

template <typename T>
MSOPGEN_API void ProposalConcat(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t repeats,
                                const int32_t field) {
  emu::MoveProposalField(MSOPGEN_OP(ProposalConcat), dst.Use(), src.Use(), repeats, field);
}
template <typename T>
MSOPGEN_API void ProposalExtract(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t repeats,
                                 const int32_t field) {
  emu::MoveProposalField(MSOPGEN_OP(ProposalExtract), dst.Use(), src.Use(), repeats, field);
}
template <typename T>
MSOPGEN_API void Concat(LocalTensor<T>& scores, const LocalTensor<T>& src, const LocalTensor<T>& scratch,
                        const int32_t repeats) {
  constexpr int32_t kScoreField = 4;
  if (__CCE_AICORE__ == 200) emu::MoveProposalField(MSOPGEN_OP(Concat), scratch.Use(), src.Use(), repeats, kScoreField);
  scores = __CCE_AICORE__ == 200 ? scratch : src;
}
template <typename T>
MSOPGEN_API void Extract(const LocalTensor<T>& values, const LocalTensor<uint32_t>& indices,
                         const LocalTensor<T>& sorted, const int32_t repeats) {
  emu::SplitRecords(MSOPGEN_OP(Extract), values.Use(), indices.Use(), sorted.Use(), repeats);
}

}  // namespace AscendC

#endif
