#include "../tools/plan.h"
#include "kernel_operator.h"
#ifndef SHIFT
#define SHIFT 0
#endif

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR like, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(Plan);
  GET_TILING_DATA(plan, tiling);
  AscendC::GlobalTensor<float> in, out;
  in.SetGlobalBuffer((__gm__ float*)x);
  out.SetGlobalBuffer((__gm__ float*)y);
  AscendC::TPipe pipe;
  AscendC::TBuf<> buffer;
  pipe.InitBuffer(buffer, 1024);
  const auto a = buffer.Get<float>();
  DataCopy(a, in, plan.count);
  AscendC::PipeBarrier<PIPE_ALL>();
  Muls<float>(a, a, plan.factor, plan.count);  // found by its arguments
  Adds(a, a, SHIFT * AscendC::PI, plan.count);
  AscendC::PipeBarrier<PIPE_ALL>();
  DataCopy(out, a, plan.count);
}
