// What library_norms.h and library_layouts.h ask of the emulator's core.
#ifndef MSOPGEN_EMULATED_LIBRARY_CORE_H_
#define MSOPGEN_EMULATED_LIBRARY_CORE_H_

#include "core.h"

namespace AscendC {

struct WelfordUpdateParam {
  uint32_t rnLength, abLength, abComputeLength;
  float nRec;
};
struct WelfordFinalizePara {
  uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
  float abRec, rRec, rRecWithCorrection;
};
struct SoftMaxParams {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
  float alpha = 0.9375f;
};
struct PadParams {
  PadParams() = default;
  PadParams(uint16_t left, uint16_t right, int32_t value) : leftPad(left), rightPad(right), padValue(value) {}
  uint16_t leftPad = 0, rightPad = 0;
  int32_t padValue = 0;
};

namespace emu {

struct Moments {
  Operand mean, variance;
};
struct Affine {
  Operand gamma, beta;
};
void NormalizeSums(Op op, const Operand& dst, const Moments& found, const Operand& src, const Operand& added,
                   const Affine& affine, double alpha, double epsilon, Rows rows);
void NormalizeWith(Op op, const Operand& dst, const Operand& rstd, const Moments& given, const Operand& src,
                   const Affine& affine, double epsilon, Rows rows);
void NormalizeColumns(Op op, const Operand& dst, const Moments& found, const Operand& src, const Affine& affine,
                      double epsilon, Rows rows);
// A row is one channel of one sample, and a group has `each` of the `channels`.
void NormalizeGroups(Op op, const Operand& dst, const Moments& found, const Operand& src, const Affine& affine,
                     double epsilon, Rows rows, uint32_t channels, uint32_t each);
void SumOfXors(Op op, const Operand& dst, const Operand& a, const Operand& b, uint32_t count);
void NormGradient(Op op, const Operand& dx, const Operand& normalised, const Operand& dy, const Operand& src,
                  const Moments& given, const Operand& gamma, double epsilon, Rows rows);
void AffineGradient(Op op, const Affine& dst, const Operand& normalised, const Operand& dy, Rows rows);
void UpdateMoments(Op op, const Moments& dst, const Moments& old, const Operand& src, const WelfordUpdateParam& p,
                   bool keeps_rest);
void JoinMoments(Op op, const Moments& dst, const Moments& parts, const Operand& counts, const WelfordFinalizePara& p,
                 float reciprocal);
void ShiftedSoftmax(Op op, const SoftmaxOperands& operands, const Operand& mean, const Operand& old_mean,
                    const SoftMaxParams& p);
bool ReplaceRows(Op op, const Operand& result, const Operand& max, uint32_t bits, const Operand& value, Rows rows,
                 bool is_dense);

void PadRows(Op op, const Operand& dst, const Operand& src, Rows rows, const PadParams& p, const Operand& value);
void UnpadRows(Op op, const Operand& dst, const Operand& src, Rows rows);
// `sizes` are N, C, D, and H times W.
void ConvertLayout(Op op, const Operand& dst, const Operand& src, DataFormat from, DataFormat to,
                   const uint32_t* sizes);
void TransposeLayout(Op op, const Operand& dst, const Operand& src, TransposeType type, const uint32_t* sizes);
void Drop(Op op, const Operand& dst, const Operand& src, const Operand& mask, float keep, Rows rows,
          uint32_t mask_stride, uint32_t mode);
void DequantizeRows(Op op, const Operand& dst, const Operand& src, const Operand& scale, Rows rows, bool splits);
// A scale or an offset is one number, or a tensor with `groups` of them along k.
void AntiQuantize(Op op, const Operand& dst, const Operand& src, const Operand& offset, const Operand& scale,
                  uint32_t count, uint32_t k, uint32_t groups, bool is_transposed);

}  // namespace emu
}  // namespace AscendC

#endif
