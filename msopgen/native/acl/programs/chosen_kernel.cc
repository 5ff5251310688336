// Linked with a source of which `msopgen.kernel` calls one kernel. Alone, it describes that kernel to calling.py.
// With the emulator's kernel_main.cc, whose `main` takes the place of this one, it launches it.
#include "chosen_kernel.h"

#include "message.h"
#include "registry.h"
#include "state.h"

namespace msopgen::acl {
namespace {

const Kernel& Chosen() {
  return *Registered([](const Kernel& kernel) { return kernel.function == ChosenFunction(); });
}

Signature& described = Lasting<Signature>();

}  // namespace

void AddMember(const char* path, KernelParameter member, size_t offset, size_t count) {
  described.members.push_back({path, Passing(member.kind), member.type, member.bytes, int64_t(offset), int64_t(count)});
}

void AddDefault(uint32_t parameter, const void* value, void (*construct)(void*), void (*clear_padding)(void*)) {
  Slot& slot = described.parameters[parameter];
  slot.initial = {static_cast<char*>(const_cast<void*>(value)), size_t(slot.bytes)};
  const auto filled = [&](int byte) {
    return static_cast<char*>(std::memset(operator new(slot.bytes, std::align_val_t(512)), byte, slot.bytes));
  };
  char *zeros = filled(0), *ones = filled(0xFF), *needed = filled(0xFF);
  construct(zeros), construct(ones), clear_padding(needed);
  for (int64_t at = 0; at < slot.bytes; ++at) needed[at] &= zeros[at] ^ ones[at];
  slot.needed = {needed, size_t(slot.bytes)};
}

}  // namespace msopgen::acl

using namespace msopgen::acl;

// The kernels have registered by now, since their constructors have a priority.
static const msopgen::emulator::Launch entries = LaunchOf(Chosen(), {});
extern "C" void msopgen_entry(uint8_t* const* arguments) { entries.vector_entry(arguments); }
extern "C" void msopgen_cube_entry(uint8_t* const* arguments) { entries.cube_entry(arguments); }

__attribute__((weak)) int main(int, char** paths) {
  const Kernel& kernel = Chosen();
  const msopgen::emulator::Settings& settings = entries.settings;
  described.cubes = settings.cubes, described.vectors = settings.vectors, described.auto_sync = settings.auto_sync;
  for (uint32_t index = 0; index < kernel.count; ++index) {
    const KernelParameter& parameter = kernel.parameters[index];
    described.parameters.push_back(
        {ParameterName(kernel, index), Passing(parameter.kind), parameter.type, parameter.bytes, 0, 1});
  }
  DescribeMembers();
  msopgen::Reply(paths[2]).Send(described);
  return 0;
}
