// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_TOOLCHAIN_SLOG_H_
#define MSOPGEN_STANDIN_TOOLCHAIN_SLOG_H_

#include <cstdarg>
#include <cstdint>
#include <cstdio>

enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, DLOG_NULL };
enum { OP = 63 };

// As by default in CANN, only errors are shown.
template <int = 0>  // so that an operator may define its own
int32_t CheckLogLevel(int32_t, int32_t level) { return level == DLOG_ERROR; }

inline void DlogRecord(int32_t, int32_t level, const char* format, ...) {
  if (level != DLOG_ERROR) return;
  va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stderr, format, arguments);
  va_end(arguments);
  std::fputc('\n', stderr);
}

// The format may be left out, so it is joined to an empty one.
#define MSOPGEN_LOG(level, ...)                                       \
  do {                                                                \
    if ((level) == DLOG_ERROR) DlogRecord(OP, level, "" __VA_ARGS__); \
  } while (false)
#define dlog_debug(module, ...) MSOPGEN_LOG(DLOG_DEBUG, __VA_ARGS__)
#define dlog_info(module, ...) MSOPGEN_LOG(DLOG_INFO, __VA_ARGS__)
#define dlog_warn(module, ...) MSOPGEN_LOG(DLOG_WARN, __VA_ARGS__)
#define dlog_error(module, ...) MSOPGEN_LOG(DLOG_ERROR, __VA_ARGS__)

#endif  // MSOPGEN_STANDIN_TOOLCHAIN_SLOG_H_
