// From CANN's flat, nameless lists of tensors back to the operator's ports.
#ifndef MSOPGEN_PORTS_H_
#define MSOPGEN_PORTS_H_

#include "cpu_context.h"
#include "tensor.h"

namespace msopgen {

enum Presence { kRequired, kOptional, kDynamic };

// Who states an output's shape: the graph, or the kernel through Resize().
enum Sizing { kFixed, kMayResize, kMustResize };

struct Port {
  Port(const char* port_name, Presence port_presence = kRequired, Sizing port_sizing = kFixed)
      : name(port_name), presence(port_presence), sizing(port_sizing) {}

  const char* name;
  Presence presence;
  Sizing sizing;
};

namespace detail {

// A port with its tensors. An absent optional port has one, without data.
struct BoundPort {
  Port port;
  std::vector<Slot> slots;
};

// How many of `total` tensors belong to each port. `stated` is what the prototype counted, if it had to.
inline Shape Layout(const char* side, const std::vector<Port>& ports, Shape stated, int64_t total) {
  Shape counts(ports.size(), 1);
  int64_t left = total;
  int64_t optional = 0;
  int64_t dynamic = 0;
  for (const Port& port : ports) {
    left -= port.presence == kRequired;
    optional += port.presence == kOptional;
    dynamic += port.presence == kDynamic;
  }
  const bool is_stated = stated.size() == ports.size();
  if (!is_stated && dynamic + optional > 1 && (dynamic > 0 || (left > 0 && left < optional))) {
    Raise(Invalid("cannot tell which ports the ", total, " ", side, " belong to: the prototype did not count them"));
  }
  // An absent optional input keeps its place under opInfo.optionalInputPlaceholder. Older toolkits drop it.
  for (bool keeps_place : {true, false}) {
    int64_t sum = 0;
    for (size_t i = 0; i < ports.size(); ++i) {
      if (ports[i].presence == kOptional) counts[i] = keeps_place || (is_stated && stated[i] > 0);
      if (ports[i].presence == kDynamic) counts[i] = is_stated ? stated[i] : left;
      sum += counts[i];
    }
    if (sum == total && Count(counts) >= 0) return counts;
  }
  Raise(Invalid("got ", total, " ", side, ", which does not fit the operator's ports"));
}

inline Slot Absent(const Port& port) {
  return Slot{port.name, nullptr, aicpu::DT_UNDEFINED, nullptr, Shape(), 0, 0, false, false};
}

inline Slot Bind(const Port& port, aicpu::Tensor* tensor) {
  const std::shared_ptr<aicpu::TensorShape> shape = tensor == nullptr ? nullptr : tensor->GetTensorShape();
  if (shape == nullptr) Raise(Invalid(port.name, " is missing"));
  Slot slot{port.name, tensor, tensor->GetDataType(), tensor->GetData(), shape->GetDimSizes(), 0, 0, false, false};
  slot.size = slot.capacity = Count(slot.shape);
  slot.resizable = port.sizing != kFixed;
  // A placeholder has an element but no data. An empty tensor has neither, and is present.
  if (slot.data == nullptr && slot.size != 0) {
    if (port.presence == kOptional) return Absent(port);
    Raise(Invalid(port.name, " has shape ", slot.shape, " but no data"));
  }
  if (slot.size < 0) Raise(Invalid(port.name, " has shape ", slot.shape, ", which is not fully known"));
  // Sizes of one byte are left out, since CANN gives that for packed dtypes too.
  const int element = aicpu::GetSizeByDataType(slot.dtype);
  if (element > 1 && tensor->GetDataSize() / static_cast<uint64_t>(element) < static_cast<uint64_t>(slot.size)) {
    Raise(Invalid(port.name, " has ", tensor->GetDataSize(), " bytes, too few for ", slot.dtype, slot.shape));
  }
  return slot;
}

inline void BindSide(aicpu::CpuKernelContext& ctx, bool inputs, const std::vector<Port>& ports, const Shape& stated,
                     std::vector<BoundPort>* bound) {
  const Shape counts = inputs ? Layout("inputs", ports, stated, ctx.GetInputsSize())
                              : Layout("outputs", ports, stated, ctx.GetOutputsSize());
  uint32_t next = 0;
  for (size_t i = 0; i < ports.size(); ++i) {
    bound->push_back(BoundPort{ports[i], std::vector<Slot>()});
    std::vector<Slot>& slots = bound->back().slots;
    for (int64_t k = 0; k < counts[i]; ++k, ++next) {
      slots.push_back(Bind(ports[i], inputs ? ctx.Input(next) : ctx.Output(next)));
    }
    if (slots.empty() && ports[i].presence == kOptional) slots.push_back(Absent(ports[i]));
  }
}

}  // namespace detail
}  // namespace msopgen

#endif  // MSOPGEN_PORTS_H_
