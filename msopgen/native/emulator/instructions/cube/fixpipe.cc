// Fixpipe, and the DataCopy that does the same with registers.
#include "products.h"

namespace AscendC::emu::cube {
namespace {

struct ModeRow {
  const char* name;
  Type from, to;  // kInt8 stands for uint8 too
  enum : uint8_t { kNone, kScalar, kVector } quantiser;
};
constexpr ModeRow kModes[] = {
    {"NoQuant", Type::kOther, Type::kOther, ModeRow::kNone},
    {"F322F16", Type::kFloat, Type::kHalf, ModeRow::kNone},
    {"F322BF16", Type::kFloat, Type::kBfloat16, ModeRow::kNone},
    {"DEQF16", Type::kInt32, Type::kHalf, ModeRow::kScalar},
    {"VDEQF16", Type::kInt32, Type::kHalf, ModeRow::kVector},
    {"QF322B8_PRE", Type::kFloat, Type::kInt8, ModeRow::kScalar},
    {"VQF322B8_PRE", Type::kFloat, Type::kInt8, ModeRow::kVector},
    {"REQ8", Type::kInt32, Type::kInt8, ModeRow::kScalar},
    {"VREQ8", Type::kInt32, Type::kInt8, ModeRow::kVector},
};

const ModeRow& CheckedMode(Op op, QuantMode_t mode, Type from, Type to) {
  RequireWithin(op, "quantPre", mode, NoQuant, VREQ8);
  const auto fits = [&](const ModeRow& row) {
    if (row.from == Type::kOther) return from == to && (from == Type::kFloat || from == Type::kInt32);
    return row.from == from && row.to == (to == Type::kUint8 ? Type::kInt8 : to);
  };
  if (fits(kModes[mode])) return kModes[mode];
  std::string fitting;
  for (const ModeRow& row : kModes) fitting += fits(row) ? std::string(fitting.empty() ? "" : " or ") + row.name : "";
  Report(Check::kUnsupportedType, Severity::kError, op.site, "%s does not turn %s into %s with quantPre %s", NameOf(op),
         NameOf(from), NameOf(to), kModes[mode].name)
      .finding.remedy = fitting.empty() ? "copy the sums out as they are, and convert them on a vector core"
                                        : "set quantPre to " + fitting;
  LeaveKernel();
}

void Copy(Op op, const Anywhere& dst, const Operand& src, const Operand& quantisers, Space their_space,
          const FixpipeParamsV220& p, bool to_rows) {
  const ModeRow& mode = CheckedMode(op, p.quantPre, src.type, dst.local.type);
  RequireWithin(op, "nSize", p.nSize, 0, 4095);
  RequireWithin(op, "mSize", p.mSize, 0, to_rows ? 8192 : UINT16_MAX);
  const uint32_t matrices = to_rows ? Fit(op.site, "ndNum", p.ndNum, 16) : 1, strips = Pieces(p.nSize, kSide);
  if (p.nSize == 0 || p.mSize == 0 || matrices == 0) return;
  if (dst.IsLocal() && SpaceOf(dst.local.local) == Space::UB) {
    Stop(Check::kWrongMemory, op.site,
         "%s's destination is in the Unified Buffer, which sums reach only through global memory", NameOf(op));
  }
  if (p.isChannelSplit && (to_rows || dst.local.type != Type::kFloat)) {
    Stop(Check::kOutOfRange, op.site, "%s splits channels only for float results in the NZ format", NameOf(op));
  }
  if (mode.quantiser == ModeRow::kVector && quantisers.kind != Operand::kTensor) {
    Stop(Check::kUnsetState, op.site, "%s has quantPre %s, and no tensor of quantisers", NameOf(op), mode.name);
  }
  if (to_rows ? p.mSize > 1 : strips > 1) RequireWithin(op, "dstStride", p.dstStride, 1, UINT32_MAX);
  const uint64_t size = dst.local.bits / 8, strip_stride = Fit(op.site, "srcStride", p.srcStride, 16, strips) * kSumRow;
  const uint64_t from_matrix = Fit(op.site, "srcNdStride", p.srcNdStride, 16, matrices) * kSumFractal;
  const uint64_t to_matrix = Fit(op.site, "dstNdStride", p.dstNdStride, 16, matrices) * size;

  std::vector<uint64_t> fractals;
  for (uint64_t i = 0; p.unitFlag && i < uint64_t{matrices} * strips; ++i) {
    const uint64_t first = src.local.at + i / strips * from_matrix + i % strips * strip_stride;
    for (uint64_t at = first; at < first + p.mSize * kSumRow; at += kSumFractal) fractals.push_back(at);
  }
  AwaitUnitFlags(op, kFixPipe, p.unitFlag, fractals);
  {
    const Issue issue(op, Step::kCopy, kFixPipe, src.type);
    Staging staging, factors;
    Anywhere from, vector;
    from.local = src, vector.local = quantisers;
    Conversion conversion = {dst.local.type, p.reluEn, mode.quantiser != ModeRow::kNone, p.deqScalar};
    if (mode.quantiser == ModeRow::kVector) {
      factors.Resize(RoundUp(p.nSize, kSide) * 8);
      conversion.quantisers = Gather(op, vector, their_space, "quantisers", 0, 1, p.nSize * 8, 0, factors);
    }
    const uint32_t strip = to_rows ? 0 : p.isChannelSplit ? 8 : size == 1 ? 32 : kSide;
    const uint32_t columns = to_rows ? p.nSize : RoundUp(p.nSize, Least(strip, kSide));
    if (conversion.quantisers.data && columns > static_cast<uint32_t>(p.nSize)) {
      Stop(Check::kOutOfRange, op.site, "%s's nSize is %d, and must be a multiple of 16 for the NZ format", NameOf(op),
           p.nSize);
    }
    for (uint64_t i = 0; i < matrices; ++i) {
      const Bytes all = Gather(op, from, Space::L0C, "source", i * from_matrix, strips, p.mSize * kSumRow, strip_stride,
                               staging, kSumRow);
      const uint32_t rows = p.mSize;
      Store(op, {src.type, rows, columns, rows, all}, conversion, dst, Space::L1,
            {i * to_matrix, uint64_t{p.dstStride} * (to_rows ? size : kBlock), strip, columns});
    }
  }
  PassUnitFlags(op, kFixPipe, p.unitFlag, fractals);
}

}  // namespace

void CopySums(Op op, const Anywhere& dst, const Operand& src, const Operand& quantisers, const FixpipeParamsV220& p,
              CO2Layout layout) {
  if (IsForOtherCore(op, Space::L0C)) return;
  if (layout == CO2Layout::COLUMN_MAJOR)
    Stop(Check::kUnsupportedCall, op.site, "the %s has no Fixpipe by columns", ChipName());
  // The L1 Buffer takes only the NZ format.
  Copy(op, dst, src, quantisers, Space::L1, p, layout == CO2Layout::ROW_MAJOR && !dst.IsLocal());
}

void CopySums(Op op, const Anywhere& dst, const Operand& src, const DataCopyCO12DstParams& p) {
  if (IsForOtherCore(op, Space::L0C)) return;
  const CubeRegisters& set = Cube();
  if (p.clipReluPre || p.eltWiseOp)
    Stop(Check::kUnsupportedCall, op.site, "the %s has no clipReluPre or eltWiseOp", ChipName());
  const bool lacks_scalar =
      CheckedMode(op, p.quantPre, src.type, dst.local.type).quantiser == ModeRow::kScalar && !set.has_quantiser;
  if (lacks_scalar || (p.nz2ndEn && set.matrices < 0)) {
    Stop(Check::kUnsetState, op.site, "this DataCopy needs %s first",
         lacks_scalar ? "SetFixpipePreQuantFlag" : "SetFixpipeNz2ndFlag");
  }
  Copy(op, dst, src, set.quantisers, Space::FIXBUF,
       {p.nSize, p.mSize, p.srcStride, p.dstStride, p.reluPre != 0, p.quantPre, set.quantiser, set.matrices,
        set.source_stride, set.destination_stride, p.unitFlag, p.channelSplit},
       p.nz2ndEn);
}

void UseQuantisers(const Operand& tensor, bool clears_unit_flags) {
  Cube().quantisers = tensor;
  for (SumFractal& fractal : Cube().fractals) fractal.is_full &= !clears_unit_flags;
}

void UseQuantiser(uint64_t quantiser) { Cube().has_quantiser = true, Cube().quantiser = quantiser; }

void UseMatrices(int64_t count, int64_t source_stride, int64_t destination_stride) {
  Cube().matrices = count, Cube().source_stride = source_stride, Cube().destination_stride = destination_stride;
}

}  // namespace AscendC::emu::cube
