// This kernel has three faults, which docs/walkthroughs/debugging.md finds.
#include "kernel_operator.h"
#include "leaky_custom_tiling.h"

using namespace AscendC;

constexpr uint32_t kTile = 2048;

__aicore__ inline uint32_t Least(uint32_t a, uint32_t b) { return a < b ? a : b; }

extern "C" __global__ __aicore__ void leaky_custom(GM_ADDR x_gm, GM_ADDR y_gm, GM_ADDR workspace, GM_ADDR tiling_gm) {
  REGISTER_TILING_DEFAULT(LeakyCustomTilingData);
  GET_TILING_DATA(tiling, tiling_gm);
  const uint32_t begin = GetBlockIdx() * tiling.core_length;
  const uint32_t length = Least(tiling.core_length, tiling.length - begin);
  GlobalTensor<float> xs, ys;
  xs.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x_gm) + begin, length);
  ys.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y_gm) + begin, length);

  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  pipe.InitBuffer(in, 2, kTile * sizeof(float));
  pipe.InitBuffer(out, 2, kTile * sizeof(float));

  for (uint32_t at = 0; at < length; at += kTile) {
    const uint32_t count = Least(kTile, length - at);
    const DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
    LocalTensor<float> x = in.AllocTensor<float>();
    DataCopyPad(x, xs, bytes, {});
    in.EnQue(x);
    x = in.DeQue<float>();

    LocalTensor<float> y = out.AllocTensor<float>();
    Muls(y, x, tiling.slope, count);
    Max(y, y, x, count);
    in.FreeTensor(x);
    DataCopyPad(ys[at], y, bytes);
    out.FreeTensor(y);
  }
}
