#include "max_pool_kernel.h"

#include "max_pool_args.h"
#include "pool_window.h"

namespace aicpu {

using namespace msopgen;

template <typename T, typename Args>
Status MaxPoolCpuKernel::Run(const Args& args) {
  const auto& x = args.x;
  if (x.rank() != 4) return Invalid("x must have rank 4, not shape ", x.shape());
  for (const auto& at : Broadcast(args.y)) {
    args.y[at] = x[GreatestInWindow(x, at, args.size, args.stride)];
  }
  return Ok();
}

uint32_t MaxPoolCpuKernel::Compute(CpuKernelContext& ctx) {
  return Invoke(ctx, DispatchMaxPool<MaxPoolCpuKernel>);
}

const char* const kMaxPoolOpType = "MaxPool";
REGISTER_CPU_KERNEL(kMaxPoolOpType, MaxPoolCpuKernel);

}  // namespace aicpu
