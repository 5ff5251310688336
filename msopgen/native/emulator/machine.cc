// The cores and their memory. The parts are compiled as one unit, since each would spend longer on its headers.
#include "machine/findings.cc"
#include "machine/global_memory.cc"
#include "machine/local_memory.cc"
#include "machine/ordering.cc"
#include "machine/places.cc"
#include "machine/queues.cc"
#include "machine/regions.cc"
#include "machine/scheduler.cc"
