// How an instruction reaches global memory, and the bounds that it must keep.
#include "state.h"

namespace AscendC::emu {
namespace {

// The device's allocator adds a spare block to each tensor, and hands out multiples of this.
constexpr uint64_t kAllocationUnit = 512;
constexpr uint64_t kReadsPerTurn = 4096;
constexpr uint64_t kMostIdleReads = 5000000;

// An access that may leave its region. After `skipped` bytes, `mapped` meet memory, and the first `inside` the region.
struct Reach {
  uint64_t begin, skipped, mapped, inside;
};

Severity GradeOfOverrun(Op op, int64_t begin, int64_t end, int64_t size, bool writes) {
  const bool is_copy = op.call != Call::kGetValue && op.call != Call::kSetValue;
  const int64_t last_block = RoundUp(size, kBlock);
  if (begin < 0) return Severity::kError;
  if (!is_copy) return end <= last_block ? Severity::kWarning : Severity::kError;
  // Past the unit in which the tensor ends, there may be no memory: a view or a graph's tensor has no spare block.
  if (!writes && end > static_cast<int64_t>(RoundUp(size, kAllocationUnit))) return Severity::kError;
  if (begin < size && end < size + kBlock) return Severity::kNote;
  return !writes || end <= last_block + kBlock ? Severity::kWarning : Severity::kError;
}

__attribute__((cold)) Reach ReportOverrun(Op op, const Region& region, int64_t begin, uint64_t bytes, bool writes) {
  const int64_t end = begin + bytes, size = region.bytes;
  const Severity severity = GradeOfOverrun(op, begin, end, size, writes);
  const char* verb = writes ? "writes" : "reads";
  if (region.role == Role::kWorkspace) {
    Report(Check::kWorkspaceOverrun, severity, op.site,
           "%s %s bytes %ld to %ld of %s, which has %ld: tiling asked for %lu, and the system's part is %lu",
           NameOf(op), verb, begin, end, region.name.c_str(), size, machine->launch->asked_workspace,
           machine->settings.device.system_workspace);
  } else {
    const std::string elements = region.element_bytes > 1 ? Format(" (%ld elements)", size / region.element_bytes) : "";
    Report(Check::kGlobalOverrun, severity, {op.site, &region.name},
           "%s %s bytes %ld to %ld of %s, which has %ld%s%s",
           NameOf(op), verb, begin, end, region.name.c_str(), size, elements.c_str(),
           severity == Severity::kNote ? ": a tail rounded up to 32 bytes" : "");
  }
  const int64_t first = Most(begin, 0), last = Least(end, size + static_cast<int64_t>(kSlack) - 2);
  if (first >= last) return {};
  return {static_cast<uint64_t>(first), static_cast<uint64_t>(first - begin), static_cast<uint64_t>(last - first),
          static_cast<uint64_t>(Most(Least(last, size) - first, 0))};
}

int64_t OffsetIn(const Region& region, const Global& tensor, uint64_t offset) {
  // Far enough for any message, and safe from overflow.
  const int64_t distance = reinterpret_cast<uintptr_t>(tensor.at) + offset - reinterpret_cast<uintptr_t>(region.base);
  return Least(distance, INT64_MAX / 2);
}

Reach ReachOf(Op op, const Region& region, const Global& tensor, uint64_t offset, uint64_t bytes, bool writes) {
  const int64_t begin = OffsetIn(region, tensor, offset);
  if (begin < 0 || begin + bytes > region.bytes) return ReportOverrun(op, region, begin, bytes, writes);
  if (region.lacks_system_part) {
    Report(
        Check::kWorkspaceOverrun, Severity::kError, op.site,
        "tiling asked for a workspace of %lu bytes, but on the device the kernel's part starts after the system's %lu",
        machine->launch->asked_workspace, machine->settings.device.system_workspace);
  }
  return {static_cast<uint64_t>(begin), 0, bytes, bytes};
}

// Memory that is no allocation, such as a copy of the tiling data, is taken on trust.
uint8_t* Foreign(Op op, const Global& tensor, uint64_t offset) {
  if (reinterpret_cast<uintptr_t>(tensor.at) < (1 << 22)) {
    Stop(Check::kNoMemory, op.site, "%s's GlobalTensor has a null address", NameOf(op));
  }
  return tensor.at + offset;
}

Reach Load(Op op, const Global& from, uint64_t offset, uint64_t bytes, Bytes to) {
  FillWords(to.taints, bytes, 0);
  if (from.region == kNowhere) return std::memcpy(to.data, Foreign(op, from, offset), bytes), Reach{};
  const Region& region = *regions[from.region];
  const Reach reach = ReachOf(op, region, from, offset, bytes, false);
  if (reach.inside < bytes) {
    for (uint64_t i = 0; i < bytes; ++i) to.data[i] = PoisonAt(i);
    FillWords(to.taints, bytes, NewTaint(Origin::kPastTensor, op.site, region.name));
    FillWords(to.taints + reach.skipped, reach.inside, 0);
  }
  to = to + reach.skipped;
  std::memcpy(to.data, region.base + reach.begin, reach.mapped);
  if (region.tainted) std::memcpy(to.taints, region.taints + reach.begin, reach.inside * sizeof(Taint));
  for (uint64_t done = 0, count; region.starts_empty && done < reach.inside; done += count) {
    const uint64_t at = reach.begin + done;
    count = SameAsFirst(region.authors + at, reach.inside - done);
    if (region.authors[at]) continue;
    const Taint unwritten = NewTaint(Origin::kUnwritten, op.site, region.name);
    for (uint64_t i = 0; i < count; ++i) to.taints[done + i] = region.IsUnwritten(at + i) ? unwritten : 0;
  }
  return reach;
}

// Bursts that follow each other on both sides are one access.
void Append(std::vector<Access>& accesses, const Access& access) {
  Access* last = accesses.empty() ? nullptr : &accesses.back();
  const bool follows = last && last->space == Space::GM && last->allocation == access.allocation &&
                       last->end == access.begin && last->way == access.way &&
                       (access.landing ? last->landing + (last->end - last->begin) == access.landing
                                       : last->replaced + (last->end - last->begin) == access.replaced);
  follows ? void(last->end = access.end) : accesses.push_back(access);
}

}  // namespace

void Poll(Op op, const Global& from) {
  if (from.region == kNowhere || regions[from.region]->IsReadOnly()) return;
  if (!Computes()) {
    if (regions[from.region]->role != Role::kWorkspace || ++machine->idle_reads < kMostIdleReads) return;
    Stop(Check::kHang, op.site, "this loop waits for data in the workspace, and this launch moves none");
  }
  if (++machine->idle_reads % kReadsPerTurn) return;
  const Region& region = *regions[from.region];
  if (machine->idle_reads > kMostIdleReads + 16 * region.bytes) {
    Stop(Check::kHang, op.site, "this loop keeps reading %s, and no core writes to it any more", region.name.c_str());
  }
  Sleep(op, nullptr, 0);
}

void AddGlobalOperand(const Global& tensor, bool writes, uint32_t bursts, uint64_t length, uint64_t stride) {
  core->instruction.operands.push_back(
      {reinterpret_cast<uintptr_t>(tensor.at), Space::GM, writes, 8, 0, 0, bursts, tensor.region, length, stride,
       (tensor.uncached & static_cast<uint8_t>(writes ? CacheRwMode::WRITE : CacheRwMode::READ)) != 0});
}

void PeekGlobal(Op op, const Global& from, uint64_t offset, uint64_t bytes, Bytes to) {
  Load(op, from, offset, bytes, to);
}

void ReadGlobal(const Global& from, uint64_t offset, uint64_t bytes, Bytes to, Access::Way way) {
  const Reach reach = Load(core->instruction.op(), from, offset, bytes, to);
  if (!reach.inside) return;
  Append(core->instruction.reads, {"source", Space::GM, way, from.region, reach.begin, reach.begin + reach.inside,
                                   to.taints + reach.skipped, 0});
}

// The write that follows is the access. Bytes that were never written count as zero, so that the sums still show.
void ReadForAtomic(const Global& from, uint64_t offset, uint64_t bytes, Bytes to) {
  const Op op = core->instruction.op();
  if (from.region == kNowhere) return PeekGlobal(op, from, offset, bytes, to);
  const Region& region = *regions[from.region];
  Taint unwritten = 0;
  for (uint64_t i = 0, at = OffsetIn(region, from, offset); i < bytes; ++i, ++at) {
    to.data[i] = 0, to.taints[i] = 0;
    if (at >= region.bytes) continue;
    if (region.starts_empty && region.IsUnwritten(at)) {
      to.taints[i] = unwritten = unwritten ? unwritten : NewTaint(Origin::kUncleared, op.site, region.name);
    } else {
      to.data[i] = region.base[at], to.taints[i] = region.tainted ? region.taints[at] : 0;
    }
  }
}

void WriteGlobal(const Global& to, uint64_t offset, uint64_t bytes, Bytes from, Access::Way way) {
  const Op op = core->instruction.op();
  if (to.region == kNowhere) return void(std::memcpy(Foreign(op, to, offset), from.data, bytes));
  Region& region = *regions[to.region];
  if (region.IsReadOnly()) {
    Report(Check::kInputWritten, Severity::kError, {op.site, &region.name}, "%s writes to %s",
           NameOf(op), region.name.c_str());
  }
  const Reach reach = ReachOf(op, region, to, offset, bytes, true);
  from = from + reach.skipped;
  if (!machine->trial) machine->journal.Preserve(to.region, reach.begin, reach.begin + reach.mapped);
  if (reach.inside) {
    Access access = {"destination", Space::GM, way, to.region, reach.begin, reach.begin + reach.inside, nullptr, 0};
    KeepReplaced(access, region.base + reach.begin);
    Append(core->instruction.writes, access);
  }
  std::memcpy(region.base + reach.begin, from.data, reach.mapped);
  FillWords(region.authors + reach.begin + reach.inside, reach.mapped - reach.inside, 1);
  region.written = true;
  region.tainted = region.tainted || !AllEqual(from.taints, reach.inside, 0);
  if (region.tainted) std::memcpy(region.taints + reach.begin, from.taints, reach.inside * sizeof(Taint));
  machine->idle_reads = 0;
}

}  // namespace AscendC::emu
