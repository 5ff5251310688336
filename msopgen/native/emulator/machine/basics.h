// Sizes, bytes with their taint, and the small loops that every part uses.
#ifndef MSOPGEN_EMULATOR_BASICS_H_
#define MSOPGEN_EMULATOR_BASICS_H_

#include <cstddef>
#include <cstring>
#include <vector>

#include "../api/emulated/core.h"

namespace AscendC::emu {

constexpr uint32_t kBlock = 32;
constexpr uint32_t kRepeat = 256;
constexpr uint32_t kCacheLine = 64;
// Room for a kernel that overflows a local memory to go on, so that its other faults show too.
constexpr uint32_t kArena = 1 << 20;

constexpr uint64_t RoundUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }
template <typename T>
constexpr T Least(T a, std::common_type_t<T> b) {
  return b < a ? b : a;
}
template <typename T>
constexpr T Most(T a, std::common_type_t<T> b) {
  return a < b ? b : a;
}

// Each byte has a taint: zero, or the number of an Origin above the bits of the byte that are uninitialised.
using Taint = uint16_t;
constexpr Taint Whole(Taint taint) { return taint ? taint | 0xFF : 0; }
constexpr Taint kUnknownTaint = Whole(1 << 8);

// What fresh memory holds: a NaN in every floating type, and a wild index.
constexpr uint16_t kPoison = 0x7FFB;
constexpr uint8_t PoisonAt(uint64_t address) { return address % 2 ? kPoison >> 8 : kPoison & 0xFF; }
// What g++ gives each word of a C++ variable that has not been set.
constexpr uint32_t kUnset = 0xFEFEFEFE;

template <typename T>
bool AllEqual(const T* values, uint64_t count, std::common_type_t<T> value) {
  return count == 0 || (values[0] == value && std::memcmp(values, values + 1, (count - 1) * sizeof(T)) == 0);
}

// How many of the values equal the first.
template <typename T>
uint64_t SameAsFirst(const T* values, uint64_t most) {
  if (AllEqual(values, most, values[0])) return most;
  uint64_t count = 1;
  while (values[count] == values[0]) ++count;
  return count;
}

// A memcpy whose size is not constant costs more than the rest of a GetValue.
inline void CopyScalar(void* to, const void* from, uint32_t size) {
  if (size == 4) return void(std::memcpy(to, from, 4));
  if (size == 2) return void(std::memcpy(to, from, 2));
  std::memcpy(to, from, size);
}

inline void FillWords(uint16_t* words, uint64_t count, uint16_t value) {
  const uint16_t sixteen[16] = {value, value, value, value, value, value, value, value,
                                value, value, value, value, value, value, value, value};
  uint64_t done = 0;
  for (; done + 16 <= count; done += 16) std::memcpy(words + done, sixteen, sizeof sixteen);
  for (uint64_t i = 0; i < count % 16; ++i) words[done + i] = value;
}

inline void Poison(uint8_t* data, uint64_t bytes) {
  FillWords(reinterpret_cast<uint16_t*>(data), (bytes + 1) / 2, kPoison);
}

struct Bytes {
  uint8_t* data;
  Taint* taints;
  Bytes operator+(uint64_t offset) const { return {data + offset, taints + offset}; }
};

inline void MoveBytes(Bytes to, Bytes from, uint64_t count) {
  std::memmove(to.data, from.data, count);
  std::memmove(to.taints, from.taints, count * sizeof(Taint));
}

inline void MoveElement(Bytes to, Bytes from, uint32_t size) {
  for (uint32_t i = 0; i < size; ++i) to.data[i] = from.data[i], to.taints[i] = from.taints[i];
}

// Zeroed bytes outside the device's memories.
class Staging {
 public:
  Bytes Resize(uint64_t count);

 private:
  std::vector<uint16_t> words_;
};

}  // namespace AscendC::emu

#endif
