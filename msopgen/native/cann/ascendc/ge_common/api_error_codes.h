// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_GE_COMMON_API_ERROR_CODES_H_
#define MSOPGEN_STANDIN_GE_COMMON_API_ERROR_CODES_H_

#include <cstdint>

namespace ge {

using Status = uint32_t;
const Status SUCCESS = 0;
const Status FAILED = 0xFFFFFFFF;

}  // namespace ge

#endif  // MSOPGEN_STANDIN_GE_COMMON_API_ERROR_CODES_H_
