// An ONNX node as CANN's parser delivers it: with all its attributes in one JSON string.
#ifndef MSOPGEN_ONNX_NODE_H_
#define MSOPGEN_ONNX_NODE_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "flat_node.h"
#include "json.h"

namespace msopgen {

class OnnxNode : public FlatNode {
 public:
  OnnxNode(const ge::Operator& source, ge::Operator& target) : FlatNode(source, target) {
    std::string text;
    if (!Get(source, "attribute", text)) return;
    if (!json_.Parse(text)) {
      Fail("its attributes are not valid JSON");
      return;
    }
    const Json& attrs = json_.Member("attribute");
    for (size_t i = 0; i < attrs.size(); ++i) unread_[attrs.Item(i).Member("name").text()] = &attrs.Item(i);
    Take("msopgen_port_counts", port_counts_);
  }

  template <typename T>
  void Required(const char* name) {
    if (!Optional<T>(name)) Fail(std::string("it lacks the required attribute ") + name);
  }

  // An absent attribute keeps the prototype's default.
  template <typename T>
  bool Optional(const char* name) {
    T value = T();
    if (!Take(name, value)) return false;
    Stated(name, value);
    return true;
  }

  // An attribute that counts a dynamic port, and so can be told from the node's tensors.
  template <typename T>
  void Derivable(const char* name) {
    if (!Optional<T>(name)) Derive(name, T());
  }

  void Ports(const std::vector<Slot>& inputs, const std::vector<Slot>& outputs) {
    if (!port_counts_.empty() && port_counts_.size() != inputs.size() + outputs.size()) {
      return Fail("attribute msopgen_port_counts must have one number for each input and output");
    }
    const auto middle = port_counts_.begin() + (port_counts_.empty() ? 0 : inputs.size());
    ShareOut(domi::kInput, "input", inputs, std::vector<int64_t>(port_counts_.begin(), middle));
    ShareOut(domi::kOutput, "output", outputs, std::vector<int64_t>(middle, port_counts_.end()));
  }

  domi::Status Status() const {
    for (const auto& attr : unread_) Log("WARNING", "ignoring unknown attribute " + attr.first);
    return Mapping::Status();
  }

 private:
  enum AttrType { kFloat = 1, kInt = 2, kString = 3, kFloats = 6, kInts = 7, kStrings = 8 };

  template <typename T>
  bool Take(const char* name, T& value) {
    const auto found = unread_.find(name);
    if (found == unread_.end()) return false;
    const Json& attr = *found->second;
    unread_.erase(found);
    int64_t type = 0;
    attr.Member("type").To(type);
    if (!Decode(attr, type, value)) {
      Fail(std::string("attribute ") + name + " (ONNX type " + std::to_string(type) + ") does not suit the operator");
    }
    return true;
  }

  // The parser leaves out the key of a value that is zero or empty.
  template <typename T>
  static bool Field(const Json& attr, const char* key, T& value) {
    return attr.Member(key).kind() == Json::kNull || attr.Member(key).To(value);
  }

  // An exporter cannot know the type of an empty list.
  static bool IsEmptyList(const Json& attr, int64_t type) {
    const size_t items = attr.Member("floats").size() + attr.Member("ints").size() + attr.Member("strings").size();
    return type >= kFloats && type <= kStrings && items == 0;
  }

  static bool Decode(const Json& attr, int64_t type, int64_t& value) { return type == kInt && Field(attr, "i", value); }

  static bool Decode(const Json& attr, int64_t type, float& value) {
    return (type == kFloat || type == kInt) && Field(attr, type == kFloat ? "f" : "i", value);
  }

  static bool Decode(const Json& attr, int64_t type, bool& value) {
    int64_t number = 0;
    const bool decoded = Decode(attr, type, number);
    value = number != 0;
    return decoded;
  }

  static bool Decode(const Json& attr, int64_t type, std::string& value) {
    std::string escaped;
    return type == kString && Field(attr, "s", escaped) && Unescape(escaped, value);
  }

  static bool Decode(const Json& attr, int64_t type, ge::DataType& value) {
    int64_t number = 0;
    std::string name;
    if (Decode(attr, type, number)) return ElementType(number, value);
    return Decode(attr, type, name) && DTypeNamed(name, value);
  }

  static bool Decode(const Json& attr, int64_t type, std::vector<int64_t>& values) {
    return IsEmptyList(attr, type) || (type == kInts && Field(attr, "ints", values));
  }

  static bool Decode(const Json& attr, int64_t type, std::vector<float>& values) {
    const bool numbers = type == kFloats || type == kInts;
    return IsEmptyList(attr, type) || (numbers && Field(attr, type == kFloats ? "floats" : "ints", values));
  }

  static bool Decode(const Json& attr, int64_t type, std::vector<std::string>& values) {
    return IsEmptyList(attr, type) || (type == kStrings && Field(attr, "strings", values));
  }

  static bool Decode(const Json& attr, int64_t type, std::vector<bool>& values) {
    std::vector<int64_t> numbers;
    if (!Decode(attr, type, numbers)) return false;
    for (int64_t number : numbers) values.push_back(number != 0);
    return true;
  }

  static bool Decode(const Json& attr, int64_t type, std::vector<ge::DataType>& values) {
    std::vector<int64_t> numbers;
    std::vector<std::string> names;
    if (!Decode(attr, type, numbers) && !Decode(attr, type, names)) return false;
    values.resize(numbers.size() + names.size());
    for (size_t i = 0; i < values.size(); ++i) {
      if (!(names.empty() ? ElementType(numbers[i], values[i]) : DTypeNamed(names[i], values[i]))) return false;
    }
    return true;
  }

  // ONNX has no nested lists, so this is a string such as "[[1, 2], [3]]".
  static bool Decode(const Json& attr, int64_t type, std::vector<std::vector<int64_t>>& values) {
    std::string text;
    Json nested;
    return Decode(attr, type, text) && nested.Parse(text) && nested.To(values);
  }

  // From a TensorProto.DataType.
  static bool ElementType(int64_t number, ge::DataType& dtype) {
    static const std::map<int64_t, const char*> kNames = {
        {1, "float32"}, {2, "uint8"}, {3, "int8"}, {4, "uint16"}, {5, "int16"}, {6, "int32"}, {7, "int64"},
        {8, "string"}, {9, "bool"}, {10, "float16"}, {11, "float64"}, {12, "uint32"}, {13, "uint64"},
        {14, "complex64"}, {15, "complex128"}, {16, "bfloat16"}, {17, "float8_e4m3fn"}, {19, "float8_e5m2"},
        {22, "int4"}, {23, "float4_e2m1"}, {24, "float8_e8m0"}};
    return kNames.count(number) != 0 && DTypeNamed(kNames.at(number), dtype);
  }

  // A single string is escaped as in C, inside the JSON's own escaping.
  static bool Unescape(const std::string& escaped, std::string& text) {
    for (size_t i = 0; i < escaped.size(); ++i) {
      if (escaped[i] != '\\') {
        text += escaped[i];
      } else if (++i == escaped.size()) {
        return false;
      } else if (escaped[i] >= '0' && escaped[i] <= '7') {
        size_t digits = 0;
        text += static_cast<char>(std::stoi(escaped.substr(i, 3), &digits, 8));
        i += digits - 1;
      } else {
        text += escaped[i] == 'n' ? '\n' : escaped[i] == 'r' ? '\r' : escaped[i] == 't' ? '\t' : escaped[i];
      }
    }
    return true;
  }

  Json json_;
  std::map<std::string, const Json*> unread_;
  std::vector<int64_t> port_counts_;
};

}  // namespace msopgen

#endif  // MSOPGEN_ONNX_NODE_H_
