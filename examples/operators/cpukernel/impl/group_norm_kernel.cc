#include "group_norm_kernel.h"

#include <cmath>

#include "group_norm_args.h"

namespace aicpu {

using namespace msopgen;

template <typename T, typename Args>
Status GroupNormCpuKernel::Run(const Args& args) {
  const auto& x = args.x;
  if (x.rank() < 2 || x.dim(1) % args.groups != 0) {
    return Invalid("x has shape ", x.shape(), ", whose channels do not form ", args.groups, " groups");
  }
  const int64_t channels = x.dim(1);
  if (args.gamma.size() != channels || (args.beta && args.beta.size() != channels)) {
    return Invalid("gamma and beta need one element for each of the ", channels, " channels");
  }
  if (x.size() == 0) return Ok();

  const int64_t per_channel = x.size() / x.dim(0) / channels;
  const int64_t per_group = per_channel * channels / args.groups;
  for (int64_t first = 0; first < x.size(); first += per_group) {
    double mean = 0, variance = 0;
    for (int64_t i = first; i < first + per_group; ++i) mean += x[i];
    mean /= per_group;
    for (int64_t i = first; i < first + per_group; ++i) variance += (x[i] - mean) * (x[i] - mean);
    const double scale = 1 / std::sqrt(variance / per_group + args.eps);
    for (int64_t i = first; i < first + per_group; ++i) {
      const int64_t channel = i / per_channel % channels;
      const double shift = args.beta ? double(args.beta[channel]) : 0;
      args.y[i] = (x[i] - mean) * scale * args.gamma[channel] + shift;
    }
  }
  return Ok();
}

uint32_t GroupNormCpuKernel::Compute(CpuKernelContext& ctx) {
  return Invoke(ctx, DispatchGroupNorm<GroupNormCpuKernel>);
}

const char* const kGroupNormOpType = "GroupNorm";
REGISTER_CPU_KERNEL(kGroupNormOpType, GroupNormCpuKernel);

}  // namespace aicpu
