// The reductions and scans of formulas. Within a tile, terms are combined pairwise or in blocks of eight. From tile to
// tile, a sum carries its rounding error along.
#ifndef MSOPGEN_FORMULA_REDUCTION_H_
#define MSOPGEN_FORMULA_REDUCTION_H_

#include "msopgen_formula_tile.h"

namespace msopgen {
namespace formula {

enum Reducing { kSum, kMean, kProd, kAmax, kAmin };

// A statistic of each row, or of each column, as an operand of a whole tile.
__aicore__ inline Repeated Across(const Floats& statistic, const Tile& tile) {
  if (tile.pass.folding == kDownColumns) return {statistic, 0, false};
  return ToBlocks(tile.core.At(tile.pass.blocks_at), statistic, tile.grid.rows, tile);
}

template <typename T>
__aicore__ inline void Spread(const LocalTensor<T>& y, const LocalTensor<T>& statistic, const Tile& tile) {
  tile.pass.holds_rows ? Repeat(As<float>(y), Across(As<float>(statistic), tile), tile.grid) : Copy(y, statistic, tile);
}

template <typename T>
__aicore__ inline void Spread(const Wide<T>& y, const Wide<T>& statistic, const Tile& tile) {
  Spread(y.low, statistic.low, tile);
  Spread(y.high, statistic.high, tile);
}

// Arithmetic between a tile and a statistic, which is never spread out.
template <Arithmetic kHow, bool kStatisticFirst = false>
__aicore__ inline void WithRows(const Floats& y, const Floats& x, const Floats& statistic, const Tile& tile) {
  const bool holds_rows = tile.pass.holds_rows;
  const Grid grid = holds_rows ? tile.grid : Grid{1, tile.n, tile.n};
  const Repeated own = {x, grid.pitch, false};
  const Repeated other = holds_rows ? Across(statistic, tile) : Repeated{statistic, grid.pitch, false};
  Apply<kHow>(y, kStatisticFirst ? other : own, kStatisticFirst ? own : other, grid);
}

namespace detail {

template <Reducing kHow, typename Tensor>
__aicore__ inline void Combine(const Tensor& y, const Tensor& a, const Tensor& b, const Lanes& lanes) {
  if constexpr (kHow == kProd) Mul(y, a, b, lanes);
  if constexpr (kHow == kAmax) Max(y, a, b, lanes);
  if constexpr (kHow == kAmin) Min(y, a, b, lanes);
  if constexpr (kHow == kSum || kHow == kMean) Add(y, a, b, lanes);
}

template <Reducing kHow, typename Choice>
__aicore__ inline void ReduceBlocks(const Floats& y, const Floats& x, Choice mask, int32_t repeats, int32_t y_stride,
                                    int32_t x_stride) {
  if constexpr (kHow == kAmax) AscendC::BlockReduceMax(y, x, repeats, mask, y_stride, 1, x_stride);
  if constexpr (kHow == kAmin) AscendC::BlockReduceMin(y, x, repeats, mask, y_stride, 1, x_stride);
  if constexpr (kHow == kSum || kHow == kMean) AscendC::BlockReduceSum(y, x, repeats, mask, y_stride, 1, x_stride);
}

// Each round leaves an eighth of every row.
template <Reducing kHow>
__aicore__ inline void FoldBlocks(const Floats& y, Floats x, const Tile& tile) {
  Grid grid = tile.grid;
  for (bool odd = false; grid.pitch > kBlockLanes; odd = !odd) {
    const Floats to = tile.core.At(odd ? tile.pass.blocks_at : tile.pass.spare_at);
    const uint32_t width = (grid.width + kBlockLanes - 1) / kBlockLanes, pitch = RoundUp(width, kBlockLanes);
    if (grid.width == pitch * kBlockLanes && grid.pitch == grid.width) grid = {1, grid.rows * grid.width, 0};
    for (Strips s(grid, 0); s.Next();) {
      ReduceBlocks<kHow>(to[s.row * pitch + s.column / kBlockLanes], x[s.Start(grid.pitch)],
                         static_cast<int32_t>(s.lanes), s.repeats, s.down ? pitch / kBlockLanes : 1,
                         s.down ? grid.pitch / kBlockLanes : kBlockLanes);
    }
    Barrier();
    x = to;
    grid = {tile.grid.rows, width, pitch};
  }
  uint64_t mask[] = {((uint64_t{1} << grid.width) - 1) * 0x0101010101010101, 0};
  ReduceBlocks<kHow>(y, x, mask, (grid.rows + kBlockLanes - 1) / kBlockLanes, 1, kBlockLanes);
  Barrier();
}

// The same element of each row, by offsets that lead to the rows' first.
template <typename T>
__aicore__ inline void Column(const LocalTensor<T>& y, const LocalTensor<T>& x, const Ints& offsets, uint32_t column,
                              const Lanes& lanes) {
  Gather(y, x, offsets, column * sizeof(T), lanes);
}

template <typename T>
__aicore__ inline void Column(const Wide<T>& y, const Wide<T>& x, const Ints& offsets, uint32_t column,
                              const Lanes& lanes) {
  Column(y.low, x.low, offsets, column, lanes);
  Column(y.high, x.high, offsets, column, lanes);
}

// For what has no instruction: each row's halves are combined until a block is left.
template <Reducing kHow, typename T>
__aicore__ inline void FoldHalves(const TensorOf<T>& y, const TensorOf<T>& x, const Tile& tile, const Lanes& lanes) {
  const Grid grid = tile.grid;
  const TensorOf<T> copy = lanes.Scratch<T>(0);
  const Lanes others = lanes.After(Held<T>::kSlots), each = others.Of(grid.rows);
  Copy(copy, x, lanes);
  for (uint32_t start = 0; start < grid.rows * grid.pitch; start += grid.pitch) {
    for (uint32_t width = grid.width, lower; width > kBlockLanes; width = lower) {
      lower = RoundUp((width + 1) / 2, kBlockLanes);
      Combine<kHow>(copy[start], copy[start], copy[start + lower], others.Of(width - lower));
    }
  }
  const Ints offsets = tile.core.At<int32_t>(tile.pass.blocks_at);
  const TensorOf<T> column = Held<T>::In(tile.core.At(tile.pass.spare_at), tile.pass.total_length);
  CountFrom(offsets, 0, each);
  Muls(offsets, offsets, static_cast<int32_t>(grid.pitch * sizeof(float)), each);
  for (uint32_t i = 0; i < Least(grid.width, kBlockLanes); ++i) {
    Column(i == 0 ? y : column, copy, offsets, i, each);
    if (i > 0) Combine<kHow>(y, y, column, each);
  }
}

// The upper rows are combined with the lower, until one is left.
template <Reducing kHow, typename T>
__aicore__ inline void FoldColumns(const TensorOf<T>& y, TensorOf<T> x, const Grid& grid, const Lanes& lanes) {
  const TensorOf<T> spare = lanes.Scratch<T>(0);
  const Lanes others = lanes.After(Held<T>::kSlots);
  if (grid.rows == 1) Copy(y, x, lanes.Of(grid.width));
  for (uint32_t rows = grid.rows, lower; rows > 1; rows = lower, x = spare) {
    lower = (rows + 1) / 2;
    const uint32_t paired = (rows - lower) * grid.pitch;
    if (rows == grid.rows && rows % 2 == 1) Copy(spare[paired], x[paired], lanes.Of(grid.pitch));
    Combine<kHow>(lower == 1 ? y : spare, x, x[lower * grid.pitch], others.Of(lower == 1 ? grid.width : paired));
  }
}

template <Reducing kHow, typename T>
__aicore__ inline void Fold(const TensorOf<T>& y, const TensorOf<T>& x, const Tile& tile, const Lanes& lanes) {
  if (tile.pass.folding == kDownColumns) {
    FoldColumns<kHow, T>(y, x, tile.grid, lanes);
  } else if constexpr (kSame<T, float> && kHow != kProd) {
    FoldBlocks<kHow>(y, x, tile);
  } else {
    FoldHalves<kHow, T>(y, x, tile, lanes);
  }
}

// What a reduction keeps from tile to tile: its total, this tile's part, and one more.
template <typename T, typename Stored>
__aicore__ inline TensorOf<T> Kept(const Result<Stored>& result, uint32_t index, const Tile& tile) {
  const uint32_t length = tile.pass.total_length;
  return Held<T>::In(tile.core.At(tile.AccessOf(result).kept_at)[index * Held<T>::kSlots * length], length);
}

__aicore__ inline void AddWithCarry(const Floats& total, const Floats& part, const Floats& error, const Tile& tile) {
  const Lanes lanes = tile.Of(tile.result_lanes);
  const Mask is_finite = tile.core.At<uint8_t>(tile.pass.blocks_at);
  Sub(part, part, error, lanes);
  Copy(error, total, lanes);
  Add(total, total, part, lanes);
  Sub(error, total, error, lanes);
  Sub(error, error, part, lanes);
  // An infinite sum has no error to carry.
  Abs(part, error, lanes);
  Compare(is_finite, part, kLargest, CMPMODE::LT, lanes);
  Where(error, is_finite, error, 0.0f, lanes);
}

}  // namespace detail

// Takes the terms of this tile. The result is an operand of the steps that follow, in this pass or a later one.
template <Reducing kHow, typename T>
__aicore__ inline void Reduce(const Result<T>& result, TensorOf<T> terms, Tile& tile) {
  const PassPlan& pass = tile.pass;
  if (!tile.Runs(result) || (pass.rescaled >> result.number & 1) != 0) return;
  constexpr bool kCarries = (kHow == kSum || kHow == kMean) && kSame<T, float>;
  const Lanes lanes = tile.Of(tile.result_lanes);
  const TensorOf<T> total = detail::Kept<T>(result, 0, tile), part = detail::Kept<T>(result, 1, tile);
  if (pass.combines) terms = tile.Load(Operand<T>{result.number}, tile.Work<T>(0));
  if (pass.term_count == 0) {
    Fill(total, kHow == kProd ? 1 : 0, lanes);
  } else {
    detail::Fold<kHow, T>(tile.IsFirstStep() ? total : part, terms, tile, tile);
  }
  if constexpr (kCarries) {
    const Floats error = detail::Kept<T>(result, 2, tile);
    if (tile.IsFirstStep() && !tile.IsLastStep()) Fill(error, 0.0f, lanes);
    if (!tile.IsFirstStep()) detail::AddWithCarry(total, part, error, tile);
  } else if (!tile.IsFirstStep()) {
    detail::Combine<kHow>(total, total, part, lanes);
  }
  if (!tile.IsLastStep()) return;
  if constexpr (kHow == kMean) {
    const int64_t count = static_cast<int64_t>(pass.term_count);
    if (pass.parts == 1 && count > 0 && (count & (count - 1)) == 0) {
      Muls(total, total, 1.0f / pass.term_count, lanes);
    } else if (pass.parts == 1) {
      Fill(part, pass.term_count, lanes);
      Div(total, total, part, lanes);
    }
  }
  tile.Store(result, total);
}

// amax(x), and where a row takes several tiles also sum(exp(x - amax(x))), which is rescaled as the maximum grows.
// That saves a pass over x.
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
  if (tile.pass.parts == 1) {
    // A whole row of -inf gives NaN.
    Sub(shift, shift, top, lanes);
    Exp(shift, shift, lanes);
    Mul(total, total, shift, lanes);
  }
  tile.Store(amax, top);
  tile.Store(sum, total);
}

// Down the columns of a tile, and on from the tile before it. The result must not share memory with the terms.
template <Reducing kHow, typename T, typename Stored>
__aicore__ inline void Scan(const TensorOf<T>& y, const TensorOf<T>& terms, const Result<Stored>& result, Tile& tile) {
  const uint32_t rows = tile.grid.rows, pitch = tile.grid.pitch;
  const TensorOf<T> carried = detail::Kept<T>(result, 0, tile), other = tile.Scratch<T>(0);
  const Lanes lanes = tile.After(Held<T>::kSlots), row = lanes.Of(tile.grid.width);
  Copy(y, terms, tile);
  if (!tile.IsFirstStep()) detail::Combine<kHow>(y, y, carried, row);
  if (pitch >= 4 * kLanes) {
    for (uint32_t at = pitch; at < rows * pitch; at += pitch) detail::Combine<kHow>(y[at], y[at], y[at - pitch], row);
  } else {
    // Short rows go all at once, with the distance doubling.
    for (uint32_t back = pitch; back < rows * pitch; back *= 2) {
      const Lanes later = lanes.Of(rows * pitch - back);
      Copy(other, y, later);
      detail::Combine<kHow>(y[back], y[back], other, later);
    }
  }
  Copy(carried, y[(rows - 1) * pitch], row);
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_REDUCTION_H_
