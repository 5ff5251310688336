// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_GRAPH_TENSOR_H_
#define MSOPGEN_STANDIN_GRAPH_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "graph/ascend_string.h"
#include "graph/ge_error_codes.h"
#include "graph/types.h"

namespace ge {

class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

  std::vector<int64_t> GetDims() const { return dims_; }
  // 0 for an unknown rank as well as for a scalar.
  size_t GetDimNum() const { return dims_ == UNKNOWN_RANK ? 0 : dims_.size(); }
  int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }

  graphStatus SetDim(size_t axis, int64_t size) {
    if (axis >= dims_.size()) return GRAPH_FAILED;
    dims_[axis] = size;
    return GRAPH_SUCCESS;
  }

  // 0 for a scalar, and -1 when a size is unknown.
  int64_t GetShapeSize() const {
    int64_t count = dims_.empty() ? 0 : 1;
    for (int64_t dim : dims_) {
      if (dim < 0) return UNKNOWN_DIM;
      count *= dim;
    }
    return count;
  }

 private:
  std::vector<int64_t> dims_;
};

class TensorDesc {
  using Ranges = std::vector<std::pair<int64_t, int64_t>>;

 public:
  TensorDesc() = default;
  explicit TensorDesc(Shape shape, Format format = FORMAT_ND, DataType dtype = DT_FLOAT)
      : shape_(std::move(shape)), format_(format), dtype_(dtype) {}

  void Update(const Shape& shape, Format format = FORMAT_ND, DataType dtype = DT_FLOAT) {
    shape_ = shape;
    format_ = format;
    dtype_ = dtype;
  }

  graphStatus SetUnknownDimNumShape() {
    shape_ = Shape(UNKNOWN_RANK);
    return GRAPH_SUCCESS;
  }

  std::string GetName() const { return name_; }
  void SetName(const std::string& name) { name_ = name; }
  int64_t GetSize() const { return size_; }
  void SetSize(int64_t bytes) { size_ = bytes; }
  int64_t GetRealDimCnt() const { return real_rank_; }
  void SetRealDimCnt(int64_t rank) { real_rank_ = rank; }
  Shape GetShape() const { return shape_; }
  void SetShape(const Shape& shape) { shape_ = shape; }
  Shape GetOriginShape() const { return origin_shape_; }
  void SetOriginShape(const Shape& shape) { origin_shape_ = shape; }
  Format GetFormat() const { return format_; }
  void SetFormat(Format format) { format_ = format; }
  Format GetOriginFormat() const { return origin_format_; }
  void SetOriginFormat(Format format) { origin_format_ = format; }
  DataType GetDataType() const { return dtype_; }
  void SetDataType(DataType dtype) { dtype_ = dtype; }

  graphStatus GetShapeRange(Ranges& ranges) const {
    ranges = ranges_;
    return GRAPH_SUCCESS;
  }

  graphStatus SetShapeRange(const Ranges& ranges) {
    ranges_ = ranges;
    return GRAPH_SUCCESS;
  }

 private:
  Shape shape_, origin_shape_;
  Format format_ = FORMAT_ND, origin_format_ = FORMAT_ND;
  DataType dtype_ = DT_FLOAT;
  Ranges ranges_;
  std::string name_;
  int64_t size_ = 0, real_rank_ = 0;
};

class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(const TensorDesc& desc) : desc_(desc) {}
  Tensor(const TensorDesc& desc, const std::vector<uint8_t>& data) : desc_(desc), data_(data) {}
  Tensor(const TensorDesc& desc, const uint8_t* data, size_t size) : desc_(desc), data_(data, data + size) {}

  TensorDesc GetTensorDesc() const { return desc_; }
  const uint8_t* GetData() const { return data_.data(); }
  uint8_t* GetData() { return data_.data(); }
  size_t GetSize() const { return data_.size(); }
  DataType GetDataType() const { return desc_.GetDataType(); }
  size_t GetShapeDimNum() const { return desc_.GetShape().GetDimNum(); }
  int64_t GetShapeDim(size_t axis) const { return desc_.GetShape().GetDim(axis); }

  graphStatus SetTensorDesc(const TensorDesc& desc) {
    desc_ = desc;
    return GRAPH_SUCCESS;
  }

  graphStatus SetData(const std::vector<uint8_t>& data) { return SetData(data.data(), data.size()); }
  graphStatus SetData(const uint8_t* data, size_t size) {
    data_.assign(data, data + size);
    return GRAPH_SUCCESS;
  }

 private:
  TensorDesc desc_;
  std::vector<uint8_t> data_;
};

}  // namespace ge

#endif  // MSOPGEN_STANDIN_GRAPH_TENSOR_H_
