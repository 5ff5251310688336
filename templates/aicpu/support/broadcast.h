// Loops over every position of a shape, and over tensors that broadcast together.
#ifndef MSOPGEN_BROADCAST_H_
#define MSOPGEN_BROADCAST_H_

#include "walk.h"

// GCC vectorises only a loop that it expects to be long, and whose every call it sees through.
#if __GNUC__ >= 9
#define MSOPGEN_NEARLY_ALWAYS(condition) __builtin_expect_with_probability(condition, true, 0.999)
#else
#define MSOPGEN_NEARLY_ALWAYS(condition) __builtin_expect(condition, true)
#endif
#ifdef MSOPGEN_CHECK_INDICES
#define MSOPGEN_IN_LOOP
#else
#define MSOPGEN_IN_LOOP __attribute__((always_inline))
#endif

namespace msopgen {
namespace detail {

// Where each of N tensors is in a row. It is a nest of types and not an array, so that it is kept in registers.
template <size_t N>
struct Lanes {
  Lanes() = default;

  template <typename... Slots>
  MSOPGEN_IN_LOOP explicit Lanes(const Slot* first, Slots... others) : slot(first), rest(others...) {}

  MSOPGEN_IN_LOOP void Start(const Lanes& of, const int64_t* steps) {
    slot = of.slot;
    start = 0;
    step = *steps;
    rest.Start(of.rest, steps + 1);
  }

  MSOPGEN_IN_LOOP void Move(const int64_t* moves) {
    start += *moves;
    rest.Move(moves + 1);
  }

  // It multiplies, since GCC moves a product out of the loop and would leave a branch or a mask in it.
  MSOPGEN_IN_LOOP bool Pick(const Slot* wanted, int64_t* its_start, int64_t* its_step) const {
    const int64_t is_it = wanted == slot;
    *its_start += is_it * (start - *its_start);
    *its_step += is_it * (step - *its_step);
    const bool is_later = rest.Pick(wanted, its_start, its_step);
    return is_later | (wanted == slot);
  }

  const Slot* slot;
  int64_t start = 0;
  int64_t step = 0;  // 0 or 1
  Lanes<N - 1> rest;
};

template <>
struct Lanes<0> {
  void Start(const Lanes&, const int64_t*) {}
  void Move(const int64_t*) {}
  bool Pick(const Slot*, int64_t*, int64_t*) const { return false; }
};

}  // namespace detail

// One element of a loop over Broadcast(...) of N views. As an index, it picks the element of any view that broadcasts
// there. The state of a row is plain numbers, so that a compiler finds an inner loop that it can vectorise.
template <size_t N>
class Cursor {
 public:
  int64_t flat() const { return start_ + column_; }
  int64_t operator[](int64_t axis) const { return walk_->positions.Seek(flat())[axis]; }
  MSOPGEN_IN_LOOP operator const Position&() const { return walk_->positions.Seek(flat()); }

  // For the views. `size` is -1 if it may have changed.
  MSOPGEN_IN_LOOP int64_t Offset(detail::Slot* slot, int64_t size) const {
    int64_t start = start_, step = 1;
    const bool listed = lanes_.Pick(slot, &start, &step);
    const bool is_known = detail::kCheckIndices ? listed && slot->tensor != nullptr : listed | (size == size_);
    if (MSOPGEN_NEARLY_ALWAYS(is_known)) return dense_ ? start + column_ : start + column_ * step;
    const int64_t offset = detail::OffsetIn(slot, walk_, flat());
    if (offset < 0) detail::Misfit(slot, walk_);
    return offset;
  }

 private:
  template <size_t>
  friend class Broadcasting;

  detail::Walk* walk_;
  int64_t size_;
  int64_t start_;  // of the row
  int64_t column_;
  bool dense_;
  detail::Lanes<N> lanes_;
};

template <size_t N>
class Broadcasting {
 public:
  class Iterator {
   public:
    const Cursor<N>& operator*() const { return at_; }
    bool operator!=(const Iterator&) const { return more_; }

    MSOPGEN_IN_LOOP void operator++() {
      if (MSOPGEN_NEARLY_ALWAYS(++at_.column_ < length_)) return;
      at_.start_ += length_;
      at_.column_ = 0;
      more_ = at_.start_ < at_.size_;
      int64_t* axis = axes_;
      for (; ++axis[0] == axis[1]; axis += N + 2) axis[0] = 0;
      at_.lanes_.Move(axis + 2);
    }

   private:
    friend class Broadcasting;

    Cursor<N> at_;
    bool more_;
    int64_t length_;  // of a row
    int64_t* axes_;   // those outside the row
  };

  template <typename... Views>
  MSOPGEN_IN_LOOP explicit Broadcasting(const Views&... views)
      : walk_(detail::Walk::Of({detail::Opened(views).slot_...})), lanes_(detail::Opened(views).slot_...) {}

  const Shape& shape() const { return walk_->positions.shape(); }
  operator Positions() const { return Positions(shape()); }

  MSOPGEN_IN_LOOP Iterator begin() const {
    int64_t* row = walk_->axes.data();
    for (size_t i = 0; i < walk_->axes.size(); i += N + 2) row[i] = 0;
    Iterator it;
    it.at_.walk_ = walk_.get();
    it.at_.size_ = walk_->size;
    it.at_.start_ = it.at_.column_ = 0;
    it.at_.dense_ = walk_->dense;
    it.at_.lanes_.Start(lanes_, row + 2);
    it.more_ = walk_->size > 0;
    it.length_ = row[1];
    it.axes_ = row + N + 2;
    return it;
  }

  Iterator end() const { return Iterator(); }

 private:
  std::shared_ptr<detail::Walk> walk_;
  detail::Lanes<N> lanes_;
};

// By NumPy's rule, with an absent input left out:
//   for (const auto& at : Broadcast(args.x, args.y)) args.z[at] = args.x[at] + args.y[at];
template <typename... Views>
MSOPGEN_IN_LOOP inline Broadcasting<1 + sizeof...(Views)> Broadcast(const TensorView& first, const Views&... others) {
  return Broadcasting<1 + sizeof...(Views)>(first, others...);
}

}  // namespace msopgen

#endif  // MSOPGEN_BROADCAST_H_
