// What one core keeps while it runs a formula: its buffers and queues, and its place in the plan.
#ifndef MSOPGEN_FORMULA_CORE_H_
#define MSOPGEN_FORMULA_CORE_H_

#include "msopgen_formula_lanes.h"
#include "msopgen_formula_plan.h"

namespace msopgen {
namespace formula {

using Bytes = LocalTensor<uint8_t>;

// The element type of an absent tensor, for which the build defines none.
struct Absent {};

template <typename Stored>
constexpr bool kIsInteger =
    kSame<Stored, int8_t> || kSame<Stored, uint8_t> || kSame<Stored, int16_t> || kSame<Stored, int32_t>;

// Whether elements of that type are computed in T: float, int32_t or bool.
template <typename Stored, typename T>
constexpr bool kComputedIn = kSame<Stored, Absent> ? true
                             : kSame<Stored, bool> ? kSame<T, bool>
                             : kIsInteger<Stored>  ? kSame<T, int32_t>
                                                   : kSame<T, float>;

struct Port {
  GM_ADDR address;
  uint32_t element_bytes;
  uint32_t number;  // since two ports may have one address
};

// A tensor in global memory.
template <typename Stored>
struct Global : Port {};

class Core {
 public:
  // The pipe is no member, since the compiler would then keep every other member in memory.
  __aicore__ inline Core(AscendC::TPipe& pipe, const int64_t* plan, GM_ADDR workspace)
      : plan(plan), capacity(static_cast<uint32_t>(plan[kCapacity])), next_(plan + kHeadWords), workspace_(workspace) {
    // Two buffers for each queue, so that copying one tile overlaps computing another.
    pipe.InitBuffer(in_queue, 2, BytesFor(plan[kInBytes]));
    pipe.InitBuffer(out_queue, 2, BytesFor(plan[kOutBytes]));
    pipe.InitBuffer(work, BytesFor(plan[kWorkTensors] * 4));
    pipe.InitBuffer(scratch, BytesFor(plan[kScratchTensors] * 4));
    pipe.InitBuffer(kept, BytesFor(plan[kKeptTensors] * 4));
#ifdef MSOPGEN_310P
    pipe.InitBuffer(last_block_, kBlockBytes);
#endif
  }

  template <typename Stored>
  __aicore__ inline Global<Stored> Tensor(GM_ADDR address) { return {{address, sizeof(Stored), ports_++}}; }

  // Where the reduction that runs next leaves its result.
  template <typename T>
  __aicore__ inline Global<T> NextResult() {
    const int64_t* second = next_ + kPassWords + next_[kOperands] * kPortWords;
    return Tensor<T>(Workspace((next_[kParts] > 1 ? second : next_)[kResultOffset]));
  }

  // Cores that take whole batches keep their results a block apart, so that a copy may run over.
  __aicore__ inline GM_ADDR Workspace(int64_t offset) const {
    const int64_t apart = plan[kBatches] > 0 ? AscendC::GetBlockIdx() * kBlockBytes : 0;
    return workspace_ + offset + apart;
  }

  // The next of the values that the tiling function worked out.
  template <typename T>
  __aicore__ inline T Scalar() { return FromBits<T>(*Take(1)); }

  template <typename T>
  __aicore__ static inline T FromBits(int64_t word) {
    int32_t bits = static_cast<int32_t>(word);
    if constexpr (kSame<T, float>) {
      return *reinterpret_cast<float*>(&bits);
    } else {
      return static_cast<T>(bits);
    }
  }

  __aicore__ inline const int64_t* Take(int64_t words) { return (next_ += words) - words; }

  // Where this core's share of `total` items starts, or with `next` where it ends.
  __aicore__ inline int64_t Share(int64_t total, int64_t next) const {
    const int64_t core = AscendC::GetBlockIdx() + next, cores = plan[kCores];
    return total / cores * core + (core < total % cores ? core : total % cores);
  }

  // Until a reduction's results can be read back.
  __aicore__ inline void AwaitResults() const {
    AscendC::PipeBarrier<PIPE_ALL>();
#if defined(__CCE_AICORE__) && __CCE_AICORE__ == 220
    if (plan[kBatches] == 0) AscendC::SyncAll();
#endif
  }

#ifdef MSOPGEN_310P
  // It moves whole blocks only. Reading on to the end of one does no harm.
  __aicore__ inline void CopyIn(const Bytes& to, GM_ADDR from, uint32_t bytes) {
    AscendC::DataCopy(to, At(from), RoundUp(bytes, kBlockBytes));
  }

  // The last block is moved back to end with the data. The plan leaves less than a block only where padding follows.
  __aicore__ inline void CopyOut(GM_ADDR to, const Bytes& from, uint32_t bytes) {
    if (bytes < kBlockBytes || overran_) AscendC::PipeBarrier<PIPE_MTE3>();
    overran_ = bytes < kBlockBytes;
    AscendC::DataCopy(At(to), from, overran_ ? kBlockBytes : bytes - bytes % kBlockBytes);
    if (overran_ || bytes % kBlockBytes == 0) return;
    const Bytes block = last_block_.Get<uint8_t>();
    AscendC::PipeBarrier<PIPE_ALL>();
    for (uint32_t i = 0; i < kBlockBytes; ++i) block.SetValue(i, from.GetValue(bytes - kBlockBytes + i));
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(At(to + bytes - kBlockBytes), block, kBlockBytes);
  }
#else
  __aicore__ inline void CopyIn(const Bytes& to, GM_ADDR from, uint32_t bytes) {
    const AscendC::DataCopyPadExtParams<uint8_t> no_padding{false, 0, 0, 0};
    AscendC::DataCopyPad(to, At(from), AscendC::DataCopyExtParams{1, bytes, 0, 0, 0}, no_padding);
  }

  __aicore__ inline void CopyOut(GM_ADDR to, const Bytes& from, uint32_t bytes) {
    AscendC::DataCopyPad(At(to), from, AscendC::DataCopyExtParams{1, bytes, 0, 0, 0});
  }
#endif

  const int64_t* const plan;
  const uint32_t capacity;
  // All operands of a tile share one buffer, and so do its outputs, since a core has few queues.
  AscendC::TQue<AscendC::TPosition::VECIN, 1> in_queue;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> out_queue;
  AscendC::TBuf<AscendC::TPosition::VECCALC> work, scratch, kept;

 private:
  __aicore__ inline uint32_t BytesFor(int64_t element_bytes) const {
    return element_bytes == 0 ? kBlockBytes : static_cast<uint32_t>(element_bytes) * capacity;
  }

  __aicore__ static inline AscendC::GlobalTensor<uint8_t> At(GM_ADDR address) {
    AscendC::GlobalTensor<uint8_t> bytes;
    bytes.SetGlobalBuffer(address);
    return bytes;
  }

  const int64_t* next_;
  GM_ADDR workspace_;  // the entry is given the part after the system's
  uint32_t ports_ = 0;
#ifdef MSOPGEN_310P
  AscendC::TBuf<AscendC::TPosition::VECOUT> last_block_;
  bool overran_ = false;
#endif
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_CORE_H_
