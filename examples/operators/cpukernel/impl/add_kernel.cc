#include "add_kernel.h"

#include "add_args.h"

namespace aicpu {

using namespace msopgen;

template <typename T, typename Args>
Status AddCpuKernel::Run(const Args& args) {
  for (const auto& at : Broadcast(args.x, args.y)) args.z[at] = args.x[at] + args.y[at];
  return Ok();
}

uint32_t AddCpuKernel::Compute(CpuKernelContext& ctx) {
  return Invoke(ctx, DispatchAdd<AddCpuKernel>);
}

const char* const kAddOpType = "Add";
REGISTER_CPU_KERNEL(kAddOpType, AddCpuKernel);

}  // namespace aicpu
