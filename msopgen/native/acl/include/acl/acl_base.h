// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_ACL_ACL_BASE_H_
#define MSOPGEN_ACL_ACL_BASE_H_

#include <stddef.h>
#include <stdint.h>

#define ACL_FUNC_VISIBILITY __attribute__((visibility("default")))
#ifdef __cplusplus
#define MSOPGEN_C extern "C" ACL_FUNC_VISIBILITY
#else
#define MSOPGEN_C ACL_FUNC_VISIBILITY
#endif

typedef int aclError;
typedef uint16_t aclFloat16;
typedef void* aclrtStream;
typedef void* aclrtEvent;
typedef void* aclrtContext;
typedef struct aclDataBuffer aclDataBuffer;
typedef struct aclTensorDesc aclTensorDesc;

static const int ACL_ERROR_NONE = 0;
static const int ACL_SUCCESS = 0;
static const int ACL_ERROR_INVALID_PARAM = 100000;
static const int ACL_ERROR_UNINITIALIZE = 100001;
static const int ACL_ERROR_REPEAT_INITIALIZE = 100002;
static const int ACL_ERROR_INVALID_FILE = 100003;
static const int ACL_ERROR_OP_NOT_FOUND = 100024;
static const int ACL_ERROR_BAD_ALLOC = 200000;
static const int ACL_ERROR_FEATURE_UNSUPPORTED = 200006;
static const int ACL_ERROR_INTERNAL_ERROR = 500000;
static const int ACL_ERROR_FAILURE = 500001;
#define ACL_RT_SUCCESS 0
#define ACL_ERROR_RT_PARAM_INVALID 107000
#define ACL_ERROR_RT_INVALID_DEVICEID 107001
#define ACL_ERROR_RT_CONTEXT_NULL 107002
#define ACL_ERROR_RT_STREAM_CONTEXT 107003
#define ACL_ERROR_RT_FEATURE_NOT_SUPPORT 207000
#define ACL_ERROR_RT_MEMORY_ALLOCATION 207001
#define ACL_ERROR_RT_AICORE_EXCEPTION 507015
#define ACL_ERROR_RT_VECTOR_CORE_EXCEPTION 507035

typedef enum {
  ACL_DT_UNDEFINED = -1, ACL_FLOAT, ACL_FLOAT16, ACL_INT8, ACL_INT32, ACL_UINT8,
  ACL_INT16 = 6, ACL_UINT16, ACL_UINT32, ACL_INT64, ACL_UINT64, ACL_DOUBLE, ACL_BOOL, ACL_STRING,
  ACL_COMPLEX64 = 16, ACL_COMPLEX128, ACL_BF16 = 27, ACL_INT4 = 29, ACL_UINT1, ACL_COMPLEX32 = 33, ACL_HIFLOAT8,
  ACL_FLOAT8_E5M2, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E8M0, ACL_FLOAT6_E3M2, ACL_FLOAT6_E2M3, ACL_FLOAT4_E2M1,
  ACL_FLOAT4_E1M2
} aclDataType;

typedef enum {
  ACL_FORMAT_UNDEFINED = -1, ACL_FORMAT_NCHW, ACL_FORMAT_NHWC, ACL_FORMAT_ND, ACL_FORMAT_NC1HWC0, ACL_FORMAT_FRACTAL_Z,
  ACL_FORMAT_NC1HWC0_C04 = 12, ACL_FORMAT_HWCN = 16, ACL_FORMAT_NDHWC = 27, ACL_FORMAT_FRACTAL_NZ = 29,
  ACL_FORMAT_NCDHW, ACL_FORMAT_NDC1HWC0 = 32, ACL_FRACTAL_Z_3D, ACL_FORMAT_NC = 35, ACL_FORMAT_NCL = 47
} aclFormat;

MSOPGEN_C float aclFloat16ToFloat(aclFloat16 value);
MSOPGEN_C aclFloat16 aclFloatToFloat16(float value);
MSOPGEN_C size_t aclDataTypeSize(aclDataType dataType);
MSOPGEN_C const char* aclrtGetSocName(void);

MSOPGEN_C aclDataBuffer* aclCreateDataBuffer(void* data, size_t size);
MSOPGEN_C aclError aclDestroyDataBuffer(const aclDataBuffer* buffer);
MSOPGEN_C void* aclGetDataBufferAddr(const aclDataBuffer* buffer);
MSOPGEN_C uint32_t aclGetDataBufferSize(const aclDataBuffer* buffer);
MSOPGEN_C size_t aclGetDataBufferSizeV2(const aclDataBuffer* buffer);

MSOPGEN_C aclTensorDesc* aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t* dims, aclFormat format);
MSOPGEN_C void aclDestroyTensorDesc(const aclTensorDesc* desc);
MSOPGEN_C aclDataType aclGetTensorDescType(const aclTensorDesc* desc);
MSOPGEN_C aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc);
MSOPGEN_C size_t aclGetTensorDescSize(const aclTensorDesc* desc);
MSOPGEN_C size_t aclGetTensorDescElementCount(const aclTensorDesc* desc);
MSOPGEN_C size_t aclGetTensorDescNumDims(const aclTensorDesc* desc);
MSOPGEN_C int64_t aclGetTensorDescDim(const aclTensorDesc* desc, size_t index);
MSOPGEN_C aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t index, int64_t* size);
MSOPGEN_C void aclSetTensorDescName(aclTensorDesc* desc, const char* name);
MSOPGEN_C aclError aclSetTensorConst(aclTensorDesc* desc, void* data, size_t length);
MSOPGEN_C aclError aclSetTensorDynamicInput(aclTensorDesc* desc, const char* name);
MSOPGEN_C aclError aclSetTensorShapeRange(aclTensorDesc* desc, size_t dimsCount, int64_t dimsRange[][2]);

#endif
