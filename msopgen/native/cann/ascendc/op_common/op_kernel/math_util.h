// A stand-in for CANN's kernel header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_OP_KERNEL_MATH_UTIL_H_
#define MSOPGEN_STANDIN_OP_KERNEL_MATH_UTIL_H_

#include <cstdint>

namespace Ops::Base {

template <typename T>
T FloorDiv(T x, T y) { return x / y; }

template <typename T>
T CeilDiv(T x, T y) { return static_cast<T>((uint64_t(x) + uint64_t(y) - 1) / uint64_t(y)); }

template <typename T>
T FloorAlign(T x, T multiple) { return x / multiple * multiple; }

template <typename T>
T CeilAlign(T x, T multiple) { return CeilDiv(x, multiple) * multiple; }

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_OP_KERNEL_MATH_UTIL_H_
