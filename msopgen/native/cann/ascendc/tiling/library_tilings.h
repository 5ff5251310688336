// The tiling functions of the high-level API.
#ifndef MSOPGEN_STANDIN_TILING_LIBRARY_TILINGS_H_
#define MSOPGEN_STANDIN_TILING_LIBRARY_TILINGS_H_

#include "kernel_tiling/library_structs.h"
#include "register/tilingdata_base.h"
#include "tiling/library_sizes.h"

namespace optiling {

#define MSOPGEN_COPY_FIELD(type, name) set_##name(plain.name);
#define MSOPGEN_HOST_STRUCT(name, FIELDS)                                                      \
  BEGIN_TILING_DATA_DEF(name)                                                                  \
  void operator=(const AscendC::tiling::name& plain) { FIELDS(MSOPGEN_COPY_FIELD) }            \
  FIELDS(TILING_DATA_FIELD_DEF)                                                                \
  END_TILING_DATA_DEF
MSOPGEN_LIBRARY_TILINGS(MSOPGEN_HOST_STRUCT)

}  // namespace optiling

// Each function fills either kind of struct, and describes the whole input as one piece.
namespace AscendC {
namespace standin {

template <typename Plain>
Plain SoftMaxOf(const TensorShape& shape, uint32_t type_size) {
  Plain plain;
  plain.srcM = plain.outMaxM = plain.splitM = plain.reduceM = Rows(shape);
  plain.srcK = plain.splitK = Columns(shape);
  plain.srcSize = plain.splitSize = plain.srcM * plain.srcK;
  plain.outMaxK = plain.reduceK = 32 / type_size;
  plain.outMaxSize = plain.reduceSize = plain.outMaxM * plain.outMaxK;
  plain.rangeM = 1;
  return plain;
}

template <typename Plain>
Plain NormOf(const TensorShape& shape, uint32_t unpadded_columns) {
  Plain plain;
  plain.bLength = static_cast<uint32_t>(shape.GetDim(0));
  plain.sLength = static_cast<uint32_t>(shape.GetDim(1));
  plain.hLength = static_cast<uint32_t>(shape.GetDim(2));
  plain.originalHLength = unpadded_columns;
  return plain;
}

template <typename Plain>
Plain PadOf(const TensorShape& shape, const TensorShape& unpadded) {
  Plain plain;
  plain.srcHeight = Rows(shape);
  plain.srcWidth = Columns(shape);
  plain.srcOriWidth = Columns(unpadded);
  return plain;
}

}  // namespace standin

template <typename Tiling>
void SoftMaxTilingFunc(const TensorShape& shape, uint32_t size, uint32_t, Tiling& out) {
  out = standin::SoftMaxOf<tiling::SoftMaxTiling>(shape, size);
}

template <typename Tiling>
void LogSoftMaxTilingFunc(const TensorShape& shape, uint32_t size, uint32_t, Tiling& out) {
  out = standin::SoftMaxOf<tiling::LogSoftMaxTiling>(shape, size);
}

template <typename Tiling>
void SoftMaxGradTilingFunc(const TensorShape& shape, uint32_t size, uint32_t room, Tiling& out, bool = false) {
  SoftMaxTilingFunc(shape, size, room, out);
}

template <typename Tiling>
void SoftMaxFlashTilingFunc(const TensorShape& shape, uint32_t size, uint32_t room, Tiling& out, bool = false) {
  SoftMaxTilingFunc(shape, size, room, out);
}

template <typename Tiling>
void SoftMaxFlashV2TilingFunc(const TensorShape& shape, uint32_t, uint32_t sum_size, uint32_t room, Tiling& out, bool,
                              bool = false, bool = false) {
  SoftMaxTilingFunc(shape, sum_size, room, out);
}

// The general algorithm is always allowed.
template <typename Tiling>
bool IsBasicBlockInSoftMax(Tiling&, uint32_t = 2) { return false; }

template <typename Tiling>
void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t room, uint32_t, bool, Tiling& out) {
  auto plain = standin::NormOf<tiling::LayerNormTiling>(shape, standin::Columns(shape));
  plain.meanVarSize = plain.bLength * plain.sLength;
  plain.inputXSize = plain.meanVarSize * plain.hLength;
  plain.tmpBufSize = room / sizeof(float);
  plain.lastDimValueBack = 1.0f / static_cast<float>(plain.originalHLength);
  out = plain;
}

// The spelling of the older toolkits.
template <typename Tiling>
void GetLayerNormNDTillingInfo(const TensorShape& shape, uint32_t room, uint32_t size, bool reuses, Tiling& out) {
  GetLayerNormNDTilingInfo(shape, room, size, reuses, out);
}

template <typename Tiling>
void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t, bool, bool, Tiling& out) {
  tiling::LayerNormSeparateTiling plain;
  plain.aLength = standin::Rows(shape);
  plain.rLength = standin::Columns(shape);
  out = plain;
}

template <typename Tiling>
bool GetRmsNormTilingInfo(const TensorShape& shape, const TensorShape& unpadded, uint32_t, uint32_t, Tiling& out,
                          bool = false) {
  auto plain = standin::NormOf<tiling::RmsNormTiling>(shape, standin::Columns(unpadded));
  plain.reciprocalOfHLength = 1.0f / static_cast<float>(plain.originalHLength);
  out = plain;
  return true;
}

template <typename Tiling>
bool GetDeepNormTilingInfo(const TensorShape& shape, const TensorShape& unpadded, uint32_t room, uint32_t size,
                           bool reuses, bool is_basic, Tiling& out) {
  uint32_t most = 0, least = 0;
  out = standin::NormOf<tiling::DeepNormTiling>(shape, standin::Columns(unpadded));
  return GetDeepNormMaxMinTmpSize(shape, size, reuses, is_basic, most, least) && room >= least;
}

template <typename Tiling>
bool GetBatchNormNDTilingInfo(const TensorShape& shape, const TensorShape& unpadded, uint32_t room, uint32_t size,
                              bool reuses, Tiling& out, bool is_basic = false) {
  uint32_t most = 0, least = 0;
  out = tiling::BatchNormTiling{static_cast<uint32_t>(unpadded.GetDim(0)),
                                static_cast<uint32_t>(shape.GetDim(1) * shape.GetDim(2))};
  return GetBatchNormMaxMinTmpSize(shape, unpadded, size, reuses, most, least, is_basic) && room >= least;
}

template <typename Tiling>
void GetGroupNormNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t size, bool, uint32_t groups, Tiling& out) {
  const uint32_t n = shape.GetDim(0), c = shape.GetDim(1), area = shape.GetDim(2) * shape.GetDim(3);
  const uint32_t each = c / groups, channel = standin::Channel(shape, size);
  out = tiling::GroupNormTiling{n, c, area, groups, each, channel, each * channel, n * c * channel, n * groups};
}

// For these two, a shape is B, S, H, and then H without its padding.
template <typename Tiling>
void GetLayerNormGradNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t, bool, Tiling& out) {
  out = standin::NormOf<tiling::LayerNormGradTiling>(shape, standin::Columns(shape));
}

template <typename Tiling>
void GetLayerNormGradBetaNDTilingInfo(const TensorShape& shape, uint32_t, uint32_t, bool, Tiling& out) {
  out = standin::NormOf<tiling::LayerNormGradBetaTiling>(shape, standin::Columns(shape));
}

template <typename Tiling>
void SoftMaxFlashV3TilingFunc(const TensorShape& shape, uint32_t, uint32_t sum_size, uint32_t room, Tiling& out, bool,
                              bool = false) {
  SoftMaxTilingFunc(shape, sum_size, room, out);
}

// A matrix's height and width stand where CANN has them, since kernels fill those in by hand.
template <typename Tiling>
void GetTransposeTilingInfo(const TensorShape& shape, uint32_t, uint32_t size, uint32_t, Tiling& out) {
  tiling::ConfusionTransposeTiling plain;
  std::vector<int64_t> sizes = shape.GetDims();
  if (sizes.size() == 2) sizes.insert(sizes.begin(), 32 / size);
  sizes.resize(4);
  plain.param0 = sizes[0], plain.param1 = sizes[1], plain.param2 = sizes[2], plain.param3 = sizes[3];
  plain.param17 = kTransposeTilingMark;
  out = plain;
}

template <typename Tiling>
void GetConfusionTransposeTilingInfo(const TensorShape& shape, uint32_t room, uint32_t size, uint32_t type,
                                     Tiling& out) {
  GetTransposeTilingInfo(shape, room, size, type, out);
}

template <typename Tiling>
void GetConfusionTransposeOnlyTilingInfo(const TensorShape& shape, uint32_t room, uint32_t size, Tiling& out) {
  GetTransposeTilingInfo(shape, room, size, 7, out);
}

template <typename Tiling>
void PadTilingFunc(const TensorShape& shape, const TensorShape& unpadded, uint32_t, uint32_t, Tiling& out) {
  out = standin::PadOf<tiling::PadTiling>(shape, unpadded);
}

template <typename Tiling>
void UnPadTilingFunc(const TensorShape& shape, uint32_t, uint32_t, Tiling& out) {
  out = standin::PadOf<tiling::UnPadTiling>(shape, shape);
}

template <typename Tiling>
bool TopKTilingFunc(const standin::Platform&, int32_t inner, int32_t outer, int32_t k, uint32_t, bool, TopKMode, bool,
                    Tiling& out) {
  tiling::TopkTiling plain;
  plain.allDataSize = inner * outer;
  plain.innerDataSize = inner;
  plain.kAlignFourBytes = (k + 7) / 8 * 8;
  plain.kAlignTwoBytes = (k + 15) / 16 * 16;
  out = plain;
  return k > 0 && k <= inner;
}

}  // namespace AscendC

#endif  // MSOPGEN_STANDIN_TILING_LIBRARY_TILINGS_H_
