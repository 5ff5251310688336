// For a program that host/build/process.py runs: it ends with its parent, and says where it was when it crashed or
// hung.
#ifndef MSOPGEN_HOST_CRASH_H_
#define MSOPGEN_HOST_CRASH_H_

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <unwind.h>

#include "frames.h"

namespace msopgen {
namespace crash {

inline _Unwind_Reason_Code PrintFrame(_Unwind_Context* context, void* left) {
  int is_exact = 0;
  const size_t address = _Unwind_GetIPInfo(context, &is_exact);
  // A return address may already belong to the next line.
  char line[sizeof(Frame::text) + 8];
  const int size = snprintf(line, sizeof line, "\001frame %s\n", Frame(is_exact ? address : address - 1).text);
  if (write(STDERR_FILENO, line, static_cast<size_t>(size)) < 0) return _URC_END_OF_STACK;
  return --*static_cast<int*>(left) > 0 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// Writes this thread's calls to the error stream, as process.py reads them.
inline void PrintStack() {
  int left = 48;
  _Unwind_Backtrace(PrintFrame, &left);
}

inline void OnSignal(int number) {
  PrintStack();
  raise(number);
}

// Also for a child that the program forks. `parent` is the process that is expected to be there.
inline void EndWithParent(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(2);
}

// To be called first of all. Under a debugger it does nothing.
inline void Watch() {
  const char* parent = getenv("MSOPGEN_PARENT");
  if (parent == nullptr) return;
  EndWithParent(atoi(parent));
  struct sigaction action = {};
  action.sa_handler = OnSignal;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_NODEFER | SA_ONSTACK);
  sigaction(SIGTERM, &action, nullptr);  // sent when the time is up
#ifndef MSOPGEN_SANITIZE
  // Endless recursion leaves no stack for the handler.
  static char spare[1 << 17];
  const stack_t stack = {spare, 0, sizeof spare};
  sigaltstack(&stack, nullptr);
  const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
  for (int number : fatal) sigaction(number, &action, nullptr);
#endif
}

}  // namespace crash
}  // namespace msopgen

#endif  // MSOPGEN_HOST_CRASH_H_
