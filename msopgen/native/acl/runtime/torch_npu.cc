// What torch_npu needs beyond a program's calls: its settings, the copy between views, and launches that lag.
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>

#include "aclnn/acl_meta.h"
#include "tensors.h"

namespace msopgen::acl {
namespace {

constexpr int kNapMicroseconds = 100, kMostNaps = 1000;

bool IsRunning(pid_t thread) {
  std::string state;
  std::getline(std::ifstream(Format("/proc/self/task/%d/stat", thread)), state);
  return state.find(") R ") != std::string::npos;
}

// Where a view's elements are, in steps of bytes along the axes of the copy.
struct Walk {
  Walk(const TensorHandle& view, const std::vector<int64_t>& shape, bool writes) : steps(shape.size()) {
    const int64_t item = aclDataTypeSize(static_cast<aclDataType>(view.dtype));
    int64_t reach = item;
    for (size_t own = view.shape.size(), axis = shape.size(); own-- > 0 && axis-- > 0;) {
      steps[axis] = view.shape[own] == 1 ? 0 : view.strides[own] * item;
      reach += steps[axis] * (shape[axis] - 1);
    }
    first = static_cast<uint8_t*>(view.memory);
    span = {first, first + reach, writes};
    span.is_guess = !view.is_dense;
  }

  uint8_t* first;
  std::vector<int64_t> steps;
  Span span;
};

struct Copy : Executor {
  Copy(const TensorHandle& target, const TensorHandle& source)
      : shape(target.shape), to(target, shape, true), from(source, shape, false) {
    for (run = aclDataTypeSize(static_cast<aclDataType>(target.dtype)); !shape.empty(); shape.pop_back()) {
      const size_t last = shape.size() - 1;
      if (shape[last] != 1 && (to.steps[last] != run || from.steps[last] != run)) break;
      run *= shape[last];
    }
  }

  void Along(size_t axis, uint8_t* target, const uint8_t* source) const {
    if (axis == shape.size()) return emulator::CopyMemory(target, source, run);
    for (int64_t i = 0; i < shape[axis]; ++i) {
      Along(axis + 1, target + i * to.steps[axis], source + i * from.steps[axis]);
    }
  }

  std::vector<int64_t> shape;  // without the last axes, which lie in one `run` of bytes on both sides
  Walk to, from;
  int64_t run;
};

}  // namespace

pid_t ThisThread() { return syscall(SYS_gettid); }

std::set<const void*>& FreshOutputs() {
  thread_local std::set<const void*> memories;
  return memories;
}

bool IsTorchNpu(Site site) { return emulator::FrameOf(site).find("/libtorch_npu.so") != std::string::npos; }

void Lag(pid_t host) {
  for (int idle = 0, naps = 0; host != ThisThread() && idle < 3 && naps < kMostNaps; ++naps) {
    usleep(kNapMicroseconds);
    idle = WaitedForTurn() || IsRunning(host) ? 0 : idle + 1;
  }
}

void LagBehindPlanner(const char* name, Site site, const void* executor) {
  pid_t planner = ThisThread();
  {
    const Entered entered(name, site);
    if (const std::shared_ptr<Executor> planned = Live<Executor>(executor)) planner = planned->planner;
  }
  // With TASK_QUEUE_ENABLE=2, the queue's thread also plans.
  Lag(planner == ThisThread() && IsTorchNpu(site) ? getpid() : planner);
}

}  // namespace msopgen::acl

using namespace msopgen::acl;

// The one built-in operator. torch_npu makes every copy on the device with it.
MSOPGEN_C aclnnStatus aclnnInplaceCopyGetWorkspaceSize(aclTensor* self, const aclTensor* src, uint64_t* workspace_size,
                                                       aclOpExecutor** executor) {
  MSOPGEN_ENTER;
  const std::shared_ptr<TensorHandle> to = Live<TensorHandle>(self), from = Live<TensorHandle>(src);
  if (!to || !from) return ACL_ERROR_INVALID_PARAM;
  if (to->dtype != from->dtype) {
    return Fail(ACL_ERROR_FEATURE_UNSUPPORTED, Check::kNotEmulated, "aclnnInplaceCopy is not emulated between dtypes",
                "convert on the host");
  }
  const auto fits = [](int64_t own, int64_t wanted) { return own == 1 || own == wanted; };
  if (from->shape.size() > to->shape.size() ||
      !std::equal(from->shape.rbegin(), from->shape.rend(), to->shape.rbegin(), fits)) {
    return Misuse("aclnnInplaceCopy's source does not broadcast to its target");
  }
  *workspace_size = 0;
  return *executor = static_cast<aclOpExecutor*>(Keep(std::make_shared<Copy>(*to, *from), nullptr)), OK;
}

MSOPGEN_C aclnnStatus aclnnInplaceCopy(void*, uint64_t, aclOpExecutor* executor, aclrtStream on) {
  LagBehindPlanner(__func__, __builtin_return_address(0), executor);
  MSOPGEN_ENTER;
  const std::shared_ptr<Copy> copy = Live<Copy>(executor);
  if (!copy) return ACL_ERROR_INVALID_PARAM;
  Drop(executor);
  if (copy->run == 0 || std::count(copy->shape.begin(), copy->shape.end(), 0)) return OK;
  return Submit(on, [copy, caller = CurrentCaller()](Stream& stream) {
    for (const Span& span : {copy->to.span, copy->from.span}) {
      const aclError status = RequireBytes("tensor", span.begin, span.end - span.begin);
      if (status) return void(stream.fault = status);
    }
    const Reachable target(copy->to.first), source(copy->from.first);
    copy->Along(0, copy->to.first, copy->from.first);
    Fly(stream, "the copy", caller, {copy->to.span, copy->from.span});
  });
}

// For the built-in operators that run on the CPU. They also read tensors that they will only fill, and gaps in views.
MSOPGEN_C void msopgen_read_device(void* to, const void* from, uint64_t bytes) {
  MSOPGEN_ENTER;
  const Reachable source(from);
  std::memcpy(to, from, bytes);
}

// For an output of the next call that is planned. The allocator has reused its memory, whose contents mean nothing.
MSOPGEN_C void msopgen_is_fresh(const void* memory) { FreshOutputs().insert(memory); }

MSOPGEN_C aclError aclGetDeviceCapability(uint32_t id, uint32_t which, int64_t* value) {
  MSOPGEN_ENTER;
  const aclrtDevAttr attrs[] = {ACL_DEV_ATTR_AICORE_CORE_NUM, ACL_DEV_ATTR_VECTOR_CORE_NUM, ACL_DEV_ATTR_L2_CACHE_SIZE};
  return which < std::size(attrs) ? aclrtGetDeviceInfo(id, attrs[which], value) : Lacks();
}

// Its one question is whether operators are compiled as they are called. If so, it would also choose private formats.
constexpr char kCompilesAtCalls[] = "disable";
MSOPGEN_C size_t aclGetCompileoptSize(int) { return sizeof kCompilesAtCalls; }
MSOPGEN_C aclError aclGetCompileopt(int, char* value, size_t room) {
  return std::snprintf(value, room, "%s", kCompilesAtCalls), ACL_SUCCESS;
}

// Settings that change nothing here.
MSOPGEN_C void aclAppLog(...) {}
MSOPGEN_C aclError aclSetCompileopt(...) { return ACL_SUCCESS; }
MSOPGEN_C aclError aclrtSetDeviceSatMode(...) { return ACL_SUCCESS; }
MSOPGEN_C aclError aclrtSetOpExecuteTimeOut(uint32_t) { return ACL_SUCCESS; }
MSOPGEN_C aclError aclrtSetStreamFailureMode(aclrtStream, uint64_t) { return ACL_SUCCESS; }
MSOPGEN_C aclError aclrtSetSysParamOpt(...) { return ACL_SUCCESS; }
MSOPGEN_C aclError aclrtCtxSetSysParamOpt(...) { return ACL_SUCCESS; }
MSOPGEN_C aclError aclrtGetSysParamOpt(int, int64_t* value) { return *value = 0, ACL_SUCCESS; }
MSOPGEN_C int32_t MsprofRegisterCallback(...) { return 0; }
// These describe the tensors of a built-in operator, whose call then fails by its name.
MSOPGEN_C aclError aclSetTensorFormat(...) { return ACL_SUCCESS; }
MSOPGEN_C aclError aclSetTensorPlaceMent(...) { return ACL_SUCCESS; }
MSOPGEN_C aclError aclSetTensorShape(...) { return ACL_SUCCESS; }

// Its library binds these as it loads. Like those of lacking.inc, they fail by name.
MSOPGEN_C MSOPGEN_LACKING(MsprofGetHashId)
MSOPGEN_C MSOPGEN_LACKING(MsprofReportAdditionalInfo)
MSOPGEN_C MSOPGEN_LACKING(MsprofReportApi)
MSOPGEN_C MSOPGEN_LACKING(MsprofReportCompactInfo)
MSOPGEN_C MSOPGEN_LACKING(MsprofSysCycleTime)
MSOPGEN_C MSOPGEN_LACKING(aclrtDeviceGetBareTgid)
MSOPGEN_C MSOPGEN_LACKING(aclrtFreePhysical)
MSOPGEN_C MSOPGEN_LACKING(aclrtGetFunctionAddr)
MSOPGEN_C MSOPGEN_LACKING(aclrtMallocPhysical)
MSOPGEN_C MSOPGEN_LACKING(aclrtMapMem)
MSOPGEN_C MSOPGEN_LACKING(aclrtMemExportToShareableHandle)
MSOPGEN_C MSOPGEN_LACKING(aclrtMemImportFromShareableHandle)
MSOPGEN_C MSOPGEN_LACKING(aclrtMemSetPidToShareableHandle)
MSOPGEN_C MSOPGEN_LACKING(aclrtReleaseMemAddress)
MSOPGEN_C MSOPGEN_LACKING(aclrtReserveMemAddress)
MSOPGEN_C MSOPGEN_LACKING(aclrtUnmapMem)
MSOPGEN_C MSOPGEN_LACKING(rtDevBinaryRegister)
MSOPGEN_C MSOPGEN_LACKING(rtFunctionRegister)
MSOPGEN_C MSOPGEN_LACKING(rtGetC2cCtrlAddr)
MSOPGEN_C MSOPGEN_LACKING(rtKernelLaunch)
