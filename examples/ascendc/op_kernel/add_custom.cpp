#include "kernel_operator.h"

constexpr int32_t kBuffers = 2;

template <typename T>
class AddKernel {
 public:
  __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, const AddCustomTilingData& tiling) {
    const uint32_t begin = AscendC::GetBlockIdx() * tiling.core_length;
    length_ = Least(tiling.core_length, tiling.length - begin);
    tile_length_ = tiling.tile_length;
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x) + begin, length_);
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y) + begin, length_);
    z_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(z) + begin, length_);
    pipe_.InitBuffer(x_queue_, kBuffers, tile_length_ * sizeof(T));
    pipe_.InitBuffer(y_queue_, kBuffers, tile_length_ * sizeof(T));
    pipe_.InitBuffer(z_queue_, kBuffers, tile_length_ * sizeof(T));
  }

  __aicore__ inline void Process() {
    for (uint32_t offset = 0; offset < length_; offset += tile_length_) {
      const uint32_t count = Least(tile_length_, length_ - offset);
      CopyIn(offset, count);
      Compute(count);
      CopyOut(offset, count);
    }
  }

 private:
  __aicore__ static inline uint32_t Least(uint32_t a, uint32_t b) { return a < b ? a : b; }

  __aicore__ inline void CopyIn(uint32_t offset, uint32_t count) {
    AscendC::LocalTensor<T> x = x_queue_.template AllocTensor<T>();
    AscendC::LocalTensor<T> y = y_queue_.template AllocTensor<T>();
    AscendC::DataCopy(x, x_[offset], count);
    AscendC::DataCopy(y, y_[offset], count);
    x_queue_.EnQue(x);
    y_queue_.EnQue(y);
  }

  __aicore__ inline void Compute(uint32_t count) {
    AscendC::LocalTensor<T> x = x_queue_.template DeQue<T>();
    AscendC::LocalTensor<T> y = y_queue_.template DeQue<T>();
    AscendC::LocalTensor<T> z = z_queue_.template AllocTensor<T>();
    AscendC::Add(z, x, y, count);
    z_queue_.EnQue(z);
    x_queue_.FreeTensor(x);
    y_queue_.FreeTensor(y);
  }

  __aicore__ inline void CopyOut(uint32_t offset, uint32_t count) {
    AscendC::LocalTensor<T> z = z_queue_.template DeQue<T>();
    AscendC::DataCopy(z_[offset], z, count);
    z_queue_.FreeTensor(z);
  }

  AscendC::TPipe pipe_;
  AscendC::TQue<AscendC::TPosition::VECIN, kBuffers> x_queue_, y_queue_;
  AscendC::TQue<AscendC::TPosition::VECOUT, kBuffers> z_queue_;
  AscendC::GlobalTensor<T> x_, y_, z_;
  uint32_t length_;
  uint32_t tile_length_;
};

extern "C" __global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA(tiling_data, tiling);
  AddKernel<DTYPE_X> kernel;
  kernel.Init(x, y, z, tiling_data);
  kernel.Process();
}
