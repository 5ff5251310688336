// A phase is the stages that can take turns on batches of rows, which then stay in the cache.
#ifndef MSOPGEN_FORMULA_PHASES_H_
#define MSOPGEN_FORMULA_PHASES_H_

#include "formula_stages.h"

namespace msopgen {
namespace formula {

// Puts each stage as late as it can be. One that hands on a storage without batches needs an earlier phase.
// Returns the number of phases. A stage whose results nothing reads gets none.
MSOPGEN_ONCE inline int64_t AssignPhases(Stage* last) {
  int64_t phases = 0;
  for (Stage* stage = last; stage != nullptr; stage = stage->previous) {
    int64_t phase = 0;
    bool is_needed = false;
    for (const Access* access : stage->accesses) {
      const Storage& storage = *access->storage;
      const int64_t later = access->writes ? storage.first_use : storage.first_write;
      if (later >= 0) phase = std::max(phase, later + (storage.batches == 1));
      is_needed = is_needed || (access->writes && (storage.is_port || later >= 0));
    }
    if (!is_needed) continue;
    phases = std::max(phases, (stage->phase = phase) + 1);
    for (const Access* access : stage->accesses) {
      Storage& storage = *access->storage;
      storage.first_use = std::max(storage.first_use, phase);
      storage.last_use = storage.uses++ == 0 ? phase : std::min(storage.last_use, phase);
      if (access->writes) storage.first_write = std::max(storage.first_write, phase);
    }
  }
  return phases;
}

// Runs this block's share of the stages of one phase.
MSOPGEN_ONCE inline void RunPhase(const std::vector<Stage*>& stages, const Block& block) {
  int64_t batches = 0, longest = 1;
  for (const Stage* stage : stages) {
    longest = std::max(longest, stage->count);
    for (const Access* access : stage->accesses) {
      const Storage& storage = *access->storage;
      if (access->writes && storage.uses > 1 && storage.batches > 1) batches = Gcd(batches, storage.batches);
    }
  }
  if (batches == 0) batches = longest;
  int64_t step = std::max<int64_t>(kBatchLength / CeilDiv(longest, batches), 1);
  for (const Stage* stage : stages) {
    if (stage->least > 1) step = std::max(step, CeilDiv(stage->least * batches, stage->count));
  }
  step = std::min(step, batches);
  Ahead ahead;
  ahead.length = longest / batches * step;
  for (Stage* stage : stages) {
    if (stages.size() == 1 || stage->count != longest || ahead.length > 8 * kBatchLength) continue;
    stage->ahead = &ahead;
    ++ahead.stages;
    for (const Access* access : stage->accesses) {
      const Storage* port = access->storage;
      const bool is_streamed = port->is_port && port->codec.is_direct && port->count == longest;
      if (is_streamed && std::count(ahead.ports.begin(), ahead.ports.end(), port) == 0) ahead.ports.push_back(port);
    }
  }
  const Range share = block.Share(batches);
  for (int64_t first = share.first; first < share.last; first += step) {
    const Range own = {first, std::min(first + step, share.last)};
    ahead.first = longest / batches * own.last;
    ahead.done = 0;
    for (Stage* stage : stages) {
      for (const Access* access : stage->accesses) {
        Storage& storage = *access->storage;
        if (storage.is_port || !access->writes) continue;
        // What is read only in this phase needs room only for the current batches.
        const bool is_brief = storage.batches > 1 && storage.first_use == storage.last_use;
        const int64_t room = is_brief ? storage.count / batches * step : storage.count;
        storage.data = storage.memory.Reserve(storage.codec.renew, storage.codec.size, room);
        storage.origin = is_brief ? storage.count / batches * first : 0;
      }
      // Only a stage that shares no storage has a rest.
      const int64_t each = stage->count / batches, rest = stage->count % batches;
      const Range elements = {own.first * each + std::min(own.first, rest), own.last * each + std::min(own.last, rest)};
      stage->Run(elements, own, batches);
    }
  }
  for (const Stage* stage : stages) {
    for (const Access* access : stage->accesses) {
      if (access->storage->last_use == stage->phase) access->storage->memory.Free();
    }
  }
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PHASES_H_
