// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_ACL_ACL_H_
#define MSOPGEN_ACL_ACL_H_

#include "acl_base.h"
#include "acl_op.h"
#include "acl_rt.h"

MSOPGEN_C aclError aclInit(const char* configPath);
MSOPGEN_C aclError aclFinalize(void);
MSOPGEN_C const char* aclGetRecentErrMsg(void);

#endif
