#include "kernel_operator.h"

extern "C" __global__ __aicore__ void twice(GM_ADDR x, int32_t count) {
  for (int32_t i = 0; i < count; ++i) reinterpret_cast<__gm__ int32_t*>(x)[i] *= FACTOR;
  AscendC::printf("architecture %d\n", __CCE_AICORE__);
}
