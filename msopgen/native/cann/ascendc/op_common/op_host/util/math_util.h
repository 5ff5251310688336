// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTIL_MATH_UTIL_H_
#define MSOPGEN_STANDIN_UTIL_MATH_UTIL_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "op_common/op_host/util/opbase_export.h"

namespace Ops::Base {

template <typename T>
T FloorDiv(T x, T y) { return y == 0 ? x : x / y; }

template <typename T>
T CeilDiv(T x, T y) { return y == 0 ? x : x / y + (x % y != 0 && (x > 0) == (y > 0) ? 1 : 0); }

template <typename T>
T FloorAlign(T x, T multiple) { return multiple == 0 ? 0 : x / multiple * multiple; }

template <typename T>
T CeilAlign(T x, T multiple) {
  T aligned;
  return __builtin_mul_overflow(CeilDiv(x, multiple), multiple, &aligned) ? std::numeric_limits<T>::max() : aligned;
}

template <typename T>
bool IsFloatEqual(T x, T y) { return x == y || std::abs(x - y) <= std::numeric_limits<T>::epsilon(); }

inline uint64_t LastPow2(uint64_t n) { return uint64_t(1) << (63 - __builtin_clzll(n | 1)); }

struct SplitResult {
  int32_t splitCount = 0;
  int64_t splitFactor = 0;
  int64_t splitTailFactor = 0;
};

inline bool SplitIntoEqualByParts(int64_t length, int32_t parts, SplitResult& split) {
  if (length <= 0 || parts <= 0) return false;
  const int64_t each = CeilDiv<int64_t>(length, parts);
  split = {static_cast<int32_t>(CeilDiv(length, each)), each, (length - 1) % each + 1};
  return true;
}

// A single part is all tail.
inline bool SplitIntoEqualByFactor(int64_t length, int32_t each, SplitResult& split) {
  if (length <= 0 || each <= 0) return false;
  split = {static_cast<int32_t>(CeilDiv<int64_t>(length, each)), length > each ? each : 0, (length - 1) % each + 1};
  return true;
}

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_UTIL_MATH_UTIL_H_
