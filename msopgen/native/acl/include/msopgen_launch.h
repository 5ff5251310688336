// What host/ascendc/direct/rewriting.py turns `kernel<<<blocks, 0, stream>>>(x)` into: `(Configure(…), kernel(x))`.
// Called on the host, a kernel launches itself. So deduction, conversions and linking all stay the compiler's work.
#ifndef MSOPGEN_LAUNCH_H_
#define MSOPGEN_LAUNCH_H_

#include <stdint.h>

#pragma GCC visibility push(default)
namespace msopgen {
namespace acl {

struct KernelParameter {
  enum Kind : uint8_t { kPointer, kNumber, kStruct };
  Kind kind;
  uint8_t type;    // an AscendC::emu::Type; of a pointer, what it points to
  uint32_t bytes;  // likewise
};

// What the source says about a kernel. A block has `cubes` cube cores and `vectors` vector cores.
struct Marks {
  const char* name;
  const char* parameter_names;  // each ends in a comma
  uint32_t cubes, vectors;
  int32_t workspace;     // the parameter that is the system's workspace, or -1
  bool skips_workspace;  // the kernel gets the part after the system's
  bool auto_sync, has_cross_flags;
};

// One build of one instance. For each parameter, `entry` takes a pointer itself, and the address of any other value.
struct Kernel {
  Marks marks;
  const char* key;  // the same in the builds for both kinds of core
  const char* chip;
  bool for_cube;
  const KernelParameter* parameters;
  uint32_t count;
  void (*entry)(uint8_t* const* arguments);
  const void* function;
};

enum class Launcher : uint8_t { kChevrons, kStub, kCpuDebugger };

void Register(const Kernel& kernel);
void ConfigureLaunch(uint64_t blocks, void* stream, Launcher launcher);
void Launch(const Kernel& kernel, uint8_t* const* arguments);
uint32_t LaunchStatus();

// The second argument is a size of dynamic local memory, or a null pointer.
template <typename Second = int>
__attribute__((always_inline)) inline void Configure(uint64_t blocks, Second = Second(), void* stream = nullptr) {
  ConfigureLaunch(blocks, stream, Launcher::kChevrons);
}

}  // namespace acl
}  // namespace msopgen

// A debugger stops here, once a core is in the kernel.
extern "C" void msopgen_kernel_entered();
#pragma GCC visibility pop

#endif
