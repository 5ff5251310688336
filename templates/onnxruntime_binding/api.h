// ONNX Runtime's C API, with exceptions in place of statuses.
#ifndef MSOPGEN_ORT_API_H_
#define MSOPGEN_ORT_API_H_

#include <onnxruntime_c_api.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "dtype_names.h"
#include "operator.h"

static_assert(ORT_API_VERSION >= 17, "the headers of ONNX Runtime 1.17 or later are needed");

namespace msopgen {
namespace ort {

// Fixed and low, so that one build loads in every release from 1.17 on, whatever the headers.
const uint32_t kApiVersion = 17;

extern const OrtApi* api;

// KernelInfoGetAttributeArray_string, or null before release 1.25. The table of functions only ever grows, so its
// position there serves with older headers too.
using StringsGetter = OrtStatus* (*)(const OrtKernelInfo*, const char*, OrtAllocator*, char***, size_t*);
const size_t kStringsGetterPosition = 417;
#if ORT_API_VERSION >= 25
static_assert(offsetof(OrtApi, KernelInfoGetAttributeArray_string) == kStringsGetterPosition * sizeof(StringsGetter));
#endif
extern StringsGetter get_strings;

// Empty for success.
inline std::string MessageOf(OrtStatus* status) {
  if (status == nullptr) return "";
  const std::unique_ptr<OrtStatus, void (*)(OrtStatus*)> owner(status, api->ReleaseStatus);
  return std::string(api->GetErrorMessage(status)) + " ";
}

inline bool Succeeds(OrtStatus* status) { return MessageOf(status).empty(); }

inline void Check(OrtStatus* status) {
  const std::string message = MessageOf(status);
  if (!message.empty()) throw std::runtime_error(message);
}

[[noreturn]] inline void Refuse(const Operator& op, const std::string& problem) {
  throw std::invalid_argument(op.op_type + (": " + problem));
}

// No exception may reach ONNX Runtime.
template <typename Step>
OrtStatus* Guard(Step step) {
  try {
    step();
    return nullptr;
  } catch (const std::invalid_argument& error) {
    return api->CreateStatus(ORT_INVALID_ARGUMENT, error.what());
  } catch (const std::exception& error) {
    return api->CreateStatus(ORT_FAIL, error.what());
  }
}

struct DType {
  ElementType onnx;
  int32_t cann;
  size_t bytes;
};

const DType kDTypes[] = {
    {kFloat32, DTypeNumber("float32"), 4}, {kFloat16, DTypeNumber("float16"), 2}, {kInt8, DTypeNumber("int8"), 1},
    {kInt32, DTypeNumber("int32"), 4},     {kUint8, DTypeNumber("uint8"), 1},     {kInt16, DTypeNumber("int16"), 2},
    {kUint16, DTypeNumber("uint16"), 2},   {kUint32, DTypeNumber("uint32"), 4},   {kInt64, DTypeNumber("int64"), 8},
    {kUint64, DTypeNumber("uint64"), 8},   {kFloat64, DTypeNumber("float64"), 8}, {kBool, DTypeNumber("bool"), 1},
    {kBfloat16, DTypeNumber("bfloat16"), 2}, {kFloat8E5M2, DTypeNumber("float8_e5m2"), 1},
    {kFloat8E4M3Fn, DTypeNumber("float8_e4m3fn"), 1}};

inline const DType& FromOnnx(const Operator& op, int64_t number) {
  for (const DType& dtype : kDTypes) {
    if (dtype.onnx == number) return dtype;
  }
  Refuse(op, "a kernel in ONNX Runtime cannot take element type " + std::to_string(number));
}

inline const DType& FromCann(const Operator& op, int32_t number) {
  for (const DType& dtype : kDTypes) {
    if (dtype.cann == number) return dtype;
  }
  Refuse(op, "an output would have a dtype that ONNX Runtime lacks");
}

inline const DType& DTypeOf(const Operator& op, const OrtTensorTypeAndShapeInfo* info) {
  ONNXTensorElementDataType type;
  Check(api->GetTensorElementType(info, &type));
  return FromOnnx(op, type);
}

inline std::vector<int64_t> DimsOf(const OrtTensorTypeAndShapeInfo* info) {
  size_t rank = 0;
  Check(api->GetDimensionsCount(info, &rank));
  std::vector<int64_t> dims(rank);
  Check(api->GetDimensions(info, dims.data(), rank));
  return dims;
}

using OwnedInfo = std::unique_ptr<OrtTensorTypeAndShapeInfo, void (*)(OrtTensorTypeAndShapeInfo*)>;

}  // namespace ort
}  // namespace msopgen

#endif  // MSOPGEN_ORT_API_H_
