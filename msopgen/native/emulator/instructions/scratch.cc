// What a call of the library asks of the chip and of its scratch. The emulated calls themselves need none.
#include "../../cann/ascendc/tiling/scratch_figures.h"
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

namespace figures = msopgen::scratch;

figures::Copies CopiesOf(Call call, const Demand& demand) {
  const uint32_t size = BitsOf(demand.type) / 8;
  const bool is_310p = machine->series == Series::k310P;
  switch (call) {
#define MSOPGEN_CASE(name, ...) \
  case Call::k##name: return figures::name(size, demand.reuses);
    MSOPGEN_SCRATCH_COPIES(MSOPGEN_CASE)
    MSOPGEN_CASE(Acosh, ) MSOPGEN_CASE(Axpy, ) MSOPGEN_CASE(Exp, ) MSOPGEN_CASE(Lgamma, )
    MSOPGEN_CASE(Log2, ) MSOPGEN_CASE(SwiGLU, )
#undef MSOPGEN_CASE
    case Call::kReGlu: return figures::ReGlu(size, true);  // the repeat that CANN asks for floats is not used
    case Call::kGelu:
    case Call::kFasterGelu:
    case Call::kFasterGeluV2: return figures::Gelu(size);
    case Call::kRound: return figures::Round(size, is_310p);
    case Call::kPower: return figures::Power(size, IsInteger(demand.type), demand.is_variant, is_310p);
    default: return figures::Live(0);
  }
}

figures::Reduction ReductionOf(Call call, uint32_t size) {
  if (call == Call::kReduceSum || call == Call::kReduceMean) return figures::Reduction::kSum;
  if (call == Call::kReduceProd) return figures::Reduction::kProduct;
  return size == 1 ? figures::Reduction::kBytes : figures::Reduction::kExtreme;
}

uint64_t LeastScratch(Call call, const Demand& demand) {
  const uint32_t size = BitsOf(demand.type) / 8;
  const auto [rows, stride, length] = demand.rows;
  const bool is_310p = machine->series == Series::k310P, variant = demand.is_variant;
  if (rows == 0 || length == 0) return 0;
  switch (call) {
    case Call::kSoftMax:
    case Call::kLogSoftMax: return figures::SoftMax(rows, stride, size).least;
    case Call::kSoftmaxFlash: return figures::SoftMaxFlash(rows, stride, size, variant).least;
    case Call::kBatchNorm: return figures::BatchNorm(rows, stride, size, variant).least;
    case Call::kGroupNorm: return figures::LayerNorm(rows, stride, size, demand.reuses).least;
    case Call::kReduceXorSum: return figures::ReduceXorSum(length, demand.reuses).least;
    case Call::kSoftmaxFlashV2: return figures::SoftMaxFlashV2(rows, stride, size, 4, false).least;
    case Call::kSoftmaxGrad:
    case Call::kSoftmaxGradFront: return figures::SoftMaxGrad(rows, stride, size, variant).least;
    case Call::kLayerNorm:
      return (variant ? figures::LayerNormWithRstd(rows, length, size)
                      : figures::LayerNorm(rows, stride, size, demand.reuses)).least;
    case Call::kDeepNorm: return figures::DeepNorm(rows, stride, size, demand.reuses).least;
    case Call::kLayerNormGrad: return figures::LayerNormGrad(1, stride, size, demand.reuses).least;
    case Call::kLayerNormGradBeta: return figures::LayerNormGradBeta(rows, stride, size).least;
    case Call::kNormalize: return figures::Normalize(rows, stride, variant).least;
    case Call::kSoftmaxFlashV3: return figures::SoftMaxFlashV3(rows, stride).least;
    case Call::kConfusionTranspose: return figures::Transpose(0, size, variant).least;
    case Call::kRmsNorm: return figures::RmsNorm(rows, stride, size).least;
    case Call::kSum: return length * size > kRepeat ? figures::Sum(length, size).least : 0;
    case Call::kMean: return figures::Mean(length, size, variant ? 4 : size).least;
    case Call::kCumSum: return figures::CumSum(rows, stride, size, variant).least;
    case Call::kSelectWithBytesMask: return figures::Select(uint64_t{rows} * length, 0).least;
    case Call::kAscendQuant: return Least(figures::Quant(length).least, RoundUp(2 * length, kBlock));
    case Call::kTopK: return figures::TopK(rows, stride, size, true, variant, true, is_310p).least;
    case Call::kBroadCast: return variant ? figures::Broadcast(rows, rows, length, size, true, is_310p).least : 0;
    case Call::kReduceSum:
    case Call::kReduceMax:
    case Call::kReduceMin:
    case Call::kReduceMean:
    case Call::kReduceProd:
    case Call::kReduceAny:
    case Call::kReduceAll:
      return figures::Reduce(ReductionOf(call, size), rows, length, size, variant, demand.reuses).least;
    default: {
      // CANN's least is that of a whole repeat, and fewer elements make do with less.
      const figures::Copies copies = CopiesOf(call, demand);
      return Least(copies.least, copies.count * RoundUp(uint64_t{length} * size, kBlock) + copies.extra);
    }
  }
}

// These share a name with a basic call, which the chip does have.
void RequireLibraryForm(Op op) {
  const bool reduces = op.call == Call::kReduceSum || op.call == Call::kReduceMax || op.call == Call::kReduceMin;
  const bool is_310b = machine->series == Series::k310B;
  if (reduces && (is_310b || machine->series == Series::k310P)) ReportEmpty(op, " with a pattern");
  if (op.call == Call::kExp && is_310b) ReportEmpty(op, " with a Taylor level");
}

bool StartsInside(const Operand& scratch, const Operand& operand, uint64_t count) {
  return operand.kind == Operand::kTensor && scratch.local.at >= operand.local.at &&
         scratch.local.at - operand.local.at < count * operand.bits / 8;
}

}  // namespace

// Without a scratch tensor, the library takes what is left of the Unified Buffer.
uint64_t NeedScratch(Op op, const Scratch& scratch, const Demand& demand) {
  RequireLibraryForm(op);
  const uint64_t least = LeastScratch(op.call, demand);
  if (scratch.operand.kind == Operand::kTensor) {
    View(op, scratch.operand, {"scratch tensor", true, false});
    const uint64_t bytes = Least(scratch.bytes, BytesFrom(scratch.operand.local));
    if (bytes >= least) return least;
    Report(Check::kSmallScratch, Severity::kError, op.site,
           "%s of %s needs at least %lu bytes of scratch, and is given %lu", NameOf(op), NameOf(demand.type), least,
           bytes);
    return 0;
  }
  const uint64_t whole = RoundUp(UnifiedBufferBytes(), 1024), left = whole - Least(core->top, whole);
  if (left < least) {
    Report(Check::kReservedBuffer, Severity::kError, op.site,
           "%s takes its scratch from the free part of the Unified Buffer: it needs %lu bytes, and %lu are left",
           NameOf(op), least, left);
  }
  return 0;
}

void Library(Op op, const Scratch& scratch, const Operand& dst, const Operand& a, const Operand& b, uint32_t count,
             bool reuses, double extra) {
  const bool has_scalar = a.kind == Operand::kScalar || b.kind == Operand::kScalar;
  const bool is_used = NeedScratch(op, scratch, {a.type, {1, count, count}, has_scalar, reuses}) > 0;
  const Operand& room = scratch.operand;
  const bool overlaps = StartsInside(room, dst, count) || StartsInside(room, a, count) || StartsInside(room, b, count);
  if (is_used && overlaps) {
    Report(Check::kOverlap, Severity::kError, op.site,
           "%s's scratch tensor starts inside one of its operands, which it overwrites", NameOf(op))
        .finding.remedy = "give the call a scratch tensor of its own, or none";
  }
  Elementwise(op, dst, a, b, First(count), extra);
  if (!is_used || overlaps || !Computes()) return;
  // How a call lays out its scratch varies, but each writes at its start.
  const Bytes spoilt = Prepare(Space::UB, room.local.at + kBlock).At(room.local.at);
  const uint32_t bytes = Least(uint64_t{count} * a.bits / 8, kBlock);
  Poison(spoilt.data, bytes);
  FillWords(spoilt.taints, bytes, NewTaint(Origin::kScratch, op.site));
}

}  // namespace AscendC::emu
