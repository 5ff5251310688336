// Moves tiles between global memory and the Unified Buffer, for the kernels in this folder.
#ifndef MSOPGEN_TILES_H_
#define MSOPGEN_TILES_H_

#include "kernel_operator.h"

// Older toolkits name the chip in __CCE_AICORE__, and newer ones in __NPU_ARCH__.
#ifdef __NPU_ARCH__
#define MSOPGEN_CHIP(older, newer) (__NPU_ARCH__ == (newer))
#else
#define MSOPGEN_CHIP(older, newer) (__CCE_AICORE__ == (older))
#endif

namespace msopgen {

constexpr int32_t kBuffers = 2;  // per queue, so that copying one tile overlaps computing another
constexpr uint32_t kBlockBytes = 32;

// A tensor's shape, as the tiling data has it. An absent tensor has size 0.
struct Extent {
  uint64_t size;
  uint32_t rank;
  const int64_t* dims;
};

// The elements [offset, offset + count) of a tensor shaped like `whole`.
struct Tile {
  uint64_t offset;
  uint32_t count;
  Extent whole;
};

// Hands out consecutive tensors of `length` elements from one buffer.
class TileBuffer {
 public:
  __aicore__ inline TileBuffer(const AscendC::LocalTensor<uint8_t>& bytes, uint32_t length)
      : bytes_(bytes), length_(length), used_(0) {}

  template <typename T>
  __aicore__ inline AscendC::LocalTensor<T> Take() {
    const uint32_t start = used_;
    used_ += length_ * sizeof(T);
    return bytes_[start].template ReinterpretCast<T>();
  }

 private:
  AscendC::LocalTensor<uint8_t> bytes_;
  uint32_t length_;
  uint32_t used_;
};

__aicore__ inline uint64_t Least(uint64_t a, uint64_t b) { return a < b ? a : b; }

__aicore__ inline uint32_t BufferBytes(uint32_t element_bytes, uint32_t length) {
  return element_bytes == 0 ? kBlockBytes : element_bytes * length;
}

namespace detail {

// The copy instructions take only some element types, so everything moves as bytes.
using LocalBytes = AscendC::LocalTensor<uint8_t>;
using GlobalBytes = AscendC::GlobalTensor<uint8_t>;

template <typename T>
__aicore__ inline GlobalBytes BytesOf(const AscendC::GlobalTensor<T>& tensor, uint64_t offset) {
  GlobalBytes bytes;
  bytes.SetGlobalBuffer((__gm__ uint8_t*)tensor.GetPhyAddr() + offset * sizeof(T));
  return bytes;
}

#if MSOPGEN_CHIP(100, 1001) || MSOPGEN_CHIP(200, 2002)
// The 910 and 310P series move whole blocks only. Tiles start on a block, so just a tensor's last tile runs over,
// into the padding at the end of its allocation.
__aicore__ inline uint32_t WholeBlocks(uint32_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes; }

__aicore__ inline void CopyIn(const LocalBytes& to, const GlobalBytes& from, uint32_t bytes) {
  AscendC::DataCopy(to, from, WholeBlocks(bytes));
}

__aicore__ inline void CopyOut(const GlobalBytes& to, const LocalBytes& from, uint32_t bytes) {
  AscendC::DataCopy(to, from, WholeBlocks(bytes));
}
#else
__aicore__ inline void CopyIn(const LocalBytes& to, const GlobalBytes& from, uint32_t bytes) {
  const AscendC::DataCopyExtParams extent{1, bytes, 0, 0, 0};
  const AscendC::DataCopyPadExtParams<uint8_t> padding{false, 0, 0, 0};
  AscendC::DataCopyPad(to, from, extent, padding);
}

__aicore__ inline void CopyOut(const GlobalBytes& to, const LocalBytes& from, uint32_t bytes) {
  const AscendC::DataCopyExtParams extent{1, bytes, 0, 0, 0};
  AscendC::DataCopyPad(to, from, extent);
}
#endif

__aicore__ inline bool Broadcasts(const Extent& from, const Extent& to) {
  if (from.size == 0 || from.rank > to.rank) return from.size == 1;
  for (uint32_t back = 1; back <= from.rank; ++back) {
    const int64_t size = from.dims[from.rank - back];
    if (size != 1 && size != to.dims[to.rank - back]) return false;
  }
  return true;
}

// The element of `from` that broadcasting puts at `index` in `to`.
__aicore__ inline uint64_t SourceIndex(const Extent& from, const Extent& to, uint64_t index) {
  uint64_t source = 0;
  uint64_t stride = 1;
  for (uint32_t back = 1; stride < from.size; ++back) {
    const uint64_t own = from.dims[from.rank - back];
    const uint64_t full = to.dims[to.rank - back];
    source += own == 1 ? 0 : index % full * stride;
    stride *= own;
    index /= full;
  }
  return source;
}

}  // namespace detail

// Loads a tile of a tensor that has as many elements as the whole, or that broadcasts to it. Any other is left out.
// Broadcasting goes element by element, which is correct but slow.
template <typename T>
__aicore__ inline void Load(const AscendC::LocalTensor<T>& to, const AscendC::GlobalTensor<T>& from,
                            const Extent& extent, const Tile& tile) {
  detail::LocalBytes bytes = to.template ReinterpretCast<uint8_t>();
  if (extent.size == tile.whole.size) {
    detail::CopyIn(bytes, detail::BytesOf(from, tile.offset), tile.count * sizeof(T));
  } else if (detail::Broadcasts(extent, tile.whole)) {
    detail::GlobalBytes source = detail::BytesOf(from, 0);
    // A queue orders only the copy and vector units, and this loop runs on the scalar unit.
    AscendC::PipeBarrier<PIPE_ALL>();
    for (uint32_t i = 0; i < tile.count; ++i) {
      const uint64_t start = detail::SourceIndex(extent, tile.whole, tile.offset + i) * sizeof(T);
      for (uint32_t byte = 0; byte < sizeof(T); ++byte) {
        bytes.SetValue(i * sizeof(T) + byte, source.GetValue(start + byte));
      }
    }
    AscendC::PipeBarrier<PIPE_ALL>();
  }
}

// Stores a tile of a tensor that has as many elements as the whole. Any other is left out.
template <typename T>
__aicore__ inline void Store(const AscendC::GlobalTensor<T>& to, const Extent& extent,
                             const AscendC::LocalTensor<T>& from, const Tile& tile) {
  if (extent.size != tile.whole.size) return;
  detail::CopyOut(detail::BytesOf(to, tile.offset), from.template ReinterpretCast<uint8_t>(), tile.count * sizeof(T));
}

// Sets every bit of a tile, which makes floats NaN.
template <typename T>
__aicore__ inline void Spoil(const AscendC::LocalTensor<T>& tile, uint32_t count) {
  AscendC::Duplicate(tile.template ReinterpretCast<int16_t>(), static_cast<int16_t>(-1), (count * sizeof(T) + 1) / 2);
}
__aicore__ inline void Spoil() {}

}  // namespace msopgen

// Stands where a kernel is not written yet. It stops the core, or on a chip that cannot, spoils the result.
#ifndef MSOPGEN_NOT_IMPLEMENTED
#if MSOPGEN_CHIP(100, 1001) || MSOPGEN_CHIP(300, 3002)
#define MSOPGEN_NOT_IMPLEMENTED(...) msopgen::Spoil(__VA_ARGS__)
#else
#define MSOPGEN_NOT_IMPLEMENTED(...) AscendC::Trap()
#endif
#endif

#endif  // MSOPGEN_TILES_H_
