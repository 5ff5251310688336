// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_LOG_LOG_H_
#define MSOPGEN_STANDIN_LOG_LOG_H_

#include <sys/syscall.h>
#include <unistd.h>

#include <cinttypes>
#include <sstream>
#include <string>

#include "base/err_msg.h"
#include "exe_graph/runtime/extended_kernel_context.h"
#include "graph/utils/type_utils.h"
#include "op_common/op_host/util/opbase_export.h"
#include "toolchain/slog.h"

constexpr int32_t OP_MODULE_ID = OP;

namespace Ops::Base {

inline std::string ToString(ge::DataType dtype) { return ge::TypeUtils::DataTypeToSerialString(dtype); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }

inline std::string ToString(const gert::Shape& shape) {
  std::string text;
  for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis == 0 ? "" : ", ") + std::to_string(shape[axis]);
  return "[" + text + "]";
}

inline std::string ToString(const std::vector<const gert::Shape*>& shapes) {
  std::string text;
  for (const gert::Shape* shape : shapes) text += (text.empty() ? "" : ", ") + ToString(*shape);
  return "[" + text + "]";
}

inline uint64_t GetTid() { return static_cast<uint64_t>(syscall(SYS_gettid)); }
inline const char* GetSafeStr(const char* text) { return text; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }
inline const char* GetOpInfo(const char* name) { return name == nullptr ? "nil" : name; }
inline const std::string& GetOpInfo(const std::string& name) { return name; }
inline std::string GetOpInfo(const gert::ExtendedKernelContext* node) { return node ? node->GetNodeName() : "nil"; }

namespace standin {

// One part of a message.
struct Words {
  Words(const char* given) : text(given == nullptr ? "nil" : given) {}
  Words(const std::string& given) : text(given) {}
  template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
  Words(Number given) : text(std::to_string(given)) {}
  std::string text;
};

inline void Invalid(const char* what, const char* link, Words name, Words found, Words rest) {
  std::fprintf(stderr, "invalid %s of %s: %s%s%s\n", what, name.text.c_str(), found.text.c_str(), link,
               rest.text.c_str());
}

}  // namespace standin

}  // namespace Ops::Base

#ifndef OP_SUBMOD_NAME
#define OP_SUBMOD_NAME "OPS_BASE"
#endif
#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

#define OpLogSub(module, level, op, ...) MSOPGEN_LOG(level, __VA_ARGS__)
#define OpLogErrSub OpLogSub
#define OP_LOGD(op, ...) MSOPGEN_LOG(DLOG_DEBUG, __VA_ARGS__)
#define OP_LOGI(op, ...) MSOPGEN_LOG(DLOG_INFO, __VA_ARGS__)
#define OP_LOGW(op, ...) MSOPGEN_LOG(DLOG_WARN, __VA_ARGS__)
#define OP_LOGE(op, ...) MSOPGEN_LOG(DLOG_ERROR, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(op, ...) MSOPGEN_LOG(DLOG_ERROR, __VA_ARGS__)
#define OP_LOGE_LIBOPAPI_REPORT OP_LOGE_WITHOUT_REPORT
#define D_OP_LOGD(op, ...) MSOPGEN_LOG(DLOG_DEBUG, __VA_ARGS__)
#define D_OP_LOGI(op, ...) MSOPGEN_LOG(DLOG_INFO, __VA_ARGS__)
#define D_OP_LOGW(op, ...) MSOPGEN_LOG(DLOG_WARN, __VA_ARGS__)
#define D_OP_LOGE OP_LOGE_WITHOUT_REPORT

#define MSOPGEN_EXPECTED(what, ...) ::Ops::Base::standin::Invalid(what, "; expected ", __VA_ARGS__)
#define MSOPGEN_BECAUSE(what, ...) ::Ops::Base::standin::Invalid(what, "; ", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(op, ...) MSOPGEN_EXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(op, ...) MSOPGEN_EXPECTED("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(op, ...) MSOPGEN_EXPECTED("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(op, ...) MSOPGEN_EXPECTED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(op, ...) MSOPGEN_EXPECTED("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(op, ...) MSOPGEN_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(op, ...) MSOPGEN_EXPECTED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(op, ...) MSOPGEN_EXPECTED("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(op, ...) MSOPGEN_EXPECTED("tensor count", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(op, ...) MSOPGEN_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(op, ...) MSOPGEN_EXPECTED("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(op, ...) MSOPGEN_EXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(op, ...) MSOPGEN_EXPECTED("size", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(op, ...) MSOPGEN_EXPECTED("format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(op, ...) MSOPGEN_EXPECTED("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(op, ...) MSOPGEN_BECAUSE("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(op, ...) MSOPGEN_BECAUSE("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(op, ...) MSOPGEN_BECAUSE("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(op, ...) MSOPGEN_BECAUSE("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(op, ...) MSOPGEN_BECAUSE("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(op, ...) MSOPGEN_BECAUSE("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(op, ...) MSOPGEN_BECAUSE("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(op, ...) MSOPGEN_BECAUSE("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(op, ...) MSOPGEN_BECAUSE("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(op, ...) MSOPGEN_BECAUSE("dtypes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(op, ...) MSOPGEN_BECAUSE("tensor counts", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(op, ...) MSOPGEN_BECAUSE("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(op, ...) MSOPGEN_BECAUSE("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(op, ...) MSOPGEN_BECAUSE("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(op, name, reason) MSOPGEN_BECAUSE("use", name, "refused", reason)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(op, file, ...) MSOPGEN_BECAUSE("setting", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON
#define OP_LOGE_FOR_INVALID_CONFIG(op, file, ...) MSOPGEN_EXPECTED("setting", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(op, name) MSOPGEN_BECAUSE("use", name, "absent", "it is required")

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
