// What the device does around a kernel: run its blocks, and collect the outputs.
#ifndef MSOPGEN_HOST_EXECUTE_H_
#define MSOPGEN_HOST_EXECUTE_H_

#include <cstdlib>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include "context.h"
#include "proof.h"
#include "workers.h"

namespace msopgen {
namespace host {

// One run of the kernel, with a context and a kernel object of its own.
struct BlockRun {
  BlockRun() : ctx(aicpu::DEVICE), status(0) {}

  void Run(const aicpu::KERNEL_CREATOR_FUN* create) {
    try {
      status = (*create)()->Compute(ctx);
      if (status != 0) error = "the kernel returned status " + std::to_string(static_cast<int32_t>(status));
    } catch (const std::exception& thrown) {
      error = std::string("the kernel threw an exception: ") + thrown.what();
    } catch (...) {
      error = "the kernel threw an exception";
    }
    const std::string& missed = aicpu::HostAccess::Missed(ctx);
    if (missed.empty()) return;
    status = 2;
    error = "CANN would drop attribute " + missed + ", since it holds a negative number; a kernel that " +
            "`msopgen update` has brought up to date reads the prototype's flat copy";
  }

  // By the codes of status.h and dispatch.h.
  MsopgenCause Cause() const {
    if (status == 116) return MSOPGEN_STALE;
    return status == 1 ? MSOPGEN_REFUSED : status == 38 ? MSOPGEN_NOT_IMPLEMENTED : MSOPGEN_OTHER;
  }

  aicpu::CpuKernelContext ctx;
  uint32_t status;
  std::string error;
};

inline int64_t DefaultThreads() {
  const char* chosen = std::getenv("MSOPGEN_THREADS");
  if (chosen != nullptr && std::atoi(chosen) > 0) return std::atoi(chosen);
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::thread::hardware_concurrency();
}

// The size of the first input limits the blocks. A device splits even a kernel that sizes its own output.
inline size_t BlockCount(const MsopgenCall& call, int64_t threads) {
  if (!call.parallel || call.inputs.empty()) return 1;
  for (const Result& output : call.outputs) {
    if (output.view.resizable && call.signature != nullptr && !call.as_device) return 1;
  }
  const int64_t size = rules::Numel(call.inputs[0].shape()).value;
  const int64_t wanted = threads > 0 ? threads : DefaultThreads();
  const int64_t count = size < wanted ? size : wanted;
  return static_cast<size_t>(count < 1 ? 1 : count);
}

inline std::string OutputName(const MsopgenCall& call, const Result& output) {
  const size_t port = static_cast<size_t>(output.view.port);
  return "output " + (call.signature != nullptr ? call.signature->outputs[port].name : std::to_string(port));
}

inline void CheckMemory(const MsopgenCall& call) {
  const auto is_ready = [](const std::vector<int64_t>& dims, const void* data) {
    bool empty = false;
    for (int64_t dim : dims) {
      if (dim < 0) return false;
      empty = empty || dim == 0;
    }
    return empty || data != nullptr;
  };
  if (!call.inferred) throw Failure{MSOPGEN_BAD_ARGUMENT, "msopgen_infer must come before msopgen_run"};
  for (const Argument& input : call.inputs) {
    // A kernel with no definition is told of an absent input by one with no rank.
    if (input.ranked ? !is_ready(input.dims, input.data) : call.signature != nullptr) {
      throw Failure{MSOPGEN_BAD_ARGUMENT, "an input has no data, or a size that is not known"};
    }
  }
  for (const Result& output : call.outputs) {
    if (output.view.rank < 0 || !is_ready(output.dims, output.view.data)) {
      throw Failure{MSOPGEN_BAD_SHAPE, OutputName(call, output) + " has no memory, or a size that is not known",
                    MSOPGEN_UNKNOWN_SIZE};
    }
  }
}

// Like a graph, it gives a string output room for its heads. A generated kernel then asks for more.
inline void ReserveHeads(MsopgenCall& call) {
  for (Result& output : call.outputs) {
    if (output.view.dtype != aicpu::DT_STRING || output.view.data != nullptr || output.view.rank < 0) continue;
    const rules::Dim count = rules::Numel(rules::Shape::Of(output.dims));
    if (!count.known || count.value > INT64_MAX / 16) continue;
    call.strings.push_back(std::make_shared<std::vector<char>>(static_cast<size_t>(count.value) * 16));
    output.view.data = call.strings.back()->data();
  }
}

inline void TakeStrings(MsopgenCall& call, const aicpu::Tensor& tensor, Result* output) {
  if (const std::shared_ptr<std::vector<char>> owned = aicpu::HostAccess::Owned(tensor)) {
    call.strings.push_back(owned);
    output->view.data = owned->data();
  } else if (output->view.input < 0) {
    const int64_t* heads = static_cast<const int64_t*>(output->view.data);
    for (int64_t i = 0; i < tensor.NumElements(); ++i) {
      if (heads[2 * i] == 0 && heads[2 * i + 1] == 0) continue;
      throw Failure{MSOPGEN_KERNEL_FAILED, "the strings of " + OutputName(call, *output) + " lie outside its memory"};
    }
  }
}

inline void TakeShape(const MsopgenCall& call, const aicpu::Tensor& tensor, Result* output) {
  const std::vector<int64_t>& stated = aicpu::HostAccess::Dims(tensor);
  if (stated == output->dims) return;
  const rules::Shape room = rules::Shape::Of(output->dims);
  // The device writes the new sizes over the old ones, so a shorter shape keeps the old trailing sizes.
  std::vector<int64_t> dims = output->dims;
  for (size_t axis = 0; axis < stated.size() && axis < dims.size(); ++axis) dims[axis] = stated[axis];
  const rules::Dim size = rules::Numel(rules::Shape::Of(dims));
  const char* fault = !output->view.resizable      ? ", but its rule fixes it at "
                      : stated.size() > dims.size() ? ", but must keep the rank of "
                      : !size.known || size.value > rules::Numel(room).value ? ", which does not fit into "
                                                                             : nullptr;
  if (fault != nullptr) {
    throw Failure{MSOPGEN_KERNEL_FAILED, "the kernel gave " + OutputName(call, *output) + " the shape " +
                                             rules::Shape::Values(stated).Text() + fault + room.Text()};
  }
  for (size_t axis = 0; axis < dims.size(); ++axis) output->dims[axis] = dims[axis];
}

inline void Execute(MsopgenCall& call, int64_t threads) {
  ReserveHeads(call);
  CheckMemory(call);
  const aicpu::KERNEL_CREATOR_FUN* create = nullptr;
  for (const auto& kernel : aicpu::HostKernels()) {
    if (create == nullptr && kernel.first == call.op_type) create = &kernel.second;
  }
  if (create == nullptr) throw Failure{MSOPGEN_KERNEL_FAILED, "no REGISTER_CPU_KERNEL names this operator"};

  std::vector<BlockRun> blocks(BlockCount(call, threads));
  for (size_t id = 0; id < blocks.size(); ++id) {
    aicpu::HostAccess::Fill(blocks[id].ctx, call);
    if (blocks.size() == 1) break;  // a single block gets neither attribute
    aicpu::HostAccess::NewAttr(blocks[id].ctx, "block_id").SetInt(static_cast<int64_t>(id));
    aicpu::HostAccess::NewAttr(blocks[id].ctx, "block_num").SetInt(static_cast<int64_t>(blocks.size()));
  }
  Workers::Run(blocks.size(), [&](size_t id) { blocks[id].Run(create); });

  call.log.clear();
  for (const BlockRun& block : blocks) {
    // Blocks that fail a check of the arguments all say the same.
    const std::string& log = aicpu::HostAccess::Log(block.ctx);
    if (log != call.log) call.log += log;
  }
  for (const BlockRun& block : blocks) {
    if (!block.error.empty()) throw Failure{MSOPGEN_KERNEL_FAILED, block.error, block.Cause()};
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    const aicpu::Tensor& tensor = *blocks[0].ctx.Output(static_cast<uint32_t>(i));
    TakeShape(call, tensor, &call.outputs[i]);
    if (call.outputs[i].view.dtype == aicpu::DT_STRING) TakeStrings(call, tensor, &call.outputs[i]);
  }
}

}  // namespace host
}  // namespace msopgen

#endif  // MSOPGEN_HOST_EXECUTE_H_
