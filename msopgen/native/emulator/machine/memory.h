// Global memory, which belongs to the device, and the local memories of a core with the buffers cut from them.
#ifndef MSOPGEN_EMULATOR_MEMORY_H_
#define MSOPGEN_EMULATOR_MEMORY_H_

#include "clocks.h"
#include "findings.h"
#include "instruction.h"

namespace AscendC::emu {

using msopgen::emulator::Role;

// After each allocation lies some poison, where an overrun lands as it would on the device.
constexpr uint64_t kSlack = 8192;
constexpr uint32_t kMostBuffers = 64;

// Who wrote a byte last. 0 is nobody, and 1 the host or somebody who is no longer known.
struct Author {
  Site site;
  CoreKind kind;
  int32_t core;
};
extern std::vector<Author> authors;

struct Region : msopgen::emulator::Allocation {
  uint16_t* authors;  // for each byte
  Taint* taints;
  bool starts_empty = false, lacks_system_part = false;
  bool written = false;  // by a kernel
  bool tainted = false;
  bool is_blank = false;  // it came without data, for a launch that does not compute

  bool IsReadOnly() const { return role == Role::kInput || role == Role::kTiling; }
  // A write through a raw pointer has no author, but it shows: the bytes are no longer poison.
  bool IsUnwritten(uint64_t at) const;
};
// By Global::region. A freed one is null.
extern std::vector<Region*> regions;
void DeleteRegion(int32_t number);
void ForgetUnusedOrigins();

// Parts of the running instruction. `to.taints` must last until it is announced.
void ReadGlobal(const Global& from, uint64_t offset, uint64_t bytes, Bytes to, Access::Way way = Access::kDirect);
void ReadForAtomic(const Global& from, uint64_t offset, uint64_t bytes, Bytes to);
void WriteGlobal(const Global& to, uint64_t offset, uint64_t bytes, Bytes from, Access::Way way = Access::kDirect);
void AddGlobalOperand(const Global& tensor, bool writes, uint32_t bursts, uint64_t length, uint64_t stride);
void KeepReplaced(Access& write, const uint8_t* old);
// A read for the emulator's own use, which is no access.
void PeekGlobal(Op op, const Global& from, uint64_t offset, uint64_t bytes, Bytes to);
// Before an instruction that reads: a loop that waits for another core's write must let that core run.
void Poll(Op op, const Global& from);

// One local memory. It is large, so a finished core hands it to the next.
struct Arena {
  uint8_t data[kArena];
  Taint taints[kArena];
  uint32_t prepared;  // the bytes that have been reset for this core
  Bytes At(uint64_t offset) { return {data + offset, taints + offset}; }
};

struct Buffer {
  enum State : uint8_t { kPlain, kFree, kHeld, kQueued };
  uint32_t begin, end;
  Site site;
  TPosition position;
  Space space;
  int32_t queue = kNowhere;
  State state = kPlain;
  Site changed = nullptr;    // the call that gave it its state
  bool holds_event = false;  // from FreeTensor to the next AllocTensor
  bool is_placed = false;    // at an address of the kernel's choice
  bool exposed = false;      // the kernel has a raw pointer into it
  Pipe next_pipe = kPipes;   // the pipe that waits for `handover`
  Event handover = {};
  TTagType tag = 0;
};

struct Queue {
  int32_t pool, first_buffer, buffers, depth, cursor;
  TPosition from, to;
  std::vector<int32_t> waiting;
  int32_t last_taken = kNowhere;
};

// A TPipe, which has all of each memory, or a TBufPool.
struct Stock {
  struct Extent {
    uint32_t begin, next, end;
  };
  Extent extents[kSpaces];
  bool is_pipe = false;
  uint32_t buffers = 0;
};

struct LocalMemories {
  Arena* arenas[kSpaces] = {};
  std::vector<Stock> pools;
  std::vector<Buffer> buffers;
  std::vector<Queue> queues;
  void* pipe = nullptr;
  bool pipe_drains = true;  // when it is destroyed
  Site overflow_site = nullptr;  // of an overflow that has not been reported yet
  std::string overflow;
  // In the Unified Buffer:
  uint32_t top = 0;       // where the buffers of the latest TPipe end
  uint32_t used_top = 0;  // the same for those that have been used
  uint32_t most_used = 0;
};

uint32_t BytesOf(Space space);
// The running core's, with at least `end` bytes ready.
Arena& Prepare(Space space, uint32_t end);
void ReturnArenas(LocalMemories& memories);
Stock WholeMemories();
Space SpaceOf(Op op, TPosition position);
Space SpaceOf(Local tensor);
uint32_t Carve(Op op, int32_t pool, Space space, uint64_t bytes, uint32_t buffers);
Local AddBuffer(Op op, TPosition position, uint32_t begin, uint32_t end);
void ReportOverflow(Severity severity);
void RequireReserve(Op op);

// One element that the scalar pipe reaches, and the place in the kernel that asks for it.
struct ScalarPlace {
  Site site;
  uint32_t size;
  Type type;
  bool is_global;
  Local local;
  Global global;
};

// An element to which `operator()` has given a reference, or which the kernel is about to reach through a pointer.
struct Loan {
  enum Use : uint8_t { kEither, kRead, kWrite };
  static constexpr uint32_t kMost = 4, kLargest = 8;
  ScalarPlace place;
  uint8_t* address;
  Taint taint;
  Use use;
  uint8_t original[kLargest], shown[kLargest];
};
// Before the running core does anything else.
void TakeBackLoans();
void FollowPointer(const ScalarPlace& place, Loan::Use use);
// The byte `at` of the Unified Buffer, in the buffer that a pointer to it most likely came from.
Local PointedAt(Site site, uint32_t at);
Taint ScalarTaint(Type type, const void* value);

}  // namespace AscendC::emu

#endif
