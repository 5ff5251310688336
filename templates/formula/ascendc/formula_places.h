// The tensors of a formula in global memory, and the views through which its kernel reads and writes them.
#ifndef MSOPGEN_FORMULA_PLACES_H_
#define MSOPGEN_FORMULA_PLACES_H_

#include "formula_math.h"
#include "formula_cuts.h"
#include "node.h"

namespace msopgen {
namespace formula {

template <typename Result, typename Value>
Result To(Value value) { return static_cast<Result>(value); }

// Tiling data that is declared with macros holds the plan as an array of words.
template <typename Plan>
Plan& PlanIn(Plan& plan) { return plan; }
template <typename Plan>
Plan& PlanIn(int64_t* words) { return *reinterpret_cast<Plan*>(words); }

// A port of the node, or a tensor in the workspace.
struct Memory {
  std::string name;
  ge::DataType dtype;
  bool is_present;
  int64_t count;  // of its elements
  int64_t port;   // in the kernel's list of addresses, or -1
  // Of a reduction: the shape of its terms, and 1 for each axis that it reduces.
  bool is_statistic;
  Dims terms, reduced;
  bool is_whole = false;  // later steps take it as any other tensor
  bool is_transposed = false;

  int64_t ElementBytes() const {
    if (dtype == ge::DT_INT64 || dtype == ge::DT_UINT64) return 8;
    if (dtype == ge::DT_FLOAT || dtype == ge::DT_INT32 || dtype == ge::DT_UINT32) return 4;
    return dtype == ge::DT_INT8 || dtype == ge::DT_UINT8 || dtype == ge::DT_BOOL ? 1 : 2;
  }
};

const int64_t kMostPositions = int64_t{1} << 30;
const int64_t kNoMemory = -1;  // of positions, and of a value of which only the shape is wanted

// Elements of a memory, as a tensor. With indices, each of them also chooses a place along an axis that is not among
// the tensor's own.
struct Place {
  const Dims& dims() const { return layout.dims; }

  MSOPGEN_ONCE Place Span(int64_t axis, int64_t start, int64_t stop, int64_t step) const {
    return With(views->Span(layout, axis, start, stop, step), views->Span(ids, axis, start, stop, step));
  }
  MSOPGEN_ONCE Place Pick(int64_t axis, int64_t at) const {
    return With(views->Pick(layout, axis, at), views->Pick(ids, axis, at));
  }
  MSOPGEN_ONCE Place NewAxis(int64_t axis) const {
    return With(views->NewAxis(layout, axis), views->NewAxis(ids, axis));
  }
  MSOPGEN_ONCE Place Transpose(const Dims& order) const {
    return With(views->Transpose(layout, order), views->Transpose(ids, order));
  }
  MSOPGEN_ONCE Place BroadcastTo(const Dims& whole) const {
    return With(views->BroadcastTo(layout, whole), views->BroadcastTo(ids, whole));
  }
  MSOPGEN_ONCE Place Reshape(const Dims& wanted) const {
    const Layout reshaped = views->Reshape(layout, wanted);
    return With(reshaped, Still(reshaped.dims));
  }

  // What one of the parts that are joined along an axis covers, in a tensor that their whole broadcasts to.
  MSOPGEN_ONCE Place Part(const std::vector<Dims>& parts, int64_t axis, size_t part) const {
    if (!views->HasAxis(parts[0], &axis) || !views->error.empty()) return *this;
    int64_t start = 0, total = 0;
    for (size_t i = 0; i < parts.size(); total += parts[i++][axis]) start = i == part ? total : start;
    const int64_t size = parts[part][axis], own = axis - static_cast<int64_t>(parts[0].size());
    return total == 1 && size == 1 ? *this : Span(own, start, start + size, 1);
  }

  // take(this, indices, axis)
  MSOPGEN_ONCE Place Take(const Place& indices, int64_t axis) const {
    if (!views->HasAxis(dims(), &axis)) return *this;
    Place taken = LookingUp(indices, axis);
    const auto splice = [axis](Dims* list, const Dims& items) {
      list->insert(list->erase(list->begin() + axis), items.begin(), items.end());
    };
    splice(&taken.layout.dims, indices.dims());
    splice(&taken.layout.strides, Dims(indices.dims().size(), 0));
    splice(&taken.ids.strides, indices.layout.strides);
    taken.ids = {indices.layout.offset, taken.layout.dims, taken.ids.strides};
    return taken;
  }

  // take_along_axis(this, indices, axis)
  MSOPGEN_ONCE Place TakeAlong(const Place& indices, int64_t axis) const {
    if (!views->HasAxis(dims(), &axis) || !HasRankOf(indices)) return *this;
    Place taken = LookingUp(indices, axis);
    taken.layout.dims[axis] = 1;
    taken.layout = views->BroadcastTo(taken.layout, views->Broadcast(taken.dims(), indices.dims()));
    taken.ids = views->BroadcastTo(indices.layout, taken.dims());
    return taken;
  }

  // Where scatter_add(this, indices, terms, axis) adds its terms.
  MSOPGEN_ONCE Place Scattered(const Place& indices, int64_t axis) const {
    if (!views->HasAxis(dims(), &axis) || !HasRankOf(indices)) return *this;
    Place target = LookingUp(indices, axis);
    target.layout.dims[axis] = 1;
    target.layout = target.Cropped(indices.dims(), axis).layout;
    target.ids = indices.layout;
    target.wraps = false;
    return views->error.empty() ? target : *this;
  }

  // The leading elements along each axis, or its one element for all of them.
  MSOPGEN_ONCE Place Cropped(const Dims& whole, int64_t only_broadcast_axis = -1) const {
    Layout cropped = layout;
    for (size_t back = 1; back <= whole.size() && back <= dims().size(); ++back) {
      int64_t& size = cropped.dims[dims().size() - back];
      const bool may_grow = only_broadcast_axis < 0 || only_broadcast_axis == static_cast<int64_t>(whole.size() - back);
      if (size < whole[whole.size() - back] && !(size == 1 && may_grow)) {
        views->Fail("indices of shape " + Text(whole) + " reach beyond shape " + Text(dims()));
      }
      size = std::min(size, whole[whole.size() - back]);
    }
    const Layout of_ids = {ids.offset, cropped.dims, ids.strides};
    return With(views->BroadcastTo(cropped, whole), views->BroadcastTo(of_ids, whole));
  }

  // The two sides of a matrix product, as tensors whose product is summed along its last axis but one.
  Place AsLeftFactor() const { return NewAxis(-1); }
  Place AsRightFactor() const { return dims().size() == 1 ? NewAxis(-1) : NewAxis(-3); }

  static Layout Still(const Dims& dims) { return {0, dims, Dims(dims.size(), 0)}; }

  Views* views;
  int64_t memory;
  Layout layout;
  int64_t id_memory;
  Layout ids;
  int64_t axis_size, axis_stride;  // of what the indices choose from
  bool wraps;                      // a negative index counts from the end

 private:
  // After an error the two may disagree, and nothing is planned any more.
  Place With(const Layout& own, const Layout& of_ids) const {
    Place place = *this;
    place.layout = own;
    place.ids = of_ids.dims == own.dims ? of_ids : Still(own.dims);
    return place;
  }

  Place LookingUp(const Place& indices, int64_t axis) const {
    return {views, memory, layout, indices.memory, ids, dims()[axis], layout.strides[axis], true};
  }

  bool HasRankOf(const Place& indices) const {
    if (indices.dims().size() == dims().size()) return true;
    views->Fail("indices of shape " + Text(indices.dims()) + " need as many axes as " + Text(dims()));
    return false;
  }
};

class Places : public Views {
 public:
  Places(host::Node& node, gert::TilingContext* context) : node_(node), context_(context) {}

  // `number` is its place in the kernel's list of addresses. An absent input is a scalar.
  MSOPGEN_ONCE Place Port(int64_t number, const host::Port& port) {
    const host::Extent extent = node_.ExtentOf(context_, port);
    const auto* desc = extent.tensors == 0 ? nullptr
                       : port.is_input     ? context_->GetInputDesc(port.first)
                                           : context_->GetOutputDesc(port.first);
    const ge::DataType dtype = desc != nullptr ? desc->GetDataType() : ge::DT_FLOAT;
    memories_.push_back(Memory{extent.name, dtype, extent.tensors > 0, Count(extent.dims), number, false, {}, {}});
    return In(static_cast<int64_t>(memories_.size()) - 1, Dense(extent.dims));
  }

  // Whether a port's dtype is one of these. An absent tensor fits any.
  bool Is(const Place& port, std::initializer_list<ge::DataType> dtypes) const {
    const Memory& memory = memories_[port.memory];
    return !memory.is_present || std::find(dtypes.begin(), dtypes.end(), memory.dtype) != dtypes.end();
  }

  ge::DataType TypeOf(const Place& place) const { return memories_[place.memory].dtype; }

  bool Holds(const Place& place, ge::DataType dtype) const {
    return place.memory != kNoMemory && memories_[place.memory].is_present && TypeOf(place) == dtype;
  }

  // An output has as many elements as the formula gives it, or those are broadcast to it.
  MSOPGEN_ONCE Place Output(const Place& port, const Dims& own) {
    const Memory& memory = memories_[port.memory];
    Views joined;
    const Dims whole = !memory.is_present || memory.count == Count(own) ? own : joined.Broadcast(own, port.dims());
    if (memory.is_present && (!joined.error.empty() || Count(whole) != memory.count)) {
      Fail(memory.name + " has shape " + Text(port.dims()) + ", but the formula gives " + Text(own));
    }
    if (memory.is_present && memory.count != 0 && !no_answer_.empty()) Fail(no_answer_);
    return In(port.memory, Dense(whole));
  }

  MSOPGEN_ONCE Place Temporary(const Dims& dims, ge::DataType dtype) {
    memories_.push_back(Memory{"", dtype, true, Count(dims), -1, false, {}, {}});
    return In(static_cast<int64_t>(memories_.size()) - 1, Dense(dims));
  }

  // A side of a matrix product, staged for the cube.
  MSOPGEN_ONCE Place Matrices(Dims dims, ge::DataType dtype, bool transposed) {
    if (!transposed || dims.size() < 2) return Temporary(dims, dtype);
    std::swap(dims.back(), dims.end()[-2]);
    Layout layout = Dense(dims);
    std::swap(layout.dims.back(), layout.dims.end()[-2]);
    std::swap(layout.strides.back(), layout.strides.end()[-2]);
    const int64_t memory = Temporary(dims, dtype).memory;
    memories_.back().is_transposed = true;
    return In(memory, layout);
  }

  // No axes mean all; no terms are an error; the kernel does not load it as a statistic.
  enum Traits { kAllAxes = 1, kNeedsTerms = 2, kWhole = 4 };

  // The result of a reduction.
  MSOPGEN_ONCE Place Statistic(const char* name, const Dims& terms, const Dims& axes, bool keep_dims, int traits,
                               ge::DataType dtype) {
    const Dims reduced = Flags(name, terms, axes, (traits & kAllAxes) != 0);
    Dims dims;
    for (size_t axis = 0; axis < terms.size(); ++axis) {
      if (keep_dims || !reduced[axis]) dims.push_back(reduced[axis] ? 1 : terms[axis]);
      // That matters only to an output that has elements.
      if (reduced[axis] && terms[axis] == 0 && (traits & kNeedsTerms) != 0) {
        no_answer_ = name + (" has no elements along " + Text(axes)) + " of " + Text(terms);
      }
    }
    const Place place = Temporary(dims, dtype);
    memories_.back().is_statistic = true;
    memories_.back().is_whole = (traits & kWhole) != 0;
    memories_.back().terms = terms;
    memories_.back().reduced = reduced;
    return place;
  }

  // Each element's position along an axis, or among the terms of its reduction.
  MSOPGEN_ONCE Place Positions(const Dims& dims, const Dims& axes, bool empty_is_all = false) {
    const Dims counted = Flags("a position", dims, axes, empty_is_all);
    Layout layout = Place::Still(dims);
    int64_t count = 1;
    for (size_t axis = dims.size(); axis-- > 0;) {
      if (dims[axis] < 0) Fail("shape " + Text(dims) + " has a negative size");
      if (counted[axis]) layout.strides[axis] = count;
      if (counted[axis] && count <= kMostPositions) count *= std::min(dims[axis], kMostPositions + 1);
    }
    if (count > kMostPositions) {
      Fail("positions in shape " + Text(dims) + " take more than 30 bits: call it on smaller parts");
    }
    return In(kNoMemory, layout);
  }

  Place Shape(const Dims& dims) { return In(kNoMemory, Dense(dims)); }

  MSOPGEN_ONCE Dims Together(const std::vector<Dims>& shapes) {
    Dims whole;
    for (const Dims& dims : shapes) whole = Broadcast(whole, dims);
    return whole;
  }

  // The shape of left @ right.
  MSOPGEN_ONCE Dims Product(const Dims& left, const Dims& right) {
    if (left.empty() || right.empty() || left.back() != right[right.size() > 1 ? right.size() - 2 : 0]) {
      Fail("shapes " + Text(left) + " and " + Text(right) + " have no matrix product");
      return {};
    }
    const auto batch = [](const Dims& dims) {
      return Dims(dims.begin(), dims.end() - std::min<size_t>(dims.size(), 2));
    };
    Dims dims = Broadcast(batch(left), batch(right));
    if (left.size() > 1) dims.push_back(left[left.size() - 2]);
    if (right.size() > 1) dims.push_back(right.back());
    return dims;
  }

  MSOPGEN_ONCE Dims Joined(const std::vector<Dims>& parts, int64_t axis) {
    if (parts.empty()) Fail("there are no tensors to join");
    if (parts.empty() || !HasAxis(parts[0], &axis)) return {};
    Dims whole = parts[0];
    for (size_t i = 1; i < parts.size(); ++i) {
      Dims others = parts[i];
      if (others.size() == whole.size()) others[axis] = whole[axis];
      if (others != whole) Fail("shape " + Text(parts[i]) + " cannot be joined with " + Text(parts[0]));
      if (others == whole) whole[axis] += parts[i][axis];
    }
    return whole;
  }

 protected:
  Place In(int64_t memory, const Layout& layout) {
    return {this, memory, layout, kNoMemory, Place::Still(layout.dims), 0, 0, false};
  }

  MSOPGEN_ONCE Dims Flags(const char* name, const Dims& dims, const Dims& axes, bool empty_is_all) {
    const int64_t rank = static_cast<int64_t>(dims.size());
    Dims flags(dims.size(), axes.empty() && empty_is_all);
    for (int64_t axis : axes) {
      if (rank == 0 && (axis == 0 || axis == -1)) continue;  // as NumPy and PyTorch allow
      if (axis < -rank || axis >= rank) {
        Fail(name + (" takes axes " + Text(axes)) + ", which do not fit shape " + Text(dims));
      } else {
        flags[axis < 0 ? axis + rank : axis] = 1;
      }
    }
    return flags;
  }

  host::Node& node_;
  gert::TilingContext* const context_;
  std::vector<Memory> memories_;
  std::string no_answer_;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PLACES_H_
