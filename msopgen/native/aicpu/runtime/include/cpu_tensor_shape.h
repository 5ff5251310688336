#ifndef MSOPGEN_HOST_CPU_TENSOR_SHAPE_H_
#define MSOPGEN_HOST_CPU_TENSOR_SHAPE_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "cpu_types.h"

namespace aicpu {

// A handle: copies share one shape, so a change reaches the tensor that it came from.
class TensorShape {
 public:
  TensorShape() = delete;

  Format GetFormat() const { return state_->format; }
  void SetFormat(Format format) { state_->format = format; }
  bool GetUnknownRank() const { return state_->unknown_rank; }
  void SetUnknownRank(bool unknown) { state_->unknown_rank = unknown; }
  std::vector<int64_t> GetDimSizes() const { return state_->dims; }
  void SetDimSizes(const std::vector<int64_t>& dims) { state_->dims = dims; }
  int32_t GetDims() const { return static_cast<int32_t>(state_->dims.size()); }

  int64_t GetDimSize(int32_t axis) const {
    return axis >= 0 && axis < GetDims() ? state_->dims[static_cast<size_t>(axis)] : 0;
  }

  int64_t NumElements() const {
    int64_t count = 1;
    for (int64_t dim : state_->dims) {
      if (dim < 0 || __builtin_mul_overflow(count, dim, &count)) return -1;
    }
    return count;
  }

 private:
  friend class AttrValue;
  friend class Tensor;
  friend struct HostAccess;

  struct State {
    std::vector<int64_t> dims;
    Format format;
    bool unknown_rank;
  };

  explicit TensorShape(State state) : state_(std::make_shared<State>(std::move(state))) {}

  std::shared_ptr<State> state_;
};

}  // namespace aicpu

#endif  // MSOPGEN_HOST_CPU_TENSOR_SHAPE_H_
