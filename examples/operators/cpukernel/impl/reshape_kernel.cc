#include "reshape_kernel.h"

#include <algorithm>

#include "reshape_args.h"

namespace aicpu {

using namespace msopgen;

template <typename T, typename Args>
Status ReshapeCpuKernel::Run(const Args& args) {
  // The shape rule has read `shape`, and refused one with another number of elements.
  std::copy(args.x.begin(), args.x.end(), args.y.begin());
  return Ok();
}

uint32_t ReshapeCpuKernel::Compute(CpuKernelContext& ctx) {
  return Invoke(ctx, DispatchReshape<ReshapeCpuKernel>);
}

const char* const kReshapeOpType = "Reshape";
REGISTER_CPU_KERNEL(kReshapeOpType, ReshapeCpuKernel);

}  // namespace aicpu
