// The arithmetic behind `infer_shape` rules, on sizes and ranks that may be unknown.
// A fault, such as an axis out of range, travels inside the value: check Error() on the result.
#ifndef MSOPGEN_SHAPE_RULES_H_
#define MSOPGEN_SHAPE_RULES_H_

#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

namespace msopgen {
namespace rules {

const int64_t kUnknownDim = -1;
const int64_t kUnknownRank = -2;
const int64_t kEnd = std::numeric_limits<int64_t>::max();  // the open end of a slice

struct Dim {
  Dim(int64_t number) : value(number), known(true), bounded(false), error(nullptr) {}

  static Dim Unknown(const char* fault = nullptr) {
    Dim dim(0);
    dim.known = false;
    dim.error = fault;
    return dim;
  }

  // An unknown size that equals every other of that name, which is a number below kUnknownRank.
  static Dim Named(int64_t name) {
    Dim dim = Unknown();
    dim.value = name;
    return dim;
  }

  bool named() const { return !known && !bounded && value < kUnknownRank; }

  int64_t value;  // the number if `known`, its upper bound if `bounded`, and otherwise its name or 0
  bool known;
  bool bounded;
  const char* error;
};

struct Shape {
  // A scalar.
  Shape() : ranked(true), fault(nullptr) {}

  static Shape Unknown(const char* error = nullptr) {
    Shape shape;
    shape.ranked = false;
    shape.fault = error;
    return shape;
  }

  // From a tensor's dimensions, in which -1 is an unknown size and {-2} an unknown rank.
  static Shape Of(const std::vector<int64_t>& sizes) {
    Shape shape;
    shape.dims.reserve(sizes.size());
    for (int64_t size : sizes) {
      if (size == kUnknownRank) return Unknown();
      shape.dims.push_back(size < kUnknownRank ? Dim::Named(size) : size < 0 ? Dim::Unknown() : Dim(size));
    }
    return shape;
  }

  // As above, keeping the upper bounds that the graph knows for unknown sizes.
  static Shape Of(const std::vector<int64_t>& sizes, const std::vector<std::pair<int64_t, int64_t>>& ranges) {
    Shape shape = Of(sizes);
    for (size_t i = 0; i < ranges.size() && ranges.size() == shape.dims.size(); ++i) {
      if (shape.dims[i].known || ranges[i].second < 0) continue;
      shape.dims[i].bounded = true;
      shape.dims[i].value = ranges[i].second;
    }
    return shape;
  }

  // From a list attribute, in which a negative number is just a number.
  static Shape Values(const std::vector<int64_t>& values) {
    Shape shape;
    shape.dims.assign(values.begin(), values.end());
    return shape;
  }

  int64_t size() const { return static_cast<int64_t>(dims.size()); }

  // The first fault met while computing this shape.
  const char* Fault() const {
    for (const Dim& dim : dims) {
      if (dim.error != nullptr) return dim.error;
    }
    return fault;
  }

  // Why this cannot be a tensor's shape, or null.
  const char* Error() const {
    if (Fault() != nullptr) return Fault();
    for (const Dim& dim : dims) {
      if ((dim.known || dim.bounded) && dim.value < 0) return "a size is negative";
    }
    return nullptr;
  }

  Dim operator[](const Dim& axis) const {
    if (Fault() != nullptr) return Dim::Unknown(Fault());
    if (!ranked || !axis.known) return Dim::Unknown(axis.error);
    if (axis.value < -size() || axis.value >= size()) return Dim::Unknown("an axis is out of range");
    return dims[static_cast<size_t>(axis.value < 0 ? axis.value + size() : axis.value)];
  }

  // In CANN's notation. A data-dependent size is unknown.
  std::vector<int64_t> Dims() const { return Sizes(false); }

  // What to allocate: as Dims(), with each data-dependent size at its bound.
  std::vector<int64_t> Bounds() const { return Sizes(true); }

  // The least and greatest value of each size; -1 is no bound.
  std::vector<std::pair<int64_t, int64_t>> Ranges() const {
    std::vector<std::pair<int64_t, int64_t>> ranges;
    for (const Dim& dim : dims) {
      ranges.emplace_back(dim.known ? dim.value : 0, dim.known || dim.bounded ? dim.value : kUnknownDim);
    }
    return ranges;
  }

  std::string Text() const {
    std::string text;
    for (int64_t dim : Dims()) text += (text.empty() ? "" : ", ") + std::to_string(dim);
    return "[" + text + "]";
  }

  std::vector<Dim> dims;
  bool ranked;
  const char* fault;

 private:
  std::vector<int64_t> Sizes(bool use_bounds) const {
    if (!ranked) return std::vector<int64_t>(1, kUnknownRank);
    std::vector<int64_t> sizes;
    sizes.reserve(dims.size());
    for (const Dim& dim : dims) sizes.push_back(dim.known || (use_bounds && dim.bounded) ? dim.value : kUnknownDim);
    return sizes;
  }
};

namespace detail {

inline const char* Either(const char* first, const char* second) { return first != nullptr ? first : second; }
inline Dim UnknownFrom(const Dim& a, const Dim& b) { return Dim::Unknown(Either(a.error, b.error)); }
inline Dim Overflow() { return Dim::Unknown("a size overflows 64 bits"); }

// A position in a list of `size`, as Python reads the bound of a slice.
inline int64_t Clamp(int64_t position, int64_t size) {
  if (position < 0) return position < -size ? 0 : position + size;
  return position > size ? size : position;
}

}  // namespace detail

inline Dim operator+(const Dim& a, const Dim& b) {
  if (!a.known || !b.known) return detail::UnknownFrom(a, b);
  int64_t sum;
  return __builtin_add_overflow(a.value, b.value, &sum) ? detail::Overflow() : Dim(sum);
}

inline Dim operator-(const Dim& a, const Dim& b) {
  if (!a.known || !b.known) return detail::UnknownFrom(a, b);
  int64_t difference;
  return __builtin_sub_overflow(a.value, b.value, &difference) ? detail::Overflow() : Dim(difference);
}

inline Dim operator*(const Dim& a, const Dim& b) {
  if (!a.known || !b.known) return detail::UnknownFrom(a, b);
  int64_t product;
  return __builtin_mul_overflow(a.value, b.value, &product) ? detail::Overflow() : Dim(product);
}

// Rounds toward minus infinity, as Python's `//` does.
inline Dim FloorDiv(const Dim& a, const Dim& b) {
  if (b.known && b.value == 0) return Dim::Unknown("division by zero");
  if (!a.known || !b.known) return detail::UnknownFrom(a, b);
  if (b.value == -1) return Dim(0) - a;
  const bool rounded_up = a.value % b.value != 0 && (a.value < 0) != (b.value < 0);
  return a.value / b.value - (rounded_up ? 1 : 0);
}

inline Dim Min(const Dim& a, const Dim& b) {
  return a.known && b.known ? (a.value < b.value ? a : b) : detail::UnknownFrom(a, b);
}

inline Dim Max(const Dim& a, const Dim& b) {
  return a.known && b.known ? (a.value < b.value ? b : a) : detail::UnknownFrom(a, b);
}

inline Dim AtMost(Dim bound) {
  if (bound.named()) return Dim::Unknown();
  bound.bounded = bound.known || bound.bounded;
  bound.known = false;
  return bound;
}

inline Dim Rank(const Shape& shape) {
  return shape.ranked && shape.Fault() == nullptr ? Dim(shape.size()) : Dim::Unknown(shape.Fault());
}

inline Dim Numel(const Shape& shape) {
  if (!shape.ranked || shape.Fault() != nullptr) return Dim::Unknown(shape.Fault());
  Dim product(1);
  bool exact = true;
  for (const Dim& dim : shape.dims) {
    if (dim.known && dim.value == 0) return dim;
    exact = exact && dim.known;
    product = product * (dim.bounded ? Dim(dim.value) : dim);
  }
  // Bounds that overflow are no fault: the real sizes may be small.
  return exact ? product : product.known ? AtMost(product) : Dim::Unknown();
}

template <typename... Dims>
Shape List(const Dims&... dims) {
  Shape shape;
  shape.dims = std::vector<Dim>{Dim(dims)...};
  return shape;
}

inline Shape operator+(Shape a, const Shape& b) {
  const char* fault = a.size() + b.size() > 4096 ? "a list is too long" : detail::Either(a.Fault(), b.Fault());
  if (fault != nullptr || !a.ranked || !b.ranked) return Shape::Unknown(fault);
  a.dims.insert(a.dims.end(), b.dims.begin(), b.dims.end());
  return a;
}

inline Shape Slice(const Shape& shape, const Dim& begin, const Dim& end) {
  const char* fault = detail::Either(shape.Fault(), detail::Either(begin.error, end.error));
  if (fault != nullptr || !shape.ranked || !begin.known || !end.known) return Shape::Unknown(fault);
  Shape part;
  for (int64_t i = detail::Clamp(begin.value, shape.size()); i < detail::Clamp(end.value, shape.size()); ++i) {
    part.dims.push_back(shape[i]);
  }
  return part;
}

inline Shape WithDim(Shape shape, const Dim& axis, const Dim& size) {
  const char* fault = detail::Either(shape[axis].error, size.error);
  if (fault != nullptr || !shape.ranked) return Shape::Unknown(fault);
  if (!axis.known) shape.dims.assign(shape.dims.size(), Dim::Unknown());
  if (axis.known) shape.dims[static_cast<size_t>(detail::Clamp(axis.value, shape.size()))] = size;
  return shape;
}

// Without the given axes, or with size 1 there. No axes means all of them.
inline Shape Reduce(const Shape& shape, const Shape& axes, bool keep_dims) {
  const char* fault = detail::Either(shape.Fault(), axes.Fault());
  if (fault != nullptr) return Shape::Unknown(fault);
  if (!shape.ranked) return axes.ranked && axes.dims.empty() && !keep_dims ? Shape() : Shape::Unknown();
  std::vector<bool> reduced(shape.dims.size(), axes.ranked && axes.dims.empty());
  bool certain = axes.ranked;
  for (const Dim& axis : axes.dims) {
    if (shape[axis].error != nullptr) return Shape::Unknown(shape[axis].error);
    if (axis.known) reduced[static_cast<size_t>(detail::Clamp(axis.value, shape.size()))] = true;
    certain = certain && axis.known;
  }
  Shape result;
  if (!certain && !keep_dims) {
    // Several axes may repeat, so they do not tell how many sizes are left.
    if (axes.size() != 1 && shape.size() > 1) return Shape::Unknown();
    for (int64_t i = 1; i < shape.size(); ++i) result.dims.push_back(Dim::Unknown());
    return result;
  }
  for (size_t i = 0; i < shape.dims.size(); ++i) {
    const bool stays = certain || (shape.dims[i].known && shape.dims[i].value == 1);
    if (!reduced[i] || keep_dims) result.dims.push_back(reduced[i] ? Dim(1) : stays ? shape.dims[i] : Dim::Unknown());
  }
  return result;
}

// NumPy's rule. An unknown size yields to any size but 1, since it must equal that size or be 1 itself.
inline Shape Broadcast(const Shape& a, const Shape& b) {
  const char* fault = detail::Either(a.Fault(), b.Fault());
  if (fault != nullptr || !a.ranked || !b.ranked) return Shape::Unknown(fault);
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& other = a.size() >= b.size() ? b : a;
  const size_t offset = result.dims.size() - other.dims.size();
  for (size_t i = 0; i < other.dims.size(); ++i) {
    Dim& mine = result.dims[offset + i];
    const Dim& theirs = other.dims[i];
    if (theirs.known && theirs.value == 1) continue;
    if (mine.named() && theirs.named() && mine.value == theirs.value) continue;
    if (!mine.known && !theirs.known) {
      mine = mine.bounded && theirs.bounded ? AtMost(Max(mine.value, theirs.value)) : Dim::Unknown();
    } else if (!mine.known || mine.value == 1) {
      mine = theirs;
    } else if (theirs.known && theirs.value != mine.value) {
      return Shape::Unknown("the shapes cannot be broadcast together");
    }
  }
  return result;
}

template <typename... More>
Shape Broadcast(const Shape& a, const Shape& b, const Shape& c, const More&... more) {
  return Broadcast(Broadcast(a, b), c, more...);
}

// Every tensor of every port, end to end along an axis. Their other sizes must agree.
inline Shape Concat(const std::vector<std::vector<Shape>>& ports, const Dim& axis) {
  Shape result = Shape::Unknown("there is no tensor to concatenate");
  Dim total(0);
  for (const std::vector<Shape>& tensors : ports) {
    for (const Shape& shape : tensors) {
      if (shape[axis].error != nullptr) return Shape::Unknown(shape[axis].error);
      total = total + shape[axis];
      const Shape others = WithDim(shape, axis, 0);
      if (!result.ranked) result = others;
      if (!others.ranked) continue;
      if (others.size() != result.size()) return Shape::Unknown("the ranks differ");
      for (size_t i = 0; i < others.dims.size(); ++i) {
        if (!others.dims[i].known) continue;
        if (result.dims[i].known && result.dims[i].value != others.dims[i].value) {
          return Shape::Unknown("the sizes differ outside the axis");
        }
        result.dims[i] = others.dims[i];
      }
    }
  }
  return WithDim(result, axis, total);
}

}  // namespace rules
}  // namespace msopgen

#include "rule_functions.h"

#endif  // MSOPGEN_SHAPE_RULES_H_
