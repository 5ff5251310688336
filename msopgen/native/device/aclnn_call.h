// Calls an Ascend C operator through its aclnn API. Each argument turns into the type that the installed header asks
// for, so an input can be a tensor, a list, a scalar or an array of values.
#ifndef MSOPGEN_DEVICE_ACLNN_CALL_H_
#define MSOPGEN_DEVICE_ACLNN_CALL_H_

#include <map>

#include "aclnn/acl_meta.h"
#include "session.h"

namespace msopgen::device {

inline aclIntArray* Array(Session& session, const int64_t* items, size_t count) {
  return session.Own("aclCreateIntArray", aclCreateIntArray(items, count), aclDestroyIntArray);
}

inline aclFloatArray* Array(Session& session, const float* items, size_t count) {
  return session.Own("aclCreateFloatArray", aclCreateFloatArray(items, count), aclDestroyFloatArray);
}

inline aclBoolArray* Array(Session& session, const bool* items, size_t count) {
  return session.Own("aclCreateBoolArray", aclCreateBoolArray(items, count), aclDestroyBoolArray);
}

// An empty list is passed as an empty array, since null selects the default.
struct AttrArgument {
  operator int64_t() const { return attr.ints()[0]; }
  operator double() const { return attr.floats()[0]; }
  operator bool() const { return attr.ints()[0] != 0; }
  operator char*() const { return attr.values.data; }
  operator aclIntArray*() const { return Array(session, attr.ints(), attr.count); }
  operator aclFloatArray*() const { return Array(session, attr.floats(), attr.count); }
  operator aclBoolArray*() const { return Array(session, Items<bool>(attr.ints(), attr.count).get(), attr.count); }

  Session& session;
  const Attr& attr;
};

class PortArgument {
 public:
  using Handles = std::map<void*, aclTensor*>;  // by the tensor's memory

  PortArgument(Session& session, Handles& handles, const std::vector<Tensor>& side, int64_t port)
      : session_(session), handles_(handles) {
    for (const Tensor& tensor : side) {
      if (tensor.port == port && !tensor.absent()) tensors_.push_back(&tensor);
    }
  }

  operator aclTensor*() const {
    return absent() ? nullptr : session_.Own("aclCreateTensor", Create(first()), aclDestroyTensor);
  }

  // A list destroys its tensors.
  operator aclTensorList*() const {
    std::vector<const aclTensor*> created;
    for (const Tensor* tensor : tensors_) created.push_back(Create(*tensor));
    aclTensorList* list = aclCreateTensorList(created.data(), created.size());
    return session_.Own("aclCreateTensorList", list, aclDestroyTensorList);
  }

  operator aclScalar*() const {
    if (absent()) return nullptr;
    aclScalar* scalar = aclCreateScalar(first().host.data, static_cast<aclDataType>(first().dtype));
    return session_.Own("aclCreateScalar", scalar, aclDestroyScalar);
  }

  operator aclFloatArray*() const { return absent() ? nullptr : Values<float, float>(); }
  operator aclBoolArray*() const { return absent() ? nullptr : Values<bool, uint8_t>(); }

  operator aclIntArray*() const {
    if (absent()) return nullptr;
    switch (first().dtype) {
      case ACL_INT8: return Values<int64_t, int8_t>();
      case ACL_UINT8: return Values<int64_t, uint8_t>();
      case ACL_INT16: return Values<int64_t, int16_t>();
      case ACL_UINT16: return Values<int64_t, uint16_t>();
      case ACL_INT32: return Values<int64_t, int32_t>();
      case ACL_UINT32: return Values<int64_t, uint32_t>();
      default: return Values<int64_t, int64_t>();
    }
  }

 private:
  bool absent() const { return tensors_.empty(); }
  const Tensor& first() const { return *tensors_[0]; }

  aclTensor* Create(const Tensor& tensor) const {
    const std::vector<int64_t>& dims = tensor.dims;
    std::vector<int64_t> strides(dims.size(), 1);
    for (size_t axis = dims.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * dims[axis - 1];
    return handles_[tensor.memory] =
               aclCreateTensor(dims.data(), dims.size(), static_cast<aclDataType>(tensor.dtype), strides.data(), 0,
                               static_cast<aclFormat>(tensor.format), dims.data(), dims.size(), tensor.memory);
  }

  template <typename T, typename Stored>
  decltype(Array(std::declval<Session&>(), std::declval<T*>(), 0)) Values() const {
    const size_t count = first().host.size / sizeof(Stored);
    return Array(session_, Items<T>(reinterpret_cast<const Stored*>(first().host.data), count).get(), count);
  }

  Session& session_;
  Handles& handles_;
  std::vector<const Tensor*> tensors_;
};

class Aclnn {
 public:
  explicit Aclnn(Call& call) : call_(call) {}

  PortArgument Input(int64_t port) { return {call_.session, handles_, call_.inputs, port}; }
  PortArgument Output(int64_t port) { return {call_.session, handles_, call_.outputs, port}; }
  AttrArgument Attribute(size_t index) { return {call_.session, call_.attrs[index]}; }

  template <typename Launch>
  void Finish(const char* name, Launch launch) {
    void* workspace = workspace_size > 0 ? call_.session.Allocate(workspace_size) : nullptr;
    Check(name, launch(workspace, workspace_size, executor, call_.session.stream));
    MSOPGEN_ACL(aclrtSynchronizeStream, call_.session.stream);
#ifdef MSOPGEN_BOUNDED  // older toolkits lack this call
    for (Tensor& output : call_.outputs) {
      int64_t* dims = nullptr;
      uint64_t rank = 0;
      MSOPGEN_ACL(aclGetViewShape, handles_[output.memory], &dims, &rank);
      output.dims.assign(dims, dims + rank);
      delete[] dims;
    }
#endif
  }

  uint64_t workspace_size = 0;
  aclOpExecutor* executor = nullptr;

 private:
  Call& call_;
  PortArgument::Handles handles_;
};

}  // namespace msopgen::device

#endif  // MSOPGEN_DEVICE_ACLNN_CALL_H_
