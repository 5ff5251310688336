// The library's calls on matrices: broadcast, row reductions, softmax, normalisation and quantisation.
#ifndef MSOPGEN_EMULATED_LIBRARY_ROWS_H_
#define MSOPGEN_EMULATED_LIBRARY_ROWS_H_

#include "../../../cann/ascendc/kernel_tiling/library_structs.h"
#include "tensors.h"

// Defines a call twice, with and without its scratch tensor. `before` and `after` are the parenthesised parameters
// around that tensor, and `demand` has the `rows` and what else an `emu::Demand` takes. A tiling struct's type is a
// last template parameter, since the host side defines those.
#define MSOPGEN_OPEN(...) __VA_ARGS__
#define MSOPGEN_BODY(call, room, demand, ...)                   \
  const emu::Op op = MSOPGEN_OP(call);                          \
  const emu::Demand need{emu::kTypeOf<T>, MSOPGEN_OPEN demand}; \
  [[maybe_unused]] const emu::Rows& rows = need.rows;           \
  emu::NeedScratch(op, {MSOPGEN_OPEN room}, need);              \
  __VA_ARGS__;
#define MSOPGEN_WITH_SCRATCH_AS(name, call, head, before, after, ...)                                   \
  template <MSOPGEN_OPEN head>                                                                          \
  MSOPGEN_API void name(MSOPGEN_OPEN before, const LocalTensor<uint8_t>& scratch, MSOPGEN_OPEN after) { \
    MSOPGEN_BODY(call, (scratch.Use(), scratch.GetSize()), __VA_ARGS__)                                 \
  }                                                                                                     \
  template <MSOPGEN_OPEN head>                                                                          \
  MSOPGEN_API void name(MSOPGEN_OPEN before, MSOPGEN_OPEN after) {                                      \
    MSOPGEN_BODY(call, (), __VA_ARGS__)                                                                 \
  }
#define MSOPGEN_WITH_SCRATCH(name, ...) MSOPGEN_WITH_SCRATCH_AS(name, name, __VA_ARGS__)
#define MSOPGEN_TENSOR const LocalTensor<T>&
#define MSOPGEN_OTHER const LocalTensor<U>&
#define MSOPGEN_TILING(field) typename Tiling, typename = decltype(Tiling::field)

namespace AscendC {

#define MSOPGEN_BROADCAST(name)                                                                                     \
  template <typename T, int32_t rank, int32_t axis, bool isReuseSource = false>                                     \
  MSOPGEN_API void name(MSOPGEN_TENSOR dst, MSOPGEN_TENSOR src, const uint32_t to[rank], const uint32_t from[rank], \
                        const LocalTensor<uint8_t>& scratch = {}) {                                                 \
    const emu::Operand given = scratch.GetSize() ? scratch.Use() : emu::Operand();                                  \
    MSOPGEN_BODY(BroadCast, (given, scratch.GetSize()),                                                             \
                 ({to[0], to[rank - 1], to[rank - 1]}, rank == 2 && from[rank - 1] == 1 && from[0] == to[0]),       \
                 emu::BroadcastRows(op, dst.Use(), src.Use(), to, from, rank))                                      \
  }
MSOPGEN_BROADCAST(BroadCast)
MSOPGEN_BROADCAST(Broadcast)
#undef MSOPGEN_BROADCAST

struct SumParams {
  uint32_t outter = 1, inner, n;
};
struct MeanParams {
  uint32_t outter = 1, inner, n;
};
MSOPGEN_WITH_SCRATCH(Sum, (typename T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR src), (const SumParams& p), ({p.outter, p.inner, p.n}),
                     emu::ReduceRows(op, dst.Use(), src.Use(), rows, true))
MSOPGEN_WITH_SCRATCH(Mean,
                     (typename T, typename accType = T, bool isReuseSource = false, bool isBasicBlock = false,
                      int32_t reduceDim = -1),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR src), (const MeanParams& p),
                     ({p.outter, p.inner, p.n}, sizeof(accType) == 4),
                     emu::ReduceRows(op, dst.Use(), src.Use(), rows, true))

namespace emu {
template <typename T>
Operand UseIf(bool wanted, const LocalTensor<T>& tensor) {
  return wanted ? tensor.Use() : Operand();
}
template <typename T>
constexpr uint32_t Padded(uint32_t count) {
  return (count * sizeof(T) + 31) / 32 * 32 / sizeof(T);
}
}  // namespace emu

namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

#define MSOPGEN_REDUCE_PATTERN(name)                                                                        \
  MSOPGEN_WITH_SCRATCH(                                                                                     \
      name, (class T, class pattern, bool isReuseSource = false), (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR src), \
      (const uint32_t shape[], bool padded),                                                                \
      ({shape[0], padded ? emu::Padded<T>(shape[1]) : shape[1], shape[1]},                                  \
       std::is_same_v<pattern, Pattern::Reduce::AR>, isReuseSource),                                        \
      emu::ReduceRows(op, dst.Use(), src.Use(), rows, need.is_variant))
MSOPGEN_REDUCE_PATTERN(ReduceSum)
MSOPGEN_REDUCE_PATTERN(ReduceMax)
MSOPGEN_REDUCE_PATTERN(ReduceMin)
MSOPGEN_REDUCE_PATTERN(ReduceMean)
MSOPGEN_REDUCE_PATTERN(ReduceProd)
MSOPGEN_REDUCE_PATTERN(ReduceAny)
MSOPGEN_REDUCE_PATTERN(ReduceAll)
#undef MSOPGEN_REDUCE_PATTERN

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
  CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
struct CumSumInfo {
  uint32_t outter = 0, inner = 0;
};
inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};
MSOPGEN_WITH_SCRATCH(CumSum, (typename T, const CumSumConfig& config = defaultCumSumConfig),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR lastRow, MSOPGEN_TENSOR src), (const CumSumInfo& p),
                     ({p.outter, p.inner, p.inner}, config.isLastAxis),
                     emu::AccumulateRows(op, dst.Use(), emu::UseIf(config.outputLastRow, lastRow), src.Use(), rows,
                                         config.isLastAxis))

struct SoftMaxShapeInfo {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};
enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
  bool isCheckTiling = true;
  uint32_t oriSrcM = 0, oriSrcK = 0;
  SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {};

// Tilings made in the kernel. Like the host's, they describe the whole input as one piece.
constexpr tiling::SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t srcM, uint32_t srcK, uint32_t, uint32_t sumSize,
                                                             uint32_t, bool = false, bool = false, bool = false,
                                                             bool = false) {
  const uint32_t size = srcM * srcK, block = 32 / sumSize;
  return {srcM, srcK, size, srcM, block, srcM * block, srcM, srcK, size, srcM, block, srcM * block, 1};
}
constexpr tiling::SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t srcSize,
                                                         uint32_t sumSize, uint32_t room, bool = false, bool = false,
                                                         bool = false, bool = false) {
  return SoftMaxFlashV2TilingFuncImpl(shape.srcM, shape.srcK, srcSize, sumSize, room);
}

namespace emu {
// The shape comes from the call, or else the tensor, or else the tiling.
template <typename Tiling>
Rows SoftmaxShape(Op op, bool is_nz, const SoftmaxConfig& config, const SoftMaxShapeInfo& given, uint32_t kept,
                  const Tiling& tiling) {
  if (is_nz) NotEmulated(op.site, "softmax in the NZ format");
  if (config.mode != SoftmaxMode::SOFTMAX_NORMAL && op.call != Call::kSoftmaxFlashV2) {
    NotEmulated(op.site, "SOFTMAX_OUTPUT_WITHOUT_BRC, other than in SoftmaxFlashV2,");
  }
  if (given.srcM && given.srcK) return {given.srcM, given.srcK, given.oriSrcK ? given.oriSrcK : given.srcK};
  const ShapeInfo info = KeptShape(kept);
  const uint32_t last = info.shapeDim ? info.shape[info.shapeDim - 1] : 0;
  if (!last) return {tiling.srcM, tiling.srcK, tiling.srcK};
  return {GetShapeSize(info) / last, last,
          info.originalShapeDim ? info.originalShape[info.originalShapeDim - 1] : last};
}
}  // namespace emu

#define MSOPGEN_CONFIG const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG
#define MSOPGEN_SOFTMAX_HEAD                                                                           \
  bool isReuseSource = false, bool isBasicBlock = false, bool isNz = false, MSOPGEN_CONFIG, typename U
#define MSOPGEN_SHAPE const SoftMaxShapeInfo& shape = {}
#define MSOPGEN_ROWS(nz, config) emu::SoftmaxShape(op, nz, config, shape, src.shape_, tiling)

MSOPGEN_WITH_SCRATCH(SoftMax, (typename T, MSOPGEN_SOFTMAX_HEAD, MSOPGEN_TILING(srcK)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_OTHER sum, MSOPGEN_OTHER max, MSOPGEN_TENSOR src),
                     (const Tiling& tiling, MSOPGEN_SHAPE), (MSOPGEN_ROWS(isNz, config)),
                     emu::SoftmaxRows(op, {dst.Use(), sum.Use(), max.Use(), src.Use()}, rows))
MSOPGEN_WITH_SCRATCH(SoftMax,
                     (typename T, bool isReuseSource = false, bool isBasicBlock = false, MSOPGEN_CONFIG,
                      MSOPGEN_TILING(srcK)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR src), (const Tiling& tiling, MSOPGEN_SHAPE),
                     (MSOPGEN_ROWS(false, config)),
                     emu::SoftmaxRows(op, {dst.Use(), {}, {}, src.Use()}, rows))
MSOPGEN_WITH_SCRATCH(SimpleSoftMax, (typename T, MSOPGEN_SOFTMAX_HEAD, MSOPGEN_TILING(srcK)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_OTHER sum, MSOPGEN_OTHER max, MSOPGEN_TENSOR src),
                     (const Tiling& tiling, MSOPGEN_SHAPE), (MSOPGEN_ROWS(isNz, config)),
                     emu::SoftmaxRows(op, {dst.Use(), {}, {}, src.Use(), {}, sum.Use(), max.Use()}, rows))
MSOPGEN_WITH_SCRATCH(LogSoftMax, (typename T, bool isReuseSource = false, bool isNz = false, MSOPGEN_TILING(srcK)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR sum, MSOPGEN_TENSOR max, MSOPGEN_TENSOR src),
                     (const Tiling& tiling, MSOPGEN_SHAPE), (MSOPGEN_ROWS(isNz, {})),
                     emu::SoftmaxRows(op, {dst.Use(), sum.Use(), max.Use(), src.Use()}, rows))
MSOPGEN_WITH_SCRATCH(SoftmaxFlashV2, (typename T, bool isUpdate = false, MSOPGEN_SOFTMAX_HEAD, MSOPGEN_TILING(srcK)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_OTHER sum, MSOPGEN_OTHER max, MSOPGEN_TENSOR src,
                      MSOPGEN_TENSOR expMax, MSOPGEN_OTHER oldSum, MSOPGEN_OTHER oldMax),
                     (const Tiling& tiling, MSOPGEN_SHAPE), (MSOPGEN_ROWS(isNz, config)),
                     emu::SoftmaxRows(op,
                                      {dst.Use(), sum.Use(), max.Use(), src.Use(), emu::UseIf(isUpdate, expMax),
                                       emu::UseIf(isUpdate, oldSum), emu::UseIf(isUpdate, oldMax),
                                       config.mode != SoftmaxMode::SOFTMAX_NORMAL},
                                      rows))
MSOPGEN_WITH_SCRATCH(SoftmaxFlash,
                     (typename T, bool isReuseSource = false, bool isBasicBlock = false, typename U,
                      MSOPGEN_TILING(srcK)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_OTHER sum, MSOPGEN_OTHER max, MSOPGEN_TENSOR src,
                      MSOPGEN_TENSOR expMax, MSOPGEN_OTHER oldSum, MSOPGEN_OTHER oldMax),
                     (const Tiling& tiling, bool isUpdate = false, MSOPGEN_SHAPE), (MSOPGEN_ROWS(false, {}), isUpdate),
                     emu::SoftmaxRows(op,
                                      {dst.Use(), sum.Use(), max.Use(), src.Use(), emu::UseIf(isUpdate, expMax),
                                       emu::UseIf(isUpdate, oldSum), emu::UseIf(isUpdate, oldMax)},
                                      rows))
MSOPGEN_WITH_SCRATCH(SoftmaxGrad, (typename T, bool isReuseSource = false, bool isNz = false, MSOPGEN_TILING(srcK)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR grad, MSOPGEN_TENSOR src),
                     (const Tiling& tiling, bool isFront = false, MSOPGEN_SHAPE), (MSOPGEN_ROWS(isNz, {}), isFront),
                     emu::SoftmaxGradient(op, dst.Use(), grad.Use(), src.Use(), rows, isFront))
MSOPGEN_WITH_SCRATCH(SoftmaxGradFront, (typename T, bool isBasicBlock = false, bool isNz = false, MSOPGEN_TILING(srcK)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR grad, MSOPGEN_TENSOR src),
                     (const Tiling& tiling, MSOPGEN_SHAPE), (MSOPGEN_ROWS(isNz, {}), true),
                     emu::SoftmaxGradient(op, dst.Use(), grad.Use(), src.Use(), rows, true))
#undef MSOPGEN_ROWS
#undef MSOPGEN_SHAPE
#undef MSOPGEN_SOFTMAX_HEAD
#undef MSOPGEN_CONFIG

struct LayerNormPara {
  uint32_t aLength, rLength, rLengthWithPadding;
};
#define MSOPGEN_ROWS {t.bLength * t.sLength, t.hLength, t.originalHLength}
MSOPGEN_WITH_SCRATCH(LayerNorm, (typename T, bool isReuseSource = false, MSOPGEN_TILING(hLength)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR mean, MSOPGEN_TENSOR variance, MSOPGEN_TENSOR src,
                      MSOPGEN_TENSOR gamma, MSOPGEN_TENSOR beta),
                     (const T epsilon, const Tiling& t), (MSOPGEN_ROWS, false, isReuseSource),
                     emu::NormalizeRows(op, dst.Use(), mean.Use(), variance.Use(), src.Use(), gamma.Use(), beta.Use(),
                                        float(epsilon), rows, false))
MSOPGEN_WITH_SCRATCH(LayerNorm, (typename U, typename T, bool isReuseSource = false, typename Tiling),
                     (MSOPGEN_TENSOR dst, const LocalTensor<float>& mean, const LocalTensor<float>& rstd,
                      MSOPGEN_TENSOR src, MSOPGEN_OTHER gamma, MSOPGEN_OTHER beta, const float epsilon),
                     (const LayerNormPara& p, const Tiling&), ({p.aLength, p.rLengthWithPadding, p.rLength}, true),
                     emu::NormalizeRows(op, dst.Use(), mean.Use(), rstd.Use(), src.Use(), gamma.Use(), beta.Use(),
                                        epsilon, rows, true))
MSOPGEN_WITH_SCRATCH(RmsNorm, (typename T, bool isBasicBlock = false, MSOPGEN_TILING(hLength)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR src, MSOPGEN_TENSOR gamma), (const T epsilon, const Tiling& t),
                     (MSOPGEN_ROWS),
                     emu::NormalizeRows(op, dst.Use(), {}, {}, src.Use(), gamma.Use(), {}, float(epsilon), rows, false))
#undef MSOPGEN_ROWS

struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
#define MSOPGEN_SELECT_BYTES(name, First, Second, first, second)                                              \
  MSOPGEN_WITH_SCRATCH_AS(name, SelectWithBytesMask, (typename T, typename U, bool isReuseMask = true),       \
                          (MSOPGEN_TENSOR dst, First a, Second b, MSOPGEN_OTHER mask),                        \
                          (const SelectWithBytesMaskShapeInfo& p),                                            \
                          ({p.firstAxis, p.srcLastAxis, p.srcLastAxis}),                                      \
                          emu::SelectByBytes(op, dst.Use(), first, second, mask.Use(), rows, p.maskLastAxis))
MSOPGEN_SELECT_BYTES(SelectWithBytesMask, MSOPGEN_TENSOR, T, a.Use(), emu::Scalar(b))
MSOPGEN_SELECT_BYTES(SelectWithBytesMask, T, MSOPGEN_TENSOR, emu::Scalar(a), b.Use())
MSOPGEN_SELECT_BYTES(Select, MSOPGEN_TENSOR, T, a.Use(), emu::Scalar(b))
MSOPGEN_SELECT_BYTES(Select, T, MSOPGEN_TENSOR, emu::Scalar(a), b.Use())
#undef MSOPGEN_SELECT_BYTES

#define MSOPGEN_QUANT(parameters, scale, offset, period, count)                                                    \
  MSOPGEN_WITH_SCRATCH(AscendQuant, (typename T, bool isReuseSource = false),                                      \
                       (const LocalTensor<int8_t>& dst, MSOPGEN_TENSOR src), parameters,                           \
                       ({1, count, count}), emu::Quantize(op, dst.Use(), src.Use(), scale, offset, period, count))
MSOPGEN_QUANT((float s, float o, uint32_t n), emu::Scalar(s), emu::Scalar(o), n, n)
MSOPGEN_QUANT((float s, float o), emu::Scalar(s), emu::Scalar(o), src.GetSize(), src.GetSize())
MSOPGEN_QUANT((MSOPGEN_TENSOR s, T o, uint32_t period, uint32_t n), s.Use(), emu::Scalar(o), period, n)
MSOPGEN_QUANT((MSOPGEN_TENSOR s, T o), s.Use(), emu::Scalar(o), s.GetSize(), src.GetSize())
MSOPGEN_QUANT((MSOPGEN_TENSOR s, MSOPGEN_TENSOR o, uint32_t period, uint32_t, uint32_t n), s.Use(), o.Use(), period, n)
MSOPGEN_QUANT((MSOPGEN_TENSOR s, MSOPGEN_TENSOR o), s.Use(), o.Use(), s.GetSize(), src.GetSize())
#undef MSOPGEN_QUANT

struct TopKInfo {
  int32_t outter = 1, inner, n;
};
MSOPGEN_WITH_SCRATCH(TopK,
                     (typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
                      TopKMode mode = TopKMode::TOPK_NORMAL, typename Tiling),
                     (MSOPGEN_TENSOR values, const LocalTensor<int32_t>& indices, MSOPGEN_TENSOR src,
                      const LocalTensor<int32_t>& srcIndices, const LocalTensor<bool>& finished),
                     (const int32_t k, const Tiling&, const TopKInfo& p, const bool isLargest = true),
                     ({uint32_t(p.outter), uint32_t(p.inner), uint32_t(p.n)}, mode == TopKMode::TOPK_NSMALL),
                     emu::SelectTop(op,
                                    {values.Use(), indices.Use(), src.Use(), emu::UseIf(isInitIndex, srcIndices),
                                     emu::UseIf(isHasfinish, finished)},
                                    rows, k, isLargest, need.is_variant))

}  // namespace AscendC

#endif
