// A mock ACL. It runs kernels on msopgen's host back ends, and aborts on a leak, a wrong order or a host pointer.
// Device addresses are not mapped, so the host crashes on touching one. MOCK_FAIL="<function> <code>" plants a failure.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>

#include "acl/acl_op_compiler.h"
#include "launch.h"

struct aclTensorDesc : aclTensor {
  std::string facts;
};
struct aclDataBuffer { void* memory; size_t size; };
struct aclopAttr { std::string text; };

namespace {

const uint64_t kWorkspace = 4096;
enum Stage { kClosed, kInitialised, kOnDevice } stage = kClosed;
std::map<const void*, std::string> memory;
std::set<const void*> live;
aclOpExecutor* pending = nullptr;
aclOpExecutor writer;

void Need(bool holds, const char* problem) {
  if (holds) return;
  std::fprintf(stderr, "mock ACL: %s\n", problem);
  std::abort();
}

struct AtExit {
  ~AtExit() { Need(stage == kClosed, "leak: aclFinalize was not called"); }
} at_exit;

int Planted(const char* function) {
  const char* plan = std::getenv("MOCK_FAIL");
  const size_t size = std::strlen(function);
  return plan != nullptr && std::strncmp(plan, function, size) == 0 ? std::atoi(plan + size) : 0;
}

template <typename T>
T* Born(T* object) {
  Need(stage == kOnDevice, "wrong order: no device is set");
  live.insert(object);
  return object;
}

int Gone(const void* object) {
  Need(pending == nullptr, "wrong order: released before the stream was synchronised");
  Need(live.erase(object) == 1, "released twice");
  return 0;
}

std::string& OnDevice(const void* address, size_t size) {
  Need(memory.count(address) == 1, "a host pointer stands for device memory");
  Need(size <= memory[address].size(), "outside the allocation");
  return memory[address];
}

int Enqueue(aclOpExecutor* executor, aclrtStream stream) {
  Need(live.count(stream) == 1 && pending == nullptr, "wrong order: no stream");
  for (aclTensor* tensor : executor->tensors) {
    Need(live.count(tensor) == 1, "wrong order: a tensor is already released");
    if (tensor->dtype >= 0) OnDevice(tensor->memory, 0);
  }
  pending = executor;
  return 0;
}

// The files are `call` and one for each allocation. execute.py prints each tensor's rank and sizes.
int Execute(const aclOpExecutor& call) {
  const std::string folder = std::getenv("MOCK_FOLDER");
  const auto transfer = [&](const char* mode) {
    for (auto& [address, bytes] : memory) {
      FILE* file = std::fopen((folder + "/" + std::to_string(reinterpret_cast<size_t>(address))).c_str(), mode);
      Need((*mode == 'w' ? std::fwrite(&bytes[0], bytes.size(), 1, file) : std::fread(&bytes[0], bytes.size(), 1, file)), "I/O");
      std::fclose(file);
    }
  };
  transfer("wb");
  FILE* file = std::fopen((folder + "/call").c_str(), "w");
  for (const aclTensor* tensor : call.tensors) {
    std::fprintf(file, "T.append(Tensor(%d, %d, %s, %zu))\n", tensor->dtype, tensor->format,
                 writer.List(tensor->dims.data(), tensor->dims.size()).c_str(), reinterpret_cast<size_t>(tensor->memory));
  }
  std::fprintf(file, "Call('%s').%s\n", call.op_type.c_str(), call.arguments.c_str());
  std::fclose(file);
  FILE* shapes = popen(std::getenv("MOCK_EXECUTE"), "r");
  size_t rank = 0;
  for (size_t k = 0; k < call.tensors.size() && std::fscanf(shapes, "%zu", &rank) == 1; ++k) {
    call.tensors[k]->dims.resize(rank);
    for (int64_t& size : call.tensors[k]->dims) Need(std::fscanf(shapes, "%ld", &size) == 1, "I/O");
  }
  if (pclose(shapes) != 0) return 507015;
  transfer("rb");
  return 0;
}

int SetAttr(aclopAttr* attr, const char* name, const std::string& value, const void* items = "") {
  attr->text += std::string(name) + "=" + value + ", ";
  return items == nullptr ? 100000 : 0;
}

}  // namespace

aclError aclInit(const char*) {
  Need(stage == kClosed, "wrong order: aclInit twice");
  return stage = kInitialised, 0;
}
aclError aclFinalize() {
  Need(stage == kInitialised, "wrong order: the device is still set");
  return stage = kClosed, 0;
}
aclError aclrtSetDevice(int32_t) {
  Need(stage == kInitialised, "wrong order: no aclInit");
  if (int code = Planted(__func__)) return code;
  return stage = kOnDevice, 0;
}
aclError aclrtResetDevice(int32_t) {
  Need(live.empty() && memory.empty(), "leak: something was never released");
  return stage = kInitialised, 0;
}
const char* aclGetRecentErrMsg() { return "EZ9999: planted"; }
const char* aclrtGetSocName() { return std::getenv("MOCK_CHIP"); }
aclError aclrtCreateStream(aclrtStream* stream) { return *stream = Born(new char), 0; }
aclError aclrtDestroyStream(aclrtStream stream) { return Gone(stream); }
aclError aclrtSynchronizeStream(aclrtStream) {
  const aclOpExecutor* call = pending;
  pending = nullptr;
  return Planted(__func__) ? Planted(__func__) : call == nullptr ? 0 : Execute(*call);
}

aclError aclrtMalloc(void** address, size_t size, aclrtMemMallocPolicy) {
  static size_t count = 0;
  Need(stage == kOnDevice, "wrong order: no device is set");
  if (size == 0) return 100000;
  *address = reinterpret_cast<void*>(size_t{0x1240} << 32 | ++count << 24);
  memory[*address].assign(size, 'x');
  return 0;
}
aclError aclrtFree(void* address) {
  Need(pending == nullptr, "wrong order: freed before the stream was synchronised");
  OnDevice(address, 0);
  return memory.erase(address), 0;
}
aclError aclrtMemset(void* address, size_t, int32_t value, size_t count) {
  return std::memset(&OnDevice(address, count)[0], value, count), 0;
}
aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t count, aclrtMemcpyKind kind) {
  Need(pending == nullptr, "wrong order: copied before the stream was synchronised");
  if (count == 0 || count > room) return 100000;
  if (kind == ACL_MEMCPY_HOST_TO_DEVICE) return std::memcpy(&OnDevice(to, count)[0], from, count), 0;
  return std::memcpy(to, &OnDevice(from, count)[0], count), 0;
}

aclTensor* aclCreateTensor(const int64_t* dims, uint64_t rank, aclDataType dtype, const int64_t* strides, int64_t offset,
                           aclFormat format, const int64_t*, uint64_t, void* address) {
  int64_t stride = 1;
  for (uint64_t axis = rank; axis-- > 0; stride *= dims[axis]) Need(strides[axis] == stride && !offset, "not dense");
  return Born(new aclTensor{dtype, format, {dims, dims + rank}, address});
}
aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count) {
  aclTensor** first = const_cast<aclTensor**>(tensors);
  return Born(new aclTensorList{{first, first + count}});
}
aclIntArray* aclCreateIntArray(const int64_t* items, uint64_t n) { return Born(new aclIntArray{writer.List(items, n)}); }
aclFloatArray* aclCreateFloatArray(const float* items, uint64_t n) { return Born(new aclFloatArray{writer.List(items, n)}); }
aclBoolArray* aclCreateBoolArray(const bool* items, uint64_t n) { return Born(new aclBoolArray{writer.List(items, n)}); }
aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return Gone(tensor); }
aclnnStatus aclDestroyTensorList(const aclTensorList* list) {
  for (const aclTensor* tensor : list->tensors) Gone(tensor);
  return Gone(list);
}
aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return Gone(array); }
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) { return Gone(array); }
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) { return Gone(array); }
aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** dims, uint64_t* rank) {
  Need(pending == nullptr, "wrong order: a shape is read before the stream was synchronised");
  *dims = new int64_t[*rank = tensor->dims.size()];
  return std::copy(tensor->dims.begin(), tensor->dims.end(), *dims), 0;
}
aclnnStatus MockPlanned(aclOpExecutor*, uint64_t* workspace_size) {
  return *workspace_size = kWorkspace, Planted("GetWorkspaceSize");
}
aclnnStatus MockLaunch(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream) {
  Need(size == kWorkspace, "the workspace has another size");
  OnDevice(workspace, size);
  return Enqueue(executor, stream);
}

aclTensorDesc* aclCreateTensorDesc(aclDataType dtype, int rank, const int64_t* dims, aclFormat format) {
  return Born(new aclTensorDesc{{dtype, format, {dims, dims + rank}, nullptr}, ""});
}
void aclDestroyTensorDesc(const aclTensorDesc* desc) { Gone(desc); }
void aclSetTensorDescName(aclTensorDesc* desc, const char* name) { desc->facts += "name=" + writer.Text(name) + ", "; }
aclError aclSetTensorConst(aclTensorDesc* desc, void* data, size_t) {
  return desc->facts += "constant=" + writer.Text(int64_t{*static_cast<uint8_t*>(data)}) + ", ", 0;
}
aclError aclSetTensorDynamicInput(aclTensorDesc* desc, const char* name) {
  return desc->facts += "port=" + writer.Text(name) + ", ", 0;
}
aclError aclSetTensorShapeRange(aclTensorDesc* desc, size_t rank, int64_t ranges[][2]) {
  return desc->facts += "ranges=" + writer.List(&ranges[0][0], 2 * rank) + ", ", 0;
}
aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t axis, int64_t* size) {
  return *size = desc->dims.at(axis), 0;
}
aclDataBuffer* aclCreateDataBuffer(void* address, size_t size) { return Born(new aclDataBuffer{address, size}); }
aclError aclDestroyDataBuffer(const aclDataBuffer* buffer) { return Gone(buffer); }

aclopAttr* aclopCreateAttr() { return Born(new aclopAttr); }
void aclopDestroyAttr(const aclopAttr* attr) { Gone(attr); }
#define SCALAR(kind, T) \
  aclError aclopSetAttr##kind(aclopAttr* to, const char* name, T value) { return SetAttr(to, name, writer.Text(value)); }
#define LIST(kind, T)                                                                \
  aclError aclopSetAttrList##kind(aclopAttr* to, const char* name, int n, T items) { \
    return SetAttr(to, name, writer.List(items, n), items);                          \
  }
SCALAR(Bool, uint8_t) SCALAR(Int, int64_t) SCALAR(Float, float) SCALAR(String, const char*) SCALAR(DataType, aclDataType)
LIST(Bool, const uint8_t*) LIST(Int, const int64_t*) LIST(Float, const float*) LIST(String, const char**)
LIST(DataType, const aclDataType*)
aclError aclopSetAttrListListInt(aclopAttr* to, const char* name, int n, const int* sizes, const int64_t* const lists[]) {
  std::string text = "[";
  for (int i = 0; i < n; ++i) text += writer.List(lists[i], sizes[i]) + ", ";
  return SetAttr(to, name, text + "]", lists);
}

aclError aclopCompileAndExecute(const char* op_type, int inputs, const aclTensorDesc* const in[],
                                const aclDataBuffer* const in_data[], int outputs, const aclTensorDesc* const out[],
                                aclDataBuffer* const out_data[], const aclopAttr* attr, aclopEngineType,
                                aclopCompileType, const char*, aclrtStream stream) {
  if (int code = Planted(__func__)) return code;
  aclOpExecutor* call = new aclOpExecutor{op_type, "single_op(", {}};
  const auto add = [&](int count, const aclTensorDesc* const descs[], const aclDataBuffer* const data[]) {
    call->arguments += "[";
    for (int i = 0; i < count; ++i) {
      const_cast<aclTensorDesc*>(descs[i])->memory = data[i]->memory;
      call->arguments += call->Text(descs[i]) + ".having(" + descs[i]->facts + "), ";
    }
    call->arguments += "], ";
  };
  add(inputs, in, in_data);
  add(outputs, out, out_data);
  call->arguments += attr->text + ")";
  return Enqueue(call, stream);
}
aclError aclopCompileAndExecuteV2(const char* op_type, int inputs, aclTensorDesc* in[], aclDataBuffer* in_data[],
                                  int outputs, aclTensorDesc* out[], aclDataBuffer* out_data[], aclopAttr* attr,
                                  aclopEngineType engine, aclopCompileType type, const char* path, aclrtStream stream) {
  return aclopCompileAndExecute(op_type, inputs, in, in_data, outputs, out, out_data, attr, engine, type, path, stream);
}
