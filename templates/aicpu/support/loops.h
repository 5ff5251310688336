// What to loop over: the elements of broadcast tensors, or one block's share of the work.
#ifndef MSOPGEN_LOOPS_H_
#define MSOPGEN_LOOPS_H_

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

 private:
  Position position_;
};

// By NumPy's rule, with an absent input left out:
//   for (const auto& at : Broadcast(args.x, args.y)) args.z[at] = args.x[at] + args.y[at];
template <typename... Views>
Positions Broadcast(const TensorView& first, const Views&... others) {
  Shape shape;
  for (const TensorView* view : {&first, static_cast<const TensorView*>(&others)...}) {
    const Shape& next = view->shape();
    const Shape before = shape;
    if (next.size() > shape.size()) shape.insert(shape.begin(), next.size() - shape.size(), 1);
    for (size_t axis = 0, outer = shape.size() - next.size(); axis < next.size(); ++axis, ++outer) {
      if (shape[outer] == 1) shape[outer] = next[axis];
      if (next[axis] != 1 && next[axis] != shape[outer]) {
        detail::Raise(Invalid("shapes ", before, " and ", next, " cannot be broadcast together"));
      }
    }
  }
  return Positions(shape);
}

// The numbers from `first` up to, but not including, `last`.
struct Range {
  struct Iterator {
    int64_t operator*() const { return index; }
    bool operator!=(const Iterator& other) const { return index < other.index; }
    void operator++() { ++index; }

    int64_t index;
  };

  Iterator begin() const { return Iterator{first}; }
  Iterator end() const { return Iterator{last}; }

  int64_t first;
  int64_t last;
};

// With `parallel: true` the kernel runs `count` times at once, and each run must write only its own share.
struct Block {
  // This block's part of `total` items, which may be none:  for (int64_t row : args.block.Share(rows))
  Range Share(int64_t total) const { return Range{Start(id, total), Start(id + 1, total)}; }

  int64_t id;
  int64_t count;

 private:
  int64_t Start(int64_t block, int64_t total) const {
    return total / count * block + (block < total % count ? block : total % count);
  }
};

}  // namespace msopgen

#endif  // MSOPGEN_LOOPS_H_
