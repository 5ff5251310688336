// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TILING_PARSE_CONTEXT_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TILING_PARSE_CONTEXT_H_

#include "exe_graph/runtime/tiling_context.h"

namespace gert {

class TilingParseContext : public ExtendedKernelContext {
 public:
  TilingParseContext(ComputeNodeInfo* node, fe::PlatFormInfos* platform, void* compile_info)
      : ExtendedKernelContext(node), platform_(platform), compile_info_(compile_info) {}

  const char* GetCompiledJson() const { return "{}"; }
  fe::PlatFormInfos* GetPlatformInfo() const { return platform_; }
  template <typename T>
  T* GetCompiledInfo() { return static_cast<T*>(compile_info_); }

 private:
  fe::PlatFormInfos* platform_;
  void* compile_info_;
};

}  // namespace gert

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TILING_PARSE_CONTEXT_H_
