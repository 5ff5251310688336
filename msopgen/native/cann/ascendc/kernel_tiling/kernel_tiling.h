// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_KERNEL_TILING_KERNEL_TILING_H_
#define MSOPGEN_STANDIN_KERNEL_TILING_KERNEL_TILING_H_

#include "kernel_tiling/library_structs.h"

#define MSOPGEN_GLOBAL_STRUCT(name, FIELDS) using AscendC::tiling::name;
MSOPGEN_LIBRARY_TILINGS(MSOPGEN_GLOBAL_STRUCT)

#endif  // MSOPGEN_STANDIN_KERNEL_TILING_KERNEL_TILING_H_
