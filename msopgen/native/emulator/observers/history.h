// Who has touched which bytes of an allocation in this launch.
#ifndef MSOPGEN_EMULATOR_HISTORY_H_
#define MSOPGEN_EMULATOR_HISTORY_H_

#include "../machine/state.h"

namespace AscendC::emu {

// An instruction that reached global memory, or a scalar loop's accesses from one place between two orderings.
struct Touch {
  Op op;
  uint32_t core;
  uint32_t number;
  Pipe pipe;
  Access::Way way;
  Clock before;   // what its pipe knew of its own core
  uint32_t seen;  // and of the others, as an index of History::seen
  Call atomic_call;
  Type atomic_type;
};

// Bytes of one page.
struct Span {
  enum Use : uint8_t { kWrite, kRead, kAtomic, kRewrite };  // the last writes the values that were there
  uint16_t begin, end;
  uint32_t touch : 30;
  uint32_t use : 2;
};

struct Page {
  static constexpr uint32_t kBytes = 4096;
  std::vector<Span> writes;  // the last of each byte, in the order of their addresses
  std::vector<Span> shared;  // what has happened since then, of which any number may be under way together
  bool has_shared_writes = false;
  size_t limit = 64;

  // The index of the first write that ends after `at`.
  size_t FirstWrite(uint32_t at) const;
  void Overwrite(Span write);
};

class History {
 public:
  ~History();
  Page& PageOf(int32_t allocation, uint64_t at);
  const Page* Find(int32_t allocation, uint64_t at) const;
  uint32_t TouchOf(const Instruction& instruction, Access::Way way);
  const Touch& operator[](const Span& span) const { return touches_[span.touch]; }
  void Share(Page& page, Span span);
  // What a core learns if it waits for that touch.
  void AddClocks(const Touch& touch, Clocks& clocks) const;

 private:
  struct Recent {
    uint64_t orderings = UINT64_MAX, lessons = 0;
    uint32_t seen = 0;
    std::vector<uint32_t> scalars;
  };
  void DropRepeats(Page& page);

  std::vector<std::vector<Page*>> pages_;
  std::vector<Touch> touches_;
  std::vector<Clocks> seen_{1};
  std::vector<Recent> recent_;  // by core
};

}  // namespace AscendC::emu

#endif
