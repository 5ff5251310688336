// A Matmul object.
//
// It computes in the core that calls it. A vector core has the cube do that on a device, so there the cube's work goes
// to pipes that a vector core lacks: loads to MTE1, products to M, results to FIX. Only the object's own waits order
// those.
#ifndef MSOPGEN_EMULATOR_CUBE_OBJECT_H_
#define MSOPGEN_EMULATOR_CUBE_OBJECT_H_

#include "../../api/emulated/matmul.h"
#include "products.h"

namespace AscendC::emu::cube {

inline bool IsClient() { return core->kind == CoreKind::kVector; }

struct Source {
  bool is_set = false, transposed = false;
  Anywhere tensor;
  Operand scalar;
  Staging copy;  // of a tensor in the Unified Buffer, taken when it is set
  Bytes copied = {};
};

// Where a matrix lies in its tensor, in elements. For the NZ format, `stride` is the rows of a strip.
struct Placement {
  uint64_t offset, stride;
};
struct Product {
  Placement a, b, c;
  uint64_t bias = 0;
};

// A part of C, and the part of K that it sums.
struct Tile {
  uint32_t row, column, rows, columns, first, depth;
};

// The part of A or B that was loaded last.
struct Loaded {
  Panel panel;
  uint64_t offset = UINT64_MAX, first = 0, depth = 0;
};

struct Object {
  const MatmulKind& kind;
  bool is_registered = false, is_initialised = false;
  tiling::TCubeTiling tiling;  // with the shapes that the kernel has set since
  int64_t c_stride = 0;
  int32_t batches[2] = {};
  Source sources[kSides];

  std::vector<Tile> tiles;  // in their order, once the first has been asked for
  size_t started = 0, taken = 0;
  bool is_async = false, is_staged = false;  // the second: all tiles are in the workspace
  Loaded loaded[2];
  Staging storage;
  Sums sums = {};

  uint32_t awaitable = 0, rounds = 0;
  Event done, copied;

  void Restart() { tiles.clear(), started = taken = 0, is_async = is_staged = false; }
};

// It stops the kernel.
#define MSOPGEN_MISUSE(remedy_text, ...) \
  (Report(Check::kMatmulMisuse, Severity::kError, op.site, __VA_ARGS__).finding.remedy = remedy_text, LeaveKernel())

void CheckKind(Op op, const MatmulKind& kind, bool has_bias);
void CheckTiling(Op op, const Object& object);
void CheckTransposition(Op op, const Object& object, Side side);

// It stops the kernel unless the object is ready for use.
Object& Ready(Op op, Handle& handle);
// Checks all that a product depends on, and orders it after what the caller has written.
void BeginProduct(Op op, Object& object);
void EndProduct(Op op, Object& object, bool sync, bool awaited);

std::vector<Tile> TilesOf(const Object& object, bool by_parts_of_k);
Product PlainProduct(const Object& object, const Anywhere& to);
void ComputeTile(Op op, Object& object, const Product& product, const Tile& tile, bool adds,
                 const Operand& own_sums = {});
// With no placement, the tile is packed at `offset`.
void StoreTile(Op op, Object& object, const Tile& tile, const Delivery& delivery, const Placement* placement,
               uint64_t offset = 0);
// The elements in a row of C that has so many columns.
uint64_t RowOfC(const Object& object, uint64_t columns);
Anywhere Workspace(Op op, Object& object);
void Follow(Op op, Pipe earlier, Pipe later);

}  // namespace AscendC::emu::cube

#endif
