// Vector calls between a grid of rows and values that stand for a whole row or column of it.
#ifndef MSOPGEN_FORMULA_ROWS_H_
#define MSOPGEN_FORMULA_ROWS_H_

#include "msopgen_formula_lanes.h"

namespace msopgen {
namespace formula {

struct Grid {
  uint32_t rows, width;
  uint32_t pitch;  // from one row to the next, in whole blocks
};

// Covers a grid with few instructions. Each repeats either along one row, or down a strip of 64 columns.
class Strips {
 public:
  // `widest` is the largest pitch among the operands, since a repeat's stride has 8 bits.
  __aicore__ inline Strips(const Grid& grid, uint32_t widest)
      : down(grid.width / kLanes <= grid.rows * (grid.width % kLanes == 0 ? 1 : 2) && widest <= 255 * kBlockLanes),
        grid_(grid) {}

  __aicore__ inline bool Next() {
    column += down ? lanes : lanes * repeats;
    if (column >= grid_.width) {
      row += down ? repeats : 1;
      column = 0;
    }
    lanes = Least(grid_.width - column, kLanes);
    repeats = down ? Least(grid_.rows - row, 255u) : Least((grid_.width - column) / lanes, 255u);
    return row < grid_.rows;
  }

  // For an operand with that pitch: where this instruction starts, and the blocks from one repeat to the next.
  __aicore__ inline uint32_t Start(uint32_t pitch) const { return row * pitch + column; }
  __aicore__ inline uint8_t Stride(uint32_t pitch) const { return down ? pitch / kBlockLanes : kLanes / kBlockLanes; }

  const bool down;
  uint32_t row = 0, column = 0, lanes = 0, repeats = 0;

 private:
  const Grid grid_;
};

// An operand of a grid's instructions: rows with a pitch, which may be 0, or a block of equal values for each row.
struct Repeated {
  __aicore__ inline Floats At(const Strips& s) const { return values[per_row ? s.row * pitch : s.Start(pitch)]; }
  __aicore__ inline uint8_t BlockStride() const { return per_row ? 0 : 1; }
  __aicore__ inline uint8_t Stride(const Strips& s) const { return per_row && !s.down ? 0 : s.Stride(pitch); }

  Floats values;
  uint32_t pitch;
  bool per_row;
};

// Fills a block with each of `rows` values. Up to 8 more blocks are overwritten, and on the 310B as many again.
__aicore__ inline Repeated ToBlocks(const Floats& blocks, const Floats& values, uint32_t rows, const Lanes& lanes) {
  const Lanes all = lanes.Of(RoundUp(rows * kBlockLanes, kLanes));
#ifdef MSOPGEN_310B
  // Its manual lists no Brcb.
  const Ints offsets = As<int32_t>(blocks[all.n]);
  CountFrom(offsets, 0, all);
  AscendC::ShiftRight(offsets, offsets, 3, all.n);
  Barrier();
  Muls(offsets, offsets, sizeof(float), all);
  Gather(blocks, values, offsets, 0, all);
#else
  AscendC::Brcb(blocks, values, static_cast<uint8_t>(all.n / kLanes), AscendC::BrcbRepeatParams{1, 8});
  Barrier();
#endif
  return {blocks, kBlockLanes, true};
}

__aicore__ inline void Repeat(const Floats& y, const Repeated& x, const Grid& grid) {
  for (Strips s(grid, grid.pitch > x.pitch ? grid.pitch : x.pitch); s.Next();) {
    const AscendC::UnaryRepeatParams strides{1, x.BlockStride(), s.Stride(grid.pitch), x.Stride(s)};
    AscendC::Adds(As<int32_t>(y[s.Start(grid.pitch)]), As<int32_t>(x.At(s)), 0, uint64_t{s.lanes},
                  static_cast<uint8_t>(s.repeats), strides);
  }
  Barrier();
}

enum Arithmetic { kAdd, kSub, kMul, kDiv, kMax, kMin };

template <Arithmetic kHow>
__aicore__ inline void Apply(const Floats& y, const Repeated& a, const Repeated& b, const Grid& grid) {
  for (Strips s(grid, grid.pitch); s.Next();) {
    const AscendC::BinaryRepeatParams strides{1,           a.BlockStride(), b.BlockStride(), s.Stride(grid.pitch),
                                              a.Stride(s), b.Stride(s)};
    const Floats to = y[s.Start(grid.pitch)];
    const uint64_t mask = s.lanes;
    const uint8_t repeats = static_cast<uint8_t>(s.repeats);
    if constexpr (kHow == kAdd) AscendC::Add(to, a.At(s), b.At(s), mask, repeats, strides);
    if constexpr (kHow == kSub) AscendC::Sub(to, a.At(s), b.At(s), mask, repeats, strides);
    if constexpr (kHow == kMul) AscendC::Mul(to, a.At(s), b.At(s), mask, repeats, strides);
    if constexpr (kHow == kDiv) AscendC::Div(to, a.At(s), b.At(s), mask, repeats, strides);
    if constexpr (kHow == kMax) AscendC::Max(to, a.At(s), b.At(s), mask, repeats, strides);
    if constexpr (kHow == kMin) AscendC::Min(to, a.At(s), b.At(s), mask, repeats, strides);
  }
  Barrier();
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_ROWS_H_
