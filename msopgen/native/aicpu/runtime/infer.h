// What the graph compiler does before a kernel runs: check the arguments, fill in attributes, work out the outputs.
#ifndef MSOPGEN_HOST_INFER_H_
#define MSOPGEN_HOST_INFER_H_

#include "call_state.h"

namespace msopgen {
namespace host {

// A dynamic input stands for the matching tensor if it has as many as the output, and otherwise for its first.
// These are not inline, since the operators' sources see only their declarations.
rules::Shape Scope::ShapeOf(int32_t port) const {
  const std::vector<const Argument*> tensors = OfPort(call_.inputs, static_cast<size_t>(port));
  if (!tensors.empty()) return tensors[tensors.size() == count_ ? index_ : 0]->shape();
  const bool optional = call_.signature->inputs[static_cast<size_t>(port)].presence == kOptional;
  return optional ? rules::Shape() : rules::Shape::Unknown("a dynamic input has no tensors");
}

std::vector<rules::Shape> Scope::ShapesOf(int32_t port) const {
  std::vector<rules::Shape> shapes;
  for (const Argument* tensor : OfPort(call_.inputs, static_cast<size_t>(port))) shapes.push_back(tensor->shape());
  return shapes;
}

const Value& Scope::Find(const char* attr) const { return *call_.Find(attr); }

bool Scope::Has(int32_t port) const { return !OfPort(call_.inputs, static_cast<size_t>(port)).empty(); }

rules::Contents Scope::ContentsOf(int32_t port) const {
  for (const Argument& input : call_.inputs) {
    if (input.port == port) return {input.dtype, input.data, input.shape()};
  }
  return {MSOPGEN_UNKNOWN, nullptr, rules::Shape::Unknown()};
}

void Scope::Fail(const std::string& fault) const {
  throw Failure{failure_, fault, failure_ == MSOPGEN_KERNEL_FAILED ? MSOPGEN_REFUSED : MSOPGEN_OTHER};
}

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
    for (const AttrSpec& attr : op_.attrs) {
      // With the status that the kernel itself would give.
      if (attr.check != nullptr) attr.check(Scope(call_, 0, 1, MSOPGEN_KERNEL_FAILED));
    }
    for (const Requirements& requirements : op_.requirements) requirements.check(Scope(call_, 0, 1));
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
  const char* Name(size_t port) const {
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
      const auto refuse = [&](const std::string& fault) { Refuse(std::string("input ") + input.name + fault); };
      if (input.presence == kRequired && counts_[port] == 0) refuse(" is missing");
      if (input.presence != kDynamic && counts_[port] > 1) refuse(" takes one tensor");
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
        refuse(" has " + std::to_string(counts_[port]) + " tensors, but " + input.count +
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
      const std::string message = std::string("nothing counts the tensors of ") + output.name + ": give their shapes";
      if (!IsInput(like)) throw Failure{MSOPGEN_BAD_ARGUMENT, message, MSOPGEN_UNCOUNTED};
      count = counts_[like];
    }
    if (count < 0 || count > 1 << 20 || (expected != 0 && expected != count)) {
      Refuse(std::string("output ") + output.name + " cannot have " + std::to_string(expected ? expected : count) +
             " tensors");
    }
    return static_cast<size_t>(count);
  }

  using Choice = rules::DTypeChoice<aicpu::DataType>;

  void ChooseRow(const GroupSpec& group) {
    Choice choice(group.rows);
    for (size_t i = 0; i < group.ports.size(); ++i) {
      const bool is_input = IsInput(group.ports[i]);
      const size_t port = group.ports[i] - (is_input ? 0 : op_.inputs.size());
      for (const Argument& tensor : is_input ? call_.inputs : call_.expected) {
        if (static_cast<size_t>(tensor.port) != port || tensor.dtype == MSOPGEN_UNKNOWN) continue;
        choice.Require(i, tensor.dtype, Name(group.ports[i]));
      }
    }
    const Value* selector = call_.Find(group.selector);
    if (selector != nullptr && selector->kind == MSOPGEN_TYPE) choice.Require(0, selector->ints[0], group.selector);
    const std::vector<aicpu::DataType>& row = Chosen(choice, group);
    for (size_t i = 0; i < row.size(); ++i) {
      if (IsInput(group.ports[i])) continue;
      std::vector<int32_t>& dtypes = dtypes_[group.ports[i] - op_.inputs.size()];
      dtypes.assign(dtypes.size(), row[i]);
    }
    const AttrSpec* spec = selector == nullptr ? Spec(group.selector) : nullptr;
    if (spec != nullptr && spec->value.kind == MSOPGEN_TYPE) {
      call_.Set(spec->name, Value{MSOPGEN_TYPE, std::vector<int64_t>(1, row[0]), {}, {}, {}});
    }
  }

  void ChooseEach(const GroupSpec& group) {
    const size_t port = group.ports[0];
    const std::vector<const Argument*> given = Given(port);
    const Value* selector = call_.Find(group.selector);
    const std::vector<const Argument*> followed = OfPort(call_.inputs, static_cast<size_t>(group.follows));
    const size_t count = IsInput(port) ? given.size() : dtypes_[port - op_.inputs.size()].size();
    for (size_t k = 0; k < count; ++k) {
      Choice choice(group.rows);
      const bool is_given = k < given.size() && given[k]->dtype != MSOPGEN_UNKNOWN;
      if (is_given) choice.Require(0, given[k]->dtype, Name(port));
      if (selector != nullptr && k < selector->ints.size()) {
        choice.Require(0, selector->ints[k], group.selector);
      } else if (!is_given && followed.size() == count && followed[k]->dtype != MSOPGEN_UNKNOWN) {
        choice.Require(0, followed[k]->dtype, Name(static_cast<size_t>(group.follows)));
      }
      const aicpu::DataType dtype = Chosen(choice, group)[0];
      if (!IsInput(port)) dtypes_[port - op_.inputs.size()][k] = dtype;
    }
  }

  const std::vector<aicpu::DataType>& Chosen(const Choice& choice, const GroupSpec& group) const {
    if (const std::vector<aicpu::DataType>* row = choice.Row()) return *row;
    std::vector<InputSpec> ports;
    for (size_t port : group.ports) ports.push_back(InputSpec{Name(port), kRequired, nullptr});
    throw Failure{MSOPGEN_BAD_DTYPE, choice.Fault(ports)};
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
      message += std::string(separator) + Name(static_cast<size_t>(input.port)) + " is " + input.shape().Text();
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
