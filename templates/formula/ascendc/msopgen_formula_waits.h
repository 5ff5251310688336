// The barrier between a formula's passes. CANN's build takes any kernel that names SyncAll for one that needs it, so
// only those include this.
#ifndef MSOPGEN_FORMULA_WAITS_H_
#define MSOPGEN_FORMULA_WAITS_H_

#include "msopgen_formula_vector.h"

namespace msopgen {
namespace formula {

// The other chips have no such barrier, and keep each row on one core through all the passes.
__aicore__ inline void AwaitAllCores() {
#ifdef MSOPGEN_910B
  AscendC::SyncAll();
#endif
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_WAITS_H_
