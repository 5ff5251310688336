// Runs a launch. Each block is a thread, and they take turns in a fixed order, so every run is the same.
#include <execinfo.h>
#include <signal.h>

#include <cstdio>
#include <cstdlib>

#include "state.h"

// Defined only in a sanitized program.
extern "C" __attribute__((weak)) void __lsan_disable();

extern "C" __attribute__((noinline)) void msopgen_kernel_starts(uint32_t block) { asm volatile("" ::"r"(block)); }

namespace AscendC::emu {

Machine* machine = nullptr;
Core* core = nullptr;

namespace {

constexpr int kCrashSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
thread_local bool is_core = false;

void Take(sem_t& semaphore) {
  while (sem_wait(&semaphore) != 0) {}
}

void OnCrash(int number, siginfo_t* info, void*) {
  if (!is_core) {
    signal(number, SIG_DFL);
    raise(number);
    return;
  }
  // The first two frames are this handler and the signal's. The third is an instruction, not a return address.
  void* frames[32];
  const int count = backtrace(frames, 32);
  std::string what = strsignal(number);
  if (number == SIGFPE) what = "an integer is divided by zero";
  if (number == SIGABRT) what = "it aborts, as a failed assert of <cassert> does";
  if (number == SIGSEGV || number == SIGBUS) what = Format("there is no memory at the address %p", info->si_addr);
  Report(Check::kCrash, Severity::kError, nullptr, "the kernel crashes: %s", what.c_str());
  for (int i = 2; i < count; ++i)
    machine->findings.back().sites.push_back(static_cast<char*>(frames[i]) + (i == 2 ? 1 : 0));
  LeaveKernel();
}

// A sanitizer's own report says more, so it keeps the signals.
class CrashHandlers {
 public:
  CrashHandlers() {
    struct sigaction action = {};
    action.sa_sigaction = OnCrash;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (int number : kCrashSignals) sigaction(number, __lsan_disable ? nullptr : &action, &saved_[number]);
  }
  ~CrashHandlers() {
    for (int number : kCrashSignals) sigaction(number, &saved_[number], nullptr);
  }

 private:
  struct sigaction saved_[NSIG];
};

void* RunBlock(void* argument) {
  Core& self = *static_cast<Core*>(argument);
  is_core = true;
  static char signal_stack[1 << 17];  // for a stack overflow; only one core runs at a time
  const stack_t stack = {signal_stack, 0, sizeof signal_stack};
  // Leaving a kernel skips destructors, which is no leak of the user's.
  __lsan_disable ? __lsan_disable() : void(sigaltstack(&stack, nullptr));
  Take(self.turn);
  if (!sigsetjmp(self.exit, 1)) {
    msopgen_kernel_starts(self.index);
    machine->launch->entry(machine->arguments.data());
    ReportOverflow(Severity::kWarning);
    CheckLeaks(kNowhere);
    CheckFlagsAtEnd();
  }
  self.finished = true;
  sem_post(&machine->scheduler);
  return nullptr;
}

class Scheduler {
 public:
  explicit Scheduler(msopgen::emulator::Result& result) : result_(result) { sem_init(&machine->scheduler, 0, 0); }
  ~Scheduler() {
    for (Arena* arena : spare_) std::free(arena);
    sem_destroy(&machine->scheduler);
  }

  void RunAll() {
    const msopgen::emulator::Launch& launch = *machine->launch;
    while (!machine->stopped && (started_ < launch.blocks || !alive_.empty())) {
      const bool starts = started_ < launch.blocks && alive_.size() < Most(launch.chip.cores, 1);
      if (starts) Start();
      if (!ResumeReady() && !machine->stopped) ReportHang();
    }
    while (!alive_.empty()) Resume(0);
  }

 private:
  void Start() {
    Core* fresh = new Core;
    fresh->index = started_++;
    if (spare_.empty()) spare_.push_back(static_cast<Arena*>(std::calloc(1, sizeof(Arena))));
    fresh->arena = spare_.back();
    fresh->pools.push_back({0, 0, machine->launch->chip.unified_buffer, true});
    sem_init(&fresh->turn, 0, 0);
    if (!fresh->arena || pthread_create(&fresh->thread, nullptr, RunBlock, fresh) != 0) {
      Report(Check::kCrash, Severity::kError, nullptr, "this machine has no thread or memory left for block %d",
             fresh->index);
      machine->stopped = true;
      delete fresh;
      return;
    }
    spare_.pop_back();
    alive_.push_back(fresh);
    // On a chip with one core, each block ends before the next begins.
    if (machine->launch->chip.cores == 1) ++machine->epoch;
  }

  bool ResumeReady() {
    bool any = false;
    for (size_t i = 0; i < alive_.size() && !machine->stopped;) {
      const bool ready = !alive_[i]->awaited || *alive_[i]->awaited >= alive_[i]->awaited_value;
      any |= ready;
      if (!ready || !Resume(i)) ++i;
    }
    return any;
  }

  // Says whether the block has ended.
  bool Resume(size_t position) {
    Core* resumed = core = alive_[position];
    sem_post(&resumed->turn);
    Take(machine->scheduler);
    core = nullptr;
    if (!resumed->finished) return false;
    pthread_join(resumed->thread, nullptr);
    sem_destroy(&resumed->turn);
    result_.cores[resumed->index] = resumed->counters;
    spare_.push_back(resumed->arena);
    alive_.erase(alive_.begin() + position);
    delete resumed;
    return true;
  }

  void ReportHang() {
    const msopgen::emulator::Launch& launch = *machine->launch;
    const Op op = alive_[0]->waiting_in;
    const bool crowded = started_ < launch.blocks;
    const std::string why =
        crowded ? Format("the launch has %u blocks, and the %s runs only %u at once", launch.blocks, ChipName(),
                         launch.chip.cores)
                : Format("%zu of %u blocks are waiting, and the others have ended", alive_.size(), launch.blocks);
    Report(Check::kHang, Severity::kError, op.site, "%s never returns: %s", NameOf(op), why.c_str());
    machine->findings.back().finding.core = alive_[0]->index;
    if (crowded) machine->findings.back().finding.remedy = "give SetBlockDim no more than GetCoreNumAiv()";
    machine->stopped = true;
  }

  msopgen::emulator::Result& result_;
  uint32_t started_ = 0;
  std::vector<Core*> alive_;
  std::vector<Arena*> spare_;
};

}  // namespace

void LeaveKernel() {
  machine->stopped = true;
  siglongjmp(core->exit, 1);
}

void Sleep(Op op, const uint64_t* counter, uint64_t value) {
  if (counter && *counter >= value) return;
  Core& self = *core;
  self.waiting_in = op, self.awaited = counter, self.awaited_value = value;
  sem_post(&machine->scheduler);
  Take(self.turn);
  self.awaited = nullptr;
  if (machine->stopped) LeaveKernel();
}

// A kernel's thread-local variables may ask before any launch.
uint32_t BlockIndex() { return core ? core->index : 0; }
uint32_t BlockCount() { return machine ? machine->launch->blocks : 1; }
uint64_t TilingKey() { return machine->launch->tiling_key; }
uint32_t UnifiedBufferBytes() { return machine->launch->chip.unified_buffer; }

uint64_t Ticks() {
  static uint64_t ticks = 0;
  return ticks += 50;
}

}  // namespace AscendC::emu

namespace msopgen::emulator {

Result Run(const Launch& launch) {
  namespace emu = AscendC::emu;
  static pthread_mutex_t one_launch = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&one_launch);
  emu::Machine machine;
  machine.launch = &launch;
  machine.series = launch.chip.series;
  emu::machine = &machine;
  Result result;
  result.cores.resize(launch.blocks);
  emu::MapArguments();
  {
    const emu::CrashHandlers handlers;
    emu::Scheduler(result).RunAll();
  }
  result.completed = !machine.stopped;
  if (result.completed) emu::CheckOutputs();
  emu::UnmapArguments();
  result.findings = emu::PlaceFindings();
  result.log = std::move(machine.log);
  for (emu::Handshake* handshake : machine.handshakes) delete handshake;
  emu::machine = nullptr;
  pthread_mutex_unlock(&one_launch);
  return result;
}

}  // namespace msopgen::emulator
