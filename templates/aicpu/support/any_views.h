// Views of ports whose dtype varies independently of T. They convert each element to and from a type that is wide
// enough for all of the port's dtypes, so the kernel is compiled once per T and not once per combination.
#ifndef MSOPGEN_ANY_VIEWS_H_
#define MSOPGEN_ANY_VIEWS_H_

#include <complex>

#include "half.h"
#include "tensor.h"

namespace msopgen {
namespace detail {

template <typename To>
struct Converter {
  template <typename From>
  static To Convert(const From& value) { return static_cast<To>(value); }

  template <typename Part>
  static To Convert(const std::complex<Part>& value) { return static_cast<To>(value.real()); }
};

template <typename To>
struct Converter<std::complex<To>> {
  template <typename From>
  static std::complex<To> Convert(const From& value) { return std::complex<To>(static_cast<To>(value)); }

  template <typename Part>
  static std::complex<To> Convert(const std::complex<Part>& value) { return std::complex<To>(value); }
};

template <typename Wide>
struct Load {
  template <typename T>
  void operator()(const T* data) { value = Converter<Wide>::Convert(data[index]); }

  int64_t index;
  Wide value;
};

template <typename Wide>
struct Store {
  template <typename T>
  void operator()(T* data) { data[index] = Converter<T>::Convert(value); }

  int64_t index;
  Wide value;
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

}  // namespace detail

// A static_cast that also takes a complex number to a real type, by dropping the imaginary part.
template <typename To, typename From>
To Convert(const From& value) {
  return detail::Converter<To>::Convert(value);
}

template <typename Wide>
class AnyIn : public TensorView {
 public:
  using value_type = Wide;

  explicit AnyIn(detail::Slot* slot) : TensorView(slot) {}

  Wide operator[](int64_t index) const { return At(Offset(index)); }
  Wide operator[](const Position& position) const { return At(Offset(position)); }

  template <typename... Indices>
  Wide operator()(Indices... indices) const {
    return At(OffsetOf(indices...));
  }

 private:
  Wide At(int64_t index) const { return detail::WithTypedData(*slot_, detail::Load<Wide>{index, Wide()}).value; }
};

template <typename Wide>
class AnyOut : public TensorView {
 public:
  using value_type = Wide;

  class Reference {
   public:
    Reference(const detail::Slot* slot, int64_t index) : slot_(slot), index_(index) {}
    Reference(const Reference&) = default;

    operator Wide() const { return detail::WithTypedData(*slot_, detail::Load<Wide>{index_, Wide()}).value; }

    template <typename Value>
    Reference& operator=(const Value& value) {
      detail::WithTypedData(*slot_, detail::Store<Wide>{index_, Convert<Wide>(value)});
      return *this;
    }

    Reference& operator=(const Reference& other) { return *this = other.Get(); }
    Reference& operator+=(const Wide& other) { return *this = Get() + other; }
    Reference& operator-=(const Wide& other) { return *this = Get() - other; }
    Reference& operator*=(const Wide& other) { return *this = Get() * other; }
    Reference& operator/=(const Wide& other) { return *this = Get() / other; }

   private:
    Wide Get() const { return *this; }

    const detail::Slot* slot_;
    int64_t index_;
  };

  explicit AnyOut(detail::Slot* slot) : TensorView(slot) {}

  Reference operator[](int64_t index) const { return Reference(slot_, Offset(index)); }
  Reference operator[](const Position& position) const { return Reference(slot_, Offset(position)); }

  template <typename... Indices>
  Reference operator()(Indices... indices) const {
    return Reference(slot_, OffsetOf(indices...));
  }
};

}  // namespace msopgen

#endif  // MSOPGEN_ANY_VIEWS_H_
