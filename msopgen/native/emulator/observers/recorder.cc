// Keeps the stream.
#include "../machine/state.h"

namespace AscendC::emu {

class Recorder final : public Observer {
 public:
  void CoreStarts() override { stream_.cores.resize(Most<size_t>(stream_.cores.size(), core->number + 1)); }

  void Observe(const Instruction& instruction) override {
    auto& [steps, ports] = stream_.cores[core->number];
    const bool is_scalar = instruction.kind == Step::kScalar;
    // A loop's few accesses each stay one step, as long as nothing else comes between them.
    for (size_t i = steps.size(); is_scalar && i-- > 0 && i + kLongestLoop >= steps.size();) {
      if (steps[i].kind != Step::kScalar) break;
      if (steps[i].site == instruction.site && steps[i].call == instruction.call) return void(++steps[i].repeats);
    }
    Step& step = steps.emplace_back(instruction);
    if (is_scalar) step.repeats = 1;
    step.ports = Least<size_t>(instruction.operands.size(), UINT8_MAX);
    ports.insert(ports.end(), instruction.operands.begin(), instruction.operands.begin() + step.ports);
  }

  void LaunchEnds() override {
    for (const Region* region : regions) stream_.allocations.push_back(region ? region->name : "");
  }

 private:
  static constexpr size_t kLongestLoop = 8;
  msopgen::emulator::Stream& stream_ = machine->result.stream;
};

}  // namespace AscendC::emu
