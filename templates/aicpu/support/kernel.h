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
  // Takes the dtypes that Run() is not compiled for. To support them, declare your own RunRaw() or RunStrings().
  template <typename Args>
  static Status RunRaw(const Args&) {
    return detail::Failure(NotImplemented().code, "not implemented for this dtype. In the kernel's class, declare ",
                           "RunRaw() for one that has no C++ type, or for strings:  template <typename Args> static ",
                           "msopgen::Status RunStrings(const Args& args) { return Run<std::string>(args); }");
  }
};

}  // namespace msopgen

#endif  // MSOPGEN_KERNEL_H_
