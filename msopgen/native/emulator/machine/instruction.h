// An instruction says what it did once, and observers listen.
#ifndef MSOPGEN_EMULATOR_INSTRUCTION_H_
#define MSOPGEN_EMULATOR_INSTRUCTION_H_

#include "../launch.h"
#include "basics.h"

namespace AscendC::emu {

// Consecutive bytes that an instruction read or wrote, within their buffer or allocation.
struct Access {
  enum Way : uint8_t { kDirect, kCached, kAtomic };  // to global memory; kCached is by the scalar pipe's data cache
  const char* role;
  Space space;
  Way way;
  int32_t allocation;
  uint64_t begin, end;
  Taint* landing;     // of a read of global memory: where its bytes went
  uint64_t replaced;  // of a copy's write, or one to global memory: where Instruction::replaced has the old bytes
};

struct Instruction : Step {
  uint32_t number;  // among those of its pipe, from 1
  std::vector<Port> operands;
  std::vector<Access> reads, writes;  // empty unless the launch computes
  std::vector<uint8_t> replaced;

  Op op() const { return {call, site}; }
};

// The scope of one instruction. Its operands are added as they are reached, and it is announced when the scope ends.
// A core has one at a time.
class Issue {
 public:
  Issue(Op op, Step::Kind kind, Pipe pipe, Type type = Type::kOther);
  Issue(const Issue&) = delete;
  ~Issue();
  Instruction* operator->() const { return &instruction_; }

 private:
  Instruction& instruction_;
};

// Each launch makes its own, in observers.cc. During the first three calls, `core` is the core in question.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void CoreStarts() {}
  virtual void Observe(const Instruction& instruction) = 0;
  virtual void CoreEnds() {}
  virtual void LaunchEnds() {}
};
std::vector<Observer*> NewObservers();

}  // namespace AscendC::emu

#endif
