// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTIL_MATH_UTIL_H_
#define MSOPGEN_STANDIN_UTIL_MATH_UTIL_H_

#include <cmath>
#include <limits>

namespace Ops {
namespace Base {

template <typename T>
T FloorDiv(T x, T y) { return y == 0 ? x : x / y; }

template <typename T>
T CeilDiv(T x, T y) { return y == 0 ? x : x / y + (x % y != 0 && (x > 0) == (y > 0) ? 1 : 0); }

template <typename T>
T FloorAlign(T x, T multiple) { return multiple == 0 ? 0 : x / multiple * multiple; }

template <typename T>
T CeilAlign(T x, T multiple) { return CeilDiv(x, multiple) * multiple; }

template <typename T>
bool IsFloatEqual(T x, T y) { return std::abs(x - y) <= std::numeric_limits<T>::epsilon(); }

}  // namespace Base
}  // namespace Ops

#endif  // MSOPGEN_STANDIN_UTIL_MATH_UTIL_H_
