// Kernels for `msopgen.kernel`, beside host code that needs other files.
#include "kernel_operator.h"

using namespace AscendC;

struct Range {
  int16_t low, high;
};
struct Plan {
  uint8_t flag = 1;
  float scale;
  int64_t offsets[3];
  Range range;
};

template <typename T, int kStep>
__global__ __aicore__ void stepped(__gm__ T* x, __gm__ T* y, uint32_t count, T add) {
  GlobalTensor<T> in, out;
  const uint32_t share = count / GetBlockNum();
  in.SetGlobalBuffer(x + GetBlockIdx() * share);
  out.SetGlobalBuffer(y + GetBlockIdx() * share);
  for (uint32_t i = 0; i < share; ++i) out.SetValue(i, T(float(in.GetValue(i)) * kStep * FACTOR + float(add)));  // overrun
}

extern "C" __global__ __aicore__ void planned(GM_ADDR y, Plan plan, GM_ADDR optional) {
  const float values[] = {float(int(plan.flag)), plan.scale, float(plan.offsets[2]), float(plan.range.high), optional ? 0.0f : 1.0f};
  GlobalTensor<float> out;
  out.SetGlobalBuffer((__gm__ float*)y);
  for (int i = 0; i < 5; ++i) out.SetValue(i, values[i]);
}

void DefinedElsewhere();
int main() {
  DefinedElsewhere();
  planned<<<1, nullptr, nullptr>>>(nullptr, {}, nullptr);
}
