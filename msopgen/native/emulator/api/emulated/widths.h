// Many counts and strides have 8 or 16 bits on the device, where a larger value wraps around without a word.
// Here such parameters and fields are wide, so that the call sees the value that was meant, and can report it.
#ifndef MSOPGEN_EMULATED_WIDTHS_H_
#define MSOPGEN_EMULATED_WIDTHS_H_

#include <cstdint>

namespace AscendC::emu {

using WideArgument = int64_t;
using WideField = int32_t;  // what a narrow field is promoted to, so that arithmetic on it stays the same

void ReportWrap(const void* site, const char* name, int64_t value, int bits);

// The value as the device has it. A stride matters only if there is a second step.
inline uint32_t Fit(const void* site, const char* name, int64_t value, int bits, int64_t steps = 2) {
  if (value >> bits && steps > 1) ReportWrap(site, name, value, bits);
  return value & ((1 << bits) - 1);
}

}  // namespace AscendC::emu

#define MSOPGEN_FIT(value, ...) ::AscendC::emu::Fit(__builtin_return_address(0), #value, value, __VA_ARGS__)
// A tensor with the strides of the parameter struct `p`, in a call that has `repeats`.
#define MSOPGEN_STRIDED(tensor, block_bits) \
  tensor.Use(MSOPGEN_FIT(p.tensor##BlkStride, block_bits), MSOPGEN_FIT(p.tensor##RepStride, 8, repeats))

#endif
