// Races between the pipes of one core, and within one pipe, in the core's local memories.
#include "hazards.h"

namespace AscendC::emu {

class LocalOrder final : public Observer {
 public:
  ~LocalOrder() override {
    for (Past* past : spare_) delete past;
  }

  void CoreStarts() override {
    pasts_.resize(Most<size_t>(pasts_.size(), core->number + 1));
    if (spare_.empty()) spare_.push_back(new Past);
    pasts_[core->number] = spare_.back();
    spare_.pop_back();
  }

  void CoreEnds() override {
    for (auto& space : pasts_[core->number]->traces) {
      for (auto& pipe : space) pipe[0].Clear(), pipe[1].Clear();
    }
    spare_.push_back(pasts_[core->number]);
  }

  void Observe(const Instruction& instruction) override {
    if (instruction.kind >= Step::kSet) return;
    Past& past = *pasts_[core->number];
    const Pipe pipe = instruction.pipe;
    for (const Access& read : instruction.reads) Judge(past, instruction, read, false);
    for (const Access& write : instruction.writes) Judge(past, instruction, write, true);
    if (pipe == kScalarPipe && core->auto_sync) return;
    past.latest[pipe][instruction.number % kRemembered] = instruction.op();
    for (const Access& read : instruction.reads) Remember(past, instruction, read, false);
    for (const Access& write : instruction.writes) Remember(past, instruction, write, true);
    if (HasBarriersInside(instruction.call)) Learn(pipe, WhenFinished(pipe));
  }

 private:
  static constexpr uint32_t kRemembered = 1024;

  // The reads or the writes of one pipe. For each block: the last instruction, and the bytes that may still be in work.
  struct Trace {
    std::vector<uint32_t> numbers, bytes;
    uint32_t last = 0;
    void Clear() { numbers.clear(), bytes.clear(), last = 0; }
  };
  struct Past {
    Trace traces[kSpaces][kPipes][2];
    Op latest[kPipes][kRemembered];
  };

  // CANN makes these of several instructions.
  static bool HasBarriersInside(Call call) {
    return (call >= Call::kConcat && call <= Call::kReduceAll) ||
           (call >= Call::kReduceSum && call <= Call::kReduceMin) || call == Call::kInitGlobalMemory;
  }

  static uint32_t BytesIn(const Access& access, uint64_t block) {
    const uint64_t first = Most(access.begin, block * kBlock), last = Least(access.end, (block + 1) * kBlock);
    return UINT32_MAX >> (kBlock - (last - first)) << first % kBlock;
  }

  // Between pipes a whole block is at stake. Within one, only the same bytes are, and a copy must change them.
  static uint32_t LatestUnfinished(const Trace& trace, const Instruction& instruction, const Access& access,
                                   uint32_t finished, bool same_pipe) {
    const uint64_t end = Least<uint64_t>(RoundUp(access.end, kBlock) / kBlock, trace.numbers.size());
    uint32_t latest = 0;
    for (uint64_t block = access.begin / kBlock; block < end; ++block) {
      if (trace.numbers[block] <= Most(finished, latest)) continue;
      if (same_pipe && !(trace.bytes[block] & BytesIn(access, block))) continue;
      if (same_pipe && instruction.kind == Step::kCopy && !instruction.replaced.empty() &&
          !Changed(instruction, access, Prepare(access.space, 0).data, Most(access.begin, block * kBlock),
                   Least(access.end, (block + 1) * kBlock))) {
        continue;
      }
      latest = trace.numbers[block];
    }
    return latest;
  }

  static void Judge(const Past& past, const Instruction& instruction, const Access& access, bool writes) {
    if (access.space == Space::GM) return;
    const Pipe pipe = instruction.pipe;
    for (int other = 0; other < kPipes; ++other) {
      for (int wrote = !writes; wrote < 2; ++wrote) {
        const Trace& trace = past.traces[static_cast<int>(access.space)][other][wrote];
        const uint32_t finished = core->clocks[pipe].finished[other];
        const Pipe earlier = static_cast<Pipe>(other);
        if (trace.last <= finished || (earlier == pipe && FollowsAnyway(earlier, pipe))) continue;
        const uint32_t latest = LatestUnfinished(trace, instruction, access, finished, earlier == pipe);
        if (!latest) continue;
        if (FollowsAnyway(earlier, pipe)) {
          WaitAsCompiled(earlier, pipe);
        } else {
          ReportRace(past, instruction, access, writes, earlier, latest, wrote);
        }
      }
    }
  }

  __attribute__((cold)) static void ReportRace(const Past& past, const Instruction& instruction, const Access& access,
                                               bool writes, Pipe earlier, uint32_t number, bool wrote) {
    const bool is_known = core->issued.finished[earlier] - number < kRemembered;
    const Op other = past.latest[earlier][number % kRemembered];
    // A pipe starts its instructions in order, and they read first. The manual still asks for the order to be stated.
    const bool holds = !wrote && (earlier == instruction.pipe || earlier == kScalarPipe);
    Report(Check::kMissingSync, holds ? Severity::kWarning : Severity::kError, instruction.site,
           "%s %s its %s while %s at " MSOPGEN_AT " may still be %s it: %s", NameOf(instruction.op()),
           writes ? "writes" : "reads", access.role, is_known ? NameOf(other) : "a call",
           is_known ? other.site : nullptr, wrote ? "writing" : "reading",
           MissingOrder(earlier, instruction.pipe).c_str());
  }

  static void Remember(Past& past, const Instruction& instruction, const Access& access, bool writes) {
    if (access.space == Space::GM) return;
    const Pipe pipe = instruction.pipe;
    Trace& trace = past.traces[static_cast<int>(access.space)][pipe][writes];
    const uint64_t first = access.begin / kBlock, end = RoundUp(access.end, kBlock) / kBlock;
    if (trace.numbers.size() < end) trace.numbers.resize(end), trace.bytes.resize(end);
    const uint32_t finished = core->clocks[pipe].finished[pipe];
    for (uint64_t block = FollowsAnyway(pipe, pipe) ? end : first; block < end; ++block) {
      trace.bytes[block] = (trace.numbers[block] > finished ? trace.bytes[block] : 0) | BytesIn(access, block);
    }
    for (uint64_t block = first; block < end; ++block) trace.numbers[block] = instruction.number;
    trace.last = instruction.number;
  }

  std::vector<Past*> pasts_, spare_;  // the first by the core's number
};

}  // namespace AscendC::emu
