#ifndef LINEAR_RELU_TILING_H_
#define LINEAR_RELU_TILING_H_

#include "kernel_tiling/kernel_tiling.h"

struct LinearReluTilingData {
  AscendC::tiling::TCubeTiling product;
};

#endif  // LINEAR_RELU_TILING_H_
