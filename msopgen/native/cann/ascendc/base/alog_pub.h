// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_BASE_ALOG_PUB_H_
#define MSOPGEN_STANDIN_BASE_ALOG_PUB_H_

#include "toolchain/slog.h"

// The top build file of cann-ops defines these two for its log macros.
#ifndef OPS_UTILS_LOG_SUB_MOD_NAME
#define OPS_UTILS_LOG_SUB_MOD_NAME "OP_TILING"
#endif
#ifndef OPS_UTILS_LOG_PACKAGE_TYPE
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#endif

enum { DLOG_TYPE_DEBUG, DLOG_TYPE_RUN };

inline int32_t AlogCheckDebugLevel(uint32_t, int32_t level) { return CheckLogLevel(OP, level); }

template <typename... Values>
int32_t AlogRecord(uint32_t, uint32_t, int32_t level, const char* format, Values... values) {
  DlogRecord(OP, level, format, values...);
  return 0;
}

#endif  // MSOPGEN_STANDIN_BASE_ALOG_PUB_H_
