// Just enough of Ascend C to run a kernel skeleton on the CPU, one block after another. It checks what the hardware
// requires (bounds, alignment, the order of queue calls) and counts the writes to each byte of global memory.
#ifndef KERNEL_OPERATOR_H_
#define KERNEL_OPERATOR_H_

#include <cstdint>
#include <cstring>
#include <deque>
#include <vector>

#define __aicore__
#define __global__
#define __gm__
#define GM_ADDR uint8_t*
#define REGISTER_TILING_DEFAULT(type) using TilingType = type
#define GET_TILING_DATA(name, address) const TilingType name = *reinterpret_cast<const TilingType*>(address)

using half = uint16_t;
enum pipe_t { PIPE_ALL };

// The test sets and reads these through ctypes.
struct Region {
  uint8_t* start;
  uint64_t bytes;
  uint8_t* writes;
};

extern "C" {
Region regions[32];
int64_t block_index;
uint64_t buffer_bytes;
const char* fault;
}

namespace AscendC {

inline bool Check(bool holds, const char* problem) {
  if (!holds && fault == nullptr) fault = problem;
  return holds;
}

inline bool Touch(const uint8_t* address, uint64_t bytes, bool write) {
  for (const Region& region : regions) {
    if (address < region.start || address + bytes > region.start + region.bytes) continue;
    for (uint64_t i = 0; write && i < bytes; ++i) ++region.writes[address - region.start + i];
    return true;
  }
  return Check(false, "access outside global memory");
}

template <typename T>
struct LocalTensor {
  LocalTensor operator[](uint32_t index) const {
    return {base, offset + index * sizeof(T), end};
  }
  template <typename U>
  LocalTensor<U> ReinterpretCast() const { return {base, offset, end}; }
  bool Holds(uint64_t bytes) const {
    return Check(offset % 32 == 0, "unaligned local tensor") && Check(offset + bytes <= end, "access outside a buffer");
  }
  T* Data() const { return reinterpret_cast<T*>(base + offset); }
  T GetValue(uint32_t index) const { return Holds((index + 1) * sizeof(T)) ? Data()[index] : T(); }
  void SetValue(uint32_t index, T value) const {
    if (Holds((index + 1) * sizeof(T))) Data()[index] = value;
  }

  uint8_t* base;
  uint64_t offset;
  uint64_t end;
};

template <typename T>
struct GlobalTensor {
  void SetGlobalBuffer(T* address) { data = address; }
  const T* GetPhyAddr() const { return data; }
  void SetValue(uint64_t index, T value) const { const_cast<T*>(GetPhyAddr())[index] = value; }
  T GetValue(uint64_t index) const {
    return Touch(reinterpret_cast<const uint8_t*>(data + index), sizeof(T), false) ? data[index] : T();
  }

  T* data;
};

enum class TPosition { VECIN, VECOUT };

template <TPosition, int32_t kDepth>
struct TQue {
  template <typename T>
  LocalTensor<T> AllocTensor() {
    Check(in_use++ < buffers.size(), "no free buffer");
    std::vector<uint8_t>& buffer = buffers[next++ % buffers.size()];
    std::memset(buffer.data(), 0xA5, buffer.size());
    return {buffer.data(), 0, buffer.size()};
  }
  void EnQue(const LocalTensor<uint8_t>& tensor) {
    queued.push_back(tensor);
    Check(queued.size() <= kDepth, "the queue is full");
  }
  template <typename T>
  LocalTensor<T> DeQue() {
    if (!Check(!queued.empty(), "the queue is empty")) return {nullptr, 0, 0};
    const LocalTensor<uint8_t> tensor = queued.front();
    queued.pop_front();
    return tensor.ReinterpretCast<T>();
  }
  void FreeTensor(const LocalTensor<uint8_t>&) { Check(in_use-- > 0, "a buffer is freed twice"); }

  std::vector<std::vector<uint8_t>> buffers;
  std::deque<LocalTensor<uint8_t>> queued;
  size_t next = 0;
  size_t in_use = 0;
};

struct TPipe {
  template <typename Queue>
  void InitBuffer(Queue& queue, uint8_t count, uint32_t bytes) {
    used += count * bytes;
    Check(bytes > 0 && used <= buffer_bytes, "the buffers do not fit");
    queue.buffers.assign(count, std::vector<uint8_t>(bytes));
  }

  uint64_t used = 0;
};

using Local = LocalTensor<uint8_t>;
using Global = GlobalTensor<uint8_t>;

inline void Move(const Local& to, const Global& from, uint32_t bytes) {
  if (to.Holds(bytes) && Touch(from.data, bytes, false)) std::memcpy(to.Data(), from.data, bytes);
}

inline void Move(const Global& to, const Local& from, uint32_t bytes) {
  if (from.Holds(bytes) && Touch(to.data, bytes, true)) std::memcpy(to.data, from.Data(), bytes);
}

template <typename To, typename From>
void DataCopy(const To& to, const From& from, uint32_t bytes) {
  if (Check(bytes % 32 == 0, "DataCopy moves whole blocks")) Move(to, from, bytes);
}

#if __CCE_AICORE__ >= 220
struct DataCopyExtParams {
  uint16_t blockCount;
  uint32_t blockLen, srcStride, dstStride, rsv;
};

template <typename T>
struct DataCopyPadExtParams {
  bool isPad;
  uint8_t leftPadding, rightPadding;
  T paddingValue;
};

inline void DataCopyPad(const Local& to, const Global& from, const DataCopyExtParams& extent,
                        const DataCopyPadExtParams<uint8_t>&) {
  Move(to, from, extent.blockLen);
}

inline void DataCopyPad(const Global& to, const Local& from, const DataCopyExtParams& extent) {
  Move(to, from, extent.blockLen);
}
#endif

template <pipe_t>
void PipeBarrier() {}
inline void Trap() { fault = "trap"; }
template <typename T>
void Duplicate(LocalTensor<T> to, T value, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i) to.SetValue(i, value);
}

inline int64_t GetBlockIdx() { return block_index; }

}  // namespace AscendC

#endif  // KERNEL_OPERATOR_H_
