// Linked with one build of a kernel. Each run makes one launch for launches.py.
#include <sys/time.h>

#include "crash.h"
#include "launch.h"
#include "message.h"

extern "C" void msopgen_entry(uint8_t* const* arguments);  // written by glue.py

namespace msopgen::emulator {
namespace {

// When the time is up, the stack that matters is the running core's. A timer of processor time reaches that thread.
void StopRunningCore(int) {
  struct sigaction action = {};
  action.sa_handler = crash::OnSignal;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_NODEFER);
  sigaction(SIGPROF, &action, nullptr);
  const itimerval soon = {{0, 0}, {0, 1000}};
  setitimer(ITIMER_PROF, &soon, nullptr);
}

Launch ReadLaunch(Request& request) {
  Launch launch;
  launch.entry = msopgen_entry;
  launch.chip.series = static_cast<Series>(request.Int());
  launch.chip.name = request.Text();
  launch.chip.cores = request.Int();
  launch.chip.unified_buffer = request.Int();
  launch.chip.system_workspace = request.Int();
  launch.blocks = request.Int();
  launch.tiling_key = request.Int();
  launch.auto_sync = request.Int() != 0;
  launch.orders_pipes = request.Int() != 0;

  // Apart from the arguments, since an output in place shares its memory with an input.
  std::vector<Blob> memories(request.Int());
  for (Blob& memory : memories) memory = request.Bytes();
  launch.arguments.resize(request.Int());
  for (Argument& argument : launch.arguments) {
    argument.role = static_cast<Role>(request.Int());
    argument.list = request.Int() != 0;
    argument.tensors.resize(request.Int());
    for (Tensor& tensor : argument.tensors) {
      tensor.name = request.Text();
      tensor.data = memories[request.Int()].data;
      tensor.bytes = request.Int();
      tensor.element_bytes = request.Int();
      tensor.partly_written = request.Int() != 0;
      tensor.shape = request.Ints();
    }
  }
  return launch;
}

Json DescribeFinding(const Finding& finding) {
  return Object({
      {"severity", static_cast<int>(finding.severity)},
      {"code", finding.code},
      {"message", finding.message},
      {"remedy", finding.remedy},
      {"file", finding.file},
      {"line", finding.line},
      {"core", finding.core},
      {"count", finding.count},
  });
}

Json DescribeCore(const CoreCounters& core) {
  return Object({
      {"unified_buffer", core.unified_buffer},
      {"copies", core.copies},
      {"bytes_in", core.bytes_in},
      {"bytes_out", core.bytes_out},
      {"vector_calls", core.vector_calls},
      {"vector_elements", core.vector_elements},
      {"scalar_reads", core.scalar_reads},
      {"scalar_writes", core.scalar_writes},
  });
}

}  // namespace
}  // namespace msopgen::emulator

int main(int, char** paths) {
  using namespace msopgen::emulator;
  msopgen::crash::Watch();
  signal(SIGTERM, StopRunningCore);
  Request request(paths[1]);
  const Result result = Run(ReadLaunch(request));
  Reply(paths[2], Object({
                      {"findings", Array(result.findings, DescribeFinding)},
                      {"log", result.log},
                      {"cores", Array(result.cores, DescribeCore)},
                  }));
}
