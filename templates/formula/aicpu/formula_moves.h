// The values whose elements come from other places: positions, joins, gathers and scatters.
#ifndef MSOPGEN_FORMULA_MOVES_H_
#define MSOPGEN_FORMULA_MOVES_H_

#include "formula_program.h"

namespace msopgen {
namespace formula {

// A dynamic port.
struct Tensors {
  template <typename Views>
  Tensors(const Views& views) : each(views.begin(), views.end()) {}

  bool Is(std::initializer_list<aicpu::DataType> dtypes) const { return each.empty() || each[0].Is(dtypes); }

  template <typename Shape>
  std::vector<Shape> Shapes() const {
    std::vector<Shape> shapes;
    for (const Tensor& tensor : each) shapes.push_back(Shape::Of(tensor.view.shape()));
    return shapes;
  }

  std::vector<Tensor> each;
};

// One array, or all those of a dynamic port.
template <typename T>
struct Parts {
  Parts(Array<T> array) : places(1, array.place) {}

  Parts(Program& program, const Tensors& port) {
    for (const Tensor& tensor : port.each) places.push_back(program.Input<T>(tensor).place);
  }

  std::vector<const Place*> places;
};

// Each element of such a tensor is its own offset.
inline void ReadOffsets(void*, const Strip& given, void* tile) {
  const Strip strip = given;
  int64_t* to = static_cast<int64_t*>(tile);
  for (int64_t row = 0; row < strip.rows; ++row, to += strip.count) {
    for (int64_t i = 0; i < strip.count; ++i) to[i] = strip.offset + row * strip.row_stride + i * strip.stride;
  }
}

MSOPGEN_ONCE inline Array<int64_t> Positions(Program& program, const Dims& dims, int64_t axis) {
  const Place* place = program.Port(Codec{ReadOffsets, nullptr, Codec::Renew<int64_t>, 8, false}, nullptr, dims);
  Layout layout = {0, dims, Dims(dims.size(), 0)};
  layout.strides[program.Axis(dims, axis)] = 1;
  return {program.Viewed(place, layout)};
}

MSOPGEN_ONCE inline const Place* Joined(Program& program, const Codec& codec, const std::vector<const Place*>& parts,
                                        int64_t given) {
  if (parts.empty()) program.Fail("there is no tensor to concatenate");
  Dims dims = parts[0]->layout.dims;
  const size_t axis = program.Axis(dims, given);
  dims[axis] = 0;
  for (const Place* part : parts) {
    Dims own = part->layout.dims;
    const int64_t length = own.size() == dims.size() ? own[axis] : 0;
    if (own.size() == dims.size()) own[axis] = dims[axis];
    if (own != dims) program.Fail("shape " + Text(part->layout.dims) + " does not join " + Text(parts[0]->layout.dims));
    dims[axis] += length;
  }
  const Place* result = program.Temporary(codec, dims);
  Layout slot = result->layout;
  for (const Place* part : parts) {
    slot.dims = part->layout.dims;
    if (Count(slot.dims) != 0) program.Copy(part, result->storage, slot);
    slot.offset += slot.dims[axis] * slot.strides[axis];
  }
  return result;
}

template <typename T>
MSOPGEN_ONCE Array<T> Join(Program& program, int64_t axis, std::initializer_list<Parts<T>> parts) {
  std::vector<const Place*> places;
  for (const Parts<T>& part : parts) {
    for (const Place* place : part.places) places.push_back(place);
  }
  return {Joined(program, Codec::Of<T>(), places, axis)};
}

// Fails unless every index is at least `least` and below `size`.
template <typename Id>
class Checking : public Stage {
 public:
  Checking(int64_t least, int64_t size) : least_(least), size_(size) {}

 protected:
  void Compute(const Tile& tile) override {
    const Id* ids = static_cast<const Id*>(items[0]);
    for (int64_t i = 0; i < tile.count; ++i) {
      const int64_t id = static_cast<int64_t>(ids[i]);
      if (id >= (std::is_signed<Id>::value ? least_ : 0) && id < size_) continue;
      msopgen::detail::Raise(Invalid("index ", ids[i], " is out of range for an axis of size ", size_));
    }
  }

 private:
  int64_t least_, size_;
};

// Its first access is to the indices, and its last to the tensor in which they lead along an axis.
class Indexing : public Stage {
 public:
  int64_t size = 0, stride = 0;  // of that axis

 protected:
  // For the tile's elements from `done` on, which have one index if `is_one`.
  virtual void Visit(Strip run, int64_t done, bool is_one) = 0;

  void Compute(const Tile& tile) override {
    for (int64_t done = 0; done < tile.count;) {
      const Strip strip = StripOf(tile, *accesses.back(), done);
      for (int64_t row = 0; row < strip.rows; ++row, done += strip.count) {
        const Strip run = {strip.offset + row * strip.row_stride, 1, 0, strip.count, strip.stride};
        Visit(run, done, accesses[0]->strides.back() == 0);
      }
    }
  }

  template <typename Id>
  int64_t OffsetOf(Id id) const {
    const int64_t at = static_cast<int64_t>(id);
    return (at < 0 ? at + size : at) * stride;
  }
};

template <typename T, typename Id>
class Gathering : public Indexing {
 protected:
  void Visit(Strip run, int64_t done, bool is_one) override {
    const Storage& source = *accesses.back()->storage;
    const Id* ids = static_cast<const Id*>(items[0]) + done;
    T* to = static_cast<T*>(items[1]) + done;
    const int64_t length = is_one ? run.count : 1;
    for (int64_t i = 0; i < run.count; i += length) {
      const int64_t offset = run.offset + i * run.stride + OffsetOf(ids[i]);
      if (!is_one && source.codec.is_direct) {
        to[i] = static_cast<const T*>(source.data)[offset];
      } else {
        source.codec.read(source.data, Strip{offset, 1, 0, length, is_one ? run.stride : 0}, to + i);
      }
    }
  }
};

template <typename T, typename Id>
class Scattering : public Indexing {
 protected:
  void Visit(Strip run, int64_t done, bool is_one) override {
    T* __restrict to = static_cast<T*>(accesses.back()->storage->data);
    const Id* ids = static_cast<const Id*>(items[0]) + done;
    const T* __restrict terms = static_cast<const T*>(items[1]) + done;
    if (is_one && run.stride == 1) {
      to += run.offset + OffsetOf(ids[0]);
      for (int64_t i = 0; i < run.count; ++i) to[i] = Add(to[i], terms[i]);
      return;
    }
    for (int64_t i = 0; i < run.count; ++i) {
      T& total = to[run.offset + i * run.stride + OffsetOf(ids[i])];
      total = Add(total, terms[i]);
    }
  }
};

// `layout` has the stage's shape, and leads to the start of the axis. The check ends before the stage begins.
MSOPGEN_ONCE inline void AddIndexing(Program& program, Indexing* stage, Stage* check, const Place* ids,
                                     Storage* storage, const Layout& layout, bool writes) {
  const Place* verdict = program.Temporary(Codec{nullptr, nullptr, Codec::Renew<bool>, 1, false}, Dims());
  Layout distinct = ids->layout;
  for (size_t axis = 0; axis < distinct.dims.size(); ++axis) {
    if (distinct.strides[axis] == 0) distinct.dims[axis] = std::min<int64_t>(distinct.dims[axis], 1);
  }
  program.Begin(check, {program.Viewed(ids, distinct)});
  program.Attach(check, verdict->storage, verdict->layout, true, false);
  program.Add(check);
  program.Attach(stage, verdict->storage, verdict->layout, false, false);
  program.Attach(stage, storage, layout, writes, false)->reach = (stage->size - 1) * stage->stride;
  program.Add(stage);
}

// Whether the axis is replaced by those of the indices, as in `take`, or they have all the axes.
enum class Indices { kOfTheAxis, kAlongTheAxis };

MSOPGEN_ONCE inline const Place* Gathered(Program& program, Indexing* stage, Stage* check, const Codec& codec,
                                          const Place* source, const Place* ids, size_t axis, Indices indices) {
  Layout from = source->layout, at = ids->layout;
  stage->size = from.dims[axis];
  stage->stride = from.strides[axis];
  from.dims[axis] = 1;
  if (indices == Indices::kOfTheAxis) {
    for (Dims* list : {&at.dims, &at.strides}) list->resize(list->size() + from.dims.size() - axis - 1, 1);
    for (Dims* list : {&from.dims, &from.strides}) {
      list->erase(list->begin() + axis);
      list->insert(list->begin() + axis, ids->layout.dims.size(), 1);
    }
  } else if (at.dims.size() != from.dims.size()) {
    program.Fail("indices of shape " + Text(at.dims) + " do not fit shape " + Text(source->layout.dims));
  }
  stage->dims = program.Broadcast(from.dims, at.dims);
  const Place* result = program.Temporary(codec, stage->dims);
  program.Attach(stage, ids->storage, at, false, true);
  program.Attach(stage, result->storage, result->layout, true, true);
  AddIndexing(program, stage, check, ids, source->storage, from, false);
  return result;
}

MSOPGEN_ONCE inline void Scattered(Program& program, Indexing* stage, Stage* check, const Place* base, const Place* ids,
                                   const Place* terms, size_t axis) {
  const Dims& dims = ids->layout.dims;
  Layout to = base->layout, from = terms->layout;
  bool fits = dims.size() == to.dims.size();
  for (size_t i = 0; fits && i < dims.size(); ++i) fits = i == axis || dims[i] <= to.dims[i];
  if (!fits) program.Fail("indices of shape " + Text(dims) + " do not fit shape " + Text(to.dims));
  stage->size = to.dims[axis];
  stage->stride = to.strides[axis];
  to.dims = dims;
  to.strides[axis] = 0;
  for (size_t back = 1; back <= std::min(dims.size(), from.dims.size()); ++back) {
    *(from.dims.end() - back) = std::min(*(from.dims.end() - back), *(dims.end() - back));
  }
  program.Begin(stage, {ids});
  program.Attach(stage, terms->storage, from, false, true);
  AddIndexing(program, stage, check, ids, base->storage, to, true);
}

// As in NumPy, a negative index counts from the end.
template <typename T, typename Id>
MSOPGEN_ONCE Array<T> Gather(Program& program, Array<T> source, Array<Id> ids, int64_t given, Indices indices) {
  const size_t axis = program.Axis(source.place->layout.dims, given);
  const int64_t size = source.place->layout.dims[axis];
  Stage* check = program.Own(new Checking<Id>(-size, size));
  Indexing* stage = program.Own(new Gathering<T, Id>);
  return {Gathered(program, stage, check, Codec::Of<T>(), source.place, ids.place, axis, indices)};
}

// As in PyTorch, none may be negative.
template <typename T, typename Id>
MSOPGEN_ONCE Array<T> Scatter(Program& program, Array<T> base, Array<Id> ids, Array<T> terms, int64_t given) {
  const size_t axis = program.Axis(base.place->layout.dims, given);
  const Array<T> result = program.Copy(base);
  Stage* check = program.Own(new Checking<Id>(0, base.place->layout.dims[axis]));
  Scattered(program, program.Own(new Scattering<T, Id>), check, result.place, ids.place, terms.place, axis);
  return result;
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_MOVES_H_
