// Allocations of global memory, each between guards.
#include <sys/mman.h>

#include "state.h"

namespace AscendC::emu {

std::vector<Region*> regions;
std::vector<Author> authors(2, {nullptr, CoreKind::kVector, -1});

namespace {

// No memory lies this close to an allocation, so a wild pointer crashes, and a stray one still names its tensor.
constexpr uint64_t kGuard = 256 << 20;

uint64_t DataSpan(uint64_t bytes) { return RoundUp(bytes + kSlack, 1 << 16); }
uint64_t ShadowSpan(uint64_t bytes) { return DataSpan(bytes) * (sizeof(uint16_t) + sizeof(Taint)); }
// The shadows come first, below the lower guard.
uint64_t WholeSpan(uint64_t bytes) { return ShadowSpan(bytes) + kGuard + DataSpan(bytes) + kGuard; }

pthread_mutex_t device_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

Region* RegionAt(const void* address) {
  const int32_t number = Locate(address).region;
  return number == kNowhere ? nullptr : regions[number];
}

}  // namespace

DeviceLock::DeviceLock() { pthread_mutex_lock(&device_mutex); }
DeviceLock::~DeviceLock() { pthread_mutex_unlock(&device_mutex); }

bool Region::IsUnwritten(uint64_t at) const {
  const uint64_t twin = at ^ 1;
  return !authors[at] && base[at] == PoisonAt(at) && (authors[twin] || base[twin] == PoisonAt(twin));
}

Global Locate(const void* address) {
  Global global = {static_cast<uint8_t*>(const_cast<void*>(address)), kNowhere};
  for (size_t i = 0; i < regions.size() && global.region == kNowhere; ++i) {
    if (!regions[i]) continue;
    const uintptr_t start = reinterpret_cast<uintptr_t>(regions[i]->base) - kGuard;
    if (reinterpret_cast<uintptr_t>(address) - start < DataSpan(regions[i]->bytes) + 2 * kGuard) global.region = i;
  }
  return global;
}

void ForgetUnusedOrigins() {
  for (const Region* region : regions) {
    if (region && region->tainted) return;
  }
  origins.resize(2);
}

uint8_t* NewRegion(const msopgen::emulator::Allocation& wanted, bool poisons) {
  const uint64_t bytes = wanted.bytes, span = DataSpan(bytes);
  if (bytes >> 40) return nullptr;
  void* memory = mmap(nullptr, WholeSpan(bytes), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  uint8_t* base = static_cast<uint8_t*>(memory) + ShadowSpan(bytes) + kGuard;
  if (mprotect(memory, ShadowSpan(bytes), PROT_READ | PROT_WRITE) || mprotect(base, span, PROT_READ | PROT_WRITE)) {
    munmap(memory, WholeSpan(bytes));
    return nullptr;
  }
  Region* region = new Region{wanted, static_cast<uint16_t*>(memory), static_cast<Taint*>(memory) + span};
  region->base = base;
  region->element_bytes = Most(wanted.element_bytes, 1);
  region->starts_empty = wanted.role == Role::kOutput || wanted.role == Role::kWorkspace;
  Poison(base + bytes / 2 * 2, kSlack);
  if (region->starts_empty && poisons) Poison(base, bytes);
  size_t number = 0;
  while (number < regions.size() && regions[number]) ++number;
  regions.resize(Most(regions.size(), number + 1));
  regions[number] = region;
  return base;
}

void DeleteRegion(int32_t number) {
  munmap(regions[number]->authors, WholeSpan(regions[number]->bytes));
  delete regions[number];
  regions[number] = nullptr;
}

// A program that launches its own kernels passes the whole workspace.
uint8_t* UserWorkspace(uint8_t* whole) {
  uint8_t* const known = machine->launch->user_workspace;
  return known || !whole ? known : whole + machine->settings.device.system_workspace;
}

uint8_t* SystemWorkspace() {
  if (machine->launch->system_workspace) return machine->launch->system_workspace;
  if (!machine->own_system_workspace) {
    const uint64_t bytes = Least<uint64_t>(machine->launch->asked_workspace, machine->settings.device.system_workspace);
    machine->own_system_workspace = NewRegion({"the system workspace", Role::kInOut, bytes}, false);
  }
  return machine->own_system_workspace;
}

}  // namespace AscendC::emu

namespace msopgen::emulator {

using namespace AscendC::emu;

uint8_t* Allocate(const Allocation& wanted, bool poisons) {
  const DeviceLock lock;
  return NewRegion(wanted, poisons);
}

void Free(const void* base) {
  const DeviceLock lock;
  const int32_t number = Locate(base).region;
  if (number != kNowhere) DeleteRegion(number);
}

const Allocation* Find(const void* address) {
  const DeviceLock lock;
  return RegionAt(address);
}

void MarkWritten(void* address, uint64_t bytes) {
  const DeviceLock lock;
  Region* region = RegionAt(address);
  if (!region) return;
  const uint64_t at = static_cast<uint8_t*>(address) - region->base;
  if (region->tainted) FillWords(region->taints + at, bytes, 0);
  // Where all of it is written, no authors need be kept.
  if (bytes == region->bytes) region->starts_empty = false;
  if (region->starts_empty) FillWords(region->authors + at, bytes, 1);
}

void CopyMemory(void* to, const void* from, uint64_t bytes) {
  const DeviceLock lock;
  if (bytes == 0) return;
  Region *target = RegionAt(to), *source = RegionAt(from);
  std::vector<Taint> taints;
  if (target && source && (source->tainted || source->starts_empty)) {
    const uint64_t first = static_cast<const uint8_t*>(from) - source->base;
    const Taint unwritten = NewTaint(Origin::kUnwritten, nullptr, source->name);
    taints.assign(source->taints + first, source->taints + first + bytes);
    for (uint64_t i = 0; source->starts_empty && i < bytes; ++i) {
      if (source->IsUnwritten(first + i)) taints[i] = unwritten;
    }
  }
  std::memmove(to, from, bytes);
  MarkWritten(to, bytes);
  if (AllEqual(taints.data(), taints.size(), 0)) return;
  std::memcpy(target->taints + (static_cast<uint8_t*>(to) - target->base), taints.data(), bytes * sizeof(Taint));
  target->tainted = true;
}

}  // namespace msopgen::emulator
