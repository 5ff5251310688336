// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_ACL_ACL_OP_COMPILER_H_
#define MSOPGEN_ACL_ACL_OP_COMPILER_H_

#include "acl_op.h"

typedef enum aclCompileType { ACL_COMPILE_SYS, ACL_COMPILE_UNREGISTERED } aclopCompileType;

MSOPGEN_C aclError aclopCompileAndExecute(const char* opType, int numInputs, const aclTensorDesc* const inputDesc[],
                                          const aclDataBuffer* const inputs[], int numOutputs,
                                          const aclTensorDesc* const outputDesc[], aclDataBuffer* const outputs[],
                                          const aclopAttr* attr, aclopEngineType engine, aclopCompileType compileFlag,
                                          const char* opPath, aclrtStream stream);
MSOPGEN_C aclError aclopCompileAndExecuteV2(const char* opType, int numInputs, aclTensorDesc* inputDesc[],
                                            aclDataBuffer* inputs[], int numOutputs, aclTensorDesc* outputDesc[],
                                            aclDataBuffer* outputs[], aclopAttr* attr, aclopEngineType engine,
                                            aclopCompileType compileFlag, const char* opPath, aclrtStream stream);

#endif
