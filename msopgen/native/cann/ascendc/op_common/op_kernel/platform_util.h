// A stand-in for CANN's kernel header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_OP_KERNEL_PLATFORM_UTIL_H_
#define MSOPGEN_STANDIN_OP_KERNEL_PLATFORM_UTIL_H_

#include "kernel_operator.h"

namespace Ops::Base {

constexpr uint32_t GetUbBlockSize() { return 32; }
constexpr uint32_t GetVRegSize() { return 256; }

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_OP_KERNEL_PLATFORM_UTIL_H_
