#include "min_max_kernel.h"

#include "min_max_args.h"

namespace aicpu {

using namespace msopgen;

template <typename T, typename Args>
Status MinMaxCpuKernel::Run(const Args& args) {
  const auto& x = args.x;
  const int64_t length = x.dim(args.axis);
  if (length == 0) return Invalid("axis ", args.axis, " of x is empty");
  int64_t step = 1;
  for (int64_t axis = (args.axis + x.rank()) % x.rank() + 1; axis < x.rank(); ++axis) step *= x.dim(axis);

  for (int64_t out = 0; out < args.low.size(); ++out) {
    const int64_t first = out / step * step * length + out % step;
    T low = x[first], high = x[first];
    for (int64_t i = 1; i < length; ++i) {
      const T value = x[first + i * step];
      const bool is_nan = value != value;
      if (value < low || is_nan) low = value;
      if (value > high || is_nan) high = value;
    }
    args.low[out] = low;
    args.high[out] = high;
  }
  return Ok();
}

uint32_t MinMaxCpuKernel::Compute(CpuKernelContext& ctx) {
  return Invoke(ctx, DispatchMinMax<MinMaxCpuKernel>);
}

const char* const kMinMaxOpType = "MinMax";
REGISTER_CPU_KERNEL(kMinMaxOpType, MinMaxCpuKernel);

}  // namespace aicpu
