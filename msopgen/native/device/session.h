// What every runner does: hold the device, move the tensors of one call there and back, and answer calls.py.
#ifndef MSOPGEN_DEVICE_SESSION_H_
#define MSOPGEN_DEVICE_SESSION_H_

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "acl/acl.h"
#include "crash.h"
#include "message.h"
#include "messages.h"

namespace msopgen::device {

struct Failure {
  std::string step;
  int64_t code;
  std::string detail;
};

inline void Check(const char* step, int64_t code) {
  if (code == 0) return;
  const char* detail = aclGetRecentErrMsg();
  throw Failure{step, code, detail == nullptr ? "" : detail};
}

#define MSOPGEN_ACL(function, ...) msopgen::device::Check(#function, function(__VA_ARGS__))

// Everything that is taken from ACL goes back in reverse order, also after a failure.
class Session {
 public:
  Session() = default;
  Session(const Session&) = delete;

  ~Session() {
    for (; !releases_.empty(); releases_.pop_back()) releases_.back()();
  }

  void Open() {
    MSOPGEN_ACL(aclInit, nullptr);
    Later([] { aclFinalize(); });
    MSOPGEN_ACL(aclrtSetDevice, 0);
    Later([] { aclrtResetDevice(0); });
    MSOPGEN_ACL(aclrtCreateStream, &stream);
    Later([this] { aclrtDestroyStream(stream); });
  }

  void Later(std::function<void()> release) { releases_.push_back(release); }

  template <typename T, typename Destroy>
  T* Own(const char* step, T* object, Destroy destroy) {
    Check(step, object == nullptr ? -1 : 0);
    Later([=] { destroy(object); });
    return object;
  }

  // Padded as CANN pads, since kernels copy whole blocks. All bits are set, so that what is never written shows.
  void* Allocate(size_t bytes) {
    const size_t padded = (bytes + 31) / 32 * 32 + 32;
    void* memory = nullptr;
    MSOPGEN_ACL(aclrtMalloc, &memory, padded, ACL_MEM_MALLOC_HUGE_FIRST);
    Later([=] { aclrtFree(memory); });
    MSOPGEN_ACL(aclrtMemset, memory, padded, 0xff, padded);
    return memory;
  }

  aclrtStream stream = nullptr;

 private:
  std::vector<std::function<void()>> releases_;
};

struct Tensor : Operand {
  explicit Tensor(const Operand& given) : Operand(given) {}
  bool absent() const { return dtype < 0; }

  void* memory = nullptr;
};

// Bools and dtypes are 64 bits wide.
struct Attr : Attribute {
  explicit Attr(const Attribute& given) : Attribute(given) {}
  const int64_t* ints() const { return reinterpret_cast<const int64_t*>(values.data); }
  const float* floats() const { return reinterpret_cast<const float*>(values.data); }
};

// Converts items into an array that is never null, which ACL would refuse even for no items.
template <typename T, typename From>
std::unique_ptr<T[]> Items(const From* from, size_t count) {
  std::unique_ptr<T[]> items(new T[count + 1]());
  for (size_t i = 0; i < count; ++i) items[i] = static_cast<T>(from[i]);
  return items;
}

struct Call {
  explicit Call(const Invocation& given)
      : op_type(given.op_type), inputs(given.inputs.begin(), given.inputs.end()),
        outputs(given.outputs.begin(), given.outputs.end()), attrs(given.attrs.begin(), given.attrs.end()) {}

  void CopyIn() {
    for (Tensor& input : inputs) {
      if (input.absent()) continue;
      input.memory = session.Allocate(input.host.size);
      Upload(input);
    }
    for (Tensor& output : outputs) {
      output.memory = output.overwrites < 0 ? session.Allocate(output.host.size) : inputs[output.overwrites].memory;
      if (output.filled) Upload(output);
    }
  }

  static void Upload(const Tensor& tensor) {
    const size_t bytes = tensor.host.size;
    if (bytes > 0) MSOPGEN_ACL(aclrtMemcpy, tensor.memory, bytes, tensor.host.data, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
  }

  void CopyOut(const std::vector<Tensor>& tensors) {
    for (const Tensor& tensor : tensors) {
      const size_t bytes = tensor.written ? tensor.host.size : 0;
      if (bytes > 0) MSOPGEN_ACL(aclrtMemcpy, tensor.host.data, bytes, tensor.memory, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    }
  }

  std::string op_type;
  std::vector<Tensor> inputs, outputs;
  std::vector<Attr> attrs;
  Session session;
};

inline int Answer(char** argv, std::function<void(Completion&)> work) {
  crash::Watch();
  Completion done;
  try {
    work(done);
  } catch (const Failure& failed) {
    done.step = failed.step, done.code = failed.code, done.detail = failed.detail;
  }
  Reply(argv[2]).Send(done);
  return 0;
}

// `launch` runs the operator to its end, and leaves in each output the shape that it has turned out to have.
inline int Run(char** argv, std::function<void(Call&)> launch) {
  return Answer(argv, [&](Completion& done) {
    Call call(Request(argv[1]).Receive<Invocation>());
    call.session.Open();
    call.CopyIn();
    launch(call);
    call.CopyOut(call.inputs);
    call.CopyOut(call.outputs);
    for (const Tensor& output : call.outputs) done.shapes.push_back(output.dims);
  });
}

}  // namespace msopgen::device

#endif  // MSOPGEN_DEVICE_SESSION_H_
