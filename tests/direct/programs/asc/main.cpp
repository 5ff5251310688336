#include "acl/acl.h"

void Launch(int index);

int main(int count, char**) {
  if (int own[3] = {}; count == 3) return own[count];
  aclInit(nullptr);
  aclrtSetDevice(0);
  Launch(count + 2);
  aclrtSynchronizeDevice();
  aclrtResetDevice(0);
  return aclFinalize();
}
