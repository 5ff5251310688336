// The mask registers, the elements that a vector call covers, and how its operands may overlap.
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

constexpr uint32_t kMostLanes = 128;

void SetMaskRegister(Op op, Mask mask, uint32_t lanes) {
  if (mask.bits) {
    core->mask[0] = mask.bits[0];
    core->mask[1] = lanes > 64 && !core->counts_elements ? mask.bits[1] : 0;
    return;
  }
  if (core->counts_elements) {
    core->mask[0] = mask.count, core->mask[1] = 0;
    return;
  }
  if (mask.count > lanes) {
    Report(Check::kOutOfRange, Severity::kError, op.site,
           "%s's mask is %ld, and a repeat has only %u elements of this dtype", NameOf(op),
           static_cast<int64_t>(mask.count), lanes);
  }
  const auto leading = [](uint64_t count) { return count >= 64 ? FULL_MASK : (uint64_t{1} << count) - 1; };
  core->mask[0] = leading(mask.count);
  core->mask[1] = leading(mask.count - Least(mask.count, 64));
}

}  // namespace

void UseMaskMode(MaskMode mode) {
  core->counts_elements = mode == MaskMode::COUNTER, core->mask_mode_site = __builtin_return_address(0);
}

bool CountsElements(uint64_t* count) { return *count = core->mask[0], core->counts_elements; }

void ResetModes() {
  StopAtomic();
  core->counts_elements = false, core->mask[0] = core->mask[1] = FULL_MASK;
}

void UseMask(Op op, Mask mask) { SetMaskRegister(op, mask, kMostLanes); }

VectorIssue::VectorIssue(Op op, Type type) : Issue(op, Step::kVector, kVectorPipe, type) { Require(op, type); }

Walk::Walk(Op op, const Lanes& lanes, uint32_t widest_bits)
    : per_repeat(Least(kRepeat * 8 / widest_bits, kMostLanes)), op_(op), widest_bits_(widest_bits) {
  dense = lanes.form == Lanes::kCount || lanes.form == Lanes::kCountInState;
  if (lanes.form == Lanes::kMask) SetMaskRegister(op, lanes.mask, per_repeat);
  counted = dense || core->counts_elements;
  if (counted) {
    const bool from_register = lanes.form != Lanes::kCount && core->counts_elements;
    total = from_register ? core->mask[0] : lanes.mask.count;
    RequireWithin(op, "count", total, 0, kArena);
    // In counter mode Copy keeps its repeats, and makes each as long as the count.
    if (op.call == Call::kCopy) per_repeat = Most<uint64_t>(total, 1), total *= lanes.repeats;
    repeats = (total + per_repeat - 1) / per_repeat;
  } else {
    const bool takes_more = op.call == Call::kReduceSum || op.call == Call::kReduceMax || op.call == Call::kReduceMin;
    RequireWithin(op, "repeat count", lanes.repeats, 0, takes_more ? kArena : MAX_REPEAT_TIMES);
    repeats = lanes.repeats;
    mask_[0] = core->mask[0] & (per_repeat < 64 ? (uint64_t{1} << per_repeat) - 1 : FULL_MASK);
    mask_[1] = per_repeat > 64 ? core->mask[1] : 0;
    total = repeats * (__builtin_popcountll(mask_[0]) + __builtin_popcountll(mask_[1]));
  }
  if (lanes.form == Lanes::kCount) core->counts_elements = false, core->mask[0] = core->mask[1] = FULL_MASK;
  core->instruction.elements += total, core->instruction.repeats += repeats, core->instruction.dense = dense;
}

void Walk::IgnoreMask() { mask_[0] = mask_[1] = FULL_MASK; }

bool Walk::IsOn(uint64_t repeat, uint32_t lane) const {
  return counted ? repeat * per_repeat + lane < total : mask_[lane / 64] >> lane % 64 & 1;
}

std::vector<Run> Walk::Runs(std::initializer_list<const Operand*> operands) const {
  std::vector<Run> runs;
  if (dense) {
    for (uint64_t lane = 0; lane < total; lane += kLongestRun)
      runs.push_back({0, lane, Least<uint32_t>(total - lane, kLongestRun)});
    return runs;
  }
  uint32_t longest = kLongestRun;
  for (const Operand* operand : operands) {
    if (operand->kind == Operand::kTensor && operand->block_stride != 1) longest = kBlock * 8 / widest_bits_;
  }
  size_t in_repeat = 0;
  for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
    // Every repeat but the last has the runs of the first.
    if (repeat > 0 && repeat + 1 < repeats) {
      for (size_t i = 0; i < in_repeat; ++i) runs.push_back({repeat, runs[i].lane, runs[i].count});
      continue;
    }
    for (uint32_t lane = 0; lane < per_repeat; ++lane) {
      if (!IsOn(repeat, lane)) continue;
      if (lane % longest && IsOn(repeat, lane - 1)) {
        ++runs.back().count;
      } else {
        runs.push_back({repeat, lane, 1});
      }
    }
    in_repeat = runs.size();
  }
  return runs;
}

uint64_t Walk::Offset(const Operand& operand, uint64_t repeat, uint64_t lane) const {
  if (dense) return (repeat * per_repeat + lane) * operand.bits / 8;
  const uint64_t byte = lane * operand.bits / 8;
  return (repeat * operand.repeat_stride + byte / kBlock * operand.block_stride) * kBlock + byte % kBlock;
}

// Within a repeat the two must coincide or be apart, and no repeat may read what an earlier one wrote, except to
// accumulate in place.
void Walk::CheckOverlap(const Operand& dst, const Operand& src) const {
  if (src.kind != Operand::kTensor || total == 0 || !Computes()) return;
  const auto end_of = [&](const Operand& operand) {
    return operand.local.at + Offset(operand, repeats - 1, per_repeat - 1) + sizeof(int64_t);
  };
  if (dst.local.buffer != src.local.buffer || dst.local.at >= end_of(src) || src.local.at >= end_of(dst)) return;
  if (dst.local.at == src.local.at && dst.bits == src.bits &&
      (dense || (dst.block_stride == src.block_stride && (repeats == 1 || dst.repeat_stride == src.repeat_stride)))) {
    return;
  }
  if (end_of(dst) > kArena || end_of(src) > kArena) return;  // that is an overrun
  // A mark is a repeat and a lane. Pieces are as long as the narrower operand's share of one block of the wider.
  const uint32_t step = kBlock * 8 / widest_bits_, piece = Most(step * Least(dst.bits, src.bits) / 8, 1);
  const uint64_t low = Least(dst.local.at, src.local.at);
  struct Mark {
    uint32_t repeat_after, lane;
  };
  std::vector<Mark> marks((Most(end_of(dst), end_of(src)) - low + kBlock) / piece + 1);
  const auto any_on = [&](uint64_t repeat, uint32_t lane) {
    for (uint32_t i = lane; i < Least(lane + step, per_repeat); ++i) {
      if (IsOn(repeat, i)) return true;
    }
    return false;
  };
  for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
    for (const Operand* operand : {&dst, &src}) {
      for (uint32_t lane = 0; lane < per_repeat; lane += step) {
        if (!any_on(repeat, lane)) continue;
        Mark* mark = &marks[(operand->local.at - low + Offset(*operand, repeat, lane)) / piece];
        for (const Mark* end = mark + step * operand->bits / 8 / piece; mark < end; ++mark) {
          if (operand == &dst) *mark = {repeat + 1, lane};
          const bool earlier = mark->repeat_after <= repeat;
          if (!mark->repeat_after || (!earlier && (mark->lane == lane || dst.bits != src.bits))) continue;
          Report(Check::kOverlap, Severity::kError, op_.site,
                 "%s's destination starts %ld bytes from its source, and %s", NameOf(op_),
                 int64_t{dst.local.at} - src.local.at,
                 earlier ? "one repeat overwrites what a later one reads" : "the two overlap in part within a repeat");
          return;
        }
      }
    }
  }
}

void CheckApart(Op op, const Operand& dst, uint64_t dst_bytes, const Operand& src, uint64_t src_bytes,
                Severity severity) {
  if (dst.kind != Operand::kTensor || src.kind != Operand::kTensor || !dst_bytes || !src_bytes) return;
  if (dst.local.at >= src.local.at + src_bytes || src.local.at >= dst.local.at + dst_bytes) return;
  Report(Check::kOverlap, severity, op.site,
         "%s's destination of %lu bytes starts %ld bytes from its source of %lu, and the manual allows this call no "
         "overlap",
         NameOf(op), dst_bytes, int64_t{dst.local.at} - src.local.at, src_bytes)
      .finding.remedy = "write to another buffer: this call cannot work in place";
}

}  // namespace AscendC::emu
