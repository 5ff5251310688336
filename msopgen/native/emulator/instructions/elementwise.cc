// Element-wise calls and conversions, a run of lanes at a time.
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

// The elements of one run, as integers or as reals, with the taints of all its sources.
struct Batch {
  union Column {
    double reals[kLongestRun];
    int64_t integers[kLongestRun];
  };
  Column columns[3];
  Taint taints[kLongestRun];
  bool integers, tainted;
  uint32_t count;

  void Start(uint32_t elements) {
    count = elements, tainted = false;
    FillWords(taints, count, 0);
  }

  void Fill(int column, double real, int64_t integer) {
    const int64_t bits = integers ? integer : BitCast<int64_t>(real);
    for (uint32_t i = 0; i < count; ++i) columns[column].integers[i] = bits;
  }

  Bytes Load(int column, View& view, uint64_t offset) {
    const Operand& operand = view.operand;
    if (operand.kind != Operand::kTensor) {
      int64_t integer = 0;
      LoadIntegers(operand.type, reinterpret_cast<const uint8_t*>(&operand.value), 1, &integer);
      Fill(column, ValueOf(operand), integer);
      if (const Taint taint = TaintOf(operand)) FillWords(taints, count, taint), tainted = true;
      return {};
    }
    const Bytes bytes = view.Read(offset, (count * operand.bits + 7) / 8);
    if (integers) {
      LoadIntegers(operand.type, bytes.data, count, columns[column].integers);
    } else {
      LoadReals(operand.type, bytes.data, count, columns[column].reals);
    }
    tainted |= GatherTaints(bytes.taints, operand.bits, count, taints);
    return bytes;
  }

  Bytes Target(View& view, uint64_t offset) const {
    const Bytes bytes = view.Write(offset, (count * view.operand.bits + 7) / 8);
    SpreadTaints(bytes.taints, view.operand.bits, count, tainted ? taints : nullptr);
    return bytes;
  }
};

Operand AsBits(Operand operand) {
  operand.type = operand.bits == 8    ? Type::kUint8
                 : operand.bits == 16 ? Type::kUint16
                 : operand.bits == 32 ? Type::kUint32
                                      : Type::kUint64;
  return operand;
}

// Comparisons are combined with these, so an uninitialised bit must not spoil its neighbours.
bool IsBitwise(Call call) {
  return call == Call::kAnd || call == Call::kOr || call == Call::kNot || call == Call::kCopy;
}

Taint BitwiseTaint(Call call, Bytes a, Bytes b, uint32_t at) {
  if (!b.data) return a.taints[at];
  const auto decides = [&](Bytes side) {
    return (call == Call::kAnd ? ~side.data[at] : side.data[at]) & ~side.taints[at];
  };
  const uint8_t unknown = (a.taints[at] | b.taints[at]) & ~(decides(a) | decides(b));
  return unknown ? (Most(a.taints[at], b.taints[at]) & 0xFF00) | unknown : 0;
}

bool ForbidsOverlap(Call call) {
  const bool rounds = call == Call::kRound || call == Call::kTrunc || call == Call::kFloor || call == Call::kCeil;
  const bool allowed = rounds || (call >= Call::kLog && call <= Call::kLog10) ||
                       (call >= Call::kGelu && call <= Call::kFasterGeluV2);
  return call >= Call::kSin && call <= Call::kReGlu && !allowed;
}

double DeqScale(Op op) {
  if (!core->has_deq_scale) {
    Report(Check::kUnsetState, Severity::kError, op.site,
           "%s multiplies by the scale of SetDeqScale, which was never called", NameOf(op));
  }
  return core->has_deq_scale ? core->deq_scale.vdeqScale[0] : 1;
}

void RequireCast(Op op, Type from, Type to, RoundMode mode) {
  uint32_t modes = 0, targets = 0;
  for (const support::CastRow& row : support::kCasts) {
    const uint32_t on_chip = row.from == from ? row.modes[static_cast<int>(machine->series)] : 0;
    if (on_chip) targets |= support::Bit(row.to);
    if (on_chip && row.to == to) modes = on_chip;
  }
  RequireWithin(op, "rounding mode", static_cast<int>(mode), 0, static_cast<int>(RoundMode::CAST_ODD));
  if (modes & support::Bit(mode)) return;
  if (Is950()) {
    Stop(Check::kNotEmulated, op.site, "this Cast from %s to %s is not emulated, since the 910B lacks it", NameOf(from),
         NameOf(to));
  } else if (modes) {
    Report(Check::kUnsupportedType, Severity::kError, op.site, "on the %s, Cast from %s to %s has no CAST_%s, only %s",
           ChipName(), NameOf(from), NameOf(to), support::kModeNames[static_cast<int>(mode)],
           Names(modes, support::kModeNames).c_str());
  } else {
    Report(Check::kUnsupportedType, Severity::kError, op.site, "the %s has no Cast from %s to %s%s%s", ChipName(),
           NameOf(from), NameOf(to), targets ? ", only to " : "", Names(targets, support::kTypeNames).c_str());
  }
}

}  // namespace

void Elementwise(Op op, const Operand& dst, const Operand& a, const Operand& b, const Lanes& lanes, double extra) {
  const VectorIssue issue(op, a.type);
  const Function function = FunctionOf(op.call);
  const Walk walk(op, lanes, Most(dst.bits, a.bits));
  if (walk.total == 0) return;
  const bool on_bits = !function.real && !IsInteger(a.type);
  View to(op, on_bits ? AsBits(dst) : dst, kDestination), first(op, on_bits ? AsBits(a) : a, "source");
  View second(op, on_bits ? AsBits(b) : b, "second source");
  if (!Computes()) return;
  for (const Operand* source : {&a, &b}) {
    walk.CheckOverlap(dst, *source);
    const uint64_t bytes = walk.total * dst.bits / 8;
    if (ForbidsOverlap(op.call)) CheckApart(op, dst, bytes, *source, bytes);
  }
  if (op.call == Call::kShiftLeft || op.call == Call::kShiftRight) RequireWithin(op, "shift", ValueOf(b), 0, dst.bits);
  if (op.call == Call::kAddDeqRelu) extra = DeqScale(op);
  const bool converts = op.call >= Call::kAddReluCast && op.call <= Call::kAddDeqRelu;
  const bool zeroes = op.call == Call::kMuls && IsInteger(b.type) && b.value == 0;

  Batch batch;
  batch.integers = function.integer && IsInteger(to.operand.type) && IsInteger(first.operand.type);
  auto& [x, y, z] = batch.columns;
  for (const Run& run : walk.Runs({&dst, &a, &b})) {
    batch.Start(run.count);
    const Bytes from_a = batch.Load(0, first, walk.Offset(a, run)), from_b = batch.Load(1, second, walk.Offset(b, run));
    if (function.reads_destination) {
      batch.Load(2, to, walk.Offset(dst, run));
    } else {
      batch.Fill(2, extra, extra);
    }
    if (zeroes) batch.tainted = false;
    const uint32_t bytes = batch.tainted && IsBitwise(op.call) ? run.count * dst.bits / 8 : 0;
    Taint exact[kLongestRun * sizeof(int64_t)];
    for (uint32_t at = 0; at < bytes; ++at) exact[at] = BitwiseTaint(op.call, from_a, from_b, at);
    const Bytes target = batch.Target(to, walk.Offset(dst, run));
    std::memcpy(target.taints, exact, bytes * sizeof(Taint));
    if (batch.integers) {
      for (uint32_t i = 0; i < run.count; ++i)
        x.integers[i] = function.integer(x.integers[i], y.integers[i], z.integers[i]);
      StoreIntegers(to.operand.type, target.data, run.count, x.integers, false);
    } else {
      for (uint32_t i = 0; i < run.count; ++i) x.reals[i] = function.real(x.reals[i], y.reals[i], z.reals[i]);
      StoreReals(dst.type, target.data, run.count, x.reals, RoundMode::CAST_RINT, converts);
    }
  }
}

void Convert(Op op, const Operand& dst, const Operand& src, RoundMode mode, const Lanes& lanes) {
  const VectorIssue issue(op, src.type);
  if (op.call == Call::kCast) RequireCast(op, src.type, dst.type, mode);
  const Walk walk(op, lanes, Most(dst.bits, src.bits));
  if (walk.total == 0) return;
  View to(op, dst, kDestination), from(op, src, "source");
  if (!Computes()) return;
  walk.CheckOverlap(dst, src);
  const bool scales = src.type == Type::kInt32 && dst.type == Type::kHalf && machine->series != Series::k310B;
  const double scale = scales ? DeqScale(op) : 1;
  if (scales) mode = RoundMode::CAST_RINT;
  const bool to_whole = src.type == dst.type && mode != RoundMode::CAST_NONE;
  const bool drops_sign = to_whole && machine->series == Series::k910B;  // of a zero

  Batch batch;
  batch.integers = IsInteger(dst.type) && IsInteger(src.type);
  Batch::Column& values = batch.columns[0];
  for (const Run& run : walk.Runs({&dst, &src})) {
    if (Least(dst.bits, src.bits) == 4 && (run.lane % 2 || run.count % 2)) {
      Stop(Check::kOutOfRange, op.site, "Cast's count or mask must cover int4 elements in pairs");
    }
    batch.Start(run.count);
    batch.Load(0, from, walk.Offset(src, run));
    const Bytes target = batch.Target(to, walk.Offset(dst, run));
    if (batch.integers) {
      StoreIntegers(dst.type, target.data, run.count, values.integers, Saturates(SaturationMode::CAST));
      continue;
    }
    for (uint32_t i = 0; scales && i < run.count; ++i) values.reals[i] *= scale;
    for (uint32_t i = 0; to_whole && i < run.count; ++i) values.reals[i] = RoundToInteger(values.reals[i], mode);
    for (uint32_t i = 0; drops_sign && i < run.count; ++i) values.reals[i] += 0.0;
    StoreReals(dst.type, target.data, run.count, values.reals, mode, true);
  }
}

void UseDeqScale(Op op, const VdeqInfo& info) {
  Require(op);
  core->has_deq_scale = true;
  core->deq_scale = info;
}

// Each block of 16 sources fills half a block of the destination.
void Dequantize(Op op, const Operand& dst, const Operand& src, bool upper_half, const Lanes& lanes) {
  if (dst.bits != 8) return Convert(op, dst, src, RoundMode::CAST_RINT, lanes);
  const VectorIssue issue(op, src.type);
  DeqScale(op);
  const Walk walk(op, lanes, src.bits);
  View to(op, dst, kDestination), from(op, src, "source");
  if (!Computes()) return;
  Operand wide = dst;
  wide.bits = src.bits;
  for (const Run& run : walk.Runs({&dst, &src})) {
    const Numbers values = from.Load(walk.Offset(src, run) / 2, run.count);
    for (uint32_t i = 0; i < run.count; ++i) {
      const uint64_t lane = run.lane + i, slot = lane % VDEQ_TENSOR_SIZE;
      // The register keeps 10 bits of the scale's mantissa.
      const float scale = BitCast<float>(BitCast<uint32_t>(core->deq_scale.vdeqScale[slot]) & 0xFFFFE000u);
      const double scaled = Smaller(Larger(__builtin_rint(values[i].value * scale), -256), 255);
      const Number result = {scaled + core->deq_scale.vdeqOffset[slot], values[i].taint};
      to.Store(walk.Offset(wide, run.repeat, lane - slot) + (upper_half ? kBlock / 2 : 0) + slot, &result, 1);
    }
  }
}

}  // namespace AscendC::emu
