// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_CPU_KERNEL_UTILS_H_
#define MSOPGEN_STANDIN_CPU_KERNEL_UTILS_H_

#include <algorithm>
#include <functional>

#include "cpu_context.h"

namespace aicpu {

class CpuKernelUtils {
 public:
  static uint32_t GetCPUNum(const CpuKernelContext&) { return 8; }

  // The shards run one after another, last first, so that one which counts on an earlier one goes wrong.
  static uint32_t ParallelFor(const CpuKernelContext& ctx, int64_t total, int64_t least,
                              const std::function<void(int64_t, int64_t)>& work) {
    const int64_t each = std::max<int64_t>({1, least, (total - 1) / GetCPUNum(ctx) + 1});
    for (int64_t shard = total <= 0 ? 0 : (total - 1) / each + 1; shard-- > 0;) {
      work(shard * each, std::min(total, (shard + 1) * each));
    }
    return 0;
  }
};

}  // namespace aicpu

#endif  // MSOPGEN_STANDIN_CPU_KERNEL_UTILS_H_
