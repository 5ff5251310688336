#include "acl/acl.h"

void Launch(int index);

int main(int count, char**) {
  aclInit(nullptr);
  aclrtSetDevice(0);
  Launch(count + 2);
  aclrtSynchronizeDevice();
  aclrtResetDevice(0);
  return aclFinalize();
}
