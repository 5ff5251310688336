// The library's further normalisations, and its calls that rearrange a matrix.
#include "operands.h"

struct Tiling {
  uint32_t bLength = 2, sLength = 2, hLength = 32, originalHLength = 32, srcK = 0;
};
struct Padding {
  uint32_t srcHeight, srcWidth, srcOriWidth;
};
struct Sizes {
  uint32_t param0, param1, param2, param3, param17 = kTransposeTilingMark;
};

CALL(DeepNorm, float, float, DeepNorm(dst, dst[128], dst[136], a, a[128], b[32], b, 0.3f, 0.01f, Tiling()))
CALL(LayerNormGrad, float, float, LayerNormGrad(dst, dst[128], a[128], a, b[32], b[40], b, 0.01f, Tiling()))
CALL(LayerNormGradBeta, float, float, LayerNormGradBeta(dst, dst[32], a, a[128], Tiling()))
CALL(Normalize, float, float, Normalize(dst, dst[128], b[72], b[64], a, b, b[32], 0.01f, {4, 32, 32}))
CALL(Welford, float, float, Duplicate(work, 0.0f, 64);
     for (int row = 0; row < 4; ++row) WelfordUpdate(work, work[32], work, work[32], a[row * 32], {1, 32, 32, 1.0f / (row + 1)});
     WelfordFinalize(dst, dst[8], work, work[32], {4, 32, 0, 0, 0, 0, 1.0f / 32, 1.0f / 128}))
CALL(AdjustSoftMaxRes, float, float, AdjustSoftMaxRes(dst, b, 0xFF7FFFFF, 7.0f, {4, 32, 4, 32}))
KERNEL(SoftmaxFlashV3) {
  OPERANDS(half, half)
  const auto mean = dst[2048].ReinterpretCast<float>(), sum = mean[16], max = mean[32];
  SoftMaxParams params{2, 512, 2, 512};
  SoftmaxFlashV3<half, float, false>(work, mean, sum, max, b, dst[1024], mean, sum, max, Tiling(), params);
  params.loopCnt = 2;
  SoftmaxFlashV3<half, float, true>(dst, mean, sum, max, a, dst[1024], mean, sum, max, Tiling(), params);
}

#define U(k) uint32_t(p[k])
CALL(Pad, float, float, Pad(dst, a, PadParams(p[2], p[3], 9), Padding{4, U(0), U(1)}))
CALL(UnPad, float, float, UnPad(dst, a, UnPadParams(0, 3), Padding{8, 16, 16}))
CALL(DropOut, float, float, DropOut(dst, a, b.ReinterpretCast<uint8_t>(), 0.8f, {4, 32, U(0)}))
CALL(Transpose, half, half, Transpose(dst, a, TransposeType(p[0]), Sizes{U(1), U(2), U(3), U(4)}))
CALL(ConfusionTranspose, half, half, ConfusionTranspose(dst, a, TransposeType(p[0]), Sizes{U(1), U(2), U(3), U(4)}))
CALL(AscendDequant, int32_t, float, auto scale = b.ReinterpretCast<float>(); scale.SetSize(32); a.SetSize(128);
     AscendDequant(dst, a, scale); AscendDequant(dst[128], a, 0.5f, {4, 32, 32}))
CALL(AscendAntiQuant, int8_t, half, const auto scale = b.ReinterpretCast<half>(); a.SetSize(2048);
     if (p[0]) (AscendAntiQuant<int8_t, half, true>(dst, a, scale[64], scale, 64));
     else (AscendAntiQuant<int8_t, half, false>(dst, a, scale[64], scale, 64)))

constexpr TransDataConfig kPack{DataFormat::NCDHW, DataFormat::NDC1HWC0}, kUnpack{DataFormat::NDC1HWC0, DataFormat::NCDHW};
constexpr TransDataConfig kWeights{DataFormat::NCDHW, DataFormat::FRACTAL_Z_3D};
static_assert(MakeLayout(MakeShape(3, 4), MakeStride(10, 2))(MakeCoord(2, 3)) == 26);
KERNEL(TransData) {
  OPERANDS(half, half)
  using Plain = decltype(MakeLayout(MakeShape(2, 5, 1, 4, 4), MakeStride()));
  const Plain shape = MakeLayout(MakeShape(2, 5, 1, 4, 4), MakeStride());
  const TransDataParams<Plain, Plain> layouts{shape, shape};
  if (p[0]) return TransData<kWeights>(dst, a, layouts);
  TransData<kPack>(dst, a, layouts);
  TransData<kUnpack>(dst[512], dst, layouts);
}

// Two cores write, and the third copies what they wrote.
KERNEL(GroupBarrier) {
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 64);
  const auto local = buffer.Get<float>();
  GroupBarrier<PipeMode::MTE3_MODE> barrier(y, 2, 1);
  if (GetBlockIdx() < 2) {
    Duplicate(local, GetBlockIdx() + 1.0f, 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(Gm<float>(workspace)[8 * GetBlockIdx()], local, 8);
    return barrier.Arrive(GetBlockIdx());
  }
  if (p[0]) barrier.Wait(0);
  DataCopy(local, Gm<float>(workspace), 16);
  PipeBarrier<PIPE_ALL>();
  DataCopy(Gm<float>(out), local, 16);
}
