// The basic reductions. Sums are added in the chip's order and rounded at each step, since half shows the difference.
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

struct Partial {
  Number number;
  uint32_t index;
  bool present;
};

Partial Combine(ReduceType type, Type dtype, const Partial& a, const Partial& b) {
  if (!a.present || !b.present) return a.present ? a : b;
  const double x = a.number.value, y = b.number.value;
  Partial result = type == ReduceType::SUM || x != x || (type == ReduceType::MAX ? x >= y : x <= y) ? a : b;
  if (type == ReduceType::SUM) result.number.value = RoundToType(x + y, dtype, true);
  result.number.taint = Most(a.number.taint, b.number.taint);
  return result;
}

// Neighbours are combined until one is left. This overwrites `parts`.
Partial Tree(ReduceType type, Type dtype, Partial* parts, uint64_t count) {
  for (uint64_t gap = 1; gap < count; gap *= 2) {
    for (uint64_t i = 0; i + gap < count; i += 2 * gap) parts[i] = Combine(type, dtype, parts[i], parts[i + gap]);
  }
  return parts[0];
}

// Reads one repeat after another.
class RepeatReader {
 public:
  RepeatReader(Op op, const Operand& src, const Walk& walk) : view_(op, src, "source"), walk_(walk) {}

  Partial* Read(uint64_t repeat) {
    const Operand& src = view_.operand;
    const uint32_t longest = walk_.dense || src.block_stride == 1 ? walk_.per_repeat : kBlock * 8 / src.bits;
    for (uint32_t lane = 0, end; lane < walk_.per_repeat; lane = Most(end, lane + 1)) {
      lanes_[lane].present = false;
      for (end = lane; end < lane / longest * longest + longest && walk_.IsOn(repeat, end);) ++end;
      if (end == lane) continue;
      const Numbers numbers = view_.Load(walk_.Offset(src, repeat, lane) * 8 / src.bits, end - lane);
      for (uint32_t i = lane; i < end; ++i) lanes_[i] = {numbers[i - lane], i, true};
    }
    return lanes_;
  }

 private:
  View view_;
  const Walk& walk_;
  Partial lanes_[128];
};

void StoreIndex(View& to, uint64_t offset, uint32_t size, const Partial& result) {
  const Bytes slot = to.Write(offset, size);
  const uint64_t index = result.index;
  std::memcpy(slot.data, &index, size);
  FillWords(slot.taints, size, result.number.taint);
}

void Remember(const Partial& result, Type dtype) {
  core->reduced_type = dtype;
  core->reduced = result.number.value, core->reduced_index = result.index, core->reduced_taint = result.number.taint;
}

// What the 310B writes for a group in which no element takes part. The other chips write nothing.
Number Identity(ReduceType type, Type dtype) {
  const double largest = dtype == Type::kHalf ? 65504 : __builtin_inf();
  return {type == ReduceType::SUM ? 0 : type == ReduceType::MAX ? -largest : largest};
}

void RequireOrder(Op op, ReduceOrder order) {
  const ReduceOrder second =
      machine->series == Series::k310B ? ReduceOrder::ORDER_ONLY_VALUE : ReduceOrder::ORDER_INDEX_VALUE;
  if (machine->series == Series::k910B || order == ReduceOrder::ORDER_VALUE_INDEX || order == second) return;
  constexpr const char* kNames[] = {"VALUE_INDEX", "INDEX_VALUE", "ONLY_VALUE", "ONLY_INDEX"};
  Report(Check::kUnsupportedCall, Severity::kError, op.site, "on the %s, %s has no ORDER_%s", ChipName(), NameOf(op),
         kNames[static_cast<int>(order)]);
}

}  // namespace

void ReduceGroups(Op op, ReduceType type, Group group, const Operand& dst, const Operand& src, const Lanes& lanes,
                  ReduceOrder order) {
  const VectorIssue issue(op, src.type);
  const Walk walk(op, lanes, src.bits);
  if (walk.total == 0) return;
  for (uint32_t stride : {dst.repeat_stride, src.block_stride, src.repeat_stride}) {
    RequireWithin(op, "stride", static_cast<int32_t>(stride), 0, UINT16_MAX);
  }
  if (type == ReduceType::SUM) order = ReduceOrder::ORDER_ONLY_VALUE;
  if (type != ReduceType::SUM && group == Group::kRepeat) RequireOrder(op, order);
  const uint32_t size = src.bits / 8, width = group == Group::kPair    ? 2
                                              : group == Group::kBlock ? kBlock / size
                                                                       : walk.per_repeat;
  const uint32_t groups = walk.per_repeat / width;
  const uint32_t slot = order == ReduceOrder::ORDER_ONLY_VALUE   ? size
                        : order == ReduceOrder::ORDER_ONLY_INDEX ? 4
                                                                 : 2 * size;
  View to(op, dst, kDestination, Least(groups * slot, kBlock));
  RepeatReader reader(op, src, walk);
  if (!Computes()) return;
  Partial overall = {};
  for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
    Partial* parts = reader.Read(repeat);
    for (uint32_t i = 0; i < groups; ++i) {
      Partial result = Tree(type, src.type, parts + i * width, width);
      if (!result.present && machine->series != Series::k310B) continue;
      if (!result.present) result.number = Identity(type, src.type);
      const uint64_t at = (repeat * dst.repeat_stride * groups + i) * slot;
      if (order != ReduceOrder::ORDER_ONLY_INDEX)
        to.Store(at / size + (order == ReduceOrder::ORDER_INDEX_VALUE ? 1 : 0), &result.number, 1);
      if (order == ReduceOrder::ORDER_VALUE_INDEX) StoreIndex(to, at + size, size, result);
      if (order == ReduceOrder::ORDER_INDEX_VALUE) StoreIndex(to, at, size, result);
      if (order == ReduceOrder::ORDER_ONLY_INDEX) StoreIndex(to, at, slot, result);
      result.index += repeat * walk.per_repeat;
      overall = Combine(type, src.type, overall, result);
    }
  }
  if (group == Group::kRepeat) Remember(overall, src.type);
}

void ReduceWhole(Op op, ReduceType type, const Operand& dst, const Operand& src, const Operand& work,
                 const Lanes& lanes, bool with_index) {
  const VectorIssue issue(op, src.type);
  const Walk walk(op, lanes, src.bits);
  if (walk.total == 0) return;
  const uint32_t size = src.bits / 8;
  View to(op, dst, kDestination, with_index ? 2 * size : size);
  RepeatReader reader(op, src, walk);
  // The 910B's count form adds its repeats in order, and needs no room for them.
  const bool in_order = type == ReduceType::SUM && walk.dense && machine->series == Series::k910B;
  issue->holds_scalar = in_order || with_index;  // these results pass through a register
  if (!Computes()) return;
  std::vector<Partial> parts(walk.repeats);
  for (uint64_t repeat = 0; repeat < walk.repeats; ++repeat) {
    parts[repeat] = Tree(type, src.type, reader.Read(repeat), walk.per_repeat);
    parts[repeat].index += repeat * walk.per_repeat;
  }
  for (uint64_t repeat = 1; in_order && repeat < walk.repeats; ++repeat)
    parts[0] = Combine(type, src.type, parts[0], parts[repeat]);
  const Partial result = in_order ? parts[0] : Tree(type, src.type, parts.data(), parts.size());
  if (!in_order && walk.repeats > 1) {
    const uint64_t bytes = walk.repeats * size * (type == ReduceType::SUM ? 1 : 2);
    const Bytes scratch = View(op, work, Written("work tensor")).Write(0, bytes);
    Poison(scratch.data, bytes);
    FillWords(scratch.taints, bytes, NewTaint(Origin::kScratch, op.site));
  }
  to.Store(0, &result.number, 1);
  if (with_index) StoreIndex(to, size, size, result);
  if (with_index && size == 2) RequireWithin(op, "index, which half holds in 16 bits,", result.index, 0, UINT16_MAX);
  Remember(result, src.type);
}

void LastReduction(Op op, Type type, void* value, void* index) {
  if (type == Type::kOther) type = core->reduced_type;
  Require(op, type);
  Event ready;
  Set(op, kVectorPipe, ready);
  Wait(op, kScalarPipe, ready);
  machine->result.needs_data = true;
  if (!Computes()) core->reduced = machine->settings.seed ? -3 : 0.5, core->reduced_index = machine->settings.seed;
  StoreReals(type, static_cast<uint8_t*>(value), 1, &core->reduced);
  const uint64_t position = core->reduced_index;
  if (index) std::memcpy(index, &position, BitsOf(type) / 8);
  if (core->reduced_taint) core->scalar_taint = core->reduced_taint;
}

}  // namespace AscendC::emu
