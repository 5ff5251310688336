// How a formula reads and writes its tensors: a tile at a time, as plain arrays of the type that it computes in.
#ifndef MSOPGEN_FORMULA_TILES_H_
#define MSOPGEN_FORMULA_TILES_H_

#include "formula_layout.h"
#include "formula_math.h"
#include "kernel.h"

namespace msopgen {
namespace formula {

template <typename Result, typename Value>
Result To(const Value& value, typename std::enable_if<!std::is_same<Result, Value>::value>::type* = nullptr) {
  return Convert<Result>(value);
}

template <typename Result>
const Result& To(const typename std::common_type<Result>::type& value) { return value; }

// As Convert(), in steps that vectorise.
template <>
inline int32_t To<int32_t, float>(const float& value, void*) {
  const float turn = 4294967296.0f, rest = value - Rint(value * (1 / turn)) * turn;
  return static_cast<int32_t>(Where(rest < turn / 2, rest, Where(IsNan(rest), 0.0f, -turn / 2)));
}

// What sums and products are carried in.
template <typename T>
struct Precise {
  using Type = typename std::conditional<std::is_same<T, float>::value, double, T>::type;
};

// Specialised for complex numbers.
template <typename T>
struct Ends {
  using Limits = std::numeric_limits<T>;
  static T Highest() { return Limits::has_infinity ? Limits::infinity() : Limits::max(); }
  static T Lowest() { return Limits::has_infinity ? -Limits::infinity() : Limits::lowest(); }
  static T Greater(T a, T b) { return Maximum(a, b); }
  static T Lesser(T a, T b) { return Minimum(a, b); }
};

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

// Rows of a tensor's elements. In a tile they follow one another.
struct Strip {
  int64_t offset, rows, row_stride, count, stride;
};

template <typename From, typename Result>
void ConvertRun(const From* __restrict from, Result* __restrict to, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] = To<Result>(from[i]);
}

// The header that has these instructions would double the time of a build.
#if defined(__aarch64__) || defined(__F16C__)
#if defined(__aarch64__)
const int64_t kConverted = 4;
#elif defined(__AVX512F__)
const int64_t kConverted = 16;
#else
const int64_t kConverted = 8;
#endif
typedef float Floats __attribute__((vector_size(4 * kConverted), may_alias, aligned(4)));
typedef uint16_t Halves __attribute__((vector_size(2 * kConverted), may_alias, aligned(2)));

inline void ConvertSome(const Half* from, float* to) {
#if defined(__aarch64__)
  asm("fcvtl %0.4s, %1.4h" : "=w"(*reinterpret_cast<Floats*>(to)) : "w"(*reinterpret_cast<const Halves*>(from)));
#else
  asm("vcvtph2ps %1, %0" : "=v"(*reinterpret_cast<Floats*>(to)) : "m"(*reinterpret_cast<const Halves*>(from)));
#endif
}

inline void ConvertSome(const float* from, Half* to) {
#if defined(__aarch64__)
  asm("fcvtn %0.4h, %1.4s" : "=w"(*reinterpret_cast<Halves*>(to)) : "w"(*reinterpret_cast<const Floats*>(from)));
#else
  asm("vcvtps2ph $0, %1, %0" : "=v"(*reinterpret_cast<Halves*>(to)) : "v"(*reinterpret_cast<const Floats*>(from)));
#endif
}

// The last step overlaps the one before it.
template <typename From, typename Result>
void ConvertHalves(const From* __restrict from, Result* __restrict to, int64_t count) {
  if (count < kConverted) return ConvertRun<From, Result>(from, to, count);
  // The tensor's next tiles arrive while this one is computed.
  const uintptr_t ahead = reinterpret_cast<uintptr_t>(sizeof(From) == 2 ? static_cast<const void*>(from) : to) + 8192;
  for (int64_t i = 0; i < count - kConverted; i += kConverted) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + 2 * i), 0, 2);
    ConvertSome(from + i, to + i);
  }
  ConvertSome(from + count - kConverted, to + count - kConverted);
}

inline void ConvertRun(const Half* from, float* to, int64_t count) { ConvertHalves(from, to, count); }
inline void ConvertRun(const float* from, Half* to, int64_t count) { ConvertHalves(from, to, count); }
#endif

// In whole vectors, of which the last overlaps the one before it.
template <typename T>
void Fill(const T value, T* to, int64_t count) {
  const int64_t width = 16;
  for (int64_t i = 0; i < count && count < width; ++i) to[i] = value;
  for (int64_t next = 0; next < count && count >= width; next += width) {
    T* some = to + std::min(next, count - width);
    for (int64_t i = 0; i < width; ++i) some[i] = value;
  }
}

// All that the loops over tiles need to know of an element type, so that they are compiled only once.
struct Codec {
  using Mover = void (*)(void* data, const Strip& strip, void* tile);

  template <typename T, typename Held = T>
  static Codec Of() {
    return Codec{Read<T, Held>, Write<T, Held>, Renew<T>, sizeof(T), std::is_same<T, Held>::value};
  }

  template <typename T, typename Held>
  static void Read(void* data, const Strip& given, void* tile) {
    const Strip strip = given;
    for (int64_t row = 0; row < strip.rows; ++row) {
      const Held* from = static_cast<const Held*>(data) + (strip.offset + row * strip.row_stride);
      T* to = static_cast<T*>(tile) + row * strip.count;
      if (strip.stride == 1) {
        ConvertRun(from, to, strip.count);
      } else if (strip.stride == 0) {
        Fill<T>(To<T>(*from), to, strip.count);
      } else {
        for (int64_t i = 0; i < strip.count; ++i) to[i] = To<T>(from[i * strip.stride]);
      }
    }
  }

  // Only a tensor of the formula's own, which has its type, is written with gaps.
  template <typename T, typename Held>
  static void Write(void* data, const Strip& given, void* tile) {
    const Strip strip = given;
    for (int64_t row = 0; row < strip.rows; ++row) {
      Held* to = static_cast<Held*>(data) + (strip.offset + row * strip.row_stride);
      const T* from = static_cast<const T*>(tile) + row * strip.count;
      if (strip.stride == 1 || !std::is_same<T, Held>::value) {
        ConvertRun(from, to, strip.count);
      } else {
        for (int64_t i = 0; i < strip.count; ++i) to[i * strip.stride] = To<Held>(from[i]);
      }
    }
  }

  // Frees an array, and makes another unless the count is 0.
  template <typename T>
  MSOPGEN_ONCE static void* Renew(void* old, int64_t count) {
    delete[] static_cast<T*>(old);
    return count == 0 ? nullptr : new T[static_cast<size_t>(count)];
  }

  Mover read, write;
  void* (*renew)(void*, int64_t);
  int64_t size;    // of an element of a tile
  bool is_direct;  // the tensor holds the type of the tiles
};

// By the type that is computed in, which the pointer gives.
template <typename T>
Codec CodecFor(aicpu::DataType dtype, float*) {
  if (dtype == aicpu::DT_FLOAT) return Codec::Of<T>();
  return dtype == aicpu::DT_FLOAT16 ? Codec::Of<T, Half>() : Codec::Of<T, BFloat16>();
}

template <typename T>
Codec CodecFor(aicpu::DataType dtype, int32_t*) {
  if (dtype == aicpu::DT_INT32) return Codec::Of<T>();
  if (dtype == aicpu::DT_INT16) return Codec::Of<T, int16_t>();
  return dtype == aicpu::DT_INT8 ? Codec::Of<T, int8_t>() : Codec::Of<T, uint8_t>();
}

template <typename T>
Codec CodecFor(aicpu::DataType dtype, int64_t*) {
  if (dtype == aicpu::DT_INT64) return Codec::Of<T>();
  return dtype == aicpu::DT_UINT32 ? Codec::Of<T, uint32_t>() : Codec::Of<T, uint16_t>();
}

template <typename T>
Codec CodecFor(aicpu::DataType, void*) { return Codec::Of<T>(); }

// An array that starts at a line of the cache.
class Memory {
 public:
  Memory() {}
  Memory(const Memory&) = delete;
  ~Memory() { Free(); }

  // What it held is lost if it has to grow.
  char* Reserve(void* (*renew)(void*, int64_t), int64_t size, int64_t count) {
    if (count > capacity_) Grow(renew, size, count);
    return start_;
  }

  template <typename T>
  T* Reserve(int64_t count) { return reinterpret_cast<T*>(Reserve(Codec::Renew<T>, sizeof(T), count)); }

  MSOPGEN_ONCE void Free() {
    if (items_ != nullptr) items_ = renew_(items_, capacity_ = 0);
  }

 private:
  __attribute__((noinline)) void Grow(void* (*renew)(void*, int64_t), int64_t size, int64_t count) {
    Free();
    const int64_t line = 64;
    items_ = (renew_ = renew)(nullptr, count + line / size);
    const int64_t gap = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(items_) % line);
    start_ = static_cast<char*>(items_) + gap / size * size;
    capacity_ = count;
  }

  void* (*renew_)(void*, int64_t) = nullptr;
  void* items_ = nullptr;
  char* start_ = nullptr;
  int64_t capacity_ = 0;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_TILES_H_
