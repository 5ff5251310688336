// The enumerations, constants and parameter structs of the basic API.
#ifndef MSOPGEN_EMULATED_PARAMETERS_H_
#define MSOPGEN_EMULATED_PARAMETERS_H_

#include <cstdint>

#include "widths.h"

#include "../../../cann/ascendc/kernel_tiling/library_modes.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum pad_t { PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };

namespace AscendC {

enum class TPosition : int32_t {
  GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, C2PIPE2GM,
  C2PIPE2LOCAL, MAX,
};
using QuePosition = TPosition;
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

// An event's value holds its two pipes.
#define MSOPGEN_EVENTS_FROM(from)                                                                        \
  from##_S = PIPE_##from * 16 + PIPE_S, from##_V, from##_M, from##_MTE1, from##_MTE2, from##_MTE3, \
  from##_FIX = PIPE_##from * 16 + PIPE_FIX
enum class HardEvent : uint8_t {
  MSOPGEN_EVENTS_FROM(S), MSOPGEN_EVENTS_FROM(V), MSOPGEN_EVENTS_FROM(M), MSOPGEN_EVENTS_FROM(MTE1),
  MSOPGEN_EVENTS_FROM(MTE2), MSOPGEN_EVENTS_FROM(MTE3), MSOPGEN_EVENTS_FROM(FIX), MAX,
};
#undef MSOPGEN_EVENTS_FROM
using TEventID = int8_t;
using TTagType = int32_t;

enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class MaskMode : uint8_t { NORMAL, COUNTER };
enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
enum class SaturationMode : uint8_t { FLOAT, CAST };
enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class CacheMode : uint8_t { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode : uint8_t { READ = 1, WRITE, RW };
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };
enum class BlockMode : uint8_t {
  BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR, BLOCK_MODE_SMALL_CHANNEL, BLOCK_MODE_DEPTHWISE,
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };
enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213, TRANSPOSE_NZ2NZ_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITH_N, TRANSPOSE_NZ2ND_012_WITHOUT_N, TRANSPOSE_NZ2NZ_012_WITHOUT_N, TRANSPOSE_ND2ND_ONLY,
  TRANSPOSE_ND_UB_GM, TRANSPOSE_GRAD_ND_UB_GM, TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW,
};

constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;
constexpr int32_t K_MAX_DIM = 8;
constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint16_t ONE_BLOCK_SIZE = 32;
constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint8_t ONE_BYTE_BIT_SIZE = 8;
constexpr uint8_t MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_C0_SIZE = 32;
constexpr int32_t BLOCK_CUBE = 16;
constexpr uint8_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1;
constexpr uint8_t DEFAULT_DATA_COPY_STRIDE = 0;
constexpr int32_t B8_BYTE_SIZE = 1;
constexpr int32_t B16_BYTE_SIZE = 2;
constexpr int32_t B32_BYTE_SIZE = 4;
constexpr int32_t B64_BYTE_SIZE = 8;
constexpr int32_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr int32_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
constexpr int32_t ONE_BLK_HALF_NUM = 16;
constexpr int32_t ONE_BLK_FLOAT_NUM = 8;
constexpr int32_t ONE_REPEAT_HALF_SIZE = 128;
constexpr int32_t ONE_REPEAT_FLOAT_SIZE = 64;
constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;
constexpr int32_t VDEQ_TENSOR_SIZE = 16;
constexpr uint64_t FULL_MASK = ~uint64_t{0};
constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

struct ShapeInfo {
  static constexpr int kMostDims = 8;
  ShapeInfo() = default;
  ShapeInfo(uint8_t rank, const uint32_t dims[], uint8_t originalRank, const uint32_t originalDims[], DataFormat format)
      : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
    for (int i = 0; i < rank && i < kMostDims; ++i) shape[i] = dims[i];
    for (int i = 0; i < originalRank && i < kMostDims; ++i) originalShape[i] = originalDims[i];
  }
  ShapeInfo(uint8_t rank, const uint32_t dims[], DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, dims, rank, dims, format) {}
  uint32_t shape[kMostDims] = {}, originalShape[kMostDims] = {};
  uint8_t shapeDim = 0, originalShapeDim = 0;
  DataFormat dataFormat = DataFormat::ND;
};

inline int GetShapeSize(const ShapeInfo& info) {
  int size = 1;
  for (int i = 0; i < info.shapeDim; ++i) size *= info.shape[i];
  return size;
}

// The calls check each wide value against the width that it has on the device.
struct UnaryRepeatParams {
  constexpr UnaryRepeatParams() {}
  constexpr UnaryRepeatParams(emu::WideArgument dstBlk, emu::WideArgument srcBlk, emu::WideArgument dstRep,
                              emu::WideArgument srcRep, bool upper = false)
      : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep), halfBlock(upper) {}
  uint32_t blockNumber = DEFAULT_BLK_NUM;
  emu::WideField dstBlkStride = 1, srcBlkStride = 1, dstRepStride = 8, srcRepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
};

struct BinaryRepeatParams {
  constexpr BinaryRepeatParams() {}
  constexpr BinaryRepeatParams(emu::WideArgument dstBlk, emu::WideArgument src0Blk, emu::WideArgument src1Blk,
                               emu::WideArgument dstRep, emu::WideArgument src0Rep, emu::WideArgument src1Rep)
      : dstBlkStride(dstBlk), src0BlkStride(src0Blk), src1BlkStride(src1Blk), dstRepStride(dstRep),
        src0RepStride(src0Rep), src1RepStride(src1Rep) {}
  uint32_t blockNumber = DEFAULT_BLK_NUM;
  emu::WideField dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  emu::WideField dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
  bool repeatStrideMode = false, strideSizeMode = false;
};

struct BrcbRepeatParams {
  constexpr BrcbRepeatParams(emu::WideArgument dstBlk = 1, emu::WideArgument dstRep = 8)
      : dstBlkStride(dstBlk), dstRepStride(dstRep) {}
  emu::WideField dstBlkStride, dstRepStride;
};

struct GatherRepeatParams {
  constexpr GatherRepeatParams(emu::WideArgument dstBlk = 1, emu::WideArgument dstRep = 8)
      : dstBlkStride(dstBlk), dstRepStride(dstRep) {}
  emu::WideField dstBlkStride, dstRepStride;
};

struct CopyRepeatParams {
  constexpr CopyRepeatParams() {}
  constexpr CopyRepeatParams(emu::WideArgument dstBlk, emu::WideArgument srcBlk, emu::WideArgument dstRep,
                             emu::WideArgument srcRep)
      : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep) {}
  emu::WideField dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
};

struct GatherMaskParams {
  constexpr GatherMaskParams() {}
  constexpr GatherMaskParams(emu::WideArgument src0Blk, emu::WideArgument repeats, emu::WideArgument src0Rep,
                             emu::WideArgument src1Rep)
      : src0BlockStride(src0Blk), repeatTimes(repeats), src0RepeatStride(src0Rep), src1RepeatStride(src1Rep) {}
  emu::WideField src0BlockStride = 1, repeatTimes = 0, src0RepeatStride = 8, src1RepeatStride = 8;
};

struct DataCopyParams {
  DataCopyParams() {}
  DataCopyParams(emu::WideArgument count, emu::WideArgument length, emu::WideArgument from, emu::WideArgument to)
      : blockCount(count), blockLen(length), srcStride(from), dstStride(to) {}
  emu::WideField blockCount = 1, blockLen = 0;
  union { emu::WideField srcStride = 0, srcGap; };
  union { emu::WideField dstStride = 0, dstGap; };
};

struct DataCopyExtParams {
  constexpr DataCopyExtParams() {}
  constexpr DataCopyExtParams(emu::WideArgument count, uint32_t length, uint32_t from, uint32_t to, uint32_t reserved)
      : blockCount(count), blockLen(length), srcStride(from), dstStride(to), rsv(reserved) {}
  emu::WideField blockCount = 1;
  uint32_t blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
  constexpr DataCopyPadExtParams() {}
  constexpr DataCopyPadExtParams(bool pad, emu::WideArgument left, emu::WideArgument right, T value)
      : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}
  bool isPad = false;
  emu::WideField leftPadding = 0, rightPadding = 0;
  T paddingValue{};
};

// Its padding value is an element's bits.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
};

struct DataCopyEnhancedParams {
  constexpr DataCopyEnhancedParams() {}
  constexpr DataCopyEnhancedParams(BlockMode mode, DeqScale scale, uint64_t deq, uint8_t sid, bool relu, pad_t pad,
                                   uint64_t value)
      : blockMode(mode), deqScale(scale), deqValue(deq), sidStoreMode(sid), isRelu(relu), padMode(pad),
        padValue(value) {}
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DeqScale::DEQ_NONE;
  uint64_t deqValue = 0;
  uint8_t sidStoreMode = 0;
  bool isRelu = false;
  pad_t padMode = PAD_NONE;
  uint64_t padValue = 0, deqTensorAddr = 0;
};

struct SliceInfo {
  constexpr SliceInfo() {}
  constexpr SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t blocks, uint32_t size = 0)
      : startIndex(start), endIndex(end), stride(gap), burstLen(blocks), shapeValue(size) {}
  uint32_t startIndex = 0, endIndex = 31, stride = 0, burstLen = 32, shapeValue = 0;
};

struct Nd2NzParams {
  constexpr Nd2NzParams() {}
  constexpr Nd2NzParams(emu::WideArgument matrices, emu::WideArgument n, emu::WideArgument d,
                        emu::WideArgument srcMatrix, emu::WideArgument srcRow, emu::WideArgument dstC0,
                        emu::WideArgument dstRow, emu::WideArgument dstMatrix)
      : ndNum(matrices),
        nValue(n),
        dValue(d),
        srcNdMatrixStride(srcMatrix),
        srcDValue(srcRow),
        dstNzC0Stride(dstC0),
        dstNzNStride(dstRow),
        dstNzMatrixStride(dstMatrix) {}
  emu::WideField ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0, dstNzC0Stride = 0,
                 dstNzNStride = 0, dstNzMatrixStride = 0;
};

struct Nz2NdParamsFull {
  constexpr Nz2NdParamsFull() {}
  constexpr Nz2NdParamsFull(emu::WideArgument matrices, emu::WideArgument n, emu::WideArgument d,
                            emu::WideArgument srcMatrix, emu::WideArgument srcN, emu::WideArgument dstRow,
                            emu::WideArgument dstMatrix)
      : ndNum(matrices),
        nValue(n),
        dValue(d),
        srcNdMatrixStride(srcMatrix),
        srcNStride(srcN),
        dstDStride(dstRow),
        dstNdMatrixStride(dstMatrix) {}
  emu::WideField ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0;
  emu::WideField dstDStride = 0, dstNdMatrixStride = 1;
};

struct TransDataTo5HDParams {
  constexpr TransDataTo5HDParams() {}
  constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, emu::WideArgument repeats, emu::WideArgument dstRep,
                                 emu::WideArgument srcRep)
      : dstHighHalf(dstHigh), srcHighHalf(srcHigh), repeatTimes(repeats), dstRepStride(dstRep), srcRepStride(srcRep) {}
  bool dstHighHalf = false, srcHighHalf = false;
  emu::WideField repeatTimes = 1, dstRepStride = 0, srcRepStride = 0;
};

struct TransposeParamsExt {
  constexpr TransposeParamsExt() {}
  constexpr TransposeParamsExt(emu::WideArgument n, emu::WideArgument c, emu::WideArgument h, emu::WideArgument w,
                               TransposeType type)
      : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
  emu::WideField nSize = 0, cSize = 0, hSize = 0, wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

struct MrgSort4Info {
  MrgSort4Info() {}
  MrgSort4Info(const uint16_t lengths[4], bool suspend, uint16_t valid, emu::WideArgument repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]}, ifExhaustedSuspension(suspend), validBit(valid),
        repeatTimes(repeats) {}
  uint16_t elementLengths[4] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  emu::WideField repeatTimes = 1;
};

struct VdeqInfo {
  VdeqInfo() {}
  VdeqInfo(const float scales[16], const int16_t offsets[16], const bool signs[16]) {
    for (int i = 0; i < 16; ++i) vdeqScale[i] = scales[i], vdeqOffset[i] = offsets[i], vdeqSignMode[i] = signs[i];
  }
  float vdeqScale[16] = {};
  int16_t vdeqOffset[16] = {};
  bool vdeqSignMode[16] = {};
};

}  // namespace AscendC

#endif
