// Defines what aicpu_prelude.h declares.
#define MSOPGEN_EXTERN
#include "aicpu_prelude.h"
