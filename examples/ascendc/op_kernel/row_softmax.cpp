#include "kernel_operator.h"

extern "C" __global__ __aicore__ void row_softmax(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  using T = DTYPE_X;
  GET_TILING_DATA(tiling_data, tiling);
  const uint32_t columns = tiling_data.columns;
  AscendC::GlobalTensor<T> input, output;
  input.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
  output.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));

  AscendC::TPipe pipe;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> in_queue;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> out_queue;
  AscendC::TBuf<AscendC::TPosition::VECCALC> scratch;
  pipe.InitBuffer(in_queue, 2, tiling_data.padded_columns * sizeof(T));
  pipe.InitBuffer(out_queue, 2, tiling_data.padded_columns * sizeof(T));
  pipe.InitBuffer(scratch, tiling_data.scratch_bytes);

  const AscendC::DataCopyExtParams row_bytes = {1, static_cast<uint32_t>(columns * sizeof(T)), 0, 0, 0};
  const AscendC::SoftMaxShapeInfo shape = {1, tiling_data.padded_columns, 1, columns};
  for (uint64_t row = AscendC::GetBlockIdx(); row < tiling_data.rows; row += AscendC::GetBlockNum()) {
    AscendC::LocalTensor<T> in = in_queue.AllocTensor<T>();
    AscendC::DataCopyPad(in, input[row * columns], row_bytes, {false, 0, 0, 0});
    in_queue.EnQue(in);

    in = in_queue.DeQue<T>();
    AscendC::LocalTensor<T> out = out_queue.AllocTensor<T>();
    AscendC::Muls(in, in, static_cast<T>(tiling_data.scale), columns);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::SoftMax<T>(out, in, scratch.Get<uint8_t>(), tiling_data.softmax, shape);
    out_queue.EnQue(out);
    in_queue.FreeTensor(in);

    out = out_queue.DeQue<T>();
    AscendC::DataCopyPad(output[row * columns], out, row_bytes);
    out_queue.FreeTensor(out);
  }
}
