// What the graph compiler does before a kernel runs: check the arguments, fill in attributes, work out the outputs.
#ifndef MSOPGEN_HOST_INFER_H_
#define MSOPGEN_HOST_INFER_H_

#include "call_state.h"

namespace msopgen {
namespace host {

inline void AddResult(MsopgenCall& call, size_t port, int32_t dtype, const rules::Shape& shape, bool resizable) {
  const int32_t rank = shape.ranked ? static_cast<int32_t>(shape.size()) : static_cast<int32_t>(MSOPGEN_UNKNOWN);
  const MsopgenOutput view{static_cast<int32_t>(port), dtype, rank, resizable, -1, nullptr, nullptr};
  call.outputs.push_back(Result{view, shape.ranked ? shape.Bounds() : std::vector<int64_t>()});
  for (size_t axis = 0; axis < call.outputs.back().dims.size(); ++axis) {
    if (shape.dims[axis].named()) call.outputs.back().dims[axis] = shape.dims[axis].value;
  }
}

class Inference {
 public:
  explicit Inference(MsopgenCall& call) : call_(call), op_(*call.signature) {}

  void Run() {
    CountInputs();
    CheckAttrs();
    FillDefaults(false);
    dtypes_.resize(op_.outputs.size());
    for (size_t port = 0; port < op_.outputs.size(); ++port) dtypes_[port].resize(OutputCount(port));
    for (const GroupSpec& group : op_.groups) group.mixed ? ChooseEach(group) : ChooseRow(group);
    FillDefaults(true);
    for (size_t port = 0; port < op_.outputs.size(); ++port) {
      for (size_t index = 0; index < dtypes_[port].size(); ++index) AddOutput(port, index);
      counts_.push_back(static_cast<int64_t>(dtypes_[port].size()));
    }
    if (op_.counts_ports) call_.Set("msopgen_port_counts", Value{MSOPGEN_LIST_INT, counts_, {}, {}, {}});
  }

 private:
  [[noreturn]] static void Refuse(const std::string& message) { throw Failure{MSOPGEN_BAD_ARGUMENT, message}; }

  static int64_t Length(const Value& value) {
    if (value.kind == MSOPGEN_INT) return value.ints[0];
    return static_cast<int64_t>(value.ints.size() + value.floats.size() + value.strings.size() + value.lists.size());
  }

  bool IsInput(size_t port) const { return port < op_.inputs.size(); }
  std::string Name(size_t port) const {
    return IsInput(port) ? op_.inputs[port].name : op_.outputs[port - op_.inputs.size()].name;
  }

  // The tensors given for an input, or expected of an output.
  std::vector<const Argument*> Given(size_t port) const {
    return IsInput(port) ? OfPort(call_.inputs, port) : OfPort(call_.expected, port - op_.inputs.size());
  }

  const AttrSpec* Spec(const char* name) const {
    for (const AttrSpec& attr : op_.attrs) {
      if (name != nullptr && std::string(name) == attr.name) return &attr;
    }
    return nullptr;
  }

  void CountInputs() {
    if (!call_.inputs.empty() && !IsInput(static_cast<size_t>(call_.inputs.back().port))) Refuse("too many inputs");
    if (!call_.expected.empty() && static_cast<size_t>(call_.expected.back().port) >= op_.outputs.size()) {
      Refuse("too many outputs");
    }
    counts_.assign(op_.inputs.size(), 0);
    for (const Argument& input : call_.inputs) ++counts_[static_cast<size_t>(input.port)];
    for (size_t port = 0; port < op_.inputs.size(); ++port) {
      const InputSpec& input = op_.inputs[port];
      if (input.presence == kRequired && counts_[port] == 0) Refuse("input " + Name(port) + " is missing");
      if (input.presence != kDynamic && counts_[port] > 1) Refuse("input " + Name(port) + " takes one tensor");
      const AttrSpec* counter = Spec(input.count);
      if (counter == nullptr) continue;
      const int32_t kind = counter->value.kind;
      if (call_.Find(input.count) == nullptr && (kind == MSOPGEN_INT || kind == MSOPGEN_LIST_TYPE)) {
        Value implied{kind, {}, {}, {}, {}};
        for (const Argument* tensor : Given(port)) implied.ints.push_back(tensor->dtype);
        if (kind == MSOPGEN_INT) implied.ints.assign(1, counts_[port]);
        call_.Set(input.count, implied);
      }
      const Value* stated = call_.Find(input.count);
      if (stated == nullptr && counter->required) continue;
      const int64_t wanted = Length(stated != nullptr ? *stated : counter->value);
      if (wanted != counts_[port]) {
        Refuse("input " + Name(port) + " has " + std::to_string(counts_[port]) + " tensors, but " + input.count +
               " makes it " + std::to_string(wanted));
      }
    }
  }

  void CheckAttrs() const {
    for (const auto& attr : call_.attrs) {
      const AttrSpec* spec = Spec(attr.first.c_str());
      if (spec == nullptr) Refuse("there is no attribute " + attr.first);
      if (spec->value.kind != attr.second.kind) Refuse("attribute " + attr.first + " has the wrong kind");
    }
  }

  // A selector waits until the dtypes are chosen, since tensors of the caller's outrank its default.
  void FillDefaults(bool selectors_too) {
    for (const AttrSpec& attr : op_.attrs) {
      if (call_.Find(attr.name) != nullptr || (!selectors_too && IsOpenSelector(attr))) continue;
      if (attr.required) Refuse(std::string("attribute ") + attr.name + " is missing");
      call_.Set(attr.name, attr.value);
    }
  }

  bool IsOpenSelector(const AttrSpec& attr) const {
    for (const GroupSpec& group : op_.groups) {
      if (Spec(group.selector) != &attr || group.mixed) continue;
      for (size_t port : group.ports) {
        for (const Argument* tensor : Given(port)) {
          if (tensor->dtype != MSOPGEN_UNKNOWN) return true;
        }
      }
    }
    return false;
  }

  size_t OutputCount(size_t port) const {
    const OutputSpec& output = op_.outputs[port];
    const int64_t expected = static_cast<int64_t>(OfPort(call_.expected, port).size());
    int64_t count = output.presence == kDynamic ? expected : 1;
    if (const Value* counter = call_.Find(output.count)) {
      count = Length(*counter);
    } else if (count == 0) {
      // An uncounted output has as many tensors as the input that it overwrites, or as the first dynamic one.
      size_t like = output.overwrites < 0 ? 0 : static_cast<size_t>(output.overwrites);
      while (IsInput(like) && op_.inputs[like].presence != kDynamic) ++like;
      if (!IsInput(like)) Refuse(std::string("nothing counts the tensors of ") + output.name + ": give their shapes");
      count = counts_[like];
    }
    if (count < 0 || count > 1 << 20 || (expected != 0 && expected != count)) {
      Refuse(std::string("output ") + output.name + " cannot have " + std::to_string(expected ? expected : count) +
             " tensors");
    }
    return static_cast<size_t>(count);
  }

  void ChooseRow(const GroupSpec& group) {
    const Value* selector = call_.Find(group.selector);
    for (const std::vector<aicpu::DataType>& row : group.rows) {
      bool fits = selector == nullptr || selector->kind != MSOPGEN_TYPE || selector->ints[0] == row[0];
      for (size_t i = 0; fits && i < row.size(); ++i) {
        const bool is_input = IsInput(group.ports[i]);
        const size_t port = group.ports[i] - (is_input ? 0 : op_.inputs.size());
        for (const Argument& tensor : is_input ? call_.inputs : call_.expected) {
          if (static_cast<size_t>(tensor.port) != port || tensor.dtype == MSOPGEN_UNKNOWN) continue;
          fits = fits && tensor.dtype == row[i];
        }
      }
      if (!fits) continue;
      for (size_t i = 0; i < row.size(); ++i) {
        if (IsInput(group.ports[i])) continue;
        std::vector<int32_t>& dtypes = dtypes_[group.ports[i] - op_.inputs.size()];
        dtypes.assign(dtypes.size(), row[i]);
      }
      const AttrSpec* spec = selector == nullptr ? Spec(group.selector) : nullptr;
      if (spec != nullptr && spec->value.kind == MSOPGEN_TYPE) {
        call_.Set(spec->name, Value{MSOPGEN_TYPE, std::vector<int64_t>(1, row[0]), {}, {}, {}});
      }
      return;
    }
    RefuseDTypes(group);
  }

  void ChooseEach(const GroupSpec& group) {
    const size_t port = group.ports[0];
    const std::vector<const Argument*> given = Given(port);
    const Value* selector = call_.Find(group.selector);
    const std::vector<const Argument*> followed = OfPort(call_.inputs, static_cast<size_t>(group.follows));
    const size_t count = IsInput(port) ? given.size() : dtypes_[port - op_.inputs.size()].size();
    for (size_t k = 0; k < count; ++k) {
      int64_t dtype = k < given.size() ? given[k]->dtype : static_cast<int32_t>(MSOPGEN_UNKNOWN);
      if (selector != nullptr && k < selector->ints.size()) {
        if (dtype != MSOPGEN_UNKNOWN && dtype != selector->ints[k]) RefuseDTypes(group);
        dtype = selector->ints[k];
      }
      if (dtype == MSOPGEN_UNKNOWN) dtype = k < followed.size() ? followed[k]->dtype : +group.rows[0][0];
      bool fits = false;
      for (const std::vector<aicpu::DataType>& row : group.rows) fits = fits || row[0] == dtype;
      if (!fits) RefuseDTypes(group);
      if (!IsInput(port)) dtypes_[port - op_.inputs.size()][k] = static_cast<int32_t>(dtype);
    }
  }

  [[noreturn]] void RefuseDTypes(const GroupSpec& group) const {
    std::string got, names, rows;
    for (size_t port : group.ports) {
      names += ", " + Name(port);
      for (const Argument* tensor : Given(port)) {
        if (tensor->dtype != MSOPGEN_UNKNOWN) got += ", " + Name(port) + " is " + DTypeName(tensor->dtype);
      }
    }
    if (const Value* selector = call_.Find(group.selector)) {
      for (int64_t dtype : selector->ints) got += std::string(", ") + group.selector + " is " + DTypeName(dtype);
    }
    for (const std::vector<aicpu::DataType>& row : group.rows) {
      std::string dtypes;
      for (aicpu::DataType dtype : row) dtypes += ", " + DTypeName(dtype);
      rows += row.size() == 1 ? dtypes : ", (" + dtypes.substr(2) + ")";
    }
    names = group.ports.size() == 1 ? names.substr(2) : "(" + names.substr(2) + ")";
    throw Failure{MSOPGEN_BAD_DTYPE, got.erase(0, 2) + ", but " + names + " must be one of " + rows.substr(2)};
  }

  void AddOutput(size_t port, size_t index) {
    const OutputSpec& output = op_.outputs[port];
    rules::Shape shape = output.shape(Scope(call_, index, dtypes_[port].size()));
    bool resizable = output.bounded || !shape.ranked;
    const std::vector<const Argument*> expected = OfPort(call_.expected, port);
    if (index < expected.size() && expected[index]->ranked) {
      const bool is_fixed = output.stated && !resizable && shape.Error() == nullptr;
      if (is_fixed && shape.Dims() != expected[index]->dims) {
        RefuseShape(output, "it gives " + shape.Text() + ", not " + expected[index]->shape().Text());
      }
      if (shape.Error() == nullptr || !output.stated) shape = expected[index]->shape();
    }
    if (shape.Error() != nullptr) RefuseShape(output, shape.Error());
    if (output.bounded && shape.size() > 8) RefuseShape(output, "CANN limits a data-dependent shape to rank 8");
    AddResult(call_, port, dtypes_[port][index], shape, resizable);

    const std::vector<const Argument*> sources = OfPort(call_.inputs, static_cast<size_t>(output.overwrites));
    Result& result = call_.outputs.back();
    if (index < sources.size() && !resizable && sources[index]->dtype == result.view.dtype &&
        sources[index]->dims == result.dims) {
      result.view.input = static_cast<int32_t>(sources[index] - call_.inputs.data());
      result.view.data = sources[index]->data;
    }
  }

  [[noreturn]] void RefuseShape(const OutputSpec& output, const std::string& reason) const {
    std::string message = std::string("the shape of ") + output.name + " is " + output.rule + ", but " + reason;
    const char* separator = ": ";
    for (const Argument& input : call_.inputs) {
      message += separator + Name(static_cast<size_t>(input.port)) + " is " + input.shape().Text();
      separator = ", ";
    }
    throw Failure{MSOPGEN_BAD_SHAPE, message};
  }

  MsopgenCall& call_;
  const Signature& op_;
  std::vector<int64_t> counts_;               // of each port's tensors
  std::vector<std::vector<int32_t>> dtypes_;  // of each output's tensors
};

inline void Infer(MsopgenCall& call) {
  call.outputs.clear();
  if (call.signature != nullptr) {
    Inference(call).Run();
  } else {
    for (const Argument& output : call.expected) {
      AddResult(call, static_cast<size_t>(output.port), output.dtype, output.shape(), true);
    }
  }
  for (Result& result : call.outputs) result.view.dims = result.dims.data();
  call.inferred = true;
}

}  // namespace host
}  // namespace msopgen

#endif  // MSOPGEN_HOST_INFER_H_
