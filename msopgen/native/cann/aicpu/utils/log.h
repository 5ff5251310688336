// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTILS_LOG_H_
#define MSOPGEN_STANDIN_UTILS_LOG_H_

#include "toolchain/slog.h"

#define KERNEL_LOG_DEBUG(...) MSOPGEN_LOG(DLOG_DEBUG, __VA_ARGS__)
#define KERNEL_LOG_INFO(...) MSOPGEN_LOG(DLOG_INFO, __VA_ARGS__)
#define KERNEL_LOG_EVENT KERNEL_LOG_INFO
#define KERNEL_LOG_WARN(...) MSOPGEN_LOG(DLOG_WARN, __VA_ARGS__)
#define KERNEL_LOG_ERROR(...) MSOPGEN_LOG(DLOG_ERROR, __VA_ARGS__)

// As in CANN, these need no semicolon.
#define KERNEL_CHECK_FALSE(condition, status, ...) \
  if (!(condition)) {                              \
    KERNEL_LOG_ERROR(__VA_ARGS__);                 \
    return status;                                 \
  }
#define KERNEL_CHECK_FALSE_VOID(condition, ...) KERNEL_CHECK_FALSE(condition, , __VA_ARGS__)
#define KERNEL_CHECK_NULLPTR(pointer, ...) KERNEL_CHECK_FALSE((pointer) != nullptr, __VA_ARGS__)
#define KERNEL_CHECK_NULLPTR_VOID(pointer, ...) KERNEL_CHECK_NULLPTR(pointer, , __VA_ARGS__)
#define KERNEL_HANDLE_ERROR(call, ...)                                   \
  {                                                                      \
    const uint32_t msopgen_status = (call);                              \
    KERNEL_CHECK_FALSE(msopgen_status == 0, msopgen_status, __VA_ARGS__) \
  }
#define KERNEL_CHECK_ERROR(call) KERNEL_HANDLE_ERROR(call, "%s failed", #call)

#endif  // MSOPGEN_STANDIN_UTILS_LOG_H_
