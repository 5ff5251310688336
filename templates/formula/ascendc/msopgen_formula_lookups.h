// The copies of gathers and scatters. Include it before the other headers of formulas.
#ifndef MSOPGEN_FORMULA_LOOKUPS_H_
#define MSOPGEN_FORMULA_LOOKUPS_H_

#define MSOPGEN_FORMULA_LOOKS_UP 1
#include "msopgen_formula_walk.h"

namespace msopgen {
namespace formula {

// An index out of range stops the core before it touches any memory, which fails the call.
__aicore__ inline int64_t Walk::LookUp(const Access& access, const Odometer& loop) const {
  if (access.lookup == 0) return 0;
  const Lookup& ids = lookups_[access.lookup - 1];
  GM_ADDR at =
      core.tensors[ids.tensor] + ids.offset + (Start(ids.strides) + loop.Offset(ids.strides)) * ids.element_bytes;
  int64_t id = ids.element_bytes == 8   ? Core::Global<int64_t>(at).GetValue(0)
               : ids.element_bytes == 4 ? Core::Global<int32_t>(at).GetValue(0)
               : ids.element_bytes == 2 ? Core::Global<int16_t>(at).GetValue(0)
                                        : Core::Global<int8_t>(at).GetValue(0);
  if (id < 0 && ids.negatives == kCountFromEnd) id += ids.size;
  if (id < 0 && ids.negatives == kAreLarge) id += int64_t{1} << 8 * ids.element_bytes;
  if (id >= 0 && id < ids.size) return id * ids.stride;
  AscendC::Trap();
  return 0;
}

template <typename T>
__aicore__ inline void AddEach(const LocalTensor<T>& totals, const LocalTensor<T>& terms, uint32_t bytes) {
  for (uint32_t i = 0; i < bytes / sizeof(T); ++i) totals.SetValue(i, totals.GetValue(i) + terms.GetValue(i));
}

// Atomically where the chip can. Otherwise the plan leaves the pass to one core, which reads, adds and writes.
__aicore__ inline void Walk::AddOut(GM_ADDR to, const Bytes& from, const Runs& runs, const Access& access) const {
#ifdef MSOPGEN_910B
  if (access.element_bytes == 4) {
    if (access.adding == kAddsFloats) {
      AscendC::SetAtomicAdd<float>();
      core.CopyOut<float>(to, from, runs);
    } else {
      AscendC::SetAtomicAdd<int32_t>();
      core.CopyOut<int32_t>(to, from, runs);
    }
    AscendC::SetAtomicNone();
    return;
  }
#endif
  const Bytes totals = core.At<uint8_t>(pass.spare_at);
  const Runs one = {1, runs.bytes, 0, 0, runs.end};
  for (uint32_t run = 0; run < runs.count; ++run, to += runs.global_step) {
    const Bytes terms = from[run * runs.local_step];
    AscendC::PipeBarrier<PIPE_ALL>();
    core.CopyIn(totals, to, one);
    AscendC::PipeBarrier<PIPE_ALL>();
    if (access.adding == kAddsFloats) {
      AddEach(As<float>(totals), As<float>(terms), runs.bytes);
    } else if (access.element_bytes == 4) {
      AddEach(As<uint32_t>(totals), As<uint32_t>(terms), runs.bytes);
    } else {
      AddEach(As<uint64_t>(totals), As<uint64_t>(terms), runs.bytes);
    }
    AscendC::PipeBarrier<PIPE_ALL>();
    core.CopyOut(to, totals, one);
  }
  AscendC::PipeBarrier<PIPE_ALL>();
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_LOOKUPS_H_
