// The device, its contexts and its errors, and the calls that are not emulated.
#include "state.h"

namespace msopgen::acl {
namespace {

constexpr int64_t kMemory = int64_t{32} << 30;

struct Context : Handle {
  static constexpr const char* kWhat = "context";
};

struct DeviceState {
  bool initialised = false;
  int64_t users = 0;
  aclrtContext current = nullptr;
  aclError last = ACL_SUCCESS;
  std::string recent, handed_out;
};
DeviceState& device = Lasting<DeviceState>();

// Programs name any device of their own machine, and all are this one.
aclError Open(int32_t id) {
  if (id < 0) return Fail(ACL_ERROR_RT_INVALID_DEVICEID, Check::kAclMisuse, Format("there is no device %d", id));
  Attached();
  ++device.users;
  return ACL_SUCCESS;
}

}  // namespace

aclError Remember(aclError status, const std::string& message) {
  device.recent = message;
  return device.last = status;
}

aclError RequireDevice() {
  if (device.users > 0) return ACL_SUCCESS;
  return Fail(ACL_ERROR_RT_CONTEXT_NULL, Check::kAclMisuse,
              Format("%s is called with no device set", CurrentCaller().name),
              "call aclrtSetDevice before it, and aclrtResetDevice after it");
}

aclError Lacks() {
  return Fail(ACL_ERROR_FEATURE_UNSUPPORTED, Check::kNotEmulated, Format("%s is not emulated", CurrentCaller().name),
              "run this path on a device");
}

}  // namespace msopgen::acl

using namespace msopgen::acl;

aclError aclInit(const char*) {
  MSOPGEN_ENTER;
  Attached();
  if (!std::exchange(device.initialised, true)) return ACL_SUCCESS;
  return Remember(ACL_ERROR_REPEAT_INITIALIZE, "aclInit has been called before");
}

aclError aclFinalize() {
  MSOPGEN_ENTER;
  return device.initialised = false, ACL_SUCCESS;
}

const char* aclGetRecentErrMsg() {
  MSOPGEN_ENTER;
  device.handed_out = std::exchange(device.recent, "");
  return device.handed_out.empty() ? nullptr : device.handed_out.c_str();
}

aclError aclrtGetLastError(aclrtLastErrLevel) {
  MSOPGEN_ENTER;
  return std::exchange(device.last, ACL_SUCCESS);
}

aclError aclrtPeekAtLastError(aclrtLastErrLevel) { return device.last; }

const char* aclrtGetSocName() {
  MSOPGEN_ENTER;
  return Attached().model.c_str();
}

aclError aclrtSetDevice(int32_t id) {
  MSOPGEN_ENTER;
  if (!device.current) device.current = Keep(std::make_shared<Context>(), nullptr);
  return Open(id);
}

aclError aclrtResetDevice(int32_t) {
  MSOPGEN_ENTER;
  WaitForAll();
  return device.users -= device.users > 0, ACL_SUCCESS;
}

aclError aclrtResetDeviceForce(int32_t id) {
  MSOPGEN_ENTER;
  return device.users = 0, aclrtResetDevice(id);
}

aclError aclrtGetDevice(int32_t* id) { return *id = 0, device.users ? ACL_SUCCESS : ACL_ERROR_RT_CONTEXT_NULL; }
aclError aclrtGetDeviceCount(uint32_t* count) { return *count = 1, ACL_SUCCESS; }
aclError aclrtGetRunMode(aclrtRunMode* mode) { return *mode = ACL_HOST, ACL_SUCCESS; }
aclError aclrtGetMemInfo(aclrtMemAttr, size_t* free, size_t* total) { return *free = *total = kMemory, ACL_SUCCESS; }

aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attr, int64_t* value) {
  MSOPGEN_ENTER;
  const Machine& machine = Attached();
  switch (attr) {
    case ACL_DEV_ATTR_AICORE_CORE_NUM:
    case ACL_DEV_ATTR_CUBE_CORE_NUM: return *value = machine.device.cube_cores, ACL_SUCCESS;
    case ACL_DEV_ATTR_VECTOR_CORE_NUM: return *value = machine.device.vector_cores, ACL_SUCCESS;
    case ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE: return *value = machine.device.unified_buffer, ACL_SUCCESS;
    case ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE: return *value = kMemory, ACL_SUCCESS;
    case ACL_DEV_ATTR_L2_CACHE_SIZE: return *value = machine.l2, ACL_SUCCESS;
  }
  return Lacks();
}

aclError aclrtCreateContext(aclrtContext* context, int32_t id) {
  MSOPGEN_ENTER;
  *context = device.current = Keep(std::make_shared<Context>(), nullptr);
  return Open(id);
}

aclError aclrtDestroyContext(aclrtContext context) {
  MSOPGEN_ENTER;
  if (device.current == context) device.current = Keep(std::make_shared<Context>(), nullptr);
  const aclError status = Destroy<Context>(context);
  return status ? status : aclrtResetDevice(0);
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  MSOPGEN_ENTER;
  return Live<Context>(context) ? (device.current = context, ACL_SUCCESS) : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  return *context = device.current, device.users ? ACL_SUCCESS : ACL_ERROR_RT_CONTEXT_NULL;
}

float aclFloat16ToFloat(aclFloat16 value) { return AscendC::emu::HalfFormat::Widen(value); }
aclFloat16 aclFloatToFloat16(float value) { return AscendC::emu::HalfFormat::Narrow(value); }

// For PlatformAscendCManager. It is plain C, since programs choose their own layout of std::string.
extern "C" const char* msopgen_platform(uint64_t* numbers) {
  MSOPGEN_ENTER;
  const Machine& machine = Attached();
  std::copy(machine.platform.begin(), machine.platform.end(), numbers);
  return machine.series.c_str();
}

#define MSOPGEN_LACKING(name) \
  aclError name(...) {        \
    MSOPGEN_ENTER;            \
    return Lacks();           \
  }
#include "acl/lacking.inc"
