// Everything that a generated kernel is written with.
#ifndef MSOPGEN_KERNEL_H_
#define MSOPGEN_KERNEL_H_

#include <algorithm>
#include <cmath>
#include <numeric>

#include "call.h"
#include "convert.h"
#include "views.h"

namespace msopgen {

class Kernel : public aicpu::CpuKernel {
 public:
  // Takes the dtypes that Run() cannot be compiled for, such as string. To support them, declare your own RunRaw().
  template <typename Args>
  static Status RunRaw(const Args&) {
    return Failed("not implemented for this dtype, which has no C++ type: add a RunRaw() to the kernel");
  }
};

}  // namespace msopgen

#endif  // MSOPGEN_KERNEL_H_
