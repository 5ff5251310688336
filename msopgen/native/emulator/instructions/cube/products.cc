#include "products.h"

namespace AscendC::emu::cube {
namespace {

// So many products are summed apart, which keeps long sums as accurate as the cube's. Those of int8 stay exact in a
// float.
constexpr uint32_t kDepth = 128, kRowsAtOnce = 4;
using Floats = float __attribute__((vector_size(kSumRow)));
using Words = uint32_t __attribute__((vector_size(kSumRow)));
using Integers = int32_t __attribute__((vector_size(kSumRow)));

const float* HalfValues() {
  static const std::vector<float> table = [] {
    std::vector<float> values(1 << 16);
    for (size_t bits = 0; bits < values.size(); ++bits) values[bits] = HalfFormat::Widen(bits);
    return values;
  }();
  return table.data();
}

template <typename Vector>
__attribute__((always_inline)) inline void AddTo(uint8_t* row, const Vector& terms) {
  Vector total;
  std::memcpy(&total, row, sizeof total);
  total += terms;
  std::memcpy(row, &total, sizeof total);
}

__attribute__((always_inline)) inline void AddStrips(const Sums& sums, const Panel& a, const Panel& b) {
  Floats strip[kDepth];
  for (uint32_t first = 0; first < a.columns; first += kDepth) {
    const uint32_t depth = Least(a.columns - first, kDepth);
    for (uint32_t column = 0; column < sums.columns; column += kSide) {
      for (uint32_t k = 0; k < depth; ++k)
        std::memcpy(&strip[k], &b.values[uint64_t{first + k} * b.stride + column], kSumRow);
      for (uint32_t row = 0; row < sums.rows; row += kRowsAtOnce) {
        const float* left = &a.values[uint64_t{row} * a.stride + first];
        const uint64_t next = a.stride;
        Floats first_row = {}, second = {}, third = {}, fourth = {};
        for (uint32_t k = 0; k < depth; ++k) {
          first_row += strip[k] * left[k], second += strip[k] * left[next + k];
          third += strip[k] * left[2 * next + k], fourth += strip[k] * left[3 * next + k];
        }
        const Floats terms[kRowsAtOnce] = {first_row, second, third, fourth};
        for (uint32_t i = 0; i < Least(sums.rows - row, kRowsAtOnce); ++i) {
          uint8_t* total = sums.At(row + i, column).data;
          sums.type == Type::kFloat ? AddTo(total, terms[i])
                                    : AddTo(total, (Words) __builtin_convertvector(terms[i], Integers));
        }
      }
    }
  }
}

// Every machine gives the same sums, as no product is fused with its addition.
#if defined(__x86_64__)
__attribute__((target("avx512f"))) void AddWidest(const Sums& sums, const Panel& a, const Panel& b) {
  AddStrips(sums, a, b);
}
__attribute__((target("avx2"))) void AddWide(const Sums& sums, const Panel& a, const Panel& b) {
  AddStrips(sums, a, b);
}
#endif

void AddValues(const Sums& sums, const Panel& a, const Panel& b) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return AddWidest(sums, a, b);
  if (__builtin_cpu_supports("avx2")) return AddWide(sums, a, b);
#endif
  AddStrips(sums, a, b);
}

}  // namespace

CubeRegisters& Cube() {
  static thread_local CubeRegisters registers;
  return registers;
}

void UseHf32(bool on) { Cube().hf32 = on; }
void UseHf32Ties(bool away) { Cube().hf32_ties_away = away; }

Bytes Plain(Bytes bytes, uint64_t count) {
  return {bytes.data, AllEqual(bytes.taints, count, 0) ? nullptr : bytes.taints};
}

void Panel::Reset(uint32_t height, uint32_t width) {
  // An odd number of cache lines in a row spreads a column over the cache.
  rows = height, columns = width, stride = (Pieces(width, kSide) | 1) * kSide;
  values.assign(RoundUp(height, kRowsAtOnce) * stride, 0);
  row_taints.assign(height, 0), column_taints.assign(stride, 0);
}

void Panel::Put(Type type, Bytes from, uint32_t row, uint32_t column, uint32_t count, bool down) {
  float* to = &values[uint64_t{row} * stride + column];
  const uint64_t step = down ? stride : 1;
  if (type == Type::kHalf) {
    const float* table = HalfValues();
    for (uint32_t i = 0; i < count; ++i) to[i * step] = table[ElementAt<uint16_t>(from.data, i)];
  } else if (type == Type::kBfloat16) {
    for (uint32_t i = 0; i < count; ++i) to[i * step] = BrainFormat::Widen(ElementAt<uint16_t>(from.data, i));
  } else if (type == Type::kFloat) {
    for (uint32_t i = 0; i < count; ++i) to[i * step] = ElementAt<float>(from.data, i);
  } else if (type == Type::kInt8) {
    for (uint32_t i = 0; i < count; ++i) to[i * step] = ElementAt<int8_t>(from.data, i);
  } else {
    for (uint32_t i = 0; i < count; ++i) to[i * step] = static_cast<int8_t>(from.data[i / 2] << (i % 2 ? 0 : 4)) >> 4;
  }
  const uint64_t bits = from.taints ? BitsOf(type) : 0;
  for (uint32_t i = 0; from.taints && i < count; ++i) {
    Taint taint = 0;
    for (uint64_t at = i * bits / 8; at * 8 < (i + 1) * bits; ++at) taint = Most(taint, Whole(from.taints[at]));
    Taint &of_row = row_taints[row + (down ? i : 0)], &of_column = column_taints[column + (down ? 0 : i)];
    of_row = Most(of_row, taint), of_column = Most(of_column, taint);
  }
}

// It keeps 11 bits of the fraction.
void Panel::RoundToHf32() {
  const bool away = Cube().hf32_ties_away;
  for (float& value : values) {
    const uint32_t bits = BitCast<uint32_t>(value);
    if (value == value) value = BitCast<float>((bits + 0x7FF + (away ? 1 : bits >> 12 & 1)) & ~0xFFFu);
  }
}

void Start(const Sums& sums, Type bias_type, Bytes bias, uint32_t count) {
  for (uint32_t column = 0; column < sums.columns; column += kSide) {
    uint32_t words[kSide] = {};
    Taint taints[kSumRow] = {};
    for (uint32_t i = 0, at = column; i < kSide && at < count; ++i, ++at) {
      const bool is_half = bias_type == Type::kHalf;
      words[i] = is_half ? BitCast<uint32_t>(HalfFormat::Widen(ElementAt<uint16_t>(bias.data, at)))
                         : ElementAt<uint32_t>(bias.data, at);
      FillWords(taints + 4 * i, 4, Whole(bias.taints[at * (is_half ? 2 : 4)]));
    }
    for (uint32_t row = 0; row < sums.rows; ++row) {
      std::memcpy(sums.At(row, column).data, words, sizeof words);
      std::memcpy(sums.At(row, column).taints, taints, sizeof taints);
    }
  }
}

void AddProduct(const Sums& sums, const Panel& a, const Panel& b) {
  AddValues(sums, a, b);
  const bool are_columns_clean = AllEqual(b.column_taints.data(), sums.columns, 0);
  for (uint32_t row = 0; row < sums.rows; ++row) {
    if (are_columns_clean && !a.row_taints[row]) continue;
    for (uint32_t column = 0; column < sums.columns; ++column) {
      Taint* taints = sums.At(row, column).taints;
      const Taint taint = Most(a.row_taints[row], b.column_taints[column]);
      if (taint > taints[0]) taints[0] = taints[1] = taints[2] = taints[3] = taint;
    }
  }
}

// The multiply-adds of whole fractals, which is what they cost.
void AnnounceProduct(const Issue& issue, uint64_t m, uint64_t n, uint64_t k) {
  issue->repeats = Pieces(m, kSide) * Pieces(n, kSide) * Pieces(k, PerBlock(issue->type));
  issue->elements = uint64_t{issue->repeats} * kSide * kSide * PerBlock(issue->type);
}

}  // namespace AscendC::emu::cube
