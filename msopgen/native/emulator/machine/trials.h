// Some doubts are settled only by running the launch again, with the values that a device might give instead.
//
// A scalar carries no taint, so whether an uninitialised one matters shows only when another value changes a result.
// And a read is known to race with a later write only once that comes, which is too late to taint what it got.
#ifndef MSOPGEN_EMULATOR_TRIALS_H_
#define MSOPGEN_EMULATOR_TRIALS_H_

#include "memory.h"

namespace AscendC::emu {

struct Machine;

// A place where the scalar pipe read a tainted value.
struct DoubtfulScalar {
  Site site;
  Taint taint;
  bool is_real = false;
};

// Bytes that an instruction read, and that a later write may reach first.
struct OvertakenRead {
  Site site;
  uint32_t number;  // of the instruction
  int32_t allocation;
  uint64_t begin, end;
  Taint taint;
};

// Bytes of an array with earlier contents that a copy was asked for, and left out.
struct DroppedTail {
  Site site;
  int32_t allocation;
  uint64_t begin, end;
};

struct Doubts {
  std::vector<DoubtfulScalar> scalars;
  std::vector<std::vector<OvertakenRead>> reads;  // by core
  std::vector<DroppedTail> tails;                 // another write may yet fill them
  bool Has(Site site) const;
  void Add(const DoubtfulScalar& scalar);
};

// A run in which the overtaken reads are tainted, and the scalars that are listed are high or low.
struct Trial {
  Doubts doubts;
  bool is_low = false;
  bool is_huge = false;  // floats are far outside any threshold
};

// What a launch overwrote in global memory, a page at a time.
class Journal {
 public:
  ~Journal();
  void Preserve(int32_t allocation, uint64_t begin, uint64_t end);
  void Undo() const;

 private:
  struct Saved;
  std::vector<std::vector<Saved*>> pages_;  // by allocation
};

// In scheduler.cc. It leaves the findings where they are.
void Execute(Machine& state);

// Taints the bytes of global memory that the doubts of a finished run prove to affect, and reports one that can end it.
void SettleDoubts(const Machine& first, double seconds);

}  // namespace AscendC::emu

#endif
