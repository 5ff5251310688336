// A formula's matrix products on the cube of the 910B. Each leaves float sums in the workspace, for a later pass.
#ifndef MSOPGEN_FORMULA_PRODUCT_H_
#define MSOPGEN_FORMULA_PRODUCT_H_

#include "msopgen_formula_core.h"

#if defined(__NPU_ARCH__) ? __NPU_ARCH__ == 2201 : __CCE_AICORE__ == 220
#define MSOPGEN_HAS_CUBE 1
#include "lib/matmul_intf.h"

// The cube cores serve from here on, and never go further. It must come before the pipe gets any buffer.
#define MSOPGEN_REGISTER_CUBES(pipe, ...) REGIST_MATMUL_OBJ(pipe, GetSysWorkSpacePtr(), __VA_ARGS__)
#else
#define MSOPGEN_REGISTER_CUBES(pipe, ...)
#endif

namespace msopgen {
namespace formula {

#ifdef MSOPGEN_HAS_CUBE
template <typename Stored, bool kLeftTransposed, bool kRightTransposed>
struct Cube {
  template <typename T, bool kTransposed = false>
  using Matrix = AscendC::MatmulType<AscendC::TPosition::GM, CubeFormat::ND, T, kTransposed>;

  // Each core has the cube multiply its share of the result's blocks.
  __aicore__ inline void Multiply(const ProductPlan& plan, const Core& core) {
    const FactorPlan &left = plan.left, &right = plan.right;
    const int64_t down = (plan.m - 1) / plan.block_m + 1, across = (plan.n - 1) / plan.block_n + 1;
    const int64_t blocks = plan.batches * down * across, last = Core::Share(blocks, plan.cores, 1);
    for (int64_t block = Core::Share(blocks, plan.cores, 0); block < last; ++block) {
      const int64_t batch = block / (down * across);
      const int64_t row = block / across % down * plan.block_m, column = block % across * plan.block_n;
      int64_t a = row * (kLeftTransposed ? 1 : left.pitch), b = column * (kRightTransposed ? right.pitch : 1);
      for (int64_t axis = plan.batch_rank, rest = batch; axis-- > 0; rest /= plan.batch_sizes[axis]) {
        a += rest % plan.batch_sizes[axis] * left.batch_strides[axis];
        b += rest % plan.batch_sizes[axis] * right.batch_strides[axis];
      }
      // The whole shape only says how far apart the stored rows are.
      matmul.SetOrgShape(kLeftTransposed ? left.pitch : plan.m, kRightTransposed ? plan.n : right.pitch,
                         kLeftTransposed ? plan.k : left.pitch, kRightTransposed ? right.pitch : plan.k, plan.n);
      matmul.SetSingleShape(static_cast<int32_t>(Least<int64_t>(plan.block_m, plan.m - row)),
                            static_cast<int32_t>(Least<int64_t>(plan.block_n, plan.n - column)), plan.k);
      matmul.SetTensorA(At<Stored>(core, left.tensor, left.offset, a), kLeftTransposed);
      matmul.SetTensorB(At<Stored>(core, right.tensor, right.offset, b), kRightTransposed);
      const int64_t c = (batch * plan.m + row) * plan.n + column;
      // Only a call that is waited for is sure to have written its result.
      matmul.template IterateAll<false>(At<float>(core, plan.tensor, plan.offset, c), 0, false, true);
      matmul.WaitIterateAll();
      matmul.End();
    }
    AscendC::PipeBarrier<PIPE_ALL>();
  }

  template <typename T>
  __aicore__ static inline AscendC::GlobalTensor<T> At(const Core& core, uint32_t tensor, int64_t offset,
                                                       int64_t element) {
    return Core::Global<T>(core.tensors[tensor] + offset + element * static_cast<int64_t>(sizeof(T)));
  }

  // MDL loads several steps along K into L1 with one copy.
  AscendC::Matmul<Matrix<Stored, kLeftTransposed>, Matrix<Stored, kRightTransposed>, Matrix<float>, Matrix<float>,
                  CFG_MDL> matmul;
};
#else
// The plan gives it nothing to do.
template <typename Stored, bool kLeftTransposed, bool kRightTransposed>
struct Cube {
  __aicore__ inline void Multiply(const ProductPlan&, const Core&) const {}
};
#endif

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PRODUCT_H_
