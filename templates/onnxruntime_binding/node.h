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
    const bool is_input = &side == &op_.inputs;
    const int64_t total = static_cast<int64_t>(tensors);
    const std::string subject = "its " + std::to_string(total) + (is_input ? " input" : " output") + " tensors";
    std::vector<int64_t> counts;
    std::vector<const Port*> open;  // the dynamic ports of unknown length
    int64_t left = total, required = 0;
    for (const Port& port : side.ports) {
      const size_t position = counts.size() + (is_input ? 0 : op_.inputs.ports.size());
      counts.push_back(port.presence == kDynamic ? StatedCount(port, position) : 1);
      if (counts.back() < 0) open.push_back(&port);
      left -= std::clamp<int64_t>(counts.back(), 0, left);
      required += port.presence == kRequired;
    }
    const bool ends_optional = last_present && total > required && side.ports.back().presence == kOptional;
    for (const Port* port : open) {
      if (ends_optional || (port != open[0] && !SameName(port->count, open[0]->count))) {
        Refuse(op_, subject + " can be shared out in several ways: state the length of " + open[0]->name);
      }
    }
    std::vector<int32_t> ports;
    for (size_t port = 0; port < counts.size(); ++port) {
      const int64_t count = counts[port] >= 0 ? counts[port] : left / static_cast<int64_t>(open.size());
      const bool fits = count <= total - static_cast<int64_t>(ports.size());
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
  static bool SameName(const char* a, const char* b) { return a != nullptr && b != nullptr && std::strcmp(a, b) == 0; }

  const Value* Find(const char* name) const {
    for (const Value& value : values_) {
      if (SameName(value.attr->name, name)) return &value;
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
      const bool counts = attr.kind == MSOPGEN_INT && SameName(attr.name, counter);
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
