// The state of the device, of a launch and of each core. Only one core runs at a time, so nothing here needs a lock.
#ifndef MSOPGEN_EMULATOR_STATE_H_
#define MSOPGEN_EMULATOR_STATE_H_

#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>

#include "clocks.h"
#include "findings.h"
#include "instruction.h"
#include "memory.h"
#include "support.h"
#include "trials.h"

namespace AscendC::emu {

using msopgen::emulator::Series;

struct PendingFlag {
  HardEvent pipes;
  int32_t id;
  Site site;
  bool is_wait;
  Event event;
};

// What instructions leave for later ones.
struct Registers {
  bool counts_elements = false;
  Site mask_mode_site = nullptr, atomic_site = nullptr;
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
};

// A launch numbers its cores block by block, and within a block the cube comes first.
struct CoreId {
  uint32_t number, block;
  CoreKind kind;
  uint32_t within_block, index;  // among those of its kind
};
CoreId IdOf(uint32_t number);
std::string CoreName(uint32_t number);

struct Core : CoreId, Registers, LocalMemories {
  bool auto_sync;  // the compiler orders the scalar pipe with the others, and the vector pipe with itself
  Instruction instruction;

  Clock issued;
  Clock clocks[kPipes];
  Clocks seen;            // of the other cores, by every pipe
  Clocks glimpsed;        // what `seen` would gain if the data that it read in a race is a hand-made flag
  uint64_t orderings = 0;  // changes whenever it sets or waits
  uint64_t lessons = 0;    // changes with `seen`
  std::vector<PendingFlag> flags;
  uint8_t taken_events[256] = {};
  uint64_t meetings[2] = {}, turns = 0;

  Taint scalar_taint = 0;  // of the last uninitialised scalar that it read
  Loan loans[Loan::kMost];
  uint32_t loan_count = 0;
  std::vector<ScalarPlace> flags_seen;  // in a trial

  pthread_t thread;
  sem_t turn;
  sigjmp_buf exit;
  bool finished = false;
  const uint64_t* awaited = nullptr;  // it sleeps until this counter reaches `awaited_value`
  uint64_t awaited_value = 0;
  Op waiting_in = {};
  int32_t awaited_flag = kNowhere;  // between cores
  uint32_t matmul_objects = 0;      // that the cube serves for it
};

// A barrier that is used again and again. A fast core may reach the next round before a slow one has left the last.
struct Meeting {
  uint64_t arrivals = 0, rounds = 0;
  Message messages[2];
};

struct Handshake {
  int32_t block, event;
  uint64_t sets = 0, waits = 0;
  Message from_setter, from_waiter;
};

constexpr int32_t kFlagIds = 16;

// One core's counter for one ID. The first core of those that set a flag together also keeps their rounds, by mode.
struct CrossFlag {
  struct Round {
    uint32_t arrivals = 0;
    Message message;
  };
  struct Rounds {
    uint64_t closed = 0;
    std::vector<Round> open;
  };
  uint64_t raised = 0, sets[3] = {};
  std::vector<Message> pending;
  Rounds rounds[3];
  Site raised_at = nullptr;
};

struct Machine {
  const msopgen::emulator::Launch* launch;
  msopgen::emulator::Settings settings;
  Series series;
  msopgen::emulator::Result result;
  std::vector<Observer*> observers;
  std::vector<ShapeInfo> shapes{1};
  uint8_t* own_system_workspace = nullptr;

  uint64_t signals = 0;
  uint32_t settled = 0;  // the cores below this number had ended before the running ones began
  Meeting meetings[2];   // of the vector cores, and of all
  std::vector<Handshake*> handshakes;
  std::vector<std::vector<CrossFlag>> cross_flags;  // by core and ID
  uint32_t barrier_flags = 0;                       // a bit for each ID that SyncAll has used
  uint64_t turns = 0;
  Message last_turn;
  uint64_t idle_reads = 0, made_up = 0;

  Doubts doubts;
  bool reads_pattern = false;  // a tensor has given the scalar pipe kUnset, so that no longer marks a variable
  std::vector<Site> pointers;
  Journal journal;
  const Trial* trial = nullptr;  // if this run is one

  uint64_t errors = 0;
  bool stopped = false, divided_by_zero = false;
  sem_t scheduler;
};

extern Machine* machine;
extern Core* core;  // the one that is running, if any
extern uintptr_t stack_top;  // of that core while it is in the kernel, and otherwise 0

// Held by each function of launch.h.
class DeviceLock {
 public:
  DeviceLock();
  ~DeviceLock();
};

// A kernel's own pointer counts as GetValue or SetValue, under another name.
bool IsPointer(Site site);
inline const char* NameOf(Op op) {
  return IsPointer(op.site) ? "a pointer" : support::kCalls[static_cast<int>(op.call)].name;
}
inline const char* NameOf(Type type) { return support::kTypeNames[static_cast<int>(type)]; }
inline const char* ChipName() { return machine->settings.device.name.c_str(); }
// The 950 runs by the 910B's rules, and can do more.
inline bool Is950() { return machine->settings.device.name == "ascend950"; }

// The compilers for the other chips keep it in step by themselves.
inline bool HasDataCache() { return machine->series != Series::k310B && machine->series != Series::k310P; }

// If not, an instruction ends once its operands are known.
inline bool Computes() { return machine->settings.computes; }

// Scheduling.
[[noreturn]] void LeaveKernel();
// Lets the other cores run until the counter reaches the value. With no counter, each gets one turn.
void Sleep(Op op, const uint64_t* counter, uint64_t value);

// The cube. A call that is for the other kind of core has been reported, and is to be left out.
void RequireCube(Op op);
bool IsForOtherCore(Op op, Space space);
// Each vector core of a block waits for the other's pipe.
void MeetPair(Op op, Pipe pipe);

// What must hold when a core ends.
void CheckFlagsAtEnd();
void CheckLeaks(int32_t pool);
// When all cores have reached SyncAll, which uses these flags itself.
void CheckFlagsAtBarrier(Op op, uint32_t ids);
// And when all have ended.
void CheckCrossFlagsAtEnd();

}  // namespace AscendC::emu

#endif
