// The tiling structs of the high-level API, listed once for the host and the kernel.
#ifndef MSOPGEN_STANDIN_KERNEL_TILING_LIBRARY_STRUCTS_H_
#define MSOPGEN_STANDIN_KERNEL_TILING_LIBRARY_STRUCTS_H_

#include <cstdint>

#define MSOPGEN_SOFTMAX_FIELDS(F) \
  F(uint32_t, srcM) F(uint32_t, srcK) F(uint32_t, srcSize) F(uint32_t, outMaxM) F(uint32_t, outMaxK) \
  F(uint32_t, outMaxSize) F(uint32_t, splitM) F(uint32_t, splitK) F(uint32_t, splitSize) F(uint32_t, reduceM) \
  F(uint32_t, reduceK) F(uint32_t, reduceSize) F(uint32_t, rangeM) F(uint32_t, tailM) F(uint32_t, tailSplitSize) \
  F(uint32_t, tailReduceSize)

#define MSOPGEN_TOPK_FIELDS(F) \
  F(int32_t, tmpLocalSize) F(int32_t, allDataSize) F(int32_t, innerDataSize) F(uint32_t, sortRepeat) \
  F(int32_t, mrgSortRepeat) F(int32_t, kAlignFourBytes) F(int32_t, kAlignTwoBytes) F(int32_t, maskOffset) \
  F(int32_t, maskVreducev2FourBytes) F(int32_t, maskVreducev2TwoBytes) F(int32_t, mrgSortSrc1offset) \
  F(int32_t, mrgSortSrc2offset) F(int32_t, mrgSortSrc3offset) F(int32_t, mrgSortTwoQueueSrc1Offset) \
  F(int32_t, mrgFourQueueTailPara1) F(int32_t, mrgFourQueueTailPara2) F(int32_t, srcIndexOffset) \
  F(uint32_t, copyUbToUbBlockCount)

#define MSOPGEN_LAYER_NORM_FIELDS(F) \
  F(uint32_t, bLength) F(uint32_t, sLength) F(uint32_t, hLength) F(uint32_t, originalHLength) \
  F(uint32_t, inputXSize) F(uint32_t, meanVarSize) F(uint32_t, tmpBufSize) F(float, lastDimValueBack)

#define MSOPGEN_SEPARATE_FIELDS(F) F(uint32_t, aLength) F(uint32_t, rLength)

#define MSOPGEN_RMS_NORM_FIELDS(F) \
  F(uint32_t, bLength) F(uint32_t, sLength) F(uint32_t, hLength) F(uint32_t, originalHLength) \
  F(float, reciprocalOfHLength) F(uint32_t, mainBshLength) F(uint32_t, mainBsLength) F(uint32_t, mainBsLengthAlign) \
  F(uint32_t, loopRound) F(uint32_t, inputTailPos) F(uint32_t, tailBshLength) F(uint32_t, tailBsLength)

#define MSOPGEN_BATCH_NORM_FIELDS(F) F(uint32_t, originalBLength) F(uint32_t, meanVarSize)

#define MSOPGEN_GROUP_NORM_FIELDS(F) \
  F(uint32_t, n) F(uint32_t, c) F(uint32_t, hw) F(uint32_t, g) F(uint32_t, d) F(uint32_t, hwAlignSize) \
  F(uint32_t, dhwAlignSize) F(uint32_t, inputXSize) F(uint32_t, meanVarSize)

#define MSOPGEN_NORM_GRAD_FIELDS(F) \
  F(uint32_t, stackBufferSize) F(uint32_t, bLength) F(uint32_t, sLength) F(uint32_t, hLength) \
  F(uint32_t, originalHLength)

#define MSOPGEN_TRANSPOSE_FIELDS(F) \
  F(uint32_t, param0) F(uint32_t, param1) F(uint32_t, param2) F(uint32_t, param3) F(uint32_t, param4) \
  F(uint32_t, param5) F(uint32_t, param6) F(uint32_t, param7) F(uint32_t, param8) F(uint32_t, param9) \
  F(uint32_t, param10) F(uint32_t, param11) F(uint32_t, param12) F(uint32_t, param13) F(uint32_t, param14) \
  F(uint32_t, param15) F(uint32_t, param16) F(uint32_t, param17)

#define MSOPGEN_PAD_FIELDS(F) \
  F(uint32_t, srcHeight) F(uint32_t, srcWidth) F(uint32_t, srcOriWidth)

#define MSOPGEN_CUBE_FIELDS(F) \
  F(int32_t, usedCoreNum) F(int32_t, M) F(int32_t, N) F(int32_t, Ka) F(int32_t, Kb) F(int32_t, singleCoreM) \
  F(int32_t, singleCoreN) F(int32_t, singleCoreK) F(int32_t, baseM) F(int32_t, baseN) F(int32_t, baseK) \
  F(int32_t, depthA1) F(int32_t, depthB1) F(int32_t, stepM) F(int32_t, stepN) F(int32_t, isBias) \
  F(int32_t, transLength) F(int32_t, iterateOrder) F(int32_t, shareMode) F(int32_t, shareL1Size) \
  F(int32_t, shareL0CSize) F(int32_t, shareUbSize) F(int32_t, batchM) F(int32_t, batchN) F(int32_t, singleBatchM) \
  F(int32_t, singleBatchN) F(int32_t, stepKa) F(int32_t, stepKb) F(int32_t, depthAL1CacheUB) \
  F(int32_t, depthBL1CacheUB) F(int32_t, dbL0A) F(int32_t, dbL0B) F(int32_t, dbL0C) F(int32_t, ALayoutInfoB) \
  F(int32_t, ALayoutInfoS) F(int32_t, ALayoutInfoN) F(int32_t, ALayoutInfoG) F(int32_t, ALayoutInfoD) \
  F(int32_t, BLayoutInfoB) F(int32_t, BLayoutInfoS) F(int32_t, BLayoutInfoN) F(int32_t, BLayoutInfoG) \
  F(int32_t, BLayoutInfoD) F(int32_t, CLayoutInfoB) F(int32_t, CLayoutInfoS1) F(int32_t, CLayoutInfoN) \
  F(int32_t, CLayoutInfoG) F(int32_t, CLayoutInfoS2) F(int32_t, BatchNum) F(int32_t, mxTypePara)

#define MSOPGEN_LIBRARY_TILINGS(S)                                                         \
  S(SoftMaxTiling, MSOPGEN_SOFTMAX_FIELDS) S(LogSoftMaxTiling, MSOPGEN_SOFTMAX_FIELDS)     \
  S(LayerNormTiling, MSOPGEN_LAYER_NORM_FIELDS) S(RmsNormTiling, MSOPGEN_RMS_NORM_FIELDS)  \
  S(PadTiling, MSOPGEN_PAD_FIELDS) S(UnPadTiling, MSOPGEN_PAD_FIELDS)                      \
  S(TopkTiling, MSOPGEN_TOPK_FIELDS) S(TCubeTiling, MSOPGEN_CUBE_FIELDS)                   \
  S(DeepNormTiling, MSOPGEN_LAYER_NORM_FIELDS) S(LayerNormGradTiling, MSOPGEN_NORM_GRAD_FIELDS) \
  S(LayerNormGradBetaTiling, MSOPGEN_NORM_GRAD_FIELDS) S(ConfusionTransposeTiling, MSOPGEN_TRANSPOSE_FIELDS) \
  S(BatchNormTiling, MSOPGEN_BATCH_NORM_FIELDS) S(GroupNormTiling, MSOPGEN_GROUP_NORM_FIELDS) \
  S(LayerNormSeparateTiling, MSOPGEN_SEPARATE_FIELDS)

namespace AscendC {
namespace tiling {

#define MSOPGEN_PLAIN_FIELD(type, name) type name = 0;
#define MSOPGEN_PLAIN_STRUCT(name, FIELDS) struct alignas(8) name { FIELDS(MSOPGEN_PLAIN_FIELD) };
MSOPGEN_LIBRARY_TILINGS(MSOPGEN_PLAIN_STRUCT)

// Only the 950 reads mxTypePara. Here it tells the kernel, below this mark, if the host transposed A (1) and B (2).
constexpr uint32_t kTranspositionsMark = 0x01010104;

}  // namespace tiling
}  // namespace AscendC

#endif  // MSOPGEN_STANDIN_KERNEL_TILING_LIBRARY_STRUCTS_H_
