#ifndef MSOPGEN_HOST_CPU_KERNEL_H_
#define MSOPGEN_HOST_CPU_KERNEL_H_

#include <cstdint>
#include <functional>

#include "cpu_context.h"

namespace aicpu {

class CpuKernel {
 public:
  virtual ~CpuKernel() {}
  virtual uint32_t Compute(CpuKernelContext& ctx) = 0;
};

using KERNEL_CREATOR_FUN = std::function<std::shared_ptr<CpuKernel>(void)>;

// Not part of CANN's API: what the runtime looks kernels up in.
inline std::vector<std::pair<std::string, KERNEL_CREATOR_FUN>>& HostKernels() {
  static std::vector<std::pair<std::string, KERNEL_CREATOR_FUN>> kernels;
  return kernels;
}

template <typename = void>
bool RegistCpuKernel(const std::string& type, const KERNEL_CREATOR_FUN& create) {
  HostKernels().emplace_back(type, create);
  return true;
}

template <typename T, typename... Args>
std::shared_ptr<T> MakeShared(Args&&... args) {
  return std::make_shared<T>(std::forward<Args>(args)...);
}

}  // namespace aicpu

// It has the limits of CANN's macro: `id` is an identifier, unique in the library, and the place is namespace aicpu.
#define REGISTER_CPU_KERNEL(id, Class)                                               \
  std::shared_ptr<CpuKernel> Creator_##id##_Kernel() { return MakeShared<Class>(); } \
  bool g_##id##_Kernel_Creator __attribute__((unused)) = RegistCpuKernel(id, &Creator_##id##_Kernel)

#endif  // MSOPGEN_HOST_CPU_KERNEL_H_
