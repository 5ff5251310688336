// The calls of library_layouts.h. They use the helpers of rows.cc.
#include <optional>

#include "../api/emulated/library_core.h"
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

constexpr uint64_t kFractal = 16;

// Builds a destination from the elements of a source. What is given no element is padding of no use.
class Mover {
 public:
  Mover(Op op, const Operand& dst, uint64_t dst_count, const Operand& src, uint64_t src_count)
      : size_(src.bits / 8), dst_bytes_(dst_count * size_) {
    RequireWithin(op, "number of elements", Most(dst_count, src_count), 0, kArena);
    View to(op, dst, kDestination), from(op, src, "source");
    if (!Computes()) return;
    source_ = staging_.Resize(src_count * size_);
    MoveBytes(source_, from.Read(0, src_count * size_), src_count * size_);
    to_.emplace(std::move(to));
    target_ = to_->Write(0, dst_bytes_);
    Poison(target_.data, dst_bytes_);
    FillWords(target_.taints, dst_bytes_, NewTaint(Origin::kPadding, op.site));
  }

  void Move(uint64_t to, uint64_t from) { MoveElement(target_ + to * size_, source_ + from * size_, size_); }

  void Fill(uint64_t to, uint64_t bits) {
    std::memcpy(target_.data + to * size_, &bits, size_);
    FillWords(target_.taints + to * size_, size_, 0);
  }

 private:
  uint32_t size_;
  uint64_t dst_bytes_;
  Staging staging_;
  std::optional<View> to_;
  Bytes source_, target_;
};

// Where an element lies in a matrix of strips that are 16 wide.
uint64_t InStrips(uint64_t rows, uint64_t row, uint64_t column) {
  return (column / kFractal * rows + row) * kFractal + column % kFractal;
}

Number As(Type type, Number x) { return {RoundToType(x.value, type, false), x.taint}; }

}  // namespace

// Rows that fill whole blocks keep their place, and the padding follows their first `length` columns.
void PadRows(Op op, const Operand& dst, const Operand& src, Rows rows, const PadParams& p, const Operand& value) {
  const RowsIssue issue(op, src, rows, false);
  const uint64_t unit = kBlock * 8 / src.bits, width = RoundUp(rows.stride, unit), is_whole = width == rows.stride;
  RequireWithin(op, "leftPad", p.leftPad, 0, width - rows.stride);
  RequireWithin(op, "rightPad", p.rightPad, 0, is_whole ? width - rows.length : width - rows.stride - p.leftPad);
  Mover mover(op, dst, rows.count * width, src, uint64_t{rows.count} * rows.stride);
  const uint64_t kept = is_whole ? rows.length : rows.stride, end = p.leftPad + kept + p.rightPad;
  for (uint64_t row = 0; Computes() && row < rows.count; ++row) {
    for (uint64_t i = 0; i < (is_whole ? width : end); ++i) {
      i - p.leftPad < kept || i >= end ? mover.Move(row * width + i, row * rows.stride + i - p.leftPad)
                                       : mover.Fill(row * width + i, value.value);
    }
  }
}

void UnpadRows(Op op, const Operand& dst, const Operand& src, Rows rows) {
  RequireWithin(op, "rightPad", rows.stride - rows.length, 0, kBlock * 8 / src.bits - 1);
  const RowsIssue issue(op, src, rows);
  const uint64_t count = uint64_t{rows.count} * rows.length;
  Mover mover(op, dst, count, src, uint64_t{rows.count} * rows.stride);
  for (uint64_t i = 0; Computes() && i < count; ++i) mover.Move(i, i / rows.length * rows.stride + i % rows.length);
}

// In NCDHW each plane is padded to a block. The other two pad C, and for weights N, with zeros.
void ConvertLayout(Op op, const Operand& dst, const Operand& src, DataFormat from, DataFormat to,
                   const uint32_t* sizes) {
  const bool packs = from == DataFormat::NCDHW, is_weights = (packs ? to : from) == DataFormat::FRACTAL_Z_3D;
  if ((!packs && to != DataFormat::NCDHW) || (!is_weights && (packs ? to : from) != DataFormat::NDC1HWC0)) {
    Stop(Check::kOutOfRange, op.site, "TransData converts only between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D");
  }
  const uint64_t n = sizes[0], c = sizes[1], d = sizes[2], area = sizes[3], plane = RoundUp(area, kFractal);
  const uint64_t all_n = is_weights ? RoundUp(n, kFractal) : n, groups = RoundUp(c, kFractal) / kFractal;
  const uint64_t plain = n * c * d * plane, packed = all_n * groups * kFractal * d * area;
  const RowsIssue issue(op, src, {1, uint32_t(Least(packed, UINT32_MAX)), uint32_t(Least(packed, UINT32_MAX))}, false);
  Mover mover(op, dst, packs ? packed : plain, src, packs ? plain : packed);
  CheckApart(op, dst, (packs ? packed : plain) * 2, src, (packs ? plain : packed) * 2);
  for (uint64_t i = 0; Computes() && i < packed; ++i) {
    const uint64_t outer = i / kFractal, inner = is_weights ? outer / all_n : outer % (d * groups * area);
    const uint64_t batch = is_weights ? outer % all_n : outer / (d * groups * area);
    const uint64_t channel = inner / area % groups * kFractal + i % kFractal;
    const uint64_t at = ((batch * c + channel) * d + inner / area / groups) * plane + inner % area;
    if (batch < n && channel < c) packs ? mover.Move(i, at) : mover.Move(at, i);
    else if (packs) mover.Fill(i, 0);
  }
}

void TransposeLayout(Op op, const Operand& dst, const Operand& src, TransposeType type, const uint32_t* sizes) {
  using Kind = TransposeType;
  const bool is_plain = type == Kind::TRANSPOSE_ND2ND_ONLY, swaps = type <= Kind::TRANSPOSE_NZ2NZ_0213;
  if (type == Kind::TRANSPOSE_TYPE_NONE || type > Kind::TRANSPOSE_ND2ND_ONLY)
    NotEmulated(op.site, "this TransposeType");
  if (!is_plain && sizes[4] != kTransposeTilingMark)
    NotEmulated(op.site, "a ConfusionTransposeTiling that is filled by hand");
  const uint64_t b = is_plain ? 1 : sizes[0], n = is_plain ? 1 : sizes[1], s = sizes[2 - is_plain],
                 w = sizes[3 - is_plain];
  if (s % kFractal || ((is_plain || swaps) && w % kFractal) || (type == Kind::TRANSPOSE_NZ2NZ_0213 && n % kFractal)) {
    NotEmulated(op.site, "Transpose of sizes that are no multiples of 16");
  }
  const uint64_t part = RoundUp(w, kFractal), whole = RoundUp(n * w, kFractal), split = b * n * s * part,
                 joined = b * s * whole;
  const bool splits = type == Kind::TRANSPOSE_NZ2NZ_012_WITH_N || type == Kind::TRANSPOSE_NZ2ND_012_WITH_N;
  const RowsIssue issue(op, src, {1, uint32_t(Least(split, UINT32_MAX)), uint32_t(Least(split, UINT32_MAX))}, false);
  Mover mover(op, dst, splits ? split : joined, src, splits ? joined : split);
  for (uint64_t i = 0; Computes() && i < b * n * s * w; ++i) {
    const uint64_t column = i % w, row = i / w % s, head = i / w / s % n, batch = i / w / s / n;
    const uint64_t in_split = (batch * n + head) * s * part + InStrips(s, row, column);
    const uint64_t in_joined = batch * s * whole + InStrips(s, row, head * w + column);
    switch (type) {
      case Kind::TRANSPOSE_ND2ND_ONLY: mover.Move(column * s + row, i); break;
      case Kind::TRANSPOSE_NZ2NZ_0213:
        mover.Move((batch * s + row) * whole + InStrips(n, head, column), in_split);
        break;
      case Kind::TRANSPOSE_NZ2NZ_012_WITH_N: mover.Move(in_split, in_joined); break;
      case Kind::TRANSPOSE_NZ2ND_012_WITH_N: mover.Move(i / w * part + column, in_joined); break;
      case Kind::TRANSPOSE_NZ2NZ_012_WITHOUT_N: mover.Move(in_joined, in_split); break;
      default: mover.Move((batch * s + row) * whole + head * w + column, in_split);
    }
  }
}

// Modes 1 and 2 have a byte for each element, and 3 and 4 a bit. The rows of a mask of mode 1 or 4 are padded.
void Drop(Op op, const Operand& dst, const Operand& src, const Operand& mask, float keep, Rows rows,
          uint32_t mask_stride, uint32_t mode) {
  const bool by_bits = mode ? mode >= 3 : mask_stride < rows.length;
  const bool is_packed = mode ? mode == 2 || mode == 3 : mask_stride * (by_bits ? 8 : 1) == rows.length;
  const RowsIssue issue(op, src, rows, !is_packed);
  if (!(keep > 0 && keep <= 1))
    Stop(Check::kOutOfRange, op.site, "DropOut's keepProb is %g, and must lie between 0 and 1", keep);
  View to(op, dst, kDestination), from(op, src, "source"), flags(op, mask, "mask");
  if (!Computes()) return;
  const Number factor = As(src.type, Constant(1 / keep));
  const uint64_t per_byte = by_bits ? 8 : 1, stride = is_packed ? rows.length : mask_stride * per_byte;
  for (uint64_t row = 0; row < rows.count; ++row) {
    Numbers line = from.Load(row * rows.stride, rows.length);
    const uint64_t skipped = row * stride % per_byte;
    const Numbers bytes = flags.Load(row * stride / per_byte, RoundUp(skipped + rows.length, per_byte) / per_byte);
    for (size_t i = 0; i < line.size(); ++i) {
      const Number flag = bytes[(skipped + i) / per_byte];
      const bool kept = by_bits ? static_cast<int>(flag.value) >> (skipped + i) % 8 & 1 : flag.value != 0;
      line[i] = kept ? line[i] * factor : Number();
      line[i].taint = Most(line[i].taint, flag.taint);
    }
    to.Store(row * rows.stride, line);
  }
}

// A scale of 64 bits has a float in its low half.
void DequantizeRows(Op op, const Operand& dst, const Operand& src, const Operand& scale, Rows rows, bool splits) {
  RequireWithin(op, "calCount", rows.length, 1, rows.stride);
  const uint32_t unit = kBlock * 8 / dst.bits;
  if (splits && rows.count == 1 && rows.length % unit == 0 && rows.stride % rows.length == 0) {
    rows = {rows.stride / rows.length, rows.length, rows.length};
  }
  Operand typed = src, factors = scale;
  typed.type = dst.type;
  const RowsIssue issue(op, typed, rows);
  const uint32_t step = scale.type == Type::kUint64 ? 2 : 1;
  if (step == 2) factors.type = Type::kFloat, factors.bits = 32;
  View to(op, dst, kDestination), from(op, src, "source"), scales(op, factors, "scale");
  if (!Computes()) return;
  const Numbers all = scales.Load(0, rows.length * step);
  for (uint64_t row = 0; row < rows.count; ++row) {
    Numbers line = from.Load(row * rows.stride, rows.length);
    for (size_t i = 0; i < line.size(); ++i) line[i] = As(Type::kFloat, As(Type::kFloat, line[i]) * all[i * step]);
    StoreRow(op, to, {rows.count, uint32_t(RoundUp(rows.stride, unit)), rows.length}, row, line);
  }
}

// The chip works in half for a result in half, and otherwise in float.
void AntiQuantize(Op op, const Operand& dst, const Operand& src, const Operand& offset, const Operand& scale,
                  uint32_t count, uint32_t k, uint32_t groups, bool is_transposed) {
  RequireWithin(op, "k", k, 1, count);
  RequireWithin(op, "number of groups", groups, 1, k);
  const RowsIssue issue(op, dst, {1, count, count}, false);
  View to(op, dst, kDestination), from(op, src, "source"), offsets(op, offset, "offset"), scales(op, scale, "scale");
  if (!Computes()) return;
  const uint64_t n = count / k, per_group = RoundUp(k, groups) / groups;
  const Numbers shifts = offsets.Load(0, n * groups), factors = scales.Load(0, n * groups);
  Numbers line = from.Load(0, n * k);
  for (size_t i = 0; i < line.size(); ++i) {
    const uint64_t at = is_transposed ? i / k * groups + i % k / per_group : i / n / per_group * n + i % n;
    line[i] = As(dst.type == Type::kHalf ? Type::kHalf : Type::kFloat, line[i] + shifts[at]) * factors[at];
  }
  to.Store(0, line);
}

}  // namespace AscendC::emu
