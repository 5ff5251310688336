// One run of a kernel, as the generated <operator>_args.h drives it. Ports are numbered inputs first, then outputs.
#ifndef MSOPGEN_CALL_H_
#define MSOPGEN_CALL_H_

#include <cstring>
#include <exception>
#include <initializer_list>

#include "attrs.h"
#include "cpu_kernel.h"
#include "loops.h"
#include "ports.h"

// Toolkits before 2023 have no log for custom kernels.
#if __has_include("cust_cpu_utils.h")
#include <cstdarg>

#include "cust_cpu_utils.h"
#endif

namespace msopgen {

enum Parallelism { kSerial, kParallel };

// Its longer functions are templates only so that a build can compile them once, with `extern template`.
class Call {
 public:
  Call(aicpu::CpuKernelContext& ctx, Parallelism parallelism, std::initializer_list<Port> inputs,
       std::initializer_list<Port> outputs)
      : context(ctx), block(Block{0, 1}) {
    Bind(parallelism, inputs, outputs);
  }

  // The first row that has the dtypes of the ports: one dtype for each, and an absent port fits any.
  template <typename = void>
  size_t Match(std::initializer_list<size_t> ports,
               std::initializer_list<std::initializer_list<aicpu::DataType>> rows) const;

  // For a port whose tensors each have a dtype of their own.
  template <typename = void>
  void MatchEach(size_t port, const std::vector<aicpu::DataType>& allowed) const;

  // The kernel sees an in-place port once, as the output. If the graph gave it other memory, the input is copied there.
  template <typename = void>
  void InPlace(size_t input, size_t output) const;

  detail::Slot* One(size_t port) { return &ports_[port].slots[0]; }

  template <typename Views>
  Views All(size_t port) {
    Views views;
    for (detail::Slot& slot : ports_[port].slots) views.emplace_back(&slot);
    return views;
  }

  int64_t Count(size_t port) const { return static_cast<int64_t>(ports_[port].slots.size()); }

  std::vector<aicpu::DataType> DTypes(size_t port) const {
    std::vector<aicpu::DataType> dtypes;
    for (const detail::Slot& slot : ports_[port].slots) {
      if (slot.tensor != nullptr) dtypes.push_back(slot.dtype);
    }
    return dtypes;
  }

  // A data-dependent output that kept its upper bound would hand uninitialised elements to the next operator.
  template <typename = void>
  Status Finish(const Status& status) const;

  aicpu::CpuKernelContext& context;
  Block block;

 private:
  template <typename = void>
  void Bind(Parallelism parallelism, std::initializer_list<Port> inputs, std::initializer_list<Port> outputs);

  std::vector<detail::BoundPort> ports_;
};

template <typename>
void Call::Bind(Parallelism parallelism, std::initializer_list<Port> inputs, std::initializer_list<Port> outputs) {
  aicpu::CpuKernelContext& ctx = context;
  if (parallelism == kParallel) block = Block{Attr<int64_t>(ctx, "block_id", 0), Attr<int64_t>(ctx, "block_num", 1)};
  if (block.id < 0 || block.id >= block.count) detail::Raise(Invalid("got block ", block.id, " of ", block.count));

  Shape input_counts = Attr(ctx, "msopgen_port_counts", Shape());
  Shape output_counts;
  if (input_counts.size() == inputs.size() + outputs.size()) {
    output_counts.assign(input_counts.begin() + static_cast<int64_t>(inputs.size()), input_counts.end());
    input_counts.resize(inputs.size());
  }
  ports_.reserve(inputs.size() + outputs.size());
  detail::BindSide(ctx, true, inputs, input_counts, &ports_);
  detail::BindSide(ctx, false, outputs, output_counts, &ports_);
}

template <typename>
size_t Call::Match(std::initializer_list<size_t> ports,
                   std::initializer_list<std::initializer_list<aicpu::DataType>> rows) const {
  for (const auto& row : rows) {
    bool fits = true;
    const aicpu::DataType* wanted = row.begin();
    for (size_t port : ports) {
      for (const detail::Slot& slot : ports_[port].slots) {
        fits = fits && (slot.tensor == nullptr || slot.dtype == *wanted);
      }
      ++wanted;
    }
    if (fits) return static_cast<size_t>(&row - rows.begin());
  }
  const std::vector<std::vector<aicpu::DataType>> listed(rows.begin(), rows.end());
  std::vector<std::string> names;
  std::vector<aicpu::DataType> dtypes;
  for (size_t port : ports) {
    names.push_back(ports_[port].port.name);
    for (aicpu::DataType dtype : DTypes(port)) dtypes.push_back(dtype);
  }
  detail::Raise(Invalid("dtypes ", dtypes, " of ", names, " are not one of ", listed));
}

template <typename>
void Call::MatchEach(size_t port, const std::vector<aicpu::DataType>& allowed) const {
  for (aicpu::DataType dtype : DTypes(port)) {
    bool fits = false;
    for (aicpu::DataType choice : allowed) fits = fits || dtype == choice;
    if (!fits) detail::Raise(Invalid("dtype ", dtype, " in ", ports_[port].port.name, " is not one of ", allowed));
  }
}

template <typename>
void Call::InPlace(size_t input, size_t output) const {
  const std::vector<detail::Slot>& from = ports_[input].slots;
  const std::vector<detail::Slot>& to = ports_[output].slots;
  const char* name = ports_[output].port.name;
  if (from.size() != to.size()) detail::Raise(Invalid(name, " is in place, but its two counts differ"));
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i].tensor == nullptr || to[i].tensor == nullptr) continue;
    if (from[i].shape != to[i].shape) {
      detail::Raise(Invalid(name, " is in place, but has shapes ", from[i].shape, " and ", to[i].shape));
    }
    if (from[i].data == to[i].data || from[i].size == 0) continue;
    if (block.count > 1) detail::Raise(Invalid(name, " is in place and parallel, but has two buffers"));
    const uint64_t sizes[] = {from[i].tensor->GetDataSize(), to[i].tensor->GetDataSize()};
    std::memcpy(to[i].data, from[i].data, sizes[sizes[1] < sizes[0]]);
  }
}

template <typename>
Status Call::Finish(const Status& status) const {
  if (!status.ok()) return status;
  for (const detail::BoundPort& bound : ports_) {
    for (const detail::Slot& slot : bound.slots) {
      if (bound.port.sizing == kMustResize && slot.tensor != nullptr && !slot.resized) {
        return Failed("the size of ", slot.name, " depends on the data: call args.", slot.name, ".Resize({...})");
      }
    }
  }
  return status;
}

// What the arguments of every operator have.
struct CommonArgs {
  explicit CommonArgs(const Call& call) : context(call.context), block(call.block) {}

  aicpu::CpuKernelContext& context;
  Block block;
};

// Runs the body, logs its failure, and lets no exception into CANN.
template <typename = void>
uint32_t Invoke(aicpu::CpuKernelContext& ctx, Status (*body)(aicpu::CpuKernelContext&)) {
  Status status = Ok();
  try {
    status = body(ctx);
  } catch (const Status& raised) {
    status = raised;
  } catch (const std::exception& error) {
    status = Failed("exception: ", error.what());
  } catch (...) {
    status = Failed("an unknown exception");
  }
  if (!status.ok()) {
#ifdef CUST_KERNEL_LOG_ERROR
    using aicpu::CustCpuKernelUtils;
    CUST_KERNEL_LOG_ERROR(ctx, "%s: %s", ctx.GetOpType().c_str(), status.message.c_str());
#else
    std::fprintf(stderr, "%s: %s\n", ctx.GetOpType().c_str(), status.message.c_str());
#endif
  }
  return status.code;
}

}  // namespace msopgen

#endif  // MSOPGEN_CALL_H_
