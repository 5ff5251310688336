// A node's attributes, in the encodings that the CANN ONNX plugin reads.
#ifndef MSOPGEN_ORT_ATTRIBUTES_H_
#define MSOPGEN_ORT_ATTRIBUTES_H_

#include <sstream>

#include "api.h"

namespace msopgen {
namespace ort {

// An attribute as the node has it. A scalar is a list of one; an empty list has no type of its own, and
// kEmpty is that or an empty string.
struct Stated {
  enum Type { kAbsent, kInt, kFloat, kString, kInts, kFloats, kEmptyList, kEmpty, kOther };

  Type type;
  std::vector<int64_t> ints;
  std::vector<float> floats;
  std::string text;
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
  return size == 0 || Succeeds(get(info, name, items->data(), &size));
}

// There is no asking for an attribute's type, so each is tried. Some releases read a list of the wrong type as empty.
inline Stated Read(const OrtKernelInfo* info, const char* name) {
  Stated stated{Stated::kOther, {0}, {0}, ""};
  const std::string problem = MessageOf(api->KernelInfoGetAttribute_int64(info, name, &stated.ints[0]));
  std::vector<char> text;
  if (problem.empty()) {
    stated.type = Stated::kInt;
  } else if (problem.find("No attribute with") != std::string::npos) {  // a wrong type gives the same code
    stated.type = Stated::kAbsent;
  } else if (Succeeds(api->KernelInfoGetAttribute_float(info, name, &stated.floats[0]))) {
    stated.type = Stated::kFloat;
  } else if (ReadList(api->KernelInfoGetAttribute_string, info, name, &text)) {
    stated = Stated{Stated::kString, {}, {}, std::string(text.begin(), text.end() - 1)};
  } else {
    stated = Stated{Stated::kOther, {}, {}, ""};
    const bool ints = ReadList(api->KernelInfoGetAttributeArray_int64, info, name, &stated.ints);
    const bool floats = ReadList(api->KernelInfoGetAttributeArray_float, info, name, &stated.floats);
    if (ints != floats) stated.type = Stated::kEmptyList;
    if (!stated.ints.empty()) stated.type = Stated::kInts;
    if (!stated.floats.empty()) stated.type = Stated::kFloats;
  }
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

// During shape inference. A type that looks empty here and is not is refused when the kernel is created.
inline Stated Read(const OrtShapeInferContext* context, const char* name) {
  Stated stated{Stated::kAbsent, {}, {}, ""};
  const OrtOpAttr* attr = nullptr;
  if (!Succeeds(api->ShapeInferContext_GetAttribute(context, name, &attr)) || attr == nullptr) return stated;
  std::vector<char> text;
  stated.type = ReadItems(attr, ORT_OP_ATTR_INT, &stated.ints)        ? Stated::kInt
                : ReadItems(attr, ORT_OP_ATTR_INTS, &stated.ints)     ? Stated::kInts
                : ReadItems(attr, ORT_OP_ATTR_FLOAT, &stated.floats)  ? Stated::kFloat
                : ReadItems(attr, ORT_OP_ATTR_FLOATS, &stated.floats) ? Stated::kFloats
                : ReadItems(attr, ORT_OP_ATTR_STRING, &text) && text[0] != 0 ? Stated::kString
                                                                              : Stated::kEmpty;
  text.push_back(0);  // which only some releases do
  stated.text = text.data();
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
  static const char* const kNames[] = {  // in the order of kDTypes
      "float32", "float16", "int8", "int32", "uint8", "int16", "uint16", "uint32", "int64", "uint64", "float64",
      "bool", "bfloat16", "float8_e5m2", "float8_e4m3fn"};
  for (const char* const& known : kNames) {
    if (name == known) return kDTypes[&known - kNames].cann;
  }
  Refuse(op, "a kernel in ONNX Runtime cannot take the dtype " + name);
}

inline Value Decode(const Operator& op, const Attr& attr, const Stated& stated) {
  const bool is_list = attr.kind >= MSOPGEN_LIST;
  const int element = attr.kind % MSOPGEN_LIST;
  const bool has_ints = stated.type == (is_list ? Stated::kInts : Stated::kInt);
  Value value{&attr, 1, {}, {}, {}, ""};
  if (attr.kind == MSOPGEN_LIST_LIST_INT) {
    if (stated.type == Stated::kString && ParseLists(stated.text, &value)) return value;
  } else if (is_list && (stated.type == Stated::kEmptyList || stated.type == Stated::kEmpty)) {
    value.count = 0;
    return value;
  } else if (element == MSOPGEN_FLOAT && (has_ints || stated.type == (is_list ? Stated::kFloats : Stated::kFloat))) {
    value.floats = has_ints ? std::vector<float>(stated.ints.begin(), stated.ints.end()) : stated.floats;
    value.count = static_cast<int64_t>(value.floats.size());
    return value;
  } else if (attr.kind == MSOPGEN_STRING && (stated.type == Stated::kString || stated.type == Stated::kEmpty)) {
    value.text = stated.text;
    value.lengths.push_back(static_cast<int64_t>(value.text.size()));
    return value;
  } else if (attr.kind == MSOPGEN_TYPE && stated.type == Stated::kString) {
    value.ints.push_back(DTypeNamed(op, stated.text));
    return value;
  } else if (has_ints && element != MSOPGEN_STRING) {
    for (int64_t number : stated.ints) value.ints.push_back(element == MSOPGEN_TYPE ? FromOnnx(op, number).cann : number);
    value.count = static_cast<int64_t>(value.ints.size());
    return value;
  }
  static const char* const kWanted[] = {  // by MsopgenKind
      "an int", "a float", "an int, 0 or 1", "a string", "an int that is a TensorProto.DataType", "ints", "floats",
      "ints, 0 or 1", "left out, since ONNX Runtime does not hand a list of strings to a kernel",
      "ints that are TensorProto.DataType", "a string such as \"[[1, 2], [3]]\""};
  Refuse(op, std::string("attribute ") + attr.name + " must be " + kWanted[attr.kind]);
}

}  // namespace ort
}  // namespace msopgen

#endif  // MSOPGEN_ORT_ATTRIBUTES_H_
