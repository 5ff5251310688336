// Runs a launch. Each core is a thread, and they take turns in a fixed order, so every run is the same.
#include <execinfo.h>
#include <signal.h>

#include <ctime>
#include <utility>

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
  if (number == SIGFPE) what = "an integer is divided by zero", machine->divided_by_zero = true;
  if (number == SIGABRT) what = "it aborts, as a failed assert of <cassert> does";
  if (number == SIGSEGV || number == SIGBUS) what = Format("there is no memory at the address %p", info->si_addr);
  Recorded& crash = Report(Check::kCrash, Severity::kError, nullptr, "the kernel crashes: %s", what.c_str());
  for (int i = 2; i < count; ++i) crash.sites.push_back(static_cast<char*>(frames[i]) + (i == 2 ? 1 : 0));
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

// The manual asks for both to be undone, but some of Huawei's examples end in atomic mode.
void CheckModesAtEnd() {
  if (core->atomic) {
    Report(Check::kLeak, Severity::kWarning, core->atomic_site,
           "the kernel ends in atomic mode, which can affect what runs next")
        .finding.remedy = "call SetAtomicNone after the last atomic copy";
  }
  if (core->counts_elements) {
    Report(Check::kLeak, Severity::kWarning, core->mask_mode_site,
           "the kernel ends with the mask in counter mode, which can affect what runs next")
        .finding.remedy = "call SetMaskNorm and ResetMask after the last call that needs it";
  }
}

void* RunCore(void* argument) {
  Core& self = *static_cast<Core*>(argument);
  is_core = true;
  static char signal_stack[1 << 17];  // for a stack overflow; only one core runs at a time
  const stack_t stack = {signal_stack, 0, sizeof signal_stack};
  // Leaving a kernel skips destructors, which is no leak of the user's.
  __lsan_disable ? __lsan_disable() : void(sigaltstack(&stack, nullptr));
  Take(self.turn);
  for (Observer* observer : machine->observers) observer->CoreStarts();
  if (!sigsetjmp(self.exit, 1) && !machine->stopped) {
    const msopgen::emulator::Launch& launch = *machine->launch;
    msopgen_kernel_starts(self.block);
    stack_top = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    (self.kind == CoreKind::kCube ? launch.cube_entry : launch.vector_entry)(launch.arguments.data());
    TakeBackLoans();
    ReportOverflow(Severity::kWarning);
    CheckLeaks(kNowhere);
    CheckFlagsAtEnd();
    CheckModesAtEnd();
  }
  self.finished = true, stack_top = 0;
  for (Observer* observer : machine->observers) observer->CoreEnds();
  sem_post(&machine->scheduler);
  return nullptr;
}

class Scheduler {
 public:
  Scheduler() {
    sem_init(&machine->scheduler, 0, 0);
    const Device& device = settings_.device;
    if (settings_.vectors) room_ = Least<uint32_t>(room_, device.vector_cores / settings_.vectors);
    if (settings_.cubes) room_ = Least<uint32_t>(room_, device.cube_cores / settings_.cubes);
    room_ = Most(room_, 1);
  }
  ~Scheduler() { sem_destroy(&machine->scheduler); }

  void RunAll() {
    while (!machine->stopped && (started_ < settings_.blocks || !alive_.empty())) {
      const bool starts = started_ < settings_.blocks && BlocksAlive() < room_;
      if (starts) StartBlock();
      if (!ResumeReady() && !starts && !machine->stopped) ReportHang();
    }
    while (!alive_.empty()) Resume(0);
  }

 private:
  uint32_t BlocksAlive() const {
    uint32_t count = 0;
    for (size_t i = 0; i < alive_.size(); ++i) count += i == 0 || alive_[i]->block != alive_[i - 1]->block;
    return count;
  }

  void StartBlock() {
    const uint32_t size = settings_.cubes + settings_.vectors, first = started_++ * size;
    if (settings_.records && !Computes() && alive_.empty() && StandsIn(started_ - 1)) return;
    // On a chip with room for one block, each ends before the next begins.
    if (room_ == 1) machine->settled = first;
    for (uint32_t number = first; number < first + size && !machine->stopped; ++number) StartCore(number);
  }

  void StartCore(uint32_t number) {
    Core* fresh = new Core;
    static_cast<CoreId&>(*fresh) = IdOf(number);
    fresh->auto_sync = settings_.auto_sync && fresh->kind == CoreKind::kVector;
    fresh->pools.push_back(WholeMemories());
    sem_init(&fresh->turn, 0, 0);
    if (pthread_create(&fresh->thread, nullptr, RunCore, fresh) == 0) return alive_.push_back(fresh);
    Report(Check::kCrash, Severity::kError, nullptr, "this machine has no thread left for %s",
           CoreName(number).c_str());
    machine->stopped = true;
    delete fresh;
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

  // Says whether the core has ended.
  bool Resume(size_t position) {
    Core* resumed = core = alive_[position];
    sem_post(&resumed->turn);
    Take(machine->scheduler);
    core = nullptr;
    if (!resumed->finished) return false;
    pthread_join(resumed->thread, nullptr);
    sem_destroy(&resumed->turn);
    ReturnArenas(*resumed);
    alive_.erase(alive_.begin() + position);
    delete resumed;
    return true;
  }

  static std::string Awaited(const Core& waiter) {
    return NameOf(waiter.waiting_in) + (waiter.awaited_flag == kNowhere ? "" : Format("(%d)", waiter.awaited_flag));
  }

  // The first core at each other wait.
  std::string OtherWaits() const {
    std::string text;
    for (size_t i = 1, listed = 0; i < alive_.size() && listed < 6; ++i) {
      const Core& waiter = *alive_[i];
      size_t first = 0;
      while (alive_[first]->waiting_in.site != waiter.waiting_in.site ||
             alive_[first]->awaited_flag != waiter.awaited_flag)
        ++first;
      if (first < i) continue;
      text += Format("; %s waits in %s at " MSOPGEN_AT, CoreName(waiter.number).c_str(), Awaited(waiter).c_str(),
                     waiter.waiting_in.site);
      ++listed;
    }
    return text;
  }

  void ReportHang() {
    const Op op = alive_[0]->waiting_in;
    const bool crowded = started_ < settings_.blocks;
    const std::string why =
        crowded
            ? Format("the launch has %ld blocks, and the %s runs only %u at once", settings_.blocks, ChipName(), room_)
            : Format("%u of %ld blocks are waiting, and the others have ended", BlocksAlive(), settings_.blocks);
    Finding& finding = Report(Check::kHang, Severity::kError, op.site, "%s never returns: %s%s",
                              Awaited(*alive_[0]).c_str(), why.c_str(), OtherWaits().c_str())
                           .finding;
    finding.kind = alive_[0]->kind, finding.core = alive_[0]->index;
    if (alive_[0]->awaited_flag != kNowhere) {
      finding.remedy =
          "set the flag once for each wait; in mode 2 the cube's wait needs a CrossCoreSetFlag from each vector core";
    }
    for (int32_t id = 0; alive_[0]->awaited_flag != kNowhere && id < kFlagIds; ++id) {
      if (!machine->cross_flags[alive_[0]->number][id].pending.empty())
        finding.message += Format("; its flag %d is set", id);
    }
    const bool has_cubes = settings_.cubes || settings_.vectors > 1;
    if (crowded) finding.remedy = Format("give SetBlockDim no more than GetCoreNum%s()", has_cubes ? "Aic" : "Aiv");
    machine->stopped = true;
  }

  const msopgen::emulator::Settings& settings_ = machine->settings;
  uint32_t room_ = UINT32_MAX;  // for blocks
  uint32_t started_ = 0;
  std::vector<Core*> alive_;
};

}  // namespace

void Execute(Machine& state) {
  machine = &state;
  state.observers = NewObservers();
  {
    const CrashHandlers handlers;
    Scheduler().RunAll();
  }
  if (!state.stopped) CheckCrossFlagsAtEnd();
  for (Observer* observer : state.observers) observer->LaunchEnds();
  for (Observer* observer : state.observers) delete observer;
  for (Handshake* handshake : state.handshakes) delete handshake;
  if (state.own_system_workspace) DeleteRegion(Locate(state.own_system_workspace).region);
  machine = nullptr;
}

void LeaveKernel() {
  machine->stopped = true;
  siglongjmp(core->exit, 1);
}

void Sleep(Op op, const uint64_t* counter, uint64_t value) {
  if (counter && *counter >= value) return;
  TakeBackLoans();
  Core& self = *core;
  self.waiting_in = op, self.awaited = counter, self.awaited_value = value;
  const uintptr_t top = std::exchange(stack_top, 0);
  sem_post(&machine->scheduler);
  Take(self.turn);
  stack_top = top;
  self.awaited = nullptr;
  if (machine->stopped) LeaveKernel();
}

CoreId IdOf(uint32_t number) {
  const uint32_t cubes = machine->settings.cubes, vectors = machine->settings.vectors;
  const uint32_t block = number / (cubes + vectors), place = number % (cubes + vectors);
  if (place < cubes) return {number, block, CoreKind::kCube, place, block * cubes + place};
  return {number, block, CoreKind::kVector, place - cubes, block * vectors + place - cubes};
}

std::string CoreName(uint32_t number) {
  const CoreId id = IdOf(number);
  return Format("%score %u", id.kind == CoreKind::kCube ? "cube " : "", id.index);
}

bool OnCore() { return is_core; }

// A kernel's thread-local variables may ask before any launch.
uint32_t BlockIndex() { return core ? core->block : 0; }
uint32_t BlockCount() { return machine ? machine->settings.blocks : 1; }
uint32_t CoreIndex() { return core ? core->index : 0; }
uint32_t IndexInBlock() { return core ? core->within_block : 0; }
uint32_t CoresInBlock() {
  return !core ? 1 : core->kind == CoreKind::kCube ? machine->settings.cubes : machine->settings.vectors;
}
uint8_t* const* Arguments() { return machine->launch->arguments.data(); }
uint64_t TilingKey() { return machine->settings.tiling_key; }
uint32_t UnifiedBufferBytes() { return BytesOf(Space::UB); }

uint64_t Ticks() {
  static uint64_t ticks = 0;
  return ticks += 50;
}

}  // namespace AscendC::emu

namespace msopgen::emulator {

Result Run(const Launch& launch) {
  namespace emu = AscendC::emu;
  const emu::DeviceLock lock;
  emu::ForgetUnusedOrigins();
  emu::Machine machine = {&launch, launch.settings, launch.settings.device.series};
  const std::clock_t start = std::clock();
  emu::Execute(machine);
  machine.result.completed = !machine.stopped;
  machine.result.findings = emu::TakeFindings();
  if (!machine.stopped) emu::SettleDoubts(machine, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  for (const Finding& finding : emu::TakeFindings()) machine.result.findings.push_back(finding);
  return std::move(machine.result);
}

}  // namespace msopgen::emulator
