// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_REGISTER_TILINGDATA_BASE_H_
#define MSOPGEN_STANDIN_REGISTER_TILINGDATA_BASE_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "graph/ascend_string.h"
#include "securec.h"

namespace optiling {

class TilingDef;

// Not part of CANN: the field lists from which the kernel's structs are written.
namespace standin {

struct Field {
  std::string name;
  std::string type;
  size_t count;  // of an array; else 0
  size_t offset;
  TilingDef* nested;
};

// The kernel cannot see the host's typedefs and enumerations.
template <typename T>
std::string KernelType() {
  if (std::is_same<T, bool>::value) return "bool";
  if (std::is_same<T, char>::value) return "char";
  if (std::is_floating_point<T>::value) return sizeof(T) == sizeof(float) ? "float" : "double";
  return (std::is_unsigned<T>::value ? "uint" : "int") + std::to_string(8 * sizeof(T)) + "_t";
}

// By OpType, or by `<OpType>_<tiling key>`.
inline std::map<std::string, std::shared_ptr<TilingDef>>& TilingClasses() {
  static std::map<std::string, std::shared_ptr<TilingDef>> classes;
  return classes;
}

}  // namespace standin

// As in CANN, each field is aligned to its element's size, nested structs and the whole to 8, and bytes start as zero.
class TilingDef {
 public:
  size_t GetDataSize() const { return Aligned(end_, 8); }
  const char* GetTilingClassName() const { return class_name_; }
  const std::vector<standin::Field>& Fields() const { return fields_; }  // only in the stand-in

  void SaveToBuffer(void* buffer, size_t capacity) {
    if (buffer != bytes_) memcpy_s(buffer, capacity, bytes_, GetDataSize());
  }

  // From here on the fields live in `buffer`.
  void SetDataPtr(void* buffer) {
    if (buffer == nullptr) return;
    if (bytes_ != nullptr) std::memmove(buffer, bytes_, GetDataSize());
    bytes_ = static_cast<unsigned char*>(buffer);
    for (const standin::Field& field : fields_) {
      if (field.nested != nullptr) field.nested->SetDataPtr(bytes_ + field.offset);
    }
  }

 protected:
  template <typename T>
  size_t AddField(const char* name, size_t count) {
    return Add({name, standin::KernelType<T>(), count, Aligned(end_, sizeof(T)), nullptr},
               sizeof(T) * std::max<size_t>(count, 1));
  }

  size_t AddStruct(const char* name, TilingDef& nested) {
    return Add({name, nested.class_name_, 0, Aligned(end_, 8), &nested}, nested.GetDataSize());
  }

  void Allocate(const char* class_name) {
    class_name_ = class_name;
    owned_ = std::make_shared<std::vector<uint64_t>>(GetDataSize() / 8 + 1);
    SetDataPtr(owned_->data());
  }

  template <typename T>
  T* FieldAt(size_t offset) const { return reinterpret_cast<T*>(bytes_ + offset); }

 private:
  static size_t Aligned(size_t size, size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

  size_t Add(const standin::Field& field, size_t bytes) {
    fields_.push_back(field);
    end_ = field.offset + bytes;
    return field.offset;
  }

  const char* class_name_ = "";
  std::vector<standin::Field> fields_;
  std::shared_ptr<std::vector<uint64_t>> owned_;
  unsigned char* bytes_ = nullptr;
  size_t end_ = 0;
};

}  // namespace optiling

#define BEGIN_TILING_DATA_DEF(type)             \
  class type : public ::optiling::TilingDef {   \
   public:                                      \
    type() { Allocate(#type); }                 \
    explicit type(void* buffer) : type() { SetDataPtr(buffer); }
#define END_TILING_DATA_DEF };

#define TILING_DATA_FIELD_DEF(type, name)                               \
 public:                                                                \
  void set_##name(type value) { *FieldAt<type>(name##_offset_) = value; } \
  type get_##name() { return *FieldAt<type>(name##_offset_); }          \
                                                                        \
 private:                                                               \
  size_t name##_offset_ = AddField<type>(#name, 0);

#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                                           \
 public:                                                                                       \
  void set_##name(type* values) { std::memmove(get_##name(), values, (count) * sizeof(type)); } \
  type* get_##name() { return FieldAt<type>(name##_offset_); }                                 \
                                                                                               \
 private:                                                                                      \
  size_t name##_offset_ = AddField<type>(#name, count);

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) \
 public:                                         \
  type name;                                     \
                                                 \
 private:                                        \
  size_t name##_offset_ = AddStruct(#name, name);

#define REGISTER_TILING_DATA_CLASS(op_type, type)                                \
  static const bool g_##op_type##type##_registered __attribute__((unused)) =     \
      ::optiling::standin::TilingClasses().emplace(#op_type, std::make_shared<type>()).second;

#endif  // MSOPGEN_STANDIN_REGISTER_TILINGDATA_BASE_H_
