#include "kernel_operator.h"

namespace AscendC {

struct ListTensorDesc {
  ListTensorDesc(void* = nullptr) {}
};

}  // namespace AscendC
