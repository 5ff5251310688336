// Moving matrices: sums on their way out, and the bursts of an operand on their way in.
#include "products.h"

namespace AscendC::emu::cube {
namespace {

// A quantiser has a float's upper 19 bits, a shift and its switch at 32 and 36, an offset at 37, and signedness at 46.
void Quantise(const Conversion& conversion, Type from, uint32_t word, uint64_t quantiser, uint8_t* to) {
  int32_t whole = word;
  if (quantiser >> 36 & 1) whole = Least(Most(whole >> ((quantiser >> 32 & 15) + 1), INT16_MIN), INT16_MAX);
  float value = from == Type::kFloat ? BitCast<float>(word) : static_cast<float>(whole);
  value *= conversion.relu && value < 0 ? 0 : BitCast<float>(static_cast<uint32_t>(quantiser) & ~0x1FFFu);
  if (conversion.to == Type::kHalf) {
    const uint16_t bits = HalfFormat::Narrow(Least(Most(value, -65504.f), 65504.f));
    return void(std::memcpy(to, &bits, sizeof bits));
  }
  const int offset = static_cast<int16_t>(quantiser >> 37 << 7) >> 7, least = quantiser >> 46 & 1 ? -128 : 0;
  const int rounded = value != value ? 0 : __builtin_rintf(Least(Most(value, -256.f), 255.f));
  *to = Least(Most(rounded + offset, least), least + 255);
}

// Within one row of one strip.
void Convert(const Sums& sums, const Conversion& conversion, uint32_t row, uint32_t column, uint32_t count, Bytes to) {
  const Bytes from = sums.At(row, column);
  const uint32_t size = BitsOf(conversion.to) / 8;
  if (size == 4 && !conversion.relu) return MoveBytes(to, from, count * 4);
  for (uint32_t i = 0; i < count; ++i) {
    uint32_t word;
    std::memcpy(&word, from.data + 4 * i, 4);
    Taint taint = from.taints[4 * i];
    if (conversion.quantises) {
      uint64_t quantiser = conversion.quantiser;
      if (conversion.quantisers.data) {
        std::memcpy(&quantiser, conversion.quantisers.data + 8 * (column + i), 8);
        taint = Most(taint, conversion.quantisers.taints[8 * (column + i)]);
      }
      Quantise(conversion, sums.type, word, quantiser, to.data + i * size);
    } else {
      const float real = BitCast<float>(word);
      if (conversion.relu && (sums.type == Type::kFloat ? real < 0 : static_cast<int32_t>(word) < 0)) word = 0;
      if (size == 2)
        word = (conversion.to == Type::kHalf ? HalfFormat::Narrow : BrainFormat::Narrow)(BitCast<float>(word));
      CopyScalar(to.data + i * size, &word, size);
    }
    for (uint32_t byte = 0; byte < size; ++byte) to.taints[i * size + byte] = Whole(taint);
  }
}

}  // namespace

void Store(Op op, const Sums& sums, const Conversion& conversion, const Anywhere& to, Space space,
           const Layout& layout) {
  const uint32_t size = BitsOf(conversion.to) / 8, width = layout.strip ? layout.strip : layout.columns;
  const uint32_t rows = layout.strip ? sums.rows : 1, bursts = layout.strip ? Pieces(layout.columns, width) : sums.rows;
  View view(op, to.local, kDestination, kBlock, space);
  DescribeBursts(to.IsLocal() ? nullptr : &to.global, true, bursts, uint64_t{rows} * width * size, layout.stride);
  core->instruction.repeats = bursts, core->instruction.elements = uint64_t{sums.rows} * layout.columns;
  if (!Computes()) return;
  Staging staging;
  const Bytes burst = staging.Resize(uint64_t{rows} * width * size);
  for (uint32_t number = 0; number < bursts; ++number) {
    const uint32_t first = layout.strip ? number * width : 0, count = Least(width, layout.columns - first);
    for (uint32_t row = 0; row < rows; ++row) {
      for (uint32_t done = 0; done < count; done += kSide) {
        const Bytes part = burst + (uint64_t{row} * count + done) * size;
        if (first + done < RoundUp(sums.columns, kSide)) {
          Convert(sums, conversion, layout.strip ? row : number, first + done, Least(count - done, kSide), part);
        } else {
          std::memset(part.data, 0, Least(count - done, kSide) * size),
              FillWords(part.taints, Least(count - done, kSide) * size, 0);
        }
      }
    }
    const uint64_t at = layout.offset + number * layout.stride, bytes = uint64_t{rows} * count * size;
    to.IsLocal() ? MoveBytes(view.Write(at, bytes), burst, bytes) : Deliver(to.global, at, burst, bytes, to.local.type);
  }
}

// The taints of what it reads from global memory are complete only when the instruction has been announced.
Bytes Gather(Op op, const Anywhere& from, Space space, const char* role, uint64_t offset, uint64_t count,
             uint64_t length, uint64_t stride, Staging& staging, uint32_t alignment) {
  View view(op, from.local, role, alignment, space);
  DescribeBursts(from.IsLocal() ? nullptr : &from.global, false, count, length, stride);
  if (!Computes()) return {};
  const Bytes all = staging.Resize(count * length);
  if (length == stride) length *= count, count = 1;
  for (uint64_t i = 0; i < count; ++i) {
    from.IsLocal() ? MoveBytes(all + i * length, view.Read(offset + i * stride, length), length)
                   : ReadGlobal(from.global, offset + i * stride, length, all + i * length);
  }
  return all;
}

}  // namespace AscendC::emu::cube
