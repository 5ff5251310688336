// How a pass of a formula reads and writes its tensors: a tile at a time, as plain arrays of the type it computes in.
#ifndef MSOPGEN_FORMULA_TILES_H_
#define MSOPGEN_FORMULA_TILES_H_

#include <memory>

#include "formula_math.h"
#include "formula_schedule.h"
#include "kernel.h"

namespace msopgen {
namespace formula {

const int64_t kTileLength = 2048;  // so that the tiles of a pass stay in the nearest cache

// Part of a pass: `rows` indices of the axis that is cut.
struct Tile {
  size_t PositionOf(int64_t operand) const {
    size_t position = 0;
    while (pass->operands[position] != operand) ++position;
    return position;
  }

  int64_t Size(size_t axis) const { return axis == cut.axis ? rows : pass->axes[axis].size; }

  // The number of distinct elements that the operand at this position has in the tile.
  int64_t Extent(size_t position) const {
    int64_t extent = 1;
    for (size_t axis = cut.axis; axis < pass->axes.size(); ++axis) {
      extent += (Size(axis) - 1) * pass->axes[axis].strides[position];
    }
    return extent;
  }

  int64_t count() const { return rows * cut.inner; }

  const Pass* pass;
  Cut cut;
  int64_t rows;
  Dims offsets;  // in each operand, and last in the result
};

template <typename T>
class Buffer {
 public:
  // What it held is lost if it has to grow.
  __attribute__((noinline)) T* Reserve(int64_t count) {
    if (count > capacity_) items_.reset(new T[static_cast<size_t>(capacity_ = count)]);
    return items_.get();
  }

  T* data() const { return items_.get(); }

 private:
  std::unique_ptr<T[]> items_;
  int64_t capacity_ = 0;
};

template <typename Result, typename Value>
Result To(const Value& value, typename std::enable_if<!std::is_same<Result, Value>::value>::type* = nullptr) {
  return Convert<Result>(value);
}

template <typename Result>
const Result& To(const typename std::common_type<Result>::type& value) { return value; }

// A port, whatever its view's type, so that a formula is compiled once for all dtypes that are computed alike.
struct Tensor {
  template <typename Element>
  Tensor(const View<Element>& typed)
      : view(typed), data(const_cast<typename View<Element>::value_type*>(typed.data())) {}
  Tensor(const TensorView& any) : view(any), data(any ? any.tensor()->GetData() : nullptr) {}

  explicit operator bool() const { return static_cast<bool>(view); }

  // Whether its dtype is one of these. An absent tensor fits any.
  bool Is(std::initializer_list<aicpu::DataType> dtypes) const {
    for (aicpu::DataType dtype : dtypes) {
      if (view.dtype() == dtype) return true;
    }
    return !view;
  }

  TensorView view;
  void* data;
};

// Converts between a run of a tensor's elements and the type that they are computed in.
template <typename T>
struct Converter {
  template <typename Narrow>
  static Converter Of() { return Converter{Load<Narrow>, Store<Narrow>}; }

  template <typename Narrow>
  static void Load(const void* from, int64_t offset, T* __restrict to, int64_t count) {
    for (int64_t i = 0; i < count; ++i) to[i] = Convert<T>(static_cast<const Narrow*>(from)[offset + i]);
  }

  template <typename Narrow>
  static void Store(void* to, int64_t offset, const T* __restrict from, int64_t count) {
    for (int64_t i = 0; i < count; ++i) static_cast<Narrow*>(to)[offset + i] = Convert<Narrow>(from[i]);
  }

  // Both are null when the elements are of type T.
  void (*load)(const void*, int64_t, T*, int64_t);
  void (*store)(void*, int64_t, const T*, int64_t);
};

template <typename T>
Converter<T> ConverterFor(aicpu::DataType) { return {}; }

template <>
inline Converter<float> ConverterFor(aicpu::DataType dtype) {
  if (dtype == aicpu::DT_FLOAT) return {};
  return dtype == aicpu::DT_FLOAT16 ? Converter<float>::Of<Half>() : Converter<float>::Of<BFloat16>();
}

template <>
inline Converter<int32_t> ConverterFor(aicpu::DataType dtype) {
  if (dtype == aicpu::DT_INT32) return {};
  if (dtype == aicpu::DT_INT16) return Converter<int32_t>::Of<int16_t>();
  return dtype == aicpu::DT_INT8 ? Converter<int32_t>::Of<int8_t>() : Converter<int32_t>::Of<uint8_t>();
}

template <>
inline Converter<int64_t> ConverterFor(aicpu::DataType dtype) {
  if (dtype == aicpu::DT_INT64) return {};
  return dtype == aicpu::DT_UINT32 ? Converter<int64_t>::Of<uint32_t>() : Converter<int64_t>::Of<uint16_t>();
}

// What a pass reads or writes.
class Channel {
 public:
  virtual ~Channel() {}
  virtual void List(Dims* /* operands */, std::vector<Operand>* /* outputs */) const {}
  // Before and after a run of rows of the pass's first axis.
  virtual void Start(const Pass&, Range) {}
  virtual void Finish(const Pass&, Range) {}
  // Before and after each tile. Open gives its elements.
  virtual void* Open(const Tile& tile) = 0;
  virtual void Close(const Tile&) {}
};

// An input, or the result of a reduction.
template <typename T>
class Source : public Channel {
 public:
  using Item = const T;

  Source(int64_t operand, const void* data, Converter<T> converter)
      : operand_(operand), data_(data), converter_(converter) {}

  void List(Dims* operands, std::vector<Operand>*) const override { operands->push_back(operand_); }

  void* Open(const Tile& tile) override {
    const size_t position = tile.PositionOf(operand_);
    const int64_t offset = tile.offsets[position];
    const int64_t extent = tile.Extent(position);
    // A broadcast row or scalar is the same in one tile after another.
    if (tile.pass == spread_pass_ && offset == spread_offset_ && tile.rows == spread_rows_) return spread_.data();
    if (converter_.load != nullptr) converter_.load(data_, offset, converted_.Reserve(extent), extent);
    const T* items = converter_.load != nullptr ? converted_.data() : static_cast<const T*>(data_) + offset;
    if (extent == tile.count()) return const_cast<T*>(items);
    Spread(tile, position, tile.cut.axis, items, spread_.Reserve(tile.count()));
    spread_pass_ = tile.pass;
    spread_offset_ = offset;
    spread_rows_ = tile.rows;
    return spread_.data();
  }

 private:
  __attribute__((noinline)) static T* Spread(const Tile& tile, size_t position, size_t axis, const T* from, T* to) {
    const int64_t size = tile.Size(axis);
    const int64_t stride = tile.pass->axes[axis].strides[position];
    if (axis + 1 == tile.pass->axes.size()) {
      return stride == 0 ? std::fill_n(to, size, *from) : std::copy_n(from, size, to);
    }
    for (int64_t i = 0; i < size; ++i) to = Spread(tile, position, axis + 1, from + i * stride, to);
    return to;
  }

  int64_t operand_;
  const void* data_;
  Converter<T> converter_;
  Buffer<T> converted_;
  Buffer<T> spread_;
  const Pass* spread_pass_ = nullptr;
  int64_t spread_offset_ = 0;
  int64_t spread_rows_ = 0;
};

// An output. What is written to an absent one is dropped.
template <typename T>
class Sink : public Channel {
 public:
  using Item = T;

  Sink(const char* name, const Tensor& tensor)
      : name_(name), tensor_(tensor), converter_(tensor ? ConverterFor<T>(tensor.view.dtype()) : Converter<T>()) {}

  void List(Dims*, std::vector<Operand>* outputs) const override {
    if (tensor_) outputs->push_back(Operand{name_, tensor_.view.shape(), false});
  }

  void* Open(const Tile& tile) override {
    if (!tensor_ || converter_.store != nullptr) return buffer_.Reserve(tile.count());
    return static_cast<T*>(tensor_.data) + tile.offsets.back();
  }

  void Close(const Tile& tile) override {
    if (converter_.store != nullptr) converter_.store(tensor_.data, tile.offsets.back(), buffer_.data(), tile.count());
  }

 private:
  const char* name_;
  Tensor tensor_;
  Converter<T> converter_;
  Buffer<T> buffer_;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_TILES_H_
