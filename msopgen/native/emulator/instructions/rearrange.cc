// Gathers, scatters, transposes and their kin, which move bytes and their taint alike.
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

void RequireOffset(Op op, uint64_t offset, uint64_t index, uint32_t unit) {
  if (offset % unit == 0) return;
  Report(Check::kMisaligned, Severity::kError, op.site,
         "%s's offsets are in bytes, and number %lu is %lu, which is no multiple of %u", NameOf(op), index, offset,
         unit);
}

}  // namespace

void CountFrom(Op op, const Operand& dst, const Operand& first, const Operand& step, const Lanes& lanes) {
  const VectorIssue issue(op, dst.type);
  const Walk walk(op, lanes, dst.bits);
  View to(op, dst, kDestination);
  if (!Computes()) return;
  const double start = ValueOf(first), difference = ValueOf(step);
  for (const Run& run : walk.Runs({&dst})) {
    Numbers values(run.count);
    for (uint32_t i = 0; i < run.count; ++i) values[i].value = start + (walk.Index(run) + i) * difference;
    to.Store(walk.Offset(dst, run) * 8 / dst.bits, values);
  }
}

void SpreadToBlocks(Op op, const Operand& dst, const Operand& src, uint32_t repeats) {
  const VectorIssue issue(op, src.type);
  if (repeats == 0) return;
  if (machine->series == Series::k310P) RequireReserve(op);
  View to(op, dst, kDestination), from(op, src, "source");
  const uint32_t size = src.bits / 8;
  if (dst.local.at == src.local.at)
    CheckApart(op, dst, repeats * kRepeat, src, repeats * 8 * size,
               repeats > 1 ? Severity::kError : Severity::kWarning);
  issue->elements = repeats * kRepeat / size, issue->repeats = repeats;
  if (!Computes()) return;
  Staging staging;
  const Bytes eight = staging.Resize(8 * size);
  for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
    MoveBytes(eight, from.Read(repeat * 8 * size, 8 * size), 8 * size);
    for (uint64_t i = 0; i < 8; ++i) {
      const Bytes block = to.Write((repeat * dst.repeat_stride + i * Most(dst.block_stride, 1)) * kBlock, kBlock);
      for (uint32_t at = 0; at < kBlock; at += size) MoveElement(block + at, eight + i * size, size);
    }
  }
}

void MoveByOffsets(Op op, const Operand& dst, const Operand& src, const Operand& offsets, uint32_t base,
                   const Lanes& lanes) {
  const VectorIssue issue(op, src.type);
  const Walk walk(op, lanes, src.bits);
  if (walk.total == 0) return;
  if (walk.dense && machine->series != Series::k310B && walk.total / walk.per_repeat > MAX_REPEAT_TIMES) {
    Report(Check::kOutOfRange, Severity::kError, op.site,
           "%s's count is %lu, and must be under %u: the %s keeps its repeats in 8 bits, and skips the rest",
           NameOf(op), walk.total, (MAX_REPEAT_TIMES + 1) * walk.per_repeat, ChipName());
  }
  View to(op, dst, kDestination), from(op, src, "source"), table(op, offsets, "offsets");
  if (!Computes()) return;
  const uint32_t size = src.bits / 8;
  if (dst.local.at == src.local.at)
    CheckApart(op, dst, walk.total * size, src, walk.total * size,
               walk.repeats > 1 ? Severity::kError : Severity::kWarning);
  Staging staging;
  for (const Run& run : walk.Runs({})) {
    const Numbers places = table.Load(walk.Index(run), run.count);
    const uint32_t bytes = run.count * size;
    const Bytes line = staging.Resize(bytes);
    if (op.call == Call::kScatter) MoveBytes(line, from.Read(walk.Offset(src, run), bytes), bytes);
    for (uint32_t i = 0; i < run.count; ++i) {
      const uint32_t offset = base + static_cast<uint32_t>(places[i].value);
      if (places[i].taint && op.call == Call::kScatter) {
        Stop(Check::kUninitialised, op.site, "Scatter's offset number %lu is uninitialised", walk.Index(run) + i);
      }
      if (places[i].taint) {
        FillWords(line.taints + i * size, size, places[i].taint);
        continue;
      }
      RequireOffset(op, offset, walk.Index(run) + i, size);
      op.call == Call::kScatter ? MoveElement(to.Write(offset, size), line + i * size, size)
                                : MoveElement(line + i * size, from.Read(offset, size), size);
    }
    if (op.call == Call::kGather) MoveBytes(to.Write(walk.Offset(dst, run), bytes), line, bytes);
  }
}

void GatherBlocks(Op op, const Operand& dst, const Operand& src, const Operand& offsets, uint32_t repeats) {
  const VectorIssue issue(op, src.type);
  View to(op, dst, kDestination), from(op, src, "source"), table(op, offsets, "offsets");
  issue->elements = repeats * kRepeat * 8 / src.bits, issue->repeats = repeats;
  if (!Computes()) return;
  const Numbers places = table.Load(0, repeats * 8);
  for (uint64_t i = 0; i < places.size(); ++i) {
    const Bytes block = to.Write((i / 8 * dst.repeat_stride + i % 8 * dst.block_stride) * kBlock, kBlock);
    if (places[i].taint) {
      FillWords(block.taints, kBlock, places[i].taint);
      continue;
    }
    RequireOffset(op, places[i].value, i, kBlock);
    MoveBytes(block, from.Read(places[i].value, kBlock), kBlock);
  }
}

void TransposeMatrices(Op op, const Operand& dst, const Operand& src, const TransposeParamsExt& p) {
  const VectorIssue issue(op, src.type);
  uint64_t matrices = Fit(op.site, "nSize", p.nSize, 16), rows = Fit(op.site, "cSize", p.cSize, 16);
  uint64_t columns = uint64_t{Fit(op.site, "hSize", p.hSize, 16)} * Fit(op.site, "wSize", p.wSize, 16);
  if (p.transposeType > TransposeType::TRANSPOSE_ND2ND_B16) RefuseOn(Series::k310B, op, " between NCHW and NHWC");
  const uint32_t size = src.bits / 8;
  switch (p.transposeType) {
    case TransposeType::TRANSPOSE_TYPE_NONE: return;
    case TransposeType::TRANSPOSE_NCHW2NHWC: break;
    case TransposeType::TRANSPOSE_NHWC2NCHW: std::swap(rows, columns); break;
    case TransposeType::TRANSPOSE_ND2ND_B16:
      matrices = 1, rows = columns = 16;
      if (size != 2)
        Report(Check::kUnsupportedType, Severity::kError, op.site,
               "the 16 by 16 Transpose takes only 16-bit dtypes, not %s", NameOf(src.type));
      break;
    default: NotEmulated(op.site, "Transpose with this TransposeType");
  }
  View to(op, dst, kDestination), from(op, src, "source");
  const uint64_t bytes = rows * columns * size;
  issue->elements += matrices * rows * columns;
  if (!Computes()) return;
  Staging staging;
  for (uint64_t matrix = 0; matrix < matrices; ++matrix) {
    const Bytes source = from.Read(matrix * bytes, bytes), copy = staging.Resize(bytes),
                target = to.Write(matrix * bytes, bytes);
    MoveBytes(copy, source, bytes);
    for (uint64_t i = 0; i < rows * columns; ++i)
      MoveElement(target + (i % columns * rows + i / columns) * size, copy + i * size, size);
  }
}

void TransposeBlocks(Op op, const Operand* dst, const Operand* src, const TransDataTo5HDParams& given) {
  const VectorIssue issue(op, src[0].type);
  TransDataTo5HDParams p = given;
  p.repeatTimes = Fit(op.site, "repeatTimes", p.repeatTimes, 8);
  p.dstRepStride = Fit(op.site, "dstRepStride", p.dstRepStride, 16);
  p.srcRepStride = Fit(op.site, "srcRepStride", p.srcRepStride, 16);
  const uint32_t size = src[0].bits / 8, columns = size == 1 ? 16 : kBlock / size,
                 piece = size == 1 ? kBlock / 2 : kBlock;
  const uint32_t read_at = size == 1 && p.srcHighHalf ? piece : 0, written_at = size == 1 && p.dstHighHalf ? piece : 0;
  issue->elements = p.repeatTimes * 16 * columns, issue->repeats = p.repeatTimes;
  if (p.repeatTimes == 0) return;
  std::vector<View> to, from;
  for (uint32_t row = 0; row < 16; ++row) {
    to.emplace_back(op, dst[row], kDestination);
    from.emplace_back(op, src[row], "source");
  }
  if (!Computes()) return;
  Staging staging;
  const Bytes turned = staging.Resize(16 * piece);
  for (uint64_t repeat = 0; repeat < issue->repeats; ++repeat) {
    // A single repeat starts one stride in.
    const uint64_t step = p.repeatTimes == 1 ? 1 : repeat;
    for (uint32_t row = 0; row < 16; ++row) {
      const Bytes block = from[row].Read(step * p.srcRepStride * kBlock + read_at, piece);
      for (uint32_t column = 0; column < columns; ++column)
        MoveElement(turned + (column * 16 + row) * size, block + column * size, size);
    }
    for (uint32_t row = 0; row < 16; ++row) {
      MoveBytes(to[row].Write(step * p.dstRepStride * kBlock + written_at, piece), turned + row * piece, piece);
    }
  }
}

}  // namespace AscendC::emu
