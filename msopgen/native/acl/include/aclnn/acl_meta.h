// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_ACLNN_ACL_META_H_
#define MSOPGEN_ACLNN_ACL_META_H_

#include <stdbool.h>
#include <stdlib.h>

#include "acl/acl_base.h"

typedef int32_t aclnnStatus;
typedef struct aclOpExecutor aclOpExecutor;
typedef struct aclTensor aclTensor;
typedef struct aclTensorList aclTensorList;
typedef struct aclScalar aclScalar;
typedef struct aclIntArray aclIntArray;
typedef struct aclFloatArray aclFloatArray;
typedef struct aclBoolArray aclBoolArray;

static const aclnnStatus OK = 0;

MSOPGEN_C aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                                     const int64_t* stride, int64_t offset, aclFormat format,
                                     const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData);
MSOPGEN_C aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size);
MSOPGEN_C aclScalar* aclCreateScalar(void* value, aclDataType dataType);
MSOPGEN_C aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size);
MSOPGEN_C aclFloatArray* aclCreateFloatArray(const float* value, uint64_t size);
MSOPGEN_C aclBoolArray* aclCreateBoolArray(const bool* value, uint64_t size);
MSOPGEN_C aclnnStatus aclDestroyTensor(const aclTensor* tensor);
MSOPGEN_C aclnnStatus aclDestroyTensorList(const aclTensorList* list);
MSOPGEN_C aclnnStatus aclDestroyScalar(const aclScalar* scalar);
MSOPGEN_C aclnnStatus aclDestroyIntArray(const aclIntArray* array);
MSOPGEN_C aclnnStatus aclDestroyFloatArray(const aclFloatArray* array);
MSOPGEN_C aclnnStatus aclDestroyBoolArray(const aclBoolArray* array);
MSOPGEN_C aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** viewDims, uint64_t* viewDimsNum);
MSOPGEN_C aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType);

#endif
