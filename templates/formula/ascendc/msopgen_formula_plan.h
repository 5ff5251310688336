// What the tiling function of a formula tells its kernel: passes over tiles, and how each pass reaches its tensors.
// Strides count elements. A field whose name ends in `_at` is a place in the Unified Buffer, in blocks of 32 bytes.
#ifndef MSOPGEN_FORMULA_PLAN_H_
#define MSOPGEN_FORMULA_PLAN_H_

#include <cstdint>

namespace msopgen {
namespace formula {

const int kMaxAxes = 8;
const int kNoAxis = kMaxAxes;
// Without twin buffers, each channel's images have events of their own, so that one is refilled while another is used.
const int kChannels = 4;
const int kNoChannel = kChannels;

// A tile of a tensor is copied as runs of elements. They make its image, from which the tile is arranged.
enum Arranging {
  kDirect,     // the image is the tile
  kByRows,     // the image's rows are repeated
  kPerRow,     // the image has one element for each row, or one in all
  kByTable,    // Gather moves the elements, by offsets that are worked out once for the pass
  kPositions,  // there is no tensor, and the strides give the values
  kFused,      // the result of a reduction in the same pass, which never leaves the buffer
  kAbsent,
};

// How long an arranged operand serves. Where room is short, only its image stays, and is arranged for each tile.
enum Keeping { kOneTile, kAsImage, kUntilItMoves, kWholePass };

// How a scatter adds its runs to what is there.
enum Adding { kOverwrites, kAddsFloats, kAddsInts };

struct Access {
  int64_t offset;  // in bytes
  int64_t end;     // of the tensor's last block
  int64_t strides[kMaxAxes];
  int16_t image_strides[kMaxAxes];
  uint16_t image_length;
  uint16_t origin;  // of a full tile's first element in the image, where a stride is negative
  uint16_t overhang;  // by which each run is longer, for those that share it or pick from it
  uint16_t image_at;
  uint16_t table_at;
  uint16_t kept_at;  // of an operand that serves several tiles, or of a reduction's totals
  uint8_t number;    // of the Operand or Result in the kernel
  uint8_t tensor;    // in the kernel's list of addresses
  uint8_t element_bytes;
  uint8_t arranging;
  uint8_t keeping;
  uint8_t adding;
  uint8_t is_copied;  // and not part of another operand's image
  uint8_t is_per_row;
  uint8_t is_single;  // a statistic that has one value for the whole tile
  uint8_t channel;
  uint8_t is_in_slabs;  // a core must touch no block of another's
  uint8_t shift;       // of this operand in an image that it shares
  uint8_t picks;       // its runs are whole rows, from which the indices of the next access choose in the buffer
  uint8_t run_axes;    // a bit for each axis that one run covers
  uint8_t burst_axis;  // along which one copy moves many runs
  uint8_t moving_axes;
  uint8_t lookup;  // counted from 1, for a gather or a scatter
};

// What indices mean whose top bit is set.
enum Negatives { kAreErrors, kCountFromEnd, kAreLarge };

// The indices that choose an access's place along one axis.
struct Lookup {
  int64_t offset;  // of the indices, in bytes
  int64_t strides[kMaxAxes];
  int64_t count;         // of all the indices
  int64_t size, stride;  // of the axis that they choose from
  uint8_t tensor;
  uint8_t element_bytes;
  uint8_t negatives;
};

// A tile is a grid of rows. A pass may reduce along each of them, or down each column.
enum Folding { kNoFolding, kAlongRows, kDownColumns };

struct PassPlan {
  int64_t sizes[kMaxAxes];  // the slowest axis first, and those that are reduced last
  int16_t chunks[kMaxAxes];
  int16_t tile_strides[kMaxAxes];
  int16_t row_strides[kMaxAxes];  // in a tensor that has one element for each result of a reduction
  // A bit for each Result: those of the pass, those that the formula's steps serve, and the second of each pair.
  uint64_t results, served, rescaled;
  int64_t groups;  // of tiles that have the same results
  int64_t steps;   // tiles in a group
  int64_t result_count;
  int64_t slab;  // each core's stretch of the slab axis, or 0 if they share the groups
  int32_t parts;  // into which cores divide a group's steps
  int32_t cores;
  float term_count;  // of each result
  uint16_t first_access, loads, stores;
  uint16_t pitch;  // from one row to the next
  // Elements from one tensor to the next: of the work tensors, of the statistics, and of a reduction's totals.
  uint16_t slot_length, row_length, total_length;
  uint16_t scratch_at, rows_at, row_scratch_at, spare_at, blocks_at;
  uint16_t buffer_blocks;  // from an image to its twin, which the next tile takes; 0 if there is none
  uint8_t rank, inner_axis, outer_axis, folded_axis, slab_axis;
  uint8_t folding;
  uint8_t holds_rows;  // a tile has whole rows, so that their statistics are used at once
  uint8_t leaves_parts;  // of its reductions, in the workspace
  uint8_t combines;    // its terms are the parts that the pass before it left
  uint8_t has_single_statistics;  // each that it reads has one value for the whole tile
  uint8_t waits;                  // for all cores, since it needs what another has written
};

// A dynamic port's tensors, joined before the first pass.
struct MembersPlan {
  int64_t offset;    // of the result, in bytes
  int64_t rows;      // the product of the sizes before the axis
  int64_t row_size;  // elements in a row of the result
  uint32_t count, axis, tensor;
};

// Where the cube finds the matrices on one side of a product.
struct FactorPlan {
  int64_t offset;  // in bytes
  int64_t batch_strides[kMaxAxes - 2];
  int32_t pitch;  // from one stored row to the next
  uint32_t tensor;
};

// A matrix product that the cube computes at the start of a pass, in blocks of its result.
struct ProductPlan {
  FactorPlan left, right;
  int64_t offset;  // of the result in the workspace, in bytes
  int64_t batches, batch_sizes[kMaxAxes - 2];
  int32_t m, n, k, block_m, block_n;
  int32_t batch_rank, cores;
  uint32_t tensor;  // the workspace
  uint32_t pass;    // kNoPass where the vector unit computes it
};

const uint32_t kNoPass = ~0u;

struct PlanHead {
  uint32_t buffer_bytes;
  uint32_t passes;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PLAN_H_
