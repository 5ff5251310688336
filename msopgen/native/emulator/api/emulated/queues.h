// TPipe, and the queues, buffers and pools that it gives memory to.
#ifndef MSOPGEN_EMULATED_QUEUES_H_
#define MSOPGEN_EMULATED_QUEUES_H_

#include "tensors.h"

namespace AscendC {

struct TQueConfig {
  bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
  uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false, enableLoopQueue = false;
};

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
 public:
  template <typename T>
  MSOPGEN_API LocalTensor<T> AllocTensor() {
    return LocalTensor<T>(emu::AllocateFrom(MSOPGEN_OP(AllocTensor), queue_));
  }
  template <typename T>
  MSOPGEN_API void AllocTensor(LocalTensor<T>& tensor) {
    tensor = LocalTensor<T>(emu::AllocateFrom(MSOPGEN_OP(AllocTensor), queue_));
  }
  template <typename T>
  MSOPGEN_API bool EnQue(const LocalTensor<T>& tensor) {
    emu::Enqueue(MSOPGEN_OP(EnQue), queue_, tensor.local_, src, dst);
    return true;
  }
  template <TPosition srcUserPos, TPosition dstUserPos, typename T>
  MSOPGEN_API bool EnQue(const LocalTensor<T>& tensor) {
    emu::Enqueue(MSOPGEN_OP(EnQue), queue_, tensor.local_, srcUserPos, dstUserPos);
    return true;
  }
  template <typename T>
  MSOPGEN_API LocalTensor<T> DeQue() {
    return LocalTensor<T>(emu::Dequeue(MSOPGEN_OP(DeQue), queue_));
  }
  template <TPosition srcUserPos, TPosition dstUserPos, typename T>
  MSOPGEN_API LocalTensor<T> DeQue() {
    return LocalTensor<T>(emu::Dequeue(MSOPGEN_OP(DeQue), queue_));
  }
  template <typename T>
  MSOPGEN_API void DeQue(LocalTensor<T>& tensor) {
    tensor = LocalTensor<T>(emu::Dequeue(MSOPGEN_OP(DeQue), queue_));
  }
  MSOPGEN_API void DeQue() { emu::Dequeue(MSOPGEN_OP(DeQue), queue_); }
  template <typename T>
  MSOPGEN_API void FreeTensor(const LocalTensor<T>& tensor) {
    emu::Release(MSOPGEN_OP(FreeTensor), queue_, tensor.local_);
  }
  MSOPGEN_API void FreeAllEvent() { emu::ReleaseEvents(MSOPGEN_OP(WaitFlag), queue_); }
  int32_t GetTensorCountInQue() const { return emu::QueuedTensors(queue_); }
  bool HasTensorInQue() const { return GetTensorCountInQue() > 0; }
  bool VacantInQue() const { return GetTensorCountInQue() < depth; }
  bool HasIdleBuffer() const { return emu::IdleBuffers(queue_) > 0; }

  // InitBufHandle says the same of each buffer.
  void InitStartBufHandle(TBufHandle, uint8_t, uint32_t) {}
  template <typename OwnPool>
  MSOPGEN_API void InitBufHandle(OwnPool* pool, uint32_t index, TBufHandle, uint32_t at, uint32_t bytes) {
    queue_ = emu::ExtendQueue(MSOPGEN_OP(InitBuffer), index ? queue_ : emu::kNowhere, pool->emulated_.number, src, dst,
                              depth, at, bytes);
  }

  // For the emulator.
  void Open(emu::Op op, int32_t pool, uint32_t buffers, uint32_t bytes) {
    queue_ = emu::NewQueue(op, pool, src, dst, depth, buffers, bytes);
  }

 private:
  int32_t queue_ = emu::kNowhere;
};

namespace emu {
constexpr TPosition SourceOf(TPosition position) { return position == TPosition::VECIN ? TPosition::GM : position; }
constexpr TPosition TargetOf(TPosition position) { return position == TPosition::VECOUT ? TPosition::GM : position; }
}  // namespace emu

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<emu::SourceOf(pos), emu::TargetOf(pos), depth, mask> {};

template <TPosition pos, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<pos, TPosition::TSCM, depth, mask>;

template <TPosition pos = TPosition::LCM>
class TBuf {
 public:
  template <typename T>
  MSOPGEN_API LocalTensor<T> Get() const {
    return LocalTensor<T>(emu::PartOfBuffer(MSOPGEN_OP(Get), buffer_, 0, 0));
  }
  template <typename T>
  MSOPGEN_API LocalTensor<T> Get(uint32_t size) const {
    return Part<T>(MSOPGEN_OP(Get), size, 0);
  }
  template <typename T>
  MSOPGEN_API LocalTensor<T> GetWithOffset(uint32_t size, uint32_t offset) const {
    return Part<T>(MSOPGEN_OP(Get), size, offset);
  }
  // The device's TBuf answers to a queue's calls too, and orders nothing.
  template <typename T>
  MSOPGEN_API LocalTensor<T> AllocTensor() const {
    return LocalTensor<T>(emu::PartOfBuffer(MSOPGEN_OP(AllocTensor), buffer_, 0, 0));
  }
  template <typename T>
  MSOPGEN_API LocalTensor<T> DeQue() const {
    return LocalTensor<T>(emu::PartOfBuffer(MSOPGEN_OP(DeQue), buffer_, 0, 0));
  }
  template <typename T>
  void EnQue(const LocalTensor<T>&) const {}
  template <typename T>
  void FreeTensor(const LocalTensor<T>&) const {}

  void InitStartBufHandle(TBufHandle, uint8_t, uint32_t) {}
  template <typename OwnPool>
  MSOPGEN_API void InitBufHandle(OwnPool* pool, uint32_t, TBufHandle, uint32_t at, uint32_t bytes) {
    buffer_ = emu::PlaceInPool(MSOPGEN_OP(InitBuffer), pool->emulated_.number, pos, at, bytes);
  }

  emu::Local buffer_;  // for the emulator

 private:
  template <typename T>
  LocalTensor<T> Part(emu::Op op, uint32_t size, uint32_t offset) const {
    LocalTensor<T> part(emu::PartOfBuffer(op, buffer_, offset, uint64_t{size} * emu::kBitsOf<T> / 8));
    part.SetSize(size);
    return part;
  }
};

namespace emu {
// What EXTERN_IMPL_BUFPOOL keeps in a class of the kernel's.
struct OwnPool {
  TPosition position;
  int32_t number = kNowhere;
  uint32_t next = 0;
  uint8_t buffers = 0;

  void Restart() { next = PoolStart(number, position), buffers = 0; }
};

// What TPipe and TBufPool have in common.
class Pool {
 public:
  Pool(int32_t pool, TPosition position) : pool_(pool), position_(position) {}
  template <class Queue>
  MSOPGEN_API bool InitBuffer(Queue& queue, uint8_t buffers, uint32_t bytes) {
    queue.Open(MSOPGEN_OP(InitBuffer), pool_, buffers, bytes);
    return true;
  }
  template <TPosition pos>
  MSOPGEN_API bool InitBuffer(TBuf<pos>& buffer, uint32_t bytes) {
    buffer.buffer_ = NewBuffer(MSOPGEN_OP(InitBuffer), pool_, pos, bytes);
    return true;
  }
  // The device takes a TBuf for a queue here, and Get then gives the first of its buffers.
  template <TPosition pos>
  MSOPGEN_API bool InitBuffer(TBuf<pos>& buffer, uint8_t buffers, uint32_t bytes) {
    buffer.buffer_ = NewBuffer(MSOPGEN_OP(InitBuffer), pool_, pos, bytes);
    for (int i = 1; i < buffers; ++i) NewBuffer(MSOPGEN_OP(InitBuffer), pool_, pos, bytes);
    return true;
  }
  MSOPGEN_API bool InitBufPool(Pool& part, uint32_t bytes) {
    part.pool_ = NewPool(MSOPGEN_OP(InitBufPool), pool_, part.position_, bytes, kNowhere);
    return true;
  }
  MSOPGEN_API bool InitBufPool(Pool& part, uint32_t bytes, Pool& shared) {
    part.pool_ = NewPool(MSOPGEN_OP(InitBufPool), pool_, part.position_, bytes, shared.pool_);
    return true;
  }
  template <class Own, typename = decltype(Own::emulated_)>
  MSOPGEN_API bool InitBufPool(Own& part, uint32_t bytes) {
    part.emulated_.number = NewPool(MSOPGEN_OP(InitBufPool), pool_, part.emulated_.position, bytes, kNowhere);
    return part.emulated_.Restart(), true;
  }
  template <class Own, typename = decltype(Own::emulated_)>
  MSOPGEN_API bool InitBufPool(Own& part, uint32_t bytes, Own& shared) {
    part.emulated_.number =
        NewPool(MSOPGEN_OP(InitBufPool), pool_, part.emulated_.position, bytes, shared.emulated_.number);
    return part.emulated_.Restart(), true;
  }
  MSOPGEN_API void Reset() { ResetPool(MSOPGEN_OP(WaitFlag), pool_); }

 protected:
  int32_t pool_;
  TPosition position_;
};
}  // namespace emu

template <TPosition pos, uint32_t bufIDSize = 4>
class TBufPool : public emu::Pool {
 public:
  TBufPool() : Pool(emu::kNowhere, pos) {}
};

class TPipe : public emu::Pool {
 public:
  TPipe() : Pool(emu::NewPipe(this), TPosition::MAX) {}
  void Init() { pool_ = emu::NewPipe(this); }
  MSOPGEN_API void Reset() { emu::ResetPool(MSOPGEN_OP(WaitFlag), pool_), emu::ResetModes(); }
  MSOPGEN_API void Destroy() { emu::DestroyPipe(MSOPGEN_OP(PipeBarrier), pool_, true); }
  MSOPGEN_API void DestroyWithoutPipeAll() { emu::DestroyPipe(MSOPGEN_OP(WaitFlag), pool_, false); }

  MSOPGEN_API TEventID FetchEventID(HardEvent event) {
    return emu::FreeEventId(MSOPGEN_OP(AllocEventID), event, false);
  }
  template <HardEvent event>
  MSOPGEN_API TEventID FetchEventID() {
    return emu::FreeEventId(MSOPGEN_OP(AllocEventID), event, false);
  }
  template <HardEvent event>
  MSOPGEN_API TEventID AllocEventID() {
    return emu::FreeEventId(MSOPGEN_OP(AllocEventID), event, true);
  }
  template <HardEvent event>
  void ReleaseEventID(TEventID id) {
    emu::ReturnEventId(event, id);
  }
};

template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
 public:
  template <TPosition pos, class T, uint32_t size>
  MSOPGEN_API LocalTensor<T> Alloc() {
    return Take<T>(MSOPGEN_OP(LocalTensor), pos, size);
  }
  template <class T, uint32_t size>
  MSOPGEN_API LocalTensor<T> Alloc() {
    return Take<T>(MSOPGEN_OP(LocalTensor), kPosition, size);
  }
  template <TPosition pos, class T>
  MSOPGEN_API LocalTensor<T> Alloc(uint32_t size) {
    return Take<T>(MSOPGEN_OP(LocalTensor), pos, size);
  }
  template <class T>
  MSOPGEN_API LocalTensor<T> Alloc(uint32_t size) {
    return Take<T>(MSOPGEN_OP(LocalTensor), kPosition, size);
  }
  uint32_t GetCurAddr() const { return next_; }

 private:
  static constexpr TPosition kPositions[] = {TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
                                             TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};
  static constexpr TPosition kPosition = kPositions[static_cast<int>(hard)];
  template <class T>
  LocalTensor<T> Take(emu::Op op, TPosition position, uint32_t size) {
    LocalTensor<T> tensor(emu::PlaceBuffer(op, position, next_, uint64_t{size} * emu::kBitsOf<T> / 8));
    next_ += tensor.GetLength();
    tensor.SetSize(size);
    return tensor;
  }
  uint32_t next_ = 0;
};

template <typename T, TPosition pos>
MSOPGEN_API bool PopStackBuffer(LocalTensor<T>& tensor) {
  tensor = LocalTensor<T>(emu::RestOfUnifiedBuffer(MSOPGEN_OP(PopStackBuffer)));
  return true;
}

}  // namespace AscendC

#define EXTERN_IMPL_BUFPOOL(Class, position, most)                                          \
 public:                                                                                    \
  static constexpr ::AscendC::TPosition poolPos = position;                                 \
  void Init() { emulated_.Restart(); }                                                      \
  MSOPGEN_API void Reset() {                                                                \
    ::AscendC::emu::ResetPool(MSOPGEN_OP(WaitFlag), emulated_.number), emulated_.Restart(); \
  }                                                                                         \
  ::AscendC::TBufHandle GetBufHandle(uint8_t index) { return handles_ + index; }            \
  void SetCurAddr(uint32_t at) { emulated_.next = at; }                                     \
  uint32_t GetCurAddr() { return emulated_.next; }                                          \
  void SetCurBufSize(uint8_t count) { emulated_.buffers = count; }                          \
  uint8_t GetCurBufSize() { return emulated_.buffers; }                                     \
  uint8_t handles_[most] = {};                                                              \
  ::AscendC::emu::OwnPool emulated_ = {position};

inline AscendC::TPipe* GetTPipePtr() { return static_cast<AscendC::TPipe*>(AscendC::emu::CurrentPipe()); }

namespace AscendC {
using ::GetTPipePtr;
}

#endif
