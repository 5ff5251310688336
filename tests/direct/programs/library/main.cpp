#include <cstdint>
#include <cstdio>

#ifdef ASCENDC_CPU_DEBUG
#include "tikicpulib.h"
extern "C" __global__ __aicore__ void twice(GM_ADDR x, int32_t count);
#else
#include "acl/acl.h"
#include "aclrtlaunch_twice.h"
#endif

int main() {
  int32_t value = 21;
#ifdef ASCENDC_CPU_DEBUG
  auto* x = static_cast<int32_t*>(AscendC::GmAlloc(4));
  *x = value;
  ICPU_RUN_KF(twice, 1, reinterpret_cast<uint8_t*>(x), 1);
  value = *x;
  AscendC::GmFree(x);
#else
  void* x = nullptr;
  aclInit(nullptr);
  aclrtSetDevice(0);
  aclrtMalloc(&x, 32, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(x, 32, &value, 4, ACL_MEMCPY_HOST_TO_DEVICE);
  ACLRT_LAUNCH_KERNEL(twice)(1, nullptr, x, 1);
  aclrtSynchronizeDevice();
  aclrtMemcpy(&value, 4, x, 4, ACL_MEMCPY_DEVICE_TO_HOST);
  aclrtFree(x);
  aclrtResetDevice(0);
  aclFinalize();
#endif
  std::printf("twice 21 is %d\n", value);
}
