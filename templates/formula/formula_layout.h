// Where a tensor's elements lie. A view changes only that, and moves nothing.
#ifndef MSOPGEN_FORMULA_LAYOUT_H_
#define MSOPGEN_FORMULA_LAYOUT_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

// For what runs once in a call, where optimising would only slow the build.
#define MSOPGEN_ONCE __attribute__((cold, noinline))

namespace msopgen {
namespace formula {

using Dims = std::vector<int64_t>;

inline int64_t Count(const Dims& dims) {
  // Wrapping, since the other sizes of an empty tensor can be anything.
  uint64_t count = 1;
  for (int64_t size : dims) count *= static_cast<uint64_t>(size);
  return static_cast<int64_t>(count);
}

inline int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

MSOPGEN_ONCE inline std::string Text(const Dims& dims) {
  std::string text = "[";
  for (const int64_t& size : dims) text.append(&size == dims.data() ? "" : ", ").append(std::to_string(size));
  return text.append("]");
}

// In elements. A stride is 0 along an axis that is broadcast.
struct Layout {
  int64_t offset;
  Dims dims, strides;
};

MSOPGEN_ONCE inline Layout Dense(const Dims& dims) {
  Layout layout = {0, dims, dims};
  uint64_t stride = 1;
  for (size_t axis = dims.size(); axis-- > 0; stride *= static_cast<uint64_t>(dims[axis])) {
    layout.strides[axis] = static_cast<int64_t>(stride);
  }
  return layout;
}

const int64_t kOmitted = INT64_MIN;  // a bound that a slice leaves out

// NumPy's views, with their checks. The first error is remembered, and later calls stay safe.
class Views {
 public:
  MSOPGEN_ONCE void Fail(const std::string& problem) {
    if (error.empty()) error = problem;
  }

  // An integer that is to be combined with elements of type T.
  template <typename T>
  T Fit(const char* name, int64_t value) {
    if (!Holds<T>(value, std::is_integral<T>())) {
      Fail(name + (" is " + std::to_string(value)) + ", out of the dtype's range");
    }
    return T(value);
  }

  // Makes it count from the front.
  MSOPGEN_ONCE bool HasAxis(const Dims& dims, int64_t* axis) {
    const int64_t rank = static_cast<int64_t>(dims.size());
    const bool has = *axis >= -rank && *axis < rank;
    if (!has) Fail("shape " + Text(dims) + " has no axis " + std::to_string(*axis));
    if (has && *axis < 0) *axis += rank;
    return has;
  }

  MSOPGEN_ONCE Dims Broadcast(const Dims& a, const Dims& b) {
    Dims whole = a.size() < b.size() ? b : a;
    const Dims& other = a.size() < b.size() ? a : b;
    for (size_t axis = 0; axis < other.size(); ++axis) {
      int64_t& size = whole[whole.size() - other.size() + axis];
      if (size == 1) size = other[axis];
      if (other[axis] != 1 && other[axis] != size) Fail("shape " + Text(b) + " does not broadcast with " + Text(a));
    }
    return whole;
  }

  MSOPGEN_ONCE Layout Span(Layout view, int64_t axis, int64_t start, int64_t stop, int64_t step) {
    if (step == 0) Fail("the step of a slice is zero");
    if (step == 0 || !HasAxis(view.dims, &axis)) return view;
    if (step == kOmitted) step = 1;
    const int64_t size = view.dims[axis], lowest = step < 0 ? -1 : 0, highest = size + lowest;
    start = start == kOmitted ? (step < 0 ? highest : lowest) : Within(start, size, lowest);
    stop = stop == kOmitted ? (step < 0 ? lowest : highest) : Within(stop, size, lowest);
    const int64_t distance = step < 0 ? start - stop : stop - start;
    view.dims[axis] = distance > 0 ? 1 + (distance - 1) / (step < 0 ? -step : step) : 0;
    if (distance > 0) view.offset += start * view.strides[axis];
    if (view.dims[axis] > 1) view.strides[axis] *= step;
    return view;
  }

  MSOPGEN_ONCE Layout Pick(Layout view, int64_t axis, int64_t at) {
    if (!HasAxis(view.dims, &axis)) return view;
    if (at < -view.dims[axis] || at >= view.dims[axis]) {
      Fail("index " + std::to_string(at) + " is out of range in shape " + Text(view.dims));
      at = 0;
    }
    view.offset += (at < 0 ? at + view.dims[axis] : at) * view.strides[axis];
    view.dims.erase(view.dims.begin() + axis);
    view.strides.erase(view.strides.begin() + axis);
    return view;
  }

  MSOPGEN_ONCE Layout NewAxis(Layout view, int64_t axis) {
    view.dims.push_back(1);
    view.strides.push_back(0);
    if (!HasAxis(view.dims, &axis)) return view;
    std::rotate(view.dims.begin() + axis, view.dims.end() - 1, view.dims.end());
    std::rotate(view.strides.begin() + axis, view.strides.end() - 1, view.strides.end());
    return view;
  }

  MSOPGEN_ONCE Layout Transpose(const Layout& view, const Dims& permutation) {
    Layout turned = {view.offset, {}, {}};
    Dims seen(view.dims.size(), 0);
    for (int64_t axis : permutation) {
      if (!HasAxis(view.dims, &axis) || seen[axis]++ > 0) break;
      turned.dims.push_back(view.dims[axis]);
      turned.strides.push_back(view.strides[axis]);
    }
    if (permutation.size() == view.dims.size() && turned.dims.size() == view.dims.size()) return turned;
    Fail(Text(permutation) + " is no order of the axes of " + Text(view.dims));
    return view;
  }

  // Only of elements that lie one after another. One size may be -1.
  MSOPGEN_ONCE Layout Reshape(const Layout& view, const Dims& wanted) {
    Dims dims = wanted;
    const auto open = std::find(dims.begin(), dims.end(), -1);
    if (open != dims.end() && -Count(dims) > 0) *open = Count(view.dims) / -Count(dims);
    if (Count(dims) != Count(view.dims) || HasNegative(dims)) {
      Fail("shape " + Text(view.dims) + " cannot be reshaped to " + Text(wanted));
      return view;
    }
    Layout reshaped = Dense(dims);
    reshaped.offset = view.offset;
    return reshaped;
  }

  MSOPGEN_ONCE Layout BroadcastTo(const Layout& view, const Dims& dims) {
    Layout spread = {view.offset, dims, Dims(dims.size(), 0)};
    bool fits = view.dims.size() <= dims.size() && !HasNegative(dims);
    for (size_t back = 1; fits && back <= view.dims.size(); ++back) {
      const size_t own = view.dims.size() - back, axis = dims.size() - back;
      if (view.dims[own] != 1) spread.strides[axis] = view.strides[own];
      fits = view.dims[own] == 1 || view.dims[own] == dims[axis];
    }
    if (!fits) Fail("shape " + Text(view.dims) + " does not broadcast to " + Text(dims));
    return fits ? spread : view;
  }

  std::string error;

 private:
  template <typename T>
  static bool Holds(int64_t value, std::true_type) {
    return std::is_signed<T>::value ? static_cast<int64_t>(T(value)) == value : value >= 0;
  }

  template <typename T>
  static bool Holds(int64_t, std::false_type) { return true; }

  static int64_t Within(int64_t bound, int64_t size, int64_t lowest) {
    return std::max(lowest, std::min(bound < 0 ? bound + size : bound, size + lowest));
  }

  static bool HasNegative(const Dims& dims) { return !dims.empty() && *std::min_element(dims.begin(), dims.end()) < 0; }
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_LAYOUT_H_
