// Finds out whether some results of a formula can share a pass, and what that pass reads and writes.
#ifndef MSOPGEN_FORMULA_PASSES_H_
#define MSOPGEN_FORMULA_PASSES_H_

#include "formula_buffers.h"
#include "formula_places.h"

namespace msopgen {
namespace formula {

const int64_t kFarEnd = int64_t{1} << 40;  // in the workspace, a spare block follows each tensor

// An Operand of the kernel: its number there, the work tensor that it is offered, and what it reads.
struct Reading {
  int64_t number, slot;
  Place place;
};

// A Result of the kernel. The setters say what is special about it.
struct Job {
  Job& OfStatistics() { return of_statistics = true, *this; }
  Job& ByInstruction() { return has_instruction = true, *this; }
  Job& ExpSumOf(int64_t result) { return follows = result, *this; }
  Job& SquaresAbout(int64_t result, int64_t counted_in) { return follows = result, counter = counted_in, *this; }
  Job& Along(int64_t axis) { return scans = true, scan_axis = axis, *this; }
  Job& Rounds() { return rounds = true, *this; }
  Job& Counts() { return counts = true, *this; }
  Job& InPlace(bool after_all = false) { return overwrites = true, is_apart = after_all, *this; }

  int64_t number;
  Place to;
  std::vector<Reading> operands;
  Needs needs;
  bool of_statistics = false, has_instruction = false, scans = false, counts = false, rounds = false;
  bool overwrites = false, is_apart = false;
  int64_t follows = -1, counter = -1, scan_axis = 0;
  ProductPlan* product = nullptr;  // if the cube computes it
  Dims dims = {}, reduced = {};  // of its terms
};

class Passes : public Places {
 protected:
  using Group = std::vector<const Job*>;
  enum : size_t { kTrial = ~size_t{0} };  // in place of a pass's position, while the passes are not settled

  Passes(host::Node& node, gert::TilingContext* context, int64_t workspace)
      : Places(node, context), workspace_(workspace) {}

  bool Reduces(const Job& job) const { return memories_[job.to.memory].is_statistic; }
  bool IsStatistic(const Reading& operand) const {
    const int64_t memory = operand.place.memory;
    return memory != kNoMemory && memories_[memory].is_statistic && !memories_[memory].is_whole;
  }

  static bool Reads(const Job& job, int64_t memory) {
    for (const Reading& operand : job.operands) {
      if (operand.place.memory == memory || operand.place.id_memory == memory) return true;
    }
    return job.to.id_memory == memory;
  }

  // Gives the bytes that the pass takes, or 0 if these jobs cannot share one.
  MSOPGEN_ONCE int64_t Plan(Group group, size_t position, Draft* draft) {
    group.erase(std::remove_if(group.begin(), group.end(), [](const Job* job) { return job->product; }), group.end());
    if (group.empty()) {
      draft->plan.parts = draft->plan.cores = 1;
      return kBlockBytes;
    }
    for (bool picks : {true, false}) {
      for (bool rescales : {false, true}) {
        *draft = Draft();
        draft->may_pick = picks;
        if (!Gather(group, position, rescales, draft) || (rescales && draft->plan.rescaled == 0)) continue;
        JoinAxes(draft, draft->plan.folding != kNoFolding);
        if (draft->sizes.size() > kMaxAxes) return 0;
        if (chip_.shares_terms && !draft->plan.holds_rows && !draft->scans) LeaveLayers(draft);
        if (const int64_t bytes = Buffers(draft, chip_).Fit()) return bytes;
      }
      if (group.size() > 1 && !group.back()->overwrites) break;  // a pass of its own costs less than single elements
    }
    return 0;
  }

  // Without the axes of size 1, since the jobs of one pass may differ in those.
  static Dims Squeezed(const Dims& items, const Dims& dims) {
    Dims kept;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] != 1) kept.push_back(items[axis]);
    }
    return kept;
  }

  // Of a dense tensor that has one element for each result.
  static Dims ResultStrides(const Draft& draft) {
    Dims strides = draft.sizes;
    int64_t stride = 1;
    for (size_t axis = strides.size(); axis-- > 0; stride *= draft.reduced[axis] ? 1 : draft.sizes[axis]) {
      strides[axis] = draft.reduced[axis] ? 0 : stride;
    }
    return strides;
  }

  static bool IsDense(const Place& place, int64_t count) {
    const Dims& dims = place.dims();
    return Count(dims) == count && place.layout.offset == 0 && place.id_memory == kNoMemory &&
           Squeezed(place.layout.strides, dims) == Squeezed(Dense(dims).strides, dims);
  }

  // The streams of the jobs, if they agree.
  MSOPGEN_ONCE bool Gather(const Group& group, size_t position, bool rescales, Draft* draft) {
    PassPlan& plan = draft->plan;
    draft->sizes = Squeezed(group[0]->dims, group[0]->dims);
    draft->reduced = Dims(draft->sizes.size(), 0);
    draft->has_instruction = true;
    const bool is_empty = Count(draft->sizes) == 0;
    if (group.size() > 1 && (is_empty || group[0]->scans || group.back()->scans)) return false;
    std::vector<Stream> stores, counters;
    bool reads_statistics = false;
    for (const Job* job : group) {
      const auto own = [&](const Reading& operand) {
        size_t i = 0;
        while (group[i] != job && group[i]->to.memory != operand.place.memory) ++i;
        return group[i] != job ? static_cast<int64_t>(i) : -1;
      };
      const bool fuses =
          std::any_of(job->operands.begin(), job->operands.end(), [&](const Reading& o) { return own(o) >= 0; });
      const bool is_per_row = fuses && job->of_statistics;
      const Dims reduced = Squeezed(job->reduced, job->dims);
      if (!is_per_row && Squeezed(job->dims, job->dims) != Squeezed(group[0]->dims, group[0]->dims)) return false;
      if (Reduces(*job) || job->scans) {
        if (plan.folding != kNoFolding && reduced != draft->reduced) return false;
        plan.folding = kAlongRows;
        draft->reduced = reduced;
        draft->scans = job->scans;
        draft->has_instruction = draft->has_instruction && job->has_instruction;
      }
      int64_t results = 1, terms = 1;
      for (size_t axis = 0; axis < draft->sizes.size(); ++axis)
        (draft->reduced[axis] ? terms : results) *= draft->sizes[axis];
      plan.term_count = static_cast<float>(terms);
      if (is_per_row && !IsDense(job->to, results)) return false;

      const bool is_rescaled = rescales && fuses && job->follows >= 0 && (plan.served >> job->follows & 1) != 0;
      plan.results |= uint64_t{1} << job->number;
      (is_rescaled ? plan.rescaled : plan.served) |= is_empty ? 0 : uint64_t{1} << job->number;
      for (size_t i = 0; i < job->operands.size() && !is_rescaled && !is_empty; ++i) {
        const Reading& operand = job->operands[i];
        Stream load = StreamOf(operand.number, operand.place, job->dims, position);
        load.slot = operand.slot;
        load.is_statistic = IsStatistic(operand);
        if (own(operand) >= 0) {
          const bool is_same = is_per_row ? IsDense(operand.place, results)
                                          : load.strides == ResultStrides(*draft) && operand.place.layout.offset == 0;
          if (!is_same || load.access.lookup != 0 || !load.is_statistic) return false;
          load.access.arranging = kFused;
          load.access.is_copied = false;
          load.strides = load.id_strides = Dims(draft->sizes.size(), 0);
          load.shares = static_cast<size_t>(own(operand));
          plan.holds_rows = true;
        } else if (is_per_row || (operand.place.id_memory != kNoMemory && Writes(group, operand.place.id_memory))) {
          return false;
        }
        reads_statistics |= own(operand) < 0 && IsStatistic(operand);
        const auto same = [&](const Stream& other) { return other.access.number == operand.number; };
        const auto known = std::find_if(draft->streams.begin(), draft->streams.end(), same);
        if (known != draft->streams.end() && known->strides != load.strides) return false;
        if (known != draft->streams.end()) continue;
        draft->streams.push_back(load);
        if (load.access.lookup != 0 && draft->may_pick) PickInBuffer(operand, job->dims, position, draft);
      }
      stores.push_back(StoreOf(*job, is_per_row, position, *draft, rescales));
      if (is_rescaled && job->counter >= 0) {
        counters.push_back(stores.back());
        counters.back().access.number = static_cast<uint8_t>(job->counter);
        plan.results |= uint64_t{1} << job->counter;
      }
      draft->is_serial |= job->to.id_memory != kNoMemory && !(chip_.is_910b && stores.back().words == 1);
      Needs& needs = draft->needs;
      const Needs& more = job->needs;
      needs = {std::max(needs.work, more.work),
               std::max(needs.scratch, chip_.is_910b ? more.scratch : more.scratch_on_310), 0,
               std::max(needs.row_work, more.row_work), std::max(needs.row_scratch, more.row_scratch)};
    }
    draft->loads = draft->streams.size();
    for (Stream& load : draft->streams) load.shares += draft->loads;
    draft->streams.insert(draft->streams.end(), stores.begin(), stores.end());
    draft->streams.insert(draft->streams.end(), counters.begin(), counters.end());
    for (int64_t& size : draft->sizes) size = std::max<int64_t>(size, 1);
    for (size_t axis = 0; is_empty && axis < draft->sizes.size(); ++axis) {
      if (draft->reduced[axis]) draft->sizes[axis] = 1;
    }
    return !(plan.holds_rows && (reads_statistics || plan.rescaled != 0));
  }

  // Where neighbours have indices of their own, it is cheaper to copy whole rows and gather from those.
  MSOPGEN_ONCE void PickInBuffer(const Reading& operand, const Dims& dims, size_t position, Draft* draft) {
    Stream& load = draft->streams.back();
    const Memory& ids = memories_[operand.place.id_memory];
    int64_t each_row = 1, read = 1;
    for (size_t axis = 0; axis < load.strides.size(); ++axis) {
      each_row *= load.strides[axis] == 0 ? draft->sizes[axis] : 1;
      read *= load.id_strides[axis] != 0 ? draft->sizes[axis] : 1;
    }
    const Lookup& lookup = load.lookup;
    const bool is_worth = read > 1 && load.id_strides.back() != 0 && each_row * 32 >= lookup.size;
    const bool fits = lookup.stride == 1 && lookup.size > 0 && load.words == 1 &&
                      lookup.size <= (load.scratch == 0 ? kLongestTile : kLongestTile / 4);
    // All the indices are checked together, so all must be in use.
    const bool is_plain = read == ids.count && operand.place.ids.offset == 0 && lookup.element_bytes >= 4 &&
                          lookup.negatives == kCountFromEnd;
    if (!chip_.is_910b || !is_worth || !fits || !is_plain) return;
    load.access.picks = true;
    load.access.overhang = static_cast<uint16_t>(lookup.size - 1);
    load.lookup.count = ids.count;
    load.id_strides = Dims(load.strides.size(), 0);
    const Place indices = In(operand.place.id_memory, operand.place.ids);
    draft->streams.push_back(StreamOf(kIdsNumber + operand.number, indices, dims, position));
  }

  static bool Writes(const Group& group, int64_t memory) {
    return std::any_of(group.begin(), group.end(), [&](const Job* job) { return job->to.memory == memory; });
  }

  MSOPGEN_ONCE Stream StoreOf(const Job& job, bool is_per_row, size_t position, const Draft& draft, bool rescales) {
    // A statistic that no later pass reads stays in the buffer, unless the parts of a pair may have to be combined.
    bool is_kept = !Reduces(job) || rescales || position == kTrial;
    for (size_t i = position + 1; position != kTrial && i < groups_.size(); ++i) {
      for (const Job* later : groups_[i]) is_kept |= Reads(*later, job.to.memory);
    }
    is_per_row |= Reduces(job);
    Stream store = StreamOf(job.number, job.to, is_per_row ? Dims() : job.dims, is_kept ? position : kTrial);
    if (is_per_row) store.strides = ResultStrides(draft), store.id_strides = Dims(store.strides.size(), 0);
    store.access.is_per_row = is_per_row;
    store.access.is_copied = is_kept;
    store.is_total = Reduces(job) || job.scans;
    store.is_statistic = job.of_statistics;
    if (job.rounds) store.scratch = 0;
    if (job.to.id_memory != kNoMemory) {
      store.access.adding = memories_[job.to.memory].dtype == ge::DT_FLOAT ? kAddsFloats : kAddsInts;
    }
    return store;
  }

  MSOPGEN_ONCE Stream StreamOf(int64_t number, const Place& place, const Dims& dims, size_t position) {
    Stream stream = {{},    {}, Squeezed(place.layout.strides, dims), Squeezed(place.ids.strides, dims), 0, 1, 0,
                     false, 0};
    Access& access = stream.access;
    access.number = static_cast<uint8_t>(number);
    access.element_bytes = 4;
    access.offset = place.layout.offset;
    access.arranging = kPositions;
    if (place.memory == kNoMemory) return stream;
    const Memory& memory = memories_[place.memory];
    stream.memory = place.memory, stream.id_memory = place.id_memory, stream.first = place.layout.offset;
    const ge::DataType dtype = memory.dtype;
    const bool is_half = dtype == ge::DT_FLOAT16;
    access.element_bytes = static_cast<uint8_t>(memory.ElementBytes());
    access.arranging = memory.is_present ? kDirect : kAbsent;
    access.is_copied = memory.is_present;
    access.tensor = Locate(place.memory, &access.offset, position == kTrial);
    access.end = memory.port < 0 ? kFarEnd : RoundUp(memory.count * access.element_bytes, kBlockBytes);
    access.offset += place.layout.offset * access.element_bytes;
    stream.words = access.element_bytes == 8 || dtype == ge::DT_UINT16 || dtype == ge::DT_UINT32 ? 2 : 1;
    const bool is_one_cast = access.element_bytes == 4 || dtype == ge::DT_BF16 || (is_half && chip_.is_910b);
    stream.scratch = is_one_cast ? 0 : chip_.is_910b && stream.words == 1 && dtype != ge::DT_BOOL ? 1 : 2;
    if (place.id_memory == kNoMemory || !memory.is_present) return stream;
    const Memory& ids = memories_[place.id_memory];
    const bool is_unsigned = ids.dtype == ge::DT_UINT8 || ids.dtype == ge::DT_UINT16 || ids.dtype == ge::DT_UINT32;
    Lookup& lookup = stream.lookup;
    access.lookup = 1;
    lookup.element_bytes = static_cast<uint8_t>(ids.ElementBytes());
    lookup.tensor = Locate(place.id_memory, &lookup.offset, position == kTrial);
    lookup.offset += place.ids.offset * lookup.element_bytes;
    lookup.size = place.axis_size;
    lookup.stride = place.axis_stride;
    lookup.negatives = is_unsigned ? kAreLarge : place.wraps && ids.dtype != ge::DT_UINT64 ? kCountFromEnd : kAreErrors;
    return stream;
  }

  // The memory's number among the kernel's addresses, and where it starts there. It gets its room when first needed.
  MSOPGEN_ONCE uint8_t Locate(int64_t index, int64_t* offset, bool is_trial = false) {
    const Memory& memory = memories_[index];
    starts_.resize(memories_.size(), -1);
    if (memory.port < 0 && starts_[index] < 0 && !is_trial)
      starts_[index] = Reserve(memory.count * memory.ElementBytes());
    *offset = memory.port >= 0 ? 0 : starts_[index] >= 0 ? starts_[index] : index << 48;
    return static_cast<uint8_t>(memory.port < 0 ? workspace_ : memory.port);
  }

  int64_t Reserve(int64_t bytes) {
    const int64_t start = workspace_bytes_;
    workspace_bytes_ += RoundUp(bytes + kBlockBytes, 512);
    return start;
  }

  // Sends the results of a pass to the workspace in parts, and gives the pass that reduces those.
  MSOPGEN_ONCE Draft Combining(Draft* parted) {
    const PassPlan& first = parted->plan;
    Draft draft = Draft();
    const int64_t results = first.result_count / parted->layers;
    const int64_t count = first.parts * parted->layers;
    const bool is_last = parted->layers_come_last;
    draft.layers = parted->layers;
    draft.sizes = is_last ? Dims{results, count} : Dims{count, results};
    draft.reduced = {!is_last, is_last};
    draft.has_instruction = parted->has_instruction;
    draft.plan.combines = true;
    draft.plan.rescaled = first.rescaled;
    draft.plan.term_count = first.term_count;
    for (Stream& stream : parted->streams) {
      if (!stream.is_total) continue;
      Access access = Access();
      access.number = stream.access.number;
      access.tensor = stream.access.tensor;
      access.element_bytes = stream.access.element_bytes;
      access.is_copied = stream.access.is_copied;
      access.offset = stream.access.offset;
      access.end = kFarEnd;
      access.is_per_row = true;
      draft.streams.push_back(
          Stream{access, {}, ResultStrides(draft), {0, 0}, 0, stream.words, stream.scratch, true, 0});
      access.is_per_row = false;
      access.offset = stream.access.offset = Reserve(first.parts * first.result_count * access.element_bytes);
      const Stream parts = {access, {}, {draft.sizes[1], 1}, {0, 0}, 0, stream.words, stream.scratch, false, 0};
      draft.streams.insert(draft.streams.begin() + draft.loads++, parts);
      draft.plan.results |= uint64_t{1} << access.number;
    }
    JoinAxes(&draft, true);
    return draft;
  }

  Chip chip_;
  const int64_t workspace_;  // its number among the kernel's addresses
  std::vector<Group> groups_;
  Dims starts_;  // of each memory in the workspace, or -1
  int64_t workspace_bytes_ = 0;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PASSES_H_
