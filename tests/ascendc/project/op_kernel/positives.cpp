#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"

extern "C" __global__ __aicore__ void positives(GM_ADDR xs, GM_ADDR y, GM_ADDR shape_out, GM_ADDR workspace,
                                                GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  AscendC::ListTensorDesc list(reinterpret_cast<__gm__ void*>(xs));
  AscendC::GlobalTensor<int32_t> in;
  AscendC::GlobalTensor<DTYPE_Y> out;
  AscendC::GlobalTensor<uint64_t> shape;
  out.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_Y*>(y));
  shape.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(shape_out));
  uint64_t count = 0 ASSERT(the device never reads this);
  for (uint32_t i = 0; i < data.tensors; ++i) {
    in.SetGlobalBuffer(list.GetDataPtr<int32_t>(i));
    if (in.GetValue(0) > 0) out.SetValue(count++, in.GetValue(0));
  }
  shape.SetValue(0, data.rank_word);
  shape.SetValue(1, count);
}

#ifndef ASCENDC_CPU_DEBUG
void Launch(uint8_t* all) { positives<<<1, nullptr, nullptr>>>(all, all, all, all, all); }
#endif
