// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_KERNEL_RUN_CONTEXT_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_KERNEL_RUN_CONTEXT_H_

#include "exe_graph/runtime/extended_kernel_context.h"

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_KERNEL_RUN_CONTEXT_H_
