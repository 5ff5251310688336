// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTILS_EIGEN_TENSOR_H_
#define MSOPGEN_STANDIN_UTILS_EIGEN_TENSOR_H_

#include "cpu_tensor.h"
#include "log.h"
#include "unsupported/Eigen/CXX11/Tensor"

namespace aicpu {

template <typename T, int kRank = 1, typename Index = Eigen::DenseIndex>
struct TTypes {
  template <typename Element, int kItsRank>
  using Map = Eigen::TensorMap<Eigen::Tensor<Element, kItsRank, Eigen::RowMajor, Index>, Eigen::Aligned>;
  using Tensor = Map<T, kRank>;
  using ConstTensor = Map<const T, kRank>;
  using Flat = Map<T, 1>;
  using ConstFlat = Map<const T, 1>;
  using Vec = Flat;
  using ConstVec = ConstFlat;
  using Matrix = Map<T, 2>;
  using ConstMatrix = Map<const T, 2>;
};

class EigenTensor {
 public:
  EigenTensor(Tensor* tensor, void* data) : tensor_(tensor), data_(data) {}
  const Tensor* GetTensor() const { return tensor_; }

  template <typename T, size_t kRank>
  typename TTypes<T, kRank>::Tensor tensor() const {
    Eigen::DSizes<Eigen::DenseIndex, kRank> sizes;
    const std::vector<int64_t> shape = tensor_->GetTensorShape()->GetDimSizes();
    for (size_t axis = 0; axis < kRank; ++axis) sizes[axis] = axis < shape.size() ? shape[axis] : 1;
    return {static_cast<T*>(data_), sizes};
  }
  template <typename T>
  auto vec() const { return tensor<T, 1>(); }
  template <typename T>
  auto matrix() const { return tensor<T, 2>(); }
  template <typename T>
  auto flat() const { return typename TTypes<T>::Flat(static_cast<T*>(data_), tensor_->NumElements()); }

 private:
  Tensor* tensor_;
  void* data_;
};

}  // namespace aicpu

#endif  // MSOPGEN_STANDIN_UTILS_EIGEN_TENSOR_H_
