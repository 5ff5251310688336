// Reading and checking attributes.
#ifndef MSOPGEN_ATTRS_H_
#define MSOPGEN_ATTRS_H_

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

template <typename Value>
void CheckAllowed(const char* name, const Value& value, const std::vector<Value>& allowed) {
  for (const Value& choice : allowed) {
    if (value == choice) return;
  }
  detail::Raise(Invalid("attribute ", name, " must be one of ", allowed, ", not ", value));
}

template <typename Value>
void CheckAllowed(const char* name, const std::vector<Value>& values, const std::vector<Value>& allowed) {
  for (const Value& value : values) CheckAllowed(name, value, allowed);
}

template <typename Value>
void CheckMinimum(const char* name, Value value, typename std::common_type<Value>::type minimum) {
  if (!(value >= minimum)) detail::Raise(Invalid("attribute ", name, " must be at least ", minimum, ", not ", value));
}

template <typename Value>
void CheckMinimum(const char* name, const std::vector<Value>& values, int64_t minimum) {
  if (static_cast<int64_t>(values.size()) < minimum) {
    detail::Raise(Invalid("attribute ", name, " must have at least ", minimum, " items, not ", values.size()));
  }
}

}  // namespace msopgen

#endif  // MSOPGEN_ATTRS_H_
