// What can still be learnt of a launch that does not compute.
#ifndef MSOPGEN_EMULATOR_SKIMMED_H_
#define MSOPGEN_EMULATOR_SKIMMED_H_

#include <cerrno>
#include <unordered_map>
#include <unordered_set>

#include "forms.h"

namespace AscendC::emu {

// A hash of all that each comparison was given. If another seed changes it, the comparison depends on data.
class Comparisons {
 public:
  void Add(Site site, uint64_t a, uint64_t b) {
    // The compiler compares a root's argument with 0, and then has the C library set errno for a negative one.
    if (with_zero_ && errno == EDOM) with_zero_->guards_root = true;
    Recent& recent = recent_[reinterpret_cast<uintptr_t>(site) * kSpreader >> 56];
    if (recent.site != site) recent = {site, &seen_[site]};
    Mix(recent.seen->hash, a + 1), Mix(recent.seen->hash, b);
    with_zero_ = a && b ? nullptr : recent.seen;
    if (with_zero_) errno = 0;
  }

  void Report(std::vector<msopgen::emulator::Comparison>& to) const {
    for (const auto& [site, seen] : seen_) {
      to.push_back({msopgen::emulator::FrameOf(site), static_cast<int64_t>(seen.hash >> 1), seen.guards_root});
    }
  }

 private:
  struct Seen {
    uint64_t hash;
    bool guards_root;
  };
  struct Recent {
    Site site;
    Seen* seen;
  };
  Recent recent_[256] = {};
  std::unordered_map<Site, Seen> seen_;
  Seen* with_zero_ = nullptr;  // the latest, if it was with 0
};

// Which pieces of each output may have been written. A byte of state for each byte would not fit at these sizes.
class Coverage {
 public:
  void Add(int32_t region, uint64_t offset, uint64_t length) {
    if (!length || !IsWatched(region) || offset >= regions[region]->bytes) return;
    std::vector<uint64_t>& bits = BitsOf(region);
    const uint64_t last = (Least(offset + length, regions[region]->bytes) - 1) / kPiece;
    for (uint64_t piece = offset / kPiece; piece <= last; ++piece) bits[piece / 64] |= uint64_t{1} << piece % 64;
  }

  // Unless it `is_exact`, any piece may have been written.
  void Add(const Port& port, bool is_exact) {
    if (!port.writes || !IsWatched(port.allocation)) return;
    if (!is_exact) return void(unknown_.insert(port.allocation));
    const uint64_t offset = port.address - reinterpret_cast<uintptr_t>(regions[port.allocation]->base);
    if (port.stride == port.length) return Add(port.allocation, offset, port.bursts * port.length);
    for (uint64_t i = 0; i < port.bursts; ++i) Add(port.allocation, offset + i * port.stride, port.length);
  }

  // At least so many bytes.
  uint64_t Unwritten(int32_t region) {
    if (!IsWatched(region) || unknown_.count(region)) return 0;
    uint64_t written = 0;
    for (const uint64_t word : BitsOf(region)) written += __builtin_popcountll(word) * kPiece;
    return regions[region]->bytes - Least(written, regions[region]->bytes);
  }

 private:
  static constexpr uint64_t kPiece = 512;

  static bool IsWatched(int32_t number) {
    const Region* region = number == kNowhere || Computes() ? nullptr : regions[number];
    return region && region->role == msopgen::emulator::Role::kOutput && !region->partly_written;
  }

  std::vector<uint64_t>& BitsOf(int32_t region) {
    if (bits_.size() < regions.size()) bits_.resize(regions.size());
    if (bits_[region].empty()) bits_[region].resize(regions[region]->bytes / kPiece / 64 + 1);
    return bits_[region];
  }

  std::vector<std::vector<uint64_t>> bits_;  // by region
  std::unordered_set<int32_t> unknown_;
};

}  // namespace AscendC::emu

#endif
