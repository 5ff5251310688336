// What every view of a tensor offers, whatever its element type: shape, dtype and indexing.
#ifndef MSOPGEN_TENSOR_H_
#define MSOPGEN_TENSOR_H_

#include <cstdlib>

#include "cpu_tensor.h"
#include "status.h"

namespace msopgen {

using Shape = std::vector<int64_t>;

namespace detail {

// `msopgen test` checks every index. Elsewhere that would slow the inner loops.
#ifdef MSOPGEN_CHECK_INDICES
const bool kCheckIndices = true;
#else
const bool kCheckIndices = false;
#endif

// Ends the kernel from a place that cannot return a Status. Invoke() catches it.
[[noreturn]] inline void Raise(const Status& status) { throw status; }

// A mistake in the kernel itself. On an abort, the sanitizer prints the lines that led here.
[[noreturn]] inline void Fault(const Status& status) {
#ifdef MSOPGEN_ABORT_ON_FAULT
  std::fprintf(stderr, "%s\n", status.message.c_str());
  std::abort();
#else
  Raise(status);
#endif
}

// -1 if a size is negative or the product overflows.
inline int64_t Count(const Shape& shape) {
  int64_t count = 1;
  for (int64_t dim : shape) {
    if (dim < 0 || __builtin_mul_overflow(count, dim, &count)) return -1;
  }
  return count;
}

// A size of any integer type, since braces refuse to narrow the size() of a container.
struct Size {
  template <typename Integer>
  Size(Integer size) : value(static_cast<int64_t>(size)) {}

  int64_t value;
};

// One tensor of a call. Views point here, so that all of them see a Resize().
struct Slot {
  const char* name;
  aicpu::Tensor* tensor;  // null for an optional port that is absent
  aicpu::DataType dtype;
  void* data;
  Shape shape;
  int64_t size;
  int64_t capacity;
  bool resizable;
  bool resized;
};

}  // namespace detail

// One element of a loop over Broadcast(...). As an index, it picks the element of any view that broadcasts there.
class Position {
 public:
  explicit Position(const Shape& shape) : shape_(shape), at_(shape.size()), flat_(0), size_(detail::Count(shape)) {}

  int64_t flat() const { return flat_; }
  int64_t operator[](int64_t axis) const { return at_.at(static_cast<size_t>(axis < 0 ? axis + rank() : axis)); }

 private:
  friend class Positions;
  friend class TensorView;

  int64_t rank() const { return static_cast<int64_t>(shape_.size()); }

  Shape shape_;
  Shape at_;
  int64_t flat_;
  int64_t size_;
};

// A view is a cheap handle on dense, row-major data. Its constness does not reach the elements.
class TensorView {
 public:
  explicit TensorView(detail::Slot* slot) : slot_(slot) {}

  // False for an optional port that is absent, which has no elements.
  explicit operator bool() const { return slot_->tensor != nullptr; }

  aicpu::DataType dtype() const { return slot_->dtype; }
  const Shape& shape() const { return slot_->shape; }
  int64_t rank() const { return static_cast<int64_t>(slot_->shape.size()); }
  int64_t size() const { return slot_->size; }
  bool empty() const { return slot_->size == 0; }

  // A negative axis counts from the end.
  int64_t dim(int64_t axis) const {
    if (axis < -rank() || axis >= rank()) NoAxis(axis);
    return slot_->shape[static_cast<size_t>(axis < 0 ? axis + rank() : axis)];
  }

  // CANN's own object: the format, and the bytes of a dtype that has no C++ type. Null if absent.
  aicpu::Tensor* tensor() const { return slot_->tensor; }

  // States the shape of an output whose rule has `at_most`. Elements stay where they are in memory.
  void Resize(const Shape& shape) const { SetShape(shape); }

  void Resize(std::initializer_list<detail::Size> sizes) const {
    Shape shape;
    for (detail::Size size : sizes) shape.push_back(size.value);
    Resize(shape);
  }

 protected:
  int64_t Offset(int64_t index) const {
    if (detail::kCheckIndices && (index < 0 || index >= size())) OutOfRange(&index, 1);
    return index;
  }

  int64_t Offset(const Position& position) const {
    if (!detail::kCheckIndices && size() == position.size_) return position.flat_;
    return BroadcastOffset(position);
  }

  template <typename... Indices>
  int64_t OffsetOf(const Indices&... indices) const {
    const int64_t at[] = {static_cast<int64_t>(indices)..., 0};
    return AxisOffset(at, sizeof...(indices));
  }

  int64_t OffsetOf(const Shape& at) const { return AxisOffset(at.data(), at.size()); }

  detail::Slot* slot_;

 private:
  int64_t AxisOffset(const int64_t* at, size_t count) const {
    if (slot_->shape.size() != count) OutOfRange(at, count);
    int64_t offset = 0;
    for (size_t axis = 0; axis != count; ++axis) {
      if (detail::kCheckIndices && (at[axis] < 0 || at[axis] >= slot_->shape[axis])) OutOfRange(at, count);
      offset = offset * slot_->shape[axis] + at[axis];
    }
    return Offset(offset);
  }

  int64_t BroadcastOffset(const Position& position) const {
    const size_t rank = slot_->shape.size();
    if (!*this || rank > position.shape_.size()) Mismatch(position);
    int64_t offset = 0;
    for (size_t axis = 0, outer = position.shape_.size() - rank; axis < rank; ++axis, ++outer) {
      const int64_t dim = slot_->shape[axis];
      if (dim == 1) continue;
      if (dim != position.shape_[outer]) Mismatch(position);
      offset = offset * dim + position.at_[outer];
    }
    return offset;
  }

  // These are templates only so that a build can compile them once, with `extern template`.
  template <typename = void>
  [[noreturn]] __attribute__((cold, noinline)) void OutOfRange(const int64_t* at, size_t count) const;

  template <typename = void>
  [[noreturn]] __attribute__((cold, noinline)) void Mismatch(const Position& position) const;

  template <typename = void>
  [[noreturn]] __attribute__((cold, noinline)) void NoAxis(int64_t axis) const;

  template <typename = void>
  void SetShape(const Shape& shape) const;

  void RequirePresent() const {
    if (!*this) detail::Fault(Failed(slot_->name, " is absent: test it with `if (args.", slot_->name, ")` first"));
  }
};

template <typename>
void TensorView::SetShape(const Shape& shape) const {
  detail::Slot& slot = *slot_;
  if (slot.tensor == nullptr) return;
  const int64_t size = detail::Count(shape);
  if (!slot.resizable && shape != slot.shape) {
    detail::Fault(Failed("cannot resize ", slot.name, " to ", shape, ": its infer_shape rule has no at_most"));
  }
  // The device would keep the old trailing sizes of a shorter shape.
  if (shape.size() != slot.shape.size() || size < 0 || size > slot.capacity) {
    detail::Fault(Failed("cannot resize ", slot.name, " to ", shape, ": it has rank ", rank(), " and room for ",
                         slot.capacity, " elements"));
  }
  slot.tensor->GetTensorShape()->SetDimSizes(shape);
  slot.shape = shape;
  slot.size = size;
  slot.resized = true;
}

template <typename>
void TensorView::OutOfRange(const int64_t* at, size_t count) const {
  RequirePresent();
  detail::Fault(Failed("index ", Shape(at, at + count), " does not fit ", slot_->name, ", of shape ", shape()));
}

template <typename>
void TensorView::Mismatch(const Position& position) const {
  RequirePresent();
  detail::Fault(Invalid(slot_->name, " has shape ", shape(), ", which does not broadcast to ", position.shape_));
}

template <typename>
void TensorView::NoAxis(int64_t axis) const {
  detail::Fault(Invalid(slot_->name, " has shape ", shape(), ", and so no axis ", axis));
}

}  // namespace msopgen

#endif  // MSOPGEN_TENSOR_H_
