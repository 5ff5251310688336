// A node's attributes, in the encodings that the CANN ONNX plugin reads.
#ifndef MSOPGEN_ORT_ATTRIBUTES_H_
#define MSOPGEN_ORT_ATTRIBUTES_H_

#include <sstream>

#include "api.h"
#include "dtype_names.h"

namespace msopgen {
namespace ort {

// An attribute as the node has it. A scalar is a list of one. ONNX Runtime does not tell the type of an empty value.
struct Stated {
  enum Type { kAbsent, kInt, kFloat, kString, kInts, kFloats, kStrings, kEmptyList, kEmptyListOrString, kUnreadable };

  Type type;
  std::vector<int64_t> ints;
  std::vector<float> floats;
  std::vector<std::string> strings;
};

// An attribute as msopgen_set_attr takes it.
struct Value {
  const Attr* attr;
  int64_t count;
  std::vector<int64_t> ints, lengths;
  std::vector<float> floats;
  std::string text;

  void SetOn(MsopgenCall* call) const {
    const void* values = !text.empty() ? static_cast<const void*>(text.data())
                         : !floats.empty() ? static_cast<const void*>(floats.data()) : ints.data();
    msopgen_set_attr(call, attr->name, attr->kind, count, values, lengths.data());
  }
};

template <typename T, typename Getter>
bool ReadList(Getter get, const OrtKernelInfo* info, const char* name, std::vector<T>* items) {
  size_t size = 0;
  if (!Succeeds(get(info, name, nullptr, &size))) return false;
  items->resize(size);
  return size != 0 && Succeeds(get(info, name, items->data(), &size));
}

inline bool ReadStrings(const OrtKernelInfo* info, const char* name, std::vector<std::string>* strings) {
  OrtAllocator* allocator = nullptr;
  Check(api->GetAllocatorWithDefaultOptions(&allocator));
  char** items = nullptr;
  size_t count = 0;
  if (get_strings == nullptr || !Succeeds(get_strings(info, name, allocator, &items, &count))) return false;
  strings->assign(items, items + count);
  for (size_t i = 0; i < count; ++i) allocator->Free(allocator, items[i]);
  if (items != nullptr) allocator->Free(allocator, items);
  return count != 0;
}

// There is no asking for an attribute's type, so each is tried. A list of another type reads as empty.
inline Stated Read(const OrtKernelInfo* info, const char* name) {
  int64_t whole = 0;
  float real = 0;
  std::vector<char> text;
  const std::string problem = MessageOf(api->KernelInfoGetAttribute_int64(info, name, &whole));
  if (problem.empty()) return {Stated::kInt, {whole}, {}, {}};
  // A wrong type gives the same code.
  if (problem.find("No attribute with") != std::string::npos) return {Stated::kAbsent, {}, {}, {}};
  if (Succeeds(api->KernelInfoGetAttribute_float(info, name, &real))) return {Stated::kFloat, {}, {real}, {}};
  if (ReadList(api->KernelInfoGetAttribute_string, info, name, &text)) {
    return {Stated::kString, {}, {}, {std::string(text.begin(), text.end() - 1)}};
  }
  Stated stated{};
  stated.type = ReadList(api->KernelInfoGetAttributeArray_int64, info, name, &stated.ints)     ? Stated::kInts
                : ReadList(api->KernelInfoGetAttributeArray_float, info, name, &stated.floats) ? Stated::kFloats
                : ReadStrings(info, name, &stated.strings)                                     ? Stated::kStrings
                : get_strings != nullptr                                                       ? Stated::kEmptyList
                                                                                               : Stated::kUnreadable;
  return stated;
}

template <typename T>
bool ReadItems(const OrtOpAttr* attr, OrtOpAttrType type, std::vector<T>* items) {
  size_t bytes = 0;
  T probe = T();
  Succeeds(api->ReadOpAttr(attr, type, &probe, 0, &bytes));  // fails for lack of room, and tells the size
  items->assign(bytes / sizeof(T), T());
  return bytes != 0 && Succeeds(api->ReadOpAttr(attr, type, items->data(), bytes, &bytes));
}

// During shape inference. What looks empty here and is not is refused when the kernel is created.
inline Stated Read(const OrtShapeInferContext* context, const char* name) {
  Stated stated{};
  const OrtOpAttr* attr = nullptr;
  if (!Succeeds(api->ShapeInferContext_GetAttribute(context, name, &attr)) || attr == nullptr) return stated;
  std::vector<char> text;
  stated.type = ReadItems(attr, ORT_OP_ATTR_INT, &stated.ints)               ? Stated::kInt
                : ReadItems(attr, ORT_OP_ATTR_INTS, &stated.ints)            ? Stated::kInts
                : ReadItems(attr, ORT_OP_ATTR_FLOAT, &stated.floats)         ? Stated::kFloat
                : ReadItems(attr, ORT_OP_ATTR_FLOATS, &stated.floats)        ? Stated::kFloats
                : ReadItems(attr, ORT_OP_ATTR_STRING, &text) && text[0] != 0 ? Stated::kString
                : ReadItems(attr, ORT_OP_ATTR_STRINGS, &text)                ? Stated::kStrings
                                                                             : Stated::kEmptyListOrString;
  // Each string ends with a NUL, but for a single one in some releases.
  std::istringstream in(std::string(text.begin(), text.end()));
  for (std::string item; std::getline(in, item, '\0');) stated.strings.push_back(item);
  return stated;
}

// From a text such as "[[1, 2], [3]]", since ONNX has no nested lists.
inline bool ParseLists(const std::string& text, Value* value) {
  std::istringstream in(text);
  in.imbue(std::locale::classic());
  const auto take = [&in](char wanted) { return (in >> std::ws).peek() == wanted && in.get(); };
  if (!take('[')) return false;
  for (bool first_list = true; !take(']'); first_list = false) {
    if ((!first_list && !take(',')) || !take('[')) return false;
    value->lengths.push_back(0);
    for (int64_t number; !take(']'); ++value->lengths.back()) {
      if ((value->lengths.back() > 0 && !take(',')) || !(in >> number)) return false;
      value->ints.push_back(number);
    }
  }
  value->count = static_cast<int64_t>(value->lengths.size());
  return (in >> std::ws).eof();
}

inline int64_t DTypeNamed(const Operator& op, const std::string& name) {
  for (const DType& dtype : kDTypes) {
    if (DTypeName(dtype.cann) == name) return dtype.cann;
  }
  Refuse(op, "a kernel in ONNX Runtime cannot take the dtype " + name);
}

// False if the node's type does not suit the kind.
inline bool Convert(const Operator& op, const Stated& stated, Value* value) {
  const int kind = value->attr->kind, element = kind % MSOPGEN_LIST;
  const bool is_list = kind >= MSOPGEN_LIST;
  if (kind == MSOPGEN_LIST_LIST_INT) return stated.type == Stated::kString && ParseLists(stated.strings[0], value);
  if (stated.type == (is_list ? Stated::kInts : Stated::kInt) && element != MSOPGEN_STRING) {
    for (int64_t number : stated.ints) {
      if (element == MSOPGEN_FLOAT) value->floats.push_back(static_cast<float>(number));
      if (element != MSOPGEN_FLOAT) value->ints.push_back(element == MSOPGEN_TYPE ? FromOnnx(op, number).cann : number);
    }
  } else if (stated.type == (is_list ? Stated::kFloats : Stated::kFloat) && element == MSOPGEN_FLOAT) {
    value->floats = stated.floats;
  } else if (stated.type == (is_list ? Stated::kStrings : Stated::kString) && element == MSOPGEN_TYPE) {
    for (const std::string& name : stated.strings) value->ints.push_back(DTypeNamed(op, name));
  } else if (stated.type == (is_list ? Stated::kStrings : Stated::kString) && element == MSOPGEN_STRING) {
    for (const std::string& item : stated.strings) {
      value->text += item;
      value->lengths.push_back(static_cast<int64_t>(item.size()));
    }
  } else if (stated.type == Stated::kEmptyListOrString && kind == MSOPGEN_STRING) {
    value->lengths.push_back(0);
  } else if (!is_list || stated.type < Stated::kEmptyList) {
    return false;
  } else if (stated.type == Stated::kUnreadable && (element == MSOPGEN_STRING || element == MSOPGEN_TYPE)) {
    Refuse(op, std::string("attribute ") + value->attr->name + " may be a list of strings, which ONNX Runtime " +
                   "hands to a kernel only from release 1.25 on");
  }
  value->count = static_cast<int64_t>(value->ints.size() + value->floats.size() + value->lengths.size());
  return true;
}

inline Value Decode(const Operator& op, const Attr& attr, const Stated& stated) {
  static const char* const kWanted[] = {  // by MsopgenKind
      "an int", "a float", "an int, 0 or 1", "a string", "an int that is a TensorProto.DataType", "ints", "floats",
      "ints, 0 or 1", "strings", "ints that are TensorProto.DataType", "a string such as \"[[1, 2], [3]]\""};
  Value value{&attr, 0, {}, {}, {}, ""};
  if (Convert(op, stated, &value)) return value;
  Refuse(op, std::string("attribute ") + attr.name + " must be " + kWanted[attr.kind]);
}

}  // namespace ort
}  // namespace msopgen

#endif  // MSOPGEN_ORT_ATTRIBUTES_H_
