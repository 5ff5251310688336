// A tile as a formula's kernel sees it:  for (Tile tile(core, pass, accesses); tile.Next();) { Load, compute, Store }
#ifndef MSOPGEN_FORMULA_TILE_H_
#define MSOPGEN_FORMULA_TILE_H_

#include "msopgen_formula_rows.h"
#include "msopgen_formula_walk.h"

namespace msopgen {
namespace formula {

// What the kernel reads and what it gives, by the numbers that its tiling function plans them under.
template <typename Stored>
struct Operand {
  uint32_t number;
};

template <typename Stored>
struct Result {
  uint32_t number;
};

class Tile : public Walk {
 public:
  __aicore__ inline Tile(const Core& core, const PassPlan& pass, const Access* accesses,
                         const Lookup* lookups = nullptr)
      : Walk(core, pass, accesses, lookups), rows{0, pass.row_length, core.At(pass.row_scratch_at)} {
    for (const Access* access = loads_; AscendC::GetBlockIdx() < pass.cores && access < stores_ + pass.stores;
         ++access) {
      if (access->arranging == kByTable || access->arranging == kPositions) FillTable(*access);
      if (access->picks) CheckIndices(*access);
    }
  }

  __aicore__ inline bool Next() {
    if (!Advance()) return false;
    const uint32_t results = Span(pass.row_strides, extents_), terms = extents_[pass.folded_axis];
    terms_before = IsFirstStep() ? 0 : terms_before + Terms();
    grid = pass.folding == kAlongRows ? Grid{results, terms, pass.pitch} : Grid{terms, results, pass.pitch};
    result_lanes = RoundUp(results, kLanes);
    rows.n = pass.holds_rows ? result_lanes : pass.has_single_statistics ? kLanes : n;
    return true;
  }

  // Of each result, in this tile.
  __aicore__ inline int32_t Terms() const { return pass.folding == kAlongRows ? grid.width : grid.rows; }

  // Whether this pass needs the steps that lead to any of these.
  template <typename... Results>
  __aicore__ inline bool Serves(const Results&... results) const {
    return (pass.served & ((uint64_t{1} << results.number) | ...)) != 0;
  }

  template <typename T>
  __aicore__ inline TensorOf<T> Work(uint32_t slot) const { return Held<T>::In(core.At(0)[slot * length], length); }

  // For a statistic. It has an element for each row if the tile holds whole rows, one repeat of equal elements if the
  // tile lies within a row, and is a whole tile otherwise.
  template <typename T>
  __aicore__ inline TensorOf<T> RowWork(uint32_t slot) const {
    return Held<T>::In(core.At(pass.rows_at)[slot * rows.length], rows.length);
  }

  // Where to compute a result: in its image, if that saves a copy.
  template <typename T, typename Stored>
  __aicore__ inline LocalTensor<T> WorkFor(const Result<Stored>& result, uint32_t slot) {
    return IsComputedInImage<T>(result) ? As<T>(Claim(AccessOf(result))) : Work<T>(slot);
  }

  // The tile of an operand. It is put in `slot`, unless it is kept from an earlier tile or can stay where it arrived.
  template <typename Tensor, typename Stored>
  __aicore__ inline Tensor Load(const Operand<Stored>& operand, const Tensor& slot) {
    const Access* access = loads_;
    while (access->number != operand.number) ++access;
    Await(access->channel);
    if (access->picks) Aim(*access);
    Tensor home = slot;
    if (access->arranging == kFused) {
      Point(home, access->kept_at, pass.total_length);
    } else if (access->keeping <= kAsImage) {
      home = Arrange<Stored>(home, ImageOf(*access), *access, Of(access->is_single ? kLanes : n));
    } else {
      Point(home, access->kept_at, length);
      const Lanes full = Of(access->is_single ? kLanes : FullLanes());
      if (IsStale(*access)) Arrange<Stored>(home, Fetch(*access, BytesOf(slot)), *access, full);
    }
    Release(access->channel);
    return home;
  }

  template <typename T, typename Stored>
  __aicore__ inline void Store(const Result<Stored>& result, const LocalTensor<T>& value) {
    if constexpr (kSame<T, uint8_t> && !kSame<Stored, Absent>) {
      if (!Gives(result)) return;
      FromMask(Scratch(0), value, Of(LanesOf(AccessOf(result))));
      Put<uint8_t>(AccessOf(result), Scratch(0), After(1));
    } else if constexpr (!kSame<Stored, Absent>) {
      if (Gives(result)) Put<Stored>(AccessOf(result), value, *this);
    }
  }

  // After WorkFor.
  template <typename T, typename Stored>
  __aicore__ inline void Commit(const Result<Stored>& result, const LocalTensor<T>& value) {
    IsComputedInImage<T>(result) ? Send(AccessOf(result)) : Store(result, value);
  }

  // The nearest int8_t or uint8_t. It overwrites `spare`, which may be the value itself.
  template <typename Stored>
  __aicore__ inline void StoreRounded(const Result<Stored>& result, const Floats& value, const Floats& spare) {
    if constexpr (sizeof(Stored) == 1 && !kSame<Stored, Absent>) {
      if (!Gives(result)) return;
      const Access& access = AccessOf(result);
      const bool is_direct = access.arranging == kDirect;
      const Floats work = is_direct ? spare : core.At(pass.spare_at);
      if (!is_direct) Gather(work, value, TableOf(access), 0, ImageLanes(access));
      ToWholeHalves(work, is_direct ? value : work, ImageLanes(access));
      Cast(As<Stored>(Claim(access)), As<half>(work), ImageLanes(access));
      Send(access);
    }
  }

  template <typename T, typename Stored>
  __aicore__ inline void Store(const Result<Stored>& result, const Wide<T>& value) {
    if constexpr (sizeof(Stored) == 8) {
      if (!Gives(result)) return;
      const Access& access = AccessOf(result);
      Copy(Scratch<int32_t>(0), value.low, Of(LanesOf(access)));
      Copy(Scratch<int32_t>(1), value.high, Of(LanesOf(access)));
      Gather(As<int32_t>(Claim(access)), Scratch<int32_t>(0), TableOf(access), 0, Of(2 * access.image_length));
      Send(access);
    } else {
      Store(result, value.low);
    }
  }

  template <typename Stored>
  __aicore__ inline bool Runs(const Result<Stored>& result) const { return (pass.results >> result.number & 1) != 0; }

  template <typename Stored>
  __aicore__ inline const Access& AccessOf(const Result<Stored>& result) const {
    const Access* access = stores_;
    while (access->number != result.number) ++access;
    return *access;
  }

  Lanes rows;             // for the steps on statistics
  Grid grid;              // of a pass that reduces
  uint32_t result_lanes;  // of its reductions in this tile
  int64_t terms_before;   // of each result, in this core's earlier tiles

 private:
  // These two are in msopgen_formula_lookups.h.
#ifdef MSOPGEN_FORMULA_LOOKS_UP
  __aicore__ inline void CheckIndices(const Access& access) const;
  __aicore__ inline void Aim(const Access& access);
#else
  __aicore__ inline void CheckIndices(const Access&) const {}
  __aicore__ inline void Aim(const Access&) {}
#endif

  template <typename Stored>
  __aicore__ inline bool Gives(const Result<Stored>& result) const {
    return Runs(result) && AccessOf(result).is_copied;
  }

  template <typename T, typename Stored>
  __aicore__ inline bool IsComputedInImage(const Result<Stored>& result) const {
    return kSame<T, Stored> && pass.buffer_blocks > 0 && Gives(result) && AccessOf(result).arranging == kDirect;
  }

  __aicore__ inline uint32_t LanesOf(const Access& store) const { return store.is_per_row ? result_lanes : n; }
  __aicore__ inline Lanes ImageLanes(const Access& store) const {
    return Of(store.arranging == kDirect ? LanesOf(store) : RoundUp<uint32_t>(store.image_length, kLanes));
  }
  __aicore__ inline uint32_t FullLanes() const { return RoundUp(Span(pass.tile_strides, full_), kLanes); }
  __aicore__ inline Ints TableOf(const Access& access) const { return core.At<int32_t>(access.table_at); }

  template <typename T>
  __aicore__ inline void Point(LocalTensor<T>& tensor, uint32_t block, uint32_t) const { tensor = core.At<T>(block); }
  template <typename T>
  __aicore__ inline void Point(Wide<T>& tensor, uint32_t block, uint32_t apart) const {
    tensor = Held<T>::In(core.At(block), apart);
  }

  template <typename T>
  __aicore__ static inline Bytes BytesOf(const LocalTensor<T>& tensor) { return As<uint8_t>(tensor); }
  template <typename T>
  __aicore__ static inline Bytes BytesOf(const Wide<T>& tensor) { return As<uint8_t>(tensor.low); }

  // What is read once for the whole pass has no buffer of its own, and comes by way of a work tensor.
  __aicore__ inline Bytes Fetch(const Access& access, const Bytes& slot) const {
    if (access.keeping != kWholePass) return ImageOf(access);
    if (!access.is_copied) return slot;
    Order<HardEvent::V_MTE2>();
    Move(access, slot);
    Order<HardEvent::MTE2_V>();
    return slot;
  }

  template <typename Stored, typename T>
  __aicore__ inline LocalTensor<T> Arrange(const LocalTensor<T>& home, const Bytes& image, const Access& access,
                                           const Lanes& lanes, bool may_stay = true) {
    if (access.arranging == kAbsent) {
      Fill(home, 0, lanes);
    } else if constexpr (kSame<Stored, bool>) {
      Compare(home, Arrange<uint8_t>(lanes.Scratch(0), image, access, lanes.After(1)), 0.0f, CMPMODE::GT, lanes);
    } else if constexpr (sizeof(Stored) == 4) {
      if (access.arranging == kDirect && access.keeping <= kAsImage && may_stay) {
        ++unread_[access.channel];  // its buffer is in use until the tile ends
        return As<T>(image);
      }
      Place(As<float>(home), As<float>(image), access, lanes);
    } else if constexpr (!kSame<Stored, Absent>) {
      const bool is_direct = access.arranging == kDirect;
      const LocalTensor<T> words = is_direct ? home : core.At<T>(pass.spare_at);
      Widen(words, As<Stored>(image), is_direct ? lanes : lanes.Of(RoundUp<uint32_t>(access.image_length, kLanes)));
      if (!is_direct) Place(As<float>(home), As<float>(words), access, lanes);
    }
    return home;
  }

  template <typename Stored, typename T>
  __aicore__ inline Wide<T> Arrange(const Wide<T>& home, const Bytes& image, const Access& access, const Lanes& lanes) {
    if (sizeof(Stored) == 8 && access.arranging != kAbsent) {
      Place(As<float>(home.low), As<float>(image), access, lanes);
      Place(As<float>(home.high), As<float>(image), access, lanes, sizeof(float));
      return home;
    }
    if constexpr (kSame<Stored, uint16_t>) {
      KeepBits(home.low, Arrange<int16_t>(home.high, image, access, lanes), 0xffff, lanes);
    } else {
      Arrange<int32_t>(home.low, image, access, lanes, /*may_stay=*/false);
    }
    Fill(home.high, 0, lanes);
    return home;
  }

  // From an image of words to a tile.
  __aicore__ inline void Place(const Floats& home, const Floats& image, const Access& access, const Lanes& lanes,
                               uint32_t byte = 0) const {
    const uint32_t* extents = access.keeping <= kAsImage ? extents_ : full_;
    const uint32_t inner = pass.inner_axis, outer = pass.outer_axis;
    if (access.arranging == kDirect) {
      Copy(home, image, lanes);
    } else if (access.arranging == kPositions) {
      Adds(As<int32_t>(home), TableOf(access), static_cast<int32_t>(access.offset + Start(access.strides)), lanes);
    } else if (access.arranging == kPerRow) {
      const bool is_single = access.image_length == 1;
      const uint32_t count = is_single ? 1 : Span(access.image_strides, extents);
      const Grid whole = {count, is_single ? lanes.n : extents[inner], is_single ? 0u : pass.tile_strides[outer]};
      Repeat(home, ToBlocks(core.At(pass.blocks_at), image, count, lanes), whole);
    } else if (access.arranging == kByRows) {
      const Grid plane = {extents[outer], extents[inner], static_cast<uint32_t>(pass.tile_strides[outer])};
      Odometer planes = {((1u << pass.rank) - 1) & ~(1u << inner | 1u << outer), {}};
      do {
        const Floats from = image[static_cast<uint32_t>(planes.Offset(access.image_strides))];
        const Repeated source = {from, static_cast<uint32_t>(access.image_strides[outer]), false};
        Repeat(home[static_cast<uint32_t>(planes.Offset(pass.tile_strides))], source, plane);
      } while (planes.Next(extents));
    } else {
      const uint32_t bytes = access.element_bytes == 8 ? 8 : 4;
      Ints table = access.picks ? core.At<int32_t>(access.kept_at) : TableOf(access);
      // At an edge, a run that goes backwards starts nearer to its end.
      if (const int32_t nearer = static_cast<int32_t>((access.origin - OriginOf(access)) * bytes)) {
        Adds(lanes.Scratch<int32_t>(0), table, -nearer, lanes);
        table = lanes.Scratch<int32_t>(0);
        Maxs(table, table, 0, lanes);
      }
      Gather(home, image, table, access.shift * bytes + byte, lanes);
    }
  }

  template <typename Stored, typename T>
  __aicore__ inline void Put(const Access& access, LocalTensor<T> value, const Lanes& lanes) {
    const bool is_direct = access.arranging == kDirect;
    const Lanes own = lanes.Of(ImageLanes(access).n);
    if constexpr (sizeof(Stored) == 4) {
      const LocalTensor<T> image = As<T>(Claim(access));
      is_direct ? Copy(image, value, own) : Gather(image, value, TableOf(access), 0, own);
    } else {
      if (!is_direct) Gather(core.At<T>(pass.spare_at), value, TableOf(access), 0, own);
      Narrow(As<Stored>(Claim(access)), is_direct ? value : core.At<T>(pass.spare_at), own);
    }
    Send(access);
  }

  // For each element of a tile, its offset in the image or its position; for a store, the other way round. No work
  // tensor is in use yet.
  __aicore__ inline void FillTable(const Access& access) const {
    const bool is_store = &access >= stores_, is_wide = access.element_bytes == 8;
    const int16_t* tile = access.is_per_row ? pass.row_strides : pass.tile_strides;
    const int32_t words = is_store && is_wide ? 2 : 1, bytes = !is_store && is_wide ? 8 : 4;
    // One more axis is for the two words of a 64-bit element.
    int32_t from[kMaxAxes + 1], to[kMaxAxes + 1], sizes[kMaxAxes + 1];
    for (uint32_t axis = 0; axis < pass.rank; ++axis) {
      sizes[axis] = pass.chunks[axis];
      from[axis] = is_store ? access.image_strides[axis] * words : tile[axis];
      to[axis] = access.arranging == kPositions ? static_cast<int32_t>(access.strides[axis])
                                                : (is_store ? tile[axis] : access.image_strides[axis]) * bytes;
    }
    sizes[pass.rank] = words, from[pass.rank] = 1, to[pass.rank] = static_cast<int32_t>(length) * bytes;
    const uint32_t count = is_store ? RoundUp<uint32_t>(access.image_length * words, kLanes) : FullLanes();
    const Floats rest = Work<float>(0), index = Work<float>(1);
    for (uint32_t done = 0; done < count; done += FullLanes()) {
      const Lanes lanes = Of(Least(count - done, FullLanes()));
      const Ints table = TableOf(access)[done];
      CountFrom(rest, static_cast<float>(static_cast<int32_t>(done)), lanes);
      Fill(table, access.origin * bytes, lanes);
      for (int32_t above = 1 << 30, stride = 0;; above = stride, stride = 0) {
        uint32_t next = 0;
        for (uint32_t axis = 0; axis <= pass.rank; ++axis) {
          if (sizes[axis] > 1 && from[axis] < above && from[axis] > stride) stride = from[next = axis];
        }
        if (stride == 0) break;
        // Rounds down. The padding between rows gets the last index.
        Adds(index, rest, 0.5f - 0.5f * static_cast<float>(stride), lanes);
        Muls(index, index, 1.0f / static_cast<float>(stride), lanes);
        Mins(index, index, static_cast<float>(sizes[next] - 1), lanes);
        Nearest(index, index, lanes);
        Axpy(rest, index, static_cast<float>(-stride), lanes);
        Muls(As<int32_t>(index), NearestInt(index, lanes), to[next], lanes);
        Add(table, table, As<int32_t>(index), lanes);
      }
    }
  }
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_TILE_H_
