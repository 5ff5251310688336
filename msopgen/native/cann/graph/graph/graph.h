// A stand-in for CANN's header of this name, for machines with no toolkit. Graphs cannot be built with it.
#ifndef MSOPGEN_STANDIN_GRAPH_GRAPH_H_
#define MSOPGEN_STANDIN_GRAPH_GRAPH_H_

#include "graph/operator.h"

#endif  // MSOPGEN_STANDIN_GRAPH_GRAPH_H_
