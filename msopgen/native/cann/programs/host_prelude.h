// Precompiled, and included before every source of op_host.
#ifndef MSOPGEN_EMULATOR_HOST_PRELUDE_H_
#define MSOPGEN_EMULATOR_HOST_PRELUDE_H_

// CANN's headers bring these in, and sources count on it.
#include <array>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <unordered_set>

#include "platform/platform_info.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

#endif
