// Pairs of reductions of which the second needs the first. Where a row takes several tiles, the second is taken about
// what the first is so far, and corrected as that changes. That saves a pass.
#ifndef MSOPGEN_FORMULA_PAIRS_H_
#define MSOPGEN_FORMULA_PAIRS_H_

#include "msopgen_formula_reduction.h"

namespace msopgen {
namespace formula {

// amax(x), and in a long row also sum(exp(x - amax(x))).
__aicore__ inline void ReduceForSoftmax(const Result<float>& amax, const Result<float>& sum, Floats x, Tile& tile) {
  if ((tile.pass.rescaled >> sum.number & 1) == 0) return Reduce<kAmax>(amax, x, tile);
  const Lanes lanes = tile.Of(tile.result_lanes);
  const Floats top = detail::Kept<float>(amax, 0, tile), part = detail::Kept<float>(amax, 1, tile);
  const Floats shift = detail::Kept<float>(amax, 2, tile), total = detail::Kept<float>(sum, 0, tile);
  const Floats e = tile.Scratch(0);
  if (tile.pass.combines) x = tile.Load(Operand<float>{amax.number}, tile.Work<float>(0));
  detail::Fold<kAmax, float>(tile.IsFirstStep() ? top : part, x, tile, tile);
  if (!tile.IsFirstStep()) {
    Max(top, top, part, lanes);
    Maxs(part, top, -kLargest, lanes);
    Sub(shift, shift, part, lanes);
    Exp(shift, shift, lanes);
    Mul(total, total, shift, lanes);
  }
  // Finite, so that a tile of nothing but -inf adds 0.
  Maxs(shift, top, -kLargest, lanes);
  Apply<kSub>(e, Repeated{x, tile.grid.pitch, false}, Across(shift, tile), tile.grid);
  Exp(e, e, tile);
  if (tile.pass.combines) Mul(e, e, tile.Load(Operand<float>{sum.number}, tile.Work<float>(1)), tile);
  detail::Fold<kSum, float>(tile.IsFirstStep() ? total : part, e, tile, tile.After(1));
  if (!tile.IsFirstStep()) Add(total, total, part, lanes);
  if (!tile.IsLastStep()) return;
  if (!tile.pass.leaves_parts) {
    // A whole row of -inf gives NaN.
    Sub(shift, shift, top, lanes);
    Exp(shift, shift, lanes);
    Mul(total, total, shift, lanes);
  }
  tile.Store(amax, top);
  tile.Store(sum, total);
}

// mean(x), and in a long row also the sum or mean of (x - mean(x)) ** 2. Each tile's squares are about its own mean, so
// nothing cancels. Cores that share a row leave their sums, their squares and their counts of terms.
template <Reducing kHow>
__aicore__ inline void ReduceForVariance(const Result<float>& mean, const Result<float>& squares,
                                         const Result<float>& counts, Floats x, Tile& tile) {
  const PassPlan& pass = tile.pass;
  if ((pass.rescaled >> squares.number & 1) == 0) return Reduce<kMean>(mean, x, tile);
  const Lanes lanes = tile.Of(tile.result_lanes);
  const uint32_t into = tile.IsFirstStep() ? 0 : 1;  // the total, or the part that is added to it
  const Floats sum = detail::Kept<float>(mean, into, tile), own = detail::Kept<float>(squares, into, tile);
  const Floats centre = detail::Kept<float>(counts, 0, tile), gap = detail::Kept<float>(counts, 1, tile);
  const Floats d = tile.Scratch(0);
  const float weight = pass.combines ? pass.term_count / static_cast<float>(pass.sizes[pass.folded_axis]) : 1.0f;
  const float before = weight * static_cast<float>(tile.terms_before), here = weight * static_cast<float>(tile.Terms());
  Floats weights = d;
  if (pass.combines) x = tile.Load(Operand<float>{mean.number}, tile.Work<float>(0));
  detail::Fold<kSum, float>(sum, x, tile, tile);
  Muls(centre, sum, 1.0f / here, lanes);
  if (pass.combines) {
    weights = tile.Load(Operand<float>{counts.number}, tile.Work<float>(1));
    Div(d, x, weights, tile);
  }
  Apply<kSub>(d, Repeated{pass.combines ? d : x, tile.grid.pitch, false}, Across(centre, tile), tile.grid);
  Mul(d, d, d, tile);
  if (pass.combines) {
    Mul(d, d, weights, tile);
    Add(d, d, tile.Load(Operand<float>{squares.number}, tile.Work<float>(0)), tile);
  }
  detail::Fold<kSum, float>(own, d, tile, tile.After(1));
  if (!tile.IsFirstStep()) {
    Muls(gap, detail::Kept<float>(mean, 0, tile), 1.0f / before, lanes);
    Sub(gap, gap, centre, lanes);
    Mul(gap, gap, gap, lanes);
    Axpy(own, gap, here * (before / (before + here)), lanes);
  }
  detail::Accumulate(mean, tile);
  detail::Accumulate(squares, tile);
  if (!tile.IsLastStep()) return;
  detail::Average(mean, tile);
  if constexpr (kHow == kMean) detail::Average(squares, tile);
  tile.Store(mean, detail::Kept<float>(mean, 0, tile));
  tile.Store(squares, detail::Kept<float>(squares, 0, tile));
  if (!pass.leaves_parts) return;
  Fill(gap, before + here, lanes);
  tile.Store(counts, gap);
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PAIRS_H_
