// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_TILING_TILING_API_H_
#define MSOPGEN_STANDIN_TILING_TILING_API_H_

#include "register/tilingdata_base.h"
#include "tiling/library_sizes.h"
#include "tiling/library_tilings.h"
#include "tiling/matmul_tiling.h"
#include "tiling/platform/platform_ascendc.h"

// Host code gets these two from CANN's headers. Beside a kernel, the kernel's own hold.
#ifndef __CCE_AICORE__
namespace matmul_tiling {
using half = double;
}
namespace AscendC {
constexpr uint32_t BLOCK_CUBE = 16;
}
#endif

#endif  // MSOPGEN_STANDIN_TILING_TILING_API_H_
