// A kernel's context as the device builds it, quirks included.
#ifndef MSOPGEN_HOST_CONTEXT_H_
#define MSOPGEN_HOST_CONTEXT_H_

#include "call_state.h"
#include "cpu_kernel.h"

namespace aicpu {

struct HostAccess {
  static Tensor NewTensor(int32_t dtype, const std::vector<int64_t>& dims, void* data) {
    // The graph compiler sets "unknown rank" on every tensor, whatever its shape.
    const TensorShape shape(TensorShape::State{dims, FORMAT_ND, true});
    Tensor tensor(Tensor::State{shape, static_cast<DataType>(dtype), nullptr, 0, nullptr});
    tensor.SetDataSize(static_cast<uint64_t>(tensor.CalcDataSizeByShape()));
    // An empty tensor may have no address on the device.
    if (tensor.NumElements() != 0) tensor.SetData(data);
    return tensor;
  }

  static Tensor Placeholder() {
    Tensor tensor = NewTensor(DT_FLOAT, {}, nullptr);
    tensor.SetDataSize(0);
    return tensor;
  }

  static AttrValue& NewAttr(CpuKernelContext& ctx, const std::string& name) {
    ctx.attrs_.emplace_back(name, std::shared_ptr<AttrValue>(new AttrValue(nullptr)));
    return *ctx.attrs_.back().second;
  }

  static void AddAttr(CpuKernelContext& ctx, const std::string& name, const msopgen::host::Value& value) {
    AttrValue& attr = NewAttr(ctx, name);
    switch (value.kind) {
      case MSOPGEN_INT: return attr.SetInt(value.ints[0]);
      case MSOPGEN_FLOAT: return attr.SetFloat(value.floats[0]);
      case MSOPGEN_BOOL: return attr.SetBool(value.ints[0] != 0);
      case MSOPGEN_STRING: return attr.SetString(value.strings[0]);
      case MSOPGEN_TYPE: return attr.SetDataType(static_cast<DataType>(value.ints[0]));
      case MSOPGEN_LIST_INT: return attr.SetListInt(value.ints);
      case MSOPGEN_LIST_FLOAT: return attr.SetListFloat(value.floats);
      case MSOPGEN_LIST_STRING: return attr.SetListString(value.strings);
      case MSOPGEN_LIST_TYPE:
        for (int64_t dtype : value.ints) attr.AddListDataType(static_cast<DataType>(dtype));
        return;
      case MSOPGEN_LIST_LIST_INT:  // arrives as shapes
        for (const std::vector<int64_t>& list : value.lists) attr.AddListTensorShape()->SetDimSizes(list);
        return;
      default:  // a list of bools arrives empty
        return;
    }
  }

  static void Fill(CpuKernelContext& ctx, const MsopgenCall& call) {
    ctx.op_type_ = call.op_type;
    const msopgen::host::Signature* op = call.signature;
    size_t next = 0;
    // Without placeholders an absent input is dropped, and the later ones move down.
    const auto skip_to = [&](size_t port) {
      for (; op != nullptr && call.placeholders && next < port; ++next) {
        if (op->inputs[next].presence == msopgen::host::kOptional) ctx.inputs_.push_back(Placeholder());
      }
    };
    ctx.inputs_.reserve(call.inputs.size());
    for (const msopgen::host::Argument& input : call.inputs) {
      skip_to(static_cast<size_t>(input.port));
      next = static_cast<size_t>(input.port) + 1;
      if (input.ranked) ctx.inputs_.push_back(NewTensor(input.dtype, input.dims, input.data));
      if (!input.ranked && call.placeholders) ctx.inputs_.push_back(Placeholder());
    }
    if (op != nullptr) skip_to(op->inputs.size());
    for (const msopgen::host::Result& output : call.outputs) {
      ctx.outputs_.push_back(NewTensor(output.view.dtype, output.dims, output.view.data));
    }
    ctx.attrs_.reserve(call.attrs.size() + 1);
    for (const auto& attr : call.attrs) {
      AddAttr(ctx, attr.first, attr.second);
      if (attr.second.kind == MSOPGEN_LIST_LIST_INT) PassLists(ctx, call, attr.first, attr.second.lists);
    }
    if (op != nullptr) NewAttr(ctx, "msopgen_signature").SetString(call.signature_text);
  }

  // The graph compiler drops them if a number is negative, and a generated prototype leaves a flat copy.
  static void PassLists(CpuKernelContext& ctx, const MsopgenCall& call, const std::string& name,
                        const std::vector<std::vector<int64_t>>& lists) {
    std::vector<int64_t> flat;
    for (const std::vector<int64_t>& list : lists) {
      flat.push_back(static_cast<int64_t>(list.size()));
      for (int64_t number : list) {
        if (number < 0 && call.as_device) ctx.attrs_.back().second = nullptr;
        flat.push_back(number);
      }
    }
    if (call.signature != nullptr) NewAttr(ctx, "msopgen_flat_" + name).SetListInt(flat);
  }

  static const std::vector<int64_t>& Dims(const Tensor& tensor) { return tensor.state_->shape.state_->dims; }
  static std::shared_ptr<std::vector<char>> Owned(const Tensor& tensor) { return tensor.state_->owned; }
  static const std::string& Missed(const CpuKernelContext& ctx) { return ctx.missed_; }
  static const std::string& Log(const CpuKernelContext& ctx) { return ctx.log_; }
};

}  // namespace aicpu

#endif  // MSOPGEN_HOST_CONTEXT_H_
