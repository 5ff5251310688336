// The copies into the cube's memories that DataCopy also makes, and so every program has.
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

// This copy counts two int4 as one element.
uint32_t SizeOf(const Operand& tensor) { return Most(tensor.bits / 8, 1); }

// Rows become strips of 32 bytes. They are gathered first, so that each strip is one write.
class Strips {
 public:
  Strips(Op op, const Operand& dst, const Nd2NzParams& p)
      : matrices(Fit(op.site, "ndNum", p.ndNum, 16)),
        rows(Fit(op.site, "nValue", p.nValue, 16)),
        length(uint64_t{Fit(op.site, "dValue", p.dValue, 16)} * SizeOf(dst)),
        from_row(uint64_t{Fit(op.site, "srcDValue", p.srcDValue, 16, rows)} * SizeOf(dst)),
        padded_(RoundUp(length, kBlock)),
        from_matrix_(uint64_t{Fit(op.site, "srcNdMatrixStride", p.srcNdMatrixStride, 16, matrices)} * SizeOf(dst)),
        to_matrix_(uint64_t{Fit(op.site, "dstNzMatrixStride", p.dstNzMatrixStride, 16, matrices)} * SizeOf(dst)),
        to_row_(Fit(op.site, "dstNzNStride", p.dstNzNStride, 16, rows) * kBlock),
        to_strip_(Fit(op.site, "dstNzC0Stride", p.dstNzC0Stride, 16, padded_ / kBlock) * kBlock) {}

  template <typename Read>
  void Copy(View& to, Read read) {
    DescribeBursts(nullptr, true, matrices * rows, length, to_row_);
    core->instruction.repeats = matrices * rows,
    core->instruction.elements = matrices * rows * length * 8 / to.operand.bits;
    if (!Computes()) return;
    run_ = to_row_ == kBlock ? rows : 1;
    for (uint64_t matrix = 0; matrix < matrices; ++matrix) {
      for (uint64_t strip = 0; strip < padded_ / kBlock; ++strip) {
        for (uint64_t row = 0; row < rows; row += run_) {
          targets_.push_back(to.Write(matrix * to_matrix_ + strip * to_strip_ + row * to_row_, run_ * kBlock));
        }
      }
    }
    gathered_ = staging_.Resize(matrices * rows * padded_);
    for (uint64_t i = 0; i < matrices * rows; ++i)
      read(i / rows * from_matrix_ + i % rows * from_row, gathered_ + i * padded_);
    Scatter();
  }

  // A read that races is tainted when it is announced.
  void PassOnLateTaints() {
    if (!targets_.empty() && !AllEqual(gathered_.taints, matrices * rows * padded_, 0)) Scatter();
  }

  const uint64_t matrices, rows, length, from_row;

 private:
  void Scatter() {
    const Bytes* target = targets_.data();
    for (uint64_t matrix = 0; matrix < matrices; ++matrix) {
      for (uint64_t at = 0; at < padded_; at += kBlock) {
        for (uint64_t row = 0; row < rows; row += run_, ++target) {
          for (uint64_t i = 0; i < run_; ++i)
            MoveBytes(*target + i * kBlock, gathered_ + ((matrix * rows + row + i) * padded_ + at), kBlock);
        }
      }
    }
  }

  const uint64_t padded_, from_matrix_, to_matrix_, to_row_, to_strip_;
  uint64_t run_ = 1;
  std::vector<Bytes> targets_;
  Staging staging_;
  Bytes gathered_ = {};
};

void RequireClient(Op op) {
  if (core->matmul_objects) return;
  Stop(Check::kMatmulMisuse, op.site, "%s reaches the L1 Buffer from a vector core only after REGIST_MATMUL_OBJ",
       NameOf(op));
}

}  // namespace

bool IsCopyForOtherCore(Op op, const Operand& local) {
  if (SpaceOf(local.local) != Space::UB && PositionOf(local.local) == TPosition::TSCM &&
      core->kind == CoreKind::kVector) {
    // The cube makes the copy, on a request that follows the core's earlier copies out.
    RequireClient(op);
    Learn(kInPipe, WhenFinished(kOutPipe));
    return false;
  }
  return IsForOtherCore(op, SpaceOf(local.local));
}

void CopyIn(Op op, const Operand& dst, const Global& src, const Nd2NzParams& p) {
  if (IsCopyForOtherCore(op, dst)) return;
  Poll(op, src);
  RefuseOn(Series::k310B, op, " from ND to NZ into the Unified Buffer");
  Strips strips(op, dst, p);
  {
    const CopyIssue issue(op, dst.type, kInPipe);
    View to(op, dst, kDestination, kBlock, CopiedSpace(dst));
    strips.Copy(to, [&](uint64_t at, Bytes row) { ReadGlobal(src, at, strips.length, row); });
    DescribeBursts(&src, false, strips.matrices * strips.rows, strips.length, strips.from_row);
  }
  strips.PassOnLateTaints();
}

void CopyOnCube(Op op, const Operand& dst, const Operand& src, const Nd2NzParams& p) {
  if (IsForOtherCore(op, Space::UB)) return;
  RequireClient(op);
  Strips strips(op, dst, p);
  const CopyIssue issue(op, dst.type, kOutPipe);
  View from(op, src, "source"), to(op, dst, kDestination, kBlock, Space::L1);
  strips.Copy(to, [&](uint64_t at, Bytes row) { MoveBytes(row, from.Read(at, strips.length), strips.length); });
}

// The bursts go to the system's workspace, with their gaps in bytes, and the matrix is read from there.
void CopyOnCube(Op op, const Operand& dst, const Operand& src, const Bursts& bursts, const Nd2NzParams& p) {
  if (IsForOtherCore(op, Space::UB)) return;
  RequireClient(op);
  Strips strips(op, dst, p);
  RequireWithin(op, "ndNum", strips.matrices, 1, 1);
  const uint64_t stride = bursts.length + bursts.destination_gap;
  const uint64_t bytes = Most(bursts.count * stride, strips.rows * strips.from_row + strips.length);
  RequireWithin(op, "number of bytes", bytes, 0, machine->settings.device.system_workspace);
  const CopyIssue issue(op, dst.type, kOutPipe);
  View from(op, src, "source"), to(op, dst, kDestination, kBlock, Space::L1);
  Staging staging;
  const Bytes plain = staging.Resize(bytes);
  FillWords(plain.taints, bytes, NewTaint(Origin::kPadding, op.site));
  for (uint64_t i = 0; Computes() && i < bursts.count; ++i) {
    const uint64_t at = i * (RoundUp(bursts.length, kBlock) + bursts.source_gap * kBlock);
    MoveBytes(plain + i * stride, from.Read(at, bursts.length), bursts.length);
  }
  strips.Copy(to, [&](uint64_t at, Bytes row) { MoveBytes(row, plain + at, strips.length); });
}

// From the L1 Buffer to the bias table or the Fixpipe Buffer, or from the Unified Buffer to the L1 Buffer.
void CopyOnCube(Op op, const Operand& dst, const Operand& src, const Bursts& bursts) {
  RequireCube(op);
  const Space space = SpaceOf(dst.local), source = space == Space::L1 ? Space::UB : Space::L1;
  if (IsForOtherCore(op, source)) return;
  if (space != Space::BIAS && space != Space::FIXBUF && space != Space::L1) {
    Stop(Check::kWrongMemory, op.site, "on the %s, DataCopy has no way from the %s to the %s", ChipName(),
         RowOf(SpaceOf(src.local)).name, RowOf(space).name);
  }
  const bool widens = space == Space::BIAS && src.type == Type::kHalf;
  if (space == Space::BIAS ? src.bits != 32 && !widens : src.type != dst.type) {
    Stop(Check::kUnsupportedType, op.site, "DataCopy does not take %s into the %s as %s", NameOf(src.type),
         RowOf(space).name, NameOf(dst.type));
  }
  if (space == Space::L1 && SpaceOf(src.local) == Space::UB) RequireClient(op);
  const uint64_t unit = space == Space::BIAS ? 64 : space == Space::FIXBUF ? 128 : kBlock;
  const uint64_t length = bursts.form == Bursts::kCount ? bursts.length / kBlock * kBlock : bursts.length * unit,
                 written = length << widens;
  const CopyIssue issue(op, src.type, space == Space::BIAS ? kFeedPipe : space == Space::FIXBUF ? kFixPipe : kOutPipe);
  View from(op, src, "source", kBlock, source), to(op, dst, kDestination, unit, space);
  DescribeBursts(nullptr, true, bursts.count, written, written + bursts.destination_gap * unit);
  issue->repeats = bursts.count, issue->elements = bursts.count * length * 8 / src.bits;
  for (uint64_t i = 0; Computes() && i < bursts.count; ++i) {
    const Bytes burst = from.Read(i * (length + bursts.source_gap * kBlock), length);
    const Bytes target = to.Write(i * (written + bursts.destination_gap * unit), written);
    if (!widens) MoveBytes(target, burst, length);
    for (uint64_t at = 0; widens && at < length; at += 2) {
      const float value = HalfFormat::Widen(burst.data[at] | burst.data[at + 1] << 8);
      std::memcpy(target.data + 2 * at, &value, sizeof value),
          FillWords(target.taints + 2 * at, 4, Whole(burst.taints[at]));
    }
  }
}

}  // namespace AscendC::emu
