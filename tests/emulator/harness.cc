// Makes one launch for harness.py: the arguments come on standard input, and the result goes to standard output.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "launch.h"

using namespace msopgen::emulator;

static int64_t Number() {
  int64_t value;
  if (std::fread(&value, sizeof value, 1, stdin) != 1) std::abort();
  return value;
}

int main(int, char** words) {
  const Chip chips[] = {{Series::k910B, "ascend910b", 0, 192 << 10, 1 << 20},
                        {Series::k310B, "ascend310b", 0, 248 << 10, 1 << 20},
                        {Series::k310P, "ascend310p", 0, 256 << 10, 1 << 20}};
  Launch launch;
  launch.entry = reinterpret_cast<decltype(launch.entry)>(dlsym(RTLD_DEFAULT, words[1]));
  launch.chip = chips[Number()];
  launch.chip.cores = Number();
  launch.blocks = Number();
  launch.auto_sync = Number();
  for (const char* name : {"x", "y", "out", "workspace", "p"}) {
    Argument& argument = launch.arguments.emplace_back();
    argument.role = static_cast<Role>(Number());
    argument.list = Number();
    argument.tensors.resize(Number());
    for (Tensor& tensor : argument.tensors) {
      tensor.name = name;
      tensor.element_bytes = Number();
      tensor.shape.resize(Number());
      for (int64_t& size : tensor.shape) size = Number();
      tensor.bytes = Number();
      if (argument.role == Role::kWorkspace) continue;
      tensor.data = std::malloc(tensor.bytes);
      if (std::fread(tensor.data, 1, tensor.bytes, stdin) != tensor.bytes) std::abort();
    }
  }
  const Result result = Run(launch);
  const Tensor& out = launch.arguments[2].tensors[0];
  std::fwrite(out.data, 1, out.bytes, stdout);
  std::fwrite(result.cores.data(), sizeof(CoreCounters), launch.blocks, stdout);
  std::printf("%d%c%s", result.completed, 0, result.log.c_str());
  for (const Finding& f : result.findings) {
    std::printf("%c%d\n%s\n%s\n%s\n%s\n%u\n%d", 0, static_cast<int>(f.severity), f.code.c_str(), f.message.c_str(),
                f.remedy.c_str(), f.file.c_str(), f.line, f.core);
  }
  for (const Argument& argument : launch.arguments) {
    for (const Tensor& tensor : argument.tensors) std::free(tensor.data);
  }
}
