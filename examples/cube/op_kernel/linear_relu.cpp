#include "kernel_operator.h"
#include "lib/matmul_intf.h"
#include "linear_relu_tiling.h"

using AscendC::TPosition;
using Factor = AscendC::MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Sums = AscendC::MatmulType<TPosition::VECIN, CubeFormat::ND_ALIGN, float>;
using Bias = AscendC::MatmulType<TPosition::GM, CubeFormat::ND, float>;

template <typename T>
__aicore__ inline AscendC::GlobalTensor<T> At(GM_ADDR address, int64_t offset) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address) + offset);
  return tensor;
}

__aicore__ inline int32_t Smaller(int32_t a, int32_t b) { return a < b ? a : b; }

extern "C" __global__ __aicore__ void linear_relu(GM_ADDR x, GM_ADDR w, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                                  GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  REGISTER_TILING_DEFAULT(LinearReluTilingData);
  GET_TILING_DATA(tiling_data, tiling);
  const AscendC::tiling::TCubeTiling& t = tiling_data.product;
  AscendC::TPipe pipe;
  AscendC::Matmul<Factor, Factor, Sums, Bias> product;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &t);

  const int32_t core = AscendC::GetBlockIdx(), shares_down = (t.M + t.singleCoreM - 1) / t.singleCoreM;
  if (core >= t.usedCoreNum) return;
  const int32_t top = core % shares_down * t.singleCoreM, bottom = Smaller(top + t.singleCoreM, t.M);
  const int32_t left = core / shares_down * t.singleCoreN, right = Smaller(left + t.singleCoreN, t.N);
  AscendC::TQue<TPosition::VECOUT, 1> queue;
  pipe.InitBuffer(queue, 1, t.baseM * t.baseN * sizeof(float));

  // Each tile is a product of its own, so nothing depends on the order in which Iterate would walk them.
  for (int32_t row = top; row < bottom; row += t.baseM) {
    for (int32_t column = left; column < right; column += t.baseN) {
      const uint32_t rows = Smaller(bottom - row, t.baseM), columns = Smaller(right - column, t.baseN);
      product.SetTail(rows, columns);
      product.SetTensorA(At<half>(x, int64_t{row} * t.Ka));
      product.SetTensorB(At<half>(w, column));
      product.SetBias(At<float>(bias, column));
      product.Iterate();
      AscendC::LocalTensor<float> tile = queue.AllocTensor<float>();
      product.GetTensorC(tile, 0, true);
      AscendC::Relu(tile, tile, rows * ((columns + 7) / 8 * 8));  // ND_ALIGN pads each row to 32 bytes
      queue.EnQue(tile);

      tile = queue.DeQue<float>();
      const AscendC::DataCopyExtParams by_rows{static_cast<uint16_t>(rows), columns * 4, 0, (t.N - columns) * 4, 0};
      AscendC::DataCopyPad(At<float>(y, int64_t{row} * t.N + column), tile, by_rows);
      queue.FreeTensor(tile);
    }
  }
  product.End();
}
