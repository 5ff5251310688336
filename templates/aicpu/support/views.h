// Views whose element type is known at compile time: x[i] is flat, x(i, j) is by axis, x[at] is broadcast.
#ifndef MSOPGEN_VIEWS_H_
#define MSOPGEN_VIEWS_H_

#include "half.h"
#include "tensor.h"

namespace msopgen {

template <size_t N>
class Cursor;

namespace detail {

// A view's own copy of a shape that cannot change. A compiler can keep it in registers, and so vectorise a loop.
struct FixedShape {
  static const size_t kMaxRank = 5;

  __attribute__((noinline)) explicit FixedShape(const Slot& slot) : size(-1), rank(SIZE_MAX), dims() {
    if (slot.resizable) return;
    size = slot.size;
    rank = slot.shape.size();
    for (size_t axis = 0; axis < rank && axis < kMaxRank; ++axis) dims[axis] = slot.shape[axis];
  }

  template <typename... Indices>
  int64_t Offset(Slot* slot, Indices... indices) const {
    if (__builtin_expect(rank == sizeof...(indices), true)) return Fold(dims, 0, indices...);
    if (slot->shape.size() != sizeof...(indices)) Refuser(slot).Refuse(indices...);
    return Fold(slot->shape.data(), 0, indices...);
  }

  int64_t size;
  size_t rank;
  int64_t dims[kMaxRank];

 private:
  struct Refuser : TensorView {
    using TensorView::TensorView;

    template <typename... Indices>
    [[noreturn]] __attribute__((cold, noinline)) void Refuse(Indices... indices) const {
      OffsetOf(indices...);
      std::abort();
    }
  };

  static int64_t Fold(const int64_t*, int64_t offset) { return offset; }

  template <typename... Indices>
  static int64_t Fold(const int64_t* sizes, int64_t offset, int64_t index, Indices... others) {
    return Fold(sizes + 1, offset * *sizes + index, others...);
  }
};

}  // namespace detail

template <typename Element>
class View : public TensorView {
 public:
  using value_type = typename std::remove_const<Element>::type;

  explicit View(detail::Slot* slot)
      : TensorView(slot), data_(static_cast<Element*>(slot->data)), fixed_(*slot) {}

  // May be null when there are no elements.
  Element* data() const { return data_; }
  Element* begin() const { return data_; }
  Element* end() const { return data_ + size(); }

  Element& operator[](int64_t index) const { return data_[Offset(index)]; }
  Element& operator[](const Position& position) const { return data_[Offset(position)]; }

  template <size_t N>
  __attribute__((always_inline)) Element& operator[](const Cursor<N>& at) const {
    return data_[at.Offset(slot_, fixed_.size)];
  }

  template <typename... Indices>
  Element& operator()(const Indices&... indices) const {
    if (detail::kCheckIndices || sizeof...(indices) > detail::FixedShape::kMaxRank) return data_[OffsetOf(indices...)];
    return data_[fixed_.Offset(slot_, static_cast<int64_t>(indices)...)];
  }

  Element& operator()(const Shape& indices) const { return data_[OffsetOf(indices)]; }

 private:
  Element* data_;
  detail::FixedShape fixed_;
};

// The element type of dtypes that C++ cannot spell, such as resource and int4. Reach their bytes through tensor().
struct Raw;

template <typename T>
using In = typename std::conditional<std::is_same<T, Raw>::value, TensorView, View<const T>>::type;

template <typename T>
using Out = typename std::conditional<std::is_same<T, Raw>::value, TensorView, View<T>>::type;

// The element type of a port, as in ElementOf<decltype(args.y)>.
template <typename PortView>
using ElementOf = typename std::remove_reference<PortView>::type::value_type;

// What to add elements up in: float for the 16-bit floats, int64_t for narrower integers and bool, and otherwise T.
template <typename T>
using Accumulator = typename std::conditional<
    std::is_same<T, Half>::value || std::is_same<T, BFloat16>::value, float,
    typename std::conditional<std::is_integral<T>::value && !std::is_same<T, uint64_t>::value, int64_t,
                              T>::type>::type;

}  // namespace msopgen

#endif  // MSOPGEN_VIEWS_H_
