// Tallies what the scalar pipe does between two instructions of other pipes: its accesses, and its basic blocks.
#ifndef MSOPGEN_EMULATOR_SCALAR_WORK_H_
#define MSOPGEN_EMULATOR_SCALAR_WORK_H_

#include "skimmed.h"

namespace AscendC::emu {

// What the recorder keeps for a core.
struct RecordedCore {
  uint32_t number;
  BufferUses unseen[kPipes + 1];  // by each pipe, since the scalar pipe last waited for it
  std::vector<uint64_t> cache;    // the line that each place of the scalar pipe's cache holds
  uint64_t work = 0;
};

class ScalarWork {
 public:
  explicit ScalarWork(Forms& forms) : forms_(forms) {}

  // Cores take turns, and the tallies are of one at a time.
  void For(RecordedCore& owner) {
    if (&owner != owner_) Flush(), owner_ = &owner;
  }
  void Ended() { Flush(), owner_ = nullptr; }

  // Reads in one basic block, with no write between them, are issued together and waited for once.
  void AddBlock(Site site) {
    has_waited_ = has_missed_ = false;
    Count(Find(site, kBlock, 0, false, true), 1);
  }

  void AddGlobal(Site site, int32_t region, const uint8_t* at, uint32_t size, bool writes, bool is_raw = false) {
    Tally& tally = Find(site, region, size, writes, is_raw);
    if (IsCounted(tally, writes, is_raw)) return;
    const uint64_t line = (uint64_t(region + 1) << 40 | (region == kNowhere ? 0 : at - regions[region]->base)) / 64 + 1;
    uint64_t& kept = owner_->cache[(line * kSpreader >> 32) * owner_->cache.size() >> 32];
    uint64_t value = 1;
    if (kept != line) {
      kept = line, value += kMiss + (has_missed_ && !writes ? 0 : kWait), has_missed_ = true;
      Mix(addresses, line);
      // A read counts too, since it may have lent a reference.
      if (region != kNowhere) coverage.Add(region, at - regions[region]->base, 1);
    }
    if (size > 8 && region != kNowhere) coverage.Add(region, at - regions[region]->base, size);
    Reached(tally, at, value, writes);
  }

  void AddLocal(Site site, int32_t buffer, const uint8_t* at, bool writes, bool is_raw = false) {
    uint8_t follows = 0;
    for (const Pipe pipe : {kVectorPipe, kInPipe, kOutPipe}) {
      const uint64_t bit = is_raw || !core->auto_sync ? 0 : BufferUses::BitOf(buffer);
      if (owner_->unseen[pipe].Meets(bit, writes ? bit : 0)) follows |= 1 << pipe, owner_->unseen[pipe] = {};
    }
    if (follows) Follow(site, writes, follows);
    Tally& tally = Find(site, kLocal, 0, writes, is_raw);
    if (IsCounted(tally, writes, is_raw)) return;
    const bool waits = !writes && !has_waited_;
    has_waited_ = true;
    Reached(tally, at, 1 + (waits ? kWait : 0), writes);
  }

  // Whether a plain load or store is by a reference from `operator()`, which has been counted as a read.
  bool IsLent(const uint8_t* at, bool writes) {
    for (Recent& recent : recent_) {
      if (recent.at != at) continue;
      if (writes && recent.waited && recent.tally->allocation == kLocal) recent.tally->value -= kWait;
      if (writes) has_waited_ = has_missed_ = false;
      return recent = {}, true;
    }
    return false;
  }

  // A few blocks with no access only lead from one call to the next, which is in the cost of a call.
  void Flush() {
    if (open_.empty()) return;
    uint64_t blocks = 0, accesses = 0;
    for (const Tally* tally : open_) (tally->allocation == kBlock ? blocks : accesses) += tally->value % kWait;
    const bool is_kept = accesses || blocks >= kFewBlocks;
    for (Tally* tally : open_) {
      if (is_kept && tally->form == kNoForm) tally->form = FormOf(*tally, 0);
      if (is_kept) Keep(tally->form, tally->value);
      tally->value = 0;
    }
    open_.clear();
    if (!is_kept) return;
    for (Recent& recent : recent_) recent.waited = false;
    owner_->work += accesses + blocks / 2, machine->result.recording.scalar_steps += accesses + blocks;
  }

  uint64_t addresses = 0;  // a hash of the lines that were fetched
  Coverage coverage;

 private:
  static constexpr int32_t kLocal = -2, kBlock = -3;
  static constexpr uint32_t kNoForm = UINT32_MAX, kTallies = 1 << 12, kFewBlocks = 64;
  static constexpr uint64_t kWait = 1 << 21, kMiss = kWait << 21;  // a value has three counts, as a Track says

  struct Tally {
    Site site;
    uint64_t value;
    int32_t allocation;
    uint32_t form, size;
    bool writes, is_raw;
  };
  struct Recent {
    const uint8_t* at;
    Tally* tally;
    bool waited;
  };

  // A launch that computes also announces a raw access, and the write after a read through `operator()`.
  static bool IsCounted(const Tally& tally, bool writes, bool is_raw) {
    return tally.writes != writes || tally.is_raw != is_raw;
  }

  Tally& Find(Site site, int32_t allocation, uint32_t size, bool writes, bool is_raw) {
    for (uint32_t at = (reinterpret_cast<uintptr_t>(site) + allocation) * kSpreader >> 52;; at = (at + 1) % kTallies) {
      Tally& tally = tallies_[at];
      if (tally.site == site && tally.allocation == allocation) return tally;
      if (tally.site) continue;
      if (++used_ < kTallies / 2) return tally = {site, 0, allocation, kNoForm, size, writes, is_raw};
      return Forget(), Find(site, allocation, size, writes, is_raw);
    }
  }

  __attribute__((cold, noinline)) void Forget() {
    Flush();
    tallies_.assign(kTallies, {}), used_ = 0;
    for (Recent& recent : recent_) recent = {};
  }

  void Count(Tally& tally, uint64_t value) {
    if (!tally.value) open_.push_back(&tally);
    if ((tally.value += value) & kWait / 2) Flush();
  }

  void Reached(Tally& tally, const uint8_t* at, uint64_t value, bool writes) {
    if (writes) has_waited_ = has_missed_ = false;
    if (!writes && !tally.is_raw) recent_[next_++ % Loan::kMost] = {at, &tally, (value & kWait) != 0};
    Count(tally, value);
  }

  // A step of no accesses, which only waits for the pipes.
  __attribute__((noinline)) void Follow(Site site, bool writes, uint8_t follows) {
    Flush();
    Keep(FormOf({site, 0, kLocal, kNoForm, 0, writes, false}, follows), 0);
    has_waited_ = false;
  }

  uint32_t FormOf(const Tally& tally, uint8_t follows) {
    const Step step = {tally.site, tally.writes ? Call::kSetValue : Call::kGetValue, Step::kScalar, kScalarPipe};
    if (tally.allocation == kBlock) return forms_.Of(step, 0, nullptr, 0, "arithmetic");
    const bool is_local = tally.allocation == kLocal;
    const Port port = {0, is_local ? Space::UB : Space::GM, tally.writes, 8, 0, 0, !is_local, tally.allocation,
                       tally.size};
    return forms_.Of(step, follows, &port, 1, !tally.is_raw ? nullptr : tally.writes ? "a raw write" : "a raw read");
  }

  void Keep(uint32_t form, uint64_t value) {
    msopgen::emulator::Stream::Core& track = machine->result.stream.cores[owner_->number];
    track.words.push_back(form << 8), track.values.push_back(value);
  }

  Forms& forms_;
  RecordedCore* owner_ = nullptr;
  std::vector<Tally> tallies_ = std::vector<Tally>(kTallies);
  std::vector<Tally*> open_;
  Recent recent_[Loan::kMost] = {};
  uint32_t used_ = 0, next_ = 0;
  bool has_waited_ = false, has_missed_ = false;
};

}  // namespace AscendC::emu

#endif
