// The keywords and macros that the device's compiler defines by itself.
#ifndef MSOPGEN_EMULATED_LANGUAGE_H_
#define MSOPGEN_EMULATED_LANGUAGE_H_

#include <cfloat>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#if __CCE_AICORE__ == 220
#define __NPU_ARCH__ 2201
#define __DAV_C220__ 1
#elif __CCE_AICORE__ == 310
#define __NPU_ARCH__ 3510
#define __DAV_C310__ 1
#elif __CCE_AICORE__ == 300
#define __NPU_ARCH__ 3002
#define __DAV_M300__ 1
#elif __CCE_AICORE__ == 200
#define __NPU_ARCH__ 2002
#define __DAV_M200__ 1
#else
#error "define __CCE_AICORE__ as 220, 310, 300 or 200"
#endif

// Whether cube and vector cores are separate.
#define MSOPGEN_SPLIT_CORES (__CCE_AICORE__ == 220 || __CCE_AICORE__ == 310)

// A source is built once for each kind.
#if MSOPGEN_SPLIT_CORES && defined(MSOPGEN_CUBE_CORE)
#define __DAV_CUBE__ 1
#elif MSOPGEN_SPLIT_CORES
#define __DAV_VEC__ 1
#endif
#if __DAV_C220__ && __DAV_CUBE__
#define __DAV_C220_CUBE__ 1
#elif __DAV_C220__
#define __DAV_C220_VEC__ 1
#elif __DAV_C310__ && __DAV_CUBE__
#define __DAV_C310_CUBE__ 1
#elif __DAV_C310__
#define __DAV_C310_VEC__ 1
#endif

// Kernels hide their <<<...>>> launchers behind one of these two.
#define __CCE_KT_TEST__ 1
#define ASCENDC_CPU_DEBUG 1

#define __aicore__
#define __global__
#define __vector__
#define __cube__
#define __mix__(...)
#define __kfc_workspace__
#define __fbuf__
#define __host_aicore__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __sync_alias__
#define __sync_noalias__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __forceinline__ inline
#define __force_inline__ inline
#define __local_mem__
#define __bf16 bfloat16_t
#define __BLOCK_LOCAL__ thread_local  // each core is a thread
#define GM_ADDR uint8_t*

using uint = unsigned int;

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)

namespace AscendC {
constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;
}  // namespace AscendC

namespace tik2 = AscendC;  // its name in the first toolkits

#if __DAV_CUBE__
constexpr int32_t g_coreType = AscendC::AIC;
#else
constexpr int32_t g_coreType = MSOPGEN_SPLIT_CORES ? AscendC::AIV : AscendC::MIX;
#endif

#endif
