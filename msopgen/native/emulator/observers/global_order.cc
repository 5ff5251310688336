// Races in global memory, between cores and between the pipes of one.
//
// Copies move whole blocks, so they often read bytes that nobody needs. A read that races is therefore no finding yet:
// what it got is tainted, and becomes one if it is used.
#include "hazards.h"
#include "history.h"

namespace AscendC::emu {

class GlobalOrder final : public Observer {
 public:
  void Observe(const Instruction& instruction) override {
    for (const Access& read : instruction.reads) {
      if (Matters(read)) ForEachPage(instruction, read, &GlobalOrder::Read);
    }
    for (const Access& write : instruction.writes) {
      if (Matters(write)) ForEachPage(instruction, write, &GlobalOrder::Write);
    }
  }

 private:
  // The part of an access that lies in one page.
  struct Part {
    const Instruction& instruction;
    const Access& access;
    const Region& region;
    Page& page;
    uint64_t origin;  // of the page
    uint16_t begin, end;
    uint32_t touch;

    bool Meets(const Span& span) const { return span.begin < end && begin < span.end; }
    uint64_t From(const Span& span) const { return origin + Most(span.begin, begin); }
    uint64_t To(const Span& span) const { return origin + Least(span.end, end); }
    bool Changes(const Span& span) const { return Changed(instruction, access, region.base, From(span), To(span)); }
    Span As(Span::Use use) const { return {begin, end, touch, use}; }
  };

  // A write to an input is an error in itself.
  static bool Matters(const Access& access) {
    return access.space == Space::GM && !regions[access.allocation]->IsReadOnly();
  }

  void ForEachPage(const Instruction& instruction, const Access& access, void (GlobalOrder::*visit)(const Part&)) {
    const uint32_t touch = history_.TouchOf(instruction, access.way);
    for (uint64_t origin = access.begin / Page::kBytes * Page::kBytes; origin < access.end; origin += Page::kBytes) {
      (this->*visit)({instruction, access, *regions[access.allocation], history_.PageOf(access.allocation, origin),
                      origin, static_cast<uint16_t>(Most(access.begin, origin) - origin),
                      static_cast<uint16_t>(Least<uint64_t>(access.end - origin, Page::kBytes)), touch});
    }
  }

  bool Follows(const Part& part, const Span& span) const {
    const Touch& touch = history_[span];
    const Pipe pipe = part.instruction.pipe;
    if (span.touch == part.touch || HasFinished(touch.core, touch.pipe, touch.number, pipe)) return true;
    if (touch.core != core->number || !FollowsAnyway(touch.pipe, pipe)) return false;
    WaitAsCompiled(touch.pipe, pipe);
    return true;
  }

  // Where several wrote the same values, it is enough to follow one of them.
  bool FollowsRewrite(const Part& part, const Span& write) const {
    uint64_t covered = part.From(write);
    for (bool grew = part.page.has_shared_writes; grew && covered < part.To(write);) {
      grew = false;
      for (const Span& span : part.page.shared) {
        if (span.use != Span::kRewrite || part.origin + span.begin > covered || part.origin + span.end <= covered)
          continue;
        if (Follows(part, span)) covered = part.origin + span.end, grew = true;
      }
    }
    return covered >= part.To(write);
  }

  void Read(const Part& part) {
    const std::vector<Span>& writes = part.page.writes;
    for (size_t i = part.page.FirstWrite(part.begin); i < writes.size() && part.Meets(writes[i]); ++i) {
      if (!Follows(part, writes[i]) && !FollowsRewrite(part, writes[i])) Spoil(part, writes[i]);
    }
    for (size_t i = 0; part.page.has_shared_writes && i < part.page.shared.size(); ++i) {
      const Span& span = part.page.shared[i];
      if (span.use == Span::kAtomic && part.Meets(span) && !Follows(part, span)) Spoil(part, span);
    }
    history_.Share(part.page, part.As(Span::kRead));
    if (machine->trial) SpoilOvertaken(part);
  }

  void SpoilOvertaken(const Part& part) const {
    const auto& reads = machine->trial->doubts.reads;
    if (reads.size() <= core->number) return;
    const Touch& touch = history_[part.As(Span::kRead)];
    for (const OvertakenRead& read : reads[core->number]) {
      if (read.site != touch.op.site || read.number != touch.number || read.allocation != part.access.allocation)
        continue;
      const uint64_t begin = Most(read.begin, part.origin + part.begin), end = Least(read.end, part.origin + part.end);
      if (begin < end) FillWords(part.access.landing + (begin - part.access.begin), end - begin, read.taint);
    }
  }

  // Whether that read's bytes were used is left to a trial. Those that nobody had written are tainted already.
  __attribute__((cold)) void DoubtRead(const Part& part, const Span& span) const {
    constexpr size_t kMostOfCore = 256;
    const Touch& touch = history_[span];
    const uint64_t begin = part.From(span), end = part.To(span);
    const bool is_own = touch.core == core->number;
    if (machine->trial || (is_own && touch.pipe == kScalarPipe) || !part.Changes(span)) return;
    if (part.region.starts_empty && AllEqual(part.region.authors + begin, end - begin, 0)) return;
    auto& cores = machine->doubts.reads;
    cores.resize(Most<size_t>(cores.size(), touch.core + 1));
    std::vector<OvertakenRead>& reads = cores[touch.core];
    OvertakenRead* last = reads.empty() ? nullptr : &reads.back();
    if (last && last->site == touch.op.site && last->number == touch.number &&
        last->allocation == part.access.allocation && last->end == begin) {
      last->end = end;
    } else if (reads.size() < kMostOfCore) {
      const Op writer = part.instruction.op();
      const std::string detail = Format(
          "a part of %s that %s at " MSOPGEN_AT " may still be reading when %s%s at " MSOPGEN_AT " overwrites it: %s",
          part.region.name.c_str(), NameOf(touch.op), touch.op.site, is_own ? "" : "another core's ", NameOf(writer),
          writer.site, is_own ? MissingOrder(touch.pipe, part.instruction.pipe).c_str() : "no barrier is between them");
      reads.push_back({touch.op.site, touch.number, part.access.allocation, begin, end,
                       NewTaint(is_own ? Origin::kUnordered : Origin::kRace, writer.site, detail)});
    }
  }

  __attribute__((cold)) void Spoil(const Part& part, const Span& write) {
    const Touch& touch = history_[write];
    const bool is_own = touch.core == core->number;
    const bool is_product = touch.op.call == Call::kIterateAll || touch.op.call == Call::kIterateBatch;
    const std::string detail =
        is_own ? Format("a part of %s that %s at " MSOPGEN_AT " may still be writing when %s at " MSOPGEN_AT
                        " reads it: %s",
                        part.region.name.c_str(), NameOf(touch.op), touch.op.site, NameOf(part.instruction.op()),
                        part.instruction.site,
                        is_product ? Format("no Wait%s orders them", NameOf(touch.op)).c_str()
                                   : MissingOrder(touch.pipe, part.instruction.pipe).c_str())
               : Format("a part of %s that %s core wrote at " MSOPGEN_AT ", and that %s at " MSOPGEN_AT
                        " read with no barrier between them",
                        part.region.name.c_str(), IdOf(touch.core).kind == CoreKind::kCube ? "a cube" : "another",
                        touch.op.site, NameOf(part.instruction.op()), part.instruction.site);
    FillWords(part.access.landing + (part.From(write) - part.access.begin), part.To(write) - part.From(write),
              NewTaint(is_own ? Origin::kUnordered : Origin::kRace, touch.op.site, detail));
    if (!is_own) history_.AddClocks(touch, core->glimpsed);
  }

  // With the running core's atomic copy.
  bool Commutes(const Span& span) const {
    const Touch& touch = history_[span];
    return span.use == Span::kAtomic && touch.atomic_call == core->atomic_call &&
           touch.atomic_type == core->atomic_type;
  }

  static bool MeetsAtomics(const Part& part) {
    for (const Span& span : part.page.shared) {
      if (span.use == Span::kAtomic && part.Meets(span)) return true;
    }
    return part.access.way == Access::kAtomic;
  }

  void Write(const Part& part) {
    const bool is_atomic = part.access.way == Access::kAtomic;
    if (part.access.way == Access::kCached) CheckCacheLine(part);
    // What it leaves as it was stays its first writer's. The rest becomes its own.
    rewritten_.clear();
    const std::vector<Span>& writes = part.page.writes;
    for (size_t i = part.page.FirstWrite(part.begin); i < writes.size() && part.Meets(writes[i]); ++i) {
      const Span& span = writes[i];
      const bool is_same = !is_atomic && !part.Changes(span);
      if (is_same)
        rewritten_.push_back({Most(span.begin, part.begin), Least(span.end, part.end), part.touch, Span::kRewrite});
      if (!Follows(part, span)) ReportWrites(part, span, is_same);
    }
    for (const Span& span : part.page.shared) {
      if (!part.Meets(span) || (is_atomic && Commutes(span)) || Follows(part, span)) continue;
      if (span.use == Span::kRead) {
        DoubtRead(part, span);
      } else {
        ReportWrites(part, span, !is_atomic && span.use == Span::kRewrite && !part.Changes(span));
      }
    }
    if (is_atomic) return history_.Share(part.page, part.As(Span::kAtomic));
    uint16_t begin = part.begin;
    for (const Span& span : rewritten_) {
      if (begin < span.begin) part.page.Overwrite({begin, span.begin, part.touch, Span::kWrite});
      history_.Share(part.page, span);
      begin = span.end;
    }
    if (begin < part.end) part.page.Overwrite({begin, part.end, part.touch, Span::kWrite});
  }

  __attribute__((cold)) void ReportWrites(const Part& part, const Span& span, bool is_same) const {
    const Touch& touch = history_[span];
    const Instruction& instruction = part.instruction;
    if (touch.core != core->number) {
      const int atomics = (touch.way == Access::kAtomic) + (part.access.way == Access::kAtomic);
      Finding& finding =
          Report(Check::kWriteRace, is_same ? Severity::kNote : Severity::kError, {instruction.site, &part.region.name},
                 "%s writes bytes %lu to %lu of %s, and so does %s at " MSOPGEN_AT ", %s", NameOf(instruction.op()),
                 part.From(span), part.To(span), part.region.name.c_str(), CoreName(touch.core).c_str(), touch.op.site,
                 is_same        ? "with the same values"
                 : atomics == 2 ? "in another atomic mode, so their order matters"
                 : atomics == 1 ? "only one of them atomically"
                                : "with other values")
              .finding;
      if (atomics == 2) {
        finding.remedy = "call SyncAll between the copies of one atomic mode and those of the other";
      } else if (!is_same && finding.count == 1 && MeetsAtomics(part)) {
        finding.remedy = "clear the bytes first, and call SyncAll between the clearing and the atomic copies";
      }
    } else if (!is_same) {
      Report(Check::kMissingSync, Severity::kError, {instruction.site, &part.region.name},
             "%s writes bytes %lu to %lu of %s while %s at " MSOPGEN_AT " may still be writing them: %s",
             NameOf(instruction.op()), part.From(span), part.To(span), part.region.name.c_str(), NameOf(touch.op),
             touch.op.site, MissingOrder(touch.pipe, instruction.pipe).c_str());
    }
  }

  void CheckCacheLine(const Part& part) const {
    const uint32_t line = part.begin / kCacheLine * kCacheLine;
    const std::vector<Span>& writes = part.page.writes;
    for (size_t i = part.page.FirstWrite(line); i < writes.size() && writes[i].begin < line + kCacheLine; ++i) {
      if (part.Meets(writes[i]) && (!part.Changes(writes[i]) || !Follows(part, writes[i]))) return;
    }
    for (size_t i = part.page.FirstWrite(line); i < writes.size() && writes[i].begin < line + kCacheLine; ++i) {
      const Touch& touch = history_[writes[i]];
      if ((touch.way != Access::kCached && !HasDataCache()) || touch.core == core->number || Follows(part, writes[i]))
        continue;
      Report(Check::kCacheLineRace, Severity::kError, {part.instruction.site, &part.region.name},
             "%s writes byte %lu of %s, and %s writes the same cache line, bytes %lu to %lu, at " MSOPGEN_AT,
             NameOf(part.instruction.op()), part.origin + part.begin, part.region.name.c_str(),
             CoreName(touch.core).c_str(), part.origin + line, part.origin + line + kCacheLine, touch.op.site);
      return;
    }
  }

  History history_;
  std::vector<Span> rewritten_;
};

}  // namespace AscendC::emu
