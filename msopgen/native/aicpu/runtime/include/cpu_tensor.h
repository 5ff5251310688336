#ifndef MSOPGEN_HOST_CPU_TENSOR_H_
#define MSOPGEN_HOST_CPU_TENSOR_H_

#include "cpu_tensor_shape.h"

namespace aicpu {

// A handle, like TensorShape. As on the device, it does not own the data that it is given.
class Tensor {
 public:
  Tensor() = delete;

  std::shared_ptr<TensorShape> GetTensorShape() const { return std::make_shared<TensorShape>(state_->shape); }
  DataType GetDataType() const { return state_->dtype; }
  void SetDataType(DataType type) { state_->dtype = type; }
  void* GetData() const { return state_->data; }
  void SetData(void* data) { state_->data = data; }
  uint64_t GetDataSize() const { return state_->bytes; }
  void SetDataSize(uint64_t bytes) { state_->bytes = bytes; }
  int64_t NumElements() const { return state_->shape.NumElements(); }

  bool SetTensorShape(const TensorShape* shape) {
    if (shape != nullptr) *state_->shape.state_ = *shape->state_;
    return shape != nullptr;
  }

  int64_t CalcDataSizeByShape() const {
    const int64_t count = NumElements();
    const int64_t size = GetSizeByDataType(GetDataType());
    int64_t bytes;
    return count < 0 || size < 0 || __builtin_mul_overflow(count, size, &bytes) ? -1 : bytes;
  }

  // Not part of CANN's API, which has no way to give a string output the room that it needs.
  void HostAllocate(uint64_t bytes) {
    state_->owned = std::make_shared<std::vector<char>>(bytes);
    state_->data = state_->owned->data();
    state_->bytes = bytes;
  }

 private:
  friend class AttrValue;
  friend struct HostAccess;

  struct State {
    TensorShape shape;
    DataType dtype;
    void* data;
    uint64_t bytes;
    std::shared_ptr<std::vector<char>> owned;
  };

  explicit Tensor(State state) : state_(std::make_shared<State>(std::move(state))) {}

  std::shared_ptr<State> state_;
};

}  // namespace aicpu

#endif  // MSOPGEN_HOST_CPU_TENSOR_H_
