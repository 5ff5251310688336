// The scratch sizes of the high-level API. The manual gives no figures, and the emulated functions need no scratch.
// So these ask for little, from one repeat to one copy of the input: CANN's answers are mostly larger.
#ifndef MSOPGEN_STANDIN_TILING_LIBRARY_SIZES_H_
#define MSOPGEN_STANDIN_TILING_LIBRARY_SIZES_H_

#include <algorithm>
#include <cstdint>

#include "graph/tensor.h"
#include "tiling/platform/platform_ascendc.h"

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
enum class ReducePattern : uint32_t { AR, RA, R };

namespace standin {

using Platform = platform_ascendc::PlatformAscendC;
const uint32_t kRepeatBytes = 256;

inline uint32_t Room(int64_t elements, uint32_t type_size) {
  return static_cast<uint32_t>((std::max<int64_t>(elements, 1) * type_size + kRepeatBytes - 1) / kRepeatBytes) *
         kRepeatBytes;
}

inline bool Sizes(int64_t elements, uint32_t type_size, uint32_t& most, uint32_t& least) {
  most = Room(elements, type_size);
  least = kRepeatBytes;
  return true;
}

inline void Factors(uint32_t& live_tensors, uint32_t& extra_bytes) {
  live_tensors = 1;
  extra_bytes = 0;
}

}  // namespace standin

#define MSOPGEN_FACTORS(name) \
  inline void Get##name##TmpBufferFactorSize(uint32_t, uint32_t& live, uint32_t& extra) { standin::Factors(live, extra); }

#define MSOPGEN_SIZES(name)                                                                                           \
  MSOPGEN_FACTORS(name)                                                                                               \
  inline bool Get##name##MaxMinTmpSize(const TensorShape& shape, uint32_t size, bool, uint32_t& most, uint32_t& least) { \
    return standin::Sizes(shape.GetShapeSize(), size, most, least);                                                   \
  }

MSOPGEN_SIZES(Acos) MSOPGEN_SIZES(Acosh) MSOPGEN_SIZES(Asin) MSOPGEN_SIZES(Asinh) MSOPGEN_SIZES(Atan)
MSOPGEN_SIZES(Atanh) MSOPGEN_SIZES(Axpy) MSOPGEN_SIZES(Ceil) MSOPGEN_SIZES(Clamp) MSOPGEN_SIZES(Cos) MSOPGEN_SIZES(Cosh)
MSOPGEN_SIZES(Digamma) MSOPGEN_SIZES(Erf) MSOPGEN_SIZES(Erfc) MSOPGEN_SIZES(Exp) MSOPGEN_SIZES(Floor)
MSOPGEN_SIZES(Fmod) MSOPGEN_SIZES(Frac) MSOPGEN_SIZES(GeGLU) MSOPGEN_SIZES(Hypot) MSOPGEN_SIZES(Lgamma)
MSOPGEN_SIZES(Log) MSOPGEN_SIZES(Log10) MSOPGEN_SIZES(Log2) MSOPGEN_SIZES(ReduceXorSum) MSOPGEN_SIZES(ReGlu)
MSOPGEN_SIZES(Sigmoid) MSOPGEN_SIZES(Sign) MSOPGEN_SIZES(Sin) MSOPGEN_SIZES(Sinh) MSOPGEN_SIZES(Tan) MSOPGEN_SIZES(Tanh)
MSOPGEN_SIZES(Trunc) MSOPGEN_SIZES(Xor)

// For the functions that cannot reuse their source.
#define MSOPGEN_PLAIN_SIZES(name)                                                                               \
  inline void Get##name##MaxMinTmpSize(const TensorShape& shape, uint32_t size, uint32_t& most, uint32_t& least) { \
    standin::Sizes(shape.GetShapeSize(), size, most, least);                                                    \
  }

MSOPGEN_PLAIN_SIZES(Gelu) MSOPGEN_PLAIN_SIZES(Pad) MSOPGEN_PLAIN_SIZES(AscendQuant) MSOPGEN_PLAIN_SIZES(AscendDequant)
MSOPGEN_FACTORS(Mean) MSOPGEN_FACTORS(SwiGLU)

#define MSOPGEN_REDUCE_SIZES(name)                                                                           \
  inline void GetReduce##name##MaxMinTmpSize(const TensorShape& shape, TensorDataType dtype, ReducePattern, bool, \
                                             bool, uint32_t& most, uint32_t& least) {                        \
    standin::Sizes(shape.GetShapeSize(), ge::GetSizeByDataType(dtype), most, least);                         \
  }

MSOPGEN_REDUCE_SIZES(Sum) MSOPGEN_REDUCE_SIZES(Mean) MSOPGEN_REDUCE_SIZES(Prod) MSOPGEN_REDUCE_SIZES(Max)
MSOPGEN_REDUCE_SIZES(Min) MSOPGEN_REDUCE_SIZES(Any) MSOPGEN_REDUCE_SIZES(All)

// The arguments after the element's size only choose among CANN's algorithms.
#define MSOPGEN_RETURNED_SIZES(name)                                                        \
  template <typename... Choices>                                                            \
  uint32_t Get##name##MaxTmpSize(const TensorShape& shape, uint32_t size, Choices...) {     \
    return standin::Room(shape.GetShapeSize(), size);                                       \
  }                                                                                         \
  template <typename... Choices>                                                            \
  uint32_t Get##name##MinTmpSize(const TensorShape&, uint32_t, Choices...) { return standin::kRepeatBytes; }

MSOPGEN_RETURNED_SIZES(SoftMax) MSOPGEN_RETURNED_SIZES(LogSoftMax) MSOPGEN_RETURNED_SIZES(SoftMaxGrad)
MSOPGEN_RETURNED_SIZES(SoftMaxFlash) MSOPGEN_RETURNED_SIZES(SoftMaxFlashV2) MSOPGEN_RETURNED_SIZES(Gelu)
MSOPGEN_RETURNED_SIZES(DropOut) MSOPGEN_SIZES(LayerNorm)

#define MSOPGEN_SELECT_SIZES(name)                                                                                   \
  inline void Get##name##MaxMinTmpSize(const TensorShape&, const TensorShape&, uint32_t size, const TensorShape& mask, \
                                       uint32_t, bool, uint32_t& most, uint32_t& least) {                            \
    standin::Sizes(mask.GetShapeSize(), size, most, least);                                                          \
  }                                                                                                                  \
  inline uint32_t Get##name##MaxTmpSize(const TensorShape&, const TensorShape&, uint32_t size,                       \
                                        const TensorShape& mask, uint32_t, bool) {                                   \
    return standin::Room(mask.GetShapeSize(), size);                                                                 \
  }                                                                                                                  \
  inline uint32_t Get##name##MinTmpSize(const TensorShape&, const TensorShape&, uint32_t, const TensorShape&,        \
                                        uint32_t, bool) {                                                            \
    return standin::kRepeatBytes;                                                                                    \
  }

MSOPGEN_SELECT_SIZES(Select) MSOPGEN_SELECT_SIZES(SelectWithBytesMask)

inline void GetAscendQuantTmpBufferFactorSize(uint32_t& live, uint32_t& extra) { standin::Factors(live, extra); }

inline void GetLayerNormMaxMinTmpSize(const TensorShape& shape, uint32_t size, bool, bool, bool, uint32_t& most,
                                      uint32_t& least) {
  standin::Sizes(shape.GetShapeSize(), size, most, least);
}

inline void GetSiluTmpSize(const TensorShape& shape, uint32_t size, bool, uint32_t& most, uint32_t& least) {
  standin::Sizes(shape.GetShapeSize(), size, most, least);
}

inline void GetSwishTmpSize(const TensorShape& shape, uint32_t size, bool, uint32_t& most, uint32_t& least) {
  standin::Sizes(shape.GetShapeSize(), size, most, least);
}

inline void GetSwiGLUMaxMinTmpSize(const TensorShape& shape, uint32_t size, uint32_t& most, uint32_t& least, bool) {
  standin::Sizes(shape.GetShapeSize(), size, most, least);
}

inline bool GetRmsNormMaxMinTmpSize(const TensorShape& shape, uint32_t size, uint32_t& most, uint32_t& least,
                                    bool = false) {
  return standin::Sizes(shape.GetShapeSize(), size, most, least);
}

inline void GetRoundMaxMinTmpSize(const standin::Platform&, const TensorShape& shape, uint32_t size, bool,
                                  uint32_t& most, uint32_t& least) {
  standin::Sizes(shape.GetShapeSize(), size, most, least);
}

inline void GetRoundTmpBufferFactorSize(const standin::Platform&, uint32_t, uint32_t& live, uint32_t& extra) {
  standin::Factors(live, extra);
}

inline void GetPowerMaxMinTmpSize(const TensorShape& base, const TensorShape& exponent, bool, uint32_t size, bool,
                                  uint32_t& most, uint32_t& least) {
  standin::Sizes(std::max(base.GetShapeSize(), exponent.GetShapeSize()), size, most, least);
}

inline void GetPowerTmpBufferFactorSize(bool, bool, bool, uint32_t, uint32_t& live, uint32_t& extra) {
  standin::Factors(live, extra);
}

inline void GetCumSumMaxMinTmpSize(const TensorShape& shape, uint32_t size, bool, bool, uint32_t& most,
                                   uint32_t& least) {
  standin::Sizes(shape.GetShapeSize(), size, most, least);
}

inline void GetSumMaxMinTmpSize(uint32_t count, uint32_t size, bool, uint32_t& most, uint32_t& least) {
  standin::Sizes(count / (standin::kRepeatBytes / size), size, most, least);
}

inline void GetMeanMaxMinTmpSize(uint32_t count, uint32_t, uint32_t size, bool, uint32_t& most, uint32_t& least) {
  GetSumMaxMinTmpSize(count, size, false, most, least);
}

inline void GetBroadCastMaxMinTmpSize(const standin::Platform&, const TensorShape& from, const TensorShape&,
                                      uint32_t size, bool, uint32_t& most, uint32_t& least) {
  standin::Sizes(from.GetShapeSize(), size, most, least);
}

inline void GetUnPadMaxMinTmpSize(const standin::Platform&, const TensorShape& shape, uint32_t size, uint32_t& most,
                                  uint32_t& least) {
  standin::Sizes(shape.GetShapeSize(), size, most, least);
}

inline void GetArithProgressionMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetArangeMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }

inline bool GetTopKMaxMinTmpSize(const standin::Platform&, int32_t inner, int32_t, bool, bool, TopKMode, bool,
                                 uint32_t size, uint32_t& most, uint32_t& least) {
  return standin::Sizes(inner, size, most, least);
}

// A sorted record takes eight bytes, and on the 310P eight elements.
inline uint32_t GetSortTmpSize(const standin::Platform& platform, uint32_t count, uint32_t size) {
  return 8 * count * (platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND310P ? size : 1);
}

inline uint32_t GetConcatTmpSize(const standin::Platform& platform, uint32_t count, uint32_t size) {
  return platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND310P ? 8 * count * size : 0;
}

}  // namespace AscendC

#endif  // MSOPGEN_STANDIN_TILING_LIBRARY_SIZES_H_
