#include "state.h"

namespace AscendC::emu {

Issue::Issue(Op op, Step::Kind kind, Pipe pipe, Type type) : instruction_(core->instruction) {
  if (core->loan_count) TakeBackLoans();
  static_cast<Step&>(instruction_) = {op.site, op.call, kind, pipe, type};
  instruction_.number = kind < Step::kSet ? ++core->issued.finished[pipe] : 0;
  instruction_.operands.clear();
  instruction_.reads.clear();
  instruction_.writes.clear();
  instruction_.replaced.clear();
}

Issue::~Issue() {
  for (Observer* observer : machine->observers) observer->Observe(instruction_);
  if (instruction_.holds_scalar) Learn(kScalarPipe, WhenFinished(instruction_.pipe));
}

Bytes Staging::Resize(uint64_t count) {
  words_.resize(count + count / 2 + 1);
  return {reinterpret_cast<uint8_t*>(words_.data() + count), words_.data()};
}

void KeepReplaced(Access& write, const uint8_t* old) {
  std::vector<uint8_t>& replaced = core->instruction.replaced;
  write.replaced = replaced.size();
  replaced.insert(replaced.end(), old, old + (write.end - write.begin));
}

}  // namespace AscendC::emu
