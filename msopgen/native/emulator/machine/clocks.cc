#include "state.h"

namespace AscendC::emu {
namespace {

void AnnounceOrder(Op op, Step::Kind kind, Pipe pipe, uint64_t signal, bool crosses = false) {
  Issue issue(op, kind, pipe);
  ++core->orderings;
  issue->signal = signal, issue->crosses = crosses;
}

uint64_t Named(uint64_t& signal) { return signal ? signal : signal = ++machine->signals; }

}  // namespace

void Clocks::Join(uint32_t number, const Clock& clock) {
  if (cores.size() <= number) cores.resize(number + 1);
  cores[number].Join(clock);
}

void Clocks::Join(const Clocks& other) {
  for (size_t number = other.cores.size(); number-- > 0;) Join(number, other.cores[number]);
}

Clock WhenFinished(Pipe pipe) {
  Clock clock = pipe == kPipes ? core->issued : core->clocks[pipe];
  if (pipe != kPipes) clock.finished[pipe] = core->issued.finished[pipe];
  // On a vector core, FIX is the cube that serves its Matmul objects. No barrier of its own waits for that.
  if (pipe == kPipes && core->kind == CoreKind::kVector)
    clock.finished[kFixPipe] = core->clocks[kScalarPipe].finished[kFixPipe];
  return clock;
}

void Learn(Pipe waiter, const Clock& clock) {
  // The scalar pipe issues every instruction, so whatever it waits for, all pipes do.
  if (waiter != kScalarPipe && waiter != kPipes) return core->clocks[waiter].Join(clock);
  for (Clock& known : core->clocks) known.Join(clock);
}

void Learn(const Clocks& clocks) {
  ++core->orderings;
  core->seen.Join(clocks);
  ++core->lessons;
  if (core->number < clocks.cores.size()) Learn(kPipes, clocks.cores[core->number]);
}

bool HasFinished(uint32_t core_number, Pipe pipe, uint32_t number, Pipe waiter) {
  if (core_number == core->number) return number <= core->clocks[waiter].finished[pipe];
  const std::vector<Clock>& seen = core->seen.cores;
  return core_number < machine->settled || (core_number < seen.size() && number <= seen[core_number].finished[pipe]);
}

void Set(Op op, Pipe pipe, Event& event) {
  AnnounceOrder(op, Step::kSet, pipe, Named(event.signal));
  event.clock = WhenFinished(pipe);
}

void Wait(Op op, Pipe pipe, Event& event) {
  AnnounceOrder(op, Step::kWait, pipe, Named(event.signal));
  Learn(pipe, event.clock);
}

void Drain(Op op, Pipe pipe) {
  AnnounceOrder(op, Step::kBarrier, pipe, 0);
  Learn(pipe, WhenFinished(pipe));
}

void Send(Op op, Pipe pipe, Message& message) {
  AnnounceOrder(op, Step::kSet, pipe, Named(message.signal), true);
  Clock own = WhenFinished(pipe);
  own.finished[kScalarPipe] = core->issued.finished[kScalarPipe];
  message.clocks.Join(core->seen);
  message.clocks.Join(core->number, own);
}

void Receive(Op op, const Message& message) {
  if (!message.signal) return;
  AnnounceOrder(op, Step::kWait, kScalarPipe, message.signal, true);
  Learn(message.clocks);
}

}  // namespace AscendC::emu
