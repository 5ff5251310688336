// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_ATVOSS_ELEWISE_ELEWISE_TILING_H_
#define MSOPGEN_STANDIN_ATVOSS_ELEWISE_ELEWISE_TILING_H_

#include "op_common/op_host/util/math_util.h"
#include "op_common/op_host/util/platform_util.h"
#include "tiling/tiling_api.h"

// This library tiles for the 950's registers. Code for all chips may name its data, and cannot use it.
namespace Ops::Base {
struct EleBaseTilingDataV2;
}

#endif  // MSOPGEN_STANDIN_ATVOSS_ELEWISE_ELEWISE_TILING_H_
