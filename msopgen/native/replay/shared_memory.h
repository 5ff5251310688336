// Global memory as all cores share it: L2, and the bandwidths of L2 and HBM.
#ifndef MSOPGEN_REPLAY_MEMORY_H_
#define MSOPGEN_REPLAY_MEMORY_H_

#include <algorithm>

#include "messages.h"

namespace msopgen::replay {

// A core's copies are not served in the order of time, since its pipes drift apart. So they book slices of time.
class Calendar {
 public:
  // When work that takes `length` of the whole bandwidth ends.
  double Book(double start, double length) {
    if (length <= 0) return start;
    for (int64_t number = start / kSlice;; ++number) {
      Slice& slice = slices_[number % kSlices];
      if (slice.number != number) slice = {number, 0};
      const double taken = std::min(length, kSlice - slice.used);
      slice.used += taken, length -= taken;
      if (length <= 0) return number * kSlice + slice.used;
    }
  }

  // The share of the bandwidth that was in use over the last microsecond.
  double Load(double time) const {
    double used = 0;
    for (int64_t last = time / kSlice, number = std::max<int64_t>(last - 1 / kSlice, 0); number < last; ++number) {
      if (slices_[number % kSlices].number == number) used += slices_[number % kSlices].used;
    }
    return used;
  }

 private:
  static constexpr double kSlice = 0.25;
  static constexpr int64_t kSlices = 1 << 16;
  struct Slice {
    int64_t number = -1;
    double used = 0;
  };
  std::vector<Slice> slices_{kSlices};
};

struct Address {
  uint64_t extent, offset;
};

// Calls `visit` with the offset and length of each run of consecutive bytes.
template <typename Visit>
void ForRuns(const Cost& cost, uint64_t offset, uint64_t size, Visit visit) {
  const bool is_whole = cost.stride == cost.length || cost.bursts == 1;
  const uint64_t length = is_whole ? cost.bursts * cost.length : cost.length;
  for (int64_t i = 0; length && i < (is_whole ? 1 : cost.bursts); ++i, offset += cost.stride) {
    if (offset < size) visit(offset, std::min(length, size - offset));
  }
}

class Memory {
 public:
  struct Service {
    double end, latency;
    double off_grid, contested;  // the time lost
  };

  // Tensors start in L2 if it `is_warm`.
  Memory(const Shared& shared, const std::vector<int64_t>& extents, bool is_warm)
      : shared_(shared), extents_(extents), is_warm_(is_warm), stamps_(extents.size()), dirty_(shared.l2 / shared.line),
        entered_(dirty_.size()), shift_(__builtin_ctzll(shared.line)) {}

  Service Serve(const Cost& cost, Address address, uint32_t core, double start) {
    double bytes = 0, charged = 0, uncached = 0;
    Traffic traffic;
    ForRuns(cost, address.offset, extents_[address.extent], [&](uint64_t offset, uint64_t length) {
      const uint64_t first = offset >> shift_, last = (offset + length - 1) >> shift_;
      bytes += length, charged += Charged(offset, length, last - first + 1);
      uncached += std::max<int64_t>(length, shared_.least_uncached);
      if (!cost.uncached && !is_warm_) Touch(address.extent, first, last, cost.writes, traffic);
    });
    if (!bytes) return {start, 0, 0, 0};
    const double fetched = cost.uncached ? uncached : traffic.fetched * shared_.line;
    const double missed = cost.writes && !cost.uncached ? 0 : std::min(fetched / bytes, 1.0);
    const double per_byte = cost.writes ? shared_.write_byte : shared_.read_byte;
    const double hbm = fetched * per_byte + traffic.evicted * shared_.line * shared_.write_byte;
    const double l2 = bytes * shared_.l2_byte, own = bytes * (missed * cost.miss_byte + (1 - missed) * cost.hit_byte);

    Flight& flight = flights_[(address.extent << 40 | address.offset) * kSpread >> 54];
    const bool is_contested = flight.address.extent == address.extent && flight.address.offset == address.offset &&
                              flight.core != core && flight.end > start;
    const double grid = charged / bytes, contest = is_contested ? shared_.same_address : 1;
    const double factor = grid * contest * cost.weight;
    const double end = std::max({start + std::max(own * grid * cost.weight, cost.busy), hbm_.Book(start, hbm * factor),
                                 l2_.Book(start, l2 * factor)});
    flight = {address, core, end};
    const double from_hbm = missed ? cost.miss_latency + cost.load_latency * hbm_.Load(start) : 0;
    return {end, missed * from_hbm + (1 - missed) * cost.latency, (end - start) * (1 - 1 / grid),
            (end - start) * (1 - 1 / contest)};
  }

 private:
  static constexpr uint64_t kSpread = 0x9E3779B97F4A7C15;
  struct Traffic {
    double fetched = 0, evicted = 0;  // lines
  };
  struct Flight {
    Address address;
    uint32_t core;
    double end;
  };

  // A run that touches more lines than it would from their start pays for them all.
  double Charged(uint64_t offset, uint64_t length, uint64_t lines) const {
    const uint64_t least = (length + shared_.line - 1) >> shift_;
    return offset % shared_.line ? length * std::min(static_cast<double>(lines) / least, shared_.off_grid) : length;
  }

  // L2 drops its oldest line first. A write needs no fetch, and costs HBM's time when its line is dropped.
  void Touch(uint64_t extent, uint64_t first, uint64_t last, bool writes, Traffic& traffic) {
    std::vector<uint32_t>& stamps = stamps_[extent];
    if (stamps.empty()) stamps.resize((extents_[extent] >> shift_) + 1);
    const uint32_t room = dirty_.size();
    for (uint64_t line = first; line <= last; ++line) {
      if (const uint32_t age = entered_ - stamps[line]; age < room) {
        if (writes) dirty_[(next_ + room - 1 - age) % room] = true;
        continue;
      }
      stamps[line] = ++entered_;
      traffic.fetched += !writes, traffic.evicted += dirty_[next_];
      dirty_[next_] = writes;
      if (++next_ == room) next_ = 0;
    }
  }

  const Shared& shared_;
  const std::vector<int64_t>& extents_;
  const bool is_warm_;
  std::vector<std::vector<uint32_t>> stamps_;  // of each line: how many had entered L2 when it did
  std::vector<uint8_t> dirty_;
  uint32_t entered_, next_ = 0;
  const int shift_;
  Calendar hbm_, l2_;
  std::vector<Flight> flights_{1024};
};

}  // namespace msopgen::replay

#endif
