// libascendcl.so, apart from the emulator. The parts are compiled as one unit, since each would spend longer on its
// headers.
#include "runtime/copies.cc"
#include "runtime/device.cc"
#include "runtime/kernels.cc"
#include "runtime/memory.cc"
#include "runtime/operators.cc"
#include "runtime/session.cc"
#include "runtime/streams.cc"
#include "runtime/tensors.cc"
#include "runtime/torch_npu.cc"
