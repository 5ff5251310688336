#include "cpu_kernel_utils.h"
#include "shared/register.h"
#include "utils/bcast.h"
#include "utils/kernel_util.h"

namespace aicpu {
const char* const kMix = "Mix";

struct MixKernel : CpuKernel {
  uint32_t Compute(CpuKernelContext& ctx) override {
    KERNEL_HANDLE_ERROR(NormalMathCheck(ctx), "[%s] has bad inputs", kMix)
    const Bcast sizes(ctx.Input(0)->GetTensorShape()->GetDimSizes(), ctx.Input(1)->GetTensorShape()->GetDimSizes());
    KERNEL_CHECK_FALSE(sizes.IsValid(), KERNEL_STATUS_PARAM_INVALID, "the shapes do not broadcast")
    const float *a = PtrToPtr<void, float>(ctx.Input(0)->GetData()), *b = PtrToPtr<void, float>(ctx.Input(1)->GetData());
    double* y = PtrToPtr<void, double>(ctx.Output(0)->GetData());
    return CpuKernelUtils::ParallelFor(ctx, ctx.Output(0)->NumElements(), 1, [&](int64_t i, int64_t end) {
      for (; i < end; ++i) y[i] = 1000 * a[sizes.GetBroadcastXIndex(i)] + b[sizes.GetBroadcastYIndex(i)];
    });
  }
};
SAMPLE_REGISTER_CPU_KERNELV2(kMix, MixKernel);
}  // namespace aicpu
