// Views whose element type is known at compile time: x[i] is flat, x(i, j) is by axis, x[at] is broadcast.
#ifndef MSOPGEN_VIEWS_H_
#define MSOPGEN_VIEWS_H_

#include "half.h"
#include "tensor.h"

namespace msopgen {

template <typename Element>
class View : public TensorView {
 public:
  using value_type = typename std::remove_const<Element>::type;

  explicit View(detail::Slot* slot) : TensorView(slot), data_(static_cast<Element*>(slot->data)) {}

  // May be null when there are no elements.
  Element* data() const { return data_; }
  Element* begin() const { return data_; }
  Element* end() const { return data_ + size(); }

  Element& operator[](int64_t index) const { return data_[Offset(index)]; }
  Element& operator[](const Position& position) const { return data_[Offset(position)]; }

  template <typename... Indices>
  Element& operator()(const Indices&... indices) const {
    return data_[OffsetOf(indices...)];
  }

 private:
  Element* data_;
};

// The element type of dtypes that C++ cannot spell, such as string and int4. Reach their bytes through tensor().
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
