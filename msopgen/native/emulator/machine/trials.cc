// Each trial runs in a child process, so that neither its writes nor its crashes reach the real launch.
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "state.h"

namespace AscendC::emu {
namespace {

constexpr uint64_t kPage = 4096;
constexpr size_t kMostScalars = 64;

bool HoldsResults(const Region* region) { return region && !region->IsReadOnly() && region->role != Role::kWorkspace; }

// A trial that is unclear proves nothing, as when it divides by zero: the device does not trap as this machine does.
enum class Ending { kUnclear, kCompleted, kFailed };

Ending EndingOf(const Machine& trial) {
  if (!trial.stopped) return Ending::kCompleted;
  for (const Recorded& recorded : findings) {
    if (recorded.check == Check::kNotEmulated) return Ending::kUnclear;
  }
  return trial.divided_by_zero ? Ending::kUnclear : Ending::kFailed;
}

// What a trial leaves behind, in memory that both processes share. The data and taint of each result follow it.
struct Leavings {
  Ending ending;
  size_t scalar_count;
  DoubtfulScalar scalars[kMostScalars];

  template <typename Visit>
  void ForEachResult(Visit visit) {
    uint8_t* next = reinterpret_cast<uint8_t*>(this + 1);
    for (Region* region : regions) {
      if (!HoldsResults(region)) continue;
      const uint64_t room = RoundUp(region->bytes, 8);
      visit(*region, Bytes{next, reinterpret_cast<Taint*>(next + room)});
      next += 3 * room;
    }
  }
};

class Trials {
 public:
  Trials(const Machine& first, double seconds) : first_(first), seconds_(seconds), doubts_(first.doubts) {
    for (const Region* region : regions) bytes_ += HoldsResults(region) ? 3 * RoundUp(region->bytes, 8) : 0;
    void* memory = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED) left_ = static_cast<Leavings*>(memory);
  }
  ~Trials() {
    if (left_) munmap(left_, bytes_);
  }

  void Settle() {
    if (!doubts_.reads.empty() && Run({}, false)) AdoptRaces();
    bool has_real = false;
    for (const DoubtfulScalar& scalar : doubts_.scalars) has_real |= scalar.is_real;
    for (int round = 0; !doubts_.scalars.empty() && round < (has_real ? 4 : 2); ++round) {
      const bool is_low = round % 2;
      is_huge_ = round >= 2;
      if (!Run(doubts_.scalars, is_low)) {
        // A loop that reduces a huge float may never end, so there only a changed result counts.
        if (!is_huge_ && HasFailed() && BlameFailure(is_low)) return;
        continue;
      }
      if (!Differs()) continue;
      // A write that was not seen, as by memcpy, is not undone, so such a launch may differ with no cause.
      if (!Run({}, false) || Differs()) return;
      // A use is a better line to show than a declaration.
      for (const bool declared : {false, true}) {
        for (const DoubtfulScalar& scalar : doubts_.scalars) {
          if (IsDeclared(scalar) == declared && Run({scalar}, is_low) && Differs()) return Blame(scalar);
        }
      }
      if (Run(doubts_.scalars, is_low)) return Blame(doubts_.scalars[0]);
    }
  }

 private:
  bool HasFailed() const { return left_ && left_->ending == Ending::kFailed; }

  // A scalar that races may be a hand-made flag, and has a finding of its own.
  bool BlameFailure(bool is_low) {
    if (!Run({}, false) || Differs()) return false;
    for (const DoubtfulScalar& scalar : doubts_.scalars) {
      if (IsRace(scalar.taint) || Run({scalar}, is_low) || !HasFailed()) continue;
      if (IsUnset(scalar)) return BlameUnset(scalar), true;
      Report(Check::kUninitialised, Severity::kError, scalar.site,
             "the kernel crashes, stops or hangs if this scalar has another value, and it is read from %s",
             Describe(scalar.taint).c_str());
      return true;
    }
    return false;
  }

  // Says whether it completed.
  bool Run(const std::vector<DoubtfulScalar>& scalars, bool is_low) {
    if (!left_) return false;
    left_->ending = Ending::kUnclear;
    const Trial trial = {{scalars, doubts_.reads, {}}, is_low, is_huge_};
    const pid_t child = fork();
    if (child == 0) RunHere(trial);
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {}
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGVTALRM) left_->ending = Ending::kFailed;
    return left_->ending == Ending::kCompleted;
  }

  [[noreturn]] void RunHere(const Trial& trial) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO), dup2(nowhere, STDERR_FILENO);
    signal(SIGVTALRM, SIG_DFL);
    const itimerval limit = {{0, 0}, {static_cast<time_t>(1 + 10 * seconds_), 0}};
    setitimer(ITIMER_VIRTUAL, &limit, nullptr);

    first_.journal.Undo();
    Machine state = {first_.launch, first_.settings, first_.series};
    state.settings.records = false, state.trial = &trial;
    Execute(state);
    left_->scalar_count = Least(state.doubts.scalars.size(), kMostScalars);
    for (size_t i = 0; i < left_->scalar_count; ++i) left_->scalars[i] = state.doubts.scalars[i];
    left_->ForEachResult(
        [](const Region& region, Bytes copy) { MoveBytes(copy, {region.base, region.taints}, region.bytes); });
    left_->ending = EndingOf(state);
    _exit(0);
  }

  // Those origins were made before the trial, so both processes number them alike.
  static bool IsRace(Taint taint) {
    return taint >> 8 < static_cast<int>(origins.size()) && OriginOf(taint).kind >= Origin::kRace;
  }

  void AdoptRaces() {
    left_->ForEachResult([](Region& region, Bytes copy) {
      for (uint64_t at = 0; at < region.bytes; ++at) {
        if (IsRace(copy.taints[at]) && !region.taints[at]) region.taints[at] = copy.taints[at], region.tainted = true;
      }
    });
    for (size_t i = 0; i < left_->scalar_count; ++i) {
      if (IsRace(left_->scalars[i].taint)) doubts_.Add(left_->scalars[i]);
    }
  }

  bool Differs() {
    bool differs = false;
    left_->ForEachResult([&](const Region& region, Bytes copy) {
      if (std::memcmp(region.base, copy.data, region.bytes) == 0) return;
      for (uint64_t at = 0; at < region.bytes && !differs; ++at)
        differs = region.base[at] != copy.data[at] && !region.taints[at];
    });
    return differs;
  }

  static bool IsUnset(const DoubtfulScalar& scalar) { return OriginOf(scalar.taint).kind == Origin::kUnset; }

  static bool IsDeclared(const DoubtfulScalar& scalar) {
    return IsUnset(scalar) && !OriginOf(scalar.taint).detail.empty();
  }

  static void BlameUnset(const DoubtfulScalar& scalar) {
    const std::string& name = OriginOf(scalar.taint).detail;
    Report(Check::kUninitialised, Severity::kError, scalar.site, "%s, and the kernel's results depend on its value",
           name.empty() ? "this compares a C++ variable that was never set"
                        : Format("`%s` is used before it is set", name.c_str()).c_str())
        .finding.remedy = "give the variable or member a first value";
  }

  void Blame(const DoubtfulScalar& scalar) {
    if (IsUnset(scalar)) return BlameUnset(scalar);
    const std::string detail =
        Format("the scalar that is read at " MSOPGEN_AT ", from %s", scalar.site, Describe(scalar.taint).c_str());
    const Taint taint = NewTaint(Most(OriginOf(scalar.taint).kind, Origin::kScalar), scalar.site, detail);
    left_->ForEachResult([&](Region& region, Bytes copy) {
      for (uint64_t at = 0; at < region.bytes; ++at) {
        if (region.base[at] != copy.data[at] && !region.taints[at]) region.taints[at] = taint, region.tainted = true;
      }
    });
  }

  const Machine& first_;
  const double seconds_;
  Doubts doubts_;
  bool is_huge_ = false;
  uint64_t bytes_ = sizeof(Leavings);
  Leavings* left_ = nullptr;
};

}  // namespace

bool Doubts::Has(Site site) const {
  for (const DoubtfulScalar& known : scalars) {
    if (known.site == site) return true;
  }
  return false;
}

void Doubts::Add(const DoubtfulScalar& scalar) {
  if (!Has(scalar.site)) scalars.push_back(scalar);
}

__attribute__((noinline)) Filling FillingOf(const char* name) {
  const Site site = MSOPGEN_HERE;
  if (!stack_top || !OnCore() || !Computes()) return Filling::kPattern;
  if (const Trial* trial = machine->trial) {
    return !trial->doubts.Has(site) ? Filling::kPattern : trial->is_low ? Filling::kLow : Filling::kHigh;
  }
  if (!machine->doubts.Has(site)) machine->doubts.Add({site, NewTaint(Origin::kUnset, site, name)});
  return Filling::kPattern;
}

// A page that held only poison, as most of an output does, needs no copy.
struct Journal::Saved {
  std::vector<uint8_t> data;
  std::vector<uint16_t> authors, taints;
};

Journal::~Journal() {
  for (const std::vector<Saved*>& pages : pages_) {
    for (Saved* page : pages) delete page;
  }
}

void Journal::Preserve(int32_t allocation, uint64_t begin, uint64_t end) {
  if (pages_.size() <= static_cast<size_t>(allocation)) pages_.resize(allocation + 1);
  std::vector<Saved*>& pages = pages_[allocation];
  if (pages.size() * kPage < end) pages.resize(RoundUp(end, kPage) / kPage);
  for (uint64_t at = begin / kPage * kPage; at < end; at += kPage) {
    if (pages[at / kPage]) continue;
    Saved& saved = *(pages[at / kPage] = new Saved);
    const Region& region = *regions[allocation];
    if (region.tainted) saved.taints.assign(region.taints + at, region.taints + at + kPage);
    if (region.starts_empty && AllEqual(reinterpret_cast<const uint16_t*>(region.base + at), kPage / 2, kPoison))
      continue;
    saved.data.assign(region.base + at, region.base + at + kPage);
    if (region.starts_empty) saved.authors.assign(region.authors + at, region.authors + at + kPage);
  }
}

void Journal::Undo() const {
  const auto restore = [](uint16_t* words, const std::vector<uint16_t>& saved) {
    saved.empty() ? FillWords(words, kPage, 0) : void(std::memcpy(words, saved.data(), kPage * sizeof(uint16_t)));
  };
  for (size_t allocation = 0; allocation < pages_.size(); ++allocation) {
    for (uint64_t page = 0; regions[allocation] && page < pages_[allocation].size(); ++page) {
      const Saved* saved = pages_[allocation][page];
      if (!saved) continue;
      const Region& region = *regions[allocation];
      const uint64_t at = page * kPage;
      saved->data.empty() ? Poison(region.base + at, kPage)
                          : void(std::memcpy(region.base + at, saved->data.data(), kPage));
      restore(region.authors + at, saved->authors);
      restore(region.taints + at, saved->taints);
    }
  }
}

__attribute__((cold)) void SettleDoubts(const Machine& first, double seconds) {
  if (!first.doubts.scalars.empty() || !first.doubts.reads.empty()) Trials(first, seconds).Settle();
}

}  // namespace AscendC::emu
