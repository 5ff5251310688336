// How much work each core does.
#include "../machine/state.h"

namespace AscendC::emu {

class Counts final : public Observer {
 public:
  void CoreStarts() override {
    cores_.resize(Most<size_t>(cores_.size(), core->number + 1));
    cores_[core->number].kind = core->kind;
  }

  void Observe(const Instruction& instruction) override {
    msopgen::emulator::CoreCounts& counts = cores_[core->number];
    if (instruction.kind == Step::kScalar) {
      counts.scalar_reads += instruction.call == Call::kGetValue;
      counts.scalar_writes += instruction.call == Call::kSetValue;
    } else if (instruction.kind == Step::kVector) {
      ++counts.vector_calls;
      counts.vector_elements += instruction.elements;
    } else if (instruction.kind == Step::kCopy) {
      ++counts.copies;
      for (const Port& port : instruction.operands) {
        if (port.space == Space::GM) (port.writes ? counts.bytes_out : counts.bytes_in) += port.bursts * port.length;
      }
    }
  }

  void CoreEnds() override { cores_[core->number].unified_buffer = core->most_used; }

 private:
  std::vector<msopgen::emulator::CoreCounts>& cores_ = machine->result.cores;
};

}  // namespace AscendC::emu
