// Conditions and arithmetic in rules, with Python's meaning. Include shape_rules.h to get them.
// All operands are evaluated, so a fault counts only once it reaches the result.
#ifndef MSOPGEN_RULE_OPERATORS_H_
#define MSOPGEN_RULE_OPERATORS_H_

#include <cstdlib>

#include "rule_values.h"

namespace msopgen {
namespace rules {

// Conditions.

#define MSOPGEN_RULES_COMPARISON(sign)                                                    \
  inline Dim operator sign(const Dim& a, const Dim& b) {                                  \
    return a.known && b.known ? Dim(a.value sign b.value) : Dim::Unknown(FaultOf(a, b));  \
  }                                                                                       \
  template <typename T>                                                                   \
  Dim operator sign(const Scalar<T>& a, const Scalar<T>& b) {                             \
    return a.known && b.known ? Dim(a.value sign b.value) : Dim::Unknown(FaultOf(a, b));  \
  }
MSOPGEN_RULES_COMPARISON(==)
MSOPGEN_RULES_COMPARISON(!=)
MSOPGEN_RULES_COMPARISON(<)
MSOPGEN_RULES_COMPARISON(<=)
MSOPGEN_RULES_COMPARISON(>)
MSOPGEN_RULES_COMPARISON(>=)
#undef MSOPGEN_RULES_COMPARISON

inline Dim operator!(const Dim& a) { return a == 0; }

inline Dim operator&&(const Dim& a, const Dim& b) {
  if (a.known) return a.value != 0 ? b : a;
  return a.error == nullptr && b.known && b.value == 0 ? b : Dim::Unknown(a.error);
}

inline Dim operator||(const Dim& a, const Dim& b) { return !(!a && !b); }

inline Dim All(const Shape& items) {
  if (!items.ranked || items.Fault() != nullptr) return Dim::Unknown(items.Fault());
  Dim holds(1);
  for (const Dim& item : items.dims) holds = holds && item != 0;
  return holds;
}

inline Dim Any(Shape items) {
  for (Dim& item : items.dims) item = !item;
  return !All(items);
}

template <typename L, typename = IfList<L>>
Dim operator==(const L& a, const L& b) {
  if (!a.ranked || !b.ranked || FaultOf(a, b) != nullptr) return Dim::Unknown(FaultOf(a, b));
  Dim equal(a.size() == b.size());
  for (size_t i = 0; i < a.dims.size() && i < b.dims.size(); ++i) equal = equal && a.dims[i] == b.dims[i];
  return equal;
}

template <typename L, typename = IfList<L>>
Dim operator!=(const L& a, const L& b) { return !(a == b); }

template <typename L>
Dim In(const ItemOf<L>& wanted, const L& list) {
  if (!list.ranked || FaultOf(wanted, list) != nullptr) return Dim::Unknown(FaultOf(wanted, list));
  Dim found(0);
  for (const ItemOf<L>& item : list.dims) found = found || item == wanted;
  return found;
}

namespace detail {

// What is certain about a value that is one of the two.
inline Dim Common(const Dim& a, const Dim& b) {
  if (a.value == b.value && ((a.known && b.known) || (a.named() && b.named()))) return a;
  const bool bounded = (a.bounded || b.bounded) && (a.bounded || a.known) && (b.bounded || b.known);
  return bounded ? AtMost(std::max(a.value, b.value)) : Dim::Unknown();
}

template <typename T>
Scalar<T> Common(const Scalar<T>& a, const Scalar<T>& b) {
  return a.known && b.known && a.value == b.value ? a : Scalar<T>::Unknown();
}

template <typename L>
IfList<L> Common(L a, const L& b) {
  if (!a.ranked || !b.ranked || a.size() != b.size()) return L::Unknown();
  for (size_t i = 0; i < a.dims.size(); ++i) a.dims[i] = detail::Common(a.dims[i], b.dims[i]);
  return a;
}

}  // namespace detail

template <typename T, typename = typename std::enable_if<std::is_class<T>::value>::type>
T If(const Dim& condition, const T& a, const T& b) {
  if (condition.known) return condition.value != 0 ? a : b;
  if (condition.error != nullptr) return T::Unknown(condition.error);
  // A run that succeeds does not take a branch that fails.
  return FaultOf(a) != nullptr ? b : FaultOf(b) != nullptr ? a : detail::Common(a, b);
}

inline Dim If(const Dim& condition, const Dim& a, const Dim& b) { return If<Dim>(condition, a, b); }

template <typename L>
L Given(bool present, const L& value, const char* fault) { return present ? value : L::Unknown(fault); }

// Numbers.

#define MSOPGEN_RULES_ARITHMETIC(sign)                                                       \
  inline Real operator sign(const Real& a, const Real& b) {                                  \
    return a.known && b.known ? Real(a.value sign b.value) : Real::Unknown(FaultOf(a, b));   \
  }
MSOPGEN_RULES_ARITHMETIC(+)
MSOPGEN_RULES_ARITHMETIC(-)
MSOPGEN_RULES_ARITHMETIC(*)
#undef MSOPGEN_RULES_ARITHMETIC

inline Real operator/(const Real& a, const Real& b) {
  if (b.known && b.value == 0) return Real::Unknown("division by zero");
  return a.known && b.known ? Real(a.value / b.value) : Real::Unknown(FaultOf(a, b));
}

inline Dim Mod(const Dim& a, const Dim& b) {
  if (b.known && b.value == 0) return Dim::Unknown("division by zero");
  if (!a.known || !b.known) return Dim::Unknown(FaultOf(a, b));
  const int64_t rest = b.value == -1 ? 0 : a.value % b.value;
  return rest != 0 && (rest < 0) != (b.value < 0) ? rest + b.value : rest;
}

inline Dim CeilDiv(const Dim& a, const Dim& b) { return FloorDiv(a, b) + (Mod(a, b) != 0); }

inline Dim Power(const Dim& base, const Dim& exponent) {
  if (exponent.known && exponent.value < 0) return Dim::Unknown("an exponent is negative");
  if (!base.known || !exponent.known) return Dim::Unknown(FaultOf(base, exponent));
  // Past 64 factors, any base but 0, 1 and -1 has overflowed, and only the parity matters to those.
  Dim result(1);
  for (int64_t left = std::min<int64_t>(exponent.value, 64 + exponent.value % 2); left > 0; --left) {
    result = result * base;
  }
  return result;
}

inline Dim Abs(const Dim& a) { return a.known && a.value < 0 ? Dim(0) - a : a; }
inline Real Abs(const Real& a) { return a.known ? Real(std::fabs(a.value)) : a; }
inline Real Min(const Real& a, const Real& b) { return FaultOf(a, b) ? a + b : If(b < a, b, a); }
inline Real Max(const Real& a, const Real& b) { return FaultOf(a, b) ? a + b : If(b > a, b, a); }
inline Real Float(const Dim& a) { return a.known ? Real(static_cast<double>(a.value)) : Real::Unknown(a.error); }
inline Real Float(const Real& a) { return a; }
inline Dim Int(const Dim& a) { return a; }
inline Dim Floor(const Dim& a) { return a; }
inline Dim Ceil(const Dim& a) { return a; }

inline Dim Int(const Real& a) {
  if (!a.known) return Dim::Unknown(a.error);
  const double end = std::ldexp(1.0, 63);
  return a.value >= -end && a.value < end ? Dim(static_cast<int64_t>(a.value)) : detail::Overflow();
}

inline Dim Floor(const Real& a) { return Int(a.known ? Real(std::floor(a.value)) : a); }
inline Dim Ceil(const Real& a) { return Int(a.known ? Real(std::ceil(a.value)) : a); }

// A float attribute has 32 bits. This is the shortest decimal that has the same ones, so 0.7 times 10 is 7.
inline Real Decimal(const Real& a) {
  for (int digits = 1; digits < 10; ++digits) {
    char text[32];
    std::snprintf(text, sizeof text, "%.*g", digits, a.value);
    if (std::strtof(text, nullptr) == a.value) return Real(std::strtod(text, nullptr));
  }
  return a;
}

}  // namespace rules
}  // namespace msopgen

#endif  // MSOPGEN_RULE_OPERATORS_H_
