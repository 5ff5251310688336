// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TENSOR_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TENSOR_H_

#include <cstdio>

#include "exe_graph/runtime/storage_shape.h"
#include "graph/types.h"

namespace gert {

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing };
struct TensorPlacementUtils {
  static bool IsOnDevice(TensorPlacement placement) { return placement == kOnDeviceHbm; }
  static bool IsOnHost(TensorPlacement placement) { return placement != kOnDeviceHbm; }
};

struct StorageFormat {
  ge::Format GetOriginFormat() const { return origin_; }
  ge::Format GetStorageFormat() const { return storage_; }
  void SetOriginFormat(ge::Format format) { origin_ = format; }
  void SetStorageFormat(ge::Format format) { storage_ = format; }

 private:
  ge::Format origin_ = ge::FORMAT_ND;
  ge::Format storage_ = ge::FORMAT_ND;
};

class CompileTimeTensorDesc {
 public:
  ge::DataType GetDataType() const { return dtype_; }
  void SetDataType(ge::DataType dtype) { dtype_ = dtype; }
  const StorageFormat& GetFormat() const { return format_; }
  ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
  ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
  void SetOriginFormat(ge::Format format) { format_.SetOriginFormat(format); }
  void SetStorageFormat(ge::Format format) { format_.SetStorageFormat(format); }

 private:
  ge::DataType dtype_ = ge::DT_FLOAT;
  StorageFormat format_;
};

// The host has a tensor's contents only if its port declares ValueDepend.
class Tensor : public CompileTimeTensorDesc {
 public:
  const StorageShape& GetShape() const { return shape_; }
  StorageShape& GetShape() { return shape_; }
  const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
  Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
  Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  size_t GetSize() const { return static_cast<size_t>(GetShapeSize() * ge::GetSizeByDataType(GetDataType())); }
  TensorPlacement GetPlacement() const { return contents == nullptr ? kOnDeviceHbm : kOnHost; }

  const void* GetAddr() const {
    if (contents == nullptr)
      std::fputs("GetData() is null on the host unless the input declares ValueDepend\n", stderr);
    was_read = true;
    return contents;
  }

  template <typename T>
  const T* GetData() const { return static_cast<const T*>(GetAddr()); }

  // Only in the stand-in.
  const void* contents = nullptr;
  mutable bool was_read = false;

 private:
  StorageShape shape_;
};

}  // namespace gert

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TENSOR_H_
