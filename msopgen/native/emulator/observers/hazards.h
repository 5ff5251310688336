// What the observers of order share.
#ifndef MSOPGEN_EMULATOR_HAZARDS_H_
#define MSOPGEN_EMULATOR_HAZARDS_H_

#include "../machine/state.h"

namespace AscendC::emu {

// Whether an instruction of `pipe` follows the earlier ones of the same core's `earlier` pipe with no help from the
// kernel.
inline bool FollowsAnyway(Pipe earlier, Pipe pipe) {
  if (earlier != pipe) return core->auto_sync && earlier != kFixPipe && (earlier == kScalarPipe || pipe == kScalarPipe);
  const PipeRow::Order order = kPipeTable[pipe].order;
  return order == PipeRow::kHardware || (order == PipeRow::kAutoSync && core->auto_sync);
}

// The compiler makes the scalar pipe wait for a pipe whose work it needs, and so everything after it waits too.
inline void WaitAsCompiled(Pipe earlier, Pipe pipe) {
  if (pipe != kScalarPipe || earlier == kScalarPipe) return;
  ++core->orderings;
  Learn(kScalarPipe, WhenFinished(earlier));
}

__attribute__((cold)) inline std::string MissingOrder(Pipe earlier, Pipe pipe) {
  if (earlier == kFixPipe && core->kind == CoreKind::kVector)
    return "nothing waits for the cube, as WaitIterateAll does";
  const char* name = kPipeTable[pipe].name;
  const bool would_be_added = earlier == pipe ? kPipeTable[pipe].order == PipeRow::kAutoSync
                                              : earlier == kScalarPipe || pipe == kScalarPipe;
  return (earlier == pipe ? Format("no PipeBarrier<PIPE_%s> orders them", name)
                          : Format("no %s_%s event or queue orders them", kPipeTable[earlier].name, name)) +
         (would_be_added && core->kind == CoreKind::kVector ? ", and automatic sync is off" : "");
}

// Whether a write changed any of the bytes from `begin` to `end`. `memory` is the start of its space or allocation.
inline bool Changed(const Instruction& instruction, const Access& write, const uint8_t* memory, uint64_t begin,
                    uint64_t end) {
  return std::memcmp(memory + begin, &instruction.replaced[write.replaced + begin - write.begin], end - begin) != 0;
}

}  // namespace AscendC::emu

#endif
