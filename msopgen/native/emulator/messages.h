// Generated from host/ascendc/messages.py by `python -m tests.host.wire_headers`. Do not edit.
#ifndef MSOPGEN_EMULATOR_MESSAGES_H_
#define MSOPGEN_EMULATOR_MESSAGES_H_

#include "blob.h"

namespace msopgen {
namespace emulator {

// A column of `calls.inc` and `casts.inc`. The 910_93 is a 910B to a kernel.
enum class Series : uint8_t { k910B = 0, k310B = 1, k310P = 2 };

// A chip that does not separate the two has only vector cores.
enum class CoreKind : uint8_t { kVector = 0, kCube = 1 };

// An output and a workspace start unwritten. IN_OUT starts with the given contents.
enum class Role : uint8_t { kInput = 0, kOutput = 1, kInOut = 2, kWorkspace = 3, kTiling = 4 };

// A note is normal practice. A warning is suspect, but the results hold.
enum class Grade : uint8_t { kNote = 0, kWarning = 1, kError = 2 };

// The cores that can be alive together, and the bytes of each memory.
struct Device {
  Series series = {};
  std::string name = {};
  int64_t vector_cores = {};
  int64_t cube_cores = {};
  int64_t unified_buffer = {};
  int64_t l1 = {};
  int64_t l0_c = {};
  int64_t system_workspace = {};
  bool has_cube = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.series);
    visit(self.name);
    visit(self.vector_cores);
    visit(self.cube_cores);
    visit(self.unified_buffer);
    visit(self.l1);
    visit(self.l0_c);
    visit(self.system_workspace);
    visit(self.has_cube);
  }
};

// Each block has `cubes` cube cores and `vectors` vector cores.
// Unless the launch `computes`, instructions are only announced: no data moves, and order and data are not checked.
// What scalar code then reads is made up, from `seed`. One that `records` follows a data cache of `cache_lines`.
struct Settings {
  Device device = {};
  int64_t blocks = 1;
  int64_t cubes = 0;
  int64_t vectors = 1;
  int64_t tiling_key = 0;
  bool auto_sync = true;
  bool computes = true;
  bool records = false;
  bool starts_together = true;
  bool notes_writers = false;
  bool has_cross_flags = true;
  int64_t seed = 0;
  int64_t cache_lines = 1;

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.device);
    visit(self.blocks);
    visit(self.cubes);
    visit(self.vectors);
    visit(self.tiling_key);
    visit(self.auto_sync);
    visit(self.computes);
    visit(self.records);
    visit(self.starts_together);
    visit(self.notes_writers);
    visit(self.has_cross_flags);
    visit(self.seed);
    visit(self.cache_lines);
  }
};

// Tensors with the same `data` share their memory. A workspace has `bytes`, with the system's part, and no data.
struct Tensor {
  std::string name = {};
  Blob data = {};
  int64_t bytes = {};
  int64_t element_bytes = {};
  std::vector<int64_t> shape = {};
  bool partly_written = false;

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.name);
    visit(self.data);
    visit(self.bytes);
    visit(self.element_bytes);
    visit(self.shape);
    visit(self.partly_written);
  }
};

// One address that an entry takes. With no tensor, and not a list, it is null.
struct Parameter {
  Role role = {};
  std::vector<Tensor> tensors = {};
  bool is_list = false;

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.role);
    visit(self.tensors);
    visit(self.is_list);
  }
};

struct OperatorCall {
  Settings settings = {};
  std::vector<Parameter> parameters = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.settings);
    visit(self.parameters);
  }
};

// Its place is the first of `frames` in the user's code. The message has more frames, between bytes 1 and 2.
// `core` is the first of its kind on which it happened, or -1 for the launch as a whole.
struct Finding {
  Grade grade = {};
  std::string code = {};
  std::string message = {};
  std::string remedy = {};
  std::vector<std::string> frames = {};
  CoreKind kind = CoreKind::kVector;
  int64_t core = -1;
  int64_t count = 1;
  std::string port = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.grade);
    visit(self.code);
    visit(self.message);
    visit(self.remedy);
    visit(self.frames);
    visit(self.kind);
    visit(self.core);
    visit(self.count);
    visit(self.port);
  }
};

// `unified_buffer` is the most bytes in use.
struct CoreCounts {
  CoreKind kind = {};
  int64_t unified_buffer = {};
  int64_t copies = {};
  int64_t bytes_in = {};
  int64_t bytes_out = {};
  int64_t vector_calls = {};
  int64_t vector_elements = {};
  int64_t scalar_reads = {};
  int64_t scalar_writes = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.kind);
    visit(self.unified_buffer);
    visit(self.copies);
    visit(self.bytes_in);
    visit(self.bytes_out);
    visit(self.vector_calls);
    visit(self.vector_elements);
    visit(self.scalar_reads);
    visit(self.scalar_writes);
  }
};

// What one place in the kernel wrote to a tensor on one core. Each span is a time, a first byte and an end.
struct Writer {
  std::string tensor = {};
  std::string frame = {};
  CoreKind kind = {};
  int64_t core = {};
  bool is_scalar = {};
  std::vector<int64_t> spans = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.tensor);
    visit(self.frame);
    visit(self.kind);
    visit(self.core);
    visit(self.is_scalar);
    visit(self.spans);
  }
};

// As `Step::Kind`.
enum class Action : uint8_t { kScalar = 0, kVector = 1, kCopy = 2, kMatrix = 3, kSet = 4, kWait = 5, kBarrier = 6 };

// As `Pipe`.
enum class Pipeline : uint8_t { kS = 0, kV = 1, kM = 2, kMte1 = 3, kMte2 = 4, kMte3 = 5, kFix = 6, kAll = 7 };

// As `Hardware`.
enum class Memory : uint8_t { kGm = 0, kUb = 1, kL1 = 2, kL0A = 3, kL0B = 4, kL0C = 5, kBias = 6, kFixbuf = 7 };

// A `Port`. Its `place` is the number of an extent, or an address that lies in the same bank.
struct Side {
  Memory memory = {};
  bool writes = {};
  bool uncached = {};
  int64_t bits = {};
  int64_t place = {};
  int64_t block_stride = {};
  int64_t repeat_stride = {};
  int64_t bursts = {};
  int64_t length = {};
  int64_t stride = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.memory);
    visit(self.writes);
    visit(self.uncached);
    visit(self.bits);
    visit(self.place);
    visit(self.block_stride);
    visit(self.repeat_stride);
    visit(self.bursts);
    visit(self.length);
    visit(self.stride);
  }
};

// As `BaseBlocks`. Its `count` is 0 unless the step is a Matmul object's.
struct Piecemeal {
  int64_t count = {};
  int64_t rows = {};
  int64_t to_l0a = {};
  int64_t to_l0b = {};
  bool is_single = {};
  bool in_bulk = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.count);
    visit(self.rows);
    visit(self.to_l0a);
    visit(self.to_l0b);
    visit(self.is_single);
    visit(self.in_bulk);
  }
};

// What many a `Step` has in common. `follows` has a bit for each pipe that automatic sync makes it wait for.
// A copy `stays` by how much more often it used the same local address as the time before, than another.
struct Form {
  std::string frame = {};
  std::string call = {};
  std::string type = {};
  Action action = {};
  Pipeline pipe = {};
  CoreKind kind = {};
  bool dense = {};
  bool holds_scalar = {};
  bool crosses = {};
  bool repeats_source = {};
  int64_t follows = {};
  int64_t repeats = {};
  int64_t elements = {};
  Piecemeal pieces = {};
  std::vector<Side> sides = {};
  int64_t stays = 0;

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.frame);
    visit(self.call);
    visit(self.type);
    visit(self.action);
    visit(self.pipe);
    visit(self.kind);
    visit(self.dense);
    visit(self.holds_scalar);
    visit(self.crosses);
    visit(self.repeats_source);
    visit(self.follows);
    visit(self.repeats);
    visit(self.elements);
    visit(self.pieces);
    visit(self.sides);
    visit(self.stays);
  }
};

// A core's steps. Each word of 32 bits has a form above a byte, which pairs a set with its wait.
// Some steps also take one of the values, of 64 bits: a copy's extent and offset, a signal between cores, or a scalar
// step's runs, waits and cache misses, in 21 bits each. A core that was not run is `like` another.
struct Track {
  Blob words = {};
  Blob values = {};
  int64_t like = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.words);
    visit(self.values);
    visit(self.like);
  }
};

// An allocation. The first stands for memory that is none.
// A launch that does not compute is known to leave at least so many bytes of an output `unwritten`.
struct Extent {
  std::string name = {};
  Role role = {};
  int64_t bytes = {};
  int64_t unwritten = 0;

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.name);
    visit(self.role);
    visit(self.bytes);
    visit(self.unwritten);
  }
};

// One in the code of a kernel that does not compute, with a hash of its operands since the first read of data.
// One that `guards_root` is the compiler's own, before a square root.
struct Comparison {
  std::string frame = {};
  int64_t operands = {};
  bool guards_root = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.frame);
    visit(self.operands);
    visit(self.guards_root);
  }
};

// The `signature` is of all but the scalar pipe's work, of which it has only the lines that are fetched.
struct Recording {
  std::vector<Form> forms = {};
  std::vector<Track> tracks = {};
  std::vector<Extent> extents = {};
  int64_t cubes = {};
  int64_t vectors = {};
  int64_t signature = {};
  int64_t scalar_steps = {};
  std::vector<Comparison> comparisons = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.forms);
    visit(self.tracks);
    visit(self.extents);
    visit(self.cubes);
    visit(self.vectors);
    visit(self.signature);
    visit(self.scalar_steps);
    visit(self.comparisons);
  }
};

// It is not `completed` if an error stopped the kernel. It `needs_data` if its scalar code read from a tensor.
struct Outcome {
  bool completed = {};
  bool needs_data = {};
  std::vector<Finding> findings = {};
  std::string log = {};
  std::vector<CoreCounts> cores = {};
  std::vector<Writer> writers = {};
  Recording recording = {};

  template <typename Self, typename Visit>
  static void Fields(Self& self, Visit& visit) {
    visit(self.completed);
    visit(self.needs_data);
    visit(self.findings);
    visit(self.log);
    visit(self.cores);
    visit(self.writers);
    visit(self.recording);
  }
};

}  // namespace emulator
}  // namespace msopgen

#endif  // MSOPGEN_EMULATOR_MESSAGES_H_
