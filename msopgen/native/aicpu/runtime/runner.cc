// Makes calls in a process of its own, where a crash harms nobody and sanitizers, qemu or gdb can watch.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <typeinfo>

#include "../messages.h"
#include "crash.h"
#include "message.h"
#include "msopgen_host.h"

namespace {

// Outputs start full of this, so that an element that was never written shows.
const int kUnwritten = 0xcd;
const int32_t kString = 13;  // CANN's number
// Margins catch a write just outside a buffer. The address sanitizer does that better, and needs exact sizes.
#ifdef MSOPGEN_SANITIZE
const size_t kMargin = 0;
#else
const size_t kMargin = 1024;
#endif

using namespace msopgen::runner;
using Buffer = msopgen::Blob;

Buffer Allocate(size_t size) {
  char* memory = static_cast<char*>(std::malloc(size + 2 * kMargin + (size == 0)));
  if (memory == nullptr) {
    std::fprintf(stderr, "cannot allocate %zu bytes\n", size);
    std::exit(1);
  }
  std::memset(memory, kUnwritten, size + 2 * kMargin);
  return Buffer{memory + kMargin, size};
}

bool IsIntact(const Buffer& buffer) {
  for (size_t i = 0; i != kMargin; ++i) {
    const char before = *(buffer.data - 1 - i), after = buffer.data[buffer.size + i];
    if (before != static_cast<char>(kUnwritten) || after != static_cast<char>(kUnwritten)) return false;
  }
  return true;
}

Buffer Copy(const char* data, size_t size) {
  const Buffer buffer = Allocate(size);
  std::memcpy(buffer.data, data, size);
  return buffer;
}

int32_t Narrow(int64_t number) { return static_cast<int32_t>(number); }

// Never null, as a scalar's shape must not be.
const int64_t* Dims(const Operand& operand) { return operand.dims.empty() ? &operand.rank : operand.dims.data(); }

// 0 if the shape is not known or too large, which msopgen_run then reports.
size_t Bytes(const MsopgenOutput& output, const int64_t* element_sizes) {
  int64_t bytes = output.rank < 0 || output.dtype < 0 ? 0 : element_sizes[output.dtype];
  for (int32_t axis = 0; axis < output.rank; ++axis) {
    if (output.dims[axis] < 0 || __builtin_mul_overflow(bytes, output.dims[axis], &bytes)) return 0;
  }
  return static_cast<size_t>(bytes);
}

// The heads and characters of a string output, which the runtime holds.
Buffer Strings(const MsopgenOutput& output) {
  int64_t count = 1;
  for (int32_t axis = 0; axis < output.rank; ++axis) count *= output.dims[axis];
  const int64_t* heads = static_cast<const int64_t*>(output.data);
  int64_t size = 16 * count;
  for (int64_t i = 0; i < 2 * count; i += 2) size = heads[i] + heads[i + 1] > size ? heads[i] + heads[i + 1] : size;
  return Buffer{static_cast<char*>(output.data), static_cast<size_t>(size)};
}

void Fill(MsopgenCall* call, const Start& start, const std::vector<Buffer>& outputs) {
  const size_t size = start.data.size;
  for (int32_t i = 0, number = 0; i < msopgen_output_count(call); ++i) {
    if (msopgen_output(call, i)->port != start.port || number++ < start.first) continue;
    const Buffer& output = outputs[static_cast<size_t>(i)];
    std::memset(output.data, kUnwritten, output.size);
    for (size_t at = 0; size != 0 && at + size <= output.size; at += size) {
      std::memcpy(output.data + at, start.data.data, size);
    }
  }
}

MsopgenCall* NewCall(const Invocation& given, std::vector<Buffer>& inputs) {
  MsopgenCall* call = msopgen_new(given.op_type.c_str());
  msopgen_act_as_device(call);
  msopgen_configure(call, given.placeholders, given.parallel);
  for (const Attribute& attr : given.attrs) {
    msopgen_set_attr(call, attr.name.c_str(), Narrow(attr.kind), Narrow(attr.count),
                     Copy(attr.values.data(), attr.values.size()).data,
                     reinterpret_cast<const int64_t*>(Copy(attr.lengths.data(), attr.lengths.size()).data));
  }
  for (const Operand& output : given.expected) {
    msopgen_expect_output(call, Narrow(output.port), Narrow(output.dtype), Narrow(output.rank), Dims(output));
  }
  for (const Operand& input : given.inputs) {
    inputs.push_back(Copy(input.data.data, input.data.size));
    msopgen_add_input(call, Narrow(input.port), Narrow(input.dtype), Narrow(input.rank), Dims(input),
                      input.rank < 0 ? nullptr : inputs.back().data);
  }
  return call;
}

bool Serve(const Invocation& given, msopgen::Reply& reply) {
  std::vector<Buffer> inputs, outputs;
  MsopgenCall* call = NewCall(given, inputs);
  msopgen_infer(call);
  for (int32_t i = 0; i < msopgen_output_count(call); ++i) {
    MsopgenOutput* output = msopgen_output(call, i);
    outputs.push_back(Allocate(output->input < 0 ? Bytes(*output, given.element_sizes.data()) : 0));
    if (outputs.back().size != 0) output->data = outputs.back().data;
  }
  for (const Start& start : given.starts) Fill(call, start, outputs);

  Completion done;
  done.status = msopgen_run(call, Narrow(given.threads));
  done.cause = msopgen_cause(call), done.error = msopgen_error(call), done.log = msopgen_log(call);
  done.intact = true;
  for (size_t i = 0; i < inputs.size(); ++i) {
    done.intact = done.intact && IsIntact(inputs[i]);
    const bool is_same = std::memcmp(inputs[i].data, given.inputs[i].data.data, inputs[i].size) == 0;
    done.changed.push_back(is_same ? Buffer() : inputs[i]);
  }
  done.outputs.resize(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const MsopgenOutput& output = *msopgen_output(call, static_cast<int32_t>(i));
    Produced& produced = done.outputs[i];
    done.intact = done.intact && IsIntact(outputs[i]);
    produced.port = output.port, produced.dtype = output.dtype, produced.source = output.input;
    if (output.rank > 0) produced.dims.assign(output.dims, output.dims + output.rank);
    produced.data = output.dtype == kString && done.status == MSOPGEN_OK ? Strings(output) : outputs[i];
  }
  reply.Send(done);
  return done.intact && done.status == MSOPGEN_OK;
}

// Before the kernels' own static objects, which can crash too.
__attribute__((constructor(101))) void WatchFirst() {
  msopgen::crash::Watch();
  // What the kernel prints must survive its crash.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
}

}  // namespace

// The link sends every throw here. A bad index throws a Status, and only the stack knows the user's line.
extern "C" [[noreturn]] void __real___cxa_throw(void* thrown, std::type_info* type, void (*destroy)(void*));
extern "C" [[noreturn]] void __wrap___cxa_throw(void* thrown, std::type_info* type, void (*destroy)(void*)) {
  const bool is_status = std::strcmp(type->name(), "N7msopgen6StatusE") == 0;
  if (is_status && std::getenv("MSOPGEN_PARENT") != nullptr) msopgen::crash::PrintStack();
  __real___cxa_throw(thrown, type, destroy);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  msopgen::Request request(argv[1]);
  msopgen::Reply reply(argv[2]);
  bool went_well = Serve(request.Receive<Invocation>(), reply);
  // The later calls only look for state. What they print has been seen.
  if (request.HasMore() && std::freopen("/dev/null", "w", stdout) == nullptr) return 2;
  while (request.HasMore() && went_well) went_well = Serve(request.Receive<Invocation>(), reply);
}
