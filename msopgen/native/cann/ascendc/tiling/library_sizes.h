// The functions that tell tiling how much scratch a call of the high-level API needs.
#ifndef MSOPGEN_STANDIN_TILING_LIBRARY_SIZES_H_
#define MSOPGEN_STANDIN_TILING_LIBRARY_SIZES_H_

#include <algorithm>
#include <cstdint>

#include "graph/tensor.h"
#include "kernel_tiling/library_modes.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/scratch_figures.h"

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

namespace standin {

namespace figures = msopgen::scratch;
using Platform = platform_ascendc::PlatformAscendC;

inline uint32_t Columns(const TensorShape& shape) {
  return shape.GetDimNum() == 0 ? 0 : static_cast<uint32_t>(shape.GetDim(shape.GetDimNum() - 1));
}

inline uint32_t Rows(const TensorShape& shape) {
  return Columns(shape) == 0 ? 0 : static_cast<uint32_t>(shape.GetShapeSize() / Columns(shape));
}

inline uint64_t Size(const TensorShape& shape) { return std::max<int64_t>(shape.GetShapeSize(), 0); }

inline bool Is(NpuArch chip, const Platform& platform = *platform_ascendc::PlatformAscendCManager::GetInstance()) {
  return platform.GetCurNpuArch() == chip;
}

inline bool Give(figures::Range range, uint32_t& most, uint32_t& least) {
  most = static_cast<uint32_t>(range.most);
  least = static_cast<uint32_t>(range.least);
  return true;
}

inline void Give(figures::Copies copies, uint32_t& live_tensors, uint32_t& extra_bytes) {
  live_tensors = copies.count;
  extra_bytes = copies.extra;
}

// Of GroupNorm: the elements of one channel, with their padding.
inline uint32_t Channel(const TensorShape& shape, uint32_t size) {
  return figures::Up(shape.GetDim(2) * shape.GetDim(3), 32 / size);
}

inline figures::Range FlashV2(const TensorShape& shape, uint32_t size, uint32_t sum_size, bool is_basic, bool spreads) {
  figures::Range range = figures::SoftMaxFlashV2(Rows(shape), Columns(shape), size, sum_size, is_basic);
  const uint32_t counted = is_basic && Columns(shape) % 64 == 0 ? 8 : 1;  // the rows that `least` is for
  if (spreads) range.least = range.least / counted * std::min(32 / size, Rows(shape));
  return range;
}

inline figures::Range Select(const TensorShape& a, const TensorShape& b, const TensorShape& mask, uint32_t mask_size,
                             bool reuses) {
  const TensorShape& source = Size(a) <= 1 ? b : a;
  const bool copies = !reuses && Columns(mask) > 1 && Columns(mask) != Columns(source);
  return figures::Select(Size(source), copies ? Size(source) * mask_size : 0);
}

inline figures::Range AntiQuant(const TensorShape& shape, uint64_t scales, bool is_transposed, TensorDataType to) {
  if (to == ge::DT_FLOAT16) return figures::Exactly(0);
  if (scales == 1) return {4 * Size(shape), 1024};
  return figures::Exactly(is_transposed ? 320 * scales : 8 * scales + 256 * shape.GetDim(0));
}

inline figures::Range Transposing(const TensorShape& shape, uint32_t size, uint32_t type) {
  return type >= 7 ? figures::Exactly(0) : figures::Transpose(shape.GetDim(2), size, type <= 2);
}

inline figures::Range Converting(const TensorShape& plain, const TransDataConfig& config) {
  const uint64_t n = plain.GetDim(0), c = plain.GetDim(1), area = plain.GetDim(3) * plain.GetDim(4);
  const uint64_t volume = 2 * plain.GetDim(2) * figures::Up(area, 16), all_n = figures::Up(n, 16),
                 all_c = figures::Up(c, 16);
  if (config.dstFormat == DataFormat::NDC1HWC0) return figures::Exactly(volume * (1 + all_c));
  if (config.srcFormat == DataFormat::NDC1HWC0) return figures::Exactly(volume * all_c + 512);
  if (config.dstFormat == DataFormat::NCDHW)
    return figures::Exactly(volume * all_n * all_c * (n == all_n && c == all_c ? 1 : 2));
  return figures::Exactly(std::max<uint64_t>(c * volume, 2 * plain.GetDim(2) * area * all_n) + volume * all_n * all_c);
}

inline figures::Range Pad(const TensorShape& shape) { return {64 * figures::Up(Size(shape), 16), 1024}; }

}  // namespace standin

// Each macro defines the functions of one call. It takes their parenthesised parameters, and what they answer.
#define MSOPGEN_PARAMETERS(...) __VA_ARGS__
#define MSOPGEN_SHAPE const TensorShape& shape, uint32_t size
#define MSOPGEN_MATRIX standin::Rows(shape), standin::Columns(shape), size
#define MSOPGEN_SIZES(name, parameters, ...)                                                             \
  inline bool Get##name##MaxMinTmpSize(MSOPGEN_PARAMETERS parameters, uint32_t& most, uint32_t& least) { \
    using namespace standin;                                                                             \
    return Give(__VA_ARGS__, most, least);                                                               \
  }
#define MSOPGEN_RETURNED_SIZES(name, parameters, ...)  \
  inline uint32_t Get##name##MaxTmpSize parameters {   \
    using namespace standin;                           \
    return static_cast<uint32_t>((__VA_ARGS__).most);  \
  }                                                    \
  inline uint32_t Get##name##MinTmpSize parameters {   \
    using namespace standin;                           \
    return static_cast<uint32_t>((__VA_ARGS__).least); \
  }
#define MSOPGEN_FACTORS(name, parameters, ...)                                                                 \
  inline void Get##name##TmpBufferFactorSize(MSOPGEN_PARAMETERS parameters, uint32_t& live, uint32_t& extra) { \
    using namespace standin;                                                                                   \
    Give(__VA_ARGS__, live, extra);                                                                            \
  }

#define MSOPGEN_ELEMENTWISE(name, ...)                                                                  \
  MSOPGEN_SIZES(name, (MSOPGEN_SHAPE, bool reuses), figures::name(size, reuses).For(Size(shape), size)) \
  MSOPGEN_FACTORS(name, (uint32_t size), figures::name(size, false))
MSOPGEN_SCRATCH_COPIES(MSOPGEN_ELEMENTWISE)
MSOPGEN_ELEMENTWISE(Exp, )
MSOPGEN_ELEMENTWISE(Hypot, )
MSOPGEN_ELEMENTWISE(Log2, )
MSOPGEN_ELEMENTWISE(ReGlu, )

// For these three, CANN's two functions do not agree with each other.
MSOPGEN_SIZES(Acosh, (MSOPGEN_SHAPE, bool),
              figures::Acosh(size, false).For(std::max<uint64_t>(Size(shape), size == 4 ? 256 : 0), size))
MSOPGEN_FACTORS(Acosh, (uint32_t size), figures::Acosh(size, false))
MSOPGEN_SIZES(Axpy, (MSOPGEN_SHAPE, bool), figures::Axpy(size, false).For(Size(shape), size))
MSOPGEN_FACTORS(Axpy, (uint32_t size), figures::Live(size == 4 ? 1 : 4))
MSOPGEN_SIZES(Lgamma, (MSOPGEN_SHAPE, bool reuses), figures::Lgamma(size, reuses).For(Size(shape), size))
MSOPGEN_FACTORS(Lgamma, (uint32_t size), figures::Live(size == 4 ? 8 : 13))

MSOPGEN_SIZES(Clamp, (MSOPGEN_SHAPE, bool), figures::Clamp(Size(shape), size))
MSOPGEN_FACTORS(Clamp, (uint32_t), figures::Live(1))
MSOPGEN_SIZES(Gelu, (MSOPGEN_SHAPE), figures::Gelu(size).For(Size(shape), size))
MSOPGEN_RETURNED_SIZES(Gelu, (MSOPGEN_SHAPE), figures::Gelu(size).For(Size(shape), size))
MSOPGEN_SIZES(DropOut, (MSOPGEN_SHAPE, bool), figures::DropOut(size).For(Size(shape), size))
MSOPGEN_RETURNED_SIZES(DropOut, (MSOPGEN_SHAPE, bool), figures::DropOut(size).For(Size(shape), size))
MSOPGEN_SIZES(Round, (const standin::Platform& chip, MSOPGEN_SHAPE, bool),
              figures::Round(size, Is(NpuArch::DAV_2002, chip)).For(Size(shape), size))
MSOPGEN_FACTORS(Round, (const standin::Platform& chip, uint32_t size),
                figures::Round(size, Is(NpuArch::DAV_2002, chip)))
MSOPGEN_SIZES(Power, (const TensorShape& a, const TensorShape& b, bool is_integer, uint32_t size, bool),
              figures::Power(size, is_integer, Size(a) == 1 || Size(b) == 1, Is(NpuArch::DAV_2002))
                  .For(std::max(Size(a), Size(b)), size))
MSOPGEN_FACTORS(Power, (bool a_is_tensor, bool b_is_tensor, bool is_integer, uint32_t size),
                figures::Power(size, is_integer, !a_is_tensor || !b_is_tensor, Is(NpuArch::DAV_2002)))
MSOPGEN_FACTORS(SwiGLU, (uint32_t size), figures::SwiGLU(size, false))
MSOPGEN_SIZES(ReduceXorSum, (MSOPGEN_SHAPE, bool reuses), figures::ReduceXorSum(Size(shape) * size / 2, reuses))

inline void GetSwiGLUMaxMinTmpSize(MSOPGEN_SHAPE, uint32_t& most, uint32_t& least, bool reuses) {
  standin::Give(standin::figures::SwiGLU(size, reuses).For(standin::Size(shape), size), most, least);
}

MSOPGEN_SIZES(WelfordUpdate, (MSOPGEN_SHAPE, uint32_t, bool reuses, bool),
              figures::WelfordUpdate(Size(shape), size, reuses))
MSOPGEN_SIZES(WelfordFinalize, (const TensorShape& shape, uint32_t, bool), figures::WelfordFinalize(Size(shape)))

inline void GetSiluTmpSize(const TensorShape&, uint32_t, bool, uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetSwishTmpSize(const TensorShape&, uint32_t, bool, uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetArithProgressionMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetArangeMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }

MSOPGEN_RETURNED_SIZES(SoftMax, (MSOPGEN_SHAPE, bool), figures::SoftMax(MSOPGEN_MATRIX))
MSOPGEN_RETURNED_SIZES(LogSoftMax, (MSOPGEN_SHAPE, bool), figures::SoftMax(MSOPGEN_MATRIX))
MSOPGEN_RETURNED_SIZES(SoftMaxGrad, (MSOPGEN_SHAPE, bool is_front, bool),
                       figures::SoftMaxGrad(MSOPGEN_MATRIX, is_front))
MSOPGEN_RETURNED_SIZES(SoftMaxFlash, (MSOPGEN_SHAPE, bool updates, bool),
                       figures::SoftMaxFlash(MSOPGEN_MATRIX, updates))
MSOPGEN_RETURNED_SIZES(SoftMaxFlashV2,
                       (MSOPGEN_SHAPE, uint32_t sum_size, bool, bool is_basic = false, bool spreads = false),
                       FlashV2(shape, size, sum_size, is_basic, spreads))
MSOPGEN_SIZES(LayerNorm, (MSOPGEN_SHAPE, bool reuses), figures::LayerNorm(MSOPGEN_MATRIX, reuses))
MSOPGEN_SIZES(LayerNorm, (MSOPGEN_SHAPE, bool, bool, bool), figures::LayerNormWithRstd(MSOPGEN_MATRIX))

MSOPGEN_SIZES(GroupNorm, (MSOPGEN_SHAPE, bool reuses, uint32_t groups),
              figures::LayerNorm(shape.GetDim(0) * groups, shape.GetDim(1) / groups * Channel(shape, size), size,
                                 reuses))
inline bool GetBatchNormMaxMinTmpSize(const TensorShape& shape, const TensorShape& unpadded, uint32_t size, bool,
                                      uint32_t& most, uint32_t& least, bool is_basic = false) {
  const uint64_t batch = unpadded.GetDim(0), length = shape.GetDim(1) * shape.GetDim(2);
  if (length * size % 32 != 0 || (is_basic && (batch % 8 != 0 || length % 64 != 0))) return false;
  return standin::Give(standin::figures::BatchNorm(batch, length, size, is_basic), most, least);
}
MSOPGEN_SIZES(DeepNorm, (MSOPGEN_SHAPE, bool reuses, bool), figures::DeepNorm(MSOPGEN_MATRIX, reuses))
MSOPGEN_SIZES(LayerNormGrad, (MSOPGEN_SHAPE, bool reuses),
              figures::LayerNormGrad(shape.GetDim(0) * shape.GetDim(1), shape.GetDim(2), size, reuses))
MSOPGEN_SIZES(LayerNormGradBeta, (MSOPGEN_SHAPE, bool),
              figures::LayerNormGradBeta(shape.GetDim(0) * shape.GetDim(1), shape.GetDim(2), size))
MSOPGEN_SIZES(Normalize, (const TensorShape& shape, uint32_t gamma_size, uint32_t size, bool, bool, bool),
              figures::Normalize(Rows(shape), figures::Up(Columns(shape), 32 / size), gamma_size == 2))
MSOPGEN_SIZES(Transpose, (MSOPGEN_SHAPE, uint32_t type), Transposing(shape, size, type))
MSOPGEN_SIZES(ConfusionTranspose, (MSOPGEN_SHAPE, uint32_t type), Transposing(shape, size, type))
MSOPGEN_SIZES(TransData,
              (const standin::Platform&, const TensorShape& from, const TensorShape& to, TensorDataType,
               const TransDataConfig& config),
              Converting(config.srcFormat == DataFormat::NCDHW ? from : to, config))

inline void GetSoftMaxFlashV3MaxMinTmpSize(const TensorShape& shape, uint32_t, uint32_t, uint32_t& most,
                                           uint32_t& least, bool, bool = false) {
  standin::Give(standin::figures::SoftMaxFlashV3(standin::Rows(shape), standin::Columns(shape)), most, least);
}

inline bool GetRmsNormMaxMinTmpSize(MSOPGEN_SHAPE, uint32_t& most, uint32_t& least, bool is_basic = false) {
  const uint32_t length = standin::Columns(shape);
  if (is_basic && (length % 64 != 0 || length >= 2048 || standin::Rows(shape) % 8 != 0)) return false;
  return standin::Give(standin::figures::RmsNorm(MSOPGEN_MATRIX), most, least);
}

#define MSOPGEN_REDUCTION(name, kind)                                                                          \
  MSOPGEN_SIZES(Reduce##name,                                                                                  \
                (const TensorShape& shape, TensorDataType dtype, ReducePattern pattern, bool, bool reuses),    \
                figures::Reduce(dtype == ge::DT_UINT8 ? figures::Reduction::kBytes : figures::Reduction::kind, \
                                Rows(shape), Columns(shape), ge::GetSizeByDataType(dtype),                     \
                                pattern == ReducePattern::AR, reuses))
MSOPGEN_REDUCTION(Sum, kSum) MSOPGEN_REDUCTION(Mean, kSum) MSOPGEN_REDUCTION(Prod, kProduct)
MSOPGEN_REDUCTION(Max, kExtreme) MSOPGEN_REDUCTION(Min, kExtreme)
MSOPGEN_REDUCTION(Any, kExtreme) MSOPGEN_REDUCTION(All, kExtreme)

MSOPGEN_SIZES(Sum, (uint32_t length, uint32_t size, bool), figures::Sum(length, size))
MSOPGEN_SIZES(Mean, (uint32_t length, uint32_t size, uint32_t sum_size, bool), figures::Mean(length, size, sum_size))
MSOPGEN_FACTORS(Mean, (uint32_t), figures::Live(1))
MSOPGEN_SIZES(CumSum, (MSOPGEN_SHAPE, bool along_rows, bool), figures::CumSum(MSOPGEN_MATRIX, along_rows))
MSOPGEN_SIZES(BroadCast, (const standin::Platform& chip, const TensorShape& from, MSOPGEN_SHAPE, bool),
              figures::Broadcast(Size(from), MSOPGEN_MATRIX, Columns(from) == 1, Is(NpuArch::DAV_2002, chip)))
MSOPGEN_SIZES(Pad, (const TensorShape& shape, uint32_t), Pad(shape))
MSOPGEN_SIZES(UnPad, (const standin::Platform& chip, const TensorShape& shape, uint32_t),
              Is(NpuArch::DAV_2002, chip) || Is(NpuArch::DAV_3002, chip) ? Pad(shape) : figures::Exactly(0))
MSOPGEN_SIZES(AscendQuant, (const TensorShape& shape, uint32_t), figures::Quant(Size(shape)))
MSOPGEN_SIZES(AscendDequant, (const TensorShape& shape, uint32_t),
              figures::PerRow(Rows(shape), Columns(shape), 4 * (Columns(shape) + 72)))
inline void GetAscendQuantTmpBufferFactorSize(uint32_t& live, uint32_t& extra) {
  standin::Give(standin::figures::Live(2), live, extra);
}

#define MSOPGEN_SELECTION                                                                                      \
  (const TensorShape& a, const TensorShape& b, uint32_t, const TensorShape& mask, uint32_t size, bool reuses), \
      Select(a, b, mask, size, reuses)
#define MSOPGEN_BOTH_FORMS(...) MSOPGEN_SIZES(__VA_ARGS__) MSOPGEN_RETURNED_SIZES(__VA_ARGS__)
MSOPGEN_BOTH_FORMS(AscendAntiQuant,
                   (const TensorShape& shape, const TensorShape& scale, bool is_transposed, TensorDataType,
                    TensorDataType to),
                   AntiQuant(shape, Size(scale), is_transposed, to))
MSOPGEN_BOTH_FORMS(Select, MSOPGEN_SELECTION)
MSOPGEN_BOTH_FORMS(SelectWithBytesMask, MSOPGEN_SELECTION)

MSOPGEN_SIZES(TopK,
              (const standin::Platform& chip, int32_t length, int32_t rows, bool, bool has_indices, TopKMode mode,
               bool is_largest, uint32_t size),
              figures::TopK(rows, length, size, has_indices, mode == TopKMode::TOPK_NSMALL, is_largest,
                            Is(NpuArch::DAV_2002, chip)))

// A sorted record takes eight bytes, and on the 310B and 310P eight elements.
inline uint32_t GetConcatTmpSize(const standin::Platform& chip, uint32_t count, uint32_t size) {
  return standin::Is(NpuArch::DAV_2002, chip) || standin::Is(NpuArch::DAV_3002, chip) ? 8 * count * size : 0;
}

inline uint32_t GetSortTmpSize(const standin::Platform& chip, uint32_t count, uint32_t size) {
  return std::max(8 * count, GetConcatTmpSize(chip, count, size));
}

}  // namespace AscendC

#endif  // MSOPGEN_STANDIN_TILING_LIBRARY_SIZES_H_
