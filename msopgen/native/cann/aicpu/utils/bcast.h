// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTILS_BCAST_H_
#define MSOPGEN_STANDIN_UTILS_BCAST_H_

#include <algorithm>

#include "cpu_context.h"
#include "status.h"

namespace aicpu {

enum class BcastShapeType { SAME_SHAPE, X_ONE_ELEMENT, Y_ONE_ELEMENT, DIFF_SHAPE };

struct BCalcInfo {
  Tensor *input_0 = nullptr, *input_1 = nullptr, *output = nullptr;
  std::vector<int64_t> reshape_0, reshape_1, shape_out, bcast_0, bcast_1, x_indexes, y_indexes;
};

// Each side has a shape of the result's rank, and a number of copies along each axis.
class Bcast {
  using Sizes = std::vector<int64_t>;

 public:
  Bcast() = default;
  // Neighbouring axes that broadcast alike become one.
  Bcast(const Sizes& x, const Sizes& y) { Align(x, y, true); }

  uint32_t GenerateBcastInfo(const BCalcInfo& info) {
    Align(info.input_0->GetTensorShape()->GetDimSizes(), info.input_1->GetTensorShape()->GetDimSizes(), false);
    return valid_ && result_ == info.output->GetTensorShape()->GetDimSizes() ? KERNEL_STATUS_OK
                                                                             : KERNEL_STATUS_PARAM_INVALID;
  }

  void GetBcastVec(BCalcInfo& info) const {
    info.reshape_0 = x_, info.reshape_1 = y_, info.shape_out = result_, info.bcast_0 = XBcast(),
    info.bcast_1 = YBcast();
  }

  void BCastIndexes(Sizes& x, Sizes& y) const {
    int64_t count = 1;
    for (int64_t size : result_) count *= size;
    for (int64_t i = 0; i < count; ++i) x.push_back(Index(x_, i)), y.push_back(Index(y_, i));
  }

  bool IsValid() const { return valid_; }
  int64_t GetBroadcastXIndex(int64_t index) const { return Index(x_, index); }
  int64_t GetBroadcastYIndex(int64_t index) const { return Index(y_, index); }
  const Sizes& XReshape() const { return x_; }
  const Sizes& YReshape() const { return y_; }
  const Sizes& XBcast() const { return x_copies_; }
  const Sizes& YBcast() const { return y_copies_; }
  const Sizes& ResultShape() const { return result_; }

 private:
  void Align(Sizes x, Sizes y, bool merges) {
    *this = Bcast();
    const size_t rank = std::max({x.size(), y.size(), size_t(merges)});
    x.insert(x.begin(), rank - x.size(), 1);
    y.insert(y.begin(), rank - y.size(), 1);
    int last = 0;
    for (size_t axis = 0; axis < rank; ++axis) {
      const int64_t a = x[axis], b = y[axis];
      valid_ = valid_ && (a == b || a == 1 || b == 1);
      const int kind = (a != 1) + 2 * (b != 1);
      if (!merges || axis == 0 || (kind != 0 && last != 0 && kind != last)) {
        for (Sizes* sizes : {&x_, &y_, &x_copies_, &y_copies_, &result_}) sizes->push_back(1);
      }
      x_.back() *= a, y_.back() *= b, result_.back() *= a == 1 ? b : a;
      x_copies_.back() *= a == 1 ? b : 1, y_copies_.back() *= b == 1 ? a : 1;
      if (kind != 0) last = kind;
    }
  }

  int64_t Index(const Sizes& sizes, int64_t index) const {
    int64_t found = 0, stride = 1;
    for (size_t axis = sizes.size(); axis-- > 0; index /= result_[axis], stride *= sizes[axis]) {
      found += index % result_[axis] % sizes[axis] * stride;
    }
    return found;
  }

  bool valid_ = true;
  Sizes x_, y_, x_copies_, y_copies_, result_;
};

}  // namespace aicpu

#endif  // MSOPGEN_STANDIN_UTILS_BCAST_H_
