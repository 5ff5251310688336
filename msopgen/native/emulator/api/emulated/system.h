// The core's place in the launch, and ordering: between its pipes, and between cores.
#ifndef MSOPGEN_EMULATED_SYSTEM_H_
#define MSOPGEN_EMULATED_SYSTEM_H_

#include "elementwise.h"
#include "queues.h"

enum KernelMetaType {
  KERNEL_TYPE_AIV_ONLY,
  KERNEL_TYPE_AIC_ONLY,
  KERNEL_TYPE_MIX_AIV_1_0,
  KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1,
  KERNEL_TYPE_MIX_AIC_1_2,
  KERNEL_TYPE_AICORE,
  KERNEL_TYPE_VECTORCORE,
  KERNEL_TYPE_MIX_AICORE,
  KERNEL_TYPE_MIX_VECTOR_CORE,
};

namespace AscendC {

namespace emu {
// Its name stays in the object wherever it is called, for kinds.py to read.
template <bool has_key, uint64_t key, int type>
__attribute__((used)) void DeclareType() {}
}  // namespace emu

inline int64_t GetBlockIdx() { return emu::CoreIndex(); }
inline int64_t GetBlockNum() { return emu::BlockCount(); }
inline int64_t GetSubBlockIdx() { return emu::IndexInBlock(); }
inline int64_t GetSubBlockNum() { return emu::CoresInBlock(); }
inline int64_t GetTaskRation() { return emu::CoresInBlock(); }
inline int64_t GetTaskRatio() { return emu::CoresInBlock(); }
inline int64_t GetSystemCycle() { return emu::Ticks(); }
inline void GetArchVersion(uint32_t& version) { version = __CCE_AICORE__; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t TOTAL_UB_SIZE = (__CCE_AICORE__ == 220 ? 192 : __CCE_AICORE__ == 200 ? 256 : 248) * 1024;
constexpr uint32_t TOTAL_VEC_LOCAL_SIZE = (__CCE_AICORE__ == 220 ? 184 : 248) * 1024;
#if __CCE_AICORE__ == 310
constexpr uint32_t VECTOR_REG_WIDTH = 256;
#endif
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
inline uint32_t GetRuntimeUBSize() { return emu::UnifiedBufferBytes(); }

// As on the device, the argument is ignored if the entry has already received the user's part.
inline uint8_t* GetUserWorkspace(uint8_t* workspace) { return emu::UserWorkspace(workspace); }
inline uint8_t* GetSysWorkSpacePtr() { return emu::SystemWorkspace(); }
inline void SetSysWorkspace(uint8_t*) {}  // the launch has set it, and the first setting holds
inline void SetSysWorkSpacePtr(uint8_t*) {}
inline void SetSysWorkspaceForce(uint8_t*) {}
inline void SetSyncBaseAddr(uint64_t) {}  // of the flags between cores, which need no memory here
inline void InitSocState() { emu::ResetModes(); }

enum class EngineType : int32_t { AIC = 1, AIV = 2 };
template <EngineType engine, auto function, class... Arguments>
void Async(Arguments... arguments) {
  if constexpr (g_coreType == MIX || g_coreType == static_cast<int32_t>(engine)) function(arguments...);
}

template <HardEvent event>
MSOPGEN_API void SetFlag(int32_t id) {
  emu::Signal(MSOPGEN_OP(SetFlag), event, id);
}
template <HardEvent event>
MSOPGEN_API void WaitFlag(int32_t id) {
  emu::Await(MSOPGEN_OP(WaitFlag), event, id);
}
template <pipe_t pipe>
MSOPGEN_API void PipeBarrier() {
  emu::Barrier(MSOPGEN_OP(PipeBarrier), pipe);
}
template <MemDsbT what>
MSOPGEN_API void DataSyncBarrier() {
  emu::Barrier(MSOPGEN_OP(PipeBarrier), PIPE_ALL);
}

template <uint8_t mode, pipe_t pipe>
MSOPGEN_API void CrossCoreSetFlag(uint16_t flag) {
  emu::SetCrossFlag(MSOPGEN_OP(CrossCoreSetFlag), mode, pipe, flag);
}
// It holds every pipe, whichever is named.
template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
MSOPGEN_API void CrossCoreWaitFlag(uint16_t flag) {
  emu::AwaitCrossFlag(MSOPGEN_OP(CrossCoreWaitFlag), flag);
}
// Their names in the first toolkits.
template <pipe_t pipe>
MSOPGEN_API void NotifyEvent(uint16_t flag) {
  emu::SetCrossFlag(MSOPGEN_OP(CrossCoreSetFlag), 2, pipe, flag);
}
inline MSOPGEN_API void WaitEvent(uint16_t flag) { emu::AwaitCrossFlag(MSOPGEN_OP(CrossCoreWaitFlag), flag); }

template <pipe_t src, pipe_t dst>
class TQueSync {
 public:
  MSOPGEN_API void SetFlag(TEventID id) { emu::Signal(MSOPGEN_OP(SetFlag), HardEvent(src * 16 + dst), id); }
  MSOPGEN_API void WaitFlag(TEventID id) { emu::Await(MSOPGEN_OP(WaitFlag), HardEvent(src * 16 + dst), id); }
};

template <bool isAIVOnly = true>
MSOPGEN_API void SyncAll() {
  emu::MeetAllCores(MSOPGEN_OP(SyncAll), nullptr, 0, isAIVOnly);
}
template <bool isAIVOnly = true>
MSOPGEN_API void SyncAll(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>&, const int32_t cores = 0) {
  emu::MeetAllCores(MSOPGEN_OP(SyncAll), &flags.global_, cores, isAIVOnly);
}
template <bool isAIVOnly = true>
MSOPGEN_API void IBSet(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>&, int32_t block, int32_t event) {
  emu::SignalCore(MSOPGEN_OP(IBSet), flags.global_, block, event);
}
template <bool isAIVOnly = true>
MSOPGEN_API void IBWait(const GlobalTensor<int32_t>& flags, const LocalTensor<int32_t>&, int32_t block, int32_t event) {
  emu::AwaitCore(MSOPGEN_OP(IBWait), flags.global_, block, event);
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };
template <PipeMode mode>
class GroupBarrier {
 public:
  GroupBarrier(uint8_t* flags, uint32_t arriving, uint32_t waiting)
      : flags_(emu::Locate(flags)), arriving_(arriving), waiting_(waiting) {}
  MSOPGEN_API void Arrive(uint32_t index) {
    emu::MeetGroup(MSOPGEN_OP(GroupBarrier), flags_, true, index, arriving_, waiting_, arrivals_++);
  }
  MSOPGEN_API void Wait(uint32_t index) {
    emu::MeetGroup(MSOPGEN_OP(GroupBarrier), flags_, false, index, arriving_, waiting_, waits_++);
  }
  uint64_t GetWorkspaceLen() const { return uint64_t{512} * (arriving_ > waiting_ ? arriving_ : waiting_); }

 private:
  emu::Global flags_;
  uint32_t arriving_, waiting_;
  uint64_t arrivals_ = 0, waits_ = 0;
};

// They let the kernels that are fused into a SuperKernel overlap. Here each launch ends before the next begins.
template <pipe_t vectorPipe = PIPE_MTE3, pipe_t cubePipe = PIPE_FIX, bool force = false>
void SetNextTaskStart() {}
template <bool force = false>
void WaitPreTaskEnd() {}

inline MSOPGEN_API void InitDetermineComputeWorkspace(GlobalTensor<int32_t>& flags, LocalTensor<int32_t>&) {
  if (GetBlockIdx() == 0) emu::FillGlobal(MSOPGEN_OP(WaitPreBlock), flags.global_, GetBlockNum() * 8, emu::Scalar(0));
}
inline MSOPGEN_API void WaitPreBlock(GlobalTensor<int32_t>&, LocalTensor<int32_t>&) {
  emu::AwaitTurn(MSOPGEN_OP(WaitPreBlock));
}
inline MSOPGEN_API void NotifyNextBlock(GlobalTensor<int32_t>&, LocalTensor<int32_t>&) {
  emu::PassTurn(MSOPGEN_OP(NotifyNextBlock));
}

template <typename T, CacheLine lines, DcciDst where = DcciDst::CACHELINE_ALL>
MSOPGEN_API void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
  if (where == DcciDst::CACHELINE_UB) return;
  emu::FlushDataCache(MSOPGEN_OP(DataCacheCleanAndInvalid),
                      lines == CacheLine::SINGLE_CACHE_LINE ? &tensor.global_ : nullptr);
}

// The rest of cache control, and profiling, change only the timing.
template <typename T, CacheLine lines, DcciDst where = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const LocalTensor<T>&) {}
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>&, const T) {}
inline void ICachePreLoad(int64_t) {}
inline int64_t GetICachePreloadStatus() { return 0; }
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}
inline void PrintTimeStamp(uint32_t) {}
inline void asc_time_stamp(uint32_t) {}
inline void asc_prof_start() {}
inline void asc_prof_stop() {}
#define TRACE_START(point)
#define TRACE_STOP(point)

template <typename T>
MSOPGEN_API T ReadGmByPassDCache(T* address) {
  T value;
  emu::ReadScalar(MSOPGEN_HERE, emu::Locate(address), 0, sizeof(T), emu::kTypeOf<T>, &value, false);
  return value;
}
template <typename T>
MSOPGEN_API void WriteGmByPassDCache(T* address, T value) {
  emu::WriteScalar(MSOPGEN_HERE, emu::Locate(address), 0, sizeof(T), emu::kTypeOf<T>, &value, false);
}

}  // namespace AscendC

#define KERNEL_TASK_TYPE_DEFAULT(type) ::AscendC::emu::DeclareType<false, 0, type>()
#define KERNEL_TASK_TYPE(key, type) ::AscendC::emu::DeclareType<true, key, type>()

// The compiler's own names for the calls above.
using AscendC::GetSysWorkSpacePtr;
inline MSOPGEN_API void pipe_barrier(pipe_t pipe) { AscendC::emu::Barrier(MSOPGEN_OP(PipeBarrier), pipe); }
inline MSOPGEN_API void set_flag(pipe_t from, pipe_t to, int32_t id) {
  AscendC::emu::Signal(MSOPGEN_OP(SetFlag), AscendC::HardEvent(from * 16 + to), id);
}
inline MSOPGEN_API void wait_flag(pipe_t from, pipe_t to, int32_t id) {
  AscendC::emu::Await(MSOPGEN_OP(WaitFlag), AscendC::HardEvent(from * 16 + to), id);
}
enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
inline MSOPGEN_API void dcci(const volatile void* address, uint64_t lines, uint64_t where = CACHELINE_OUT) {
  const AscendC::emu::Global line = AscendC::emu::Locate(const_cast<const void*>(address));
  if (where == CACHELINE_UB) return;
  AscendC::emu::FlushDataCache(MSOPGEN_OP(DataCacheCleanAndInvalid), lines == SINGLE_CACHE_LINE ? &line : nullptr);
}
inline MSOPGEN_API void ffts_cross_core_sync(pipe_t pipe, uint64_t message) {
  AscendC::emu::SetCrossFlag(MSOPGEN_OP(CrossCoreSetFlag), message >> 4 & 3, pipe, message >> 8 & 15);
}
inline MSOPGEN_API void wait_flag_dev(int64_t flag) {
  AscendC::emu::AwaitCrossFlag(MSOPGEN_OP(CrossCoreWaitFlag), flag);
}
inline int64_t get_block_idx() { return AscendC::emu::BlockIndex(); }
inline int64_t get_block_num() { return AscendC::GetBlockNum(); }
inline int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }
inline int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }
inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<half>(high, low); }
inline void set_atomic_none() { AscendC::emu::StopAtomic(); }
inline thread_local const int64_t block_idx = get_block_idx();
inline thread_local const int64_t block_num = get_block_num();

using AscendC::asc_prof_start, AscendC::asc_prof_stop, AscendC::asc_time_stamp;

#endif
