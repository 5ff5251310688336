// What the toolkit's headers for Matmul stand for. A source that includes none of them may have its own CubeFormat.
#ifndef MSOPGEN_EMULATED_MATMUL_NAMES_H_
#define MSOPGEN_EMULATED_MATMUL_NAMES_H_

#include "matmul.h"

using namespace AscendC::emu::matmul_names;

namespace AscendC {
using namespace emu::matmul_names;

// Not in the manual, but kernels for language models call these. Mixed arguments narrow to 16 bits, as in CANN.
inline uint16_t CeilDiv(uint16_t a, uint16_t b) { return (a + b - 1) / b; }
inline uint16_t CeilAlign(uint16_t a, uint16_t b) { return CeilDiv(a, b) * b; }
template <typename T>
T CeilAlign(T a, T b) {
  return (a + b - 1) / b * b;
}
}  // namespace AscendC

#endif
