// Mmad, and the unit flags that it shares with Fixpipe.
#include "products.h"

namespace AscendC::emu::cube {
namespace {

constexpr int64_t kLongestSide = 4095;
// Below so many fractals of sums, the cube does not wait for its last result by itself.
constexpr uint32_t kFewestOrdered = 10;

void CheckTypes(Op op, const Operand& dst, const Operand& a, const Operand& b, const Operand& bias) {
  Require(op, a.type);
  const bool has_bias = bias.kind == Operand::kTensor;
  if (a.type == b.type && dst.type == SumType(a.type) && (!has_bias || bias.type == dst.type)) return;
  Stop(Check::kUnsupportedType, op.site,
       "Mmad has no %s x %s%s%s into %s: for %s, B is the same, and the bias and sums are %s", NameOf(a.type),
       NameOf(b.type), has_bias ? " with a bias of " : "", has_bias ? NameOf(bias.type) : "", NameOf(dst.type),
       NameOf(a.type), NameOf(SumType(a.type)));
}

void CheckEarlierSums(Op op, const std::vector<uint64_t>& fractals, const MmadParams& p) {
  for (uint64_t address : fractals) {
    if (Cube().FractalAt(address).is_written) continue;
    Report(Check::kUninitialised, Severity::kError, op.site,
           "Mmad adds to sums that no Mmad has started, at byte %lu of the L0C Buffer", address)
        .finding.remedy = "set cmatrixInitVal for the first Mmad along K, or start from a bias";
    return;
  }
  const uint32_t last = Cube().FractalAt(fractals[0]).last_product;
  if ((p.m / kSide) * (p.n / kSide) >= kFewestOrdered || HasFinished(core->number, kMatrixPipe, last, kMatrixPipe))
    return;
  Report(
      Check::kMissingSync, Severity::kError, op.site,
      "Mmad adds to sums of only %d x %d that the last Mmad may still be writing: no PipeBarrier<PIPE_M> orders them",
      p.m, p.n)
      .finding.remedy = "call PipeBarrier<PIPE_M> after each Mmad with (m / 16) * (n / 16) below 10";
}

// `lines` rows of A, or columns of B. Fractals are `across` apart from one 16 lines to the next, and `along` in K.
void Unpack(View& view, uint32_t lines, uint32_t k, uint64_t across, uint64_t along, bool down, Panel& panel) {
  const Type type = view.operand.type;
  const uint32_t each = PerBlock(type);
  down ? panel.Reset(k, lines) : panel.Reset(lines, k);
  for (uint32_t line = 0; line < lines; line += kSide) {
    for (uint32_t first = 0; first < k; first += each) {
      const Bytes fractal =
          Plain(view.Read((line / kSide * across + first / each * along) * kFractal, kFractal), kFractal);
      for (uint32_t i = 0; i < kSide; ++i) {
        panel.Put(type, Skip(fractal, i * kBlock), down ? first : line + i, down ? line + i : first,
                  Least(k - first, each), down);
      }
    }
  }
}

void Compute(Op op, const Operand& dst, const Operand& a, const Operand& b, const Operand& bias, const MmadParams& p,
             bool from_zero) {
  const Issue issue(op, Step::kMatrix, kMatrixPipe, a.type);
  View to(op, dst, kDestination, kSumFractal, Space::L0C), left(op, a, "left matrix", kFractal, Space::L0A),
      right(op, b, "right matrix", kFractal, Space::L0B), row(op, bias, "bias", kSumRow, Space::BIAS);
  AnnounceProduct(issue, p.m, p.n, p.k);
  if (!Computes()) return;
  const uint32_t height = RoundUp(p.m, kSide), width = RoundUp(p.n, kSide);
  const uint64_t depth =
      Pieces(p.kDirectionAlign && a.type == Type::kFloat ? RoundUp(p.k, kSide) : p.k, PerBlock(a.type));
  static thread_local Panel first, second;
  if (p.m == 1) {
    const uint64_t bytes = Pieces(uint64_t{a.bits} * p.k, 8);
    first.Reset(1, p.k);
    first.Put(a.type, Plain(left.Read(0, bytes), bytes), 0, 0, p.k, false);
  } else {
    Unpack(left, height, p.k, depth, 1, false, first);
  }
  Unpack(right, width, p.k, 1, width / kSide, true, second);
  if (a.type == Type::kFloat && Cube().hf32) first.RoundToHf32(), second.RoundToHf32();
  Sums sums = {dst.type, first.rows, width, height};
  sums.start = to.Write(0, sums.Size());
  if (bias.kind == Operand::kTensor) {
    Start(sums, bias.type, row.Read(0, p.n * 4), p.n);
  } else if (from_zero) {
    Start(sums);
  }
  AddProduct(sums, first, second);
}

}  // namespace

SumFractal& CubeRegisters::FractalAt(uint64_t address) {
  const uint64_t number = Least<uint64_t>(address, kArena) / kSumFractal;
  if (fractals.size() <= number) fractals.resize(number + 1);
  return fractals[number];
}

void AwaitUnitFlags(Op op, Pipe pipe, uint8_t flag, const std::vector<uint64_t>& addresses) {
  if (flag == 0) return;
  if (flag != 2 && flag != 3)
    Stop(Check::kOutOfRange, op.site, "%s's unitFlag is %d, and must be 0, 2 or 3", NameOf(op), flag);
  uint64_t awaited = 0;
  for (uint64_t address : addresses) {
    SumFractal& fractal = Cube().FractalAt(address);
    if (fractal.is_full && pipe == kMatrixPipe) {
      Stop(Check::kUnitFlag, op.site,
           "Mmad never starts: the unit flag at byte %lu of the L0C Buffer is still set from " MSOPGEN_AT
           ", as no Fixpipe with "
           "unitFlag 3 has read those sums",
           address, fractal.site);
    }
    if (!fractal.is_full && pipe == kFixPipe) {
      Stop(Check::kUnitFlag, op.site,
           "%s never starts: no Mmad with unitFlag 3 has set the unit flag at byte %lu of the L0C Buffer", NameOf(op),
           address);
    }
    if (fractal.event.signal && fractal.event.signal != awaited) Wait(op, pipe, fractal.event);
    awaited = fractal.event.signal;
  }
}

void PassUnitFlags(Op op, Pipe pipe, uint8_t flag, const std::vector<uint64_t>& addresses) {
  if (flag != 3) return;
  Event event;
  Set(op, pipe, event);
  for (uint64_t address : addresses) {
    SumFractal& fractal = Cube().FractalAt(address);
    fractal.is_full = pipe == kMatrixPipe, fractal.site = op.site, fractal.event = event;
  }
}

void Multiply(Op op, const Operand& dst, const Operand& a, const Operand& b, const Operand& given,
              const MmadParams& p) {
  if (IsForOtherCore(op, Space::L0C)) return;
  CheckTypes(op, dst, a, b, given);
  RequireWithin(op, "m", p.m, 0, kLongestSide), RequireWithin(op, "n", p.n, 0, kLongestSide);
  RequireWithin(op, "k", p.k, 0, kLongestSide);
  if (p.m == 0 || p.n == 0 || p.k == 0) return;
  // A bias among the sums is no more than a wish to add to them. With no tensor, the bias is at the table's start.
  const bool has_tensor = given.kind == Operand::kTensor && SpaceOf(given.local) != Space::L0C;
  const bool from_zero = p.cmatrixInitVal && !p.isBias && given.kind != Operand::kTensor;
  Operand bias = has_tensor ? given : Operand{};
  if (!from_zero && p.cmatrixSource && given.kind != Operand::kTensor) {
    bias = {Operand::kTensor, dst.type, dst.bits, PlaceBuffer(op, TPosition::C2, 0, p.n * 4)};
  }
  std::vector<uint64_t> fractals(Pieces(p.m, kSide) * Pieces(p.n, kSide));
  for (size_t i = 0; i < fractals.size(); ++i) fractals[i] = dst.local.at + i * kSumFractal;
  AwaitUnitFlags(op, kMatrixPipe, p.unitFlag, fractals);
  if (!from_zero && bias.kind != Operand::kTensor) CheckEarlierSums(op, fractals, p);
  Compute(op, dst, a, b, bias, p, from_zero);
  for (uint64_t address : fractals) {
    SumFractal& fractal = Cube().FractalAt(address);
    fractal.is_written = true, fractal.last_product = core->issued.finished[kMatrixPipe];
  }
  PassUnitFlags(op, kMatrixPipe, p.unitFlag, fractals);
}

}  // namespace AscendC::emu::cube
