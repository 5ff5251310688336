// Keeps the stream.
#include "scalar_work.h"

namespace AscendC::emu {

class Recorder;
static Recorder* recorder = nullptr;

// Orders pipes that use one address with nothing between them, as a right kernel would have to.
class ImpliedOrder {
 public:
  // A bit for each pipe that the instruction must wait for.
  uint8_t Follows(const Instruction& step, const Port& port) {
    Use& use = uses_[port.address * kSpreader >> 58];
    if (use.address != port.address) use = {port.address};
    uint8_t follows = 0;
    for (const Pipe pipe : {kVectorPipe, kInPipe, kOutPipe}) {
      const uint32_t last = Most(use.wrote.finished[pipe], port.writes ? use.read.finished[pipe] : 0);
      uint32_t& known = waited_[step.pipe].finished[pipe];
      if (pipe == step.pipe || last <= Most(known, core->clocks[step.pipe].finished[pipe])) continue;
      follows |= 1 << pipe, known = core->issued.finished[pipe];
    }
    (port.writes ? use.wrote : use.read).finished[step.pipe] = step.number;
    return follows;
  }

 private:
  struct Use {
    uint64_t address;
    Clock wrote, read;
  };
  Use uses_[64] = {};
  Clock waited_[kPipes];
};

struct RunningCore : RecordedCore {
  BufferUses unfinished;  // by the vector pipe, since its last barrier
  ImpliedOrder order;
  std::vector<uint64_t> signals;
  std::unordered_map<uint32_t, uint64_t> buffers;  // the local address of each form's latest copy
};
// It is null on a host's thread, whose code may call the same hook.
static thread_local RunningCore* running = nullptr;

class Recorder final : public Observer {
 public:
  Recorder() { recorder = this; }

  ScalarWork& Scalars() { return scalars_.For(*running), scalars_; }

  Comparisons comparisons;

  void CoreStarts() override {
    work_.resize(Most<size_t>(work_.size(), core->number + 1));
    stream_.cores.resize(work_.size());
    running = new RunningCore{{core->number}};
    running->cache.resize(Most<int64_t>(machine->settings.cache_lines, 1));
  }

  void Observe(const Instruction& step) override {
    if (step.kind == Step::kScalar && !step.operands.empty()) return AddAccess(step.site, step.operands[0]);
    Scalars().Flush();
    RunningCore& state = *running;
    state.work += kWorkOfStep;
    uint64_t read = 0, written = 0;
    uint8_t follows = 0;
    const Port* global = nullptr;
    for (const Port& port : step.operands) {
      if (port.space == Space::GM) global = &port, scalars_.coverage.Add(port, HasExactRows(step));
      if (port.space != Space::GM) (port.writes ? written : read) |= BufferUses::BitOf(port.allocation);
      if (port.space == Space::UB && core->auto_sync) follows |= state.order.Follows(step, port);
    }
    const bool is_vector = step.kind == Step::kVector;
    const bool is_dependent = is_vector && core->auto_sync && state.unfinished.Meets(read, written);
    if (is_dependent || (step.kind == Step::kBarrier && (step.pipe == kVectorPipe || step.pipe == kPipes))) {
      state.unfinished = {};
    }
    if (is_vector) state.unfinished.Add(read, written);
    if (read | written) state.unseen[step.pipe].Add(read, written);

    const bool is_signal = step.kind == Step::kSet || step.kind == Step::kWait;
    const uint32_t form =
        forms_.Of(step, follows | is_dependent << kVectorPipe, step.operands.data(), step.operands.size());
    if (global && step.kind == Step::kCopy) NoteBuffer(form, step);
    Stream::Core& track = stream_.cores[core->number];
    track.words.push_back(form << 8 | (is_signal && !step.crosses ? SlotOf(step) : 0));
    if (step.crosses) track.values.push_back(step.signal);
    if (step.kind == Step::kScalar) track.values.push_back(1);
    if (global && step.kind == Step::kCopy) track.values.push_back(AddressOf(*global));
    if (global && global->writes && !Computes()) machine->idle_reads = 0;
    // A site's place in its page is the same in every run.
    Mix(signature_, reinterpret_cast<uintptr_t>(step.site) % 4096 ^ step.elements << 12);
    if (global) Mix(signature_, AddressOf(*global));
  }

  void CoreEnds() override {
    Scalars().Ended();
    work_[core->number] = running->work;
    delete running;
    running = nullptr;
    if (core->block != latest_) earlier_work_ = WorkOf(latest_), latest_ = core->block;
  }

  // Once two blocks in turn have done much and the same amount, only some of the rest are run.
  bool StandsIn(uint32_t block) {
    const uint64_t blocks = machine->settings.blocks, work = WorkOf(latest_);
    const bool is_even = work * 10 <= earlier_work_ * 11 && earlier_work_ * 10 <= work * 11;
    if (block < 2 || block + 1 == blocks || !is_even || block - latest_ >= work * blocks / kMostWork) return false;
    work_.resize((block + 1) * size_), stream_.cores.resize(work_.size()), machine->result.cores.resize(work_.size());
    for (uint32_t i = 0; i < size_; ++i) {
      stream_.cores[block * size_ + i].like = latest_ * size_ + i;
      machine->result.cores[block * size_ + i] = machine->result.cores[latest_ * size_ + i];
    }
    return is_sampled_ = true;
  }

  void LaunchEnds() override {
    recording_.extents.push_back({"", msopgen::emulator::Role::kTiling, 0});
    for (size_t number = 0; number < regions.size(); ++number) {
      const Region* region = regions[number];
      const int64_t unwritten = is_sampled_ ? 0 : scalars_.coverage.Unwritten(number);
      recording_.extents.push_back({region ? region->name : "", region ? region->role : Role::kTiling,
                                    region ? static_cast<int64_t>(region->bytes) : 0, unwritten});
    }
    comparisons.Report(recording_.comparisons);
    recording_.cubes = machine->settings.cubes, recording_.vectors = machine->settings.vectors;
    recording_.signature = (signature_ ^ scalars_.addresses) >> 1;
    for (Stream::Core& track : stream_.cores) {
      recording_.tracks.push_back({BlobOf(track.words), BlobOf(track.values), track.like});
    }
  }

 private:
  using Stream = msopgen::emulator::Stream;
  using Role = msopgen::emulator::Role;
  static constexpr uint32_t kSlots = 256;
  // Work is counted in scalar accesses, of which this many take a second or two.
  static constexpr uint64_t kWorkOfStep = 10, kMostWork = 100000000;

  template <typename T>
  static msopgen::Blob BlobOf(std::vector<T>& items) {
    return {reinterpret_cast<char*>(items.data()), items.size() * sizeof(T)};
  }

  // The cube's results may change their layout.
  static bool HasExactRows(const Step& step) { return step.pipe != kFixPipe && !step.scatters; }

  // The same in every run: the number of its extent, above the offset.
  static uint64_t AddressOf(const Port& port) {
    if (port.allocation == kNowhere) return 0;
    const uint64_t offset = port.address - reinterpret_cast<uintptr_t>(regions[port.allocation]->base);
    return uint64_t(port.allocation + 1) << 40 | Least(offset, regions[port.allocation]->bytes);
  }

  void NoteBuffer(uint32_t form, const Instruction& step) {
    for (const Port& port : step.operands) {
      if (port.space == Space::GM) continue;
      const auto [last, is_first] = running->buffers.try_emplace(form, port.address);
      if (!is_first) recording_.forms[form].stays += last->second == port.address ? 1 : -1;
      last->second = port.address;
      return;
    }
  }

  void AddAccess(Site site, const Port& port) {
    if (port.space == Space::GM) {
      const uint8_t* at = reinterpret_cast<const uint8_t*>(port.address);
      return Scalars().AddGlobal(site, port.allocation, at, port.length, port.writes);
    }
    Scalars().AddLocal(site, port.allocation, Prepare(port.space, 0).data + port.address, port.writes);
  }

  uint64_t WorkOf(uint32_t block) const {
    uint64_t work = 0;
    for (uint32_t i = block * size_; i < Least<size_t>((block + 1) * size_, work_.size()); ++i) work += work_[i];
    return work;
  }

  // The first of a set and its wait takes a slot, and the second gives it back.
  uint32_t SlotOf(const Step& step) {
    std::vector<uint64_t>& signals = running->signals;
    size_t free = signals.size();
    for (size_t i = signals.size(); i-- > 0;) {
      if (signals[i] == step.signal) return signals[i] = 0, i;
      if (!signals[i]) free = i;
    }
    if (free == kSlots) free = step.signal % kSlots;
    if (free == signals.size()) signals.emplace_back();
    signals[free] = step.signal;
    return free;
  }

  Stream& stream_ = machine->result.stream;
  msopgen::emulator::Recording& recording_ = machine->result.recording;
  const uint32_t size_ = machine->settings.cubes + machine->settings.vectors;
  Forms forms_;
  ScalarWork scalars_{forms_};
  std::vector<uint64_t> work_;  // by core
  uint32_t latest_ = 0;
  bool is_sampled_ = false;
  uint64_t earlier_work_ = 0, signature_ = 0;
};

static void CountAccess(bool writes) {
  msopgen::emulator::CoreCounts& counts = machine->result.cores[core->number];
  ++(writes ? counts.scalar_writes : counts.scalar_reads);
}

void RecordGlobal(Site site, int32_t region, const uint8_t* at, uint32_t size, bool writes) {
  CountAccess(writes), recorder->Scalars().AddGlobal(site, region, at, size, writes);
}

void RecordLocal(Site site, int32_t buffer, const uint8_t* at, bool writes) {
  CountAccess(writes), recorder->Scalars().AddLocal(site, buffer, at, writes);
}

void RecordComparison(Site site, uint64_t a, uint64_t b) {
  if (running) recorder->comparisons.Add(site, a, b);
}

bool StandsIn(uint32_t block) { return recorder->StandsIn(block); }

void RecordPointer(Site site, int32_t region, const uint8_t* at, uint32_t size, bool writes) {
  ScalarWork& scalars = recorder->Scalars();
  if (scalars.IsLent(at, writes)) return;
  if (!Computes()) CountAccess(writes), machine->result.needs_data |= !writes;
  if (region == kNowhere) return scalars.AddLocal(site, 0, at, writes, true);
  scalars.AddGlobal(site, region, at, size, writes, true);
}

}  // namespace AscendC::emu

// A kernel that is built for an estimate calls this at each basic block.
extern "C" void __sanitizer_cov_trace_pc() {
  using namespace AscendC::emu;
  if (running) recorder->Scalars().AddBlock(MSOPGEN_HERE);
}
