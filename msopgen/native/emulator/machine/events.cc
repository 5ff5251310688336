// Events and barriers between the pipes of one core.
#include "state.h"

namespace AscendC::emu {
namespace {

constexpr int32_t kEventIds = 8;
constexpr size_t kMostPending = 1000;

Pipe SourcePipe(HardEvent event) { return PipeOf(static_cast<int>(event) / 16); }
Pipe TargetPipe(HardEvent event) { return PipeOf(static_cast<int>(event) % 16); }

std::string NameOf(HardEvent event) {
  const auto name = [](Pipe pipe) { return pipe == kPipes ? "ALL" : kPipeTable[pipe].name; };
  return Format("%s_%s", name(SourcePipe(event)), name(TargetPipe(event)));
}

PendingFlag* FindFlag(HardEvent event, int32_t id, size_t from = 0) {
  for (size_t i = from; i < core->flags.size(); ++i) {
    if (core->flags[i].pipes == event && core->flags[i].id == id) return &core->flags[i];
  }
  return nullptr;
}

size_t IndexOf(const PendingFlag* flag) { return flag - core->flags.data(); }

void StopAtUnansweredWait() {
  for (const PendingFlag& flag : core->flags) {
    if (!flag.is_wait) continue;
    Stop(Check::kHang, flag.site, "WaitFlag<%s>(%d) never returns: no SetFlag has that event and ID",
         NameOf(flag.pipes).c_str(), flag.id);
  }
}

}  // namespace

void Signal(Op op, HardEvent event, int32_t id) {
  RequireWithin(op, "event ID", id, 0, kEventIds - 1);
  PendingFlag* known = FindFlag(event, id);
  if (known && known->is_wait) {
    Set(op, SourcePipe(event), known->event);
    Learn(TargetPipe(event), known->event.clock);
    core->flags.erase(core->flags.begin() + IndexOf(known));
    return;
  }
  if (known) {
    // Huawei's own operators set a flag twice and then wait twice, so only a third SetFlag is an error.
    const bool is_third = FindFlag(event, id, IndexOf(known) + 1);
    Report(Check::kHang, is_third ? Severity::kError : Severity::kWarning, op.site,
           "SetFlag<%s>(%d) sets a flag that is still set from " MSOPGEN_AT ", which can hang the core",
           NameOf(event).c_str(), id, known->site);
    if (core->flags.size() > kMostPending) LeaveKernel();
  }
  core->flags.push_back({event, id, op.site, false, {}});
  Set(op, SourcePipe(event), core->flags.back().event);
}

void Await(Op op, HardEvent event, int32_t id) {
  RequireWithin(op, "event ID", id, 0, kEventIds - 1);
  if (PendingFlag* known = FindFlag(event, id); known && !known->is_wait) {
    Wait(op, TargetPipe(event), known->event);
    core->flags.erase(core->flags.begin() + IndexOf(known));
    return;
  }
  // Unless the scalar pipe itself waits, it goes on issuing, and may still reach the SetFlag.
  core->flags.push_back({event, id, op.site, true, {0, WhenFinished(SourcePipe(event))}});
  Wait(op, TargetPipe(event), core->flags.back().event);
  if (TargetPipe(event) == kScalarPipe || core->flags.size() > kMostPending) StopAtUnansweredWait();
}

void CheckFlagsAtEnd() {
  StopAtUnansweredWait();
  for (const PendingFlag& flag : core->flags) {
    Report(Check::kLeak, Severity::kError, flag.site,
           "SetFlag<%s>(%d) is never waited for, so the next kernel finds the flag set", NameOf(flag.pipes).c_str(),
           flag.id);
  }
}

TEventID FreeEventId(Op op, HardEvent event, bool take) {
  uint8_t& taken = core->taken_events[static_cast<int>(event)];
  if (taken == 0xFF)
    Stop(Check::kOutOfRange, op.site, "all 8 IDs of %s are taken: call ReleaseEventID", NameOf(event).c_str());
  const int id = __builtin_ctz(~taken);
  if (take) taken |= 1 << id;
  return id;
}

void ReturnEventId(HardEvent event, TEventID id) { core->taken_events[static_cast<int>(event)] &= ~(1 << (id & 7)); }

void Barrier(Op op, pipe_t pipe) {
  if (pipe == PIPE_ALL) StopAtUnansweredWait();
  if (pipe != PIPE_S) Drain(op, PipeOf(pipe));
}

}  // namespace AscendC::emu
