#ifndef MSOPGEN_HOST_CPU_CONTEXT_H_
#define MSOPGEN_HOST_CPU_CONTEXT_H_

#include <string>
#include <unordered_map>
#include <vector>

#include "cpu_attr_value.h"
#include "cpu_tensor.h"
#include "cpu_types.h"

namespace aicpu {

class NodeDef;

// An index out of range and a missing attribute give null.
class CpuKernelContext {
 public:
  explicit CpuKernelContext(DeviceType) {}
  CpuKernelContext(const CpuKernelContext&) = delete;
  CpuKernelContext& operator=(const CpuKernelContext&) = delete;

  // The public API has no way to make a NodeDef, so there is no valid argument.
  uint32_t Init(NodeDef*) { return 1; }

  std::string GetOpType() const { return op_type_; }
  uint32_t GetInputsSize() const { return static_cast<uint32_t>(inputs_.size()); }
  uint32_t GetOutputsSize() const { return static_cast<uint32_t>(outputs_.size()); }
  Tensor* Input(uint32_t index) const { return index < inputs_.size() ? &inputs_[index] : nullptr; }
  Tensor* Output(uint32_t index) const { return index < outputs_.size() ? &outputs_[index] : nullptr; }

  AttrValue* GetAttr(std::string name) const {
    for (const auto& attr : attrs_) {
      if (attr.first != name) continue;
      if (attr.second == nullptr) missed_ = name;
      return attr.second.get();
    }
    return nullptr;
  }

 private:
  friend class CustCpuKernelUtils;
  friend struct HostAccess;

  std::string op_type_;
  mutable std::vector<Tensor> inputs_;
  mutable std::vector<Tensor> outputs_;
  std::vector<std::pair<std::string, std::shared_ptr<AttrValue>>> attrs_;  // null for one that was dropped
  mutable std::string missed_;  // a dropped attribute that the kernel asked for
  std::string log_;
};

}  // namespace aicpu

#endif  // MSOPGEN_HOST_CPU_CONTEXT_H_
