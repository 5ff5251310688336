// What formulas do with complex numbers, beyond <complex>. As in NumPy, the real part orders them first.
#ifndef MSOPGEN_FORMULA_COMPLEX_H_
#define MSOPGEN_FORMULA_COMPLEX_H_

#include <complex>

#include "formula_tiles.h"

namespace msopgen {
namespace formula {

template <typename R>
using Complex = std::complex<R>;

template <typename R> R Abs(Complex<R> a) { return std::abs(a); }
template <typename R> bool IsInf(Complex<R> a) { return IsInf(a.real()) || IsInf(a.imag()); }
template <typename R> Complex<R> Sign(Complex<R> a) { return a == R() ? a : a / std::abs(a); }
template <typename R> Complex<R> Rint(Complex<R> a) { return {Rint(a.real()), Rint(a.imag())}; }
template <typename R> Complex<R> Log1p(Complex<R> a) { return std::log(R(1) + a); }

template <typename R>
Complex<R> Expm1(Complex<R> a) {
  const R real = std::expm1(a.real()) * std::cos(a.imag()) - 2 * Square(std::sin(a.imag() / 2));
  return {real, std::exp(a.real()) * std::sin(a.imag())};
}

template <typename R>
Complex<R> Pow(Complex<R> base, Complex<R> exponent) {
  if (exponent == R()) return R(1);
  if (base == R()) return exponent.real() > 0 ? R() : std::numeric_limits<R>::quiet_NaN();
  return std::pow(base, exponent);
}

template <typename T> bool Less(T a, T b) { return a < b; }
template <typename T> bool LessEqual(T a, T b) { return a <= b; }

template <typename R>
bool Less(Complex<R> a, Complex<R> b) {
  return !IsNan(a) && !IsNan(b) && (a.real() == b.real() ? a.imag() < b.imag() : a.real() < b.real());
}

template <typename R> bool LessEqual(Complex<R> a, Complex<R> b) { return a == b || Less(a, b); }
template <typename R> Complex<R> Maximum(Complex<R> a, Complex<R> b) { return IsNan(a) || Less(b, a) ? a : b; }
template <typename R> Complex<R> Minimum(Complex<R> a, Complex<R> b) { return IsNan(a) || Less(a, b) ? a : b; }

template <typename R>
struct Precise<Complex<R>> {
  using Type = Complex<double>;
};

template <typename R>
struct Ends<Complex<R>> {
  static Complex<R> Highest() { return {Ends<R>::Highest(), Ends<R>::Highest()}; }
  static Complex<R> Lowest() { return -Highest(); }
  static Complex<R> Greater(Complex<R> a, Complex<R> b) { return Maximum(a, b); }
  static Complex<R> Lesser(Complex<R> a, Complex<R> b) { return Minimum(a, b); }
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_COMPLEX_H_
