// The state of a launch and of each core. Only one core runs at a time, so nothing here needs a lock.
#ifndef MSOPGEN_EMULATOR_STATE_H_
#define MSOPGEN_EMULATOR_STATE_H_

#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>

#include <cstddef>
#include <cstring>

#include "../launch.h"
#include "support.h"

namespace AscendC::emu {

using msopgen::emulator::Role;
using msopgen::emulator::Series;
using msopgen::emulator::Severity;

constexpr uint32_t kBlock = 32;
constexpr uint32_t kRepeat = 256;
// Room for a kernel that overflows the Unified Buffer to go on, so that its other faults show too.
constexpr uint32_t kArena = 1 << 20;

constexpr uint64_t RoundUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }
template <typename T>
constexpr T Least(T a, std::common_type_t<T> b) {
  return b < a ? b : a;
}
template <typename T>
constexpr T Most(T a, std::common_type_t<T> b) {
  return a < b ? b : a;
}

// Each byte has a taint: zero, or the number of an Origin above the bits of the byte that are uninitialised.
using Taint = uint16_t;
constexpr Taint Whole(Taint taint) { return taint ? taint | 0xFF : 0; }

struct Origin {
  enum Kind : uint8_t {
    kUnknown,
    kBuffer,
    kPastBuffer,
    kPastTensor,
    kUnwritten,
    kUncleared,
    kPadding,
    kTail,
    kScratch,
    kRace
  };
  Kind kind;
  Site site;
  int32_t region;
};

// What fresh memory holds: a NaN in every floating type, and a wild index.
constexpr uint16_t kPoison = 0x7FFB;
constexpr uint8_t PoisonAt(uint64_t address) { return address % 2 ? kPoison >> 8 : kPoison & 0xFF; }

enum Pipe : uint8_t { kScalarPipe, kVectorPipe, kInPipe, kOutPipe, kPipes };

// For each pipe, how many of its instructions are known to have finished.
struct Clock {
  uint32_t finished[kPipes] = {};
  void Join(const Clock& other) {
    for (int pipe = 0; pipe < kPipes; ++pipe) finished[pipe] = Most(finished[pipe], other.finished[pipe]);
  }
};

// The last instruction of each kind that touched a block.
struct BlockHistory {
  enum Use { kVectorWrite, kInWrite, kVectorRead, kOutRead, kUses };
  uint32_t last[kUses];
};

struct Buffer {
  enum State : uint8_t { kPlain, kFree, kHeld, kQueued };
  uint32_t begin, end;
  Site site;
  TPosition position;
  int32_t queue = kNowhere;
  State state = kPlain;
  Site changed = nullptr;    // the call that gave it its state
  bool holds_event = false;  // from FreeTensor to the next AllocTensor
  bool exposed = false;      // the kernel has a raw pointer into it
  Pipe next_pipe = kPipes;   // the pipe that waits for `handover`; kPipes for all
  Clock handover = {};
  TTagType tag = 0;
};

struct Queue {
  int32_t pool, first_buffer, buffers, depth, cursor;
  TPosition from, to;
  std::vector<int32_t> waiting;
};

struct Region {
  std::string name;
  Role role;
  uint8_t* base;
  uint64_t bytes;
  uint32_t element_bytes;
  void* host;
  uint16_t* writers;       // for each byte, the number of its last Writer
  uint16_t* line_writers;  // the same for each cache line's scalar writes
  Taint* taints;
  bool starts_empty = false, must_be_covered = true, lacks_system_part = false, written = false, tainted = false;
};

struct Writer {
  enum Kind : uint8_t { kDirect, kCached, kAtomic };
  int32_t core;
  uint32_t epoch;
  Site site;
  Kind kind;
};

// A Unified Buffer. It is large, so a finished core hands it to the next.
struct Arena {
  uint8_t data[kArena];
  Taint taints[kArena];
  BlockHistory history[kArena / kBlock];
  Op instructions[kPipes][1024];  // the latest of each pipe, by their number
};

struct PendingFlag {
  HardEvent event;
  int32_t id;
  Site site;
  bool is_wait;
  Clock clock;
};

struct Core {
  int32_t index = 0;
  Arena* arena = nullptr;
  uint32_t prepared = 0;  // the arena's bytes that have been reset for this core
  msopgen::emulator::CoreCounters counters;

  struct Extent {
    uint32_t begin, next, end;
    bool is_pipe = false;
    uint32_t buffers = 0;
  };
  std::vector<Extent> pools;
  std::vector<Buffer> buffers;
  std::vector<Queue> queues;
  uint32_t top = 0;              // where the buffers of the latest TPipe end
  uint32_t used_top = 0;         // the same for those that have been used
  Site overflow_site = nullptr;  // of an overflow that has not been reported yet
  std::string overflow;
  void* pipe = nullptr;

  Clock clocks[kPipes];  // a pipe's entry for itself counts the instructions that it was given
  std::vector<PendingFlag> flags;
  uint8_t taken_events[256] = {};
  uint64_t meetings = 0, turns = 0;

  bool counts_elements = false;
  uint64_t mask[2] = {FULL_MASK, FULL_MASK};
  uint8_t compare_mask[16] = {};
  Taint compare_taints[16] = {};
  bool has_deq_scale = false;
  VdeqInfo deq_scale;
  bool saturates[2] = {false, true}, keeps_overflow = false;
  bool has_pad_value = false;
  uint64_t pad_value = 0;
  bool atomic = false;
  Call atomic_call = Call::kSetAtomicAdd;
  Type atomic_type = Type::kFloat;
  Type reduced_type = Type::kFloat;
  double reduced = 0;
  uint32_t reduced_index = 0;
  Taint reduced_taint = 0;
  uint16_t merged[4] = {};
  Taint scalar_taint = 0;  // of the last uninitialised scalar that it read
  std::vector<uint16_t> own_writers;

  pthread_t thread;
  sem_t turn;
  sigjmp_buf exit;
  bool finished = false;
  const uint64_t* awaited = nullptr;  // it sleeps until this counter reaches `awaited_value`
  uint64_t awaited_value = 0;
  Op waiting_in = {};
};

enum class Check {
#define CHECK(name, ...) k##name,
#include "../checks.inc"
#undef CHECK
};

struct Recorded {
  Check check;
  std::vector<Site> sites;  // innermost first; the first in the user's code is its place
  msopgen::emulator::Finding finding;
};

struct Handshake {
  int32_t block, event;
  uint64_t sets, waits;
};

struct Machine {
  const msopgen::emulator::Launch* launch;
  Series series;
  std::vector<uint8_t*> arguments;
  std::vector<Region> regions;
  std::vector<ShapeInfo> shapes{1};
  std::vector<Origin> origins{2};
  std::vector<Writer> writers{2};  // 0 is nobody, and 1 somebody who is no longer known
  uint8_t* user_workspace = nullptr;
  uint8_t* system_workspace = nullptr;
  uint64_t asked_workspace = 0;

  uint32_t epoch = 1;  // accesses in different epochs have a barrier between them
  uint64_t arrivals = 0, meetings = 0, turns = 0, idle_reads = 0;
  std::vector<Handshake*> handshakes;

  std::vector<Recorded> findings;
  uint64_t errors = 0;
  std::string log;
  bool stopped = false;
  sem_t scheduler;
};

extern Machine* machine;
extern Core* core;  // the one that is running, if any

inline const char* NameOf(Op op) { return support::kCalls[static_cast<int>(op.call)].name; }
inline const char* NameOf(Type type) { return support::kTypeNames[static_cast<int>(type)]; }
inline const char* ChipName() { return machine->launch->chip.name.c_str(); }

// Findings. In a format, MSOPGEN_AT stands for a Site, and becomes its file and line.
#define MSOPGEN_AT "\1%p\2"
#define MSOPGEN_FORMAT(position) __attribute__((cold, format(printf, position, position + 1)))
std::string Format(const char* format, ...) MSOPGEN_FORMAT(1);
void Report(Check check, Severity severity, Site site, const char* format, ...) MSOPGEN_FORMAT(4);
[[noreturn]] void Stop(Check check, Site site, const char* format, ...) MSOPGEN_FORMAT(3);
std::vector<msopgen::emulator::Finding> PlaceFindings();
std::string Names(uint32_t set, const char* const* names);
void Require(Op op, Type type = Type::kOther);
void RequireWithin(Op op, const char* what, int64_t value, int64_t least, int64_t most);
Taint NewTaint(Origin::Kind kind, Site site, int32_t region = kNowhere);

// Scheduling.
[[noreturn]] void LeaveKernel();
void Sleep(Op op, const uint64_t* counter, uint64_t value);

// Pipes.
void Issue(Op op, Pipe pipe);
void Finish(Pipe waiter, const Clock& clock);
void FinishAll();
void CheckFlagsAtEnd();
void CheckLeaks(int32_t pool);

// The Unified Buffer.
void Prepare(uint32_t end);
void Poison(uint8_t* data, uint64_t bytes);
void ReportOverflow(Severity severity);
void RequireReserve(Op op);
Taint ScalarTaint(Type type, const void* value);
void NoteScalarRead(Site site, const Taint* taints, uint32_t size, const void* value);

// Global memory. After each tensor lies some poison, where an overrun lands as it would on the device.
constexpr uint64_t kSlack = 8192;
constexpr uint32_t kCacheLine = 64;
bool IsUnwritten(const Region& region, uint64_t at);
void MapArguments();
void CheckOutputs();
void UnmapArguments();
void ReadGlobal(Op op, const Global& from, uint64_t offset, uint64_t bytes, uint8_t* data, Taint* taints);
void ReadForAtomic(Op op, const Global& from, uint64_t offset, uint64_t bytes, uint8_t* data, Taint* taints);
void WriteGlobal(Op op, const Global& to, uint64_t offset, uint64_t bytes, const uint8_t* data, const Taint* taints,
                 Writer::Kind kind);

template <typename T>
bool AllEqual(const T* values, uint64_t count, std::common_type_t<T> value) {
  return count == 0 || (values[0] == value && std::memcmp(values, values + 1, (count - 1) * sizeof(T)) == 0);
}

// A memcpy whose size is not constant costs more than the rest of a GetValue.
inline void CopyScalar(void* to, const void* from, uint32_t size) {
  if (size == 4) return void(std::memcpy(to, from, 4));
  if (size == 2) return void(std::memcpy(to, from, 2));
  std::memcpy(to, from, size);
}

inline void FillWords(uint16_t* words, uint64_t count, uint16_t value) {
  const uint16_t sixteen[16] = {value, value, value, value, value, value, value, value,
                                value, value, value, value, value, value, value, value};
  uint64_t done = 0;
  for (; done + 16 <= count; done += 16) std::memcpy(words + done, sixteen, sizeof sixteen);
  for (uint64_t i = 0; i < count % 16; ++i) words[done + i] = value;
}

}  // namespace AscendC::emu

#endif
