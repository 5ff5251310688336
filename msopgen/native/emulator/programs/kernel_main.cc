// Linked with one build of a kernel. Each run, or each child of a resident one, makes one launch.
#include <sys/time.h>
#include <sys/wait.h>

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

// For resident.py. For each pair of paths on the input, it returns them in a child, and then says that this is done.
// If the child fails, the program ends as that did.
char** Reside() {
  static char* paths[3];
  size_t rooms[3] = {};
  const pid_t resident = getpid();
  signal(SIGTERM, SIG_IGN);
  while (getdelim(&paths[1], &rooms[1], 0, stdin) > 0 && getdelim(&paths[2], &rooms[2], 0, stdin) > 0) {
    const pid_t child = fork();
    if (child == 0) return crash::EndWithParent(resident), paths;
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) FailOn("a launch");
    if (WIFSIGNALED(status)) signal(WTERMSIG(status), SIG_DFL), raise(WTERMSIG(status));
    if (status != 0) _exit(WEXITSTATUS(status));
    if (write(STDOUT_FILENO, "\001done\n", 6) < 0) break;
  }
  _exit(0);
}

}  // namespace
}  // namespace msopgen::emulator

int main(int count, char** paths) {
  using namespace msopgen::emulator;
  msopgen::crash::Watch();
  if (count == 1) paths = Reside();
  signal(SIGTERM, StopRunningCore);
  const Result result =
      RunOperator(msopgen::Request(paths[1]).Receive<OperatorCall>(), msopgen_entry, msopgen_cube_entry);
  msopgen::Reply(paths[2]).Send<Outcome>(result);
}
