// One vector call a launch. Three buffers are loaded from x, y and out, and the last is stored again.
#include "common.h"

constexpr uint32_t kBytes = 8192;

struct Buffers {
  TPipe pipe;
  TBuf<> buffers[4];
  GM_ADDR result;

  Buffers(GM_ADDR x, GM_ADDR y, GM_ADDR out) : result(out) {
    uint8_t* const sources[] = {x, y, out};
    for (auto& buffer : buffers) pipe.InitBuffer(buffer, kBytes);
    for (int i = 0; i < 3; ++i) DataCopy(buffers[i].Get<uint8_t>(), Gm<uint8_t>(sources[i]), kBytes);
    PipeBarrier<PIPE_ALL>();
  }
  ~Buffers() {
    PipeBarrier<PIPE_ALL>();
    DataCopy(Gm<uint8_t>(result), buffers[2].Get<uint8_t>(), kBytes);
  }
};

#define OPERANDS(Source, Destination)                                                   \
  Buffers all(x, y, out);                                                               \
  [[maybe_unused]] auto a = all.buffers[0].Get<Source>(), b = all.buffers[1].Get<Source>(); \
  [[maybe_unused]] auto dst = all.buffers[2].Get<Destination>();                        \
  [[maybe_unused]] auto work = all.buffers[3].Get<Source>();                            \
  [[maybe_unused]] auto scratch = all.buffers[3].Get<uint8_t>();
#define CALL(name, Source, Destination, ...) KERNEL(name) { OPERANDS(Source, Destination) __VA_ARGS__; }
