// The passes of a formula over tensors of given shapes. Each reduction is a pass, and so is each group of outputs.
#ifndef MSOPGEN_FORMULA_SCHEDULE_H_
#define MSOPGEN_FORMULA_SCHEDULE_H_

#include <utility>

#include "formula_layout.h"

namespace msopgen {
namespace formula {

struct Operand {
  const char* name;
  Dims dims;
  bool is_written;  // by another pass: it is a reduction's result, or an input that changes in place
};

// Neighbouring axes that every tensor treats alike are joined into one.
struct Axis {
  int64_t size;
  Dims strides;  // of each operand, and last of the result: 0 where an operand is broadcast or the result reduced

  bool reduced() const { return strides.back() == 0; }
};

// A tile has one index of each axis before `axis`, up to `chunk` indices of that one, and all of those after it.
// So it is one run of elements in every operand.
struct Cut {
  size_t axis;
  int64_t chunk;
  int64_t inner;  // elements for each index of `axis`
};

struct Pass {
  Cut CutFor(int64_t capacity) const {
    Cut cut = {axes.size() - 1, 0, 1};
    while (cut.axis > 0 && axes[cut.axis].size > 0 && axes[cut.axis].size <= capacity / cut.inner) {
      cut.inner *= axes[cut.axis--].size;
    }
    cut.chunk = std::max<int64_t>(std::min(capacity / cut.inner, axes[cut.axis].size), 1);
    return cut;
  }

  Dims operands;
  std::vector<Axis> axes;  // at least one
  int64_t results;         // elements of the result
  int64_t terms;           // elements that go into each of them
};

// The first error is remembered, and later calls stay safe.
class Schedule : public Views {
 public:
  MSOPGEN_ONCE int64_t Input(const char* name, const Dims& dims, bool changes) {
    operands.push_back(Operand{name, dims, changes});
    changes_input_ = changes_input_ || changes;
    return static_cast<int64_t>(operands.size()) - 1;
  }

  // No axes means all. The result is an operand of later passes.
  MSOPGEN_ONCE int64_t Reduce(const char* name, const Dims& from, const Dims& axes, bool keep, bool may_be_empty) {
    const Dims whole = Broadcast(from);
    const int64_t rank = static_cast<int64_t>(whole.size());
    Dims reduced(whole.size(), axes.empty());
    for (int64_t axis : axes) {
      if (rank == 0 && (axis == 0 || axis == -1)) continue;  // as NumPy and PyTorch allow
      if (axis < -rank || axis >= rank) {
        Fail(Text(name, " reduces axes ", axes, ", which do not fit shape ", whole));
      } else {
        reduced[static_cast<size_t>(axis < 0 ? axis + rank : axis)] = true;
      }
    }
    Dims kept, dims, terms;
    for (size_t axis = 0; axis < whole.size(); ++axis) {
      kept.push_back(reduced[axis] ? 1 : whole[axis]);
      if (keep || !reduced[axis]) dims.push_back(kept.back());
      if (reduced[axis]) terms.push_back(whole[axis]);
    }
    // That matters only to an output that has elements.
    if (Count(terms) == 0 && !may_be_empty) no_answer_ = Text(name, " has no elements along ", axes, " of ", whole);
    AddPass(from, whole, kept, Count(terms));
    operands.push_back(Operand{name, dims, true});
    return static_cast<int64_t>(operands.size()) - 1;
  }

  // An output has as many elements as the values have, or they are broadcast to it.
  MSOPGEN_ONCE void Map(const Dims& from, const std::vector<Operand>& outputs) {
    const Dims own = Broadcast(from);
    Dims whole = outputs.empty() ? Dims{0} : own;
    if (!outputs.empty() && Count(outputs[0].dims) != Count(own)) Join(outputs[0].dims, &whole);
    for (const Operand& output : outputs) {
      if (Count(output.dims) == Count(whole)) continue;
      Fail(Text(output.name, " has shape ", output.dims, ", but the formula gives ", own));
    }
    if (Count(whole) != 0 && !no_answer_.empty()) Fail(no_answer_);
    AddPass(from, whole, whole, 1);
    ++maps_;
  }

  // The number of equal parts into which the first axis of every pass divides, so that no part reads another's results.
  MSOPGEN_ONCE int64_t Batches() const {
    int64_t batches = 0;
    for (const Pass& pass : passes) {
      const Axis& first = pass.axes[0];
      if (first.reduced()) return 1;
      for (size_t i = 0; i < pass.operands.size(); ++i) {
        if (operands[pass.operands[i]].is_written && first.strides[i] == 0) return 1;
      }
      for (int64_t rest = first.size; rest != 0; std::swap(batches, rest)) batches %= rest;
    }
    return std::max<int64_t>(batches, 1);
  }

  bool Reduces() const { return passes.size() > maps_; }
  // Whether the last pass overwrites what another that writes outputs may read.
  bool Overwrites() const { return changes_input_ && maps_ > 1; }

  std::vector<Operand> operands;
  std::vector<Pass> passes;

 private:
  MSOPGEN_ONCE static std::string Text(const char* name, const char* first, const Dims& a, const char* second,
                                       const Dims& b) {
    return name + (first + formula::Text(a)) + second + formula::Text(b);
  }

  MSOPGEN_ONCE static bool Join(const Dims& dims, Dims* whole) {
    if (dims.size() > whole->size()) whole->insert(whole->begin(), dims.size() - whole->size(), 1);
    auto full = whole->rbegin();
    for (auto size = dims.rbegin(); size != dims.rend(); ++size, ++full) {
      if (*full == 1) *full = *size;
      if (*size != 1 && *size != *full) {
        *whole = Dims{-1};  // no output has that many elements
        return false;
      }
    }
    return true;
  }

  MSOPGEN_ONCE Dims Broadcast(const Dims& from) {
    Dims whole;
    for (int64_t index : from) {
      const Operand& operand = operands[index];
      const Dims before = whole;
      if (Join(operand.dims, &whole)) continue;
      Fail(Text(operand.name, " has shape ", operand.dims, ", which does not broadcast with ", before));
    }
    return whole;
  }

  MSOPGEN_ONCE void AddPass(const Dims& from, const Dims& whole, const Dims& result, int64_t terms) {
    Pass pass = {from, {}, Count(result), terms};
    Dims steps(from.size() + 1, 1);
    const bool empty = !error.empty() || Count(whole) == 0;
    for (size_t back = 1; !empty && back <= whole.size(); ++back) {
      Axis axis = {whole[whole.size() - back], Dims(steps.size())};
      if (axis.size == 1) continue;
      bool joins = !pass.axes.empty();
      for (size_t i = 0; i < steps.size(); ++i) {
        const Dims& dims = i < from.size() ? operands[from[i]].dims : result;
        if (back <= dims.size() && dims[dims.size() - back] != 1) {
          axis.strides[i] = steps[i];
          steps[i] *= axis.size;
        }
        joins = joins && (axis.strides[i] == 0) == (pass.axes[0].strides[i] == 0);
      }
      if (joins) {
        pass.axes[0].size *= axis.size;
      } else {
        pass.axes.insert(pass.axes.begin(), axis);
      }
    }
    if (empty) {
      // The results are still there to be filled when only a reduced axis is empty.
      pass.axes = {Axis{pass.results, Dims(steps.size())}, Axis{0, Dims(steps.size())}};
      pass.axes[0].strides.back() = 1;
    }
    if (pass.axes.empty()) pass.axes.push_back(Axis{1, steps});
    passes.push_back(std::move(pass));
  }

  size_t maps_ = 0;
  bool changes_input_ = false;
  std::string no_answer_;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_SCHEDULE_H_
