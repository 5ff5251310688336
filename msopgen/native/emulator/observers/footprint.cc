// Which bytes of global memory a launch touches, so that a host that has not waited for it can be caught.
#include <algorithm>

#include "../machine/state.h"

namespace AscendC::emu {

class Footprint final : public Observer {
 public:
  void Observe(const Instruction& instruction) override {
    for (const Access& read : instruction.reads) Add(read, false);
    for (const Access& write : instruction.writes) Add(write, true);
  }

  void LaunchEnds() override { Merge(); }

 private:
  using Span = msopgen::emulator::Span;

  void Add(const Access& access, bool writes) {
    if (access.space != Space::GM) return;
    const uint8_t* base = regions[access.allocation]->base;
    spans_.push_back({base + access.begin, base + access.end, writes});
    if (spans_.size() > 2 * merged_ + 1024) Merge();
  }

  void Merge() {
    std::sort(spans_.begin(), spans_.end(),
              [](const Span& a, const Span& b) { return a.writes != b.writes ? b.writes : a.begin < b.begin; });
    merged_ = 0;
    for (const Span span : spans_) {
      Span* last = merged_ ? &spans_[merged_ - 1] : nullptr;
      if (last && last->writes == span.writes && span.begin <= last->end) last->end = Most(last->end, span.end);
      else spans_[merged_++] = span;
    }
    spans_.resize(merged_);
  }

  std::vector<Span>& spans_ = machine->result.spans;
  size_t merged_ = 0;
};

}  // namespace AscendC::emu
