// Creating, reading and destroying the descriptions of tensors, arrays and attributes.
#include "tensors.h"

#include "acl/acl_op.h"
#include "aclnn/acl_meta.h"

namespace msopgen::acl {
namespace {

uint64_t BitsOf(int64_t dtype) {
  switch (dtype) {
    case ACL_DT_UNDEFINED: case ACL_STRING: return 0;
    case ACL_UINT1: return 1;
    case ACL_INT4: case ACL_FLOAT4_E2M1: case ACL_FLOAT4_E1M2: return 4;
    case ACL_FLOAT16: case ACL_BF16: case ACL_INT16: case ACL_UINT16: return 16;
    case ACL_FLOAT: case ACL_INT32: case ACL_UINT32: case ACL_COMPLEX32: return 32;
    case ACL_INT64: case ACL_UINT64: case ACL_DOUBLE: case ACL_COMPLEX64: return 64;
    case ACL_COMPLEX128: return 128;
    default: return 8;
  }
}

std::shared_ptr<TensorHandle> NewTensor(aclDataType dtype, aclFormat format, const int64_t* dims, size_t rank) {
  const auto tensor = std::make_shared<TensorHandle>();
  tensor->dtype = dtype, tensor->format = format;
  if (dims) tensor->shape.assign(dims, dims + rank);
  return tensor;
}

template <typename Result>
Result* KeepNumbers(const Value& value, const char* destroyer) {
  const auto numbers = std::make_shared<NumbersHandle>();
  static_cast<Value&>(*numbers) = value;
  return static_cast<Result*>(Keep(numbers, destroyer));
}

template <typename T>
Value Numbers(const T* items, size_t count) {
  Value value;
  value.given = true;
  for (size_t i = 0; i < count; ++i) {
    if constexpr (std::is_floating_point_v<T>) value.reals.push_back(items[i]);
    else if constexpr (std::is_pointer_v<T>) value.texts.push_back(items[i]);
    else value.wholes.push_back(items[i]);
  }
  return value;
}

template <typename T>
aclError SetAttribute(aclopAttr* handle, const char* name, const T* items, int count,
                      std::vector<int64_t> lengths = {}) {
  const std::shared_ptr<AttributesHandle> attributes = Live<AttributesHandle>(handle);
  if (!attributes) return ACL_ERROR_INVALID_PARAM;
  if (!name || !items) return Misuse(Format("%s is given a null pointer", CurrentCaller().name));
  Value& value = attributes->values.emplace_back(Numbers(items, count));
  value.name = name, value.lengths = lengths;
  return ACL_SUCCESS;
}

// What `use` makes of a live handle, or else `otherwise`.
template <typename T, typename Result, typename Use>
Result With(const void* address, Result otherwise, Use use) {
  const std::shared_ptr<T> handle = Live<T>(address);
  return handle ? static_cast<Result>(use(*handle)) : otherwise;
}

}  // namespace

uint64_t TensorHandle::Elements() const {
  uint64_t count = 1;
  for (int64_t size : shape) count *= size < 0 ? 0 : size;
  return count;
}

uint64_t TensorHandle::Bytes() const { return (Elements() * BitsOf(dtype) + 7) / 8; }

}  // namespace msopgen::acl

using namespace msopgen::acl;

// Each of these functions is one expression.
#define MSOPGEN_IS(...) { MSOPGEN_ENTER; return __VA_ARGS__; }
#define MSOPGEN_OF(Kind, address, otherwise, ...) \
  MSOPGEN_IS(With<Kind>(address, otherwise, [&](Kind& it) { return __VA_ARGS__; }))
#define MSOPGEN_SET(address, ...) MSOPGEN_OF(TensorHandle, address, ACL_ERROR_INVALID_PARAM, __VA_ARGS__, ACL_SUCCESS)

size_t aclDataTypeSize(aclDataType dtype) { return (BitsOf(dtype) + 7) / 8; }

aclTensor* aclCreateTensor(const int64_t* dims, uint64_t rank, aclDataType dtype, const int64_t* strides,
                           int64_t offset, aclFormat format, const int64_t*, uint64_t, void* memory) {
  MSOPGEN_ENTER;
  const std::shared_ptr<TensorHandle> tensor = NewTensor(dtype, format, dims, rank);
  tensor->memory = memory ? static_cast<char*>(memory) + offset * BitsOf(dtype) / 8 : nullptr;
  tensor->strides.resize(rank);
  int64_t stride = 1;
  for (size_t axis = tensor->Elements() ? rank : 0; axis-- > 0; stride *= dims[axis]) {
    tensor->strides[axis] = strides ? strides[axis] : stride;
    tensor->is_dense &= dims[axis] == 1 || tensor->strides[axis] == stride;
  }
  return static_cast<aclTensor*>(Keep(tensor, "aclDestroyTensor"));
}

aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count) {
  MSOPGEN_ENTER;
  const auto list = std::make_shared<ListHandle>();
  list->tensors.assign(tensors, tensors + count);
  return static_cast<aclTensorList*>(Keep(list, "aclDestroyTensorList"));
}

// A scalar travels as its bytes, after its dtype.
aclScalar* aclCreateScalar(void* data, aclDataType dtype) {
  MSOPGEN_ENTER;
  Value value = Numbers(static_cast<const uint8_t*>(data), aclDataTypeSize(dtype));
  value.lengths = {dtype};
  return KeepNumbers<aclScalar>(value, "aclDestroyScalar");
}

aclIntArray* aclCreateIntArray(const int64_t* items, uint64_t count)
    MSOPGEN_IS(KeepNumbers<aclIntArray>(Numbers(items, count), "aclDestroyIntArray"))
aclFloatArray* aclCreateFloatArray(const float* items, uint64_t count)
    MSOPGEN_IS(KeepNumbers<aclFloatArray>(Numbers(items, count), "aclDestroyFloatArray"))
aclBoolArray* aclCreateBoolArray(const bool* items, uint64_t count)
    MSOPGEN_IS(KeepNumbers<aclBoolArray>(Numbers(items, count), "aclDestroyBoolArray"))

// As in CANN, destroying a null pointer does nothing, and a list takes its tensors with it.
aclnnStatus aclDestroyTensor(const aclTensor* tensor) MSOPGEN_IS(tensor ? Destroy<TensorHandle>(tensor) : OK)
aclnnStatus aclDestroyScalar(const aclScalar* scalar) MSOPGEN_IS(scalar ? Destroy<NumbersHandle>(scalar) : OK)
aclnnStatus aclDestroyIntArray(const aclIntArray* array) MSOPGEN_IS(array ? Destroy<NumbersHandle>(array) : OK)
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) MSOPGEN_IS(array ? Destroy<NumbersHandle>(array) : OK)
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) MSOPGEN_IS(array ? Destroy<NumbersHandle>(array) : OK)

aclnnStatus aclDestroyTensorList(const aclTensorList* handle) {
  MSOPGEN_ENTER;
  const std::shared_ptr<ListHandle> list = handle ? Live<ListHandle>(handle) : nullptr;
  if (!list) return handle ? ACL_ERROR_INVALID_PARAM : OK;
  for (const void* tensor : list->tensors) aclDestroyTensor(static_cast<const aclTensor*>(tensor));
  return Destroy<ListHandle>(handle);
}

aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dtype)
    MSOPGEN_SET(tensor, *dtype = aclDataType(it.dtype))
aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** dims, uint64_t* rank)
    MSOPGEN_SET(tensor, std::copy(it.shape.begin(), it.shape.end(), *dims = new int64_t[*rank = it.shape.size()]))

aclTensorDesc* aclCreateTensorDesc(aclDataType dtype, int rank, const int64_t* dims, aclFormat format)
    MSOPGEN_IS(static_cast<aclTensorDesc*>(Keep(NewTensor(dtype, format, dims, rank), "aclDestroyTensorDesc")))
void aclDestroyTensorDesc(const aclTensorDesc* desc) MSOPGEN_IS(void(desc && Destroy<TensorHandle>(desc)))
aclDataType aclGetTensorDescType(const aclTensorDesc* desc) MSOPGEN_OF(TensorHandle, desc, ACL_DT_UNDEFINED, it.dtype)
aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc)
    MSOPGEN_OF(TensorHandle, desc, ACL_FORMAT_UNDEFINED, it.format)
size_t aclGetTensorDescSize(const aclTensorDesc* desc) MSOPGEN_OF(TensorHandle, desc, size_t{0}, it.Bytes())
size_t aclGetTensorDescElementCount(const aclTensorDesc* desc) MSOPGEN_OF(TensorHandle, desc, size_t{0}, it.Elements())
size_t aclGetTensorDescNumDims(const aclTensorDesc* desc) MSOPGEN_OF(TensorHandle, desc, size_t{0}, it.shape.size())
int64_t aclGetTensorDescDim(const aclTensorDesc* desc, size_t axis)
    MSOPGEN_OF(TensorHandle, desc, int64_t{-1}, axis < it.shape.size() ? it.shape[axis] : -1)
aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t axis, int64_t* size)
    MSOPGEN_IS(axis < aclGetTensorDescNumDims(desc) ? (*size = aclGetTensorDescDim(desc, axis), OK)
                                                    : ACL_ERROR_INVALID_PARAM)
void aclSetTensorDescName(aclTensorDesc* desc, const char* name)
    MSOPGEN_IS(void(With<TensorHandle>(desc, false, [&](TensorHandle& it) { return it.name = name, true; })))
aclError aclSetTensorConst(aclTensorDesc* desc, void*, size_t) MSOPGEN_SET(desc, it.is_constant = true)
aclError aclSetTensorDynamicInput(aclTensorDesc* desc, const char* name) MSOPGEN_SET(desc, it.port = name)

// The largest shape is the room that the tensor has.
aclError aclSetTensorShapeRange(aclTensorDesc* desc, size_t rank, int64_t ranges[][2]) {
  MSOPGEN_ENTER;
  const std::shared_ptr<TensorHandle> tensor = Live<TensorHandle>(desc);
  if (!tensor || rank != tensor->shape.size()) return ACL_ERROR_INVALID_PARAM;
  for (size_t axis = 0; axis < rank; ++axis) tensor->shape[axis] = ranges[axis][1];
  return ACL_SUCCESS;
}

aclDataBuffer* aclCreateDataBuffer(void* memory, size_t bytes) {
  MSOPGEN_ENTER;
  const auto buffer = std::make_shared<BufferHandle>();
  buffer->memory = memory, buffer->bytes = bytes;
  return static_cast<aclDataBuffer*>(Keep(buffer, "aclDestroyDataBuffer"));
}

aclError aclDestroyDataBuffer(const aclDataBuffer* buffer) MSOPGEN_IS(Destroy<BufferHandle>(buffer))
void* aclGetDataBufferAddr(const aclDataBuffer* buffer)
    MSOPGEN_OF(BufferHandle, buffer, static_cast<void*>(nullptr), it.memory)
size_t aclGetDataBufferSizeV2(const aclDataBuffer* buffer) MSOPGEN_OF(BufferHandle, buffer, size_t{0}, it.bytes)
uint32_t aclGetDataBufferSize(const aclDataBuffer* buffer) MSOPGEN_IS(aclGetDataBufferSizeV2(buffer))

aclopAttr* aclopCreateAttr()
    MSOPGEN_IS(static_cast<aclopAttr*>(Keep(std::make_shared<AttributesHandle>(), "aclopDestroyAttr")))
void aclopDestroyAttr(const aclopAttr* attributes)
    MSOPGEN_IS(void(attributes && Destroy<AttributesHandle>(attributes)))

#define MSOPGEN_ATTRIBUTE(kind, Item, Items)                                                                      \
  aclError aclopSetAttr##kind(aclopAttr* to, const char* name, Item item) MSOPGEN_IS(SetAttribute(to, name, &item, 1)) \
  aclError aclopSetAttrList##kind(aclopAttr* to, const char* name, int count, Items items)                       \
      MSOPGEN_IS(SetAttribute(to, name, items, count))
MSOPGEN_ATTRIBUTE(Bool, uint8_t, const uint8_t*)
MSOPGEN_ATTRIBUTE(Int, int64_t, const int64_t*)
MSOPGEN_ATTRIBUTE(Float, float, const float*)
MSOPGEN_ATTRIBUTE(String, const char*, const char**)
MSOPGEN_ATTRIBUTE(DataType, aclDataType, const aclDataType*)

aclError aclopSetAttrListListInt(aclopAttr* to, const char* name, int count, const int* lengths,
                                 const int64_t* const lists[]) {
  MSOPGEN_ENTER;
  if (!lengths || !lists) return Misuse("aclopSetAttrListListInt is given a null pointer");
  std::vector<int64_t> items;
  items.reserve(1);  // so that no items still have an address
  for (int i = 0; i < count; ++i) items.insert(items.end(), lists[i], lists[i] + lengths[i]);
  return SetAttribute(to, name, items.data(), items.size(), {lengths, lengths + count});
}
