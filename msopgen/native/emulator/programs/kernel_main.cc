// Linked with one build of a kernel. Each run makes one launch for launches.py.
#include <sys/time.h>

#include "crash.h"
#include "launch.h"
#include "message.h"

// Written by glue.py. The second is for a launch with cube cores.
extern "C" void msopgen_entry(uint8_t* const* arguments);
extern "C" __attribute__((weak)) void msopgen_cube_entry(uint8_t* const* arguments);

namespace msopgen::emulator {
namespace {

// When the time is up, the stack that matters is the running core's. A timer of processor time reaches that thread.
void StopRunningCore(int) {
  struct sigaction action = {};
  action.sa_handler = crash::OnSignal;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_NODEFER);
  sigaction(SIGPROF, &action, nullptr);
  const itimerval soon = {{0, 0}, {0, 1000}};
  setitimer(ITIMER_PROF, &soon, nullptr);
}

}  // namespace
}  // namespace msopgen::emulator

int main(int, char** paths) {
  using namespace msopgen::emulator;
  msopgen::crash::Watch();
  signal(SIGTERM, StopRunningCore);
  const Result result =
      RunOperator(msopgen::Request(paths[1]).Receive<OperatorCall>(), msopgen_entry, msopgen_cube_entry);
  msopgen::Reply(paths[2]).Send<Outcome>(result);
}
