// A program that uses the emulator in its own process, as a stand-in for the runtime does. It prints what it saw.
#include <cstdio>

#include "launch.h"
// After the standard headers, whose names it redefines.
#include "common.h"

using namespace msopgen::emulator;

// to[i] = from[i] + 1 for 64 floats, of which the first `count` are stored.
static void Increment(uint8_t* const* arguments) {
  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TBuf<> buffer;
  pipe.InitBuffer(in, 1, 512);
  pipe.InitBuffer(buffer, 512);
  const auto a = in.AllocTensor<float>(), b = buffer.Get<float>();
  DataCopy(a, Gm<float>(arguments[0]), DataCopyParams(2, 4, 0, 0));
  in.EnQue(a);
  in.DeQue<float>();
  Adds(b, a, 1.0f, 32, 2, {1, 1, 4, 4});
  in.FreeTensor(a);
  SyncAll();
  if (GetBlockIdx() == 0) DataCopy(Gm<float>(arguments[1]), b, reinterpret_cast<uintptr_t>(arguments[2]));
}

static Result Run(uint8_t* from, uint8_t* to, uintptr_t count, bool computes = true) {
  Launch launch;
  launch.settings.device = {Series::k910B, "ascend910b", 48, 24, 192 << 10, 512 << 10, 128 << 10, 0};
  launch.settings.blocks = 2, launch.settings.records = true, launch.settings.computes = computes;
  launch.vector_entry = Increment;
  launch.arguments = {from, to, reinterpret_cast<uint8_t*>(count)};
  return Run(launch);
}

static void Show(const char* label, const std::vector<Finding>& findings) {
  std::printf("%s:", label);
  for (const Finding& finding : findings) std::printf(" %s %.38s", finding.code.c_str(), finding.message.c_str());
  std::printf("\n");
}

static void Show(const char* label, const Result& result) {
  constexpr const char* kKinds[] = {"scalar", "vector", "copy", "matrix", "set", "wait", "barrier"};
  for (const Stream::Core& core : result.stream.cores) {
    std::printf("%s %d:", label, static_cast<int>(&core - result.stream.cores.data()));
    const uint64_t* value = core.values.data();
    for (const uint32_t word : core.words) {
      const Form& form = result.recording.forms[word >> 8];
      const int pipe = static_cast<int>(form.pipe);
      std::printf(" %s@%s", kKinds[static_cast<int>(form.action)], pipe == emu::kPipes ? "ALL" : emu::kPipeTable[pipe].name);
      if (form.action == Action::kSet || form.action == Action::kWait) std::printf("#%lu", form.crosses ? *value++ : word & 0xFF);
      if (!form.sides.empty()) std::printf("[%ld in %ld]", form.elements, form.repeats);
      for (const Side& side : form.sides) {
        const bool is_global = side.memory == Memory::kGm;
        std::printf("%s%s", side.writes ? ">" : "<", is_global ? result.recording.extents[*value++ >> 40].name.c_str() : "UB");
        side.bursts ? std::printf("(%ldx%ld)", side.bursts, side.length) : std::printf("(%ld)", side.repeat_stride);
      }
    }
    std::printf("\n");
  }
}

int main() {
  uint8_t* memory[3];
  for (int i = 0; i < 3; ++i) memory[i] = Allocate({std::string(1, 'a' + i), Role::kOutput, 256, 4});
  const auto [a, b, c] = memory;
  float host[64] = {41};
  CopyMemory(a, host, 256);
  Show("found", {{Grade::kNote, Find(b + 300)->name, Find(host) ? "the host's too" : "only"}});

  const Result first = Run(a, b, 32);
  Show("first", first.findings);
  Show("written part", Inspect(b, 128));
  Show("whole", Inspect(b, 256));
  Show("second", Run(b, c, 64).findings);
  CopyMemory(host, c, 256);
  std::printf("value: %g\n", host[0]);
  Show("through two launches", Inspect(c, 256));
  CopyMemory(a, c, 256);
  Show("through a copy", Inspect(a, 256));
  CopyMemory(a, host, 256);
  Show("overwritten", Inspect(a, 256));

  Show("stream", first);
  const Result estimate = Run(a, b, 32, false);
  Show("estimate", estimate);
  CopyMemory(host, b, 4);
  std::printf("untouched: %g %ld %d\n", host[0], estimate.cores[0].bytes_in, estimate.needs_data);
  Free(b);
  std::printf("freed: %d\n", Find(b) == nullptr);
}
