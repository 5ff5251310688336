// Launches: by <<<…>>>, by an aclrtlaunch function, by the CPU debugger's macro, or from a loaded binary.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <string_view>

#include "registry.h"
#include "state.h"
#include "tikicpulib.h"

namespace msopgen::acl {
namespace {

constexpr uint64_t kMostBlocks = 65535;

struct Configuration {
  uint64_t blocks;
  aclrtStream stream;
  Launcher launcher;
  Caller caller;
};

struct Launches {
  std::list<Kernel> registered;
  uint64_t tiling_key = 0;
  bool stopped = false;
};
// An argument of one launch may hold another.
thread_local std::vector<Configuration> configured;
thread_local aclError launch_status;

// The bytes of one argument, aligned for any struct.
struct alignas(64) Line {
  uint8_t bytes[64];
};
using Packed = std::vector<Line>;

Packed Pack(const void* from, size_t bytes) {
  Packed value(bytes / sizeof(Line) + 1);
  std::memcpy(value.data(), from, bytes);
  return value;
}

bool IsMapped(const void* address) {
  return msync(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) & -getpagesize()), 1, MS_ASYNC) == 0;
}

// The allocation takes the parameter's name for messages. An unused parameter may hold anything.
void Receive(const Kernel& kernel, uint32_t index, const void* address, const Configuration& launch) {
  const std::string name = "`" + ParameterName(kernel, index) + "`";
  const Block* block = BlockAt(address);
  if (block && block->freed) {
    Report(Check::kUseAfterFree, Grade::kError, launch.caller,
           Format("%s's argument %s was freed at " MSOPGEN_AT, kernel.marks.name, name.c_str(), block->freed),
           "free it after its last use");
  } else if (emulator::Allocation* allocation = const_cast<emulator::Allocation*>(emulator::Find(address))) {
    allocation->name = (allocation->base == address ? "argument " : "the allocation of argument ") + name;
    allocation->element_bytes = kernel.parameters[index].bytes;
  } else if (launch.launcher != Launcher::kCpuDebugger && !Attached().shares_memory && address && IsMapped(address)) {
    Report(Check::kHostPointer, Grade::kError, launch.caller,
           Format("%s's argument %s points to the host's memory, which a kernel cannot reach", kernel.marks.name,
                  name.c_str()));
  }
}

size_t ContentsOf(const void* address) {
  const Block* block = BlockAt(address);
  if (!block || block->freed || block->base != address) return 0;
  return std::hash<std::string_view>()({static_cast<const char*>(address), block->bytes});
}

// Under the sanitizers, what a raw pointer touches is not seen. An argument that no instruction used was written if it
// has changed.
void AddUnseen(std::vector<Span>& spans, const void* address, size_t contents) {
  if (!contents) return;
  const Block* block = BlockAt(address);
  const auto is_within = [&](const Span& span) {
    return span.begin >= block->base && span.begin < block->base + block->bytes;
  };
  if (std::any_of(spans.begin(), spans.end(), is_within)) return;
  const bool changed = ContentsOf(address) != contents;
  spans.push_back({block->base, block->base + block->bytes, changed, !changed});
}

void Run(const Kernel& kernel, std::vector<Packed> values, const Configuration& asked, Stream& stream) {
  const Machine& machine = Attached();
  emulator::Launch launch = LaunchOf(kernel, {machine.device, static_cast<int64_t>(asked.blocks)});
  launch.settings.tiling_key = Lasting<Launches>().tiling_key;
  launch.settings.records = machine.records, launch.settings.computes = machine.computes;
  launch.settings.cache_lines = machine.cache_lines;
  launch.finds_spans = true;
  std::vector<uint8_t*> pointers;
  for (uint32_t index = 0; index < kernel.count; ++index) {
    uint8_t*& argument = launch.arguments.emplace_back(values[index][0].bytes);
    if (kernel.parameters[index].kind != KernelParameter::kPointer) continue;
    std::memcpy(&argument, argument, sizeof argument);
    Receive(kernel, index, argument, asked);
    pointers.push_back(argument);
    if (static_cast<int32_t>(index) != kernel.marks.workspace || !argument) continue;
    launch.system_workspace = argument;
    launch.user_workspace = argument + machine.device.system_workspace;
    if (kernel.marks.skips_workspace) argument = launch.user_workspace;
  }
  Tell({Moment::kStarted, kernel.marks.name});
  const Reachable memory;
  MarkHostWrites();
  std::vector<size_t> contents;
  for (const uint8_t* pointer : pointers) contents.push_back(ContentsOf(pointer));
  emulator::Result result = (TimeLimit(), emulator::Run(launch));
  std::fwrite(result.log.data(), 1, result.log.size(), stdout);
  Tell({Moment::kEnded, kernel.marks.name});
  Tell(kernel.marks.name, result.findings, asked.caller, result.completed);
  if (machine.records && result.completed) TellRecorded({kernel.marks.name, result.recording, result.needs_data});
  // Results that were not computed are not the kernel's fault.
  for (const uint8_t* pointer : pointers) {
    const emulator::Allocation* allocation = machine.computes ? nullptr : emulator::Find(pointer);
    if (allocation) emulator::MarkWritten(allocation->base, allocation->bytes);
  }
  if (!result.completed) Lasting<Launches>().stopped = true, stream.fault = ACL_ERROR_RT_AICORE_EXCEPTION;
  if (asked.launcher != Launcher::kCpuDebugger) {
    for (size_t i = 0; i < pointers.size(); ++i) AddUnseen(result.spans, pointers[i], contents[i]);
    return Fly(stream, Format("the launch of %s", kernel.marks.name), asked.caller, std::move(result.spans));
  }
  // The host reads these results with no copy.
  for (const uint8_t* pointer : pointers) {
    const Block* block = BlockAt(pointer);
    const auto is_written = [&](const Span& span) { return span.writes && BlockAt(span.begin) == block; };
    const bool is_result = block && std::any_of(result.spans.begin(), result.spans.end(), is_written);
    if (is_result && block->bytes < machine.device.system_workspace)
      InspectResult(block->base, block->bytes, asked.caller, false);
  }
}

aclError Start(const Kernel& kernel, const std::vector<Packed>& values, const Configuration& launch) {
  if (launch.blocks < 1 || launch.blocks > kMostBlocks) {
    Report(Check::kOutOfRange, Grade::kError, launch.caller,
           Format("%s is launched on %ld blocks, and a launch has 1 to %lu", kernel.marks.name, launch.blocks,
                  kMostBlocks),
           "give the number of blocks as the launch's first argument");
    return Remember(ACL_ERROR_RT_PARAM_INVALID, "the number of blocks is out of range");
  }
  return Submit(launch.stream, [=](Stream& stream) { Run(kernel, values, launch, stream); });
}

struct Binary : Handle {
  static constexpr const char* kWhat = "binary";
  void* base;
};

struct Function : Handle {
  static constexpr const char* kWhat = "function";
  Kernel kernel;
};

struct Arguments : Handle {
  static constexpr const char* kWhat = "list of arguments";
  std::vector<Packed> values;
  std::vector<size_t> sizes;
};

}  // namespace

void Register(const Kernel& kernel) {
  const Entered entered("", nullptr);
  Lasting<Launches>().registered.push_back(kernel);
  RestartInDebugger();
}

const Kernel* Registered(const std::function<bool(const Kernel&)>& is_wanted) {
  const std::list<Kernel>& kernels = Lasting<Launches>().registered;
  const auto found = std::find_if(kernels.rbegin(), kernels.rend(), is_wanted);
  return found == kernels.rend() ? nullptr : &*found;
}

std::string ParameterName(const Kernel& kernel, uint32_t index) {
  const char* name = kernel.marks.parameter_names;
  for (; index > 0 && std::strchr(name, ',')[1]; --index) name = std::strchr(name, ',') + 1;
  return {name, std::strchr(name, ',')};
}

emulator::Launch LaunchOf(const Kernel& kernel, const emulator::Settings& settings) {
  const Kernel* for_cube =
      Registered([&](const Kernel& other) { return other.for_cube && !std::strcmp(other.key, kernel.key); });
  emulator::Launch launch = {settings, kernel.entry, for_cube ? for_cube->entry : nullptr};
  if (for_cube) launch.settings.cubes = kernel.marks.cubes, launch.settings.vectors = kernel.marks.vectors;
  launch.settings.auto_sync = kernel.marks.auto_sync, launch.settings.has_cross_flags = kernel.marks.has_cross_flags;
  return launch;
}

const char* BuiltChip() {
  const Kernel* kernel = Registered([](const Kernel&) { return true; });
  return kernel ? kernel->chip : "";
}

bool HasKernelStopped() { return Lasting<Launches>().stopped; }
void UseTilingKey(uint64_t key) { Lasting<Launches>().tiling_key = key; }
uint32_t LaunchStatus() { return launch_status; }

void ConfigureLaunch(uint64_t blocks, void* stream, Launcher launcher) {
  const Entered entered("the launch", __builtin_return_address(0));
  Caller caller = CurrentCaller();
  if (launcher == Launcher::kStub && caller.sites.size() > 1) caller.sites.erase(caller.sites.begin());
  configured.push_back({blocks, stream, launcher, caller});
}

void Launch(const Kernel& kernel, uint8_t* const* arguments) {
  if (configured.empty()) {
    const Entered entered(kernel.marks.name, __builtin_return_address(0));
    launch_status =
        Misuse(Format("the kernel %s is called like a function", kernel.marks.name), "launch it with <<<…>>>");
    return;
  }
  const Configuration launch = configured.back();
  configured.pop_back();
  const Entered entered("the launch", launch.caller.site());
  std::vector<Packed> values;
  for (uint32_t index = 0; index < kernel.count; ++index) {
    const KernelParameter& parameter = kernel.parameters[index];
    const bool is_pointer = parameter.kind == KernelParameter::kPointer;
    values.push_back(is_pointer ? Pack(&arguments[index], sizeof(void*)) : Pack(arguments[index], parameter.bytes));
  }
  launch_status = launch.launcher == Launcher::kCpuDebugger ? ACL_SUCCESS : RequireDevice();
  if (!launch_status) launch_status = Start(kernel, values, launch);
}

}  // namespace msopgen::acl

using namespace msopgen::acl;

void msopgen_kernel_entered() {}

// A kernel's own marks and calls say which cores it needs.
void AscendC::SetKernelMode(KernelMode) {}

// Here a device binary is a shared library, whose kernels register themselves.
aclError aclrtBinaryLoadFromFile(const char* path, aclrtBinaryLoadOptions*, aclrtBinHandle* handle) {
  MSOPGEN_ENTER;
  const auto binary = std::make_shared<Binary>();
  binary->base = dlopen(std::strchr(path, '/') ? path : Format("./%s", path).c_str(), RTLD_NOW);
  if (binary->base) return *handle = Keep(binary, nullptr), ACL_SUCCESS;
  return Fail(ACL_ERROR_INVALID_FILE, Check::kAclMisuse, Format("the binary cannot be loaded: %s", dlerror()),
              "build it under `msopgen run`, with ascendc_fatbin_library");
}

aclError aclrtBinaryUnLoad(aclrtBinHandle handle) {
  MSOPGEN_ENTER;
  return Destroy<Binary>(handle);
}

aclError aclrtBinaryGetFunction(const aclrtBinHandle binary, const char* name, aclrtFuncHandle* handle) {
  MSOPGEN_ENTER;
  if (!Live<Binary>(binary)) return ACL_ERROR_INVALID_PARAM;
  const Kernel* kernel =
      Registered([&](const Kernel& each) { return !each.for_cube && !std::strcmp(each.marks.name, name); });
  if (!kernel) return Misuse(Format("the binary has no kernel `%s`", name), "give the name of a __global__ function");
  const auto function = std::make_shared<Function>();
  function->kernel = *kernel;
  return *handle = Keep(function, nullptr), ACL_SUCCESS;
}

aclError aclrtKernelArgsInit(aclrtFuncHandle function, aclrtArgsHandle* handle) {
  MSOPGEN_ENTER;
  if (!Live<Function>(function)) return ACL_ERROR_INVALID_PARAM;
  return *handle = Keep(std::make_shared<Arguments>(), nullptr), ACL_SUCCESS;
}

aclError aclrtKernelArgsAppend(aclrtArgsHandle handle, void* value, size_t size, aclrtParamHandle* added) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Arguments> arguments = Live<Arguments>(handle);
  if (!arguments) return ACL_ERROR_INVALID_PARAM;
  arguments->values.push_back(Pack(value, size));
  arguments->sizes.push_back(size);
  return *added = handle, ACL_SUCCESS;
}

aclError aclrtKernelArgsFinalize(aclrtArgsHandle handle) {
  MSOPGEN_ENTER;
  return Live<Arguments>(handle) ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle function_handle, uint32_t blocks, aclrtStream stream,
                                     aclrtLaunchKernelCfg*, aclrtArgsHandle arguments_handle, void*) {
  MSOPGEN_ENTER;
  const std::shared_ptr<Function> function = Live<Function>(function_handle);
  const std::shared_ptr<Arguments> arguments = Live<Arguments>(arguments_handle);
  if (!function || !arguments) return ACL_ERROR_INVALID_PARAM;
  const Kernel& kernel = function->kernel;
  for (uint32_t index = 0; index < kernel.count; ++index) {
    const KernelParameter& parameter = kernel.parameters[index];
    const size_t needed = parameter.kind == KernelParameter::kPointer ? sizeof(void*) : parameter.bytes;
    if (index < arguments->sizes.size() && arguments->sizes[index] >= needed) continue;
    return Misuse(Format("%s's argument `%s`, of %zu bytes, was not appended", kernel.marks.name,
                         ParameterName(kernel, index).c_str(), needed));
  }
  return Start(kernel, arguments->values, {blocks, stream, Launcher::kChevrons, CurrentCaller()});
}
