// Copies in all their forms, with padding and the atomic modes.
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

constexpr int kMostBursts = 4095;
constexpr int kLongestBurst = 2097151;

// The same bursts with everything in bytes. `from_global` and `to_global` say which gaps already are.
Bursts InBytes(Op op, const Operand& local, Bursts bursts, bool from_global, bool to_global) {
  RequireWithin(op, "blockCount", bursts.count, 0, kMostBursts);
  if (bursts.form == Bursts::kCount && bursts.length % kBlock) {
    Report(Check::kRoundedDown, Severity::kWarning, op.site, "DataCopy is asked for %lu bytes, and copies only %lu",
           bursts.length, bursts.length / kBlock * kBlock);
    bursts.length -= bursts.length % kBlock;
  }
  if (bursts.form == Bursts::kBlocks) bursts.length *= kBlock;
  if (bursts.form == Bursts::kBytes) RequireWithin(op, "blockLen", bursts.length, 0, kLongestBurst);
  if (bursts.form == Bursts::kBytes && bursts.length * 8 % local.bits) {
    Report(Check::kOutOfRange, Severity::kWarning, op.site,
           "DataCopyPad's blockLen is in bytes, and %lu is no whole number of %s elements", bursts.length,
           NameOf(local.type));
  }
  if (bursts.form != Bursts::kBytes || !from_global) bursts.source_gap *= kBlock;
  if (bursts.form != Bursts::kBytes || !to_global) bursts.destination_gap *= kBlock;
  if (bursts.length == 0) bursts.count = 0;
  return bursts;
}

void CheckElementAligned(Op op, const Operand& local, const Global& global) {
  if (op.call == Call::kDataCopy && local.type != Type::kOther &&
      reinterpret_cast<uintptr_t>(global.at) * 8 % local.bits) {
    Report(Check::kMisaligned, Severity::kWarning, op.site, "DataCopy's GlobalTensor starts inside a %s element",
           NameOf(local.type));
  }
}

// The two sides of a copy, for those who do not follow each burst. The local one has just been added.
void AddBursts(const Global& global, bool outward, uint32_t count, uint64_t length, uint64_t local_stride,
               uint64_t global_stride) {
  const uint32_t bits = core->instruction.operands.back().bits;
  DescribeBursts(nullptr, !outward, count, length, local_stride);
  core->instruction.repeats = count, core->instruction.elements = count * length * 8 / bits;
  AddGlobalOperand(global, outward, count, length, global_stride);
}

// A small table of sizes or offsets is copied even by a launch that does not compute.
bool MaySteer(const Operand& local, const Global& global) {
  constexpr uint64_t kLargestTable = 1 << 20;
  if (global.region == kNowhere) return true;
  const Region& region = *regions[global.region];
  return IsInteger(local.type) && !region.is_blank && region.bytes <= kLargestTable;
}

// The offset in bytes of each block that the slices select, in order.
std::vector<uint64_t> SliceBlocks(Op op, Slices slices, uint32_t rank, uint32_t size) {
  const ShapeInfo shape = KeptShape(slices.shape);
  std::vector<uint64_t> blocks;
  uint64_t step = size;
  for (uint32_t dim = 0; dim < rank; ++dim) {
    const SliceInfo& slice = slices.dims[dim];
    RequireWithin(op, "burstLen", slice.burstLen, 1, dim ? 1 : kArena / kBlock);
    RequireWithin(op, "endIndex", slice.endIndex, slice.startIndex, INT32_MAX);
    const uint64_t length = dim ? 1 : slice.burstLen * kBlock / size;
    const uint64_t pieces = (slice.endIndex - slice.startIndex + 1 + uint64_t{slice.stride}) / (length + slice.stride);
    std::vector<uint64_t> inner = blocks;
    for (uint64_t block = 0; dim == 0 && block < slice.burstLen; ++block) inner.push_back(block * kBlock);
    RequireWithin(op, "number of blocks", pieces * inner.size(), 0, kArena / kBlock);
    blocks.clear();
    for (uint64_t piece = 0; piece < pieces; ++piece) {
      for (uint64_t offset : inner)
        blocks.push_back((slice.startIndex + piece * (length + slice.stride)) * step + offset);
    }
    step *= slice.shapeValue ? slice.shapeValue : shape.shape[dim];
  }
  return blocks;
}

// A tensor of bytes, or of other integers, may only be carrying the elements.
void CheckAtomicType(Op op, Type copied) {
  const Type type = core->atomic_type;
  if (copied == type || copied == Type::kOther) return;
  const bool are_integers = IsInteger(copied) && IsInteger(type);
  if (are_integers && BitsOf(copied) == BitsOf(type)) return;
  Report(Check::kUnsetState, are_integers || BitsOf(copied) <= 8 ? Severity::kWarning : Severity::kError, op.site,
         "%s writes %s, and the atomic mode takes those bytes for %s", NameOf(op), NameOf(copied), NameOf(type))
      .finding.remedy = "give SetAtomicAdd, SetAtomicMax or SetAtomicMin the type of the destination";
}

}  // namespace

void Deliver(const Global& to, uint64_t offset, Bytes from, uint64_t bytes, Type copied) {
  if (!core->atomic) return WriteGlobal(to, offset, bytes, from);
  CheckAtomicType(core->instruction.op(), copied);
  const Type type = core->atomic_type;
  const uint32_t size = BitsOf(type) / 8;
  Staging staging;
  const Bytes old = staging.Resize(bytes);
  ReadForAtomic(to, offset, bytes, old);
  for (uint64_t at = 0; at + size <= bytes; at += size) {
    double a, b;
    LoadReals(type, old.data + at, 1, &a);
    LoadReals(type, from.data + at, 1, &b);
    const double result = core->atomic_call == Call::kSetAtomicAdd   ? a + b
                          : core->atomic_call == Call::kSetAtomicMax ? Larger(a, b)
                                                                     : Smaller(a, b);
    const int64_t whole = IsInteger(type) ? static_cast<int64_t>(result) : 0;
    IsInteger(type) ? StoreIntegers(type, old.data + at, 1, &whole, false)
                    : StoreReals(type, old.data + at, 1, &result);
    Taint taint = 0;
    GatherTaints(old.taints + at, size * 8, 1, &taint);
    GatherTaints(from.taints + at, size * 8, 1, &taint);
    FillWords(old.taints + at, size, taint);
  }
  WriteGlobal(to, offset, bytes, old, Access::kAtomic);
}

void Repeat(Bytes to, uint64_t bytes, const uint8_t* pattern, uint32_t size, Taint taint) {
  for (uint64_t i = 0; i < bytes; ++i) to.data[i] = pattern[i % size];
  FillWords(to.taints, bytes, taint);
}

void DescribeBursts(const Global* global, bool writes, uint32_t count, uint64_t length, uint64_t stride) {
  if (global) return AddGlobalOperand(*global, writes, count, length, stride);
  Port& local = core->instruction.operands.back();
  local.bursts = count, local.length = length, local.stride = stride;
}

CopyIssue::CopyIssue(Op op, Type type, Pipe pipe) : Issue(op, Step::kCopy, pipe, type) { Require(op, type); }

void CopyIn(Op op, const Operand& dst, const Global& src, const Bursts& given, const Padding& padding) {
  if (IsCopyForOtherCore(op, dst)) return;
  Poll(op, src);
  const CopyIssue issue(op, dst.type, kInPipe);
  const Bursts bursts = InBytes(op, dst, given, true, false);
  if (bursts.count == 0) return;
  View to(op, dst, kDestination, kBlock, op.call == Call::kDataCopy ? CopiedSpace(dst) : Space::UB);
  CheckElementAligned(op, dst, src);
  const uint32_t size = Least(Most(dst.bits / 8, 1), 8), left = padding.left * size, right = padding.right * size;
  RequireWithin(op, "left padding in bytes", left, 0, kBlock);
  RequireWithin(op, "right padding in bytes", right, 0, kBlock);
  const uint64_t filled = left + bursts.length, span = RoundUp(filled + right, kBlock);
  AddBursts(src, false, bursts.count, bursts.length, span + bursts.destination_gap, bursts.length + bursts.source_gap);
  if (!Computes() && !MaySteer(dst, src)) return;
  for (uint64_t i = 0; i < bursts.count; ++i) {
    const Bytes burst = to.Write(i * (span + bursts.destination_gap), span);
    ReadGlobal(src, i * (bursts.length + bursts.source_gap), bursts.length, burst + left);
    if (span == bursts.length) continue;
    uint64_t value = padding.given ? padding.value : core->has_pad_value ? core->pad_value : kPoison * 0x1000100010001u;
    Taint taint = padding.given || core->has_pad_value ? 0 : NewTaint(Origin::kPadding, op.site);
    // With no padding asked for, the rest of the block repeats the first element.
    if (left + right == 0 && (padding.given || !core->has_pad_value))
      std::memcpy(&value, burst.data, size), taint = burst.taints[0];
    Repeat(burst, left, reinterpret_cast<const uint8_t*>(&value), size, taint);
    Repeat(burst + filled, span - filled, reinterpret_cast<const uint8_t*>(&value), size, taint);
  }
}

void CopyOut(Op op, const Global& dst, const Operand& src, const Bursts& given) {
  if (IsForOtherCore(op, SpaceOf(src.local))) return;
  const CopyIssue issue(op, src.type, kOutPipe);
  const Bursts bursts = InBytes(op, src, given, false, true);
  const bool drops = given.form == Bursts::kCount && bursts.length < given.length && dst.region != kNowhere;
  if (drops && Computes() && regions[dst.region]->role == Role::kInOut) {
    const uint64_t at = dst.at - regions[dst.region]->base;
    machine->doubts.tails.push_back({op.site, dst.region, at + bursts.length, at + given.length});
  }
  if (bursts.count == 0) return;
  View from(op, src, "source", kBlock, op.call == Call::kDataCopy ? CopiedSpace(src) : Space::UB);
  CheckElementAligned(op, src, dst);
  const uint64_t local_stride = RoundUp(bursts.length, kBlock) + bursts.source_gap;
  AddBursts(dst, true, bursts.count, bursts.length, local_stride, bursts.length + bursts.destination_gap);
  if (!Computes()) return;
  for (uint64_t i = 0; i < bursts.count; ++i) {
    const Bytes burst = from.Read(i * local_stride, bursts.length);
    Deliver(dst, i * (bursts.length + bursts.destination_gap), burst, bursts.length, src.type);
  }
}

// The vector unit makes this copy.
void CopyWithin(Op op, const Operand& dst, const Operand& src, const Bursts& given) {
  if (SpaceOf(dst.local) != Space::UB || SpaceOf(src.local) != Space::UB) return CopyOnCube(op, dst, src, given);
  const VectorIssue issue(op, src.type);
  const Bursts bursts = InBytes(op, src, given, false, false);
  if (bursts.count == 0) return;
  View to(op, dst, kDestination), from(op, src, "source");
  issue->elements = bursts.count * bursts.length * 8 / src.bits, issue->dense = true;
  if (!Computes()) return;
  if (dst.local.at > src.local.at) CheckApart(op, dst, bursts.length, src, bursts.length);
  for (uint64_t i = 0; i < bursts.count; ++i) {
    const Bytes burst = from.Read(i * (bursts.length + bursts.source_gap), bursts.length);
    MoveBytes(to.Write(i * (bursts.length + bursts.destination_gap), bursts.length), burst, bursts.length);
  }
}

void CopySlices(Op op, bool inward, const Operand& local, const Global& global, Slices local_slices,
                Slices global_slices, uint32_t rank) {
  if (inward) Poll(op, global);
  const CopyIssue issue(op, local.type, inward ? kInPipe : kOutPipe);
  RequireWithin(op, "dimValue", rank, 1, ShapeInfo::kMostDims);
  View view(op, local, inward ? kDestination : "source");
  const std::vector<uint64_t> near = SliceBlocks(op, local_slices, rank, Most(local.bits / 8, 1));
  const std::vector<uint64_t> far = SliceBlocks(op, global_slices, rank, Most(local.bits / 8, 1));
  if (near.size() != far.size()) {
    Report(Check::kOutOfRange, Severity::kError, op.site,
           "DataCopy's slices select %zu blocks of the LocalTensor and %zu of the GlobalTensor", near.size(),
           far.size());
  }
  const size_t blocks = Least(near.size(), far.size());
  AddBursts(global, !inward, blocks, kBlock, kBlock, kBlock);
  issue->scatters = true;
  for (size_t i = 0; Computes() && i < blocks; ++i) {
    inward ? ReadGlobal(global, far[i], kBlock, view.Write(near[i], kBlock))
           : Deliver(global, far[i], view.Read(near[i], kBlock), kBlock, view.operand.type);
  }
}

void CopyOut(Op op, const Global& dst, const Operand& src, const Nz2NdParamsFull& wide) {
  const uint64_t matrices = Fit(op.site, "ndNum", wide.ndNum, 16), rows = Fit(op.site, "nValue", wide.nValue, 16);
  const uint64_t columns = Fit(op.site, "dValue", wide.dValue, 16);
  const uint64_t from_matrix = Fit(op.site, "srcNdMatrixStride", wide.srcNdMatrixStride, 16, matrices);
  const uint64_t from_strip = Fit(op.site, "srcNStride", wide.srcNStride, 16, columns / BLOCK_CUBE);
  const uint64_t to_row = Fit(op.site, "dstDStride", wide.dstDStride, 16, rows);
  const uint64_t to_matrix = Fit(op.site, "dstNdMatrixStride", wide.dstNdMatrixStride, 16, matrices);
  const CopyIssue issue(op, src.type, kOutPipe);
  View from(op, src, "source");
  const uint64_t size = src.bits / 8, width = BLOCK_CUBE;
  if (columns % width)
    Stop(Check::kOutOfRange, op.site, "DataCopy's dValue is %lu, and must be a multiple of 16", columns);
  AddBursts(dst, true, matrices * rows, columns * size, width * size, to_row * size);
  issue->scatters = matrices > 1;
  if (!Computes()) return;
  for (uint64_t matrix = 0; matrix < matrices; ++matrix) {
    for (uint64_t row = 0; row < rows; ++row) {
      for (uint64_t column = 0; column < columns; column += width) {
        const uint64_t first = matrix * from_matrix * width * width + column * from_strip + row * width;
        Deliver(dst, (matrix * to_matrix + row * to_row + column) * size,
                from.Read(first * size, width * size), width * size, src.type);
      }
    }
  }
}

void FillGlobal(Op op, const Global& dst, uint64_t count, const Operand& value) {
  if (core->kind == CoreKind::kCube) return;  // as on the device, it is the vector cores that clear outputs
  const CopyIssue issue(op, value.type, kOutPipe);
  const uint64_t size = value.bits / 8, bytes = count * size, chunk = Least(bytes, kArena);
  AddGlobalOperand(dst, true, 1, bytes, 0);
  issue->elements = count, issue->repeats = 1;
  if (!Computes()) return;
  Staging staging;
  const Bytes pattern = staging.Resize(chunk);
  Repeat(pattern, chunk, reinterpret_cast<const uint8_t*>(&value.value), size, 0);
  for (uint64_t done = 0; done < bytes; done += chunk)
    Deliver(dst, done, pattern, Least(bytes - done, chunk), value.type);
}

void UsePadValue(Op op, const Operand& value) {
  Require(op, value.type);
  core->has_pad_value = true, core->pad_value = value.value;
}

void UseAtomic(Op op, Type type) {
  Require(op, type);
  core->atomic_type = type;
  if (op.call != Call::kSetAtomicType) core->atomic = true, core->atomic_call = op.call, core->atomic_site = op.site;
}

void StopAtomic() { core->atomic = false; }

}  // namespace AscendC::emu
