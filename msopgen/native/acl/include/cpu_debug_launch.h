// A stand-in for the header with which one source serves the CPU debugger too. Launches need nothing of it here.
#include "tikicpulib.h"
