// The scalar pipe's data cache. Each core has its own, and only DataCacheCleanAndInvalid brings it in step with memory.
//
// The hardware may also evict a line at any time, so what is stale or unwritten here only may be so on a device.
#include "hazards.h"

namespace AscendC::emu {

class DataCache final : public Observer {
 public:
  void Observe(const Instruction& instruction) override {
    if (instruction.call == Call::kDataCacheCleanAndInvalid) return Flush(instruction);
    for (const Access& read : instruction.reads) ForEachLine(instruction, read, &DataCache::Read);
    for (const Access& write : instruction.writes) ForEachLine(instruction, write, &DataCache::Write);
  }

 private:
  // One core's copy of a line. A mask has a bit for each byte.
  struct Copy {
    uint32_t core, next;
    bool is_held = false, is_dirty = false;
    uint64_t own = 0;      // what this core wrote last
    uint64_t hidden = 0;   // of that, what memory does not have yet
    uint64_t flushed = 0;  // and what it has got since the instruction `flushed_at`
    uint64_t stale = 0;    // what others have changed since the line was taken
    uint64_t missed = 0;   // what others hid when it was taken
    uint32_t dirtied_at = 0, flushed_at = 0;
    Site dirtied = nullptr;
    Op outdated = {};
  };

  // Of a single line.
  struct Cleaning {
    Site site = nullptr;
    uint32_t number = 0;
  };

  struct Line {
    const Instruction& instruction;
    const Access& access;
    const Region& region;
    uint64_t origin, mask;
    uint32_t& first;  // of its copies; 0 ends the chain
  };

  void ForEachLine(const Instruction& instruction, const Access& access, void (DataCache::*visit)(const Line&)) {
    if (access.space != Space::GM || regions[access.allocation]->IsReadOnly()) return;
    if (chains_.size() <= static_cast<size_t>(access.allocation)) chains_.resize(access.allocation + 1);
    std::vector<uint32_t>& chains = chains_[access.allocation];
    const bool is_cached = access.way == Access::kCached;
    const uint64_t end = RoundUp(access.end, kCacheLine) / kCacheLine;
    if (is_cached && chains.size() < end) chains.resize(end);
    for (uint64_t line = access.begin / kCacheLine; line < Least<uint64_t>(end, chains.size()); ++line) {
      if (!is_cached && !chains[line]) continue;
      const uint64_t origin = line * kCacheLine, from = Most(access.begin, origin),
                     to = Least(access.end, origin + kCacheLine);
      const uint64_t mask = UINT64_MAX >> (kCacheLine - (to - from)) << (from - origin);
      (this->*visit)({instruction, access, *regions[access.allocation], origin, mask, chains[line]});
    }
  }

  Copy* Own(uint32_t first) {
    while (first && copies_[first].core != core->number) first = copies_[first].next;
    return first ? &copies_[first] : nullptr;
  }

  // The running core's copy, which a cached access takes.
  Copy* Reach(const Line& line) {
    Copy* own = Own(line.first);
    if (line.access.way != Access::kCached || (own && own->is_held)) return own;
    if (!own) {
      copies_.push_back({core->number, line.first});
      line.first = copies_.size() - 1, own = &copies_.back();
    }
    own->is_held = true;
    for (uint32_t i = line.first; i; i = copies_[i].next) {
      if (!copies_[i].hidden || copies_[i].core < machine->settled) continue;
      own->missed |= copies_[i].hidden, own->outdated = {Call::kSetValue, copies_[i].dirtied};
    }
    if (held_.size() <= core->number) held_.resize(core->number + 1);
    held_[core->number].push_back(own - copies_.data());
    return own;
  }

  void Read(const Line& line) {
    const Copy* own = Reach(line);
    const bool is_cached = line.access.way == Access::kCached;
    const uint64_t foreign = line.mask & ~(own ? own->own : 0);
    for (uint32_t i = line.first; i; i = copies_[i].next) {
      const Copy& copy = copies_[i];
      if (copy.core < machine->settled) continue;
      if (const uint64_t hidden = copy.hidden & (&copy != own ? foreign : is_cached ? 0 : line.mask)) {
        Spoil(line, hidden, Origin::kCached, {Call::kSetValue, copy.dirtied}, WhyHidden(line, copy).c_str());
      }
      if (copy.flushed & foreign && !HasFinished(copy.core, kScalarPipe, copy.flushed_at, line.instruction.pipe)) {
        Spoil(line, copy.flushed & foreign, Origin::kRace, {Call::kSetValue, copy.dirtied},
              "with no barrier between its core's DataCacheCleanAndInvalid and the read");
      }
    }
    if (const uint64_t old = is_cached ? (own->stale | own->missed) & foreign : 0) {
      Spoil(line, old, Origin::kCached, own->outdated, "and of which this core's data cache may hold an older copy");
    }
  }

  __attribute__((cold)) std::string WhyHidden(const Line& line, const Copy& copy) const {
    const std::string why =
        Format("and that may still be only in its core's data cache when %s at " MSOPGEN_AT " reads it",
               NameOf(line.instruction.op()), line.instruction.site);
    if (cleaned_.size() <= copy.core || !cleaned_[copy.core].site || cleaned_[copy.core].number < copy.dirtied_at)
      return why;
    return why +
           Format(": DataCacheCleanAndInvalid at " MSOPGEN_AT " cleans another 64-byte line", cleaned_[copy.core].site);
  }

  // A race that is known already says more.
  __attribute__((cold)) static void Spoil(const Line& line, uint64_t mask, Origin::Kind kind, Op writer,
                                          const char* why) {
    const Taint taint = NewTaint(kind, writer.site,
                                 Format("a part of %s that %s at " MSOPGEN_AT " wrote, %s", line.region.name.c_str(),
                                        NameOf(writer), writer.site, why));
    for (; mask; mask &= mask - 1) {
      Taint& landed = line.access.landing[line.origin + __builtin_ctzll(mask) - line.access.begin];
      if (!landed) landed = taint;
    }
  }

  void Write(const Line& line) {
    const Instruction& instruction = line.instruction;
    const bool is_cached = line.access.way == Access::kCached;
    uint64_t changed = 0;
    for (uint64_t left = line.mask; left; left &= left - 1) {
      const uint64_t at = line.origin + __builtin_ctzll(left);
      if (line.region.base[at] != instruction.replaced[line.access.replaced + at - line.access.begin])
        changed |= left & -left;
    }
    Copy* own = Reach(line);
    for (uint32_t i = line.first; changed && i; i = copies_[i].next) {
      Copy& copy = copies_[i];
      if ((&copy == own && is_cached) || copy.core < machine->settled) continue;
      // Two cached writes with no order between them are found with the other races.
      if (copy.is_dirty && (!is_cached || HasFinished(copy.core, kScalarPipe, copy.dirtied_at, kScalarPipe))) {
        ReportUndoing(line, {Call::kSetValue, copy.dirtied}, instruction.op(), copy.core);
      }
      if (copy.is_held) copy.stale |= changed, copy.outdated = instruction.op();
      copy.own &= ~changed, copy.hidden &= ~changed, copy.flushed &= ~changed;
    }
    if (!is_cached) return;
    own->stale &= ~line.mask, own->missed &= ~line.mask;
    if (own->stale) ReportUndoing(line, instruction.op(), own->outdated, core->number);
    own->is_dirty = true, own->own |= line.mask, own->hidden |= changed;
    own->dirtied = instruction.site, own->dirtied_at = instruction.number;
  }

  __attribute__((cold)) static void ReportUndoing(const Line& line, Op cached, Op other, uint32_t holder) {
    Report(Check::kCacheLineRace, Severity::kError, {line.instruction.site, &line.region.name},
           "%s at " MSOPGEN_AT
           " leaves bytes %lu to %lu of %s in the data cache of %s, and writing that line back "
           "can undo what %s at " MSOPGEN_AT " writes to it",
           NameOf(cached), cached.site, line.origin, line.origin + kCacheLine, line.region.name.c_str(),
           CoreName(holder).c_str(), NameOf(other), other.site);
  }

  void Flush(const Instruction& instruction) {
    const auto release = [&](Copy& copy) {
      if (copy.hidden) copy.flushed |= copy.hidden, copy.flushed_at = instruction.number;
      copy.is_held = copy.is_dirty = false, copy.hidden = copy.stale = copy.missed = 0;
    };
    if (instruction.operands.empty()) {
      if (held_.size() <= core->number) return;
      for (uint32_t number : held_[core->number]) release(copies_[number]);
      return held_[core->number].clear();
    }
    cleaned_.resize(Most<size_t>(cleaned_.size(), core->number + 1));
    cleaned_[core->number] = {instruction.site, instruction.number};
    const Port& port = instruction.operands[0];
    if (static_cast<size_t>(port.allocation) >= chains_.size()) return;
    const std::vector<uint32_t>& chains = chains_[port.allocation];
    const uint64_t line = (port.address - reinterpret_cast<uintptr_t>(regions[port.allocation]->base)) / kCacheLine;
    if (Copy* own = line < chains.size() ? Own(chains[line]) : nullptr) release(*own);
  }

  std::vector<Copy> copies_{1};
  std::vector<std::vector<uint32_t>> chains_;  // by allocation and line
  std::vector<std::vector<uint32_t>> held_;    // by core
  std::vector<Cleaning> cleaned_;              // the last of each core
};

}  // namespace AscendC::emu
