// Events between a core's pipes, and barriers between cores.
//
// Calls run at once, in program order. What the device would guarantee is kept apart, in vector clocks.
#include <algorithm>

#include "access.h"

namespace AscendC::emu {
namespace {

constexpr int32_t kEventIds = 8;

// The cube's pipes order nothing here.
Pipe PipeOf(int device_pipe) {
  return device_pipe == PIPE_V      ? kVectorPipe
         : device_pipe == PIPE_MTE2 ? kInPipe
         : device_pipe == PIPE_MTE3 ? kOutPipe
                                    : kScalarPipe;
}
Pipe SourcePipe(HardEvent event) { return PipeOf(static_cast<int>(event) / 16); }
Pipe TargetPipe(HardEvent event) { return PipeOf(static_cast<int>(event) % 16); }

std::string NameOf(HardEvent event) {
  constexpr const char* kNames[16] = {"S", "V", "M",   "MTE1", "MTE2", "MTE3", "ALL", "",
                                      "",  "",  "FIX", "",     "",     "",     "",    ""};
  return Format("%s_%s", kNames[static_cast<int>(event) / 16], kNames[static_cast<int>(event) % 16]);
}

size_t FindFlag(HardEvent event, int32_t id) {
  size_t index = 0;
  while (index < core->flags.size() && (core->flags[index].event != event || core->flags[index].id != id)) ++index;
  return index;
}

void StopAtUnansweredWait() {
  for (const PendingFlag& flag : core->flags) {
    if (!flag.is_wait) continue;
    Stop(Check::kHang, flag.site, "WaitFlag<%s>(%d) never returns: no SetFlag has that event and ID",
         NameOf(flag.event).c_str(), flag.id);
  }
}

// The flags of a software barrier must exist, and be zero when it is first used.
void CheckBarrierFlags(Op op, const Global& flags, uint64_t offset, uint64_t bytes) {
  Staging staging;
  const Bytes contents = staging.Resize(bytes);
  ReadGlobal(op, flags, offset, bytes, contents.data, contents.taints);
  for (uint64_t i = 0; i < bytes; i += kBlock) {
    if (AllEqual(contents.data + i, sizeof(int32_t), 0)) continue;
    Report(Check::kUnsetState, Severity::kError, op.site,
           "%s needs 32 zeroed bytes for each core, and those at byte %lu are %s", NameOf(op), offset + i,
           contents.taints[i] ? "uninitialised" : "not zero");
    return;
  }
}

Handshake& HandshakeOf(Op op, const Global& flags, int32_t block, int32_t event) {
  Require(op);
  RequireWithin(op, "block index", block, 0, BlockCount() - 1);
  RequireWithin(op, "event ID", event, 0, UINT16_MAX);
  FinishAll();
  for (Handshake* known : machine->handshakes) {
    if (known->block == block && known->event == event) return *known;
  }
  if (op.call == Call::kIBSet) CheckBarrierFlags(op, flags, (uint64_t{BlockCount()} * event + block) * kBlock, kBlock);
  return *machine->handshakes.emplace_back(new Handshake{block, event, 0, 0});
}

}  // namespace

void Issue(Op op, Pipe pipe) {
  auto& latest = core->arena->instructions[pipe];
  latest[++core->clocks[pipe].finished[pipe] % std::size(latest)] = op;
}

void Finish(Pipe waiter, const Clock& clock) {
  // The scalar pipe issues every instruction, so whatever it waits for, all pipes do.
  for (int pipe = 0; pipe < kPipes; ++pipe) {
    if (pipe == waiter || waiter == kScalarPipe || waiter == kPipes) core->clocks[pipe].Join(clock);
  }
}

void FinishAll() {
  Clock all;
  for (const Clock& clock : core->clocks) all.Join(clock);
  Finish(kPipes, all);
}

void Signal(Op op, HardEvent event, int32_t id) {
  RequireWithin(op, "event ID", id, 0, kEventIds - 1);
  const size_t index = FindFlag(event, id);
  if (index < core->flags.size() && core->flags[index].is_wait) {
    Finish(TargetPipe(event), core->clocks[SourcePipe(event)]);
    core->flags.erase(core->flags.begin() + index);
    return;
  }
  if (index < core->flags.size()) {
    // Huawei's own operators set a flag twice and then wait twice, so only a third SetFlag is an error.
    const auto is_same = [&](const PendingFlag& flag) { return flag.event == event && flag.id == id; };
    const bool is_third = std::count_if(core->flags.begin(), core->flags.end(), is_same) > 1;
    Report(Check::kHang, is_third ? Severity::kError : Severity::kWarning, op.site,
           "SetFlag<%s>(%d) sets a flag that is still set from " MSOPGEN_AT ", which can hang the core",
           NameOf(event).c_str(), id, core->flags[index].site);
    if (core->flags.size() > 1000) LeaveKernel();
  }
  core->flags.push_back({event, id, op.site, false, core->clocks[SourcePipe(event)]});
}

void Await(Op op, HardEvent event, int32_t id) {
  RequireWithin(op, "event ID", id, 0, kEventIds - 1);
  const size_t index = FindFlag(event, id);
  if (index < core->flags.size() && !core->flags[index].is_wait) {
    Finish(TargetPipe(event), core->flags[index].clock);
    core->flags.erase(core->flags.begin() + index);
    return;
  }
  // Unless the scalar pipe itself waits, it goes on issuing, and may still reach the SetFlag.
  core->flags.push_back({event, id, op.site, true, {}});
  Finish(TargetPipe(event), core->clocks[SourcePipe(event)]);
  if (TargetPipe(event) == kScalarPipe || core->flags.size() > 1000) StopAtUnansweredWait();
}

void CheckFlagsAtEnd() {
  StopAtUnansweredWait();
  for (const PendingFlag& flag : core->flags) {
    Report(Check::kLeak, Severity::kWarning, flag.site,
           "SetFlag<%s>(%d) is never waited for, so the next kernel finds the flag set", NameOf(flag.event).c_str(),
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

void Barrier(Op, pipe_t pipe) {
  if (pipe != PIPE_ALL) return;
  StopAtUnansweredWait();
  FinishAll();
}

void MeetAllCores(Op op, const Global* flags, int32_t cores) {
  if (!flags && machine->series == Series::k310P) {
    Report(Check::kUnsupportedCall, Severity::kError, op.site,
           "the %s has no hardware SyncAll(), only the form that takes a workspace", ChipName());
  }
  Require(op);
  RequireWithin(op, "number of cores", cores, 0, BlockCount());
  const uint32_t expected = cores ? cores : BlockCount();
  Barrier(op, PIPE_ALL);
  ++core->meetings;
  if (static_cast<uint32_t>(core->index) >= expected) return Sleep(op, &machine->meetings, core->meetings);
  if (++machine->arrivals < expected) return Sleep(op, &machine->meetings, machine->meetings + 1);
  machine->arrivals = 0;
  ++machine->epoch;
  if (flags) CheckBarrierFlags(op, *flags, 0, uint64_t{expected} * kBlock);
  ++machine->meetings;
  Sleep(op, nullptr, 0);  // so that the cores go on in their order
}

void SignalCore(Op op, const Global& flags, int32_t block, int32_t event) {
  Handshake& handshake = HandshakeOf(op, flags, block, event);
  Sleep(op, &handshake.waits, handshake.sets);
  ++handshake.sets;
}

void AwaitCore(Op op, const Global& flags, int32_t block, int32_t event) {
  Handshake& handshake = HandshakeOf(op, flags, block, event);
  Sleep(op, &handshake.sets, handshake.waits + 1);
  ++handshake.waits;
  ++machine->epoch;
}

void AwaitTurn(Op op) {
  Require(op);
  FinishAll();
  Sleep(op, &machine->turns, core->turns * BlockCount() + core->index);
  ++machine->epoch;
}

void PassTurn(Op op) {
  Require(op);
  FinishAll();
  ++core->turns;
  ++machine->turns;
}

}  // namespace AscendC::emu
