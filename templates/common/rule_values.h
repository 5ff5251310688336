// What a rule computes with besides sizes and shapes: floats, strings, lists of any of them, and tensors' contents.
// Like a Dim, each may be unknown, and carries the first fault met. A condition is a Dim of 0 or 1.
#ifndef MSOPGEN_RULE_VALUES_H_
#define MSOPGEN_RULE_VALUES_H_

#include <cmath>
#include <cstring>

#include "checks.h"

namespace msopgen {
namespace rules {

const int64_t kMaxItems = 4096;          // of a list that a rule makes
const int64_t kMaxNestedItems = 262144;  // of all the lists that one comprehension makes or goes through

template <typename T>
struct Scalar {
  explicit Scalar(T content) : value(std::move(content)), known(true), error(nullptr) {}

  static Scalar Unknown(const char* fault = nullptr) {
    Scalar scalar{T()};
    scalar.known = false;
    scalar.error = fault;
    return scalar;
  }

  T value;
  bool known;
  const char* error;
};

using Real = Scalar<double>;
using Word = Scalar<std::string>;

inline const char* FaultOf(const Dim& dim) { return dim.error; }
inline const char* FaultOf(const Shape& shape) { return shape.Fault(); }

template <typename T>
const char* FaultOf(const Scalar<T>& scalar) { return scalar.error; }

// A list of anything but whole numbers, with the members of a Shape so that one template serves both.
template <typename T>
struct Items {
  static Items Unknown(const char* error = nullptr) {
    Items items;
    items.ranked = false;
    items.fault = error;
    return items;
  }

  int64_t size() const { return static_cast<int64_t>(dims.size()); }

  const char* Fault() const {
    for (const T& item : dims) {
      if (FaultOf(item) != nullptr) return FaultOf(item);
    }
    return fault;
  }

  T operator[](const Dim& index) const {
    if (Fault() != nullptr) return T::Unknown(Fault());
    if (!ranked || !index.known) return T::Unknown(index.error);
    if (index.value < -size() || index.value >= size()) return T::Unknown("an axis is out of range");
    return dims[static_cast<size_t>(index.value < 0 ? index.value + size() : index.value)];
  }

  std::vector<T> dims;
  bool ranked = true;
  const char* fault = nullptr;
};

template <typename T>
const char* FaultOf(const Items<T>& items) { return items.Fault(); }

template <typename First, typename Second, typename... More>
const char* FaultOf(const First& first, const Second& second, const More&... more) {
  return detail::Either(FaultOf(first), FaultOf(second, more...));
}

template <typename T>
using ListOf = typename std::conditional<std::is_same<T, Dim>::value, Shape, Items<T>>::type;

// Only for a list: its type, and that of its items.
template <typename L>
using IfList = typename std::enable_if<sizeof(L::dims) != 0, L>::type;
template <typename L>
using ItemOf = typename decltype(L::dims)::value_type;

// From an attribute, or from the shapes of a dynamic input.
inline Dim Of(int64_t number) { return number; }
inline Dim Of(bool flag) { return flag; }
inline Real Of(float number) { return Real(number); }
inline Word Of(const std::string& text) { return Word(text); }
inline Shape Of(const Shape& shape) { return shape; }
inline Shape Of(const std::vector<int64_t>& numbers) { return Shape::Values(numbers); }

template <typename T>
auto Of(const std::vector<T>& values) -> ListOf<decltype(Of(std::declval<T>()))> {
  ListOf<decltype(Of(std::declval<T>()))> list;
  for (const T& value : values) list.dims.push_back(Of(value));
  return list;
}

// An input's elements. `data` is null while they are not known.
struct Contents {
  int64_t dtype;
  const void* data;
  Shape shape;
};

namespace detail {

template <typename T>
T Load(const void* data, int64_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(data) + static_cast<size_t>(index) * sizeof(T), sizeof(T));
  return value;
}

// A 16-bit float with that many bits of fraction.
inline double Narrow(uint16_t bits, int fraction_bits) {
  const int most = 0x7fff >> fraction_bits, exponent = (bits & 0x7fff) >> fraction_bits;
  const int fraction = bits & ((1 << fraction_bits) - 1), scale = std::max(exponent, 1) - most / 2 - fraction_bits;
  const double finite = std::ldexp(exponent == 0 ? fraction : fraction + (1 << fraction_bits), scale);
  const double magnitude = exponent < most ? finite : fraction == 0 ? HUGE_VAL : std::nan("");
  return bits >> 15 ? -magnitude : magnitude;
}

inline void Read(const std::string& dtype, const void* data, int64_t i, Dim* item) {
  *item = dtype == "int64"    ? Dim(Load<int64_t>(data, i))
          : dtype == "int32"  ? Dim(Load<int32_t>(data, i))
          : dtype == "int16"  ? Dim(Load<int16_t>(data, i))
          : dtype == "int8"   ? Dim(Load<int8_t>(data, i))
          : dtype == "uint64" ? (Load<int64_t>(data, i) < 0 ? Overflow() : Dim(Load<int64_t>(data, i)))
          : dtype == "uint32" ? Dim(Load<uint32_t>(data, i))
          : dtype == "uint16" ? Dim(Load<uint16_t>(data, i))
          : dtype == "uint8"  ? Dim(Load<uint8_t>(data, i))
          : dtype == "bool"   ? Dim(Load<uint8_t>(data, i) != 0)
                              : Dim::Unknown("the values of this dtype cannot be read");
}

inline void Read(const std::string& dtype, const void* data, int64_t i, Real* item) {
  Dim whole(0);
  Read(dtype, data, i, &whole);
  *item = dtype == "float32"    ? Real(Load<float>(data, i))
          : dtype == "float64"  ? Real(Load<double>(data, i))
          : dtype == "float16"  ? Real(Narrow(Load<uint16_t>(data, i), 10))
          : dtype == "bfloat16" ? Real(Narrow(Load<uint16_t>(data, i), 7))
          : dtype == "uint64"   ? Real(static_cast<double>(Load<uint64_t>(data, i)))
          : whole.known         ? Real(static_cast<double>(whole.value))
                                : Real::Unknown(whole.error);
}

}  // namespace detail

// As a flat list of Dim or Real. Unknown contents still have their length.
template <typename T>
ListOf<T> ValuesOf(const Contents& contents) {
  const Dim count = Numel(contents.shape);
  if (!count.known || (contents.data == nullptr && count.value > kMaxItems)) return ListOf<T>::Unknown();
  ListOf<T> values;
  values.dims.assign(static_cast<size_t>(count.value), T::Unknown());
  const std::string dtype = DTypeName(contents.dtype);
  for (int64_t i = 0; contents.data != nullptr && i < count.value; ++i) {
    detail::Read(dtype, contents.data, i, &values.dims[static_cast<size_t>(i)]);
  }
  return values;
}

struct Flag {
  Dim condition;
};

inline std::string Text(const Flag& flag) { return flag.condition.known ? Text(flag.condition.value != 0) : "?"; }
inline std::string Text(const Dim& dim) { return dim.known ? Text(dim.value) : "?"; }

template <typename T>
std::string Text(const Scalar<T>& scalar) { return scalar.known ? Text(scalar.value) : "?"; }

template <typename L, typename = IfList<L>>
std::string Text(const L& list) {
  std::string text;
  for (size_t i = 0; i < list.dims.size() && i <= 16; ++i) {
    text += (i == 0 ? "" : ", ") + (i == 16 ? "..." : Text(list.dims[i]));
  }
  return list.ranked && list.Fault() == nullptr ? "[" + text + "]" : "?";
}

}  // namespace rules
}  // namespace msopgen

#endif  // MSOPGEN_RULE_VALUES_H_
