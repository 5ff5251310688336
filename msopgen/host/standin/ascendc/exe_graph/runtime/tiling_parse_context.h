// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TILING_PARSE_CONTEXT_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TILING_PARSE_CONTEXT_H_

#include "exe_graph/runtime/tiling_context.h"

namespace gert {

class TilingParseContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const char* GetCompiledJson() const { return "{}"; }
  fe::PlatFormInfos* GetPlatformInfo() const { return nullptr; }
  template <typename T>
  T* GetCompiledInfo() { return nullptr; }
};

}  // namespace gert

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TILING_PARSE_CONTEXT_H_
