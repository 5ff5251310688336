// Lists, comprehensions and requirements in rules, with Python's meaning.
#ifndef MSOPGEN_RULE_FUNCTIONS_H_
#define MSOPGEN_RULE_FUNCTIONS_H_

#include "shape_rules.h"
// It builds on the above.
#include "rule_operators.h"

namespace msopgen {
namespace rules {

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
inline Items<Real> Decimal(const Items<Real>& list) { return For([](const Real& a) { return Decimal(a); }, list); }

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

template <typename Begin, typename End>
Shape Sliced(const Shape& shape, const Dim& axis, const Begin& from, const End& to, const Dim& step) {
  if (step.known && step.value == 0) return Shape::Unknown("the step is zero");
  const Dim size = Max(shape[axis], 0), least = If(step < 0, -1, 0);
  const auto clamp = [&](const Dim& at) { return If(at < 0, Max(at + size, least), Min(at, size + least)); };
  const Dim begin = clamp(detail::Bound(from, step, false)), end = clamp(detail::Bound(to, step, true));
  return WithDim(shape, axis, RangeLength(begin, end, step));
}

template <typename Begin, typename End>
Shape Sliced(const Shape& shape, const Dim& axis, const Begin& from, const End& to, Open) {
  return Sliced(shape, axis, from, to, 1);
}

inline Shape Spliced(const Shape& shape, const Dim& axis, const Shape& dims) {
  if (FaultOf(shape[axis], dims) != nullptr) return Shape::Unknown(FaultOf(shape[axis], dims));
  const Dim at = Mod(axis, Rank(shape));
  return Slice(shape, 0, at) + dims + Slice(shape, at + 1, kEnd);
}

inline Shape Split(const Shape& shape, const Dim& parts, const Dim& axis) {
  const Dim fits = parts > 0 && Mod(shape[axis], parts) == 0;
  if (fits.known && fits.value == 0) return Shape::Unknown("an axis does not split into equal parts");
  return WithDim(shape, axis, FloorDiv(shape[axis], parts));
}

inline Shape ExpandDims(const Shape& shape, const Dim& axis) {
  const Shape longer = shape + List(1);
  if (longer[axis].error != nullptr) return Shape::Unknown(longer[axis].error);
  const Dim at = Mod(axis, Rank(longer));
  return Slice(shape, 0, at) + List(1) + Slice(shape, at, kEnd);
}

inline Shape Transposed(const Shape& shape, const Shape& permutation) {
  const Shape sizes = For([&](const Dim& axis) { return shape[axis]; }, permutation);
  if (FaultOf(shape, sizes) != nullptr) return Shape::Unknown(FaultOf(shape, sizes));
  const auto is_there = [&](const Dim& axis) { return In(axis, permutation) || In(axis - Rank(shape), permutation); };
  const Dim fits = Rank(shape) == Rank(permutation) && All(For(is_there, Indices(shape)));
  return fits.known && fits.value == 0 ? Shape::Unknown("a permutation must have each axis once") : sizes;
}

inline Shape Matmul(const Shape& a, const Shape& b) {
  const Dim fits = a[-1] == b[b.size() > 1 ? -2 : -1];
  if (fits.error != nullptr) return Shape::Unknown(fits.error);
  if (fits.known && fits.value == 0) return Shape::Unknown("the inner sizes of a matrix product differ");
  return Broadcast(Slice(a, 0, -2), Slice(b, 0, -2)) + Slice(a, -2, -1) + Slice(b, b.size() > 1 ? -1 : 1, kEnd);
}

// Those of `whole` that the shape lacks, or in which only it has size 1.
inline Shape BroadcastAxes(const Shape& shape, const Shape& whole) {
  if (shape.Fault() != nullptr) return Shape::Unknown(shape.Fault());
  const auto spreads = [&](const Dim& at) { return at + Rank(shape) < 0 || (shape[at] == 1 && whole[at] != 1); };
  return ForIf([](const Dim& axis) { return axis; }, spreads, Range(Dim(0) - Rank(whole), 0, 1));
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
