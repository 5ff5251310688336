// An operator's launch: its parameters in global memory, before and after.
#include <cstdio>
#include <cstdlib>

#include "state.h"

namespace msopgen::emulator {
namespace {

using namespace AscendC::emu;

class Parameters {
 public:
  explicit Parameters(Launch& launch) : launch_(launch) {}
  ~Parameters() {
    for (const Placed& placed : placed_) Free(placed.region->base);
  }

  void Add(const Parameter& parameter) {
    launch_.arguments.push_back(parameter.is_list           ? AddList(parameter)
                                : parameter.tensors.empty() ? nullptr
                                                            : AddTensor(parameter.role, parameter.tensors[0]));
  }

  void InspectOutputs(std::vector<Finding>& found) const {
    for (const Placed& placed : placed_) {
      if (!IsOutput(*placed.region)) continue;
      for (const Finding& finding : Inspect(placed.region->base, placed.region->bytes)) found.push_back(finding);
    }
  }

  void CopyBack() const {
    for (const auto& [region, host] : placed_) {
      if (host && (IsOutput(*region) || region->written)) CopyMemory(host, region->base, region->bytes);
    }
  }

 private:
  struct Placed {
    Region* region;
    void* host;
  };

  static bool IsOutput(const Region& region) { return region.role == Role::kOutput || region.role == Role::kInOut; }

  Region& Place(const Allocation& wanted, void* host) {
    const uint8_t* base = Allocate(wanted, launch_.settings.computes);
    if (!base) {
      std::fprintf(stderr, "the emulator cannot reserve %lu bytes of memory\n", wanted.bytes);
      std::exit(EXIT_FAILURE);
    }
    placed_.push_back({regions[Locate(base).region], host});
    placed_.back().region->is_blank = !host && !launch_.settings.computes && wanted.role != Role::kTiling;
    return *placed_.back().region;
  }

  uint8_t* AddWorkspace(uint64_t asked) {
    const uint64_t system = launch_.settings.device.system_workspace;
    // A tiling function that forgot the system's part gets what it meant, and a finding when the kernel uses it.
    Region& region = Place({"the workspace", Role::kWorkspace, asked < system ? asked : asked - system}, nullptr);
    region.lacks_system_part = asked < system;
    launch_.asked_workspace = asked;
    return launch_.user_workspace = region.base;
  }

  // A tensor may come without data, for a launch that does not compute.
  uint8_t* AddTensor(Role role, const Tensor& tensor) {
    if (role == Role::kWorkspace) return AddWorkspace(tensor.bytes);
    void* const host = tensor.data.size ? tensor.data.data : nullptr;
    for (const auto& [known, its_host] : placed_) {
      if (!host || its_host != host) continue;
      if (role != Role::kInput) known->role = Role::kInOut;
      return known->base;
    }
    const char* kind = role == Role::kInput ? "input" : role == Role::kTiling ? "argument" : "output";
    Region& region = Place({Format("%s `%s`", kind, tensor.name.c_str()), role, static_cast<uint64_t>(tensor.bytes),
                            static_cast<uint32_t>(tensor.element_bytes), tensor.partly_written},
                           host);
    if (host && !region.starts_empty) CopyMemory(region.base, host, region.bytes);
    return region.base;
  }

  // As on the device, since hosts also build these by hand. The first word is the offset in bytes of the tensors'
  // addresses. Before them lies an entry for each: its rank below its index, then its sizes, or a filler if it has
  // none.
  uint8_t* AddList(const Parameter& list) {
    std::vector<uint64_t> words(1), addresses;
    for (const Tensor& tensor : list.tensors) {
      words.push_back(addresses.size() << 32 | tensor.shape.size());
      for (uint64_t size : tensor.shape) words.push_back(size);
      if (tensor.shape.empty()) words.push_back(UINT32_MAX);
      addresses.push_back(reinterpret_cast<uintptr_t>(AddTensor(list.role, tensor)));
    }
    words[0] = words.size() * sizeof(uint64_t);
    for (uint64_t address : addresses) words.push_back(address);
    Region& region =
        Place({"a list of tensors", Role::kTiling, words.size() * sizeof(uint64_t), sizeof(uint64_t)}, nullptr);
    CopyMemory(region.base, words.data(), region.bytes);
    return region.base;
  }

  Launch& launch_;
  std::vector<Placed> placed_;
};

}  // namespace

__attribute__((cold)) Result RunOperator(const OperatorCall& call, Entry vector_entry, Entry cube_entry) {
  const DeviceLock lock;
  Launch launch;
  launch.settings = call.settings, launch.vector_entry = vector_entry, launch.cube_entry = cube_entry;
  Parameters parameters(launch);
  for (const Parameter& parameter : call.parameters) parameters.Add(parameter);
  Result result = Run(launch);
  if (!call.settings.computes) return result;
  if (result.completed) parameters.InspectOutputs(result.findings);
  parameters.CopyBack();
  return result;
}

}  // namespace msopgen::emulator

namespace AscendC::emu {

// Past the last entry, it stays where the addresses begin.
const uint64_t* ListEntry(const void* list, uint32_t index) {
  const uint64_t *words = static_cast<const uint64_t*>(list), *entry = words + 1;
  for (; index > 0 && entry < words + words[0] / 8; --index) entry += 1 + Most(uint32_t(*entry), 1);
  return entry;
}

// The first entry may have the count in the place of its index.
uint32_t ListSize(const void* list) {
  const uint64_t* words = static_cast<const uint64_t*>(list);
  if (!list || words[0] <= 8) return 0;
  if (words[1] >> 32) return words[1] >> 32;
  uint32_t count = 0;
  for (uint64_t at = 1; at < words[0] / 8; at += 1 + Most(uint32_t(words[at]), 1)) ++count;
  return count;
}

uint64_t ListAddress(Site site, const void* list, uint32_t index) {
  RequireWithin({Call::kListTensorDesc, site}, "index", index, 0, int64_t{ListSize(list)} - 1);
  const uint64_t* words = static_cast<const uint64_t*>(list);
  return words[words[0] / 8 + index];
}

}  // namespace AscendC::emu
