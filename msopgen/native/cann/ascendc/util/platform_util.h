// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTIL_PLATFORM_UTIL_H_
#define MSOPGEN_STANDIN_UTIL_PLATFORM_UTIL_H_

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

template <typename Context>
uint32_t GetUbBlockSize(const Context*) { return 32; }

}  // namespace Base
}  // namespace Ops

#endif  // MSOPGEN_STANDIN_UTIL_PLATFORM_UTIL_H_
