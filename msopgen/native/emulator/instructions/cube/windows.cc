// LoadData's 3D form. Each position of a filter over a feature map gives one row of a matrix, and a part of that is
// loaded.
#include "loads.h"

namespace AscendC::emu::cube {
namespace {

// The feature map is in planes of 32 bytes of channels. A last, narrower plane is packed.
class Unfolding {
 public:
  Unfolding(Op op, const Operand& src, const Window& w, const FeatureMap& map)
      : w_(w),
        map_(map),
        filter_width_(w.filterW + 256 * w.filterSizeW),
        taps_(filter_width_ * (w.filterH + 256 * w.filterSizeH)),
        channel_bytes_(int64_t{w.channelSize} * src.bits / 8),
        boundary_(Cube().boundary),
        start_(src.local.at),
        view_(op, boundary_ ? Operand{src.kind, src.type, src.bits, PlaceBuffer(op, TPosition::A1, 0, boundary_)} : src,
              "source", kBlock, Space::L1) {
    const auto positions = [](int64_t padded, int64_t filter, int64_t dilation, int64_t stride) {
      return Most<int64_t>((padded - dilation * (filter - 1) - 1) / Most<int64_t>(stride, 1) + 1, 1);
    };
    across_ = positions(map.width + map.pads[0] + map.pads[1], filter_width_, w.dilationFilterW, w.strideW);
    down_ = positions(map.height + map.pads[2] + map.pads[3], taps_ / filter_width_, w.dilationFilterH, w.strideH);
  }

  // The bytes `first` to `end` of `rows` rows, from `row` on. What lies outside the matrix is left as it is.
  void Read(int64_t row, int64_t rows, int64_t first, int64_t end, Bytes to, uint64_t stride) {
    const Operand& padding = Cube().padding;
    rows = Least(rows, across_ * down_ - row), end = Least(end, channel_bytes_ * taps_);
    for (int64_t at = first, length; at < end; at += length) {
      const int64_t plane = at / (taps_ * kBlock), width = Least<int64_t>(channel_bytes_ - plane * kBlock, kBlock);
      const int64_t within = at - plane * taps_ * kBlock, tap = within / width;
      length = Least(width - within % width, end - at);
      for (int64_t i = 0; i < rows; ++i) {
        const int64_t y = (row + i) / across_ * w_.strideH + tap / filter_width_ * w_.dilationFilterH - map_.pads[2];
        const int64_t x = (row + i) % across_ * w_.strideW + tap % filter_width_ * w_.dilationFilterW - map_.pads[0];
        const Bytes part = to + (i * stride + at - first);
        if (y < 0 || y >= map_.height || x < 0 || x >= map_.width) {
          Repeat(part, length, reinterpret_cast<const uint8_t*>(&padding.value), Most(padding.bits / 8, 1), 0);
          continue;
        }
        const uint64_t offset =
            plane * map_.height * map_.width * kBlock + (y * map_.width + x) * width + within % width;
        MoveBytes(part, view_.Read(boundary_ ? (start_ + offset) % boundary_ : offset, length), length);
      }
    }
  }

 private:
  const Window& w_;
  const FeatureMap& map_;
  const int64_t filter_width_, taps_, channel_bytes_;
  const uint64_t boundary_, start_;
  View view_;
  int64_t across_, down_;
};

void CheckWindow(Op op, const Operand& src, const Window& w, bool transposes) {
  const uint32_t each = PerBlock(src.type), rest = w.channelSize % each;
  if (w.enSmallK) Stop(Check::kUnsupportedCall, op.site, "the %s has no enSmallK", ChipName());
  if (transposes && src.bits < 16) {
    Stop(Check::kUnsupportedType, op.site,
         "LoadData's 3D form transposes only 16 and 32 bits, and into the L0B Buffer it always does");
  }
  if (rest && (rest < 4 || rest & (rest - 1))) {
    Stop(Check::kOutOfRange, op.site,
         "LoadData's channelSize is %d, and must be a multiple of %u, or that and a power of 2 from 4", w.channelSize,
         each);
  }
  if (w.kStartPt % each)
    Stop(Check::kOutOfRange, op.site, "LoadData's kStartPt is %d, and must be a multiple of %u", w.kStartPt, each);
  RequireWithin(op, "channelSize", w.channelSize, 0, UINT16_MAX),
      RequireWithin(op, "mStartPt", w.mStartPt, 0, INT16_MAX);
  RequireWithin(op, "kExtension", w.kExtension, 0, UINT16_MAX),
      RequireWithin(op, "kStartPt", w.kStartPt, 0, UINT16_MAX);
  RequireWithin(op, "mExtension", w.mExtension, 0, UINT16_MAX);
}

}  // namespace

void LoadWindows(Op op, const Operand& dst, const Operand& src, const Window& w) {
  if (IsForOtherCore(op, Space::L0A)) return;
  const FeatureMap& map = Cube().maps[w.fMatrixCtrl];
  const LoadDataRepeatParam repeat = Cube().repeat;
  if (!map.is_set) Stop(Check::kUnsetState, op.site, "this LoadData needs SetFmatrix first");
  const bool is_right = FactorSpace(dst) == Space::L0B, transposes = is_right || w.enTranspose;
  if (!map.height || !map.width || !w.channelSize || !w.kExtension || !w.mExtension || !repeat.repeatTime) return;
  if (!(w.filterW || w.filterSizeW) || !(w.filterH || w.filterSizeH)) return;
  CheckWindow(op, src, w, transposes);

  // The repeats are parts of one matrix. It is `tall` fractals high and `wide` blocks wide.
  const uint32_t each = PerBlock(src.type);
  const uint64_t part_rows = RoundUp(w.mExtension, kSide), part_bytes = Pieces(w.kExtension, each) * kBlock;
  const uint64_t rows = part_rows * (repeat.repeatMode ? 1 : repeat.repeatTime);
  const uint64_t columns = part_bytes / kBlock * each * (repeat.repeatMode ? repeat.repeatTime : 1);
  // Floats that are transposed come in squares, but the L0B Buffer gets only the fractals that hold something.
  const uint64_t tall = transposes ? Pieces(columns, kSide) : rows / kSide;
  const uint64_t wide = !transposes ? columns / each : Pieces(is_right ? rows - part_rows + w.mExtension : rows, each);
  const CopyIssue issue(op, dst.type, kFeedPipe);
  View to(op, dst, kDestination, kFractal, FactorSpace(dst));
  DescribeBursts(nullptr, true, tall * wide, kFractal, kFractal);
  Unfolding unfolding(op, src, w, map);
  DescribeBursts(nullptr, false, tall * wide, kFractal, kFractal);
  issue->repeats = tall * wide, issue->elements = tall * wide * kSide * each;
  if (!Computes()) return;

  const Bytes fractals = to.Write(0, tall * wide * kFractal);
  const uint64_t stride = RoundUp(columns, kSide) * src.bits / 8;
  static thread_local Staging staging;
  const Bytes matrix = staging.Resize(rows * stride);
  Poison(matrix.data, rows * stride), FillWords(matrix.taints, rows * stride, NewTaint(Origin::kPadding, op.site));
  for (uint64_t i = 0; i < repeat.repeatTime; ++i) {
    const uint64_t down = repeat.repeatMode ? 0 : i, across = repeat.repeatMode ? i : 0;
    const int64_t first = w.kStartPt / each * kBlock + across * repeat.repeatStride * kBlock;
    unfolding.Read(w.mStartPt + down * repeat.repeatStride * kSide, w.mExtension, first,
                   first + Pieces(w.kExtension * src.bits, 8),
                   matrix + (down * part_rows * stride + across * part_bytes), stride);
  }
  for (uint64_t i = 0; i < tall; ++i) {
    for (uint64_t j = 0; j < wide; ++j) {
      const Bytes fractal = fractals + (is_right ? j * tall + i : i * wide + j) * kFractal;
      if (transposes)
        TransposeIntoFractal(fractal, matrix + (j * each * stride + i * kSide * src.bits / 8), stride, src.bits);
      for (uint64_t row = 0; !transposes && row < kSide; ++row) {
        MoveBytes(fractal + row * kBlock, matrix + ((i * kSide + row) * stride + j * kBlock), kBlock);
      }
    }
  }
}

void LoadWindows(Op op, const Operand& dst, const Operand& src, const LoadData3DParamsV2Pro& p) {
  const auto word = [&](int index) -> WideField { return p.extConfig >> 16 * index & 0xFFFF; };
  const auto byte = [&](int index) -> uint8_t { return p.filterConfig >> 8 * index; };
  LoadWindows(op, dst, src,
              Window{{},
                     0,
                     0,
                     p.channelSize,
                     word(0),
                     word(1),
                     word(2),
                     word(3),
                     byte(0),
                     byte(1),
                     byte(2),
                     byte(3),
                     byte(4),
                     byte(5),
                     p.enTranspose,
                     p.enSmallK,
                     p.filterSizeW,
                     p.filterSizeH,
                     p.fMatrixCtrl});
}

void UseFeatureMap(Op op, int64_t height, int64_t width, const uint8_t* pads, bool right) {
  RequireWithin(op, "l1H", height, 0, INT16_MAX), RequireWithin(op, "l1W", width, 0, INT16_MAX);
  Cube().maps[right] = {true, height, width, {pads[0], pads[1], pads[2], pads[3]}};
}

void UseWindowPadding(const Operand& value) { Cube().padding = value; }
void UseWindowRepeat(const LoadDataRepeatParam& params) { Cube().repeat = params; }

void UseWindowBoundary(Op op, uint32_t bytes) {
  if (bytes) RequireWithin(op, "boundary", bytes, 1024, BytesOf(Space::L1));
  Cube().boundary = bytes;
}

}  // namespace AscendC::emu::cube
