// A stage is one loop over the elements of a shape, a tile at a time.
#ifndef MSOPGEN_FORMULA_STAGES_H_
#define MSOPGEN_FORMULA_STAGES_H_

#include "formula_tiles.h"

namespace msopgen {
namespace formula {

const int64_t kTileLength = 1024;   // so that the tiles of a stage stay in the nearest cache
const int64_t kBatchLength = 8192;  // the least that is worth a turn

// What lives as long as the call.
struct Owned {
  Owned() {}
  Owned(const Owned&) = delete;
  virtual ~Owned() {}

  Owned* earlier = nullptr;
};

// The elements of a port, or of a value that stages hand on.
struct Storage : Owned {
  Storage(const Codec& how, void* where, int64_t elements) : codec(how), data(where), count(elements) {}

  Codec codec;
  void* data;
  int64_t count;
  int64_t origin = 0;  // the element that `data` starts with
  Memory memory;
  bool is_port = true;
  // Each stage keeps to this many equal parts of it, if its own elements are cut into as many.
  int64_t batches = 0;
  // The most and the fewest phases that follow one which uses it, and the most that follow one which writes it.
  int64_t first_use = -1, last_use = -1, first_write = -1;
  int64_t uses = 0;
};

struct Place : Owned {
  Place(Storage* where, const Layout& how) : storage(where), layout(how) {}

  Storage* storage;
  Layout layout;
};

// One index of each axis before `axis`, `rows` indices of that one, and all of those after it.
struct Tile {
  size_t axis;
  int64_t rows, count;
};

// How a stage reads or writes a storage.
struct Access : Owned {
  Storage* storage;
  int64_t offset;
  Dims strides;  // along the stage's axes
  bool writes;
  int64_t count;          // of the elements that the strides lead through
  int64_t reach = 0;      // how far an index may lead from each
  bool is_whole = false;  // the strides say nothing
  size_t dense_from = 0;  // the first axis from which its elements follow one another
  int64_t at = 0;         // the offset of the current tile
  int64_t held_at = -1;   // and of the one that `buffer` has
  Tile held = {0, 0, 0};
  Memory buffer;
};

// Fetches the ports' next batches a little with each tile. Stages would otherwise wait for memory and compute in turn.
struct Ahead {
  void Fetch(int64_t elements) {
    const int64_t end = std::min(done + CeilDiv(elements, stages), length);
    for (const Storage* port : ports) {
      const char* data = static_cast<const char*>(port->data);
      const int64_t size = port->codec.size, last = std::min(first + end, port->count) * size;
      for (int64_t at = (first + done) * size; at < last; at += 64) __builtin_prefetch(data + at, 0, 2);
    }
    done = end;
  }

  std::vector<const Storage*> ports;
  int64_t stages = 0;  // that have as many elements as each port
  int64_t first = 0, length = 0, done = 0;
};

inline int64_t Gcd(int64_t a, int64_t b) { return b == 0 ? a : Gcd(b, a % b); }

class Stage : public Owned {
 public:
  // `elements` are those of its `own` batches.
  virtual void Run(Range elements, Range /* own */, int64_t /* batches */) {
    Tile tile;
    for (int64_t next = elements.first; next < elements.last; next += tile.count) {
      tile = Locate(next, std::min(kTileLength, elements.last - next));
      if (ahead != nullptr) ahead->Fetch(tile.count);
      for (size_t i = 0; i < tiled; ++i) items[i] = Open(tile, accesses[i]);
      Compute(tile);
      for (size_t i = 0; i < tiled; ++i) {
        const Access& access = *accesses[i];
        if (access.writes && !IsDirect(tile, access)) Move(tile, access, access.storage->codec.write, items[i]);
      }
    }
  }

  // Joins the axes that every access treats alike, and finds each storage's batches.
  MSOPGEN_ONCE void Prepare() {
    count = Count(dims);
    size_t rank = 0;
    for (size_t axis = 0; axis < dims.size() && count > 0; ++axis) {
      if (dims[axis] == 1) continue;
      bool joins = rank > 0;
      for (Access* each : accesses) joins = joins && each->strides[rank - 1] == each->strides[axis] * dims[axis];
      const int64_t size = dims[axis] * (joins ? dims[--rank] : 1);
      for (Access* each : accesses) each->strides[rank] = each->strides[axis];
      dims[rank++] = size;
    }
    dims.resize(rank);
    if (rank == 0) dims.push_back(count);
    for (Access* access : accesses) {
      access->strides.resize(rank);
      if (rank == 0) access->strides.push_back(1);
      size_t& axis = access->dense_from = dims.size();
      for (int64_t stride = 1; axis > 0 && access->strides[axis - 1] == stride;) stride *= dims[--axis];
      access->storage->batches = Gcd(access->storage->batches, BatchesOf(*access));
    }
    items.resize(tiled + 1);
  }

  Dims dims;
  std::vector<Access*> accesses;
  size_t tiled = 0;  // so many of the accesses come first, and are opened for each tile
  int64_t count = 0;
  int64_t cost = 1;    // of an element
  int64_t least = 1;   // the elements that are worth a turn
  int64_t phase = -1;  // how many phases follow its own
  Stage* previous = nullptr;
  Ahead* ahead = nullptr;

 protected:
  virtual void Compute(const Tile&) {}

  // The part of a tile that starts with its element `done`.
  Strip StripOf(const Tile& tile, const Access& access, int64_t done) const {
    const size_t last = dims.size() - 1;
    Strip strip = {access.at - access.storage->origin, 1, 0, tile.count, access.strides[last]};
    if (tile.axis == last) return strip;
    strip.count = dims[last];
    strip.rows = tile.axis + 1 == last ? tile.rows : dims[last - 1];
    strip.row_stride = access.strides[last - 1];
    int64_t rest = done == 0 ? 0 : done / (strip.rows * strip.count);
    for (size_t axis = last - 1; rest > 0; rest /= dims[axis]) {
      --axis;
      strip.offset += rest % dims[axis] * access.strides[axis];
    }
    return strip;
  }

  __attribute__((noinline)) void Move(const Tile& tile, const Access& access, Codec::Mover mover, void* buffer) const {
    const Storage& storage = *access.storage;
    const Strip dense = {access.at - storage.origin, 1, 0, tile.count, 1};
    for (int64_t done = 0; done < tile.count && mover != nullptr;) {
      const Strip strip = tile.axis >= access.dense_from ? dense : StripOf(tile, access, done);
      mover(storage.data, strip, static_cast<char*>(buffer) + done * storage.codec.size);
      done += strip.rows * strip.count;
    }
  }

  // The largest tile that starts at that element.
  Tile Locate(int64_t element, int64_t room) const {
    Tile tile = {dims.size() - 1, 0, 1};
    while (tile.axis > 0 && dims[tile.axis] * tile.count <= room && element % dims[tile.axis] == 0) {
      tile.count *= dims[tile.axis];
      element /= dims[tile.axis--];
    }
    tile.rows = std::min(dims[tile.axis] - element % dims[tile.axis], room / tile.count);
    tile.count *= tile.rows;
    for (Access* access : accesses) access->at = access->offset;
    for (size_t axis = tile.axis + 1; axis-- > 0;) {
      const int64_t index = axis == 0 ? element : element % dims[axis];
      if (axis != 0) element /= dims[axis];
      for (Access* access : accesses) access->at += index * access->strides[axis];
    }
    return tile;
  }

  std::vector<void*> items;  // the tile of each access that has one, and room for one more

 private:
  static bool IsDirect(const Tile& tile, const Access& access) {
    return access.storage->codec.is_direct && tile.axis >= access.dense_from;
  }

  void* Open(const Tile& tile, Access* access) const {
    const Storage& storage = *access->storage;
    const Codec& codec = storage.codec;
    if (IsDirect(tile, *access)) return static_cast<char*>(storage.data) + (access->at - storage.origin) * codec.size;
    void* buffer = access->buffer.Reserve(codec.renew, codec.size, std::min(count, kTileLength));
    // A broadcast row or number is the same in one tile after another.
    const bool is_alike = tile.axis == access->held.axis && tile.rows <= access->held.rows;
    if (access->writes || (is_alike && access->at == access->held_at)) return buffer;
    Move(tile, *access, codec.read, buffer);
    access->held_at = access->at;
    access->held = tile;
    return buffer;
  }

  // The number of equal parts into which both the storage and the stage divide along their first axes.
  MSOPGEN_ONCE int64_t BatchesOf(const Access& access) const {
    int64_t batches = 1, part = access.count;
    for (size_t axis = 0; axis < dims.size() && count > 0 && !access.is_whole; ++axis) {
      int64_t least = access.offset + std::min<int64_t>(access.reach, 0);
      int64_t most = access.offset + std::max<int64_t>(access.reach, 0);
      for (size_t inner = axis + 1; inner < dims.size(); ++inner) {
        (access.strides[inner] < 0 ? least : most) += (dims[inner] - 1) * access.strides[inner];
      }
      if (dims[axis] * access.strides[axis] != part || least < 0 || most >= access.strides[axis]) break;
      batches *= dims[axis];
      part = access.strides[axis];
    }
    return batches;
  }
};

// A function of one element of each tile.
class Body : public Owned {
 public:
  virtual void Run(int64_t count, void* const* tiles) const = 0;
};

template <typename Function, typename... Items>
class Loop : public Body {
 public:
  explicit Loop(const Function& function) : function_(function) {}

  void Run(int64_t count, void* const* tiles) const override { Open<Items...>(count, tiles); }

 private:
  // Gives one tile after another its type.
  template <typename Next, typename... Rest, typename... Opened>
  void Open(int64_t count, void* const* tiles, Opened*... items) const {
    Open<Rest...>(count, tiles + 1, items..., static_cast<Next*>(*tiles));
  }

  template <int = 0>
  void Open(int64_t count, void* const*, Items*... items) const { Each(function_, count, items...); }

  // An output may be the memory of an input, but no element reads what another writes.
  __attribute__((flatten, noinline)) static void Each(const Function function, int64_t count, Items*... items) {
#if defined(__clang__)
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (int64_t i = 0; i < count; ++i) function(items[i]...);
  }

  Function function_;
};

class Mapping : public Stage {
 public:
  explicit Mapping(const Body* body) : body_(body) {}

 protected:
  // Without a body, the last tile is the first.
  void Compute(const Tile& tile) override {
    if (body_ == nullptr) items.back() = items.front();
    if (body_ != nullptr) body_->Run(tile.count, items.data());
  }

 private:
  const Body* body_;
};

// From its second access to its first.
class Copying : public Stage {
 protected:
  void Compute(const Tile& tile) override { Move(tile, *accesses[1], accesses[1]->storage->codec.read, items[0]); }
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_STAGES_H_
