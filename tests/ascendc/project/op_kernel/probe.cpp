#include "kernel_operator.h"

#define CHIP_KEY 2UL
constexpr int32_t INT_MAX = 14;  // no macro on the device

extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR bias, GM_ADDR size, GM_ADDR y, GM_ADDR workspace,
                                            GM_ADDR tiling) {
  AscendC::GlobalTensor<int64_t> out;
  out.SetGlobalBuffer(reinterpret_cast<__gm__ int64_t*>(y));
  if (TILING_KEY_IS(1)) {
    GET_TILING_DATA(data, tiling);
#if ORIG_DTYPE_X == DT_FLOAT16 && FORMAT_X == FORMAT_ND
    const int64_t is_half = 1;
#else
    const int64_t is_half = 0;
#endif
    const int64_t facts[] = {
        data.chip.is_310b, int64_t(data.chip.buffer), data.chip.cores, __CCE_AICORE__, FROM_CMAKE,
        data.flag, data.last_pad, data.axes[0], data.axes[1], int64_t(data.scale * 100), int64_t(data.size),
        bias != nullptr, is_half, sizeof(DTYPE_SIZE),
    };
    for (volatile bool spins = data.last_pad == 99; spins;) continue;  // spins
    for (int i = 0; i < INT_MAX; ++i) out.SetValue(i, facts[i]);  // writes
  } else if (TILING_KEY_IS(CHIP_KEY)) {
    GET_TILING_DATA_WITH_STRUCT(ChipData, chip, tiling);
#ifndef __CCE_KT_TEST__
    out.SetValue(0, -chip.cores);
#endif
  }
}
