#ifndef MSOPGEN_HOST_CUST_CPU_UTILS_H_
#define MSOPGEN_HOST_CUST_CPU_UTILS_H_

#include <cstdarg>
#include <cstdio>

#include "cpu_context.h"

// As in CANN, the format must be a literal and the macros work only inside namespace aicpu.
#define MSOPGEN_HOST_LOG(level, ctx, format, ...) \
  CustCpuKernelUtils::Log(ctx, level " %s:%d: " format, __FILE__, __LINE__, ##__VA_ARGS__)
#define CUST_KERNEL_LOG_DEBUG(ctx, format, ...) MSOPGEN_HOST_LOG("[DEBUG]", ctx, format, ##__VA_ARGS__)
#define CUST_KERNEL_LOG_INFO(ctx, format, ...) MSOPGEN_HOST_LOG("[INFO]", ctx, format, ##__VA_ARGS__)
#define CUST_KERNEL_LOG_WARNING(ctx, format, ...) MSOPGEN_HOST_LOG("[WARNING]", ctx, format, ##__VA_ARGS__)
#define CUST_KERNEL_LOG_ERROR(ctx, format, ...) MSOPGEN_HOST_LOG("[ERROR]", ctx, format, ##__VA_ARGS__)

namespace aicpu {

class CustCpuKernelUtils {
 public:
  // The device's buffer holds 500 KB at most. Here the oldest half goes, so that a final error is never lost.
  __attribute__((format(printf, 2, 3))) static void Log(CpuKernelContext& ctx, const char* format, ...) {
    const size_t limit = 500 * 1024;
    char line[2048];
    va_list args;
    va_start(args, format);
    std::vsnprintf(line, sizeof line, format, args);
    va_end(args);
    if (ctx.log_.size() > limit) ctx.log_.erase(0, ctx.log_.find('\n', limit / 2) + 1);
    ctx.log_.append(line).push_back('\n');
  }
};

}  // namespace aicpu

#endif  // MSOPGEN_HOST_CUST_CPU_UTILS_H_
