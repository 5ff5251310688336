// What a Matmul object takes as template arguments. Most options change only its speed on a device.
#ifndef MSOPGEN_EMULATED_MATMUL_CONFIG_H_
#define MSOPGEN_EMULATED_MATMUL_CONFIG_H_

#include "../../../cann/ascendc/kernel_tiling/library_structs.h"
#include "core.h"

// Kernels see these through matmul_names.h.
namespace AscendC::emu::matmul_names {

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
  ITERATE_MODE_NORMAL = 1,
  ITERATE_MODE_ALL = 2,
  ITERATE_MODE_BATCH = 4,
  ITERATE_MODE_N_BATCH = 8,
  ITERATE_MODE_DEFAULT = 255,
};

// Kernels list these in order, so the order is the toolkit's.
struct MatmulConfig {
  bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
  uint32_t basicM = 0, basicN = 0, basicK = 0;
  bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
  uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, stepM = 0, stepN = 0, baseMN = 0,
           singleCoreMN = 0;
  bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false, doSpecialMDL = false,
       enableInit = true;
  BatchMode batchMode = BatchMode::NONE;
  bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true, enableSetTail = true,
       enableQuantVector = true, enableSetDefineData = true;
  uint8_t iterateMode = ITERATE_MODE_DEFAULT;
  bool enableReuse = true, enableUBReuse = false, enableL1CacheUB = false, intraBlockPartSum = false;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false,
       enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false, enableKdimReorderLoad = false,
       isCO1Shared = false;
  uint32_t sharedCO1BufferSize = 64 * 1024;
  BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
  bool enableL1BankConflictOptimise = false, enableRelu = false;
};

struct MatmulShapeParams {
  uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
  constexpr void Fill(MatmulConfig& to) const {
    to.singleCoreM = singleCoreM, to.singleCoreN = singleCoreN, to.singleCoreK = singleCoreK;
    to.basicM = basicM, to.basicN = basicN, to.basicK = basicK;
  }
};
struct MatmulQuantParams {
  bool isPerTensor, hasAntiQuantOffset;
  constexpr void Fill(MatmulConfig& to) const {
    to.isPerTensor = isPerTensor, to.hasAntiQuantOffset = hasAntiQuantOffset;
  }
};
struct MatmulBatchParams {
  bool isNBatch;
  BatchMode batchMode;
  bool isBiasBatch = true;
  BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
  constexpr void Fill(MatmulConfig& to) const {
    to.isNBatch = isNBatch, to.batchMode = batchMode, to.isBiasBatch = isBiasBatch;
  }
};
struct MatmulFuncParams {
  bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
  uint32_t doMTE2Preload;
  IterateOrder iterateOrder;
  ScheduleType scheduleType;
  bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false,
       isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false,
       enableRelu = false;
  constexpr void Fill(MatmulConfig& to) const {
    to.intrinsicsCheck = intrinsicsCheck, to.iterateOrder = iterateOrder, to.scheduleType = scheduleType;
    to.isPartialOutput = isPartialOutput, to.isEnableChannelSplit = isEnableChannelSplit, to.enableRelu = enableRelu;
  }
};
struct MatmulBiasParams {
  bool enableSetBias = true;
  constexpr void Fill(MatmulConfig& to) const { to.enableSetBias = enableSetBias; }
};

template <MatmulConfigMode mode, typename... Parts>
constexpr MatmulConfig GetMMConfig(const Parts&... parts) {
  MatmulConfig config;
  config.doNorm = mode == MatmulConfigMode::CONFIG_NORM, config.doMultiDataLoad = mode == MatmulConfigMode::CONFIG_MDL;
  config.doSpecialMDL = mode == MatmulConfigMode::CONFIG_SPECIALMDL;
  config.doIBShareNorm = mode == MatmulConfigMode::CONFIG_IBSHARE;
  (parts.Fill(config), ...);
  return config;
}

constexpr MatmulConfig GetNormalConfig(bool longRows = false, bool batchLoop = false, bool = false,
                                       BatchMode mode = BatchMode::BATCH_LESS_THAN_L1, bool = true,
                                       IterateOrder order = IterateOrder::UNDEF,
                                       ScheduleType schedule = ScheduleType::INNER_PRODUCT, bool = true, bool = false,
                                       BatchOutMode = BatchOutMode::SINGLE_BATCH) {
  return GetMMConfig<MatmulConfigMode::CONFIG_NORM>(
      MatmulBatchParams{batchLoop, mode}, MatmulFuncParams{longRows, false, false, false, 0, order, schedule});
}
template <MatmulConfigMode mode>
constexpr MatmulConfig PlainConfig(bool long_rows, bool batch_loop) {
  MatmulConfig config = GetMMConfig<mode>();
  config.intrinsicsCheck = long_rows, config.isNBatch = batch_loop;
  return config;
}
template <typename... Others>
constexpr MatmulConfig GetMDLConfig(bool longRows = false, bool batchLoop = false, Others...) {
  return PlainConfig<MatmulConfigMode::CONFIG_MDL>(longRows, batchLoop);
}
template <typename... Others>
constexpr MatmulConfig GetSpecialMDLConfig(bool longRows = false, bool batchLoop = false, Others...) {
  return PlainConfig<MatmulConfigMode::CONFIG_SPECIALMDL>(longRows, batchLoop);
}
template <typename... Others>
constexpr MatmulConfig GetIBShareNormConfig(bool longRows = false, bool batchLoop = false, Others...) {
  return PlainConfig<MatmulConfigMode::CONFIG_IBSHARE>(longRows, batchLoop);
}
constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool longRows = false, bool batchLoop = false,
                                      BatchMode mode = BatchMode::BATCH_LESS_THAN_L1) {
  MatmulConfig config = GetNormalConfig(longRows, batchLoop, false, mode);
  config.doNorm = false, config.doBasicBlock = true, config.basicM = m, config.basicN = n, config.basicK = k;
  return config;
}
inline constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig(),
                              CFG_IBSHARE_NORM = GetIBShareNormConfig(), MM_CFG_BB = GetBasicConfig(128, 128, 128);

// A field of -1 is left to the tiling that the object gets when it runs.
struct MatmulApiStaticTiling {
#define MSOPGEN_OPEN_FIELD(type, name) type name = -1;
  MSOPGEN_CUBE_FIELDS(MSOPGEN_OPEN_FIELD)
#undef MSOPGEN_OPEN_FIELD
  MatmulConfig cfg = CFG_NORM;
};

}  // namespace AscendC::emu::matmul_names

namespace AscendC {

namespace emu {
using namespace matmul_names;
}

template <TPosition position, emu::CubeFormat order, typename Element, bool transposed = false,
          emu::LayoutMode batches = emu::LayoutMode::NONE, bool shared = false, TPosition source = TPosition::GM>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = position, srcPos = source;
  static constexpr emu::CubeFormat format = order;
  static constexpr bool isTrans = transposed, ibShare = shared;
  static constexpr emu::LayoutMode layout = batches;
};
template <TPosition position, TPosition indices, emu::CubeFormat order, typename Element, bool transposed = false,
          emu::LayoutMode batches = emu::LayoutMode::NONE, bool shared = false>
struct SparseMatmulType : MatmulType<position, order, Element, transposed, batches, shared> {};

template <class A, class B, class C, class Bias>
constexpr emu::MatmulApiStaticTiling GetMatmulApiTiling(const emu::MatmulConfig& config, int32_t = 0) {
  emu::MatmulApiStaticTiling tiling;
  tiling.cfg = config;
  if (config.basicM) tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
  if (!config.singleCoreM) return tiling;
  tiling.singleCoreM = config.singleCoreM, tiling.singleCoreN = config.singleCoreN,
  tiling.singleCoreK = config.singleCoreK;
  tiling.stepM = tiling.stepN = tiling.stepKa = tiling.stepKb = tiling.depthA1 = tiling.depthB1 = 1;
  tiling.iterateOrder = 0, tiling.isBias = config.enableSetBias;
  return tiling;
}

template <auto copyOut = nullptr, auto copyA = nullptr, auto copyB = nullptr>
struct MatmulCallBackFunc {
  static constexpr bool kIsUsed = !std::is_null_pointer_v<decltype(copyOut)> ||
                                  !std::is_null_pointer_v<decltype(copyA)> || !std::is_null_pointer_v<decltype(copyB)>;
};

namespace emu {
enum class Policy : uint8_t { kWhole, kUpper, kLower, kOwn };
}

namespace Impl::Detail {
#define MSOPGEN_POLICY(name, policy)                                       \
  template <const auto& config, typename Object, typename... Types>        \
  struct name {                                                            \
    using Self = name;                                                     \
    static constexpr emu::Policy kPolicy = emu::Policy::policy;            \
  };
MSOPGEN_POLICY(MatmulPolicy, kWhole)
MSOPGEN_POLICY(NBuffer33MatmulPolicy, kWhole)
MSOPGEN_POLICY(TrianUpperMatmulPolicy, kUpper)
MSOPGEN_POLICY(TrianLowerMatmulPolicy, kLower)
#undef MSOPGEN_POLICY
}  // namespace Impl::Detail

}  // namespace AscendC

#endif
