// The cores of the 310P cannot wait for one another, and write whole blocks. So where passes depend on one another, or
// store short runs, each core takes the same rows through all of them. Failing that, one core does everything.
#ifndef MSOPGEN_FORMULA_SLABS_H_
#define MSOPGEN_FORMULA_SLABS_H_

#include "formula_places.h"

namespace msopgen {
namespace formula {

inline int64_t CommonDivisor(int64_t a, int64_t b) { return b == 0 ? a : CommonDivisor(b, a % b); }

// Whether each step along that axis has a stretch of the memory to itself, and the stretches follow one another.
inline bool KeepsToItsRow(const Draft& draft, const Stream& stream, size_t axis, const Memory& memory) {
  int64_t least = stream.first, most = stream.first;
  for (size_t other = 0; other < draft.sizes.size(); ++other) {
    if (other != axis) (stream.strides[other] < 0 ? least : most) += stream.strides[other] * (draft.sizes[other] - 1);
  }
  const int64_t stride = stream.strides[axis];
  return stream.access.lookup == 0 && least >= 0 && most < stride && stride * draft.sizes[axis] == memory.count;
}

MSOPGEN_ONCE inline void CutIntoSlabs(std::vector<Draft>* drafts, const std::vector<Memory>& memories, int64_t cores) {
  std::vector<bool> is_written(memories.size());
  int64_t rows = 0, wanted = 1, unit = 1;
  for (Draft& draft : *drafts) {
    for (size_t i = draft.loads; i < draft.streams.size(); ++i) is_written[draft.streams[i].memory] = true;
    rows = CommonDivisor(rows, draft.reduced[FirstAxis(draft)] ? 1 : draft.sizes[FirstAxis(draft)]);
    wanted = std::max(wanted, std::min(cores, draft.plan.groups));
    draft.plan.cores = 1;
  }
  const auto is_shared = [&](const Stream& stream) {
    const bool is_used = stream.access.is_copied || (stream.access.arranging != kFused && !stream.is_total);
    return is_used && stream.memory != kNoMemory && is_written[stream.memory];
  };
  for (const Draft& draft : *drafts) {
    for (const Stream& stream : draft.streams) {
      if (stream.id_memory != kNoMemory && is_written[stream.id_memory]) return;
      if (!is_shared(stream)) continue;
      const Memory& memory = memories[stream.memory];
      if (!KeepsToItsRow(draft, stream, FirstAxis(draft), memory)) return;
      unit = std::max(unit, kBlockBytes / CommonDivisor(kBlockBytes, memory.count / rows * memory.ElementBytes()));
    }
  }
  const int64_t slab = RoundUp(CeilDiv(rows, wanted), unit);
  if (slab >= rows) return;
  for (Draft& draft : *drafts) {
    draft.plan.slab = draft.sizes[FirstAxis(draft)] / rows * slab;
    draft.plan.cores = static_cast<int32_t>(CeilDiv(rows, slab));
    for (Stream& stream : draft.streams) {
      if (!is_shared(stream)) continue;
      Access& access = stream.access;
      access.is_in_slabs = true;
      access.end = access.offset + (memories[stream.memory].count - stream.first) * access.element_bytes;
    }
  }
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_SLABS_H_
