// Steps that differ only in where they reach global memory share a form, so a step of the stream takes four bytes.
#ifndef MSOPGEN_EMULATOR_FORMS_H_
#define MSOPGEN_EMULATOR_FORMS_H_

#include "../machine/state.h"

namespace AscendC::emu {

constexpr uint64_t kSpreader = 0x9E3779B97F4A7C15;
inline void Mix(uint64_t& hash, uint64_t word) { hash = (hash ^ hash >> 29 ^ word) * kSpreader; }

// A bit for each buffer. The compiler orders two instructions that share one, whichever parts of it they use.
struct BufferUses {
  static uint64_t BitOf(int32_t buffer) { return uint64_t{1} << (buffer & 63); }
  bool Meets(uint64_t reads, uint64_t writes) const { return ((reads | writes) & written) | (writes & read); }
  void Add(uint64_t reads, uint64_t writes) { read |= reads, written |= writes; }
  uint64_t read = 0, written = 0;
};

class Forms {
 public:
  // `name` stands for the call's, for work that is no call.
  uint32_t Of(const Step& step, uint8_t follows, const Port* ports, size_t count, const char* name = nullptr) {
    count = Least<size_t>(count, kMostPorts);
    uint64_t hash = 0;
    Mix(hash, reinterpret_cast<uintptr_t>(step.site)), Mix(hash, step.elements);
    Mix(hash, uint64_t{step.repeats} << 32 | uint32_t(step.call) << 16 | uint32_t(step.type) << 8 | follows);
    Mix(hash, step.kind | step.pipe << 8 | step.dense << 16 | step.holds_scalar << 17 | step.crosses << 18 |
                  RepeatsSource(ports, count) << 19 | uint32_t(core->kind) << 20);
    if (const BaseBlocks& base = step.base_blocks; base.count) {
      Mix(hash, uint64_t{base.count} << 32 | base.rows << 2 | base.is_single << 1 | base.in_bulk);
      Mix(hash, uint64_t{base.to_l0a} << 32 | base.to_l0b);
    }
    for (const Port* port = ports; port < ports + count; ++port) {
      const int64_t bank = step.kind == Step::kVector ? BankOf(*port) : 0;
      Mix(hash, uint64_t(port->space == Space::GM ? port->allocation : bank) << 16 | port->bits);
      Mix(hash, uint64_t{port->bursts} << 32 | uint32_t{port->block_stride} << 16 | port->repeat_stride);
      Mix(hash, port->length), Mix(hash, port->stride << 2 | port->writes << 1 | port->uncached);
    }
    Known& known = Find(hash |= 1);
    if (known.hash) return known.form;
    known = {hash, static_cast<uint32_t>(Least<size_t>(forms_.size(), kMostForms - 1))};
    const uint32_t form = known.form;
    Describe(step, follows, ports, count, name);
    return form;
  }

 private:
  static constexpr uint32_t kMostPorts = 6, kMostForms = 1 << 24;
  struct Known {
    uint64_t hash;
    uint32_t form;
  };

  // Of a local address, only its bank matters.
  static int64_t BankOf(const Port& port) { return port.space == Space::UB ? port.address & ~0xFE1F : 0; }

  static bool RepeatsSource(const Port* ports, size_t count) {
    if (count < 3) return false;
    const Port* last = ports + count - 1;
    return !last->writes && !last[-1].writes && last->address == last[-1].address;
  }

  Known& Find(uint64_t hash) {
    size_t at = hash >> 32 & (known_.size() - 1);
    while (known_[at].hash && known_[at].hash != hash) at = (at + 1) & (known_.size() - 1);
    return known_[at];
  }

  __attribute__((cold)) void Describe(const Step& step, uint8_t follows, const Port* ports, size_t count,
                                      const char* name) {
    namespace wire = msopgen::emulator;
    wire::Form& form = forms_.emplace_back();
    form.frame = wire::FrameOf(step.site), form.call = name ? name : NameOf(Op{step.call, step.site});
    form.type = NameOf(step.type), form.kind = core->kind;
    form.action = static_cast<wire::Action>(step.kind), form.pipe = static_cast<wire::Pipeline>(step.pipe);
    form.dense = step.dense, form.holds_scalar = step.holds_scalar, form.crosses = step.crosses;
    form.repeats_source = RepeatsSource(ports, count), form.follows = follows;
    form.repeats = step.repeats, form.elements = step.elements;
    const BaseBlocks& base = step.base_blocks;
    form.pieces = {base.count, base.rows, base.to_l0a, base.to_l0b, base.is_single, base.in_bulk};
    for (const Port* port = ports; port < ports + count; ++port) {
      form.sides.push_back({static_cast<wire::Memory>(port->space), port->writes, port->uncached, port->bits,
                            port->space == Space::GM ? port->allocation + 1 : BankOf(*port), port->block_stride,
                            port->repeat_stride, port->bursts, static_cast<int64_t>(port->length),
                            static_cast<int64_t>(port->stride)});
    }
    if (forms_.size() * 2 < known_.size()) return;
    std::vector<Known> old(known_.size() * 4);
    old.swap(known_);
    for (const Known& known : old) {
      if (known.hash) Find(known.hash) = known;
    }
  }

  std::vector<msopgen::emulator::Form>& forms_ = machine->result.recording.forms;
  std::vector<Known> known_ = std::vector<Known>(1024);
};

}  // namespace AscendC::emu

#endif
