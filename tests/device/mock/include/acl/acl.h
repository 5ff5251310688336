// A mock of ACL, with the signatures of the calls that the runners make.
#pragma once
#include <cstddef>
#include <cstdint>

typedef int aclError;
typedef void* aclrtStream;
struct aclTensorDesc;
struct aclDataBuffer;
struct aclopAttr;
enum aclDataType : int {
  ACL_DT_UNDEFINED = -1, ACL_FLOAT, ACL_FLOAT16, ACL_INT8, ACL_INT32, ACL_UINT8,
  ACL_INT16 = 6, ACL_UINT16, ACL_UINT32, ACL_INT64, ACL_BOOL = 12,
};
enum aclFormat : int { ACL_FORMAT_UNDEFINED = -1, ACL_FORMAT_ND = 2 };
enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST };
enum aclrtMemcpyKind { ACL_MEMCPY_HOST_TO_DEVICE = 1, ACL_MEMCPY_DEVICE_TO_HOST };

extern "C" {
aclError aclInit(const char*);
aclError aclFinalize();
const char* aclGetRecentErrMsg();
const char* aclrtGetSocName();
aclError aclrtSetDevice(int32_t);
aclError aclrtResetDevice(int32_t);
aclError aclrtCreateStream(aclrtStream*);
aclError aclrtDestroyStream(aclrtStream);
aclError aclrtSynchronizeStream(aclrtStream);
aclError aclrtMalloc(void**, size_t, aclrtMemMallocPolicy);
aclError aclrtFree(void*);
aclError aclrtMemset(void*, size_t, int32_t, size_t);
aclError aclrtMemcpy(void*, size_t, const void*, size_t, aclrtMemcpyKind);

aclTensorDesc* aclCreateTensorDesc(aclDataType, int, const int64_t*, aclFormat);
void aclDestroyTensorDesc(const aclTensorDesc*);
void aclSetTensorDescName(aclTensorDesc*, const char*);
aclError aclSetTensorConst(aclTensorDesc*, void*, size_t);
aclError aclSetTensorDynamicInput(aclTensorDesc*, const char*);
aclError aclSetTensorShapeRange(aclTensorDesc*, size_t, int64_t[][2]);
aclError aclGetTensorDescDimV2(const aclTensorDesc*, size_t, int64_t*);
aclDataBuffer* aclCreateDataBuffer(void*, size_t);
aclError aclDestroyDataBuffer(const aclDataBuffer*);

aclopAttr* aclopCreateAttr();
void aclopDestroyAttr(const aclopAttr*);
aclError aclopSetAttrBool(aclopAttr*, const char*, uint8_t);
aclError aclopSetAttrInt(aclopAttr*, const char*, int64_t);
aclError aclopSetAttrFloat(aclopAttr*, const char*, float);
aclError aclopSetAttrString(aclopAttr*, const char*, const char*);
aclError aclopSetAttrDataType(aclopAttr*, const char*, aclDataType);
aclError aclopSetAttrListDataType(aclopAttr*, const char*, int, const aclDataType[]);
aclError aclopSetAttrListBool(aclopAttr*, const char*, int, const uint8_t*);
aclError aclopSetAttrListInt(aclopAttr*, const char*, int, const int64_t*);
aclError aclopSetAttrListFloat(aclopAttr*, const char*, int, const float*);
aclError aclopSetAttrListString(aclopAttr*, const char*, int, const char**);
aclError aclopSetAttrListListInt(aclopAttr*, const char*, int, const int*, const int64_t* const[]);
}
