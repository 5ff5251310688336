// The entries for programs/kernel_main.cc. Each runs the test kernel that the environment names.
#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>

thread_local bool is_cube = false;

extern "C" void msopgen_entry(uint8_t* const* arguments) {
  reinterpret_cast<decltype(&msopgen_entry)>(dlsym(RTLD_DEFAULT, std::getenv("KERNEL")))(arguments);
}

extern "C" void msopgen_cube_entry(uint8_t* const* arguments) {
  is_cube = true;
  msopgen_entry(arguments);
}
