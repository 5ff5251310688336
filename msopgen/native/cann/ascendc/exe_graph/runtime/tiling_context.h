// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TILING_CONTEXT_H_
#define MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TILING_CONTEXT_H_

#include "exe_graph/runtime/extended_kernel_context.h"
#include "exe_graph/runtime/tiling_data.h"
#include "platform/platform_infos_def.h"

namespace gert {

struct Stride : Shape {
  int64_t GetStride(size_t axis) const { return GetDim(axis); }
};

class TilingContext : public ExtendedKernelContext {
 public:
  TilingContext(ComputeNodeInfo* node, fe::PlatFormInfos* platform, const void* compile_info = nullptr)
      : ExtendedKernelContext(node), platform_(platform), compile_info_(compile_info) {}

  const StorageShape* GetInputShape(size_t index) const { return ShapeOf(InputAt(index)); }
  const StorageShape* GetRequiredInputShape(size_t port) const { return GetInputShape(Position(port)); }
  const StorageShape* GetOptionalInputShape(size_t port) const { return GetInputShape(Position(port)); }
  const StorageShape* GetDynamicInputShape(size_t port, size_t k) const { return GetInputShape(Position(port, k)); }
  const StorageShape* GetOutputShape(size_t index) const { return ShapeOf(OutputAt(index)); }

  const Tensor* GetInputTensor(size_t index) const { return InputAt(index); }
  const Tensor* GetRequiredInputTensor(size_t port) const { return InputAt(Position(port)); }
  const Tensor* GetOptionalInputTensor(size_t port) const { return InputAt(Position(port)); }
  const Tensor* GetDynamicInputTensor(size_t port, size_t k) const { return InputAt(Position(port, k)); }

  fe::PlatFormInfos* GetPlatformInfo() const { return platform_; }
  int32_t GetDeterministic() const { return 0; }
  int32_t GetDeterministicLevel() const { return 0; }
  // Tensors are always contiguous here.
  bool InputIsView(size_t) const { return false; }
  bool OutputIsView(size_t) const { return false; }
  const Stride* GetInputStride(size_t) const { return nullptr; }
  const Stride* GetOutputStride(size_t) const { return nullptr; }
  const Stride* GetRequiredInputStride(size_t) const { return nullptr; }
  const Stride* GetOptionalInputStride(size_t) const { return nullptr; }
  const void* GetCompileInfo() const { return compile_info_; }
  template <typename T>
  const T* GetCompileInfo() const { return static_cast<const T*>(compile_info_); }

  ge::graphStatus SetBlockDim(uint32_t count) { return Set(blocks_, count); }
  ge::graphStatus SetSimdNumBlocks(uint32_t count) { return Set(blocks_, count); }
  ge::graphStatus SetAicpuBlockDim(uint32_t count) { return Set(aicpu_blocks_, count); }
  ge::graphStatus SetTilingKey(uint64_t key) { return Set(key_, key); }
  ge::graphStatus SetScheduleMode(uint32_t mode) { return Set(schedule_mode_, mode); }
  ge::graphStatus SetLocalMemorySize(uint32_t bytes) { return Set(local_memory_, bytes); }
  ge::graphStatus SetDynUBufSize(uint32_t bytes) { return Set(local_memory_, bytes); }
  ge::graphStatus SetNeedAtomic(bool atomic) { return Set(atomic_, atomic); }
  uint32_t GetBlockDim() const { return blocks_; }
  uint32_t GetSimdNumBlocks() const { return blocks_; }
  uint32_t GetAicpuBlockDim() const { return aicpu_blocks_; }
  uint64_t GetTilingKey() const { return key_; }
  uint32_t GetScheduleMode() const { return schedule_mode_; }
  uint32_t GetLocalMemorySize() const { return local_memory_; }
  bool NeedAtomic() const { return atomic_; }

  TilingData* GetRawTilingData() { return &tiling_; }

  template <typename T>
  T* GetTilingData() {
    if (tiling_.GetCapacity() < sizeof(T)) return nullptr;
    tiling_.SetDataSize(sizeof(T));
    return static_cast<T*>(tiling_.GetData());
  }

  size_t GetWorkspaceNum() const { return workspace_count_; }
  size_t* GetWorkspaceSizes(size_t count) {
    if (count > kMaxWorkspaces) return nullptr;
    workspace_count_ = count;
    return workspaces_;
  }

 private:
  static constexpr size_t kMaxWorkspaces = 16;

  static const StorageShape* ShapeOf(const Tensor* tensor) { return tensor == nullptr ? nullptr : &tensor->GetShape(); }

  template <typename T>
  static ge::graphStatus Set(T& member, T value) {
    member = value;
    return ge::GRAPH_SUCCESS;
  }

  fe::PlatFormInfos* platform_;
  const void* compile_info_;
  TilingData tiling_;
  size_t workspaces_[kMaxWorkspaces] = {};
  size_t workspace_count_ = 0;
  uint64_t key_ = 0;
  uint32_t blocks_ = 0;
  uint32_t aicpu_blocks_ = 0;
  uint32_t schedule_mode_ = 0;
  uint32_t local_memory_ = 0;
  bool atomic_ = false;
};

}  // namespace gert

#endif  // MSOPGEN_STANDIN_EXE_GRAPH_RUNTIME_TILING_CONTEXT_H_
