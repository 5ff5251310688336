// Matmul's tiling compiles, so that an operator's other paths can run. Each call of it fails by name.
#ifndef MSOPGEN_STANDIN_TILING_MATMUL_TILING_H_
#define MSOPGEN_STANDIN_TILING_MATMUL_TILING_H_

#include <cstdint>
#include <stdexcept>

namespace matmul_tiling {

enum class TPosition { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, TSCM };
enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class MatrixTraverse { NOSET, FIRSTM, FIRSTN };
enum class DequantType { SCALAR, TENSOR };
enum class DataType {
  DT_FLOAT = 0, DT_FLOAT16 = 1, DT_INT8 = 2, DT_INT32 = 3, DT_UINT8 = 4, DT_INT16 = 6, DT_UINT16 = 7, DT_UINT32 = 8,
  DT_INT64 = 9, DT_UINT64 = 10, DT_DOUBLE = 11, DT_BOOL = 12, DT_BF16 = 27, DT_UNDEFINED = 28, DT_INT4 = 29,
  DT_BFLOAT16 = 33,
};

// Not part of CANN.
struct NotEmulated : std::runtime_error {
  using std::runtime_error::runtime_error;
};

#define MSOPGEN_REFUSED(name)      \
  template <typename... Arguments> \
  int32_t name(Arguments&&...) const { throw NotEmulated(#name); }

class MatmulApiTilingBase {
 public:
  template <typename... Platform>
  explicit MatmulApiTilingBase(const Platform&...) {}

  MSOPGEN_REFUSED(SetAType) MSOPGEN_REFUSED(SetBType) MSOPGEN_REFUSED(SetCType) MSOPGEN_REFUSED(SetBiasType)
  MSOPGEN_REFUSED(SetBias) MSOPGEN_REFUSED(EnableBias) MSOPGEN_REFUSED(SetShape) MSOPGEN_REFUSED(SetOrgShape)
  MSOPGEN_REFUSED(SetSingleShape) MSOPGEN_REFUSED(SetSingleRange) MSOPGEN_REFUSED(SetDim) MSOPGEN_REFUSED(SetFixSplit)
  MSOPGEN_REFUSED(SetSplitRange) MSOPGEN_REFUSED(SetBufferSpace) MSOPGEN_REFUSED(SetTraverse)
  MSOPGEN_REFUSED(SetDoubleBuffer) MSOPGEN_REFUSED(SetMadType) MSOPGEN_REFUSED(SetDequantType)
  MSOPGEN_REFUSED(SetAlignSplit) MSOPGEN_REFUSED(SetSplitK) MSOPGEN_REFUSED(EnableMultiCoreSplitK)
  MSOPGEN_REFUSED(SetALayout) MSOPGEN_REFUSED(SetBLayout) MSOPGEN_REFUSED(SetCLayout) MSOPGEN_REFUSED(SetBatchNum)
  MSOPGEN_REFUSED(SetBatchInfoForNormal) MSOPGEN_REFUSED(SetMatmulConfigParams) MSOPGEN_REFUSED(GetTiling)
  MSOPGEN_REFUSED(GetBaseM) MSOPGEN_REFUSED(GetBaseN) MSOPGEN_REFUSED(GetBaseK) MSOPGEN_REFUSED(GetCoreNum)
  MSOPGEN_REFUSED(GetSingleShape)
};

using MatmulApiTiling = MatmulApiTilingBase;
using MultiCoreMatmulTiling = MatmulApiTilingBase;
using BatchMatmulTiling = MatmulApiTilingBase;

}  // namespace matmul_tiling

#endif  // MSOPGEN_STANDIN_TILING_MATMUL_TILING_H_
