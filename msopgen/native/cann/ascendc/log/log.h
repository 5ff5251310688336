// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_LOG_LOG_H_
#define MSOPGEN_STANDIN_LOG_LOG_H_

#include <cstdio>
#include <string>

#include "exe_graph/runtime/extended_kernel_context.h"

namespace Ops {
namespace Base {

inline std::string ToString(const gert::Shape& shape) {
  std::string text;
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis == 0 ? "" : ", ") + std::to_string(shape[axis]);
  return "[" + text + "]";
}

inline std::string ToString(ge::DataType dtype) { return std::to_string(static_cast<int>(dtype)); }
inline std::string ToString(ge::Format format) { return std::to_string(static_cast<int>(format)); }

}  // namespace Base
}  // namespace Ops

// As by default in CANN, only errors are shown.
#define OP_LOGE(op, ...) (std::fprintf(stderr, __VA_ARGS__), std::fputc('\n', stderr))
#define OP_LOGW(op, ...) static_cast<void>(sizeof(std::printf(__VA_ARGS__)))
#define OP_LOGI OP_LOGW
#define OP_LOGD OP_LOGW

#define OP_CHECK_IF(condition, log, exit) \
  do {                                    \
    if (condition) {                      \
      log;                                \
      exit;                               \
    }                                     \
  } while (false)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)

#endif  // MSOPGEN_STANDIN_LOG_LOG_H_
