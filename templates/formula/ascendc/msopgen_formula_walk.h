// One core's way through the tiles of a pass, with the copies that bring their images in and out.
#ifndef MSOPGEN_FORMULA_WALK_H_
#define MSOPGEN_FORMULA_WALK_H_

#include "msopgen_formula_core.h"
#include "msopgen_formula_lanes.h"

namespace msopgen {
namespace formula {

// Goes through the positions along some of a tile's axes.
struct Odometer {
  __aicore__ inline bool Next(const uint32_t* extents) {
    for (uint32_t axis = 0; axes >> axis != 0; ++axis) {
      if ((axes >> axis & 1) == 0) continue;
      if (++at[axis] < extents[axis]) return true;
      at[axis] = 0;
    }
    return false;
  }

  template <typename Stride>
  __aicore__ inline int64_t Offset(const Stride* strides) const {
    int64_t offset = 0;
    for (uint32_t axis = 0; axes >> axis != 0; ++axis) offset += static_cast<int64_t>(at[axis]) * strides[axis];
    return offset;
  }

  uint32_t axes;  // a bit for each
  uint32_t at[kMaxAxes];
};

// As `Lanes`, it stands for the current tile. Nothing here makes the scalar unit wait, so it runs ahead, and the copies
// of one tile overlap the arithmetic of another.
class Walk : public Lanes {
 public:
  __aicore__ inline bool IsFirstTile() const { return moved_ == kAllAxes; }
  __aicore__ inline bool IsFirstStep() const { return step_ == first_step_; }
  __aicore__ inline bool IsLastStep() const { return step_ + 1 == last_step_; }

  const Core& core;
  const PassPlan& pass;

 protected:
  __aicore__ inline Walk(const Core& core, const PassPlan& pass, const Access* accesses, const Lookup* lookups)
      : Lanes{0, pass.slot_length, core.At(pass.scratch_at)},
        core(core),
        pass(pass),
        loads_(accesses + pass.first_access),
        stores_(loads_ + pass.loads),
        lookups_(lookups),
        job_(Core::Share(pass.groups * pass.parts, pass.cores, 0) - 1),
        last_job_(Core::Share(pass.groups * pass.parts, pass.cores, 1)) {
    for (uint32_t axis = 0; axis < pass.rank; ++axis) {
      full_[axis] = pass.chunks[axis];
      counts_[axis] = (pass.sizes[axis] + full_[axis] - 1) / full_[axis];
      at_[axis] = -1;
    }
#ifdef MSOPGEN_310P
    if (const uint32_t axis = pass.slab_axis; pass.slab > 0) {
      slab_start_ = AscendC::GetBlockIdx() * pass.slab;
      slab_end_ = Least(slab_start_ + pass.slab, slab_end_);
      const int64_t count = (slab_end_ - slab_start_ + full_[axis] - 1) / full_[axis];
      job_ = -1;
      last_job_ = pass.groups / counts_[axis] * count;
      counts_[axis] = count;
    }
#endif
    for (uint32_t i = 0; i < kChannels; ++i) {
      in_free_[i] = static_cast<event_t>(GetTPipePtr()->AllocEventID<HardEvent::V_MTE2>());
      in_full_[i] = static_cast<event_t>(GetTPipePtr()->AllocEventID<HardEvent::MTE2_V>());
      out_free_[i] = static_cast<event_t>(GetTPipePtr()->AllocEventID<HardEvent::MTE3_V>());
      AscendC::SetFlag<HardEvent::V_MTE2>(in_free_[i]);
      AscendC::SetFlag<HardEvent::MTE3_V>(out_free_[i]);
    }
  }

  __aicore__ inline bool Advance() {
    const bool is_first = n == 0;
    if (!is_first) Finish();
    if (++step_ >= last_step_) {
      if (++job_ == last_job_) return Leave();
      step_ = first_step_ = pass.steps * (job_ % pass.parts) / pass.parts;
      last_step_ = pass.steps * (job_ % pass.parts + 1) / pass.parts;
    }
    moved_ = is_first ? kAllAxes : 0;
    int64_t number = job_ / pass.parts * pass.steps + step_;
    for (uint32_t axis = pass.rank; axis-- > 0; number /= counts_[axis]) {
      const bool is_slab = axis == pass.slab_axis;
      const int64_t at = number % counts_[axis] * full_[axis] + (is_slab ? slab_start_ : 0);
      const int64_t end = is_slab ? slab_end_ : pass.sizes[axis];
      moved_ |= at != at_[axis] ? 1u << axis : 0;
      at_[axis] = at;
      extents_[axis] = static_cast<uint32_t>(Least<int64_t>(full_[axis], end - at));
    }
    n = RoundUp(Span(pass.tile_strides, extents_), kLanes);
    Request();
    return true;
  }

  // From the first element of a box to its last.
  __aicore__ inline uint32_t Span(const int16_t* strides, const uint32_t* extents) const {
    uint32_t span = 1;
    for (uint32_t axis = 0; axis < pass.rank; ++axis) span += (extents[axis] - 1) * strides[axis];
    return span;
  }

  __aicore__ inline int64_t Start(const int64_t* strides) const {
    int64_t start = 0;
    for (uint32_t axis = 0; axis < pass.rank; ++axis) start += at_[axis] * strides[axis];
    return start;
  }

  // Where the tile's first element is in the image, if a run goes backwards.
  __aicore__ inline uint32_t OriginOf(const Access& access) const {
    uint32_t origin = 0;
    for (uint32_t axis = 0; access.origin > 0 && axis < pass.rank; ++axis) {
      if (access.image_strides[axis] < 0) origin += (extents_[axis] - 1) * -access.image_strides[axis];
    }
    return origin;
  }

  __aicore__ inline bool IsStale(const Access& load) const {
    return load.keeping == kOneTile || IsFirstTile() || (moved_ & load.moving_axes) != 0;
  }

  __aicore__ inline Bytes ImageOf(const Access& access) const {
    return core.At<uint8_t>(access.image_at + buffer_ * pass.buffer_blocks);
  }

  // Before the vector unit reads the image of an operand.
  __aicore__ inline void Await(uint32_t channel) {
    if (arriving_ >> channel & 1) AscendC::WaitFlag<HardEvent::MTE2_V>(in_full_[channel + buffer_]);
    arriving_ &= ~(1u << channel);
  }

  // After it has, so that the next tile's copy can start.
  __aicore__ inline void Release(uint32_t channel) {
    if (channel != kNoChannel && --unread_[channel] == 0) {
      AscendC::SetFlag<HardEvent::V_MTE2>(in_free_[channel + buffer_]);
    }
  }

  // The image of a result, once its last copy has left it.
  __aicore__ inline Bytes Claim(const Access& store) {
    const uint32_t channel = store.channel;
    if ((claimed_ >> channel & 1) == 0) AscendC::WaitFlag<HardEvent::MTE3_V>(out_free_[channel + buffer_]);
    claimed_ |= 1u << channel;
    return ImageOf(store);
  }

  // Copies a finished image out. It may overwrite an input, so that must have arrived.
  __aicore__ inline void Send(const Access& store) {
    for (uint32_t channel = 0; arriving_ != 0; ++channel) Await(channel);
    Order<HardEvent::V_MTE3>();
    Move(store, ImageOf(store));
    const bool is_shared = pass.buffer_blocks > 0 || store.channel == kChannels - 1;
    if (!is_shared) Vacate(store.channel);
  }

  __aicore__ inline void Move(const Access& access, const Bytes& image) const {
    const uint32_t bytes = access.element_bytes, burst = access.burst_axis;
    Runs runs = {1, (1u + access.overhang) * bytes, 0, 0, core.tensors[access.tensor] + access.end};
#ifdef MSOPGEN_310P
    if (access.is_in_slabs) {
      const int64_t beyond = (pass.sizes[pass.slab_axis] - slab_end_) * access.strides[pass.slab_axis] * bytes;
      runs.end = core.tensors[access.tensor] + RoundUp<int64_t>(access.end - beyond, kBlockBytes);
    }
#endif
    Odometer loop = {};
    for (uint32_t axis = 0; axis < pass.rank; ++axis) {
      const int32_t stride = access.image_strides[axis];
      if (access.run_axes >> axis & 1) {
        runs.bytes += (extents_[axis] - 1) * (stride < 0 ? -stride : stride) * bytes;
      } else if (stride != 0 && axis != burst) {
        loop.axes |= 1u << axis;
      }
    }
    if (burst != kNoAxis) {
      runs.count = extents_[burst];
      runs.global_step = access.strides[burst] * bytes;
      runs.local_step = access.image_strides[burst] * bytes;
    }
    const bool is_store = &access >= stores_;
    const int64_t part = is_store && access.is_per_row ? job_ % pass.parts * pass.result_count : 0;
    const int64_t start = Start(access.strides) - OriginOf(access) + part;
    do {
      const int64_t element = start + loop.Offset(access.strides) + LookUp(access, loop);
      GM_ADDR address = core.tensors[access.tensor] + access.offset + element * bytes;
      const Bytes local = image[static_cast<uint32_t>(loop.Offset(access.image_strides)) * bytes];
      if (!is_store) {
        core.CopyIn(local, address, runs);
      } else if (access.adding == kOverwrites) {
        core.CopyOut(address, local, runs);
      } else {
        AddOut(address, local, runs, access);
      }
    } while (loop.Next(extents_));
  }

  static constexpr uint32_t kAllAxes = ~0u;
  const Access* const loads_;
  const Access* const stores_;
  const Lookup* const lookups_;
  uint32_t extents_[kMaxAxes];  // of this tile
  uint32_t full_[kMaxAxes];     // of one that is not at an edge
  uint32_t unread_[kChannels] = {};  // operands of this tile

 private:
  // These two are in msopgen_formula_lookups.h, which only a gather or a scatter needs.
#ifdef MSOPGEN_FORMULA_LOOKS_UP
  __aicore__ inline int64_t LookUp(const Access& access, const Odometer& loop) const;
  __aicore__ inline void AddOut(GM_ADDR to, const Bytes& from, const Runs& runs, const Access& access) const;
#else
  __aicore__ inline int64_t LookUp(const Access&, const Odometer&) const { return 0; }
  __aicore__ inline void AddOut(GM_ADDR, const Bytes&, const Runs&, const Access&) const {}
#endif

  // Starts this tile's copies, which are in the order of their channels.
  __aicore__ inline void Request() {
    uint32_t open = kNoChannel;
    for (const Access* load = loads_; load < stores_; ++load) {
      if (load->channel != kNoChannel) ++unread_[load->channel];
      if (load->channel == kNoChannel || !load->is_copied) continue;
      if (load->channel != open) {
        if (open != kNoChannel) AscendC::SetFlag<HardEvent::MTE2_V>(in_full_[open + buffer_]);
        open = load->channel;
        arriving_ |= 1u << open;
        AscendC::WaitFlag<HardEvent::V_MTE2>(in_free_[open + buffer_]);
      }
      if (IsStale(*load)) Move(*load, ImageOf(*load));
    }
    if (open != kNoChannel) AscendC::SetFlag<HardEvent::MTE2_V>(in_full_[open + buffer_]);
  }

  __aicore__ inline void Vacate(uint32_t channel) {
    if (claimed_ >> channel & 1) AscendC::SetFlag<HardEvent::MTE3_V>(out_free_[channel + buffer_]);
    claimed_ &= ~(1u << channel);
  }

  __aicore__ inline void Finish() {
    for (uint32_t channel = 0; channel < kChannels; ++channel) {
      Await(channel);
      while (unread_[channel] > 0) Release(channel);
      Vacate(channel);
    }
    if (pass.buffer_blocks > 0) buffer_ ^= 1;
  }

  __aicore__ inline bool Leave() const {
    for (uint32_t i = 0; i < kChannels; ++i) {
      AscendC::WaitFlag<HardEvent::V_MTE2>(in_free_[i]);
      AscendC::WaitFlag<HardEvent::MTE3_V>(out_free_[i]);
      GetTPipePtr()->ReleaseEventID<HardEvent::V_MTE2>(in_free_[i]);
      GetTPipePtr()->ReleaseEventID<HardEvent::MTE2_V>(in_full_[i]);
      GetTPipePtr()->ReleaseEventID<HardEvent::MTE3_V>(out_free_[i]);
    }
    AscendC::PipeBarrier<PIPE_ALL>();
    return false;
  }

  int64_t job_;  // a part of a group
  int64_t last_job_;
  int64_t slab_start_ = 0, slab_end_ = pass.sizes[pass.slab_axis];
  int64_t step_ = 0, first_step_ = 0, last_step_ = 0;
  int64_t counts_[kMaxAxes];
  int64_t at_[kMaxAxes];
  uint32_t moved_ = 0;  // a bit for each axis along which this tile differs from the last
  uint32_t buffer_ = 0;
  event_t in_free_[kChannels], in_full_[kChannels], out_free_[kChannels];  // with twins, one for each buffer
  uint32_t arriving_ = 0, claimed_ = 0;                                    // a bit for each channel
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_WALK_H_
