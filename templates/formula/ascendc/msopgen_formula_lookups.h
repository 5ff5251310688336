// The copies of gathers and scatters. Include it before the other headers of formulas.
#ifndef MSOPGEN_FORMULA_LOOKUPS_H_
#define MSOPGEN_FORMULA_LOOKUPS_H_

#define MSOPGEN_FORMULA_LOOKS_UP 1
#include "msopgen_formula_tile.h"

namespace msopgen {
namespace formula {

// An index out of range stops the core before it touches any memory, which fails the call.
__aicore__ inline void FailOnIndex() {
#ifdef MSOPGEN_TRAP_BECAUSE  // only the emulator can give a reason without slowing the kernel
  MSOPGEN_TRAP_BECAUSE("an index is out of range for its axis, in a gather or a scatter of the formula");
#else
  AscendC::Trap();
#endif
}

__aicore__ inline int64_t Walk::LookUp(const Access& access, const Odometer& loop) const {
  if (access.lookup == 0 || access.picks) return 0;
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
  FailOnIndex();
  return 0;
}

// Those that pick from rows in the buffer are checked in advance, each core taking a share. Only the 910B plans that.
__aicore__ inline void Tile::CheckIndices([[maybe_unused]] const Access& access) const {
#ifdef MSOPGEN_910B
  const Lookup& ids = lookups_[access.lookup - 1];
  const Floats sizes = Work<float>(0), spare = Work<float>(1);
  const int64_t last = Core::Share(ids.count, pass.cores, 1), piece = length / 2;
  for (int64_t first = Core::Share(ids.count, pass.cores, 0); first < last; first += piece) {
    const Lanes lanes = Of(static_cast<uint32_t>(Least(piece, last - first)));
    const bool is_wide = ids.element_bytes == 8;
    Order<HardEvent::V_MTE2>();
    core.CopyIn(As<uint8_t>(is_wide ? sizes : spare), core.tensors[ids.tensor] + ids.offset + first * ids.element_bytes,
                {1, lanes.n * ids.element_bytes, 0, 0, nullptr});
    Order<HardEvent::MTE2_V>();
    if (is_wide) Cast(As<int32_t>(spare), As<int64_t>(sizes), lanes);  // which saturates
    Cast(sizes, As<int32_t>(spare), lanes);
    Adds(sizes, sizes, 0.5f, lanes);
    Abs(sizes, sizes, lanes);
    AscendC::ReduceMax(core.At(pass.spare_at), sizes, spare, static_cast<int32_t>(lanes.n));
    Order<HardEvent::V_S>();
    if (core.At(pass.spare_at).GetValue(0) > static_cast<float>(ids.size)) FailOnIndex();
    AscendC::PipeBarrier<PIPE_ALL>();
  }
#endif
}

// Adds this tile's indices to the offsets of their rows. They are kept in range, since padding holds anything.
__aicore__ inline void Tile::Aim(const Access& access) {
  const Access& ids = *(&access + 1);
  const int32_t size = static_cast<int32_t>(lookups_[access.lookup - 1].size);
  const Ints offsets = core.At<int32_t>(access.kept_at), wrap = offsets[length];
  Await(ids.channel);
  Place(As<float>(offsets), As<float>(ImageOf(ids)), ids, *this);
  Release(ids.channel);
  Mins(wrap, offsets, 0, *this);
  Maxs(wrap, wrap, -1, *this);
  Muls(wrap, wrap, size, *this);
  Sub(offsets, offsets, wrap, *this);
  Maxs(offsets, offsets, 0, *this);
  Mins(offsets, offsets, size - 1, *this);
  Muls(offsets, offsets, sizeof(float), *this);
  Add(offsets, offsets, TableOf(access), *this);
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
