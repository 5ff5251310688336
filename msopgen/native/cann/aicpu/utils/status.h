// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTILS_STATUS_H_
#define MSOPGEN_STANDIN_UTILS_STATUS_H_

#include <cstdint>

namespace aicpu {

using KernelStatus = uint32_t;
constexpr uint32_t KERNEL_STATUS_OK = 0, KERNEL_STATUS_PARAM_INVALID = 1, KERNEL_STATUS_INNER_ERROR = 2;
constexpr uint32_t KERNEL_STATUS_TIMEOUT = 3, KERNEL_STATUS_END_OF_SEQUENCE = 201;

}  // namespace aicpu

#endif  // MSOPGEN_STANDIN_UTILS_STATUS_H_
