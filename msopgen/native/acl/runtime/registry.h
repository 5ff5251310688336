// The kernels that a process has loaded.
#ifndef MSOPGEN_ACL_REGISTRY_H_
#define MSOPGEN_ACL_REGISTRY_H_

#include <functional>

#include "launch.h"
#include "msopgen_launch.h"

namespace msopgen::acl {

// The latest, or null.
const Kernel* Registered(const std::function<bool(const Kernel&)>& is_wanted);
std::string ParameterName(const Kernel& kernel, uint32_t index);
// With its entry for each kind of core, and no arguments yet.
emulator::Launch LaunchOf(const Kernel& kernel, const emulator::Settings& settings);

}  // namespace msopgen::acl

#endif
