// What one core keeps while it runs a formula: its memory, its tensors' addresses, and the copies between the two.
#ifndef MSOPGEN_FORMULA_CORE_H_
#define MSOPGEN_FORMULA_CORE_H_

#include "msopgen_formula_plan.h"
#include "msopgen_formula_vector.h"

namespace msopgen {
namespace formula {

// The element type of an absent tensor, for which the build defines none.
struct Absent {};

// An absent tensor fits any types.
template <typename Stored, typename... Types>
constexpr bool kIsAmong = (kSame<Stored, Absent> || ... || kSame<Stored, Types>);

// Tiling data that is declared with macros holds the plan as an array of words.
template <typename Plan, typename Given>
__aicore__ inline const Plan& PlanIn(const Given& given) { return *reinterpret_cast<const Plan*>(&given); }

// `count` runs of `bytes` each, with the steps from one's start to the next's.
struct Runs {
  uint32_t count, bytes;
  int64_t global_step;
  uint32_t local_step;
  GM_ADDR end;  // of the tensor's last block, which the 310P must not pass
};

class Core {
 public:
  // The pipe is no member, since the compiler would then keep every other member in memory. The plan divides one
  // buffer anew for each pass.
  __aicore__ inline Core(AscendC::TPipe& pipe, const PlanHead& head, GM_ADDR const* tensors) : tensors(tensors) {
    pipe.InitBuffer(buffer_, head.buffer_bytes + kBlockBytes);
    memory_ = buffer_.Get<float>();
    edge_ = As<uint8_t>(memory_)[head.buffer_bytes];
  }

  template <typename T = float>
  __aicore__ inline LocalTensor<T> At(uint32_t block) const { return As<T>(memory_[block * kBlockLanes]); }

  // Where the share of this core starts among `total` items, or with `next` where it ends.
  __aicore__ static inline int64_t Share(int64_t total, int64_t cores, int64_t next) {
    const int64_t core = Least<int64_t>(AscendC::GetBlockIdx() + next, cores);
    return total / cores * core + Least(core, total % cores);
  }

  template <typename T = uint8_t>
  __aicore__ static inline AscendC::GlobalTensor<T> Global(GM_ADDR address) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
  }

#ifdef MSOPGEN_310P
  // It moves whole blocks only, so it reads on past a run, unless that leaves the tensor.
  __aicore__ inline void CopyIn(const Bytes& to, GM_ADDR from, const Runs& runs) const {
    for (uint32_t run = 0; run < runs.count; ++run, from += runs.global_step) {
      const Bytes local = to[run * runs.local_step];
      uint32_t whole = RoundUp(runs.bytes, kBlockBytes);
      if (from + whole > runs.end) whole -= kBlockBytes;
      if (whole > 0) AscendC::DataCopy(local, Global(from), whole);
      if (whole >= runs.bytes) continue;
      const uint32_t before = FetchEdge(from + whole, runs.end);
      for (uint32_t i = whole; i < runs.bytes; ++i) local.SetValue(i, edge_.GetValue(before + i - whole));
      AscendC::PipeBarrier<PIPE_ALL>();
    }
  }

  __aicore__ inline void CopyOut(GM_ADDR to, const Bytes& from, const Runs& runs) const {
    for (uint32_t run = 0; run < runs.count; ++run) {
      CopyRun(to + run * runs.global_step, from[run * runs.local_step], runs.bytes, runs.end);
    }
  }
#else
  __aicore__ inline void CopyIn(const Bytes& to, GM_ADDR from, const Runs& runs) const {
    const AscendC::DataCopyExtParams extent{static_cast<uint16_t>(runs.count), runs.bytes, GlobalGap(runs),
                                            LocalGap(runs), 0};
    AscendC::DataCopyPad(to, Global(from), extent, AscendC::DataCopyPadExtParams<uint8_t>{false, 0, 0, 0});
  }

  template <typename T = uint8_t>
  __aicore__ inline void CopyOut(GM_ADDR to, const Bytes& from, const Runs& runs) const {
    const AscendC::DataCopyExtParams extent{static_cast<uint16_t>(runs.count), runs.bytes, LocalGap(runs),
                                            GlobalGap(runs), 0};
    AscendC::DataCopyPad(Global<T>(to), As<T>(from), extent);
  }
#endif

  GM_ADDR const* const tensors;

 private:
#ifdef MSOPGEN_310P
  // Copies in a block that holds this address, and gives the bytes that come before it there.
  __aicore__ inline uint32_t FetchEdge(GM_ADDR at, GM_ADDR end) const {
    const uint32_t before = at + kBlockBytes > end ? static_cast<uint32_t>(at + kBlockBytes - end) : 0;
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(edge_, Global(at - before), kBlockBytes);
    AscendC::PipeBarrier<PIPE_ALL>();
    return before;
  }

  // The last block is moved back to end with the run. A run of less than a block is merged with what lies around it,
  // which the plan makes sure is this core's own.
  __aicore__ inline void CopyRun(GM_ADDR to, const Bytes& from, uint32_t bytes, GM_ADDR end) const {
    if (bytes >= kBlockBytes) AscendC::DataCopy(Global(to), from, bytes - bytes % kBlockBytes);
    if (bytes % kBlockBytes == 0) return;
    const uint32_t start = bytes < kBlockBytes ? 0 : bytes - kBlockBytes;
    const uint32_t before = bytes < kBlockBytes ? FetchEdge(to, end) : 0;
    AscendC::PipeBarrier<PIPE_ALL>();
    for (uint32_t i = start; i < bytes; ++i) edge_.SetValue(before + i - start, from.GetValue(i));
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(Global(to + start - before), edge_, kBlockBytes);
    AscendC::PipeBarrier<PIPE_ALL>();
  }
#else
  __aicore__ static inline uint32_t GlobalGap(const Runs& runs) {
    return runs.count > 1 ? static_cast<uint32_t>(runs.global_step - runs.bytes) : 0;
  }

  __aicore__ static inline uint32_t LocalGap(const Runs& runs) {
    return runs.count > 1 ? (runs.local_step - runs.bytes) / kBlockBytes : 0;
  }
#endif

  AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
  Floats memory_;
  Bytes edge_;  // a block for the 310P's copies
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_CORE_H_
