// How a kernel ends: return Ok(), or Invalid("k is ", k, ", but x has ", x.dim(0), " rows").
#ifndef MSOPGEN_STATUS_H_
#define MSOPGEN_STATUS_H_

#include <cstdint>
#include <cstdio>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "cpu_types.h"
#include "dtype_names.h"

namespace msopgen {

// The codes are CANN's. A message goes to the kernel's log.
struct Status {
  uint32_t code;
  std::string message;

  bool ok() const { return code == 0; }
};

namespace detail {

inline std::string Text(const std::string& text) { return text; }

inline std::string Text(aicpu::DataType dtype) { return DTypeName(dtype); }

template <typename Integer, typename = typename std::enable_if<std::is_integral<Integer>::value>::type>
std::string Text(Integer value) {
  return std::is_same<Integer, char>::value ? std::string(1, static_cast<char>(value)) : std::to_string(value);
}

inline std::string Text(long double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%Lg", value);
  return text;
}

template <typename Complex, typename = decltype(std::declval<Complex>().imag())>
std::string Text(const Complex& value) {
  return "(" + Text(value.real()) + ", " + Text(value.imag()) + ")";
}

template <typename Item>
std::string Text(const std::vector<Item>& items) {
  std::string text = "[";
  for (size_t i = 0; i < items.size(); ++i) text += (i == 0 ? "" : ", ") + Text(items[i]);
  return text + "]";
}

template <typename... Parts>
__attribute__((cold, noinline)) Status Failure(uint32_t code, const Parts&... parts) {
  Status status{code, std::string()};
  for (const std::string& text : {std::string(), Text(parts)...}) status.message += text;
  return status;
}

}  // namespace detail

inline Status Ok() { return Status{0, std::string()}; }

// The arguments are wrong. The parts of the message are strings, numbers, dtypes and vectors such as shapes.
template <typename... Parts>
Status Invalid(const Parts&... parts) {
  return detail::Failure(1, parts...);
}

// The arguments are right, but the kernel could not do its work.
template <typename... Parts>
Status Failed(const Parts&... parts) {
  return detail::Failure(2, parts...);
}

// CANN gives this code no meaning of its own. It is ENOSYS, by which the host runtime knows a skeleton.
inline Status NotImplemented() { return detail::Failure(38, "the kernel is not implemented"); }

}  // namespace msopgen

#endif  // MSOPGEN_STATUS_H_
