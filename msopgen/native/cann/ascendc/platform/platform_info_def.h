// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_PLATFORM_PLATFORM_INFO_DEF_H_
#define MSOPGEN_STANDIN_PLATFORM_PLATFORM_INFO_DEF_H_

#include "platform/platform_infos_def.h"

#endif  // MSOPGEN_STANDIN_PLATFORM_PLATFORM_INFO_DEF_H_
