// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_ASCENDC_HOST_API_TILING_TEMPLATE_ARGUMENT_H_
#define MSOPGEN_STANDIN_ASCENDC_HOST_API_TILING_TEMPLATE_ARGUMENT_H_

#include "tiling/template_argument.h"

#endif  // MSOPGEN_STANDIN_ASCENDC_HOST_API_TILING_TEMPLATE_ARGUMENT_H_
