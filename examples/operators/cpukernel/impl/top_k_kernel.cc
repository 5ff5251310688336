#include "top_k_kernel.h"

#include <algorithm>
#include <numeric>

#include "top_k_args.h"

namespace aicpu {

using namespace msopgen;

template <typename T, typename Args>
Status TopKCpuKernel::Run(const Args& args) {
  const int64_t length = args.x.dim(-1), k = args.values.dim(-1);
  if (k == 0) return Ok();

  std::vector<int64_t> order(length);
  for (int64_t row = 0; row < args.values.size() / k; ++row) {
    const T* x = &args.x[row * length];
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + k, order.end(), [x](int64_t a, int64_t b) {
      const bool a_is_nan = x[a] != x[a], b_is_nan = x[b] != x[b];
      if (a_is_nan != b_is_nan) return a_is_nan;
      return a_is_nan || x[a] == x[b] ? a < b : x[a] > x[b];
    });
    for (int64_t i = 0; i < k; ++i) {
      args.values[row * k + i] = x[order[i]];
      args.indices[row * k + i] = order[i];
    }
  }
  return Ok();
}

uint32_t TopKCpuKernel::Compute(CpuKernelContext& ctx) {
  return Invoke(ctx, DispatchTopK<TopKCpuKernel>);
}

const char* const kTopKOpType = "TopK";
REGISTER_CPU_KERNEL(kTopKOpType, TopKCpuKernel);

}  // namespace aicpu
