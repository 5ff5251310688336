// Plans a matrix product for the cube of the 910B. Elsewhere, and for layouts that the cube does not take, the product
// stays a sum on the vector unit.
#ifndef MSOPGEN_FORMULA_CUBE_H_
#define MSOPGEN_FORMULA_CUBE_H_

#include "formula_planner.h"
#include "tiling/tiling_api.h"

namespace msopgen {
namespace formula {

// Whether the last two axes are a dense matrix, or the transpose of one.
inline bool IsMatrix(const Place& place, bool is_transposed) {
  const size_t rank = place.dims().size();
  if (rank < 2 || rank > kMaxAxes) return false;
  const size_t inner = rank - (is_transposed ? 2 : 1), outer = rank - (is_transposed ? 1 : 2);
  const Dims &dims = place.dims(), &strides = place.layout.strides;
  return dims[inner] <= 65535 && dims[outer] <= INT32_MAX && (dims[inner] == 1 || strides[inner] == 1) &&
         (dims[outer] == 1 || strides[outer] == dims[inner]);
}

template <bool kLeftTransposed, bool kRightTransposed>
void Multiply(Planner& planner, gert::TilingContext* context, ProductPlan* plan, AscendC::tiling::TCubeTiling* cube,
              const Place& result, const Place& left, const Place& right) {
  using matmul_tiling::CubeFormat;
  using matmul_tiling::DataType;
  using matmul_tiling::TPosition;
  if (context->GetPlatformInfo() == nullptr) planner.Fail("a matrix product needs to know its chip");
  if (!planner.error.empty()) return;
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  if (platform.GetSocVersion() != platform_ascendc::SocVersion::ASCEND910B) return;
  const bool takes = IsMatrix(left, kLeftTransposed) && IsMatrix(right, kRightTransposed) && Count(left.dims()) > 0 &&
                     Count(right.dims()) > 0;
  // The kernel registers its Matmul object in any case.
  plan->m = takes ? left.dims().end()[-2] : 1;
  plan->n = takes ? right.dims().back() : 1;
  plan->k = takes ? left.dims().back() : 1;
  if (takes) {
    const auto batch = [](const Place& side) { return Dims(side.dims().begin(), side.dims().end() - 2); };
    const Dims batches = planner.Broadcast(batch(left), batch(right));
    const auto strides = [&](const Place& side) {
      return planner.BroadcastTo(Layout{0, batch(side), side.layout.strides}, batches).strides;
    };
    const Dims left_strides = strides(left), right_strides = strides(right);
    std::copy(batches.begin(), batches.end(), plan->batch_sizes);
    std::copy(left_strides.begin(), left_strides.end(), plan->left_strides);
    std::copy(right_strides.begin(), right_strides.end(), plan->right_strides);
    plan->batch_rank = static_cast<int64_t>(batches.size());
    plan->batches = Count(batches);
    plan->left_offset = left.layout.offset;
    plan->right_offset = right.layout.offset;
  }
  plan->block_m = std::min<int64_t>(plan->m, 128);
  plan->block_n = std::min<int64_t>(plan->n, 256);
  const int64_t blocks = plan->batches * CeilDiv(plan->m, plan->block_m) * CeilDiv(plan->n, plan->block_n);
  plan->cores = planner.UseCube(takes ? &result : nullptr, blocks, &plan->offset);

  const DataType dtype = planner.Is(left, {ge::DT_FLOAT})     ? DataType::DT_FLOAT
                         : planner.Is(left, {ge::DT_FLOAT16}) ? DataType::DT_FLOAT16
                                                              : DataType::DT_BF16;
  matmul_tiling::MatmulApiTiling tiling(platform);
  tiling.SetAType(TPosition::GM, CubeFormat::ND, dtype, kLeftTransposed);
  tiling.SetBType(TPosition::GM, CubeFormat::ND, dtype, kRightTransposed);
  tiling.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
  const auto narrow = [](int64_t size) { return static_cast<int32_t>(size); };
  tiling.SetOrgShape(narrow(plan->m), narrow(plan->n), narrow(plan->k));
  tiling.SetShape(narrow(plan->block_m), narrow(plan->block_n), narrow(plan->k));
  if (tiling.GetTiling(*cube) == -1) planner.Fail("the cube has no tiling for its matrix product");
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_CUBE_H_
