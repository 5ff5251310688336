// The kernel's arguments in global memory: setting them up, and judging the outputs afterwards.
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>

#include "state.h"

namespace AscendC::emu {
namespace {

// No memory lies this close to a tensor, so a wild pointer crashes, and a stray one still names its tensor.
constexpr uint64_t kGuard = 256 << 20;

uint64_t DataSpan(uint64_t bytes) { return RoundUp(bytes + kSlack, 1 << 16); }
uint64_t ShadowSpan(uint64_t bytes) { return DataSpan(bytes) * 4 + DataSpan(bytes) / kCacheLine * 2; }

uint8_t* Map(void* at, uint64_t bytes, int protection) {
  void* memory = mmap(at, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
  if (memory != MAP_FAILED) return static_cast<uint8_t*>(memory);
  std::fprintf(stderr, "the emulator cannot reserve %lu bytes of memory\n", bytes);
  std::exit(EXIT_FAILURE);
}

Region& AddRegion(const std::string& name, Role role, uint64_t bytes, uint32_t element_bytes, void* host) {
  const uint64_t span = DataSpan(bytes);
  uint8_t* base = Map(Map(nullptr, span + 2 * kGuard, PROT_NONE) + kGuard, span, PROT_READ | PROT_WRITE);
  uint16_t* shadow = reinterpret_cast<uint16_t*>(Map(nullptr, ShadowSpan(bytes), PROT_READ | PROT_WRITE));
  Poison(base + bytes / 2 * 2, kSlack);
  machine->regions.push_back(
      {name, role, base, bytes, Most(element_bytes, 1), host, shadow, shadow + 2 * span, shadow + span});
  return machine->regions.back();
}

uint8_t* MapWorkspace(uint64_t asked) {
  const uint64_t system = machine->launch->chip.system_workspace;
  machine->asked_workspace = asked;
  // A tiling function that forgot the system's part gets what it meant, and a warning when the kernel uses it.
  Region& region = AddRegion("the workspace", Role::kWorkspace, asked < system ? asked : asked - system, 1, nullptr);
  region.lacks_system_part = asked < system;
  region.starts_empty = true;
  Poison(region.base, region.bytes);
  return machine->user_workspace = region.base;
}

uint8_t* MapTensor(Role role, const msopgen::emulator::Tensor& tensor) {
  if (role == Role::kWorkspace) return MapWorkspace(tensor.bytes);
  for (Region& known : machine->regions) {
    if (!tensor.bytes || known.host != tensor.data || known.bytes != tensor.bytes) continue;
    if (role != Role::kInput) known.role = Role::kInOut;
    return known.base;
  }
  const char* kind = role == Role::kInput ? "input" : role == Role::kTiling ? "argument" : "output";
  Region& region =
      AddRegion(Format("%s `%s`", kind, tensor.name.c_str()), role, tensor.bytes, tensor.element_bytes, tensor.data);
  region.starts_empty = role == Role::kOutput;
  region.must_be_covered = !tensor.partly_written;
  if (region.starts_empty) {
    Poison(region.base, region.bytes);
  } else if (tensor.bytes) {
    std::memcpy(region.base, tensor.data, tensor.bytes);
  }
  return region.base;
}

// As on the device, the first word is the offset in bytes of the tensors' addresses: kernels read that by hand. Between
// them lie the count, where each entry is, and the entries.
uint8_t* MapList(const msopgen::emulator::Argument& argument) {
  const size_t count = argument.tensors.size();
  std::vector<uint64_t> words(2 + count), addresses;
  words[1] = count;
  for (size_t i = 0; i < count; ++i) {
    const msopgen::emulator::Tensor& tensor = argument.tensors[i];
    addresses.push_back(reinterpret_cast<uintptr_t>(MapTensor(argument.role, tensor)));
    words[2 + i] = words.size();
    words.push_back(addresses.back());
    words.push_back(tensor.shape.size());
    for (uint64_t size : tensor.shape) words.push_back(size);
  }
  words[0] = words.size() * sizeof(uint64_t);
  for (uint64_t address : addresses) words.push_back(address);
  Region& region =
      AddRegion("a list of tensors", Role::kInput, words.size() * sizeof(uint64_t), sizeof(uint64_t), nullptr);
  return static_cast<uint8_t*>(std::memcpy(region.base, words.data(), region.bytes));
}

std::string Describe(Taint taint) {
  const Origin& origin = machine->origins[taint >> 8];
  const char* region = origin.region == kNowhere ? "" : machine->regions[origin.region].name.c_str();
  switch (origin.kind) {
    case Origin::kBuffer: return Format("a part of the buffer from " MSOPGEN_AT " that was never filled", origin.site);
    case Origin::kPastBuffer: return Format("a read past the end of a buffer at " MSOPGEN_AT, origin.site);
    case Origin::kPastTensor: return Format("a read outside %s at " MSOPGEN_AT, region, origin.site);
    case Origin::kUnwritten:
      return Format("a part of %s that was not yet written when " MSOPGEN_AT " used it", region, origin.site);
    case Origin::kUncleared:
      return Format("a part of %s that was not cleared before the atomic copy at " MSOPGEN_AT, region, origin.site);
    case Origin::kPadding: return Format("padding that was given no value at " MSOPGEN_AT, origin.site);
    case Origin::kTail: return Format("the tail that the call at " MSOPGEN_AT " leaves out", origin.site);
    case Origin::kScratch: return Format("memory that the call at " MSOPGEN_AT " used as scratch", origin.site);
    case Origin::kRace:
      return Format("a part of %s that another core wrote at " MSOPGEN_AT ", read with no barrier between them", region,
                    origin.site);
    default: return "a part of the Unified Buffer that was never filled";
  }
}

void CheckTaints(const Region& region) {
  uint64_t count = 0, first = 0;
  for (uint64_t at = 0; at < region.bytes; at += region.element_bytes) {
    if (AllEqual(region.taints + at, region.element_bytes, 0)) continue;
    if (count++ == 0) first = at;
  }
  if (count == 0) return;
  while (!region.taints[first]) ++first;
  const Writer& writer = machine->writers[region.writers[first]];
  const bool raced = machine->origins[region.taints[first] >> 8].kind == Origin::kRace;
  Report(raced ? Check::kReadRace : Check::kUninitialised, Severity::kError, writer.site,
         "%lu of the %lu elements of %s, first element %lu, depend on %s", count, region.bytes / region.element_bytes,
         region.name.c_str(), first / region.element_bytes, Describe(region.taints[first]).c_str());
  machine->findings.back().finding.core = writer.core;
}

void CheckCoverage(const Region& region) {
  // One byte that a raw pointer wrote may well equal the poison, so then a hole must be longer to be believed.
  const uint64_t size = region.element_bytes, shortest = size == 1 && !region.written ? 4 : size;
  uint64_t count = 0, first = 0;
  for (uint64_t at = 0; at < region.bytes;) {
    uint64_t end = at;
    while (end < region.bytes && !region.writers[end] && region.base[end] == PoisonAt(end)) ++end;
    if (end == at) {
      at += at + 64 <= region.bytes && region.writers[at] && AllEqual(region.writers + at, 64, region.writers[at]) ? 64
                                                                                                                   : 1;
      continue;
    }
    const uint64_t hole = end / size - Least(RoundUp(at, size), end) / size;
    if (hole && end - at >= Least(shortest, region.bytes)) {
      if (count == 0) first = RoundUp(at, size);
      count += hole;
    }
    at = end;
  }
  if (count == 0) return;
  // The write that stopped short is the best line to show.
  const Writer& before = machine->writers[first ? region.writers[first - 1] : 0];
  Report(Check::kNeverWritten, Severity::kError, before.site,
         "%lu of the %lu elements of %s are never written, first element %lu%s", count, region.bytes / size,
         region.name.c_str(), first / size, before.site ? ", just after those that this line writes" : "");
  if (before.site) machine->findings.back().finding.core = before.core;
}

// Only a raw pointer can have changed the slack unseen.
void CheckSlack(const Region& region) {
  for (uint64_t at = RoundUp(region.bytes, kBlock); at < region.bytes + kSlack - 2; ++at) {
    if (IsUnwritten(region, at) || region.writers[at]) continue;
    Report(region.role == Role::kWorkspace ? Check::kWorkspaceOverrun : Check::kGlobalOverrun, Severity::kError,
           nullptr, "a pointer writes byte %lu of %s, which has %lu", at, region.name.c_str(), region.bytes);
    return;
  }
}

}  // namespace

bool IsUnwritten(const Region& region, uint64_t at) {
  const uint64_t twin = at ^ 1;
  return !region.writers[at] && region.base[at] == PoisonAt(at) &&
         (region.writers[twin] || region.base[twin] == PoisonAt(twin));
}

__attribute__((cold)) void MapArguments() {
  for (const msopgen::emulator::Argument& argument : machine->launch->arguments) {
    machine->arguments.push_back(argument.list              ? MapList(argument)
                                 : argument.tensors.empty() ? nullptr
                                                            : MapTensor(argument.role, argument.tensors[0]));
  }
}

void CheckOutputs() {
  for (const Region& region : machine->regions) {
    CheckSlack(region);
    if (region.role != Role::kOutput && region.role != Role::kInOut) continue;
    if (region.tainted) CheckTaints(region);
    if (region.starts_empty && region.must_be_covered) CheckCoverage(region);
  }
}

void UnmapArguments() {
  for (const Region& region : machine->regions) {
    const bool returns = region.role == Role::kOutput || region.role == Role::kInOut || region.written;
    if (returns && region.host && region.bytes) std::memcpy(region.host, region.base, region.bytes);
    munmap(region.base - kGuard, DataSpan(region.bytes) + 2 * kGuard);
    munmap(region.writers, ShadowSpan(region.bytes));
  }
}

Global Locate(const void* address) {
  Global global = {static_cast<uint8_t*>(const_cast<void*>(address)), kNowhere};
  for (size_t i = 0; machine && i < machine->regions.size(); ++i) {
    const Region& region = machine->regions[i];
    const uintptr_t start = reinterpret_cast<uintptr_t>(region.base) - kGuard;
    if (reinterpret_cast<uintptr_t>(address) - start < DataSpan(region.bytes) + 2 * kGuard) global.region = i;
  }
  return global;
}

uint8_t* UserWorkspace() { return machine->user_workspace; }

uint8_t* SystemWorkspace() {
  if (!machine->system_workspace) {
    const uint64_t bytes = Least(machine->asked_workspace, machine->launch->chip.system_workspace);
    machine->system_workspace = AddRegion("the system workspace", Role::kWorkspace, bytes, 1, nullptr).base;
  }
  return machine->system_workspace;
}

uint32_t ListSize(const void* list) { return list ? static_cast<const uint64_t*>(list)[1] : 0; }

const uint64_t* ListEntry(Site site, const void* list, uint32_t index) {
  RequireWithin({Call::kListTensorDesc, site}, "index", index, 0, int64_t{ListSize(list)} - 1);
  const uint64_t* words = static_cast<const uint64_t*>(list);
  return words + words[2 + index];
}

}  // namespace AscendC::emu
