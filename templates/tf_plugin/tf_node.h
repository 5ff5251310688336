// A TensorFlow node with dynamic ports, whose lengths it states in attributes.
#ifndef MSOPGEN_TF_NODE_H_
#define MSOPGEN_TF_NODE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "mapping.h"

namespace msopgen {

class TfNode : public Mapping {
 public:
  // Copies every attribute by name.
  TfNode(const ge::Operator& source, ge::Operator& target) : Mapping(source, target) {
    if (domi::AutoMappingByOpFn(source, target) != domi::SUCCESS) Fail("its attributes cannot be copied");
  }

  void Inputs(const Counts& counts) { CreatePorts(domi::kInput, counts); }
  void Outputs(const Counts& counts) { CreatePorts(domi::kOutput, counts); }

  // Left to itself, CANN would only warn of a missing count, and build the operator without the port.
  int64_t Count(const char* attr) {
    int64_t count = -1;
    if (!Get(target_, attr, count) || count < 0) {
      Fail(std::string("it has no int attribute ") + attr + " to count the tensors of a dynamic port");
    }
    return count;
  }

  // An empty list has no item to show its kind, and may not arrive.
  template <typename List>
  int64_t Length(const char* attr) {
    List list;
    if (!Get(target_, attr, list)) Set(attr, list);
    return static_cast<int64_t>(list.size());
  }
};

}  // namespace msopgen

#endif  // MSOPGEN_TF_NODE_H_
