// A pass of a formula: this core's tiles, with each operand copied in as one run and broadcast in the Unified Buffer.
#ifndef MSOPGEN_FORMULA_PASS_H_
#define MSOPGEN_FORMULA_PASS_H_

#include "msopgen_formula_core.h"

namespace msopgen {
namespace formula {

// As `Lanes`, it stands for the current tile.
class Pass : public Lanes {
 public:
  template <typename T>
  __aicore__ inline LocalTensor<T> Work(uint32_t index) const {
    return As<T>(core_.work.Get<float>()[index * capacity]);
  }

  // The tile of an operand as T. It is put in that work tensor, unless it can be used where it arrived.
  template <typename T, typename Stored>
  __aicore__ inline LocalTensor<T> Load(const Global<Stored>& operand, uint32_t work) const {
    const uint32_t port = Find(operand);
    const LocalTensor<T> tile = Work<T>(work);
    if constexpr (kSame<T, uint8_t>) {
      const Floats numbers = Spread<float, uint8_t>(port, Scratch(2));
      AscendC::CompareScalar(tile, numbers, 0.0f, CMPMODE::GT, n);
      return tile;
    } else if constexpr (kSame<Stored, Absent>) {
      return Spread<T, T>(port, tile);
    } else {
      return Spread<T, Stored>(port, tile);
    }
  }

 protected:
  template <typename... Ports>
  __aicore__ inline Pass(Core& core, const Ports&... ports)
      : Lanes{0, core.capacity, core.scratch.Get<float>()},
        core_(core),
        head_(core.Take(kPassWords + sizeof...(ports) * kPortWords)),
        ports_{ports...},
        port_count_(sizeof...(ports)),
        rank_(static_cast<uint32_t>(head_[kRank])),
        cut_(static_cast<uint32_t>(head_[kCutAxis])) {
    if (rank_ == 0) return;
    for (uint32_t axis = 0; axis < rank_; ++axis) sizes_[axis] = head_[kSizes + axis];
    const int64_t batches = core.plan[kBatches];
    if (batches > 1) {
      first_row_ = sizes_[0] / batches * core.Share(batches, 0);
      sizes_[0] = sizes_[0] / batches * core.Share(batches, 1) - first_row_;
    }
    chunk_ = sizes_[cut_] > 0 && sizes_[cut_] < head_[kChunk] ? sizes_[cut_] : head_[kChunk];
    for (uint32_t axis = 0; axis <= cut_; ++axis) (Has(head_[kResultAxes], axis) ? groups_ : steps_) *= Steps(axis);
    const int64_t jobs = groups_ * head_[kParts];
    job_ = batches > 0 ? 0 : core.Share(jobs, 0);
    last_job_ = batches > 0 ? jobs : core.Share(jobs, 1);
    for (uint32_t port = 0; job_ < last_job_ && port < head_[kOperands]; ++port) {
      if (Word(port, kTable) != kNone) FillTable(Word(port, kTable), Word(port, kAxes), 0);
    }
  }

  __aicore__ static inline bool Has(int64_t axes, uint32_t axis) { return (axes >> axis & 1) != 0; }
  __aicore__ inline int64_t Word(uint32_t port, PortWord word) const {
    return head_[kPassWords + port * kPortWords + word];
  }

  template <typename T>
  __aicore__ inline LocalTensor<T> Kept(int64_t index) const {
    return As<T>(core_.kept.Get<float>()[index * capacity]);
  }

  __aicore__ inline uint32_t Find(const Port& wanted) const {
    uint32_t port = 0;
    while (ports_[port].number != wanted.number) ++port;
    return port;
  }

  // A port's part of a queue's buffer, in which `first` comes first.
  __aicore__ inline Bytes PartOf(const Bytes& buffer, uint32_t first, uint32_t port) const {
    uint32_t before = 0;
    for (uint32_t other = first; other < port; ++other) {
      if (Word(other, kAxes) != kNone) before += ports_[other].element_bytes;
    }
    return buffer[before * capacity];
  }

  // Tiles with the same results are a group, and its steps go along the reduced axes.
  __aicore__ inline void MoveTo(int64_t group, int64_t step) {
    for (uint32_t axis = cut_ + 1; axis-- > 0;) {
      int64_t& number = Has(head_[kResultAxes], axis) ? group : step;
      const int64_t steps = Steps(axis) > 0 ? Steps(axis) : 1;
      at_[axis] = number % steps;
      number /= steps;
    }
    rows_ = RowOf(at_[cut_] + 1) - RowOf(at_[cut_]);
    at_[cut_] = RowOf(at_[cut_]);
    at_[0] += first_row_;
    count_ = Extent(-1, rows_);
    n = RoundUp(count_, kLanes);
  }

  // Where the tile starts in a tensor that has these axes, and how many of its elements it covers.
  __aicore__ inline int64_t Offset(int64_t axes) const {
    int64_t offset = 0;
    for (uint32_t axis = 0; axis < rank_; ++axis) {
      if (Has(axes, axis)) offset = offset * head_[kSizes + axis] + (axis <= cut_ ? at_[axis] : 0);
    }
    return offset;
  }

  __aicore__ inline uint32_t Extent(int64_t axes, int64_t rows) const {
    int64_t extent = Has(axes, cut_) ? rows : 1;
    for (uint32_t axis = cut_ + 1; axis < rank_; ++axis) extent *= Has(axes, axis) ? sizes_[axis] : 1;
    return static_cast<uint32_t>(extent);
  }

  __aicore__ inline void CopyIn() {
    in_ = core_.in_queue.AllocTensor<uint8_t>();
    for (uint32_t port = 0; port < head_[kOperands]; ++port) {
      const int64_t axes = Word(port, kAxes);
      if (axes == kNone) continue;
      const uint32_t bytes = ports_[port].element_bytes;
      core_.CopyIn(PartOf(in_, 0, port), ports_[port].address + Offset(axes) * bytes, Extent(axes, rows_) * bytes);
    }
    core_.in_queue.EnQue(in_);
    in_ = core_.in_queue.DeQue<uint8_t>();
  }

  // For Gather: the byte offsets, in a tile of a tensor with the axes `from`, of the elements of a full tile whose
  // axes `last` have been moved behind the others. They are the same for every tile of the pass.
  __aicore__ inline void FillTable(int64_t index, int64_t from, int64_t last) {
    const Ints table = Kept<int32_t>(index);
    const Floats position = Scratch(0), quotient = Scratch(1);
    n = RoundUp(Extent(-1, chunk_), kLanes);
    AscendC::CreateVecIndex(position, 0.0f, n);
    AscendC::Duplicate(table, 0, n);
    // An index along an axis is position / inner - size * (position / (inner * size)), rounding down.
    int32_t inner = 1, carried = 0;
    for (int32_t moved = 1; moved >= 0; --moved) {
      int32_t stride = sizeof(float);
      for (uint32_t axis = rank_; axis-- > cut_;) {
        const int32_t size = static_cast<int32_t>(axis == cut_ ? chunk_ : sizes_[axis]);
        const int32_t own = Has(from, axis) ? stride : 0;
        stride *= Has(from, axis) ? size : 1;
        if (Has(last, axis) != (moved == 1)) continue;
        AscendC::Adds(quotient, position, 0.5f - 0.5f * static_cast<float>(inner), n);
        AscendC::Muls(quotient, quotient, 1.0f / static_cast<float>(inner), n);
        const Ints whole = NearestInt(quotient, *this);
        AscendC::Muls(whole, whole, own - carried, n);
        AscendC::Add(table, table, whole, n);
        inner *= size;
        carried = own * size;
      }
    }
  }

  Core& core_;
  const int64_t* const head_;
  const Port ports_[kMaxPorts];
  const uint32_t port_count_, rank_, cut_;
  int64_t chunk_ = 1, groups_ = 1, steps_ = 1, job_ = 0, last_job_ = 0;
  int64_t rows_ = 0;    // of the cut axis, in this tile
  uint32_t count_ = 0;  // elements in this tile
  Bytes in_;

 private:
  __aicore__ inline int64_t Steps(uint32_t axis) const {
    return axis == cut_ ? (sizes_[axis] + chunk_ - 1) / chunk_ : sizes_[axis];
  }

  __aicore__ inline int64_t RowOf(int64_t step) const {
    if (step * chunk_ >= sizes_[cut_]) return sizes_[cut_];
#ifdef MSOPGEN_310P
    // The last tile borrows from the one before until it fills a block.
    const int64_t inner = Extent(-1, 1);
    const int64_t latest = sizes_[cut_] - (kBlockBytes + inner - 1) / inner;
    if (step > 0 && step * chunk_ > latest) return latest;
#endif
    return step * chunk_;
  }

  template <typename T, typename Stored>
  __aicore__ inline LocalTensor<T> Spread(uint32_t port, const LocalTensor<T>& tile) const {
    if (Word(port, kAxes) == kNone) {
      AscendC::Duplicate(tile, static_cast<T>(0), n);
      return tile;
    }
    const uint32_t extent = Extent(Word(port, kAxes), rows_);
    const bool gathers = extent != count_ && extent != 1;
    LocalTensor<T> own = gathers ? Scratch<T>(0) : tile;
    if constexpr (kSame<T, Stored>) {
      own = As<T>(PartOf(in_, 0, port));
    } else {
      Lanes lanes = After(gathers ? 1 : 0);
      lanes.n = RoundUp(extent, kLanes);
      Widen(own, As<Stored>(PartOf(in_, 0, port)), lanes);
    }
    if (extent == count_) return own;
    if (gathers) {
      AscendC::Gather(tile, own, Kept<uint32_t>(Word(port, kTable)), 0, count_);
    } else {
      AscendC::Duplicate(tile, own.GetValue(0), n);
    }
    return tile;
  }

  int64_t sizes_[kMaxAxes];  // of this core's part
  int64_t at_[kMaxAxes];
  int64_t first_row_ = 0;
};

// A pass that writes outputs:  for (Map pass(core, operands..., outputs...); pass.Next();) { ... }
class Map : public Pass {
 public:
  template <typename... Ports>
  __aicore__ inline Map(Core& core, const Ports&... ports) : Pass(core, ports...) {}

  __aicore__ inline bool Next() {
    if (count_ > 0) CopyOut();
    if (job_ == last_job_) return false;
    MoveTo(job_++, 0);
    CopyIn();
    out_ = core_.out_queue.AllocTensor<uint8_t>();
    return true;
  }

  // Where to compute an output: in its queue if it needs no cast, or else in that work tensor.
  template <typename T, typename Stored>
  __aicore__ inline LocalTensor<T> Result(const Global<Stored>& output, uint32_t work) const {
    return kSame<T, Stored> && IsPresent(output) ? As<T>(PartFor(output)) : Work<T>(work);
  }

  template <typename T, typename Stored>
  __aicore__ inline void Store(const Global<Stored>& output, const LocalTensor<T>& result) const {
    if (!IsPresent(output)) return;
    if constexpr (kSame<Stored, bool>) {
      const LocalTensor<half> numbers = Scratch<half>(0);
      AscendC::Duplicate(numbers, static_cast<half>(1.0f), n);
      AscendC::Select(numbers, result, numbers, static_cast<half>(0.0f), AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE, n);
      AscendC::Cast(PartFor(output), numbers, RoundMode::CAST_NONE, n);
    } else if constexpr (!kSame<T, Stored> && !kSame<Stored, Absent>) {
      Narrow(As<Stored>(PartFor(output)), result, *this);
    }
  }

 private:
  __aicore__ inline bool IsPresent(const Port& output) const { return Word(Find(output), kAxes) != kNone; }
  __aicore__ inline Bytes PartFor(const Port& output) const { return PartOf(out_, head_[kOperands], Find(output)); }

  __aicore__ inline void CopyOut() {
    core_.out_queue.EnQue(out_);
    core_.in_queue.FreeTensor(in_);
    out_ = core_.out_queue.DeQue<uint8_t>();
    for (uint32_t port = head_[kOperands]; port < port_count_; ++port) {
      const Port& output = ports_[port];
      const uint32_t bytes = output.element_bytes;
      if (IsPresent(output)) core_.CopyOut(output.address + Offset(-1) * bytes, PartFor(output), count_ * bytes);
    }
    core_.out_queue.FreeTensor(out_);
  }

  Bytes out_;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PASS_H_
