// Runs the project's kernels from PyTorch's dispatcher. The Python package beside this file defines each operator's
// schema, and then calls msopgen_torch_register. An edit here changes every operator.
#include <ATen/EmptyTensor.h>
#include <ATen/Parallel.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/grad_mode.h>
#include <torch/library.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "dtype_names.h"
#include "msopgen_host.h"

namespace {

// What the kernel does to an input. It writes to a copy, whose new value is an output or is reported after them.
enum Access { kRead, kOverwritten, kReported };

// The arguments are the inputs and then the attributes.
struct Operator {
  std::string op_type;
  std::vector<int32_t> inputs;                         // an Access for each
  std::vector<std::pair<std::string, int32_t>> attrs;  // a name and a MsopgenKind
  bool returns_list;
};

constexpr at::ScalarType kNone = at::ScalarType::Undefined;

// A dtype's position is its number in CANN. PyTorch has the same names for them, but for one.
const std::vector<at::ScalarType> kDTypes = [] {
  std::vector<at::ScalarType> dtypes(msopgen::kDTypeCount, kNone);
  for (at::ScalarType dtype : {at::kFloat, at::kHalf, at::kDouble, at::kBFloat16, at::kBool, at::kChar, at::kShort,
                               at::kInt, at::kLong, at::kByte, at::kUInt16, at::kUInt32, at::kUInt64, at::kComplexHalf,
                               at::kComplexFloat, at::kComplexDouble, at::kFloat8_e5m2, at::kFloat8_e4m3fn}) {
    dtypes.at(msopgen::DTypeNumber(std::string(c10::getDtypeNames(dtype).first))) = dtype;
  }
  dtypes.at(msopgen::DTypeNumber("float8_e8m0")) = at::kFloat8_e8m0fnu;
  return dtypes;
}();

template <typename Visit>
void ForEachTensor(const c10::IValue& argument, Visit visit) {
  if (argument.isTensor()) {
    if (argument.toTensor().defined()) visit(argument.toTensor());
  } else if (argument.isTensorList()) {
    for (const c10::IValue& item : argument.toListRef()) visit(item.toTensor());
  }
}

// Whether two tensors have an element in common.
bool Overlap(const at::Tensor& a, const at::Tensor& b) {
  if (!a.is_alias_of(b) || a.numel() == 0 || b.numel() == 0) return false;
  if (a.itemsize() != b.itemsize()) return true;
  const at::Tensor marks = a.new_zeros({static_cast<int64_t>(a.storage().nbytes() / a.itemsize())}, at::kBool);
  marks.as_strided(a.sizes(), a.strides(), a.storage_offset()).fill_(true);
  return marks.as_strided(b.sizes(), b.strides(), b.storage_offset()).any().item<bool>();
}

class Call {
 public:
  explicit Call(const Operator& op) : op_(op), call_(msopgen_new(op.op_type.c_str()), msopgen_delete) {}

  void AddInput(size_t port, const at::Tensor& tensor) {
    TORCH_CHECK(tensor.is_cpu() && tensor.layout() == at::kStrided && !tensor.is_nested(), op_.op_type,
                ": the kernel takes dense tensors on the CPU, not a ", tensor.layout(), " one on ", tensor.device());
    const int32_t dtype = Code(tensor.scalar_type());
    const bool written = op_.inputs[port] != kRead;
    // The kernel changes a copy, so the other inputs keep their values whatever they share with this one.
    for (size_t i = 0; written && i < written_.size(); ++i) {
      TORCH_CHECK_TYPE(!Overlap(written_[i], tensor), op_.op_type, ": two tensors that it changes share memory");
    }
    if (written) written_.push_back(tensor);
    inputs_.push_back(written ? tensor.clone(at::MemoryFormat::Contiguous) : tensor.contiguous());
    const at::Tensor& dense = inputs_.back();
    if (op_.inputs[port] == kReported) reported_.push_back(dense);
    // Asking for mutable data would copy a tensor that is shared lazily.
    void* data = written ? dense.data_ptr() : const_cast<void*>(dense.const_data_ptr());
    msopgen_add_input(call_.get(), port, dtype, dense.dim(), dense.sizes().data(), data);
  }

  void SetAttr(const std::string& name, int32_t kind, const c10::IValue& value) {
    const c10::ArrayRef<c10::IValue> items = kind < MSOPGEN_LIST ? c10::ArrayRef(value) : value.toListRef();
    std::vector<int64_t> ints, lengths;
    std::vector<float> floats;
    std::string text;
    for (const c10::IValue& item : items) {
      if (item.isDouble()) {
        floats.push_back(static_cast<float>(item.toDouble()));
      } else if (item.isString()) {
        text += item.toStringRef();
        lengths.push_back(item.toStringRef().size());
      } else if (item.isList()) {
        for (const c10::IValue& number : item.toListRef()) ints.push_back(number.toInt());
        lengths.push_back(item.toListRef().size());
      } else if (kind == MSOPGEN_TYPE || kind == MSOPGEN_LIST_TYPE) {
        ints.push_back(Code(item.toScalarType()));
      } else {
        ints.push_back(item.isBool() ? item.toBool() : item.toInt());
      }
    }
    const void* values = ints.data();
    if (kind == MSOPGEN_FLOAT || kind == MSOPGEN_LIST_FLOAT) values = floats.data();
    if (kind == MSOPGEN_STRING || kind == MSOPGEN_LIST_STRING) values = text.data();
    msopgen_set_attr(call_.get(), name.c_str(), kind, items.size(), values, lengths.data());
  }

  void Run() {
    Check(msopgen_infer(call_.get()));
    for (int32_t i = 0; MsopgenOutput* output = msopgen_output(call_.get(), i); ++i) {
      outputs_.push_back(output->input >= 0 ? inputs_[output->input] : Allocate(*output));
      output->data = outputs_.back().data_ptr();
    }
    Check(msopgen_run(call_.get(), std::getenv("MSOPGEN_THREADS") != nullptr ? 0 : at::get_num_threads()));
  }

  void PushResults(c10::Stack* stack) {
    for (size_t i = 0; i < outputs_.size(); ++i) Finish(*msopgen_output(call_.get(), i), &outputs_[i]);
    outputs_.append(reported_.begin(), reported_.end());
    if (op_.returns_list) {
      stack->emplace_back(at::TensorList(outputs_));
    } else {
      for (at::Tensor& output : outputs_) stack->emplace_back(std::move(output));
    }
  }

 private:
  int32_t Code(at::ScalarType dtype) const {
    const auto found = std::find(std::begin(kDTypes), std::end(kDTypes), dtype);
    TORCH_CHECK_TYPE(found != std::end(kDTypes), op_.op_type, ": CANN has no dtype ", dtype);
    return static_cast<int32_t>(found - kDTypes.begin());
  }

  at::Tensor Allocate(const MsopgenOutput& output) const {
    const bool exists = static_cast<size_t>(output.dtype) < std::size(kDTypes) && kDTypes[output.dtype] != kNone;
    TORCH_CHECK_TYPE(exists, op_.op_type, ": output ", output.port, " would have a dtype that PyTorch lacks");
    TORCH_CHECK_VALUE(output.rank >= 0, op_.op_type, ": the arguments do not tell the shape of output ", output.port);
    return at::detail::empty_cpu(at::IntArrayRef(output.dims, output.rank), kDTypes[output.dtype]);
  }

  // A result shares memory with no other, and keeps none of the room that a data-dependent size left unused.
  void Finish(const MsopgenOutput& output, at::Tensor* room) const {
    bool shared = false;
    for (const at::Tensor& tensor : reported_) shared = shared || tensor.is_same(*room);
    if (!shared && room->sizes() == at::IntArrayRef(output.dims, output.rank)) return;
    const at::Tensor result = Allocate(output);
    if (result.numel() != 0) std::memcpy(result.data_ptr(), output.data, result.nbytes());
    *room = result;
  }

  void Check(int32_t status) const {
    if (status == MSOPGEN_OK) return;
    const std::string log = msopgen_log(call_.get());
    const std::string message = msopgen_error(call_.get()) + (log.empty() ? log : "\n" + log.substr(0, log.size() - 1));
    TORCH_CHECK_TYPE(status != MSOPGEN_BAD_ARGUMENT && status != MSOPGEN_BAD_DTYPE, message);
    TORCH_CHECK_VALUE(status != MSOPGEN_BAD_SHAPE, message);
    TORCH_CHECK(false, message);
  }

  const Operator& op_;
  std::unique_ptr<MsopgenCall, void (*)(MsopgenCall*)> call_;
  c10::SmallVector<at::Tensor, 4> inputs_, outputs_, reported_, written_;
};

class Kernel final : public c10::OperatorKernel {
 public:
  explicit Kernel(Operator op) : op_(std::move(op)) {}

  void operator()(const c10::OperatorHandle&, c10::DispatchKeySet, c10::Stack* stack) {
    const size_t first = stack->size() - op_.inputs.size() - op_.attrs.size();
    const c10::IValue* argument = stack->data() + first;
    Call call(op_);
    for (size_t port = 0; port < op_.inputs.size(); ++port) {
      ForEachTensor(*argument++, [&](const at::Tensor& tensor) { call.AddInput(port, tensor); });
    }
    for (const auto& [name, kind] : op_.attrs) {
      // None leaves the value to the runtime, which knows the default.
      if (!argument->isNone()) call.SetAttr(name, kind, *argument);
      ++argument;
    }
    call.Run();
    stack->resize(first);
    call.PushResults(stack);
  }

 private:
  const Operator op_;
};

// The autograd kernel is in Python, which costs several times the rest of a call. Most calls have no need of it.
void SkipIdleAutograd(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack* stack) {
  bool wanted = false, has_tangent = false;
  for (const c10::IValue& argument : torch::jit::last(*stack, op.schema().arguments().size())) {
    ForEachTensor(argument, [&](const at::Tensor& tensor) {
      wanted = wanted || tensor.requires_grad();
      has_tangent = has_tangent || tensor._fw_grad(/*level=*/0).defined();
    });
  }
  TORCH_CHECK_NOT_IMPLEMENTED(!has_tangent, op.schema().name(), " has no forward-mode derivative");
  if (wanted && at::GradMode::is_enabled()) return op.callBoxedForDispatchKey(c10::DispatchKey::Autograd, *stack);
  const at::AutoDispatchBelowAutograd below;
  op.redispatchBoxed(keys & c10::after_autograd_keyset, stack);
}

}  // namespace

// Gives the operator `space::name` its kernel, until the result is released. Null if PyTorch refuses.
extern "C" MSOPGEN_API void* msopgen_torch_register(const char* space, const char* name, const char* op_type,
                                                    int32_t inputs, const int32_t* accesses, int32_t attrs,
                                                    const char* const* attr_names, const int32_t* attr_kinds,
                                                    int32_t returns_list) {
  try {
    Operator op{op_type, std::vector<int32_t>(accesses, accesses + inputs), {}, returns_list != 0};
    for (int32_t i = 0; i < attrs; ++i) op.attrs.emplace_back(attr_names[i], attr_kinds[i]);
    auto library = std::make_unique<torch::Library>(torch::Library::IMPL, space, std::nullopt, __FILE__, __LINE__);
    // Not the CPU key, which a call without tensors would miss. A kernel for another device still takes precedence.
    library->impl(name, torch::dispatch(c10::DispatchKey::CompositeExplicitAutograd,
                                        torch::CppFunction::makeFromBoxedFunctor(std::make_unique<Kernel>(op))));
    library->impl(name, torch::dispatch(c10::DispatchKey::AutogradCPU,
                                        torch::CppFunction::makeFromBoxedFunction<SkipIdleAutograd>()));
    return library.release();
  } catch (const std::exception& error) {
    TORCH_WARN(error.what());
    return nullptr;
  }
}

extern "C" MSOPGEN_API void msopgen_torch_release(void* library) { delete static_cast<torch::Library*>(library); }
