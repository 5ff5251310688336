// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_ACL_ACL_RT_H_
#define MSOPGEN_ACL_ACL_RT_H_

#include "acl_base.h"

#define ACL_EVENT_SYNC 0x1U
#define ACL_EVENT_CAPTURE_STREAM_PROGRESS 0x2U
#define ACL_EVENT_TIME_LINE 0x8U
#define ACL_STREAM_FAST_LAUNCH 0x1U
#define ACL_STREAM_FAST_SYNC 0x2U

typedef enum aclrtRunMode { ACL_DEVICE, ACL_HOST } aclrtRunMode;
typedef enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL } aclrtLastErrLevel;
typedef enum aclrtStreamStatus { ACL_STREAM_STATUS_COMPLETE, ACL_STREAM_STATUS_NOT_READY } aclrtStreamStatus;
typedef enum aclrtEventRecordedStatus {
  ACL_EVENT_RECORDED_STATUS_NOT_READY, ACL_EVENT_RECORDED_STATUS_COMPLETE
} aclrtEventRecordedStatus;
typedef enum aclrtMemcpyKind {
  ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE,
  ACL_MEMCPY_DEFAULT
} aclrtMemcpyKind;
typedef enum aclrtMemMallocPolicy {
  ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY, ACL_MEM_MALLOC_HUGE_FIRST_P2P,
  ACL_MEM_MALLOC_HUGE_ONLY_P2P, ACL_MEM_MALLOC_NORMAL_ONLY_P2P, ACL_MEM_TYPE_LOW_BAND_WIDTH = 0x100,
  ACL_MEM_TYPE_HIGH_BAND_WIDTH = 0x1000
} aclrtMemMallocPolicy;
typedef enum aclrtMemAttr { ACL_DDR_MEM, ACL_HBM_MEM } aclrtMemAttr;
typedef enum aclrtDevAttr {
  ACL_DEV_ATTR_AICORE_CORE_NUM = 101, ACL_DEV_ATTR_CUBE_CORE_NUM, ACL_DEV_ATTR_VECTOR_CORE_NUM = 201,
  ACL_DEV_ATTR_LOCAL_MEM_PER_VECTOR_CORE = 204, ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE = 204,
  ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE = 301, ACL_DEV_ATTR_L2_CACHE_SIZE
} aclrtDevAttr;
typedef enum aclmdlRICaptureMode {
  ACL_MODEL_RI_CAPTURE_MODE_GLOBAL, ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL, ACL_MODEL_RI_CAPTURE_MODE_RELAXED
} aclmdlRICaptureMode;

typedef void* aclmdlRI;
typedef void* aclrtBinHandle;
typedef void* aclrtFuncHandle;
typedef void* aclrtArgsHandle;
typedef void* aclrtParamHandle;
typedef struct aclrtBinaryLoadOptions aclrtBinaryLoadOptions;
typedef struct aclrtLaunchKernelCfg aclrtLaunchKernelCfg;

MSOPGEN_C aclError aclrtSetDevice(int32_t deviceId);
MSOPGEN_C aclError aclrtResetDevice(int32_t deviceId);
MSOPGEN_C aclError aclrtResetDeviceForce(int32_t deviceId);
MSOPGEN_C aclError aclrtGetDevice(int32_t* deviceId);
MSOPGEN_C aclError aclrtGetDeviceCount(uint32_t* count);
MSOPGEN_C aclError aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attr, int64_t* value);
MSOPGEN_C aclError aclrtGetRunMode(aclrtRunMode* runMode);
MSOPGEN_C aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId);
MSOPGEN_C aclError aclrtDestroyContext(aclrtContext context);
MSOPGEN_C aclError aclrtSetCurrentContext(aclrtContext context);
MSOPGEN_C aclError aclrtGetCurrentContext(aclrtContext* context);
MSOPGEN_C aclError aclrtGetLastError(aclrtLastErrLevel level);
MSOPGEN_C aclError aclrtPeekAtLastError(aclrtLastErrLevel level);

MSOPGEN_C aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy);
MSOPGEN_C aclError aclrtMallocAlign32(void** devPtr, size_t size, aclrtMemMallocPolicy policy);
MSOPGEN_C aclError aclrtFree(void* devPtr);
MSOPGEN_C aclError aclrtMallocHost(void** hostPtr, size_t size);
MSOPGEN_C aclError aclrtFreeHost(void* hostPtr);
MSOPGEN_C aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t* free, size_t* total);
MSOPGEN_C aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind);
MSOPGEN_C aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                                    aclrtStream stream);
MSOPGEN_C aclError aclrtMemcpy2d(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width, size_t height,
                                 aclrtMemcpyKind kind);
MSOPGEN_C aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count);
MSOPGEN_C aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream);

MSOPGEN_C aclError aclrtCreateStream(aclrtStream* stream);
MSOPGEN_C aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t flag);
MSOPGEN_C aclError aclrtDestroyStream(aclrtStream stream);
MSOPGEN_C aclError aclrtDestroyStreamForce(aclrtStream stream);
MSOPGEN_C aclError aclrtSynchronizeStream(aclrtStream stream);
MSOPGEN_C aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout);
MSOPGEN_C aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status);
MSOPGEN_C aclError aclrtSynchronizeDevice(void);
MSOPGEN_C aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout);

MSOPGEN_C aclError aclrtCreateEvent(aclrtEvent* event);
MSOPGEN_C aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag);
MSOPGEN_C aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag);
MSOPGEN_C aclError aclrtDestroyEvent(aclrtEvent event);
MSOPGEN_C aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
MSOPGEN_C aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream);
MSOPGEN_C aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);
MSOPGEN_C aclError aclrtSynchronizeEvent(aclrtEvent event);
MSOPGEN_C aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status);
MSOPGEN_C aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent);

MSOPGEN_C aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode);
MSOPGEN_C aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* modelRI);
MSOPGEN_C aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream);
MSOPGEN_C aclError aclmdlRIDebugJsonPrint(aclmdlRI modelRI, const char* path, uint32_t flags);
MSOPGEN_C aclError aclmdlRIDestroy(aclmdlRI modelRI);

MSOPGEN_C aclError aclrtBinaryLoadFromFile(const char* path, aclrtBinaryLoadOptions* options, aclrtBinHandle* binary);
MSOPGEN_C aclError aclrtBinaryUnLoad(aclrtBinHandle binary);
MSOPGEN_C aclError aclrtBinaryGetFunction(const aclrtBinHandle binary, const char* name, aclrtFuncHandle* function);
MSOPGEN_C aclError aclrtKernelArgsInit(aclrtFuncHandle function, aclrtArgsHandle* arguments);
MSOPGEN_C aclError aclrtKernelArgsAppend(aclrtArgsHandle arguments, void* value, size_t size, aclrtParamHandle* added);
MSOPGEN_C aclError aclrtKernelArgsFinalize(aclrtArgsHandle arguments);
MSOPGEN_C aclError aclrtLaunchKernelWithConfig(aclrtFuncHandle function, uint32_t numBlocks, aclrtStream stream,
                                               aclrtLaunchKernelCfg* config, aclrtArgsHandle arguments, void* reserved);

// A program may name these, as it may a profiler or a model that it does not always use. A call fails.
MSOPGEN_C aclError aclrtSetOpExecuteTimeOut(uint32_t timeout);
MSOPGEN_C aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode);

#ifdef __cplusplus
#define MSOPGEN_LACKING(name) MSOPGEN_C aclError name(...);
#include "lacking.inc"
#undef MSOPGEN_LACKING
#endif

#endif
