// Generated from host/device/messages.py by `python -m tests.host.wire_headers`. Do not edit.
#ifndef MSOPGEN_DEVICE_MESSAGES_H_
#define MSOPGEN_DEVICE_MESSAGES_H_

#include "blob.h"

namespace msopgen {
namespace device {

// `list_name` is its port's, if that is dynamic. An absent input has the dtype -1.
// One that is `written` is copied back, and inference reads a `constant` one. If it is `bounded`, the kernel decides
// its shape within `dims`. An output `overwrites` the input of that number, or -1. A `filled` one starts as `host`.
struct Operand {
  std::string name = {};
  std::string list_name = {};
  int64_t port = {};
  int64_t dtype = {};
  int64_t format = {};
  bool written = {};
  bool constant = {};
  bool bounded = {};
  int64_t overwrites = {};
  bool filled = {};
  std::vector<int64_t> dims = {};
  Blob host = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.name);
    visit(self.list_name);
    visit(self.port);
    visit(self.dtype);
    visit(self.format);
    visit(self.written);
    visit(self.constant);
    visit(self.bounded);
    visit(self.overwrites);
    visit(self.filled);
    visit(self.dims);
    visit(self.host);
  }
};

// As `msopgen_set_attr` takes one, but each string ends in a zero. `lengths` are of the strings or inner lists.
struct Attribute {
  std::string name = {};
  std::string kind = {};
  int64_t count = {};
  Blob values = {};
  std::vector<int64_t> lengths = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.name);
    visit(self.kind);
    visit(self.count);
    visit(self.values);
    visit(self.lengths);
  }
};

struct Invocation {
  std::string op_type = {};
  std::vector<Operand> inputs = {};
  std::vector<Operand> outputs = {};
  std::vector<Attribute> attrs = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.op_type);
    visit(self.inputs);
    visit(self.outputs);
    visit(self.attrs);
  }
};

// `step` is the ACL call that failed, if one did. A probe names the `chip`, and a call the outputs' `shapes`.
struct Completion {
  std::string step = {};
  int64_t code = {};
  std::string detail = {};
  std::string chip = {};
  std::vector<std::vector<int64_t>> shapes = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.step);
    visit(self.code);
    visit(self.detail);
    visit(self.chip);
    visit(self.shapes);
  }
};

}  // namespace device
}  // namespace msopgen

#endif  // MSOPGEN_DEVICE_MESSAGES_H_
