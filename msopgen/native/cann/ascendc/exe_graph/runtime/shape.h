// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_SHAPE_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_SHAPE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>

namespace gert {

struct Shape {
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

  Shape() = default;
  Shape(const std::initializer_list<int64_t>& dims) {
    for (int64_t size : dims) AppendDim(size);
  }

  bool operator==(const Shape& other) const {
    return rank_ == other.rank_ && std::equal(dims_, dims_ + rank_, other.dims_);
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }
  const int64_t& operator[](size_t axis) const { return dims_[axis]; }
  int64_t& operator[](size_t axis) { return dims_[axis]; }

  int64_t GetShapeSize() const {
    int64_t size = 1;
    for (size_t axis = 0; axis < rank_; ++axis) {
      if (__builtin_mul_overflow(size, dims_[axis], &size)) return kInvalidDimValue;
    }
    return size;
  }

  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }
  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = rank; }
  int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : int64_t(kInvalidDimValue); }

  // As in CANN, this does not extend the rank to cover `axis`.
  void SetDim(size_t axis, int64_t size) {
    if (axis >= kMaxDimNum) return;
    dims_[axis] = size;
    rank_ = std::max(rank_, axis);
  }

  Shape& AppendDim(int64_t size) {
    if (rank_ < kMaxDimNum) dims_[rank_++] = size;
    return *this;
  }

 private:
  size_t rank_ = 0;
  int64_t dims_[kMaxDimNum] = {};
};

}  // namespace gert

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_SHAPE_H_
