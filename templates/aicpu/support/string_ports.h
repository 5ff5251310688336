// A kernel sees string tensors as std::string. In CANN's memory, such a tensor is a head for each element, and then
// the characters of each with a zero after them.
#ifndef MSOPGEN_STRING_PORTS_H_
#define MSOPGEN_STRING_PORTS_H_

#include <list>

#include "kernel.h"

namespace msopgen {
namespace detail {

// As ge::StringHead.
struct StringHead {
  int64_t start;  // from the beginning of the tensor; toolkits before 2022 put an address here
  int64_t length;
};

struct SlotOf : TensorView {
  explicit SlotOf(const TensorView& view) : TensorView(view) {}

  Slot* Strings() const {
    if (*this && dtype() != aicpu::DT_STRING) Fault(Failed(slot_->name, " is ", dtype(), ", not string"));
    return slot_;
  }
};

template <typename Kernel, typename Args>
auto RunStrings(const Args& args, int) -> decltype(Kernel::RunStrings(args)) {
  return Kernel::RunStrings(args);
}

template <typename Kernel, typename Args>
Status RunStrings(const Args& args, long) {
  return Kernel::RunRaw(args);
}

}  // namespace detail

// The strings of a port that takes other dtypes too. Write only to those of an output.
inline View<std::string> AsStrings(const TensorView& view) { return View<std::string>(detail::SlotOf(view).Strings()); }

// Run() may not compile for strings, so beside other dtypes they go to the kernel's RunStrings(), if it has one.
template <typename Kernel, typename Args>
Status RunStrings(const Args& args) {
  return detail::RunStrings<Kernel>(args, 0);
}

// Unpacks the string tensors of a call, and afterwards packs its string outputs.
class StringPorts {
 public:
  // `in_place` pairs an input with the output that stands for it.
  StringPorts(Call& call, size_t inputs, size_t outputs, std::initializer_list<std::pair<size_t, size_t>> in_place) {
    for (size_t port = 0; port < inputs + outputs; ++port) {
      for (int64_t k = 0; k < call.Count(port); ++k) Unpack(&call.One(port)[k], port >= inputs);
    }
    for (const std::pair<size_t, size_t>& pair : in_place) {
      for (int64_t k = 0; k < call.Count(pair.first) && k < call.Count(pair.second); ++k) {
        detail::Slot &from = call.One(pair.first)[k], &to = call.One(pair.second)[k];
        if (from.dtype == aicpu::DT_STRING && to.dtype == from.dtype && to.size == from.size) to.data = from.data;
      }
    }
    // Blocks cannot share the packing, so the first one does all the work.
    is_idle_ = !outputs_.empty() && call.block.id != 0;
    if (!outputs_.empty()) call.block = Block{0, 1};
  }

  bool is_idle() const { return is_idle_; }

  Status Pack(const Status& status) const {
    for (size_t i = 0; i < outputs_.size() && status.ok(); ++i) Pack(*outputs_[i]);
    return status;
  }

 private:
  void Unpack(detail::Slot* slot, bool is_output) {
    if (slot->tensor == nullptr || slot->dtype != aicpu::DT_STRING) return;
    const char* base = static_cast<const char*>(slot->data);
    strings_.emplace_back(static_cast<size_t>(slot->size));
    std::string* strings = strings_.back().data();
    slot->data = strings;
    if (is_output) return outputs_.push_back(slot);
    for (int64_t i = 0; i < slot->size; ++i) {
      const detail::StringHead head = static_cast<const detail::StringHead*>(slot->tensor->GetData())[i];
      if (head.start < 0 || head.length < 0) detail::Raise(Invalid(slot->name, " does not hold strings"));
      const int64_t address = reinterpret_cast<int64_t>(base);
      const int64_t offset = head.start < address ? head.start : head.start - address;
      strings[i].assign(base + offset, static_cast<size_t>(head.length));
    }
  }

  static void Pack(const detail::Slot& slot) {
    const std::string* strings = static_cast<const std::string*>(slot.data);
    const size_t count = static_cast<size_t>(slot.size);
    size_t next = count * sizeof(detail::StringHead), bytes = next;
    for (size_t i = 0; i < count; ++i) bytes += strings[i].size() + 1;
    if (bytes == 0) return;
    char* base = Room(slot, bytes);
    for (size_t i = 0; i < count; next += strings[i++].size() + 1) {
      const detail::StringHead head{static_cast<int64_t>(next), static_cast<int64_t>(strings[i].size())};
      std::memcpy(base + i * sizeof head, &head, sizeof head);
      std::memcpy(base + next, strings[i].c_str(), strings[i].size() + 1);
    }
  }

  // A graph gives a string output room for its heads alone, and states its size as -1.
  static char* Room(const detail::Slot& slot, size_t bytes) {
#ifdef MSOPGEN_HOST_CPU_TENSOR_H_
    slot.tensor->HostAllocate(bytes);
#endif
    const int64_t room = static_cast<int64_t>(slot.tensor->GetDataSize());
    if (room < static_cast<int64_t>(bytes)) {
      detail::Raise(Failed(slot.name, " needs ", bytes, " bytes, but CANN gives no room for a string's characters"));
    }
    return static_cast<char*>(slot.tensor->GetData());
  }

  std::list<std::vector<std::string>> strings_;
  std::vector<const detail::Slot*> outputs_;
  bool is_idle_;
};

}  // namespace msopgen

#endif  // MSOPGEN_STRING_PORTS_H_
