// What both the host's and the kernel's side of the high-level API name. One source may include the two.
#ifndef MSOPGEN_STANDIN_KERNEL_TILING_LIBRARY_MODES_H_
#define MSOPGEN_STANDIN_KERNEL_TILING_LIBRARY_MODES_H_

#include <cstdint>

namespace AscendC {

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
enum class ReducePattern : uint32_t { AR, RA, R };
enum class SortType { RADIX_SORT, MERGE_SORT };
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };

struct SortConfig {
  SortType type = SortType::RADIX_SORT;
  bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};

struct TransDataConfig {
  DataFormat srcFormat, dstFormat;
};

// In `param17` of a ConfusionTransposeTiling whose first numbers are the sizes, which they are not in CANN's.
constexpr uint32_t kTransposeTilingMark = 0x7E57ED;

}  // namespace AscendC

#endif  // MSOPGEN_STANDIN_KERNEL_TILING_LIBRARY_MODES_H_
