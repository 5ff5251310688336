// Every access to global memory: its bounds, and what other cores did to the same bytes.
#include "access.h"

namespace AscendC::emu {
namespace {

// The device's allocator adds a spare block to each tensor, and hands out multiples of this.
constexpr uint64_t kAllocationUnit = 512;
constexpr uint64_t kReadsPerTurn = 4096;
constexpr uint64_t kMostIdleReads = 5000000;

// An access that may leave its region. Only bytes `skipped` to `skipped + mapped` of it meet memory.
struct Reach {
  int64_t begin;
  uint64_t skipped, mapped;
};

__attribute__((cold)) Reach ReportOverrun(Op op, const Region& region, int64_t begin, uint64_t bytes, bool writes) {
  const int64_t end = begin + bytes, size = region.bytes;
  const bool is_copy = op.call == Call::kDataCopy || op.call == Call::kDataCopyPad || op.call == Call::kInitOutput;
  Severity severity = Severity::kError;
  const bool is_spare = writes ? end <= static_cast<int64_t>(RoundUp(size, kBlock) + kBlock)
                               : begin < static_cast<int64_t>(RoundUp(size + kBlock, kAllocationUnit));
  const bool in_last_block = end <= static_cast<int64_t>(RoundUp(size, kBlock));
  if (begin >= 0 && (is_copy ? is_spare : in_last_block)) severity = Severity::kWarning;
  if (begin >= 0 && begin < size && end < size + kBlock && is_copy) severity = Severity::kNote;
  const char* verb = writes ? "writes" : "reads";
  if (region.role == Role::kWorkspace) {
    Report(Check::kWorkspaceOverrun, severity, op.site,
           "%s %s bytes %ld to %ld of %s, which has %ld: tiling asked for %lu, and the system's part is %lu",
           NameOf(op), verb, begin, end, region.name.c_str(), size, machine->asked_workspace,
           machine->launch->chip.system_workspace);
  } else {
    const int64_t element = region.element_bytes;
    Report(Check::kGlobalOverrun, severity, op.site, "%s %s bytes %ld to %ld of %s, which has %ld (%ld elements)%s",
           NameOf(op), verb, begin, end, region.name.c_str(), size, size / element,
           severity == Severity::kNote ? ": a tail rounded up to 32 bytes" : "");
  }
  const int64_t first = Most(begin, 0), last = Least(end, size + static_cast<int64_t>(kSlack) - 2);
  if (first >= last) return {0, 0, 0};
  return {first, static_cast<uint64_t>(first - begin), static_cast<uint64_t>(last - first)};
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
        Check::kWorkspaceOverrun, Severity::kWarning, op.site,
        "tiling asked for a workspace of %lu bytes, but on the device the kernel's part starts after the system's %lu",
        machine->asked_workspace, machine->launch->chip.system_workspace);
  }
  return {begin, 0, bytes};
}

// Memory that is no argument, such as a copy of the tiling data, is taken on trust.
uint8_t* Foreign(Op op, const Global& tensor, uint64_t offset) {
  if (reinterpret_cast<uintptr_t>(tensor.at) < (1 << 22)) {
    Stop(Check::kNoMemory, op.site, "%s's GlobalTensor has a null address", NameOf(op));
  }
  return tensor.at + offset;
}

bool IsConcurrent(const Writer& writer) { return writer.epoch == machine->epoch && writer.core != core->index; }

uint16_t WriterNumber(Site site, Writer::Kind kind) {
  std::vector<Writer>& writers = machine->writers;
  std::vector<uint16_t>& own = core->own_writers;
  if (!own.empty() && writers[own[0]].epoch != machine->epoch) own.clear();
  for (uint16_t number : own) {
    if (writers[number].site == site && writers[number].kind == kind) return number;
  }
  if (writers.size() > UINT16_MAX) return 1;
  own.push_back(writers.size());
  writers.push_back({core->index, machine->epoch, site, kind});
  return own.back();
}

uint64_t SameWriter(const uint16_t* writers, uint64_t most) {
  if (AllEqual(writers, most, writers[0])) return most;
  uint64_t count = 1;
  while (writers[count] == writers[0]) ++count;
  return count;
}

// A loop that waits for another core's write must let that core run.
void Poll(Op op, const Region& region) {
  if (++machine->idle_reads % kReadsPerTurn) return;
  if (machine->idle_reads > kMostIdleReads + 16 * region.bytes) {
    Stop(Check::kHang, op.site, "this loop keeps reading %s, and no core writes to it any more", region.name.c_str());
  }
  Sleep(op, nullptr, 0);
}

void CheckRaces(Op op, const Region& region, uint64_t begin, uint64_t bytes, const uint8_t* data, Writer::Kind kind) {
  for (uint64_t done = 0, count; done < bytes; done += count) {
    count = SameWriter(region.writers + begin + done, bytes - done);
    const Writer& other = machine->writers[region.writers[begin + done]];
    const int atomics = (other.kind == Writer::kAtomic ? 1 : 0) + (kind == Writer::kAtomic ? 1 : 0);
    if (!IsConcurrent(other) || atomics == 2) continue;
    const bool same = atomics == 0 && std::memcmp(region.base + begin + done, data + done, count) == 0;
    Report(Check::kWriteRace,
           same      ? Severity::kNote
           : atomics ? Severity::kWarning
                     : Severity::kError,
           op.site, "%s writes bytes %lu to %lu of %s, and so does core %d at " MSOPGEN_AT ", %s", NameOf(op),
           begin + done, begin + done + count, region.name.c_str(), other.core, other.site,
           same      ? "with the same values"
           : atomics ? "only one of them atomically"
                     : "with other values");
  }
}

void CheckCacheLine(Op op, Region& region, uint64_t at, uint64_t bytes, const uint8_t* data, uint16_t writer) {
  uint16_t& last = region.line_writers[at / kCacheLine];
  const Writer& other = machine->writers[last];
  if (IsConcurrent(other)) {
    if (region.writers[at] && std::memcmp(region.base + at, data, bytes) == 0) return;
    if (!region.writers[at] || !IsConcurrent(machine->writers[region.writers[at]])) {
      Report(Check::kCacheLineRace, Severity::kError, op.site,
             "SetValue writes byte %lu of %s, and core %d writes the same cache line, bytes %lu to %lu, at " MSOPGEN_AT,
             at, region.name.c_str(), other.core, at / kCacheLine * kCacheLine, (at / kCacheLine + 1) * kCacheLine,
             other.site);
    }
  }
  last = writer;
}

}  // namespace

void ReadGlobal(Op op, const Global& from, uint64_t offset, uint64_t bytes, uint8_t* data, Taint* taints) {
  FillWords(taints, bytes, 0);
  if (from.region == kNowhere) return void(std::memcpy(data, Foreign(op, from, offset), bytes));
  if (machine->regions[from.region].role != Role::kInput) Poll(op, machine->regions[from.region]);
  const Region& region = machine->regions[from.region];
  const Reach reach = ReachOf(op, region, from, offset, bytes, false);
  const uint64_t inside = Least(reach.mapped, region.bytes - Least<uint64_t>(region.bytes, reach.begin));
  if (inside < bytes) {
    for (uint64_t i = 0; i < bytes; ++i) data[i] = PoisonAt(i);
    FillWords(taints, bytes, NewTaint(Origin::kPastTensor, op.site, from.region));
    FillWords(taints + reach.skipped, inside, 0);
  }
  data += reach.skipped, taints += reach.skipped;
  std::memcpy(data, region.base + reach.begin, reach.mapped);
  if (!region.written && !region.starts_empty) return;
  if (region.tainted) std::memcpy(taints, region.taints + reach.begin, inside * sizeof(Taint));
  for (uint64_t done = 0, count; done < inside; done += count) {
    const uint64_t at = reach.begin + done;
    count = SameWriter(region.writers + at, inside - done);
    const Writer& writer = machine->writers[region.writers[at]];
    if (IsConcurrent(writer)) FillWords(taints + done, count, NewTaint(Origin::kRace, writer.site, from.region));
    if (region.writers[at] || !region.starts_empty) continue;
    const Taint unwritten = NewTaint(Origin::kUnwritten, op.site, from.region);
    for (uint64_t i = 0; i < count; ++i) taints[done + i] = IsUnwritten(region, at + i) ? unwritten : 0;
  }
}

// The write that follows makes the checks. Bytes that were never written count as zero, so that the sums still show.
void ReadForAtomic(Op op, const Global& from, uint64_t offset, uint64_t bytes, uint8_t* data, Taint* taints) {
  if (from.region == kNowhere) return ReadGlobal(op, from, offset, bytes, data, taints);
  const Region& region = machine->regions[from.region];
  const uint64_t begin = OffsetIn(region, from, offset);
  Taint unwritten = 0;
  for (uint64_t i = 0, at = begin; i < bytes; ++i, ++at) {
    data[i] = 0, taints[i] = 0;
    if (at >= region.bytes) continue;
    if (region.starts_empty && IsUnwritten(region, at)) {
      taints[i] = unwritten = unwritten ? unwritten : NewTaint(Origin::kUncleared, op.site, from.region);
    } else {
      data[i] = region.base[at], taints[i] = region.tainted ? region.taints[at] : 0;
    }
  }
}

void WriteGlobal(Op op, const Global& to, uint64_t offset, uint64_t bytes, const uint8_t* data, const Taint* taints,
                 Writer::Kind kind) {
  if (to.region == kNowhere) return void(std::memcpy(Foreign(op, to, offset), data, bytes));
  Region& region = machine->regions[to.region];
  if (region.role == Role::kInput || region.role == Role::kTiling) {
    Report(Check::kInputWritten, Severity::kWarning, op.site, "%s writes to %s", NameOf(op), region.name.c_str());
  }
  const Reach reach = ReachOf(op, region, to, offset, bytes, true);
  const uint64_t at = reach.begin, count = reach.mapped, inside = Least(count, region.bytes - Least(region.bytes, at));
  data += reach.skipped, taints += reach.skipped;
  const uint16_t writer = WriterNumber(op.site, kind);
  if (kind == Writer::kCached && inside) CheckCacheLine(op, region, at, inside, data, writer);
  CheckRaces(op, region, at, inside, data, kind);
  std::memcpy(region.base + at, data, count);
  FillWords(region.writers + at, count, writer);
  region.written = true;
  region.tainted = region.tainted || !AllEqual(taints, inside, 0);
  if (region.tainted) std::memcpy(region.taints + at, taints, inside * sizeof(Taint));
  machine->idle_reads = 0;
}

void ReadScalar(Site site, const Global& tensor, uint64_t index, uint32_t size, void* value) {
  ++core->counters.scalar_reads;
  if (tensor.region != kNowhere) {
    const Region& region = machine->regions[tensor.region];
    const uint64_t at = OffsetIn(region, tensor, index * size);
    if (at < region.bytes && at + size <= region.bytes && region.role == Role::kInput && !region.written) {
      return CopyScalar(value, region.base + at, size);
    }
  }
  Taint few[8];
  Staging many;
  Taint* taints = size <= std::size(few) ? few : many.Resize(size).taints;
  ReadGlobal({Call::kGetValue, site}, tensor, index * size, size, static_cast<uint8_t*>(value), taints);
  NoteScalarRead(site, taints, size, value);
}

void WriteScalar(Site site, const Global& tensor, uint64_t index, uint32_t size, Type type, const void* value,
                 bool cached) {
  ++core->counters.scalar_writes;
  Taint few[8];
  Staging many;
  Taint* taints = size <= std::size(few) ? few : many.Resize(size).taints;
  FillWords(taints, size, ScalarTaint(type, value));
  WriteGlobal({Call::kSetValue, site}, tensor, index * size, size, static_cast<const uint8_t*>(value), taints,
              cached ? Writer::kCached : Writer::kDirect);
}

void* Reference(Site site, const Global& tensor, uint64_t index, uint32_t size) {
  ++core->counters.scalar_reads;
  const Op op = {Call::kGetValue, site};
  if (tensor.region == kNowhere) return Foreign(op, tensor, index * size);
  if (machine->regions[tensor.region].role != Role::kInput) Poll(op, machine->regions[tensor.region]);
  Region& region = machine->regions[tensor.region];
  const Reach reach = ReachOf(op, region, tensor, index * size, size, false);
  if (reach.mapped < size) LeaveKernel();
  if (region.role != Role::kInput) machine->idle_reads = 0;  // it may be a write
  if (region.tainted) FillWords(region.taints + reach.begin, size, 0);
  return region.base + reach.begin;
}

}  // namespace AscendC::emu
