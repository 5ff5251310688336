#include "kernel_operator.h"

template <typename T>
__global__ __vector__ void in_header(T value) {
  AscendC::printf("in_header %d\n", value);
}

template <typename T>
void LaunchFromHeader(void* stream) {
  return in_header<T><<<1, nullptr, stream>>>(9);
}
