// The flags between cores, and which calls a kind of core has.
#include "state.h"

namespace AscendC::emu {
namespace {

constexpr int32_t kPairFlag = kFlagIds;
constexpr uint64_t kMostPendingSets = 15;

// Cores of one kind, in one block or in all.
struct Party {
  CoreKind kind;
  uint32_t first_block, blocks;

  uint32_t EachBlock() const { return kind == CoreKind::kCube ? machine->settings.cubes : machine->settings.vectors; }
  uint32_t Size() const { return blocks * EachBlock(); }
  uint32_t Number(uint32_t member) const {
    const uint32_t cubes = machine->settings.cubes, size = cubes + machine->settings.vectors;
    return (first_block + member / EachBlock()) * size + (kind == CoreKind::kCube ? 0 : cubes) + member % EachBlock();
  }
};

CrossFlag& FlagOf(uint32_t number, int32_t id) {
  const msopgen::emulator::Settings& settings = machine->settings;
  machine->cross_flags.resize(settings.blocks * (settings.cubes + settings.vectors));
  machine->cross_flags[number].resize(kFlagIds + 1);
  return machine->cross_flags[number][id];
}

// The receivers' counters go up once every sender has set the flag.
void Raise(Op op, int32_t mode, Pipe pipe, int32_t id) {
  const Party senders = mode == 0 ? Party{core->kind, 0, static_cast<uint32_t>(machine->settings.blocks)}
                                  : Party{core->kind, core->block, 1};
  Party receivers = senders;
  if (mode == 2) receivers.kind = core->kind == CoreKind::kCube ? CoreKind::kVector : CoreKind::kCube;
  CrossFlag::Rounds& rounds = FlagOf(senders.Number(0), id).rounds[mode];
  const uint64_t round = FlagOf(core->number, id).sets[mode]++ - rounds.closed;
  if (round == rounds.open.size()) rounds.open.emplace_back();
  Send(op, pipe, rounds.open[round].message);
  if (++rounds.open[round].arrivals < senders.Size()) return;
  for (uint32_t member = 0; member < receivers.Size(); ++member) {
    CrossFlag& flag = FlagOf(receivers.Number(member), id);
    flag.pending.push_back(rounds.open[0].message), ++flag.raised, flag.raised_at = op.site;
    if (flag.pending.size() <= kMostPendingSets) continue;
    Report(Check::kFlagOverflow, Severity::kError, op.site,
           "this can raise flag %d of %s %zu times before it waits, and a flag counts to %lu", id,
           CoreName(receivers.Number(member)).c_str(), flag.pending.size(), kMostPendingSets);
  }
  rounds.open.erase(rounds.open.begin()), ++rounds.closed;
}

void Lower(Op op, int32_t id) {
  CrossFlag& flag = FlagOf(core->number, id);
  core->awaited_flag = id < kFlagIds ? id : kNowhere;
  Sleep(op, &flag.raised, flag.raised - flag.pending.size() + 1);
  core->awaited_flag = kNowhere;
  Receive(op, flag.pending[0]);
  flag.pending.erase(flag.pending.begin());
}

int32_t CheckedId(Op op, int64_t id) {
  RequireCube(op);
  if (!machine->settings.has_cross_flags) {
    Report(Check::kHang, Severity::kError, op.site,
           "%s is called in a kernel of one kind of core only, which has no such flags", NameOf(op))
        .finding.remedy = "give the kernel a mixed type, such as KERNEL_TYPE_MIX_AIV_1_0 or __mix__(0, 1)";
  }
  if (id < 0 || id >= kFlagIds) {
    Report(Check::kOutOfRange, Severity::kWarning, op.site,
           "%s's flag is %ld, of which a device takes the lowest 4 bits", NameOf(op), id)
        .finding.remedy = "choose a flag from 0 to 10";
  }
  id &= kFlagIds - 1;
  if (id < 2 * core->matmul_objects) {
    Report(Check::kMatmulMisuse, Severity::kWarning, op.site,
           "%s uses flag %ld, and the kernel's Matmul objects use 0 to %u", NameOf(op), id,
           2 * core->matmul_objects - 1)
        .finding.remedy = "choose a flag from 8 to 10";
  }
  return id;
}

}  // namespace

void SetCrossFlag(Op op, int32_t mode, pipe_t pipe, int64_t flag) {
  const int32_t id = CheckedId(op, flag);
  RequireWithin(op, "mode", mode, 0, 2);
  if (mode == 1 && core->kind == CoreKind::kCube)
    Stop(Check::kOutOfRange, op.site, "%s's mode 1 is for vector cores", NameOf(op));
  if (pipe == PIPE_ALL || pipe == PIPE_S) {
    // The second orders nothing but the scalar pipe, so whatever it leaves unordered is found as a race.
    Report(Check::kUnsupportedCall, pipe == PIPE_ALL ? Severity::kError : Severity::kWarning, op.site,
           "the manual does not allow %s on PIPE_%s", NameOf(op), pipe == PIPE_ALL ? "ALL" : "S")
        .finding.remedy = "name the pipe that writes the data, such as PIPE_MTE3 or PIPE_FIX";
  }
  Raise(op, mode, PipeOf(pipe), id);
}

void AwaitCrossFlag(Op op, int64_t flag) { Lower(op, CheckedId(op, flag)); }

void CheckFlagsAtBarrier(Op op, uint32_t ids) {
  for (const std::vector<CrossFlag>& flags : machine->cross_flags) {
    for (int32_t id = 0; !flags.empty() && id < kFlagIds; ++id) {
      if (!(ids >> id & 1) || flags[id].pending.empty()) continue;
      Report(Check::kOutOfRange, Severity::kError, flags[id].raised_at,
             "this sets flag %d, which SyncAll at " MSOPGEN_AT " takes for its own, so a core can pass it too early",
             id, op.site)
          .finding.remedy = "choose a flag below 11";
    }
  }
}

// The manual calls a set with no wait undefined.
void CheckCrossFlagsAtEnd() {
  uint32_t reported = 0;
  for (size_t number = 0; number < machine->cross_flags.size(); ++number) {
    const std::vector<CrossFlag>& flags = machine->cross_flags[number];
    for (int32_t id = 0; !flags.empty() && id < kFlagIds; ++id) {
      if (!flags[id].raised || reported >> id & 1) continue;
      if (flags[id].pending.empty() && machine->barrier_flags >> id & 1) {
        Report(Check::kOutOfRange, Severity::kWarning, flags[id].raised_at,
               "this sets flag %d, which the kernel's SyncAll uses too", id)
            .finding.remedy = "choose a flag below 11";
      } else if (!flags[id].pending.empty()) {
        Report(Check::kLeak, Severity::kError, flags[id].raised_at, "flag %d of %s is still set when the kernel ends",
               id, CoreName(number).c_str())
            .finding.remedy = "give each CrossCoreSetFlag one CrossCoreWaitFlag on every core that it reaches";
      } else {
        continue;
      }
      reported |= 1 << id;
    }
  }
}

void MeetPair(Op op, Pipe pipe) {
  Raise(op, 1, pipe, kPairFlag);
  Lower(op, kPairFlag);
}

void RequireCube(Op op) {
  if (machine->settings.device.has_cube) return;
  NotEmulated(op.site, Format("on the %s, the cube (%s)", ChipName(), NameOf(op)).c_str());
}

// The toolkit builds most calls to nothing on the other kind of core.
bool IsForOtherCore(Op op, Space space) {
  if (space != Space::UB) RequireCube(op);
  if (RowOf(space).owner == core->kind) return false;
  Report(Check::kWrongMemory, Severity::kError, op.site, "%s does nothing on this kind of core: it is for %s cores",
         NameOf(op), core->kind == CoreKind::kCube ? "vector" : "cube");
  return true;
}

}  // namespace AscendC::emu
