// The cube's instructions. What they ask of `emu::cube` is linked only into programs that use it.
#ifndef MSOPGEN_EMULATED_CUBE_H_
#define MSOPGEN_EMULATED_CUBE_H_

#include "copies.h"
#include "cube_parameters.h"

namespace AscendC {

namespace emu {

// A tensor of either kind.
struct Anywhere {
  Anywhere() = default;
  template <typename T>
  Anywhere(const GlobalTensor<T>& tensor) : global(tensor.global_), local{Operand::kAbsent, kTypeOf<T>, kBitsOf<T>} {}
  template <typename T>
  Anywhere(const LocalTensor<T>& tensor) : local(tensor.Use()), bytes(tensor.bytes_) {}
  bool IsLocal() const { return local.kind == Operand::kTensor; }
  Global global;
  Operand local;  // it has the dtype in both cases
  uint32_t bytes = 0;
};

namespace cube {
void LoadFractals(Op op, const Operand& dst, const Anywhere& src, const LoadData2DParams& params);
void LoadSquares(Op op, const Operand& dst, const Operand& src, const LoadData2dTransposeParams& params);
void LoadWindows(Op op, const Operand& dst, const Operand& src, const Window& window);
void LoadWindows(Op op, const Operand& dst, const Operand& src, const LoadData3DParamsV2Pro& params);
void UseFeatureMap(Op op, int64_t height, int64_t width, const uint8_t* pads, bool right);
void UseWindowPadding(const Operand& value);
void UseWindowRepeat(const LoadDataRepeatParam& params);
void UseWindowBoundary(Op op, uint32_t bytes);
void FillBlocks(Op op, const Operand& dst, int64_t repeats, int64_t blocks, int64_t gap, const Operand& value);
void Multiply(Op op, const Operand& dst, const Operand& a, const Operand& b, const Operand& bias,
              const MmadParams& params);
void UseHf32(bool on);
void UseHf32Ties(bool away);
void CopySums(Op op, const Anywhere& dst, const Operand& src, const Operand& quantisers,
              const FixpipeParamsV220& params, CO2Layout layout);
void CopySums(Op op, const Anywhere& dst, const Operand& src, const DataCopyCO12DstParams& params);
void UseQuantisers(const Operand& tensor, bool clears_unit_flags);
void UseQuantiser(uint64_t quantiser);
void UseMatrices(int64_t count, int64_t source_stride, int64_t destination_stride);

template <typename T>
void CopySums(Op op, const Anywhere& dst, const Operand& src, const Operand& quantisers, const FixpipeParams<T>& p,
              CO2Layout) {
  const Nz2NdParams& nd = p.nz2ndParams;
  const int64_t rows = p.burstLen / 2, columns = nd.nz2ndEn && nd.originalNSize ? nd.originalNSize : p.cburstNum * 16;
  const uint32_t stride = p.dstStride + (nd.nz2ndEn ? 0 : rows * (dst.local.bits == 32 ? 2 : 1));
  CopySums(op, dst, src, quantisers,
           {columns, rows, (rows + 15) / 16 * 16 + p.srcStride * 16, stride, p.reluEn, p.quantParams.quantPre,
            p.quantParams.deqScalar, nd.ndNum, nd.srcNdStride, nd.dstNdStride, p.unitFlag},
           nd.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ);
}
}  // namespace cube
}  // namespace emu

template <typename T>
MSOPGEN_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params) {
  emu::cube::LoadFractals(MSOPGEN_OP(LoadData), dst.Use(), src, params);
}
template <typename T>
MSOPGEN_API void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& params) {
  emu::cube::LoadFractals(MSOPGEN_OP(LoadData), dst.Use(), src, params);
}
template <typename T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, typename U = T>
MSOPGEN_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& p) {
  if (config.isSetFMatrix) emu::cube::UseFeatureMap(MSOPGEN_OP(LoadData), p.l1H, p.l1W, p.padList, p.fMatrixCtrl);
  if (config.isSetPadding) emu::cube::UseWindowPadding(emu::Scalar(p.padValue));
  emu::cube::LoadWindows(MSOPGEN_OP(LoadData), dst.Use(), src.Use(), p);
}
// A braced list is never one of these two.
template <typename T, typename Params, std::enable_if_t<std::is_same_v<Params, LoadData3DParamsV2Pro>, int> = 0>
MSOPGEN_API void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params) {
  emu::cube::LoadWindows(MSOPGEN_OP(LoadData), dst.Use(), src.Use(), params);
}
template <typename T, typename Params, std::enable_if_t<std::is_same_v<Params, LoadData2DParamsV2>, int> = 0>
MSOPGEN_API void LoadData(const LocalTensor<T>&, const emu::Anywhere&, const Params&) {
  emu::NotEmulated(MSOPGEN_HERE, "LoadData with LoadData2DParamsV2");
}
template <typename T>
MSOPGEN_API void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                       const LoadData2dTransposeParams& params) {
  emu::cube::LoadSquares(MSOPGEN_OP(LoadDataWithTranspose), dst.Use(), src.Use(), params);
}

MSOPGEN_API inline void SetFmatrix(emu::WideArgument l1H, emu::WideArgument l1W, const uint8_t padList[PAD_SIZE],
                                   FmatrixMode mode) {
  emu::cube::UseFeatureMap(MSOPGEN_OP(SetFmatrix), l1H, l1W, padList, mode == FmatrixMode::FMATRIX_RIGHT);
}
template <typename T>
void SetLoadDataPaddingValue(const T value) {
  emu::cube::UseWindowPadding(emu::Scalar(value));
}
inline void SetLoadDataRepeat(const LoadDataRepeatParam& params) { emu::cube::UseWindowRepeat(params); }
MSOPGEN_API inline void SetLoadDataBoundary(uint32_t bytes) {
  emu::cube::UseWindowBoundary(MSOPGEN_OP(SetLoadDataBoundary), bytes);
}

template <typename T, typename U = T>
MSOPGEN_API void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& p) {
  emu::cube::FillBlocks(MSOPGEN_OP(InitConstValue), dst.Use(), p.repeatTimes, p.blockNum, p.dstGap,
                        emu::Scalar(p.initValue));
}
template <typename T, typename U = T>
MSOPGEN_API void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& p) {
  emu::cube::FillBlocks(MSOPGEN_OP(InitConstValue), dst.Use(), p.repeatTimes, p.blockNum, p.dstGap,
                        emu::Scalar(p.initValue));
}

template <typename T, typename U, typename S>
MSOPGEN_API void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b,
                      const MmadParams& params) {
  emu::cube::Multiply(MSOPGEN_OP(Mmad), dst.Use(), a.Use(), b.Use(), {}, params);
}
template <typename T, typename U, typename S, typename V>
MSOPGEN_API void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b,
                      const LocalTensor<V>& bias, const MmadParams& params) {
  emu::cube::Multiply(MSOPGEN_OP(Mmad), dst.Use(), a.Use(), b.Use(), bias.Use(), params);
}
// With these, a braced list of parameters compiles too.
template <typename T, typename U>
MSOPGEN_API void MmadWithSparse(const LocalTensor<T>&, const LocalTensor<U>&, const LocalTensor<U>&,
                                const MmadParams&) {
  emu::NotEmulated(MSOPGEN_HERE, "MmadWithSparse");
}
template <typename T, typename U>
MSOPGEN_API void LoadDataWithSparse(const LocalTensor<T>&, const LocalTensor<T>&, const LocalTensor<U>&,
                                    const LoadData2DParams&) {
  emu::NotEmulated(MSOPGEN_HERE, "LoadDataWithSparse");
}
inline void SetHF32Mode(bool on) { emu::cube::UseHf32(on); }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool away) { emu::cube::UseHf32Ties(away); }
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }
// The order in which Mmad fills its fractals changes only the timing.
inline void SetMMLayoutTransform(bool) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

#define MSOPGEN_SUMS_TO(Tensor)                                                                                       \
  template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR, typename Params = FixpipeParamsV220> \
  MSOPGEN_API void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const Params& params) {                   \
    emu::cube::CopySums(MSOPGEN_OP(Fixpipe), dst, src.Use(), {}, params, config.format);                              \
  }                                                                                                                   \
  template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR, typename S = uint64_t,               \
            typename Params = FixpipeParamsV220>                                                                      \
  MSOPGEN_API void Fixpipe(const Tensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& quantisers,         \
                           const Params& params) {                                                                    \
    emu::cube::CopySums(MSOPGEN_OP(Fixpipe), dst, src.Use(), quantisers.Use(), params, config.format);                \
  }                                                                                                                   \
  template <typename T, typename U, typename Params,                                                                  \
            std::enable_if_t<std::is_same_v<Params, DataCopyCO12DstParams>, int> = 0>                                 \
  MSOPGEN_API void DataCopy(const Tensor<T>& dst, const LocalTensor<U>& src, const Params& params) {                  \
    emu::cube::CopySums(MSOPGEN_OP(DataCopy), dst, src.Use(), params);                                                \
  }
MSOPGEN_SUMS_TO(GlobalTensor)
MSOPGEN_SUMS_TO(LocalTensor)
#undef MSOPGEN_SUMS_TO

template <typename T, bool setRelu = false>
MSOPGEN_API void SetFixPipeConfig(const LocalTensor<T>& quantisers, bool isUnitFlag = false) {
  if (setRelu) emu::NotEmulated(MSOPGEN_HERE, "SetFixPipeConfig with a tensor for ReLU");
  emu::cube::UseQuantisers(quantisers.Use(), isUnitFlag);
}
template <typename T>
void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& quantisers, bool isUnitFlag = false) {
  emu::cube::UseQuantisers(quantisers.Use(), isUnitFlag);
}
inline void SetFixpipePreQuantFlag(uint64_t quantiser) { emu::cube::UseQuantiser(quantiser); }
inline void SetFixpipeNz2ndFlag(emu::WideArgument ndNum, emu::WideArgument srcNdStride, emu::WideArgument dstNdStride) {
  emu::cube::UseMatrices(ndNum, srcNdStride, dstNdStride);
}

// From the L1 Buffer to the bias table, which widens a half. The 310P's copies out of the L0C Buffer look the same.
template <typename T, typename U, std::enable_if_t<!std::is_same_v<T, U>, int> = 0>
MSOPGEN_API void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
                          const DataCopyEnhancedParams& = {}) {
  emu::CopyOnCube(MSOPGEN_OP(DataCopy), dst.Use(), src.Use(), emu::Strided(MSOPGEN_HERE, emu::Bursts::kBlocks, params));
}
template <typename T, typename Params, std::enable_if_t<std::is_same_v<Params, Nd2NzParams>, int> = 0>
MSOPGEN_API void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params) {
  emu::CopyOnCube(MSOPGEN_OP(DataCopy), dst.Use(), src.Use(), params);
}
template <typename T>
MSOPGEN_API void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& p,
                             const Nd2NzParams& layout) {
  const emu::Bursts bursts = {emu::Bursts::kBytes, MSOPGEN_FIT(p.blockCount, 16), p.blockLen, p.srcStride, p.dstStride};
  emu::CopyOnCube(MSOPGEN_OP(DataCopyPad), dst.Use(), src.Use(), bursts, layout);
}

}  // namespace AscendC

#endif
