// What both the host's and the kernel's side of the high-level API name. One source may include the two.
#ifndef MSOPGEN_STANDIN_KERNEL_TILING_LIBRARY_MODES_H_
#define MSOPGEN_STANDIN_KERNEL_TILING_LIBRARY_MODES_H_

namespace AscendC {

enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };

}  // namespace AscendC

#endif  // MSOPGEN_STANDIN_KERNEL_TILING_LIBRARY_MODES_H_
