// For a chip that no test runs as, with a library that has no stand-in.
#include "atvoss/elewise/elewise_tiling.h"
float FromRegisters() { return Ops::Base::ElewiseBaseTiling::kFactor; }
