// Calls AddCustom of examples/ascendc, as a contest's caller does. An argument gives the output another length.
#include <cstdio>
#include <cstdlib>

#include "acl/acl.h"
#include "aclnn_add_custom.h"

int main(int count, char** arguments) {
  float values[64];
  for (int i = 0; i < 64; ++i) values[i] = i;
  aclInit(nullptr);
  aclrtSetDevice(0);
  void *memory[3], *workspace = nullptr;
  aclTensor* tensors[3];
  for (int i = 0; i < 3; ++i) {
    const int64_t length = i == 2 && count > 1 ? std::atoi(arguments[1]) : 64;
    aclrtMalloc(&memory[i], sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
    if (i < 2) aclrtMemcpy(memory[i], sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
    tensors[i] = aclCreateTensor(&length, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &length, 1, memory[i]);
  }
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  if (aclnnAddCustomGetWorkspaceSize(tensors[0], tensors[1], tensors[2], &size, &executor)) return 2;  // plan
  if (size) aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST);
  aclnnAddCustom(workspace, size, executor, nullptr);
  aclrtSynchronizeDevice();
  aclrtMemcpy(values, sizeof values, memory[2], sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
  std::printf("the last sum is %g\n", values[63]);
  for (int i = 0; i < 3; ++i) aclDestroyTensor(tensors[i]), aclrtFree(memory[i]);
  if (workspace) aclrtFree(workspace);
  aclrtResetDevice(0);
  return aclFinalize();
}
