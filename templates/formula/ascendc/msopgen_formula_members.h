// Joins the tensors of a dynamic port, as a formula's kernel does before its first pass.
#ifndef MSOPGEN_FORMULA_MEMBERS_H_
#define MSOPGEN_FORMULA_MEMBERS_H_

#include "kernel_operator_list_tensor_intf.h"
#include "msopgen_formula_core.h"

namespace msopgen {
namespace formula {

// Each tensor is a matrix, whose rows go side by side. The cores take its pieces in turn.
template <typename Stored>
__aicore__ inline void JoinMembers(const Core& core, GM_ADDR port, const MembersPlan& plan) {
  constexpr int64_t kPieceBytes = 64 * 1024;
  AscendC::ListTensorDesc list(reinterpret_cast<__gm__ void*>(port));
  const Bytes piece = core.At<uint8_t>(0);
  const int64_t whole_row = plan.row_size * sizeof(Stored), cores = AscendC::GetBlockNum();
  GM_ADDR to = core.tensors[plan.tensor] + plan.offset;
  GM_ADDR const end = to + RoundUp<int64_t>(plan.rows * whole_row, kBlockBytes);
  int64_t turn = 0;
  for (uint32_t member = 0; member < plan.count; ++member) {
    uint64_t dims[kMaxAxes];
    AscendC::TensorDesc<Stored> desc;
    desc.SetShapeAddr(dims);
    list.GetDesc(desc, member);
    int64_t row = sizeof(Stored);
    for (uint32_t axis = plan.axis; axis < desc.GetDim(); ++axis) row *= desc.GetShape(axis);
    if (row == 0) continue;
    GM_ADDR from = list.GetDataPtr<uint8_t>(member);
    const int64_t step = RoundUp<int64_t>(Least(row, kPieceBytes), kBlockBytes);
    const int64_t rows = whole_row > 0x7fffffff ? 1 : Least(kPieceBytes / step, (plan.rows + cores - 1) / cores);
    for (int64_t first = 0; first < plan.rows; first += rows) {
      for (int64_t done = 0; done < row; done += step) {
        if (turn++ % cores != AscendC::GetBlockIdx()) continue;
        Runs runs = {static_cast<uint32_t>(Least(rows, plan.rows - first)),
                     static_cast<uint32_t>(Least(step, row - done)), row, static_cast<uint32_t>(step),
                     from + RoundUp<int64_t>(plan.rows * row, kBlockBytes)};
        core.CopyIn(piece, from + first * row + done, runs);
        Order<HardEvent::MTE2_MTE3>();
        runs.global_step = whole_row;
        runs.end = end;
        core.CopyOut(to + first * whole_row + done, piece, runs);
        Order<HardEvent::MTE3_MTE2>();
      }
    }
    to += row;
  }
  AscendC::PipeBarrier<PIPE_ALL>();
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_MEMBERS_H_
