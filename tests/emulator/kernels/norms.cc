// The library's further normalisations, and its calls that rearrange a matrix.
#include "operands.h"

#include "emulated/matmul_names.h"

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
CALL(BatchNorm, float, float, BatchNorm(dst, dst[128], dst[160], a, b, b[8], 0.01f, tiling::BatchNormTiling{4, 32}))
CALL(GroupNorm, float, float, GroupNorm(dst, dst[128], dst[136], a, b, b[8], 0.01f, tiling::GroupNormTiling{2, 8, 6, 2, 4, 8, 32}))
CALL(ReduceXorSum, int16_t, int16_t, ReduceXorSum(dst, a, b, p[0]))
constexpr SoftmaxConfig kDense{false, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
KERNEL(SoftmaxFlash) {
  OPERANDS(float, float)
  const auto sum = dst[128], max = dst[160], factor = dst[192];
  for (const auto& part : {b, a}) {
    if (!p[0]) SoftmaxFlash(dst, sum, max, part, factor, sum, max, tiling::SoftMaxTiling{4, 32}, part.local_.at == a.local_.at);
  }
  if (p[0]) SoftmaxFlashV2<float, false, false, false, false, kDense>(dst, sum, max, b, factor, sum, max, tiling::SoftMaxTiling{4, 32});
  if (p[0]) SoftmaxFlashV2<float, true, false, false, false, kDense>(dst, sum, max, a, factor, sum, max, tiling::SoftMaxTiling{4, 32});
}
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
// The manual's example.
static_assert(Crd2Idx(MakeCoord(11, 12), MakeShape(MakeShape(2, 4), MakeShape(3, 5)), MakeStride(MakeStride(3, 6), MakeStride(1, 24))) == 129);
KERNEL(TransData) {
  OPERANDS(half, half)
  using Plain = decltype(MakeLayout(MakeShape(2, 5, 1, 4, 4), MakeStride()));
  const Plain shape = MakeLayout(MakeShape(2, 5, 1, 4, 4), MakeStride());
  const TransDataParams<Plain, Plain> layouts{shape, shape};
  if (p[0]) return TransData<kWeights>(dst, a, layouts);
  TransData<kPack>(dst, a, layouts);
  TransData<kUnpack>(dst[512], dst, layouts);
}

// It hands out its memory from the top. p[0] is the pool's size.
struct Downward {
  Downward() { Init(); }
  template <class Queue>
  void InitBuffer(Queue& queue, uint8_t count, uint32_t bytes) {
    const TBufHandle first = GetBufHandle(GetCurBufSize());
    queue.InitStartBufHandle(first, count, bytes);
    for (int i = 0; i < count; ++i) queue.InitBufHandle(this, i, first, GetCurAddr() + (count - 1 - i) * bytes, bytes);
    SetCurAddr(GetCurAddr() + count * bytes), SetCurBufSize(GetCurBufSize() + count);
  }
  EXTERN_IMPL_BUFPOOL(Downward, TPosition::VECCALC, 4);
};
static void Triple(LocalTensor<float> to, LocalTensor<float> from) { Muls(to, from, 3.0f, 64); }
KERNEL(OwnPool) {
  OPERANDS(float, float)
  Downward pool;
  TQue<TPosition::VECIN, 2> queue;
  TBuf<> spare;
  all.pipe.InitBufPool(pool, p[0]);
  pool.InitBuffer(queue, 2, 256), pool.InitBuffer(spare, 1, 256);
  for (int i = 0; i < 2; ++i) {
    const auto tile = queue.AllocTensor<float>();
    DataCopy(tile, Gm<float>(x)[64 * i], 64), queue.EnQue(tile);
  }
  for (int i = 0; i < 2; ++i) {
    const auto tile = queue.DeQue<float>();
    Async<EngineType::AIV, Triple>(spare.Get<float>(), tile), Adds(dst[64 * i], spare.Get<float>(), 1.0f, 64);
    Async<EngineType::AIC, Triple>(dst, dst);
    queue.FreeTensor(tile);
  }
  pool.Reset();
}

// It copies a to dst through three tensors that are placed by hand.
KERNEL(PlacedByHand) {
  OPERANDS(float, float)
  LocalTensor<float> first, second, third;
  first.InitBuffer(0, 64), first.address_.logicPos = uint8_t(TPosition::VECIN);
  second.address_.logicPos = first.address_.logicPos, second.InitBuffer(2 * kBytes, 64);
  third.SetAddr({0, 2 * kBytes + 256, nullptr, uint8_t(TPosition::VECCALC)});
  Adds(second, first, 0.0f, 64), Adds(third, first, float(CeilAlign(clz(1 << 20), 16)), 64);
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
