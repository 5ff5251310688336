// The order in which a loop visits the elements of tensors.
#ifndef MSOPGEN_WALK_H_
#define MSOPGEN_WALK_H_

#include <memory>

#include "tensor.h"

namespace msopgen {

// Every position of a shape, in row-major order.
class Positions {
 public:
  class Iterator {
   public:
    explicit Iterator(Position* position) : position_(position) {}

    const Position& operator*() const { return *position_; }
    bool operator!=(const Iterator&) const { return position_->flat_ < position_->size_; }

    void operator++() {
      Position& position = *position_;
      ++position.flat_;
      for (size_t axis = position.at_.size(); axis > 0; --axis) {
        if (++position.at_[axis - 1] < position.shape_[axis - 1]) return;
        position.at_[axis - 1] = 0;
      }
    }

   private:
    Position* position_;
  };

  explicit Positions(const Shape& shape) : position_(shape) {}

  const Shape& shape() const { return position_.shape_; }

  Iterator begin() {
    position_.flat_ = 0;
    position_.at_.assign(position_.at_.size(), 0);
    return Iterator(&position_);
  }

  Iterator end() { return Iterator(&position_); }

  // The position at a flat index. The next one is the cheapest.
  const Position& Seek(int64_t flat) {
    if (flat == position_.flat_ + 1) ++end();
    if (flat == position_.flat_) return position_;
    position_.flat_ = flat;
    for (size_t axis = position_.at_.size(); axis > 0; --axis) {
      position_.at_[axis - 1] = flat % position_.shape_[axis - 1];
      flat /= position_.shape_[axis - 1];
    }
    return position_;
  }

 private:
  Position position_;
};

namespace detail {

// Opens up a view.
struct Opened : TensorView {
  explicit Opened(const TensorView& view) : TensorView(view) {}

  using TensorView::Offset;
  using TensorView::slot_;
};

// How some tensors are walked together: row by row, where a row is as many of the last axes as every one of them goes
// through at an even pace.
struct Walk {
  using Slots = std::initializer_list<const Slot*>;

  // A template only so that a build can compile it once, with `extern template`.
  template <typename = void>
  __attribute__((noinline)) static std::shared_ptr<Walk> Of(Slots slots);

  Positions positions;
  int64_t size;
  bool dense;  // whether every tensor moves along a row
  Shape axes;  // innermost first: an index, a length, and how far each tensor's offset moves when the index goes up

 private:
  static Shape Together(Slots slots) {
    Shape shape;
    for (const Slot* slot : slots) {
      const Shape& next = slot->shape;
      Shape wider(next.size() > shape.size() ? next : shape);
      const Shape& shorter = next.size() > shape.size() ? shape : next;
      for (size_t axis = 0, outer = wider.size() - shorter.size(); axis < shorter.size(); ++axis, ++outer) {
        if (wider[outer] == 1) wider[outer] = shorter[axis];
        if (shorter[axis] != 1 && shorter[axis] != wider[outer]) {
          Raise(Invalid("shapes ", shape, " and ", next, " cannot be broadcast together"));
        }
      }
      shape.swap(wider);
    }
    return shape;
  }

  void AddAxis(int64_t length, const Shape& moves) {
    axes.push_back(0);
    axes.push_back(length);
    for (int64_t move : moves) axes.push_back(move);
  }

  void AddAxes(Slots slots) {
    const Shape& shape = positions.shape();
    const size_t count = slots.size();
    // Of each tensor: the elements inside this axis, its stride here and on the axis before, and how far the start of
    // its last row lies from that of its first.
    Shape inner(count, 1), strides(count), reached(count), travelled(count), moves(count);
    for (size_t back = 1; back <= shape.size(); ++back) {
      const int64_t length = shape[shape.size() - back];
      if (length == 1) continue;
      for (size_t k = 0; k < count; ++k) {
        const Shape& own = slots.begin()[k]->shape;
        const bool repeats = back > own.size() || own[own.size() - back] == 1;
        strides[k] = repeats ? 0 : inner[k];
        if (!repeats) inner[k] *= length;
        moves[k] = strides[k] - travelled[k];
      }
      if (axes.empty() || strides != reached) AddAxis(1, moves);
      axes[axes.size() - count - 1] *= length;
      const bool is_row = axes.size() == count + 2;
      for (size_t k = 0; k < count; ++k) {
        reached[k] = strides[k] * length;
        if (!is_row) travelled[k] += strides[k] * (length - 1);
      }
    }
  }
};

template <typename>
std::shared_ptr<Walk> Walk::Of(Slots slots) {
  const Shape shape = Together(slots);
  const std::shared_ptr<Walk> walk(new Walk{Positions(shape), Count(shape), true, Shape()});
  if (walk->size > 0) walk->AddAxes(slots);
  // A single element is a row too, and one more axis ends the counting.
  const size_t width = slots.size() + 2;
  if (walk->axes.empty()) walk->AddAxis(1, Shape(slots.size()));
  walk->AddAxis(2, Shape(slots.size()));
  for (size_t k = 2; k < width; ++k) walk->dense &= walk->axes[k] == 1 || slots.begin()[k - 2]->tensor == nullptr;
  return walk;
}

// For a tensor that is not among those walked. -1 if it does not broadcast to their shape.
__attribute__((pure, noinline)) inline int64_t OffsetIn(const Slot* slot, const Walk* walk, int64_t flat) noexcept {
  const Shape &own = slot->shape, &shape = walk->positions.shape();
  if (slot->tensor == nullptr || own.size() > shape.size()) return -1;
  if (!kCheckIndices && slot->size == walk->size) return flat;
  int64_t offset = 0, stride = 1;
  for (size_t back = 1; back <= own.size(); ++back) {
    const int64_t dim = own[own.size() - back], length = shape[shape.size() - back];
    if (dim != 1 && dim != length) return -1;
    if (dim != 1) offset += flat % length * stride;
    stride *= dim;
    flat /= length;
  }
  return offset;
}

// Lets the view say what is wrong with it.
[[noreturn]] __attribute__((cold, noinline)) inline void Misfit(Slot* slot, Walk* walk) {
  Opened(TensorView(slot)).Offset(walk->positions.Seek(0));
  std::abort();
}

}  // namespace detail
}  // namespace msopgen

#endif  // MSOPGEN_WALK_H_
