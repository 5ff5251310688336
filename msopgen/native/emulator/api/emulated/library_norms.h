// More of the library's normalisation and softmax: gradients, running moments and shifted forms.
#ifndef MSOPGEN_EMULATED_LIBRARY_NORMS_H_
#define MSOPGEN_EMULATED_LIBRARY_NORMS_H_

#include "library_core.h"
#include "library_rows.h"

#define MSOPGEN_FLOATS const LocalTensor<float>&
#define MSOPGEN_ROWS {t.bLength * t.sLength, t.hLength, t.originalHLength}

namespace AscendC {

// The manual calls the third output rstd, but the toolkit's library and its example give the variance.
MSOPGEN_WITH_SCRATCH(DeepNorm,
                     (typename T, bool isReuseSrc = false, bool isBasicBlock = false, MSOPGEN_TILING(hLength)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR mean, MSOPGEN_TENSOR variance, MSOPGEN_TENSOR src,
                      MSOPGEN_TENSOR gx, MSOPGEN_TENSOR beta, MSOPGEN_TENSOR gamma),
                     (const T alpha, const T epsilon, const Tiling& t), (MSOPGEN_ROWS, false, isReuseSrc),
                     emu::NormalizeSums(op, dst.Use(), {mean.Use(), variance.Use()}, src.Use(), gx.Use(),
                                        {gamma.Use(), beta.Use()}, float(alpha), float(epsilon), rows))

MSOPGEN_WITH_SCRATCH(BatchNorm,
                     (typename T, bool isReuseSource = false, bool isBasicBlock = false, MSOPGEN_TILING(meanVarSize)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR mean, MSOPGEN_TENSOR variance, MSOPGEN_TENSOR src,
                      MSOPGEN_TENSOR gamma, MSOPGEN_TENSOR beta),
                     (const T epsilon, const Tiling& t),
                     ({t.originalBLength, t.meanVarSize, t.meanVarSize}, isBasicBlock),
                     emu::NormalizeColumns(op, dst.Use(), {mean.Use(), variance.Use()}, src.Use(),
                                           {gamma.Use(), beta.Use()}, float(epsilon), rows))
MSOPGEN_WITH_SCRATCH(GroupNorm, (typename T, bool isReuseSource = false, MSOPGEN_TILING(dhwAlignSize)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR mean, MSOPGEN_TENSOR variance, MSOPGEN_TENSOR src,
                      MSOPGEN_TENSOR gamma, MSOPGEN_TENSOR beta),
                     (const T epsilon, const Tiling& t),
                     ({t.n * t.g, t.dhwAlignSize, t.dhwAlignSize}, false, isReuseSource),
                     emu::NormalizeGroups(op, dst.Use(), {mean.Use(), variance.Use()}, src.Use(),
                                          {gamma.Use(), beta.Use()}, float(epsilon), {t.n * t.c, t.hwAlignSize, t.hw},
                                          t.c, t.d))
MSOPGEN_WITH_SCRATCH(ReduceXorSum, (typename T, bool isReuseSource = false),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR a, MSOPGEN_TENSOR b), (const uint32_t count),
                     ({1, count, count}, false, isReuseSource), emu::SumOfXors(op, dst.Use(), a.Use(), b.Use(), count))

struct LayerNormGradShapeInfo {
  DataFormat dataFormat = DataFormat::ND;
};
MSOPGEN_WITH_SCRATCH(LayerNormGrad, (typename T, bool isReuseSource = false, MSOPGEN_TILING(hLength)),
                     (MSOPGEN_TENSOR dx, MSOPGEN_TENSOR normalised, MSOPGEN_TENSOR dy, MSOPGEN_TENSOR src,
                      MSOPGEN_TENSOR variance, MSOPGEN_TENSOR mean, MSOPGEN_TENSOR gamma),
                     (const T epsilon, const Tiling& t, const LayerNormGradShapeInfo& = {}),
                     (MSOPGEN_ROWS, false, isReuseSource),
                     emu::NormGradient(op, dx.Use(), normalised.Use(), dy.Use(), src.Use(),
                                       {mean.Use(), variance.Use()}, gamma.Use(), float(epsilon), rows))
MSOPGEN_WITH_SCRATCH(LayerNormGradBeta, (typename T, bool isReuseSource = false, MSOPGEN_TILING(hLength)),
                     (MSOPGEN_TENSOR gamma, MSOPGEN_TENSOR beta, MSOPGEN_TENSOR normalised, MSOPGEN_TENSOR dy),
                     (const Tiling& t), (MSOPGEN_ROWS),
                     emu::AffineGradient(op, {gamma.Use(), beta.Use()}, normalised.Use(), dy.Use(), rows))

struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
struct NormalizePara {
  uint32_t aLength, rLength, rLengthWithPadding;
};
constexpr NormalizeConfig GetNormalizeConfig(bool isNoBeta, bool isNoGamma) {
  return {ReducePattern::AR, -1, isNoBeta, isNoGamma};
}
inline constexpr NormalizeConfig NLCFG_NORM = GetNormalizeConfig(false, false),
                                 NLCFG_NOBETA = GetNormalizeConfig(true, false),
                                 NLCFG_NOGAMMA = GetNormalizeConfig(false, true),
                                 NLCFG_NOOPT = GetNormalizeConfig(true, true);
MSOPGEN_WITH_SCRATCH(Normalize,
                     (typename U, typename T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM),
                     (MSOPGEN_TENSOR dst, MSOPGEN_FLOATS rstd, MSOPGEN_FLOATS mean, MSOPGEN_FLOATS variance,
                      MSOPGEN_TENSOR src, MSOPGEN_OTHER gamma, MSOPGEN_OTHER beta),
                     (const float epsilon, const NormalizePara& p),
                     ({p.aLength, p.rLengthWithPadding, p.rLength}, sizeof(U) == 2),
                     emu::NormalizeWith(op, dst.Use(), rstd.Use(), {mean.Use(), variance.Use()}, src.Use(),
                                        {emu::UseIf(!config.isNoGamma, gamma), emu::UseIf(!config.isNoBeta, beta)},
                                        epsilon, rows))

struct WelfordUpdateConfig {
  constexpr WelfordUpdateConfig(bool inplace = false) : isInplace(inplace) {}
  bool isInplace;
};
struct WelfordFinalizeConfig {
  bool isCorrection = false;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;
MSOPGEN_WITH_SCRATCH(WelfordUpdate,
                     (typename T, typename U, bool isReuseSource = false,
                      const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG),
                     (MSOPGEN_OTHER mean, MSOPGEN_OTHER variance, MSOPGEN_OTHER oldMean, MSOPGEN_OTHER oldVariance,
                      MSOPGEN_TENSOR src),
                     (const WelfordUpdateParam& p), ({1, p.abLength, p.abComputeLength}, false, isReuseSource),
                     emu::UpdateMoments(op, {mean.Use(), variance.Use()}, {oldMean.Use(), oldVariance.Use()}, src.Use(),
                                        p, config.isInplace))
#define MSOPGEN_FINALIZE(counts, ...)                                                                               \
  MSOPGEN_WITH_SCRATCH(                                                                                             \
      WelfordFinalize,                                                                                              \
      (bool isReuseSource = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG, typename T = float), \
      (MSOPGEN_FLOATS mean, MSOPGEN_FLOATS variance, MSOPGEN_FLOATS means, __VA_ARGS__),                            \
      (const WelfordFinalizePara& p), ({1, p.abLength, p.abLength}),                                                \
      emu::JoinMoments(op, {mean.Use(), variance.Use()}, {means.Use(), variances.Use()}, counts, p,                 \
                       config.isCorrection ? p.rRecWithCorrection : p.rRec))
MSOPGEN_FINALIZE({}, MSOPGEN_FLOATS variances)
MSOPGEN_FINALIZE(counts.Use(), MSOPGEN_FLOATS variances, const LocalTensor<int32_t>& counts)
#undef MSOPGEN_FINALIZE

MSOPGEN_WITH_SCRATCH(SoftmaxFlashV3,
                     (typename T, typename U, bool isUpdate = false, bool isReuseSource = false,
                      bool isBasicBlock = false, bool isNz = false, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG,
                      MSOPGEN_TILING(srcK)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_OTHER mean, MSOPGEN_OTHER sum, MSOPGEN_OTHER max, MSOPGEN_TENSOR src,
                      MSOPGEN_TENSOR expMax, MSOPGEN_OTHER oldMean, MSOPGEN_OTHER oldSum, MSOPGEN_OTHER oldMax),
                     (const Tiling&, const SoftMaxParams& p), ({p.srcM, p.srcK, p.srcK}),
                     emu::ShiftedSoftmax(op,
                                         {dst.Use(), sum.Use(), max.Use(), src.Use(), emu::UseIf(isUpdate, expMax),
                                          emu::UseIf(isUpdate, oldSum), emu::UseIf(isUpdate, oldMax)},
                                         mean.Use(), emu::UseIf(isUpdate, oldMean), p))

template <typename T, typename U, bool isNz = false, uint8_t stepSizeMode = 0>
MSOPGEN_API bool AdjustSoftMaxRes(MSOPGEN_TENSOR result, MSOPGEN_OTHER max, const uint32_t from, const T to,
                                  const SoftMaxShapeInfo& shape) {
  if (isNz) emu::NotEmulated(MSOPGEN_HERE, "softmax in the NZ format");
  return emu::ReplaceRows(MSOPGEN_OP(AdjustSoftMaxRes), result.Use(), max.Use(), from, emu::Scalar(to),
                          {shape.srcM, shape.srcK, shape.srcK}, stepSizeMode != 0);
}

}  // namespace AscendC

#undef MSOPGEN_ROWS
#undef MSOPGEN_FLOATS

#endif
