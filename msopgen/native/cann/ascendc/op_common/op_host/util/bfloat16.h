// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTIL_BFLOAT16_H_
#define MSOPGEN_STANDIN_UTIL_BFLOAT16_H_

#include <cstdint>
#include <cstring>

namespace Ops::Base {

struct bfloat16 {
  bfloat16() = default;
  bfloat16(float number) {
    uint32_t bits;
    std::memcpy(&bits, &number, sizeof bits);
    value = number != number ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
  static bfloat16 round_to_bfloat16(float number) { return number; }

  operator float() const {
    const uint32_t bits = uint32_t(value) << 16;
    float number;
    std::memcpy(&number, &bits, sizeof number);
    return number;
  }

  uint16_t value = 0;
};

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_UTIL_BFLOAT16_H_
