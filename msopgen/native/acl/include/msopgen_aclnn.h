// What the aclnn functions of an installed project call. host/ascendc/direct/package.py writes those.
#ifndef MSOPGEN_ACLNN_H_
#define MSOPGEN_ACLNN_H_

#include "aclnn/acl_meta.h"

namespace msopgen::acl {

struct Argument {
  enum Kind { kTensor, kList, kOther, kText, kWhole, kReal };
  Argument(const aclTensor* tensor) : kind(kTensor), object(tensor) {}
  Argument(const aclTensorList* list) : kind(kList), object(list) {}
  Argument(const aclScalar* scalar) : kind(kOther), object(scalar) {}
  Argument(const aclIntArray* array) : kind(kOther), object(array) {}
  Argument(const aclFloatArray* array) : kind(kOther), object(array) {}
  Argument(const aclBoolArray* array) : kind(kOther), object(array) {}
  Argument(const char* text) : kind(kText), object(text) {}
  Argument(int64_t number) : kind(kWhole), whole(number) {}
  Argument(bool flag) : kind(kWhole), whole(flag) {}
  Argument(double number) : kind(kReal), real(number) {}

  Kind kind;
  const void* object = nullptr;
  int64_t whole = 0;
  double real = 0;
};

// `name` is that of the aclnn function, and `site` its return address.
aclnnStatus Plan(const char* name, const void* site, const char* op_type, const Argument* arguments, size_t count,
                 uint64_t* workspace_size, aclOpExecutor** executor);
aclnnStatus Execute(const char* name, const void* site, void* workspace, uint64_t workspace_size,
                    aclOpExecutor* executor, aclrtStream stream);

}  // namespace msopgen::acl

#endif
