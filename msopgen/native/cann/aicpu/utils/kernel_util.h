// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTILS_KERNEL_UTIL_H_
#define MSOPGEN_STANDIN_UTILS_KERNEL_UTIL_H_

#include <climits>
#include <cmath>
#include <complex>
#include <sstream>

#include "cpu_context.h"
#include "log.h"
#include "securec.h"
#include "status.h"
#if __has_include("unsupported/Eigen/CXX11/Tensor")
#include "unsupported/Eigen/CXX11/Tensor"
#endif

namespace aicpu {

constexpr uint32_t kResvCpuNum = 2, kThreadNum = 32;
constexpr uint32_t kFirstInputIndex = 0, kSecondInputIndex = 1, kThirdInputIndex = 2, kFourthInputIndex = 3;
constexpr uint32_t kFifthInputIndex = 4, kSixthInputIndex = 5, kSeventhInputIndex = 6, kEighthInputIndex = 7;
constexpr uint32_t kFirstOutputIndex = 0, kSecondOutputIndex = 1, kThirdOutputIndex = 2;
constexpr int32_t kDynamicInput = -1, kDynamicOutput = -2;
constexpr size_t INPUT_NUM0 = 0, INPUT_NUM1 = 1, INPUT_NUM2 = 2, INPUT_NUM3 = 3, INPUT_NUM4 = 4, INPUT_NUM5 = 5;
constexpr int kRank1 = 1, kRank2 = 2, kRank3 = 3, kRank4 = 4, kRank5 = 5, kRank6 = 6, kRank7 = 7, kRank8 = 8;

template <typename... Parts>
std::string ConcatString(const Parts&... parts) {
  std::ostringstream text;
  static_cast<void>((text << ... << parts));
  return text.str();
}

template <typename T>
std::string VectorToString(const std::vector<T>& items) {
  std::string text;
  for (const T& item : items) text += ConcatString(text.empty() ? "" : ", ", item);
  return text;
}

inline std::string DTypeStr(DataType dtype) { return ConcatString("dtype ", static_cast<int>(dtype)); }
inline std::string FormatToSerialString(Format format) { return ConcatString("format ", static_cast<int>(format)); }
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }

template <typename From, typename To>
To* PtrToPtr(From* pointer) { return reinterpret_cast<To*>(pointer); }

inline bool AddrAlignedCheck(const void* at, uint64_t bytes = 16) {
  return reinterpret_cast<uint64_t>(at) % bytes == 0;
}
inline bool IsEmptyTensor(Tensor* tensor) { return tensor->NumElements() == 0; }
inline bool IsScalar(const std::vector<int64_t>& shape) { return shape.empty(); }
inline bool IsVector(const std::vector<int64_t>& shape) { return shape.size() == 1; }
inline bool IsMatrix(const std::vector<int64_t>& shape) { return shape.size() == 2; }
inline bool IsVectorOrHigher(const std::vector<int64_t>& shape) { return !shape.empty(); }
inline int64_t CeilMultiple(int64_t x, int64_t unit) { return unit == 0 ? 0 : x / unit + (x % unit != 0); }

// Each of these is true if the result fits.
inline bool AddWithoutOverflow(int64_t x, int64_t y, int64_t& sum) { return !__builtin_add_overflow(x, y, &sum); }
inline bool MulWithoutOverflow(int64_t x, int64_t y, int64_t& product) {
  return !__builtin_mul_overflow(x, y, &product);
}
inline bool CheckInt64MulOverflow(int64_t x, int64_t y) { return MulWithoutOverflow(x, y, x); }

inline bool BiggerMemCpy(void* to, size_t room, const void* from, size_t count) {
  return count == 0 || memcpy_s(to, room, from, count) == EOK;
}
inline bool BiggerMemSet(void* to, size_t room, int value, size_t count) {
  return count == 0 || memset_s(to, room, value, count) == EOK;
}

// Floats count as equal within a relative tolerance, which is CANN's.
template <typename T>
bool IsValueEqual(T x, T y) {
  if constexpr (std::is_floating_point_v<T> || (std::is_class_v<T> && sizeof(T) == 2)) {
    const double a = static_cast<double>(x), b = static_cast<double>(y);
    return std::abs(a - b) <= (sizeof(T) == 2   ? 1e-3
                               : sizeof(T) == 4 ? 1e-5
                                                : 1e-9) *
                                  std::max(std::abs(a), std::abs(b));
  } else {
    return x == y;
  }
}

inline uint32_t NormalCheck(CpuKernelContext& ctx, uint32_t inputs, uint32_t outputs,
                            const std::vector<std::string>& attrs = {}) {
  KERNEL_CHECK_FALSE(static_cast<int32_t>(inputs) == kDynamicInput || ctx.GetInputsSize() >= inputs,
                     KERNEL_STATUS_PARAM_INVALID, "%u inputs are needed", inputs)
  KERNEL_CHECK_FALSE(static_cast<int32_t>(outputs) == kDynamicOutput || ctx.GetOutputsSize() == outputs,
                     KERNEL_STATUS_PARAM_INVALID, "%u outputs are needed", outputs)
  for (const std::string& name : attrs) {
    KERNEL_CHECK_NULLPTR(ctx.GetAttr(name), KERNEL_STATUS_PARAM_INVALID, "the attribute %s is needed", name.c_str())
  }
  return KERNEL_STATUS_OK;
}

inline uint32_t NormalMathCheck(CpuKernelContext& ctx) {
  KERNEL_CHECK_FALSE(ctx.GetInputsSize() == 2 && ctx.Input(0)->GetDataType() == ctx.Input(1)->GetDataType(),
                     KERNEL_STATUS_PARAM_INVALID, "two inputs of one dtype are needed")
  return NormalCheck(ctx, 2, 1);
}

}  // namespace aicpu

#endif  // MSOPGEN_STANDIN_UTILS_KERNEL_UTIL_H_
