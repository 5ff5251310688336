// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_BASE_ALOG_PUB_H_
#define MSOPGEN_STANDIN_BASE_ALOG_PUB_H_

#include <cstdarg>
#include <cstdint>
#include <cstdio>

// The top build file of cann-ops defines these two for its log macros.
#ifndef OPS_UTILS_LOG_SUB_MOD_NAME
#define OPS_UTILS_LOG_SUB_MOD_NAME "OP_TILING"
#endif
#ifndef OPS_UTILS_LOG_PACKAGE_TYPE
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#endif

enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, DLOG_NULL };
enum { DLOG_TYPE_DEBUG, DLOG_TYPE_RUN };
enum { OP = 63 };

// As by default in CANN, only errors are shown.
inline int32_t AlogCheckDebugLevel(uint32_t, int32_t level) { return level == DLOG_ERROR; }

inline int32_t AlogRecord(uint32_t, uint32_t, int32_t, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stderr, format, arguments);
  va_end(arguments);
  std::fputc('\n', stderr);
  return 0;
}

#endif  // MSOPGEN_STANDIN_BASE_ALOG_PUB_H_
