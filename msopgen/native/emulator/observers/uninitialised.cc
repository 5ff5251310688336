// Which bytes of global memory have been written, and whether a result is made of anything else.
// Taint travels with the data, inside the instructions.
#include <string_view>

#include "../machine/state.h"

namespace AscendC::emu {

class Authorship final : public Observer {
 public:
  Authorship() {
    for (const Region* region : regions) {
      if (region && region->written) return;
    }
    authors.resize(2);
  }

  void CoreStarts() override { own_.resize(Most<size_t>(own_.size(), core->number + 1)); }

  void Observe(const Instruction& instruction) override {
    for (const Access& write : instruction.writes) {
      if (write.space != Space::GM) continue;
      FillWords(regions[write.allocation]->authors + write.begin, write.end - write.begin, AuthorAt(instruction.site));
    }
  }

  // Where pointers are not followed, one can have changed the slack unseen.
  void LaunchEnds() override {
    if (!machine->stopped) CheckTails();
    for (Region* region : regions) {
      if (!region || machine->stopped) continue;
      const uint64_t first = RoundUp(region->bytes, kBlock), end = region->bytes + kSlack - 2;
      if (AllEqual(reinterpret_cast<const uint16_t*>(region->base + first), (end - first) / 2, kPoison)) continue;
      uint64_t at = first;
      while (at < end && (region->IsUnwritten(at) || region->authors[at])) ++at;
      if (at == end) continue;
      Report(region->role == Role::kWorkspace ? Check::kWorkspaceOverrun : Check::kGlobalOverrun, Severity::kError,
             {nullptr, &region->name}, "a pointer writes byte %lu of %s, which has %lu",
             at, region->name.c_str(), region->bytes);
      Poison(region->base + first, end - first);
    }
  }

 private:
  // Such an array holds the caller's values and no poison, so only this shows that a part of it was missed.
  static void CheckTails() {
    for (const DroppedTail& tail : machine->doubts.tails) {
      const Region& region = *regions[tail.allocation];
      uint64_t at = tail.begin;
      while (at < Least(tail.end, region.bytes) && region.authors[at]) ++at;
      if (at >= Least(tail.end, region.bytes)) continue;
      Report(Check::kNeverWritten, Severity::kError, {tail.site, &region.name},
             "DataCopy leaves out the tail of its count, and nothing else writes element %lu of %s",
             at / region.element_bytes, region.name.c_str());
    }
  }

  uint16_t AuthorAt(Site site) {
    std::vector<uint16_t>& own = own_[core->number];
    for (uint16_t number : own) {
      if (authors[number].site == site) return number;
    }
    if (authors.size() > UINT16_MAX) return 1;
    own.push_back(authors.size());
    authors.push_back({site, core->kind, static_cast<int32_t>(core->index)});
    return own.back();
  }

  std::vector<std::vector<uint16_t>> own_;  // by core
};

// Where pointers are not followed, as with the sanitizers, a write to an input shows only in the contents.
class InputGuard final : public Observer {
 public:
  InputGuard() {
    for (const Region* region : regions) {
      if (region && region->role == Role::kInput && Computes() && !machine->trial)
        inputs_.push_back({region, HashOf(*region)});
    }
  }

  void Observe(const Instruction&) override {}

  void LaunchEnds() override {
    for (const auto& [region, hash] : inputs_) {
      if (machine->stopped || IsReported(*region) || HashOf(*region) == hash) continue;
      Report(Check::kInputWritten, Severity::kError, {nullptr, &region->name}, "a pointer writes to %s",
             region->name.c_str());
    }
  }

 private:
  static size_t HashOf(const Region& region) {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(region.base), region.bytes});
  }

  static bool IsReported(const Region& region) {
    for (const Recorded& known : findings) {
      if (known.check == Check::kInputWritten && known.finding.message.find(region.name) != std::string::npos)
        return true;
    }
    return false;
  }

  std::vector<std::pair<const Region*, size_t>> inputs_;
};

namespace {

void Blame(Recorded& recorded, const Author& author) {
  recorded.finding.kind = author.kind, recorded.finding.core = author.core;
}

// A launch that is given a pointer to bytes does not say what the elements are.
const char* UnitOf(const Region& region) { return region.element_bytes > 1 ? "element" : "byte"; }

// What is left when a value or two go out as a whole block: each such block starts well, and at least half is unfilled.
bool IsPadding(const Region& region, uint64_t begin, uint64_t end) {
  for (uint64_t at = begin; at < end; at += kBlock) {
    const Taint* block = region.taints + at;
    const uint64_t size = Least(end - at, kBlock), good = SameAsFirst(block, size);
    if (block[0]) return false;
    if (good == size) continue;
    if (size < kBlock || good > kBlock / 2 || !AllEqual(block + good, size - good, block[good])) return false;
    if (CheckOf(block[good]) != Check::kUninitialised || OriginOf(block[good]).kind >= Origin::kUnset) return false;
  }
  return true;
}

void CheckTaints(const Region& region, uint64_t begin, uint64_t end, bool may_be_padded) {
  if (AllEqual(region.taints + begin, end - begin, 0)) return;
  const uint64_t size = region.element_bytes;
  uint64_t count = 0, first = begin;
  for (uint64_t at = begin; at < end; at += size) count += !AllEqual(region.taints + at, Least(size, end - at), 0);
  while (!region.taints[first]) ++first;
  Author author = authors[region.authors[first]];
  if (!author.site) author.site = OriginOf(region.taints[first]).site;  // a pointer wrote it
  const Severity severity = may_be_padded && IsPadding(region, begin, end) ? Severity::kWarning : Severity::kError;
  Recorded& recorded =
      Report(CheckOf(region.taints[first]), severity, {author.site, &region.name},
             "%lu of the %lu %ss of %s, first %s %lu, depend on %s", count, (end - begin) / size, UnitOf(region),
             region.name.c_str(), UnitOf(region), first / size, Describe(region.taints[first]).c_str());
  Blame(recorded, author);
  if (OriginOf(region.taints[first]).kind != Origin::kUncleared) return;
  recorded.finding.remedy =
      "clear it first, with InitOutput and then SyncAll; if the caller clears an output, give the test `out_values`";
}

void CheckCoverage(const Region& region, uint64_t begin, uint64_t stop, bool may_be_padded) {
  // One byte that a raw pointer wrote may well equal the poison, so then a hole must be longer to be believed.
  const uint64_t size = region.element_bytes, shortest = size == 1 && !region.written ? 4 : size;
  uint64_t count = 0, first = 0;
  for (uint64_t at = begin; at < stop;) {
    uint64_t end = at;
    while (end < stop && !region.authors[end] && region.base[end] == PoisonAt(end)) ++end;
    if (end == at) {
      at += at + 64 <= stop && region.authors[at] && AllEqual(region.authors + at, 64, region.authors[at]) ? 64 : 1;
      continue;
    }
    const uint64_t hole = end / size - Least(RoundUp(at, size), end) / size;
    if (hole && end - at >= Least(shortest, stop - begin)) {
      if (count == 0) first = RoundUp(at, size);
      count += hole;
      // Padding fills up the block or cache line of a value or two. What DataCopy leaves out starts with a block.
      may_be_padded &= at % kBlock && end % kBlock == 0 && end - at >= kBlock / 2 && end - at < kCacheLine;
    }
    at = end;
  }
  if (count == 0) return;
  // The write that stopped short is the best line to show.
  const Author& before = authors[first ? region.authors[first - 1] : 0];
  Blame(Report(Check::kNeverWritten, may_be_padded ? Severity::kWarning : Severity::kError, {before.site, &region.name},
               "%lu of the %lu %ss of %s are never written, first %s %lu%s", count, (stop - begin) / size,
               UnitOf(region), region.name.c_str(), UnitOf(region), first / size,
               before.site ? ", just after those that this line writes" : ""),
        before);
}

}  // namespace
}  // namespace AscendC::emu

std::vector<msopgen::emulator::Finding> msopgen::emulator::Inspect(const void* address, uint64_t bytes,
                                                                   bool may_be_padded) {
  using namespace AscendC::emu;
  const DeviceLock lock;
  const Global start = Locate(address);
  if (start.region == kNowhere) return {};
  const Region& region = *regions[start.region];
  const uint64_t begin = Least<uint64_t>(start.at - region.base, region.bytes),
                 end = Least(begin + bytes, region.bytes);
  if (region.tainted) CheckTaints(region, begin, end, may_be_padded);
  if (region.starts_empty && !region.partly_written) CheckCoverage(region, begin, end, may_be_padded);
  return TakeFindings();
}
