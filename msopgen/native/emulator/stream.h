// What each core gave its pipes, in program order: all that a replay for time needs.
#ifndef MSOPGEN_EMULATOR_STREAM_H_
#define MSOPGEN_EMULATOR_STREAM_H_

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
  int32_t allocation = kNowhere;    // in global memory; in a local one, the buffer
  uint64_t length = 0, stride = 0;  // of a burst, and from one's start to the next, in bytes
  bool uncached = false;            // it passes L2 by
};

struct Step {
  enum Kind : uint8_t {
    kScalar,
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
  bool crosses = false;       // a set or wait between cores
  uint32_t repeats = 0;
  uint64_t elements = 0;
  uint64_t signal = 0;
};

// For a launch that records and does not compute. A scalar access goes straight to the stream, and a block may be left
// out.
void RecordScalar(Site site, const Port& port);
bool StandsIn(uint32_t block);

}  // namespace AscendC::emu

namespace msopgen::emulator {

// The memory behind the tracks of a Recording.
struct Stream {
  struct Core {
    std::vector<uint32_t> words;
    std::vector<uint64_t> values;
    int64_t like = -1;
  };
  std::vector<Core> cores;  // as in Outcome::cores
};

}  // namespace msopgen::emulator

#endif
