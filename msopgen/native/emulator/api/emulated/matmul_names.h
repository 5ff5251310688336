// What the toolkit's headers for Matmul stand for. A source that includes none of them may have its own CubeFormat.
#ifndef MSOPGEN_EMULATED_MATMUL_NAMES_H_
#define MSOPGEN_EMULATED_MATMUL_NAMES_H_

#include "matmul.h"

using namespace AscendC::emu::matmul_names;

namespace AscendC {
using namespace emu::matmul_names;
}

#endif
