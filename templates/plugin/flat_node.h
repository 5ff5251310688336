// A node that lists its tensors in one flat row for each side, as ONNX and Caffe do.
#ifndef MSOPGEN_FLAT_NODE_H_
#define MSOPGEN_FLAT_NODE_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "dtype_names.h"
#include "mapping.h"

namespace msopgen {

struct Slot {
  const char* name;
  bool optional;
  bool dynamic;
  const char* count;  // the attribute that counts a dynamic port, if it has one
};

inline Slot One(const char* name) { return {name, false, false, nullptr}; }
inline Slot Maybe(const char* name) { return {name, true, false, nullptr}; }
inline Slot Many(const char* name, const char* count = nullptr) { return {name, false, true, count}; }

inline bool DTypeNamed(const std::string& name, ge::DataType& dtype) {
  if (DTypeNumber(name) < 0) return false;
  dtype = static_cast<ge::DataType>(DTypeNumber(name));
  return true;
}

class FlatNode : public Mapping {
 public:
  using Mapping::Mapping;

 protected:
  template <typename T>
  void Stated(const char* attr, const T& value) {
    Set(attr, value);
    Measure(attr, value);
  }

  // For a count attribute that the node leaves out: ShareOut() sets it. Inference fills in a list of dtypes.
  void Derive(const char* attr, int64_t) { derived_[attr] = false; }
  void Derive(const char* attr, const std::vector<ge::DataType>&) { derived_[attr] = true; }

  // Gives each port its share of the tensors that the source lists in `field`. `stated` may hold each port's count.
  void ShareOut(domi::DynamicType side, const char* field, const std::vector<Slot>& slots,
                std::vector<int64_t> stated) {
    std::vector<std::string> tensors;
    Get(source_, field, tensors);
    const std::string subject = "its " + std::to_string(tensors.size()) + " " + field + " tensors";
    int64_t left = static_cast<int64_t>(tensors.size());
    int64_t may_omit = 0;           // the optional ports at the end
    std::vector<const Slot*> open;  // the dynamic ports of unknown length
    stated.resize(slots.size(), -1);
    for (size_t i = 0; i < slots.size(); ++i) {
      const Slot& slot = slots[i];
      if (stated[i] < 0 && slot.count != nullptr && counts_.count(slot.count) != 0) stated[i] = counts_[slot.count];
      const int64_t taken = slot.dynamic ? std::max<int64_t>(stated[i], 0) : 1;
      if (taken > static_cast<int64_t>(tensors.size()) && slot.dynamic) return Fail(subject + " do not fit its ports");
      if (slot.dynamic && stated[i] < 0) open.push_back(&slot);
      may_omit = slot.optional ? may_omit + 1 : taken > 0 ? 0 : may_omit;
      left -= taken;
    }
    const int64_t sharers = static_cast<int64_t>(open.size());
    if (left < -may_omit || (left > 0 && (sharers == 0 || left % sharers != 0))) {
      return Fail(subject + " do not fit its ports");
    }
    if (sharers > 0 && Ambiguous(open, slots, tensors)) {
      return Fail(subject + " can be shared out in several ways: state the length of " + open[0]->name);
    }
    Counts counts;
    for (size_t i = 0; i < slots.size(); ++i) {
      if (!slots[i].dynamic) continue;
      counts.emplace_back(slots[i].name, stated[i] >= 0 ? stated[i] : left > 0 ? left / sharers : 0);
      if (slots[i].count != nullptr) Settle(slots[i].count, counts.back().second);
    }
    CreatePorts(side, counts);
  }

 private:
  template <typename T>
  void Measure(const char*, const T&) {}
  void Measure(const char* attr, int64_t number) { counts_[attr] = number; }

  template <typename T>
  void Measure(const char* attr, const std::vector<T>& list) {
    counts_[attr] = static_cast<int64_t>(list.size());
  }

  static bool Ambiguous(const std::vector<const Slot*>& open, const std::vector<Slot>& slots,
                        const std::vector<std::string>& tensors) {
    for (const Slot* slot : open) {
      const bool same_count = slot->count != nullptr && open[0]->count != nullptr &&
                              std::string(slot->count) == open[0]->count;
      if (slot != open[0] && !same_count) return true;
    }
    // The last tensor might be the optional port's or the dynamic one's, unless an empty name holds the place.
    size_t required = 0;
    for (const Slot& slot : slots) required += slot.optional || slot.dynamic ? 0 : 1;
    return slots.back().optional && tensors.size() > required && !tensors.back().empty();
  }

  void Settle(const char* attr, int64_t count) {
    const auto derived = derived_.find(attr);
    if (derived == derived_.end()) return;
    if (derived->second) {
      Stated(attr, std::vector<ge::DataType>(static_cast<size_t>(count), ge::DT_UNDEFINED));
    } else {
      Stated(attr, count);
    }
  }

  std::map<std::string, int64_t> counts_;  // of the attributes so far: an int's value, or a list's length
  std::map<std::string, bool> derived_;    // whether each is a list
};

}  // namespace msopgen

#endif  // MSOPGEN_FLAT_NODE_H_
