// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_TILING_MATMUL_TILING_H_
#define MSOPGEN_STANDIN_TILING_MATMUL_TILING_H_

#include <cstdio>

#include "tiling/library_tilings.h"
#include "tiling/matmul_plan.h"
#include "tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4;
constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32, BITS_PER_BYTE = 8;

enum class TPosition {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  MAX
};
enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class MatrixTraverse { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType { NORMAL, HF32, MXMODE };
enum class DequantType { SCALAR, TENSOR };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };
enum class DataType {
  DT_FLOAT = 0,
  DT_FLOAT16 = 1,
  DT_INT8 = 2,
  DT_INT32 = 3,
  DT_UINT8 = 4,
  DT_INT16 = 6,
  DT_UINT16 = 7,
  DT_UINT32 = 8,
  DT_INT64 = 9,
  DT_UINT64 = 10,
  DT_DOUBLE = 11,
  DT_BOOL = 12,
  DT_COMPLEX64 = 16,
  DT_BF16 = 27,
  DT_UNDEFINED = 28,
  DT_INT4 = 29,
  DT_BFLOAT16 = 33,
  DT_HIFLOAT8,
  DT_FLOAT8_E4M3FN,
  DT_FLOAT8_E5M2,
  DT_FLOAT4_E2M1,
  DT_FLOAT8_E8M0,
  DT_FLOAT4_E1M2,
  DT_MAX,
};

struct SysTilingTempBufSize {
  int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};
struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};
struct MatmulConfigParams {
  MatmulConfigParams(int32_t type = 1, bool caches = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                     MatrixTraverse order = MatrixTraverse::NOSET, bool converts = false)
      : mmConfigType(type), enableL1CacheUB(caches), scheduleType(schedule), traverse(order), enVecND2NZ(converts) {}
  int32_t mmConfigType;
  bool enableL1CacheUB;
  ScheduleType scheduleType;
  MatrixTraverse traverse;
  bool enVecND2NZ;
};

class MatmulApiTilingBase {
 public:
  MatmulApiTilingBase() = default;
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC&) {}
  explicit MatmulApiTilingBase(const PlatformInfo& given) { SetBufferSpace(given.l1Size, given.l0CSize, given.ubSize); }
  virtual ~MatmulApiTilingBase() = default;

  int32_t SetAType(TPosition at, CubeFormat format, DataType type, bool isTrans = false) {
    return a_ = {at, format, type, isTrans}, 0;
  }
  int32_t SetBType(TPosition at, CubeFormat format, DataType type, bool isTrans = false) {
    return b_ = {at, format, type, isTrans}, 0;
  }
  int32_t SetCType(TPosition at, CubeFormat format, DataType type) { return c_ = {at, format, type, false}, 0; }
  int32_t EnableBias(bool on = false) { return plain_.isBias = on, 0; }
  int32_t SetBias(bool on = false) { return EnableBias(on); }
  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return m_.size = m, n_.size = n, k_.size = k, 0; }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    return plain_.M = m, plain_.N = n, plain_.Ka = ka, plain_.Kb = kb, std::min({m, n, ka, kb}) > 0 ? 0 : -1;
  }
  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    if ((m != -1 && (m <= 0 || m % 16)) || (n != -1 && (n <= 0 || n % 16)) || k == 0) return -1;
    return m_.base = m, n_.base = n, k_.base = k, 0;
  }
  int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t = -1) {
    return l1_ = l1 > 0 ? l1 : l1_, l0c_ = l0c > 0 ? l0c : l0c_, ub_ = ub > 0 ? ub : ub_, 0;
  }
  int32_t SetTraverse(MatrixTraverse order) { return traverse_ = order, 0; }
  void SetMatmulConfigParams(const MatmulConfigParams& params) {
    if (params.traverse != MatrixTraverse::NOSET) traverse_ = params.traverse;
  }
  template <typename... Parts>
  void SetMatmulConfigParams(Parts... parts) {
    SetMatmulConfigParams(static_cast<const MatmulConfigParams&>(MatmulConfigParams(parts...)));
  }

#define MSOPGEN_SET_LAYOUT(X, S, D)                                                                            \
  int32_t Set##X##Layout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {                              \
    plain_.X##LayoutInfoB = b, plain_.X##LayoutInfo##S = s, plain_.X##LayoutInfoN = n, plain_.X##LayoutInfoG = g; \
    return plain_.X##LayoutInfo##D = d, 0;                                                                     \
  }
  MSOPGEN_SET_LAYOUT(A, S, D) MSOPGEN_SET_LAYOUT(B, S, D) MSOPGEN_SET_LAYOUT(C, S1, S2)
#undef MSOPGEN_SET_LAYOUT
  int32_t SetBatchNum(int32_t count) { return plain_.BatchNum = count, 0; }
  int32_t SetBatchInfoForNormal(int32_t a, int32_t b, int32_t m, int32_t n, int32_t k) {
    SetALayout(a, m, 1, 1, k), SetBLayout(b, n, 1, 1, k), SetCLayout(std::max(a, b), m, 1, 1, n);
    return SetBatchNum(std::max(a, b));
  }

  // These bear only on how CANN fills its buffers, and every plan here leaves room for them.
  int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
  int32_t SetDequantType(DequantType) { return 0; }
  int32_t SetMadType(MatrixMadType) { return 0; }
  int32_t SetSparse(bool = false) { return 0; }
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
  int32_t SetSplitRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1) {
    return 0;
  }
  bool EnableL1BankConflictOptimise() { return false; }

  int32_t GetBaseM() const { return plan_.baseM; }
  int32_t GetBaseN() const { return plan_.baseN; }
  int32_t GetBaseK() const { return plan_.baseK; }
  int64_t GetTiling(optiling::TCubeTiling& tiling) { return Plan() ? (tiling = plan_, 0) : -1; }
  int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) { return Plan() ? (tiling = plan_, 0) : -1; }

 protected:
  struct Matrix {
    TPosition position;
    CubeFormat format;
    DataType type;
    bool transposed;
    int64_t Bits() const {
      if (type == DataType::DT_INT4) return 4;
      if (type == DataType::DT_INT8 || type == DataType::DT_UINT8) return 8;
      return type == DataType::DT_FLOAT16 || type == DataType::DT_BF16 || type == DataType::DT_BFLOAT16 ? 16 : 32;
    }
  };

  static bool Refuse(const char* why) { return std::printf("GetTiling returns -1: %s\n", why), false; }

  bool Plan() {
    using standin::Aligned, standin::Pieces;
    AscendC::tiling::TCubeTiling t = plain_;
    standin::Axis m = m_, n = n_, k = k_;
    m.size = m.size == -1 ? t.M : m.size, n.size = n.size == -1 ? t.N : n.size, k.size = k.size == -1 ? t.Ka : k.size;
    if (std::min({m.size, n.size, k.size}) <= 0)
      return Refuse("M, N and K must be positive; give them to SetShape and SetOrgShape");
    if (t.M <= 0) t.M = m.size, t.N = n.size, t.Ka = t.Kb = k.size;
    const bool is_awkward = fe::standin::Platform().tiles_awkwardly;
    const int64_t bits = a_.Bits(), block = std::max<int64_t>(256 / bits, 16);
    m.fractal = a_.transposed && m.base <= 0 ? block : 16, k.fractal = block;
    n.fractal = (!b_.transposed || c_.Bits() == 8) && n.base <= 0 ? std::max(block, 256 / c_.Bits()) : 16;
    m.is_whole = a_.position == TPosition::TSCM, n.is_whole = b_.position == TPosition::TSCM;
    if (a_.format == CubeFormat::NZ || c_.format == CubeFormat::NZ)
      m.unit = std::max(m.unit, m.size % m.fractal ? 1 : m.fractal);
    if (b_.format == CubeFormat::NZ || c_.format == CubeFormat::NZ)
      n.unit = std::max(n.unit, n.size % n.fractal ? 1 : n.fractal);

    const auto share = standin::Share(m, n, cores_, is_awkward);
    t.singleCoreM = share[0], t.singleCoreN = share[1], t.singleCoreK = k.single > 0 ? k.single : k.size;
    down_ = Pieces(m.size, share[0]), across_ = Pieces(n.size, share[1]);
    if (splits_k_ && k.single <= 0) {
      const int64_t each = Pieces(k.size, std::max<int64_t>(cores_ / (down_ * across_), 1));
      t.singleCoreK = std::min(Aligned(each, std::max(k.unit, block)), k.size);
    }
    t.usedCoreNum = std::min(down_ * across_ * (splits_k_ ? Pieces(k.size, t.singleCoreK) : 1), cores_);

    const int64_t sums =
        std::min(l0c_ / 4, c_.position == TPosition::GM ? l0c_ : std::max<int64_t>(ub_ * 8 / c_.Bits(), 256));
    t.baseM = standin::BaseOf(m, share[0], std::min<int64_t>(128, sums / std::max(n.base, n.fractal)), is_awkward);
    t.baseN = standin::BaseOf(n, share[1], std::min<int64_t>(256, sums / t.baseM), is_awkward);
    if (t.baseM > Aligned(share[0], 16) || t.baseN > Aligned(share[1], block))
      return Refuse("SetFixSplit asks for more than one core's share");
    if (int64_t{4} * t.baseM * t.baseN > l0c_) return Refuse("baseM x baseN sums do not fit the L0C Buffer");
    const int64_t widest = std::max(t.baseM, t.baseN) * bits / 8, both = (t.baseM + t.baseN) * bits / 8, l0 = 64 << 10;
    t.baseK = standin::BaseOf(k, t.singleCoreK, std::min({1024 / bits, l0 / 2 / widest, l1_ / 2 / both}), false);
    if (t.baseK * widest > l0 || t.baseK * both > l1_)
      return Refuse("a base block does not fit the L0A, L0B or L1 Buffer");

    t.stepM = t.stepN = t.stepKa = t.stepKb = t.dbL0C = t.batchM = t.batchN = t.singleBatchM = t.singleBatchN = 1;
    t.dbL0A = t.dbL0B = 2 * t.baseK * widest <= l0 ? 2 : 1;
    t.depthA1 = t.depthB1 = 2 * t.baseK * both <= l1_ ? 2 : 1;
    // As CANN does, it gives spare room in the L1 Buffer to loading more of K at once.
    while (2 * t.depthA1 * t.baseK * both <= l1_ * 3 / 4 && 2 * t.stepKa * t.baseK <= t.singleCoreK) {
      t.stepKa = t.stepKb *= 2, t.depthA1 = t.depthB1 *= 2;
    }
    t.iterateOrder = traverse_ == MatrixTraverse::FIRSTN || (traverse_ == MatrixTraverse::NOSET && is_awkward);
    // Steps above 1 need all of K in the L1 Buffer.
    if (is_awkward && 2 * Aligned(t.singleCoreK, t.baseK) * both <= l1_ / 2) {
      t.stepM = t.baseM < share[0] ? 2 : 1, t.stepN = t.baseN < share[1] ? 2 : 1,
      t.stepKa = t.stepKb = Pieces(t.singleCoreK, t.baseK);
      t.depthA1 = t.stepM * t.stepKa, t.depthB1 = t.stepN * t.stepKb;
    }
    t.shareL1Size = (t.depthA1 * t.baseM + t.depthB1 * t.baseN) * t.baseK * bits / 8,
    t.shareL0CSize = 4 * t.baseM * t.baseN;
    t.mxTypePara = AscendC::tiling::kTranspositionsMark | a_.transposed | b_.transposed << 1;
    plan_ = t;
    return true;
  }

  Matrix a_ = {}, b_ = {}, c_ = {};
  standin::Axis m_, n_, k_;
  AscendC::tiling::TCubeTiling plain_, plan_;  // what the caller has stated, and the whole
  MatrixTraverse traverse_ = MatrixTraverse::NOSET;
  int64_t cores_ = 1, down_ = 1, across_ = 1;
  int64_t l1_ = fe::standin::Platform().l1_bytes, l0c_ = fe::standin::Platform().l0_c_bytes,
          ub_ = fe::standin::Platform().buffer_bytes;
  bool splits_k_ = false;
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class BatchMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
  int32_t GetCoreNum(int32_t& all, int32_t& m, int32_t& n, int32_t& batchM, int32_t& batchN) {
    return all = m = n = batchM = batchN = 1, 0;
  }
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
  int32_t SetDim(int32_t cores) { return cores > 0 ? (cores_ = cores, 0) : -1; }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    return m_.single = m, n_.single = n, k_.single = k, 0;
  }
  int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1, int32_t minN = -1,
                         int32_t minK = -1) {
    return m_.most = maxM, n_.most = maxN, k_.most = maxK, m_.least = minM, n_.least = minN, k_.least = minK, 0;
  }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) {
    return m_.unit = std::max(m, 1), n_.unit = std::max(n, 1), k_.unit = std::max(k, 1), 0;
  }
  void EnableMultiCoreSplitK(bool on) { splits_k_ = on; }
  void SetSplitK(bool on) { splits_k_ = on; }
  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) {
    return m = plan_.singleCoreM, n = plan_.singleCoreN, k = plan_.singleCoreK, 0;
  }
  int32_t GetCoreNum(int32_t& all, int32_t& m, int32_t& n) {
    return all = plan_.usedCoreNum, m = down_, n = across_, 0;
  }
};

}  // namespace matmul_tiling

#define MSOPGEN_BUFFER_SIZES(name)                                                                         \
  inline int32_t name(optiling::TCubeTiling& t, matmul_tiling::SysTilingTempBufSize& sizes) {              \
    return sizes = {t.get_shareUbSize(), t.get_shareL1Size(), t.get_shareL0CSize()}, 0;                    \
  }                                                                                                        \
  inline int32_t name##V2(AscendC::tiling::TCubeTiling& t, matmul_tiling::SysTilingTempBufSize& sizes) {   \
    return sizes = {t.shareUbSize, t.shareL1Size, t.shareL0CSize}, 0;                                      \
  }
MSOPGEN_BUFFER_SIZES(MatmulGetTmpBufSize)
MSOPGEN_BUFFER_SIZES(MultiCoreMatmulGetTmpBufSize)
MSOPGEN_BUFFER_SIZES(BatchMatmulGetTmpBufSize)
#undef MSOPGEN_BUFFER_SIZES

#endif  // MSOPGEN_STANDIN_TILING_MATMUL_TILING_H_
