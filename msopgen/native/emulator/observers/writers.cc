// Who wrote which bytes of the results, and where in the kernel. It listens only after a result has proved wrong.
#include <map>
#include <tuple>

#include "../machine/state.h"

namespace AscendC::emu {

class Writers final : public Observer {
 public:
  void Observe(const Instruction& instruction) override {
    ++time_;
    const bool is_scalar = instruction.kind == Step::kScalar;
    for (const Access& write : instruction.writes) {
      if (write.space != Space::GM || regions[write.allocation]->role == Role::kWorkspace) continue;
      const auto [known, is_new] =
          numbers_.try_emplace({write.allocation, instruction.site, core->number}, all_.size());
      if (is_new) {
        const std::string frame = msopgen::emulator::FrameOf(instruction.site);
        all_.push_back({regions[write.allocation]->name, frame, core->kind, core->index, is_scalar, {}});
      }
      std::vector<int64_t>& spans = all_[known->second].spans;
      const int64_t begin = write.begin, end = write.end;
      if (!spans.empty() && spans.back() == begin && (is_scalar || spans[spans.size() - 3] == time_)) {
        spans.back() = end;
      } else {
        spans.insert(spans.end(), {time_, begin, end});
      }
    }
  }

 private:
  int64_t time_ = 0;
  std::map<std::tuple<int32_t, Site, uint32_t>, size_t> numbers_;
  std::vector<msopgen::emulator::Writer>& all_ = machine->result.writers;
};

}  // namespace AscendC::emu
