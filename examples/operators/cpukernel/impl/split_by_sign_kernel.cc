#include "split_by_sign_kernel.h"

#include "split_by_sign_args.h"

namespace aicpu {

using namespace msopgen;

template <typename T, typename Args>
Status SplitBySignCpuKernel::Run(const Args& args) {
  int64_t positive = 0, rest = 0;
  for (T value : args.x) {
    if (value > 0) {
      args.positive[positive++] = value;
    } else {
      args.rest[rest++] = value;
    }
  }
  args.positive.Resize({positive});
  args.rest.Resize({rest});
  return Ok();
}

uint32_t SplitBySignCpuKernel::Compute(CpuKernelContext& ctx) {
  return Invoke(ctx, DispatchSplitBySign<SplitBySignCpuKernel>);
}

const char* const kSplitBySignOpType = "SplitBySign";
REGISTER_CPU_KERNEL(kSplitBySignOpType, SplitBySignCpuKernel);

}  // namespace aicpu
