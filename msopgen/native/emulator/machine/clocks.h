// Calls run at once, in program order. What the device would guarantee is kept apart, in vector clocks.
//
// A pipe learns that an instruction has finished only by waiting for a signal that was set after it. So whatever
// orders anything, a queue or a barrier of all cores, is made of the functions here, and orders only those who call
// them.
#ifndef MSOPGEN_EMULATOR_CLOCKS_H_
#define MSOPGEN_EMULATOR_CLOCKS_H_

#include "basics.h"
#include "hardware.h"

namespace AscendC::emu {

// For each pipe of one core, how many of its instructions are known to have finished.
struct Clock {
  uint32_t finished[kPipes] = {};
  void Join(const Clock& other) {
    for (int pipe = 0; pipe < kPipes; ++pipe) finished[pipe] = Most(finished[pipe], other.finished[pipe]);
  }
};

// A clock for each core, by its number.
struct Clocks {
  std::vector<Clock> cores;
  void Join(const Clocks& other);
  void Join(uint32_t number, const Clock& clock);
};

// Between the pipes of one core. kPipes stands for all of them.
struct Event {
  uint64_t signal = 0;
  Clock clock;
};
void Set(Op op, Pipe pipe, Event& event);
void Wait(Op op, Pipe pipe, Event& event);
void Drain(Op op, Pipe pipe);

// Between cores. Several may send into one message. The scalar pipe receives it, so all later instructions wait.
struct Message {
  uint64_t signal = 0;
  Clocks clocks;
};
void Send(Op op, Pipe pipe, Message& message);
void Receive(Op op, const Message& message);

// These announce nothing. They are for the order that the compiler adds, or that an instruction has in itself.
Clock WhenFinished(Pipe pipe);
void Learn(Pipe pipe, const Clock& clock);
void Learn(const Clocks& clocks);

// Whether the instruction `number` of a pipe of any core has finished before the running core's `waiter` goes on.
bool HasFinished(uint32_t core_number, Pipe pipe, uint32_t number, Pipe waiter);

}  // namespace AscendC::emu

#endif
