// Runs a formula. Its header states each value in turn, which only checks shapes, and Run() then computes them.
#ifndef MSOPGEN_FORMULA_PROGRAM_H_
#define MSOPGEN_FORMULA_PROGRAM_H_

#include "formula_phases.h"

namespace msopgen {
namespace formula {

// A tensor whose elements are read as T.
template <typename T>
struct Array {
  using Item = const T;
  const Place* place;
};

template <typename T>
struct Sink {
  using Item = T;
  const Place* place;
};

using Places = std::initializer_list<const Place*>;

MSOPGEN_ONCE inline bool IsDense(const Layout& layout) {
  const Layout dense = Dense(layout.dims);
  for (size_t axis = 0; axis < layout.dims.size(); ++axis) {
    if (layout.dims[axis] != 1 && layout.strides[axis] != dense.strides[axis]) return false;
  }
  return true;
}

// The function that stores what another returns.
template <typename Function, typename T, typename... Operands>
struct Storing {
  void operator()(const Operands&... items, T& result) const { result = function(items...); }

  Function function;
};

class Program {
 public:
  explicit Program(const Block& block) : block_(block) {}
  Program(const Program&) = delete;

  MSOPGEN_ONCE ~Program() {
    while (const Owned* item = owned_) {
      owned_ = item->earlier;
      delete item;
    }
  }

  // An absent input is a scalar.
  template <typename T>
  MSOPGEN_ONCE Array<T> Input(const Tensor& tensor) {
    static T nothing = T();
    if (!tensor) return {Port(Codec::Of<T>(), &nothing, Dims())};
    return {Port(CodecFor<T>(tensor.view.dtype(), &nothing), tensor.data, tensor.view.shape())};
  }

  // What is written to an absent output is dropped.
  template <typename T>
  MSOPGEN_ONCE Sink<T> Output(const Tensor& tensor) {
    if (!tensor) return {Port(Codec{nullptr, nullptr, Codec::Renew<T>, sizeof(T), false}, nullptr, Dims())};
    return {Input<T>(tensor).place};
  }

  // An input that changes in place.
  template <typename T>
  Sink<T> Output(const Tensor& tensor, Array<T> old) { return tensor ? Sink<T>{old.place} : Output<T>(tensor); }

  // A tensor without axes.
  template <typename T>
  Array<T> Single(const T& value) { return Map<T>([value] { return value; }); }

  template <typename T>
  T Fit(const char* name, int64_t value) {
    const T fitted = views_.Fit<T>(name, value);
    Check();
    return fitted;
  }

  MSOPGEN_ONCE void Fail(const std::string& problem) { msopgen::detail::Raise(Invalid(problem)); }

  // `function` is given one element of each operand.
  template <typename T, typename Function, typename... Operands>
  Array<T> Map(Function function, Array<Operands>... operands) {
    return {Mapped(Codec::Of<T>(), Returning<T, Operands...>(function), {operands.place...})};
  }

  // `function` is given one element of each operand, and a reference to one of each output.
  template <typename Function, typename... Ports>
  void Store(Function function, Ports... ports) {
    Stored(Own(new Loop<Function, typename Ports::Item...>(function)), {ports.place...},
           {!std::is_const<typename Ports::Item>::value...});
  }

  template <typename T>
  Array<T> Span(Array<T> x, int64_t axis, int64_t start, int64_t stop, int64_t step) {
    return {Viewed(x.place, views_.Span(x.place->layout, axis, start, stop, step))};
  }

  template <typename T>
  Array<T> Pick(Array<T> x, int64_t axis, int64_t at) {
    return {Viewed(x.place, views_.Pick(x.place->layout, axis, at))};
  }

  template <typename T>
  Array<T> NewAxis(Array<T> x, int64_t axis) { return {Viewed(x.place, views_.NewAxis(x.place->layout, axis))}; }

  template <typename T>
  Array<T> Transpose(Array<T> x, const Dims& order) {
    return {Viewed(x.place, views_.Transpose(x.place->layout, order))};
  }

  template <typename T>
  Array<T> BroadcastTo(Array<T> x, const Dims& dims) {
    return {Viewed(x.place, views_.BroadcastTo(x.place->layout, dims))};
  }

  // With elements of its own, which follow one another.
  template <typename T>
  Array<T> Copy(Array<T> x) { return {Copied(Codec::Of<T>(), x.place)}; }

  template <typename T>
  MSOPGEN_ONCE Array<T> Reshape(Array<T> x, const Dims& dims) {
    const Place* dense = (IsDense(x.place->layout) ? x : Copy(x)).place;
    return {Viewed(dense, views_.Reshape(dense->layout, dims))};
  }

  MSOPGEN_ONCE Status Run() {
    const int64_t phases = AssignPhases(last_);
    // Blocks cannot wait for one another. They share the last phase, if the others are cheap enough for each to repeat.
    double repeated = 0, shared = 0;
    bool repeats_writes = false;
    for (const Stage* stage = last_; stage != nullptr; stage = stage->previous) {
      if (stage->phase < 0) continue;
      (stage->phase > 0 ? repeated : shared) += static_cast<double>(stage->count) * static_cast<double>(stage->cost);
      for (const Access* access : stage->accesses) {
        const Storage& storage = *access->storage;
        repeats_writes = repeats_writes || (stage->phase > 0 && storage.is_port && storage.first_write >= 0);
      }
    }
    const bool is_shared = !repeats_writes && repeated * static_cast<double>(block_.count) <= shared;
    for (int64_t phase = phases; phase-- > 0 && (is_shared || block_.id == 0);) {
      std::vector<Stage*> stages;
      for (Stage* stage = last_; stage != nullptr; stage = stage->previous) {
        if (stage->phase == phase) stages.push_back(stage);
      }
      std::reverse(stages.begin(), stages.end());
      RunPhase(stages, is_shared && phase == 0 ? block_ : Block{0, 1});
    }
    return Ok();
  }

  // The rest is for the headers of other kinds of stage.

  template <typename Kind>
  Kind* Own(Kind* item) {
    item->earlier = owned_;
    owned_ = item;
    return item;
  }

  template <typename T, typename... Operands, typename Function>
  const Body* Returning(const Function& function) {
    using Store = Storing<Function, T, Operands...>;
    return Own(new Loop<Store, const Operands..., T>(Store{function}));
  }

  MSOPGEN_ONCE const Place* Temporary(const Codec& codec, const Dims& dims) {
    const Place* place = Port(codec, nullptr, dims);
    place->storage->is_port = false;
    return place;
  }

  MSOPGEN_ONCE const Place* Viewed(const Place* place, const Layout& layout) {
    Check();
    return Own(new Place(place->storage, layout));
  }

  MSOPGEN_ONCE const Place* Port(const Codec& codec, void* data, const Dims& dims) {
    return Own(new Place(Own(new Storage(codec, data, Count(dims))), Dense(dims)));
  }

  // Makes it count from the front.
  MSOPGEN_ONCE size_t Axis(const Dims& dims, int64_t axis) {
    views_.HasAxis(dims, &axis);
    Check();
    return static_cast<size_t>(axis);
  }

  MSOPGEN_ONCE Dims Broadcast(const Dims& a, const Dims& b) {
    const Dims whole = views_.Broadcast(a, b);
    Check();
    return whole;
  }

  MSOPGEN_ONCE Dims Broadcast(Places places) {
    Dims whole;
    for (const Place* place : places) whole = Broadcast(whole, place->layout.dims);
    return whole;
  }

  // The layout broadcasts to the stage's shape.
  MSOPGEN_ONCE Access* Attach(Stage* stage, Storage* storage, const Layout& layout, bool writes, bool is_tiled) {
    Access* access = Own(new Access);
    access->strides = views_.BroadcastTo(layout, stage->dims).strides;
    Check();
    access->storage = storage;
    access->offset = layout.offset;
    access->writes = writes;
    access->count = storage->count;
    stage->accesses.push_back(access);
    stage->tiled += is_tiled;
    return access;
  }

  // It has the shape that they broadcast to, and a tile of each.
  MSOPGEN_ONCE void Begin(Stage* stage, Places operands) {
    stage->dims = Broadcast(operands);
    for (const Place* place : operands) Attach(stage, place->storage, place->layout, false, true);
  }

  MSOPGEN_ONCE void Add(Stage* stage) {
    stage->Prepare();
    stage->previous = last_;
    last_ = stage;
  }

  MSOPGEN_ONCE void Copy(const Place* from, Storage* to, const Layout& layout) {
    Stage* stage = Own(new Copying);
    stage->dims = layout.dims;
    Attach(stage, to, layout, true, true);
    Attach(stage, from->storage, from->layout, false, false);
    Add(stage);
  }

  MSOPGEN_ONCE const Place* Copied(const Codec& codec, const Place* from) {
    const Place* copy = Temporary(codec, from->layout.dims);
    Copy(from, copy->storage, copy->layout);
    return copy;
  }

  std::string no_answer;  // why a reduction has none, which matters only to an output that has elements

 private:
  void Check() {
    if (!views_.error.empty()) Fail(views_.error);
  }

  MSOPGEN_ONCE const Place* Mapped(const Codec& codec, const Body* body, Places operands) {
    Stage* stage = Own(new Mapping(body));
    Begin(stage, operands);
    const Place* result = Temporary(codec, stage->dims);
    Attach(stage, result->storage, result->layout, true, true);
    Add(stage);
    return result;
  }

  // An output has as many elements as the values have, or they are broadcast to it.
  MSOPGEN_ONCE void Stored(const Body* body, Places places, std::initializer_list<bool> are_written) {
    Stage* stage = Own(new Mapping(body));
    Dims own;
    const Place* output = nullptr;
    const bool* writes = are_written.begin();
    for (const Place* place : places) {
      if (!*writes++) {
        own = Broadcast(own, place->layout.dims);
      } else if (place->storage->codec.write != nullptr) {
        output = place;
      }
    }
    if (output == nullptr) return;
    stage->dims = output->storage->count == Count(own) ? own : output->layout.dims;
    if (Count(stage->dims) != 0 && !no_answer.empty()) Fail(no_answer);
    Views trial;
    trial.BroadcastTo(Dense(own), stage->dims);
    writes = are_written.begin();
    for (const Place* place : places) {
      Storage* storage = place->storage;
      if (!*writes++) {
        if (trial.error.empty()) Attach(stage, storage, place->layout, false, true);
      } else if (storage->codec.write == nullptr || (trial.error.empty() && storage->count == Count(stage->dims))) {
        Attach(stage, storage, Dense(stage->dims), true, true);
      } else {
        Fail("an output has shape " + Text(place->layout.dims) + ", but the formula gives " + Text(own));
      }
    }
    Add(stage);
  }

  Block block_;
  Views views_;
  Owned* owned_ = nullptr;
  Stage* last_ = nullptr;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PROGRAM_H_
