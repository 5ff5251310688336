// A formula's matrix product on the cube of the 910B. It leaves float sums in the workspace, which the passes read.
#ifndef MSOPGEN_FORMULA_PRODUCT_H_
#define MSOPGEN_FORMULA_PRODUCT_H_

#include "msopgen_formula_core.h"

#if defined(__NPU_ARCH__) ? __NPU_ARCH__ == 2201 : __CCE_AICORE__ == 220
#define MSOPGEN_HAS_CUBE 1
#include "lib/matmul_intf.h"

namespace msopgen {
namespace formula {

template <typename Stored, bool kLeftTransposed, bool kRightTransposed>
struct Product {
  template <typename T, bool kTransposed = false>
  using Matrix = AscendC::MatmulType<AscendC::TPosition::GM, CubeFormat::ND, T, kTransposed>;
  using Cube = AscendC::Matmul<Matrix<Stored, kLeftTransposed>, Matrix<Stored, kRightTransposed>, Matrix<float>>;

  // Each core has the cube multiply its share of the result's blocks.
  __aicore__ static inline void Run(Cube& cube, const ProductPlan& plan, GM_ADDR left, GM_ADDR right,
                                    GM_ADDR workspace) {
    const int64_t down = (plan.m + plan.block_m - 1) / plan.block_m,
                  across = (plan.n + plan.block_n - 1) / plan.block_n;
    const int64_t blocks = plan.batches * down * across, last = Core::Share(blocks, plan.cores, 1);
    for (int64_t block = Core::Share(blocks, plan.cores, 0); block < last; ++block) {
      const int64_t batch = block / (down * across);
      const int64_t row = block / across % down * plan.block_m, column = block % across * plan.block_n;
      int64_t a = plan.left_offset + row * (kLeftTransposed ? 1 : plan.k);
      int64_t b = plan.right_offset + column * (kRightTransposed ? plan.k : 1);
      for (int64_t axis = plan.batch_rank, rest = batch; axis-- > 0; rest /= plan.batch_sizes[axis]) {
        a += rest % plan.batch_sizes[axis] * plan.left_strides[axis];
        b += rest % plan.batch_sizes[axis] * plan.right_strides[axis];
      }
      cube.SetTail(static_cast<int32_t>(Least(plan.block_m, plan.m - row)),
                   static_cast<int32_t>(Least(plan.block_n, plan.n - column)));
      cube.SetTensorA(Core::Global<Stored>(left + a * sizeof(Stored)), kLeftTransposed);
      cube.SetTensorB(Core::Global<Stored>(right + b * sizeof(Stored)), kRightTransposed);
      const int64_t c = (batch * plan.m + row) * plan.n + column;
      // Only a call that is waited for is sure to have written its result.
      cube.template IterateAll<false>(Core::Global<float>(workspace + plan.offset + c * sizeof(float)), 0, false, true);
      cube.WaitIterateAll();
    }
    cube.End();
    AscendC::PipeBarrier<PIPE_ALL>();
  }
};

}  // namespace formula
}  // namespace msopgen
#endif

#endif  // MSOPGEN_FORMULA_PRODUCT_H_
