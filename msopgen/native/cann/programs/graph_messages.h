// Generated from host/graph/messages.py by `python -m tests.host.wire_headers`. Do not edit.
#ifndef MSOPGEN_DRIVER_MESSAGES_H_
#define MSOPGEN_DRIVER_MESSAGES_H_

#include "blob.h"

namespace msopgen {
namespace driver {

struct Description {
  std::vector<int64_t> dims = {};
  int64_t dtype = {};
  std::vector<std::vector<int64_t>> ranges = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.dims);
    visit(self.dtype);
    visit(self.ranges);
  }
};

// A command, or a port or an attribute of a node. A value that is no list is a list of one.
// `word` is the command, the attribute's kind, or for a port `dynamic` or nothing.
struct Item {
  std::string word = {};
  std::string name = {};
  std::vector<int64_t> ints = {};
  std::vector<double> floats = {};
  std::vector<std::string> texts = {};
  std::vector<std::vector<int64_t>> lists = {};
  std::vector<Description> tensors = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.word);
    visit(self.name);
    visit(self.ints);
    visit(self.floats);
    visit(self.texts);
    visit(self.lists);
    visit(self.tensors);
  }
};

struct Script {
  std::vector<Item> commands = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.commands);
  }
};

struct Printed {
  bool ok = {};
  std::string type = {};
  std::vector<Item> inputs = {};
  std::vector<Item> outputs = {};
  std::vector<Item> attrs = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.ok);
    visit(self.type);
    visit(self.inputs);
    visit(self.outputs);
    visit(self.attrs);
  }
};

}  // namespace driver
}  // namespace msopgen

#endif  // MSOPGEN_DRIVER_MESSAGES_H_
