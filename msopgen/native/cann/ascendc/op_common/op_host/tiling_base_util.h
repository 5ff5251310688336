// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_TILING_BASE_UTIL_H_
#define MSOPGEN_STANDIN_TILING_BASE_UTIL_H_

#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

inline bool IsRegbaseSocVersion(const gert::TilingContext* context) {
  return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCurNpuArch() == NpuArch::DAV_3510;
}

inline bool IsRegbaseSocVersion(const gert::TilingParseContext* context) {
  return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCurNpuArch() == NpuArch::DAV_3510;
}

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
  static const gert::Shape one_element = {1};
  return shape.IsScalar() ? one_element : shape;
}

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_TILING_BASE_UTIL_H_
