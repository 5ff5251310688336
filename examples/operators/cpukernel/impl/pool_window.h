// Shared by MaxPool and its gradient, which must pick the same element.
#ifndef POOL_WINDOW_H_
#define POOL_WINDOW_H_

#include "msopgen/kernel.h"

// For a position of the pooled tensor, the flat index of the first greatest element in its window, or of a NaN.
template <typename View>
int64_t GreatestInWindow(const View& x, const msopgen::Position& at, int64_t size, int64_t stride) {
  const int64_t width = x.dim(3);
  const int64_t corner = ((at[0] * x.dim(1) + at[1]) * x.dim(2) + at[2] * stride) * width + at[3] * stride;
  int64_t best = corner;
  for (int64_t row = 0; row < size; ++row) {
    for (int64_t i = corner + row * width; i < corner + row * width + size; ++i) {
      if (x[i] > x[best] || x[i] != x[i]) best = i;
    }
  }
  return best;
}

#endif  // POOL_WINDOW_H_
