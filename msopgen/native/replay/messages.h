// Generated from host/ascendc/replay_messages.py by `python -m tests.host.wire_headers`. Do not edit.
#ifndef MSOPGEN_REPLAY_MESSAGES_H_
#define MSOPGEN_REPLAY_MESSAGES_H_

#include "blob.h"

namespace msopgen {
namespace replay {

// A `TRANSFER` reaches global memory, and a `SEND` another core.
enum class Deed : uint8_t {
  kNothing = 0,
  kScalar = 1,
  kWork = 2,
  kTransfer = 3,
  kSet = 4,
  kWait = 5,
  kBarrier = 6,
  kSend = 7,
  kReceive = 8,
};

// Of one form, in microseconds. The scalar pipe takes `issue`, and then its own pipe is `busy`.
// It is done `latency` later. A transfer is at least `busy`, and takes a time for each byte that it finds in L2, or
// misses. `weight` scales those. A scalar step is `busy` for each of its runs, and has the latency for each wait.
// A wait that `lags` is only for what it needed the time before, as with one more buffer.
struct Cost {
  Deed deed = {};
  int64_t pipe = {};
  int64_t follows = 0;
  bool holds_scalar = false;
  double issue = 0;
  double busy = 0;
  double latency = 0;
  double miss_latency = 0;
  double load_latency = 0;
  double hit_byte = 0;
  double miss_byte = 0;
  double weight = 0;
  int64_t bursts = 0;
  int64_t length = 0;
  int64_t stride = 0;
  bool writes = false;
  bool uncached = false;
  bool lags = false;

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.deed);
    visit(self.pipe);
    visit(self.follows);
    visit(self.holds_scalar);
    visit(self.issue);
    visit(self.busy);
    visit(self.latency);
    visit(self.miss_latency);
    visit(self.load_latency);
    visit(self.hit_byte);
    visit(self.miss_byte);
    visit(self.weight);
    visit(self.bursts);
    visit(self.length);
    visit(self.stride);
    visit(self.writes);
    visit(self.uncached);
    visit(self.lags);
  }
};

// What all cores share: sizes in bytes, microseconds for each byte, and the most that two penalties multiply by.
struct Shared {
  int64_t line = {};
  int64_t l2 = {};
  double l2_byte = {};
  double read_byte = {};
  double write_byte = {};
  double off_grid = {};
  double same_address = {};
  int64_t least_uncached = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.line);
    visit(self.l2);
    visit(self.l2_byte);
    visit(self.read_byte);
    visit(self.write_byte);
    visit(self.off_grid);
    visit(self.same_address);
    visit(self.least_uncached);
  }
};

// `traced` is the most spans to keep of each core. If it `is_cold`, L2 starts empty even if the tensors fit.
struct Scenario {
  std::vector<Cost> costs = {};
  Shared shared = {};
  int64_t traced = 0;
  bool is_cold = false;

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.costs);
    visit(self.shared);
    visit(self.traced);
    visit(self.is_cold);
  }
};

// As a `Track`. One that stands in for another core reaches further into each tensor, by the share `shift`.
struct Steps {
  Blob words = {};
  Blob values = {};
  double shift = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.words);
    visit(self.values);
    visit(self.shift);
  }
};

// The chip has `room` for so many blocks, and starts one every `block_start` microseconds.
struct Replay {
  std::vector<Steps> cores = {};
  int64_t cores_in_block = {};
  int64_t room = {};
  double block_start = {};
  std::vector<int64_t> extents = {};
  std::vector<Scenario> scenarios = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.cores);
    visit(self.cores_in_block);
    visit(self.room);
    visit(self.block_start);
    visit(self.extents);
    visit(self.scenarios);
  }
};

// The blobs hold a row of doubles for each core, form, span and extent.
// A core has its start, end and each pipe's time; a form its time, count, and time lost off the grid and at a
// contested address; a span its core, form, start and end; an extent the bytes read, written, and read
// when each core counts its own.
struct Timeline {
  Blob cores = {};
  Blob forms = {};
  Blob spans = {};
  Blob extents = {};
  bool is_warm = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.cores);
    visit(self.forms);
    visit(self.spans);
    visit(self.extents);
    visit(self.is_warm);
  }
};

}  // namespace replay
}  // namespace msopgen

#endif  // MSOPGEN_REPLAY_MESSAGES_H_
