// A Caffe layer as CANN's parser delivers it: the fields written in the prototxt, under their own names.
#ifndef MSOPGEN_CAFFE_LAYER_H_
#define MSOPGEN_CAFFE_LAYER_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "flat_node.h"
#include "json.h"

namespace msopgen {

// `field` names an attribute's field in custom.proto, where the two differ.
class CaffeLayer : public FlatNode {
 public:
  using FlatNode::FlatNode;

  template <typename T>
  void Required(const char* name, const char* field = nullptr) {
    if (!Optional<T>(name, field)) Missing(name, field == nullptr ? name : field, T());
  }

  // An absent field keeps the prototype's default.
  template <typename T>
  bool Optional(const char* name, const char* field = nullptr) {
    T value = T();
    if (!Read(field == nullptr ? name : field, value)) return false;
    Stated(name, value);
    return true;
  }

  // An attribute that counts a dynamic port, and so can be told from the layer's blobs.
  template <typename T>
  void Derivable(const char* name, const char* field = nullptr) {
    if (!Optional<T>(name, field)) Derive(name, T());
  }

  void Ports(const std::vector<Slot>& inputs, const std::vector<Slot>& outputs) {
    std::vector<std::string> blobs;
    if (!Get(source_, "bottom", blobs) && !Get(source_, "top", blobs)) {
      return Fail("its blobs cannot be counted: add `repeated string bottom = 3;` and `repeated string top = 4;` to "
                  "LayerParameter in custom.proto");
    }
    // A side with no dynamic port needs nothing, and its last inputs may be weights, which `bottom` does not list.
    if (AnyDynamic(inputs)) ShareOut(domi::kInput, "bottom", inputs, {});
    if (AnyDynamic(outputs)) ShareOut(domi::kOutput, "top", outputs, {});
  }

 private:
  static bool AnyDynamic(const std::vector<Slot>& slots) {
    return std::any_of(slots.begin(), slots.end(), [](const Slot& slot) { return slot.dynamic; });
  }

  template <typename T>
  void Missing(const char*, const char* field, const T&) {
    Fail(std::string("it lacks the required parameter ") + field);
  }

  // A prototxt writes an empty list by leaving the field out.
  template <typename T>
  void Missing(const char* name, const char*, const std::vector<T>& empty) {
    Stated(name, empty);
  }

  template <typename T>
  bool Read(const char* field, T& value) {
    return Get(source_, field, value);
  }

  bool Read(const char* field, ge::DataType& value) {
    std::string name;
    if (!Read(field, name)) return false;
    value = DType(field, name);
    return true;
  }

  bool Read(const char* field, std::vector<ge::DataType>& values) {
    std::vector<std::string> names;
    if (!Read(field, names)) return false;
    for (const std::string& name : names) values.push_back(DType(field, name));
    return true;
  }

  // A repeated message arrives as JSON: {"field": [{"value": [1, 2]}, ...]}.
  bool Read(const char* field, std::vector<std::vector<int64_t>>& values) {
    std::string text;
    if (!Read(field, text)) return false;
    Json json;
    bool valid = json.Parse(text);
    const Json& rows = json.Member(field);
    values.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) valid = valid && rows.Item(i).Member("value").To(values[i]);
    if (!valid) Fail(std::string("parameter ") + field + " is not a list of lists of ints");
    return true;
  }

  ge::DataType DType(const char* field, const std::string& name) {
    ge::DataType dtype = ge::DT_UNDEFINED;
    if (!DTypeNamed(name, dtype)) {
      Fail(std::string("parameter ") + field + " is \"" + name + "\", not a dtype such as \"float32\"");
    }
    return dtype;
  }
};

}  // namespace msopgen

#endif  // MSOPGEN_CAFFE_LAYER_H_
