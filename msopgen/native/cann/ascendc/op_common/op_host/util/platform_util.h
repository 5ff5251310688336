// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTIL_PLATFORM_UTIL_H_
#define MSOPGEN_STANDIN_UTIL_PLATFORM_UTIL_H_

#include "exe_graph/runtime/tiling_parse_context.h"
#include "op_common/log/log.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops {
namespace Base {

template <typename Context>
uint32_t GetAivCoreNum(const Context* context) { return context->GetPlatformInfo()->vector_cores; }

template <typename Context>
uint32_t GetAicCoreNum(const Context* context) { return context->GetPlatformInfo()->cube_cores; }

template <typename Context>
uint32_t GetUbSize(const Context* context) { return static_cast<uint32_t>(context->GetPlatformInfo()->buffer_bytes); }

template <typename Context>
uint32_t GetWorkspaceSize(const Context* context) { return context->GetPlatformInfo()->system_workspace; }

inline uint32_t GetUbBlockSize(const void*) { return 32; }
inline uint32_t GetVRegSize(const void*) { return 256; }
inline uint32_t GetCacheLineSize(const void*) { return 256; }
inline uint32_t GetSectorCacheLineSize(const void*) { return 128; }
inline uint32_t GetNddmaDcacheSize(const void*) { return 8 << 10; }
inline uint32_t GetSimtMaxThreadNum(const void*) { return 2048; }
inline uint32_t GetSimtMaxDCacheSize(const void*) { return 128 << 10; }

}  // namespace Base
}  // namespace Ops

#endif  // MSOPGEN_STANDIN_UTIL_PLATFORM_UTIL_H_
