// The functions of formulas on single values, with NumPy's meaning. The commonest have no branch or call for floats,
// so that loops over them vectorise.
#ifndef MSOPGEN_FORMULA_MATH_H_
#define MSOPGEN_FORMULA_MATH_H_

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>

namespace msopgen {
namespace formula {

template <typename T>
using IfInteger = typename std::enable_if<std::is_integral<T>::value, T>::type;
template <typename T>
using IfFloat = typename std::enable_if<std::is_floating_point<T>::value, T>::type;

// Integers wrap around, which C++ promises only for unsigned types.
template <typename T>
using Wrapping =
    typename std::conditional<std::is_integral<T>::value, std::make_unsigned<T>, std::decay<T>>::type::type;

template <typename T> T Add(T a, T b) { return T(Wrapping<T>(a) + Wrapping<T>(b)); }
template <typename T> T Sub(T a, T b) { return T(Wrapping<T>(a) - Wrapping<T>(b)); }
template <typename T> T Mul(T a, T b) { return T(Wrapping<T>(a) * Wrapping<T>(b)); }
template <typename T> T Neg(T a) { return T(-Wrapping<T>(a)); }
template <typename T> T Square(T a) { return Mul(a, a); }

// Both values are computed first. A conditional expression would be a branch, which stops vectorising.
template <typename T> T Where(bool condition, T a, T b) { return condition ? a : b; }
inline bool And(bool a, bool b) { return a & b; }
inline bool Or(bool a, bool b) { return a | b; }

template <typename T> bool IsNan(T a) { return a != a; }
template <typename T> bool IsInf(T a) { return std::abs(a) == std::numeric_limits<T>::infinity(); }
template <typename T> T Maximum(T a, T b) { return Where(Or(a > b, IsNan(a)), a, b); }
template <typename T> T Minimum(T a, T b) { return Where(Or(a < b, IsNan(a)), a, b); }
template <typename T> T Sign(T a) { return Where(a > T(), T(1), Where(a < T(), T(-1), a)); }

template <typename T> IfInteger<T> Abs(T a) { return Where(a < T(), Neg(a), a); }
template <typename T> IfInteger<T> Floor(T a) { return a; }
template <typename T> IfInteger<T> Ceil(T a) { return a; }
template <typename T> IfInteger<T> Rint(T a) { return a; }
template <typename T> IfInteger<T> Trunc(T a) { return a; }
template <typename T> IfFloat<T> Trunc(T a) { return std::trunc(a); }
template <typename T> IfFloat<T> Abs(T a) { return std::abs(a); }
template <typename T> IfFloat<T> Floor(T a) { return std::floor(a); }
template <typename T> IfFloat<T> Ceil(T a) { return std::ceil(a); }
template <typename T> IfFloat<T> Rint(T a) { return std::rint(a); }

template <typename T> T Copysign(T a, T b) { return std::copysign(a, b); }
template <typename T> T Hypot(T a, T b) { return std::hypot(a, b); }
template <typename T> T Arctan2(T a, T b) { return std::atan2(a, b); }

template <typename T> T BitAnd(T a, T b) { return T(a & b); }
template <typename T> T BitOr(T a, T b) { return T(a | b); }
template <typename T> T BitXor(T a, T b) { return T(a ^ b); }
template <typename T> T Invert(T a) { return ~a; }
inline bool Invert(bool a) { return !a; }

// A count below 0, or of the type's width or more, shifts every bit out.
template <typename T>
T ShiftLeft(T a, T count) {
  const Wrapping<T> last = sizeof(T) * 8 - 1;
  return Where(Wrapping<T>(count) > last, T(), T(Wrapping<T>(a) << (Wrapping<T>(count) & last)));
}

template <typename T>
T ShiftRight(T a, T count) {
  const Wrapping<T> last = sizeof(T) * 8 - 1;
  return Where(Wrapping<T>(count) > last, T((a >> last) >> 1), T(a >> (Wrapping<T>(count) & last)));
}

// Attributes and sizes do not wrap around. `owner` takes the failure.
template <typename Owner>
int64_t ExactMul(Owner& owner, int64_t a, int64_t b) {
  if (__builtin_mul_overflow(a, b, &a)) owner.Fail("a whole number overflows 64 bits: write it as a float");
  return a;
}

template <typename Owner>
int64_t ExactPow(Owner& owner, int64_t base, int64_t exponent) {
  if (exponent < 0) owner.Fail("a whole number has a negative exponent or shift: write it as a float");
  int64_t result = 1;
  // Past 64 factors, only the parity matters to a base that has not overflowed.
  for (int64_t left = exponent < 64 ? exponent : 64 + exponent % 2; left > 0; --left) {
    result = ExactMul(owner, result, base);
  }
  return result;
}

template <typename Owner>
int64_t ExactShiftLeft(Owner& owner, int64_t a, int64_t count) { return ExactMul(owner, a, ExactPow(owner, 2, count)); }

// A float attribute has 32 bits. This is the shortest decimal that has the same ones, so 0.7 times 10 is 7.
inline double Decimal(float value) {
  char text[32];
  for (int digits = 1; digits < 10; ++digits) {
    std::snprintf(text, sizeof text, "%.*g", digits, value);
    if (std::strtof(text, nullptr) == value) return std::strtod(text, nullptr);
  }
  return value;
}

// A remainder has the divisor's sign. Dividing an integer by zero gives 0.
template <typename T>
IfInteger<T> Mod(T a, T b) {
  if (b == 0 || (std::is_signed<T>::value && b == T(-1))) return 0;
  const T rest = a % b;
  return rest != 0 && (rest < T()) != (b < T()) ? rest + b : rest;
}

template <typename T>
IfInteger<T> FloorDiv(T a, T b) {
  if (b == 0) return 0;
  if (std::is_signed<T>::value && b == T(-1)) return Neg(a);
  return a % b != 0 && (a < T()) != (b < T()) ? a / b - 1 : a / b;
}

// What an integer output keeps of a / b.
template <typename T>
IfInteger<T> Quotient(T a, T b) {
  return b == 0 ? 0 : std::is_signed<T>::value && b == T(-1) ? Neg(a) : a / b;
}

template <typename T>
typename std::enable_if<!std::is_integral<T>::value, T>::type Quotient(T a, T b) { return a / b; }

template <typename T>
IfFloat<T> Mod(T a, T b) {
  const T rest = std::fmod(a, b);
  return rest == 0 ? std::copysign(T(), b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

template <typename T>
IfFloat<T> FloorDiv(T a, T b) {
  if (b == 0) return a / b;
  const T rest = std::fmod(a, b);
  const T whole = std::rint((a - rest) / b);
  return rest != 0 && (rest < 0) != (b < 0) ? whole - 1 : whole;
}

// A negative power of an integer loses its fraction.
template <typename T>
IfInteger<T> Pow(T base, T exponent) {
  if (exponent < T() && Abs(base) != 1) return 0;
  T result = 1;
  for (Wrapping<T> bits = Wrapping<T>(exponent); bits != 0; bits >>= 1, base = Square(base)) {
    if (bits & 1) result = Mul(result, base);
  }
  return result;
}

template <typename T> IfFloat<T> Pow(T base, T exponent) { return std::pow(base, exponent); }

// Found by argument, so that complex numbers get theirs once <complex> is included.
#define MSOPGEN_LIBRARY_FUNCTION(Name, name) \
  template <typename T>                      \
  T Name(T a) {                              \
    using std::name;                         \
    return name(a);                          \
  }
MSOPGEN_LIBRARY_FUNCTION(Sqrt, sqrt)
MSOPGEN_LIBRARY_FUNCTION(Exp, exp)
MSOPGEN_LIBRARY_FUNCTION(Expm1, expm1)
MSOPGEN_LIBRARY_FUNCTION(Log, log)
MSOPGEN_LIBRARY_FUNCTION(Log2, log2)
MSOPGEN_LIBRARY_FUNCTION(Log1p, log1p)
MSOPGEN_LIBRARY_FUNCTION(Sin, sin)
MSOPGEN_LIBRARY_FUNCTION(Cos, cos)
MSOPGEN_LIBRARY_FUNCTION(Tan, tan)
MSOPGEN_LIBRARY_FUNCTION(Sinh, sinh)
MSOPGEN_LIBRARY_FUNCTION(Cosh, cosh)
MSOPGEN_LIBRARY_FUNCTION(Tanh, tanh)
MSOPGEN_LIBRARY_FUNCTION(Arcsin, asin)
MSOPGEN_LIBRARY_FUNCTION(Arccos, acos)
MSOPGEN_LIBRARY_FUNCTION(Arctan, atan)
MSOPGEN_LIBRARY_FUNCTION(Arcsinh, asinh)
MSOPGEN_LIBRARY_FUNCTION(Erf, erf)
#undef MSOPGEN_LIBRARY_FUNCTION

namespace detail {

template <typename To, typename From>
To BitsAs(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// The coefficients start with the highest power's.
inline float Polynomial(float, float only) { return only; }

template <typename... Rest>
float Polynomial(float x, float first, float second, Rest... rest) {
  return Polynomial(x, first * x + second, rest...);
}

const float kLn2High = 0.693359375f;  // short enough for its multiples to be exact
const float kLn2Low = -2.12194440e-4f;

// exp(x) = (1 + rest) * 2^(biased - 254)
struct Exponential {
  explicit Exponential(float x) {
    const float rounder = 12582912.0f;  // adding it leaves a whole number in the low bits
    const float shifted = x * 1.44269504f + rounder;
    const float k = shifted - rounder;
    const float r = x - k * kLn2High - k * kLn2Low;
    rest = r + r * r * Polynomial(r, 1.0f / 5040, 1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f);
    biased = BitsAs<uint32_t>(shifted) - BitsAs<uint32_t>(rounder) + 254;
  }

  float rest;
  uint32_t biased;
};

}  // namespace detail

inline float Exp(float x) {
  const detail::Exponential e(Where(x < -104, -104.0f, Where(x > 89, 89.0f, x)));
  // In two factors, since the power of two alone may be out of range.
  const uint32_t half = e.biased / 2;
  return (1 + e.rest) * detail::BitsAs<float>(half << 23) * detail::BitsAs<float>((e.biased - half) << 23);
}

inline float Tanh(float x) {
  const detail::Exponential e(2 * Where(Abs(x) > 10, 10.0f, Abs(x)));
  const float scale = detail::BitsAs<float>((e.biased - 127) << 23);
  const float expm1 = scale * e.rest + (scale - 1);
  return std::copysign(expm1 / (expm1 + 2), x);
}

inline float Log(float x) {
  const float infinity = std::numeric_limits<float>::infinity();
  const bool subnormal = x < std::numeric_limits<float>::min();
  // x = m * 2^k, with m between sqrt(1/2) and sqrt(2).
  const uint32_t root_of_half = 0x3f3504f3;
  const uint32_t bits = detail::BitsAs<uint32_t>(x * Where(subnormal, 8388608.0f, 1.0f)) + (0x3f800000 - root_of_half);
  const float k = static_cast<float>(static_cast<int32_t>(bits >> 23)) - Where(subnormal, 150.0f, 127.0f);
  const float f = detail::BitsAs<float>((bits & 0x7fffff) + root_of_half) - 1;
  const float s = f / (2 + f);
  const float series = s * s * detail::Polynomial(s * s, 2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3);
  const float result = k * detail::kLn2High + (f - (s * (f - series) - k * detail::kLn2Low));
  const float special = Where(x == 0, -infinity, Where(x < 0, std::numeric_limits<float>::quiet_NaN(), x));
  return Where(And(x > 0, x < infinity), result, special);
}

// The second term makes up for the rounding of 1 + x.
inline float Log1p(float x) {
  const float sum = 1 + x, lost = Where(And(sum > 0, sum < 1e30f), ((sum - 1) - x) / sum, 0.0f);
  return std::copysign(Log(sum) - lost, x);
}

inline float Expm1(float x) {
  const detail::Exponential e(Where(x < -20, -20.0f, Where(x > 20, 20.0f, x)));
  const float scale = detail::BitsAs<float>((e.biased - 127) << 23);
  return std::copysign(Where(x > 20, Exp(x), scale * e.rest + (scale - 1)), x);
}

// Least-squares fits of erf(x) / x in x * x below 1, and of log(erfc(x)) in x - 1 from there to 4.
inline float Erf(float x) {
  const float near = x * detail::Polynomial(x * x, 7.88249672e-05f, -0.000801885501f, 0.00518931216f, -0.0268543288f,
                                            0.112835974f, -0.37612626f, 1.12837911f);
  const float t = Where(Abs(x) > 4, 4.0f, Abs(x)) - 1;
  const float far = 1 - Exp(detail::Polynomial(t, 0.000131959343f, -0.00159620517f, 0.00955531094f, -0.0412958041f,
                                               -0.843169451f, -2.63896275f, -1.84960556f));
  return Where(Abs(x) < 1, near, std::copysign(far, x));
}

// Rounds a float as storing it in 16 bits would.
template <int kDigits, int kLeastExponent>
struct Rounding {
  explicit Rounding(float x) {
    const uint32_t bits = detail::BitsAs<uint32_t>(Abs(x)), dropped = 24 - kDigits;
    const uint32_t nearest = (bits + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped << dropped;
    value = detail::BitsAs<float>(nearest);
    if (kLeastExponent > -126) {
      // The last bit of 0.5 is worth the smallest half, so the addition does the rounding.
      value = Where(Abs(x) < 6.103515625e-05f, (Abs(x) + 0.5f) - 0.5f, value);
      value = Where(value > 65504, std::numeric_limits<float>::infinity(), value);
    }
    value = Where(IsNan(x), x, std::copysign(value, x));
  }

  explicit operator float() const { return value; }

  float value;
};

using AsHalf = Rounding<11, -14>;
using AsBFloat16 = Rounding<8, -126>;

// What a tensor of a narrower type would hold.
template <typename Narrow, typename T> T Stored(T a) { return T(Narrow(a)); }

template <typename T> T Rsqrt(T a) { return T(1) / Sqrt(a); }
template <typename T> T Sigmoid(T a) { return T(1) / (T(1) + Exp(-a)); }

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_MATH_H_
