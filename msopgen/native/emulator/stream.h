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

// A step of a Matmul object covers much of K. A device takes it base block by base block.
struct BaseBlocks {
  uint32_t count = 0, rows = 0;     // the device's instructions, and the rows that a load's have in all
  uint32_t to_l0a = 0, to_l0b = 0;  // bytes
  bool is_single = false;           // the L1 Buffer has no room to load ahead
  bool in_bulk = false;             // as with CFG_MDL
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
  bool scatters = false;      // a copy whose global port has the right bytes, but not their places
  uint32_t repeats = 0;
  uint64_t elements = 0;
  uint64_t signal = 0;
  BaseBlocks base_blocks = {};
};

// For a launch that records and does not compute. A scalar access goes straight to the stream, and a block may be left
// out.
void RecordGlobal(Site site, int32_t region, const uint8_t* at, uint32_t size, bool writes);
void RecordLocal(Site site, int32_t buffer, const uint8_t* at, bool writes);
void RecordComparison(Site site, uint64_t a, uint64_t b);
bool StandsIn(uint32_t block);
// For any launch that records: a plain load or store in a region, or else in the Unified Buffer.
void RecordPointer(Site site, int32_t region, const uint8_t* at, uint32_t size, bool writes);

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
