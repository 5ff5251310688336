// What ONNX Runtime asks of a node: its output shapes, a check when the model loads, and each run.
#ifndef MSOPGEN_ORT_KERNEL_H_
#define MSOPGEN_ORT_KERNEL_H_

#include <atomic>

#include "node.h"

namespace msopgen {
namespace ort {

// The symbolic sizes of a node's inputs, under the numbers by which the host runtime carries them.
class Symbols {
 public:
  int64_t Number(const char* symbol) {
    if (symbol == nullptr || *symbol == 0) return MSOPGEN_UNKNOWN;
    const auto position = std::find(names_.begin(), names_.end(), symbol) - names_.begin();
    if (static_cast<size_t>(position) == names_.size()) names_.push_back(symbol);
    return kFirst - position;
  }

  // ONNX Runtime takes sizes of one name for equal, and a nameless one for the number -1. So each gets its own.
  std::string Name(int64_t size) const {
    static std::atomic<unsigned long> unnamed(0);
    if (size <= kFirst) return names_[static_cast<size_t>(kFirst - size)];
    return size < 0 ? "msopgen_" + std::to_string(unnamed++) : "";
  }

 private:
  enum { kFirst = -3 };
  std::vector<std::string> names_;
};

inline void SetOutputShape(const Operator& op, OrtShapeInferContext* context, size_t index, const MsopgenOutput& output,
                           const Symbols& symbols) {
  std::vector<int64_t> dims(output.dims, output.dims + output.rank);
  if (output.resizable) dims.assign(dims.size(), MSOPGEN_UNKNOWN);
  std::vector<std::string> names;
  for (int64_t& size : dims) {
    names.push_back(symbols.Name(size));
    size = std::max<int64_t>(size, MSOPGEN_UNKNOWN);
  }
  std::vector<const char*> pointers;
  for (const std::string& name : names) pointers.push_back(name.c_str());
  OrtTensorTypeAndShapeInfo* info = nullptr;
  Check(api->CreateTensorTypeAndShapeInfo(&info));
  const OwnedInfo owner(info, api->ReleaseTensorTypeAndShapeInfo);
  Check(api->SetTensorElementType(info, static_cast<ONNXTensorElementDataType>(FromCann(op, output.dtype).onnx)));
  Check(api->SetDimensions(info, dims.data(), dims.size()));
  Check(api->SetSymbolicDimensions(info, pointers.data(), pointers.size()));
  // This fails for an optional output that the node leaves out.
  Succeeds(api->ShapeInferContext_SetOutputTypeShape(context, index, info));
}

inline void InferShapes(const Operator& op, OrtShapeInferContext* context) {
  size_t count = 0;
  Check(api->ShapeInferContext_GetInputCount(context, &count));
  std::vector<OrtTensorTypeAndShapeInfo*> infos(count, nullptr);
  for (size_t i = 0; i < count; ++i) {
    ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    if (Succeeds(api->ShapeInferContext_GetInputTypeShape(context, i, &infos[i]))) {
      Check(api->GetTensorElementType(infos[i], &type));
    }
    if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED) infos[i] = nullptr;  // its name is empty
  }
  Node node(op, context);
  const std::vector<int32_t> ports = node.ShareOut(op.inputs, count, count > 0 && infos.back() != nullptr);
  const Call call = node.NewCall();
  Symbols symbols;
  for (size_t i = 0; i < count; ++i) {
    if (infos[i] == nullptr) continue;
    std::vector<int64_t> dims = DimsOf(infos[i]);
    std::vector<const char*> names(dims.size(), nullptr);
    Check(api->GetSymbolicDimensions(infos[i], names.data(), names.size()));
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis] < 0) dims[axis] = symbols.Number(names[axis]);
    }
    // An input of unknown rank looks like a scalar.
    const int32_t rank = dims.empty() ? MSOPGEN_UNKNOWN : static_cast<int32_t>(dims.size());
    msopgen_add_input(call.get(), ports[i], DTypeOf(op, infos[i]).cann, rank, dims.data(), nullptr);
  }
  CheckStatus(call, msopgen_infer(call.get()));
  for (int32_t i = 0; const MsopgenOutput* output = msopgen_output(call.get(), i); ++i) {
    if (output->rank >= 0) SetOutputShape(op, context, static_cast<size_t>(i), *output, symbols);
  }
}

class Kernel {
 public:
  // Throws if the attributes or the dtypes do not suit the operator, so that the model does not load.
  Kernel(const Operator& op, const OrtKernelInfo* info) : op_(op), node_(op, info) {
    const auto inputs = Declared(info, api->KernelInfo_GetInputCount, api->KernelInfo_GetInputTypeInfo);
    output_dtypes_ = Declared(info, api->KernelInfo_GetOutputCount, api->KernelInfo_GetOutputTypeInfo);
    input_ports_ = node_.ShareOut(op.inputs, inputs.size(), !inputs.empty() && inputs.back() != MSOPGEN_UNKNOWN);
    const bool has_last = !output_dtypes_.empty() && output_dtypes_.back() != MSOPGEN_UNKNOWN;
    output_ports_ = node_.ShareOut(op.outputs, output_dtypes_.size(), has_last);
    const Call call = NewCall();
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == MSOPGEN_UNKNOWN) continue;
      msopgen_add_input(call.get(), input_ports_[i], inputs[i], MSOPGEN_UNKNOWN, nullptr, nullptr);
    }
    CheckStatus(call, msopgen_infer(call.get()));
  }

  // Several threads may run one kernel at once.
  void Compute(OrtKernelContext* context) const {
    const Call call = NewCall();
    Scratch scratch;
    for (size_t i = 0; i < input_ports_.size(); ++i) AddInput(context, i, call, &scratch);
    CheckStatus(call, msopgen_infer(call.get()));
    std::vector<size_t> late;  // the outputs that ONNX Runtime gets after the run, when their shapes are final
    for (int32_t i = 0; MsopgenOutput* output = msopgen_output(call.get(), i); ++i) {
      if (output->rank < 0) Refuse(op_, "the inputs do not tell the shape of an output");
      if (output->resizable || output->input >= 0) {
        late.push_back(static_cast<size_t>(i));
      } else {
        output->data = Allocate(context, static_cast<size_t>(i), *output);
      }
      if (output->data == nullptr) output->data = Reserve(Bytes(*output), &scratch);
    }
    CheckStatus(call, msopgen_run(call.get(), 0));
    for (size_t i : late) {
      const MsopgenOutput& output = *msopgen_output(call.get(), static_cast<int32_t>(i));
      if (void* data = Allocate(context, i, output)) std::memcpy(data, output.data, Bytes(output));
    }
  }

 private:
  using Scratch = std::vector<std::unique_ptr<char[]>>;

  static void* Reserve(size_t bytes, Scratch* scratch) {
    scratch->emplace_back(new char[bytes]);
    return scratch->back().get();
  }

  // The dtype of each tensor of one side, or MSOPGEN_UNKNOWN for one that is left out.
  template <typename Count, typename TypeInfo>
  std::vector<int32_t> Declared(const OrtKernelInfo* info, Count get_count, TypeInfo get_type) const {
    size_t count = 0;
    Check(get_count(info, &count));
    std::vector<int32_t> dtypes(count, MSOPGEN_UNKNOWN);
    for (size_t i = 0; i < count; ++i) {
      OrtTypeInfo* type = nullptr;
      if (!Succeeds(get_type(info, i, &type))) continue;
      const std::unique_ptr<OrtTypeInfo, void (*)(OrtTypeInfo*)> owner(type, api->ReleaseTypeInfo);
      const OrtTensorTypeAndShapeInfo* tensor = nullptr;
      Check(api->CastTypeInfoToTensorInfo(type, &tensor));
      if (tensor == nullptr) Refuse(op_, "its inputs and outputs must be tensors");
      dtypes[i] = DTypeOf(op_, tensor).cann;
    }
    return dtypes;
  }

  // ONNX Runtime allocates by the dtypes in the graph, so the kernel is held to those.
  Call NewCall() const {
    Call call = node_.NewCall();
    for (size_t i = 0; i < output_ports_.size(); ++i) {
      msopgen_expect_output(call.get(), output_ports_[i], output_dtypes_[i], MSOPGEN_UNKNOWN, nullptr);
    }
    return call;
  }

  void AddInput(OrtKernelContext* context, size_t index, const Call& call, Scratch* scratch) const {
    const OrtValue* value = nullptr;
    Check(api->KernelContext_GetInput(context, index, &value));
    if (value == nullptr) return;
    OrtTensorTypeAndShapeInfo* info = nullptr;
    Check(api->GetTensorTypeAndShape(value, &info));
    const OwnedInfo owner(info, api->ReleaseTensorTypeAndShapeInfo);
    const std::vector<int64_t> dims = DimsOf(info);
    const DType& dtype = DTypeOf(op_, info);
    void* data = nullptr;
    Check(api->GetTensorMutableData(const_cast<OrtValue*>(value), &data));
    // An input may be a weight, or the caller's own array.
    if (op_.inputs.ports[static_cast<size_t>(input_ports_[index])].written && data != nullptr) {
      const size_t bytes = Bytes(dtype, dims.data(), dims.size());
      data = std::memcpy(Reserve(bytes, scratch), data, bytes);
    }
    const int32_t rank = static_cast<int32_t>(dims.size());
    msopgen_add_input(call.get(), input_ports_[index], dtype.cann, rank, dims.data(), data);
  }

  // Null if the node leaves the output out, and perhaps if it is empty.
  void* Allocate(OrtKernelContext* context, size_t index, const MsopgenOutput& output) const {
    if (index >= output_dtypes_.size() || output_dtypes_[index] == MSOPGEN_UNKNOWN) return nullptr;
    OrtValue* value = nullptr;
    void* data = nullptr;
    Check(api->KernelContext_GetOutput(context, index, output.dims, static_cast<size_t>(output.rank), &value));
    if (value != nullptr) Check(api->GetTensorMutableData(value, &data));
    return data;
  }

  size_t Bytes(const MsopgenOutput& output) const {
    return Bytes(FromCann(op_, output.dtype), output.dims, static_cast<size_t>(output.rank));
  }

  size_t Bytes(const DType& dtype, const int64_t* dims, size_t rank) const {
    size_t bytes = dtype.bytes;
    for (size_t axis = 0; axis < rank; ++axis) {
      if (dims[axis] < 0 || __builtin_mul_overflow(bytes, static_cast<size_t>(dims[axis]), &bytes)) {
        Refuse(op_, "an output has a size that cannot be allocated");
      }
    }
    return bytes;
  }

  const Operator& op_;
  Node node_;
  std::vector<int32_t> input_ports_, output_ports_, output_dtypes_;
};

}  // namespace ort
}  // namespace msopgen

#endif  // MSOPGEN_ORT_KERNEL_H_
