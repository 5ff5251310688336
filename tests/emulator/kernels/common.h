// What the test kernels share.
#include "kernel_operator.h"

using namespace AscendC;

template <typename T>
GlobalTensor<T> Gm(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<T*>(address));
  return tensor;
}

#define KERNEL(name)                                                                                  \
  static void Kernel_##name(GM_ADDR x, GM_ADDR y, GM_ADDR out, GM_ADDR workspace, const int64_t* p);  \
  extern "C" void test_##name(uint8_t* const* a) {                                                    \
    Kernel_##name(a[0], a[1], a[2], a[3], reinterpret_cast<const int64_t*>(a[4]));                    \
  }                                                                                                   \
  static void Kernel_##name(GM_ADDR x, GM_ADDR y, GM_ADDR out, GM_ADDR workspace, const int64_t* p)
