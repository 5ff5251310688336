// Shares a number of elements out among the cores, and each core's share into tiles.
#ifndef MSOPGEN_SPLIT_H_
#define MSOPGEN_SPLIT_H_

#include <algorithm>
#include <cstdint>

#include "register/op_def_registry.h"

#if __has_include("tiling/platform/platform_ascendc.h")
#include "tiling/platform/platform_ascendc.h"
#define MSOPGEN_HAS_PLATFORM 1
#endif

namespace msopgen {
namespace host {

struct Platform {
  uint64_t cores;
  uint64_t buffer_bytes;  // of one core's Unified Buffer
};

// Where the chip cannot be asked, modest figures stand in. More blocks than cores is slower, but still correct.
inline Platform PlatformOf(const gert::TilingContext* context) {
  Platform platform = {8, 128 * 1024};
#ifdef MSOPGEN_HAS_PLATFORM
  if (context->GetPlatformInfo() == nullptr) return platform;
  const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
  uint64_t buffer_bytes = 0;
  chip.GetCoreMemSize(platform_ascendc::CoreMemType::UB, buffer_bytes);
  if (buffer_bytes > 0) platform.buffer_bytes = buffer_bytes;
  if (chip.GetCoreNumAiv() > 0) platform.cores = chip.GetCoreNumAiv();
#else
  (void)context;
#endif
  return platform;
}

// Core k takes the elements from k * core_length, up to `size`. Every core has some, unless there are none at all.
struct Split {
  uint64_t size;
  uint32_t cores;
  uint64_t core_length;
  uint32_t tile_length;  // 0 if not even the smallest tiles fit
};

// `element_bytes` is what one element takes in all the kernel's tiles together.
inline Split SplitWork(uint64_t size, uint64_t element_bytes, const Platform& platform) {
  // In elements, so that they hold for every dtype: the least that a copy moves, and what a vector instruction takes.
  const uint64_t block = 32;
  const uint64_t vector = 256;
  const uint64_t vectors = std::max<uint64_t>(size / vector + (size % vector != 0), 1);
  const uint64_t vectors_per_core = (vectors + platform.cores - 1) / platform.cores;
  // Each tile is buffered twice, and half of the Unified Buffer is left for the kernel's temporary tensors.
  const uint64_t room = platform.buffer_bytes / 4 / std::max<uint64_t>(element_bytes, 1);
  const uint64_t longest_tile = room - room % (room < vector ? block : vector);

  Split split;
  split.size = size;
  split.cores = static_cast<uint32_t>((vectors + vectors_per_core - 1) / vectors_per_core);
  split.core_length = vectors_per_core * vector;
  split.tile_length = static_cast<uint32_t>(std::min(split.core_length, longest_tile));
  return split;
}

}  // namespace host
}  // namespace msopgen

#endif  // MSOPGEN_SPLIT_H_
