#ifndef TOTAL_SUM_TILING_H_
#define TOTAL_SUM_TILING_H_

#include <cstdint>

constexpr uint32_t kTileLength = 4096;
constexpr uint32_t kSlotLength = 8;  // each core leaves its sum in 32 bytes of the workspace

struct TotalSumTilingData {
  uint64_t length;
  uint64_t core_length;
};

#endif  // TOTAL_SUM_TILING_H_
