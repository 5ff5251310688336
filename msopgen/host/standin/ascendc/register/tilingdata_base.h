// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_REGISTER_TILINGDATA_BASE_H_
#define MSOPGEN_STANDIN_REGISTER_TILINGDATA_BASE_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "graph/ascend_string.h"
#include "securec.h"

namespace optiling {

// As in CANN, each field is aligned to its element's size, and the whole to 8 bytes.
class TilingDef {
 public:
  TilingDef() = default;
  TilingDef(const TilingDef&) = delete;

  size_t GetDataSize() const { return Aligned(size_, 8); }

  void SaveToBuffer(void* buffer, size_t capacity) {
    if (memset_s(buffer, capacity, 0, GetDataSize()) != EOK) return;
    for (const Part& part : parts_) {
      unsigned char* place = static_cast<unsigned char*>(buffer) + part.offset;
      if (part.nested != nullptr) part.nested->SaveToBuffer(place, part.bytes);
      if (part.nested == nullptr) std::memcpy(place, part.data, part.bytes);
    }
  }

 protected:
  bool AddField(const void* data, size_t bytes, size_t alignment, TilingDef* nested = nullptr) {
    parts_.push_back({data, nested, Aligned(size_, alignment), bytes});
    size_ = parts_.back().offset + bytes;
    return true;
  }

 private:
  struct Part {
    const void* data;
    TilingDef* nested;
    size_t offset;
    size_t bytes;
  };

  static size_t Aligned(size_t size, size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

  std::vector<Part> parts_;
  size_t size_ = 0;
};

}  // namespace optiling

#define BEGIN_TILING_DATA_DEF(type) class type : public optiling::TilingDef {
#define END_TILING_DATA_DEF };

#define TILING_DATA_FIELD_DEF(type, name)           \
 public:                                            \
  void set_##name(type name) { name##_ = name; }    \
  type get_##name() { return name##_; }             \
                                                    \
 private:                                           \
  type name##_ = 0;                                 \
  bool name##_offset_ = AddField(&name##_, sizeof(type), sizeof(type));

#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                                   \
 public:                                                                               \
  void set_##name(type* values) { std::memmove(name##_, values, sizeof(name##_)); }    \
  type* get_##name() { return name##_; }                                               \
                                                                                       \
 private:                                                                              \
  type name##_[count] = {};                                                            \
  bool name##_offset_ = AddField(name##_, sizeof(name##_), sizeof(type));

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) \
 public:                                         \
  type name;                                     \
                                                 \
 private:                                        \
  bool name##_offset_ = AddField(nullptr, name.GetDataSize(), 8, &name);

#define REGISTER_TILING_DATA_CLASS(op_type, type) static_assert(sizeof(type) > 0, #op_type);

#endif  // MSOPGEN_STANDIN_REGISTER_TILINGDATA_BASE_H_
