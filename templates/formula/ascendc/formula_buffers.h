// Decides how a pass of a formula copies each tensor, and finds the longest tiles that fit in the Unified Buffer.
#ifndef MSOPGEN_FORMULA_BUFFERS_H_
#define MSOPGEN_FORMULA_BUFFERS_H_

#include "formula_cuts.h"

namespace msopgen {
namespace formula {

class Buffers {
 public:
  Buffers(Draft* draft, const Chip& chip) : draft_(*draft), plan_(draft->plan), chip_(chip), tiles_(*draft, chip) {}

  // Completes the draft's plan and accesses, and gives the bytes that they take; 0 if they cannot fit.
  MSOPGEN_ONCE int64_t Fit() {
    if (plan_.holds_rows && std::count(draft_.reduced.begin(), draft_.reduced.end(), 1) > 1) return 0;
    int64_t bytes = Longest(kTwins);
    // Each tile's statistics cost some short calls. A converted image is soon free again, so more rows are worth more
    // than a second buffer. An image of floats would take a copy to be free, which only the longest rows are worth.
    const auto converts = [](const Stream& each) {
      return each.access.element_bytes < 4 || !each.access.is_copied || each.access.is_per_row;
    };
    const auto stores = draft_.streams.begin() + draft_.loads;
    const bool is_worth = std::all_of(draft_.streams.begin(), stores, converts) &&
                          (tiles_.results < 3 || std::all_of(stores, draft_.streams.end(), converts));
    if (bytes > 0 && plan_.holds_rows && tiles_.folding == kAlongRows && is_worth) {
      const int64_t rows = tiles_.results;
      bytes = Longest(kSingle);
      if (tiles_.results <= rows) bytes = Longest(kTwins);
    }
    // Reading a row once is worth more than either, and more than weights that are converted only once.
    if (bytes == 0 && plan_.holds_rows) bytes = Longest(kSingle);
    if (bytes == 0 && plan_.holds_rows) bytes = Longest(kImagesOnly);
    if (bytes > 0) Finish();
    return bytes;
  }

 private:
  // The first two count the tensors that msopgen_formula_reduction.h works in.
  enum : int64_t { kWideFoldScratch = 7, kTotals = 3, kBankSpan = 512 };

  enum Thrift { kTwins, kSingle, kImagesOnly };

  MSOPGEN_ONCE int64_t Longest(Thrift thrift) {
    keeps_images_ = thrift == kImagesOnly;
    // The 910B's calls take any count, so a tile is longer where that lets it hold a row.
    const bool holds_row = chip_.is_910b && plan_.holds_rows && tiles_.folding == kAlongRows;
    const int64_t row = holds_row ? RoundUp(draft_.sizes[tiles_.folded], kLanes) : 0;
    const int64_t most = row <= 2 * kLongestTile ? std::max(kLongestTile, row) : kLongestTile;
    for (int64_t capacity = most; tiles_.Cut(capacity);) {
      const int64_t length = tiles_.Lay();
      Walk();
      longest_ = length;
      for (size_t i = 0; i < draft_.streams.size(); ++i) Describe(i);
      FindSingles();
      const int64_t bytes = Allocate(/*has_twins=*/thrift == kTwins);
      if (bytes <= chip_.buffer_bytes && longest_ <= most) return bytes;
      capacity = std::min(length * chip_.buffer_bytes / bytes, length * most / longest_);
      // Whole rows may still fit, since not everything shrinks with the tile.
      if (plan_.holds_rows && tiles_.folding == kAlongRows && length > tiles_.pitch) {
        capacity = std::max(capacity, tiles_.pitch);
      }
    }
    return 0;
  }

  bool IsChunked(size_t axis) const { return tiles_.chunks[axis] > 1; }
  static bool Moves(const Stream& stream, size_t axis) { return (stream.strides[axis] | stream.id_strides[axis]) != 0; }

  // The axis along which least is read anew changes fastest, so that a broadcast operand serves many tiles.
  MSOPGEN_ONCE void Walk() {
    Dims weights(draft_.sizes.size(), 0);
    walk_.clear();
    for (size_t axis = 0; axis < weights.size(); ++axis) {
      for (size_t i = 0; i < draft_.loads; ++i) {
        const Stream& load = draft_.streams[i];
        int64_t bytes = load.access.is_copied && Moves(load, axis) ? load.access.element_bytes : 0;
        for (size_t other = 0; other < weights.size(); ++other) bytes *= Moves(load, other) ? tiles_.chunks[other] : 1;
        weights[axis] += bytes;
      }
      if (draft_.reduced[axis]) weights[axis] = -1;
      size_t place = walk_.size();
      while (place > 0 && weights[walk_[place - 1]] < weights[axis]) --place;
      walk_.insert(walk_.begin() + place, axis);
    }
    accesses_.clear();
    for (const Stream& stream : draft_.streams) accesses_.push_back(stream.access);
    shares_.assign(accesses_.size(), -1);
    has_short_runs_ = false;
  }

  MSOPGEN_ONCE void Describe(size_t index) {
    const Stream& stream = draft_.streams[index];
    Access& access = accesses_[index];
    const bool is_load = index < draft_.loads;
    if (access.arranging == kFused) return;
    if (is_load && access.lookup == 0 && access.number < kIdsNumber) {
      bool moves = false, moves_last = false;
      for (size_t axis : walk_) {
        if (tiles_.CountAlong(axis) > 1) moves |= moves_last = Moves(stream, axis);
      }
      bool is_one_tile = true;
      for (size_t axis : walk_) is_one_tile = is_one_tile && tiles_.CountAlong(axis) == 1;
      access.keeping = moves_last || is_one_tile ? kOneTile : moves ? kUntilItMoves : kWholePass;
      if (keeps_images_ && access.keeping != kOneTile) access.keeping = kAsImage;
      if (access.arranging == kAbsent) access.keeping = kOneTile;
    }
    if (!access.is_copied) return;
    // Operands that are the same, or interleaved, come in one copy.
    for (size_t other = 0; is_load && other < draft_.loads && access.keeping != kWholePass; ++other) {
      const int64_t shift = ShiftFrom(draft_.streams[other], stream), reach = ShiftFrom(stream, draft_.streams[other]);
      if (reach > access.overhang) access.overhang = static_cast<uint16_t>(reach);
      if (shift > access.shift || (shift == access.shift && other < index && shares_[index] < 0)) {
        access.shift = static_cast<uint8_t>(shift);
        shares_[index] = static_cast<int64_t>(other);
      }
    }
    access.overhang = static_cast<uint16_t>(access.overhang + access.shift);
    Runs(stream, is_load, &access);
    if (shares_[index] >= 0) access.is_copied = false;
  }

  // By how many elements the second starts after the first, if it lies in the gaps of the first; otherwise -1.
  MSOPGEN_ONCE static int64_t ShiftFrom(const Stream& first, const Stream& second) {
    const Access &a = first.access, &b = second.access;
    if (!a.is_copied || a.tensor != b.tensor || a.lookup || b.lookup || first.strides != second.strides) return -1;
    if (a.element_bytes != b.element_bytes || b.offset < a.offset) return -1;
    const int64_t shift = (b.offset - a.offset) / a.element_bytes, stride = first.strides.back();
    return shift == 0 || (stride > shift && stride * a.element_bytes <= kBlockBytes) ? shift : -1;
  }

  // Lays the image out, and chooses the cheapest way between it and the tile.
  MSOPGEN_ONCE void Runs(const Stream& stream, bool is_load, Access* access) {
    const Dims& wanted = access->is_per_row ? tiles_.row_strides : tiles_.strides;
    const int64_t bytes = access->element_bytes, unit = kBlockBytes / bytes;
    const auto rank = [&](size_t axis) { return stream.id_strides[axis] ? INT64_MAX : std::abs(stream.strides[axis]); };
    std::vector<size_t> axes;
    for (size_t i = tiles_.order.size(); i-- > 0;) {
      const size_t axis = tiles_.order[i];
      size_t place = axes.size();
      while (place > 0 && rank(axes[place - 1]) > rank(axis)) --place;
      if (IsChunked(axis) && Moves(stream, axis)) axes.insert(axes.begin() + place, axis);
    }
    Dims image(wanted.size(), 0);
    int64_t length = 1 + access->overhang, shortest = length, burst = kNoAxis;
    bool in_run = true, is_whole = true;
    for (size_t axis : axes) {
      const int64_t stride = rank(axis), chunk = tiles_.chunks[axis];
      // Where runs would be shorter than a block, small gaps are read along.
      const bool is_near = is_load ? stride >= length && stride - length <= (length < unit ? unit : 0)
                                   : stream.strides[axis] == length && is_whole;
      const bool pads = tiles_.is_padded && chip_.moves_bytes && length >= unit && stride != wanted[axis];
      if (in_run && is_near && !pads && stream.id_strides[axis] == 0) {
        image[axis] = stream.strides[axis];
        access->run_axes |= 1 << axis;
        if (image[axis] < 0) access->origin = static_cast<uint16_t>(access->origin + (chunk - 1) * stride);
        length += (chunk - 1) * stride;
        shortest += (draft_.sizes[axis] - 1) % chunk * stride;
        is_whole = chunk == draft_.sizes[axis];
        continue;
      }
      const int64_t gap = stream.strides[axis] - length;
      if (in_run && stream.id_strides[axis] == 0 && gap >= 0 && stride * bytes <= INT32_MAX) burst = axis;
      in_run = false;
      image[axis] = wanted[axis] >= length && wanted[axis] % unit == 0 && wanted[axis] < 2 * length + unit
                        ? wanted[axis] : RoundUp(length, unit);
      length = image[axis] * chunk;
    }
    has_short_runs_ |= !is_load && !chip_.moves_bytes && shortest * bytes < kBlockBytes;
    // The rows that a gather picks from pass through no work tensor, unless their conversion needs one.
    const bool is_apart = access->picks && stream.scratch == 0;
    longest_ = std::max(longest_, !is_apart || length > kLongestTile ? length : 0);
    access->burst_axis = static_cast<uint8_t>(burst);
    access->image_length = static_cast<uint16_t>(std::min(length, 2 * kLongestTile));

    const size_t inner = tiles_.order.back(), outer = OuterAxis();
    const bool is_plain = bytes < 8 && access->overhang == 0 && !access->picks;
    bool direct = is_plain, by_rows = is_plain && is_load && outer != inner && wanted[outer] % kBlockLanes == 0;
    bool per_row = by_rows;
    for (size_t axis = 0; axis < image.size(); ++axis) {
      access->image_strides[axis] = static_cast<int16_t>(image[axis]);
      if (!IsChunked(axis) || (access->is_per_row && draft_.reduced[axis])) continue;
      direct = direct && image[axis] == wanted[axis];
      per_row = per_row && image[axis] == (axis == inner ? 0 : wanted[axis] / wanted[outer]) &&
                wanted[axis] % wanted[outer] == (axis == inner);
      by_rows = by_rows && (axis == inner ? image[axis] == 1
                                          : image[axis] >= 0 && (image[axis] | wanted[axis]) % kBlockLanes == 0);
    }
    per_row = per_row || (is_plain && is_load && length == 1);
    access->arranging = direct ? kDirect : per_row ? kPerRow : by_rows ? kByRows : kByTable;
  }

  // Where a tile lies within one row, the steps on its statistics need not be repeated for each element.
  MSOPGEN_ONCE void FindSingles() {
    bool are_single = !plan_.holds_rows;
    for (size_t i = 0; i < accesses_.size(); ++i) {
      const bool is_single = i < draft_.loads && accesses_[i].arranging == kPerRow && accesses_[i].image_length == 1;
      are_single = are_single && (is_single || !draft_.streams[i].is_statistic);
    }
    plan_.has_single_statistics = are_single;
    for (size_t i = 0; i < accesses_.size(); ++i) accesses_[i].is_single = are_single && draft_.streams[i].is_statistic;
  }

  // Images take the channels in turn, and the last takes the rest.
  MSOPGEN_ONCE void AssignChannels() {
    int next = 0;
    for (size_t i = 0; i < accesses_.size(); ++i) {
      Access& access = accesses_[i];
      if (i == draft_.loads) next = 0;
      const bool has_image = access.is_copied && access.keeping != kWholePass;
      access.channel = static_cast<uint8_t>(has_image ? next : kNoChannel);
      if (has_image && plan_.buffer_blocks == 0 && next + 1 < kChannels) ++next;
    }
    for (size_t i = 0; i < accesses_.size(); ++i) {
      if (shares_[i] >= 0) accesses_[i].channel = accesses_[shares_[i]].channel;
    }
  }

  // The axis that leads from one row of a tile to the next.
  size_t OuterAxis() const {
    for (size_t i = tiles_.order.size() - 1; i-- > 0;) {
      if (IsChunked(tiles_.order[i])) return tiles_.order[i];
    }
    return tiles_.order.back();
  }

  // Two sources of one instruction collide in the banks unless they are an odd multiple of 256 bytes apart. So work
  // tensors alternate, and what stands in for one starts as it does.
  uint16_t Take(int64_t bytes, int64_t slot = -1) {
    if (slot >= 0) used_ = RoundUp(used_ + slot % 2 * kBankSpan / 2, kBankSpan) - slot % 2 * kBankSpan / 2;
    const int64_t block = used_ / kBlockBytes;
    used_ += RoundUp(bytes, kBlockBytes);
    return static_cast<uint16_t>(block);
  }

  MSOPGEN_ONCE int64_t Allocate(bool has_twins) {
    const int64_t tile = RoundUp(tiles_.Lay(), kLanes), total = RoundUp(tiles_.results, kLanes) + kLanes;
    const int64_t slot = RoundUp(longest_, kLanes) | kLanes;
    const int64_t row = plan_.holds_rows ? total : plan_.has_single_statistics ? kLanes : slot;
    Needs needs = draft_.needs;
    int64_t spare = 0, blocks = 0, words = 0;
    bool has_table = false;
    for (size_t i = 0; i < accesses_.size(); ++i) {
      const Stream& stream = draft_.streams[i];
      const Access& access = accesses_[i];
      const int64_t image = RoundUp(access.image_length, kLanes);
      if (stream.is_total) words = std::max(words, stream.words);
      if (access.arranging == kFused || (i >= draft_.loads && !access.is_copied)) continue;
      needs.scratch = std::max(needs.scratch, access.origin > 0 ? 2 : stream.scratch);
      if (access.element_bytes < 4 && access.arranging != kDirect) spare = std::max(spare, image);
      if (access.adding != kOverwrites) spare = std::max(spare, image * stream.words);
      if (access.arranging == kPerRow) blocks = std::max<int64_t>(blocks, access.image_length);
      has_table |= access.arranging == kByTable || access.arranging == kPositions;
    }
    if (has_table || plan_.combines) needs.work = std::max<int64_t>(needs.work, 2);
    const bool by_blocks = tiles_.folding == kAlongRows && draft_.has_instruction;
    const int64_t folding = words == 0 || by_blocks ? 0 : words == 2 ? static_cast<int64_t>(kWideFoldScratch) : 1;
    needs.scratch = std::max(needs.scratch, folding + (plan_.rescaled != 0));
    blocks = RoundUp(std::max(blocks, tiles_.folding == kAlongRows ? tiles_.results : 0) * kBlockLanes, kLanes);
    if (tiles_.folding == kAlongRows) {
      const int64_t eighth = RoundUp(CeilDiv(tiles_.pitch, kBlockLanes), kBlockLanes);
      spare = std::max({spare, tiles_.results * eighth + kLanes, words * total});
      blocks = std::max(blocks, tiles_.results * RoundUp(eighth / kBlockLanes, kBlockLanes) + kLanes);
    }
    used_ = 0;
    Take(needs.work * slot * 4);
    plan_.scratch_at = Take(needs.scratch * slot * 4);
    plan_.rows_at = Take(needs.row_work * row * 4);
    plan_.row_scratch_at = Take(needs.row_scratch * row * 4);
    plan_.spare_at = Take((spare + kLanes) * 4);
    plan_.blocks_at = Take(std::max(blocks * (chip_.is_910b ? 4 : 8), total));
    for (size_t i = 0; i < accesses_.size(); ++i) {
      const Stream& stream = draft_.streams[i];
      Access& access = accesses_[i];
      const int64_t entries =
          i < draft_.loads ? tile : RoundUp(access.image_length * (access.element_bytes == 8 ? 2 : 1), kLanes);
      if (access.arranging == kByTable || access.arranging == kPositions) access.table_at = Take(entries * 4);
      if (access.picks) access.kept_at = Take(2 * slot * 4);
      const int64_t kept = access.is_single ? row : stream.words * slot;
      if (access.keeping > kAsImage) access.kept_at = Take(kept * 4, stream.slot);
      if (stream.is_total)
        access.kept_at = Take((draft_.scans ? 1 : static_cast<int64_t>(kTotals)) * stream.words * total * 4);
    }
    const int64_t first = used_;
    for (size_t i = 0; i < accesses_.size(); ++i) {
      Access& access = accesses_[i];
      const int64_t whole = access.is_per_row ? total : tile;
      const int64_t elements = access.arranging == kDirect ? whole : RoundUp(access.image_length, kLanes);
      const bool stays = access.arranging == kDirect && access.element_bytes == 4 && !access.is_per_row;
      if (!access.is_copied || access.keeping == kWholePass) continue;
      access.image_at = Take(elements * access.element_bytes, stays ? draft_.streams[i].slot : -1);
    }
    const int64_t twin = has_twins ? RoundUp(used_ - first + 1, kBankSpan) : 0;
    plan_.buffer_blocks = static_cast<uint16_t>(twin / kBlockBytes);
    plan_.slot_length = static_cast<uint16_t>(slot);
    plan_.row_length = static_cast<uint16_t>(row);
    plan_.total_length = static_cast<uint16_t>(total);
    return used_ + twin + 4 * kLanes;  // a comparison reads on to the end of its repeat
  }

  // The kernel gets the axes in the order of the walk.
  MSOPGEN_ONCE void Finish() {
    AssignChannels();
    Dims place(kMaxAxes + 1, kNoAxis);
    plan_.groups = plan_.steps = plan_.result_count = 1;
    for (size_t i = 0; i < walk_.size(); ++i) {
      const size_t axis = walk_[i];
      place[axis] = static_cast<int64_t>(i);
      plan_.sizes[i] = draft_.sizes[axis];
      plan_.chunks[i] = static_cast<int16_t>(tiles_.chunks[axis]);
      plan_.tile_strides[i] = static_cast<int16_t>(tiles_.strides[axis]);
      plan_.row_strides[i] = static_cast<int16_t>(tiles_.row_strides[axis]);
      (draft_.reduced[axis] ? plan_.steps : plan_.groups) *= tiles_.CountAlong(axis);
      plan_.result_count *= draft_.reduced[axis] ? 1 : draft_.sizes[axis];
    }
    for (size_t index = 0; index < accesses_.size(); ++index) {
      Stream& stream = draft_.streams[index];
      const Access& found = accesses_[index];
      Access& access = stream.access = found;
      if (shares_[index] >= 0) access.image_at = accesses_[shares_[index]].image_at;
      if (access.arranging == kFused) access.kept_at = accesses_[stream.shares].kept_at;
      access.burst_axis = static_cast<uint8_t>(place[found.burst_axis]);
      access.run_axes = 0;
      for (size_t i = 0; i < walk_.size(); ++i) {
        access.strides[i] = stream.strides[walk_[i]];
        access.image_strides[i] = found.image_strides[walk_[i]];
        access.run_axes |= (found.run_axes >> walk_[i] & 1) << i;
        access.moving_axes |= Moves(stream, walk_[i]) << i;
        stream.lookup.strides[i] = stream.id_strides[walk_[i]];
      }
    }
    plan_.rank = static_cast<uint8_t>(walk_.size());
    plan_.inner_axis = static_cast<uint8_t>(place[tiles_.order.back()]);
    plan_.outer_axis = static_cast<uint8_t>(place[OuterAxis()]);
    plan_.folded_axis = static_cast<uint8_t>(place[tiles_.folded]);
    plan_.slab_axis = static_cast<uint8_t>(place[FirstAxis(draft_)]);
    plan_.folding = tiles_.folding;
    plan_.pitch = static_cast<uint16_t>(tiles_.pitch);
    // With too few groups, the cores share their terms, and another pass combines the parts.
    const bool may_part =
        chip_.shares_terms && !draft_.scans && !plan_.combines && plan_.steps > 2 && draft_.layers == 1;
    draft_.is_serial |= has_short_runs_;
    const int64_t cores = draft_.is_serial ? 1 : chip_.cores;
    const int64_t parts =
        plan_.groups * 3 >= cores * 2 ? 1 : std::min(plan_.steps, std::max<int64_t>(cores / plan_.groups, 2));
    plan_.parts = static_cast<int32_t>(may_part ? parts : 1);
    plan_.leaves_parts = !plan_.combines && plan_.parts * draft_.layers > 1;
    plan_.cores = static_cast<int32_t>(std::min(cores, plan_.groups * plan_.parts));
  }

  Draft& draft_;
  PassPlan& plan_;
  const Chip& chip_;
  Tiles tiles_;
  std::vector<size_t> walk_;  // the axes, from the slowest to the fastest
  std::vector<Access> accesses_;
  Dims shares_;          // for each operand, the one whose image it uses, or -1
  int64_t longest_ = 0;  // elements in the tile, or in an image
  int64_t used_ = 0;
  bool has_short_runs_ = false, keeps_images_ = false;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_BUFFERS_H_
