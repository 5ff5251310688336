// What each core gave its pipes, in program order: all that a replay for time needs.
#ifndef MSOPGEN_EMULATOR_STREAM_H_
#define MSOPGEN_EMULATOR_STREAM_H_

#include <string>
#include <vector>

#include "api/emulated/core.h"
#include "machine/hardware.h"

namespace AscendC::emu {

// Where one tensor operand lies. A vector call's has strides, and a copy's has bursts.
struct Port {
  uint64_t address;  // within its space
  Space space;
  bool writes;
  uint16_t bits = 8;
  uint16_t block_stride = 0, repeat_stride = 0;  // in blocks of 32 bytes; they do not apply to a dense step
  uint32_t bursts = 0;
  int32_t allocation = kNowhere;     // in global memory
  uint64_t length = 0, stride = 0;  // of a burst, and from one's start to the next, in bytes
};

struct Step {
  enum Kind : uint8_t {
    kScalar,   // `repeats` accesses in a row from one place; the ports are those of the first
    kVector,
    kCopy,
    kMatrix,
    kSet,      // when its pipe has finished all before it
    kWait,     // its pipe stops until every kSet with the same `signal` has happened, on any core
    kBarrier,  // its pipe stops until it has finished all before it
  };
  Site site;
  Call call;
  Kind kind;
  Pipe pipe;  // kPipes for all of them
  Type type = Type::kOther;
  bool dense = false;         // a count form
  bool holds_scalar = false;  // the scalar pipe waits for its result
  uint8_t ports = 0;
  uint32_t repeats = 0;
  uint64_t elements = 0;
  uint64_t signal = 0;
};

}  // namespace AscendC::emu

namespace msopgen::emulator {

// The waits that automatic sync adds are left out: they follow from the ports.
struct Stream {
  struct Core {
    std::vector<AscendC::emu::Step> steps;
    std::vector<AscendC::emu::Port> ports;  // those of each step in turn
  };
  std::vector<Core> cores;               // as in Outcome::cores
  std::vector<std::string> allocations;  // their names, by Port::allocation
};

}  // namespace msopgen::emulator

#endif
