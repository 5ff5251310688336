// Keeps the stream. Steps that differ only in where they reach global memory share a form, so a step takes four bytes.
#include "../machine/state.h"

namespace AscendC::emu {

class Recorder;
static Recorder* recorder = nullptr;

class Recorder final : public Observer {
 public:
  Recorder() { recorder = this; }

  void CoreStarts() override {
    cores_.resize(Most<size_t>(cores_.size(), core->number + 1));
    stream_.cores.resize(cores_.size());
    cores_[core->number].runs.resize(kLongestLoop);
    cores_[core->number].cache.resize(Most<int64_t>(machine->settings.cache_lines, 1));
  }

  void Observe(const Instruction& step) override {
    if (step.kind == Step::kScalar && !step.operands.empty()) return AddScalar(step.site, step.call, step.operands[0]);
    State& state = cores_[core->number];
    if (state.open) Flush();
    state.work += kWorkOfStep;
    uint64_t read = 0, written = 0;
    const Port* global = nullptr;
    for (const Port& port : step.operands) {
      port.space == Space::GM ? void(global = &port) : void((port.writes ? written : read) |= BitOf(port));
    }
    const bool is_vector = step.kind == Step::kVector;
    const bool follows = is_vector && core->auto_sync && state.unfinished.Meets(read, written);
    if (follows || (step.kind == Step::kBarrier && (step.pipe == kVectorPipe || step.pipe == kPipes)))
      state.unfinished = {};
    if (is_vector) state.unfinished.Add(read, written);
    if (read | written) state.unseen[step.pipe].Add(read, written);

    const bool is_signal = step.kind == Step::kSet || step.kind == Step::kWait;
    const uint32_t form = FormOf(step, follows << kVectorPipe, step.operands.data(), step.operands.size());
    Stream::Core& track = stream_.cores[core->number];
    track.words.push_back(form << 8 | (is_signal && !step.crosses ? SlotOf(step) : 0));
    if (step.crosses) track.values.push_back(step.signal);
    if (step.kind == Step::kScalar) track.values.push_back(1);
    if (global && step.kind == Step::kCopy) track.values.push_back(AddressOf(*global));
    if (global && global->writes && !Computes()) machine->idle_reads = 0;
  }

  // A loop's few accesses each stay one step, as long as nothing else comes between them.
  void AddScalar(Site site, Call call, const Port& port) {
    State& state = cores_[core->number];
    const bool is_global = port.space == Space::GM;
    const int32_t allocation = is_global ? port.allocation : kLocal;
    uint8_t follows = 0;
    if (!is_global && core->auto_sync) {
      for (const Pipe pipe : {kVectorPipe, kInPipe, kOutPipe}) {
        if (state.unseen[pipe].Meets(BitOf(port), port.writes ? BitOf(port) : 0))
          follows |= 1 << pipe, state.unseen[pipe] = {};
      }
    }
    const auto is_its = [&](uint32_t at) {
      return state.runs[at].site == site && state.runs[at].allocation == allocation;
    };
    uint32_t at = state.next;
    if (at >= state.open || !is_its(at)) {
      for (at = 0; at < state.open && !is_its(at);) ++at;
    }
    // What is written through `operator()` has been announced as a read.
    if (at < state.open && port.writes && !state.runs[at].writes) return;
    if (follows || at == kLongestLoop || (at < state.open && state.runs[at].value & kFullRun)) Flush(), at = 0;
    if (at == state.open) {
      Port plain = port;
      if (!is_global) plain.address = 0;
      state.runs[state.open++] = {site, allocation, port.writes,
                                  FormOf({site, call, Step::kScalar, kScalarPipe}, follows, &plain, 1), 0};
      state.work += kWorkOfStep;
    }
    ++state.work, ++state.runs[at].value, state.next = at + 1;
    if (!is_global) return;
    const uint64_t line = AddressOf(port) / kCacheLine + 1;
    uint64_t& kept = state.cache[(line * kSpread >> 32) * state.cache.size() >> 32];
    if (kept != line) kept = line, state.runs[at].value += uint64_t{1} << 32;
  }

  void CoreEnds() override {
    Flush();
    cores_[core->number].cache = std::vector<uint64_t>(), cores_[core->number].runs = std::vector<Run>();
    if (core->block != latest_) earlier_work_ = WorkOf(latest_), latest_ = core->block;
  }

  // Once two blocks in turn have done much and the same amount, only some of the rest are run.
  bool StandsIn(uint32_t block) {
    const uint64_t blocks = machine->settings.blocks, work = WorkOf(latest_);
    const bool is_even = work * 10 <= earlier_work_ * 11 && earlier_work_ * 10 <= work * 11;
    if (block < 2 || block + 1 == blocks || !is_even || block - latest_ >= work * blocks / kMostWork) return false;
    cores_.resize((block + 1) * size_), stream_.cores.resize(cores_.size()),
        machine->result.cores.resize(cores_.size());
    for (uint32_t i = 0; i < size_; ++i) {
      stream_.cores[block * size_ + i].like = latest_ * size_ + i;
      machine->result.cores[block * size_ + i] = machine->result.cores[latest_ * size_ + i];
    }
    return true;
  }

  void LaunchEnds() override {
    recording_.extents.push_back({"", msopgen::emulator::Role::kTiling, 0});
    for (const Region* region : regions) {
      recording_.extents.push_back({region ? region->name : "", region ? region->role : Role::kTiling,
                                    region ? static_cast<int64_t>(region->bytes) : 0});
    }
    recording_.cubes = machine->settings.cubes, recording_.vectors = machine->settings.vectors;
    for (Stream::Core& track : stream_.cores)
      recording_.tracks.push_back({BlobOf(track.words), BlobOf(track.values), track.like});
  }

 private:
  using Stream = msopgen::emulator::Stream;
  using Role = msopgen::emulator::Role;
  static constexpr uint32_t kLongestLoop = 128, kMostPorts = 6, kSlots = 256, kMostForms = 1 << 24;
  static constexpr int32_t kLocal = -2;
  // Work is counted in scalar accesses, of which this many take a second or two.
  static constexpr uint64_t kWorkOfStep = 10, kMostWork = 200000000;
  static constexpr uint64_t kFullRun = 1 << 30, kSpread = 0x9E3779B97F4A7C15;

  // A bit for each buffer. The compiler orders two instructions that share one, whichever parts of it they use.
  struct Uses {
    uint64_t read = 0, written = 0;
    bool Meets(uint64_t reads, uint64_t writes) const { return ((reads | writes) & written) | (writes & read); }
    void Add(uint64_t reads, uint64_t writes) { read |= reads, written |= writes; }
  };
  struct Run {
    Site site;
    int32_t allocation;
    bool writes;
    uint32_t form;
    uint64_t value;
  };
  struct State {
    std::vector<Run> runs;
    uint32_t open = 0, next = 0;
    Uses unfinished;          // by the vector pipe, since its last barrier
    Uses unseen[kPipes + 1];  // by each pipe, since the scalar pipe last waited for it
    std::vector<uint64_t> signals, cache;
    uint64_t work = 0;
  };
  struct Known {
    uint64_t hash;
    uint32_t form;
  };

  template <typename T>
  static msopgen::Blob BlobOf(std::vector<T>& items) {
    return {reinterpret_cast<char*>(items.data()), items.size() * sizeof(T)};
  }
  static uint64_t BitOf(const Port& port) { return uint64_t{1} << (port.allocation & 63); }

  // The same in every run: the number of its extent, above the offset.
  static uint64_t AddressOf(const Port& port) {
    if (port.allocation == kNowhere) return 0;
    const uint64_t offset = port.address - reinterpret_cast<uintptr_t>(regions[port.allocation]->base);
    return uint64_t(port.allocation + 1) << 40 | Least(offset, regions[port.allocation]->bytes);
  }

  // Of a local address, only its bank matters.
  static int64_t BankOf(const Port& port) { return port.space == Space::UB ? port.address & ~0xFE1F : 0; }

  static bool RepeatsSource(const Port* ports, size_t count) {
    const Port* last = ports + count - 1;
    return count > 2 && !last->writes && !last[-1].writes && last->address == last[-1].address;
  }

  uint64_t WorkOf(uint32_t block) const {
    uint64_t work = 0;
    for (uint32_t i = block * size_; i < Least<size_t>((block + 1) * size_, cores_.size()); ++i) work += cores_[i].work;
    return work;
  }

  void Flush() {
    State& state = cores_[core->number];
    Stream::Core& track = stream_.cores[core->number];
    for (uint32_t i = 0; i < state.open; ++i)
      track.words.push_back(state.runs[i].form << 8), track.values.push_back(state.runs[i].value);
    state.open = 0;
  }

  // The first of a set and its wait takes a slot, and the second gives it back.
  uint32_t SlotOf(const Step& step) {
    std::vector<uint64_t>& signals = cores_[core->number].signals;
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

  Known& Find(uint64_t hash) {
    size_t at = hash >> 32 & (known_.size() - 1);
    while (known_[at].hash && known_[at].hash != hash) at = (at + 1) & (known_.size() - 1);
    return known_[at];
  }

  uint32_t FormOf(const Step& step, uint8_t follows, const Port* ports, size_t count) {
    count = Least<size_t>(count, kMostPorts);
    uint64_t hash = 0;
    const auto mix = [&](uint64_t word) { hash = (hash ^ hash >> 29 ^ word) * kSpread; };
    mix(reinterpret_cast<uintptr_t>(step.site)), mix(step.elements);
    mix(uint64_t{step.repeats} << 32 | uint32_t(step.call) << 16 | uint32_t(step.type) << 8 | follows);
    mix(step.kind | step.pipe << 8 | step.dense << 16 | step.holds_scalar << 17 | step.crosses << 18 |
        uint32_t(core->kind) << 19);
    for (const Port* port = ports; port < ports + count; ++port) {
      mix(port->bits), mix(port->space == Space::GM     ? port->allocation
                           : step.kind == Step::kVector ? BankOf(*port)
                                                        : 0);
      mix(uint64_t{port->bursts} << 32 | port->block_stride << 16 | port->repeat_stride);
      mix(port->length), mix(port->stride << 2 | port->writes << 1 | port->uncached);
    }
    mix(RepeatsSource(ports, count));
    Known& known = Find(hash |= 1);
    if (known.hash) return known.form;
    known = {hash, static_cast<uint32_t>(Least<size_t>(recording_.forms.size(), kMostForms - 1))};
    const uint32_t form = known.form;
    Describe(step, follows, ports, count);
    return form;
  }

  __attribute__((cold)) void Describe(const Step& step, uint8_t follows, const Port* ports, size_t count) {
    msopgen::emulator::Form& form = recording_.forms.emplace_back();
    form.frame = msopgen::emulator::FrameOf(step.site), form.call = NameOf(Op{step.call, step.site}),
    form.type = NameOf(step.type);
    form.action = static_cast<msopgen::emulator::Action>(step.kind),
    form.pipe = static_cast<msopgen::emulator::Pipeline>(step.pipe);
    form.kind = core->kind, form.dense = step.dense, form.holds_scalar = step.holds_scalar, form.crosses = step.crosses;
    form.repeats_source = RepeatsSource(ports, count), form.follows = follows, form.repeats = step.repeats,
    form.elements = step.elements;
    for (const Port* port = ports; port < ports + count; ++port) {
      form.sides.push_back({static_cast<msopgen::emulator::Memory>(port->space), port->writes, port->uncached,
                            port->bits, port->space == Space::GM ? port->allocation + 1 : BankOf(*port),
                            port->block_stride, port->repeat_stride, port->bursts, static_cast<int64_t>(port->length),
                            static_cast<int64_t>(port->stride)});
    }
    if (recording_.forms.size() * 2 < known_.size()) return;
    std::vector<Known> old(known_.size() * 4);
    old.swap(known_);
    for (const Known& known : old) {
      if (known.hash) Find(known.hash) = known;
    }
  }

  Stream& stream_ = machine->result.stream;
  msopgen::emulator::Recording& recording_ = machine->result.recording;
  const uint32_t size_ = machine->settings.cubes + machine->settings.vectors;
  std::vector<State> cores_;
  std::vector<Known> known_ = std::vector<Known>(1024);
  uint32_t latest_ = 0;
  uint64_t earlier_work_ = 0;
};

void RecordScalar(Site site, const Port& port) {
  msopgen::emulator::CoreCounts& counts = machine->result.cores[core->number];
  ++(port.writes ? counts.scalar_writes : counts.scalar_reads);
  recorder->AddScalar(site, port.writes ? Call::kSetValue : Call::kGetValue, port);
}

bool StandsIn(uint32_t block) { return recorder->StandsIn(block); }

}  // namespace AscendC::emu
