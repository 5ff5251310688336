// Generated from host/ascendc/host_messages.py by `python -m tests.host.wire_headers`. Do not edit.
#ifndef MSOPGEN_HOST_MESSAGES_H_
#define MSOPGEN_HOST_MESSAGES_H_

#include "blob.h"

namespace msopgen {
namespace host {

struct Platform {
  std::string series = {};
  int64_t vector_cores = {};
  int64_t cube_cores = {};
  int64_t separate_vector_cores = {};
  int64_t system_workspace = {};
  int64_t buffer_bytes = {};
  int64_t l0_c_bytes = {};
  int64_t l1_bytes = {};
  int64_t l2_bytes = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.series);
    visit(self.vector_cores);
    visit(self.cube_cores);
    visit(self.separate_vector_cores);
    visit(self.system_workspace);
    visit(self.buffer_bytes);
    visit(self.l0_c_bytes);
    visit(self.l1_bytes);
    visit(self.l2_bytes);
  }
};

struct HostTensor {
  int64_t dtype = {};
  int64_t format = {};
  std::vector<int64_t> dims = {};
  std::vector<int64_t> stored_dims = {};
  bool is_readable = {};
  Blob contents = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.dtype);
    visit(self.format);
    visit(self.dims);
    visit(self.stored_dims);
    visit(self.is_readable);
    visit(self.contents);
  }
};

// A value that is no list is a list of one.
struct HostAttr {
  std::string text = {};
  std::vector<int64_t> ints = {};
  std::vector<double> floats = {};
  std::vector<std::vector<int64_t>> lists = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.text);
    visit(self.ints);
    visit(self.floats);
    visit(self.lists);
  }
};

// `function` is OpDef, InferDataType, InferShape, InferShapeRange or tiling. Each port has a list of tensors.
struct Job {
  std::string function = {};
  std::string op_type = {};
  Platform platform = {};
  std::vector<std::vector<HostTensor>> inputs = {};
  std::vector<std::vector<HostTensor>> outputs = {};
  std::vector<HostAttr> attrs = {};
  bool tiles_awkwardly = false;

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.function);
    visit(self.op_type);
    visit(self.platform);
    visit(self.inputs);
    visit(self.outputs);
    visit(self.attrs);
    visit(self.tiles_awkwardly);
  }
};

// `inputs_read` says for each input tensor whether tiling looked at its contents.
struct Tiled {
  int64_t blocks = {};
  bool starts_together = {};
  int64_t key = {};
  int64_t workspace = {};
  std::string data = {};
  std::vector<int64_t> inputs_read = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.blocks);
    visit(self.starts_together);
    visit(self.key);
    visit(self.workspace);
    visit(self.data);
    visit(self.inputs_read);
  }
};

// Only the job's own part is filled in. `declared` is JSON: the OpDef, or the instance of a kernel's template.
struct Answer {
  bool succeeded = {};
  std::string declared = {};
  std::vector<int64_t> dtypes = {};
  std::vector<std::vector<int64_t>> shapes = {};
  Tiled tiled = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.succeeded);
    visit(self.declared);
    visit(self.dtypes);
    visit(self.shapes);
    visit(self.tiled);
  }
};

}  // namespace host
}  // namespace msopgen

#endif  // MSOPGEN_HOST_MESSAGES_H_
