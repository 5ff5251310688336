// A node of a model: its attributes, and which port each of its tensors belongs to.
#ifndef MSOPGEN_ORT_NODE_H_
#define MSOPGEN_ORT_NODE_H_

#include <algorithm>
#include <cstring>

#include "attributes.h"

namespace msopgen {
namespace ort {

using Call = std::unique_ptr<MsopgenCall, void (*)(MsopgenCall*)>;

class Node {
 public:
  // `source` is an OrtKernelInfo or an OrtShapeInferContext.
  template <typename Source>
  Node(const Operator& op, const Source* source) : op_(op) {
    for (const Attr& attr : op.attrs) {
      const Stated stated = Read(source, attr.name);
      if (stated.type != Stated::kAbsent) values_.push_back(Decode(op, attr, stated));
    }
    static const Attr kPortCounts{"msopgen_port_counts", MSOPGEN_LIST_INT};
    const Stated stated = Read(source, kPortCounts.name);
    if (stated.type == Stated::kAbsent) return;
    port_counts_ = Decode(op, kPortCounts, stated).ints;
    if (port_counts_.size() != op.inputs.ports.size() + op.outputs.ports.size()) {
      Refuse(op, "attribute msopgen_port_counts must have one number for each input and output");
    }
  }

  // The port of each tensor, as the CANN plugin shares them out. `last_present` is whether the last one has a name.
  std::vector<int32_t> ShareOut(const Side& side, size_t tensors, bool last_present) {
    const size_t first = &side == &op_.inputs ? 0 : op_.inputs.ports.size();
    std::vector<int64_t> counts;
    std::vector<const Port*> open;
    int64_t left = static_cast<int64_t>(tensors), required = 0;
    for (const Port& port : side.ports) {
      counts.push_back(port.presence == kDynamic ? StatedCount(port, first + counts.size()) : 1);
      if (counts.back() < 0) open.push_back(&port);
      left -= std::max<int64_t>(0, std::min<int64_t>(counts.back(), static_cast<int64_t>(tensors) + 1));
      required += port.presence == kRequired;
    }
    const std::string subject = "its " + std::to_string(tensors) + (first == 0 ? " input" : " output") + " tensors";
    for (const Port* port : open) {
      const bool alike = port == open[0] || (port->count && open[0]->count && !std::strcmp(port->count, open[0]->count));
      if (!alike || (side.ports.back().presence == kOptional && last_present && static_cast<int64_t>(tensors) > required)) {
        Refuse(op_, subject + " can be shared out in several ways: state the length of " + open[0]->name);
      }
    }
    std::vector<int32_t> ports;
    for (size_t port = 0; port < counts.size(); ++port) {
      const int64_t count = counts[port] >= 0 ? counts[port] : std::max<int64_t>(left, 0) / static_cast<int64_t>(open.size());
      const bool fits = count <= static_cast<int64_t>(tensors - ports.size());
      if (!fits && side.ports[port].presence != kOptional) Refuse(op_, subject + " do not fit its ports");
      if (fits) ports.insert(ports.end(), static_cast<size_t>(count), static_cast<int32_t>(port));
      Derive(side.ports[port].count, count);
    }
    if (ports.size() != tensors) Refuse(op_, subject + " do not fit its ports");
    return ports;
  }

  // With the attributes set.
  Call NewCall() const {
    Call call(msopgen_new(op_.op_type), msopgen_delete);
    for (const Value& value : values_) value.SetOn(call.get());
    return call;
  }

 private:
  const Value* Find(const char* name) const {
    for (const Value& value : values_) {
      if (name != nullptr && std::strcmp(value.attr->name, name) == 0) return &value;
    }
    return nullptr;
  }

  // Negative if the node does not say.
  int64_t StatedCount(const Port& port, size_t position) const {
    if (!port_counts_.empty()) return port_counts_[position];
    const Value* counter = Find(port.count);
    return counter == nullptr ? -1 : counter->attr->kind == MSOPGEN_INT ? counter->ints[0] : counter->count;
  }

  // A node may leave out an int that counts one of its ports.
  void Derive(const char* counter, int64_t count) {
    for (const Attr& attr : op_.attrs) {
      const bool counts = counter != nullptr && attr.kind == MSOPGEN_INT && std::strcmp(attr.name, counter) == 0;
      if (counts && Find(counter) == nullptr) values_.push_back(Value{&attr, 1, {count}, {}, {}, ""});
    }
  }

  const Operator& op_;
  std::vector<Value> values_;
  std::vector<int64_t> port_counts_;
};

inline void CheckStatus(const Call& call, int32_t status) {
  if (status == MSOPGEN_OK) return;
  const std::string log = msopgen_log(call.get());
  const std::string message = msopgen_error(call.get()) + (log.empty() ? log : "\n" + log);
  if (status == MSOPGEN_KERNEL_FAILED) throw std::runtime_error(message);
  throw std::invalid_argument(message);
}

}  // namespace ort
}  // namespace msopgen

#endif  // MSOPGEN_ORT_NODE_H_
