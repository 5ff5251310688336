// Finds a port's tensors. CANN numbers a node's tensors, not its ports: an absent tensor takes no position, and a
// dynamic port takes several.
#ifndef MSOPGEN_PORTS_H_
#define MSOPGEN_PORTS_H_

#include <cstddef>
#include <string>
#include <vector>

namespace msopgen {
namespace host {

enum class Presence { kRequired, kOptional, kDynamic };

struct Port {
  std::string name;
  bool is_input;
  Presence presence;
  size_t first;
  size_t count;
};

// For a required port that has only required ports before it.
inline Port Input(const char* name, size_t index) { return {name, true, Presence::kRequired, index, 1}; }
inline Port Output(const char* name, size_t index) { return {name, false, Presence::kRequired, index, 1}; }

namespace detail {

template <typename Instances>
Port Located(const char* name, bool is_input, Presence presence, const Instances* instances) {
  if (instances == nullptr) return {name, is_input, presence, 0, 0};
  return {name, is_input, presence, instances->GetInstanceStart(), instances->GetInstanceNum()};
}

}  // namespace detail

// For the others. These are templates so that an older toolkit, which lacks some calls, can build without them.
template <typename Context>
Port RequiredInput(const Context* context, const char* name, size_t index) {
  return detail::Located(name, true, Presence::kRequired, context->GetIrInputInstanceInfo(index));
}

template <typename Context>
Port OptionalInput(const Context* context, const char* name, size_t index) {
  return detail::Located(name, true, Presence::kOptional, context->GetIrInputInstanceInfo(index));
}

template <typename Context>
Port DynamicInput(const Context* context, const char* name, size_t index) {
  return detail::Located(name, true, Presence::kDynamic, context->GetIrInputInstanceInfo(index));
}

template <typename Context>
Port RequiredOutput(const Context* context, const char* name, size_t index) {
  return detail::Located(name, false, Presence::kRequired, context->GetIrOutputInstanceInfo(index));
}

template <typename Context>
Port OptionalOutput(const Context* context, const char* name, size_t index) {
  return detail::Located(name, false, Presence::kOptional, context->GetIrOutputInstanceInfo(index));
}

template <typename Context>
Port DynamicOutput(const Context* context, const char* name, size_t index) {
  return detail::Located(name, false, Presence::kDynamic, context->GetIrOutputInstanceInfo(index));
}

// One tensor of a dynamic output.
struct Member {
  // The tensor of a dynamic input that goes with it: the same one if the two ports are equally long, else the first.
  Port Of(Port input) const {
    if (input.count == siblings) input.first += index;
    return input;
  }

  Port port;
  size_t index;
  size_t siblings;
};

inline std::vector<Member> Members(const Port& output) {
  std::vector<Member> members;
  for (size_t i = 0; i < output.count; ++i) {
    members.push_back({Output(output.name.c_str(), output.first + i), i, output.count});
  }
  return members;
}

}  // namespace host
}  // namespace msopgen

#endif  // MSOPGEN_PORTS_H_
