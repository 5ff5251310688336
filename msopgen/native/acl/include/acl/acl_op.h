// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_ACL_ACL_OP_H_
#define MSOPGEN_ACL_ACL_OP_H_

#include "acl_base.h"

typedef struct aclopAttr aclopAttr;
typedef enum aclEngineType { ACL_ENGINE_SYS, ACL_ENGINE_AICORE, ACL_ENGINE_VECTOR } aclopEngineType;

MSOPGEN_C aclopAttr* aclopCreateAttr(void);
MSOPGEN_C void aclopDestroyAttr(const aclopAttr* attr);
MSOPGEN_C aclError aclopSetAttrBool(aclopAttr* attr, const char* name, uint8_t value);
MSOPGEN_C aclError aclopSetAttrInt(aclopAttr* attr, const char* name, int64_t value);
MSOPGEN_C aclError aclopSetAttrFloat(aclopAttr* attr, const char* name, float value);
MSOPGEN_C aclError aclopSetAttrString(aclopAttr* attr, const char* name, const char* value);
MSOPGEN_C aclError aclopSetAttrDataType(aclopAttr* attr, const char* name, aclDataType value);
MSOPGEN_C aclError aclopSetAttrListBool(aclopAttr* attr, const char* name, int count, const uint8_t* values);
MSOPGEN_C aclError aclopSetAttrListInt(aclopAttr* attr, const char* name, int count, const int64_t* values);
MSOPGEN_C aclError aclopSetAttrListFloat(aclopAttr* attr, const char* name, int count, const float* values);
MSOPGEN_C aclError aclopSetAttrListString(aclopAttr* attr, const char* name, int count, const char** values);
MSOPGEN_C aclError aclopSetAttrListDataType(aclopAttr* attr, const char* name, int count, const aclDataType values[]);
MSOPGEN_C aclError aclopSetAttrListListInt(aclopAttr* attr, const char* name, int count, const int* lengths,
                                           const int64_t* const values[]);

MSOPGEN_C aclError aclopSetModelDir(const char* modelDir);
MSOPGEN_C aclError aclopExecuteV2(const char* opType, int numInputs, aclTensorDesc* inputDesc[],
                                  aclDataBuffer* inputs[], int numOutputs, aclTensorDesc* outputDesc[],
                                  aclDataBuffer* outputs[], aclopAttr* attr, aclrtStream stream);

#endif
