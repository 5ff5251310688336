// The library's calls on matrices. They compute in double, and round once.
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

Number Exp(Number x) { return {__builtin_exp(x.value), x.taint}; }
Number Max(Number a, Number b) { return {Larger(a.value, b.value), Most(a.taint, b.taint)}; }
Number Constant(double value) { return {value, 0}; }
bool IsGiven(const View& view) { return view.operand.kind != Operand::kAbsent; }

// Softmax keeps a row's maximum or sum as a whole block of copies.
Number LoadBlock(View& view, uint64_t row) { return view.Load(row * kBlock * 8 / view.operand.bits, 1)[0]; }
void StoreBlock(View& view, uint64_t row, Number value, uint32_t copies = 0) {
  copies = copies ? copies : kBlock * 8 / view.operand.bits;
  if (IsGiven(view)) view.Store(row * copies, Numbers(copies, value));
}

// The padding of a row that the library writes holds nothing of use.
void StoreRow(Op op, View& view, Rows rows, uint64_t row, Numbers& line) {
  line.resize(rows.stride, {0, NewTaint(Origin::kPadding, op.site)});
  view.Store(row * rows.stride, line);
}

Number Fold(Call call, Number a, Number b) {
  const Taint taint = Most(a.taint, b.taint);
  switch (call) {
    case Call::kReduceMax:
    case Call::kReduceAny: return Max(a, b);
    case Call::kReduceMin:
    case Call::kReduceAll: return {Smaller(a.value, b.value), taint};
    case Call::kReduceProd: return a * b;
    default: return a + b;
  }
}

}  // namespace

RowsIssue::RowsIssue(Op op, const Operand& src, Rows rows, bool padded) : VectorIssue(op, src.type) {
  RequireWithin(op, "number of elements", uint64_t{rows.count} * rows.stride, 0, kArena);
  RequireWithin(op, "row length", rows.length, rows.count ? 1 : 0, rows.stride);
  if (padded && rows.stride * src.bits / 8 % kBlock) {
    Report(Check::kMisaligned, Severity::kError, op.site, "%s's rows are %u bytes apart, which is no multiple of 32",
           NameOf(op), rows.stride * src.bits / 8);
  }
  (*this)->elements = uint64_t{rows.count} * rows.length, (*this)->repeats = rows.count, (*this)->dense = true;
  core->counts_elements = false, core->mask[0] = core->mask[1] = FULL_MASK;
}

void SoftmaxRows(Op op, const SoftmaxOperands& o, Rows rows) {
  const RowsIssue issue(op, o.src, rows);
  if (op.call == Call::kSoftMax && o.sum.kind == Operand::kAbsent) RefuseOn(Series::k310B, op, " without sum and max");
  View to(op, o.dst, kDestination), sums(op, o.sum, Written("sum")), maxima(op, o.max, Written("max"));
  View factors(op, o.exp_max, Written("expMax")), from(op, o.src, "source");
  View old_sums(op, o.old_sum, "given sum"), old_maxima(op, o.old_max, "given max");
  if (!Computes()) return;
  for (uint64_t row = 0; row < rows.count; ++row) {
    Numbers line = from.Load(row * rows.stride, rows.length);
    const auto load = [&](View& view) { return o.is_dense ? view.Load(row, 1)[0] : LoadBlock(view, row); };
    const Number old_sum = IsGiven(old_sums) ? load(old_sums) : Number();
    const Number old_max = IsGiven(old_maxima) ? load(old_maxima) : line[0];
    Number max = old_max, sum;
    for (size_t i = 0; op.call != Call::kSimpleSoftMax && i < line.size(); ++i) max = Max(max, line[i]);
    for (Number& x : line) x = Exp(x - max), sum = sum + x;
    if (op.call == Call::kSimpleSoftMax) sum = old_sum;
    if (IsGiven(factors)) {
      const Number factor = Exp(old_max - max);
      sum = sum + factor * old_sum;
      StoreBlock(factors, row, op.call == Call::kSoftmaxFlash ? factor * old_sum / sum : factor, o.is_dense);
    }
    for (Number& x : line) {
      if (op.call != Call::kSoftmaxFlashV2) x = x / sum;
      if (op.call == Call::kLogSoftMax) x.value = __builtin_log10(x.value);  // the manual says base 10
    }
    StoreRow(op, to, rows, row, line);
    StoreBlock(sums, row, sum, o.is_dense);
    StoreBlock(maxima, row, max, o.is_dense);
  }
}

void SoftmaxGradient(Op op, const Operand& dst, const Operand& grad, const Operand& src, Rows rows, bool front) {
  const RowsIssue issue(op, src, rows);
  View to(op, dst, kDestination), gradients(op, grad, "gradient"), from(op, src, "source");
  if (!Computes()) return;
  for (uint64_t row = 0; row < rows.count; ++row) {
    Numbers line = gradients.Load(row * rows.stride, rows.length);
    const Numbers outputs = from.Load(row * rows.stride, rows.length);
    Number sum;
    for (size_t i = 0; i < line.size(); ++i) sum = sum + line[i] * outputs[i];
    for (size_t i = 0; i < line.size(); ++i) line[i] = (line[i] - sum) * outputs[i];
    front ? StoreBlock(to, row, sum) : StoreRow(op, to, rows, row, line);
  }
}

void ReduceRows(Op op, const Operand& dst, const Operand& src, Rows rows, bool along_rows) {
  const RowsIssue issue(op, src, rows, rows.count > 1);
  View to(op, dst, kDestination), from(op, src, "source");
  if (!Computes()) return;
  Numbers results(along_rows ? rows.count : rows.length);
  for (uint64_t row = 0; row < rows.count; ++row) {
    const Numbers line = from.Load(row * rows.stride, rows.length);
    for (uint64_t i = 0; i < rows.length; ++i) {
      Number& result = results[along_rows ? row : i];
      result = (along_rows ? i : row) == 0 ? line[i] : Fold(op.call, result, line[i]);
    }
  }
  if (op.call == Call::kMean || op.call == Call::kReduceMean) {
    for (Number& result : results) result = result / Constant(along_rows ? rows.length : rows.count);
  }
  to.Store(0, results);
}

void AccumulateRows(Op op, const Operand& dst, const Operand& last_row, const Operand& src, Rows rows,
                    bool along_rows) {
  const RowsIssue issue(op, src, rows);
  View to(op, dst, kDestination), last(op, last_row, Written("last row")), from(op, src, "source");
  if (!Computes()) return;
  Numbers above(rows.length);
  for (uint64_t row = 0; row < rows.count; ++row) {
    Numbers line = from.Load(row * rows.stride, rows.length);
    for (uint64_t i = 0; i < rows.length; ++i) {
      line[i] = line[i] + (!along_rows ? above[i] : i ? line[i - 1] : Number());
      line[i].value = static_cast<float>(line[i].value);
    }
    to.Store(row * rows.stride, line);
    above = line;
  }
  if (IsGiven(last)) last.Store(0, above);
}

// With no `beta` it is RmsNorm, which does not centre the row.
void NormalizeRows(Op op, const Operand& dst, const Operand& mean, const Operand& spread, const Operand& src,
                   const Operand& gamma, const Operand& beta, double epsilon, Rows rows, bool reciprocal_spread) {
  const RowsIssue issue(op, src, rows);
  View to(op, dst, kDestination), means(op, mean, Written("mean")), spreads(op, spread, Written("variance"));
  View from(op, src, "source"), gammas(op, gamma, "gamma"), betas(op, beta, "beta");
  if (!Computes()) return;
  const bool centres = beta.kind == Operand::kTensor;
  const Numbers scales = gammas.Load(0, rows.length);
  const Numbers shifts = centres ? betas.Load(0, rows.length) : Numbers(rows.length);
  for (uint64_t row = 0; row < rows.count; ++row) {
    Numbers line = from.Load(row * rows.stride, rows.length);
    Number centre, variance;
    for (size_t i = 0; centres && i < line.size(); ++i) centre = centre + line[i] / Constant(rows.length);
    for (const Number& x : line) variance = variance + (x - centre) * (x - centre) / Constant(rows.length);
    const Number factor = {1 / __builtin_sqrt(variance.value + epsilon), variance.taint};
    for (size_t i = 0; i < line.size(); ++i) line[i] = (line[i] - centre) * factor * scales[i] + shifts[i];
    StoreRow(op, to, rows, row, line);
    StoreBlock(means, row, centre, 1);
    StoreBlock(spreads, row, reciprocal_spread ? factor : variance, 1);
  }
}

void BroadcastRows(Op op, const Operand& dst, const Operand& src, const uint32_t* dst_shape, const uint32_t* src_shape,
                   int32_t rank) {
  RequireWithin(op, "rank", rank, 1, 2);
  const uint32_t rows = rank == 2 ? dst_shape[0] : 1, columns = dst_shape[rank - 1];
  const uint32_t src_rows = rank == 2 ? src_shape[0] : 1, src_columns = src_shape[rank - 1], size = src.bits / 8;
  if (rows == 0 || columns == 0) return;
  if ((src_rows != rows && src_rows != 1) || (src_columns != columns && src_columns != 1)) {
    Stop(Check::kOutOfRange, op.site, "BroadCast cannot make %u by %u from %u by %u", rows, columns, src_rows,
         src_columns);
  }
  const RowsIssue issue(op, src, {rows, columns, columns}, src_rows < rows && src_columns > 1);
  View to(op, dst, kDestination), from(op, src, "source");
  if (!Computes()) return;
  // One row that is spread from the destination's start is only copied onto itself. Huawei's RmsNorm does this.
  const bool keeps_source = dst.local.at == src.local.at && src_columns == columns;
  CheckApart(op, dst, rows * columns * size, src, src_rows * src_columns * size,
             keeps_source ? Severity::kWarning : Severity::kError);
  Staging staging;
  const uint32_t bytes = src_rows * src_columns * size;
  const Bytes source = staging.Resize(bytes);
  MoveBytes(source, from.Read(0, bytes), bytes);
  const Bytes target = to.Write(0, rows * columns * size);
  for (uint32_t i = 0; i < rows * columns; ++i) {
    MoveElement(target + i * size, source + (i / columns % src_rows * src_columns + i % columns % src_columns) * size,
                size);
  }
}

void SelectByBytes(Op op, const Operand& dst, const Operand& a, const Operand& b, const Operand& mask, Rows rows,
                   uint32_t mask_stride) {
  const RowsIssue issue(op, dst, rows);
  RequireWithin(op, "maskLastAxis", mask_stride, rows.length, kArena);
  View to(op, dst, kDestination), first(op, a, "source"), second(op, b, "source"), flags(op, mask, "mask");
  if (!Computes()) return;
  for (uint64_t row = 0; row < rows.count; ++row) {
    Numbers line = first.Load(row * rows.stride, rows.length);
    const Numbers others = second.Load(row * rows.stride, rows.length),
                  chosen = flags.Load(row * mask_stride, rows.length);
    for (size_t i = 0; i < line.size(); ++i) {
      if (chosen[i].value != 0) line[i] = others[i];
      line[i].taint = Most(line[i].taint, chosen[i].taint);
    }
    to.Store(row * rows.stride, line);
  }
}

// The chip does this in half.
void Quantize(Op op, const Operand& dst, const Operand& src, const Operand& scale, const Operand& offset,
              uint32_t period, uint32_t count) {
  if (count == 0) return;
  const RowsIssue issue(op, src, {1, count, count}, false);
  RequireWithin(op, "scaleCount", period, 1, count);
  View to(op, dst, kDestination), from(op, src, "source");
  if (!Computes()) return;
  Numbers line = from.Load(0, count);
  const Numbers scales = View(op, scale, "scale").Load(0, period), offsets = View(op, offset, "offset").Load(0, period);
  const auto in_half = [](Number x) { return Number{RoundToType(x.value, Type::kHalf, true), x.taint}; };
  for (size_t i = 0; i < count; ++i)
    line[i] = in_half(in_half(in_half(line[i]) * in_half(scales[i % period])) + in_half(offsets[i % period]));
  to.Store(0, line);
}

}  // namespace AscendC::emu
