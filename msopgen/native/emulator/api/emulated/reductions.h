// Reductions of the basic API: over everything, each repeat, each block or each pair.
#ifndef MSOPGEN_EMULATED_REDUCTIONS_H_
#define MSOPGEN_EMULATED_REDUCTIONS_H_

#include "tensors.h"

namespace AscendC {

template <typename T, bool isSetMask = true>
MSOPGEN_API void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
                           const int32_t count) {
  emu::ReduceWhole(MSOPGEN_OP(ReduceSum), ReduceType::SUM, dst.Use(), src.Use(), work.Use(),
                   emu::First(count, isSetMask || __CCE_AICORE__ != 220), false);
}
template <typename T>
MSOPGEN_API void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
                           emu::Mask mask, const int32_t repeats, const int32_t srcRepStride) {
  emu::ReduceWhole(MSOPGEN_OP(ReduceSum), ReduceType::SUM, dst.Use(), src.Use(1, srcRepStride), work.Use(),
                   emu::Repeats(mask, repeats), false);
}

#define MSOPGEN_REDUCE_EXTREME(name, type)                                                                           \
  template <typename T>                                                                                              \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,            \
                        const int32_t count, bool withIndex = false) {                                               \
    emu::ReduceWhole(MSOPGEN_OP(name), type, dst.Use(), src.Use(), work.Use(), emu::First(count), withIndex);        \
  }                                                                                                                  \
  template <typename T>                                                                                              \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,            \
                        emu::Mask mask, const int32_t repeats, const int32_t srcRepStride, bool withIndex = false) { \
    emu::ReduceWhole(MSOPGEN_OP(name), type, dst.Use(), src.Use(1, srcRepStride), work.Use(),                        \
                     emu::Repeats(mask, repeats), withIndex);                                                        \
  }
MSOPGEN_REDUCE_EXTREME(ReduceMax, ReduceType::MAX)
MSOPGEN_REDUCE_EXTREME(ReduceMin, ReduceType::MIN)
#undef MSOPGEN_REDUCE_EXTREME

#define MSOPGEN_STRIDE_PARAMETERS const int32_t dstRepStride, const int32_t srcBlkStride, const int32_t srcRepStride
#define MSOPGEN_REDUCE(op, type, group, order)                                                                  \
  emu::ReduceGroups(op, type, emu::Group::group, dst.Use(1, dstRepStride), src.Use(srcBlkStride, srcRepStride), \
                    emu::Repeats(mask, repeats, isSetMask), order)

// The older calls differ in whether the mask or the repeat count comes first.
#define MSOPGEN_REDUCE_REPEAT(name, type)                                                                            \
  template <typename T, bool isSetMask = true>                                                                       \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, emu::Mask mask, const int32_t repeats, \
                        MSOPGEN_STRIDE_PARAMETERS, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {             \
    MSOPGEN_REDUCE(MSOPGEN_OP(name), ReduceType::type, kRepeat, order);                                              \
  }
#define MSOPGEN_REDUCE_PART(name, type, group)                                                                       \
  template <typename T, bool isSetMask = true>                                                                       \
  MSOPGEN_API void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t repeats, emu::Mask mask, \
                        MSOPGEN_STRIDE_PARAMETERS) {                                                                 \
    MSOPGEN_REDUCE(MSOPGEN_OP(name), ReduceType::type, group, ReduceOrder::ORDER_ONLY_VALUE);                        \
  }
MSOPGEN_REDUCE_REPEAT(WholeReduceSum, SUM)
MSOPGEN_REDUCE_REPEAT(WholeReduceMax, MAX)
MSOPGEN_REDUCE_REPEAT(WholeReduceMin, MIN)
MSOPGEN_REDUCE_PART(BlockReduceSum, SUM, kBlock)
MSOPGEN_REDUCE_PART(BlockReduceMax, MAX, kBlock)
MSOPGEN_REDUCE_PART(BlockReduceMin, MIN, kBlock)
MSOPGEN_REDUCE_PART(PairReduceSum, SUM, kPair)
#undef MSOPGEN_REDUCE_PART
#undef MSOPGEN_REDUCE_REPEAT

template <typename T, bool isSetMask = true>
MSOPGEN_API void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t repeats,
                                 const int32_t mask, const int32_t /* dstBlkStride */, const int32_t srcBlkStride,
                                 const int32_t dstRepStride, const int32_t srcRepStride) {
  MSOPGEN_REDUCE(MSOPGEN_OP(RepeatReduceSum), ReduceType::SUM, kRepeat, ReduceOrder::ORDER_ONLY_VALUE);
}

template <ReduceType type, typename T, typename U, bool isSetMask = true>
MSOPGEN_API void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, emu::Mask mask,
                              const int32_t repeats, MSOPGEN_STRIDE_PARAMETERS,
                              ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
  const emu::Op ops[] = {MSOPGEN_OP(WholeReduceSum), MSOPGEN_OP(WholeReduceMax), MSOPGEN_OP(WholeReduceMin)};
  MSOPGEN_REDUCE(ops[static_cast<int>(type)], type, kRepeat, order);
}
template <ReduceType type, typename T, typename U, bool isSetMask = true>
MSOPGEN_API void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, emu::Mask mask,
                                 const int32_t repeats, MSOPGEN_STRIDE_PARAMETERS) {
  const emu::Op ops[] = {MSOPGEN_OP(BlockReduceSum), MSOPGEN_OP(BlockReduceMax), MSOPGEN_OP(BlockReduceMin)};
  MSOPGEN_REDUCE(ops[static_cast<int>(type)], type, kBlock, ReduceOrder::ORDER_ONLY_VALUE);
}
template <ReduceType type, typename T, typename U, bool isSetMask = true>
MSOPGEN_API void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, emu::Mask mask,
                                const int32_t repeats, MSOPGEN_STRIDE_PARAMETERS) {
  static_assert(type == ReduceType::SUM, "ReducePairElem only adds");
  MSOPGEN_REDUCE(MSOPGEN_OP(PairReduceSum), type, kPair, ReduceOrder::ORDER_ONLY_VALUE);
}
#undef MSOPGEN_REDUCE
#undef MSOPGEN_STRIDE_PARAMETERS

#define MSOPGEN_LAST_REDUCTION(sum, extreme)                                                \
  template <typename T>                                                                     \
  MSOPGEN_API T sum() {                                                                     \
    T value;                                                                                \
    emu::LastReduction(MSOPGEN_OP(GetAccVal), emu::kTypeOf<T>, &value, nullptr);            \
    return value;                                                                           \
  }                                                                                         \
  template <typename T>                                                                     \
  MSOPGEN_API void extreme(T& value) {                                                      \
    emu::LastReduction(MSOPGEN_OP(GetReduceMaxMinCount), emu::kTypeOf<T>, &value, nullptr); \
  }                                                                                         \
  template <typename T>                                                                     \
  MSOPGEN_API void extreme(T& value, T& index) {                                            \
    emu::LastReduction(MSOPGEN_OP(GetReduceMaxMinCount), emu::kTypeOf<T>, &value, &index);  \
  }
MSOPGEN_LAST_REDUCTION(GetAccVal, GetReduceMaxMinCount)
MSOPGEN_LAST_REDUCTION(GetReduceRepeatSumSpr, GetReduceRepeatMaxMinSpr)
#undef MSOPGEN_LAST_REDUCTION

// The older form gives the register's bits.
inline MSOPGEN_API int64_t GetAccVal() {
  int64_t bits = 0;
  emu::LastReduction(MSOPGEN_OP(GetAccVal), emu::Type::kOther, &bits, nullptr);
  return bits;
}

}  // namespace AscendC

#endif
