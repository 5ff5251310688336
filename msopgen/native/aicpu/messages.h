// Generated from host/aicpu/messages.py by `python -m tests.host.wire_headers`. Do not edit.
#ifndef MSOPGEN_RUNNER_MESSAGES_H_
#define MSOPGEN_RUNNER_MESSAGES_H_

#include "blob.h"

namespace msopgen {
namespace runner {

// The arguments of `msopgen_set_attr`.
struct Attribute {
  std::string name = {};
  int64_t kind = {};
  int64_t count = {};
  std::string values = {};
  std::string lengths = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.name);
    visit(self.kind);
    visit(self.count);
    visit(self.values);
    visit(self.lengths);
  }
};

// A rank of -1 is an absent input, or an output whose shape is not stated.
struct Operand {
  int64_t port = {};
  int64_t dtype = {};
  int64_t rank = {};
  std::vector<int64_t> dims = {};
  Blob data = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.port);
    visit(self.dtype);
    visit(self.rank);
    visit(self.dims);
    visit(self.data);
  }
};

// It fills its port's tensors from number `first` on: with one element or all, or if empty as unwritten.
struct Start {
  int64_t port = {};
  int64_t first = {};
  Blob data = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.port);
    visit(self.first);
    visit(self.data);
  }
};

struct Invocation {
  std::string op_type = {};
  bool placeholders = {};
  bool parallel = {};
  int64_t threads = {};
  std::vector<int64_t> element_sizes = {};
  std::vector<Attribute> attrs = {};
  std::vector<Operand> expected = {};
  std::vector<Operand> inputs = {};
  std::vector<Start> starts = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.op_type);
    visit(self.placeholders);
    visit(self.parallel);
    visit(self.threads);
    visit(self.element_sizes);
    visit(self.attrs);
    visit(self.expected);
    visit(self.inputs);
    visit(self.starts);
  }
};

// `source` is the input that it overwrites, or -1. `data` includes any room that the kernel left unused.
struct Produced {
  int64_t port = {};
  int64_t dtype = {};
  int64_t source = {};
  std::vector<int64_t> dims = {};
  Blob data = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.port);
    visit(self.dtype);
    visit(self.source);
    visit(self.dims);
    visit(self.data);
  }
};

// It is `intact` if the memory around each tensor is. Only an input that was changed has any bytes in `changed`.
struct Completion {
  bool intact = {};
  int64_t status = {};
  int64_t cause = {};
  std::string error = {};
  std::string log = {};
  std::vector<Blob> changed = {};
  std::vector<Produced> outputs = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.intact);
    visit(self.status);
    visit(self.cause);
    visit(self.error);
    visit(self.log);
    visit(self.changed);
    visit(self.outputs);
  }
};

}  // namespace runner
}  // namespace msopgen

#endif  // MSOPGEN_RUNNER_MESSAGES_H_
