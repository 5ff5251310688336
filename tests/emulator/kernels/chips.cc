// What differs between the chips, and parameters that are narrow on all. `a` and `b` hold x, and `b` is stored.
#include "common.h"

#define CASE(name, ...)                                                                                    \
  KERNEL(name) {                                                                                           \
    TPipe pipe;                                                                                            \
    TBuf<> first, second, third;                                                                           \
    pipe.InitBuffer(first, 256), pipe.InitBuffer(second, 256), pipe.InitBuffer(third, 160 << 10);          \
    [[maybe_unused]] const auto a = first.Get<float>(), b = second.Get<float>(), big = third.Get<float>(); \
    [[maybe_unused]] const auto halves = third.Get<half>();                                                \
    [[maybe_unused]] const auto ints = third.Get<int32_t>();                                               \
    [[maybe_unused]] const auto room = third.Get<uint8_t>(p[0]);                                           \
    [[maybe_unused]] const int64_t n = p[0];                                                               \
    auto from = Gm<float>(x), to = Gm<float>(out);                                                         \
    DataCopy(a, from, 64), DataCopy(b, from, 64);                                                          \
    PipeBarrier<PIPE_ALL>();                                                                               \
    __VA_ARGS__;                                                                                           \
    PipeBarrier<PIPE_ALL>();                                                                               \
    DataCopy(to, b, 64);                                                                                   \
  }
constexpr RoundMode kNone = RoundMode::CAST_NONE;
struct SoftMaxTiling {
  uint32_t srcM = 1, srcK = 64;
};
struct NormTiling {
  uint32_t bLength = 1, sLength = 1, hLength = 64, originalHLength = 64;
};
constexpr uint32_t kRow[] = {1, 64}, kColumn[] = {8, 1}, kSquare[] = {8, 8};

// Numbers.
CASE(not_equal, Compare(third.Get<uint8_t>(), a, a, CMPMODE::NE, 64); Duplicate(b, 1.0f, 64);
     Select(b, third.Get<uint8_t>(), b, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64))
CASE(to_half, Cast(halves, a, kNone, 64); Cast(b, halves, kNone, 64))
CASE(half_sum, Cast(halves, a, kNone, 64); ReduceSum(halves, halves, halves[128], 64); Cast(b, halves, kNone, 1))
CASE(logarithm, Ln(b, a, 64))
CASE(square, Mul(b, a, a, 64))
CASE(moved, DataCopy(b, a, 64))
CASE(ceiling, Cast(b, a, RoundMode::CAST_CEIL, 64))

// Calls and dtypes.
CASE(sigmoid, Sigmoid(b, a, 64))
CASE(gelu, Gelu(b, a, 64))
CASE(floor, Floor(b, a, 64))
CASE(taylor, Exp<float, 10>(b, a, 64))
CASE(pattern, ReduceSum<float, Pattern::Reduce::AR>(b, a, kRow, true))
CASE(rms_norm, RmsNorm(b, a, a, room, 0.0f, NormTiling()))
CASE(init_output, InitOutput(to, 64, 0.0f))
CASE(sync_all, SyncAll())
CASE(copy, Copy(b, a, 64, 1, {1, 1, 8, 8}))
CASE(to_int64, Cast(third.Get<int64_t>(), a, RoundMode::CAST_RINT, 8))
CASE(int_to_half, Duplicate(ints, 3, 64); Cast(halves[256], ints, RoundMode(n), 64))
CASE(brain_floats, Duplicate(third.Get<bfloat16_t>(), bfloat16_t(1), 16))
CASE(unsigned_index, CreateVecIndex(third.Get<uint32_t>(), 0u, 8))
CASE(spread_ints, Duplicate(ints, 0, 8); Brcb(ints[64], ints, 1, {1, 8}))
CASE(bare_softmax, SoftMax(b, a, SoftMaxTiling()))

// Scratch, of `n` bytes.
CASE(erf, Erf(b, a, room, 64))
CASE(few_erf, Erf(b, a, room, 8))
CASE(half_sine, Cast(halves[4096], a, kNone, 64); Duplicate(halves[4096], half(1), 256); Sin(halves[8192], halves[4096], room, 256))
CASE(reused_sine, Sin<float, true>(b, a, room, 64))
CASE(power, Power(b, a, 2.0f, room, 64))
CASE(softmax, SoftMax(b, a, room, SoftMaxTiling()))
CASE(broadcast, BroadCast<float, 2, 1>(b, a, kSquare, kColumn, room))
CASE(stack, TBuf<> rest; pipe.InitBuffer(rest, TOTAL_UB_SIZE - (160 << 10) - 512 - n); Erf(b, a, 64))
CASE(kept_in_scratch, Adds(big, a, 0.0f, 64); Erf(b, a, big[n ? 0 : 64].ReinterpretCast<uint8_t>(), 64); Add(b, b, big, 64))

// In place.
CASE(tanh_in_place, Tanh(b, b, 64))
CASE(rounded_in_place, Trunc(b, b, 64); Floor(b, b, 64); Ceil(b, b, 64))
CASE(gather_in_place, Duplicate(big, 0.0f, 512); Gather(big, big, third.Get<uint32_t>()[256], 0, 128))

// `n` in a narrow parameter.
CASE(unary_repeats, Duplicate(big, 1.0f, 4096); Abs(big, big, 8, n, {1, 1, 1, 1}))
CASE(binary_repeats, Duplicate(big, 1.0f, 4096); Add(big, big, big, 8, uint32_t(n), {1, 1, 1, 1, 1, 1}))
CASE(scalar_repeats, Duplicate(big, 1.0f, 4096); uint64_t bits[] = {255, 0}; Adds(big, big, 1.0f, bits, n, {1, 1, 1, 1}))
CASE(cast_repeats, Cast(halves, a, kNone, 8, n, {1, 1, 1, 0}))
CASE(fill_repeats, Duplicate(big, 1.0f, 8, n, 1, 1))
CASE(compare_repeats, CompareScalar(third.Get<uint8_t>(), a, 0.0f, CMPMODE::LT, 64, n, {1, 1, 8, 0}))
CASE(spread_repeats, Duplicate(big[32768], 1.0f, 4096); Brcb(big, big[32768], n, {1, 8}))
CASE(fill_stride, Duplicate(big, 1.0f, 8, 2, 1, n))
CASE(repeat_stride, Add(big, a, a, 8, 2, {1, 1, 1, n, 0, 0}))
CASE(block_stride, BinaryRepeatParams params; params.dstBlkStride = n; Add(big, a, a, 16, 1, params))
CASE(unused_stride, Add(b, a, a, 64, 1, {1, 1, 1, n, n, n}); DataCopy(big, from, DataCopyParams(1, 8, n << 8, -1)))
CASE(copy_length, Duplicate(big, 1.0f, 20000); PipeBarrier<PIPE_ALL>(); DataCopyParams params; params.blockLen = n;
     DataCopyPad(Gm<float>(workspace), big, params))
CASE(copy_stride, DataCopy(Gm<float>(workspace), a, DataCopyParams(2, 1, 0, n)))
CASE(gather_count, Duplicate(ints, 0, n); Gather(big[20000], a, third.Get<uint32_t>(), 0, n))
template <void (*call)(const LocalTensor<float>&, const LocalTensor<float>&, uint64_t, uint8_t, const UnaryRepeatParams&)>
void Through(const LocalTensor<float>& b) {
  call(b, b, 64, 1, {});
}
CASE(exact_signature, Through<Abs<float>>(b))
