#include "max_pool_grad_kernel.h"

#include <algorithm>

#include "max_pool_grad_args.h"
#include "pool_window.h"

namespace aicpu {

using namespace msopgen;

template <typename T, typename Args>
Status MaxPoolGradCpuKernel::Run(const Args& args) {
  const auto& x = args.x;
  if (x.rank() != 4) return Invalid("x must have rank 4, not shape ", x.shape());
  const auto windows = [&](int64_t axis) { return (x.dim(axis) - args.size + args.stride) / args.stride; };
  const Shape pooled = {x.dim(0), x.dim(1), windows(2), windows(3)};
  if (args.dy.shape() != pooled) return Invalid("dy must have shape ", pooled, ", not ", args.dy.shape());

  // Windows can overlap, and a sum in float16 would lose precision at each step.
  std::vector<Accumulator<T>> sums(x.size());
  for (const auto& at : Broadcast(args.dy)) sums[GreatestInWindow(x, at, args.size, args.stride)] += args.dy[at];
  std::copy(sums.begin(), sums.end(), args.dx.begin());
  return Ok();
}

uint32_t MaxPoolGradCpuKernel::Compute(CpuKernelContext& ctx) {
  return Invoke(ctx, DispatchMaxPoolGrad<MaxPoolGradCpuKernel>);
}

const char* const kMaxPoolGradOpType = "MaxPoolGrad";
REGISTER_CPU_KERNEL(kMaxPoolGradOpType, MaxPoolGradCpuKernel);

}  // namespace aicpu
