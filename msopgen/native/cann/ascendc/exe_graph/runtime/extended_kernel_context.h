// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_EXTENDED_KERNEL_CONTEXT_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_EXTENDED_KERNEL_CONTEXT_H_

#include <string>
#include <vector>

#include "exe_graph/runtime/runtime_attrs.h"
#include "exe_graph/runtime/tensor.h"
#include "ge_common/api_error_codes.h"
#include "graph/ge_error_codes.h"

namespace gert {

class AnchorInstanceInfo {
 public:
  AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}
  size_t GetInstanceStart() const { return start_; }
  size_t GetInstanceNum() const { return count_; }

 private:
  size_t start_;
  size_t count_;
};

// The public members exist only in the stand-in, for whoever sets a node up.
class ComputeNodeInfo {
 public:
  const char* GetNodeType() const { return type.c_str(); }
  const char* GetNodeName() const { return type.c_str(); }
  const RuntimeAttrs* GetAttrs() const { return &attrs; }
  size_t GetInputsNum() const { return inputs.size(); }
  size_t GetOutputsNum() const { return outputs.size(); }
  size_t GetIrInputsNum() const { return input_ports.size(); }
  size_t GetIrOutputsNum() const { return output_ports.size(); }
  const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return At(inputs, index); }
  const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return At(outputs, index); }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t port) const { return At(input_ports, port); }
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t port) const { return At(output_ports, port); }

  template <typename Items>
  static auto At(Items& items, size_t index) -> decltype(&items[0]) {
    return index < items.size() ? &items[index] : nullptr;
  }

  std::string type;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  std::vector<AnchorInstanceInfo> input_ports;
  std::vector<AnchorInstanceInfo> output_ports;
  RuntimeAttrs attrs;
};

class ExtendedKernelContext {
 public:
  explicit ExtendedKernelContext(ComputeNodeInfo* node) : node_(node) {}

  const ComputeNodeInfo* GetComputeNodeInfo() const { return node_; }
  const char* GetNodeType() const { return node_->GetNodeType(); }
  const char* GetNodeName() const { return node_->GetNodeName(); }
  const RuntimeAttrs* GetAttrs() const { return node_->GetAttrs(); }
  size_t GetComputeNodeInputNum() const { return node_->GetInputsNum(); }
  size_t GetComputeNodeOutputNum() const { return node_->GetOutputsNum(); }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t port) const { return node_->GetInputInstanceInfo(port); }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t port) const { return node_->GetOutputInstanceInfo(port); }

  const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return InputAt(index); }
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return OutputAt(index); }
  const CompileTimeTensorDesc* GetRequiredInputDesc(size_t port) const { return InputAt(Position(port)); }
  const CompileTimeTensorDesc* GetOptionalInputDesc(size_t port) const { return InputAt(Position(port)); }
  const CompileTimeTensorDesc* GetDynamicInputDesc(size_t port, size_t k) const { return InputAt(Position(port, k)); }

 protected:
  Tensor* InputAt(size_t index) const { return ComputeNodeInfo::At(node_->inputs, index); }
  Tensor* OutputAt(size_t index) const { return ComputeNodeInfo::At(node_->outputs, index); }

  // Of tensor `k` of an input port; past the end if there is none.
  size_t Position(size_t port, size_t k = 0) const {
    const AnchorInstanceInfo* info = GetIrInputInstanceInfo(port);
    return info != nullptr && k < info->GetInstanceNum() ? info->GetInstanceStart() + k : node_->inputs.size();
  }

 private:
  ComputeNodeInfo* node_;
};

}  // namespace gert

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_EXTENDED_KERNEL_CONTEXT_H_
