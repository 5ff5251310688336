// The parameter structs of the cube's instructions.
#ifndef MSOPGEN_EMULATED_CUBE_PARAMETERS_H_
#define MSOPGEN_EMULATED_CUBE_PARAMETERS_H_

#include "widths.h"

enum QuantMode_t { NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 };

namespace AscendC {

using ::QuantMode_t;

constexpr int32_t PAD_SIZE = 4;
constexpr int32_t CUBE_MAX_SIZE = 256;
constexpr int32_t BYTE_PER_FRACTAL = 512;
constexpr uint32_t TOTAL_L0A_SIZE = 64 * 1024, TOTAL_L0B_SIZE = 64 * 1024, TOTAL_L0C_SIZE = 128 * 1024;
constexpr uint32_t TOTAL_L1_SIZE = 512 * 1024 - 128;

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };
enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };
enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
  CO2Layout format;
  bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ}, CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR},
                               CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};

struct IsResetLoad3dConfig {
  bool isSetFMatrix = true, isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG = {};

struct LoadData2DParams {
  constexpr LoadData2DParams() {}
  constexpr LoadData2DParams(emu::WideArgument start, emu::WideArgument repeats, emu::WideArgument stride, uint8_t id,
                             emu::WideArgument gap, bool transposes, uint8_t mode)
      : startIndex(start), repeatTimes(repeats), srcStride(stride), dstGap(gap), ifTranspose(transposes), sid(id),
        addrMode(mode) {}
  emu::WideField startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0;
  bool ifTranspose = false;
  uint8_t sid = 0, addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2dTransposeParams {
  constexpr LoadData2dTransposeParams() {}
  constexpr LoadData2dTransposeParams(emu::WideArgument start, emu::WideArgument repeats, emu::WideArgument stride,
                                      emu::WideArgument gap, emu::WideArgument fractalGap, uint8_t mode = 0)
      : startIndex(start),
        repeatTimes(repeats),
        srcStride(stride),
        dstGap(gap),
        dstFracGap(fractalGap),
        addrMode(mode) {}
  emu::WideField startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0, dstFracGap = 0;
  uint8_t addrMode = 0;
};

// The 950's form, which sources for several chips declare.
struct LoadData2DParamsV2 {
  uint32_t mStartPosition = 0, kStartPosition = 0;
  uint16_t mStep = 0, kStep = 0;
  int32_t srcStride = 0;
  uint16_t dstStride = 0;
  bool ifTranspose = false;
  uint8_t sid = 0;
};

namespace emu {
// What LoadData's 3D form takes, whatever the dtype.
struct Window {
  uint8_t padList[PAD_SIZE] = {};
  WideField l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
  uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};
}  // namespace emu

template <typename T>
struct LoadData3DParamsV2 : emu::Window {
  LoadData3DParamsV2() {}
  LoadData3DParamsV2(const uint8_t pads[PAD_SIZE], emu::WideField height, emu::WideField width, emu::WideField channels,
                     emu::WideField k, emu::WideField m, emu::WideField kStart, emu::WideField mStart, uint8_t stepW,
                     uint8_t stepH, uint8_t sizeW, uint8_t sizeH, uint8_t dilationW, uint8_t dilationH, bool transposes,
                     bool smallK, T value, bool wide = false, bool tall = false, bool right = false)
      : Window{{pads[0], pads[1], pads[2], pads[3]}, height, width, channels, k, m, kStart, mStart, stepW, stepH, sizeW,
               sizeH, dilationW, dilationH, transposes, smallK, wide, tall, right},
        padValue(value) {}
  T padValue = {};
};

struct LoadData3DParamsV2Pro {
  constexpr LoadData3DParamsV2Pro() {}
  constexpr LoadData3DParamsV2Pro(uint16_t channels, bool transposes, bool smallK, bool wide, bool tall, bool right,
                                  uint64_t extents, uint64_t filter)
      : channelSize(channels), enTranspose(transposes), enSmallK(smallK), filterSizeW(wide), filterSizeH(tall),
        fMatrixCtrl(right), extConfig(extents), filterConfig(filter) {}
  uint16_t channelSize = 0;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
  uint64_t extConfig = 0, filterConfig = 0x010101010101;
};

struct LoadDataRepeatParam {
  uint16_t repeatStride = 0;
  uint8_t repeatTime = 1, repeatMode = 0;
};

template <typename T>
struct InitConstValueParams {
  InitConstValueParams() {}
  InitConstValueParams(emu::WideArgument repeats, emu::WideArgument blocks, emu::WideArgument gap, T value)
      : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
  InitConstValueParams(emu::WideArgument repeats, T value) : repeatTimes(repeats), initValue(value) {}
  emu::WideField repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue = {};
};

struct MmadParams {
  constexpr MmadParams() {}
  constexpr MmadParams(emu::WideArgument rows, emu::WideArgument columns, emu::WideArgument depth, bool adds, int32_t,
                       bool, bool, bool)
      : m(rows), n(columns), k(depth), isBias(adds) {}
  constexpr MmadParams(emu::WideArgument rows, emu::WideArgument columns, emu::WideArgument depth, uint8_t flag,
                       bool fromBias, bool fromZero)
      : m(rows), n(columns), k(depth), unitFlag(flag), cmatrixSource(fromBias), cmatrixInitVal(fromZero) {}
  emu::WideField m = 0, n = 0, k = 0;
  uint8_t unitFlag = 0;
  bool isBias = false, kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true;
  // The 910B ignores these.
  int32_t fmOffset = 0;
  bool enSsparse = false, enWinogradA = false, enWinogradB = false;
};

struct FixpipeParamsV220 {
  constexpr FixpipeParamsV220() {}
  constexpr FixpipeParamsV220(emu::WideArgument n, emu::WideArgument m, emu::WideArgument from, uint32_t to, bool relu,
                              QuantMode_t mode = NoQuant, uint64_t quantiser = 0, emu::WideArgument matrices = 1,
                              emu::WideArgument fromMatrix = 0, emu::WideArgument toMatrix = 0, uint8_t flag = 0,
                              bool splits = false)
      : nSize(n), mSize(m), srcStride(from), ndNum(matrices), srcNdStride(fromMatrix), dstNdStride(toMatrix),
        dstStride(to), quantPre(mode), deqScalar(quantiser), reluEn(relu), isChannelSplit(splits), unitFlag(flag) {}
  emu::WideField nSize = 0, mSize = 0, srcStride = 0, ndNum = 1, srcNdStride = 0, dstNdStride = 0;
  uint32_t dstStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  bool reluEn = false, isChannelSplit = false;
  uint8_t unitFlag = 0;
};

struct DataCopyCO12DstParams {
  constexpr DataCopyCO12DstParams() {}
  constexpr DataCopyCO12DstParams(emu::WideArgument n, emu::WideArgument m, uint32_t to, emu::WideArgument from,
                                  QuantMode_t mode, uint8_t relu, bool splits, bool toNd)
      : nSize(n), mSize(m), srcStride(from), dstStride(to), quantPre(mode), reluPre(relu), channelSplit(splits),
        nz2ndEn(toNd) {}
  emu::WideField nSize = 0, mSize = 0, srcStride = 0;
  uint32_t dstStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint8_t reluPre = 0, sid = 0, unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;
  bool channelSplit = false, nz2ndEn = false;
};

// The first toolkits' form. A burst is one strip of 16 columns, and its length and both gaps are in 32 bytes.
struct Nz2NdParams {
  bool nz2ndEn = false;
  emu::WideField ndNum = 1, srcNdStride = 0, dstNdStride = 0, originalNSize = 0;
};
struct QuantParams {
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
};
template <typename T = int32_t>
struct FixpipeParams {
  FixpipeParams() {}
  FixpipeParams(uint16_t bursts, uint16_t length, uint16_t from, uint32_t to)
      : cburstNum(bursts), burstLen(length), srcStride(from), dstStride(to) {}
  uint16_t cburstNum = 0, burstLen = 1, srcStride = 0;
  uint32_t dstStride = 0;
  QuantParams quantParams;
  bool reluEn = false;
  Nz2NdParams nz2ndParams;
  uint8_t unitFlag = 0;
};

}  // namespace AscendC

#endif
