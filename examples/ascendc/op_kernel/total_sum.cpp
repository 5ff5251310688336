#include "kernel_operator.h"
#include "total_sum_tiling.h"

class TotalSumKernel {
 public:
  __aicore__ inline TotalSumKernel() {
    pipe_.InitBuffer(in_queue_, 2, kTileLength * sizeof(float));
    pipe_.InitBuffer(out_queue_, 1, kSlotLength * sizeof(float));
    pipe_.InitBuffer(scratch_, kTileLength * sizeof(float));
  }

  __aicore__ inline float Sum(const AscendC::GlobalTensor<float>& from, uint64_t begin, uint64_t end) {
    float total = 0;
    for (uint64_t offset = begin; offset < end; offset += kTileLength) {
      const uint32_t count = end - offset < kTileLength ? end - offset : kTileLength;
      AscendC::LocalTensor<float> tile = in_queue_.AllocTensor<float>();
      AscendC::DataCopyPad(tile, from[offset], Bytes(count), {false, 0, 0, 0});
      in_queue_.EnQue(tile);

      tile = in_queue_.DeQue<float>();
      AscendC::ReduceSum(tile, tile, scratch_.Get<float>(), count);
      total += tile.GetValue(0);
      in_queue_.FreeTensor(tile);
    }
    return total;
  }

  // Writes `value`, and zeros up to `count` elements.
  __aicore__ inline void Store(const AscendC::GlobalTensor<float>& to, float value, uint32_t count) {
    AscendC::LocalTensor<float> slot = out_queue_.AllocTensor<float>();
    AscendC::Duplicate(slot, 0.0f, kSlotLength);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Duplicate(slot, value, 1);
    out_queue_.EnQue(slot);

    slot = out_queue_.DeQue<float>();
    AscendC::DataCopyPad(to, slot, Bytes(count));
    out_queue_.FreeTensor(slot);
  }

 private:
  __aicore__ static inline AscendC::DataCopyExtParams Bytes(uint32_t count) {
    return {1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
  }

  AscendC::TPipe pipe_;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> in_queue_;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> out_queue_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> scratch_;
};

extern "C" __global__ __aicore__ void total_sum(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);  // SyncAll needs it
  REGISTER_TILING_DEFAULT(TotalSumTilingData);
  GET_TILING_DATA(tiling_data, tiling);
  AscendC::GlobalTensor<float> input, output, sums;
  input.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
  output.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
  sums.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(workspace));

  TotalSumKernel kernel;
  const uint64_t core = AscendC::GetBlockIdx();
  const uint64_t begin = core * tiling_data.core_length;
  const uint64_t left = tiling_data.length - begin;
  const uint64_t end = begin + (left < tiling_data.core_length ? left : tiling_data.core_length);
  kernel.Store(sums[core * kSlotLength], kernel.Sum(input, begin, end), kSlotLength);
  AscendC::SyncAll();
  if (core == 0) kernel.Store(output, kernel.Sum(sums, 0, AscendC::GetBlockNum() * kSlotLength), 1);
}
