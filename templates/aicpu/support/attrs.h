// Reading and checking attributes.
#ifndef MSOPGEN_ATTRS_H_
#define MSOPGEN_ATTRS_H_

#include "checks.h"
#include "cpu_context.h"
#include "tensor.h"

namespace msopgen {
namespace detail {

inline void Read(const aicpu::AttrValue& attr, int64_t* out) { *out = attr.GetInt(); }
inline void Read(const aicpu::AttrValue& attr, float* out) { *out = attr.GetFloat(); }
inline void Read(const aicpu::AttrValue& attr, bool* out) { *out = attr.GetBool(); }
inline void Read(const aicpu::AttrValue& attr, std::string* out) { *out = attr.GetString(); }
inline void Read(const aicpu::AttrValue& attr, aicpu::DataType* out) { *out = attr.GetDataType(); }
inline void Read(const aicpu::AttrValue& attr, std::vector<int64_t>* out) { *out = attr.GetListInt(); }
inline void Read(const aicpu::AttrValue& attr, std::vector<float>* out) { *out = attr.GetListFloat(); }
inline void Read(const aicpu::AttrValue& attr, std::vector<std::string>* out) { *out = attr.GetListString(); }
inline void Read(const aicpu::AttrValue& attr, std::vector<aicpu::DataType>* out) { *out = attr.GetListDataType(); }

// The graph compiler sends a list of lists as a list of shapes, and GetListListInt() is then empty.
inline void Read(const aicpu::AttrValue& attr, std::vector<std::vector<int64_t>>* out) {
  out->clear();
  for (const aicpu::TensorShape& shape : attr.GetListTensorShape()) out->push_back(shape.GetDimSizes());
}

// What the checks of checks.h report to.
struct Refuser {
  void Fail(const std::string& fault) const { Raise(Invalid(fault)); }
};

}  // namespace detail

template <typename Value>
Value Attr(const aicpu::CpuKernelContext& ctx, const char* name, Value fallback) {
  if (const aicpu::AttrValue* attr = ctx.GetAttr(name)) detail::Read(*attr, &fallback);
  return fallback;
}

template <typename Value>
Value Attr(const aicpu::CpuKernelContext& ctx, const char* name) {
  if (ctx.GetAttr(name) == nullptr) detail::Raise(Invalid("attribute ", name, " is missing"));
  return Attr(ctx, name, Value());
}

template <typename Value, typename Item>
void CheckAllowed(const char* name, const Value& value, const std::vector<Item>& allowed) {
  const detail::Refuser refuser{};
  rules::Allowed(refuser, name, value, allowed);
}

template <typename Value, typename Number>
void CheckMinimum(const char* name, const Value& value, Number minimum) {
  const detail::Refuser refuser{};
  rules::AtLeast(refuser, name, value, minimum);
}

}  // namespace msopgen

#endif  // MSOPGEN_ATTRS_H_
