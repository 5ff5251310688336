// Enough of Matmul, the cube and the raw intrinsics for a kernel to compile, so that its other tiling keys can run.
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
#define MATMUL(name)
#include "not_emulated.inc"
#undef MATMUL
#undef INTRINSIC
#undef NAMESPACED

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
struct MatmulConfig {
  bool doNorm, doBasicBlock, doMultiDataLoad, enUnitFlag, enableInit, enableSetBias, enableEnd, enableGetTensorC;
};
template <typename... Arguments> constexpr MatmulConfig GetNormalConfig(Arguments...) { return {}; }
template <typename... Arguments> constexpr MatmulConfig GetMDLConfig(Arguments...) { return {}; }
template <typename... Arguments> constexpr MatmulConfig GetBasicConfig(Arguments...) { return {}; }
template <typename... Arguments> constexpr MatmulConfig GetIBShareNormConfig(Arguments...) { return {}; }
inline constexpr MatmulConfig CFG_NORM = {}, CFG_MDL = {}, CFG_IBSHARE_NORM = {};

namespace AscendC {

using ::CubeFormat;

template <TPosition position, CubeFormat layout, typename Element, bool transposed = false,
          LayoutMode batches = LayoutMode::NONE, bool shared = false>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = position;
  static constexpr CubeFormat format = layout;
  static constexpr bool isTrans = transposed;
};

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM, class... Policies>
class Matmul {
 public:
#define NAMESPACED(name)
#define INTRINSIC(name)
#define MATMUL(name) MSOPGEN_REFUSE_AS(name, "Matmul::" #name, auto... values)
#include "not_emulated.inc"
#undef MATMUL
#undef INTRINSIC
#undef NAMESPACED
};

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM, class... Policies>
using MatmulImpl = Matmul<A, B, C, Bias, config, Policies...>;

namespace emu {
inline MSOPGEN_API void RegisterMatmul() { NotEmulated(MSOPGEN_HERE, "Matmul (REGIST_MATMUL_OBJ)"); }
}  // namespace emu

}  // namespace AscendC

namespace matmul {
using namespace AscendC;
}

#define REGIST_MATMUL_OBJ(...) ::AscendC::emu::RegisterMatmul()

#undef MSOPGEN_REFUSE
#undef MSOPGEN_REFUSE_AS

#endif
