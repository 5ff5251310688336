#ifndef LEAKY_CUSTOM_TILING_H_
#define LEAKY_CUSTOM_TILING_H_

#include <cstdint>

struct LeakyCustomTilingData {
  uint32_t length;
  uint32_t core_length;
  float slope;
};

#endif  // LEAKY_CUSTOM_TILING_H_
