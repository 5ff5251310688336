// Generated from host/ascendc/direct/messages.py by `python -m tests.host.wire_headers`. Do not edit.
#ifndef MSOPGEN_ACL_MESSAGES_H_
#define MSOPGEN_ACL_MESSAGES_H_

#include "blob.h"

namespace msopgen {
namespace acl {

// `chip` is the one that the program's kernels were built for, or empty if it has none.
struct Greeting {
  std::string chip = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.chip);
  }
};

// `platform` has the numbers of a `fe::PlatFormInfos`. `debugger` is the command that a program's own follows.
// `timeout` is the processor time that one launch may take, or 0 for any.
struct Machine {
  Device device = {};
  std::string model = {};
  std::string series = {};
  std::vector<int64_t> platform = {};
  int64_t l2 = {};
  bool shares_memory = {};
  std::vector<std::string> debugger = {};
  double timeout = {};
  bool records = {};
  bool computes = {};
  int64_t seed = {};
  int64_t cache_lines = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.device);
    visit(self.model);
    visit(self.series);
    visit(self.platform);
    visit(self.l2);
    visit(self.shares_memory);
    visit(self.debugger);
    visit(self.timeout);
    visit(self.records);
    visit(self.computes);
    visit(self.seed);
    visit(self.cache_lines);
  }
};

// A launch has `STARTED` or `ENDED`, or something was `FOUND`.
enum class Moment : uint8_t { kStarted = 0, kEnded = 1, kFound = 2 };

// `kernel` is empty for what the host has done.
struct Event {
  Moment moment = {};
  std::string kernel = {};
  std::vector<Finding> findings = {};
  bool completed = true;

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.moment);
    visit(self.kernel);
    visit(self.findings);
    visit(self.completed);
  }
};

// A launch that has completed, if the machine `records`.
struct Launched {
  std::string kernel = {};
  Recording recording = {};
  bool needs_data = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.kernel);
    visit(self.recording);
    visit(self.needs_data);
  }
};

// `port` is the name of a dynamic input. It `is_written` if all its bytes have contents.
struct TensorValue {
  int64_t dtype = {};
  int64_t format = {};
  std::vector<int64_t> shape = {};
  std::string name = {};
  std::string port = {};
  bool is_constant = {};
  bool is_written = {};
  Blob data = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.dtype);
    visit(self.format);
    visit(self.shape);
    visit(self.name);
    visit(self.port);
    visit(self.is_constant);
    visit(self.is_written);
    visit(self.data);
  }
};

// One argument, which is not `given` if it is null. `lengths` are those of inner lists, or a scalar's dtype.
struct Value {
  std::string name = {};
  bool given = {};
  std::vector<TensorValue> tensors = {};
  std::vector<int64_t> wholes = {};
  std::vector<double> reals = {};
  std::vector<std::string> texts = {};
  std::vector<int64_t> lengths = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.name);
    visit(self.given);
    visit(self.tensors);
    visit(self.wholes);
    visit(self.reals);
    visit(self.texts);
    visit(self.lengths);
  }
};

// A call is first checked, and then it `runs`.
// The arguments are those of the aclnn function, or else all inputs, all outputs, and each attribute.
struct OperatorUse {
  std::string op_type = {};
  bool through_aclnn = {};
  bool runs = {};
  std::vector<std::string> frames = {};
  std::vector<Value> arguments = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.op_type);
    visit(self.through_aclnn);
    visit(self.runs);
    visit(self.frames);
    visit(self.arguments);
  }
};

// `tensor` counts through those of all the arguments.
struct Written {
  int64_t tensor = {};
  std::vector<int64_t> shape = {};
  Blob data = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.tensor);
    visit(self.shape);
    visit(self.data);
  }
};

struct OperatorAnswer {
  int64_t status = {};
  std::string message = {};
  int64_t workspace = {};
  std::vector<Written> written = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.status);
    visit(self.message);
    visit(self.workspace);
    visit(self.written);
  }
};

// As `KernelParameter::Kind`.
enum class Passing : uint8_t { kPointer = 0, kNumber = 1, kStruct = 2 };

// A kernel's parameter, or a member of one. `type` and `bytes` are those of a `KernelParameter`.
// `needed` is not 0 at each byte of a struct that belongs to a member with no default.
struct Slot {
  std::string name = {};
  Passing passing = {};
  int64_t type = {};
  int64_t bytes = {};
  int64_t offset = {};
  int64_t count = {};
  Blob initial = {};
  Blob needed = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.name);
    visit(self.passing);
    visit(self.type);
    visit(self.bytes);
    visit(self.offset);
    visit(self.count);
    visit(self.initial);
    visit(self.needed);
  }
};

struct Signature {
  int64_t cubes = {};
  int64_t vectors = {};
  bool auto_sync = {};
  std::vector<Slot> parameters = {};
  std::vector<Slot> members = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.cubes);
    visit(self.vectors);
    visit(self.auto_sync);
    visit(self.parameters);
    visit(self.members);
  }
};

}  // namespace acl
}  // namespace msopgen

#endif  // MSOPGEN_ACL_MESSAGES_H_
