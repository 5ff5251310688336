// Makes calls in a process of its own, where a crash harms nobody and sanitizers, qemu or gdb can watch.
// It takes a file of requests and one for the replies; see messages.py for both.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <typeinfo>

#include "crash.h"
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

struct Buffer {
  char* data;
  size_t size;
};

// One byte more ends the text of a name.
Buffer Allocate(size_t size, size_t extra = 0) {
  char* memory = static_cast<char*>(std::malloc(size + extra + 2 * kMargin + (size == 0)));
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

std::FILE* requests;

void ReadBytes(void* data, size_t size) {
  if (std::fread(data, 1, size, requests) != size) std::exit(2);
}

int32_t ReadInt() {
  int64_t value;
  ReadBytes(&value, sizeof value);
  return static_cast<int32_t>(value);
}

Buffer ReadBlob(size_t extra = 0) {
  int64_t size;
  ReadBytes(&size, sizeof size);
  const Buffer buffer = Allocate(static_cast<size_t>(size), extra);
  ReadBytes(buffer.data, buffer.size);
  return buffer;
}

const char* ReadText() {
  const Buffer text = ReadBlob(1);
  text.data[text.size] = '\0';
  return text.data;
}

const int64_t* ReadInts() { return reinterpret_cast<const int64_t*>(ReadBlob().data); }

std::FILE* reply;

void WriteInt(int64_t value) { std::fwrite(&value, sizeof value, 1, reply); }

void WriteBlob(const void* data, size_t size) {
  WriteInt(static_cast<int64_t>(size));
  if (size != 0) std::fwrite(data, 1, size, reply);
}

Buffer* NewBuffers(int32_t count) { return new Buffer[static_cast<size_t>(count)](); }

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

// Each item fills its port's tensors from a number on: with one element or all, or if it is empty as unwritten.
void ReadStarts(MsopgenCall* call, const Buffer* outputs) {
  for (int32_t left = ReadInt(); left > 0; --left) {
    const int32_t port = ReadInt(), first = ReadInt();
    const Buffer start = ReadBlob();
    for (int32_t i = 0, number = 0; i < msopgen_output_count(call); ++i) {
      if (msopgen_output(call, i)->port != port || number++ < first) continue;
      std::memset(outputs[i].data, kUnwritten, outputs[i].size);
      for (size_t at = 0; start.size != 0 && at + start.size <= outputs[i].size; at += start.size) {
        std::memcpy(outputs[i].data + at, start.data, start.size);
      }
    }
  }
}

bool Serve() {
  MsopgenCall* call = msopgen_new(ReadText());
  const int32_t placeholders = ReadInt(), parallel = ReadInt(), threads = ReadInt();
  const int64_t* element_sizes = ReadInts();
  msopgen_act_as_device(call);
  msopgen_configure(call, placeholders, parallel);
  for (int32_t left = ReadInt(); left > 0; --left) {
    const char* name = ReadText();
    const int32_t kind = ReadInt(), count = ReadInt();
    const char* values = ReadBlob().data;
    msopgen_set_attr(call, name, kind, count, values, ReadInts());
  }
  for (int32_t left = ReadInt(); left > 0; --left) {
    const int32_t port = ReadInt(), dtype = ReadInt(), rank = ReadInt();
    msopgen_expect_output(call, port, dtype, rank, ReadInts());
  }
  const int32_t input_count = ReadInt();
  Buffer* inputs = NewBuffers(input_count);
  for (int32_t i = 0; i < input_count; ++i) {
    const int32_t port = ReadInt(), dtype = ReadInt(), rank = ReadInt();
    const int64_t* dims = ReadInts();
    inputs[i] = ReadBlob();
    msopgen_add_input(call, port, dtype, rank, dims, rank < 0 ? nullptr : inputs[i].data);
  }

  msopgen_infer(call);
  const int32_t output_count = msopgen_output_count(call);
  Buffer* outputs = NewBuffers(output_count);
  for (int32_t i = 0; i < output_count; ++i) {
    MsopgenOutput* output = msopgen_output(call, i);
    outputs[i] = Allocate(output->input < 0 ? Bytes(*output, element_sizes) : 0);
    if (outputs[i].size != 0) output->data = outputs[i].data;
  }
  ReadStarts(call, outputs);
  const int32_t status = msopgen_run(call, threads);

  bool intact = true;
  for (int32_t i = 0; i < input_count; ++i) intact = intact && IsIntact(inputs[i]);
  for (int32_t i = 0; i < output_count; ++i) intact = intact && IsIntact(outputs[i]);
  WriteInt(intact);
  WriteInt(status);
  WriteInt(msopgen_cause(call));
  WriteBlob(msopgen_error(call), std::strlen(msopgen_error(call)));
  WriteBlob(msopgen_log(call), std::strlen(msopgen_log(call)));
  WriteInt(input_count);
  for (int32_t i = 0; i < input_count; ++i) WriteBlob(inputs[i].data, inputs[i].size);
  WriteInt(output_count);
  for (int32_t i = 0; i < output_count; ++i) {
    const MsopgenOutput& output = *msopgen_output(call, i);
    WriteInt(output.port);
    WriteInt(output.dtype);
    WriteInt(output.input);
    WriteBlob(output.dims, sizeof(int64_t) * static_cast<size_t>(output.rank < 0 ? 0 : output.rank));
    const Buffer data = output.dtype == kString && status == MSOPGEN_OK ? Strings(output) : outputs[i];
    WriteBlob(data.data, data.size);
  }
  if (std::fflush(reply) != 0) std::exit(2);
  return intact && status == MSOPGEN_OK;
}

// Before the kernels' own static objects, which can crash too.
__attribute__((constructor(101))) void Start() {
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
  requests = argc == 3 ? std::fopen(argv[1], "rb") : nullptr;
  reply = requests != nullptr ? std::fopen(argv[2], "wb") : nullptr;
  if (reply == nullptr) return 2;
  const int32_t count = ReadInt();
  bool went_well = Serve();
  // The later calls only look for state. What they print has been seen.
  if (count > 1 && std::freopen("/dev/null", "w", stdout) == nullptr) return 2;
  for (int32_t i = 1; i < count && went_well; ++i) went_well = Serve();
}
