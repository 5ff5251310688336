// Plans matrix products for the cube of the 910B. Elsewhere, and for vectors, a product stays a sum on the vector unit.
#ifndef MSOPGEN_FORMULA_CUBE_H_
#define MSOPGEN_FORMULA_CUBE_H_

#include "formula_planner.h"
#include "tiling/tiling_api.h"

namespace msopgen {
namespace formula {

class Cubes {
 public:
  // One of the kernel's Matmul objects, with the largest block that it is given.
  struct Object {
    ge::DataType dtype;
    bool is_left_transposed, is_right_transposed;
    int32_t m = 1, n = 1, k = 1;
  };

  Cubes(Planner& planner, gert::TilingContext* context, ProductPlan* plans, AscendC::tiling::TCubeTiling* tilings,
        const std::vector<Object>& objects)
      : planner_(planner), context_(context), plans_(plans), tilings_(tilings), objects_(objects) {
    if (context->GetPlatformInfo() == nullptr) {
      planner.Fail("a matrix product needs to know its chip");
    } else {
      has_cube_ = Platform().GetSocVersion() == platform_ascendc::SocVersion::ASCEND910B;
    }
  }

  // For the result that the planner was last given. Of each side's places, it takes the first that it can.
  MSOPGEN_ONCE void Multiply(size_t number, const Place& result, const std::vector<Place>& lefts,
                             const std::vector<Place>& rights) {
    ProductPlan& plan = *plans_++;
    Object& object = objects_[number];
    plan.pass = kNoPass;
    if (!has_cube_ || !planner_.error.empty()) return;
    const Place* left = Choose(lefts, object.dtype, object.is_left_transposed, &plan.left.pitch);
    const Place* right = Choose(rights, object.dtype, object.is_right_transposed, &plan.right.pitch);
    if (left == nullptr || right == nullptr) return;
    Dims batches = planner_.Broadcast(Batch(*left), Batch(*right));
    const Dims left_strides = Strides(*left, batches), right_strides = Strides(*right, batches);
    // Matrices that follow one another, and meet the same one, are the rows of a taller matrix.
    int64_t m = left->dims().end()[-2];
    for (; !batches.empty() && !object.is_left_transposed; batches.pop_back()) {
      const size_t last = batches.size() - 1;
      const bool follow = right_strides[last] == 0 && left_strides[last] == m * plan.left.pitch;
      if ((!follow && batches[last] > 1) || m * batches[last] > INT32_MAX) break;
      m *= batches[last];
    }
    std::copy(batches.begin(), batches.end(), plan.batch_sizes);
    std::copy_n(left_strides.begin(), batches.size(), plan.left.batch_strides);
    std::copy_n(right_strides.begin(), batches.size(), plan.right.batch_strides);
    plan.batch_rank = static_cast<int32_t>(batches.size());
    plan.batches = Count(batches);
    plan.m = static_cast<int32_t>(m);
    plan.n = static_cast<int32_t>(right->dims().back());
    plan.k = static_cast<int32_t>(left->dims().back());
    plan.block_m = std::min(plan.m, 128);
    plan.block_n = std::min(plan.n, 256);
    const auto blocks = [&] { return plan.batches * CeilDiv(plan.m, plan.block_m) * CeilDiv(plan.n, plan.block_n); };
    // Narrower blocks load more for each product, but leave fewer cubes idle.
    for (int32_t width = 128; width >= 64 && blocks() < Platform().GetCoreNumAiv(); width /= 2) {
      plan.block_n = std::min(plan.n, width);
    }
    plan.cores = static_cast<int32_t>(std::min<int64_t>(blocks(), Platform().GetCoreNumAiv()));
    object.m = std::max(object.m, plan.block_m);
    object.n = std::max(object.n, plan.block_n);
    object.k = std::max(object.k, plan.k);
    planner_.GiveToCube(&plan, result, *left, *right);
  }

  // The kernel registers its objects in any case.
  MSOPGEN_ONCE void Finish() {
    using matmul_tiling::CubeFormat;
    using matmul_tiling::DataType;
    using matmul_tiling::TPosition;
    if (!has_cube_ || !planner_.error.empty()) return;
    planner_.LaunchWithCubes();
    const platform_ascendc::PlatformAscendC platform = Platform();
    for (const Object& object : objects_) {
      const DataType dtype = object.dtype == ge::DT_FLOAT     ? DataType::DT_FLOAT
                             : object.dtype == ge::DT_FLOAT16 ? DataType::DT_FLOAT16
                                                              : DataType::DT_BF16;
      matmul_tiling::MatmulApiTiling tiling(platform);
      tiling.SetAType(TPosition::GM, CubeFormat::ND, dtype, object.is_left_transposed);
      tiling.SetBType(TPosition::GM, CubeFormat::ND, dtype, object.is_right_transposed);
      tiling.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
      tiling.SetOrgShape(object.m, object.n, object.k);
      tiling.SetShape(object.m, object.n, object.k);
      if (tiling.GetTiling(*tilings_++) == -1) planner_.Fail("the cube has no tiling for its matrix product");
    }
  }

 private:
  platform_ascendc::PlatformAscendC Platform() const {
    return platform_ascendc::PlatformAscendC(context_->GetPlatformInfo());
  }

  static Dims Batch(const Place& side) { return Dims(side.dims().begin(), side.dims().end() - 2); }

  Dims Strides(const Place& side, const Dims& batches) const {
    return planner_.BroadcastTo(Layout{0, Batch(side), side.layout.strides}, batches).strides;
  }

  // The cube takes matrices whose stored rows are dense and do not overlap.
  MSOPGEN_ONCE const Place* Choose(const std::vector<Place>& places, ge::DataType dtype, bool is_transposed,
                                   int32_t* pitch) const {
    for (const Place& place : places) {
      const Dims &dims = place.dims(), &strides = place.layout.strides;
      if (dims.size() < 2 || dims.size() > kMaxAxes || Count(dims) == 0 || !planner_.Holds(place, dtype)) continue;
      const size_t inner = dims.size() - (is_transposed ? 2 : 1), outer = dims.size() - (is_transposed ? 1 : 2);
      const int64_t step = dims[outer] == 1 ? dims[inner] : strides[outer];
      if ((dims[inner] > 1 && strides[inner] != 1) || step < dims[inner] || step > 65535) continue;
      if (dims[outer] > INT32_MAX) continue;
      *pitch = static_cast<int32_t>(step);
      return &place;
    }
    return nullptr;
  }

  Planner& planner_;
  gert::TilingContext* const context_;
  ProductPlan* plans_;
  AscendC::tiling::TCubeTiling* tilings_;
  std::vector<Object> objects_;
  bool has_cube_ = false;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_CUBE_H_
