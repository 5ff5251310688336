// The library's calls that pad, rearrange, drop or dequantise the elements of a matrix.
#ifndef MSOPGEN_EMULATED_LIBRARY_LAYOUTS_H_
#define MSOPGEN_EMULATED_LIBRARY_LAYOUTS_H_

#include <tuple>

#include "library_core.h"
#include "library_rows.h"

namespace AscendC {

namespace Std {
using std::forward, std::get, std::make_tuple, std::tuple, std::tuple_element, std::tuple_size, std::tuple_size_v;
}

namespace emu {
template <typename T>
constexpr bool kIsTuple = false;
template <typename... Parts>
constexpr bool kIsTuple<std::tuple<Parts...>> = true;

template <typename Sizes>
constexpr int64_t Volume(const Sizes& sizes) {
  if constexpr (kIsTuple<Sizes>) return std::apply([](const auto&... each) { return (1 * ... * Volume(each)); }, sizes);
  else return sizes;
}

// One number for several axes counts through them, the first one fastest.
template <size_t axis = 0, typename Coordinates, typename Sizes, typename Strides>
constexpr int64_t IndexAt(const Coordinates& at, const Sizes& shape, const Strides& stride) {
  if constexpr (!kIsTuple<Strides>) {
    return at * stride;
  } else if constexpr (axis == std::tuple_size_v<Strides>) {
    return 0;
  } else if constexpr (kIsTuple<Coordinates>) {
    return IndexAt(std::get<axis>(at), std::get<axis>(shape), std::get<axis>(stride)) +
           IndexAt<axis + 1>(at, shape, stride);
  } else {
    const int64_t size = Volume(std::get<axis>(shape)), own = axis + 1 == std::tuple_size_v<Strides> ? at : at % size;
    return IndexAt(own, std::get<axis>(shape), std::get<axis>(stride)) + IndexAt<axis + 1>(at / size, shape, stride);
  }
}
}  // namespace emu

template <typename Sizes, typename Strides>
struct Layout {
  constexpr Layout(const Sizes& shape = {}, const Strides& stride = {}) : shape(shape), stride(stride) {}
  constexpr const Sizes& GetShape() const { return shape; }
  constexpr const Strides& GetStride() const { return stride; }
  template <typename Coordinates>
  constexpr int64_t operator()(const Coordinates& at) const {
    return emu::IndexAt(at, shape, stride);
  }
  Sizes shape;
  Strides stride;
};
template <typename T>
struct is_layout : std::false_type {};
template <typename Sizes, typename Strides>
struct is_layout<Layout<Sizes, Strides>> : std::true_type {};
template <typename Coordinates, typename Sizes, typename Strides>
constexpr int64_t Crd2Idx(const Coordinates& at, const Sizes& shape, const Strides& stride) {
  return emu::IndexAt(at, shape, stride);
}
template <typename Coordinates, typename Sizes, typename Strides>
constexpr int64_t Crd2Idx(const Coordinates& at, const Layout<Sizes, Strides>& layout) {
  return layout(at);
}
template <typename... Numbers>
using Coord = std::tuple<Numbers...>;
template <typename... Numbers>
constexpr auto MakeCoord(const Numbers&... indices) {
  return std::make_tuple(indices...);
}
template <typename... Numbers>
constexpr auto MakeShape(const Numbers&... sizes) {
  return std::make_tuple(sizes...);
}
template <typename... Numbers>
constexpr auto MakeStride(const Numbers&... strides) {
  return std::make_tuple(strides...);
}
template <typename Sizes, typename Strides>
constexpr Layout<Sizes, Strides> MakeLayout(const Sizes& shape, const Strides& stride) {
  return {shape, stride};
}

struct UnPadParams {
  UnPadParams() = default;
  UnPadParams(uint16_t left, uint16_t right) : leftPad(left), rightPad(right) {}
  uint16_t leftPad = 0, rightPad = 0;
};
MSOPGEN_WITH_SCRATCH(Pad, (typename T, MSOPGEN_TILING(srcWidth)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR src, const PadParams& p), (const Tiling& t),
                     ({t.srcHeight, t.srcWidth, t.srcOriWidth}),
                     emu::PadRows(op, dst.Use(), src.Use(), rows, p, emu::Scalar(static_cast<T>(p.padValue))))
MSOPGEN_WITH_SCRATCH(UnPad, (typename T, MSOPGEN_TILING(srcWidth)),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR src, const UnPadParams& p), (const Tiling& t),
                     ({t.srcHeight, t.srcWidth, t.srcWidth - p.rightPad}),
                     emu::UnpadRows(op, dst.Use(), src.Use(), rows))

template <typename T, typename U>
struct TransDataParams {
  T srcLayout;
  U dstLayout;
};
namespace emu {
template <typename Sizes>
void ConvertLayout(Op op, const Operand& dst, const Operand& src, const TransDataConfig& config, const Sizes& plain) {
  const auto [n, c, d, h, w] = plain;
  const uint32_t sizes[] = {uint32_t(n), uint32_t(c), uint32_t(d), uint32_t(h * w)};
  ConvertLayout(op, dst, src, config.srcFormat, config.dstFormat, sizes);
}
}  // namespace emu
MSOPGEN_WITH_SCRATCH(TransData, (const TransDataConfig& config, typename T, typename U, typename S),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR src), (const TransDataParams<U, S>& p), ({}),
                     emu::ConvertLayout(op, dst.Use(), src.Use(), config,
                                        std::get<config.srcFormat != DataFormat::NCDHW>(
                                            std::tie(p.srcLayout.GetShape(), p.dstLayout.GetShape()))))

// library_tilings.h says which of the tiling's numbers are the sizes.
#define MSOPGEN_TRANSPOSE(name)                                                                                  \
  MSOPGEN_WITH_SCRATCH_AS(                                                                                       \
      name, ConfusionTranspose, (typename T, MSOPGEN_TILING(param17)), (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR src), \
      (TransposeType type, const Tiling& t),                                                                     \
      ({1, 1, type != TransposeType::TRANSPOSE_ND2ND_ONLY}, type <= TransposeType::TRANSPOSE_NZ2NZ_0213),        \
      const uint32_t sizes[] = {t.param0, t.param1, t.param2, t.param3, t.param17};                              \
      emu::TransposeLayout(op, dst.Use(), src.Use(), type, sizes))
MSOPGEN_TRANSPOSE(Transpose)
MSOPGEN_TRANSPOSE(ConfusionTranspose)
#undef MSOPGEN_TRANSPOSE

struct DropOutShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
MSOPGEN_WITH_SCRATCH(DropOut, (typename T, bool isInitBitMode = false, uint32_t dropOutMode = 0),
                     (MSOPGEN_TENSOR dst, MSOPGEN_TENSOR src, const LocalTensor<uint8_t>& mask),
                     (const float keepProb, const DropOutShapeInfo& p), ({p.firstAxis, p.srcLastAxis, p.srcLastAxis}),
                     emu::Drop(op, dst.Use(), src.Use(), mask.Use(), keepProb, rows, p.maskLastAxis, dropOutMode))

struct DequantParams {
  uint32_t m, n, calCount;
};
enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
#define MSOPGEN_DEQUANT_HEAD typename T, typename U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW
#define MSOPGEN_DEQUANT(Scale, operand, parameter, ...)                                                          \
  MSOPGEN_WITH_SCRATCH(                                                                                          \
      AscendDequant, (MSOPGEN_DEQUANT_HEAD), (MSOPGEN_TENSOR dst, const LocalTensor<int32_t>& src, Scale scale), \
      (parameter), ({__VA_ARGS__}),                                                                              \
      emu::DequantizeRows(op, dst.Use(), src.Use(), operand, rows, mode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW))
MSOPGEN_DEQUANT(MSOPGEN_OTHER, scale.Use(), DequantParams p, p.m, p.n, p.calCount)
MSOPGEN_DEQUANT(const U, emu::Scalar(scale), DequantParams p, p.m, p.n, p.calCount)
MSOPGEN_DEQUANT(MSOPGEN_OTHER, scale.Use(), const uint32_t count = 0, (count ? count : src.GetSize()) / scale.GetSize(),
                scale.GetSize(), scale.GetSize())
#undef MSOPGEN_DEQUANT
#undef MSOPGEN_DEQUANT_HEAD

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};
namespace emu {
// The scale's shape comes from the call, or else from the tensor. With neither, it has one group.
inline uint32_t GroupsOf(const AntiQuantShapeInfo& given, uint32_t kept, bool is_transposed) {
  if (const uint32_t stated = is_transposed ? given.scaleWidth : given.scaleHeight) return stated;
  const ShapeInfo shape = KeptShape(kept);
  return shape.shapeDim == 2 ? shape.shape[is_transposed] : 1;
}
}  // namespace emu
#define MSOPGEN_ANTIQUANT(offset, scale, groups, ...)                                  \
  MSOPGEN_WITH_SCRATCH(                                                                \
      AscendAntiQuant, (typename U, typename T, bool isTranspose),                     \
      (MSOPGEN_TENSOR dst, MSOPGEN_OTHER src, __VA_ARGS__),                            \
      (const uint32_t k, [[maybe_unused]] const AntiQuantShapeInfo& shape = {}), ({}), \
      emu::AntiQuantize(op, dst.Use(), src.Use(), offset, scale, src.GetSize(), k, groups, isTranspose))
MSOPGEN_ANTIQUANT(o.Use(), s.Use(), emu::GroupsOf(shape, s.shape_, isTranspose), MSOPGEN_TENSOR o, MSOPGEN_TENSOR s)
MSOPGEN_ANTIQUANT(emu::Scalar(0), s.Use(), emu::GroupsOf(shape, s.shape_, isTranspose), MSOPGEN_TENSOR s)
MSOPGEN_ANTIQUANT(emu::Scalar(o), emu::Scalar(s), 1, const T o, const T s)
MSOPGEN_ANTIQUANT(emu::Scalar(0), emu::Scalar(s), 1, const T s)
#undef MSOPGEN_ANTIQUANT

}  // namespace AscendC

#endif
