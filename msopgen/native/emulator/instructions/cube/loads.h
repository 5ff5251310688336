// What the forms of LoadData share.
#ifndef MSOPGEN_EMULATOR_CUBE_LOADS_H_
#define MSOPGEN_EMULATOR_CUBE_LOADS_H_

#include "products.h"

namespace AscendC::emu::cube {

// The L0B Buffer if the tensor is there. Otherwise the L0A Buffer, so that a View reports any other.
inline Space FactorSpace(const Operand& dst) { return SpaceOf(dst.local) == Space::L0B ? Space::L0B : Space::L0A; }

// Fills a fractal with 16 columns of a matrix, whose rows are `stride` bytes apart.
void TransposeIntoFractal(Bytes fractal, Bytes from, uint64_t stride, uint32_t bits);

}  // namespace AscendC::emu::cube

#endif
