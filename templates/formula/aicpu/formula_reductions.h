// The reductions of formulas. Sums and products of floats are carried in double precision.
#ifndef MSOPGEN_FORMULA_REDUCTIONS_H_
#define MSOPGEN_FORMULA_REDUCTIONS_H_

#include "formula_tiles.h"

namespace msopgen {
namespace formula {

template <typename T>
struct Precise {
  using Type = typename std::conditional<std::is_same<T, float>::value, double, T>::type;
};

// Specialised for complex numbers.
template <typename T>
struct Ends {
  using Limits = std::numeric_limits<T>;
  static T Highest() { return Limits::has_infinity ? Limits::infinity() : Limits::max(); }
  static T Lowest() { return Limits::has_infinity ? -Limits::infinity() : Limits::lowest(); }
  static T Greater(T a, T b) { return Maximum(a, b); }
  static T Lesser(T a, T b) { return Minimum(a, b); }
};

template <typename T, typename Carried, bool kHasIdentity>
struct Reduction {
  using Value = T;
  using Total = Carried;
  static const bool kMayBeEmpty = kHasIdentity;
  static T Finish(Total total, int64_t) { return T(total); }
};

template <typename T, typename Total = typename Precise<T>::Type>
struct Sum : Reduction<T, Total, true> {
  static Total Start() { return Total(); }
  static Total Combine(Total a, Total b) { return Add(a, b); }
};

template <typename T, typename Total = typename Precise<T>::Type>
struct Mean : Sum<T> {
  static T Finish(Total total, int64_t terms) { return T(total / static_cast<double>(terms)); }
};

template <typename T, typename Total = typename Precise<T>::Type>
struct Prod : Reduction<T, Total, true> {
  static Total Start() { return Total(1); }
  static Total Combine(Total a, Total b) { return Mul(a, b); }
};

template <typename T>
struct Amax : Reduction<T, T, false> {
  static T Start() { return Ends<T>::Lowest(); }
  static T Combine(T a, T b) { return Ends<T>::Greater(a, b); }
};

template <typename T>
struct Amin : Reduction<T, T, false> {
  static T Start() { return Ends<T>::Highest(); }
  static T Combine(T a, T b) { return Ends<T>::Lesser(a, b); }
};

// Takes the terms of a reduction, tile by tile.
template <typename Op>
class Totals : public Channel {
 public:
  using T = typename Op::Value;
  using Item = T;
  using Total = typename Op::Total;

  explicit Totals(const Pass& pass) : terms_(pass.terms) {
    totals_.Reserve(pass.results);
    results_.Reserve(pass.results);
  }

  const T* results() const { return results_.data(); }

  void Start(const Pass& pass, Range rows) override {
    for (int64_t i : Results(pass, rows)) totals_.data()[i] = Op::Start();
  }

  void* Open(const Tile& tile) override { return tile_.Reserve(tile.count()); }

  void Close(const Tile& tile) override {
    Take(tile, tile.cut.axis, tile_.data(), totals_.data() + tile.offsets.back());
  }

  void Finish(const Pass& pass, Range rows) override {
    for (int64_t i : Results(pass, rows)) results_.data()[i] = Op::Finish(totals_.data()[i], terms_);
  }

 private:
  static Range Results(const Pass& pass, Range rows) {
    const int64_t stride = pass.axes[0].strides.back();
    return stride == 0 ? Range{0, pass.results} : Range{rows.first * stride, rows.last * stride};
  }

  __attribute__((noinline)) static const T* Take(const Tile& tile, size_t axis, const T* terms, Total* totals) {
    const int64_t size = tile.Size(axis);
    const int64_t stride = tile.pass->axes[axis].strides.back();
    if (axis + 1 < tile.pass->axes.size()) {
      for (int64_t i = 0; i < size; ++i) terms = Take(tile, axis + 1, terms, totals + i * stride);
      return terms;
    }
    if (stride == 0) {
      *totals = Op::Combine(*totals, Fold(terms, size));
    } else {
      Merge(terms, totals, size);
    }
    return terms + size;
  }

  static void Merge(const T* __restrict terms, Total* __restrict totals, int64_t count) {
    for (int64_t i = 0; i < count; ++i) totals[i] = Op::Combine(totals[i], Total(terms[i]));
  }

  // In independent lanes, since the compiler may not reorder one running total.
  static Total Fold(const T* terms, int64_t count) {
    const int64_t width = 32;
    Total total = Op::Start();
    int64_t done = 0;
    if (count >= 2 * width) {
      Total lanes[width];
      std::fill_n(lanes, width, total);
      for (; done + width <= count; done += width) Merge(terms + done, lanes, width);
      for (const Total& lane : lanes) total = Op::Combine(total, lane);
    }
    for (; done < count; ++done) total = Op::Combine(total, Total(terms[done]));
    return total;
  }

  int64_t terms_;
  Buffer<T> tile_;
  Buffer<Total> totals_;
  Buffer<T> results_;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_REDUCTIONS_H_
