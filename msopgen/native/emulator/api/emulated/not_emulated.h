// Enough of the calls that are not emulated for a kernel to compile, so that its other tiling keys can run.
#ifndef MSOPGEN_EMULATED_NOT_EMULATED_H_
#define MSOPGEN_EMULATED_NOT_EMULATED_H_

#include "tensors.h"

namespace AscendC::emu {
// The result of a call that never returns.
struct Anything {
  template <typename T>
  operator T() const {
    return T();
  }
};
}  // namespace AscendC::emu

// Template arguments may be values, types, or one or two types and then values.
#define MSOPGEN_REFUSE_AS(name, text, ...)                         \
  template <__VA_ARGS__, typename... Arguments>                    \
  MSOPGEN_API ::AscendC::emu::Anything name(const Arguments&...) { \
    ::AscendC::emu::NotEmulated(MSOPGEN_HERE, text);               \
  }
#define MSOPGEN_REFUSE(name, text)                                      \
  MSOPGEN_REFUSE_AS(name, text, auto... values)                         \
  MSOPGEN_REFUSE_AS(name, text, typename T, auto... values)             \
  MSOPGEN_REFUSE_AS(name, text, typename T, typename U, auto... values) \
  MSOPGEN_REFUSE_AS(name, text, typename T, typename U, typename V, auto... values)

#define NAMESPACED(name)      \
  namespace AscendC {         \
  MSOPGEN_REFUSE(name, #name) \
  }
#define INTRINSIC(name)                                    \
  namespace AscendC::emu::builtins {                       \
  MSOPGEN_REFUSE_AS(name, "the intrinsic " #name, int = 0) \
  }
#include "not_emulated.inc"
#undef INTRINSIC
#undef NAMESPACED

#undef MSOPGEN_REFUSE
#undef MSOPGEN_REFUSE_AS

#endif
