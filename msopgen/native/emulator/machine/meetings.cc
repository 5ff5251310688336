// Barriers and handshakes between cores.
#include "state.h"

namespace AscendC::emu {
namespace {

uint32_t VectorCores() { return machine->settings.blocks * machine->settings.vectors; }

// The flags of a software barrier must exist, and be zero when it is first used.
void CheckBarrierFlags(Op op, const Global& flags, uint64_t offset, uint64_t bytes) {
  if (!Computes()) return;
  Staging staging;
  const Bytes contents = staging.Resize(bytes);
  PeekGlobal(op, flags, offset, bytes, contents);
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
  RequireWithin(op, "block index", block, 0, VectorCores() - 1);
  RequireWithin(op, "event ID", event, 0, UINT16_MAX);
  Barrier(op, PIPE_ALL);
  for (Handshake* known : machine->handshakes) {
    if (known->block == block && known->event == event) return *known;
  }
  if (op.call == Call::kIBSet) CheckBarrierFlags(op, flags, (uint64_t{VectorCores()} * event + block) * kBlock, kBlock);
  return *machine->handshakes.emplace_back(new Handshake{block, event});
}

}  // namespace

// Only the hardware's barrier, and only if it is asked to, includes the cube cores.
void MeetAllCores(Op op, const Global* flags, int32_t cores, bool vectors_only) {
  const bool with_cubes = !flags && !vectors_only && machine->settings.cubes;
  if (core->kind == CoreKind::kCube && !with_cubes) return;
  if (!flags && machine->series == Series::k310P) {
    Report(Check::kUnsupportedCall, Severity::kError, op.site,
           "the %s has no hardware SyncAll(), only the form that takes a workspace", ChipName());
  }
  if (!flags && !machine->settings.starts_together && machine->settings.blocks > 1) {
    Report(Check::kScheduleMode, Severity::kWarning, op.site,
           "SyncAll waits for %ld blocks, which can hang if an operator of another stream holds some of their cores",
           machine->settings.blocks);
  }
  const uint32_t ids = flags ? 0 : with_cubes ? 0b111 << 11 : 1 << 14;
  machine->barrier_flags |= ids;
  Require(op);
  RequireWithin(op, "number of cores", cores, 0, VectorCores());
  const uint32_t expected =
      cores ? cores : VectorCores() + with_cubes * machine->settings.blocks * machine->settings.cubes;
  Barrier(op, PIPE_ALL);
  Meeting& meeting = machine->meetings[with_cubes];
  if (cores && core->index >= expected) {
    // It waits for the others, but they do not wait for it.
    Sleep(op, &meeting.rounds, ++core->meetings[with_cubes]);
    return Receive(op, meeting.messages[(meeting.rounds - 1) % 2]);
  }
  const uint64_t round = meeting.rounds;
  core->meetings[with_cubes] = round + 1;
  Message& message = meeting.messages[round % 2];
  if (meeting.arrivals == 0) message = {};
  Send(op, kOutPipe, message);
  if (++meeting.arrivals < expected) {
    Sleep(op, &meeting.rounds, round + 1);
    return Receive(op, message);
  }
  meeting.arrivals = 0;
  if (flags) CheckBarrierFlags(op, *flags, 0, uint64_t{expected} * kBlock);
  CheckFlagsAtBarrier(op, ids);
  ++meeting.rounds;
  Receive(op, message);
  Sleep(op, nullptr, 0);  // so that the cores go on in their order
}

void SignalCore(Op op, const Global& flags, int32_t block, int32_t event) {
  if (core->kind == CoreKind::kCube) return;
  Handshake& handshake = HandshakeOf(op, flags, block, event);
  Sleep(op, &handshake.waits, handshake.sets);
  Receive(op, handshake.from_waiter);
  Send(op, kOutPipe, handshake.from_setter = {});
  ++handshake.sets;
}

void AwaitCore(Op op, const Global& flags, int32_t block, int32_t event) {
  if (core->kind == CoreKind::kCube) return;
  Handshake& handshake = HandshakeOf(op, flags, block, event);
  Sleep(op, &handshake.sets, handshake.waits + 1);
  Receive(op, handshake.from_setter);
  Send(op, kOutPipe, handshake.from_waiter = {});
  ++handshake.waits;
}

// A barrier is known by where its flags lie. No core arrives again before all have waited for the last round.
void MeetGroup(Op op, const Global& flags, bool arrives, uint32_t index, uint32_t arriving, uint32_t waiting,
               uint64_t round) {
  if (core->kind == CoreKind::kCube) return;
  Require(op);
  RequireWithin(op, "index", index, 0, int64_t{arrives ? arriving : waiting} - 1);
  const int32_t place = reinterpret_cast<uintptr_t>(flags.at) / kBlock, owner = -2 - flags.region;
  Handshake* group = nullptr;
  for (Handshake* known : machine->handshakes) group = known->block == owner && known->event == place ? known : group;
  if (!group) {
    CheckBarrierFlags(op, flags, 0, kBlock);
    group = machine->handshakes.emplace_back(new Handshake{owner, place});
  }
  arrives ? Sleep(op, &group->waits, round * waiting) : Sleep(op, &group->sets, (round + 1) * arriving);
  Receive(op, arrives ? group->from_waiter : group->from_setter);
  Send(op, kOutPipe, arrives ? group->from_setter : group->from_waiter);
  ++(arrives ? group->sets : group->waits);
}

void AwaitTurn(Op op) {
  if (core->kind == CoreKind::kCube) return;
  Require(op);
  Barrier(op, PIPE_ALL);
  Sleep(op, &machine->turns, core->turns * VectorCores() + core->index);
  Receive(op, machine->last_turn);
}

void PassTurn(Op op) {
  if (core->kind == CoreKind::kCube) return;
  Require(op);
  Barrier(op, PIPE_ALL);
  Send(op, kOutPipe, machine->last_turn = {});
  ++core->turns;
  ++machine->turns;
}

}  // namespace AscendC::emu
