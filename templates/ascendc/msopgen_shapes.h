// Tells CANN the shapes of a kernel's outputs, when only the kernel can know one of them.
#ifndef MSOPGEN_SHAPES_H_
#define MSOPGEN_SHAPES_H_

#include "kernel_operator.h"
#include "msopgen_tiles.h"

namespace msopgen {

constexpr uint32_t kShapeWords = 9;  // for each output: its rank, and up to eight sizes

namespace detail {

__aicore__ inline void WriteShape(AscendC::GlobalTensor<uint64_t>& shapes, uint32_t slot, uint32_t rank,
                                  const int64_t* dims) {
  // Without this bit, a graph takes the words for 32-bit ones.
  const uint64_t wide_words = 1ULL << 31;
  shapes.SetValue(slot * kShapeWords, wide_words | rank);
  for (uint32_t axis = 0; axis < rank; ++axis) shapes.SetValue(slot * kShapeWords + 1 + axis, dims[axis]);
}

}  // namespace detail

// For core 0 alone: the slots share cache lines, so what two cores wrote would not both arrive.
template <typename... Sizes>
__aicore__ inline void ReportShape(AscendC::GlobalTensor<uint64_t>& shapes, uint32_t slot, Sizes... sizes) {
  static_assert(sizeof...(Sizes) < kShapeWords, "a shape has at most eight sizes");
  const int64_t dims[kShapeWords] = {static_cast<int64_t>(sizes)...};
  detail::WriteShape(shapes, slot, sizeof...(Sizes), dims);
}

// A graph reads a shape for every output, also for one that tiling knows.
__aicore__ inline void ReportKnownShape(GM_ADDR shape_out, uint32_t output, const Extent& extent) {
  if (AscendC::GetBlockIdx() != 0) return;
  AscendC::GlobalTensor<uint64_t> shapes;
  shapes.SetGlobalBuffer(reinterpret_cast<__gm__ uint64_t*>(shape_out));
  detail::WriteShape(shapes, output, extent.rank, extent.dims);
}

}  // namespace msopgen

#endif  // MSOPGEN_SHAPES_H_
