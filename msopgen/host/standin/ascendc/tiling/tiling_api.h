// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_TILING_TILING_API_H_
#define MSOPGEN_STANDIN_TILING_TILING_API_H_

// The tiling of the high-level API, such as Matmul and SoftMax, has no stand-in.
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

#endif  // MSOPGEN_STANDIN_TILING_TILING_API_H_
