#include <cstdlib>

#include "div_tiling.h"
#include "kernel_operator.h"
#include "lib/math/lgamma.h"

template <typename T, int BY, bool NEGATE>
__global__ __aicore__ void div(GM_ADDR x, GM_ADDR x_ref, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(plain::DivData);
  GET_TILING_DATA(data, tiling);
  AscendC::GlobalTensor<T> in;
  AscendC::GlobalTensor<DTYPE_X_REF> out;
  in.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
  out.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x_ref));
  for (uint32_t i = 0; i < data.count; ++i) out.SetValue(i, in.GetValue(i) / (NEGATE ? -BY : BY));
}
