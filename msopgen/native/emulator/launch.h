// Running Ascend C kernels on the emulated device, in this process. Kernels never see this header.
//
// Compile the *.cc files of this folder once, with -std=c++17 -O2 -I ../common, and link with -pthread. Compile a
// kernel with `-I api`, -g1 -fno-optimize-sibling-calls (findings are placed by return address), -D__CCE_AICORE__=…,
// and kernel_operator.h included first. All of these functions take turns, so any thread may call them.
#ifndef MSOPGEN_EMULATOR_LAUNCH_H_
#define MSOPGEN_EMULATOR_LAUNCH_H_

#include "messages.h"
#include "stream.h"

namespace msopgen::emulator {

// Device memory. It outlives launches, and so does what is known about it: which bytes were written, and from what.
struct Allocation {
  std::string name;  // as messages show it, such as "input `x`"
  Role role = Role::kOutput;
  uint64_t bytes = 0;
  uint32_t element_bytes = 1;
  bool partly_written = false;  // an output that need not be covered
  uint8_t* base = nullptr;      // set by Allocate
};

// Null if there is no room. Unwritten bytes hold poison, unless the memory is only for launches that do not compute.
uint8_t* Allocate(const Allocation& wanted, bool poisons = true);
void Free(const void* base);
// The allocation that an address lies in or near, or null. It is valid until that is freed.
const Allocation* Find(const void* address);
// Either side may be the host's. A side in device memory must lie within its allocation.
void CopyMemory(void* to, const void* from, uint64_t bytes);
// For device memory that the host has changed through a pointer.
void MarkWritten(void* address, uint64_t bytes);
// Findings about a range of device memory that is taken as a result: never written, or made from uninitialised data.
// If nothing says that all of it is a result, what looks like padding only warns.
std::vector<Finding> Inspect(const void* address, uint64_t bytes, bool may_be_padded = false);

// Called once on each core, in a thread of its own.
using Entry = void (*)(uint8_t* const* arguments);

struct Launch {
  Settings settings;
  Entry vector_entry = nullptr;
  Entry cube_entry = nullptr;
  std::vector<uint8_t*> arguments;      // only the entries read these
  uint8_t* user_workspace = nullptr;    // what GetUserWorkspace answers
  uint8_t* system_workspace = nullptr;  // if null, the kernel gets a fresh one when it asks
  uint64_t asked_workspace = 0;         // by a tiling function, with the system's part
  bool finds_spans = false;
};

// Bytes of device memory that instructions read or wrote.
struct Span {
  const uint8_t *begin, *end;
  bool writes;
  bool is_guess = false;  // no use was seen, but a raw pointer may have read it
};

struct Result : Outcome {
  Stream stream;            // if the launch records
  std::vector<Span> spans;  // if it finds them
};

// A crash in the kernel comes back as a finding, except in a sanitized build, where the sanitizer reports it.
Result Run(const Launch& launch);

// An operator's launch: it allocates the parameters, runs, inspects the outputs, and copies back whatever was written.
Result RunOperator(const OperatorCall& call, Entry vector_entry, Entry cube_entry = nullptr);

// A return address as Python's `frames.py` takes it.
std::string FrameOf(const void* site);

}  // namespace msopgen::emulator

// For a debugger's breakpoints: called just before each core's entry, and in the kernel's stack at each new error.
extern "C" void msopgen_kernel_starts(uint32_t block);
extern "C" void msopgen_kernel_fault(const char* message);

#endif
