// What aclnn and the single-operator API describe their arguments with.
#ifndef MSOPGEN_ACL_TENSORS_H_
#define MSOPGEN_ACL_TENSORS_H_

#include "state.h"

namespace msopgen::acl {

struct TensorHandle : Handle, TensorValue {
  static constexpr const char* kWhat = "tensor";
  void* memory = nullptr;
  std::vector<int64_t> strides;  // of an aclTensor
  bool is_dense = true;
  uint64_t Elements() const;
  uint64_t Bytes() const;
};

struct ListHandle : Handle {
  static constexpr const char* kWhat = "list of tensors";
  std::vector<const void*> tensors;
};

struct BufferHandle : Handle {
  static constexpr const char* kWhat = "data buffer";
  void* memory;
  size_t bytes;
};

// An array or a scalar.
struct NumbersHandle : Handle, Value {
  static constexpr const char* kWhat = "array or scalar";
};

struct AttributesHandle : Handle {
  static constexpr const char* kWhat = "set of attributes";
  std::vector<Value> values;
};

}  // namespace msopgen::acl

#endif
