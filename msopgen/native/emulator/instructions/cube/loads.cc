// LoadData by whole fractals, LoadDataWithTranspose and InitConstValue.
#include "loads.h"

namespace AscendC::emu::cube {
namespace {

template <typename T>
void TransposeElements(void* to, const void* from, uint64_t stride, uint32_t rows) {
  for (uint32_t row = 0; row < rows; ++row) {
    for (uint32_t column = 0; column < kSide; ++column) {
      std::memcpy(static_cast<T*>(to) + column * rows + row, static_cast<const T*>(from) + row * stride + column,
                  sizeof(T));
    }
  }
}

template <typename Element, typename Taints>
void TransposeBoth(Bytes to, Bytes from, uint64_t stride) {
  TransposeElements<Element>(to.data, from.data, stride / sizeof(Element), kBlock / sizeof(Element));
  TransposeElements<Taints>(to.taints, from.taints, stride / sizeof(Element), kBlock / sizeof(Element));
}

// The two forms of LoadData step through their source alike.
template <typename Params>
struct Steps {
  Steps(Op op, const Params& p)
      : repeats(Fit(op.site, "repeatTimes", p.repeatTimes, 8)), first(Fit(op.site, "startIndex", p.startIndex, 16)),
        source(int64_t{Fit(op.site, "srcStride", p.srcStride, 16, repeats)} * (p.addrMode ? -1 : 1)),
        destination((Fit(op.site, "dstGap", p.dstGap, 16, repeats) + uint64_t{1}) * kFractal) {}
  int64_t repeats, first, source;
  uint64_t destination;
};

}  // namespace

void TransposeIntoFractal(Bytes fractal, Bytes from, uint64_t stride, uint32_t bits) {
  if (bits == 8) return TransposeBoth<uint8_t, uint16_t>(fractal, from, stride);
  if (bits == 16) return TransposeBoth<uint16_t, uint32_t>(fractal, from, stride);
  if (bits == 32) return TransposeBoth<uint32_t, uint64_t>(fractal, from, stride);
  for (uint32_t at = 0; at < kFractal; ++at) {
    const uint32_t column = at / kBlock, shift = column % 2 * 4;
    const Bytes low = from + (at % kBlock * 2 * stride + column / 2), high = low + stride;
    fractal.data[at] = (*low.data >> shift & 15) | (*high.data >> shift & 15) << 4;
    fractal.taints[at] = Most(*low.taints, *high.taints);
  }
}

void LoadFractals(Op op, const Operand& dst, const Anywhere& src, const LoadData2DParams& p) {
  if (IsForOtherCore(op, Space::L0A)) return;
  const Steps steps(op, p);
  if (steps.repeats == 0) return;
  if (p.ifTranspose && (dst.bits != 16 || !src.IsLocal())) {
    Report(Check::kUnsupportedType, Severity::kError, op.site,
           "LoadData transposes only 16-bit types, and only from the L1 Buffer")
        .finding.remedy = "use LoadDataWithTranspose, or LoadData's 3D form";
    LeaveKernel();
  }
  const CopyIssue issue(op, dst.type, src.IsLocal() ? kFeedPipe : kInPipe);
  const bool is_to_l1 = !src.IsLocal() && SpaceOf(dst.local) == Space::L1;
  View to(op, dst, kDestination, is_to_l1 ? kBlock : kFractal, is_to_l1 ? Space::L1 : FactorSpace(dst));
  DescribeBursts(nullptr, true, steps.repeats, kFractal, steps.destination);
  View from(op, src.local, "source", kBlock, Space::L1);
  DescribeBursts(src.IsLocal() ? nullptr : &src.global, false, steps.repeats, kFractal, steps.source * kFractal);
  issue->repeats = steps.repeats, issue->elements = steps.repeats * kFractal * 8 / dst.bits;
  for (int64_t i = 0; Computes() && i < steps.repeats; ++i) {
    const uint64_t at = (steps.first + i * steps.source) * kFractal;
    const Bytes fractal = to.Write(i * steps.destination, kFractal);
    if (!src.IsLocal()) {
      ReadGlobal(src.global, at, kFractal, fractal);
    } else if (p.ifTranspose) {
      TransposeIntoFractal(fractal, from.Read(at, kFractal), kBlock, 16);
    } else {
      MoveBytes(fractal, from.Read(at, kFractal), kFractal);
    }
  }
}

// A square is one fractal of 16-bit elements, two of 32 bits side by side, or two or four narrower ones stacked.
void LoadSquares(Op op, const Operand& dst, const Operand& src, const LoadData2dTransposeParams& p) {
  if (IsForOtherCore(op, Space::L0A)) return;
  const Steps steps(op, p);
  if (steps.repeats == 0) return;
  if (dst.bits == 4 && FactorSpace(dst) != Space::L0B) {
    Stop(Check::kUnsupportedType, op.site, "LoadDataWithTranspose takes int4 only into the L0B Buffer");
  }
  const uint32_t parts = dst.bits == 32 ? 2 : Most(16 / dst.bits, 1), square = parts * kFractal;
  const uint64_t apart = (Fit(op.site, "dstFracGap", p.dstFracGap, 16, parts) + uint64_t{1}) * kFractal;
  const CopyIssue issue(op, dst.type, kFeedPipe);
  View to(op, dst, kDestination, kFractal, FactorSpace(dst));
  DescribeBursts(nullptr, true, steps.repeats, square, steps.destination);
  View from(op, src, "source", kBlock, Space::L1);
  DescribeBursts(nullptr, false, steps.repeats, square, steps.source * square);
  issue->repeats = steps.repeats * parts, issue->elements = steps.repeats * square * 8 / dst.bits;
  Staging staging;
  const Bytes wide = staging.Resize(square);
  for (int64_t i = 0; Computes() && i < steps.repeats; ++i) {
    const Bytes whole = from.Read((steps.first + i * steps.source) * square, square);
    for (uint32_t block = 0; dst.bits == 32 && block < 2 * kSide; ++block) {
      MoveBytes(wide + block * kBlock, whole + (block % 2 * kSide + block / 2) * kBlock, kBlock);
    }
    for (uint32_t part = 0; part < parts; ++part) {
      const Bytes fractal = to.Write(i * steps.destination + part * apart, kFractal);
      dst.bits == 32 ? TransposeIntoFractal(fractal, wide + part * kFractal, 2 * kBlock, 32)
                     : TransposeIntoFractal(fractal, whole + part * kSide * dst.bits / 8, kBlock, dst.bits);
    }
  }
}

void FillBlocks(Op op, const Operand& dst, int64_t repeats, int64_t blocks, int64_t gap, const Operand& value) {
  if (IsForOtherCore(op, Space::L0A)) return;
  RequireWithin(op, "repeatTimes", repeats, 0, INT16_MAX), RequireWithin(op, "blockNum", blocks, 0, INT16_MAX);
  if (repeats > 1) RequireWithin(op, "dstGap", gap, 0, INT16_MAX);
  if (repeats == 0 || blocks == 0) return;
  const bool is_l1 = SpaceOf(dst.local) == Space::L1;
  const uint64_t unit = is_l1 ? kBlock : kFractal, length = blocks * unit, size = Most(value.bits / 8, 1);
  const CopyIssue issue(op, dst.type, is_l1 ? kInPipe : kFeedPipe);
  View to(op, dst, kDestination, unit, is_l1 ? Space::L1 : FactorSpace(dst));
  DescribeBursts(nullptr, true, repeats, length, (blocks + gap) * unit);
  issue->repeats = repeats, issue->elements = repeats * length / size;
  for (int64_t i = 0; Computes() && i < repeats; ++i) {
    Repeat(to.Write(i * (blocks + gap) * unit, length), length, reinterpret_cast<const uint8_t*>(&value.value), size,
           0);
  }
}

}  // namespace AscendC::emu::cube
