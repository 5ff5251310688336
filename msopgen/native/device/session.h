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

namespace msopgen::device {

using emulator::Json;
using emulator::Request;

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

// The members are read in the order in which calls.py writes them.
struct Tensor {
  explicit Tensor(Request& request)
      : name(request.Text()), list(request.Text()), port(request.Int()), dtype(request.Int()), format(request.Int()),
        written(request.Int()), constant(request.Int()), bounded(request.Int()), overwrites(request.Int()),
        filled(request.Int()), dims(request.Ints()), host(request.Bytes()) {}

  bool absent() const { return dtype < 0; }

  std::string name;
  std::string list;  // the name of its port, if that is dynamic
  int64_t port, dtype, format;
  bool written;        // it is copied back
  bool constant;       // inference reads its values
  bool bounded;        // `dims` is only a limit, and the kernel decides the shape
  int64_t overwrites;  // the input whose memory an output shares, or -1
  bool filled;         // an output that starts with the host's contents
  std::vector<int64_t> dims;
  Blob host;
  void* memory = nullptr;
};

// As msopgen_set_attr takes one. Bools and dtypes are 64 bits wide, and each string ends in a zero.
struct Attr {
  explicit Attr(Request& request)
      : name(request.Text()), kind(request.Text()), count(request.Int()), values(request.Bytes()),
        lengths(request.Ints()) {}

  const int64_t* ints() const { return reinterpret_cast<const int64_t*>(values.data); }
  const float* floats() const { return reinterpret_cast<const float*>(values.data); }

  std::string name, kind;
  int64_t count;
  Blob values;
  std::vector<int64_t> lengths;  // of each string, or each inner list
};

// Converts items into an array that is never null, which ACL would refuse even for no items.
template <typename T, typename From>
std::unique_ptr<T[]> Items(const From* from, size_t count) {
  std::unique_ptr<T[]> items(new T[count + 1]());
  for (size_t i = 0; i < count; ++i) items[i] = static_cast<T>(from[i]);
  return items;
}

template <typename Item>
std::vector<Item> ReadList(Request& request) {
  std::vector<Item> items;
  for (int64_t left = request.Int(); left > 0; --left) items.emplace_back(request);
  return items;
}

struct Call {
  explicit Call(Request& request)
      : op_type(request.Text()), inputs(ReadList<Tensor>(request)), outputs(ReadList<Tensor>(request)),
        attrs(ReadList<Attr>(request)) {}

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

inline int Answer(char** argv, std::function<Json()> work) {
  crash::Watch();
  try {
    emulator::Reply(argv[2], work());
  } catch (const Failure& failed) {
    const Json reply = emulator::Object({{"step", failed.step}, {"code", failed.code}, {"detail", failed.detail}});
    emulator::Reply(argv[2], reply);
  }
  return 0;
}

// `launch` runs the operator to its end, and leaves in each output the shape that it has turned out to have.
inline int Run(char** argv, std::function<void(Call&)> launch) {
  return Answer(argv, [&] {
    Request request(argv[1]);
    Call call(request);
    call.session.Open();
    call.CopyIn();
    launch(call);
    call.CopyOut(call.inputs);
    call.CopyOut(call.outputs);
    const auto shape = [](const Tensor& output) { return emulator::Array(output.dims); };
    return emulator::Object({{"shapes", emulator::Array(call.outputs, shape)}});
  });
}

}  // namespace msopgen::device

#endif  // MSOPGEN_DEVICE_SESSION_H_
