// The reductions and scans of formulas. Sums and products of floats are carried in double precision.
#ifndef MSOPGEN_FORMULA_REDUCTIONS_H_
#define MSOPGEN_FORMULA_REDUCTIONS_H_

#include "formula_program.h"

namespace msopgen {
namespace formula {

// `Op` has Start() and Combine().
template <typename Op, typename T, typename Carried, bool kHasIdentity>
struct Reduction {
  using Term = T;
  using Total = Carried;
  using Value = T;
  static const bool kMayBeEmpty = kHasIdentity;

  static T Finish(Total total, int64_t) { return T(total); }

  template <typename Part>
  static void Merge(const Part* __restrict terms, Total* __restrict totals, int64_t count) {
    for (int64_t i = 0; i < count; ++i) totals[i] = Op::Combine(totals[i], Total(terms[i]));
  }

  // In independent lanes, since the compiler may not reorder one running total.
  static Total Fold(const T* terms, int64_t count) {
    const int64_t width = 32;
    Total total = Op::Start();
    int64_t done = 0;
    if (count >= width) {
      Total lanes[width];
      for (; done < width; ++done) lanes[done] = Total(terms[done]);
      for (; done + width <= count; done += width) Merge(terms + done, lanes, width);
      Merge(lanes + 16, lanes, 16);
      Merge(lanes + 8, lanes, 8);
      for (; done + 8 <= count; done += 8) Merge(terms + done, lanes, 8);
      Merge(lanes + 4, lanes, 4);
      total = Op::Combine(Op::Combine(lanes[0], lanes[1]), Op::Combine(lanes[2], lanes[3]));
    }
    for (; done < count; ++done) total = Op::Combine(total, Total(terms[done]));
    return total;
  }
};

template <typename T, typename Total = typename Precise<T>::Type>
struct Sum : Reduction<Sum<T>, T, Total, true> {
  static Total Start() { return Total(); }
  static Total Combine(Total a, Total b) { return Add(a, b); }
};

template <typename T, typename Total = typename Precise<T>::Type>
struct Mean : Sum<T> {
  static T Finish(Total total, int64_t terms) { return T(total / static_cast<double>(terms)); }
};

template <typename T, typename Total = typename Precise<T>::Type>
struct Prod : Reduction<Prod<T>, T, Total, true> {
  static Total Start() { return Total(1); }
  static Total Combine(Total a, Total b) { return Mul(a, b); }
};

// Floats are compared as integers of the same order, which a compiler may regroup. Those of NaNs lie beyond both ends.
inline int32_t Ordered(int32_t bits) { return bits ^ (bits >> 31 & INT32_MAX); }

template <typename Op, typename T>
struct Extreme : Reduction<Op, T, T, false> {};

template <typename Op>
struct Extreme<Op, float> : Reduction<Op, float, float, false> {
  static float Fold(const float* terms, int64_t count) {
    int32_t least = INT32_MAX, most = INT32_MIN;
    for (int64_t i = 0; i < count; ++i) {
      least = std::min(least, Ordered(detail::BitsAs<int32_t>(terms[i])));
      most = std::max(most, Ordered(detail::BitsAs<int32_t>(terms[i])));
    }
    return Op::Combine(detail::BitsAs<float>(Ordered(least)), detail::BitsAs<float>(Ordered(most)));
  }
};

template <typename T>
struct Amax : Extreme<Amax<T>, T> {
  static T Start() { return Ends<T>::Lowest(); }
  static T Combine(T a, T b) { return Ends<T>::Greater(a, b); }
};

template <typename T>
struct Amin : Extreme<Amin<T>, T> {
  static T Start() { return Ends<T>::Highest(); }
  static T Combine(T a, T b) { return Ends<T>::Lesser(a, b); }
};

template <typename T>
struct Found {
  Found() {}
  explicit Found(T value, int64_t position = 0, int64_t count = 1) : best(value), at(position), seen(count) {}

  T best;
  int64_t at, seen;
};

// The first position of the extreme, which a NaN always is. Terms come in the order of their positions.
template <typename Best, typename T = typename Best::Term>
struct Search : Reduction<Search<Best>, T, Found<T>, false> {
  using Value = int64_t;

  static Found<T> Start() { return Found<T>(Best::Start(), 0, 0); }
  static int64_t Finish(Found<T> total, int64_t) { return total.at; }

  static Found<T> Combine(Found<T> a, Found<T> b) {
    const T best = Best::Combine(a.best, b.best);
    return Found<T>(best, Or(best == a.best, IsNan(a.best)) ? a.at : a.seen + b.at, a.seen + b.seen);
  }

  static Found<T> Fold(const T* terms, int64_t count) {
    const T best = Best::Fold(terms, count);
    int64_t at = 0;
    while (terms[at] != best && !IsNan(terms[at])) ++at;
    return Found<T>(best, at, count);
  }
};

template <typename T> using Argmax = Search<Amax<T>>;
template <typename T> using Argmin = Search<Amin<T>>;

// Its last access leads to the running totals. The body's tile comes after those of the operands.
class Accumulating : public Mapping {
 public:
  using Mapping::Mapping;

  void Run(Range elements, Range own, int64_t batches) override {
    const Access& access = *accesses.back();
    // Without batches of their own, the totals wait for the last of the others'.
    const bool is_cut = access.storage->batches > 1;
    const int64_t each = access.count / batches;
    held = is_cut ? Range{own.first * each, own.last * each} : Range{0, access.count};
    if (is_cut || own.first == 0) Start();
    Stage::Run(elements, own, batches);
    if (is_cut || own.last == batches) Finish();
  }

  int64_t terms = 0;  // of each total

 protected:
  virtual void Start() = 0;
  virtual void Finish() {}
  // `strip` says where the totals are of the tile's elements from `done` on.
  virtual void Take(const Strip& strip, int64_t done) = 0;

  void Compute(const Tile& tile) override {
    Mapping::Compute(tile);
    for (int64_t done = 0; done < tile.count;) {
      Strip strip = StripOf(tile, *accesses.back(), done);
      strip.offset += accesses.back()->storage->origin - held.first;
      Take(strip, done);
      done += strip.rows * strip.count;
    }
  }

  template <typename Op>
  typename Op::Total* Started() {
    const int64_t length = held.last - held.first;
    typename Op::Total* totals = totals_.Reserve<typename Op::Total>(length);
    for (int64_t i = 0; i < length; ++i) totals[i] = Op::Start();
    return totals;
  }

  Range held = {0, 0};  // the totals that are running

 private:
  Memory totals_;
};

template <typename Op>
class Reducing : public Accumulating {
 public:
  using Accumulating::Accumulating;

 protected:
  void Start() override {
    totals_ = Started<Op>();
    items.back() = tile_.Reserve<typename Op::Term>(std::min(count, kTileLength));
  }

  void Take(const Strip& strip, int64_t done) override {
    const typename Op::Term* run = static_cast<const typename Op::Term*>(items.back()) + done;
    for (int64_t row = 0; row < strip.rows; ++row, run += strip.count) {
      typename Op::Total* totals = totals_ + (strip.offset + row * strip.row_stride);
      if (strip.stride == 0) {
        *totals = Op::Combine(*totals, Op::Fold(run, strip.count));
      } else {
        Op::Merge(run, totals, strip.count);
      }
    }
  }

  void Finish() override {
    const Storage& storage = *accesses.back()->storage;
    typename Op::Value* results = static_cast<typename Op::Value*>(storage.data) + (held.first - storage.origin);
    for (int64_t i = 0, length = held.last - held.first; i < length; ++i) results[i] = Op::Finish(totals_[i], terms);
  }

 private:
  typename Op::Total* totals_ = nullptr;
  Memory tile_;
};

// Replaces each term in the result by the total so far.
template <typename Op>
class Scanning : public Accumulating {
 public:
  using Accumulating::Accumulating;

 protected:
  using T = typename Op::Term;
  using Total = typename Op::Total;

  void Start() override { totals_ = Started<Op>(); }

  void Take(const Strip& strip, int64_t done) override {
    T* __restrict run = static_cast<T*>(items[tiled - 1]) + done;
    for (int64_t row = 0; row < strip.rows; ++row, run += strip.count) {
      Total* __restrict totals = totals_ + (strip.offset + row * strip.row_stride);
      if (strip.stride == 0) {
        Total total = *totals;
        for (int64_t i = 0; i < strip.count; ++i) run[i] = T(total = Op::Combine(total, Total(run[i])));
        *totals = total;
      } else {
        for (int64_t i = 0; i < strip.count; ++i) run[i] = T(totals[i] = Op::Combine(totals[i], Total(run[i])));
      }
    }
  }

 private:
  Total* totals_ = nullptr;
};

enum class Empty { kAll, kNone };  // the axes that an empty list stands for

struct Over {
  Over(const char* text, const Dims& which, bool keeps, Empty none, bool shifts = false)
      : name(text), axes(which), keep_dims(keeps), empty(none), is_shift(shifts) {}

  const char* name;  // for messages
  Dims axes;
  bool keep_dims;
  Empty empty;
  bool is_shift;  // it only keeps exp() in range, so any result will do for no terms
};

MSOPGEN_ONCE inline const Place* Reduced(Program& program, Accumulating* stage, const Codec& codec, const Over& over,
                                         bool may_be_empty, Places operands) {
  program.Begin(stage, operands);
  const Dims whole = stage->dims;
  const int64_t rank = static_cast<int64_t>(whole.size());
  Dims reduced(whole.size(), over.axes.empty() && over.empty == Empty::kAll);
  for (int64_t axis : over.axes) {
    if (rank == 0 && (axis == 0 || axis == -1)) continue;  // as NumPy and PyTorch allow
    if (axis < -rank || axis >= rank) {
      program.Fail(over.name + (" reduces axes " + Text(over.axes)) + ", which do not fit shape " + Text(whole));
    }
    reduced[program.Axis(whole, axis)] = true;
  }
  Dims kept, dims, terms;
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    kept.push_back(reduced[axis] ? 1 : whole[axis]);
    if (over.keep_dims || !reduced[axis]) dims.push_back(kept.back());
    if (reduced[axis]) terms.push_back(whole[axis]);
  }
  stage->terms = Count(terms);
  if (stage->terms == 0 && !may_be_empty && !over.is_shift) {
    program.no_answer = over.name + (" has no elements along " + Text(over.axes)) + " of " + Text(whole);
  }
  const Place* result = program.Temporary(codec, dims);
  program.Attach(stage, result->storage, Dense(kept), true, false);
  program.Add(stage);
  return result;
}

MSOPGEN_ONCE inline const Place* Scanned(Program& program, Stage* stage, const Codec& codec, int64_t axis,
                                         Places operands) {
  program.Begin(stage, operands);
  const Place* result = program.Temporary(codec, stage->dims);
  Dims totals = stage->dims;
  totals[program.Axis(totals, axis)] = 1;
  program.Attach(stage, result->storage, result->layout, true, true);
  // So that a batch has whole runs of the axis.
  program.Attach(stage, result->storage, Dense(totals), true, false)->count = Count(totals);
  program.Add(stage);
  return result;
}

// `term` is given one element of each operand.
template <typename Op, typename Term, typename... Operands>
Array<typename Op::Value> Reduce(Program& program, const Over& over, Term term, Array<Operands>... operands) {
  Accumulating* stage = program.Own(new Reducing<Op>(program.Returning<typename Op::Term, Operands...>(term)));
  return {Reduced(program, stage, Codec::Of<typename Op::Value>(), over, Op::kMayBeEmpty, {operands.place...})};
}

template <typename Op>
Array<typename Op::Value> Reduce(Program& program, const Over& over, Array<typename Op::Term> terms) {
  Accumulating* stage = program.Own(new Reducing<Op>(nullptr));
  return {Reduced(program, stage, Codec::Of<typename Op::Value>(), over, Op::kMayBeEmpty, {terms.place})};
}

template <typename Op, typename Term, typename... Operands>
Array<typename Op::Term> Scan(Program& program, int64_t axis, Term term, Array<Operands>... operands) {
  Stage* stage = program.Own(new Scanning<Op>(program.Returning<typename Op::Term, Operands...>(term)));
  return {Scanned(program, stage, Codec::Of<typename Op::Term>(), axis, {operands.place...})};
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_REDUCTIONS_H_
