// Running one Ascend C kernel on the emulated cores. Kernels never see this header.
//
// Compile core/*.cc once, with -std=c++17 -O2, and link with -pthread -ldl. Compile a kernel with `-I include`,
// -g1 -fno-optimize-sibling-calls (findings are placed by return address), -D__CCE_AICORE__=220, 300 or 200, and
// kernel_operator.h included first.
#ifndef MSOPGEN_EMULATOR_LAUNCH_H_
#define MSOPGEN_EMULATOR_LAUNCH_H_

#include <cstdint>
#include <string>
#include <vector>

namespace msopgen::emulator {

enum class Series { k910B, k310B, k310P };  // the 910_93 is a 910B to a kernel

struct Chip {
  Series series = Series::k910B;
  std::string name = "ascend910b";
  uint32_t cores = 48;                           // blocks that can be alive together
  uint32_t unified_buffer = 192 * 1024;          // bytes that InitBuffer may hand out
  uint64_t system_workspace = 16 * 1024 * 1024;  // what GetLibApiWorkSpaceSize() answers
};

enum class Role {
  kInput,
  kOutput,     // starts as garbage, and all of it must be written
  kInOut,      // an output that starts with the given contents: in place, or with an InitValue
  kWorkspace,  // `bytes` is what tiling asked for, system part included; `data` is not used
  kTiling,
};

// The emulator works on guarded copies, and copies back the outputs, and any input that the kernel wrote.
struct Tensor {
  std::string name;
  void* data = nullptr;
  uint64_t bytes = 0;
  uint32_t element_bytes = 1;
  std::vector<int64_t> shape;   // only a list's members need one
  bool partly_written = false;  // an output whose size is only an upper bound
};

// One GM_ADDR parameter of the entry. With no tensor, and not a list, it is an absent one: a null pointer.
// Tensors with the same `data` and a non-zero size share their memory.
struct Argument {
  Role role = Role::kInput;
  std::vector<Tensor> tensors;
  bool list = false;  // a dynamic port, which the kernel reads with ListTensorDesc
};

struct Launch {
  Chip chip;
  uint32_t blocks = 1;
  uint64_t tiling_key = 0;  // what AscendC::emu::TilingKey() answers
  bool auto_sync = true;    // false for --cce-auto-sync=off: GetValue and SetValue then need events too
  bool orders_pipes = true;  // false if the source has no queue or event at all
  std::vector<Argument> arguments;
  void (*entry)(uint8_t* const* arguments) = nullptr;  // called once per block
};

enum class Severity {
  kNote,     // normal practice, such as a tail rounded up to 32 bytes
  kWarning,  // suspect, but the results hold
  kError,
};

struct Finding {
  Severity severity = Severity::kError;
  std::string code;  // one of core/checks.inc
  std::string message;
  std::string remedy;
  std::string file;  // empty if no line of the kernel is to blame
  uint32_t line = 0;
  int32_t core = -1;   // the first on which it happened; -1 for the launch as a whole
  uint64_t count = 1;  // how often it happened at this place, on all cores
};

struct CoreCounters {
  uint64_t unified_buffer = 0;  // the most bytes in use
  uint64_t copies = 0;
  uint64_t bytes_in = 0;  // from global memory
  uint64_t bytes_out = 0;
  uint64_t vector_calls = 0;
  uint64_t vector_elements = 0;
  uint64_t scalar_reads = 0;  // GetValue, local and global
  uint64_t scalar_writes = 0;
};

struct Result {
  bool completed = false;         // false if an error stopped the kernel; outputs then hold what was written so far
  std::vector<Finding> findings;  // in the order in which they happened
  std::string log;                // printf and DumpTensor
  std::vector<CoreCounters> cores;
};

// Launches take turns. A crash in the kernel comes back as a finding, except in a sanitized build, where the
// sanitizer reports it.
Result Run(const Launch& launch);

}  // namespace msopgen::emulator

// For a debugger's breakpoints: called just before each block's entry, and in the kernel's stack at each new error.
extern "C" void msopgen_kernel_starts(uint32_t block);
extern "C" void msopgen_kernel_fault(const char* message);

#endif
