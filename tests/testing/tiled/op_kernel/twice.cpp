#include "kernel_operator.h"
#include "twice_tiling.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(TwiceTiling);
  GET_TILING_DATA(plan, tiling);
  constexpr int64_t kTile = 32;
  const int64_t share = plan.size / 4, first = GetBlockIdx() * share;
  GlobalTensor<float> in, out;
  in.SetGlobalBuffer((__gm__ float*)x + first);
  out.SetGlobalBuffer((__gm__ float*)y + first);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, kTile * sizeof(float));
  LocalTensor<float> tile = buffer.Get<float>();
  for (int64_t at = 0; at < share; at += kTile) {
    const bool is_faulty = plan.mode == 3 && GetBlockIdx() == 3 && at + kTile == share;
    DataCopy(tile, in[at], kTile);
    PipeBarrier<PIPE_ALL>();
    Muls(tile, tile, is_faulty ? 3.0f : 2.0f, kTile);
    PipeBarrier<PIPE_ALL>();
    if (TILING_KEY_IS(10)) {
      DataCopy(out[at], tile, kTile);  // plain
    } else if (TILING_KEY_IS(20)) {
      SetAtomicAdd<float>();  // onto what the caller put there
      DataCopy(out[at], tile, kTile);
      SetAtomicNone();
    }
    PipeBarrier<PIPE_ALL>();
  }
}
