// The compiler's own names for the common vector calls and copies. They take addresses, and the mask from its register.
#ifndef MSOPGEN_EMULATED_INTRINSICS_H_
#define MSOPGEN_EMULATED_INTRINSICS_H_

#include "tensors.h"

namespace AscendC::emu {

template <typename T>
Operand Strided(Op op, const T* address, uint32_t block_stride, uint32_t repeat_stride) {
  Operand operand = AtPointer(op, address);
  operand.block_stride = block_stride, operand.repeat_stride = repeat_stride;
  return operand;
}

inline Lanes Masked(int64_t repeats) { return Repeats(0, repeats, false); }

// A parameter of this type takes no part in deducing T.
template <typename T>
using Given = std::common_type_t<T>;

namespace builtins {

enum addr_cal_mode_t { inc };
enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define MSOPGEN_UNARY_STRIDES uint8_t repeats, uint16_t dstBlk, uint16_t srcBlk, uint16_t dstRep, uint16_t srcRep
#define MSOPGEN_BINARY_STRIDES \
  uint8_t repeats, uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk, uint8_t dstRep, uint8_t src0Rep, uint8_t src1Rep
#define MSOPGEN_AT(name) Strided(op, name, name##Blk, name##Rep)

#define MSOPGEN_UNARY(name, call)                                                  \
  template <typename T>                                                            \
  MSOPGEN_API void name(T* dst, const T* src, MSOPGEN_UNARY_STRIDES) {             \
    const Op op = MSOPGEN_OP(call);                                                \
    Elementwise(op, MSOPGEN_AT(dst), MSOPGEN_AT(src), Operand{}, Masked(repeats)); \
  }
MSOPGEN_UNARY(vabs, Abs) MSOPGEN_UNARY(vexp, Exp) MSOPGEN_UNARY(vln, Ln) MSOPGEN_UNARY(vsqrt, Sqrt)
MSOPGEN_UNARY(vrsqrt, Rsqrt) MSOPGEN_UNARY(vrec, Reciprocal) MSOPGEN_UNARY(vrelu, Relu) MSOPGEN_UNARY(vnot, Not)
MSOPGEN_UNARY(vcopy, Copy)

#define MSOPGEN_BINARY(name, call)                                                         \
  template <typename T, typename U>                                                        \
  MSOPGEN_API void name(T* dst, const U* src0, const U* src1, MSOPGEN_BINARY_STRIDES) {    \
    const Op op = MSOPGEN_OP(call);                                                        \
    Elementwise(op, MSOPGEN_AT(dst), MSOPGEN_AT(src0), MSOPGEN_AT(src1), Masked(repeats)); \
  }
MSOPGEN_BINARY(vadd, Add) MSOPGEN_BINARY(vsub, Sub) MSOPGEN_BINARY(vmul, Mul) MSOPGEN_BINARY(vdiv, Div)
MSOPGEN_BINARY(vmax, Max) MSOPGEN_BINARY(vmin, Min) MSOPGEN_BINARY(vand, And) MSOPGEN_BINARY(vor, Or)
MSOPGEN_BINARY(vmla, MulAddDst) MSOPGEN_BINARY(vmadd, FusedMulAdd)

#define MSOPGEN_WITH_SCALAR(name, call)                                                 \
  template <typename T, typename U>                                                     \
  MSOPGEN_API void name(T* dst, const U* src, Given<U> scalar, MSOPGEN_UNARY_STRIDES) { \
    const Op op = MSOPGEN_OP(call);                                                     \
    Elementwise(op, MSOPGEN_AT(dst), MSOPGEN_AT(src), Scalar(scalar), Masked(repeats)); \
  }
MSOPGEN_WITH_SCALAR(vadds, Adds) MSOPGEN_WITH_SCALAR(vmuls, Muls) MSOPGEN_WITH_SCALAR(vmaxs, Maxs)
MSOPGEN_WITH_SCALAR(vmins, Mins) MSOPGEN_WITH_SCALAR(vaxpy, Axpy) MSOPGEN_WITH_SCALAR(vlrelu, LeakyRelu)

template <typename T>
MSOPGEN_API void vector_dup(T* dst, Given<T> scalar, uint8_t repeats, uint16_t dstBlk, uint16_t, uint16_t dstRep,
                            uint16_t) {
  const Op op = MSOPGEN_OP(Duplicate);
  Elementwise(op, MSOPGEN_AT(dst), Scalar(scalar), Operand{}, Masked(repeats));
}

template <typename T>
MSOPGEN_API void vbrcb(T* dst, const T* src, uint16_t dstBlk, uint16_t dstRep, uint8_t repeats) {
  const Op op = MSOPGEN_OP(Brcb);
  SpreadToBlocks(op, MSOPGEN_AT(dst), AtPointer(op, src), repeats);
}

// A name is vconv_<from>2<to>, and then a letter for the rounding.
#define MSOPGEN_CONVERSION(name, From, To, mode)                                     \
  template <int = 0>                                                                 \
  MSOPGEN_API void name(To* dst, const From* src, MSOPGEN_UNARY_STRIDES) {           \
    const Op op = MSOPGEN_OP(Cast);                                                  \
    Convert(op, MSOPGEN_AT(dst), MSOPGEN_AT(src), RoundMode::mode, Masked(repeats)); \
  }
#define MSOPGEN_EXACT(types, ...) MSOPGEN_CONVERSION(vconv_##types, __VA_ARGS__, CAST_NONE)
#define MSOPGEN_ROUNDED(types, ...)                             \
  MSOPGEN_EXACT(types, __VA_ARGS__)                             \
  MSOPGEN_CONVERSION(vconv_##types##r, __VA_ARGS__, CAST_RINT)  \
  MSOPGEN_CONVERSION(vconv_##types##a, __VA_ARGS__, CAST_ROUND) \
  MSOPGEN_CONVERSION(vconv_##types##f, __VA_ARGS__, CAST_FLOOR) \
  MSOPGEN_CONVERSION(vconv_##types##c, __VA_ARGS__, CAST_CEIL)  \
  MSOPGEN_CONVERSION(vconv_##types##z, __VA_ARGS__, CAST_TRUNC)
MSOPGEN_EXACT(f162f32, half, float) MSOPGEN_EXACT(bf162f32, bfloat16_t, float) MSOPGEN_EXACT(s162f32, int16_t, float)
MSOPGEN_EXACT(s82f16, int8_t, half) MSOPGEN_EXACT(u82f16, uint8_t, half) MSOPGEN_EXACT(s322s16, int32_t, int16_t)
MSOPGEN_EXACT(s322s64, int32_t, int64_t) MSOPGEN_EXACT(s642s32, int64_t, int32_t)
MSOPGEN_ROUNDED(f322f16, float, half) MSOPGEN_ROUNDED(f322bf16, float, bfloat16_t)
MSOPGEN_ROUNDED(f322f32, float, float) MSOPGEN_ROUNDED(f322s16, float, int16_t) MSOPGEN_ROUNDED(f322s32, float, int32_t)
MSOPGEN_ROUNDED(f162u8, half, uint8_t) MSOPGEN_ROUNDED(f162s16, half, int16_t) MSOPGEN_ROUNDED(f162s32, half, int32_t)
MSOPGEN_ROUNDED(f162s8, half, int8_t) MSOPGEN_ROUNDED(s162f16, int16_t, half) MSOPGEN_ROUNDED(s322f32, int32_t, float)
MSOPGEN_CONVERSION(vconv_f322f16o, float, half, CAST_ODD)

#define MSOPGEN_REDUCTION(name, call, type, group, order, ...)                                                   \
  template <typename T>                                                                                          \
  MSOPGEN_API void name(T* dst, const T* src, uint8_t repeats, uint16_t dstRep, uint16_t srcBlk,                 \
                        uint16_t srcRep __VA_ARGS__) {                                                           \
    const Op op = MSOPGEN_OP(call);                                                                              \
    ReduceGroups(op, ReduceType::type, Group::group, Strided(op, dst, 1, dstRep), MSOPGEN_AT(src), Masked(repeats), \
                 order);                                                                                         \
  }
inline ReduceOrder IntoMemory(Op op, bool accumulates) {
  if (accumulates) NotEmulated(op.site, "the intrinsic vcadd into the accumulator");
  return ReduceOrder::ORDER_VALUE_INDEX;
}
MSOPGEN_REDUCTION(vcadd, WholeReduceSum, SUM, kRepeat, IntoMemory(op, accumulates), , bool accumulates = false)
MSOPGEN_REDUCTION(vcmax, WholeReduceMax, MAX, kRepeat, ReduceOrder(order), , Order_t order = VALUE_INDEX)
MSOPGEN_REDUCTION(vcmin, WholeReduceMin, MIN, kRepeat, ReduceOrder(order), , Order_t order = VALUE_INDEX)
MSOPGEN_REDUCTION(vcgadd, BlockReduceSum, SUM, kBlock, ReduceOrder::ORDER_ONLY_VALUE, )
MSOPGEN_REDUCTION(vcgmax, BlockReduceMax, MAX, kBlock, ReduceOrder::ORDER_ONLY_VALUE, )
MSOPGEN_REDUCTION(vcgmin, BlockReduceMin, MIN, kBlock, ReduceOrder::ORDER_ONLY_VALUE, )
MSOPGEN_REDUCTION(vcpadd, PairReduceSum, SUM, kPair, ReduceOrder::ORDER_ONLY_VALUE, )

// Into memory, with a scalar, and into the compare register.
#define MSOPGEN_COMPARISONS(name, mode)                                                                      \
  template <typename T>                                                                                      \
  MSOPGEN_API void vcmpv_##name(uint8_t* dst, const T* src0, const T* src1, MSOPGEN_BINARY_STRIDES) {        \
    const Op op = MSOPGEN_OP(Compare);                                                                       \
    CompareInto(op, AtPointer(op, dst), MSOPGEN_AT(src0), MSOPGEN_AT(src1), CMPMODE::mode, Masked(repeats)); \
  }                                                                                                          \
  template <typename T>                                                                                      \
  MSOPGEN_API void vcmpvs_##name(uint8_t* dst, const T* src, Given<T> scalar, MSOPGEN_UNARY_STRIDES) {       \
    const Op op = MSOPGEN_OP(CompareScalar);                                                                 \
    CompareInto(op, AtPointer(op, dst), MSOPGEN_AT(src), Scalar(scalar), CMPMODE::mode, Masked(repeats));    \
  }                                                                                                          \
  template <typename T>                                                                                      \
  MSOPGEN_API void vcmp_##name(const T* src0, const T* src1, MSOPGEN_BINARY_STRIDES) {                       \
    const Op op = MSOPGEN_OP(Compare);                                                                       \
    CompareInto(op, Operand{}, MSOPGEN_AT(src0), MSOPGEN_AT(src1), CMPMODE::mode, Masked(1));                \
  }
MSOPGEN_COMPARISONS(lt, LT) MSOPGEN_COMPARISONS(le, LE) MSOPGEN_COMPARISONS(gt, GT) MSOPGEN_COMPARISONS(ge, GE)
MSOPGEN_COMPARISONS(eq, EQ) MSOPGEN_COMPARISONS(ne, NE)

template <int = 0>
MSOPGEN_API void set_cmpmask(const void* src) {
  MoveCompareMask(MSOPGEN_OP(SetCmpMask), AtPointer(MSOPGEN_OP(SetCmpMask), static_cast<const uint8_t*>(src)));
}

// In mode 1, `other` has the bits, and the compare register has the scalar.
template <typename T>
MSOPGEN_API void vsel(T* dst, const T* src0, const void* other, MSOPGEN_BINARY_STRIDES, uint8_t mode = 0) {
  const Op op = MSOPGEN_OP(Select);
  const auto* src1 = static_cast<const T*>(other);
  const Operand bits = mode == 1 ? AtPointer(op, static_cast<const uint8_t*>(other)) : Operand{};
  SelectInto(op, MSOPGEN_AT(dst), bits, MSOPGEN_AT(src0), mode == 1 ? Operand{} : MSOPGEN_AT(src1), SELMODE(mode),
             Masked(repeats));
}

#define MSOPGEN_BLOCK_COPY(name, function, to, from)                                                            \
  template <int = 0>                                                                                            \
  MSOPGEN_API void name(void* dst, const void* src, uint8_t, uint16_t count, uint16_t length, uint16_t srcGap,  \
                        uint16_t dstGap) {                                                                      \
    const Op op = MSOPGEN_OP(DataCopy);                                                                         \
    function(op, to(uint8_t, dst), from(uint8_t, src), Bursts{Bursts::kBlocks, count, length, srcGap, dstGap}); \
  }
#define MSOPGEN_LOCAL(Unit, address) AtPointer(op, static_cast<const Unit*>(address))
#define MSOPGEN_GLOBAL(Unit, address) Locate(address)
MSOPGEN_BLOCK_COPY(copy_gm_to_ubuf, CopyIn, MSOPGEN_LOCAL, MSOPGEN_GLOBAL)
MSOPGEN_BLOCK_COPY(copy_ubuf_to_gm, CopyOut, MSOPGEN_GLOBAL, MSOPGEN_LOCAL)
MSOPGEN_BLOCK_COPY(copy_ubuf_to_ubuf, CopyWithin, MSOPGEN_LOCAL, MSOPGEN_LOCAL)

#define MSOPGEN_BYTE_COPIES(bits)                                                                                     \
  template <int = 0>                                                                                                  \
  MSOPGEN_API void copy_gm_to_ubuf_align_b##bits(void* dst, const void* src, uint8_t, uint16_t count, uint32_t bytes, \
                                                 uint8_t left, uint8_t right, uint32_t srcGap, uint32_t dstGap) {     \
    const Op op = MSOPGEN_OP(DataCopyPad);                                                                            \
    CopyIn(op, MSOPGEN_LOCAL(uint##bits##_t, dst), Locate(src), Bursts{Bursts::kBytes, count, bytes, srcGap, dstGap}, \
           Padding{false, left, right});                                                                              \
  }                                                                                                                   \
  template <int = 0>                                                                                                  \
  MSOPGEN_API void copy_ubuf_to_gm_align_b##bits(void* dst, const void* src, uint8_t, uint16_t count, uint32_t bytes, \
                                                 uint8_t, uint8_t, uint32_t srcGap, uint32_t dstGap) {                \
    const Op op = MSOPGEN_OP(DataCopyPad);                                                                            \
    CopyOut(op, Locate(dst), MSOPGEN_LOCAL(uint##bits##_t, src),                                                      \
            Bursts{Bursts::kBytes, count, bytes, srcGap, dstGap});                                                    \
  }
MSOPGEN_BYTE_COPIES(8) MSOPGEN_BYTE_COPIES(16) MSOPGEN_BYTE_COPIES(32)

template <int = 0>
MSOPGEN_API void set_mov_pad_val(uint64_t bits) {
  UsePadValue(MSOPGEN_OP(SetPadValue), Scalar(static_cast<uint32_t>(bits)));
}

// `base` is an address in the Unified Buffer, and the offsets from it are in bytes.
template <typename T>
MSOPGEN_API void vgather(T* dst, const uint32_t* offsets, uint32_t base, uint16_t dstRep, uint8_t repeats) {
  const Op op = MSOPGEN_OP(Gather);
  MoveByOffsets(op, Strided(op, dst, 1, dstRep), AtAddress(op, base, kTypeOf<T>, kBitsOf<T>), AtPointer(op, offsets), 0,
                Masked(repeats));
}

// Pattern 0 takes the bits from `bits`. Unlike GatherMask, it leaves the mask's mode as it is.
template <typename T>
MSOPGEN_API void vreducev2(T* dst, const T* src, const Given<T>* bits, uint16_t repeats, uint8_t srcBlk,
                           uint8_t pattern, uint16_t srcRep, uint8_t bitsRep) {
  const Op op = MSOPGEN_OP(GatherMask);
  uint64_t count;
  const bool counted = CountsElements(&count);
  last_kept = Compress(op, AtPointer(op, dst), MSOPGEN_AT(src),
                       pattern ? Scalar(pattern) : Strided(op, bits, 1, bitsRep), counted, count, repeats);
  if (counted) UseMaskMode(MaskMode::COUNTER);
}

// The launch's arguments, one word each.
inline int64_t get_para_base() { return reinterpret_cast<intptr_t>(Arguments()); }
constexpr int64_t clz(uint64_t bits) { return bits ? __builtin_clzll(bits) : 64; }
inline int64_t get_rsvd_cnt() { return last_kept; }
constexpr uint64_t sbitset0(uint64_t bits, int64_t at) { return bits & ~(uint64_t{1} << at); }
constexpr uint64_t sbitset1(uint64_t bits, int64_t at) { return bits | uint64_t{1} << at; }

#undef MSOPGEN_UNARY_STRIDES
#undef MSOPGEN_BINARY_STRIDES
#undef MSOPGEN_UNARY
#undef MSOPGEN_BINARY
#undef MSOPGEN_WITH_SCALAR

}  // namespace builtins
}  // namespace AscendC::emu

namespace AscendC {
// Not in the manual, but Huawei's own operators call these. The first only holds the compiler back, and the second
// serves the toolkit's own check of addresses.
inline void Barrier() { asm volatile("" ::: "memory"); }
inline void OOMCheckAddrRange(const void*, uint64_t) {}
}  // namespace AscendC

#define PRELOAD(length) ::AscendC::ICachePreLoad(length)

#endif
