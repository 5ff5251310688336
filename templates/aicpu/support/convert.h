// Casts between element types that give the same result on every machine.
#ifndef MSOPGEN_CONVERT_H_
#define MSOPGEN_CONVERT_H_

#include <utility>

#include "half.h"

namespace msopgen {
namespace detail {

// The parts of any number. Going by imag() spares most kernels the cost of <complex>.
template <typename Number, typename = void>
struct Parts {
  static const bool kComplex = false;
  static const Number& Real(const Number& value) { return value; }
  static int Imag(const Number&) { return 0; }
};

template <typename Number>
struct Parts<Number, decltype(void(std::declval<Number>().imag()))> {
  static const bool kComplex = true;
  static typename Number::value_type Real(const Number& value) { return value.real(); }
  static typename Number::value_type Imag(const Number& value) { return value.imag(); }
};

// C++ leaves a cast undefined when the float does not fit, and x86 and Arm then disagree.
template <typename Float>
uint64_t Wrap(Float value) {
  const Float limit = 9223372036854775808.0f;
  if (value >= -limit && value < limit) return static_cast<uint64_t>(static_cast<int64_t>(value));
  return value > 0 && value < 2 * limit ? static_cast<uint64_t>(value) : 0;
}

template <typename To, typename = void>
struct Converter {
  template <typename From>
  static To Convert(const From& value) { return static_cast<To>(Parts<From>::Real(value)); }
};

template <>
struct Converter<bool> {
  template <typename From>
  static bool Convert(const From& value) { return Parts<From>::Real(value) != 0 || Parts<From>::Imag(value) != 0; }
};

template <typename To>
struct Converter<To, typename std::enable_if<std::is_integral<To>::value && !std::is_same<To, bool>::value>::type> {
  template <typename From>
  static To Convert(const From& value) {
    const auto real = +Parts<From>::Real(value);
    return Narrow(real, std::is_floating_point<decltype(real)>());
  }

  template <typename Real>
  static To Narrow(Real value, std::true_type) { return static_cast<To>(Wrap(value)); }

  template <typename Real>
  static To Narrow(Real value, std::false_type) { return static_cast<To>(value); }
};

template <typename To>
struct Converter<To, typename std::enable_if<Parts<To>::kComplex>::type> {
  template <typename From>
  static To Convert(const From& value) {
    using Part = typename To::value_type;
    return To(static_cast<Part>(Parts<From>::Real(value)), static_cast<Part>(Parts<From>::Imag(value)));
  }
};

// An element of a converting view stands for its value. any_views.h says how.
template <typename Value>
struct Plain {
  using Type = Value;
};

}  // namespace detail

// A static_cast that also takes a complex number to a real type, by dropping the imaginary part. To an integer type, a
// float loses its fraction and then wraps around as an integer would. NaN, and what 64 bits cannot hold, give 0.
template <typename To, typename From>
To Convert(const From& value) {
  const typename detail::Plain<From>::Type& plain = value;
  return detail::Converter<To>::Convert(plain);
}

}  // namespace msopgen

#endif  // MSOPGEN_CONVERT_H_
