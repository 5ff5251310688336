// What the device does around a kernel: build its context, quirks included, run its blocks, and collect the shapes.
#ifndef MSOPGEN_HOST_EXECUTE_H_
#define MSOPGEN_HOST_EXECUTE_H_

#include <cstdlib>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include "call_state.h"
#include "cpu_kernel.h"
#include "workers.h"

namespace aicpu {

struct HostAccess {
  static Tensor NewTensor(int32_t dtype, const std::vector<int64_t>& dims, void* data) {
    // The graph compiler sets "unknown rank" on every tensor, whatever its shape.
    const TensorShape shape(TensorShape::State{dims, FORMAT_ND, true});
    Tensor tensor(Tensor::State{shape, static_cast<DataType>(dtype), nullptr, 0});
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

  static void AddAttr(CpuKernelContext& ctx, const std::string& name, const msopgen::host::Value& value) {
    ctx.attrs_.emplace_back(name, std::shared_ptr<AttrValue>(new AttrValue(nullptr)));
    AttrValue& attr = *ctx.attrs_.back().second;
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
    for (const auto& attr : call.attrs) AddAttr(ctx, attr.first, attr.second);
  }

  static const std::vector<int64_t>& Dims(const Tensor& tensor) { return tensor.state_->shape.state_->dims; }
  static const std::string& Log(const CpuKernelContext& ctx) { return ctx.log_; }
};

}  // namespace aicpu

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
  }

  // By the codes of status.h.
  MsopgenCause Cause() const {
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

// As on the device, the size of the first input limits the blocks, and a data-dependent shape rules them out.
inline size_t BlockCount(const MsopgenCall& call, int64_t threads) {
  if (!call.parallel || call.inputs.empty()) return 1;
  for (const Result& output : call.outputs) {
    if (output.view.resizable && call.signature != nullptr) return 1;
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
    const auto number = [](size_t value) { return Value{MSOPGEN_INT, {static_cast<int64_t>(value)}, {}, {}, {}}; };
    aicpu::HostAccess::AddAttr(blocks[id].ctx, "block_id", number(id));
    aicpu::HostAccess::AddAttr(blocks[id].ctx, "block_num", number(blocks.size()));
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
    TakeShape(call, *blocks[0].ctx.Output(static_cast<uint32_t>(i)), &call.outputs[i]);
  }
}

}  // namespace host
}  // namespace msopgen

#endif  // MSOPGEN_HOST_EXECUTE_H_
