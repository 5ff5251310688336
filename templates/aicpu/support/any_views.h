// Views of ports whose dtype varies independently of T. They convert each element to and from a type that is wide
// enough for all of the port's dtypes, so the kernel is compiled once per T and not once per combination.
#ifndef MSOPGEN_ANY_VIEWS_H_
#define MSOPGEN_ANY_VIEWS_H_

#include <complex>
#include <iterator>

#include "convert.h"
#include "tensor.h"

namespace msopgen {
namespace detail {

template <typename Wide>
struct Load {
  template <typename T>
  void operator()(const T* data) { value = Convert<Wide>(data[index]); }

  int64_t index;
  Wide value;
};

template <typename Value>
struct Store {
  template <typename T>
  void operator()(T* data) { data[index] = Convert<T>(value); }

  int64_t index;
  Value value;
};

template <typename Action>
Action WithTypedData(const Slot& slot, Action action) {
  const int kBFloat16 = 27;  // older toolkits lack the name
  switch (static_cast<int>(slot.dtype)) {
    case aicpu::DT_FLOAT16: action(static_cast<Half*>(slot.data)); break;
    case kBFloat16: action(static_cast<BFloat16*>(slot.data)); break;
    case aicpu::DT_FLOAT: action(static_cast<float*>(slot.data)); break;
    case aicpu::DT_DOUBLE: action(static_cast<double*>(slot.data)); break;
    case aicpu::DT_INT8: case aicpu::DT_QINT8: action(static_cast<int8_t*>(slot.data)); break;
    case aicpu::DT_INT16: case aicpu::DT_QINT16: action(static_cast<int16_t*>(slot.data)); break;
    case aicpu::DT_INT32: case aicpu::DT_QINT32: action(static_cast<int32_t*>(slot.data)); break;
    case aicpu::DT_INT64: action(static_cast<int64_t*>(slot.data)); break;
    case aicpu::DT_UINT8: case aicpu::DT_QUINT8: action(static_cast<uint8_t*>(slot.data)); break;
    case aicpu::DT_UINT16: case aicpu::DT_QUINT16: action(static_cast<uint16_t*>(slot.data)); break;
    case aicpu::DT_UINT32: action(static_cast<uint32_t*>(slot.data)); break;
    case aicpu::DT_UINT64: action(static_cast<uint64_t*>(slot.data)); break;
    case aicpu::DT_BOOL: action(static_cast<bool*>(slot.data)); break;
    case aicpu::DT_COMPLEX64: action(static_cast<std::complex<float>*>(slot.data)); break;
    case aicpu::DT_COMPLEX128: action(static_cast<std::complex<double>*>(slot.data)); break;
    default: Fault(Failed(slot.name, " is ", slot.dtype, ", which has no C++ type: reach its bytes through tensor()"));
  }
  return action;
}

// Stands for one element, as std::vector<bool> does it.
template <typename Wide>
class Reference {
 public:
  Reference(const Slot* slot, int64_t index) : slot_(slot), index_(index) {}
  Reference(const Reference&) = default;

  operator Wide() const { return Get(); }

  template <typename Value>
  const Reference& operator=(const Value& value) const {
    WithTypedData(*slot_, Store<typename Plain<Value>::Type>{index_, value});
    return *this;
  }

  const Reference& operator=(const Reference& other) const { return *this = other.Get(); }

  template <typename Value>
  const Reference& operator+=(const Value& other) const { return *this = Get() + Operand(other); }
  template <typename Value>
  const Reference& operator-=(const Value& other) const { return *this = Get() - Operand(other); }
  template <typename Value>
  const Reference& operator*=(const Value& other) const { return *this = Get() * Operand(other); }
  template <typename Value>
  const Reference& operator/=(const Value& other) const { return *this = Get() / Operand(other); }

  const Reference& operator++() const { return *this += 1; }
  const Reference& operator--() const { return *this -= 1; }

  Wide operator++(int) const {
    const Wide before = Get();
    ++*this;
    return before;
  }

  Wide operator--(int) const {
    const Wide before = Get();
    --*this;
    return before;
  }

  friend void swap(Reference a, Reference b) {
    const Wide first = a;
    a = b;
    b = first;
  }

 private:
  Wide Get() const { return WithTypedData(*slot_, Load<Wide>{index_, Wide()}).value; }

  // An integer times 0.5 must not see the factor as 0, but std::complex mixes with no other type.
  template <typename Value>
  static typename std::conditional<Parts<Wide>::kComplex, Wide, typename Plain<Value>::Type>::type Operand(
      const Value& value) {
    return Convert<decltype(Operand(value))>(value);
  }

  const Slot* slot_;
  int64_t index_;
};

template <typename Wide>
struct Plain<Reference<Wide>> {
  using Type = Wide;
};

// `Element` is what it gives: a value to read, or a Reference.
template <typename Wide, typename Element>
struct AnyIterator {
  using iterator_category = std::random_access_iterator_tag;
  using value_type = Wide;
  using difference_type = int64_t;
  using pointer = void;
  using reference = Element;

  Element operator*() const { return Reference<Wide>(slot, index); }
  Element operator[](int64_t steps) const { return *(*this + steps); }

  AnyIterator& operator+=(int64_t steps) {
    index += steps;
    return *this;
  }

  AnyIterator& operator-=(int64_t steps) { return *this += -steps; }
  AnyIterator& operator++() { return *this += 1; }
  AnyIterator& operator--() { return *this -= 1; }
  AnyIterator operator++(int) { return ++*this - 1; }
  AnyIterator operator--(int) { return --*this + 1; }

  friend AnyIterator operator+(AnyIterator it, int64_t steps) { return it += steps; }
  friend AnyIterator operator+(int64_t steps, AnyIterator it) { return it += steps; }
  friend AnyIterator operator-(AnyIterator it, int64_t steps) { return it -= steps; }
  friend int64_t operator-(AnyIterator a, AnyIterator b) { return a.index - b.index; }
  friend bool operator==(AnyIterator a, AnyIterator b) { return a.index == b.index; }
  friend bool operator!=(AnyIterator a, AnyIterator b) { return a.index != b.index; }
  friend bool operator<(AnyIterator a, AnyIterator b) { return a.index < b.index; }
  friend bool operator>(AnyIterator a, AnyIterator b) { return a.index > b.index; }
  friend bool operator<=(AnyIterator a, AnyIterator b) { return a.index <= b.index; }
  friend bool operator>=(AnyIterator a, AnyIterator b) { return a.index >= b.index; }

  const Slot* slot;
  int64_t index;
};

}  // namespace detail

template <typename Wide, typename Element>
class AnyView : public TensorView {
 public:
  using value_type = Wide;
  using iterator = detail::AnyIterator<Wide, Element>;

  explicit AnyView(detail::Slot* slot) : TensorView(slot) {}

  iterator begin() const { return iterator{slot_, 0}; }
  iterator end() const { return iterator{slot_, size()}; }

  Element operator[](int64_t index) const { return begin()[Offset(index)]; }
  Element operator[](const Position& position) const { return begin()[Offset(position)]; }

  template <typename... Indices>
  Element operator()(const Indices&... indices) const {
    return begin()[OffsetOf(indices...)];
  }
};

template <typename Wide>
using AnyIn = AnyView<Wide, Wide>;

template <typename Wide>
using AnyOut = AnyView<Wide, detail::Reference<Wide>>;

}  // namespace msopgen

#endif  // MSOPGEN_ANY_VIEWS_H_
