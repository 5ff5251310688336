// The arithmetic that Mmad, Fixpipe and the Matmul object share.
#ifndef MSOPGEN_EMULATOR_CUBE_PRODUCTS_H_
#define MSOPGEN_EMULATOR_CUBE_PRODUCTS_H_

#include "../../api/emulated/cube.h"
#include "../../machine/access.h"

namespace AscendC::emu::cube {

// A fractal has 16 rows: of 32 bytes, or of 16 sums.
constexpr uint32_t kSide = 16, kFractal = kSide * kBlock, kSumRow = kSide * 4, kSumFractal = kSide * kSumRow;
constexpr uint64_t Pieces(uint64_t count, uint64_t each) { return (count + each - 1) / each; }
inline uint32_t PerBlock(Type type) { return kBlock * 8 / BitsOf(type); }
inline Type SumType(Type type) { return IsInteger(type) ? Type::kInt32 : Type::kFloat; }

// A factor, row by row. Floats hold every dtype that the cube takes.
struct Panel {
  void Reset(uint32_t height, uint32_t width);
  // Consecutive elements, along a row or down a column. `from.taints` is null if there are none.
  void Put(Type type, Bytes from, uint32_t row, uint32_t column, uint32_t count, bool down);
  void RoundToHf32();

  uint32_t rows = 0, columns = 0, stride = 0;
  std::vector<float> values;
  std::vector<Taint> row_taints, column_taints;
};
// The same bytes, without their taints if they have none.
Bytes Plain(Bytes bytes, uint64_t count);
inline Bytes Skip(Bytes bytes, uint64_t count) {
  return {bytes.data + count, bytes.taints ? bytes.taints + count : nullptr};
}

// As in the L0C Buffer: strips of 16 columns, `height` rows apart.
struct Sums {
  Bytes At(uint32_t row, uint32_t column) const {
    return start + ((uint64_t{column} / kSide * height + row) * kSide + column % kSide) * 4;
  }
  uint64_t Size() const { return Pieces(columns, kSide) * height * kSumRow; }
  Type type;
  uint32_t rows, columns, height;
  Bytes start;
};
// Every row becomes zeros, or the first `count` elements of a bias.
void Start(const Sums& sums, Type bias_type = Type::kOther, Bytes bias = {}, uint32_t count = 0);
void AddProduct(const Sums& sums, const Panel& a, const Panel& b);
void AnnounceProduct(const Issue& issue, uint64_t m, uint64_t n, uint64_t k);

// What becomes of sums on their way out.
struct Conversion {
  Type to;
  bool relu = false, quantises = false;
  uint64_t quantiser = 0;
  Bytes quantisers = {};  // one for each column, if not null
};
struct Layout {
  uint64_t offset, stride;  // in bytes: of the first element, and between rows or strips
  uint32_t strip = 0;       // the columns of a strip, or 0 for rows
  uint32_t columns = 0;     // that are written, with padding
};
// Parts of the running instruction.
void Store(Op op, const Sums& sums, const Conversion& conversion, const Anywhere& to, Space space,
           const Layout& layout);
Bytes Gather(Op op, const Anywhere& from, Space space, const char* role, uint64_t offset, uint64_t count,
             uint64_t length, uint64_t stride, Staging& staging, uint32_t alignment = kBlock);

// What the cube's calls leave for later ones. Each core is a thread.
struct FeatureMap {
  bool is_set = false;
  int64_t height = 0, width = 0;
  uint8_t pads[PAD_SIZE] = {};
};
struct SumFractal {
  bool is_written = false, is_full = false;  // the second is its unit flag
  uint32_t last_product = 0;
  Site site = nullptr;  // of what set or cleared the flag
  Event event;
};
struct CubeRegisters {
  bool hf32 = false, hf32_ties_away = false;
  FeatureMap maps[2];
  Operand padding;
  LoadDataRepeatParam repeat;
  uint32_t boundary = 0;
  bool has_quantiser = false;
  uint64_t quantiser = 0;
  Operand quantisers;
  int64_t matrices = -1, source_stride = 0, destination_stride = 0;
  std::vector<SumFractal> fractals;
  SumFractal& FractalAt(uint64_t address);
};
CubeRegisters& Cube();

// Fixpipe empties what Mmad has filled. With a unit flag of 2 or 3, each waits for the other, and with 3 it lets it go
// on.
void AwaitUnitFlags(Op op, Pipe pipe, uint8_t flag, const std::vector<uint64_t>& addresses);
void PassUnitFlags(Op op, Pipe pipe, uint8_t flag, const std::vector<uint64_t>& addresses);

}  // namespace AscendC::emu::cube

#endif
