// Cuts one pass of a formula into tiles, so that the cores have equal shares and each copy is long.
#ifndef MSOPGEN_FORMULA_CUTS_H_
#define MSOPGEN_FORMULA_CUTS_H_

#include <cmath>
#include <cstdlib>

#include "../../op_kernel/msopgen_formula_plan.h"
#include "formula_layout.h"

namespace msopgen {
namespace formula {

const int64_t kBlockBytes = 32;
const int64_t kBlockLanes = 8;
const int64_t kLanes = 64;
const int64_t kIdsNumber = 128;  // added to an operand's number, for the indices that pick from it
const int64_t kLongestTile = 254 * kLanes;  // an instruction repeats at most 255 times

inline int64_t RoundUp(int64_t value, int64_t unit) { return CeilDiv(value, unit) * unit; }

struct Chip {
  int64_t cores, buffer_bytes;
  bool moves_bytes;  // and not only whole blocks
  bool is_910b;      // its cores can wait for one another, and add to global memory atomically
  bool shares_terms;  // its cores may each reduce a part, which takes another pass to combine
};

// The tensors that a result's steps have live at once, and those that their functions overwrite.
struct Needs {
  int64_t work, scratch, scratch_on_310, row_work, row_scratch;
};

// An operand or a result in one pass. The kernel's side of it is filled in as the pass is planned.
struct Stream {
  Access access;
  Lookup lookup;
  Dims strides, id_strides;  // along the axes of the pass
  int64_t slot;              // of an operand: the work tensor that the kernel offers it
  int64_t words;             // for each element as it is computed: 2 for a 64-bit integer
  int64_t scratch;           // tensors that its conversion takes
  bool is_total;             // of a reduction or a scan
  size_t shares;             // the operand whose image it uses, or the result that it is fused with
  bool is_statistic = false;  // the kernel loads or stores it as one, from a RowWork
  int64_t memory = -1, id_memory = -1;
  int64_t first = 0;  // of the memory's elements
};

struct Draft {
  Dims sizes, reduced;  // for each axis; `reduced` is 0 or 1
  std::vector<Stream> streams;
  size_t loads;  // they come first
  Needs needs;
  PassPlan plan;
  bool scans;
  bool has_instruction;  // each of its reductions has one
  bool is_serial;
  int64_t layers = 1;  // along a reduced axis that is left to the next pass
  bool layers_come_last = false;
  bool may_pick;  // a gather may copy whole rows
};

// A reduction over no axes has one of size 1 in front.
inline size_t FirstAxis(const Draft& draft) { return draft.sizes.size() > 1 && draft.sizes[0] == 1; }

// Drops axes of size 1, and joins neighbours that every tensor treats alike.
MSOPGEN_ONCE inline void JoinAxes(Draft* draft, bool reduces) {
  std::vector<Dims*> lists = {&draft->reduced};
  for (Stream& stream : draft->streams) lists.insert(lists.end(), {&stream.strides, &stream.id_strides});
  Dims& sizes = draft->sizes;
  for (size_t axis = sizes.size(); axis-- > 0;) {
    bool joins = axis + 1 < sizes.size() && draft->reduced[axis] == draft->reduced[axis + 1];
    for (size_t i = 1; i < lists.size(); ++i)
      joins = joins && (*lists[i])[axis] == (*lists[i])[axis + 1] * sizes[axis + 1];
    if (joins) sizes[axis + 1] *= sizes[axis];
    if (!joins && sizes[axis] != 1) continue;
    sizes.erase(sizes.begin() + axis);
    for (Dims* list : lists) list->erase(list->begin() + axis);
  }
  const auto add = [&](int64_t reduced) {
    sizes.insert(sizes.begin(), 1);
    for (Dims* list : lists) list->insert(list->begin(), list == lists[0] ? reduced : 0);
  };
  if (sizes.empty()) add(0);
  if (reduces && std::count(draft->reduced.begin(), draft->reduced.end(), 1) == 0) add(1);
}

// A tile folds one axis only, and with a second one it may get few or scattered elements. Then the outer axis is
// treated as if it were not reduced, and another pass combines the results.
MSOPGEN_ONCE inline void LeaveLayers(Draft* draft) {
  const Dims &sizes = draft->sizes, &reduced = draft->reduced;
  const size_t outer = std::find(reduced.begin(), reduced.end(), 1) - reduced.begin();
  int64_t results = 1;
  for (size_t axis = 0; axis < sizes.size(); ++axis) results *= reduced[axis] ? 1 : sizes[axis];
  if (!reduced.back() || outer + 1 == sizes.size() || sizes[outer] < 16) return;
  if (sizes.back() >= 16 && results * sizes.back() >= 32 * kLanes) return;
  draft->layers = sizes[outer];
  draft->reduced[outer] = 0;
  draft->layers_come_last = results < kLanes / 2;  // so that few results are combined along rows
  for (Stream& stream : draft->streams) {
    if (!stream.is_total) continue;
    for (int64_t& stride : stream.strides) stride *= draft->layers_come_last ? draft->layers : 1;
    stream.strides[outer] = draft->layers_come_last ? 1 : results;
  }
}

// The shape of a pass's tiles, and where each of their elements lies in a work tensor.
class Tiles {
 public:
  MSOPGEN_ONCE Tiles(const Draft& draft, const Chip& chip) : draft_(draft), chip_(chip), last_(draft.sizes.size() - 1) {
    const Dims& sizes = draft.sizes;
    for (size_t axis = 0; axis <= last_; ++axis) {
      if (draft.reduced[axis] && (folding == kNoFolding || sizes[axis] >= sizes[folded])) folded = axis;
      if (draft.reduced[axis]) folding = kDownColumns;
    }
    // Short rows would leave most lanes idle, so the tile is turned instead.
    if (draft.reduced[last_] && !draft.scans && sizes[last_] >= (draft.has_instruction ? 16 : 2 * kLanes)) {
      folded = last_;
      folding = kAlongRows;
    }
    for (const Stream& stream : draft.streams) {
      if (!stream.access.is_per_row) unit_ = std::max(unit_, kBlockBytes / stream.access.element_bytes);
    }
    if (folding == kDownColumns) order.push_back(folded);
    for (size_t axis = 0; axis <= last_; ++axis) {
      if (folding != kDownColumns || axis != folded) order.push_back(axis);
    }
    // Rows that start on a block need no Gather, and the 310P would copy them one by one.
    is_padded = folding == kAlongRows || (chip.moves_bytes && sizes[order.back()] >= kLanes);
  }

  // False if the rows that it must hold are longer than that.
  MSOPGEN_ONCE bool Cut(int64_t capacity) {
    const Dims& sizes = draft_.sizes;
    // Starting a core takes as long as computing some hundred elements, so a small pass is best left to a few.
    const bool is_light = std::all_of(draft_.streams.begin(), draft_.streams.end(),
                                      [](const Stream& each) { return each.access.lookup == 0 && each.words == 1; });
    const double worth = is_light ? std::sqrt(128.0 * static_cast<double>(Count(sizes))) : 0;
    const int64_t least = std::max<int64_t>(1024, RoundUp(static_cast<int64_t>(worth), kLanes));
    const int64_t share = std::max(least, RoundUp(CeilDiv(Count(sizes), chip_.cores), kLanes));
    chunks.assign(sizes.size(), 1);
    cut_ = sizes.size();
    // Only layers are sure to have equal numbers of terms, so the parts of cores are combined at once.
    if (draft_.plan.holds_rows || (draft_.plan.combines && draft_.layers == 1)) chunks[folded] = sizes[folded];
    if (Lay() > capacity) return false;
    capacity = std::min(capacity, share);
    if (folding == kDownColumns && !draft_.plan.holds_rows) {
      for (size_t axis = last_; axis > folded; --axis) Grow(axis, std::min<int64_t>(capacity, 4 * kLanes));
    }
    if (folding != kNoFolding) Grow(folded, capacity, /*even_if_reduced=*/true);
    for (size_t i = 0; i < draft_.loads && folding == kNoFolding; ++i) {
      // A transposed operand needs long runs along another axis.
      const Dims& steps = draft_.streams[i].strides;
      const size_t own = std::find(steps.begin(), steps.end(), 1) - steps.begin();
      if (own >= last_ || std::abs(steps[last_]) < kBlockLanes || !draft_.streams[i].access.is_copied) continue;
      Grow(last_, kLanes);
      Grow(own, capacity);
    }
    for (size_t axis = last_ + 1; axis-- > 0;) Grow(axis, capacity);
    Balance();
    // Columns that narrow cost more to copy than another pass.
    const bool is_narrow = !draft_.reduced[last_] && chunks[last_] < std::min<int64_t>(sizes[last_], 16);
    return !(draft_.plan.holds_rows && is_narrow && Lay() * 2 > share && capacity < share);
  }

  // Sets the strides, and gives the elements that a tile takes.
  MSOPGEN_ONCE int64_t Lay() {
    strides = row_strides = Dims(chunks.size(), 0);
    int64_t length = 1;
    for (size_t i = order.size(); i-- > 0;) {
      const size_t axis = order[i];
      if (folding == kDownColumns && i == 0) results = length;
      if (folding == kDownColumns && i == 0) pitch = length = RoundUp(length, length < kLanes ? kBlockLanes : unit_);
      strides[axis] = length;
      if (!draft_.reduced[axis]) row_strides[axis] = folding == kAlongRows ? length / pitch : length;
      length *= chunks[axis];
      // One instruction covers many rows if each starts on a repeat.
      const bool in_repeats = folding == kAlongRows && chip_.moves_bytes && length > 8 * kLanes;
      if (i + 1 == order.size() && is_padded) length = RoundUp(length, in_repeats ? kLanes : unit_);
      if (i + 1 == order.size() && folding == kAlongRows) pitch = length;
    }
    if (folding == kAlongRows) results = length / pitch;
    return length;
  }

  int64_t CountAlong(size_t axis) const { return CeilDiv(draft_.sizes[axis], chunks[axis]); }

  Folding folding = kNoFolding;
  size_t folded = 0;
  bool is_padded;
  std::vector<size_t> order;  // of the axes in a work tensor
  Dims chunks, strides, row_strides;
  int64_t pitch = 0, results = 0;

 private:
  MSOPGEN_ONCE void Grow(size_t axis, int64_t capacity, bool even_if_reduced = false) {
    if (draft_.reduced[axis] && !even_if_reduced) return;
    const int64_t before = chunks[axis];
    int64_t fits = before;
    for (int64_t fails = std::min(draft_.sizes[axis], capacity) + 1; fails - fits > 1;) {
      chunks[axis] = (fits + fails) / 2;
      (Lay() <= capacity ? fits : fails) = chunks[axis];
    }
    chunks[axis] = fits;
    if (fits == before) return;
    if (fits > unit_ && fits < draft_.sizes[axis] && IsAligned(axis)) chunks[axis] -= fits % unit_;
    Divide(axis, CountAlong(axis));
    if (chunks[axis] < draft_.sizes[axis]) cut_ = axis;
  }

  bool IsAligned(size_t axis) const { return axis == last_ || axis == order.back() || chunks[axis] >= 4 * unit_; }

  // Into that many pieces of nearly one length.
  void Divide(size_t axis, int64_t pieces) {
    const int64_t even = CeilDiv(draft_.sizes[axis], pieces);
    chunks[axis] = std::min(chunks[axis], IsAligned(axis) ? RoundUp(even, unit_) : even);
  }

  // The cores take their tiles in rounds, and smaller tiles fill the last round.
  MSOPGEN_ONCE void Balance() {
    if (cut_ > last_) return;
    int64_t others = 1;
    for (size_t axis = 0; axis <= last_; ++axis) others *= axis == cut_ ? 1 : CountAlong(axis);
    const int64_t tiles = others * CountAlong(cut_);
    if (tiles > chip_.cores) Divide(cut_, RoundUp(tiles, chip_.cores) / others);
  }

  const Draft& draft_;
  const Chip& chip_;
  const size_t last_;
  size_t cut_ = 0;              // the axis that was last cut into pieces
  int64_t unit_ = kBlockLanes;  // elements that fill whole blocks in every dtype of the pass
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_CUTS_H_
