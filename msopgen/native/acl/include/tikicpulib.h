// A stand-in for the header of CANN's CPU debugger, as its manual describes it. It has the host's part alone.
#ifndef MSOPGEN_TIKICPULIB_H_
#define MSOPGEN_TIKICPULIB_H_

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emulated/numbers.h"
#include "msopgen_launch.h"
#include "securec.h"

#ifndef GM_ADDR
#define __global__
#define __aicore__
#define __vector__
#define __cube__
#define __mix__(cubes, vectors)
#define __gm__
#define GM_ADDR uint8_t*
#endif

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

#pragma GCC visibility push(default)
namespace AscendC {
using ::KernelMode;
void* GmAlloc(size_t size);
void GmFree(void* memory);
void SetKernelMode(KernelMode mode);
}  // namespace AscendC

namespace msopgen::acl {
void UseTilingKey(uint64_t key);
}
#pragma GCC visibility pop

#define ICPU_SET_TILING_KEY(key) ::msopgen::acl::UseTilingKey(key)
#define ICPU_RUN_KF(kernel, blocks, ...) \
  (::msopgen::acl::ConfigureLaunch(blocks, nullptr, ::msopgen::acl::Launcher::kCpuDebugger), kernel(__VA_ARGS__))

#endif
