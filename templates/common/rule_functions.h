// Conditions, floats, lists and requirements in rules, with Python's meaning. Include shape_rules.h to get them.
// All operands are evaluated, so a fault counts only once it reaches the result.
#ifndef MSOPGEN_RULE_FUNCTIONS_H_
#define MSOPGEN_RULE_FUNCTIONS_H_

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

// Lists.

namespace detail {

// How often the comprehensions that are running evaluate their items.
inline int64_t& Repeats() {
  static thread_local int64_t repeats = 1;
  return repeats;
}

// Why a list of that length cannot be made, or null.
inline const char* TooLong(const Dim& length, int64_t most = kMaxItems) {
  const bool nested = Repeats() > 1 && length.value > kMaxNestedItems / Repeats();
  return length.known && (length.value > most || nested) ? "a list is too long" : length.error;
}

}  // namespace detail

template <typename L>
Dim Length(const L& list) {
  return list.ranked && list.Fault() == nullptr ? Dim(list.size()) : Dim::Unknown(list.Fault());
}

template <typename T>
Items<T> ItemsOf(std::vector<T> items) {
  Items<T> list;
  list.dims = std::move(items);
  return list;
}

template <typename T>
Items<T> operator+(Items<T> a, const Items<T>& b) {
  const char* fault = a.size() + b.size() > kMaxItems ? "a list is too long" : FaultOf(a, b);
  if (fault != nullptr || !a.ranked || !b.ranked) return Items<T>::Unknown(fault);
  a.dims.insert(a.dims.end(), b.dims.begin(), b.dims.end());
  return a;
}

template <typename L>
IfList<L> operator*(const L& list, const Dim& times) {
  const Dim length = Length(list) * Max(times, 0);
  if (!length.known || detail::TooLong(length) != nullptr) return L::Unknown(detail::TooLong(length));
  L result;
  while (result.size() < length.value) result.dims.insert(result.dims.end(), list.dims.begin(), list.dims.end());
  return result;
}

template <typename L>
IfList<L> operator*(const Dim& times, const L& list) { return list * times; }

inline Dim RangeLength(const Dim& begin, const Dim& end, const Dim& step) { return Max(CeilDiv(end - begin, step), 0); }

inline Shape Range(const Dim& begin, const Dim& end, const Dim& step) {
  const Dim length = RangeLength(begin, end, step);
  if (!length.known || detail::TooLong(length) != nullptr) return Shape::Unknown(detail::TooLong(length));
  Shape range;
  for (int64_t i = 0; i < length.value; ++i) range.dims.push_back(begin.value + i * step.value);
  return range;
}

template <typename L>
Shape Indices(const L& list) {
  if (!Length(list).known) return Shape::Unknown(list.Fault());
  Shape indices;
  for (int64_t i = 0; i < list.size(); ++i) indices.dims.push_back(i);
  return indices;
}

// A bound that a slice leaves out, which means one end or the other by the sign of the step.
struct Open {};

namespace detail {

inline Dim Bound(Open, const Dim& step, bool is_end) { return If((step > 0) == Dim(is_end), kEnd, -kEnd - 1); }
inline Dim Bound(const Dim& bound, const Dim&, bool) { return bound; }

}  // namespace detail

template <typename L, typename Begin, typename End>
L Slice(const L& list, const Begin& from, const End& to, const Dim& step) {
  const Dim begin = detail::Bound(from, step, false), end = detail::Bound(to, step, true);
  const char* fault = step.known && step.value == 0 ? "the step is zero" : FaultOf(list, begin, end, step);
  if (fault != nullptr || !list.ranked || !begin.known || !end.known || !step.known) return L::Unknown(fault);
  const int64_t size = list.size(), least = step.value < 0 ? -1 : 0;
  const auto clamp = [&](int64_t at) { return std::min(std::max(at < 0 ? at + size : at, least), size + least); };
  const int64_t stride = std::min(std::max(step.value, -size - 1), size + 1), last = clamp(end.value);
  L part;
  for (int64_t i = clamp(begin.value); stride > 0 ? i < last : i > last; i += stride) {
    part.dims.push_back(list.dims[static_cast<size_t>(i)]);
  }
  return part;
}

// [item(a, b, …) for a, b, … in zip(lists…) if condition(a, b, …)]
template <typename Item, typename Condition, typename... Lists>
auto ForIf(Item item, Condition condition, const Lists&... lists) -> ListOf<decltype(item(lists.dims[0]...))> {
  using Result = ListOf<decltype(item(lists.dims[0]...))>;
  Dim length(kEnd);
  for (const Dim& each : {Length(lists)...}) length = Min(length, each);
  if (!length.known || detail::TooLong(length, kEnd) != nullptr) return Result::Unknown(detail::TooLong(length, kEnd));
  const int64_t outer = detail::Repeats();
  detail::Repeats() *= length.value;
  Result result;
  for (size_t i = 0; i < static_cast<size_t>(length.value) && result.ranked; ++i) {
    const Dim taken = condition(lists.dims[i]...);
    if (!taken.known) result = Result::Unknown(taken.error);
    if (taken.known && taken.value != 0) result.dims.push_back(item(lists.dims[i]...));
  }
  detail::Repeats() = outer;
  return result;
}

template <typename Item, typename... Lists>
auto For(Item item, const Lists&... lists) -> ListOf<decltype(item(lists.dims[0]...))> {
  return ForIf(item, [](const ItemOf<Lists>&...) { return Dim(1); }, lists...);
}

inline Items<Real> Floats(const Shape& list) { return For([](const Dim& item) { return Float(item); }, list); }
inline Items<Real> Decimal(const Items<Real>& list) { return For([](const Real& item) { return Decimal(item); }, list); }

template <typename L>
ItemOf<L> Only(const L& values) {
  const bool several = values.ranked && values.size() != 1;
  return several ? ItemOf<L>::Unknown("value() needs a tensor of one element") : values[0];
}

namespace detail {

template <typename L, typename Combine>
ItemOf<L> Fold(const L& list, ItemOf<L> result, Combine combine) {
  if (!Length(list).known) return ItemOf<L>::Unknown(list.Fault());
  for (const ItemOf<L>& item : list.dims) result = combine(result, item);
  return result;
}

}  // namespace detail

template <typename L, typename T = ItemOf<L>>
T Sum(const L& list) { return detail::Fold(list, T(0), [](const T& a, const T& b) { return a + b; }); }

inline Dim Product(const Shape& list) { return Numel(list); }

inline Real Product(const Items<Real>& list) {
  return detail::Fold(list, Real(1), [](const Real& a, const Real& b) { return a * b; });
}

template <typename L, typename T = ItemOf<L>>
T Min(const L& list) { return detail::Fold(list, list[0], [](const T& a, const T& b) { return Min(a, b); }); }

template <typename L, typename T = ItemOf<L>>
T Max(const L& list) { return detail::Fold(list, list[0], [](const T& a, const T& b) { return Max(a, b); }); }

// Shapes.

inline Shape Reduce(const Shape& shape, const Shape& axes, const Dim& keep_dims) {
  return If(keep_dims, Reduce(shape, axes, true), Reduce(shape, axes, false));
}

// `dims`, with one -1 worked out so that the number of elements stays the same.
inline Shape Reshape(const Shape& shape, Shape dims) {
  const Dim total = Numel(shape);
  if (FaultOf(total, dims) != nullptr || !dims.ranked) return Shape::Unknown(FaultOf(total, dims));
  Shape given;
  std::vector<Dim*> open, unknown;
  for (Dim& dim : dims.dims) {
    if (dim.known && dim.value < 0 && (dim.value != -1 || !open.empty())) {
      return Shape::Unknown("only one size can be negative, and it must be -1");
    }
    dim.known && dim.value >= 0 ? given.dims.push_back(dim) : (dim.known ? open : unknown).push_back(&dim);
  }
  const Dim rest = Numel(given);
  // An unknown size of 0 would avoid an overflow.
  if (rest.error != nullptr && unknown.empty()) return Shape::Unknown(rest.error);
  const bool is_whole = open.empty() && unknown.empty();
  const bool is_empty = rest.known && rest.value == 0;
  const Dim fits = is_whole || is_empty ? Dim(open.empty()) && total == rest : Mod(total, rest) == 0;
  if (fits.known && fits.value == 0) return Shape::Unknown("the number of elements would change");
  const bool solved = open.size() + unknown.size() == 1 && total.known && rest.known && rest.value != 0;
  for (Dim* dim : open) *dim = Dim::Unknown();
  if (solved) *(open.empty() ? unknown : open)[0] = FloorDiv(total, rest);
  return dims;
}

// Requirements.

inline std::string Shown() { return ""; }

template <typename T, typename... More>
std::string Shown(const char* name, const T& value, const More&... more) {
  return std::string(name) + " is " + Text(value) + (sizeof...(more) == 0 ? "" : ", ") + Shown(more...);
}

// One that cannot be decided yet passes. `shown` are names and their values, for the message.
template <typename Node, typename... Pairs>
void Require(Node& node, const Dim& holds, const char* condition, const Pairs&... shown) {
  if (holds.known ? holds.value != 0 : holds.error == nullptr) return;
  const std::string values = Shown(shown...);
  const std::string reason = holds.known ? values : holds.error + (values.empty() ? "" : ": " + values);
  Refuse(node, std::string("requires ") + condition + (reason.empty() ? "" : ", but " + reason), 0);
}

}  // namespace rules
}  // namespace msopgen

#endif  // MSOPGEN_RULE_FUNCTIONS_H_
