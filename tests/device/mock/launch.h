// What the mock ACL shares with the mock aclnn functions of a package. A call is written as Python, for execute.py.
#pragma once
#include <sstream>
#include <string>
#include <vector>

#include "aclnn/acl_meta.h"

struct aclTensor {
  int dtype, format;
  std::vector<int64_t> dims;
  void* memory;
};
struct aclTensorList { std::vector<aclTensor*> tensors; };
struct aclIntArray { std::string text; };
struct aclFloatArray { std::string text; };
struct aclBoolArray { std::string text; };

struct aclOpExecutor {
  std::string op_type, arguments;
  std::vector<aclTensor*> tensors;  // `T[k]` in the arguments

  std::string Text(const aclTensor* tensor) {
    if (tensor == nullptr) return "None";
    tensors.push_back(const_cast<aclTensor*>(tensor));
    return "T[" + std::to_string(tensors.size() - 1) + "]";
  }
  std::string Text(const aclTensorList* list) { return List(list->tensors.data(), list->tensors.size()); }
  std::string Text(const aclIntArray* array) { return array->text; }
  std::string Text(const aclFloatArray* array) { return array->text; }
  std::string Text(const aclBoolArray* array) { return array->text; }
  std::string Text(const char* text) { return "'" + std::string(text) + "'"; }
  std::string Text(aclDataType dtype) { return "DTYPES[" + std::to_string(dtype) + "]"; }
  std::string Text(bool flag) { return flag ? "True" : "False"; }
  std::string Text(uint8_t flag) { return Text(flag != 0); }
  std::string Text(int64_t number) { return std::to_string(number); }
  std::string Text(double number) {
    std::ostringstream text;
    text << std::hexfloat << "float.fromhex('" << number << "')";
    return text.str();
  }

  template <typename T>
  std::string List(const T* items, size_t count) {
    std::string text = "[";
    for (size_t i = 0; i < count; ++i) text += Text(items[i]) + ", ";
    return text + "]";
  }
};

aclnnStatus MockPlanned(aclOpExecutor* executor, uint64_t* workspace_size);
aclnnStatus MockLaunch(void* workspace, uint64_t workspace_size, aclOpExecutor* executor, aclrtStream stream);

template <typename... Arguments>
aclnnStatus MockPlan(const char* op_type, uint64_t* workspace_size, aclOpExecutor** out, Arguments... arguments) {
  aclOpExecutor* executor = *out = new aclOpExecutor{op_type, "aclnn(", {}};
  ((executor->arguments += executor->Text(arguments) + ", "), ...);
  executor->arguments += ")";
  return MockPlanned(executor, workspace_size);
}
