// The basic vector calls and most of the library.
#include "operands.h"

// p: form, count or mask, high mask, repeats, three block strides, three repeat strides, one more.
enum Form { kCount, kLeading, kBits, kCounter };
#define BITS const_cast<uint64_t*>(reinterpret_cast<const uint64_t*>(p + 1))
#define UNARY_STRIDES UnaryRepeatParams(p[4], p[5], p[7], p[8])
#define BINARY_STRIDES BinaryRepeatParams(p[4], p[5], p[6], p[7], p[8], p[9])
#define FORMS(function, external, strides, ...)                                  \
  if (p[0] == kCount) function(__VA_ARGS__, p[1]);                               \
  if (p[0] == kLeading) function(__VA_ARGS__, p[1], p[3], strides);              \
  if (p[0] == kBits) function(__VA_ARGS__, BITS, p[3], strides);                 \
  if (p[0] == kCounter) {                                                        \
    SetMaskCount();                                                              \
    SetVectorMask<half, MaskMode::COUNTER>(p[1]);                                \
    external(__VA_ARGS__, MASK_PLACEHOLDER, 1, strides), SetMaskNorm();          \
  }
#define BINARY(name, T) CALL(name##_##T, T, T, FORMS(name, (name<T, false>), BINARY_STRIDES, dst, a, b))
#define UNARY(name, T) CALL(name##_##T, T, T, FORMS(name, (name<T, false>), UNARY_STRIDES, dst, a))
#define WITH_SCALAR(name, T) CALL(name##_##T, T, T, FORMS(name, (name<T, false>), UNARY_STRIDES, dst, a, T(3)))
#define CAST(From, To) CALL(Cast_##From##_##To, From, To, FORMS(Cast, (Cast<To, From, false>), UNARY_STRIDES, dst, a, RoundMode(p[10])))

BINARY(Add, float) BINARY(Add, half) BINARY(Sub, int16_t) BINARY(Mul, int32_t) BINARY(Mul, half) BINARY(Div, float)
BINARY(Max, half) BINARY(Min, int32_t) BINARY(And, uint16_t) BINARY(Or, int16_t) BINARY(AddRelu, float)
BINARY(SubRelu, half) BINARY(FusedMulAdd, float) BINARY(FusedMulAddRelu, float)
UNARY(Exp, float) UNARY(Ln, half) UNARY(Abs, float) UNARY(Sqrt, float) UNARY(Rsqrt, float) UNARY(Reciprocal, half)
UNARY(Relu, int32_t) UNARY(Not, uint16_t)
WITH_SCALAR(Adds, half) WITH_SCALAR(Muls, int16_t) WITH_SCALAR(Maxs, float) WITH_SCALAR(Mins, int32_t)
WITH_SCALAR(LeakyRelu, float) WITH_SCALAR(ShiftLeft, uint32_t) WITH_SCALAR(ShiftRight, int16_t)
CALL(Axpy_float, float, float, FORMS(Axpy, (Axpy<float, float, false>), UNARY_STRIDES, dst, a, 3.0f))
CALL(MulAddDst_float, float, float, FORMS(MulAddDst, (MulAddDst<float, float, false>), BINARY_STRIDES, dst, a, b))
CAST(float, half) CAST(half, float) CAST(float, bfloat16_t) CAST(bfloat16_t, float) CAST(float, int32_t) CAST(float, float)
CAST(half, int8_t) CAST(half, uint8_t) CAST(int32_t, int16_t) CAST(int32_t, float) CAST(int64_t, float) CAST(half, int4b_t)
CAST(int4b_t, half)
CALL(Cast_scaled, int32_t, half, SetDeqScale(half(0.25)); Cast(dst, a, RoundMode::CAST_NONE, p[0]))
CALL(CastDeq, int16_t, int8_t, SetDeqScale(0.5f, 3, true); (CastDeq<int8_t, int16_t, false, true>(dst, a, p[0])))
CALL(AddReluCast, float, half, AddReluCast(dst, a, b, p[0]))
CALL(SubReluCast, float, half, SubReluCast(dst, a, b, p[0]))
CALL(AddDeqRelu, int32_t, half, SetDeqScale(half(0.25)); AddDeqRelu<true>(dst, a, b, p[0], 1, {1, 1, 1, 4, 8, 8}))
CALL(MulCast, half, int8_t, MulCast(dst, a, b, p[0]))
template <void (*function)(const LocalTensor<float>&, const LocalTensor<float>&, const int32_t&),
          void (*masked)(const LocalTensor<float>&, const LocalTensor<float>&, const LocalTensor<float>&, uint64_t,
                         const uint8_t, const BinaryRepeatParams&)>
static void Chain(const LocalTensor<float>& dst, const LocalTensor<float>& src) {
  function(dst, src, 64);
  masked(dst, dst, src, 64, 1, {});
}
CALL(as_template_arguments, float, float, (Chain<Abs, Sub>(dst, a)))
CALL(operators, float, float, work = a * b; dst = work - a)

CALL(Duplicate, half, half, Duplicate(dst, half(2.5), BITS, p[3], p[4], p[7]))
CALL(Copy, int32_t, int32_t, Copy(dst, a, BITS, p[3], CopyRepeatParams(p[4], p[5], p[7], p[8])))
CALL(mask_persists, float, float, Abs(work, a, p[1], 1, {}); (Adds<float, false>(dst, a, 1.0f, MASK_PLACEHOLDER, 2, {})))
CALL(mask_resets, float, float, SetMaskCount(); Abs(work, a, 5); (Adds<float, false>(dst, a, 1.0f, MASK_PLACEHOLDER, 2, {})))

CALL(Compare, half, uint8_t, Compare(dst, a, b, CMPMODE(p[0]), p[1]))
CALL(CompareScalar, float, uint8_t, CompareScalar(dst, a, 0.0f, CMPMODE(p[0]), p[1], p[2], {}))
CALL(Select, float, float, Compare(scratch, a, b, CMPMODE::LT, 2048); Select(dst, scratch, a, b, SELMODE(p[10]), BITS, p[3], {}))
CALL(Select_scalar, half, half, Select(dst, b.ReinterpretCast<uint8_t>(), a, half(7), SELMODE::VSEL_TENSOR_SCALAR_MODE, p[0]))
CALL(Select_register, float, float, Compare(a, b, CMPMODE::GT, 64, {}); (Select<float, SELMODE::VSEL_CMPMASK_SPR>(dst, a, b, 1, {})))
CALL(saved_register, float, float, Compare(a, b, CMPMODE::GT, 64, {}); GetCmpMask(work); Compare(a, b, CMPMODE::EQ, 64, {});
     SetCmpMask(work); (Select<float, SELMODE::VSEL_CMPMASK_SPR>(dst, a, b, 1, {})))
CALL(GatherMask, uint32_t, uint32_t, uint64_t kept;
     p[0] ? GatherMask(dst, a, uint8_t(p[0]), false, 0, {1, 3, 8, 0}, kept) : GatherMask(dst, a, b, true, p[1], {1, 1, 8, 0}, kept);
     dst.SetValue(2047, kept))

CALL(ReduceSum_half, half, half, ReduceSum(dst[3], a, work, p[0]))
CALL(ReduceSum_float, float, float, ReduceSum(dst, a, work, BITS, p[3], p[8]))
CALL(ReduceMax, float, float, ReduceMax(dst, a, work, p[0], true))
CALL(ReduceMin, half, half, ReduceMin(dst, a, work, p[0], true))
CALL(GetAccVal, float, float, ReduceSum(work, a, work, p[0]); dst.SetValue(0, GetAccVal<float>()))
CALL(WholeReduceSum, float, float, WholeReduceSum(dst, a, BITS, p[3], 2, p[5], p[8]))
CALL(WholeReduceMax, float, float, WholeReduceMax(dst, a, BITS, p[3], 1, p[5], p[8], ReduceOrder(p[10])))
CALL(BlockReduceMin, half, half, BlockReduceMin(dst, a, p[0], p[1], 1, 1, 8))
CALL(BlockReduceSum, float, float, BlockReduceSum(dst, a, p[3], p[1], 1, p[5], p[8]))
CALL(BlockReduceMax, float, float, BlockReduceMax(dst, a, p[3], p[1], 1, p[5], p[8]))
CALL(WholeReduceMin, float, float, WholeReduceMin(dst, a, p[1], p[3], 1, p[5], p[8], ReduceOrder::ORDER_ONLY_VALUE))
CALL(RepeatReduceSum, float, float, RepeatReduceSum(dst, a, p[3], p[1], 0, p[5], 1, p[8]))
CALL(GetReduceMaxMinCount, float, float, WholeReduceMax(work, a, p[0], 1, 1, 1, 8); GetReduceMaxMinCount(dst(0), dst(1)))
CALL(PairReduceSum, float, float, PairReduceSum(dst, a, p[0], 64, 1, 1, 8))

CALL(Brcb, float, float, Brcb(dst, a, p[0], {2, 16}))
CALL(CreateVecIndex, int32_t, int32_t, CreateVecIndex(dst, -5, p[0]))
CALL(Gather, half, half, Gather(dst, a, b.ReinterpretCast<uint32_t>(), 64, p[0]))
CALL(Scatter, float, float, Scatter(dst, a, b.ReinterpretCast<uint32_t>(), 0, p[0]))
CALL(Gatherb, uint32_t, uint32_t, Gatherb(dst, a, b, p[0], {1, 8}))
CALL(Transpose, half, half, Transpose(dst, a))
CALL(Transpose_nchw, float, float, Transpose(dst, a, scratch, {2, 3, 4, 6, TransposeType::TRANSPOSE_NCHW2NHWC}))
CALL(TransDataTo5HD, float, float, uint64_t to[16], from[16];
     for (int i = 0; i < 16; ++i) from[i] = a[24 * i].GetPhyAddr(), to[i] = dst[8 * i].GetPhyAddr();
     TransDataTo5HD<float>(to, from, {false, false, 3, 16, 1}))

#define OF_ONE(name) CALL(name, float, float, name(dst, a, scratch, p[0]))
OF_ONE(Sin) OF_ONE(Cos) OF_ONE(Tan) OF_ONE(Asin) OF_ONE(Acos) OF_ONE(Atan) OF_ONE(Sinh) OF_ONE(Cosh) OF_ONE(Tanh)
OF_ONE(Asinh) OF_ONE(Acosh) OF_ONE(Atanh) OF_ONE(Erf) OF_ONE(Erfc) OF_ONE(Lgamma) OF_ONE(Digamma) OF_ONE(Log) OF_ONE(Log2)
OF_ONE(Log10) OF_ONE(Floor) OF_ONE(Ceil) OF_ONE(Round) OF_ONE(Trunc) OF_ONE(Frac) OF_ONE(Sign) OF_ONE(Sigmoid) OF_ONE(Silu)
OF_ONE(Gelu) OF_ONE(FasterGelu) OF_ONE(FasterGeluV2)
#define OF_TWO(name) CALL(name, float, float, name(dst, a, b, p[0]))
OF_TWO(Power) OF_TWO(Fmod) OF_TWO(GeGLU) OF_TWO(ReGlu)
CALL(SwiGLU, float, float, SwiGLU(dst, a, b, 2.0f, p[0]))
CALL(Swish, float, float, Swish(dst, a, p[0], 2.0f))
CALL(ClampMax, float, float, ClampMax(dst, a, scratch, 0.5f, p[0]))
CALL(ClampMin, float, float, ClampMin(dst, a, 0.5f, p[0]))
CALL(Xor, uint16_t, uint16_t, Xor(dst, a, b, p[0]))
CALL(ArithProgression, float, float, ArithProgression(dst, 1.0f, 0.5f, p[0]))

// The rows of these have 21 elements, padded to 24.
struct Tiling {
  uint32_t srcM = 5, srcK = 24, bLength = 1, sLength = 5, hLength = 24, originalHLength = 21;
};
const SoftMaxShapeInfo kShape = {5, 24, 5, 21};
// Padding is uninitialised, so it is cleared before the result is stored.
static void ClearPadding(const LocalTensor<float>& rows) {
  uint64_t padding[] = {7u << 21};
  Duplicate(rows, 0.0f, padding, 5, 1, 3);
}
CALL(Sum, float, float, Sum(dst, a, SumParams{5, 24, 21}))
CALL(Mean, float, float, Mean(dst, a, scratch, MeanParams{5, 24, 21}))
CALL(CumSum, float, float, CumSum(dst, work, a, CumSumInfo{5, 24}))
CALL(SoftMax, float, float, SoftMax(dst, dst[128], dst[256], a, scratch, Tiling(), kShape); ClearPadding(dst))
CALL(SoftmaxFlashV2, float, float, (SoftmaxFlashV2<float, false>(work, dst[128], dst[256], b, work, work, work, Tiling(), kShape));
     (SoftmaxFlashV2<float, true>(dst, dst[128], dst[256], a, dst[384], dst[128], dst[256],
                                  SoftMaxFlashV2TilingFunc(kShape, 4, 4, 0), kShape)); ClearPadding(dst))
static_assert(SoftMaxFlashV2TilingFuncImpl(5, 24, 4, 4, 0).reduceSize == 40);
static_assert(SoftMaxFlashV2TilingFunc({5, 24}, 2, 2, 0).splitSize == 120);
CALL(SoftmaxGrad, float, float, SoftmaxGrad(dst, b, a, Tiling(), false, kShape); ClearPadding(dst))
CALL(SoftmaxGradFront, float, float, SoftmaxGradFront(dst, b, a, Tiling(), kShape))
CALL(SimpleSoftMax, float, float, SoftMax(work, work[128], work[256], a, Tiling(), kShape);
     SimpleSoftMax(dst, work[128], work[256], a, Tiling(), kShape); ClearPadding(dst))
CALL(LogSoftMax, float, float, LogSoftMax(dst, work, work[128], a, Tiling(), kShape); ClearPadding(dst))
CALL(LayerNorm, float, float, LayerNorm(dst, dst[128], dst[256], a, b, b[24], 0.01f, Tiling()); ClearPadding(dst))
CALL(RmsNorm, float, float, RmsNorm(dst, a, b, 0.01f, Tiling()); ClearPadding(dst))
CALL(SelectWithBytesMask, float, float, SelectWithBytesMask(dst, a, 9.0f, b.ReinterpretCast<uint8_t>(), scratch, {5, 24, 32}))
CALL(AscendQuant, half, int8_t, AscendQuant(dst, a, 16.0f, 1.0f, 256))
CALL(TopK, float, float, TopK(dst, dst[128].ReinterpretCast<int32_t>(), a, {}, {}, 3, Tiling(), {5, 32, 21}, p[0]))

// These take their shapes from p.
#define BROADCAST(T)                                                                                       \
  CALL(BroadCast_##T, T, T, const uint32_t to[] = {uint32_t(p[0]), uint32_t(p[1])}, from[] = {uint32_t(p[2]), uint32_t(p[3])}; \
       p[3] == 1 ? BroadCast<T, 2, 1>(dst, a, to, from) : BroadCast<T, 2, 0>(dst, a, to, from))
#define SOFTMAX(T)                                                                                    \
  CALL(SoftMax_##T, T, T, SoftMax(work, a, Tiling(), {uint32_t(p[0]), uint32_t(p[1]), uint32_t(p[0]), uint32_t(p[2])}); \
       for (int row = 0; row < p[0]; ++row) Adds<T, T>(dst[row * p[1]], work[row * p[1]], 0, p[2]))
#define ROWS(name)                                                                             \
  CALL(name##_rows, float, float, const uint32_t shape[] = {uint32_t(p[0]), uint32_t(p[1])};   \
       p[2] ? name<float, Pattern::Reduce::AR>(dst, a, scratch, shape, true) : name<float, Pattern::Reduce::RA>(dst, a, shape, true))
#define SORT(T) CALL(Sort32_##T, T, T, Sort32(dst, a, b.ReinterpretCast<uint32_t>(), p[0]))
BROADCAST(float) BROADCAST(half) SOFTMAX(float) SOFTMAX(half) SORT(float) SORT(half)
ROWS(ReduceSum) ROWS(ReduceMax) ROWS(ReduceMin) ROWS(ReduceMean) ROWS(ReduceProd) ROWS(ReduceAny) ROWS(ReduceAll)
CALL(MrgSort, float, float, const uint16_t lengths[] = {uint16_t(p[0]), uint16_t(p[1]), uint16_t(p[2]), uint16_t(p[3])};
     MrgSort(dst, MrgSortSrcList<float>(a, a[512], a[1024], a[1536]), MrgSort4Info(lengths, false, p[4], 1)))
CALL(proposals, half, half, const uint16_t lengths[] = {16, 16, 16, 16}; ProposalConcat(b, a, 4, 4); RpSort16(work, b, 4);
     MrgSort4(b, MrgSortSrcList<half>(work, work[128], work[256], work[384]), MrgSort4Info(lengths, false, 15, 1));
     ProposalExtract(dst, b, 4, 4))
KERNEL(Sort) {
  OPERANDS(float, float)
  const auto indices = b.ReinterpretCast<uint32_t>();
  const uint32_t repeats = __CCE_AICORE__ == 200 ? 4 : 2;
  LocalTensor<float> scores;
  for (int half = 0; half < 2; ++half) {
    Concat(scores, a[64 * half], dst[1024], repeats);
    Sort<float, true>(work[GetSortOffset<float>(64 * half)], scores, indices[64 * half], a[1024], repeats);
  }
  const uint16_t lengths[] = {64, 64, 0, 0};
  uint32_t merged[4];
  MrgSort(work[1024], MrgSortSrcList<float>(work, work[GetSortOffset<float>(64)], work, work), lengths, merged, 3, 1);
  Extract(dst, dst[128].ReinterpretCast<uint32_t>(), work[1024], 2 * repeats);
}

#define COPY(name, T, ...)                               \
  KERNEL(name) {                                         \
    OPERANDS(T, T)                                       \
    [[maybe_unused]] const auto in = Gm<T>(x), space = Gm<T>(workspace); \
    __VA_ARGS__;                                         \
  }
// Through the workspace, which starts as a copy of the destination.
#define OUTWARD(...)                                                                   \
  DataCopy(space, dst, dst.GetSize()); PipeBarrier<PIPE_ALL>(); __VA_ARGS__; PipeBarrier<PIPE_ALL>(); \
  SetAtomicNone(); DataCopy(dst, space, dst.GetSize())
#define BURSTS DataCopyParams(p[0], p[1], p[2], p[3])
const SliceInfo kScattered[] = {{16, 70, 7, 3, 87}, {0, 2, 1, 1, 3}}, kPacked[] = {{0, 47, 0, 3, 48}, {0, 1, 0, 1, 2}};
COPY(copy_in, uint8_t, DataCopy(dst, in, BURSTS))
COPY(copy_out, uint8_t, OUTWARD(DataCopy(space, a, BURSTS)))
COPY(copy_within, uint8_t, DataCopy(dst, a, BURSTS))
COPY(pad_in, int16_t, DataCopyPad(dst, in, DataCopyExtParams(p[0], p[1], p[2], p[3], 0), DataCopyPadExtParams<int16_t>(true, p[4], p[5], -9)))
COPY(pad_out, uint8_t, OUTWARD(DataCopyPad(space, a, BURSTS)))
COPY(slices, float, DataCopy(dst, in, kPacked, kScattered, 2))
COPY(nd_to_nz, half, DataCopy(dst, in, Nd2NzParams(1, 4, 32, 0, 40, 4, 1, 1)))
COPY(nz_to_nd, half, OUTWARD(DataCopy(space, a, Nz2NdParamsFull(1, 4, 32, 1, 4, 32, 1))))
COPY(fill, float, OUTWARD(InitOutput(space[3], 11, 1.5f); InitGlobalMemory(space[14], 3, 2.5f)))
COPY(pad_value, float, SetPadValue(7.0f); DataCopyPad(dst, in, DataCopyExtParams(1, 20, 0, 0, 0), DataCopyPadExtParams<float>(false, 0, 3, 0)))
COPY(stack_buffer, float, LocalTensor<float> rest; PopStackBuffer<float, TPosition::LCM>(rest); DataCopy(rest, in, 2048);
     const TEventID id = all.pipe.AllocEventID<HardEvent::MTE2_V>(); SetFlag<HardEvent::MTE2_V>(id); WaitFlag<HardEvent::MTE2_V>(id);
     Abs(dst, rest, 2048))
#define ATOMIC(T)                                                                                                       \
  COPY(atomic_##T, T, OUTWARD(p[0] == 0 ? SetAtomicAdd<float>() : p[0] == 1 ? SetAtomicMax<float>() : SetAtomicMin<float>(); \
       SetAtomicType<T>(); DataCopyPad(space[p[1]], a, DataCopyExtParams(1, p[2] * sizeof(T), 0, 0, 0))))
ATOMIC(half) ATOMIC(float) ATOMIC(int16_t)

// Each core puts its p[0] elements in the workspace, and stores those of the next. With p[1], the barrier is in software.
KERNEL(exchange) {
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, kBytes);
  const auto tile = buffer.Get<float>();
  const auto flags = Gm<int32_t>(workspace);
  const auto shared = Gm<float>(workspace)[64];
  const auto move = [&](const GlobalTensor<float>& to, const GlobalTensor<float>& from) {
    DataCopy(tile, from, p[0]);
    PipeBarrier<PIPE_ALL>();
    DataCopy(to, tile, p[0]);
  };
  const int64_t own = GetBlockIdx() * p[0], next = (GetBlockIdx() + 1) % GetBlockNum() * p[0];
  InitGlobalMemory(flags[8 * GetBlockIdx()], 8, 0);
  move(shared[own], Gm<float>(x)[own]);
  p[1] ? SyncAll(flags, {}) : SyncAll();
  move(Gm<float>(out)[own], shared[next]);
}
