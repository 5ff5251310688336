// The reductions of formulas, over any axes. Within a tile, halves are combined pairwise. From tile to tile, a sum
// carries its rounding error along.
#ifndef MSOPGEN_FORMULA_REDUCTION_H_
#define MSOPGEN_FORMULA_REDUCTION_H_

#include "msopgen_formula_pass.h"

namespace msopgen {
namespace formula {

enum Reducing { kSum, kMean, kProd, kAmax, kAmin };

namespace detail {

template <Reducing kHow, typename T>
class Totals : public Pass {
 public:
  template <typename... Ports>
  __aicore__ inline Totals(Core& core, const Ports&... operands) : Pass(core, operands...) {
    if (job_ == last_job_) return;
    const Ints offsets = Kept<int32_t>(kOffsets);
    const uint32_t lanes = RoundUp(Extent(-1, chunk_) / 2 + 1, kLanes);
    AscendC::CreateVecIndex(offsets, 0, lanes);
    AscendC::Muls(offsets, offsets, static_cast<int32_t>(sizeof(T)), lanes);
    if (head_[kResultTable] != kNone) FillTable(head_[kResultTable], -1, head_[kResultAxes]);
    step_ = FirstStep(0);
  }

  __aicore__ inline bool Next() {
    for (; job_ < last_job_; ++job_, step_ = FirstStep(0)) {
      MoveTo(job_ % groups_, step_);
      if (step_ < FirstStep(1)) {
        CopyIn();
        return true;
      }
      CopyOut();
    }
    return false;
  }

  // Takes the terms of this tile, and overwrites them.
  __aicore__ inline void Take(const LocalTensor<T>& terms) {
    const uint32_t results = Extent(head_[kResultAxes], rows_);
    const uint32_t width = Extent(head_[kResultAxes], chunk_);
    uint32_t height = count_ / results;
    const int64_t table = head_[kResultTable];
    const LocalTensor<T> rows = table == kNone ? terms : Scratch<T>(0);
    if (table != kNone) AscendC::Gather(rows, terms, Kept<uint32_t>(table), 0, height * width);
    while (height > 1) {
      // A multiple of eight rows ends on a block. Where the upper ones do not start on one, Gather moves them.
      const uint32_t lower = height > 16 ? RoundUp((height + 1) / 2, 8u) : height > 8 ? 8 : (height + 1) / 2;
      const uint32_t upper = (height - lower) * width;
      const bool is_aligned = lower * width % 8 == 0;
      if (!is_aligned) AscendC::Gather(Scratch<T>(1), rows, Kept<uint32_t>(kOffsets), lower * width * sizeof(T), upper);
      Combine(rows, is_aligned ? rows[lower * width] : Scratch<T>(1), upper);
      height = lower;
    }
    n = RoundUp(results, kLanes);
    Accumulate(rows);
    core_.in_queue.FreeTensor(in_);
    ++step_;
  }

 protected:
  __aicore__ inline bool IsPartial() const { return head_[kParts] > 1; }

 private:
  // The first kept tensors.
  enum { kOffsets, kTotal, kError };
  static constexpr bool kCompensates = (kHow == kSum || kHow == kMean) && kSame<T, float>;

  // Of the current job's part, or of the part after it.
  __aicore__ inline int64_t FirstStep(int64_t next) const { return steps_ * (job_ / groups_ + next) / head_[kParts]; }

  __aicore__ static inline void Combine(const LocalTensor<T>& total, const LocalTensor<T>& other, uint32_t count) {
    if constexpr (kHow == kProd) AscendC::Mul(total, total, other, count);
    if constexpr (kHow == kAmax) AscendC::Max(total, total, other, count);
    if constexpr (kHow == kAmin) AscendC::Min(total, total, other, count);
    if constexpr (kHow == kSum || kHow == kMean) AscendC::Add(total, total, other, count);
  }

  __aicore__ inline void Accumulate(const LocalTensor<T>& part) {
    const LocalTensor<T> total = Kept<T>(kTotal);
    if (step_ == FirstStep(0)) return Copy(total, part, *this);
    if constexpr (kCompensates) {
      const Floats error = Kept<float>(kError), sum = Scratch(1);
      if (step_ > FirstStep(0) + 1) AscendC::Sub(part, part, error, n);
      AscendC::Add(sum, total, part, n);
      AscendC::Sub(error, sum, total, n);
      AscendC::Sub(error, error, part, n);
      Copy(total, sum, *this);
      // An infinite sum has no error to carry.
      AscendC::Abs(sum, error, n);
      AscendC::CompareScalar(As<uint8_t>(part), sum, kInfinity, CMPMODE::LT, n);
      Where(error, As<uint8_t>(part), error, 0.0f, *this);
    } else {
      Combine(total, part, n);
    }
  }

  __aicore__ inline void CopyOut() {
    const int64_t axes = head_[kResultAxes];
    const uint32_t results = Extent(axes, rows_);
    n = RoundUp(results, kLanes);
    LocalTensor<T> out = core_.out_queue.template AllocTensor<T>();
    if (steps_ == 0) AscendC::Duplicate(Kept<T>(kTotal), static_cast<T>(kHow == kProd ? 1 : 0), n);
    if constexpr (kHow == kMean) {
      AscendC::Duplicate(out, Core::FromBits<float>(head_[kDivisor]), n);
      AscendC::Div(out, Kept<T>(kTotal), out, n);
    } else {
      Copy(out, Kept<T>(kTotal), *this);
    }
    core_.out_queue.EnQue(out);
    out = core_.out_queue.template DeQue<T>();
    int64_t all_results = 1;
    for (uint32_t axis = 0; axis < rank_; ++axis) all_results *= Has(axes, axis) ? head_[kSizes + axis] : 1;
    const int64_t offset = job_ / groups_ * all_results + Offset(axes);
    core_.CopyOut(core_.Workspace(head_[kResultOffset]) + offset * sizeof(T), As<uint8_t>(out), results * sizeof(T));
    core_.out_queue.FreeTensor(out);
  }

  int64_t step_ = 0;
};

}  // namespace detail

// for (Reduction<kSum, float> pass(core, operands...); pass.Next();) { ...; pass.Take(terms); }
template <Reducing kHow, typename T>
class Reduction : public detail::Totals<kHow, T> {
 public:
  template <typename... Ports>
  __aicore__ inline Reduction(Core& core, const Ports&... operands) : detail::Totals<kHow, T>(core, operands...) {}

  __aicore__ inline bool Next() {
    if (detail::Totals<kHow, T>::Next()) return true;
    Core& core = this->core_;
    core.AwaitResults();
    // With fewer results than cores, each core has reduced a part of the terms.
    const Global<T> parts = core.Tensor<T>(core.Workspace(this->head_[kResultOffset]));
    for (detail::Totals<kHow, T> pass(core, parts); pass.Next();) pass.Take(pass.template Load<T>(parts, 0));
    if (this->IsPartial()) core.AwaitResults();
    return false;
  }
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_REDUCTION_H_
