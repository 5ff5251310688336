// Compare, Select and GatherMask. Taint is kept for each bit, since a byte may hold results for data and for padding.
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

bool Holds(CMPMODE mode, double a, double b) {
  switch (mode) {
    case CMPMODE::LT: return a < b;
    case CMPMODE::GT: return a > b;
    case CMPMODE::EQ: return a == b;
    case CMPMODE::LE: return a <= b;
    case CMPMODE::GE: return a >= b;
    default: return a < b || a > b;  // unlike IEEE's, it is false for NaN
  }
}

void PutBit(Bytes bits, uint64_t index, bool value, Taint taint) {
  const uint8_t bit = 1 << index % 8;
  uint8_t& byte = bits.data[index / 8];
  byte = value ? byte | bit : byte & ~bit;
  if (Taint& known = bits.taints[index / 8]; taint) known = (taint & 0xFF00) | (known & 0xFF) | bit;
}

bool BitAt(Bytes bits, uint64_t index) { return bits.data[index / 8] >> index % 8 & 1; }
Taint BitTaint(Bytes bits, uint64_t index) {
  return bits.taints[index / 8] >> index % 8 & 1 ? Whole(bits.taints[index / 8]) : 0;
}

Bytes CompareRegister() { return {core->compare_mask, core->compare_taints}; }

// A run's elements of a tensor, or one element that stands for them all.
struct Source {
  Bytes bytes;
  uint32_t step;
};

}  // namespace

void CompareInto(Op op, const Operand& dst, const Operand& a, const Operand& b, CMPMODE mode, const Lanes& lanes) {
  const VectorIssue issue(op, a.type);
  const bool is_masked = machine->series == Series::k310B;
  if (a.type == Type::kInt32 && mode != CMPMODE::EQ && machine->series == Series::k910B) {
    Report(Check::kUnsupportedType, Severity::kError, op.site, "on the %s, %s has only CMPMODE::EQ for int32",
           ChipName(), NameOf(op));
  }
  Walk walk(op, lanes, a.bits);
  if (walk.repeats == 0) return;
  if (!is_masked && dst.kind == Operand::kTensor) walk.IgnoreMask();
  uint64_t compared = UINT64_MAX;
  if (walk.dense && walk.total % walk.per_repeat) {
    Report(Check::kRoundedDown, Severity::kWarning, op.site,
           "%s's count of %lu is %lu bytes, and must be a multiple of 256", NameOf(op), walk.total,
           walk.total * a.bits / 8);
    if (!is_masked) compared = walk.total - walk.total % walk.per_repeat;
  }
  View to(op, dst, kDestination), first(op, a, "source"), second(op, b, "second source");
  if (!Computes()) return;
  const uint64_t bytes = ((walk.counted ? walk.total : walk.repeats * walk.per_repeat) + 7) / 8;
  Staging staging;
  const Bytes bits = staging.Resize(bytes);
  for (const Run& run : walk.Runs({&a, &b})) {
    const Numbers x = first.Load(walk.Offset(a, run) * 8 / a.bits, run.count),
                  y = second.Load(walk.Offset(b, run) * 8 / b.bits, run.count);
    for (uint32_t i = 0; i < run.count; ++i) {
      const uint64_t index = walk.Index(run) + i;
      PutBit(bits, index, Holds(mode, x[i].value, y[i].value),
             index < compared ? Most(x[i].taint, y[i].taint) : NewTaint(Origin::kTail, op.site));
    }
  }
  if (dst.kind == Operand::kTensor) return MoveBytes(to.Write(0, bytes), bits, bytes);
  MoveBytes(CompareRegister(), bits, Least(bytes, sizeof core->compare_mask));
}

void MoveCompareMask(Op op, const Operand& tensor) {
  const VectorIssue issue(op, tensor.type);
  constexpr uint32_t kSize = sizeof core->compare_mask;
  View view(op, tensor, {"tensor", op.call == Call::kGetCmpMask}, kSize);
  op.call == Call::kGetCmpMask ? MoveBytes(view.Write(0, kSize), CompareRegister(), kSize)
                               : MoveBytes(CompareRegister(), view.Read(0, kSize), kSize);
}

void SelectInto(Op op, const Operand& dst, const Operand& given_bits, const Operand& a, const Operand& b, SELMODE mode,
                const Lanes& lanes) {
  const VectorIssue issue(op, dst.type);
  const Walk walk(op, lanes, dst.bits);
  if (walk.total == 0) return;
  const bool repeats_bits = mode == SELMODE::VSEL_CMPMASK_SPR;
  Operand bits = given_bits;
  if (bits.kind == Operand::kAbsent && !repeats_bits) {
    uint32_t address;
    std::memcpy(&address, core->compare_mask, sizeof address);
    bits = AtAddress(op, address, Type::kUint8, 8);
  }
  View to(op, dst, kDestination), choice(op, bits, "selMask"), first(op, a, "source"), second(op, b, "second source");
  if (!Computes()) return;
  if (!repeats_bits && lanes.form != Lanes::kMaskInState && machine->series != Series::k310B) RequireReserve(op);
  walk.CheckOverlap(dst, a);
  walk.CheckOverlap(dst, b);
  const uint32_t size = dst.bits / 8;
  uint64_t scalar = b.value;
  Taint scalar_taints[8];
  FillWords(scalar_taints, 8, TaintOf(b));
  // The destination may be where the bits are.
  const uint64_t lanes_read = repeats_bits
                                  ? Least<uint64_t>(walk.counted ? walk.total : walk.per_repeat, walk.per_repeat)
                              : walk.counted ? walk.total
                                             : walk.repeats * walk.per_repeat;
  Staging staging;
  const Bytes chosen = staging.Resize((lanes_read + 7) / 8);
  MoveBytes(chosen, bits.kind == Operand::kTensor ? choice.Read(0, (lanes_read + 7) / 8) : CompareRegister(),
            (lanes_read + 7) / 8);
  for (const Run& run : walk.Runs({&dst, &a, &b})) {
    const Source yes = {first.Read(walk.Offset(a, run), run.count * size), size};
    const Source no = b.kind == Operand::kTensor   ? Source{second.Read(walk.Offset(b, run), run.count * size), size}
                      : b.kind == Operand::kScalar ? Source{{reinterpret_cast<uint8_t*>(&scalar), scalar_taints}, 0}
                                                   : Source{CompareRegister(), 0};
    const Bytes target = to.Write(walk.Offset(dst, run), run.count * size);
    for (uint32_t i = 0; i < run.count; ++i) {
      const uint64_t index = repeats_bits ? (run.lane + i) % walk.per_repeat : walk.Index(run) + i;
      const Source& source = BitAt(chosen, index) ? yes : no;
      MoveElement(target + i * size, source.bytes + i * source.step, size);
      if (const Taint taint = BitTaint(chosen, index)) FillWords(target.taints + i * size, size, taint);
    }
  }
}

uint64_t Compress(Op op, const Operand& dst, const Operand& src, const Operand& pattern, bool counted, uint32_t count,
                  uint32_t repeats) {
  const VectorIssue issue(op, src.type);
  core->counts_elements = false;
  constexpr uint8_t kPatterns[] = {0, 0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF};
  const bool is_310p = machine->series == Series::k310P, is_fixed = pattern.kind == Operand::kScalar;
  if (is_fixed) RequireWithin(op, "pattern", pattern.value, 1, is_310p ? 6 : 7);
  if (counted) RequireWithin(op, "mask", count, 0, kArena);
  View to(op, dst, kDestination), from(op, src, "source"), bits(op, pattern, "pattern");
  const uint32_t size = src.bits / 8, per_block = kBlock / size;
  // In counter mode the count is that of each repeat, but on the 310P that of the whole call.
  const uint64_t length = counted && !is_310p ? count : kRepeat / size,
                 total = counted && is_310p ? count : length * repeats;
  issue->elements = total, issue->repeats = repeats;
  issue->holds_scalar = true;  // it waits for the count
  machine->result.needs_data |= !is_fixed;
  if (!Computes() && is_fixed) return total * __builtin_popcount(kPatterns[pattern.value]) / 8;
  if (!Computes()) return machine->settings.seed ? total : 0;
  uint64_t kept = 0;
  for (uint64_t repeat = 0; repeat * length < total; ++repeat) {
    const uint64_t lanes = Least(length, total - repeat * length);
    const Bytes chosen = is_fixed ? Bytes{} : bits.Read(repeat * pattern.repeat_stride * kBlock, (lanes + 7) / 8);
    for (uint64_t lane = 0; lane < lanes; ++lane) {
      if (is_fixed ? !(kPatterns[pattern.value] >> lane % 8 & 1) : !BitAt(chosen, lane)) continue;
      const Bytes element = from.Read(
          (repeat * src.repeat_stride + lane / per_block * src.block_stride) * kBlock + lane % per_block * size, size);
      const Bytes target = to.Write(kept++ * size, size);
      MoveElement(target, element, size);
      if (const Taint taint = is_fixed ? 0 : BitTaint(chosen, lane)) FillWords(target.taints, size, taint);
    }
  }
  return kept;
}

}  // namespace AscendC::emu
