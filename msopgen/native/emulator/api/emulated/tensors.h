// LocalTensor, GlobalTensor and the lists of a dynamic port.
#ifndef MSOPGEN_EMULATED_TENSORS_H_
#define MSOPGEN_EMULATED_TENSORS_H_

#include "core.h"

namespace AscendC {

template <typename T>
using PrimT = T;
template <typename T>
class LocalTensor;

using TBufHandle = uint8_t*;
struct TBuffAddr {
  uint32_t dataLen = 0, bufferAddr = 0;
  TBufHandle bufferHandle = nullptr;
  uint8_t logicPos = 0;
};

namespace emu {
// Where a LocalTensor lies. Huawei's own kernels also place one by InitBuffer and `address_.logicPos`, in either order.
struct Whereabouts {
  struct Position {
    MSOPGEN_API void operator=(uint8_t position) {
      stated = position;
      reinterpret_cast<Whereabouts*>(this)->Place(MSOPGEN_OP(LocalTensor));  // it is the first member
    }
    operator uint8_t() const { return uint8_t(PositionOf(reinterpret_cast<const Whereabouts*>(this)->local_)); }
    uint8_t stated = 0;
  };
  struct {
    Position logicPos;
  } address_;
  Local local_;
  uint32_t bytes_ = 0;

  void Place(Op op) {
    if (!address_.logicPos.stated) return;
    local_ = PlaceAtMost(op, TPosition(address_.logicPos.stated), local_.at, bytes_), bytes_ = BytesFrom(local_);
  }
};

// The right side of `dst = a + b` or `dst = a < b`.
template <typename T>
struct Expression {
  Call call;
  const LocalTensor<T>&a, &b;
  CMPMODE mode = CMPMODE::EQ;
};
}  // namespace emu

template <typename T>
class LocalTensor : public emu::Whereabouts {
 public:
  using PrimType = T;

  LocalTensor() = default;
  explicit LocalTensor(emu::Local local) : Whereabouts{{}, local, emu::BytesFrom(local)} {}
  MSOPGEN_API LocalTensor(TPosition position, uint32_t address, uint32_t size)
      : LocalTensor(emu::PlaceBuffer(MSOPGEN_OP(LocalTensor), position, address, Bytes(size))) {}

  MSOPGEN_ACCESSOR T GetValue(const uint32_t index) const {
    std::remove_const_t<T> value;
    emu::ReadScalar(MSOPGEN_HERE, local_, index, sizeof(T), emu::kTypeOf<T>, &value);
    return value;
  }
  template <typename S>
  MSOPGEN_ACCESSOR void SetValue(const uint32_t index, const S value) const {
    const T element = static_cast<T>(value);
    emu::WriteScalar(MSOPGEN_HERE, local_, index, sizeof(T), emu::kTypeOf<T>, &element);
  }
  MSOPGEN_ACCESSOR T& operator()(const uint32_t index) const {
    return *static_cast<T*>(emu::Reference(MSOPGEN_HERE, local_, index, sizeof(T), emu::kTypeOf<T>));
  }

  LocalTensor operator[](const uint32_t offset) const {
    LocalTensor rest = *this;
    const uint32_t skipped = Bytes(offset);
    rest.local_.at += skipped;
    rest.bytes_ = skipped < bytes_ ? bytes_ - skipped : 0;
    return rest;
  }
  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    LocalTensor<U> other;
    other.local_ = local_, other.bytes_ = bytes_, other.shape_ = shape_;
    return other;
  }
  template <typename S>
  void SetAddrWithOffset(LocalTensor<S>& src, uint32_t offset) {
    *this = src[offset].template ReinterpretCast<T>();
  }
  MSOPGEN_API void InitBuffer(uint32_t at, uint32_t size) {
    local_ = {at}, bytes_ = Bytes(size), Place(MSOPGEN_OP(LocalTensor));
  }
  MSOPGEN_API void SetAddr(const TBuffAddr& address) {
    local_ = {address.bufferAddr}, bytes_ = address.dataLen, address_.logicPos.stated = address.logicPos;
    Place(MSOPGEN_OP(LocalTensor));
  }

  uint32_t GetSize() const { return uint64_t{bytes_} * 8 / emu::kBitsOf<T>; }
  void SetSize(const uint32_t size) { bytes_ = Bytes(size); }
  uint32_t GetLength() const { return bytes_; }
  void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
  uint64_t GetPhyAddr(const uint32_t offset = 0) const { return emu::Address((*this)[offset].local_); }
  int32_t GetPosition() const { return static_cast<int32_t>(emu::PositionOf(local_)); }
  void SetUserTag(const TTagType tag) { emu::TagOf(local_) = tag; }
  TTagType GetUserTag() const { return emu::TagOf(local_); }
  void SetShapeInfo(const ShapeInfo& shape) { shape_ = emu::KeepShape(shape); }
  ShapeInfo GetShapeInfo() const { return emu::KeptShape(shape_); }
  MSOPGEN_API void Print(uint32_t count) const { emu::Dump(MSOPGEN_OP(DumpTensor), Use(), nullptr, 0, count, {}); }
  MSOPGEN_API void Print() const { emu::Dump(MSOPGEN_OP(DumpTensor), Use(), nullptr, 0, GetSize(), {}); }

  template <typename U>
  MSOPGEN_API void operator=(const emu::Expression<U>& e) const {
    if (e.call == emu::Call::kCompare) {
      emu::CompareInto({e.call, MSOPGEN_HERE}, Use(), e.a.Use(), e.b.Use(), e.mode, emu::First(e.a.GetSize()));
    } else {
      emu::Elementwise({e.call, MSOPGEN_HERE}, Use(), e.a.Use(), e.b.Use(), emu::First(GetSize()));
    }
  }
  emu::Expression<T> operator+(const LocalTensor& other) const { return {emu::Call::kAdd, *this, other}; }
  emu::Expression<T> operator-(const LocalTensor& other) const { return {emu::Call::kSub, *this, other}; }
  emu::Expression<T> operator*(const LocalTensor& other) const { return {emu::Call::kMul, *this, other}; }
  emu::Expression<T> operator/(const LocalTensor& other) const { return {emu::Call::kDiv, *this, other}; }
  emu::Expression<T> operator&(const LocalTensor& other) const { return {emu::Call::kAnd, *this, other}; }
  emu::Expression<T> operator|(const LocalTensor& other) const { return {emu::Call::kOr, *this, other}; }
  emu::Expression<T> operator<(const LocalTensor& other) const { return Comparison(other, CMPMODE::LT); }
  emu::Expression<T> operator>(const LocalTensor& other) const { return Comparison(other, CMPMODE::GT); }
  emu::Expression<T> operator<=(const LocalTensor& other) const { return Comparison(other, CMPMODE::LE); }
  emu::Expression<T> operator>=(const LocalTensor& other) const { return Comparison(other, CMPMODE::GE); }
  emu::Expression<T> operator==(const LocalTensor& other) const { return Comparison(other, CMPMODE::EQ); }
  emu::Expression<T> operator!=(const LocalTensor& other) const { return Comparison(other, CMPMODE::NE); }

  // The rest is for the emulator.
  emu::Operand Use(uint32_t block_stride = 1, uint32_t repeat_stride = 8) const {
    return {emu::Operand::kTensor, emu::kTypeOf<T>, emu::kBitsOf<T>, local_, block_stride, repeat_stride};
  }
  uint32_t shape_ = 0;

 private:
  static uint64_t Bytes(uint64_t count) { return count * emu::kBitsOf<T> / 8; }
  emu::Expression<T> Comparison(const LocalTensor& other, CMPMODE mode) const {
    return {emu::Call::kCompare, *this, other, mode};
  }
};

template <typename T>
class GlobalTensor {
 public:
  using PrimType = T;

  // The device does not hold a kernel to `size`. Accesses are checked against the real tensor.
  void SetGlobalBuffer(T* buffer, uint64_t size = 0) { global_ = emu::Locate(buffer), size_ = size; }

  MSOPGEN_ACCESSOR T GetValue(const uint64_t index) const {
    std::remove_const_t<T> value;
    emu::ReadScalar(MSOPGEN_HERE, global_, index, sizeof(T), emu::kTypeOf<T>, &value);
    return value;
  }
  MSOPGEN_ACCESSOR void SetValue(const uint64_t index, T value) const {
    emu::WriteScalar(MSOPGEN_HERE, global_, index, sizeof(T), emu::kTypeOf<T>, &value);
  }
  MSOPGEN_ACCESSOR T& operator()(const uint64_t index) const {
    return *static_cast<T*>(emu::Reference(MSOPGEN_HERE, global_, index, sizeof(T), emu::kTypeOf<T>));
  }

  GlobalTensor operator[](const uint64_t offset) const {
    GlobalTensor rest = *this;
    const uint64_t skipped = emu::kBitsOf<T> == 4 ? offset / 2 : offset * sizeof(T);
    rest.global_.at = reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(global_.at) + skipped);
    rest.size_ = offset < size_ ? size_ - offset : 0;
    return rest;
  }
  template <typename U>
  GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> other;
    other.global_ = global_, other.size_ = size_ * emu::kBitsOf<T> / emu::kBitsOf<U>;
    return other;
  }

  const T* GetPhyAddr() const { return GetPhyAddr(0); }
  T* GetPhyAddr(const uint64_t offset) const { return reinterpret_cast<T*>((*this)[offset].global_.at); }
  uint64_t GetSize() const { return size_; }
  void SetShapeInfo(const ShapeInfo& shape) { shape_ = emu::KeepShape(shape); }
  ShapeInfo GetShapeInfo() const { return emu::KeptShape(shape_); }
  template <CacheRwMode rwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode mode) {
    global_.uncached = mode == CacheMode::CACHE_MODE_DISABLE ? static_cast<uint8_t>(rwMode) : 0;
  }

  // The rest is for the emulator.
  emu::Global global_;
  uint64_t size_ = 0;
  uint32_t shape_ = 0;
};

template <typename T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
  uint64_t GetDim() const { return uint32_t(entry_[0]); }
  uint64_t GetIndex() const { return index_; }
  uint64_t GetShape(uint32_t dim) const { return entry_[1 + dim]; }
  T* GetDataPtr() const { return reinterpret_cast<T*>(data_); }
  GlobalTensor<T> GetDataObj() const {
    uint64_t size = 1;
    for (uint32_t dim = 0; dim < GetDim(); ++dim) size *= GetShape(dim);
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(GetDataPtr(), size);
    return tensor;
  }

 private:
  friend class ListTensorDesc;
  const uint64_t* entry_ = nullptr;
  uint64_t* shape_ = nullptr;
  uint64_t data_ = 0;
  uint32_t index_ = 0;
};

class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* data, uint32_t = UINT32_MAX, uint32_t = UINT32_MAX) : list_(data) {}
  void Init(void* data, uint32_t = UINT32_MAX, uint32_t = UINT32_MAX) { list_ = data; }
  uint32_t GetSize() const { return emu::ListSize(list_); }
  template <typename T>
  MSOPGEN_API T* GetDataPtr(uint32_t index) const {
    return reinterpret_cast<T*>(emu::ListAddress(MSOPGEN_HERE, list_, index));
  }
  template <typename T>
  MSOPGEN_API void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
    desc.data_ = emu::ListAddress(MSOPGEN_HERE, list_, index);
    desc.entry_ = emu::ListEntry(list_, index);
    desc.index_ = index;
    for (uint32_t dim = 0; desc.shape_ && dim < desc.GetDim(); ++dim) desc.shape_[dim] = desc.GetShape(dim);
  }

 private:
  void* list_ = nullptr;
};

}  // namespace AscendC

#endif
