// Replays each core's steps on its pipes. It has no figure of its own: every cost comes from msopgen/timing.
#include <queue>
#include <unordered_map>
#include <utility>

#include "message.h"

#include "shared_memory.h"

namespace msopgen::replay {
namespace {

constexpr int kScalar = 0, kLoads = 4, kPipes = 7, kSlots = 256;
constexpr int kCountBits = 21;  // for each of a scalar step's runs, waits and misses

Blob BlobOf(std::vector<double>& numbers) {
  return {reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(double)};
}

struct Cursor {
  explicit Cursor(const Steps& steps)
      : word(reinterpret_cast<const uint32_t*>(steps.words.data)), end(word + steps.words.size / sizeof *word),
        value(reinterpret_cast<const uint64_t*>(steps.values.data)), shift(steps.shift) {}

  Address TakeAddress(const Replay& replay, uint64_t line) {
    Address address = {*value >> 40, *value & ((uint64_t{1} << 40) - 1)};
    ++value;
    const uint64_t size = replay.extents[address.extent];
    if (shift && size) address.offset = (address.offset + static_cast<uint64_t>(shift * size) / line * line) % size;
    return address;
  }

  const uint32_t *word, *end;
  const uint64_t* value;
  double shift;
};

// What is the same in every scenario: the bytes that the launch touches, and how many send each signal.
struct Survey {
  explicit Survey(const Replay& replay) : extents(3 * replay.extents.size()) {
    const std::vector<Cost>& costs = replay.scenarios[0].costs;
    const Shared& shared = replay.scenarios[0].shared;
    const int shift = __builtin_ctzll(shared.line);
    constexpr uint8_t kRead = 1, kWritten = 2, kCached = 4;
    std::vector<std::vector<uint8_t>> lines(replay.extents.size());
    std::vector<std::vector<uint16_t>> readers(replay.extents.size());  // the latest of each line
    uint16_t core = 0;
    for (const Steps& steps : replay.cores) {
      core = core % UINT16_MAX + 1;
      for (Cursor at(steps); at.word < at.end; ++at.word) {
        const Cost& cost = costs[*at.word >> 8];
        if (cost.deed == Deed::kSend) ++senders[*at.value];
        if (cost.deed == Deed::kScalar) scalar_misses += *at.value >> 2 * kCountBits;
        if (cost.deed == Deed::kScalar || cost.deed == Deed::kSend || cost.deed == Deed::kReceive) ++at.value;
        if (cost.deed != Deed::kTransfer) continue;
        const auto [extent, offset] = at.TakeAddress(replay, shared.line);
        std::vector<uint8_t>& marks = lines[extent];
        marks.resize((replay.extents[extent] >> shift) + 1);
        if (!cost.writes) readers[extent].resize(marks.size());
        uint16_t* const reader = cost.writes ? nullptr : readers[extent].data();
        int64_t fresh = 0;
        const uint8_t mark = (cost.writes ? kWritten : kRead) | (cost.uncached ? 0 : kCached);
        ForRuns(cost, offset, replay.extents[extent], [&](uint64_t first, uint64_t length) {
          for (uint64_t line = first >> shift; line <= (first + length - 1) >> shift; ++line) {
            marks[line] |= mark;
            if (reader) fresh += std::exchange(reader[line], core) != core;
          }
        });
        extents[3 * extent + 2] += fresh << shift;
      }
    }
    int64_t cached = 0, all = 0;
    for (size_t extent = 0; extent < lines.size(); ++extent) {
      int64_t read = 0, written = 0;
      for (const uint8_t mark : lines[extent])
        read += mark & kRead, written += !!(mark & kWritten), cached += !!(mark & kCached);
      extents[3 * extent] = read << shift, extents[3 * extent + 1] = written << shift;
      all += replay.extents[extent];
    }
    // The scalar pipe's addresses are not kept, so each of its misses may be a new line.
    is_warm = std::min(all, (cached + scalar_misses) << shift) <= shared.l2;
    // A line of L2 comes from HBM once, and serves all the later misses in it.
    if (scalar_misses) scalars_from_hbm = std::min(1.0 * (all >> shift) / scalar_misses, 1.0);
  }

  std::vector<double> extents;
  std::unordered_map<uint64_t, uint32_t> senders;
  int64_t scalar_misses = 0;
  double scalars_from_hbm = 0;  // a share of those misses, unless L2 is warm
  bool is_warm;
};

class Chip {
 public:
  Chip(const Replay& replay, const Survey& survey, const Scenario& scenario)
      : replay_(replay), survey_(survey), scenario_(scenario), is_warm_(survey.is_warm && !scenario.is_cold),
        memory_(scenario.shared, replay.extents, is_warm_),
        of_cores_(replay.cores.size() * (2 + kPipes)), of_forms_(scenario.costs.size() * 4) {
    for (const Steps& steps : replay.cores) cores_.push_back({Cursor(steps)});
    blocks_.resize(cores_.size() / replay.cores_in_block);
  }

  // The core whose next transfer starts first goes on, up to the one after it.
  Timeline Run() {
    while (started_ < std::min<size_t>(blocks_.size(), replay_.room)) StartBlock(0);
    while (!ready_.empty()) {
      const uint32_t number = ready_.top().second;
      ready_.pop();
      Advance(number);
    }
    extents_ = survey_.extents;
    return {BlobOf(of_cores_), BlobOf(of_forms_), BlobOf(spans_), BlobOf(extents_), is_warm_};
  }

 private:
  struct Core {
    Cursor at;
    double free[kPipes] = {};  // when each pipe can start another instruction
    double done[kPipes] = {};  // and when it has finished all that it has
    std::vector<double> slots = {};
    std::unordered_map<uint32_t, double> awaited = {};  // by each form that lags, the time before
    int64_t spans = 0;
  };
  struct Block {
    int64_t ended = 0;
    double end = 0;
  };
  struct Signal {
    uint32_t sent = 0;
    double time = 0;
    std::vector<uint32_t> waiting;
  };

  void StartBlock(double free) {
    const double start = std::max(free + replay_.block_start, (started_ + 1) * replay_.block_start);
    for (uint32_t i = 0, number = started_ * replay_.cores_in_block; i < replay_.cores_in_block; ++i, ++number) {
      cores_[number].free[kScalar] = of_cores_[number * (2 + kPipes)] = start;
      cores_[number].slots.resize(kSlots);
      ready_.push({start, number});
    }
    ++started_;
  }

  void End(uint32_t number) {
    const double end = of_cores_[number * (2 + kPipes) + 1] = Finished(cores_[number], kPipes);
    cores_[number].slots = std::vector<double>();
    Block& block = blocks_[number / replay_.cores_in_block];
    block.end = std::max(block.end, end);
    if (++block.ended == replay_.cores_in_block && started_ < blocks_.size()) StartBlock(block.end);
  }

  // The scalar pipe issues everything, so no pipe is ahead of it.
  static double Finished(const Core& core, int pipe) {
    double time = core.free[kScalar];
    for (int each = pipe % kPipes; each < (pipe == kPipes ? kPipes : pipe + 1); ++each) {
      time = std::max({time, core.free[each], core.done[each]});
    }
    return time;
  }

  static void Hold(Core& core, int pipe, double until) {
    core.free[pipe % kPipes] = std::max(core.free[pipe % kPipes], until);
  }

  void Note(uint32_t number, uint32_t form, int pipe, double start, double end, bool is_shown = true) {
    Core& core = cores_[number];
    const double from = std::max(start, core.done[pipe]);
    if (end <= from) return;
    core.done[pipe] = end;
    of_cores_[number * (2 + kPipes) + 2 + pipe] += end - from, of_forms_[form * 4] += end - from;
    if (is_shown && core.spans++ < scenario_.traced) spans_.insert(spans_.end(), {1.0 * number, 1.0 * form, from, end});
  }

  void Advance(uint32_t number) {
    Core& core = cores_[number];
    double& now = core.free[kScalar];
    for (bool is_first = true; core.at.word < core.at.end; ++core.at.word, is_first = false) {
      const uint32_t form = *core.at.word >> 8, slot = *core.at.word & 0xFF;
      const Cost& cost = scenario_.costs[form];
      const int pipe = cost.pipe;
      if (cost.deed == Deed::kTransfer && !is_first && !ready_.empty()) {
        const double start = std::max(now, core.free[pipe]);
        if (start > ready_.top().first) return ready_.push({start, number});
      }
      if (cost.deed == Deed::kReceive && !HasArrived(*core.at.value))
        return signals_[*core.at.value].waiting.push_back(number);
      Note(number, form, kScalar, now, now + cost.issue, false);
      now += cost.issue;
      ++of_forms_[form * 4 + 1];
      for (int other = 0; cost.follows >> other; ++other) {
        if (cost.follows >> other & 1) Hold(core, pipe, Finished(core, other));
      }
      const double start = std::max(now, core.free[pipe % kPipes]);
      switch (cost.deed) {
        case Deed::kNothing:
          break;
        case Deed::kScalar: {
          const uint64_t value = *core.at.value++, most = (1 << kCountBits) - 1;
          const uint64_t runs = value & most, waits = value >> kCountBits & most;
          const double from_hbm = is_warm_ ? 0 : survey_.scalars_from_hbm;
          now += runs * cost.busy + waits * (cost.latency + from_hbm * (cost.miss_latency - cost.latency));
          of_forms_[form * 4 + 1] += runs - 1.0;
          Note(number, form, kScalar, start, now);
          break;
        }
        case Deed::kWork:
          core.free[pipe] = start + cost.busy;
          Note(number, form, pipe, start, core.free[pipe] + cost.latency);
          break;
        case Deed::kTransfer: {
          const auto served = memory_.Serve(cost, core.at.TakeAddress(replay_, scenario_.shared.line), number, start);
          core.free[pipe] = served.end;
          of_forms_[form * 4 + 2] += served.off_grid, of_forms_[form * 4 + 3] += served.contested;
          Note(number, form, pipe, start, served.end + served.latency);
          break;
        }
        // A flag takes its turn in the pipe, which starts nothing else until it is set. Only loads overtake one.
        case Deed::kSet:
          core.slots[slot] = Finished(core, pipe);
          if (pipe != kLoads) Hold(core, pipe, core.slots[slot]);
          break;
        case Deed::kWait:
          Hold(core, pipe, (cost.lags ? std::exchange(core.awaited[form], core.slots[slot]) : core.slots[slot]) +
                               cost.latency);
          break;
        case Deed::kBarrier:
          Hold(core, pipe, Finished(core, pipe));
          break;
        case Deed::kSend:
          Send(*core.at.value++, Finished(core, pipe));
          break;
        case Deed::kReceive:
          Hold(core, pipe, signals_[*core.at.value++].time + cost.latency);
          break;
      }
      if (cost.holds_scalar) now = Finished(core, pipe);
    }
    End(number);
  }

  bool HasArrived(uint64_t id) {
    const auto senders = survey_.senders.find(id);
    return senders == survey_.senders.end() || signals_[id].sent >= senders->second;
  }

  void Send(uint64_t id, double time) {
    Signal& signal = signals_[id];
    ++signal.sent, signal.time = std::max(signal.time, time);
    if (!HasArrived(id)) return;
    for (const uint32_t number : signal.waiting) ready_.push({signal.time, number});
    signal.waiting = {};
  }

  using Turn = std::pair<double, uint32_t>;
  const Replay& replay_;
  const Survey& survey_;
  const Scenario& scenario_;
  const bool is_warm_;
  Memory memory_;
  std::vector<Core> cores_;
  std::vector<Block> blocks_;
  size_t started_ = 0;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<Turn>> ready_;
  std::unordered_map<uint64_t, Signal> signals_;
  std::vector<double> of_cores_, of_forms_, spans_, extents_;
};

}  // namespace
}  // namespace msopgen::replay

int main(int, char** paths) {
  using namespace msopgen::replay;
  msopgen::Request request(paths[1]);
  const Replay replay = request.Receive<Replay>();
  const Survey survey(replay);
  msopgen::Reply reply(paths[2]);
  for (const Scenario& scenario : replay.scenarios) {
    Chip chip(replay, survey, scenario);
    reply.Send(chip.Run());
  }
}
