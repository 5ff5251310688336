// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_PLATFORM_PLATFORM_INFO_H_
#define MSOPGEN_STANDIN_PLATFORM_PLATFORM_INFO_H_

#include "platform/platform_infos_def.h"

// CANN's headers leak these, and operators count on it.
using std::map;
using std::string;
using std::vector;

#endif  // MSOPGEN_STANDIN_PLATFORM_PLATFORM_INFO_H_
