// The calls of library_norms.h. Like those of rows.cc, they compute in double and round once.
// They use its helpers, and those of layouts.cc.
#include "../api/emulated/library_core.h"
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

Number Sum(const Numbers& line) {
  Number sum;
  for (const Number& x : line) sum = sum + x;
  return sum;
}

Number Variance(const Numbers& line, Number mean) {
  Number variance;
  for (const Number& x : line) variance = variance + (x - mean) * (x - mean) / Constant(line.size());
  return variance;
}

// The operands of a call that finds the moments and applies them.
struct Normaliser {
  Normaliser(Op op, const Operand& dst, const Moments& found, const Operand& src, const Affine& affine)
      : to(op, dst, kDestination),
        means(op, found.mean, Written("mean")),
        variances(op, found.variance, Written("variance")),
        from(op, src, "source"),
        gammas(op, affine.gamma, "gamma"),
        betas(op, affine.beta, "beta") {}
  View to, means, variances, from, gammas, betas;
};

Number ReciprocalRoot(Number variance, double epsilon) {
  return {1 / __builtin_sqrt(variance.value + epsilon), variance.taint};
}

Numbers LoadOr(View& view, uint32_t count, double otherwise) {
  return IsGiven(view) ? view.Load(0, count) : Numbers(count, Constant(otherwise));
}

}  // namespace

void NormalizeSums(Op op, const Operand& dst, const Moments& found, const Operand& src, const Operand& added,
                   const Affine& affine, double alpha, double epsilon, Rows rows) {
  const RowsIssue issue(op, src, rows);
  RequireWithin(op, "hLength", rows.stride, 1, 2040);
  auto [to, means, variances, from, gammas, betas] = Normaliser(op, dst, found, src, affine);
  View others(op, added, "gx");
  if (!Computes()) return;
  const Numbers scales = gammas.Load(0, rows.length), shifts = betas.Load(0, rows.length);
  for (uint64_t row = 0; row < rows.count; ++row) {
    Numbers line = from.Load(row * rows.stride, rows.length);
    const Numbers more = others.Load(row * rows.stride, rows.length);
    for (size_t i = 0; i < line.size(); ++i) line[i] = line[i] * Constant(alpha) + more[i];
    const Number mean = Sum(line) / Constant(rows.length), variance = Variance(line, mean);
    for (size_t i = 0; i < line.size(); ++i)
      line[i] = (line[i] - mean) * ReciprocalRoot(variance, epsilon) * scales[i] + shifts[i];
    StoreRow(op, to, rows, row, line);
    StoreBlock(means, row, mean, 1);
    StoreBlock(variances, row, variance, 1);
  }
}

void NormalizeWith(Op op, const Operand& dst, const Operand& rstd, const Moments& given, const Operand& src,
                   const Affine& affine, double epsilon, Rows rows) {
  const RowsIssue issue(op, src, rows);
  View to(op, dst, kDestination), factors(op, rstd, Written("rstd"), 4), from(op, src, "source");
  View means(op, given.mean, "mean", 4), variances(op, given.variance, "variance", 4);
  View gammas(op, affine.gamma, "gamma"), betas(op, affine.beta, "beta");
  if (!Computes()) return;
  const Numbers scales = LoadOr(gammas, rows.length, 1), shifts = LoadOr(betas, rows.length, 0);
  for (uint64_t row = 0; row < rows.count; ++row) {
    Numbers line = from.Load(row * rows.stride, rows.length);
    const Number mean = means.Load(row, 1)[0], factor = ReciprocalRoot(variances.Load(row, 1)[0], epsilon);
    for (size_t i = 0; i < line.size(); ++i) line[i] = (line[i] - mean) * factor * scales[i] + shifts[i];
    StoreRow(op, to, rows, row, line);
    StoreBlock(factors, row, factor, 1);
  }
}

// As in the manual, gamma and beta have a value for each row.
void NormalizeColumns(Op op, const Operand& dst, const Moments& found, const Operand& src, const Affine& affine,
                      double epsilon, Rows rows) {
  const RowsIssue issue(op, src, rows);
  Normaliser views(op, dst, found, src, affine);
  if (!Computes()) return;
  const Numbers all = views.from.Load(0, rows.count * rows.stride), scales = views.gammas.Load(0, rows.count),
                shifts = views.betas.Load(0, rows.count);
  Numbers results(all.size()), means(rows.stride), variances(rows.stride), column(rows.count);
  for (size_t i = 0; i < rows.stride; ++i) {
    for (size_t row = 0; row < rows.count; ++row) column[row] = all[row * rows.stride + i];
    means[i] = Sum(column) / Constant(rows.count), variances[i] = Variance(column, means[i]);
    for (size_t row = 0; row < rows.count; ++row) {
      results[row * rows.stride + i] =
          (column[row] - means[i]) * ReciprocalRoot(variances[i], epsilon) * scales[row] + shifts[row];
    }
  }
  views.to.Store(0, results), views.means.Store(0, means), views.variances.Store(0, variances);
}

// CANN adds a channel's padding to the group's sum, so that must hold zeros.
void NormalizeGroups(Op op, const Operand& dst, const Moments& found, const Operand& src, const Affine& affine,
                     double epsilon, Rows rows, uint32_t channels, uint32_t each) {
  const RowsIssue issue(op, src, rows);
  RequireWithin(op, "number of channels in a group", each, 1, channels);
  Normaliser views(op, dst, found, src, affine);
  if (!Computes()) return;
  const Numbers scales = views.gammas.Load(0, channels), shifts = views.betas.Load(0, channels);
  for (uint64_t first = 0; first < rows.count; first += each) {
    const Numbers padded = views.from.Load(first * rows.stride, each * rows.stride);
    Numbers group;
    for (size_t i = 0; i < padded.size(); ++i) {
      if (i % rows.stride < rows.length) group.push_back(padded[i]);
    }
    const Number mean = Sum(padded) / Constant(group.size()), variance = Variance(group, mean);
    for (uint64_t row = first; row < first + each; ++row) {
      Numbers line(group.begin() + (row - first) * rows.length, group.begin() + (row - first + 1) * rows.length);
      for (Number& x : line) {
        x = (x - mean) * ReciprocalRoot(variance, epsilon) * scales[row % channels] + shifts[row % channels];
      }
      line.resize(rows.stride);
      views.to.Store(row * rows.stride, line);
    }
    StoreBlock(views.means, first / each, mean, 1);
    StoreBlock(views.variances, first / each, variance, 1);
  }
}

void SumOfXors(Op op, const Operand& dst, const Operand& a, const Operand& b, uint32_t count) {
  const RowsIssue issue(op, a, {1, count, count}, false);
  View to(op, dst, kDestination), left(op, a, "first source"), right(op, b, "second source");
  CheckApart(op, dst, 2, a, 2 * count), CheckApart(op, dst, 2, b, 2 * count);
  if (!Computes()) return;
  const Numbers xs = left.Load(0, count), ys = right.Load(0, count);
  Number sum;
  for (size_t i = 0; i < count; ++i) {
    sum = sum + Number{double(int16_t(xs[i].value) ^ int16_t(ys[i].value)), Most(xs[i].taint, ys[i].taint)};
  }
  StoreBlock(to, 0, {Larger(Smaller(sum.value, INT16_MAX), INT16_MIN), sum.taint}, 1);
}

void NormGradient(Op op, const Operand& dx, const Operand& normalised, const Operand& dy, const Operand& src,
                  const Moments& given, const Operand& gamma, double epsilon, Rows rows) {
  const RowsIssue issue(op, src, rows);
  View to(op, dx, kDestination), for_gamma(op, normalised, Written("resForGamma")), gradients(op, dy, "gradient");
  View from(op, src, "source"), means(op, given.mean, "mean"), variances(op, given.variance, "variance"),
      gammas(op, gamma, "gamma");
  if (!Computes()) return;
  const Numbers scales = gammas.Load(0, rows.length);
  const Number length = Constant(rows.length);
  for (uint64_t row = 0; row < rows.count; ++row) {
    Numbers units = from.Load(row * rows.stride, rows.length), line = gradients.Load(row * rows.stride, rows.length);
    const Number mean = means.Load(row, 1)[0], factor = ReciprocalRoot(variances.Load(row, 1)[0], epsilon);
    Number along;
    for (size_t i = 0; i < line.size(); ++i) {
      units[i] = (units[i] - mean) * factor, line[i] = line[i] * scales[i];
      along = along + line[i] * units[i] / length;
    }
    // The last term is zero if the mean is the row's own.
    const Number shift = Sum(line) / length - along * Sum(units) / length;
    for (size_t i = 0; i < line.size(); ++i) line[i] = (line[i] - units[i] * along - shift) * factor;
    StoreRow(op, to, rows, row, line);
    StoreRow(op, for_gamma, rows, row, units);
  }
}

void AffineGradient(Op op, const Affine& dst, const Operand& normalised, const Operand& dy, Rows rows) {
  const RowsIssue issue(op, dy, rows);
  View gammas(op, dst.gamma, Written("pdGamma")), betas(op, dst.beta, Written("pdBeta"));
  View from(op, normalised, "resForGamma"), gradients(op, dy, "gradient");
  if (!Computes()) return;
  Numbers products(rows.stride), sums(rows.stride);
  for (uint64_t row = 0; row < rows.count; ++row) {
    const Numbers units = from.Load(row * rows.stride, rows.stride),
                  line = gradients.Load(row * rows.stride, rows.stride);
    for (size_t i = 0; i < line.size(); ++i)
      products[i] = products[i] + line[i] * units[i], sums[i] = sums[i] + line[i];
  }
  gammas.Store(0, products);
  betas.Store(0, sums);
}

void UpdateMoments(Op op, const Moments& dst, const Moments& old, const Operand& src, const WelfordUpdateParam& p,
                   bool keeps_rest) {
  RequireWithin(op, "rnLength", p.rnLength, 1, 1);
  const RowsIssue issue(op, src, {1, p.abLength, p.abComputeLength});
  View to_means(op, dst.mean, Written("mean")), to_variances(op, dst.variance, Written("variance"));
  View old_means(op, old.mean, "given mean"), old_variances(op, old.variance, "given variance"),
      from(op, src, "source");
  if (!Computes()) return;
  const uint32_t written = keeps_rest ? p.abLength : p.abComputeLength;
  Numbers means = old_means.Load(0, written), variances = old_variances.Load(0, written);
  const Numbers line = from.Load(0, p.abComputeLength);
  for (size_t i = 0; i < line.size(); ++i) {
    // Rounded at each step, since the toolkit's example compares bit for bit.
    const Number step = As(Type::kFloat, line[i] - means[i]);
    means[i] = As(Type::kFloat, means[i] + As(Type::kFloat, step * Constant(p.nRec)));
    variances[i] = variances[i] + As(Type::kFloat, step * As(Type::kFloat, line[i] - means[i]));
  }
  to_means.Store(0, means);
  to_variances.Store(0, variances);
}

// Each result is followed by zeros, to the end of its block.
void JoinMoments(Op op, const Moments& dst, const Moments& parts, const Operand& counts, const WelfordFinalizePara& p,
                 float reciprocal) {
  const RowsIssue issue(op, parts.mean, {1, p.abLength, p.abLength});
  View to_mean(op, dst.mean, Written("mean")), to_variance(op, dst.variance, Written("variance")),
      counted(op, counts, "counts");
  View from_means(op, parts.mean, "given mean"), from_variances(op, parts.variance, "given variance");
  if (!Computes()) return;
  const bool has_tail = !IsGiven(counted) && p.tailCount && p.tailCountLength, is_even = !IsGiven(counted) && !has_tail;
  const Numbers means = from_means.Load(0, p.abLength), variances = from_variances.Load(0, p.abLength);
  Numbers weights = LoadOr(counted, p.abLength, p.rnLength), mean(8), variance(8);
  for (size_t i = 0; i < means.size(); ++i) {
    if (has_tail) weights[i].value = i < p.headCountLength ? p.headCount : p.tailCount;
    mean[0] = mean[0] + means[i] * (is_even ? Constant(p.abRec) : weights[i] * Constant(p.rRec));
  }
  for (size_t i = 0; i < means.size(); ++i) {
    variance[0] =
        variance[0] + (variances[i] + weights[i] * (means[i] - mean[0]) * (means[i] - mean[0])) * Constant(reciprocal);
  }
  to_mean.Store(0, mean);
  to_variance.Store(0, variance);
}

void ShiftedSoftmax(Op op, const SoftmaxOperands& o, const Operand& mean, const Operand& old_mean,
                    const SoftMaxParams& p) {
  constexpr uint32_t kParts = 8, kHead = 512;
  const RowsIssue issue(op, o.src, {p.srcM, p.srcK, p.srcK});
  RequireWithin(op, "splitMeanCnt", p.splitMeanCnt, kParts, kParts);
  if (p.srcK < kHead || p.srcK % 64) {
    Stop(Check::kOutOfRange, op.site, "SoftmaxFlashV3's srcK is %u, and must be a multiple of 64 from 512 up", p.srcK);
  }
  View to(op, o.dst, kDestination), sums(op, o.sum, Written("sum")), maxima(op, o.max, Written("max"));
  View means(op, mean, Written("mean")), factors(op, o.exp_max, Written("expMax")), from(op, o.src, "source");
  View old_sums(op, o.old_sum, "given sum"), old_maxima(op, o.old_max, "given max"),
      old_means(op, old_mean, "given mean");
  if (!Computes()) return;
  const Number gain = Constant(p.alpha / (1 - p.alpha)), width = Constant(p.srcK / kParts), loops = Constant(p.loopCnt);
  for (uint64_t row = 0; row < p.srcM; ++row) {
    Numbers line = from.Load(row * p.srcK, p.srcK), local(kParts);
    // As the manual has it, the parts that are summed interleave after the first 512 elements, and those shifted do
    // not.
    for (size_t i = 0; i < line.size(); ++i) {
      Number& part = local[i < kHead ? i / 64 : i / 8 % kParts];
      part = part + line[i] / width;
    }
    const Number own = Sum(local) / Constant(kParts), earlier = IsGiven(old_means) ? LoadBlock(old_means, row) : own;
    const Number running = (own + earlier * (loops - Constant(1))) / loops;
    for (size_t i = 0; i < line.size(); ++i) line[i] = line[i] + (local[i * kParts / p.srcK] - running) * gain;
    const Number old_max = IsGiven(factors) ? LoadBlock(old_maxima, row) + (earlier - running) * gain : line[0];
    Number max = old_max;
    for (const Number& x : line) max = Max(max, x);
    for (Number& x : line) x = Exp(x - max);
    const Number factor = Exp(old_max - max),
                 sum = Sum(line) + (IsGiven(factors) ? factor * LoadBlock(old_sums, row) : Number());
    to.Store(row * p.srcK, line);
    StoreBlock(factors, row, factor);
    StoreBlock(sums, row, sum);
    StoreBlock(maxima, row, max);
    StoreBlock(means, row, running);
  }
}

bool ReplaceRows(Op op, const Operand& result, const Operand& max, uint32_t bits, const Operand& value, Rows rows,
                 bool is_dense) {
  const RowsIssue issue(op, result, rows);
  View to(op, result, kDestination), maxima(op, max, "max"), filling(op, value, "value");
  bool any = false;
  for (uint64_t row = 0, size = max.bits / 8; Computes() && row < rows.count; ++row) {
    if (std::memcmp(maxima.Read(row * (is_dense ? size : kBlock), size).data, &bits, size)) continue;
    to.Store(row * rows.stride, filling.Load(0, rows.length));
    any = true;
  }
  return any;
}

}  // namespace AscendC::emu
