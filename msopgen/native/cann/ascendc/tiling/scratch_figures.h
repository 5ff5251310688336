// How much scratch the high-level API needs, by the figures of CANN 9.1 for the 910B, 310B and 310P.
// The host's Get…TmpSize functions give these, and the emulator holds a kernel's calls to them.
#ifndef MSOPGEN_STANDIN_TILING_SCRATCH_FIGURES_H_
#define MSOPGEN_STANDIN_TILING_SCRATCH_FIGURES_H_

#include <stdint.h>

namespace msopgen {
namespace scratch {

const uint32_t kBlock = 32, kRepeat = 256;

// In bytes. With the least a call works piece by piece, and more than the most is of no use.
struct Range {
  uint64_t most, least;
};

inline uint64_t Up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }
inline uint64_t Larger(uint64_t a, uint64_t b) { return a > b ? a : b; }
inline Range Exactly(uint64_t bytes) { return {bytes, bytes}; }

// An element-wise function keeps some copies of its input alive.
struct Copies {
  uint32_t count, least, extra;  // `least` and `extra` are bytes

  Range For(uint64_t elements, uint32_t size) const { return {Larger(elements * size * count + extra, least), least}; }
};

inline Copies Live(uint32_t count) { return {count, count * kRepeat, 0}; }

inline Range WelfordUpdate(uint64_t elements, uint32_t size, bool reuses) {
  return Live(size == 2 ? 3 : reuses ? 1 : 2).For(Up(elements, 64), 4);
}
inline Range WelfordFinalize(uint64_t elements) { return {512 + 8 * Larger(elements, 64), 1024}; }

// X(name, copies of floats, of floats if the source may be overwritten, of two-byte elements)
#define MSOPGEN_SCRATCH_COPIES(X)                                                                           \
  X(Acos, 2, 2, 6) X(Asin, 2, 2, 6) X(Asinh, 3, 3, 3) X(Atan, 5, 5, 12) X(Atanh, 1, 1, 4) X(Ceil, 1, 1, 2)  \
  X(Cos, 3, 2, 8) X(Cosh, 2, 2, 6) X(Digamma, 7, 6, 16) X(Erf, 3, 3, 8) X(Erfc, 7, 7, 16) X(Floor, 0, 0, 2) \
  X(Fmod, 1, 1, 8) X(Frac, 0, 0, 4) X(GeGLU, 0, 0, 4) X(Log, 0, 0, 0) X(Log10, 0, 0, 0)                     \
  X(Sigmoid, 1, 1, 1) X(Sign, 3, 3, 3) X(Sin, 3, 2, 8) X(Sinh, 1, 1, 4) X(Tan, 4, 4, 10) X(Tanh, 1, 1, 4)   \
  X(Trunc, 1, 1, 2) X(Xor, 1, 1, 1)

#define MSOPGEN_COPIES_OF(name, floats, reused, halves)                                                          \
  inline Copies name(uint32_t size, bool reuses) { return Live(size != 4 ? halves : reuses ? reused : floats); }
MSOPGEN_SCRATCH_COPIES(MSOPGEN_COPIES_OF)
MSOPGEN_COPIES_OF(Acosh, 1, 1, 2)
MSOPGEN_COPIES_OF(Axpy, 0, 0, 4)
MSOPGEN_COPIES_OF(Hypot, 0, 0, 0)
MSOPGEN_COPIES_OF(Lgamma, 8, 7, 26)
MSOPGEN_COPIES_OF(SwiGLU, 0, 0, 6)
#undef MSOPGEN_COPIES_OF

// These work on float copies of their input, whatever its dtype.
inline Copies AsFloats(uint32_t count, uint32_t size) { return {count * 4 / size, count * kRepeat, 0}; }
inline Copies Gelu(uint32_t size) { return AsFloats(3, size); }
inline Copies DropOut(uint32_t size) { return AsFloats(2, size); }
inline Copies Exp(uint32_t size, bool reuses) { return AsFloats(size != 4 ? 4 : reuses ? 2 : 3, size); }
inline Copies Log2(uint32_t size, bool) { return AsFloats(size != 4, size); }

inline Copies ReGlu(uint32_t size, bool reuses) { return size != 4 ? Live(6) : Copies{0, reuses ? 0 : kRepeat, 0}; }
inline Copies Round(uint32_t size, bool is_310p) { return Live((size != 4) + is_310p); }

inline Copies Power(uint32_t size, bool is_integer, bool has_scalar, bool is_310p) {
  if (is_integer) return Live(6 + has_scalar + is_310p);
  const uint32_t count = size == 4 ? 4 + has_scalar + is_310p : is_310p ? 16 : 14;
  return {count, count * 64 * size + kRepeat, kRepeat};
}

inline Range Clamp(uint64_t elements, uint32_t size) { return {Larger(elements, kRepeat / size), kRepeat / size}; }
inline Range Quant(uint64_t elements) { return {Up(Larger(2 * elements, 2 * kRepeat), kBlock), 2 * kRepeat}; }

// The calls on rows. `floats` is what each row in flight takes.
inline Range PerRow(uint64_t rows, uint64_t floats, uint64_t bytes_besides = 0) {
  return {rows * floats * 4 + bytes_besides, floats * 4 + bytes_besides};
}

inline Range DeepNorm(uint64_t rows, uint64_t length, uint32_t size, bool reuses) {
  return PerRow(rows, (reuses && size == 4 ? 2 : 3) * length, 2 * Up(4 * rows, kBlock));
}
inline Range LayerNormGrad(uint64_t rows, uint64_t length, uint32_t size, bool reuses) {
  const uint64_t per_row = length * size * (size == 2 ? 9 : reuses ? 4 : 6), most_rows = Larger(rows, length);
  return {most_rows * per_row, (rows + length - most_rows) * per_row};
}
inline Range LayerNormGradBeta(uint64_t rows, uint64_t length, uint32_t size) {
  return PerRow(rows, (size == 2 ? 4 : 2) * length);
}
inline Range Normalize(uint64_t rows, uint64_t length, bool widens_gamma) {
  return {8 * length * (1 + Up(rows, 8)), Larger(4 * rows, (widens_gamma ? 16 : 8) * length)};
}
inline Range SoftMaxFlashV3(uint64_t rows, uint64_t length) { return PerRow(rows, 40 + 2 * length + 64); }
inline Range Transpose(uint64_t rows, uint32_t size, bool swaps_axes) {
  return swaps_axes ? Range{Up(rows, 16) * 16 * size, 256 * size} : Exactly(512 * size);
}

inline Range SoftMax(uint64_t rows, uint64_t length, uint32_t size) {
  return PerRow(rows, kBlock / size + length + 64);
}

inline Range SoftMaxGrad(uint64_t rows, uint64_t length, uint32_t size, bool is_front) {
  return PerRow(rows, 64 + (size == 2 ? 32 + 3 * length : (is_front ? 8 : 16) + length));
}

inline Range SoftMaxFlashV2(uint64_t rows, uint64_t length, uint32_t size, uint32_t sum_size, bool is_basic) {
  const uint64_t block = kBlock / sum_size, converted = size == 2 ? length : 0;
  Range range = PerRow(rows, block + 64 + (size == 2 ? block + length : 0));
  if (!is_basic || length % 64 != 0) return range;
  // Basic blocks go eight rows at a time, and under 16,384 elements.
  const uint64_t row = 4 * (block + converted + (length == 1024 ? 128 : 64));
  if (rows % 8 == 0) {
    while (rows * length >= 16384) rows /= 2;
    range.most = rows * row;
  }
  return {range.most, 8 * row};
}

inline Range LayerNorm(uint64_t rows, uint64_t length, uint32_t size, bool reuses) {
  const uint64_t copies = reuses && size == 4 ? 2 : 3, moments = 2 * Up(4 * rows, kBlock);
  return {copies * Up(4 * rows * length, kBlock) + moments, copies * Up(4 * length, kBlock) + moments};
}

// The form that gives the reciprocal of the standard deviation.
inline Range LayerNormWithRstd(uint64_t rows, uint64_t length, uint32_t size) {
  const uint64_t row = 4 * Up(length, kBlock / size), moment = Up(4 * rows, kBlock);
  return {2 * row * (1 + Up(rows, 8)) + moment, Larger((size == 4 ? 2 : 4) * row, moment) + moment};
}

inline Range BatchNorm(uint64_t batch, uint64_t length, uint32_t size, bool is_basic) {
  const uint64_t moments = 2 * Up(4 * length, kBlock), piece = is_basic ? kRepeat : 4 * kBlock / size;
  return {3 * Up(4 * batch * length, kBlock) + moments, 3 * batch * piece + moments};
}

inline Range SoftMaxFlash(uint64_t rows, uint64_t length, uint32_t size, bool updates) {
  return updates ? PerRow(rows, 128 / size + 2 * length) : SoftMax(rows, length, size);
}

inline Range ReduceXorSum(uint64_t count, bool reuses) { return Exactly(Live(reuses ? 2 : 3).For(count, 2).most); }

inline Range RmsNorm(uint64_t rows, uint64_t length, uint32_t size) {
  const uint64_t row = size == 2 ? 2 * length : length;
  return {4 * (rows * row + Up(rows, kBlock / size)), 4 * (row + 8)};
}

inline Range Sum(uint64_t length, uint32_t size) {
  return Exactly(Up(Up(length * size, kRepeat) / kRepeat * size, kBlock));
}

inline Range Mean(uint64_t length, uint32_t size, uint32_t sum_size) {
  const bool widens = size == 2 && sum_size == 4;
  return Exactly(Up(Up(length * (widens ? 4 : size), kRepeat) / kRepeat, kBlock) + (widens ? 4 * Up(length, 16) : 0));
}

inline Range CumSum(uint64_t rows, uint64_t length, uint32_t size, bool along_rows) {
  if (!along_rows) return Exactly(size == 2 ? 4 * rows * length : 0);
  const uint64_t row = length * (size == 2 ? 6 : 8);
  return {Up(rows, 16) * row, 16 * row};
}

enum class Reduction { kSum, kProduct, kExtreme, kBytes };

// Reductions fold a tensor in two, at the largest power of two in the length.
inline Range Reduce(Reduction kind, uint64_t rows, uint64_t length, uint32_t size, bool along_rows, bool reuses) {
  if (along_rows && kind == Reduction::kBytes) return Exactly(2 * Up(length, kBlock) + kBlock * rows);
  if (reuses) return Exactly(along_rows && kind == Reduction::kProduct ? kRepeat : 0);
  const uint64_t folded = along_rows ? length : rows;
  uint64_t kept = 1;
  while (2 * kept <= folded) kept *= 2;
  if (kept == folded && rows > 1) kept /= 2;
  if (!along_rows) return Exactly(kept * Up(length * size, kBlock));
  if (kind == Reduction::kSum) return Exactly(length <= 64 ? 0 : 4 * rows * kept);
  if (kind == Reduction::kProduct) return Exactly(4 * Larger(kept, 8) + kBlock * rows + kRepeat);
  return Exactly(length * size <= kBlock ? 0 : rows * (length * size < kRepeat ? kBlock : kRepeat));
}

// Of a tensor of `from` elements to a matrix. Bytes are first converted to half.
inline Range Broadcast(uint64_t from, uint64_t rows, uint64_t length, uint32_t size, bool is_column, bool is_310p) {
  const uint64_t converted = size == 1 ? 2 * (Up(from, 16) + Up(rows * length, 16)) : 0;
  if (from == 1 || from == rows * length) return Exactly(converted ? converted + kBlock : 0);
  if (!is_column) return Exactly(converted + kBlock);
  const uint64_t width = Larger(size, 2), block = kBlock / width;
  if (is_310p) return {converted + kBlock + rows * length * width, converted + kBlock + 4 * Up(length, 8)};
  const uint64_t padded = length % block == 0 ? 0 : Up(length * width, kBlock);
  return {converted + kBlock * Up(rows, 8) + rows * padded, converted + block * (kBlock + padded)};
}

// `copied_mask` is the size of a mask that is padded and may not be overwritten.
inline Range Select(uint64_t elements, uint64_t copied_mask) {
  const uint64_t rest = Up(copied_mask, kBlock), piece = elements < 4096 ? elements : 4096;
  return {Larger(2 * Up(elements, 32) + 512, 1024) + rest, Larger(2 * Up(piece, 32) + 512, 1024) + rest};
}

inline Range TopK(uint64_t rows, uint64_t length, uint32_t size, bool has_indices, bool is_small, bool is_largest,
                  bool is_310p) {
  if (is_310p) return Exactly(is_small ? 16 * rows * length * size : (16 * size + 4) * length);
  const uint64_t indices = has_indices ? 0 : 4;
  return Exactly(is_small ? rows * length * (indices + (is_largest ? 8 : 12)) + 64 : (16 + indices) * length);
}

}  // namespace scratch
}  // namespace msopgen

#endif  // MSOPGEN_STANDIN_TILING_SCRATCH_FIGURES_H_
