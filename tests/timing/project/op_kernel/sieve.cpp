#include "kernel_operator.h"

enum Mode { kAbs, kGelu, kScaled, kBranches, kScalarLoop, kReferences, kRaw, kCompares, kNorm = 14, kWraps };
constexpr uint32_t kTile = 4096, kBuffers = 2;
__aicore__ inline bool IsRare(uint32_t, const AscendC::LocalTensor<float>&, const AscendC::LocalTensor<float>&);
extern "C" __global__ __aicore__ void sieve(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  using namespace AscendC;
  GET_TILING_DATA(plan, tiling);
  GlobalTensor<float> from, to;
  const uint64_t first = uint64_t{plan.tiles} * kTile * GetBlockIdx() % (plan.mode == kWraps ? 1 << 22 : UINT64_MAX);
  from.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x) + first);
  to.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y) + first);
  if (plan.mode == kRaw) {
    for (uint64_t i = first; i < first + plan.tiles * kTile; ++i) ((__gm__ float*)y)[i] = ((__gm__ float*)x)[i];
    return;
  }
  TPipe pipe;
  TQue<TPosition::VECIN, 1> xs;
  TQue<TPosition::VECOUT, 1> ys;
  pipe.InitBuffer(xs, kBuffers, kTile * sizeof(float));
  pipe.InitBuffer(ys, kBuffers, kTile * sizeof(float));
  for (uint64_t at = 0; at < uint64_t{plan.tiles} * kTile; at += kTile) {
    LocalTensor<float> in = xs.AllocTensor<float>();
    DataCopy(in, from[at], kTile);
    xs.EnQue(in);
    in = xs.DeQue<float>();
    LocalTensor<float> out = ys.AllocTensor<float>();
    plan.mode == kGelu ? Gelu(out, in, kTile) : Abs(out, in, kTile);
    if (plan.mode == kScaled) Muls(out, out, in.GetValue(0), kTile);
    if (plan.mode == kBranches && in.GetValue(0) < 0) Exp(out, in, kTile);
    if (plan.mode >= kCompares && plan.mode < kNorm && IsRare(plan.mode - kCompares, in, out)) Exp(out, in, kTile);
    if (plan.mode == kNorm) Muls(out, out, 1 / sqrt(in(0) + float(in.ReinterpretCast<half>().GetValue(2))), kTile);
    for (uint32_t i = 0; plan.mode == kScalarLoop && i < kTile; ++i) out.SetValue(i, 1);
    for (uint32_t i = 0; plan.mode == kReferences && i < kTile; ++i) out(i) = in(i);
    ys.EnQue(out);
    xs.FreeTensor(in);
    out = ys.DeQue<float>();
    DataCopy(to[at], out, kTile);
    ys.FreeTensor(out);
  }
}

// Tests that few values pass.
__aicore__ inline bool IsRare(uint32_t test, const AscendC::LocalTensor<float>& in, const AscendC::LocalTensor<float>& out) {
  if (test == 0) return in.GetValue(0) == 0;
  if (test == 1) return in(0) * 2 > 1e6f;
  if (test == 2) return in.GetValue(0) < -1e3f;
  if (test == 3) return static_cast<float>(in.ReinterpretCast<half>().GetValue(0)) == 0;
  if (test == 4) return in.ReinterpretCast<int32_t>().GetValue(0) / 16 == 77;
  if (test == 5) return static_cast<int32_t>(in.GetValue(0)) > 500;
  out.SetValue(0, 1);
  AscendC::Abs(out, in, kTile);
  return out.GetValue(0) > 1e6f;
}
