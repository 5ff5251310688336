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

// The tile's grid, with the padding of its rows where that saves each of them an instruction.
__aicore__ inline Grid Padded(const Grid& grid) {
  return {grid.rows, Least(RoundUp(grid.width, kLanes), grid.pitch), grid.pitch};
}

template <typename T>
__aicore__ inline void Spread(const LocalTensor<T>& y, const LocalTensor<T>& statistic, const Tile& tile) {
  if (tile.pass.holds_rows) {
    Repeat(As<float>(y), Across(As<float>(statistic), tile), tile.grid);
  } else {
    Repeat(As<float>(y), {As<float>(statistic), 0, tile.pass.has_single_statistics != 0}, {1, tile.n, 0});
  }
}

template <typename T>
__aicore__ inline void Spread(const Wide<T>& y, const Wide<T>& statistic, const Tile& tile) {
  Spread(y.low, statistic.low, tile);
  Spread(y.high, statistic.high, tile);
}

// Arithmetic between a tile and a statistic, which is never spread out.
template <Arithmetic kHow, bool kStatisticFirst = false>
__aicore__ inline void WithRows(const Floats& y, const Floats& x, const Floats& statistic, const Tile& tile) {
  const PassPlan& pass = tile.pass;
  const Grid grid = !pass.holds_rows ? Grid{1, tile.n, 0} : pass.folding == kAlongRows ? Padded(tile.grid) : tile.grid;
  const Repeated own = {x, grid.pitch, false};
  const Repeated other =
      pass.holds_rows ? Across(statistic, tile) : Repeated{statistic, 0, pass.has_single_statistics != 0};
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

// Reduces each block of a grid to one element, in rows that are `pitch` apart.
template <Reducing kHow>
__aicore__ inline void ReduceStrips(const Floats& y, uint32_t pitch, const Floats& x, const Grid& grid) {
  for (Strips s(grid, 0); s.Next();) {
    ReduceBlocks<kHow>(y[s.row * pitch + s.column / kBlockLanes], x[s.Start(grid.pitch)], static_cast<int32_t>(s.lanes),
                       s.repeats, s.down ? pitch / kBlockLanes : 1, s.down ? grid.pitch / kBlockLanes : kBlockLanes);
  }
  Barrier();
}

// For rows of one repeat. It is slow, but for a few rows not as slow as waiting for two rounds.
template <Reducing kHow>
__aicore__ inline bool ReduceRepeats([[maybe_unused]] const Floats& y, [[maybe_unused]] const Floats& x,
                                     [[maybe_unused]] const Grid& grid) {
#ifdef MSOPGEN_910B
  if (grid.rows > 4 || grid.width > kLanes || grid.pitch > kLanes) return false;
  const int32_t mask = grid.width, rows = grid.rows, stride = grid.pitch / kBlockLanes;
  constexpr auto kValues = AscendC::ReduceOrder::ORDER_ONLY_VALUE;
  if constexpr (kHow == kAmax) AscendC::WholeReduceMax(y, x, mask, rows, 1, 1, stride, kValues);
  if constexpr (kHow == kAmin) AscendC::WholeReduceMin(y, x, mask, rows, 1, 1, stride, kValues);
  if constexpr (kHow == kSum || kHow == kMean) AscendC::WholeReduceSum(y, x, mask, rows, 1, 1, stride);
  Barrier();
  return true;
#else
  return false;
#endif
}

// Each round leaves an eighth of every row.
template <Reducing kHow>
__aicore__ inline void FoldBlocks(const Floats& y, Floats x, const Tile& tile) {
  Grid grid = tile.grid;
  for (bool odd = false; grid.pitch > kBlockLanes; odd = !odd) {
    if (ReduceRepeats<kHow>(y, x, grid)) return;
    const Floats to = tile.core.At(odd ? tile.pass.blocks_at : tile.pass.spare_at);
    const uint32_t width = (grid.width + kBlockLanes - 1) / kBlockLanes, pitch = RoundUp(width, kBlockLanes);
    const bool ends_evenly = grid.width % kBlockLanes == 0;
    if (grid.pitch == pitch * kBlockLanes && (ends_evenly || grid.width > 3 * kLanes)) {
      // All rows go at once. The next round leaves out what their padding gives, unless that shares a block with terms.
      ReduceStrips<kHow>(to, 0, x, {1, grid.rows * grid.pitch, 0});
      const uint32_t last = grid.pitch - kLanes;
      const Grid ends = {grid.rows, grid.width - last, grid.pitch};
      if (!ends_evenly) ReduceStrips<kHow>(to[last / kBlockLanes], pitch, x[last], ends);
    } else {
      ReduceStrips<kHow>(to, pitch, x, grid);
    }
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

// Adds this tile's part to the total. A few tiles lose no more than pairs would.
__aicore__ inline void Accumulate(const Result<float>& result, const Tile& tile) {
  const Lanes lanes = tile.Of(tile.result_lanes);
  const Floats total = Kept<float>(result, 0, tile), part = Kept<float>(result, 1, tile);
  const Floats error = Kept<float>(result, 2, tile);
  const bool carries = tile.pass.steps > 8 * tile.pass.parts;
  if (tile.IsFirstStep() && carries) Fill(error, 0.0f, lanes);
  if (tile.IsFirstStep()) return;
  if (!carries) return Add(total, total, part, lanes);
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

// Divides a finished sum by the number of its terms.
__aicore__ inline void Average(const Result<float>& result, const Tile& tile) {
  const PassPlan& pass = tile.pass;
  const Floats total = Kept<float>(result, 0, tile), divisor = Kept<float>(result, 1, tile);
  const int64_t count = static_cast<int64_t>(pass.term_count);
  if (pass.leaves_parts) return;
  if (count > 0 && (count & (count - 1)) == 0) {
    return Muls(total, total, 1.0f / pass.term_count, tile.Of(tile.result_lanes));
  }
  if (pass.steps > 1 || tile.IsFirstTile()) Fill(divisor, pass.term_count, tile.Of(pass.total_length));
  Div(total, total, divisor, tile.Of(tile.result_lanes));
}

}  // namespace detail

// Takes the terms of this tile. The result is an operand of the steps that follow, in this pass or a later one.
template <Reducing kHow, typename T>
__aicore__ inline void Reduce(const Result<T>& result, TensorOf<T> terms, Tile& tile) {
  const PassPlan& pass = tile.pass;
  if (!tile.Runs(result) || (pass.rescaled >> result.number & 1) != 0) return;
  constexpr bool kIsSum = (kHow == kSum || kHow == kMean) && kSame<T, float>;
  const Lanes lanes = tile.Of(tile.result_lanes);
  const TensorOf<T> total = detail::Kept<T>(result, 0, tile), part = detail::Kept<T>(result, 1, tile);
  if (pass.combines) terms = tile.Load(Operand<T>{result.number}, tile.Work<T>(0));
  if (pass.term_count == 0) {
    Fill(total, kHow == kProd ? 1 : 0, lanes);
  } else {
    detail::Fold<kHow, T>(tile.IsFirstStep() ? total : part, terms, tile, tile);
  }
  if constexpr (kIsSum) {
    detail::Accumulate(result, tile);
  } else if (!tile.IsFirstStep()) {
    detail::Combine<kHow>(total, total, part, lanes);
  }
  if (!tile.IsLastStep()) return;
  if constexpr (kHow == kMean) detail::Average(result, tile);
  tile.Store(result, total);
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
