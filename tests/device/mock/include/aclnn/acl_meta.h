#pragma once
#include "acl/acl.h"

typedef int32_t aclnnStatus;
struct aclOpExecutor;
struct aclTensor;
struct aclTensorList;
struct aclScalar;
struct aclIntArray;
struct aclFloatArray;
struct aclBoolArray;

extern "C" {
aclTensor* aclCreateTensor(const int64_t*, uint64_t, aclDataType, const int64_t*, int64_t, aclFormat, const int64_t*,
                           uint64_t, void*);
aclTensorList* aclCreateTensorList(const aclTensor* const*, uint64_t);
aclScalar* aclCreateScalar(void*, aclDataType);
aclIntArray* aclCreateIntArray(const int64_t*, uint64_t);
aclFloatArray* aclCreateFloatArray(const float*, uint64_t);
aclBoolArray* aclCreateBoolArray(const bool*, uint64_t);
aclnnStatus aclDestroyTensor(const aclTensor*);
aclnnStatus aclDestroyTensorList(const aclTensorList*);
aclnnStatus aclDestroyScalar(const aclScalar*);
aclnnStatus aclDestroyIntArray(const aclIntArray*);
aclnnStatus aclDestroyFloatArray(const aclFloatArray*);
aclnnStatus aclDestroyBoolArray(const aclBoolArray*);
aclnnStatus aclGetViewShape(const aclTensor*, int64_t**, uint64_t*);
}
