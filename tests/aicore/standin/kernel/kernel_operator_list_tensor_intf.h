#pragma once

namespace AscendC {

struct ListTensorDesc {
  ListTensorDesc(void* = nullptr) {}
};

}  // namespace AscendC
